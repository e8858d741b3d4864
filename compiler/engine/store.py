"""The cache: bytes by namespace and key, in one SQLite file. Changes reach the file all or none, at each commit.

No row is trusted. The root row has a checksum for each bucket, and a bucket has one for each value that is in a row of
its own. So a row that was altered, lost, or swapped for another is noticed when it is read. Buckets, and the large
values of tables, are compressed.
"""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from msgspec import Raw
from msgspec.msgpack import Decoder

from compiler.engine.code_fingerprint import code_fingerprint
from compiler.engine.encoding import MOST_BYTES_IN_BUCKET, compact, damaged, decode
from compiler.engine.hashing import digest, encode
from compiler.errors import DamagedCache, WikicError

T = TypeVar("T")

Row = tuple[str, str | int]  # a namespace, and a large value's key or a bucket's number
Bucket = dict[str, bytes | int]  # by key, a small value or the checksum of a large one

FILE_NAME = "cache.sqlite"
ROOT: Row = ("", 0)
# sqlite3 decodes its error messages, which may quote damaged bytes.
SQLITE_FAULTS = (sqlite3.DatabaseError, UnicodeDecodeError)

_BUCKETS = 256
_BUCKET: Decoder[Bucket] = Decoder(Bucket)
_CHECKSUMS = Decoder(dict[int, int])  # by bucket
_ROOT = Decoder(tuple[int, bytes])  # a checksum, and the encoded checksums of all namespaces
_NAMESPACES = Decoder(dict[str, Raw])


class Cache:
    """Starts from the cache file, if the same code and `plugins` wrote it, and keeps every change in memory.

    It sees the file as it was when opened, so another process's commit waits until it is closed. So close it at the end
    of each call.
    """

    def __init__(self, folder: Path | None, plugins: Mapping[str, str] | None = None) -> None:
        self._folder = folder
        self._plugins = dict(plugins or {})  # the version of each
        self._inherited: sqlite3.Connection | None = None  # in a fork, its parent's
        self._namespaces: dict[str, Namespace] = {}
        self._checksums: dict[str, Raw] = {}  # by namespace, as last committed
        self._changed_rows: dict[Row, bytes | None] = {}
        self._damage: DamagedCache | None = None
        self._connection: sqlite3.Connection | None = None
        if folder is not None:
            self.reopen()
            if not self._load_root():
                self.close()

    def reopen(self) -> None:
        """Open the file after `close`. If it has changed since, a row that is read may count as damaged."""
        if self._folder is not None:
            with suppress(*SQLITE_FAULTS):
                uri = f"{(self._folder / FILE_NAME).as_uri()}?mode=ro"
                self._connection = sqlite3.connect(uri, uri=True, timeout=0.2)
                self._connection.execute("BEGIN")

    def is_empty(self) -> bool:
        """Return whether no earlier run has left anything here that this code can use."""
        return not self._checksums

    def as_saved(self) -> "Cache":
        """Open the same file again, without this run's changes. The caller closes it."""
        return Cache(self._folder, self._plugins)

    def namespace(self, name: str) -> "Namespace":
        """Return the namespace of that name, which is empty if nothing was ever stored in it."""
        if name not in self._namespaces:
            saved = self._checksums.get(name)
            self._namespaces[name] = Namespace(self, name, {} if saved is None else decode(saved, _CHECKSUMS))
        return self._namespaces[name]

    def get(self, namespace: str, key: str) -> bytes | None:
        """Return the stored bytes, or None if there are none."""
        return self.namespace(namespace).get(key)

    def put(self, namespace: str, key: str, value: bytes | None) -> None:
        """Store bytes, or remove the key if they are None."""
        self.namespace(namespace).put(key, value)

    def load(self, namespace: str, key: str, kind: type[T]) -> T | None:
        """Decode a stored value, or return None if there is none."""
        data = self.get(namespace, key)
        return None if data is None else decode(data, Decoder(kind))

    def store(self, namespace: str, key: str, value: object) -> None:
        """Encode and store a value, unless it is there already."""
        data = encode(value)
        if data != self.get(namespace, key):
            self.put(namespace, key, data)

    def flush(self) -> None:
        """Free the memory that the namespaces hold."""
        for namespace in self._namespaces.values():
            namespace.flush()

    def commit(self) -> None:
        """Make all changes so far outlive this run, if the cache is one that writes."""
        self.refuse_if_damaged()

    def refuse_if_damaged(self) -> None:
        """Raise again for any damage that was found, since a user's step may have caught the first error."""
        if self._damage:
            raise self._damage

    @contextmanager
    def file_unchanged(self) -> Iterator[None]:
        """Leave the file as it was last committed for a while, so that forks can read it."""
        yield  # this class never writes, and its transaction keeps others from doing so

    def reopen_in_fork(self) -> None:
        """Give a fork its own connection, since SQLite allows it neither to use nor to close its parent's."""
        if self._folder and self._connection and not self._inherited:
            self._inherited = self._connection
            self._connection = sqlite3.connect(f"{(self._folder / FILE_NAME).as_uri()}?immutable=1", uri=True)

    def close(self) -> None:
        """Release the file. What was not committed is lost."""
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def read_row(self, row: Row, checksum: int) -> bytes:
        """Return a row's value, or raise `DamagedCache` if it lacks the checksum."""
        if (changed := self._changed_rows.get(row)) is not None:
            return changed
        value = self._select(row)
        if crc32(value) != checksum:
            self._damage = damaged("a row is missing or altered")
            raise self._damage
        return value

    def write_row(self, row: Row, value: bytes | None) -> None:
        """Replace a row's value, or delete the row if that is None."""
        self._changed_rows[row] = value

    def _select(self, row: Row) -> bytes:
        """Return the row's value, which is empty if there is none to be had."""
        if self._connection is None:
            return b""
        try:
            found = self._connection.execute("SELECT value FROM entry WHERE namespace = ? AND key = ?", row).fetchone()
        except SQLITE_FAULTS:
            return b""
        return found[0] if found and isinstance(found[0], bytes) else b""

    def _fingerprint(self) -> str:
        return digest(code_fingerprint(), sorted(self._plugins.items()))

    def _load_root(self) -> bool:
        """Return whether the file is a cache that this code wrote. If it is not, nothing is read from it."""
        with suppress(DamagedCache):
            checksum, namespaces = decode(self._select(ROOT), _ROOT)
            self._checksums = decode(namespaces, _NAMESPACES) if crc32(namespaces) == checksum else {}
            if self.load("cache", "fingerprint", str) == self._fingerprint():
                return True
        self._namespaces, self._checksums, self._damage = {}, {}, None
        return False


