"""What the database remembers of each computation: who has read which key, and why a value was last computed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from msgspec import Struct
from msgspec.msgpack import Decoder

from compiler.engine.encoding import compact, decode
from compiler.engine.hashing import digest_bytes, encode
from compiler.engine.store import Cache

Reader = tuple[str, str]  # a step's name and a subject
Fact = tuple[str, str]  # a table's name and a key
Causes = tuple[Fact, ...]

CAUSES_KEPT = 4


class Trace(Struct, array_like=True, gc=False):
    """The record of the last time that a value was computed."""

    key: str  # of the job that made it; empty for a step that has no jobs
    causes: Causes  # the facts that had changed; empty for a subject's first time


def read_trace(cache: Cache, table: str, key: str) -> Trace | None:
    """Return the trace of one of a table's values, if it has one."""
    return cache.load(f"{table}/traces", key, Trace)


def put_traces(cache: Cache, table: str, traces: Mapping[str, Trace | None]) -> None:
    """Store the traces of a table's values, by key. None removes a trace."""
    namespace = cache.namespace(f"{table}/traces")
    for key, trace in traces.items():
        namespace.put(key, None if trace is None else encode(trace))


class TableReads(Struct, array_like=True, gc=False):
    """The lookups that one step has made in one table."""

    follows: bool  # a subject looked up its own key
    subjects_by_row: dict[str, bytes]  # all other lookups


class Reads(Struct, array_like=True, gc=False):
    """All that one step has read for a batch of subjects, as a worker reports it to the main process."""

    tables: dict[str, TableReads]
    inputs: dict[str, str]  # the fingerprint of each input
    untracked: list[str]  # the subjects that reported an untracked read


class _Overview(Struct, array_like=True, gc=False):
    followers: list[str] = []
    has_rows: bool = False


_OVERVIEW_ROW = "\0overview"
_OVERVIEW = Decoder(_Overview)
_Readers = dict[str, bytes]  # by step, its subjects
_READERS = Decoder(_Readers)
_END = b"\xff"  # follows each subject, and is no part of any text in UTF-8
_PARTS_ROW = "+"  # starts the name of a row in which each subject is followed by the parts that it has read


def part_key(name: str, whole: str | int) -> str:
    """Return the key that stands for a named part of something."""
    return f"{name}\0{whole}"


