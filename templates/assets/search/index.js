// Reads the search index, a shard at a time, as compiler/fulltext/index.py does.

import { load, loadData } from "../site.js";
import { FIRST_HASH, ID_LENGTH, LENGTH_STEP, LENGTHS, POSTINGS, shardFor } from "./format.js";

const parsed = new Map();
let knownLengths;

addEventListener("pageupdate", () => {
  parsed.clear();
  knownLengths = undefined;
});

async function shardWith(key) {
  const name = shardFor(key, (await loadData("site")).search);
  const text = await load(`-/search/${name}.txt`);
  if (!parsed.has(name)) parsed.set(name, new Map(text.split("\n").map((line) => line.split("\t"))));
  return parsed.get(name);
}

/** What `find` gives for each of the things, all loaded at once, as one list. */
export const gather = async (things, find) => (await Promise.all(things.map(find))).flat();

export const sortedSet = (things) => [...new Set(things)].sort();

export const items = async (key) => (await shardWith(key)).get(key)?.split(" ").slice(1) ?? [];

/** What each page's posting says of a term, by the page's id. */
export const postings = async (term) =>
  new Map((await items(POSTINGS + term)).map((posting) => [posting.slice(0, ID_LENGTH), posting.slice(ID_LENGTH)]));

/** The terms under which a word is indexed, or none if the index does not know it. */
export const terms = async (word) => [
  ...(await items(word)),
  ...((await shardWith(word)).has(POSTINGS + word) ? [word] : []),
];

export const isKnown = async (word) => (await terms(word)).length > 0;

/** The words and stems that start so, in order. */
export async function wordsFrom(start) {
  const keys = [...(await shardWith(start)).keys()].map((key) => (key[0] === POSTINGS ? key.slice(1) : key));
  return sortedSet(keys.filter((key) => key.startsWith(start) && !/:|[!*]$/.test(key)));
}

/** Each page's length against the average, by its id. */
export async function lengths() {
  if (!knownLengths) {
    const marks = [...(await postings(LENGTHS))];
    const sizes = marks.map(([page, mark]) => [page, LENGTH_STEP ** (mark.charCodeAt(0) - FIRST_HASH)]);
    const total = sizes.reduce((sum, [, size]) => sum + size, 0);
    knownLengths = new Map(sizes.map(([page, size]) => [page, (size * sizes.length) / total]));
  }
  return knownLengths;
}
