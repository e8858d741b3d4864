// Every text that the search dialog shows.

import { countedPages, label } from "../labels.js";

export const labels = {
  search: label("Search"),
  placeholder: label("Search this wiki"),
  close: label("Close"),
  results: label("Results"),
  hint: label('↑ ↓ to choose, Enter to open. Try "a phrase", tag:name or folder:name.'),
  waiting: label("Searching…"),
  failed: label("The search index could not be loaded"),
  none: label("No page matches"),
  found: countedPages,
  foundSome: (count) => label("No page has every word; {pages} with some", { pages: countedPages(count) }),
};
