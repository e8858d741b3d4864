"""Lets several processes share a folder: only one writes at a time."""

import os
import platform
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from compiler.errors import WikicError

LOCK_FILE = "lock"
HOLDER_FILE = "holder"


def _named_holder(cache_folder: Path) -> str:
    """Return who last took the lock. A killed run leaves its name behind, so it may no longer be held."""
    try:
        return (cache_folder / HOLDER_FILE).read_text("utf-8", errors="replace") or "just started"
    except OSError:
        return "just started"


def lock_holder(cache_folder: Path) -> str | None:
    """Return who holds the project's lock, if anyone does. This writes nothing and delays no one."""
    try:
        with closing(sqlite3.connect(f"{(cache_folder / LOCK_FILE).as_uri()}?mode=ro", uri=True, timeout=0)) as lock:
            lock.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return _named_holder(cache_folder) if error.sqlite_errorname == "SQLITE_BUSY" else None
    return None


@contextmanager
def exclusive(lock: Path, refusal: Callable[[], str]) -> Iterator[None]:
    """Hold a lock, or raise a `WikicError` with the message that `refusal` gives if another process has it.

    The lock is an exclusive transaction on an empty SQLite file. The system releases it when its process dies,
    workers do not inherit it, and it needs no further import.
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
    """Keep other writers out of the project, and tell them who is in their way."""
    holder, ignore = cache_folder / HOLDER_FILE, cache_folder / ".gitignore"

    def refusal() -> str:
        return f"another run holds this project's lock ({_named_holder(cache_folder)}); wait for it or stop it"

    with exclusive(cache_folder / LOCK_FILE, refusal):
        if not ignore.exists() or ignore.read_bytes() != b"*\n":
            ignore.write_bytes(b"*\n")
        holder.write_text(f"process {os.getpid()} on {platform.node()}, since {time.strftime('%H:%M:%S')}", "utf-8")
        try:
            yield
        finally:
            holder.unlink(missing_ok=True)
