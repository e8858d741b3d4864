// The search dialog. It comes with the page, so that no key is lost; what does the searching comes on first use.

import { element } from "../site.js";

const HINT = "↑ ↓ to choose, Enter to open, Esc to close";

// Milliseconds without a key. What the next key would replace should cost no request, least of all a page per snippet.
const PAUSE_FOR_ROWS = 200;
const FURTHER_PAUSE_FOR_SNIPPETS = 500;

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

let edits = 0;
let searching; // settles once the latest query's rows are shown
let shown; // that query's results

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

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
}

/** Only a row that the reader can see gets its snippet, and the last one brings further rows. */
const inView = new IntersectionObserver((entries) => {
  for (const { target: row } of entries.filter((entry) => entry.isIntersecting)) {
    inView.unobserve(row);
    shown.addSnippet(row);
    if (row === list.lastChild) showMore();
  }
});

function watch(rows) {
  for (const row of rows) inView.observe(row);
}

async function showMore() {
  const edit = edits;
  const rows = await shown.nextRows();
  if (edit !== edits) return;
  append(rows);
  watch(rows);
}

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
  const edit = ++edits;
  inView.takeRecords();
  inView.disconnect();
  list.setAttribute("aria-busy", true);
  await pause(PAUSE_FOR_ROWS);
  const results = edit === edits && (await resultsFor(input.value));
  if (edit !== edits) return;
  shown = results;
  list.replaceChildren();
  append(results.rows);
  input.removeAttribute("aria-activedescendant");
  input.setAttribute("aria-expanded", results.rows.length > 0);
  choose(results.rows[0]);
  status.textContent = results.summary;
  list.removeAttribute("aria-busy");
  pause(FURTHER_PAUSE_FOR_SNIPPETS).then(() => edit === edits && watch(results.rows));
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
