"""A folder on this machine, as a store."""

import os
from collections.abc import Collection
from pathlib import Path

from compiler.engine.hashing import digest_file
from compiler.errors import WikicError
from publishers.files.record import RECORD_FILE
from publishers.files.store import Change

_NOT_A_FILE = "not a plain file"  # equals no digest, so it counts as someone else's


class Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read_record(self) -> bytes | None:
        try:
            return (self._folder / RECORD_FILE).read_bytes()
        except FileNotFoundError:
            return None

    def digests(self, paths: Collection[str]) -> dict[str, str]:
        found = {}
        for path in paths:
            file = os.path.join(self._folder, path)
            if os.path.realpath(file) != os.path.normpath(file):
                raise WikicError(f"{file} lies behind a symbolic link, which wikic does not write through; remove it")
            if os.path.lexists(file):
                found[path] = digest_file(file) if os.path.isfile(file) else _NOT_A_FILE
        return found

    def apply(self, change: Change) -> None:
        from publishers.files.folder_writes import apply_change

        apply_change(self._folder, change, self.read_record)
