"""Reads from git's history when each note was created and last changed."""

import unicodedata
from collections.abc import Callable
from functools import cache, partial

from msgspec import Struct

from compiler.engine.database import EVERYTHING, Index, IndexSpec
from compiler.engine.encoding import compact
from compiler.engine.hashing import digest
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import WikicError
from compiler.git import Checkout
from compiler.source.formats import LINKED_FORMATS, Formats


class GitDates(Struct, frozen=True, array_like=True, gc=False):
    """When a note was first committed and last changed, as ISO times."""

    created: str
    updated: str
    origin: str  # a `note_origin`, which stays the same when the note is renamed


def note_origin(first_path: str, earlier_notes: int = 0) -> str:
    """Return a digest of a note's first path in the content folder, and of how many other notes began there before."""
    return digest(first_path, earlier_notes)


def _by_folded_path(_: str, dates: dict[str, GitDates]) -> dict[str, dict[str, GitDates]]:
    """Group the dates without letter case, since on a disk that ignores it git keeps a renamed note's old spelling."""
    groups: dict[str, dict[str, GitDates]] = {}
    for path, found in dates.items():
        groups.setdefault(path.casefold(), {})[path] = found
    return groups


_BY_PATH = IndexSpec("dates", dict[str, GitDates], _by_folded_path)
HISTORY = Step("history", dict[str, GitDates], _BY_PATH)


class History(Struct, frozen=True):
    """The dates of all notes that git knows."""

    _by_folded_path: Index[dict[str, GitDates]]

    def dates(self, path: str) -> GitDates | None:
        """Return when a note was first committed and last changed, if git knows."""
        spellings = self._by_folded_path[path.casefold()].get(EVERYTHING, {})
        return spellings.get(path) or next(iter(spellings.values()), None)


def start_history(engine: Engine, checkout: Checkout, formats: Formats) -> Callable[[], History]:
    """Return a function that runs the step that reads the dates, once. A first build has git start on them at once."""
    # In a shallow clone every file seems to date from the first commit that was fetched.
    commit = None if checkout.shallow else checkout.head
    folder = checkout.folder.relative_to(checkout.root).as_posix() if checkout.root else None
    prefix = "" if folder == "." else unicodedata.normalize("NFC", f"{folder}/")
    suffixes = (*formats.suffixes, *LINKED_FORMATS)
    head = engine.input("git head", commit, fingerprint=(commit, folder, suffixes))
    ahead = None
    if commit and engine.cache.is_empty():
        ahead = engine.call_ahead(partial(_log, checkout, commit, suffixes))

    def read(_: str) -> dict[str, GitDates]:
        if (latest := head.get()) is None:
            return {}
        past = None if engine.forces(HISTORY.name) else engine.cache.load("scan", "history", _Past)
        if not (past and (past.prefix, past.suffixes) == (prefix, suffixes) and past.leads_to(checkout)):
            past = _Past(prefix, suffixes)
        commits = f"{past.commit}..{latest}" if past.commit else latest
        past.add(latest, ahead() if ahead and not past.commit else _log(checkout, commits, suffixes))
        engine.cache.put("scan", "history", compact(past))
        return past.content_dates()

    return cache(lambda: History(engine.derive(HISTORY, [EVERYTHING], read).index(_BY_PATH)))


class _Past(Struct):
    """What git's history says of the notes up to one commit. It is cached, as a long history takes seconds to read."""

    prefix: str  # the content folder's path in the repository
    suffixes: tuple[str, ...]
    commit: str = ""
    dates: dict[str, GitDates] = {}  # by path in the repository
    begun: dict[str, int] = {}  # how many notes began at each path

    def leads_to(self, checkout: Checkout) -> bool:
        """Return whether the checkout only adds commits in a line. A merge can change git's account of earlier ones."""
        later = checkout.ask("rev-list", "--parents", f"{self.commit}..{checkout.head}")
        parents = [line.split()[1:] for line in (later or "").splitlines()]
        return parents[-1:] == [[self.commit]] and all(len(each) == 1 for each in parents)

    def add(self, commit: str, log: bytes) -> None:
        """Add git's account of the commits up to this one. A rename keeps a note's dates, unless its text changed."""
        fields = iter(log.decode().split("\0"))
        self.commit, dates, when = commit, self.dates, ""
        before: dict[str, GitDates | None] = {}  # what this commit replaced, since notes can swap names
        for field in fields:
            status = field.strip()
            if status.startswith("\x01"):
                when, before = status[1:].replace("Z", "+00:00"), {}
            elif status:
                old_path = next(fields)
                path = next(fields) if status[0] == "R" else old_path
                if old_path not in before:
                    before[old_path] = dates.pop(old_path, None)
                if status != "D":
                    before.setdefault(path, dates.get(path))
                    old = before[old_path] or self._begin(path.removeprefix(self.prefix), when)
                    dates[path] = old if status == "R100" else GitDates(old.created, when, old.origin)

    def content_dates(self) -> dict[str, GitDates]:
        """Return the dates of the notes in the content folder, by their paths there."""
        dates, prefix = self.dates, self.prefix
        inside = [path for path in dates if path[: len(prefix)].casefold() == prefix.casefold()]
        return {path[len(prefix) :]: dates[path] for path in sorted(inside, key=lambda path: path.startswith(prefix))}

    def _begin(self, path: str, when: str) -> GitDates:
        earlier_notes = self.begun.get(path, 0)
        self.begun[path] = earlier_notes + 1
        return GitDates(when, when, note_origin(path, earlier_notes))


def _log(checkout: Checkout, commits: str, suffixes: tuple[str, ...]) -> bytes:
    """Return git's account of what these commits did to notes, the oldest first."""
    # Each option that a user's git configuration could set otherwise is spelled out.
    options = ["-z", "--reverse", "--topo-order", "--name-status", "--find-renames", "-l5000", "--root"]
    options += ["--no-relative", "--no-color", "--no-show-signature", "--no-follow", "--format=%x01%aI"]
    # The whole repository's notes, or renaming the content folder would make every page new.
    # Git tries the last pattern first, on every file beside a changed one, so the commonest there halves its time.
    notes = [f":(top,icase)*{suffix}" for suffix in sorted(suffixes, key=lambda suffix: suffix == ".md")]
    log = checkout.ask("log", *options, commits, "--", *notes)
    if log is None:  # going on would strip every page of its dates
        raise WikicError(f"{checkout.root}: git cannot read the notes' history; `git log --name-status` says why")
    return unicodedata.normalize("NFC", log).encode()
