"""Brings the output folder in line with what the emitting steps made."""

import os
from collections.abc import Callable, Collection
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from compiler.engine.database import EVERYTHING, IndexSpec, Table
from compiler.engine.filesystem import FolderOnDisk, OtherSpellings
from compiler.engine.hashing import digest, digest_bytes, digest_file, digest_stream, shard_of, stamp
from compiler.engine.runner import Engine, OutputSink
from compiler.engine.step import Step
from compiler.errors import Incomplete, SourceChanged, WikicError, Withheld
from compiler.link.addresses import file_address, short_digest
from compiler.problems import Problem, Reporting
from compiler.site.output_folder import (
    OWNED_FILE,
    Delivered,
    OutputWriter,
    SiteFiles,
    is_inside,
    listed_source,
    read_owned,
    undelivered,
)
from compiler.site.stamps import Stamps

S = TypeVar("S")
I = TypeVar("I")  # noqa: E741

_DIGEST_SHARDS = 64


class Emitted(Reporting, gc=False, omit_defaults=True):
    """What is remembered of the files that a step made for one subject."""

    files: dict[str, str]  # digests by path


# Unlike the digests, the paths stay as they are when a page is edited.
PATHS: IndexSpec[Emitted, list[str]] = IndexSpec("paths", list[str], lambda _, made: {EVERYTHING: list(made.files)})
DIGESTS: IndexSpec[Emitted, dict[str, str]] = IndexSpec(
    "digests", dict[str, str], lambda subject, made: {shard_of(subject, _DIGEST_SHARDS): made.files}
)


def emitting_step(name: str, seconds_each: float = 0) -> Step[Emitted]:
    """Declare a step whose work makes files of the site."""
    return Step(name, Emitted, PATHS, DIGESTS, seconds_each=seconds_each)


