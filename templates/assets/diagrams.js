// Draws Mermaid diagrams in the current theme. One that cannot be drawn stays as its source, and says why.

import { label } from "./labels.js";
import { element, enhance } from "./site.js";

const SMALLEST_SCALE = 0.7; // below this its text could not be read, so a wider diagram scrolls
const NARROWEST_CHART = 640;
const HUES = [195, 35, 265, 130, 350, 220, 55, 310, 165, 15, 85, 240];

const { mermaid } = globalThis;
const diagrams = new Map(); // by block: its source, and its drawing in each theme that was wanted so far
const printing = matchMedia("print");
let count = 0;
let queue = Promise.resolve(); // Mermaid has one set of settings, so diagrams take turns

/** Mermaid's own themes are either all grey or hard to read, and it cannot read CSS variables. */
function colours(isDark) {
  const [paper, ink, line] = isDark ? ["#16181b", "#e8eaec", "#a0a6ae"] : ["#fefdfb", "#1f2124", "#61656b"];
  const fills = HUES.map((hue) => `hsl(${hue}, ${isDark ? "38%, 30%" : "62%, 82%"})`);
  const [panel, raised] = isDark ? ["#1f2226", "#2c3137"] : ["#f5f3ef", "#eceae4"];
  const all = (names, colour) => names.split(" ").map((name) => [name, colour]);
  const series = (name, first, colourAt) => fills.map((_, index) => [name + (first + index), colourAt(index)]);
  return Object.fromEntries([
    ["darkMode", isDark],
    ["pieOpacity", 1],
    ["xyChart", { backgroundColor: paper, plotColorPalette: HUES.map((hue) => `hsl(${hue} 55% 50%)`).join() }],
    ...all("background edgeLabelBackground pieStrokeColor pieOuterStrokeColor altSectionBkgColor rowOdd", paper),
    ...all("tertiaryColor clusterBkg sectionBkgColor sectionBkgColor2 excludeBkgColor rowEven", panel),
    ...all("primaryColor doneTaskBkgColor", raised),
    ...all("primaryTextColor secondaryTextColor tertiaryTextColor textColor noteTextColor", ink),
    ...all("taskTextColor taskTextDarkColor taskTextLightColor taskTextOutsideColor", ink),
    ...all("lineColor primaryBorderColor clusterBorder taskBorderColor doneTaskBorderColor gridColor", line),
    ...all("secondaryColor taskBkgColor", fills[0]),
    ...all("noteBkgColor activeTaskBkgColor", fills[1]),
    ...all("critBkgColor", fills[4]),
    ...series("pie", 1, (index) => fills[index]),
    ...series("cScale", 0, (index) => fills[index]),
    ...series("cScaleLabel", 0, () => ink),
    ...series("git", 0, (index) => `hsl(${HUES[index]}, 45%, 55%)`),
  ]);
}

async function draw(block, source, theme) {
  mermaid.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    suppressErrorRendering: true,
    theme: "base",
    themeVariables: { ...colours(theme === "dark"), fontFamily: getComputedStyle(document.body).fontFamily },
    fontFamily: getComputedStyle(document.body).fontFamily,
    // It would take the window's width, and then be shrunk to the text's.
    gantt: { useWidth: Math.max(block.clientWidth, NARROWEST_CHART), fontSize: 13, sectionFontSize: 13 },
  });
  const holder = element("div");
  holder.innerHTML = (await mermaid.render(`diagram-${count++}`, source)).svg;
  const svg = holder.querySelector("svg");
  svg.style.setProperty("--least-width", `${SMALLEST_SCALE * svg.viewBox.baseVal?.width || 0}px`);
  return svg;
}

/** Mermaid writes a Gantt chart's dates over each other where they have no room. */
function thinOutAxis(svg) {
  let end = -Infinity;
  for (const tick of svg.querySelectorAll(".grid .tick")) {
    const { left, right } = tick.getBoundingClientRect();
    if (left < end) tick.style.visibility = "hidden";
    else if (right > left) end = right + 6;
  }
}

function show(block, theme) {
  const svg = diagrams.get(block)[theme];
  if (!svg || svg.parentElement === block) return;
  block.replaceChildren(svg);
  thinOutAxis(svg);
}

const currentTheme = () => (printing.matches ? "light" : (document.documentElement.dataset.theme ?? "light"));

/** The light drawing is always made, since a browser does not wait for one when it prints. */
function update(block) {
  queue = queue.then(async () => {
    const diagram = diagrams.get(block);
    if (diagram.hasFailed || !block.isConnected) return;
    try {
      for (const theme of [currentTheme(), "light"]) {
        diagram[theme] ??= await draw(block, diagram.source, theme);
        show(block, currentTheme());
      }
    } catch (error) {
      diagram.hasFailed = true;
      const reason = element("samp", {}, error.message);
      block.append(element("span", { class: "diagram-error" }, label("This diagram could not be drawn."), reason));
    }
  });
}

// If the script did not load, the name may stand for a heading called "Mermaid".
if (mermaid?.render) {
  enhance("pre.mermaid", (block) => {
    diagrams.set(block, { source: block.textContent });
    update(block);
  });
  const forEach = (act) => () => [...diagrams.keys()].forEach(act);
  const showCurrent = forEach((block) => show(block, currentTheme()));
  const showLight = forEach((block) => show(block, "light"));
  addEventListener("themechange", forEach(update));
  addEventListener("beforeprint", showLight);
  addEventListener("afterprint", showCurrent);
  printing.addEventListener("change", showCurrent);
}
