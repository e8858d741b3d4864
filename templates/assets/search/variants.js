// Finds what a query's word may stand for in the index, as compiler/fulltext/variants.py does.

import {
  ENDING,
  KEY_LETTERS,
  lettersPerShard,
  MISSPELLED,
  POSTINGS,
  START,
  STOP,
  startsLessALetter,
} from "./format.js";
import { gather, isKnown, items, sortedSet, terms, wordsFrom } from "./index.js";
import { isUnspaced, start } from "./words.js";

const SHORTEST_PART = 4;
const LONGEST_ENDING = 4;
const COMMON_PAGES = 30;
const MOST_ELSEWHERE = 6;
const LETTERS_FOR_TWO_TYPOS = 8;

const withoutUmlauts = (word) => word.replace(/([aou])e/g, "$1");

const shortest = (found) =>
  sortedSet(found)
    .sort((one, other) => one.length - other.length)
    .slice(0, MOST_ELSEWHERE);

/** Whether so many letters added, dropped, replaced or swapped make one word of the other. */
function isWithin(one, other, typos) {
  if (one === other || !typos || Math.abs(one.length - other.length) > typos) return one === other;
  let at = 0;
  while (one[at] === other[at]) at++;
  const restsAre = (skipped, skippedOfOther) =>
    isWithin(one.slice(at + skipped), other.slice(at + skippedOfOther), typos - 1);
  const isSwap = one[at] === other[at + 1] && one[at + 1] === other[at];
  return restsAre(1, 0) || restsAre(0, 1) || restsAre(1, 1) || (isSwap && restsAre(2, 2));
}

/** The word if the index has it, or else the words that are as good. */
export async function sameWords(word) {
  if (isUnspaced(word) && [...word].length === 1) return longerWords(word, true);
  if (await isKnown(word)) return [word];
  const plain = withoutUmlauts(word);
  return (await wordsFrom(start(plain, KEY_LETTERS))).filter((other) => withoutUmlauts(other) === plain);
}

/** The words that start with this one, and the compounds that end with it. */
export async function longerWords(word, isLast) {
  if (word.length < lettersPerShard(word)) return isLast ? [word, word + START] : [];
  if (word.length < SHORTEST_PART) return isLast ? wordsFrom(word) : [];
  if ((await gather(await terms(word), (term) => items(POSTINGS + term))).length >= COMMON_PAGES)
    return wordsFrom(word);
  const ends = [word, ...(await terms(word))].filter((end) => end.length >= SHORTEST_PART && !end.endsWith(STOP));
  const compounds = await gather(ends, async (end) =>
    (await items(ENDING + end.slice(-KEY_LETTERS))).filter((other) => other.slice(KEY_LETTERS).endsWith(end)),
  );
  return [...(await wordsFrom(word)), ...shortest(compounds)];
}

/** The longest word that an unknown one could be with an ending added. */
export async function likelyStems(word) {
  const least = Math.max(KEY_LETTERS, word.length - LONGEST_ENDING, Math.floor(word.length / 2) + 1);
  for (let size = word.length - 1; size >= least && !/\d/.test(word); size--) {
    const found = await terms(word.slice(0, size));
    if (found.length && !found.some((term) => term.endsWith(STOP))) return [word.slice(0, size)];
  }
  return [];
}

/** The words of which this one could be a typo. */
export async function corrections(word) {
  if (word.length < KEY_LETTERS || /^\p{Nd}+$/u.test(word)) return [];
  const starts = [start(word, KEY_LETTERS), ...startsLessALetter(word)];
  const candidates = await gather(starts, async (key) => [
    ...(await items(MISSPELLED + key)),
    ...(await wordsFrom(key)),
  ]);
  const most = word.length >= LETTERS_FOR_TWO_TYPOS ? 2 : 1;
  const near = candidates.filter((other) => other !== word && isWithin(word, other, most));
  const nearest = near.filter((other) => isWithin(word, other, 1));
  return shortest(nearest.length ? nearest : near);
}

/** The two known words that an unknown one is made of, perhaps with a letter between them, or none. */
export async function halves(word) {
  for (let size = word.length - 2; size > 1; size--) {
    if (!(await isKnown(word.slice(0, size)))) continue;
    for (const rest of [word.slice(size), word.slice(size + 1)]) {
      if (rest.length > 1 && (await isKnown(rest))) return [word.slice(0, size), rest];
    }
  }
  return [];
}
