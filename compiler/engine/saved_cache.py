"""The cache as a build sees it: changes reach the file, all or none at each commit."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from compiler.engine.cache import FILE_NAME, Cache
from compiler.engine.edition import edition
from compiler.errors import DamagedCache, WikicError

_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY")


class SavedCache(Cache):
    def __init__(self, folder: Path, *, afresh: bool = False) -> None:
        super().__init__(None)
        self._file = folder / FILE_NAME
        self._connect()
        if afresh or not self._is_current():
            self._start_empty()

    def _connect(self) -> None:
        self._database = sqlite3.connect(self._file, timeout=60)

    def _start_empty(self) -> None:
        self.close()
        for file in self._file.parent.glob(f"{FILE_NAME}*"):
            file.unlink()
        self._connect()
        self._write("PRAGMA page_size = 8192")
        self._write("CREATE TABLE entry (shelf TEXT, key TEXT, value BLOB, PRIMARY KEY (shelf, key))")
        self.store("cache", "edition", edition())

    def put(self, shelf: str, key: str, value: bytes | None) -> None:
        if value is None:
            self._write("DELETE FROM entry WHERE shelf = ? AND key = ?", (shelf, key))
        else:
            statement = (
                "INSERT INTO entry VALUES (?, ?, ?) ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value"
            )
            self._write(statement, (shelf, key, value))

    def commit(self) -> None:
        if self._database is not None and self._database.in_transaction:
            self._write("COMMIT")

    def keep_only(self, is_wanted: Callable[[str], bool]) -> None:
        """Drops every other shelf, and gives the space back."""
        for (shelf,) in self._write("SELECT DISTINCT shelf FROM entry"):
            if not is_wanted(shelf):
                self._write("DELETE FROM entry WHERE shelf = ?", (shelf,))
        self.commit()
        self._write("VACUUM")

    def _write(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        if self._database is None:
            raise WikicError(f"cannot write {self._file} after an earlier fault")
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            # SQLite may have rolled back what came before, so nothing after it may be committed.
            self.close()
            if error.sqlite_errorname.startswith(_DISK_FAULTS):
                raise WikicError(f"cannot write {self._file}: {error}") from error
            raise DamagedCache(f"the cache is damaged ({error}); delete state/cache") from error
