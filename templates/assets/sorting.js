// Sorts a query's table by a click on a column's head: ascending, then descending, then back to the query's own order.

import { element } from "./site.js";

const NEXT = { none: "ascending", ascending: "descending", descending: "none" };
const collator = new Intl.Collator(document.documentElement.lang || undefined, { numeric: true });

// A date or a duration brings its own number. An empty cell has no key, and comes last in both directions.
function sortKey(cell) {
  const text = cell?.dataset.sort ?? cell?.textContent.trim();
  if (!text || text === "-") return null;
  return Number.isNaN(Number(text)) ? text : Number(text);
}

function compare(first, second, sign) {
  if (first === null || second === null) return (first === null) - (second === null);
  if (typeof first !== typeof second) return typeof first === "number" ? -sign : sign;
  return sign * (typeof first === "number" ? first - second : collator.compare(first, second));
}

export function offerSorting(table) {
  const [body] = table.tBodies;
  const rows = [...(body?.rows ?? [])].filter((row) => !row.matches(".query-summary"));
  if (rows.length < 2) return;
  const heads = [...table.tHead.rows[0].cells];
  for (const [column, head] of heads.entries()) {
    if (!head.textContent.trim() || head.querySelector("a")) continue;
    head.append(element("button", { type: "button" }, ...head.childNodes));
    head.addEventListener("click", () => {
      const order = NEXT[head.getAttribute("aria-sort") ?? "none"];
      for (const each of heads) each.removeAttribute("aria-sort");
      const keyed = rows.map((row) => ({ row, key: sortKey(row.cells[column]) }));
      if (order !== "none") {
        head.setAttribute("aria-sort", order);
        keyed.sort((first, second) => compare(first.key, second.key, order === "ascending" ? 1 : -1));
      }
      for (const { row } of keyed.reverse()) body.prepend(row);
    });
  }
}
