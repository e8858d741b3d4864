"""Links that a page could have: to pages that it names, and to pages like it. docs/search.md measures the ranking."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from compiler.discovery.mentions import Mention, Names
from compiler.discovery.places import heading_of, snippet
from compiler.discovery.word_likeness import WordLikeness
from compiler.models.chunks import page_text
from compiler.models.nearest import highest, similarities
from compiler.models.stage import authored
from compiler.models.terms import mentions, phrase
from compiler.models.vectors import LENGTH, matrix
from compiler.pipeline import Wiki

# A page that is not named must be this alike in one of the two ways.
LEAST_BY_VECTOR = 0.5
LEAST_BY_WORDS = 0.15

_VECTOR_WEIGHT = 0.3  # beside that of words
_MENTION_WORTH = 0.2  # in likeness


class MissingLink(Struct):
    path: str
    target: str
    score: float
    mention: str = ""  # the target's title or alias, and where the page uses it
    section: str = ""
    snippet: str = ""


def missing_links(wiki: Wiki, paths: list[str], limit: int) -> Iterator[MissingLink]:
    """For each of the pages, the best first."""
    everything = authored(wiki.sources, wiki.pages)
    row_of = {path: row for row, path in enumerate(everything)}
    names, rows = Names(wiki, everything), [row_of[path] for path in paths]
    for path, (likeness, is_alike) in zip(paths, _likenesses(wiki, everything, rows), strict=True):
        mentioned = names.mentioned_in(path)
        scores = likeness * is_alike
        for target, mention in mentioned.items():
            scores[row_of[target]] = max(0, likeness[row_of[target]]) + _worth(mention)
        scores[[row_of[target] for target in (path, *wiki.links.linked[path].sentences) if target in row_of]] = 0
        for row in highest(scores, limit, least_score=0.001):
            link = MissingLink(path, everything[row], round(float(scores[row]), 3))
            yield _with_place(wiki, link, mentioned[link.target]) if link.target in mentioned else link


def _likenesses(
    wiki: Wiki, paths: list[str], rows: list[int]
) -> Iterator[tuple[NDArray[np.float64], NDArray[np.bool_]]]:
    """For each row, how alike every page is, and whether that is alike enough."""
    words = WordLikeness(page_text(wiki.pages.compiled[path]) for path in paths)
    vectors = wiki.insights.embeddings.page_vectors() if wiki.insights.embeddings else {}
    if not vectors:
        yield from ((by_words, by_words >= LEAST_BY_WORDS) for by_words in map(words.to_all, rows))
        return
    blank = bytes(len(next(iter(vectors.values()))))
    for row, scores in similarities(matrix([vectors.get(path, blank) for path in paths]), rows):
        by_words, by_vector = words.to_all(row), scores / LENGTH**2
        is_alike = (by_words >= LEAST_BY_WORDS) | (by_vector >= LEAST_BY_VECTOR)
        yield _VECTOR_WEIGHT * by_vector + (1 - _VECTOR_WEIGHT) * by_words, is_alike


def _worth(mention: Mention) -> float:
    """A name of one word is often used without its page in mind."""
    return _MENTION_WORTH if " " in phrase(mention.name) else _MENTION_WORTH / 2


def _with_place(wiki: Wiki, link: MissingLink, mention: Mention) -> MissingLink:
    name = phrase(mention.name)
    link.mention = mention.name
    link.section = heading_of(wiki.pages.compiled[link.path], mention.passage.section).text
    link.snippet = snippet(mention.passage.text, lambda text: mentions(phrase(text), name))
    return link
