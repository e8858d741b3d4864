// The search dialog. It comes with the page, so that no key is lost; what does the searching comes on first use.

import { element } from "../site.js";
import { labels } from "./labels.js";
import { pause, pauseInTyping } from "./pace.js";

// Milliseconds without a key once the rows are shown, since each snippet costs a page.
const FURTHER_PAUSE_FOR_SNIPPETS = 500;
// Milliseconds without an answer, until the dialog says that it is waiting, and until it gives up.
const SLOW = 400;
const TOO_SLOW = 10_000;

const input = element("input", {
  role: "combobox",
  placeholder: labels.placeholder,
  dir: "auto",
  autocomplete: "off",
  spellcheck: false,
  enterkeyhint: "go",
  "aria-label": labels.search,
  "aria-controls": "-results",
  "aria-expanded": false,
});
const close = element("button", { class: "icon-button", type: "button", "aria-label": labels.close });
const form = element("form", { role: "search" }, input, close);
const list = element("div", { role: "listbox", id: "-results", tabindex: 0, "aria-label": labels.results });
const status = element("p", { role: "status" }, labels.hint);
const dialog = element("dialog", { class: "search-dialog", "aria-label": labels.search }, form, list, status);

let edits = 0;
let searching; // settles once the latest query's rows are shown
let shown; // that query's results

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
  status.textContent = shown.summary();
}

const only = (label) => ({ summary: () => label, rows: [] });

async function resultsFor(query) {
  if (!query.trim()) return only(labels.hint);
  try {
    const results = await (await import("./results.js")).search(query);
    return { ...results, rows: await results.nextRows() };
  } catch {
    return only(labels.failed);
  }
}

function show(results) {
  shown = results;
  list.replaceChildren();
  append(results.rows);
  input.removeAttribute("aria-activedescendant");
  input.setAttribute("aria-expanded", results.rows.length > 0);
  choose(results.rows[0]);
  status.textContent = results.summary();
}

/** Searches for what the input has, once `ready` has settled. */
async function update(ready) {
  const edit = ++edits;
  inView.takeRecords();
  inView.disconnect();
  list.setAttribute("aria-busy", true);
  await ready;
  if (edit !== edits) return;
  const waiting = setTimeout(() => edit === edits && show(only(labels.waiting)), SLOW);
  const results = await Promise.race([resultsFor(input.value), pause(TOO_SLOW).then(() => only(labels.failed))]);
  clearTimeout(waiting);
  if (edit !== edits) return;
  show(results);
  list.removeAttribute("aria-busy");
  pause(FURTHER_PAUSE_FOR_SNIPPETS).then(() => edit === edits && watch(results.rows));
}

input.addEventListener("input", () => {
  searching = update(pauseInTyping(input.value));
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
  if (list.hasAttribute("aria-busy")) searching = update(); // Enter ends the wait for another key
  await searching;
  chosen()?.click();
});

list.addEventListener("pointermove", (event) => choose(event.target.closest("a")));

/** The history keeps the query of an open dialog, so that Back returns to its results. */
const remember = (query) => history.replaceState({ ...history.state, query }, "");

list.addEventListener("click", () => remember(input.value));
dialog.addEventListener("close", () => remember(undefined));
close.addEventListener("click", () => dialog.close());

// A drag that starts in the dialog and ends outside is a click on the backdrop too, so it is the press that counts.
let isPressOutside = false;
dialog.addEventListener("pointerdown", (event) => {
  isPressOutside = event.target === dialog;
});
dialog.addEventListener("click", (event) => isPressOutside && event.target === dialog && dialog.close());

export function openSearch() {
  if (!dialog.isConnected) document.body.append(dialog);
  if (!dialog.open) dialog.showModal();
  input.select();
  import("./results.js");
}

/** Goes on with a search that led to this page, or away from it. */
export async function resumeSearch() {
  if (history.state?.query) {
    input.value = history.state.query;
    openSearch();
    searching = update();
  }
  const url = new URL(location);
  const query = url.searchParams.get("found");
  if (query === null) return;
  try {
    await (await import("./arrival.js")).showMatch(query);
  } finally {
    url.searchParams.delete("found");
    history.replaceState(history.state, "", url);
  }
}
