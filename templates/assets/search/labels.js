// Every text that the search dialog shows.

import { counted } from "../site.js";

export const labels = {
  search: "Search",
  placeholder: "Search this wiki",
  close: "Close",
  results: "Results",
  hint: '↑ ↓ to choose, Enter to open. Try "a phrase", tag:name or folder:name.',
  waiting: "Searching…",
  failed: "The search index could not be loaded",
  none: "No page matches",
  found: (count) => counted(count, "page"),
  foundSome: (count) => `No page has every word; ${counted(count, "page")} with some`,
};
