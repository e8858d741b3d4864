// The graph of the whole wiki. The URL's fragment may name a page to mark.

import { counted, loadData } from "../site.js";
import { graphOf, loadShard } from "./model.js";
import { GraphView } from "./view.js";

const MOST_PAGES = 10_000;

const shards = Array.from({ length: (await loadData("site")).graph }, (_, number) => loadShard(number));
const pages = (await Promise.all(shards)).flat();
const marked = location.hash ? decodeURIComponent(location.hash.slice(1)).replace(/^\//, "") : null;

let graph = graphOf(pages, marked);
let summary = `${counted(pages.length, "page")}, ${counted(graph.links.length, "link")}`;
if (pages.length > MOST_PAGES) {
  graph = graphOf(graph.nodes.slice(0, MOST_PAGES), marked);
  summary += `; the ${counted(MOST_PAGES, "page")} with the most links are shown`;
}

const main = document.querySelector("main");
main.querySelector("[role=status]").textContent = `${summary}. Drag to move, scroll to zoom.`;
new GraphView(main, graph, summary).allowMoving();