class Output:
    """Decides which files of the site must be written or deleted. Without a writer, it only lists them."""

    def __init__(self, engine: Engine, stamps: Stamps, writer: OutputWriter | None) -> None:
        self.folder, self.stamps = stamps.folder, stamps
        self.written: list[str] = []
        self.deleted: list[str] = []
        self.former: dict[str, str] = {}  # by path, the last build's digest of each file that was made again
        self._engine, self._cache, self._writer = engine, engine.cache, writer
        self._disk = FolderOnDisk(self.folder)
        self._steps: dict[Step[Emitted], Callable[[Collection[str]], object]] = {}  # each with a way to redo subjects
        self._checked = stamps.checked
        self._owned: dict[str, str] | None = None
        self._possible_sources: list[str] = []  # the files and folders that attachments may have come from

    @property
    def files_written(self) -> int:
        """Return how many files of the output folder this run writes."""
        return len(self.written)

    def emit(
        self,
        step: Step[Emitted],
        subjects: list[str],
        gather: Callable[[str], I],
        work: Callable[[S, I], SiteFiles],
        *,
        settings: S,
        in_workers: bool = False,
    ) -> None:
        """Start a step whose work makes files. No two steps or subjects may make the same path."""

        def keep(subject: str, files: Delivered) -> Emitted:
            if before := self._engine.step_tables[step.name].get(subject):
                self.former |= before.files
            return Emitted({path: self._offer(path, subject, data) for path, data in files.items()})

        def start(redo: Collection[str]) -> None:
            sink = OutputSink(self._writer.create_new if self._writer else undelivered, Delivered, keep)
            self._engine.start(
                step, subjects, gather, work, settings=settings, redo=redo, sink=sink, in_workers=in_workers
            )

        self._steps[step] = start
        start(())

    def copy(
        self,
        step: Step[Emitted],
        subjects: list[str],
        locate: Callable[[str], Path],
        unseen: list[str],
    ) -> None:
        """Run a step that copies the public part of one attachment for each subject.

        `unseen` has the files and folders that the scan had a problem with, and whose attachments are no subjects.
        """
        self._possible_sources = [*subjects, *unseen]

        def copied(subject: str) -> Emitted:
            from compiler.attachments.public import open_public

            source, path = locate(subject), file_address(subject)
            writer = self._writer if self._copies_attachments() else None
            with ExitStack() as stack:
                try:
                    opened = stack.enter_context(open_public(source))
                except (OSError, Incomplete, Withheld) as error:  # the last only if it changed since it was inspected
                    self._engine.report_untracked_read()
                    cause = error.strerror if isinstance(error, OSError) else error
                    problem = Problem("unreadable", f"cannot read this file: {cause}", severity="error")
                    return Emitted({}, problems=[problem])
                value = writer.stage(opened) if writer else digest_stream(opened)
            if self._needs_writing(path, subject, value) and writer:
                self._checked[path] = writer.move_staged(path)
            return Emitted({path: value})

        self._steps[step] = lambda redo: self._engine.derive(step, subjects, copied, redo=redo)
        self._steps[step](())

    def finish(self, find_problems: Callable[[], list[Problem]]) -> None:
        """Restore what someone deleted or altered, and remove what no step makes any more.

        A file is spared if its source is unreadable. The build's problems say so, and most builds need not load them.
        """
        paths = self._digest_of_paths()
        doubtful, stamps = self.stamps.doubtful(), self.stamps
        if doubtful or paths != self._cache.load("output", "paths", str):
            wanted = self._restore(doubtful)
            unreadable = [problem for problem in find_problems() if problem.code == "unreadable"]
            spared = self._remove_all_but(wanted, lambda source: any(each.covers(source) for each in unreadable))
            if self._writer:
                self._writer.save_owned(wanted | spared)
            for path in stamps.saved.keys() - wanted.keys():
                del stamps.saved[path]
            stamps.accept(OWNED_FILE)
            self._cache.store("output", "paths", "" if spared else paths)
        stamps.save()

    def resume(self) -> None:
        """Forget what was written and seen of the folder, before the steps run again."""
        self.written, self.deleted, self.former, self._disk = [], [], {}, FolderOnDisk(self.folder)

    def note_sweep(self) -> None:
        """Record the paths' digest again, since a sweep of the cache stores the same paths in another form."""
        if self._cache.load("output", "paths", str):
            self._cache.store("output", "paths", self._digest_of_paths())

    def manifest(self) -> dict[str, str]:
        """Return the digest of each file of the site, by path."""
        manifest: dict[str, str] = {}
        for table in self._tables():
            digests = table.index(DIGESTS)
            for shard in digests.keys():
                for files in digests[shard].values():
                    manifest |= files
        return manifest

    def prepare(self, paths: Collection[str]) -> None:
        """Take note that these files may soon be read. The output folder has them all."""

    def file(self, path: str) -> Path:
        """Return where a file of the site is."""
        return Path(self._disk.file(path))

    def read(self, path: str, expected_digest: str) -> bytes:
        """Return a file of the site, which must still be as the build left it."""
        data = self.file(path).read_bytes()
        if digest_bytes(data) != expected_digest:
            raise SourceChanged(f"{self.folder / path} keeps changing during the run; run the command again")
        return data

    def owned(self) -> dict[str, str]:
        """Return the source of each file in the folder that wikic made."""
        if self._owned is None:
            self._owned = read_owned(self.folder)
            self._owned |= dict.fromkeys(self.stamps.saved.keys() - self._owned.keys() - {OWNED_FILE}, "")
        return self._owned

    def _tables(self) -> list[Table[Emitted]]:
        return [self._engine.finish(step) for step in self._steps]

    def _copies_attachments(self) -> bool:
        return True

    def _subjects(self, step: Step[Emitted]) -> dict[str, str]:
        """Return the subject of each path that a step makes."""
        paths_by_subject = self._engine.finish(step).index(PATHS)[EVERYTHING]
        return {path: subject for subject, paths in paths_by_subject.items() for path in paths}

    def _redo(self, step: Step[Emitted], subjects: Collection[str]) -> None:
        self._steps[step](subjects)
        self._engine.finish(step)

    def _digest_of_paths(self) -> str:
        return digest([table.index(PATHS).digest(EVERYTHING) for table in self._tables()])

    def _restore(self, doubtful: set[str]) -> dict[str, str]:
        """Make each wanted file again that is missing or altered, and return the source of every wanted path."""
        wanted: dict[str, str] = {}
        trusted = (self.stamps.saved.keys() - doubtful).union(self._checked, self.written)
        for step in self._steps:
            table, made = self._engine.finish(step), self._subjects(step)
            unsure = set(made).difference(trusted)
            if redo := {made[path] for path in unsure if not self._holds(path, table[made[path]].files[path])}:
                self._redo(step, redo)
            wanted |= made
        return wanted

    def _remove_all_but(self, wanted: dict[str, str], is_unreadable: Callable[[str], bool]) -> dict[str, str]:
        """Remove wikic's files that are no longer wanted, and return those that are spared."""
        self._owned = None  # workers have added to the list
        owned, spared, staying = self.owned(), {}, OtherSpellings(self._disk, wanted)
        unreadable = {short_digest(source) for source in self._possible_sources if is_unreadable(source)}
        for path in sorted(filter(is_inside, owned.keys() - wanted.keys())):
            source = listed_source(path, owned[path])
            if is_unreadable(source) or not unreadable.isdisjoint(source.split("/")):
                spared[path] = owned[path]
            elif not self._disk.is_linked(path.rpartition("/")[0]):
                self._discard(path, staying)
        return spared

    def _discard(self, path: str, staying: OtherSpellings) -> None:
        file = self._disk.file(path)
        is_file = os.path.lexists(file) and not os.path.isdir(file)
        if is_file:
            self.deleted.append(path)
        # A run that was cut short may have made no more than the file's folder.
        if self._writer and (is_file or self._disk.is_vacant(path)):
            self._writer.remove(path, staying)

    def _holds(self, path: str, expected_digest: str, size: int | None = None) -> bool:
        """Return whether the file at a path has this digest, and if so remember its stamp."""
        try:
            status = os.lstat(self._disk.file(path))
            if size not in (None, status.st_size) or digest_file(self._disk.file(path)) != expected_digest:
                return False
        except OSError:
            return False
        self._checked[path] = stamp(status)
        return True

    def _needs_writing(self, path: str, subject: str, wanted_digest: str, size: int | None = None) -> bool:
        """Return whether a file is missing or wrong. If so, record it as written, and as wikic's."""
        if self._disk.is_linked(folder := path.rpartition("/")[0]):
            raise WikicError(
                f"the way to {self.folder / folder} has a symbolic link that wikic did not make; remove it"
            )
        if self._holds(path, wanted_digest, size):
            return False
        exists = not self._disk.is_vacant(path)
        if not (exists and path in self.stamps.saved) and path not in self.owned():
            if exists and not OtherSpellings(self._disk, self.owned()).of(path):
                file = next(filter(os.path.lexists, (self.folder / path, *(self.folder / path).parents)))
                advice = "move it away, or choose another output folder"
                raise WikicError(f"{file} was not made by wikic, and is in its way; {advice}")
            self.owned()[path] = subject
            if self._writer:
                self._writer.add_owned({path: subject})
        self.written.append(path)
        return True

    def _offer(self, path: str, subject: str, data: bytes | tuple[str, int]) -> str:
        """Write a file unless it is right already or a worker has created it, and return its digest."""
        if isinstance(data, tuple):
            value, self._checked[path] = data
            self.written.append(path)
            return value
        value = digest_bytes(data)
        if self._needs_writing(path, subject, value, len(data)) and self._writer:
            self._checked[path] = self._writer.write(path, data)
        return value
