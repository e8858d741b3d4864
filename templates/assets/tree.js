// The navigation tree. Each folder is a file of its own, loaded when the folder is opened.

import { addressOf, element, here, loadData, root, urlOf } from "./site.js";

const OPENED = "wikic-opened";

// From one page of the site to the next, the browser's copy will do, and the tree is there without a round trip.
const isBrowsing =
  document.referrer.startsWith(root) && performance.getEntriesByType("navigation")[0]?.type !== "reload";
const loadFolder = (id) => loadData(`tree/${id}`, isBrowsing ? "default" : "no-cache");

/** The folders that the reader opened stay open from page to page, where the browser allows storage. */
function opened(change = () => {}) {
  try {
    const folders = new Set(JSON.parse(sessionStorage.getItem(OPENED)));
    change(folders);
    sessionStorage.setItem(OPENED, JSON.stringify([...folders]));
    return folders;
  } catch {
    return new Set();
  }
}

function leaf(title, address) {
  const href = /^(https?|mailto):/i.test(address) ? address : urlOf(address);
  const current = address === here ? { "aria-current": "page" } : {};
  return element("li", {}, element("a", { href, ...current }, element("bdi", {}, title)));
}

async function folder(title, id, open) {
  const summary = element("summary", {}, element("bdi", {}, title));
  const details = element("details", {}, summary);
  let filled;
  const fill = () => {
    filled ??= branch(id, open).then((list) => details.append(list));
    return filled;
  };
  summary.addEventListener("click", () => {
    opened((folders) => (details.open ? folders.delete(id) : folders.add(id)));
    fill();
  });
  if (open.delete(id)) {
    details.open = true;
    await fill();
  }
  return element("li", {}, details);
}

async function branch(id, open) {
  const { items, more } = await loadFolder(id);
  const rows = items.map(([title, address, inner]) => (inner ? folder(title, inner, open) : leaf(title, address)));
  return element("ul", {}, ...(await Promise.all(rows)), more === null ? "" : leaf("All in this folder…", more));
}

export async function showTree(menu) {
  for (const link of menu.querySelectorAll("a")) {
    if (addressOf(link.href) === here) link.setAttribute("aria-current", "page");
  }
  const above = menu.dataset.open.split(" ").filter(Boolean);
  for (const id of above) loadFolder(id); // all at once, rather than level by level
  const tree = await branch("top", new Set([...above, ...opened()]));
  tree.className = "tree";
  menu.append(tree);

  const reveal = () => {
    const current = tree.querySelector("[aria-current]");
    if (current?.offsetTop > menu.clientHeight * 0.8) menu.scrollTop = current.offsetTop - menu.clientHeight / 2;
  };
  reveal();
  menu.addEventListener("toggle", reveal);
}
