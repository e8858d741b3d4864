// The graph around a page.

import { label } from "../labels.js";
import { element, here } from "../site.js";
import { graphOf, loadShard } from "./model.js";
import { GraphView } from "./view.js";

const MOST_NEIGHBOURS = 40;

function thisPage() {
  return { id: here, title: document.querySelector("h1")?.textContent ?? "", address: here, links: [] };
}

/** A small wiki's whole graph is one light file, which also tells how the neighbours link to each other. */
async function fromWholeGraph() {
  const { current } = graphOf(await loadShard(0), here);
  return current ? [current, ...current.neighbours] : [thisPage()];
}

/** In a large wiki, each page lists its own neighbours. */
function fromList(json) {
  return [thisPage(), ...JSON.parse(json).map(([title, address]) => ({ id: address, title, address, links: [here] }))];
}

export async function showNearby(section) {
  section.querySelector("a").hash = encodeURIComponent(here || "/");
  const note = element("small");
  try {
    const pages = section.dataset.pages ? fromList(section.dataset.pages) : await fromWholeGraph();
    const graph = graphOf(pages.slice(0, MOST_NEIGHBOURS + 1), here);
    const [shown, count] = [graph.nodes.length - 1, section.dataset.count ?? pages.length - 1];
    if (`${shown}` !== `${count}`) note.append(label("{shown} of {count} linked pages", { shown, count }));
    new GraphView(section, graph, label("This page and {count} that are linked with it", { count: shown }));
  } catch {
    note.append(label("The graph could not be loaded."));
  }
  section.append(note);
}
