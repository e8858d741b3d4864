"""Splits what is site-wide into pieces, such that a small change to the wiki changes few of them."""

from binascii import b2a_base64
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TypeVar
from zlib import crc32

from msgspec import Struct

from compiler.engine.hashing import digest_bytes

T = TypeVar("T")

_PAGES_PER_BATCH = 64  # at most, on average
_PAGES_OF_SMALL_WIKI, _PAGES_PER_SMALL_BATCH = 192, 16


class ShardCounts(Struct, frozen=True):
    """How many files each kind of data is spread over. Scripts read this as -/site.json."""

    search: int
    titles: int
    graph: int
    sitemap: int


def shard_counts(pages: int) -> ShardCounts:
    """Return the counts for a wiki of this size. They grow fourfold at a time, as a new count rewrites every shard."""

    def count(pages_per_shard: int) -> int:
        return _enough(pages, pages_per_shard, growth=4)

    search = max(4096, count(96)) if pages > 4096 else count(6)
    return ShardCounts(search, count(24), count(384), count(1536))


def _enough(pages: int, pages_per_shard: int, growth: int) -> int:
    shards = 1
    while shards * pages_per_shard < pages:
        shards *= growth
    return shards


def batches_of(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return small batches of pages by name. Each is from one top folder, whose pages have many words in common.

    Small folders share batches.
    """
    folders: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        folders[path.partition("/")[0]].append(path)
    small = [name for name, members in folders.items() if len(members) < _PAGES_PER_BATCH // 2]
    folders[""] = [path for name in small for path in folders.pop(name)]
    batches: dict[str, list[str]] = {}
    for name, members in folders.items():
        count = _enough(len(members), _PAGES_PER_BATCH, growth=2)
        shards: list[list[str]] = [[] for _ in range(count)]
        for path in members:
            shards[crc32(path.encode()) % count].append(path)
        batches |= {f"{name}/{number}": shard for number, shard in enumerate(shards) if shard}
    if sum(map(len, batches.values())) > _PAGES_OF_SMALL_WIKI:
        return batches
    # Smaller batches make an edit quicker and a first build slower, which in a small wiki another core makes up for.
    return {
        f"{name} {start:03}": members[start : start + _PAGES_PER_SMALL_BATCH]
        for name, members in batches.items()
        for start in range(0, len(members), _PAGES_PER_SMALL_BATCH)
    }


@lru_cache(maxsize=65536)
def page_id(address: str) -> str:
    """Return six characters that stand for a page. With serial numbers, one new page would shift all the others."""
    return b2a_base64(bytes.fromhex(digest_bytes(address.encode())[:10]))[:6].decode()


def split_stably(items: Iterable[T], least: int, name: Callable[[T], str]) -> list[list[T]]:
    """Split items into runs of neighbours, a third longer than `least` on average.

    Where a run ends depends on the names there and not on a count from the start, so a new item rarely moves an end.
    """
    runs: list[list[T]] = [[]]
    for item in items:
        if len(runs[-1]) >= least and crc32(name(item).encode()) % (least // 3) == 0:
            runs.append([])
        runs[-1].append(item)
    return runs
