// The search dialog. It comes with the page, so that no key is lost; what does the searching comes on first use.

import { element } from "../site.js";

const HINT = "↑ ↓ to choose, Enter to open, Esc to close";
const WAIT_FOR_NEXT_KEY = 40;

const input = element("input", {
  role: "combobox",
  placeholder: "Search this wiki",
  dir: "auto",
  autocomplete: "off",
  spellcheck: false,
  enterkeyhint: "go",
  "aria-label": "Search",
  "aria-controls": "-results",
  "aria-expanded": false,
});
const close = element("button", { class: "icon-button", type: "button", "aria-label": "Close" });
const form = element("form", { role: "search" }, input, close);
const list = element("div", { role: "listbox", id: "-results", tabindex: 0, "aria-label": "Results" });
const status = element("p", { role: "status" }, HINT);
const dialog = element("dialog", { class: "search-dialog", "aria-label": "Search" }, form, list, status);

let searching; // settles once the latest query's rows are shown
let nextRows;

const chosen = () => list.querySelector("[aria-selected=true]");

function choose(row) {
  if (!row) return;
  chosen()?.removeAttribute("aria-selected");
  row.setAttribute("aria-selected", true);
  input.setAttribute("aria-activedescendant", row.id);
}

function append(rows) {
  for (const row of rows) {
    row.id = `-result-${list.children.length}`;
    list.append(row);
  }
  nearEnd.disconnect();
  if (rows.length) nearEnd.observe(rows.at(-1));
}

const nearEnd = new IntersectionObserver(async (entries) => {
  if (!entries.at(-1).isIntersecting) return;
  nearEnd.disconnect();
  const asked = nextRows;
  const rows = await asked();
  if (asked === nextRows) append(rows);
});

async function resultsFor(query) {
  if (!query.trim()) return { summary: HINT, rows: [] };
  try {
    const results = await (await import("./results.js")).search(query);
    return { ...results, rows: await results.nextRows() };
  } catch {
    return { summary: "The search index could not be loaded", rows: [] };
  }
}

async function update() {
  const query = input.value;
  list.setAttribute("aria-busy", true);
  await new Promise((resolve) => setTimeout(resolve, WAIT_FOR_NEXT_KEY));
  const results = query === input.value && (await resultsFor(query));
  if (!results || query !== input.value) return;
  nextRows = results.nextRows;
  list.replaceChildren();
  append(results.rows);
  input.removeAttribute("aria-activedescendant");
  input.setAttribute("aria-expanded", results.rows.length > 0);
  choose(results.rows[0]);
  status.textContent = results.summary;
  list.removeAttribute("aria-busy");
}

input.addEventListener("input", () => {
  searching = update();
});

dialog.addEventListener("keydown", (event) => {
  const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!step || event.isComposing) return;
  event.preventDefault();
  input.focus();
  choose(chosen()?.[step]);
  chosen()?.scrollIntoView({ block: "nearest" });
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await searching;
  chosen()?.click();
});

list.addEventListener("pointermove", (event) => choose(event.target.closest("a")));

dialog.addEventListener("click", (event) => {
  if (event.target === dialog || event.target.closest("a, button")) dialog.close();
});

export function openSearch() {
  if (!dialog.isConnected) document.body.append(dialog);
  if (!dialog.open) dialog.showModal();
  input.select();
  import("./results.js");
}
