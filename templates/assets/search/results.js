// Turns a query into rows for the search dialog.

import { addressOf, element, loadData, shardOf, urlOf } from "../site.js";
import { gather } from "./index.js";
import { labels } from "./labels.js";
import { highlight } from "./marks.js";
import { hasPhrases, parse } from "./query.js";
import { rank } from "./ranking.js";
import { snippet, textsOf } from "./snippets.js";

const ROWS_AT_ONCE = 8;

/** Two pages very rarely share an id. Both are then shown. */
async function pagesWith(id) {
  const rows = await loadData(`titles/${shardOf(id, (await loadData("site")).titles)}`);
  return rows.filter((row) => row[0] === id).map(([, title, address, folder]) => ({ title, address, folder }));
}

/** The index has only hashes of the words that follow each other, so the page itself must show a quoted phrase. */
async function confirmed(page, phrases) {
  if (!phrases.length) return [page];
  const texts = (await textsOf(page.address)).map((block) => block.text);
  return hasPhrases([page.title, ...texts].join("\n"), phrases) ? [page] : [];
}

/** The pages that match, which `next` loads a few at a time. `count` falls if some turn out to lack a phrase. */
export async function findPages(text) {
  const query = parse(text);
  const { ids, matches, hasEveryWord } = await rank(query);
  let given = 0;
  async function next(count) {
    const pages = [];
    while (ids.length && pages.length < count) {
      const some = await gather(ids.splice(0, count - pages.length), pagesWith);
      pages.push(...(await gather(some, (page) => confirmed(page, query.phrases))));
    }
    given += pages.length;
    return pages;
  }
  return { matches, hasEveryWord, next, count: () => given + ids.length };
}

function row({ title, address, folder }, text, matches) {
  return element(
    "a",
    { role: "option", href: `${urlOf(address)}?${new URLSearchParams({ found: text })}`, tabindex: -1 },
    element("strong", {}, ...highlight(title, matches)),
    element("small", {}, folder.replaceAll("/", " / ")),
    element("p", { dir: "auto" }),
  );
}

/** Functions that sum the results up in a line, give the next few rows, and complete a row. */
export async function search(text) {
  const { matches, hasEveryWord, next, count } = await findPages(text);
  return {
    summary: () => (count() ? (hasEveryWord ? labels.found : labels.foundSome)(count()) : labels.none),
    nextRows: async () => (await next(ROWS_AT_ONCE)).map((page) => row(page, text, matches)),
    async addSnippet(link) {
      link.querySelector("p").append(...(await snippet(addressOf(link.href), matches).catch(() => [])));
    },
  };
}
