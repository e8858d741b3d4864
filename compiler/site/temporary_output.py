"""Stands in for the output folder in a publish that does without it."""

from collections.abc import Callable, Collection
from pathlib import Path

from compiler.problems import Problem
from compiler.site.output import Output


class TemporaryOutput(Output):
    """Knows the digest of every file of the site, but has only the files that changed or were asked for.

    They lie in a folder that ends with the run, so that no one can take them for the whole site.
    """

    _is_finished = False

    @property
    def files_written(self) -> int:
        return 0

    def finish(self, find_problems: Callable[[], list[Problem]]) -> None:
        """Wait for every step, and make no other file."""
        self._tables()
        self._is_finished = True

    def prepare(self, paths: Collection[str]) -> None:
        """Make those of these files that belong to the site and are not there yet."""
        if self._writer and (missing := set(filter(self._disk.is_vacant, paths))):
            for step in self._steps:
                if subjects := {subject for path, subject in self._subjects(step).items() if path in missing}:
                    self._redo(step, subjects)

    def file(self, path: str) -> Path:
        """Return where a file is, and make it if need be. For many files, `prepare` is far quicker."""
        self.prepare([path])
        return super().file(path)

    def _copies_attachments(self) -> bool:
        return self._is_finished  # a fresh clone has new stamps for all of them, and few need sending
