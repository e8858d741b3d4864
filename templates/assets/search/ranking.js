// Ranks pages for a query by its words, as compiler/fulltext/ranking.py does, which explains the numbers.

import { isHan } from "./format.js";
import { gather, lengths, postings, sortedSet } from "./index.js";
import { isFollowedBy, match, shareOfName } from "./matches.js";
import { MOST_KEYWORDS } from "./query.js";
import { halves } from "./variants.js";
import { isUnspaced } from "./words.js";

const WORTH_OF_STOP_WORD = 0.5;
const SHORT_QUESTION = 8;
const WORTH_OF_PAIR = 0.4;
const WORTH_OF_CHARACTER = 0.3;
const PHRASE_FACTORS = [1, 1.5, 3, 10, 100];
const NAME_BONUS = 10;
const MOST_DOUBTED = 6;
const ENOUGH_WORDS = 2;
const PAIRS_PER_WORD = 2;

const common = (sets) => [...sets[0].keys()].filter((key) => sets.every((set) => set.has(key)));

/** The pages in which each word is somewhere followed by the next two. */
function pagesWithPhrase(run) {
  const hasPhrase = (key) =>
    run.slice(0, -1).every((each, at) => isFollowedBy(each.uses.get(key), run[at + 1].hashes, run[at + 2]?.hashes));
  return new Set(common(run.map((each) => each.uses)).filter(hasPhrase));
}

async function allowedPages({ filters, phrases }) {
  const withPhrase = async (phrase) => pagesWithPhrase(await gather(phrase, (word) => match(word, { exact: true })));
  const sets = await Promise.all([...filters.map(postings), ...phrases.map(withPhrase)]);
  return sets.length ? new Set(common(sets)) : null;
}

function matchRuns({ runs, phrases }, doubt) {
  const matchRun = (words) =>
    gather(words, async (word, at) => {
      const exact = phrases.some((phrase) => phrase.join() === words.join());
      const found = await match(word, { isLast: words === runs.at(-1) && at === words.length - 1, exact, doubt });
      const parts = found.uses.size || exact ? [] : await halves(word);
      return parts.length ? gather(parts, (part) => match(part)) : [found];
    });
  return Promise.all(runs.map(matchRun));
}

/** The words that are no stop words, or all if there is no other. */
function mainWords(matches) {
  const main = matches.filter((each) => !each.isStopWord);
  return main.length ? main : matches;
}

/** What each page has of the query. */
function tally(runs, allowed) {
  const main = mainWords(runs.flat());
  const brevity = SHORT_QUESTION / Math.max(runs.flat().length, SHORT_QUESTION);
  const pages = new Map();
  for (const each of runs.flat()) {
    const isMain = main.includes(each);
    for (const [key, use] of each.uses) {
      const page = pages.get(key) ?? { key, score: 0, words: 0, known: 0, named: 0, shareOfName: 0 };
      pages.set(key, page);
      page.score += (isMain ? 1 : WORTH_OF_STOP_WORD * brevity) * use.score;
      page.shareOfName += shareOfName(use);
      if (!isMain) continue;
      page.words += 1;
      page.known += each.isKnown ? 1 : 0;
      page.named += shareOfName(use) > 0 ? 1 : 0;
    }
  }
  for (const pair of runs.flatMap((run) => run.slice(1).map((second, at) => [run[at], second]))) {
    const worth = WORTH_OF_PAIR * (pair.some((each) => each.isStopWord) ? brevity : 1);
    for (const key of pagesWithPhrase(pair)) {
      pages.get(key).score += worth * Math.min(...pair.map((each) => each.uses.get(key).score));
    }
  }
  const found = [...pages.values()].filter((page) => page.words && (!allowed || allowed.has(page.key)));
  return { runs, main, found, complete: found.filter((page) => page.words === main.length) };
}

/** Whether the wiki knows half of the words, or some page has enough of them to be more than chance. */
function fits(main, pages) {
  const known = main.filter((each) => each.isKnown).map((each) => (isUnspaced(each.word) ? PAIRS_PER_WORD : 1));
  if (2 * known.reduce((sum, count) => sum + count, 0) >= main.length) return true;
  return pages.some((page) => page.known >= ENOUGH_WORDS || page.words === main.length);
}

/** The ids of the pages that match, the best first, and the query's words as they were matched. */
export async function rank(query) {
  const [allowed, asTyped] = await Promise.all([allowedPages(query), matchRuns(query, false), lengths()]);
  const count = asTyped.flat().length;
  if (!count) return { ids: sortedSet(allowed ?? []), matches: [], hasEveryWord: true };
  let tallied = tally(asTyped, allowed);
  if (count > 1 && count <= MOST_DOUBTED && !tallied.complete.length) {
    tallied = tally(await matchRuns(query, true), allowed);
  }
  const { runs, main, found, complete } = tallied;
  const matches = runs.flat();
  const kept = complete.length && count <= MOST_KEYWORDS ? complete : found;
  const pages = fits(main, kept) ? kept : [];

  const characters = await gather(sortedSet(matches.flatMap((each) => [...each.word]).filter(isHan)), (c) => match(c));
  const withPhrase = new Set(common(runs.map(pagesWithPhrase)));
  for (const page of pages) {
    for (const { uses } of characters) page.score += WORTH_OF_CHARACTER * (uses.get(page.key)?.score ?? 0);
    if (withPhrase.has(page.key)) page.score *= PHRASE_FACTORS[matches.length - runs.length] ?? PHRASE_FACTORS.at(-1);
    if (page.named === main.length) page.score *= 1 + NAME_BONUS * Math.min(page.shareOfName, 1) ** 2;
    page.score = Math.round(1e6 * page.score);
  }
  pages.sort((one, other) => other.score - one.score || (one.key < other.key ? -1 : 1));
  return { ids: pages.map((page) => page.key), matches, hasEveryWord: complete.length > 0 };
}
