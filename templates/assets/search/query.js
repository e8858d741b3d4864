// Reads a query: its words, quoted phrases and filters, as compiler/fulltext/query.py does.

import { filterTerm } from "./format.js";
import { isUnspaced, words } from "./words.js";

export const MOST_KEYWORDS = 3;

const MOST_WORDS = 200;
const QUOTES = /[“”„«»「」＂]/g;
const FILTER = /(?<![^ ])(tag|folder):(?:"([^"]*)"?|([^ ]*))/g;

/** Splits words where text without spaces ends. Its last character stands alone, and the pair before has it too. */
function runsOf(found) {
  const runs = [[]];
  found.forEach((word, at) => {
    if (isUnspaced(word) && [...(found[at - 1] ?? "")].slice(1).join("") === word) runs.push([]);
    else runs.at(-1).push(word);
  });
  return runs.filter((run) => run.length);
}

export function parse(query) {
  const text = query.trim().replace(/\s+/g, " ").replace(QUOTES, '"');
  const values = Array.from(text.matchAll(FILTER), ([, kind, quoted, bare]) => [kind, words(quoted ?? bare)]);
  const runs = [];
  const phrases = [];
  text
    .replace(FILTER, "")
    .split('"')
    .forEach((piece, number, pieces) => {
      const some = runsOf(words(piece).slice(0, MOST_WORDS - runs.flat().length));
      runs.push(...some);
      if (number % 2 && number + 1 < pieces.length) phrases.push(...some);
    });
  return {
    runs,
    phrases: runs.flat().length - phrases.flat().length > MOST_KEYWORDS ? [] : phrases,
    filters: values.filter(([, value]) => value.length).map(([kind, value]) => filterTerm(kind, value)),
  };
}

/** Whether a text has each phrase, word for word. */
export function hasPhrases(text, phrases) {
  const joined = ` ${words(text).join(" ")} `;
  return phrases.every((phrase) => joined.includes(` ${phrase.join(" ")}${isUnspaced(phrase.at(-1)) ? "" : " "}`));
}
