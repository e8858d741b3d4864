"""The cache as a build sees it: changes reach the file, all or none at each commit."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from compiler.engine.cache import FILE_NAME, Cache, Row, damaged
from compiler.engine.edition import edition
from compiler.errors import WikicError

_UPSERT = "INSERT INTO entry VALUES (?, ?, ?) ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value"
# Most rows outgrow the usual page, and each time that its memory overflows, SQLite waits for the disk.
_TUNING = "PRAGMA page_size = 16384; PRAGMA cache_size = -4000"
_BYTES_PER_BATCH = 1 << 20
_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY")


class SavedCache(Cache):
    def __init__(self, folder: Path, *, afresh: bool = False) -> None:
        super().__init__(None)
        self._file = folder / FILE_NAME
        self._waiting_bytes = 0
        self._connect()
        if afresh or not self._is_current():
            self._start_empty()

    def _connect(self) -> None:
        self._database = sqlite3.connect(self._file, timeout=60, isolation_level=None)
        with suppress(sqlite3.DatabaseError):  # a damaged file fails again at the first lookup, and is replaced
            self._database.executescript(_TUNING)
        # Outside a transaction, every lookup would take and release a lock of its own.
        self._database.execute("BEGIN")

    def _start_empty(self) -> None:
        self.close()
        self._shelves.clear()
        for file in self._file.parent.glob(f"{FILE_NAME}*"):
            file.unlink()
        self._connect()
        with self._writing() as database:
            database.execute("CREATE TABLE entry (shelf TEXT, key, value BLOB, PRIMARY KEY (shelf, key))")
        self.store("cache", "edition", edition())

    def write_row(self, row: Row, value: bytes | None) -> None:
        self._changed_rows[row] = value
        self._waiting_bytes += 100 + len(value or b"")
        if self._waiting_bytes > _BYTES_PER_BATCH:
            self._write_changes()

    def commit(self) -> None:
        if self._database is not None:
            self.flush()
            self._write_changes()
            with self._writing() as database:
                database.execute("COMMIT")
                database.execute("BEGIN")

    def keep_only(self, is_wanted: Callable[[str], bool]) -> None:
        """Drops every other shelf, and gives the space back."""
        self.commit()
        with self._writing() as database:
            shelves = [row for row in database.execute("SELECT DISTINCT shelf FROM entry") if not is_wanted(row[0])]
            database.executemany("DELETE FROM entry WHERE shelf = ?", shelves)
            [(free, pages)] = database.execute("SELECT * FROM pragma_freelist_count, pragma_page_count")
            database.execute("COMMIT")
            if shelves or free > pages / 100:  # it writes the whole file again
                database.execute("VACUUM")
            database.execute("BEGIN")

    def _write_changes(self) -> None:
        with self._writing() as database:
            if removed := [row for row, value in self._changed_rows.items() if value is None]:
                database.executemany("DELETE FROM entry WHERE shelf = ? AND key = ?", removed)
            if rows := [(*row, value) for row, value in self._changed_rows.items() if value is not None]:
                database.executemany(_UPSERT, rows)
        self._changed_rows.clear()
        self._waiting_bytes = 0

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        if self._database is None:
            raise WikicError(f"cannot write {self._file} after an earlier fault")
        try:
            yield self._database
        except sqlite3.DatabaseError as error:
            # SQLite may have rolled back what came before, so nothing after it may be committed.
            self.close()
            if error.sqlite_errorname.startswith(_DISK_FAULTS):
                raise WikicError(f"cannot write {self._file}: {error}") from error
            raise damaged(error) from error
