// An author who writes a colour into a note has one theme in mind. This keeps the text readable in both.

const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

/** How light and how opaque any CSS colour is, each from 0 to 1. */
function measure(colour) {
  pen.clearRect(0, 0, 1, 1);
  pen.fillStyle = colour;
  pen.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = pen.getImageData(0, 0, 1, 1).data;
  return { lightness: (0.3 * red + 0.59 * green + 0.11 * blue) / 255, opacity: alpha / 255 };
}

/** Elements must come in the page's order, since one on a background of the author's is left as it is. */
export function keepReadable(coloured) {
  const { style } = coloured;
  const computed = getComputedStyle(coloured);
  const hasOwnColour = style.color || coloured.getAttribute("color");
  const background = measure(style.backgroundColor ? computed.backgroundColor : "transparent");
  if (background.opacity > 0.5) {
    style.colorScheme = background.lightness > 0.5 ? "light" : "dark";
    if (!hasOwnColour) style.color = "var(--strong)";
  } else if (hasOwnColour && !/var\(|inherit/.test(style.color) && !coloured.closest("[style*=color-scheme]")) {
    style.color = `light-dark(${computed.color}, oklch(from ${computed.color} max(l, 0.72) c h))`;
  }
}
