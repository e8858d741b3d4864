"""The sorted keys of each table. Most tables have one for each page, so equal lists are stored only once."""

from compiler.engine.cache import Cache, damaged
from compiler.engine.hashing import digest_bytes, encode

_SHELF = "keys"
_NO_KEYS = digest_bytes(encode([]))


class KeyLists:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._digests = cache.load("ledger", "keys", dict[str, str]) or {}  # by table
        self._stored = set(self._digests.values())
        self._lists: dict[str, list[str]] = {_NO_KEYS: []}  # by digest
        self._wanted: tuple[list[str], str] = [], _NO_KEYS
        self._differences: dict[tuple[str, str], tuple[list[str], list[str]]] = {}

    def __contains__(self, table: str) -> bool:
        return table in self._digests

    def is_empty(self, table: str) -> bool:
        return self._digests.get(table, _NO_KEYS) == _NO_KEYS

    def get(self, table: str) -> list[str]:
        name = self._digests.get(table, _NO_KEYS)
        if name not in self._lists:
            keys = self._cache.load(_SHELF, name, list[str])
            if keys is None:
                raise damaged("a table has lost its keys")
            self._lists[name] = keys
        return self._lists[name]

    def put(self, table: str, keys: list[str]) -> None:
        data = encode(keys)
        name = self._digests[table] = digest_bytes(data)
        self._lists.setdefault(name, keys)
        if name not in self._stored:
            self._stored.add(name)
            self._cache.put(_SHELF, name, data)

    def difference(self, table: str, wanted: list[str]) -> tuple[list[str], list[str]]:
        """The keys that the table has beyond the wanted ones, and those that it lacks."""
        if wanted != self._wanted[0]:  # most steps in a row want the same, and comparing is quicker than hashing
            self._wanted = list(wanted), digest_bytes(encode(wanted))
        pair = self._digests.get(table, _NO_KEYS), self._wanted[1]
        if pair[0] == pair[1]:
            return [], []
        if pair not in self._differences:
            have, want = set(self.get(table)), set(wanted)
            self._differences[pair] = sorted(have - want), sorted(want - have)
        return self._differences[pair]

    def keep_only(self, tables: set[str]) -> None:
        self._digests = {table: name for table, name in self._digests.items() if table in tables}

    def save(self) -> None:
        in_use = set(self._digests.values())
        for name in self._stored - in_use:
            self._cache.put(_SHELF, name, None)
        self._stored = in_use
        self._cache.store("ledger", "keys", self._digests)
