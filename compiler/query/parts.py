"""Cuts the rows of a long table into parts, which are run and rendered apart. A changed cell then costs one part.

The query itself only chooses and orders the rows, and leaves a hole for each part. Some things concern the whole
result: a warning, a column that is left out, raw HTML, or a limit. If a part meets one, the query is run again whole.
"""

from collections.abc import Mapping
from itertools import pairwise
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.hashing import digest

MOST_ROWS_AT_ONCE = 200
_ROWS_PER_PART = 32  # on average


class Part(Struct, frozen=True, array_like=True, gc=False):
    """Some rows of a view, by their files. `share` is how much of a query's limits the part may use."""

    name: str
    view: int
    joined_paths: str  # as one text, since a query's outcome is decoded far more often than these are read
    share: float

    @property
    def paths(self) -> list[str]:
        """The files of the rows."""
        return self.joined_paths.split("\0")


def cut(view: int, paths: list[str]) -> list[Part]:
    """Cut a view's rows into parts. A file's path decides whether it starts one, so a row that moves shifts few."""
    starts = [0, *(index for index, path in enumerate(paths) if index and _starts_part(path))]
    pairs = pairwise([*starts, len(paths)])
    return as_parts(view, {paths[start] if start else "": paths[start:end] for start, end in pairs})


def as_parts(view: int, groups: Mapping[str, list[str]]) -> list[Part]:
    """Return groups of a view's rows as parts, named after their keys. Their shares add up to less than four."""
    weights = {key: max(len(paths), _ROWS_PER_PART) for key, paths in groups.items()}
    rows = max(sum(map(len, groups.values())), sum(weights.values()) // 2)
    total = 1 << (rows.bit_length() - 1)  # rounded, so that a new row seldom changes the other parts' shares
    return [
        Part(digest(view, key)[:12], view, "\0".join(paths), min(weights[key] / total, 1.0))
        for key, paths in groups.items()
    ]


def sharing_limits(parts: Mapping[int, Part]) -> dict[int, Part]:
    """Return the parts of one result, with its limits divided among its long tables."""
    tables = len({part.view for part in parts.values()})
    return {number: replace(part, share=part.share / tables) for number, part in parts.items()}


def _starts_part(path: str) -> bool:
    return crc32(path.encode(errors="replace")) % _ROWS_PER_PART == 0
