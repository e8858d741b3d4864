// Adds to a page that already works without it. A replaced template may lack any of these elements.

import { addCopyButton, addPermalink, containWideBlocks, spellDate, widenCells } from "./article.js";
import { followContents } from "./contents.js";
import { arrive, followFragment, fragmentOfLinkTo } from "./place.js";
import { openSearch, resumeSearch } from "./search/dialog.js";
import { enhance } from "./site.js";
import { enhanceTabs } from "./tabs.js";
import { showTree } from "./tree.js";

function closeWhenLeft(drawer) {
  drawer.addEventListener("click", (event) => event.target.closest("a") && drawer.togglePopover(false));
}

function leadToTheLink(backlink) {
  backlink.hash = fragmentOfLinkTo(backlink.closest("[data-linking-to]").dataset.linkingTo);
}

function offerPreviews(main) {
  const offer = async (link, leaving) => link && (await import("./previews.js")).offerPreview(link, leaving);
  main.addEventListener("pointerover", ({ target, pointerType }) => {
    if (pointerType !== "touch") offer(target.closest("a[href]"), "pointerleave");
  });
  main.addEventListener("focusin", ({ target }) => offer(target.closest("a[href]:focus-visible"), "blur"));
}

function showNearbyOnceVisible(section) {
  const observer = new ResizeObserver(async () => {
    if (!section.offsetWidth) return;
    observer.disconnect();
    (await import("./graph/nearby.js")).showNearby(section);
  });
  observer.observe(section);
}

enhance(".site-menu", showTree);
enhance(".site-frame > [popover]", closeWhenLeft);
enhance(".open-search", (button) => button.addEventListener("click", openSearch));
enhance("main", offerPreviews);
enhance("[data-linking-to] a", leadToTheLink);
enhance(".page-about time", spellDate);
enhance(".page-rail .nearby", showNearbyOnceVisible);

// Browsers offer the clipboard to secure pages only.
if (navigator.clipboard) enhance("article pre > code", addCopyButton);
enhance("article :is(h2, h3, h4, h5, h6)[id]", addPermalink);
enhance("article .tabs:has(> .tab > .tab-title)", enhanceTabs);
enhance("article table", widenCells);
enhance("article", containWideBlocks);
enhance(".page-contents", followContents);

// Few pages need these, so only they load them.
enhance("article .canvas:has(> .canvas-plane)", async (canvas) => (await import("./canvas.js")).showBoard(canvas));
enhance("article [data-query] table:has(> thead [data-count])", async (table) =>
  (await import("./sorting.js")).offerSorting(table),
);
enhance("article :is([style*=color], [style*=background], font[color]):not(svg *, math *)", async (coloured) =>
  (await import("./colours.js")).keepReadable(coloured),
);

arrive();
addEventListener("hashchange", followFragment);
resumeSearch();

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, [contenteditable]")?.checkVisibility();
  const hasModifier = event.ctrlKey || event.metaKey;
  if (hasModifier ? event.key === "k" : event.key === "/" && !isTyping) {
    event.preventDefault();
    openSearch();
  }
});
