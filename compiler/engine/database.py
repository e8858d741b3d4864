"""The database: tables of facts, indexes over them, inputs from outside, and the list of dirty subjects.

While a step works on a subject, every lookup that it makes is recorded, failed ones included. When that fact changes,
the subject turns dirty. So a build costs what changed, and no step lists its dependencies by hand.
The one rule for steps: read facts from tables and inputs each time, and keep none from one subject to the next.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import filterfalse, islice
from types import GenericAlias
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.msgpack import Decoder

from compiler.engine.change_guard import ChangeGuard
from compiler.engine.dependencies import CAUSES_KEPT, Causes, Dependents, Fact, Reader, Reads, Trace, put_traces
from compiler.engine.encoding import compact, decode, full_size
from compiler.engine.groups import Edits, StoredGroups
from compiler.engine.hashing import digest_bytes, encode
from compiler.engine.key_lists import KeyLists
from compiler.engine.store import Cache

V = TypeVar("V")  # a value of a table or an input
E = TypeVar("E")  # an entry of an index

EVERYTHING = ""  # by convention, the group that all subjects join, and the subject of a site-wide step
KEYS = "\0keys"  # stands for a table's list of keys where a key is expected
STATE = "database"  # the cache's namespace for the database's own records

_ABSENT: Any = object()

_SMALL_BYTES = 256
_LARGE_BYTES_KEPT = 1 << 20  # per table
_LARGE_VALUES_KEPT = 4  # whatever their size

_GROUPS_AT_ONCE = 200


class Changes(Struct, array_like=True, gc=False):
    """What some new values mean for a table and its indexes. A worker can work this out for the main process."""

    values: dict[str, bytes | None] = {}  # as they are stored, and only those that differ
    changed_keys: dict[str, bool] = {}  # True if a key comes, False if it goes
    edits: dict[str, dict[str, Edits]] = {}  # by index and group


class Database:
    """All tables and inputs of one run, on top of the cache that holds those of the last."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.changing = ChangeGuard()
        self.tables: dict[str, Table[Any]] = {}
        self.inputs: dict[str, str] = {}  # the fingerprint of each input that this run has declared
        self.reader: Reader | None = None  # the step and subject that lookups are recorded for
        self.read_by_phases: set[Fact] = set()  # the lookups that were made outside any step
        self.are_phases_dirty = False  # one of those facts has changed since
        self.is_tracking = True
        self.untracked_reads: set[Reader] = set()  # these stay dirty even once their results are in
        self.removed: dict[str, set[str]] = {}  # by step, the subjects that went in this run and left no successor
        self.unindexed: dict[Table[Any], None] = {}  # the tables with changes that their indexes do not show yet
        # The rest is saved, and covers the steps and tables that this run does not use too.
        self.dirty = cache.load(STATE, "dirty", dict[str, dict[str, Causes]]) or {}  # by step and subject
        self.inputs_read = cache.load(STATE, "inputs", dict[str, dict[str, str]]) or {}  # by step, as `inputs`
        self.index_names = cache.load(STATE, "indexes", dict[str, list[str]]) or {}  # by table
        self.key_lists = KeyLists(cache)
        self._unswept = cache.load(STATE, "unswept", list[str]) or []

    def table(self, name: str, kind: type[V], index_specs: Sequence["IndexSpec[V, Any]"] = ()) -> "Table[V]":
        """Return the table of that name, and open it with these indexes if this run has not used it yet."""
        if name not in self.tables:
            table = self.tables[name] = Table(self, name, kind)
            self.index_names[name] = [spec.name for spec in index_specs]
            for spec in index_specs:
                index = table.indexes[spec] = Index(self, table, spec)
                self.tables[index.name] = index
        return self.tables[name]

    def mark_dirty(self, reader: Reader, cause: Fact) -> None:
        """Have the step run for the subject again, and remember the first few causes."""
        step, subject = reader
        dirty = self.dirty.setdefault(step, {})
        causes = dirty.get(subject, ())
        if len(causes) < CAUSES_KEPT and cause not in causes:
            dirty[subject] = (*causes, cause)

    @contextmanager
    def untracked(self) -> Iterator[None]:
        """Record no lookups meanwhile. The step must name what it really uses of them, with `Table.depend_on`."""
        before = self.reader, self.is_tracking
        self.reader, self.is_tracking = None, False
        try:
            yield
        finally:
            self.reader, self.is_tracking = before

    def record_input(self, step: str, name: str, fingerprint: str) -> None:
        """Record that a step has read an input. One that has read two values of it matches neither next time."""
        if self.inputs_read[step].setdefault(name, fingerprint) != fingerprint:
            self.inputs_read[step][name] = ""

    def take_reads(self, step: str) -> Reads:
        """Return and forget what the step has read in this worker since the last call."""
        tables = {name: table.dependents.take_reads(step) for name, table in self.tables.items() if table.is_in_use}
        untracked = [subject for name, subject in self.untracked_reads if name == step]
        self.untracked_reads.clear()
        return Reads(tables, self.inputs_read[step], untracked)

    def add_reads(self, step: str, reads: Reads) -> None:
        """Record what the step has read in a worker, as if it had done so here."""
        for name, table_reads in reads.tables.items():
            self.tables[name].dependents.add_reads(step, table_reads)
        for name, fingerprint in reads.inputs.items():
            self.record_input(step, name, fingerprint)
        self.untracked_reads.update((step, subject) for subject in reads.untracked)

    def unswept_steps(self) -> list[str]:
        """Return the steps that have lost a subject since the cache was last swept."""
        return sorted({*self._unswept, *(step for step, subjects in self.removed.items() if subjects)})

    def mark_swept(self) -> None:
        """Record that the cache tells of no subject that is gone."""
        self.cache.store(STATE, "unswept", [])

    def update_indexes(self, but: Collection[str] = ()) -> None:
        """Bring all indexes up to date with their tables, except for those of the tables named."""
        for table in [table for table in self.unindexed if table.name not in but]:
            for index in table.indexes.values():
                index.apply_edits()
            del self.unindexed[table]

    def flush(self, but: Collection[str] = ()) -> None:
        """Hand all that waits in memory to the cache, except for the tables named."""
        self.update_indexes(but)
        with self.changing:
            for table in self.tables.values():
                if table.name not in but:
                    table.flush()
            self.cache.flush()

    def commit(self) -> None:
        """Save all work so far. Any moment between two changes will do, since what is left to do is saved too."""
        if self.changing.is_torn:
            return
        self.flush()
        with self.changing:
            self.cache.store(STATE, "tables", list(self.tables))
            self.save()
            self.cache.commit()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Commit, and then leave the cache's file alone. Forks read that, and inherit whatever is only in memory."""
        self.commit()
        with self.cache.file_unchanged():
            yield

    def save(self) -> None:
        """Hand the database's own records to the cache. Call `flush` first."""
        self.cache.store(STATE, "dirty", {step: subjects for step, subjects in sorted(self.dirty.items()) if subjects})
        self.cache.store(STATE, "inputs", self.inputs_read)
        self.cache.store(STATE, "indexes", self.index_names)
        self.key_lists.save()
        self.cache.store(STATE, "unswept", self.unswept_steps())


