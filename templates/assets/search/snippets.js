// The passage of a page that best answers a query.

import { loadPage } from "../site.js";
import { blocksOf, closestBlock, highlight } from "./marks.js";

const BEFORE = 50;
const LENGTH = 260;

/** A page's blocks, and then what only its head says of it. Each has an ending if a model wrote the page. */
export async function textsOf(address) {
  const page = await loadPage(address);
  const said = page.querySelectorAll("meta[name=alias], meta[name=description]");
  const ending = page.querySelector("meta[name=snippet-ending]")?.content;
  const blocks = blocksOf(page).map((block) => ({ ...block, ending }));
  return [...blocks, ...Array.from(said, (meta) => ({ text: meta.content }))];
}

export async function snippet(address, matches) {
  const { text, from, ending = "" } = closestBlock(await textsOf(address), matches);
  const start = from > 2 * BEFORE ? from - BEFORE : 0;
  const part = text.slice(start, start + LENGTH).replace(/\s+/g, " ");
  const shown = start ? `…${part.replace(/^\S{0,15} /, "")}` : part.trim();
  return highlight(shown + (start + LENGTH < text.length ? "…" : "") + ending, matches);
}
