// The search index's format, which compiler/fulltext/format.py describes.

import { shardOf } from "../site.js";
import { isUnspaced, start } from "./words.js";

export const [POSTINGS, MISSPELLED, ENDING] = "=~<";
export const [STOP, START, LENGTHS] = "!*#";
export const ID_LENGTH = 6;
export const KEY_LETTERS = 3;
export const IN_HEADING = 33;
export const FIRST_HASH = 48;
export const LENGTH_STEP = 1.25;

const HASHES = 79;
const LETTERS_HASHED = 5;

export const hashOf = (word) => String.fromCharCode(FIRST_HASH + shardOf(start(word, LETTERS_HASHED), HASHES));

export const isHan = (word) => word >= "\u3400";

export function lettersPerShard(word) {
  if (isHan(word)) return 1;
  return isUnspaced(word) ? 2 : KEY_LETTERS;
}

export function shardFor(key, shards) {
  const text = key.replace(/^[=~<]|!$/g, "");
  return shardOf(text.includes(":") ? text : start(text, lettersPerShard(text)), shards);
}

export const filterTerm = (kind, wordsOfValue) => `${kind}:${wordsOfValue.join("-")}`;

export const startsLessALetter = (word) =>
  Array.from({ length: KEY_LETTERS }, (_, at) => start(word.slice(0, at) + word.slice(at + 1), KEY_LETTERS));