class Input(Generic[V]):
    """A value from outside the tables, such as a setting. A step that reads it runs again when it changes.

    Keep the input, and call `get` where the value is used. A value that is taken out beforehand is not tracked.
    """

    def __init__(self, database: Database, name: str, value: V, fingerprint: str) -> None:
        self._database, self._name, self._value, self._fingerprint = database, name, value, fingerprint

    def get(self) -> V:
        """Return the value, and record that the running step depends on it, for all its subjects."""
        if reader := self._database.reader:
            self._database.record_input(reader[0], self._name, self._fingerprint)
        return self._value


class Table(Generic[V]):
    """Values by key. The running step depends on each key that it looks up, and must not change what it gets."""

    def __init__(self, database: Database, name: str, kind: type[V]) -> None:
        self.name = name
        self.indexes: dict[IndexSpec[V, Any], Index[Any]] = {}
        self.was_empty = database.key_lists.is_empty(name)  # at the last flush that found its step finished
        self._database, self._stored, self._kind = database, database.cache.namespace(name), kind
        self._changed_keys: dict[str, bool] = {}  # since they were listed: True if a key came, False if it went
        self._decoded: dict[str, V | None] = {}
        self._last_own_key = ""  # the last one that a step looked up for its own subject
        self._large: deque[tuple[str, int]] = deque()  # the key and size of each large decoded value, oldest first
        self._large_bytes = 0

    @cached_property
    def dependents(self) -> Dependents:
        """Load the table's readers. An unchanged build opens a hundred tables and touches few, so this waits."""
        return Dependents(self._database.cache, self.name)

    @property
    def is_in_use(self) -> bool:
        """Return whether this run has recorded a lookup in the table, or changed it."""
        return "dependents" in vars(self)

    def get(self, key: str) -> V | None:
        """Return the key's value, or None if it has none."""
        if reader := self._database.reader:  # `depend_on`, without the cost of a call
            self.dependents.add(key, reader)
        else:
            self.depend_on(key)
        value = self._decoded.get(key, _ABSENT)
        return self._load(key) if value is _ABSENT else value

    def __getitem__(self, key: str) -> V:
        value = self.get(key)
        if value is None:
            raise KeyError(f"{self.name} has no {key!r}")
        return value

    def depend_on(self, key: str) -> None:
        """Make the running step, or else the phases, depend on a key, without loading its value."""
        if reader := self._database.reader:
            self.dependents.add(key, reader)
        elif self._database.is_tracking:
            self._database.read_by_phases.add((self.name, key))

    def depend_on_parts(self, whole: str | int, names: tuple[str, ...]) -> None:
        """Make the running step depend on the `part_key` of each of these parts, which takes one record for all."""
        if reader := self._database.reader:
            self.dependents.add_parts(whole, names, reader)

    def has(self, key: str) -> bool:
        """Return whether the key has a value. This is not recorded."""
        return self._stored.get(key) is not None

    def digest(self, key: str) -> str:
        """Return a digest of the key's value, which is quicker to get than the value."""
        self.depend_on(key)
        return digest_bytes(self._stored.get(key) or b"")

    def keys(self) -> list[str]:
        """Return all keys in sorted order. The running step then depends on which keys there are."""
        self.depend_on(KEYS)
        self._list_keys()
        return self._database.key_lists.get(self.name)

    def keys_outside(self, spec: "IndexSpec[V, Any]", group: str) -> list[str]:
        """Return the keys that are not members of an index's group, in sorted order."""
        members = self.index(spec)[group]
        return list(filterfalse(members.__contains__, self.keys())) if members else self.keys()

    def compare_keys(self, wanted: list[str]) -> tuple[list[str], list[str]]:
        """Return the keys that the table has although they are not wanted, and the wanted ones that it lacks."""
        self._list_keys()
        return self._database.key_lists.compare(self.name, wanted)

    def index(self, spec: "IndexSpec[V, E]") -> "Index[E]":
        """Return one of the table's indexes, up to date."""
        index = self.indexes[spec]
        index.apply_edits()
        return index

    def put(self, key: str, value: V | None) -> None:
        """Store one value, as `put_all` does."""
        self.put_all({key: value})

    def put_all(self, values: Mapping[str, V | None]) -> None:
        """Store values, and remove the keys that are given None. Readers turn dirty only where a value differs."""
        if values:
            self.apply(self.changes_for(values))

    def changes_for(self, values: Mapping[str, V | None]) -> Changes:
        """Return what `put_all` would change."""
        changes, differing = Changes(), []
        for key, value in values.items():
            before, after = self._stored.get(key), None if value is None else compact(value)
            if before != after:
                changes.values[key] = after
                if before is None or after is None:
                    changes.changed_keys[key] = before is None
                if self.indexes:
                    differing.append((key, None if before is None else decode(before, self._decoder), value))
        if differing:
            changes.edits = {spec.name: index.edits_for(differing) for spec, index in self.indexes.items()}
        return changes

    def apply(self, changes: Changes) -> None:
        """Make the changes, which must have been worked out from the values that their keys have now."""
        if not changes.values:
            return
        with self._database.changing:
            for key, data in changes.values.items():
                self._stored.put(key, data)
                self._decoded.pop(key, None)
            self._changed_keys |= changes.changed_keys
            self._invalidate(list(changes.values))
            for spec, index in self.indexes.items():
                index.queue_edits(changes.edits[spec.name])
                self._database.unindexed[self] = None

    def flush(self) -> None:
        """Hand the table's keys and readers to the cache, and free its decoded values."""
        if self.name in self._database.key_lists:  # most tables are never asked for their keys
            self._list_keys()
        self._changed_keys = {}
        if not self._database.dirty.get(self.name):
            self.was_empty = self._database.key_lists.is_empty(self.name)
        if self.is_in_use:
            self.dependents.save()
        self._decoded, self._large_bytes = {}, 0
        self._large.clear()

    @cached_property
    def _decoder(self) -> "Decoder[V]":
        return Decoder(self._kind)

    def _load(self, key: str) -> V | None:
        """Decode a value, and keep it for as long as it is likely to be looked up again.

        Small values, such as addresses, are looked up in any order and all stay. Large ones soon give way, and so
        does the one that a step reads for its own subject. Either rule alone saves over a tenth of a build's memory.
        """
        data = self._stored.get(key)
        value = self._decoded[key] = None if data is None else self._decode(key, data)
        reader = self._database.reader
        if reader and reader[1] == key:
            if self._last_own_key != key:
                self._decoded.pop(self._last_own_key, None)
            self._last_own_key = key
        elif data and (size := full_size(data)) > _SMALL_BYTES:
            self._make_room(key, size)
        return value

    def _decode(self, key: str, data: bytes) -> V:
        return decode(data, self._decoder)

    def _make_room(self, key: str, size: int) -> None:
        self._large_bytes += size
        self._large.append((key, size))
        while self._large_bytes > _LARGE_BYTES_KEPT and len(self._large) > _LARGE_VALUES_KEPT:
            oldest, size = self._large.popleft()
            self._decoded.pop(oldest, None)
            self._large_bytes -= size

    def _list_keys(self) -> None:
        """Bring the stored list of keys up to date, and start one if there is none."""
        database, changed = self._database, self._changed_keys
        if self.name not in database.key_lists:
            keys = self._stored.keys()
        elif changed:
            keys = [key for key in database.key_lists.get(self.name) if key not in changed]
            keys += [key for key, has_come in changed.items() if has_come]
        else:
            return
        with database.changing:
            database.key_lists.put(self.name, sorted(keys))
            self._changed_keys = {}

    def _invalidate(self, keys: list[str]) -> None:
        database, keys = self._database, [*keys, KEYS] if self._changed_keys else keys
        for key, reader in self.dependents.take(keys):
            database.mark_dirty(reader, (self.name, key))
        if not database.are_phases_dirty:
            database.are_phases_dirty = any((self.name, key) in database.read_by_phases for key in keys)


