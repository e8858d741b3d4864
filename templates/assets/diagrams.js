// Draws Mermaid diagrams in the current theme. One that cannot be drawn stays as its source.

const diagrams = [...document.querySelectorAll("pre.mermaid")].map((block) => ({ block, source: block.textContent }));
let drawn = 0;

async function drawAll() {
  const { mermaid } = globalThis;
  mermaid.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    suppressErrorRendering: true,
    theme: document.documentElement.dataset.theme === "dark" ? "dark" : "neutral",
    fontFamily: getComputedStyle(document.body).fontFamily,
  });
  for (const { block, source } of diagrams) {
    try {
      block.innerHTML = (await mermaid.render(`diagram-${drawn++}`, source)).svg;
    } catch (error) {
      block.title = error.message;
    }
  }
}

// If the script did not load, the name may stand for a heading called "Mermaid".
if (globalThis.mermaid?.render) {
  drawAll();
  addEventListener("themechange", drawAll);
}
