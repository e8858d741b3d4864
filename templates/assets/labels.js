// The words that scripts show.

/** Returns the text with each `{name}` filled in. */
export const label = (text, values = {}) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