class Namespace:
    """Bytes by key. Most values are small and cost less than a row does, so they share rows, called buckets."""

    def __init__(self, cache: Cache, name: str, checksums: dict[int, int]) -> None:
        self.checksums = checksums  # of each bucket that is not empty, as of the last flush
        self._cache, self._name = cache, name
        self._buckets: dict[int, Bucket] = {}
        self._changed: set[int] = set()

    def get(self, key: str) -> bytes | None:
        """Return the stored bytes, or None if there are none."""
        number = crc32(key.encode()) % _BUCKETS
        value = (self._buckets.get(number) or self._bucket(number)).get(key)
        return self._cache.read_row((self._name, key), value) if isinstance(value, int) else value

    def put(self, key: str, value: bytes | None) -> None:
        """Store bytes, or remove the key if they are None."""
        number = crc32(key.encode()) % _BUCKETS
        bucket = self._buckets.get(number) or self._bucket(number)
        before = bucket.get(key)
        entry: bytes | int | None = value
        if value is not None and len(value) > MOST_BYTES_IN_BUCKET:
            self._cache.write_row((self._name, key), value)
            entry = crc32(value)
        elif isinstance(before, int):
            self._cache.write_row((self._name, key), None)
        if entry != before:
            self._changed.add(number)
            if entry is None:
                del bucket[key]
            else:
                bucket[key] = entry

    def keys(self) -> list[str]:
        """Return all keys, in no useful order."""
        return [key for number in sorted({*self.checksums, *self._changed}) for key in self._bucket(number)]

    def flush(self) -> None:
        """Write the buckets that changed, and free the memory of all."""
        for number in self._changed:
            if bucket := self._buckets[number]:
                data = compact(bucket)
                self.checksums[number] = crc32(data)
                self._cache.write_row((self._name, number), data)
            elif self.checksums.pop(number, None) is not None:
                self._cache.write_row((self._name, number), None)
        self._changed, self._buckets = set(), {}

    def _bucket(self, number: int) -> Bucket:
        if number not in self._buckets:
            checksum = self.checksums.get(number)
            data = None if checksum is None else self._cache.read_row((self._name, number), checksum)
            self._buckets[number] = {} if data is None else decode(data, _BUCKET)
        return self._buckets[number]


_UPSERT = "INSERT INTO entry VALUES (?, ?, ?) ON CONFLICT (namespace, key) DO UPDATE SET value = excluded.value"
_TUNING = """
    PRAGMA page_size = 16384;  -- most rows outgrow the usual page
    PRAGMA cache_size = -4000;
    PRAGMA secure_delete = ON;  -- only some builds of SQLite overwrite deleted rows unasked
    PRAGMA synchronous = OFF;  -- the checksums find what a power cut has damaged, so no build waits for the disk
"""
_BYTES_PER_BATCH = 1 << 20
_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_BUSY")


