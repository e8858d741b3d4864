"""Keeps the pages' terms as numbers, so that numpy can compare whole pages by their words."""

from collections import defaultdict
from functools import cache
from itertools import count

import numpy as np
from msgspec import Struct

from compiler.document.page import Compiled
from compiler.models.chunks import is_very_short
from compiler.models.stage import authored
from compiler.models.tfidf import Numbers, TermCounts, Weights
from compiler.pipeline import Wiki
from compiler.words import singular, words

_TERMS_PER_PAGE = 200
_PAGES_PER_TERM = 300  # a commoner term says little, and would make the work grow with the square of the pages


class Text(Struct, gc=False):
    """One page's terms."""

    terms: Numbers  # their numbers, in the order of reading
    prose: dict[int, slice]  # where in `terms` each passage lies that is neither code nor a heading
    is_very_short: bool


class Corpus(Struct):
    """The pages that people wrote. A page's row is its place in `paths` and in `texts`."""

    paths: list[str]
    rows: dict[str, int]  # by path
    texts: list[Text]
    numbers: defaultdict[str, int]  # by term; a new term gets the next number


def read_corpus(wiki: Wiki) -> Corpus:
    """Read each authored page once, and number its terms."""
    numbers = defaultdict[str, int](count().__next__)
    number_of_word = cache(lambda word: numbers[singular(word)])

    def read(page: Compiled) -> Text:
        terms: list[int] = []
        passages, prose = page.passages, {}
        for index, passage in enumerate(passages):
            start = len(terms)
            terms += map(number_of_word, words(passage.text))
            if passage.kind in ("prose", "other"):
                prose[index] = slice(start, len(terms))
        return Text(np.array(terms, np.int32), prose, is_very_short("".join(each.text for each in passages)))

    paths = authored(wiki.sources, wiki.pages)
    texts = [read(wiki.pages.compiled[path]) for path in paths]
    return Corpus(paths, {path: row for row, path in enumerate(paths)}, texts, numbers)


class _Weighted(Struct, gc=False):
    """Holds some terms with their weights in one page, or some pages' rows with one term's weight in each."""

    numbers: Numbers
    weights: Weights

    def heaviest(self, most: int) -> "_Weighted":
        """Keep the entries that weigh most."""
        if len(self.numbers) <= most:
            return self
        order = np.argsort(-self.weights, kind="stable")[:most]
        return _Weighted(self.numbers[order], self.weights[order])


class WordLikeness:
    """An index of how alike pages are: the cosine of their TF-IDF vectors, cut down to the most telling terms."""

    def __init__(self, corpus: Corpus) -> None:
        self._pages = _term_weights(corpus)
        self._pages_by_term = _by_term(self._pages)
        self._sums = np.zeros(len(self._pages))  # shared by all questions, so that none costs a pass over every page

    def alike(self, row: int, least: float, also: Numbers) -> tuple[Numbers, Weights]:
        """Return the sorted rows of the pages that reach `least` or are in `also`, and how alike each is."""
        page, sums = self._pages[row], self._sums
        holders = [self._pages_by_term[term] for term in page.numbers.tolist()]
        if not holders:
            rows = distinct(also)
            return rows, sums[rows]
        sharing = np.concatenate([each.numbers for each in holders])
        own_weights = page.weights.repeat([len(each.numbers) for each in holders])
        np.add.at(sums, sharing, own_weights * np.concatenate([each.weights for each in holders]))
        rows = distinct(np.concatenate([sharing[sums[sharing] >= least], also]))
        likeness = sums[rows]
        sums[sharing] = 0
        return rows, likeness


def distinct(numbers: Numbers) -> Numbers:
    """Return the distinct numbers, sorted. Asked for no counts, numpy would hash them, which is much slower."""
    return np.unique(numbers, return_counts=True)[0]


def _term_weights(corpus: Corpus) -> list[_Weighted]:
    """Weigh each page's terms. A term that no other page has counts toward its length, and is then dropped."""
    if not corpus.texts:
        return []
    terms, occurrences = zip(*(np.unique(text.terms, return_counts=True) for text in corpus.texts), strict=True)
    sizes = [len(each) for each in terms]
    page = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    counts = TermCounts(len(sizes), page, np.concatenate(terms), np.concatenate(occurrences))
    ends = np.cumsum(sizes)[:-1]
    weights = np.split(counts.tf_idf(1 + np.log(counts.occurrences)), ends)
    shared = np.split(counts.page_frequency() > 1, ends)
    return [
        _Weighted(own_terms[is_shared], own_weights[is_shared]).heaviest(_TERMS_PER_PAGE)
        for own_terms, own_weights, is_shared in zip(terms, weights, shared, strict=True)
    ]


def _by_term(pages: list[_Weighted]) -> dict[int, _Weighted]:
    if not pages:
        return {}
    terms, weights = np.concatenate([page.numbers for page in pages]), np.concatenate([page.weights for page in pages])
    rows = np.arange(len(pages)).repeat([len(page.numbers) for page in pages])
    order = np.argsort(terms, kind="stable")
    present, starts = np.unique(terms[order], return_index=True)
    return {
        term: _Weighted(rows[places], weights[places]).heaviest(_PAGES_PER_TERM)
        for term, places in zip(present.tolist(), np.split(order, starts)[1:], strict=True)
    }
