// Gathers the pages that have one word of a query, as compiler/fulltext/matches.py does.

import { FIRST_HASH, hashOf, IN_HEADING, KEY_LETTERS, STOP } from "./format.js";
import { gather, lengths, postings, sortedSet, terms, wordsFrom } from "./index.js";
import { corrections, likelyStems, longerWords, sameWords } from "./variants.js";
import { isUnspaced, start } from "./words.js";

const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const HEADING_COUNTS_AS = 1;
const NAME_COUNTS_AS = 2;
const WORTH_OF_STEM = 0.9;
const WORTH_OF_TYPO = 0.7;
const WORTH_OF_LONGER = 0.6;

const termsOf = async (some) => sortedSet(await gather(some, terms));

/** How much of the page's title, or of an alias, the word is. */
export const shareOfName = (use) => (use.mark > IN_HEADING ? use.worth / (use.mark - IN_HEADING) : 0);

/** Whether the next word ever has one of some hashes, and the word after it one of the others, if given. */
export function isFollowedBy({ followers }, second, third) {
  for (let at = 0; at < followers.length; at += 2) {
    if (second.includes(followers[at]) && (!third || third.includes(followers[at + 1]))) return true;
  }
  return false;
}

/** Scores each page by BM25, as if the terms were one. */
async function usesOf(some, worth) {
  const uses = new Map();
  for (const [page, posting] of await gather(some, async (term) => [...(await postings(term))])) {
    const use = uses.get(page) ?? { followers: "", mark: 0, worth };
    const mark = posting.charCodeAt(0);
    const least = Math.min(use.mark, mark);
    if (mark < FIRST_HASH) use.mark = least > IN_HEADING ? least : Math.max(use.mark, mark);
    use.followers += mark < FIRST_HASH ? posting.slice(1) : posting;
    uses.set(page, use);
  }
  const sizes = await lengths();
  const rarity = Math.log(1 + (sizes.size - uses.size + 0.5) / (uses.size + 0.5));
  for (const [page, use] of uses) {
    const marked = use.mark > IN_HEADING ? NAME_COUNTS_AS : HEADING_COUNTS_AS;
    const count = use.followers.length / 2 + (use.mark ? marked : 0);
    const damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * (sizes.get(page) ?? 1));
    use.score = (worth * rarity * count) / (count + damping);
  }
  return uses;
}

/** Finds a word and what else it may stand for. With `doubt`, even a word that the index has may be a typo. */
export async function match(word, { isLast = false, exact = false, doubt = false } = {}) {
  const same = await sameWords(word);
  const guesses = !exact && !isUnspaced(word);
  const isSure = same.length > 0 && !doubt;
  const [stems, typos, longer] = await Promise.all([
    guesses && !same.length ? likelyStems(word) : [],
    guesses && !isSure ? corrections(word) : [],
    guesses ? longerWords(word, isLast) : [],
  ]);

  const uses = new Map();
  const found = [];
  const worths = [1, WORTH_OF_STEM, WORTH_OF_TYPO, WORTH_OF_LONGER];
  const termsByKind = await Promise.all([same, stems, typos, longer].map(termsOf));
  for (const [kind, some] of termsByKind.entries()) {
    const more = some.filter((term) => !found.includes(term));
    if (!more.length) continue;
    found.push(...more);
    for (const [page, use] of await usesOf(found, worths[kind])) {
      if (!(uses.get(page)?.score >= use.score)) uses.set(page, use);
    }
  }

  let stopPages = 0;
  for (const term of termsByKind[0]) stopPages += (await postings(term)).size * (term.endsWith(STOP) ? 1 : -1);
  const inflected = await gather(await wordsFrom(start(word, KEY_LETTERS)), async (other) =>
    (await terms(other)).some((term) => found.includes(term)) ? [other] : [],
  );
  const all = [...same, ...stems, ...typos, ...longer];
  return {
    word,
    uses,
    forms: new Set([...all, ...inflected]),
    hashes: [word, ...(isSure ? same : all)].map(hashOf).join(""),
    isStopWord: stopPages >= 0 && termsByKind[0].some((term) => term.endsWith(STOP)),
    isKnown: same.length + stems.length > 0,
  };
}
