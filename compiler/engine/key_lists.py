"""The sorted keys of each table.

Most tables have a key for each page, so equal lists are stored and compared only once. That saves about 8% of a build
after a page is added.
"""

from collections.abc import Collection

from compiler.engine.encoding import damaged
from compiler.engine.hashing import digest_bytes, encode
from compiler.engine.store import Cache

NAMESPACE = "keys"

_DIGESTS = "by table"  # a key in that namespace; the others are digests
_NO_KEYS = digest_bytes(encode([]))


class KeyLists:
    """The lists of keys, by table. Callers share the lists, and must not change them."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._digests = cache.load(NAMESPACE, _DIGESTS, dict[str, str]) or {}
        self._stored = set(self._digests.values())
        self._lists: dict[str, list[str]] = {_NO_KEYS: []}  # by digest
        self._last_wanted: tuple[list[str], str] = [], _NO_KEYS  # with its digest
        self._differences: dict[tuple[str, str], tuple[list[str], list[str]]] = {}  # by the two lists' digests

    def __contains__(self, table: str) -> bool:
        return table in self._digests

    def is_empty(self, table: str) -> bool:
        """Return whether the table has no keys, or has never listed them."""
        return self._digests.get(table, _NO_KEYS) == _NO_KEYS

    def get(self, table: str) -> list[str]:
        """Return the table's keys as they were last listed."""
        digest = self._digests.get(table, _NO_KEYS)
        if digest not in self._lists:
            keys = self._cache.load(NAMESPACE, digest, list[str])
            if keys is None:
                raise damaged("a table has lost its keys")
            self._lists[digest] = keys
        return self._lists[digest]

    def put(self, table: str, keys: list[str]) -> None:
        """Replace the table's list of keys."""
        data = encode(keys)
        digest = self._digests[table] = digest_bytes(data)
        self._lists.setdefault(digest, keys)
        if digest not in self._stored:
            self._stored.add(digest)
            self._cache.put(NAMESPACE, digest, data)

    def compare(self, table: str, wanted: list[str]) -> tuple[list[str], list[str]]:
        """Return the keys that the table has although they are not wanted, and the wanted ones that it lacks."""
        if wanted != self._last_wanted[0]:  # most steps in a row want the same, and comparing is quicker than hashing
            self._last_wanted = list(wanted), digest_bytes(encode(wanted))
        pair = self._digests.get(table, _NO_KEYS), self._last_wanted[1]
        if pair[0] == pair[1]:
            return [], []
        if pair not in self._differences:
            have, want = set(self.get(table)), set(wanted)
            self._differences[pair] = sorted(have - want), sorted(want - have)
        return self._differences[pair]

    def keep_only(self, tables: Collection[str]) -> None:
        """Forget the keys of all other tables."""
        self._digests = {table: digest for table, digest in self._digests.items() if table in tables}

    def save(self) -> None:
        """Hand the lists to the cache, and remove those that no table has any more."""
        in_use = set(self._digests.values())
        for digest in self._stored - in_use:
            self._cache.put(NAMESPACE, digest, None)
        self._stored = in_use
        self._cache.store(NAMESPACE, _DIGESTS, self._digests)
