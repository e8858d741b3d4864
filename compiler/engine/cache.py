"""The cache as a reading command sees it: bytes by shelf and key."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import msgspec
from msgspec.msgpack import Decoder

from compiler.engine.edition import edition
from compiler.engine.hashing import encode
from compiler.errors import DamagedCache

T = TypeVar("T")

Row = tuple[str, str | int]  # a shelf, and a large value's key or a bucket's number

FILE_NAME = "cache.sqlite"

_BUCKETS = 256
_MOST_BYTES_IN_BUCKET = 512  # of one value
_IN_OWN_ROW = b""  # no encoded value is empty
_BUCKET: Decoder[dict[str, bytes]] = Decoder(dict[str, bytes])


class Cache:
    """Starts from the cache file, if this edition of wikic wrote it, and keeps every change in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._shelves: dict[str, Shelf] = {}
        self._changed_rows: dict[Row, bytes | None] = {}
        self._database: sqlite3.Connection | None = None
        if folder is not None:
            with suppress(sqlite3.Error):
                self._database = sqlite3.connect(f"{(folder / FILE_NAME).as_uri()}?mode=ro", uri=True, timeout=0.2)
                self._database.execute("BEGIN")
            if not self._is_current():
                self.close()

    def _is_current(self) -> bool:
        with suppress(DamagedCache):
            return self.load("cache", "edition", str) == edition()
        return False

    def shelf(self, name: str) -> "Shelf":
        return self._shelves.get(name) or self._shelves.setdefault(name, Shelf(self, name))

    def get(self, shelf: str, key: str) -> bytes | None:
        return self.shelf(shelf).get(key)

    def put(self, shelf: str, key: str, value: bytes | None) -> None:
        self.shelf(shelf).put(key, value)

    def load(self, shelf: str, key: str, kind: type[T]) -> T | None:
        data = self.get(shelf, key)
        return None if data is None else decode(data, Decoder(kind))

    def store(self, shelf: str, key: str, value: object) -> None:
        """Encodes and stores a value, unless it is there already."""
        data = encode(value)
        if data != self.get(shelf, key):
            self.put(shelf, key, data)

    def flush(self) -> None:
        """Frees the memory that the shelves hold."""
        for shelf in self._shelves.values():
            shelf.flush()

    def commit(self) -> None:
        """Makes all changes so far outlive this run, where the cache is one that writes."""

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def read_row(self, row: Row) -> bytes | None:
        if row in self._changed_rows or self._database is None:
            return self._changed_rows.get(row)
        try:
            found = self._database.execute("SELECT value FROM entry WHERE shelf = ? AND key = ?", row).fetchone()
        except sqlite3.DatabaseError as error:
            raise damaged(error) from error
        value: bytes | None = found[0] if found else None
        return value

    def write_row(self, row: Row, value: bytes | None) -> None:
        self._changed_rows[row] = value


class Shelf:
    """Bytes by key. Most values are small and cost less than a row does, so they share rows, a bucket to each."""

    def __init__(self, cache: Cache, name: str) -> None:
        self._cache, self._name = cache, name
        self._buckets: dict[int, dict[str, bytes]] = {}
        self._changed: set[int] = set()

    def get(self, key: str) -> bytes | None:
        number = crc32(key.encode()) % _BUCKETS
        value = (self._buckets.get(number) or self._bucket(number)).get(key)
        return self._cache.read_row((self._name, key)) if value == _IN_OWN_ROW else value

    def put(self, key: str, value: bytes | None) -> None:
        """Stores a value; None removes it."""
        number = crc32(key.encode()) % _BUCKETS
        bucket = self._buckets.get(number) or self._bucket(number)
        before = bucket.get(key)
        if value is not None and len(value) > _MOST_BYTES_IN_BUCKET:
            self._cache.write_row((self._name, key), value)
            value = _IN_OWN_ROW
        elif before == _IN_OWN_ROW:
            self._cache.write_row((self._name, key), None)
        if value != before:
            self._changed.add(number)
            if value is None:
                del bucket[key]
            else:
                bucket[key] = value

    def keys(self) -> list[str]:
        return [key for number in range(_BUCKETS) for key in self._bucket(number)]

    def flush(self) -> None:
        for number in self._changed:
            bucket = self._buckets[number]
            self._cache.write_row((self._name, number), encode(bucket) if bucket else None)
        self._changed, self._buckets = set(), {}

    def _bucket(self, number: int) -> dict[str, bytes]:
        if number not in self._buckets:
            data = self._cache.read_row((self._name, number))
            self._buckets[number] = {} if data is None else decode(data, _BUCKET)
        return self._buckets[number]


def damaged(reason: object) -> DamagedCache:
    return DamagedCache(f"the cache is damaged ({reason}); delete state/cache")


def decode(data: bytes | msgspec.Raw, decoder: "Decoder[T]") -> T:
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, TypeError) as error:
        raise damaged(error) from error
