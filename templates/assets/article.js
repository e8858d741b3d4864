// Copy buttons, links to headings, and the reader's place in the table of contents.

import { element } from "./site.js";

function addCopyButton(code) {
  const button = element("button", { class: "icon-button", "aria-label": "Copy the code" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(code.textContent.replace(/\n$/, ""));
    button.classList.add("copied");
    setTimeout(() => button.classList.remove("copied"), 1500);
  });
  const block = code.parentElement;
  const holder = element("div", { class: "copyable" });
  block.replaceWith(holder);
  holder.append(block, button);
}

export function enhanceArticle(article) {
  // Browsers offer the clipboard to secure pages only.
  if (navigator.clipboard) article.querySelectorAll("pre > code").forEach(addCopyButton);

  for (const heading of article.querySelectorAll(":is(h2, h3, h4, h5, h6)[id]")) {
    const href = `#${encodeURIComponent(heading.id)}`;
    heading.append(element("a", { class: "permalink", href, "aria-label": "Link to this section" }));
  }

  // What scrolls sideways must be within the keyboard's reach.
  const blocks = [...article.querySelectorAll("pre, table, .math, .math-long")];
  for (const block of blocks.filter((each) => each.scrollWidth > each.clientWidth)) block.tabIndex = 0;

  for (const time of document.querySelectorAll(".page-about time")) {
    const style = { dateStyle: "long", timeZone: "UTC" };
    time.textContent = new Date(time.dateTime.slice(0, 10)).toLocaleDateString(document.documentElement.lang, style);
  }
}

export function followContents(contents) {
  const sections = [...contents.querySelectorAll("a")]
    .map((link) => ({ link, heading: document.getElementById(decodeURIComponent(link.hash.slice(1))) }))
    .filter(({ heading }) => heading);
  let current;
  const mark = () => {
    const passed = sections.findLast(
      ({ heading }) => heading.offsetParent && heading.getBoundingClientRect().top < 120,
    );
    current?.removeAttribute("aria-current");
    current = passed?.link;
    current?.setAttribute("aria-current", "location");
  };
  mark();
  addEventListener("scroll", mark, { passive: true });
  contents.addEventListener("click", () => contents.closest(":popover-open")?.hidePopover());
}
