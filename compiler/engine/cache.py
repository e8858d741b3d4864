"""The cache as a reading command sees it: bytes by shelf and key."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from compiler.engine.edition import edition
from compiler.engine.hashing import encode
from compiler.errors import DamagedCache

T = TypeVar("T")

FILE_NAME = "cache.sqlite"


class Cache:
    """Starts from the cache file, if this edition of wikic wrote it, and keeps every change in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._changes: dict[tuple[str, str], bytes | None] = {}
        self._database: sqlite3.Connection | None = None
        if folder is not None:
            with suppress(sqlite3.Error):
                self._database = sqlite3.connect(f"{(folder / FILE_NAME).as_uri()}?mode=ro", uri=True, timeout=0.2)
                self._database.execute("BEGIN")
            if not self._is_current():
                self.close()

    def _is_current(self) -> bool:
        try:
            return self.load("cache", "edition", str) == edition()
        except DamagedCache:
            return False

    def get(self, shelf: str, key: str) -> bytes | None:
        place = shelf, key
        if place in self._changes or self._database is None:
            return self._changes.get(place)
        try:
            row = self._database.execute("SELECT value FROM entry WHERE shelf = ? AND key = ?", place).fetchone()
        except sqlite3.DatabaseError as error:
            raise DamagedCache(f"the cache is damaged ({error}); delete state/cache") from error
        value: bytes | None = row[0] if row else None
        return value

    def put(self, shelf: str, key: str, value: bytes | None) -> None:
        """Stores a value; None removes it."""
        self._changes[shelf, key] = value

    def load(self, shelf: str, key: str, kind: type[T]) -> T | None:
        data = self.get(shelf, key)
        return None if data is None else decode(data, msgspec.msgpack.Decoder(kind))

    def store(self, shelf: str, key: str, value: object) -> None:
        """Encodes and stores a value, unless it is there already."""
        data = encode(value)
        if data != self.get(shelf, key):
            self.put(shelf, key, data)

    def commit(self) -> None:
        """Makes all changes so far outlive this run, where the cache is one that writes."""

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None


def decode(data: bytes, decoder: "msgspec.msgpack.Decoder[T]") -> T:
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, TypeError) as error:
        raise DamagedCache(f"the cache is damaged ({error}); delete state/cache") from error
