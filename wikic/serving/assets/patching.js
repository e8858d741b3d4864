// Changes the open page into a newer one. A block that is as it was stays, and with it all that the reader did to it.

const FRAMES = ".site-frame, main, article, .page-rail";
const PANEL = ".wikic-problems";

const isFrame = (node) => node.matches?.(FRAMES) || Boolean(node.querySelector?.("main, article"));
const isOwn = (node) => node.matches?.(`${PANEL}, [src*="-/live/"], [href*="-/live/"]`);

/** A frame is known by its tag alone, since its content is compared piece by piece. */
const keyOf = (node) => (isFrame(node) ? node.cloneNode().outerHTML : (node.outerHTML ?? `#${node.nodeValue}`));

const partsOf = (frame) => [...frame.childNodes].filter((node) => !isOwn(node));

/** A script may have wrapped a block in an element of its own. */
function outermost(node, frame) {
  while (node && node.parentNode !== frame) node = node.parentNode;
  return node;
}

/** `built` is the page as it was served, and `shown` leads from its nodes to those in the window. */
export class Page {
  constructor(built, shown) {
    this.built = built;
    this.shown = shown;
  }

  /** Each block within the frames, with a key that is the same while its HTML is. */
  blocks(frame = this.built.querySelector("main") ?? this.built.querySelector("body")) {
    return [...frame.children].flatMap((node) => {
      if (isFrame(node)) return this.blocks(node);
      const element = outermost(this.shown.get(node), this.shown.get(frame));
      return element && !isOwn(node) ? [{ key: keyOf(node), element }] : [];
    });
  }

  /** Tells whether the newer page has the same frames, and needs the same styles and scripts. */
  canBecome(newer) {
    const outline = (page) => {
      const parts = [page, ...page.querySelectorAll(`body, ${FRAMES}`)].map((frame) => frame.cloneNode().outerHTML);
      const loaded = [...page.querySelectorAll("script, style, link[rel=stylesheet]")].filter((node) => !isOwn(node));
      return [...parts, page.querySelector(".site-menu")?.outerHTML, ...loaded.map(keyOf)].join();
    };
    return outline(newer) === outline(this.built);
  }

  become(newer) {
    const [before, after] = [this.built, newer].map((page) => page.querySelector("body"));
    this.#patch(before, after);
    document.title = newer.querySelector("title")?.textContent ?? "";
    document.querySelector(PANEL)?.remove();
    document.body.append(newer.querySelector(PANEL) ?? "");
    this.built = newer;
  }

  #patch(before, after) {
    const frame = this.shown.get(before);
    this.shown.set(after, frame);
    const unused = Map.groupBy(partsOf(before), keyOf);
    const pairs = partsOf(after).map((node) => [node, unused.get(keyOf(node))?.shift()]);
    for (const old of [...unused.values()].flat()) outermost(this.shown.get(old), frame)?.remove();

    let last = null;
    for (const [node, old] of pairs) {
      const kept = old && outermost(this.shown.get(old), frame);
      if (kept && isFrame(node)) this.#patch(old, node);
      else if (kept) this.shown.set(node, this.shown.get(old));
      const placed = kept || this.#copy(node);
      // An element that is moved loses its state, so text between elements gives way to them.
      const isInOrder = kept && (!last || last.compareDocumentPosition(kept) & Node.DOCUMENT_POSITION_FOLLOWING);
      if (!(isInOrder && kept instanceof Element))
        frame.insertBefore(placed, last ? last.nextSibling : frame.firstChild);
      last = placed;
    }
  }

  #copy(node) {
    const copy = document.importNode(node, !isFrame(node));
    if (isFrame(node)) copy.append(...[...node.childNodes].map((child) => this.#copy(child)));
    this.shown.set(node, copy);
    return copy;
  }
}
