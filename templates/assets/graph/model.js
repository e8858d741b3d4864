// Pages as nodes and links.

import { loadData } from "../site.js";

export async function loadShard(number) {
  return (await loadData(`graph/${number}`)).map(([id, title, address, folder, links]) => ({
    id,
    title,
    address,
    folder,
    links,
  }));
}

/** From pages, each with an id, a title, an address, a folder and the ids that it links to. */
export function graphOf(pages, currentAddress) {
  const byId = new Map(pages.map((page) => [page.id, { ...page, neighbours: new Set() }]));
  const links = [];
  for (const node of byId.values()) {
    for (const other of node.links.map((id) => byId.get(id))) {
      if (!other || node.neighbours.has(other)) continue;
      node.neighbours.add(other);
      other.neighbours.add(node);
      links.push([node, other]);
    }
  }
  const nodes = [...byId.values()].sort((a, b) => b.neighbours.size - a.neighbours.size);
  const colours = new Map();
  for (const node of nodes) {
    if (!colours.has(node.folder)) colours.set(node.folder, colours.size);
    node.colour = colours.get(node.folder);
  }
  return { nodes, links, current: nodes.find((node) => node.address === currentAddress) };
}
