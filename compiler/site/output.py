"""Brings the output folder in line with what the emitting steps made. This class only counts what that would take."""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from compiler.engine.hashing import UNSTAMPED, digest, digest_bytes, digest_file, digest_stream, stamp
from compiler.engine.ledger import EVERYTHING, Grouping, Table
from compiler.engine.runner import Engine
from compiler.engine.step import REHASH, Step
from compiler.errors import SourceChanged, WikicError
from compiler.problems import Problem, Reporting
from compiler.source.scan import OWN_FOLDER

S = TypeVar("S")
I = TypeVar("I")  # noqa: E741

# Each file that wikic made here, with the source it was made for. It lives here, not in the cache, so that
# stale files are still removed, and other people's still spared, when the cache is gone.
OWNED_FILE = f"{OWN_FOLDER}/files"

_MISSING = -1  # no stamp is this, since no hash in Python is

Files = dict[str, bytes]  # by path in the output folder


class Emitted(Reporting, gc=False, omit_defaults=True):
    files: dict[str, str]  # digests by path


# Unlike the digests, the paths stay as they are when a page is edited.
PATHS: Grouping[Emitted, list[str]] = Grouping("paths", list[str], lambda _, made: {EVERYTHING: list(made.files)})
DIGESTS: Grouping[Emitted, dict[str, str]] = Grouping("digests", dict[str, str], lambda _, m: {EVERYTHING: m.files})


def emitting_step(name: str) -> Step[Emitted]:
    return Step(name, Emitted, PATHS, DIGESTS)


class _Memory(msgspec.Struct, array_like=True):
    folder: str
    paths: str = ""  # a digest of which step made which paths
    stamps: dict[str, int] = {}  # of the files that were right at the end of the last build


