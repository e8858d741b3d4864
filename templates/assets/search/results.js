// Turns a query into rows for the search dialog.

import { addressOf, counted, element, urlOf } from "../site.js";
import { pagesWith, rank, wordsOf } from "./ranking.js";
import { highlight, snippet } from "./snippets.js";

const ROWS_AT_ONCE = 8;

function row({ title, address, folder }, wanted) {
  return element(
    "a",
    { role: "option", href: urlOf(address), tabindex: -1 },
    element("strong", {}, ...highlight(title, wanted)),
    element("small", {}, folder.replaceAll("/", " / ")),
    element("p", { dir: "auto" }),
  );
}

/** A row whose title has none of the words then leads to the snippet's section. */
async function addSnippet(link, wanted) {
  const { nodes, section } = await snippet(addressOf(link.href), wanted).catch(() => ({ nodes: [] }));
  link.querySelector("p").append(...nodes);
  if (section && !link.querySelector("strong mark")) link.hash = section;
}

/** A line that sums the results up, a function that gives the next few rows, and one that completes a row. */
export async function search(query) {
  const wanted = wordsOf(query);
  const { ids, hasEveryWord } = await rank(wanted);
  const count = counted(ids.length, "page");
  const some = hasEveryWord ? count : `No page has every word; ${count} with some`;
  return {
    summary: ids.length ? some : "No page matches",
    nextRows: async () => (await pagesWith(ids.splice(0, ROWS_AT_ONCE))).map((page) => row(page, wanted)),
    addSnippet: (link) => addSnippet(link, wanted),
  };
}
