// The start of a linked page, or of the linked section, beside the link that is pointed at.

import { label } from "./labels.js";
import { targetOf, unfold } from "./place.js";
import { addressOf, element, here, isPage, loadPage } from "./site.js";

const WAIT_TO_SHOW = 300;
const WAIT_TO_HIDE = 250;
const MOST_BLOCKS = 12;
const BLOCKS =
  "article :is(li, tr, p, h1, h2, h3, h4, h5, h6, dt, dd, pre, details, blockquote, table, div), article > *";
const WITHOUT_PREVIEW = ".breadcrumbs, .page-about, .permalink, .footnote-back, .graph-find";
const GAP = 8;

let preview;
let wanted;
let timer;

function hide() {
  clearTimeout(timer);
  preview?.remove();
  wanted = null;
}

function hideSoon() {
  clearTimeout(timer);
  wanted = null;
  timer = setTimeout(hide, WAIT_TO_HIDE);
}

/** Copies of blocks within empty copies of the lists, tables and callouts around them, which give them their look. */
function inFrames(blocks, article) {
  let inner = blocks.map((block) => block.cloneNode(true));
  for (let child = blocks[0]; child.parentElement !== article; child = child.parentElement) {
    const parent = child.parentElement;
    const frame = parent.cloneNode();
    if (parent.matches("ol")) frame.start += [...parent.children].indexOf(child);
    const heading = parent.querySelector(":scope > :is(summary, .callout-title, .tab-title, thead)");
    if (heading && heading !== child) frame.append(heading.cloneNode(true));
    frame.append(...inner);
    inner = [frame];
  }
  return inner;
}

function excerpt(page, link) {
  const article = page.querySelector("article");
  const target = targetOf(page, link);
  if (!target || target === article || !article.contains(target)) {
    return [...page.querySelectorAll("main > h1"), ...[...article.children].slice(0, MOST_BLOCKS)];
  }
  if (target.matches(".footnotes li")) return [...target.children];
  unfold(target);
  const blocks = [target.closest(BLOCKS)];
  while (blocks.length < MOST_BLOCKS && blocks.at(-1).nextElementSibling) blocks.push(blocks.at(-1).nextElementSibling);
  // A canvas's cards have their places on its board only.
  return target.closest(".canvas") ? blocks : inFrames(blocks, article);
}

/** Makes a block of another page fit to stand in this one. */
function adopt(block, base) {
  for (const each of [block, ...block.querySelectorAll("*")]) {
    each.removeAttribute("id");
    if (each.srcset) each.srcset = each.srcset.replace(/(?<=^|,\s*)\.[^\s,]+/g, (url) => new URL(url, base));
    for (const name of ["href", "src"].filter((name) => each.hasAttribute(name))) {
      if (URL.canParse(each.getAttribute(name), base)) each.setAttribute(name, new URL(each.getAttribute(name), base));
    }
  }
  return block;
}

function place(link) {
  const box = link.getClientRects()[0];
  const below = box.bottom + GAP + preview.offsetHeight < innerHeight;
  preview.style.left = `${Math.max(GAP, Math.min(box.left, innerWidth - preview.offsetWidth - 3 * GAP))}px`;
  preview.style.top = below ? `${box.bottom + GAP}px` : "";
  preview.style.bottom = below ? "" : `${innerHeight - box.top + GAP}px`;
}

async function show(link) {
  const page = await loadPage(addressOf(link.href)).catch(() => null);
  const article = page?.querySelector("article");
  if (!article || wanted !== link) return;
  for (const back of article.querySelectorAll(".footnote-back")) back.remove();
  for (const heavy of article.querySelectorAll("iframe, audio, video, .mermaid")) {
    heavy.replaceWith(
      element("p", {}, element("em", {}, label(heavy.matches(".mermaid") ? "A diagram" : "Embedded media"))),
    );
  }
  const blocks = excerpt(page, link).map((block) => adopt(block, link.href));
  preview?.remove();
  preview = element(
    "div",
    { class: "link-preview prose", role: "tooltip", dir: article.dir, lang: article.lang },
    ...blocks,
  );
  preview.addEventListener("pointerenter", () => clearTimeout(timer));
  preview.addEventListener("pointerleave", hideSoon);
  document.body.append(preview);
  place(link);
}

/** Shows a link's preview after a moment, unless the pointer or the focus has left it by then. */
export function offerPreview(link, leaving) {
  if (!link.matches(":hover, :focus-visible") || link.closest(WITHOUT_PREVIEW)) return;
  const address = addressOf(link.href);
  if (!isPage(address) || (address === here && !link.hash)) return;
  clearTimeout(timer);
  wanted = link;
  timer = setTimeout(show, WAIT_TO_SHOW, link);
  link.addEventListener(leaving, hideSoon, { once: true });
}

addEventListener("keydown", (event) => event.key === "Escape" && hide());
addEventListener("scroll", () => preview?.remove(), { passive: true });
addEventListener("pagehide", hide);
