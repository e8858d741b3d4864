"""Tables of facts that know who read them.

While a step works on a subject, every lookup it makes is recorded, failed ones included. When that fact
changes, the subject turns stale. So a build costs what changed, and no step lists its dependencies by hand.
The one rule for steps: read facts from tables each time, and keep none from one subject to the next.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import compress, filterfalse, islice
from types import GenericAlias
from typing import Any, Generic, TypeVar, cast

from msgspec import Struct
from msgspec.msgpack import Decoder

from compiler.engine.cache import Cache, decode
from compiler.engine.guard import ChangeGuard
from compiler.engine.hashing import digest_bytes, encode
from compiler.engine.key_lists import KeyLists
from compiler.engine.readers import Reader, Readers

V = TypeVar("V")
E = TypeVar("E")

Fact = tuple[str, str]  # a table's name and a key
Causes = tuple[Fact, ...]

EVERYTHING = ""  # by convention, the group that all subjects join and the subject of a site-wide step
KEYS = "\0keys"  # stands for a table's list of keys where a key is expected

_CAUSES_KEPT = 4
_SMALL_BYTES = 256
_LARGE_BYTES_KEPT = 1 << 20  # per table
_LARGE_VALUES_KEPT = 4  # whatever their size
_ABSENT: Any = object()


class Trace(Struct, array_like=True, gc=False):
    """About the last time that a value was computed."""

    key: str  # of the inputs that the work ran on; empty where there was no work but lookups
    causes: Causes  # the facts that had changed; empty for a subject's first time


def read_trace(cache: Cache, table: str, key: str) -> Trace | None:
    return cache.load(f"{table}/traces", key, Trace)


class Grouping(Generic[V, E]):
    """An index over a table. `entries` says which groups a subject joins, and what it shows in each."""

    def __init__(self, name: str, entry: type[E], entries: Callable[[str, V], Mapping[str, E]]) -> None:
        self.name, self.entry, self.entries = name, entry, entries


class Ledger:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.reader: Reader | None = None
        self.stale = cache.load("ledger", "stale", dict[str, dict[str, Causes]]) or {}
        self.key_lists = KeyLists(cache)
        self.changing = ChangeGuard()
        self.tables: dict[str, Table[Any]] = {}

    def table(self, name: str, kind: type[V], groupings: Sequence[Grouping[V, Any]] = ()) -> "Table[V]":
        return self.tables.get(name) or Table(self, name, kind, groupings)

    def mark_stale(self, reader: Reader, cause: Fact) -> None:
        step, subject = reader
        stale = self.stale.setdefault(step, {})
        causes = stale.get(subject, ())
        if len(causes) < _CAUSES_KEPT and cause not in causes:
            stale[subject] = (*causes, cause)

    def put_trace(self, table: str, key: str, trace: Trace | None) -> None:
        self.cache.put(f"{table}/traces", key, None if trace is None else encode(trace))

    def settle(self) -> None:
        """Brings all groups up to date with their tables."""
        for table in self.tables.values():
            table.settle()

    def flush(self) -> None:
        """Hands all that waits in memory to the cache."""
        self.settle()
        for table in self.tables.values():
            with self.changing:
                table.flush()

    def commit(self) -> None:
        """Saves all work so far. Any moment between two changes will do, as what is left to do is saved too."""
        if self.changing.is_torn:
            return
        self.flush()
        with self.changing:
            self.cache.store("ledger", "stale", {step: due for step, due in sorted(self.stale.items()) if due})
            self.key_lists.save()
            self.cache.store("ledger", "tables", list(self.tables))
            self.cache.commit()


class Table(Generic[V]):
    """Values by key. They are shared between readers, who must not change them."""

    def __init__(self, ledger: Ledger, name: str, kind: type[V], groupings: Sequence[Grouping[V, Any]] = ()) -> None:
        self.name = name
        self._ledger, self._cache = ledger, ledger.cache
        self._kind = kind
        self._decoded: dict[str, V | None] = {}
        self._large: deque[tuple[str, int]] = deque()
        self._large_bytes = 0
        self._is_new = ledger.key_lists.is_empty(name)
        self._changed_keys: dict[str, bool] = {}  # those that came or went since they were last listed
        self._key_readers_woken = False
        ledger.tables[name] = self
        self._groups = {grouping: Groups(ledger, self, grouping) for grouping in groupings}

    # An unchanged build opens a hundred tables and touches few, so these wait until they are needed.

    @cached_property
    def _decoder(self) -> "Decoder[V]":
        return Decoder(self._kind)

    @cached_property
    def _readers(self) -> Readers:
        return Readers(self._cache, self.name)

    def get(self, key: str) -> V | None:
        if reader := self._ledger.reader:
            self._readers.add(key, reader)
        value = self._decoded.get(key, _ABSENT)
        return self._value(key) if value is _ABSENT else value

    def __getitem__(self, key: str) -> V:
        value = self.get(key)
        if value is None:
            raise KeyError(f"{self.name} has no {key!r}")
        return value

    def keys(self) -> list[str]:
        """In sorted order."""
        if reader := self._ledger.reader:
            self._readers.add(KEYS, reader)
            self._key_readers_woken = False
        self._list_changed_keys()
        return self._ledger.key_lists.get(self.name)

    def keys_against(self, wanted: list[str]) -> tuple[list[str], list[str]]:
        """Those that it has beyond the wanted ones, and those that it lacks."""
        self._list_changed_keys()
        return self._ledger.key_lists.difference(self.name, wanted)

    def groups(self, grouping: Grouping[V, E]) -> "Groups[E]":
        groups = self._groups[grouping]
        groups.settle()
        return groups

    def digest(self, key: str) -> str:
        """Of the value as stored, which is quicker to get than the value."""
        if reader := self._ledger.reader:
            self._readers.add(key, reader)
        return digest_bytes(self._stored(key) or b"")

    def put(self, key: str, value: V | None) -> None:
        """Stores a value; None removes it. Readers turn stale only if it differs from the one before."""
        before, after = self._stored(key), None if value is None else encode(value)
        if before == after:
            return
        with self._ledger.changing:
            self._cache.put(self.name, key, after)
            self._decoded.pop(key, None)
            self._wake_readers(key)
            if before is None or after is None:
                self._changed_keys[key] = after is not None
                if not self._key_readers_woken:
                    self._key_readers_woken = True
                    self._wake_readers(KEYS)
            if self._groups:
                self._regroup(key, None if before is None else decode(before, self._decoder), value)

    def settle(self) -> None:
        """Only groups have changes that wait."""

    def flush(self) -> None:
        self._list_changed_keys()
        self._is_new = self._ledger.key_lists.is_empty(self.name)
        if "_readers" in vars(self):
            self._readers.save()
        self._decoded, self._large_bytes = {}, 0
        self._large.clear()

    def _value(self, key: str) -> V | None:
        if key not in self._decoded:
            data = self._stored(key)
            self._remember(key, None if data is None else decode(data, self._decoder), data)
        return self._decoded[key]

    def _stored(self, key: str) -> bytes | None:
        if key not in self._changed_keys and self._ledger.key_lists.is_empty(self.name):
            return None
        return self._cache.get(self.name, key)

    def _remember(self, key: str, value: V | None, data: bytes | None) -> None:
        """Small values, such as addresses, are looked up in any order and all stay. Large ones soon give way."""
        if data and len(data) > _SMALL_BYTES:
            self._large_bytes += len(data)
            self._large.append((key, len(data)))
            while self._large_bytes > _LARGE_BYTES_KEPT and len(self._large) > _LARGE_VALUES_KEPT:
                oldest, size = self._large.popleft()
                self._decoded.pop(oldest, None)
                self._large_bytes -= size
        self._decoded[key] = value

    def _list_changed_keys(self) -> None:
        if changed := self._changed_keys:
            with self._ledger.changing:
                kept = filterfalse(changed.__contains__, self._ledger.key_lists.get(self.name))
                self._ledger.key_lists.put(self.name, sorted([*kept, *compress(changed, changed.values())]))
                self._changed_keys = {}

    def _wake_readers(self, key: str) -> None:
        for reader in self._readers.take(key):
            self._ledger.mark_stale(reader, (self.name, key))

    def _regroup(self, subject: str, before: V | None, after: V | None) -> None:
        for grouping, groups in self._groups.items():
            old = {} if before is None else grouping.entries(subject, before)
            new = {} if after is None else grouping.entries(subject, after)
            edits = groups.edits
            for group, entry in new.items():
                if not old or old.get(group, _ABSENT) != entry:
                    edits[group][subject] = entry
            for group in old:
                if group not in new:
                    edits[group][subject] = _ABSENT


class Groups(Table[dict[str, E]]):
    """For each group, its members' entries, sorted by subject."""

    def __init__(self, ledger: Ledger, source: Table[Any], grouping: Grouping[Any, E]) -> None:
        kind = cast("type[dict[str, E]]", GenericAlias(dict, (str, grouping.entry)))
        super().__init__(ledger, f"{source.name}.{grouping.name}", kind)
        self._source = source
        self.edits: defaultdict[str, dict[str, E]] = defaultdict(dict)

    def __getitem__(self, key: str) -> dict[str, E]:
        return self.get(key) or {}

    def settle(self) -> None:
        while self.edits:
            with self._ledger.changing:
                group, edits = self.edits.popitem()
                self.put(group, _edited(self._value(group) or {}, edits) or None)
                if not self._source._is_new:
                    causes = tuple((self._source.name, subject) for subject in islice(edits, _CAUSES_KEPT))
                    self._ledger.put_trace(self.name, group, Trace("", causes))


def _edited(members: dict[str, E], edits: dict[str, E]) -> dict[str, E]:
    """A group can hold every page, so no line here runs once per member."""
    edited = members | edits
    is_in_order = len(edited) == len(members)
    for subject, entry in edits.items():
        if entry is _ABSENT:
            del edited[subject]
    if is_in_order:
        return edited
    subjects = sorted(edited)
    return dict(zip(subjects, map(edited.__getitem__, subjects), strict=True))
