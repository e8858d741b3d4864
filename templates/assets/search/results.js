// Turns a query into rows for the search dialog.

import { element, urlOf } from "../site.js";
import { pagesWith, rank, wordsOf } from "./ranking.js";
import { highlight, snippet } from "./snippets.js";

const ROWS_AT_ONCE = 8;
const WAIT_FOR_SNIPPET = 220; // a row that the next key replaces should cost no request

function row({ title, address, folder }, wanted) {
  const marked = highlight(title, wanted);
  const passage = element("p", { dir: "auto" });
  const link = element(
    "a",
    { role: "option", href: urlOf(address), tabindex: -1 },
    element("strong", {}, ...marked),
    element("small", {}, folder.replaceAll("/", " / ")),
    passage,
  );
  setTimeout(async () => {
    if (!link.isConnected || link.closest("[aria-busy]")) return;
    const { nodes, section } = await snippet(address, wanted).catch(() => ({ nodes: [] }));
    passage.append(...nodes);
    if (section && marked.every((node) => typeof node === "string")) link.hash = section;
  }, WAIT_FOR_SNIPPET);
  return link;
}

/** A line that sums the results up, and a function that gives the next few rows. */
export async function search(query) {
  const wanted = wordsOf(query);
  const { ids, hasEveryWord } = await rank(wanted);
  const count = `${ids.length.toLocaleString("en")} ${ids.length === 1 ? "page" : "pages"}`;
  const some = hasEveryWord ? count : `No page has every word; ${count} with some`;
  return {
    summary: ids.length ? some : "No page matches",
    nextRows: async () => (await pagesWith(ids.splice(0, ROWS_AT_ONCE))).map((page) => row(page, wanted)),
  };
}
