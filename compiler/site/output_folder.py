"""The output folder on disk: which of its files are wikic's, and how they are written.

The list of the files that wikic made, each with the source that it was made for, lives in that folder and not in the
cache. So stale files are still removed, and other people's still spared, when the cache is gone. Each line of the list
is a JSON object; a build adds lines as it goes, its workers in files of their own, and leaves a single one.

The folder may be put on a server whole, so an attachment's source is listed only as digests: see `listed_source`.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, Self

import msgspec

from compiler.engine.filesystem import FolderOnDisk, OtherSpellings
from compiler.engine.hashing import digest_bytes, digest_stream, stamp
from compiler.link.addresses import FILES, folders_of, short_digest
from compiler.source.scan import OWN_FOLDER

OWNED_FILE = f"{OWN_FOLDER}/files"

_STAGED = f"{OWN_FOLDER}/staged"
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


SiteFiles = dict[str, bytes]  # by path in the output folder
Delivered = dict[str, bytes | tuple[str, int]]  # a file that a worker has created is only its digest and stamp


def read_owned(folder: Path) -> dict[str, str]:
    """Return the source of each file that the folder lists as wikic's."""
    owned: dict[str, str] = {}
    decoder = msgspec.json.Decoder(dict[str, str])
    for file in sorted(folder.glob(f"{OWNED_FILE}*")):
        for line in file.read_bytes().split(b"\n"):
            with suppress(msgspec.DecodeError, UnicodeDecodeError):  # a line that a crash cut short
                owned |= decoder.decode(line)
    return owned


def listed_source(path: str, source: str) -> str:
    """Return a file's source as the list has it. An attachment's folders have names that no public page need mention.

    Their digests are enough to tell whether the attachment lies in a folder that cannot be read.
    """
    if not path.startswith(FILES) or source.startswith("/"):  # no path of a source starts so
        return source
    return "".join(f"/{short_digest(part)}" for part in [*(f"{folder}/" for folder in folders_of(source)), source])


def is_inside(path: str) -> bool:
    """Return whether a path from a list that someone could have edited stays within its folder, and out of git's."""
    parts = path.lower().split("/")
    return not ({"", ".", "..", ".git"} & set(parts) or "\\" in path or ":" in parts[0] or "\0" in path)


class OutputWriter:
    """Makes every change to the output folder. It is used as a context manager."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._staged = folder / _STAGED
        self._main_process = os.getpid()

    @property
    def _disk(self) -> FolderOnDisk:
        return FolderOnDisk(self.folder)

    def __enter__(self) -> Self:
        self._staged.parent.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._staged.unlink(missing_ok=True)

    def add_owned(self, sources: Mapping[str, str]) -> None:
        """List paths as wikic's, each with its source. This comes before their files exist, in case of a crash."""
        # On Windows and on network drives, two processes that append to one file can overwrite each other's lines.
        suffix = "" if os.getpid() == self._main_process else f"-{os.getpid()}"
        if suffix:  # if this run is cut short, the next must see that the list has changed
            (self.folder / OWNED_FILE).touch()
        with open(self.folder / (OWNED_FILE + suffix), "ab") as file:
            file.write(b"\n" + _encode(sources))

    def save_owned(self, sources: Mapping[str, str]) -> None:
        """Replace the whole list of wikic's files."""
        listed, file = _encode(sources), self.folder / OWNED_FILE
        if not file.exists() or file.read_bytes() != listed:
            self.write(OWNED_FILE, listed)
        for workers_file in self.folder.glob(f"{OWNED_FILE}-*"):
            workers_file.unlink()

    def write(self, path: str, content: bytes) -> int:
        """Write a file, and return its stamp."""
        self._staged.write_bytes(content)
        return self.move_staged(path)

    def stage(self, source: BinaryIO) -> str:
        """Copy a stream to the staged file and return its digest, so that an attachment is read only once."""
        with self._staged.open("wb") as copy:
            return digest_stream(source, copy)

    def move_staged(self, path: str) -> int:
        """Put the staged file in place, and return its stamp."""
        self._disk.move(_STAGED, path)
        return _new_stamp(self._disk.file(path))

    def remove(self, path: str, staying: OtherSpellings) -> None:
        """Remove a file, and the folders that it leaves empty."""
        self._disk.remove(path, staying)

    def create_new(self, made: dict[str, SiteFiles]) -> dict[str, Delivered]:
        """Create those of each subject's files that do not exist yet, and hand back the others as they are.

        Creating files is much of a first build, and needs no knowledge of the folder, so this runs in the workers.
        """
        delivered, disk = undelivered(made), self._disk
        subjects = {path: subject for subject, files in made.items() for path in files}
        new = {path: subjects[path] for path in _vacant(disk, subjects)}
        if new:
            self.add_owned(new)
        for folder in dict.fromkeys(path.rpartition("/")[0] for path in new):
            disk.make_folder(folder)
        for path, subject in new.items():
            data = made[subject][path]
            with suppress(FileExistsError):
                delivered[subject][path] = digest_bytes(data), _create(disk.file(path), data)
        return delivered


def undelivered(made: dict[str, SiteFiles]) -> dict[str, Delivered]:
    """Hand back each subject's files with none of them created."""
    return {subject: dict(files) for subject, files in made.items()}


def _vacant(disk: FolderOnDisk, paths: Iterable[str]) -> Iterator[str]:
    is_missing = cache(disk.is_vacant)
    for path in paths:
        folder = path.rpartition("/")[0]
        if is_missing(folder):
            if not disk.is_linked(folder.rpartition("/")[0]):
                yield path
        elif disk.is_vacant(path) and not disk.is_linked(folder):
            yield path


def _encode(sources: Mapping[str, str]) -> bytes:
    return msgspec.json.encode({path: listed_source(path, source) for path, source in sources.items()})


def _create(file: str, data: bytes) -> int:
    """Write a file that must not exist yet, and return its stamp. A file object would take a seventh longer."""
    descriptor = os.open(file, _NEW_FILE, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        if os.utime in os.supports_fd:
            return _new_stamp(descriptor)
    finally:
        os.close(descriptor)
    return _new_stamp(file)


def _new_stamp(file: str | int) -> int:
    # The clock is finer than the file system's tick, so even a write within that tick changes the stamp.
    now = time.time_ns()
    os.utime(file, ns=(now, now))
    return stamp(os.stat(file))
