// The words that scripts show. A page carries those of its own language, unless they are the English ones.

const translations = JSON.parse(document.getElementById("-labels")?.textContent ?? "{}");

const written = (value) => (typeof value === "number" ? value.toLocaleString() : value);

/** Takes a label's English text, as in labels/en.toml, and returns its translation with each `{name}` filled in. */
export const label = (text, values = {}) =>
  (translations[text] ?? text).replace(/\{(\w+)\}/g, (_, name) => written(values[name]));

export const countedPages = (count) => (count === 1 ? label("1 page") : label("{count} pages", { count }));
