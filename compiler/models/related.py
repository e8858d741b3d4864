"""For each page, the pages whose vectors are nearest."""

import numpy as np

from compiler.models.vectors import LENGTH, matrix

MOST_RELATED = 5
LEAST_SIMILARITY = 0.2

_ROWS_AT_ONCE = 256


def nearest(vectors: dict[str, bytes]) -> dict[str, list[str]]:
    if not vectors:
        return {}
    paths, rows = list(vectors), matrix(list(vectors.values()))
    related = {}
    for start in range(0, len(paths), _ROWS_AT_ONCE):
        for row, scores in enumerate(rows[start : start + _ROWS_AT_ONCE] @ rows.T, start):
            scores[row] = 0
            best = np.argsort(-scores, kind="stable")[:MOST_RELATED]
            related[paths[row]] = [paths[other] for other in best if scores[other] >= LEAST_SIMILARITY * LENGTH**2]
    return related
