// Marks the reader's place in the table of contents.

import { targetOf } from "./place.js";

const READING_LINE = 120; // pixels from the top of the window
const MARGIN = 80; // that is kept around the marked entry

/** The sections at the end of a page never reach the top, so there the one that was chosen counts, or else the last. */
function currentOf(links) {
  const shown = links
    .map((link) => ({ link, heading: targetOf(document, link) }))
    .filter(({ heading }) => heading?.checkVisibility())
    .map(({ link, heading }) => ({ link, top: heading.getBoundingClientRect().top }));
  const passed = shown.findLast(({ top }) => top < READING_LINE);
  if (scrollY + innerHeight < document.documentElement.scrollHeight - 2) return passed?.link;
  const chosen = shown.find(({ link, top }) => link.hash === location.hash && top >= 0);
  return (chosen ?? (scrollY ? shown.at(-1) : passed))?.link;
}

/** Scrolls the rail alone. `scrollIntoView` would move the page too. */
function keepInView(link) {
  const rail = link.closest(".page-rail");
  if (!rail) return;
  const [frame, entry] = [rail, link].map((each) => each.getBoundingClientRect());
  rail.scrollTop += Math.max(0, entry.bottom + MARGIN - frame.bottom) + Math.min(0, entry.top - MARGIN - frame.top);
}

export function followContents(contents) {
  const links = [...contents.querySelectorAll("a")];
  let current;
  const mark = () => {
    const link = contents.isConnected ? currentOf(links) : current;
    if (link === current) return;
    current?.removeAttribute("aria-current");
    current = link;
    current?.setAttribute("aria-current", "location");
    if (current) keepInView(current);
  };
  mark();
  for (const type of ["scroll", "hashchange"]) addEventListener(type, mark, { passive: true });
  contents.closest("[popover]")?.addEventListener("toggle", () => current && keepInView(current));
}
