// The navigation tree. Each folder is a file of its own, loaded when the folder is opened.

import { label } from "./labels.js";
import { addressOf, download, element, here, root, urlOf } from "./site.js";

const SAVED = "wikic-tree";
const WAITS_TO_RETRY = [500, 2000, 8000];

/** What the reader opened, and where they scrolled, lasts from page to page where the browser allows storage. */
function saved(change = {}) {
  try {
    const state = { ...JSON.parse(sessionStorage.getItem(SAVED)), ...change };
    sessionStorage.setItem(SAVED, JSON.stringify(state));
    return state;
  } catch {
    return {};
  }
}

const opened = new Set(saved().opened);
const drawn = new WeakMap(); // the text that each list was made from

function link(title, address, attributes) {
  const href = /^(https?|mailto):/i.test(address) ? address : urlOf(address);
  const current = address === here ? { "aria-current": "page" } : {};
  return element("a", { href, ...current }, element("bdi", attributes, title));
}

function folder(title, id, attributes, isCurrent) {
  const summary = element("summary", isCurrent ? { "aria-current": "page" } : {}, element("bdi", attributes, title));
  const details = element("details", {}, summary, element("ul", { "data-folder": id }));
  summary.addEventListener("click", () => {
    if (!opened.delete(id)) opened.add(id);
    saved({ opened: [...opened] });
    if (!details.open) fill(details.lastChild, "no-cache");
  });
  return details;
}

function rows({ items, more, attributes = [] }) {
  const made = items.map(([title, address, id], index) =>
    id ? folder(title, id, attributes[index], address === here) : link(title, address, attributes[index]),
  );
  if (more !== null) made.push(link(label("All in this folder…"), more));
  return made.map((row) => element("li", {}, row));
}

/** Tries again by itself a few times. A list that is still empty also offers a button. */
function retry(list, failures) {
  if (failures < WAITS_TO_RETRY.length) setTimeout(fill, WAITS_TO_RETRY[failures], list, "no-cache", failures + 1);
  if (drawn.has(list) || list.children.length) return;
  const button = element("button", {}, label("This did not load. Try again"));
  button.addEventListener("click", () => fill(list, "no-cache"));
  list.append(element("li", {}, button));
}

/** Draws a folder's list, unless it is as it was, and then those of the open folders in it. */
async function fill(list, cache, failures = 0) {
  try {
    const text = await download(`-/tree/${list.dataset.folder}.json`, cache);
    if (drawn.get(list) !== text) list.replaceChildren(...rows(JSON.parse(text)));
    drawn.set(list, text);
  } catch {
    return retry(list, failures);
  }
  const inner = [...list.querySelectorAll(":scope > li > details > ul")];
  const open = inner.filter((each) => opened.has(each.dataset.folder));
  for (const each of open) each.parentElement.open = true;
  await Promise.all(open.map((each) => fill(each, cache)));
  // A folder that has a page of its own is listed with that page in it.
  if (list.querySelector("a[aria-current]")) list.previousSibling?.removeAttribute?.("aria-current");
}

function reveal(menu) {
  const current = menu.querySelector(".tree [aria-current]");
  if (!current) return;
  const top = current.getBoundingClientRect().top - menu.getBoundingClientRect().top;
  if (top + current.offsetHeight / 2 < 0 || top + current.offsetHeight / 2 > menu.clientHeight)
    menu.scrollTop += top - menu.clientHeight / 2;
}

export async function showTree(menu) {
  for (const view of menu.querySelectorAll("a")) {
    if (addressOf(view.href) === here) view.setAttribute("aria-current", "page");
  }
  for (const id of menu.dataset.open.split(" ").filter(Boolean)) opened.add(id);
  const tree = menu.appendChild(element("ul", { class: "tree", "data-folder": "top" }));
  // The next page shows the tree as this one does, so that the entry stays under the pointer.
  tree.addEventListener("click", ({ target }) => target.closest("a") && saved({ opened: [...opened] }));
  addEventListener("pagehide", () => saved({ top: menu.scrollTop }));

  // From one page of the site to the next, the browser's copy is shown at once, and is checked afterwards.
  const isBrowsing = document.referrer.startsWith(root);
  await fill(tree, isBrowsing ? "force-cache" : "no-cache");
  menu.scrollTop = saved().top ?? 0;
  reveal(menu);
  menu.addEventListener("toggle", () => reveal(menu));
  addEventListener("pageupdate", () => fill(tree, "no-cache"));
  if (!isBrowsing) return;
  const hadCurrent = tree.querySelector("[aria-current]");
  await fill(tree, "no-cache");
  if (!hadCurrent) reveal(menu);
}
