// Turns a canvas's outline into a board that can be panned and zoomed.
// Panning is scrolling, so the browser itself brings a focused link or a linked heading into view.

import { label } from "./labels.js";
import { element } from "./site.js";

const STEP = 1.3;
const MOST_ZOOM = 4;
const ARROWS = { ArrowLeft: [-80, 0], ArrowRight: [80, 0], ArrowUp: [0, -80], ArrowDown: [0, 80] };
const HELP = label("Canvas. The arrow keys move it, plus and minus zoom, and 0 fits it.");

class Board {
  scale = 1;
  isFitted = true;

  constructor(canvas) {
    this.canvas = canvas;
    this.plane = canvas.firstElementChild;
    this.view = element("div", { class: "canvas-view", tabindex: 0, role: "group", "aria-label": HELP });
    this.view.append(element("div", { class: "canvas-room" }, this.plane));
    [this.width, this.height] = ["--width", "--height"].map((name) => Number(canvas.style.getPropertyValue(name)));
  }

  get fittingScale() {
    return Math.min(this.view.clientWidth / this.width, this.view.clientHeight / this.height, 1);
  }

  setScale(scale) {
    this.scale = scale;
    this.canvas.style.setProperty("--scale", scale);
  }

  fit() {
    const { view } = this;
    this.setScale(this.fittingScale);
    view.scrollTo((view.scrollWidth - view.clientWidth) / 2, (view.scrollHeight - view.clientHeight) / 2);
    this.isFitted = true;
  }

  pan(x, y) {
    this.view.scrollBy(x, y);
    this.isFitted = false;
  }

  /** The point of the window that is given, or else the middle of the view, stays where it is. */
  zoom(factor, point) {
    const frame = this.view.getBoundingClientRect();
    const [x, y] = point ?? [frame.x + frame.width / 2, frame.y + frame.height / 2];
    const before = this.plane.getBoundingClientRect();
    const scale = Math.min(Math.max(this.scale * factor, this.fittingScale / 2), MOST_ZOOM);
    const growth = scale / this.scale;
    this.setScale(scale);
    const after = this.plane.getBoundingClientRect();
    this.pan(after.x + (x - before.x) * growth - x, after.y + (y - before.y) * growth - y);
  }

  /** Leaves out the events of an outline, and those of a canvas within one of the cards. */
  on(type, listener) {
    const isOwn = (event) => event.target.closest(".canvas-board") === this.canvas;
    this.view.addEventListener(type, (event) => isOwn(event) && listener(event), { passive: false });
  }
}

function followPointers(board) {
  const pointers = new Map();
  board.on("pointerdown", (event) => {
    // On text, a mouse selects.
    const selects =
      event.pointerType === "mouse" && event.button === 0 && event.target.closest(".canvas-card section *");
    if (event.button > 1 || (selects && !event.target.matches("img"))) return;
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    if (event.pointerType !== "mouse") return;
    event.preventDefault();
    board.view.focus({ preventScroll: true });
    board.view.setPointerCapture(event.pointerId);
  });
  board.on("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const now = [event.clientX, event.clientY];
    const other = [...pointers.values()].find((each) => each !== last);
    board.pan((last[0] - now[0]) / pointers.size, (last[1] - now[1]) / pointers.size);
    if (other) {
      const gap = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
      board.zoom(gap(now) / gap(last), [(now[0] + other[0]) / 2, (now[1] + other[1]) / 2]);
    }
    pointers.set(event.pointerId, now);
  });
  for (const type of ["pointerup", "pointercancel"])
    addEventListener(type, (event) => pointers.delete(event.pointerId));
}

function followWheelAndKeys(board) {
  board.on("wheel", (event) => {
    // The wheel scrolls the page until the reader has chosen the canvas, and always scrolls a card that is too long.
    const pans = board.view.matches(":focus-within") && !event.target.closest("section[tabindex]");
    if (event.ctrlKey || event.metaKey) {
      board.zoom(STEP ** -Math.max(-1, Math.min(event.deltaY / 30, 1)), [event.clientX, event.clientY]);
    } else if (pans) board.pan(event.deltaX, event.deltaY);
    else return;
    event.preventDefault();
  });
  board.on("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS && event.target === board.view) board.pan(...ARROWS[event.key]);
    else if (event.key === "+" || event.key === "=") board.zoom(STEP);
    else if (event.key === "-") board.zoom(1 / STEP);
    else if (event.key === "0") board.fit();
    else return;
    event.preventDefault();
  });
}

function tools(board) {
  const { canvas } = board;
  const button = (name, text, act) => {
    const made = element("button", { class: `icon-button canvas-${name}`, "aria-label": text, title: text });
    made.addEventListener("click", () => act(made));
    return made;
  };
  const toggleOutline = (pressed) => pressed.setAttribute("aria-pressed", !canvas.classList.toggle("canvas-board"));
  const toggleScreen = () => (document.fullscreenElement ? document.exitFullscreen() : canvas.requestFullscreen());
  const outline = button("outline", label("Show as an outline"), toggleOutline);
  outline.setAttribute("aria-pressed", false);
  return element(
    "div",
    { class: "canvas-tools" },
    button("in", label("Zoom in"), () => board.zoom(STEP)),
    button("out", label("Zoom out"), () => board.zoom(1 / STEP)),
    button("fit", label("Fit the canvas"), () => board.fit()),
    document.fullscreenEnabled ? button("screen", label("Full screen"), toggleScreen) : "",
    outline,
  );
}

export function showBoard(canvas) {
  const board = new Board(canvas);
  canvas.append(tools(board), board.view);
  canvas.classList.add("canvas-board");
  followPointers(board);
  followWheelAndKeys(board);
  new ResizeObserver(() => {
    if (board.isFitted && board.view.clientWidth) board.fit();
    // What scrolls must be within the keyboard's reach.
    for (const card of canvas.querySelectorAll(".canvas-card > section")) {
      if (card.scrollHeight > card.clientHeight || card.scrollWidth > card.clientWidth) card.tabIndex = 0;
    }
  }).observe(board.view);
}
