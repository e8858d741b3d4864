// Finds and ranks pages. compiler/site/postings.py describes the index.

import { load, loadData, shardOf } from "../site.js";
import { isUnspaced, words } from "./words.js";

const LENGTHS = "#";
const LONGEST_TERM = 40;
const FIRST_HAN = "\u3400";
const ID_LENGTH = 6;
const FIRST_MARK = 40;
const IN_HEADING = 1;
const COUNT_AT_LEVEL = [0, 1, 2, 3, 5, 8, 16, 32];

const MOST_WORDS = 24;
const SATURATION = 1.2; // BM25's k1
const LENGTH_WEIGHT = 0.6; // BM25's b
const HEADING_COUNTS_AS = 4;
const WORTH_OF_PREFIX = 0.7;

function lettersPerShard(word) {
  if (word >= FIRST_HAN) return 1;
  return isUnspaced(word) ? 2 : 3;
}

const isShort = (word) => [...word].length < lettersPerShard(word);

/** The terms that start with `word`, each with a page's id and a mark for every page that has it. */
async function* termsFrom(word) {
  const key = [...word].slice(0, isShort(word) ? 1 : lettersPerShard(word)).join("");
  const shard = await load(`-/search/${shardOf(key, (await loadData("site")).search)}.txt`);
  for (const line of shard.split("\n").filter((each) => each.startsWith(word))) {
    const [term, packed] = line.split("\t");
    const postings = [];
    for (let at = 0; at < packed.length; at += ID_LENGTH + 1) {
      postings.push([packed.slice(at, at + ID_LENGTH), packed.charCodeAt(at + ID_LENGTH) - FIRST_MARK]);
    }
    yield [term, postings];
  }
}

let knownLengths;

/** Each page's length against the average. */
async function loadLengths() {
  if (!knownLengths) {
    const [, bits] = (await termsFrom(LENGTHS).next()).value ?? [LENGTHS, []];
    const average = bits.reduce((sum, [, size]) => sum + 2 ** size, 0) / bits.length;
    knownLengths = new Map(bits.map(([id, size]) => [id, 2 ** size / average]));
  }
  return knownLengths;
}

/** For each page that has the word, or a word that starts with it: how often, and what share of the title it is. */
async function usesOf(word) {
  const uses = new Map();
  for await (const [term, postings] of termsFrom(word)) {
    if (isShort(word) && term !== word && term !== `${word}*`) continue;
    const worth = term === word ? 1 : WORTH_OF_PREFIX;
    for (const [id, mark] of postings) {
      const place = mark >> 3;
      const use = uses.get(id) ?? { count: 0, ofTitle: 0 };
      use.count += worth * (COUNT_AT_LEVEL[mark & 7] + (place ? HEADING_COUNTS_AS : 0));
      if (place > IN_HEADING) use.ofTitle = Math.max(use.ofTitle, worth / (place - IN_HEADING));
      uses.set(id, use);
    }
  }
  return uses;
}

/** A run of characters without spaces ends in one alone, which the pair before it has already asked for. */
export function wordsOf(query) {
  const all = words(query).map((word) => [...word].slice(0, LONGEST_TERM).join(""));
  const needed = all.filter((word, at) => !(isUnspaced(word) && [...(all[at - 1] ?? "")][1] === word));
  return [...new Set(needed)].slice(0, MOST_WORDS);
}

/**
 * The ids of the pages that have the most of the words, which is usually all of them.
 * Those with every word in the title come first, the closest title at the top. The rest is BM25.
 */
export async function rank(wanted) {
  const [lengths, ...usesByWord] = await Promise.all([loadLengths(), ...wanted.map(usesOf)]);
  const pages = new Map();
  for (const uses of usesByWord) {
    const rarity = Math.log(1 + (lengths.size - uses.size + 0.5) / (uses.size + 0.5));
    for (const [id, { count, ofTitle }] of uses) {
      const page = pages.get(id) ?? { id, words: 0, inTitle: 0, ofTitle: 0, score: 0 };
      const damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * (lengths.get(id) ?? 1));
      const bm25 = (count * (SATURATION + 1)) / (count + damping);
      page.words += 1;
      page.inTitle += ofTitle ? 1 : 0;
      page.ofTitle += ofTitle;
      page.score += rarity * (bm25 + (ofTitle ? 1 : 0));
      pages.set(id, page);
    }
  }
  const found = [...pages.values()];
  const most = found.reduce((best, page) => Math.max(best, page.words), 0);
  const titled = (page) => (page.inTitle === wanted.length ? page.ofTitle : 0);
  const ranked = found.filter((page) => page.words === most).sort((a, b) => titled(b) - titled(a) || b.score - a.score);
  return { ids: ranked.map((page) => page.id), hasEveryWord: most === wanted.length };
}

/** Two pages very rarely share an id. Both are then shown. */
export async function pagesWith(ids) {
  const { titles } = await loadData("site");
  const rows = ids.map(async (id) => (await loadData(`titles/${shardOf(id, titles)}`)).filter((row) => row[0] === id));
  return (await Promise.all(rows)).flat().map(([, title, address, folder]) => ({ title, address, folder }));
}
