"""Suggests links that pages could have, and finds near-duplicates. docs/search.md measures the ranking."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from compiler.engine.step import Step
from compiler.models.tfidf import Numbers, Weights
from compiler.models.vectors import LENGTH, highest, matrix, similarities
from compiler.pipeline import Wiki
from compiler.search.corpus import Corpus, WordLikeness, distinct, read_corpus
from compiler.search.meaning import page_vectors
from compiler.search.snippets import heading_of, snippet
from compiler.words import ends_openly, mentions, phrase, terms

# A page that is not named must be this alike in one of the two ways.
_LEAST_BY_VECTOR = 0.5
_LEAST_BY_WORDS = 0.15

_VECTOR_WEIGHT = 0.3  # beside that of words
_MENTION_BONUS = 0.2  # added to the likeness of a page that is named

_LEAST_OVERLAP = 0.7
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with bits in no pattern
# Two pages that overlap so much share their least hash with that probability, so hardly any pair misses all of these.
_PROBES = 8
_COMPARED_PER_PROBE = 4  # or the pages made from one template would all be compared with each other

_PAGES_PER_BATCH = 50  # whose cosines are one product of matrices

_SHORTEST_NAME = 3  # bytes
_END = -1  # the number of no term


class MissingLink(Struct):
    """A link that a page could have, to a page that it names or that is like it."""

    path: str
    target: str
    score: float
    mention: str = ""  # the target's title or alias, and where the page uses it
    section: str = ""
    snippet: str = ""


class Duplicate(Struct):
    """Two pages whose text is nearly the same."""

    path: str
    other: str
    overlap: float  # the share of their runs of three words that both have


class Suggestions(Struct):
    """What `wikic suggest` finds."""

    links: list[MissingLink]
    duplicates: list[Duplicate]


def suggest(wiki: Wiki, page: str | None = None, limit: int = 5) -> Suggestions:
    """Find missing links, up to `limit` for each page, and near-duplicates: for one authored page, or for all."""
    corpus = read_corpus(wiki)
    return Suggestions(
        missing_links(wiki, corpus, [page] if page else corpus.paths, limit),
        [pair for pair in duplicates(corpus) if not page or page in (pair.path, pair.other)],
    )


class _Mention(Struct, gc=False):
    name: str
    passage: int  # its index in the page


class _Node(Struct):
    owners: list[str] = []  # the pages whose name ends here, sorted
    spellings: dict[str, str] = {}  # by owner
    following: dict[int, "_Node"] = {}  # by the next term's number


class _NameTrie:
    """A tree of all titles and aliases, term by term, so that a text is read once however many there are."""

    def __init__(self, wiki: Wiki, corpus: Corpus) -> None:
        self._corpus, self._root = corpus, _Node()
        for path in corpus.paths:
            for name in (wiki.catalog.meta[path].title, *wiki.sources.front_matter[path].metadata.aliases):
                self._add(name, path)

    def _add(self, name: str, path: str) -> None:
        name_terms = terms(name)
        if len("".join(name_terms).encode()) < _SHORTEST_NAME or not any(map(str.isalpha, name)):
            return
        if len(name_terms) > 1 and ends_openly(name_terms[-1]):
            name_terms.pop()
        node = self._root
        for term in name_terms:
            node = node.following.setdefault(self._corpus.numbers[term], _Node())
        if path not in node.spellings:
            node.owners.append(path)
            node.spellings[path] = name

    def mentioned_in(self, path: str) -> dict[str, _Mention]:
        """Return the page's first mention of each other page, outside code and headings."""
        text = self._corpus.texts[self._corpus.rows[path]]
        found: dict[str, _Mention] = {}
        seen = set[int]()
        for passage, span in text.prose.items():
            for node in self._longest_names([*text.terms[span].tolist(), _END]):
                if id(node) not in seen and path not in node.spellings:
                    seen.add(id(node))
                    target = _nearest(node.owners, path)
                    found.setdefault(target, _Mention(node.spellings[target], passage))
        return found

    def _longest_names(self, text: list[int]) -> Iterator[_Node]:
        covered, openings = 0, self._root.following
        for start, (first, second) in enumerate(pairwise(text)):
            node = openings.get(first)
            if node and (node.owners or second in node.following):
                end, longest = start + 1, None
                while node:
                    if node.owners and end > covered:
                        longest, covered = node, end
                    node, end = node.following.get(text[end]), end + 1
                if longest:
                    yield longest


def _nearest(namesakes: list[str], path: str) -> str:
    """Choose, among pages with one name, such as translations, the one in the nearest folder."""
    folder = path
    while len(namesakes) > 1 and (folder := folder.rpartition("/")[0]):
        first = bisect_left(namesakes, f"{folder}/")
        if first < len(namesakes) and namesakes[first].startswith(f"{folder}/"):
            return namesakes[first]
    return namesakes[0]


