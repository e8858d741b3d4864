"""The latest build, as the server's threads and the open browser tabs see it."""

import secrets
import threading
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from compiler.problems import Problem


class Outcome(Struct, frozen=True):
    folder: Path
    base_path: str
    problems: list[Problem] = []
    addresses: dict[str, str] = {}  # of the pages that have a problem, by source path
    failure: str = ""  # why the last build stopped, if it did; the files are then those of the one before


class Preview:
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.version = secrets.token_hex(8)  # no count, so that a tab notices a restarted server too
        self._changed = threading.Condition()

    def show(self, outcome: Outcome) -> None:
        """Has every open tab load its page again."""
        with self._changed:
            self.outcome, self.version = outcome, secrets.token_hex(8)
            self._changed.notify_all()

    def fail(self, reason: str) -> None:
        self.show(replace(self.outcome, failure=reason))

    def version_after(self, known: str, seconds: float) -> str:
        """Waits for another version, but no longer than this."""
        with self._changed:
            self._changed.wait_for(lambda: self.version != known, seconds)
            return self.version
