// A box that finds pages in the graph by their titles. Its results are links, so the keyboard reaches every page.

import { label } from "../labels.js";
import { element, urlOf } from "../site.js";

const MOST_RESULTS = 8;

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** The title itself comes first, then those that start with the text. Otherwise the best linked do. */
function matching(nodes, typed) {
  const rank = (node) => (plain(node.title) !== typed) + !plain(node.title).startsWith(typed);
  const found = typed ? nodes.filter((node) => plain(node.title).includes(typed)) : [];
  return found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_RESULTS);
}

export function findBox(nodes, view) {
  const name = label("Find a page");
  const input = element("input", { type: "search", placeholder: name, "aria-label": name, dir: "auto" });
  const list = element("ul", { "aria-live": "polite" });
  const form = element("form", { class: "graph-find" }, input, list);

  const result = (node) => {
    const link = element("a", { href: urlOf(node.address) }, element("bdi", {}, node.title));
    link.append(" ", element("small", {}, node.folder));
    for (const type of ["focus", "pointerenter"]) link.addEventListener(type, () => view.centre(node));
    return element("li", {}, link);
  };
  input.addEventListener("input", () => {
    const found = matching(nodes, plain(input.value.trim()));
    list.replaceChildren(...found.map(result));
    if (input.value.trim() && !found.length) list.append(element("li", {}, label("No page matches")));
    view.centre(found[0]);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    list.querySelector("a")?.click();
  });
  form.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing) return;
    event.preventDefault();
    const stops = [input, ...list.querySelectorAll("a")];
    stops[stops.indexOf(event.target) + step]?.focus();
  });
  return form;
}
