// Adds to a page that already works without it. A replaced template may lack any of these elements.

import { enhanceArticle, followContents } from "./article.js";
import { offerPreviews } from "./previews.js";
import { openSearch, resumeSearch } from "./search/dialog.js";
import { enhanceTabs } from "./tabs.js";
import { showTree } from "./tree.js";

function withElement(selector, use) {
  const found = document.querySelector(selector);
  if (found) use(found);
}

withElement(".site-menu", showTree);
withElement("article", enhanceArticle);
withElement("article", enhanceTabs);
withElement(".page-contents", followContents);
withElement("main", offerPreviews);
withElement(".open-search", (button) => button.addEventListener("click", openSearch));
resumeSearch();

withElement("article .canvas > .canvas-plane", async () => {
  const { showBoard } = await import("./canvas.js");
  for (const plane of document.querySelectorAll("article .canvas > .canvas-plane")) showBoard(plane.parentElement);
});

withElement("article [data-query] table", async () => {
  const { offerSorting } = await import("./sorting.js");
  document.querySelectorAll("article [data-query] table:has(> thead [data-count])").forEach(offerSorting);
});

withElement(".page-rail .nearby", (section) => {
  const observer = new ResizeObserver(async () => {
    if (!section.offsetWidth) return;
    observer.disconnect();
    (await import("./graph/nearby.js")).showNearby(section);
  });
  observer.observe(section);
});

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, [contenteditable]")?.checkVisibility();
  const hasModifier = event.ctrlKey || event.metaKey;
  if (hasModifier ? event.key === "k" : event.key === "/" && !isTyping) {
    event.preventDefault();
    openSearch();
  }
});
