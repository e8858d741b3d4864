// Finds a query's words in a page, and marks them. The index holds no text, so snippets are cut from the pages too.

import { element } from "../site.js";
import { isUnspaced, placedWords } from "./words.js";

const BLOCKS = "p, li, tr, pre, summary, dt, dd, h1, h2, h3, h4, h5, h6, caption, figcaption, div, article";
const NOT_TEXT = "script, style, annotation, [role=tablist]";
const PARTS = /[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+/g; // of a name such as getHTTPHeader

/** The words of a text. A name in code that is not asked for whole is taken apart. */
function wordsIn(text, matches) {
  return placedWords(text).flatMap((placed) => {
    const token = text.slice(placed.from, placed.to);
    if (!/^\w+[A-Z\d]\w*$/.test(token) || matches.some((each) => each.forms.has(placed.word))) return placed;
    return Array.from(token.matchAll(PARTS), ({ 0: part, index }) => ({
      word: part.toLowerCase(),
      from: placed.from + index,
      to: placed.from + index + part.length,
    }));
  });
}

/**
 * The ranges of a text that match, where its longest run of the query's words starts, and how close it is to the
 * query: a point for each word, stop words aside, and for each pair of words that follow each other.
 */
export function findIn(text, matches) {
  const found = wordsIn(text, matches);
  const isAt = (number, at) => matches[number]?.forms.has(found[at]?.word);
  const points = new Set();
  const ranges = [];
  let best = { length: 0, from: 0 };
  found.forEach(({ word, from, to }, at) => {
    matches.forEach((each, number) => {
      if (!isAt(number, at)) return;
      let length = 1;
      while (isAt(number + length, at + length)) length++;
      if (length > 1) points.add(`pair ${number}`);
      if (!each.isStopWord) points.add(number);
      else if (length === 1 && !isAt(number - 1, at - 1) && matches.length > 1) return;
      if (length > best.length) best = { length, from };
      const isStart = (isUnspaced(word) || !each.isKnown) && word !== each.word && word.startsWith(each.word);
      const end = isStart ? Math.min(from + each.word.length, to) : to;
      if (ranges.at(-1)?.to >= from) ranges.at(-1).to = Math.max(ranges.at(-1).to, end);
      else ranges.push({ from, to: end });
    });
  });
  return { ranges, closeness: points.size, from: best.from };
}

/** The blocks of a page's own content. Each has its text, and its text nodes with where in that text they start. */
export function blocksOf(page) {
  const blocks = [];
  for (const part of page.querySelectorAll("main :is(.page-properties, article)")) {
    const walker = page.createTreeWalker(part, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      const holder = node.parentElement.closest(BLOCKS);
      if (node.parentElement.closest(NOT_TEXT)) continue;
      if (blocks.at(-1)?.holder !== holder) blocks.push({ holder, text: "", nodes: [] });
      const block = blocks.at(-1);
      if (node.nodeType === Node.TEXT_NODE) block.nodes.push({ node, from: block.text.length });
      block.text += node.nodeType === Node.TEXT_NODE ? node.data : gapFor(node);
    }
  }
  return blocks.filter((block) => block.text.trim());
}

function gapFor(child) {
  if (child.matches("img")) return ` ${child.alt} `;
  if (child.matches("br")) return " ";
  return child.matches("td, th") && child.previousElementSibling ? " · " : "";
}

/** The block that is closest to the query, with what `findIn` says of it. Of equals, it is the first sentence. */
export function closestBlock(blocks, matches) {
  let best = { text: "", nodes: [], ranges: [], closeness: 0, from: 0, score: -1 };
  for (const block of blocks) {
    const found = findIn(block.text, matches);
    const isSentence = block.text.length > 30 && block.holder?.matches(":not(pre, h1, h2, h3, h4, h5, h6)");
    const score = found.closeness + (isSentence ? 0.5 : 0);
    if (score > best.score) best = { ...block, ...found, score };
  }
  return best;
}

/** A text as strings and <mark> elements. */
export function highlight(text, matches) {
  const nodes = [];
  let end = 0;
  for (const { from, to } of findIn(text, matches).ranges) {
    nodes.push(text.slice(end, from), element("mark", {}, text.slice(from, to)));
    end = to;
  }
  return [...nodes, text.slice(end)];
}
