// Copy buttons, links to headings, and room for what is too wide.

import { label } from "./labels.js";
import { element } from "./site.js";

const WITHOUT_SPACES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;
const FEWEST_CHARACTERS_IN_LINE = 8;

export function addCopyButton(code) {
  const button = element("button", { class: "icon-button", "aria-label": label("Copy the code") });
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

export function addPermalink(heading) {
  const href = `#${encodeURIComponent(heading.id)}`;
  heading.append(element("a", { class: "permalink", href, "aria-label": label("Link to this section") }));
}

/** A line of Chinese or Japanese may end anywhere, so a browser would make such a column one character wide. */
export function widenCells(table) {
  for (const cell of table.querySelectorAll("td, th")) {
    const count = cell.textContent.match(WITHOUT_SPACES)?.length;
    if (count) cell.style.setProperty("--characters", Math.min(count, FEWEST_CHARACTERS_IN_LINE));
  }
}

const isTooWide = (block) => block.scrollWidth > block.clientWidth + 1;

/** Whatever is wider than the text scrolls by itself and not with the page, and the keyboard can reach it. */
export function containWideBlocks(article) {
  const contain = () => {
    const sticksOut = isTooWide(article) ? [...article.children].filter(isTooWide) : [];
    for (const block of sticksOut) block.classList.add("too-wide");
    const scrolling = [...article.querySelectorAll("pre, table, .math, .math-long, .too-wide")].filter(isTooWide);
    for (const block of scrolling) block.tabIndex = 0;
  };
  // A new scroll bar changes the article's size, which an observer may not do while it is being called.
  new ResizeObserver(() => requestAnimationFrame(contain)).observe(article);
  addEventListener("pageupdate", contain);
  contain();
}

export function spellDate(time) {
  const style = { dateStyle: "long", timeZone: "UTC" };
  time.textContent = new Date(time.dateTime.slice(0, 10)).toLocaleDateString(document.documentElement.lang, style);
}
