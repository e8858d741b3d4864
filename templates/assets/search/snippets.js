// The passage of a page that best answers a query. It is cut from the page itself, so the index holds no text.

import { element, loadPage } from "../site.js";
import { fold, isUnspaced } from "./words.js";

const BEFORE = 50;
const LENGTH = 260;
const BLOCKS = "p, li, tr, pre, summary, dt, dd, h2, h3, h4, h5, h6";

/** For each character of the text, whether it is part of one of the words. */
function matches(text, wanted) {
  const characters = text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const pieces = characters.map(fold);
  const owners = pieces.flatMap((piece, index) => Array(piece.length).fill(index));
  const folded = pieces.join("");
  const marked = characters.map(() => false);
  for (const word of wanted) {
    for (let at = folded.indexOf(word); at >= 0; at = folded.indexOf(word, at + 1)) {
      const before = folded[at - 1] ?? "";
      const startsWord = isUnspaced(word) || isUnspaced(before) || !/[\p{L}\p{N}]/u.test(before);
      if (startsWord) marked.fill(true, owners[at], owners[at + word.length - 1] + 1);
    }
  }
  return { characters, marked };
}

/** Text and <mark> elements. */
export function highlight(text, wanted) {
  const { characters, marked } = matches(text, wanted);
  const runs = [];
  characters.forEach((character, index) => {
    if (marked[index] === marked[index - 1]) runs.at(-1).text += character;
    else runs.push({ text: character, isMarked: marked[index] });
  });
  return runs.map((run) => (run.isMarked ? element("mark", {}, run.text) : run.text));
}

function around(text, wanted) {
  const near = Math.max(0, Math.min(...wanted.map((word) => fold(text).indexOf(word)).filter((at) => at >= 0)));
  const start = near > 2 * BEFORE && near < text.length ? near - BEFORE : 0;
  const part = text.slice(start, start + LENGTH);
  return (start ? `…${part.replace(/^\S{0,15} /, "")}` : part) + (start + LENGTH < text.length ? "…" : "");
}

/** The passage, and the id of the heading above it if the reader should be taken there. */
export async function snippet(address, wanted) {
  const article = (await loadPage(address)).querySelector("article");
  let best = { text: article?.textContent.trim() ?? "", score: -1, section: "" };
  let section = "";
  for (const block of article?.querySelectorAll(BLOCKS) ?? []) {
    const isHeading = block.tagName.startsWith("H");
    if (isHeading) section = block.id;
    if (block.querySelector("p")) continue;
    const parts = block.cells ? [...block.cells] : [block];
    const text = parts
      .map((part) => part.textContent)
      .join(" · ")
      .replace(/\s+/g, " ")
      .trim();
    const folded = fold(text);
    const isSentence = text.length > 30 && !isHeading && block.tagName !== "PRE";
    const score = wanted.filter((word) => folded.includes(word)).length + (isSentence ? 0.5 : 0);
    if (text && score > best.score) best = { text, score, section: score >= 1 ? section : "" };
  }
  return { nodes: highlight(around(best.text, wanted), wanted), section: best.section };
}
