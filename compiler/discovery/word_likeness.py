"""How alike pages are in their words: the cosine of their TF-IDF vectors, cut down to the most telling terms."""

import math
from collections import Counter
from collections.abc import Iterable
from sys import intern

import numpy as np
from numpy.typing import NDArray

from compiler.models.terms import terms

_TERMS_PER_PAGE = 200
_PAGES_PER_TERM = 300  # a commoner term says little, and would make the work grow with the square of the pages


class WordLikeness:
    def __init__(self, texts: Iterable[str]) -> None:
        counted = [Counter(map(intern, terms(text))) for text in texts]
        spread = Counter(term for counts in counted for term in counts)
        rarity = {term: math.log((len(counted) + 1) / pages) for term, pages in spread.items()}
        self._vectors: list[list[tuple[str, float]]] = []
        holders: dict[str, dict[int, float]] = {}
        for row, counts in enumerate(counted):
            weights = {term: (1 + math.log(count)) * rarity[term] for term, count in counts.items()}
            length = math.hypot(*weights.values())
            shared = sorted((term for term in weights if spread[term] > 1), key=lambda term: -weights[term])
            self._vectors.append([(term, weights[term] / length) for term in shared[:_TERMS_PER_PAGE]])
            for term, weight in self._vectors[row]:
                holders.setdefault(term, {})[row] = weight
        self._holders = {}
        for term, weight_in in holders.items():
            rows = sorted(weight_in, key=weight_in.__getitem__, reverse=True)[:_PAGES_PER_TERM]
            self._holders[term] = np.array(rows), np.array([weight_in[row] for row in rows])

    def to_all(self, row: int) -> NDArray[np.float64]:
        scores = np.zeros(len(self._vectors))
        for term, weight in self._vectors[row]:
            rows, weights = self._holders[term]
            scores[rows] += weight * weights
        return scores