class Dependents:
    """The readers of each key of one table.

    Most lookups are a step's, for its own subject. Such a step is listed once, as a follower of the whole table, and
    each of its subjects counts as a reader of the key of the same name. That spares a row for each page. The subjects
    in a row are one string of bytes, so that the main process need not look at each that a worker reports.

    The keys that `part_key` makes of one whole can share a row, in which each reader stands once with its parts.
    """

    def __init__(self, cache: Cache, table: str) -> None:
        self._rows = cache.namespace(f"{table}/readers")
        saved = self._rows.get(_OVERVIEW_ROW)
        self._overview = _Overview() if saved is None else decode(saved, _OVERVIEW)
        self._overview_changed = False
        self._lookups: defaultdict[str, list[Reader]] = defaultdict(list)  # by key, as they were made
        self._unsaved: dict[str, defaultdict[str, list[bytes]]] = {}  # by step and row

    def __bool__(self) -> bool:
        return bool(self._overview.has_rows or self._overview.followers or self._lookups or self._unsaved)

    def add(self, key: str, reader: Reader) -> None:
        """Record that the reader has looked up the key, whether or not it found a value."""
        if key != reader[1]:
            self._lookups[key].append(reader)
        elif reader[0] not in self._overview.followers:
            self._add_follower(reader[0])

    def add_parts(self, whole: str | int, names: tuple[str, ...], reader: Reader) -> None:
        """Record that the reader has looked up the `part_key` of each of these parts."""
        step, subject = reader
        self._unsaved_rows(step)[_parts_row(whole)].append(f"{subject}\0{_marks(names)}".encode() + _END)

    def take(self, keys: list[str]) -> Iterator[tuple[str, Reader]]:
        """Yield the readers of the keys and forget all but followers, since each is recorded again when it reruns."""
        if not self:
            return
        self._pack_lookups()
        parts = defaultdict[str, dict[str, str]](dict)  # by whole and mark, the keys
        for key in keys:
            yield from ((key, reader) for reader in self._take_row(_row(key)))
            yield from ((key, (step, key)) for step in self._overview.followers)
            name, _, whole = key.rpartition("\0")
            if name:
                parts[whole][_marks((name,))] = key
        for whole, changed in parts.items():
            yield from self._take_parts(_parts_row(whole), changed)

    def take_reads(self, step: str) -> TableReads:
        """Return and forget the step's lookups that are not saved."""
        self._pack_lookups()
        subjects_by_row = {row: b"".join(parts) for row, parts in self._unsaved.pop(step, {}).items()}
        return TableReads(step in self._overview.followers, subjects_by_row)

    def add_reads(self, step: str, reads: TableReads) -> None:
        """Record the lookups that a step has made in a worker."""
        if reads.follows and step not in self._overview.followers:
            self._add_follower(step)
        if reads.subjects_by_row:
            rows = self._unsaved_rows(step)
            for row, subjects in reads.subjects_by_row.items():
                rows[row].append(subjects)

    def save(self) -> None:
        """Hand the new readers to the cache."""
        self._pack_lookups()
        for step, rows in self._unsaved.items():
            for row, parts in rows.items():
                readers, subjects = self._saved(row), b"".join(parts)
                if before := readers.get(step):
                    if _END + subjects in _END + before:  # as for most rows, when a subject runs again
                        continue
                    subjects = _packed(_unpacked(before + subjects))
                if subjects != before:
                    self._rows.put(row, compact(readers | {step: subjects}))
            if rows and not self._overview.has_rows:
                self._overview.has_rows = self._overview_changed = True
        if self._overview_changed:
            self._rows.put(_OVERVIEW_ROW, encode(self._overview))
        self._overview_changed = False
        self._unsaved.clear()

    def keep_only(self, subjects_of: Callable[[str], frozenset[str]]) -> None:
        """Forget the saved readers that are no subjects of their steps, and each row that is left with none."""
        for row in self._rows.keys():
            if row != _OVERVIEW_ROW:
                saved = {step: _unpacked(subjects) for step, subjects in self._saved(row).items()}
                kept = {step: _among(subjects_of(step), row, entries) for step, entries in saved.items()}
                if kept != saved:
                    packed = {step: _packed(entries) for step, entries in kept.items() if entries}
                    self._rows.put(row, compact(packed) if packed else None)

    def _take_row(self, row: str) -> list[Reader]:
        if saved := self._saved(row):
            self._rows.put(row, None)
        unsaved = [(step, b"".join(rows.pop(row, ()))) for step, rows in self._unsaved.items()]
        return [(step, subject) for step, subjects in (*saved.items(), *unsaved) for subject in _unpacked(subjects)]

    def _take_parts(self, row: str, changed: dict[str, str]) -> Iterator[tuple[str, Reader]]:
        """Yield the readers of some parts of a whole, whose keys are given by their marks. Other readers stay."""
        for step, entry in self._take_row(row):
            subject, _, marks = entry.rpartition("\0")
            if keys := [changed[mark] for mark in marks.split() if mark in changed]:
                yield from ((key, (step, subject)) for key in keys)
            else:
                self._unsaved_rows(step)[row].append(entry.encode() + _END)

    def _unsaved_rows(self, step: str) -> defaultdict[str, list[bytes]]:
        return self._unsaved.get(step) or self._unsaved.setdefault(step, defaultdict(list))

    def _pack_lookups(self) -> None:
        for key, readers in self._lookups.items():
            row = _row(key)
            for step, subjects in _by_step(readers):
                self._unsaved_rows(step)[row].append(subjects)
        self._lookups.clear()

    def _add_follower(self, step: str) -> None:
        self._overview.followers.append(step)
        self._overview_changed = True

    def _saved(self, row: str) -> _Readers:
        data = self._rows.get(row) if self._overview.has_rows else None
        return {} if data is None else decode(data, _READERS)


def _by_step(readers: list[Reader]) -> list[tuple[str, bytes]]:
    """Return each run of one step's readers as the step and its packed subjects."""
    if len(readers) == 1:  # as for most keys
        return [(readers[0][0], readers[0][1].encode() + _END)]
    return [(step, _packed(map(itemgetter(1), some))) for step, some in groupby(readers, itemgetter(0))]


def _among(subjects: frozenset[str], row: str, entries: list[str]) -> list[str]:
    """Return those of a row's entries that belong to one of the subjects."""
    if row.startswith(_PARTS_ROW):
        return [entry for entry in entries if entry.rpartition("\0")[0] in subjects]
    return list(filter(subjects.__contains__, entries))


def _packed(subjects: Iterable[str]) -> bytes:
    return _END.join([*map(str.encode, dict.fromkeys(subjects)), b""])


def _unpacked(subjects: bytes) -> list[str]:
    return list(map(bytes.decode, subjects.split(_END)[:-1]))


def _row(key: str) -> str:
    """Return a digest of the key, since a row outlasts the link or alias that made a step look the key up."""
    return digest_bytes(key.encode())[:12]


def _parts_row(whole: str | int) -> str:
    return _PARTS_ROW + _row(str(whole))


@lru_cache(maxsize=1024)
def _marks(names: tuple[str, ...]) -> str:
    """Return a short digest of each part's name, with spaces between."""
    return " ".join(sorted(_row(name)[:8] for name in names))
