"""Ranks pages for a query by its words. templates/assets/search/ranking.js does the same, and a test compares them."""

import math
from collections import defaultdict
from collections.abc import Callable
from itertools import chain, pairwise

from msgspec import Struct

from compiler.fulltext.format import is_han
from compiler.fulltext.index import WordIndex
from compiler.fulltext.matches import Match, match
from compiler.fulltext.query import MOST_KEYWORDS, Query
from compiler.fulltext.variants import halves
from compiler.words import is_unspaced

_WORTH_OF_STOP_WORD = 0.5
_SHORT_QUESTION = 8  # past so many words, stop words and their pairs count for less and less
_WORTH_OF_PAIR = 0.4  # of words that follow each other as in the query, against the lesser of the two
_WORTH_OF_CHARACTER = 0.3  # of Han, beside the pairs of characters that it is in
_PHRASE_FACTORS = (1, 1.5, 3, 10, 100)  # where a page has the whole query as a phrase, by the number of its pairs
_NAME_BONUS = 10  # where the query is a page's whole name
_MOST_DOUBTED = 6
_ENOUGH_WORDS = 2
_PAIRS_PER_WORD = 2  # in text without spaces: the word itself, and one that spans its end, which the wiki need not have

FindPages = Callable[[str], set[str]]  # a search that a step may make, for the paths of the pages with every word


class Ranking(Struct, frozen=True):
    """The result of a search by words."""

    scores: dict[str, float]  # by the page's id, the best first
    allowed: set[str] | None  # the pages that pass the filters and may have the phrases; None if the query has neither
    matches: list[Match]


class _Page(Struct, gc=False):
    score: float = 0
    words: int = 0  # that it has of the query, stop words aside
    known: int = 0  # those of them that are no guess
    named: int = 0  # those of them in its name
    share_of_name: float = 0


def rank(index: WordIndex, query: Query, *, every_word: bool = False) -> Ranking:
    """Rank the pages. With `every_word`, a page must have each word, or a word with the same stem."""
    allowed = _allowed(index, query)
    runs = _matches(index, query, exact=every_word)
    pages, needed = _tally(runs, allowed)
    count = sum(map(len, runs))
    if not every_word and 1 < count <= _MOST_DOUBTED and all(page.words < needed for page in pages.values()):
        runs = _matches(index, query, doubt=True)
        pages, needed = _tally(runs, allowed)
    matches = list(chain(*runs))
    if not matches:
        return Ranking(dict.fromkeys(sorted(allowed or ()), 1), allowed, [])

    complete = {key: page for key, page in pages.items() if page.words == needed}
    if every_word or (complete and count <= MOST_KEYWORDS):
        pages = complete
    if not _fits(matches, pages):
        pages = {}
    _add_characters(index, matches, pages)
    for key in set(pages).intersection(*map(_pages_with_phrase, runs)):
        pages[key].score *= _PHRASE_FACTORS[min(len(matches) - len(runs), len(_PHRASE_FACTORS) - 1)]
    for page in pages.values():
        page.score *= 1 + _NAME_BONUS * min(page.share_of_name, 1) ** 2 * (page.named == needed)
    # Rounded, since the last digits of a logarithm differ between Python and a browser.
    scores = {key: math.floor(1e6 * page.score + 0.5) / 1e6 for key, page in pages.items()}
    return Ranking(dict(sorted(scores.items(), key=lambda item: (-item[1], item[0]))), allowed, matches)


def _allowed(index: WordIndex, query: Query) -> set[str] | None:
    sets = [set(index.postings(term)) for term in query.filters]
    sets += [_pages_with_phrase([match(index, word, exact=True) for word in phrase]) for phrase in query.phrases]
    return set.intersection(*sets) if sets else None


def _matches(index: WordIndex, query: Query, *, exact: bool = False, doubt: bool = False) -> list[list[Match]]:
    runs = []
    for words in query.runs:
        run, is_exact = [], exact or words in query.phrases
        for number, word in enumerate(words, 1):
            is_last = words is query.runs[-1] and number == len(words)
            found = match(index, word, is_last=is_last, exact=is_exact, doubt=doubt)
            parts = [] if found.uses or is_exact else halves(index, word)
            run += [match(index, part) for part in parts] or [found]
        runs.append(run)
    return runs


def main_words(matches: list[Match]) -> list[Match]:
    """Return the words that are no stop words, or all if there is no other."""
    return [each for each in matches if not each.is_stop_word] or matches


def _tally(runs: list[list[Match]], allowed: set[str] | None) -> tuple[dict[str, _Page], int]:
    """Return what each page has of the query, and the number of words in the query that are no stop words."""
    matches = list(chain(*runs))
    main = main_words(matches)
    brevity = _SHORT_QUESTION / max(len(matches), _SHORT_QUESTION)
    pages: defaultdict[str, _Page] = defaultdict(_Page)
    for each in matches:
        is_main = not each.is_stop_word or len(main) == len(matches)
        for key, use in each.uses.items():
            page = pages[key]
            page.score += (1 if is_main else _WORTH_OF_STOP_WORD * brevity) * use.score
            page.share_of_name += use.share_of_name
            if is_main:
                page.words += 1
                page.known += each.is_known
                page.named += use.share_of_name > 0
    for first, second in chain(*map(pairwise, runs)):
        worth = _WORTH_OF_PAIR * (brevity if first.is_stop_word or second.is_stop_word else 1)
        for key in _pages_with_phrase([first, second]):
            pages[key].score += worth * min(first.uses[key].score, second.uses[key].score)
    return {key: page for key, page in pages.items() if page.words and (allowed is None or key in allowed)}, len(main)


def _pages_with_phrase(run: list[Match]) -> set[str]:
    """Return the pages in which each word is somewhere followed by the next two."""
    pages = set(run[0].uses).intersection(*(each.uses for each in run))
    for at, each in enumerate(run[:-1]):
        second, third = run[at + 1].hashes, run[at + 2].hashes if at + 2 < len(run) else None
        pages = {key for key in pages if each.uses[key].is_followed_by(second, third)}
    return pages


def _fits(matches: list[Match], pages: dict[str, _Page]) -> bool:
    """Tell whether the wiki knows half of the words, or some page has enough of them to be more than chance."""
    main = main_words(matches)
    if 2 * sum(_PAIRS_PER_WORD if is_unspaced(each.word) else 1 for each in main if each.is_known) >= len(main):
        return True
    return any(page.known >= _ENOUGH_WORDS or page.words == len(main) for page in pages.values())


def _add_characters(index: WordIndex, matches: list[Match], pages: dict[str, _Page]) -> None:
    """Add to the pages found for each Han character that they have, since one alone is often a word."""
    for character in sorted({each for found in matches for each in found.word if is_han(each)}):
        for key, use in match(index, character).uses.items():
            if key in pages:
                pages[key].score += _WORTH_OF_CHARACTER * use.score
