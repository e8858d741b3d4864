"""Tables of facts that know who read them.

While a step works on a subject, every lookup it makes is recorded, failed ones included. When that fact
changes, the subject turns stale. So a build costs what changed, and no step lists its dependencies by hand.
The one rule for steps: read facts from tables each time, and keep none from one subject to the next.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import compress, filterfalse, islice, repeat
from operator import is_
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
_Edits = dict[str, E | None]  # by subject; None for one that leaves the group
_Change = tuple[str, bytes | None, V | None]  # a key, what was stored under it, and its new value

EVERYTHING = ""  # by convention, the group that all subjects join and the subject of a site-wide step
KEYS = "\0keys"  # stands for a table's list of keys where a key is expected

_CAUSES_KEPT = 4
_SMALL_BYTES = 256
_LARGE_BYTES_KEPT = 1 << 20  # per table
_LARGE_VALUES_KEPT = 4  # whatever their size
_GROUPS_AT_ONCE = 200
_LARGE_GROUP = 48
_RECENT_EDITS_KEPT = 24  # too few to empty a large group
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
        self.unsettled: dict[Table[Any], None] = {}  # those with changes that their groups do not show yet

    def table(self, name: str, kind: type[V], groupings: Sequence[Grouping[V, Any]] = ()) -> "Table[V]":
        return self.tables.get(name) or Table(self, name, kind, groupings)

    def mark_stale(self, reader: Reader, cause: Fact) -> None:
        step, subject = reader
        stale = self.stale.setdefault(step, {})
        causes = stale.get(subject, ())
        if len(causes) < _CAUSES_KEPT and cause not in causes:
            stale[subject] = (*causes, cause)

    def put_traces(self, table: str, traces: Mapping[str, Trace | None]) -> None:
        shelf = self.cache.shelf(f"{table}/traces")
        for key, trace in traces.items():
            shelf.put(key, None if trace is None else encode(trace))

    def settle(self, but: Collection[str] = ()) -> None:
        """Brings all groups up to date with their tables, but for those of the tables named."""
        for table in [table for table in self.unsettled if table.name not in but]:
            table.settle()

    def flush(self, but: Collection[str] = ()) -> None:
        """Hands all that waits in memory to the cache."""
        self.settle(but)
        with self.changing:
            for table in self.tables.values():
                if table.name not in but:
                    table.flush()
            self.cache.flush()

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
        self._ledger, self._shelf = ledger, ledger.cache.shelf(name)
        self._kind = kind
        self._decoded: dict[str, V | None] = {}
        self._large: deque[tuple[str, int]] = deque()
        self._large_bytes = 0
        self._own = KEYS
        self._is_new = ledger.key_lists.is_empty(name)
        self._changed_keys: dict[str, bool] = {}  # those that came or went since they were last listed
        ledger.tables[name] = self
        self._groups = {grouping: Groups(ledger, self, grouping) for grouping in groupings}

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

    def keys_outside(self, grouping: Grouping[V, Any], group: str) -> list[str]:
        """Those that are no members of the group, in sorted order."""
        members = self.groups(grouping)[group]
        return list(filterfalse(members.__contains__, self.keys())) if members else self.keys()

    def keys_against(self, wanted: list[str]) -> tuple[list[str], list[str]]:
        """Those that it has beyond the wanted ones, and those that it lacks."""
        self._list_changed_keys()
        return self._ledger.key_lists.difference(self.name, wanted)

    def groups(self, grouping: Grouping[V, E]) -> "Groups[E]":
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
        if data and len(data) > _SMALL_BYTES:
            self._make_room(key, len(data))
        return value

    def _decode(self, key: str, data: bytes) -> V:
        return decode(data, self._decoder)

    def _make_room(self, key: str, size: int) -> None:
        """Small values, such as addresses, are looked up in any order and all stay. Large ones soon give way."""
        reader = self._ledger.reader
        if reader and reader[1] == key:  # a step reads its subject's own once, and the next one fits the same memory
            if self._own != key:
                self._decoded.pop(self._own, None)
            self._own = key
            return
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


class Groups(Table[dict[str, E]]):
    """For each group, its members' entries, sorted by subject.

    A group can hold every page. So a large one is left as stored, with its last few edits beside it.
    """

    def __init__(self, ledger: Ledger, source: Table[Any], grouping: Grouping[Any, E]) -> None:
        super().__init__(ledger, f"{source.name}.{grouping.name}", _dict_of(grouping.entry))
        self._source, self._grouping = source, grouping
        self._waiting: defaultdict[str, _Edits[E]] = defaultdict(dict)
        self._recent = ledger.cache.shelf(f"{self.name}/recent")  # has an entry for each large group

    def __getitem__(self, key: str) -> dict[str, E]:
        return self.get(key) or {}

    def digest(self, key: str) -> str:
        return super().digest(key) + digest_bytes(self._recent.get(key) or b"")

    def is_larger(self, key: str, size: int) -> bool:
        """Whether the group has more members than that. Most are small, which is known without loading them."""
        if size >= _LARGE_GROUP and self._recent.get(key) is None:
            self._note_reader(key)
            return False
        return len(self[key]) > size

    def note(self, changes: list[tuple[str, Any, Any]]) -> None:
        """Each is a subject, with its value before and after."""
        entries, waiting = self._grouping.entries, self._waiting
        for subject, before, after in changes:
            new: Mapping[str, E | None] = {} if after is None else entries(subject, after)
            if before is not None:
                old = entries(subject, before)
                new = {group: new.get(group) for group in {**old, **new} if old.get(group) != new.get(group)}
            for group in new:
                waiting[group][subject] = new[group]

    def apply_edits(self) -> None:
        while self._waiting:
            with self._ledger.changing:
                some = dict(self._waiting.popitem() for _ in range(min(len(self._waiting), _GROUPS_AT_ONCE)))
                for group, edits in some.items():
                    self._edit(group, edits)
                self._wake_readers(list(some))
                if not self._source._is_new:
                    self._ledger.put_traces(self.name, {group: self._trace(edits) for group, edits in some.items()})

    def _edit(self, group: str, edits: _Edits[E]) -> None:
        recent = self._recent_edits(group)
        self._decoded.pop(group, None)
        if recent is not None and len(recent | edits) <= _RECENT_EDITS_KEPT:
            self._recent.put(group, encode(recent | edits))
            return
        stored = self._shelf.get(group)
        members = _edited({} if stored is None else decode(stored, self._decoder), (recent or {}) | edits)
        self._shelf.put(group, encode(members) if members else None)
        if (is_large := len(members) > _LARGE_GROUP) or recent is not None:
            self._recent.put(group, encode({}) if is_large else None)
        if (stored is None) == bool(members):
            self._changed_keys[group] = stored is None

    def _decode(self, key: str, data: bytes) -> dict[str, E]:
        members = decode(data, self._decoder)
        return _edited(members, self._recent_edits(key) or {}) if len(members) > _LARGE_GROUP else members

    def _recent_edits(self, group: str) -> _Edits[E] | None:
        data = self._recent.get(group)
        return None if data is None else decode(data, self._edits_decoder)

    @cached_property
    def _edits_decoder(self) -> "Decoder[_Edits[E]]":
        return Decoder(_dict_of(self._grouping.entry | None))

    def _trace(self, edits: _Edits[E]) -> Trace:
        return Trace("", tuple((self._source.name, subject) for subject in islice(edits, _CAUSES_KEPT)))


def _dict_of(entry: object) -> Any:
    return GenericAlias(dict, (str, entry))


def _edited(members: dict[str, E], edits: _Edits[E]) -> dict[str, E]:
    """No line here runs once per member. `members` is used up."""
    size = len(members)
    members.update(cast("dict[str, E]", edits))
    is_in_order = len(members) in (size, 1)
    for subject in compress(edits, map(is_, edits.values(), repeat(None))):
        del members[subject]
    if is_in_order:
        return members
    subjects = sorted(members)
    return dict(zip(subjects, map(members.__getitem__, subjects), strict=True))
