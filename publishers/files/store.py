"""What a place that holds files must offer, and the simplest such place, a folder on this machine."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from compiler.engine.disk import exclusive
from compiler.engine.filesystem import FolderOnDisk, OtherSpellings
from compiler.engine.hashing import digest_file
from compiler.errors import SettingsError
from compiler.source.scan import OWN_FOLDER
from publishers.content import Content, opened
from publishers.files.record import RECORD_FILE, ExpectedRecord, Record
from publishers.lease import Lease
from publishers.planner.adapter import ConcurrentPublish

OBSTRUCTED = "obstructed"  # in place of a digest: a folder is at the path, or something else where it needs a folder


@dataclass(frozen=True)
class Contents:
    """The files that should be there."""

    files: dict[str, str]  # digests by path
    read: Callable[[str], Content]
    prepare: Callable[[Collection[str]], None]  # to call with the files that may be read, so that they are made at once


@dataclass(frozen=True)
class Change:
    """What a store is to write and delete."""

    stored_record: bytes | None  # if the store's differs by now, another run got there first
    lease: Lease | None  # the one in that record
    interim: Record  # to leave while writing, where writes are not atomic
    record: Record
    wanted: Contents
    assets: list[str]  # written first, since pages need them
    pages: list[str]
    deletions: list[str]
    confirm: Callable[[], None]  # to call once no other run can be writing
    advance: Callable[[int], None]

    @property
    def writes(self) -> list[str]:
        """Return the paths to write, in order."""
        return self.assets + self.pages


class Store(ABC):
    """A place that holds files."""

    is_atomic = False  # a change lands whole, or not at all
    largest_file: int | None = None  # in bytes
    commit: str | None = None  # on a git branch, the one that was last read or made

    @abstractmethod
    def read_record(self, expected: Callable[[], ExpectedRecord | None]) -> bytes | None:
        """Return the bytes of the record, or None if there is none. `expected` may spare downloading it."""

    @abstractmethod
    def digests(self, paths: Collection[str], record: Record, wanted: Contents) -> dict[str, str]:
        """Return the digest of each given path that exists, or `OBSTRUCTED`.

        A file that matches neither the record nor the wanted contents may get any text in place of its digest.
        """

    @abstractmethod
    def paths(self) -> Collection[str]:
        """Return the path of every file that is there, whoever made it."""

    @abstractmethod
    def write(self, change: Change) -> tuple[Record, bytes]:
        """Make the change, and return the record as it was written, with its bytes."""

    def history(self) -> str | None:
        """Describe where a file can still be found after it is deleted, if anywhere."""
        return None


class Folder(Store):
    """A folder on this machine. The interim record is written first, under a lock, and the final one last."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read_record(self, expected: Callable[[], ExpectedRecord | None]) -> bytes | None:
        return self._record()

    def digests(self, paths: Collection[str], record: Record, wanted: Contents) -> dict[str, str]:
        disk = FolderOnDisk(self.folder)
        published = OtherSpellings(disk, record.files)  # a file of wikic's is not also at its path in other letters
        found = ((path, _digest(disk, path)) for path in paths if path in record.files or not published.of(path))
        return {path: digest for path, digest in found if digest}

    def paths(self) -> Collection[str]:
        files = (Path(folder, name) for folder, _, names in os.walk(self.folder) for name in names)
        return [file.relative_to(self.folder).as_posix() for file in files if os.access(file, os.R_OK)]

    def write(self, change: Change) -> tuple[Record, bytes]:
        folder, disk, staged = self.folder, FolderOnDisk(self.folder), f"{OWN_FOLDER}/staged"
        staying = OtherSpellings(disk, change.wanted.files)

        def write(path: str, content: Content) -> None:
            with opened(content) as source, (folder / staged).open("wb") as copy:
                shutil.copyfileobj(source, copy)
            disk.move(staged, path)

        with exclusive(folder / OWN_FOLDER / "lock", lambda: "another run is publishing there; wait for it to end"):
            if self._record() != change.stored_record:
                raise ConcurrentPublish
            change.confirm()
            write(RECORD_FILE, change.interim.encode())
            for path in change.writes:
                write(path, change.wanted.read(path))
                change.advance(1)
            for path in change.deletions:
                disk.remove(path, staying)
                change.advance(1)
            write(RECORD_FILE, data := change.record.encode())
        return change.record, data

    def _record(self) -> bytes | None:
        try:
            return (self.folder / RECORD_FILE).read_bytes()
        except (FileNotFoundError, NotADirectoryError):  # Windows does not tell these apart
            if not any(map(Path.is_file, (self.folder / RECORD_FILE).parents)):
                return None
            raise SettingsError(f"a file is in the way of the folder {self.folder}; move it, or correct url") from None


def _digest(disk: FolderOnDisk, path: str) -> str | None:
    if disk.is_linked(path):
        return OBSTRUCTED
    if os.path.isfile(file := disk.file(path)):
        return digest_file(file)
    return None if disk.is_vacant(path) else OBSTRUCTED