class Output:
    def __init__(self, engine: Engine, folder: Path) -> None:
        self.folder = folder
        self.written: list[str] = []
        self.deleted: list[str] = []
        self._engine = engine
        self._prefix = os.path.join(folder, "")
        self._steps: list[tuple[Table[Emitted], Callable[[Collection[str]], object]]] = []
        self._checked: dict[str, int] = {}  # the stamps of the files that this run has found or made right
        self._owned: dict[str, str] | None = None
        memory = engine.cache.load("output", "memory", _Memory)
        self._memory = memory if memory and memory.folder == str(folder) else _Memory(str(folder))
        if engine.forces(REHASH):
            self._memory.stamps = dict.fromkeys(self._memory.stamps, UNSTAMPED)
        if memory is not self._memory:
            engine.cache.put("output", "memory", None)

    def emit(
        self,
        step: Step[Emitted],
        subjects: list[str],
        gather: Callable[[str], I],
        work: Callable[[S, I], Files],
        *,
        settings: S,
    ) -> None:
        """Runs a step whose work makes files. No two steps or subjects may make the same path."""

        def keep(subject: str, files: Files) -> Emitted:
            return Emitted({path: self._offer(path, subject, data) for path, data in files.items()})

        def run(redo: Collection[str]) -> Table[Emitted]:
            return self._engine.run_and_keep(step, subjects, gather, work, keep, settings=settings, redo=redo)

        self._steps.append((run(()), run))

    def copy(self, step: Step[Emitted], subjects: list[str], locate: Callable[[str], tuple[Path, str]]) -> None:
        """Runs a step that copies one file for each subject, without holding it in memory."""

        def copied(subject: str) -> Emitted:
            source, path = locate(subject)
            try:
                opened = source.open("rb")
            except OSError as error:
                self._engine.recheck()
                problem = Problem("unreadable", f"cannot read this file: {error.strerror}", severity="error")
                return Emitted({}, problems=[problem])
            with opened:
                value, staged = self._stage(opened)
            if self._needs_writing(path, subject, value):
                self._checked[path] = self._write(path, staged)
            return Emitted({path: value})

        def run(redo: Collection[str]) -> Table[Emitted]:
            return self._engine.derive(step, subjects, copied, redo=redo)

        self._steps.append((run(()), run))

    def finish(self, is_unreadable: Callable[[str], bool]) -> None:
        """Restores what someone deleted or altered, and removes what no step makes any more."""
        memory, checked = self._memory, self._checked
        paths = digest([table.groups(PATHS).digest(EVERYTHING) for table, _ in self._steps])
        doubtful = {path for path, was in memory.stamps.items() if self._stamp(path) != was and path not in checked}
        if doubtful or paths != memory.paths:
            wanted = self._restore(doubtful)
            stale = {path: source for path, source in self.owned().items() if path not in wanted}
            spared = {path: source for path, source in stale.items() if is_unreadable(source)}
            for path in stale.keys() - spared.keys():
                if os.path.lexists(self._prefix + path) and not os.path.isdir(self._prefix + path):
                    self.deleted.append(path)
                    self._remove(path)
            self._save_owned(wanted | spared)
            memory.stamps = {path: checked.get(path) or memory.stamps.get(path, 0) for path in wanted}
            memory.stamps[OWNED_FILE] = self._stamp(OWNED_FILE)
            memory.paths = "" if spared else paths
        elif checked:
            memory.stamps |= checked
        else:
            return
        self._engine.cache.store("output", "memory", memory)

    def manifest(self) -> dict[str, str]:
        """The digest of each file of the site, by path."""
        groups = [table.groups(DIGESTS)[EVERYTHING] for table, _ in self._steps]
        return {path: value for group in groups for files in group.values() for path, value in files.items()}

    def read(self, path: str, expected_digest: str) -> bytes:
        data = (self.folder / path).read_bytes()
        if digest_bytes(data) != expected_digest:
            raise SourceChanged(f"{self.folder / path} keeps changing during the run; run the command again")
        return data

    def owned(self) -> dict[str, str]:
        if self._owned is None:
            self._owned = dict.fromkeys(self._memory.stamps.keys() - {OWNED_FILE}, "")
            decoder = msgspec.json.Decoder(tuple[str, str])
            with suppress(FileNotFoundError):
                for line in (self.folder / OWNED_FILE).read_bytes().splitlines():
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):  # a line that a crash cut short
                        path, source = decoder.decode(line)
                        if is_inside(path):
                            self._owned[path] = source
        return self._owned

    def _restore(self, doubtful: set[str]) -> dict[str, str]:
        """Returns the source of every wanted path."""
        wanted: dict[str, str] = {}
        trusted = (self._memory.stamps.keys() - doubtful) | self._checked.keys()
        for table, run in self._steps:
            redo = set()
            for subject, paths in table.groups(PATHS)[EVERYTHING].items():
                for path in paths:
                    wanted[path] = subject
                    if path not in trusted and not self._holds(path, table[subject].files[path]):
                        redo.add(subject)
            if redo:
                run(redo)
        return wanted

    def _stamp(self, path: str) -> int:
        try:
            return stamp(os.lstat(self._prefix + path))
        except OSError:
            return _MISSING

    def _holds(self, path: str, expected_digest: str) -> bool:
        try:
            file_stamp = stamp(os.lstat(self._prefix + path))
            if digest_file(self._prefix + path) != expected_digest:
                return False
        except OSError:
            return False
        self._checked[path] = file_stamp
        return True

    def _needs_writing(self, path: str, subject: str, wanted_digest: str) -> bool:
        exists = os.path.lexists(self._prefix + path)
        if exists and self._holds(path, wanted_digest):
            return False
        if not (exists and path in self._memory.stamps) and path not in self.owned():
            if exists:
                cure = "move it away, or choose another output folder"
                raise WikicError(f"{self.folder / path} was not made by wikic, and is in its way; {cure}")
            self.owned()[path] = subject
            self._claim(path, subject)
        self.written.append(path)
        return True

    def _offer(self, path: str, subject: str, data: bytes) -> str:
        value = digest_bytes(data)
        if self._needs_writing(path, subject, value):
            self._checked[path] = self._write(path, data)
        return value

    def _stage(self, source: BinaryIO) -> tuple[str, Path]:
        """Reads a file once, for both its digest and a copy that can be moved into place."""
        return digest_stream(source), Path()

    def _claim(self, path: str, subject: str) -> None:
        """Notes that a path is wikic's, before the file exists."""

    def _write(self, path: str, content: bytes | Path) -> int:
        """Returns the new file's stamp."""
        return 0

    def _remove(self, path: str) -> None: ...

    def _save_owned(self, owned: Mapping[str, str]) -> None: ...


def is_inside(path: str) -> bool:
    """Whether a path from a list that someone could have edited stays within its folder, and out of git's."""
    parts = path.lower().split("/")
    return not ({"", ".", "..", ".git"} & set(parts) or "\\" in path or ":" in parts[0] or "\0" in path)