class IndexSpec(Generic[V, E]):
    """Defines an index. Given a subject and its value, `entries` returns its entry in each group that it joins.

    The groups of an index that is not stored can be depended on, but not read. That lets a step depend on any small
    part of a value, at no cost for the parts that no step uses.
    """

    def __init__(
        self, name: str, entry: type[E], entries: Callable[[str, V], Mapping[str, E]], *, is_stored: bool = True
    ) -> None:
        self.name, self.entry, self.entries, self.is_stored = name, entry, entries, is_stored


class Index(Table[dict[str, E]]):
    """A table that follows another. It has, for each group, its members' entries, sorted by subject."""

    def __init__(self, database: Database, source: Table[Any], spec: IndexSpec[Any, E]) -> None:
        super().__init__(database, f"{source.name}.{spec.name}", _dict_of(spec.entry))
        self._source, self._spec = source, spec
        self._queued: dict[str, Edits] = {}  # by group
        self.groups = StoredGroups(database.cache, self.name, self._note_key)

    def __getitem__(self, key: str) -> dict[str, E]:
        return self.get(key) or {}

    def digest(self, key: str) -> str:
        """Return a digest of the group as it is stored, which changes whenever the group does."""
        return super().digest(key) + self.groups.digest_of_recent_edits(key)

    def is_larger(self, key: str, size: int) -> bool:
        """Return whether the group has more members than that. Most are small, which is known without loading them."""
        if not self.groups.may_be_larger(key, size):
            self.depend_on(key)
            return False
        return len(self[key]) > size

    def edits_for(self, changes: list[tuple[str, Any, Any]]) -> dict[str, Edits]:
        """Return what these changes mean for the groups. Each is a subject, with its values before and after."""
        if not (self._spec.is_stored or self.dependents):
            return {}
        entries, edits = self._spec.entries, defaultdict[str, Edits](dict)
        for subject, before, after in changes:
            new: Mapping[str, E | None] = {} if after is None else entries(subject, after)
            if before is not None:
                old = entries(subject, before)
                new = {group: new.get(group) for group in {**old, **new} if old.get(group) != new.get(group)}
            for group, entry in new.items():
                edits[group][subject] = None if entry is None else encode(entry)
        return edits

    def queue_edits(self, edits: dict[str, Edits]) -> None:
        """Take over what `edits_for` returned, until the index is next read."""
        queued = self._queued
        for group in edits.keys() & queued.keys():
            queued[group].update(edits[group])
            edits[group] = queued[group]
        queued.update(edits)

    def apply_edits(self) -> None:
        """Make the queued edits, and mark the readers of the edited groups dirty."""
        groups = sorted(self._queued)  # as steps will read them, so that the cache file is passed through in order
        for start in range(0, len(groups), _GROUPS_AT_ONCE):
            with self._database.changing:
                some = {group: self._queued.pop(group) for group in groups[start : start + _GROUPS_AT_ONCE]}
                for group, edits in some.items() if self._spec.is_stored else ():
                    self.groups.edit(group, edits)
                    self._decoded.pop(group, None)
                self._invalidate(list(some))
                if not self._source.was_empty:  # in a first build there is no change to explain
                    traces = {group: self._trace(edits) for group, edits in some.items()}
                    put_traces(self._database.cache, self.name, traces)

    def _decode(self, key: str, data: bytes) -> dict[str, E]:
        return self.groups.with_recent_edits(key, decode(data, self._decoder), self._spec.entry)

    def _note_key(self, group: str, has_come: bool) -> None:
        self._changed_keys[group] = has_come

    def _trace(self, edits: Edits) -> Trace:
        return Trace("", tuple((self._source.name, subject) for subject in islice(edits, CAUSES_KEPT)))


def _dict_of(entry: object) -> Any:
    return GenericAlias(dict, (str, entry))
