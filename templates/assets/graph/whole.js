// The graph of the whole wiki. The URL's fragment may name a page to mark.

import { countedPages, label } from "../labels.js";
import { element, loadData } from "../site.js";
import { findBox } from "./finding.js";
import { graphOf, loadShard } from "./model.js";
import { GraphView } from "./view.js";

const MOST_PAGES = 10_000;
const WAIT_TO_SAVE = 150; // Safari allows few changes to the history in a second

const main = document.querySelector("main");
const status = main.querySelector("[role=status]");

async function loadPages() {
  const shards = Array.from({ length: (await loadData("site")).graph }, (_, number) => loadShard(number));
  return (await Promise.all(shards)).flat();
}

/** The history holds the zoom and the shift, so that Back returns to the same view. */
function rememberCamera(view) {
  const save = () => history.replaceState({ ...history.state, camera: view.camera }, "");
  let timer;
  if (history.state?.camera) view.camera = history.state.camera;
  view.canvas.addEventListener("move", () => {
    clearTimeout(timer);
    timer = setTimeout(save, WAIT_TO_SAVE);
  });
  addEventListener("click", save, { capture: true });
}

function show(pages) {
  const marked = location.hash ? decodeURIComponent(location.hash.slice(1)).replace(/^\//, "") : null;
  let graph = graphOf(pages, marked);
  const count = graph.links.length;
  let summary = `${countedPages(pages.length)}, ${count === 1 ? label("1 link") : label("{count} links", { count })}`;
  if (pages.length > MOST_PAGES) {
    graph = graphOf(graph.nodes.slice(0, MOST_PAGES), marked);
    summary += `; ${label("the {count} pages with the most links are shown", { count: MOST_PAGES })}`;
  }
  status.textContent = `${summary}. ${label("Drag to move, scroll to zoom.")}`;
  const view = new GraphView(main, graph, summary);
  view.allowMoving();
  status.after(findBox(graph.nodes, view), view.canvas); // above the footer
  rememberCamera(view);
}

function offerRetry() {
  const button = element("button", {}, label("Try again"));
  button.addEventListener("click", start);
  status.replaceChildren(label("The graph could not be loaded."), " ", button);
}

function start() {
  status.textContent = label("Loading…");
  loadPages().then(show, offerRetry);
}

start();
