// What the reader did to the page, as data that can be applied to a newer page, even after a reload.

const BELOW_THE_BAR = 80;

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const nameOf = (details) => details.querySelector("summary")?.textContent ?? "";

/** Each item with its key and the number of earlier items that have the same. */
function numbered(items, keyOf) {
  const seen = new Map();
  return items.map((item) => {
    const key = keyOf(item);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return [`${seen.get(key)} ${key}`, item];
  });
}

const folds = (page = document) => numbered(all("main details", page), nameOf);
const tabs = () => numbered(all("main .tab"), (panel) => panel.querySelector(".tab-title")?.textContent);
const blocks = (page) => numbered(page.blocks(), (block) => block.key);

/** Only the folds that the reader changed count, so that a change of the note's own `+` or `-` shows. */
export function stateOf(page) {
  const asBuilt = new Map(folds(page.built));
  const placed = blocks(page)
    .filter(([, { element }]) => element.checkVisibility())
    .map(([key, { element }]) => [key, element.getBoundingClientRect().top]);
  const above = placed.filter(([, top]) => top <= BELOW_THE_BAR);
  return {
    folds: folds().map(([key, { open }]) => [key, open === asBuilt.get(key)?.open ? null : open]),
    tabs: tabs().map(([key, { hidden }]) => [key, hidden ? null : true]),
    landmarks: scrollY ? [...above.reverse(), ...placed.slice(above.length)] : [],
    scrollY,
  };
}

/** Calls `apply` for each saved value. An item whose name was edited is found by its position. */
function restoreEach(saved, items, apply) {
  const byKey = new Map(items);
  saved.forEach(([key, value], index) => {
    const item = byKey.get(key) ?? (saved.length === items.length ? items[index][1] : null);
    if (item && value !== null) apply(item, value);
  });
}

/** The nearest block that is as it was stays where it was in the window. */
export async function restore(page, state) {
  restoreEach(state.folds, folds(), (details, open) => details.toggleAttribute("open", open));
  restoreEach(state.tabs, tabs(), (panel) => panel.dispatchEvent(new Event("beforematch")));
  const now = new Map(blocks(page));
  const [key, top] = state.landmarks.find(([each]) => now.has(each)) ?? [];
  if (!key) return scrollTo({ top: state.scrollY, behavior: "instant" });
  // The theme's file is asked for only now, since there is none until a build has succeeded.
  (await import("../assets/place.js")).hold(now.get(key).element, top);
}
