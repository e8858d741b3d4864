"""Tells whether a wiki that is kept in memory may be out of date, by the stamps of files and by the clock."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from compiler.engine.hashing import MISSING, stamp_to_keep, stamps_of
from compiler.source.stage import Sources
from compiler.source.tools.sites import TOOLS
from compiler.source.vault import SETTINGS_FILES

_SECONDS_KEPT, _TIMES_KEPT = 60, 20
_GIT_FILES = ("HEAD", "index", "config")


class FileStamps:
    """The stamps that some files have now. One that has changed since `since_ns` will never count as unchanged."""

    def __init__(self, files: Iterable[str | Path], since_ns: int | None = None) -> None:
        self.files = sorted(set(map(str, files)))
        self._stamps = stamps_of(self.files) if since_ns is None else [_stamp(file, since_ns) for file in self.files]

    def have_changed(self) -> bool:
        """Return whether any of the files has been written, made or removed."""
        return stamps_of(self.files) != self._stamps


def _stamp(file: str, since_ns: int) -> int:
    try:
        return stamp_to_keep(os.lstat(file), since_ns)
    except OSError:
        return MISSING


def expiry(began_ns: int) -> float:
    """Return until when to keep a wiki that has just been built, given when that began.

    The clock changes a wiki too, through `publish_at` and queries. So it lasts a minute or, where building is slow, so
    many times as long as that took.
    """
    return time.time() + max(_SECONDS_KEPT, _TIMES_KEPT * (time.time() - began_ns / 1e9))


def settings_around(sources: Sources) -> Iterator[Path]:
    """Yield the files, present or not, in which git, Obsidian and other tools keep what bears on the notes."""
    rules, git, vault = sources.rules, sources.checkout.git_folder, sources.vault.root
    yield from (folder / name for folder in rules.tool_folders for tool in TOOLS for name in tool.files)
    yield from (vault / ".obsidian" / name for name in SETTINGS_FILES) if vault else ()
    yield from (git / name for name in _GIT_FILES) if git else ()
    yield from rules.git.outer_files if rules.git else ()
