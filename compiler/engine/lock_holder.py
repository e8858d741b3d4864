"""Who holds a project's lock. Finding out writes nothing, and holds no one up."""

import sqlite3
from contextlib import closing
from pathlib import Path

LOCK_FILE = "lock"
HOLDER_FILE = "holder"


def named_holder(cache_folder: Path) -> str:
    """A killed run leaves its name behind, so this means something only while the lock is held."""
    try:
        return (cache_folder / HOLDER_FILE).read_text(errors="replace") or "just started"
    except OSError:
        return "just started"


def lock_holder(cache_folder: Path) -> str | None:
    try:
        with closing(sqlite3.connect(f"{(cache_folder / LOCK_FILE).as_uri()}?mode=ro", uri=True, timeout=0)) as lock:
            lock.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return named_holder(cache_folder) if error.sqlite_errorname == "SQLITE_BUSY" else None
    return None
