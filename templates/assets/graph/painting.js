// Paints a graph on a canvas.

const FOLDER_COLOURS = ["accent", "purple", "orange", "blue", "green", "red"];
const LONGEST_LABEL = 28;
const WIDTH_PER_LETTER = 15; // in a small canvas, labels are cut sooner
const LINE_HEIGHT = 17;
const LABEL_HEIGHT = 13;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}]/u;
const FEWEST_LABELS = 7;
const AREA_PER_LABEL = 14_000;

/** The theme's colours as they are now. A canvas cannot read CSS variables. */
export function paletteOf(canvas) {
  const resolve = (name) => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  };
  const [paper, ink, muted] = ["paper", "ink", "muted"].map(resolve);
  return { paper, ink, muted, folders: FOLDER_COLOURS.map(resolve), font: getComputedStyle(canvas).fontFamily };
}

function paintLinks(pen, links, colour, opacity) {
  Object.assign(pen, { strokeStyle: colour, globalAlpha: opacity, lineWidth: 1 / devicePixelRatio });
  for (const [a, b] of links) {
    pen.beginPath();
    pen.moveTo(a.left, a.top);
    pen.lineTo(b.left, b.top);
    pen.stroke();
  }
}

/** In the order given, and each only if it covers no earlier one. Returns a box for each that was painted. */
function paintLabels(pen, nodes, palette, width) {
  Object.assign(pen, { font: `11px ${palette.font}`, textAlign: "center", textBaseline: "top", lineJoin: "round" });
  Object.assign(pen, { globalAlpha: 1, lineWidth: 3, strokeStyle: palette.paper, fillStyle: palette.ink });
  const longest = Math.min(LONGEST_LABEL, Math.floor(width / WIDTH_PER_LETTER));
  const taken = [];
  for (const node of nodes) {
    const label = node.title.length > longest ? `${node.title.slice(0, longest - 1).trimEnd()}…` : node.title;
    const reach = pen.measureText(label).width / 2 + 4;
    const x = Math.min(Math.max(node.left, reach), width - reach);
    const y = node.top + node.radius + 3;
    if (taken.some((box) => Math.abs(box.x - x) < box.reach + reach && Math.abs(box.y - y) < LINE_HEIGHT)) continue;
    taken.push({ node, x, y, reach });
    pen.direction = RIGHT_TO_LEFT.test(label) ? "rtl" : "ltr";
    pen.strokeText(label, x, y);
    pen.fillText(label, x, y);
  }
  return taken;
}

/** The node whose name is at this point, among the labels that `paint` returned. */
export function namedAt(labels, x, y) {
  return labels.find((box) => Math.abs(box.x - x) < box.reach && y >= box.y - 1 && y < box.y + LABEL_HEIGHT)?.node;
}

/** The nodes come best connected first. `focus` and its neighbours stand out, and `current` has a ring. */
export function paint(canvas, { nodes, links, current }, focus, palette) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

  const isLit = (node) => !focus || node === focus || focus.neighbours.has(node);
  const isInView = (node) => node.left > 0 && node.left < width && node.top > 0 && node.top < height;
  const inView = nodes.filter(isInView);
  const linksInView = links.filter((link) => link.some(isInView));
  paintLinks(pen, linksInView, palette.muted, focus ? 0.08 : links.length > 300 ? 0.18 : 0.35);
  const focusLinks = [...(focus?.neighbours ?? [])].map((other) => [focus, other]);
  paintLinks(pen, focusLinks, palette.folders[0], 0.9);

  for (const node of inView) {
    pen.globalAlpha = isLit(node) ? 1 : 0.2;
    pen.fillStyle = pen.strokeStyle = palette.folders[node.colour % palette.folders.length];
    pen.beginPath();
    pen.arc(node.left, node.top, node.radius, 0, 2 * Math.PI);
    pen.fill();
    if (node === current) {
      pen.lineWidth = 1.5;
      pen.beginPath();
      pen.arc(node.left, node.top, node.radius + 2.5, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
  const labelled = new Set([focus, current, ...inView].filter((node) => node && isLit(node) && isInView(node)));
  const most = Math.max(FEWEST_LABELS, (width * height) / AREA_PER_LABEL);
  return paintLabels(pen, [...labelled].slice(0, most), palette, width);
}