def missing_links(wiki: Wiki, corpus: Corpus, paths: list[str], limit: int) -> list[MissingLink]:
    """Return up to `limit` links for each of the pages, the best first."""
    names, words, vectors = _NameTrie(wiki, corpus), WordLikeness(corpus), _vectors(wiki, corpus)

    def links_from(path: str, by_vector: Weights | None) -> Iterator[MissingLink]:
        linked = {path, *wiki.links.linked[path].sentences}
        mentioned = {target: mention for target, mention in names.mentioned_in(path).items() if target not in linked}
        named = np.array([corpus.rows[target] for target in mentioned], np.intp)
        rows, scores = _candidates(words, by_vector, corpus.rows[path], named)
        places = rows.searchsorted(named)
        scores[places] = np.maximum(0, scores[places]) + list(map(_mention_bonus, mentioned.values()))
        best = {corpus.paths[rows[at]]: scores[at] for at in highest(scores, limit + len(linked), least_score=0.001)}
        for target in [target for target in best if target not in linked][:limit]:
            link = MissingLink(path, target, round(float(best[target]), 3))
            yield _with_place(wiki, link, mentioned[target]) if target in mentioned else link

    batches = {paths[at]: paths[at : at + _PAGES_PER_BATCH] for at in range(0, len(paths), _PAGES_PER_BATCH)}

    def links_from_batch(name: str) -> list[MissingLink]:
        with wiki.engine.database.untracked():  # a dry run keeps no result
            pairs = zip(batches[name], _cosines(vectors, corpus, batches[name]), strict=True)
            return [link for path, by_vector in pairs for link in links_from(path, by_vector)]

    step = Step("suggest", list[MissingLink])  # of no build, but a step can use the workers
    found = wiki.engine.derive(step, list(batches), links_from_batch, redo=batches.keys(), in_workers=True)
    return [link for name in batches for link in found[name]]


def _vectors(wiki: Wiki, corpus: Corpus) -> NDArray[np.float32] | None:
    """Return a row for each page, or None if the wiki has no vectors."""
    if not (vectors := page_vectors(wiki)):
        return None
    blank = bytes(len(next(iter(vectors.values()))))
    return matrix([vectors.get(path, blank) for path in corpus.paths])


def _cosines(vectors: NDArray[np.float32] | None, corpus: Corpus, paths: list[str]) -> Iterable[Weights | None]:
    """Return the cosines of each page's vector with every page's, or None for each if there are no vectors."""
    if vectors is None:
        return [None] * len(paths)
    return (scores / LENGTH**2 for _, scores in similarities(vectors, [corpus.rows[path] for path in paths]))


def _candidates(words: WordLikeness, by_vector: Weights | None, row: int, named: Numbers) -> tuple[Numbers, Weights]:
    """Return the sorted rows of the pages that are named or alike enough, and how alike each is."""
    if by_vector is None:
        return words.alike(row, _LEAST_BY_WORDS, named)
    rows, by_words = words.alike(row, _LEAST_BY_WORDS, np.append(named, np.flatnonzero(by_vector >= _LEAST_BY_VECTOR)))
    return rows, _VECTOR_WEIGHT * by_vector[rows] + (1 - _VECTOR_WEIGHT) * by_words


def _mention_bonus(mention: _Mention) -> float:
    # A name of one word is often used without its page in mind.
    return _MENTION_BONUS if " " in phrase(mention.name) else _MENTION_BONUS / 2


def _with_place(wiki: Wiki, link: MissingLink, mention: _Mention) -> MissingLink:
    page, name = wiki.pages.compiled[link.path], phrase(mention.name)
    passage = page.passages[mention.passage]
    link.mention = mention.name
    link.section = heading_of(page, passage.section).text
    link.snippet = snippet(passage.text, lambda text: mentions(phrase(text), name))
    return link


def duplicates(corpus: Corpus) -> Iterator[Duplicate]:
    """Pair each page with the most similar one before it, so n copies make n - 1 pairs.

    Only pages that share one of their least hashes are compared.
    """
    runs: dict[str, Numbers] = {}
    holders: dict[int, list[str]] = {}
    for path, text in zip(corpus.paths, corpus.texts, strict=True):
        if text.is_very_short:
            continue
        runs[path] = own = _hashed_runs(text.terms)
        probes = [holders.setdefault(probe, []) for probe in own[:_PROBES].tolist()]
        candidates = sorted({other for earlier in probes for other in earlier[-_COMPARED_PER_PROBE:]})
        overlaps = {other: _overlap(own, runs[other]) for other in candidates}
        closest = max(overlaps, key=overlaps.__getitem__, default=None)
        if closest is not None and overlaps[closest] >= _LEAST_OVERLAP:
            yield Duplicate(closest, path, round(overlaps[closest], 2))
        for earlier in probes:
            earlier.append(path)


def _hashed_runs(terms: Numbers) -> Numbers:
    """Return a sorted hash for each distinct run of three terms."""
    numbers = terms.astype(np.uint64)
    return distinct(((numbers[:-2] * _MIXER + numbers[1:-1]) * _MIXER + numbers[2:]) * _MIXER)


def _overlap(one: Numbers, other: Numbers) -> float:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / (len(one) + len(other) - shared)
