"""One writer per project."""

import os
import platform
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from compiler.engine.lock_holder import HOLDER_FILE, LOCK_FILE, named_holder
from compiler.errors import WikicError


@contextmanager
def exclusive(lock: Path, refusal: Callable[[], str]) -> Iterator[None]:
    """The lock is an exclusive transaction on an empty database.

    The system releases it when its process dies, workers do not inherit it, and it needs no further import.
    """
    lock.parent.mkdir(parents=True, exist_ok=True)
    if lock.exists() and lock.stat().st_size:
        os.truncate(lock, 0)
    with ExitStack() as stack:
        try:
            database = stack.enter_context(closing(sqlite3.connect(lock, timeout=0.1, isolation_level=None)))
            database.executescript("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            busy = error.sqlite_errorname == "SQLITE_BUSY"
            raise WikicError(refusal() if busy else f"cannot lock {lock}: {error}") from None
        yield


@contextmanager
def project_lock(cache_folder: Path) -> Iterator[None]:
    holder, ignore = cache_folder / HOLDER_FILE, cache_folder / ".gitignore"

    def refusal() -> str:
        return f"another run holds this project's lock ({named_holder(cache_folder)}); wait for it or stop it"

    with exclusive(cache_folder / LOCK_FILE, refusal):
        if not ignore.exists() or ignore.read_bytes() != b"*\n":
            ignore.write_bytes(b"*\n")
        holder.write_text(f"process {os.getpid()} on {platform.node()}, since {time.strftime('%H:%M:%S')}")
        try:
            yield
        finally:
            holder.unlink(missing_ok=True)
