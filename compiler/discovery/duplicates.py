"""Finds pages whose text is nearly the same, without comparing every pair."""

from collections.abc import Iterator
from zlib import crc32

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from compiler.models.chunks import is_very_short, page_text
from compiler.pipeline import Wiki
from compiler.words import words

LEAST_OVERLAP = 0.7

_RUN = 3  # words
# Two pages that overlap so much share their least hash with that probability, so hardly any pair misses all of these.
_PROBES = 8
_COMPARED_PER_PROBE = 4  # or the pages made from one template would all be compared with each other


class Duplicate(Struct):
    path: str
    other: str
    overlap: float  # the share of their runs of three words that both have


def duplicates(wiki: Wiki, paths: list[str]) -> Iterator[Duplicate]:
    """Each page is paired with the likest one before it, so n copies make n - 1 pairs."""
    runs: dict[str, NDArray[np.uint32]] = {}
    holders: dict[int, list[str]] = {}
    for path in paths:
        if is_very_short(text := page_text(wiki.pages.compiled[path])):
            continue
        runs[path] = own = _hashed_runs(words(text))
        probes = [holders.setdefault(probe, []) for probe in own[:_PROBES].tolist()]
        candidates = sorted({other for earlier in probes for other in earlier[-_COMPARED_PER_PROBE:]})
        overlaps = {other: _overlap(own, runs[other]) for other in candidates}
        if overlaps and overlaps[likest := max(overlaps, key=overlaps.__getitem__)] >= LEAST_OVERLAP:
            yield Duplicate(likest, path, round(overlaps[likest], 2))
        for earlier in probes:
            earlier.append(path)


def _hashed_runs(text: list[str]) -> NDArray[np.uint32]:
    """Sorted."""
    hashes = [crc32(" ".join(text[at : at + _RUN]).encode()) for at in range(len(text) - _RUN + 1)]
    return np.unique(np.array(hashes, np.uint32))


def _overlap(one: NDArray[np.uint32], other: NDArray[np.uint32]) -> float:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / (len(one) + len(other) - shared)
