"""The JSON Lines files of the log and the answers, each a header that names the format and then entries.

No file is ever reopened for writing, so two copies of a folder merge without conflict.
"""

import os
import time
from pathlib import Path
from typing import TypeVar

import msgspec

from compiler.errors import WikicError

H = TypeVar("H")
T = TypeVar("T")

SUFFIX = ".jsonl"


class Versioned(msgspec.Struct):
    """What every header has."""

    format: int


def list_files(folder: Path) -> dict[str, os.stat_result]:
    """Return the status of each JSON Lines file in the folder, sorted by name."""
    if not folder.is_dir():
        return {}
    with os.scandir(folder) as entries:
        # On disks that are not its own, macOS keeps each file's attributes beside it, in `._NAME`.
        own = (entry for entry in entries if entry.name.endswith(SUFFIX) and not entry.name.startswith("."))
        return dict(sorted((entry.name, os.stat(entry)) for entry in own))


def refuse_newer(data: bytes, what: object, newest: int) -> None:
    """Raise if the data names a later format than `newest`, the last one that this wikic can read."""
    version = msgspec.json.decode(data, type=Versioned).format
    if version > newest:
        raise WikicError(f"{what} has format {version}, which a newer wikic wrote; upgrade wikic")


def read_file(file: Path, header: type[H], entry: type[T], newest: int) -> tuple[H | None, list[T]]:
    """Return the header and the entries of the file at a path, as `decode_lines` does."""
    return decode_lines(file.read_bytes(), file, header, entry, newest)


def decode_lines(data: bytes, file: object, header: type[H], entry: type[T], newest: int) -> tuple[H | None, list[T]]:
    """Return a file's header and entries. `file` is for messages.

    A last line that a crash cut short is left out. Any other damage is an error, and never counts as an absence.
    """
    lines = data.split(b"\n")
    decoder = msgspec.json.Decoder(entry)
    first: H | None = None
    entries: list[T] = []
    for number, line in enumerate(lines, 1):
        try:
            if number == 1:
                refuse_newer(line, file, newest)
                first = msgspec.json.decode(line, type=header)
            elif line.strip():
                entries.append(decoder.decode(line))
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            conflict = line.startswith((b"<<<<<<<", b"=======", b">>>>>>>"))
            is_torn = number == len(lines) and line[:1] in b"{\0"  # a power cut can leave NULs
            if not is_torn:
                cause = "a git conflict marker" if conflict else str(error)
                raise WikicError(f"{file}:{number}: damaged ({cause}); restore the file from git or a backup") from None
    return first, entries


def new_name() -> str:
    """Return a file name, without its suffix, that no other run has and that sorts by time."""
    return f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(4).hex()}"


def write_new_file(folder: Path, data: bytes) -> None:
    """Write whole lines to a file with a new name. They outlive a power cut once this returns."""
    with (folder / f"{new_name()}{SUFFIX}").open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


class LineWriter:
    """Creates a file with a header, and appends entries to it."""

    def __init__(self, folder: Path, name: str, header: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{name}{SUFFIX}"
        self.size = 0
        self._file = self.path.open("xb", buffering=0)
        self._torn = False
        self.append(header)

    def append(self, *entries: object) -> None:
        """Write a line for each entry. The lines outlive this process once this returns."""
        if self._torn:
            raise OSError(f"an earlier write to {self.path} failed")
        # Only a file's last line may be incomplete, so nothing follows a write that failed part-way.
        self._torn = True
        data = memoryview(msgspec.json.Encoder().encode_lines(entries))
        self.size += len(data)
        while data:
            data = data[self._file.write(data) :]
        self._torn = False

    def sync(self) -> None:
        """Make the lines so far outlive a power cut."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        """Sync and close the file."""
        with self._file:
            self.sync()
