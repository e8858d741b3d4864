"""Related pages: of those with the nearest vectors, the ones that also share most words.

Each likeness depends on its two pages alone. Weighing words by their rarity would let any edit reorder every list.
"""

import math
from collections import Counter

from msgspec import Struct

from compiler.engine.ledger import EVERYTHING, Grouping, Groups, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.stage import Links
from compiler.markdown.stage import Pages
from compiler.models.chunks import page_text

MOST_RELATED = 5
CANDIDATES = 20
VECTOR_WEIGHT = 0.3  # beside that of words; docs/search.md measures the mix

_TITLE_WEIGHT = 0.5  # of how much a page speaks of the other's title
_KEYWORDS_PER_PAGE = 64
_SHORTEST_KEYWORD = 4  # bytes
_KEYWORDS_LENGTH = 1000  # weights are whole numbers, so their sums do not depend on order


class Basis(Struct, array_like=True, gc=False):
    """Enough of a list to tell whether a change affects it."""

    vector: str  # a digest of the page's own
    bar: float  # the score that another page must reach to get onto the list


class Neighbours(Struct, array_like=True, gc=False):
    basis: Basis
    cosines: dict[str, float]  # by path


class Keywords(Struct, array_like=True, gc=False):
    weights: dict[str, int]  # of the text's commonest terms
    title: list[str]


BASES: Grouping[Neighbours, Basis] = Grouping("bases", Basis, lambda _, near: {EVERYTHING: near.basis})
LISTED_BY: Grouping[Neighbours, bool] = Grouping("listed", bool, lambda _, near: dict.fromkeys(near.cosines, True))

KEYWORDS = Step("keywords", Keywords)
RELATED = Step("related", list[str])


def relate(engine: Engine, paths: list[str], pages: Pages, links: Links, vectors: Groups[bytes]) -> Table[list[str]]:
    def title_and_text(path: str) -> tuple[str, str]:
        return links.cards[path].title, page_text(pages.compiled[path])

    neighbours = _neighbours(engine, vectors)
    keywords = engine.run(KEYWORDS, paths, title_and_text, _keywords, settings=EVERYTHING)

    def related(path: str) -> list[str]:
        own, cosines = keywords[path], near.cosines if (near := neighbours.get(path)) else {}
        likeness = {other: _likeness(own, keywords[other], cosine) for other, cosine in cosines.items()}
        return sorted(likeness, key=lambda other: -likeness[other])[:MOST_RELATED]

    return engine.derive(RELATED, paths, related)


def _neighbours(engine: Engine, vectors: Groups[bytes]) -> Table[Neighbours]:
    """No step, since it compares many pages in one operation, and so works out for itself which lists are stale."""
    table, current = engine.ledger.table("neighbours", Neighbours, [BASES, LISTED_BY]), vectors.digest(EVERYTHING)
    forced = engine.forces(RELATED.name)
    if forced or engine.cache.load(f"{table.name}/input", EVERYTHING, str) != current:
        from compiler.models.nearest import affected_lists

        before, now = table.groups(BASES)[EVERYTHING], vectors[EVERYTHING]
        lists = affected_lists(now, {} if forced else before, table.groups(LISTED_BY).__getitem__)
        with engine.ledger.changing:
            for path in [*lists, *(before.keys() - now.keys())]:
                table.put(path, lists.get(path))
            engine.cache.store(f"{table.name}/input", EVERYTHING, current)
    return table


def _keywords(_: str, page: tuple[str, str]) -> Keywords:
    from compiler.models.terms import terms

    title, text = (Counter(term for term in terms(part) if len(term.encode()) >= _SHORTEST_KEYWORD) for part in page)
    commonest = text.most_common(_KEYWORDS_PER_PAGE)
    total = sum(count for _, count in commonest)
    return Keywords({term: round(_KEYWORDS_LENGTH * math.sqrt(n / total)) for term, n in commonest}, list(title))


def _likeness(own: Keywords, other: Keywords, vector_cosine: float) -> float:
    shared = sum(own.weights[term] * other.weights[term] for term in own.weights.keys() & other.weights.keys())
    named = sum(own.weights.get(term, 0) for term in other.title) / (len(other.title) or 1)
    by_words = shared / _KEYWORDS_LENGTH**2
    return VECTOR_WEIGHT * vector_cosine + (1 - VECTOR_WEIGHT) * by_words + _TITLE_WEIGHT * named / _KEYWORDS_LENGTH
