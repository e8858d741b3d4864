"""Reads the search index, a shard at a time. templates/assets/search/index.js does the same."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from compiler.fulltext.format import FIRST_HASH, ID_LENGTH, LENGTH_STEP, LENGTHS, POSTINGS, shard_for


def join_lines(lines: bytes) -> bytes:
    """Return a shard's file, given the lines that several batches of pages have for it."""
    items: defaultdict[bytes, list[bytes]] = defaultdict(list)
    for line in lines.splitlines():
        key, _, some = line.partition(b"\t")
        items[key].append(some)
    postings = POSTINGS.encode()
    for key, lists in items.items():
        if len(lists) > 1 and not key.startswith(postings):
            lists[:] = [b" " + item for item in sorted(set(b"".join(lists).split()))]
    return b"".join([b"%b\t%b\n" % (key, b"".join(items[key])) for key in sorted(items)])


class WordIndex:
    """Looks up words and terms. `read` returns a shard's file, and is asked for each only once."""

    def __init__(self, shards: int, read: Callable[[str], bytes]) -> None:
        self._count, self._read = shards, read
        self._shards: dict[str, dict[str, str]] = {}

    def items(self, key: str) -> list[str]:
        """Return the items of a line, or nothing if there is no such line."""
        return self._shard(key).get(key, "").split()

    def postings(self, term: str) -> dict[str, str]:
        """Return what each page's posting says of a term, by the page's id."""
        return {posting[:ID_LENGTH]: posting[ID_LENGTH:] for posting in self.items(POSTINGS + term)}

    def terms(self, word: str) -> list[str]:
        """Return the terms under which a word is indexed, or nothing if the index does not know it."""
        return self.items(word) + [word] * (POSTINGS + word in self._shard(word))

    def words_from(self, start: str) -> list[str]:
        """Return the words and stems that start so, in order. `start` must be long enough to choose a shard."""
        keys = (key.removeprefix(POSTINGS) for key in self._shard(start))
        return sorted({key for key in keys if key.startswith(start) and ":" not in key and key[-1] not in "!*"})

    @cached_property
    def lengths(self) -> dict[str, float]:
        """Return each page's length against the average, by its id."""
        lengths = {page: LENGTH_STEP ** (ord(mark) - FIRST_HASH) for page, mark in self.postings(LENGTHS).items()}
        total = sum(lengths.values())
        return {page: length * len(lengths) / total for page, length in lengths.items()}

    def _shard(self, key: str) -> dict[str, str]:
        name = shard_for(key, self._count)
        if name not in self._shards:
            lines = self._read(name).decode().split("\n")[:-1]
            self._shards[name] = dict(line.split("\t") for line in lines)
        return self._shards[name]


class UnrankedWordIndex(WordIndex):
    """Finds the same pages, but with scores that mean nothing. It skips the pages' lengths, which many edits change."""

    @cached_property
    def lengths(self) -> dict[str, float]:
        """Return no length."""
        return {}
