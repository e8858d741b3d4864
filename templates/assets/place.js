// The reader's place: what a URL's fragment names, and keeping that in view while the page around it changes size.

import { addressOf } from "./site.js";

const LINK_TO = "#-link:";
const READERS_MOVES = ["wheel", "pointerdown", "keydown", "hashchange"];

/** The fragment that names a page's first link to an address. No link has an id, so only a script can follow it. */
export const fragmentOfLinkTo = (address) => LINK_TO + encodeURI(address);

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The element that a URL's fragment names in a page, or null. */
export function targetOf(page, { href, hash }) {
  if (!hash.startsWith(LINK_TO)) return page.getElementById(decoded(hash.slice(1)));
  const address = decoded(hash.slice(LINK_TO.length));
  const leadsThere = (link) => addressOf(URL.parse(link.getAttribute("href"), href)?.href ?? "") === address;
  const links = [...page.querySelectorAll(":is(.page-properties, article) a[href]")].filter(leadsThere);
  return links.find((link) => link.closest("article") && !link.closest(".embed, [data-query]")) ?? links[0] ?? null;
}

/** Opens every callout and tab that hides an element, as a browser does for its own search. */
export function unfold(target) {
  for (let above = target; above; above = above.parentElement) {
    if (above.matches("details")) above.open = true;
    if (above.hidden === "until-found") above.dispatchEvent(new Event("beforematch"));
  }
}

let letGo;

/** Keeps an element at this height in the window as images and diagrams arrive, until something else scrolls. */
export function hold(target, top = target.getBoundingClientRect().top) {
  letGo?.();
  const listeners = new AbortController();
  let heldAt;
  let height;
  const restore = () => {
    scrollBy({ top: target.getBoundingClientRect().top - top, behavior: "instant" });
    [heldAt, height] = [scrollY, document.body.offsetHeight];
  };
  const observer = new ResizeObserver(() => (target.isConnected ? restore() : letGo()));
  letGo = () => {
    observer.disconnect();
    listeners.abort();
  };
  // The browser itself scrolls when the page changes size.
  const onScroll = () => scrollY !== heldAt && document.body.offsetHeight === height && letGo();
  addEventListener("scroll", onScroll, listeners);
  for (const type of READERS_MOVES) addEventListener(type, letGo, { passive: true, signal: listeners.signal });
  observer.observe(document.body);
  restore();
}

/** Not every browser opens what hides the target of a link within the page. */
export function followFragment() {
  const target = targetOf(document, location);
  if (!target?.closest("[hidden], details:not([open])")) return;
  unfold(target);
  target.scrollIntoView();
}

/** Shows what the fragment names. After Back or a reload, the browser puts the reader where they were instead. */
export function arrive() {
  const target = targetOf(document, location);
  if (!target) return;
  unfold(target);
  const isLink = location.hash.startsWith(LINK_TO);
  target.classList.toggle("sought", isLink);
  if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
  target.scrollIntoView({ block: isLink ? "center" : "start", behavior: "instant" });
  const margin = Number.parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop) || 0;
  // A page that is still too short cannot yet bring its last heading to the top.
  hold(target, isLink ? undefined : Math.min(target.getBoundingClientRect().top, margin));
}
