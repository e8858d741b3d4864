// A graph that a reader can point at, click, drag and zoom.

import { element, urlOf } from "../site.js";
import { settle } from "./forces.js";
import { namedAt, paint, paletteOf } from "./painting.js";

const MILLISECONDS_PER_FRAME = 40;
const MARGIN = 26;
const POINTER_REACH = 8;
const ZOOM_TO_FIND = 2;
const KEY_MOVES = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
const KEY_ZOOMS = { "+": 1.3, "=": 1.3, "-": 1 / 1.3 };

export class GraphView {
  #graph;
  #steps;
  #palette;
  #focus;
  #frame;
  #labels = [];
  #dragged = 0;
  #zoom = 1;
  #shift = [0, 0];

  constructor(parent, graph, label) {
    this.#graph = graph;
    this.#steps = settle(graph.nodes, graph.links);
    this.canvas = parent.appendChild(element("canvas", { role: "img", "aria-label": label, "aria-busy": true }));
    const recolour = () => {
      this.#palette = paletteOf(this.canvas);
      this.#redraw();
    };
    recolour();
    addEventListener("themechange", recolour);
    new ResizeObserver(() => this.#redraw()).observe(this.canvas);
    this.canvas.addEventListener("pointermove", (event) => this.#pointAt(this.#nodeAt(event)));
    this.canvas.addEventListener("pointerleave", () => this.#pointAt(undefined));
    this.canvas.addEventListener("click", (event) => {
      const node = this.#nodeAt(event);
      if (node && this.#dragged < POINTER_REACH) location.href = urlOf(node.address);
    });
  }

  /** By dragging, the wheel, two fingers, or the arrow keys with + and -. */
  allowMoving() {
    const { canvas } = this;
    const pointers = new Map();
    canvas.tabIndex = 0;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, event);
      this.#dragged = 0;
    });
    canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      const other = [...pointers.values()].find((each) => each !== before);
      const apart = (from) => Math.hypot(from.x - other.x, from.y - other.y) || 1;
      pointers.set(event.pointerId, event);
      this.#dragged += Math.hypot(event.x - before.x, event.y - before.y);
      if (other) this.#zoomBy(apart(event) / apart(before), other);
      else this.#moveBy(event.x - before.x, event.y - before.y);
    });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoomBy(Math.exp(-event.deltaY / 400), event);
    });
    canvas.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in KEY_MOVES) this.#moveBy(...KEY_MOVES[event.key]);
      else if (event.key in KEY_ZOOMS) this.#zoomBy(KEY_ZOOMS[event.key]);
      else return;
      event.preventDefault();
    });
  }

  get camera() {
    return { zoom: this.#zoom, shift: this.#shift };
  }

  set camera({ zoom, shift }) {
    [this.#zoom, this.#shift] = [zoom, shift];
    this.#redraw();
  }

  /** Makes a node stand out in the middle. Without one, none stands out. */
  centre(node) {
    this.#pointAt(node);
    if (!node) return;
    this.#zoom = Math.max(this.#zoom, ZOOM_TO_FIND);
    this.#project();
    this.#moveBy(this.canvas.clientWidth / 2 - node.left, this.canvas.clientHeight / 2 - node.top);
  }

  #moveBy(dx, dy) {
    this.#shift = [this.#shift[0] + dx, this.#shift[1] + dy];
    this.canvas.dispatchEvent(new Event("move"));
    this.#redraw();
  }

  /** What is under the pointer stays there. */
  #zoomBy(wanted, pointer) {
    const factor = Math.min(Math.max(this.#zoom * wanted, 0.5), 100) / this.#zoom;
    const box = this.canvas.getBoundingClientRect();
    const fixed = pointer ? [pointer.x - box.x - box.width / 2, pointer.y - box.y - box.height / 2] : [0, 0];
    this.#zoom *= factor;
    this.#moveBy(...fixed.map((at, axis) => (this.#shift[axis] - at) * (factor - 1)));
  }

  #nodeAt({ offsetX, offsetY }) {
    const gap = (node) => Math.hypot(node.left - offsetX, node.top - offsetY) - node.radius;
    const near = this.#graph.nodes.filter((node) => gap(node) < POINTER_REACH);
    return namedAt(this.#labels, offsetX, offsetY) ?? near.sort((a, b) => gap(a) - gap(b))[0];
  }

  #pointAt(node) {
    if (node === this.#focus) return;
    this.#focus = node;
    this.canvas.style.cursor = node ? "pointer" : "";
    this.canvas.title = node?.title ?? "";
    this.#redraw();
  }

  /** A small graph comes to rest within its first frame. A large one is shown as it settles. */
  #redraw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      const until = performance.now() + MILLISECONDS_PER_FRAME;
      let isAtRest = false;
      while (!isAtRest && performance.now() < until) isAtRest = this.#steps.next().done;
      this.#project();
      this.#labels = paint(this.canvas, this.#graph, this.#focus, this.#palette);
      this.canvas.setAttribute("aria-busy", !isAtRest);
      if (!isAtRest) this.#redraw();
    });
  }

  /** Fits the graph to the canvas, then applies the reader's zoom and shift. */
  #project() {
    const { nodes } = this.#graph;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => {
      const places = nodes.map((node) => node[axis]);
      return [Math.min(...places), Math.max(...places)];
    });
    const fit = Math.min((width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (bottom - top), 2);
    const scale = Math.max(fit, 0) * this.#zoom;
    const size = Math.min(Math.sqrt(scale), 1.3);
    for (const node of nodes) {
      node.left = width / 2 + (node.x - (left + right) / 2) * scale + this.#shift[0];
      node.top = height / 2 + (node.y - (top + bottom) / 2) * scale + this.#shift[1];
      node.radius = size * Math.min(2.4 + 0.65 * Math.sqrt(node.neighbours.size), 12);
    }
  }
}