class SavedCache(Cache):
    """A cache whose commits reach the file. It needs the project's lock. With `afresh`, it starts empty."""

    def __init__(self, folder: Path, plugins: Mapping[str, str] | None = None, *, afresh: bool = False) -> None:
        super().__init__(None, plugins)
        self._folder, self._file = folder, folder / FILE_NAME
        self._waiting_bytes = self._snapshots = 0
        self._is_new = self._has_changes = False
        if not afresh:
            self._connect()
        if afresh or not self._load_root():
            self._start_empty()

    def _connect(self) -> None:
        self._connection = sqlite3.connect(self._file, timeout=60, isolation_level=None)
        with suppress(*SQLITE_FAULTS):  # a damaged file fails again at the first lookup, and is replaced
            self._connection.executescript(_TUNING)
        # Outside a transaction, every lookup would take and release a lock of its own.
        self._connection.execute("BEGIN")

    def _start_empty(self) -> None:
        self.delete()
        self._is_new = True
        self._connect()
        with self._writing() as connection:
            connection.execute("CREATE TABLE entry (namespace TEXT, key, value BLOB, PRIMARY KEY (namespace, key))")
        self.store("cache", "fingerprint", self._fingerprint())

    def resume(self) -> bool:
        """Open the file after a commit and `close`, and return whether it is still as that commit left it."""
        self._connect()
        return self._select(ROOT) == self._root()

    def delete(self) -> None:
        """Close the cache, and delete its file and its journal."""
        self.close()
        for file in self._file.parent.glob(f"{FILE_NAME}*"):
            file.unlink()

    def write_row(self, row: Row, value: bytes | None) -> None:
        """Replace or delete a row, in the open transaction once enough changes have gathered."""
        self._changed_rows[row] = value
        self._has_changes = True
        self._waiting_bytes += 100 + len(value or b"")
        if self._waiting_bytes > _BYTES_PER_BATCH and not self._snapshots:
            self._write_changes()

    @contextmanager
    def file_unchanged(self) -> Iterator[None]:
        """Keep all changes in memory for a while, so that forks can read the file. Commit first."""
        self._snapshots += 1
        try:
            yield
        finally:
            self._snapshots -= 1

    def commit(self) -> None:
        """Make all changes so far outlive this run. While forks read the file, they wait for the next commit."""
        self.refuse_if_damaged()
        if self._connection is not None and not self._snapshots:
            self.flush()
            if self._has_changes:
                self._write_root()
            self._write_changes()
            with self._writing() as connection:
                connection.execute("COMMIT")
                connection.execute("BEGIN")
            self._has_changes = False

    def keep_only(self, is_wanted: Callable[[str], bool]) -> None:
        """Drop every other namespace, and give the space back."""
        self.commit()
        unwanted = [name for name in self._checksums if not is_wanted(name)]
        for name in unwanted:
            del self._checksums[name]
            self._namespaces.pop(name, None)
            self._has_changes = True
        with self._writing() as connection:
            connection.executemany("DELETE FROM entry WHERE namespace = ?", [(name,) for name in unwanted])
        self.rewrite()

    def rewrite(self) -> None:
        """Commit, and write the whole file again, so that it has no byte of what was deleted.

        SQLite's `secure_delete` is not enough, since it leaves copies of the rows that it moves between pages.
        """
        self.commit()
        with self._writing() as connection:
            connection.executescript("VACUUM; BEGIN")

    def _write_root(self) -> None:
        self._checksums |= {name: Raw(encode(namespace.checksums)) for name, namespace in self._namespaces.items()}
        self._changed_rows[ROOT] = self._root()

    def _root(self) -> bytes:
        namespaces = encode(self._checksums)
        return encode((crc32(namespaces), namespaces))

    def _write_changes(self) -> None:
        with self._writing() as connection:
            if removed := [row for row, value in self._changed_rows.items() if value is None]:
                connection.executemany("DELETE FROM entry WHERE namespace = ? AND key = ?", removed)
            if rows := [(*row, value) for row, value in self._changed_rows.items() if value is not None]:
                connection.executemany(_UPSERT, rows)
        self._changed_rows.clear()
        self._waiting_bytes = 0

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        if self._connection is None:
            raise WikicError(f"cannot write {self._file} after an earlier fault")
        try:
            yield self._connection
        except SQLITE_FAULTS as error:
            # SQLite may have rolled back what came before, so nothing after it may be committed.
            self.close()
            if self._is_new or getattr(error, "sqlite_errorname", "").startswith(_DISK_FAULTS):
                raise WikicError(f"cannot write {self._file}: {error}") from error
            self._damage = damaged(error)
            raise self._damage from error
