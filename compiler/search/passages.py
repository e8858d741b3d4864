"""Chooses the passages that may answer a question, and tells when the wiki has none. docs/ask.md measures both."""

import math
from itertools import groupby
from statistics import median

from msgspec import Struct

from compiler.fulltext.matches import Match
from compiler.fulltext.ranking import main_words
from compiler.link.addresses import as_url
from compiler.models.chunks import PART_BYTES, Chunk
from compiler.pipeline import Wiki
from compiler.search.search import Results, Searcher
from compiler.search.snippets import heading_of, words_in

# The least evidence for which a model is asked. benchmarks/asking.py chooses them.
LEAST_BY_WORDS, LEAST_BY_BOTH = 0.35, 0.51

_PAGES = 12
_WORTH_OF_PAGE, _WORTH_OF_NEIGHBOUR = 0.5, 0.3  # to a chunk, beside its own words and meaning
_WORTH_OF_GUESS = 0.3  # a word that the wiki lacks is more often off its subject than a typo
_LEAST_SHARE_OF_BEST = 0.35
_MOST_USUAL_COSINE = 0.9
_BYTES_PER_LABEL = 12  # around a passage's title and section
_LONGEST_LABEL = 200


class Passage(Struct, frozen=True):
    """One or more whole chunks that follow each other in a section of a page."""

    path: str
    title: str
    section: str
    url: str  # from the site's root, with the section's anchor
    text: str

    @property
    def label(self) -> str:
        """Return the page's title, followed by the section if that says more."""
        return (self.title if self.section in ("", self.title) else f"{self.title} › {self.section}")[:_LONGEST_LABEL]


class Found(Struct, frozen=True):
    """The passages that are nearest to a question, the best first, and how much speaks for them."""

    passages: list[Passage]
    evidence: float
    has_vector: bool

    @property
    def fits(self) -> bool:
        """Tell whether the wiki is likely to have an answer."""
        return self.evidence >= (LEAST_BY_BOTH if self.has_vector else LEAST_BY_WORDS)


class _Candidate(Struct, gc=False):
    path: str
    place: int  # among its page's chunks
    chunk: Chunk
    evidence: float  # from the chunk alone
    score: float = 0


def find_passages(wiki: Wiki, searcher: Searcher, question: str) -> Found:
    """Rank the chunks of the best pages together, and return as many as a small model can read at once."""
    results = searcher.rank(question, _PAGES)
    cosines = searcher.page_cosines(results)
    # Some models give any two texts a cosine of 0.7, so a chunk is measured against the usual page.
    usual = _usual_cosine(list(cosines.values())) if cosines else None
    pages = [path for path in results.scores if not wiki.sources.is_generated(path)]
    candidates = [each for path in pages for each in _candidates(wiki, searcher, results, path, usual)]
    evidence = max((each.evidence for each in candidates), default=0)
    return Found(_joined(wiki, _chosen(wiki, candidates)), evidence, bool(cosines))


def _usual_cosine(cosines: list[float]) -> float:
    """Return the cosine of a page on another subject, going by the farther half of the pages."""
    lower_half = sorted(cosines)[: len(cosines) // 2]
    return min(max(median(lower_half), 0), _MOST_USUAL_COSINE) if lower_half else 0


def _candidates(wiki: Wiki, searcher: Searcher, results: Results, path: str, usual: float | None) -> list[_Candidate]:
    names = "\n".join([wiki.catalog.meta[path].title, *wiki.sources.front_matter[path].metadata.aliases])
    found = []
    for place, (chunk, cosine) in enumerate(searcher.chunk_cosines(path, results).items()):
        evidence = _coverage(f"{names}\n{chunk.text}", results.matches, len(wiki.catalog.listed))
        if usual is not None and cosine:
            evidence = (evidence + 2 * (cosine - usual) / (1 - usual)) / 2
        found.append(_Candidate(path, place, chunk, evidence))
    # The steps or the code that a sentence introduces often have none of the question's words.
    for each in found:
        beside = found[max(each.place - 1, 0) : each.place] + found[each.place + 1 : each.place + 2]
        near = max((other.evidence for other in beside if other.chunk.section == each.chunk.section), default=0)
        each.score = max(each.evidence, (1 - _WORTH_OF_NEIGHBOUR) * near) + _WORTH_OF_PAGE * results.scores[path]
    return found


def _coverage(text: str, matches: list[Match], pages: int) -> float:
    """Return how much of the question a text has, from 0 to 1. A rare word counts for more than a common one."""
    present = set(words_in(text))
    had = whole = 0.0
    for each in main_words(matches):
        weight = math.log(1 + (pages + 1) / (len(each.uses) + 1 if each.is_known else 1))
        whole += weight
        if not present.isdisjoint(each.forms):
            had += weight if each.is_known else _WORTH_OF_GUESS * weight
    return had / (whole or 1)


def _chosen(wiki: Wiki, candidates: list[_Candidate]) -> list[_Candidate]:
    """Return the best chunks that fit the model's window. A text that several pages have is taken once."""
    chosen: dict[str, _Candidate] = {}
    ranked, room = sorted(candidates, key=lambda each: -each.score), PART_BYTES
    for each in ranked:
        size = (
            len(f"{wiki.catalog.meta[each.path].title[:_LONGEST_LABEL]}{each.chunk.text}".encode()) + _BYTES_PER_LABEL
        )
        is_worth_reading = each.score >= _LEAST_SHARE_OF_BEST * ranked[0].score
        if is_worth_reading and (size <= room or not chosen) and each.chunk.text not in chosen:
            chosen[each.chunk.text], room = each, room - size
    return list(chosen.values())


def _joined(wiki: Wiki, chosen: list[_Candidate]) -> list[Passage]:
    """Make one passage of the chunks that follow each other in a section, and return the best first."""
    in_order = enumerate(sorted(chosen, key=lambda each: (each.path, each.place)))
    grouped = groupby(in_order, lambda pair: (pair[1].path, pair[1].chunk.section, pair[1].place - pair[0]))
    runs = [[each for _, each in run] for _, run in grouped]
    passages = []
    for run in sorted(runs, key=lambda run: -max(each.score for each in run)):
        path = run[0].path
        meta, heading = wiki.catalog.meta[path], heading_of(wiki.pages.compiled[path], run[0].chunk.section)
        text = "\n".join(each.chunk.body.rstrip() for each in run)
        passages.append(Passage(path, meta.title, heading.text, as_url(meta.address, heading.id), text))
    return passages
