"""Who has read which key of one table."""

from collections import defaultdict

from msgspec import Struct
from msgspec.msgpack import Decoder

from compiler.engine.cache import Cache, decode
from compiler.engine.hashing import encode

Reader = tuple[str, str]  # a step's name and a subject

_OVERVIEW = "\0overview"
_READERS: Decoder[list[Reader]] = Decoder(list[Reader])


class _Overview(Struct, array_like=True, gc=False):
    # Most lookups are a step's, for its own subject. Such a step follows the whole table, which spares a row per page.
    followers: list[str] = []
    has_rows: bool = False


_OVERVIEWS = Decoder(_Overview)


class Readers:
    def __init__(self, cache: Cache, table: str) -> None:
        self._cache, self._shelf = cache, f"{table}/readers"
        saved = cache.get(self._shelf, _OVERVIEW)
        self._overview = _Overview() if saved is None else decode(saved, _OVERVIEWS)
        self._overview_changed = False
        self._unsaved: defaultdict[str, list[Reader]] = defaultdict(list)

    def add(self, key: str, reader: Reader) -> None:
        if key != reader[1]:
            self._unsaved[key].append(reader)
        elif reader[0] not in self._overview.followers:
            self._overview.followers.append(reader[0])
            self._overview_changed = True

    def take(self, key: str) -> list[Reader]:
        """They are forgotten, followers aside: each signs up again for what it reads the next time."""
        readers = self._saved(key)
        if readers:
            self._cache.put(self._shelf, key, None)
        readers += self._unsaved.pop(key, ())
        for step in self._overview.followers:
            readers.append((step, key))
        return readers

    def save(self) -> None:
        for key, readers in self._unsaved.items():
            saved = self._saved(key)
            merged = dict.fromkeys(saved + readers)
            if len(merged) > len(saved):
                self._cache.put(self._shelf, key, encode(list(merged)))
        if self._overview_changed or (self._unsaved and not self._overview.has_rows):
            self._overview.has_rows |= bool(self._unsaved)
            self._cache.put(self._shelf, _OVERVIEW, encode(self._overview))
        self._overview_changed = False
        self._unsaved.clear()

    def _saved(self, key: str) -> list[Reader]:
        data = self._cache.get(self._shelf, key) if self._overview.has_rows else None
        return [] if data is None else decode(data, _READERS)
