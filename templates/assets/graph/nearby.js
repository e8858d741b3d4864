// The graph around a page.

import { addressOf, here, isPage, loadData } from "../site.js";
import { graphOf, loadShard } from "./model.js";
import { GraphView } from "./view.js";

const MOST_NEIGHBOURS = 40;

/** A small wiki's whole graph is one light file, which also tells how the neighbours link to each other. */
async function fromWholeGraph() {
  const { current } = graphOf(await loadShard(0), here);
  return current ? [current, ...current.neighbours] : fromThisPage();
}

/** In a large wiki, the page's own links and backlinks have to do. */
function fromThisPage() {
  const neighbours = new Map();
  for (const link of document.querySelectorAll("article :is(a.internal, a.embed-source), .backlinks li a")) {
    const address = addressOf(link.href);
    const title = link.textContent || link.ariaLabel || "";
    if (isPage(address) && address !== here) neighbours.set(address, { id: address, title, address, links: [here] });
  }
  const title = document.querySelector("h1")?.textContent ?? "";
  return [{ id: here, title, address: here, links: [] }, ...neighbours.values()];
}

export async function showNearby(section) {
  const pages = (await loadData("site")).graph === 1 ? await fromWholeGraph() : fromThisPage();
  section.querySelector("a").hash = encodeURIComponent(here || "/");
  const graph = graphOf(pages.slice(0, MOST_NEIGHBOURS + 1), here);
  new GraphView(section, graph, `This page and ${graph.nodes.length - 1} that are linked with it`);
}
