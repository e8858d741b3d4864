"""A folder on this machine."""

import os
from collections.abc import Collection
from pathlib import Path

from compiler.engine.hashing import digest_file
from publishers.files.logged import Logged
from publishers.files.record import RECORD_FILE, Record
from publishers.files.store import OBSTRUCTED, Contents, Store


class Folder(Store):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read_record(self, logged: Logged | None = None) -> bytes | None:
        try:
            return (self.folder / RECORD_FILE).read_bytes()
        except FileNotFoundError:
            return None

    def digests(self, paths: Collection[str], record: Record, wanted: Contents) -> dict[str, str]:
        found = ((path, self._digest(os.path.normpath(self.folder / path))) for path in paths)
        return {path: digest for path, digest in found if digest}

    def _digest(self, file: str) -> str | None:
        if os.path.realpath(file) != file:  # a symbolic link may lead anywhere
            return OBSTRUCTED
        try:
            return digest_file(file)
        except FileNotFoundError:
            return None
        except (IsADirectoryError, NotADirectoryError):
            return OBSTRUCTED
