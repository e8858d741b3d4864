"""Facts by key, which know who read them."""

from collections import deque
from collections.abc import Mapping
from functools import cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec.msgpack import Decoder

from compiler.engine.cache import decode
from compiler.engine.hashing import digest_bytes, encode
from compiler.engine.readers import Readers

if TYPE_CHECKING:
    from compiler.engine.groups import Grouping, Groups
    from compiler.engine.ledger import Ledger

V = TypeVar("V")
E = TypeVar("E")

_Change = tuple[str, bytes | None, V | None]  # a key, what was stored under it, and its new value

KEYS = "\0keys"  # stands for a table's list of keys where a key is expected

_SMALL_BYTES = 256
_LARGE_BYTES_KEPT = 1 << 20  # per table
_LARGE_VALUES_KEPT = 4  # whatever their size
_ABSENT: Any = object()


class Table(Generic[V]):
    """Values by key. They are shared between readers, who must not change them."""

    def __init__(self, ledger: "Ledger", name: str, kind: type[V]) -> None:
        self.name = name
        self._ledger, self._shelf = ledger, ledger.cache.shelf(name)
        self._kind = kind
        self._decoded: dict[str, V | None] = {}
        self._large: deque[tuple[str, int]] = deque()
        self._large_bytes = 0
        self._own = ""  # the last value that a step read for its own subject
        self._is_new = ledger.key_lists.is_empty(name)  # if so, its groups have no changes to trace
        self._changed_keys: dict[str, bool] = {}  # those that came or went since they were last listed
        ledger.tables[name] = self
        self._groups: dict[Grouping[V, Any], Groups[Any]] = {}  # each adds itself

    # An unchanged build opens a hundred tables and touches few, so these wait until they are needed.

    @cached_property
    def _decoder(self) -> "Decoder[V]":
        return Decoder(self._kind)

    @cached_property
    def _readers(self) -> Readers:
        return Readers(self._ledger.cache, self.name)

    def get(self, key: str) -> V | None:
        if reader := self._ledger.reader:
            self._readers.add(key, reader)
        value = self._decoded.get(key, _ABSENT)
        return self._load(key) if value is _ABSENT else value

    def __getitem__(self, key: str) -> V:
        value = self.get(key)
        if value is None:
            raise KeyError(f"{self.name} has no {key!r}")
        return value

    def keys(self) -> list[str]:
        """In sorted order."""
        self._note_reader(KEYS)
        self._list_changed_keys()
        return self._ledger.key_lists.get(self.name)

    def keys_outside(self, grouping: "Grouping[V, Any]", group: str) -> list[str]:
        """Those that are no members of the group, in sorted order."""
        members = self.groups(grouping)[group]
        return list(filterfalse(members.__contains__, self.keys())) if members else self.keys()

    def keys_against(self, wanted: list[str]) -> tuple[list[str], list[str]]:
        """Those that it has beyond the wanted ones, and those that it lacks."""
        self._list_changed_keys()
        return self._ledger.key_lists.difference(self.name, wanted)

    def groups(self, grouping: "Grouping[V, E]") -> "Groups[E]":
        groups = self._groups[grouping]
        groups.apply_edits()
        return groups

    def digest(self, key: str) -> str:
        """Of the value as stored, which is quicker to get than the value."""
        self._note_reader(key)
        return digest_bytes(self._shelf.get(key) or b"")

    def put(self, key: str, value: V | None) -> None:
        self.put_all({key: value})

    def put_all(self, values: Mapping[str, V | None]) -> None:
        """None removes a value. Readers turn stale only where one differs from the one before."""
        shelf, changes = self._shelf, list[_Change[V]]()
        with self._ledger.changing:
            for key, value in values.items():
                before, after = shelf.get(key), None if value is None else encode(value)
                if before != after:
                    shelf.put(key, after)
                    self._decoded.pop(key, None)
                    changes.append((key, before, value))
                    if before is None or after is None:
                        self._changed_keys[key] = before is None
            if changes:
                self._wake_readers([key for key, _, _ in changes])
                self._regroup(changes)

    def settle(self) -> None:
        for groups in self._groups.values():
            groups.apply_edits()
        self._ledger.unsettled.pop(self, None)

    def flush(self) -> None:
        if self.name in self._ledger.key_lists:  # most tables are never asked for their keys
            self._list_changed_keys()
        self._changed_keys = {}
        self._is_new = self._ledger.key_lists.is_empty(self.name)
        if "_readers" in vars(self):
            self._readers.save()
        self._decoded, self._large_bytes = {}, 0
        self._large.clear()

    def _note_reader(self, key: str) -> None:
        if reader := self._ledger.reader:
            self._readers.add(key, reader)

    def _load(self, key: str) -> V | None:
        data = self._shelf.get(key)
        value = self._decoded[key] = None if data is None else self._decode(key, data)
        reader = self._ledger.reader
        if reader and reader[1] == key:  # a step reads its subject's own once, and the next one fits the same memory
            if self._own != key:
                self._decoded.pop(self._own, None)
            self._own = key
        elif data and len(data) > _SMALL_BYTES:
            self._make_room(key, len(data))
        return value

    def _decode(self, key: str, data: bytes) -> V:
        return decode(data, self._decoder)

    def _make_room(self, key: str, size: int) -> None:
        """Small values, such as addresses, are looked up in any order and all stay. Large ones soon give way."""
        self._large_bytes += size
        self._large.append((key, size))
        while self._large_bytes > _LARGE_BYTES_KEPT and len(self._large) > _LARGE_VALUES_KEPT:
            oldest, size = self._large.popleft()
            self._decoded.pop(oldest, None)
            self._large_bytes -= size

    def _list_changed_keys(self) -> None:
        lists, changed = self._ledger.key_lists, self._changed_keys
        if changed or self.name not in lists:
            with self._ledger.changing:
                if self.name in lists:
                    keys = [*filterfalse(changed.__contains__, lists.get(self.name)), *filter(changed.get, changed)]
                else:
                    keys = self._shelf.keys()
                lists.put(self.name, sorted(keys))
                self._changed_keys = {}

    def _wake_readers(self, keys: list[str]) -> None:
        for key, reader in self._readers.take([*keys, KEYS] if self._changed_keys else keys):
            self._ledger.mark_stale(reader, (self.name, key))

    def _regroup(self, changes: list[_Change[V]]) -> None:
        if self._groups:
            self._ledger.unsettled[self] = None
            pairs = [(key, None if old is None else decode(old, self._decoder), new) for key, old, new in changes]
            for groups in self._groups.values():
                groups.note(pairs)
