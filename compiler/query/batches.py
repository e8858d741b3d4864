"""Keeps the rows of a long view in order without sorting them all again.

The step `query-batch` takes a digest of each row's sort keys, a few dozen rows at a time. The query then keeps its
last order for the rows whose digests are as before, and finds a place only for the others. The keys themselves are
never stored, since they may be unlisted front matter.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder

from compiler.document.page import pack
from compiler.engine.encoding import decode
from compiler.query.facts import SHARDS, Wanted, shard_of
from compiler.query.parts import Part, as_parts

Sort = Callable[[list[str]], list[str]]  # sorts some of a view's rows, by their files

_ROWS_PER_BATCH = 16  # on average, or up to twice as many
_ROWS_PER_INSERTION = 32  # finding one row's place takes about as long as sorting so many
_DIGESTS = Decoder(dict[str, str])


class Batch(Struct, array_like=True, gc=False):
    """The digest of each row's sort keys, by file. It is None if a key fails, or takes more than the batch's share."""

    digests: dict[str, str] | None
    wanted: Wanted | None = None


class Order(Struct, array_like=True, gc=False):
    """The batches of a long view, and the digests that they gave, in the order of the rows."""

    batches: list[Part] = []
    packed_digests: Raw = pack({})  # only the query itself reads these

    @property
    def digests(self) -> dict[str, str]:
        """The digest of each row's sort keys, by file."""
        return decode(self.packed_digests, _DIGESTS)


def cut_batches(view: int, paths: list[str]) -> list[Part]:
    """Divide a view's rows into batches, each with those of one or more shards."""
    count = min(1 << (len(paths) // (2 * _ROWS_PER_BATCH)).bit_length(), SHARDS)
    groups = defaultdict(list)
    for path in paths:
        groups[str(shard_of(path) % count)].append(path)
    return as_parts(view, groups)


def all_batches(orders: dict[int, Order]) -> list[Part]:
    """Return the batches of all the long views of a query."""
    return [batch for order in orders.values() for batch in order.batches]


def reorder(before: dict[str, str], now: dict[str, str], sort: Sort) -> dict[str, str]:
    """Return the digests that rows have now in their order, given those that they had in the last order."""
    changed = [path for path, digest in now.items() if before.get(path) != digest]
    if len(changed) > 1 + len(now) / _ROWS_PER_INSERTION:
        paths = sort(list(now))
    else:
        paths = [path for path, digest in before.items() if now.get(path) == digest]
        for path in changed:
            paths.insert(bisect_left(paths, True, key=partial(_precedes, sort, path)), path)
    return {path: now[path] for path in paths}


def _precedes(sort: Sort, path: str, other: str) -> bool:
    return sort([path, other])[0] == path
