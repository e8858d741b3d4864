// Takes a reader who chose a result to the match: marks it, unfolds what hides it, and scrolls to it.

import { hold, unfold } from "../place.js";
import { element } from "../site.js";
import { blocksOf, closestBlock, findIn } from "./marks.js";
import { parse } from "./query.js";
import { rank } from "./ranking.js";

/** Marks the ranges in a block's text nodes, from the end, so that the places before stay right. */
function mark({ nodes, ranges }) {
  const marks = [];
  for (const { node, from: start } of nodes.filter(({ node }) => !node.parentElement.closest("svg, math, .mermaid"))) {
    for (const { from, to } of ranges.toReversed()) {
      if (to <= start || from >= start + node.length) continue;
      const range = new Range();
      range.setStart(node, Math.max(from - start, 0));
      range.setEnd(node, Math.min(to - start, node.length));
      const made = element("mark", { class: "found" });
      range.surroundContents(made);
      marks.push({ made, from });
    }
  }
  return marks;
}

export async function showMatch(query) {
  const { matches } = await rank(parse(query));
  const block = closestBlock(blocksOf(document), matches);
  const title = document.querySelector("main h1")?.textContent ?? "";
  if (!block.ranges.length || findIn(title, matches).closeness >= Math.max(block.closeness, 1)) return;
  const target = mark(block).find(({ from }) => from >= block.from)?.made ?? block.holder;
  unfold(target);
  target.scrollIntoView({ block: "center", behavior: "instant" });
  hold(target);
}
