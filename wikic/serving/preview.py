"""What the latest build left to be served, and how that differs from what the builds before it left."""

import secrets
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from compiler.problems import Problem
from compiler.source.patterns import folders_above


class Whereabouts(Struct, frozen=True, dict=True):
    """Where the pages are, and what became of those that were somewhere else since the server started."""

    addresses: dict[str, str] = {}  # by source path
    former: dict[str, str] = {}  # by an address that no page has any more, the latest path of the note that had it
    private_because: dict[str, str] = {}  # by path, for those of these notes that are private now

    def after(self, addresses: dict[str, str], private_because: Callable[[str], str]) -> "Whereabouts":
        """Return the whereabouts after a build that gave the pages these addresses."""
        former = self.former
        if addresses != self.addresses:
            gone = [path for path in self.addresses.keys() - addresses.keys() if not private_because(path)]
            renamed, taken = _renames(gone, sorted(addresses.keys() - self.addresses.keys())), set(addresses.values())
            known = former | {address: path for path, address in self.addresses.items()}
            former = {address: renamed.get(path, path) for address, path in known.items() if address not in taken}
        reasons = {path: reason for path in former.values() if (reason := private_because(path))}
        return Whereabouts(addresses, former, reasons)

    @cached_property
    def paths(self) -> dict[str, str]:
        """Return the source path of the page at each address."""
        return {address: path for path, address in self.addresses.items()}

    def moved_to(self, address: str) -> str | None:
        """Return the new address of the page that was at this one."""
        return self.addresses.get(self.former.get(address, ""))


def _renames(gone: list[str], new: list[str]) -> dict[str, str]:
    """Pair the paths that went with those that came: one with one, or else by their file names and folders."""
    if len(gone) == len(new) == 1:
        return {gone[0]: new[0]}
    namesakes: dict[str, list[str]] = {}
    for path in new:
        namesakes.setdefault(path.rpartition("/")[2], []).append(path)
    return {path: _most_alike(path, same) for path in gone if (same := namesakes.get(path.rpartition("/")[2]))}


def _most_alike(path: str, others: list[str]) -> str:
    return max(others, key=lambda other: len(set(path.split("/")) & set(other.split("/"))))


class Outcome(Struct, frozen=True, dict=True):
    """What the latest build left to be served."""

    folder: Path
    base_path: str
    problems: list[Problem] = []
    new_problems: list[Problem] = []  # those that were not there when the server started, the latest first
    whereabouts: Whereabouts = Whereabouts()
    failure: str = ""  # why the last build stopped, if it did; the files are then those of the one before

    def problems_with(self, paths: list[str]) -> list[Problem]:
        """Return the problems with these files, and with the folders that hold them."""
        places = sorted({place for path in paths for place in (*folders_above(path), path)})
        return [problem for place in places for problem in self._by_path.get(place, ())]

    @cached_property
    def errors(self) -> list[Problem]:
        """Return those of the problems that are errors."""
        return [problem for problem in self.problems if problem.severity == "error"]

    @cached_property
    def distinct_problems(self) -> int:
        """Return how many different problems there are."""
        return len(set(self.problems))

    @cached_property
    def _by_path(self) -> dict[str, list[Problem]]:
        by_path: dict[str, list[Problem]] = {}
        for problem in self.problems:
            by_path.setdefault(problem.path, []).append(problem)
        return by_path


def problems_since(known: list[Problem], problems: list[Problem]) -> list[Problem]:
    """Return the problems that are not known. One that has only moved to another line is."""
    seen = {(each.path, each.message) for each in known}
    return [each for each in problems if (each.path, each.message) not in seen]


class Preview:
    """Shares the latest outcome with the server's threads, and through them with the open browser tabs."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.version = secrets.token_hex(8)  # no count, so that a tab notices a restarted server too
        self.assets_version = self.version  # changes with a style, script or image that some tab has loaded
        self._loaded: dict[Path, tuple[int, int] | None] = {}
        self._changed = threading.Condition()

    def note_loaded(self, asset: Path) -> None:
        """Remember that a tab has this file, which it will not ask for again unless it reloads."""
        with self._changed:
            self._loaded.setdefault(asset, _stamp(asset))

    def show(self, outcome: Outcome) -> None:
        """Have every open tab update its page."""
        with self._changed:
            version = secrets.token_hex(8)
            if any(_stamp(asset) != stamp for asset, stamp in self._loaded.items()):
                self.assets_version, self._loaded = version, {}
            self.outcome, self.version = outcome, version
            self._changed.notify_all()

    def fail(self, reason: str) -> None:
        """Keep serving the last files, and show why the build stopped."""
        self.show(replace(self.outcome, failure=reason))

    def version_after(self, known: str, seconds: float) -> str:
        """Wait up to `seconds` for a version other than `known`, and return the current one."""
        with self._changed:
            self._changed.wait_for(lambda: self.version != known, seconds)
            return self.version


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
