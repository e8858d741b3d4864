"""What the database remembers of each computation: who has read which key, and why a value was last computed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter

from msgspec import Struct
from msgspec.msgpack import Decoder

from compiler.engine.hashing import digest_bytes, encode
from compiler.engine.store import Cache, compact, decode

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


class Dependents:
    """The readers of each key of one table.

    Most lookups are a step's, for its own subject. Such a step is listed once, as a follower of the whole table, and
    each of its subjects counts as a reader of the key of the same name. That spares a row for each page. The subjects
    in a row are one string of bytes, so that the main process need not look at each that a worker reports.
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

    def take(self, keys: list[str]) -> Iterator[tuple[str, Reader]]:
        """Yield the readers of the keys and forget all but followers, since each is recorded again when it reruns."""
        if not self:
            return
        self._pack_lookups()
        for key in keys:
            row = _row(key)
            if saved := self._saved(row):
                self._rows.put(row, None)
            unsaved = [(step, b"".join(rows.pop(row, ()))) for step, rows in self._unsaved.items()]
            for step, subjects in (*saved.items(), *unsaved):
                yield from ((key, (step, subject)) for subject in _unpacked(subjects))
            yield from ((key, (step, key)) for step in self._overview.followers)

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
            rows = self._unsaved.setdefault(step, defaultdict(list))
            for row, subjects in reads.subjects_by_row.items():
                rows[row].append(subjects)

    def save(self) -> None:
        """Hand the new readers to the cache."""
        self._pack_lookups()
        for step, rows in self._unsaved.items():
            for row, parts in rows.items():
                readers, subjects = self._saved(row), b"".join(parts)
                if before := readers.get(step):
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
                if not all(subjects_of(step).issuperset(subjects) for step, subjects in saved.items()):
                    kept = {step: _packed(filter(subjects_of(step).__contains__, saved[step])) for step in saved}
                    kept = {step: subjects for step, subjects in kept.items() if subjects}
                    self._rows.put(row, compact(kept) if kept else None)

    def _pack_lookups(self) -> None:
        for key, readers in self._lookups.items():
            row = _row(key)
            for step, subjects in _by_step(readers):
                rows = self._unsaved.get(step) or self._unsaved.setdefault(step, defaultdict(list))
                rows[row].append(subjects)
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


def _packed(subjects: Iterable[str]) -> bytes:
    return _END.join([*map(str.encode, dict.fromkeys(subjects)), b""])


def _unpacked(subjects: bytes) -> list[str]:
    return list(map(bytes.decode, subjects.split(_END)[:-1]))


def _row(key: str) -> str:
    """Return a digest of the key, since a row outlasts the link or alias that made a step look the key up."""
    return digest_bytes(key.encode())[:12]
