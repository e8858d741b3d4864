"""For each page, the pages whose vectors are nearest. A change recomputes only the lists that it can affect."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from compiler.models.related import CANDIDATES, Basis, Neighbours
from compiler.models.vectors import LEAST_SIMILARITY, LENGTH, matrix

_LEAST_SCORE = LEAST_SIMILARITY * LENGTH**2
_ROWS_AT_ONCE = 256  # so that memory grows with the number of pages, not with its square


def affected_lists(
    vectors: dict[str, bytes],
    digests: dict[str, str],
    before: dict[str, Basis],
    listed_by: Callable[[str], Iterable[str]],
) -> dict[str, Neighbours]:
    """A list is affected if its own page changed, if a page on it did, or if a changed page now reaches its bar.

    The digests of the vectors are sorted by path, and the first path wins a tie.
    """
    if not vectors:
        return {}
    paths, rows = list(digests), matrix([vectors[path] for path in digests])
    same = {path for path, basis in before.items() if basis.vector == digests.get(path)}
    intact = same.difference(path for changed in before.keys() - same for path in listed_by(changed))

    affected = np.array([path not in intact for path in paths])
    if intact:
        bars = np.array([before[path].bar if path in intact else 0 for path in paths])
        for _, scores in similarities(rows, [row for row, path in enumerate(paths) if path not in same]):
            affected |= scores >= bars

    lists = {}
    for row, scores in similarities(rows, np.flatnonzero(affected).tolist()):
        best = highest(scores, CANDIDATES, _LEAST_SCORE)
        bar = float(scores[best[-1]]) if len(best) == CANDIDATES else _LEAST_SCORE
        cosines = {paths[other]: float(scores[other]) / LENGTH**2 for other in best}
        lists[paths[row]] = Neighbours(Basis(digests[paths[row]], bar), cosines)
    return lists


def similarities(rows: NDArray[np.float32], chosen: Sequence[int]) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Each chosen row with its scores against all rows. Against itself it scores nothing."""
    for start in range(0, len(chosen), _ROWS_AT_ONCE):
        some = list(chosen[start : start + _ROWS_AT_ONCE])
        for row, scores in zip(some, rows[some] @ rows.T, strict=True):
            scores[row] = 0
            yield row, scores


def highest(scores: NDArray[np.floating], most: int, least_score: float) -> list[int]:
    """Where they are, the highest first."""
    last = np.partition(scores, -most)[-most] if len(scores) > most else 0
    candidates = np.flatnonzero(scores >= max(last, least_score))
    best: list[int] = candidates[np.argsort(-scores[candidates], kind="stable")[:most]].tolist()
    return best
