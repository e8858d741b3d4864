"""Reads a note's dates, as people type them and as git's history has them.

Neither the locale nor the machine's time zone has a say.
"""

import re
import unicodedata
from datetime import UTC, date, datetime, time

from msgspec import Struct

from compiler.engine.database import EVERYTHING, Index, IndexSpec
from compiler.engine.hashing import digest
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.engine.store import compact
from compiler.errors import WikicError
from compiler.git import Checkout
from compiler.source.formats import LINKED_FORMATS, Formats

# How each month's name starts, in English, German, Dutch, French, Spanish, Portuguese, Italian and Russian.
_MONTH_NAMES = (
    "jan jän ene gen янв",
    "feb fév fev фев",
    "mar mär maa mrt мар",
    "apr avr abr апр",
    "may mai mei mag мая май",
    "jun juin giu июн",
    "jul juil lug июл",
    "aug aoû ago авг",
    "sep set сен",
    "oct okt out ott окт",
    "nov ноя",
    "dec dez déc dic дек",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |[^\W\d][\w-]*\.?, )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_NAMED_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[^\W\d]*\.?"
_YEAR = r"(?P<year>\d{4})"
_LATER_WEEKDAY = r"(?:[, -]*(?:\([^\W\d]+\)|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|星期.))?"
_CLOCK = r"(?P<clock>\d\d?(?P<colon>[:h-])\d\d(?:(?P=colon)\d\d)?(?:\.\d+)?|\d\d?(?= ?[ap]m)|\d{4}(?:\d\d)?)"
_ZONE = r"(?:z|utc|gmt)?(?P<zone>[+-][\d:]+)?(?: \([\w ]+\))?"
_TIME = rf"(?:(?:,?[ t_](?:at |- )?|(?<=^\d{{8}})){_CLOCK} ?(?P<half>[ap]m)? ?{_ZONE})?"
_SPELLINGS = (
    rf"{_YEAR}[-/._年년] ?(?P<month>\d\d?)[-/._月월] ?(?P<day>\d\d?)[日일.]?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY}[ -](?:de )?{_NAMED_MONTH},?[ -](?:de )?{_YEAR}",
    rf"{_NAMED_MONTH} {_DAY},? {_YEAR}",
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
    rf"(?P<day>\d\d?)(?P<either_order>[-/])(?P<month>\d\d?)[-/]{_YEAR}",
)
_UNIX_TIME = r"(1\d{9})(?:\d{3})?"  # in seconds or, as Dendron and Logseq write it, in milliseconds


def parse_date(typed: str) -> str:
    """Return an ISO date, or a date and time with its zone (UTC if none was typed), or raise `ValueError`."""
    text = " ".join(typed.lower().split())
    if unix_time := re.fullmatch(_UNIX_TIME, text):
        return datetime.fromtimestamp(int(unix_time[1]), UTC).isoformat()
    for spelling in _SPELLINGS:
        if match := re.fullmatch(_WEEKDAY + spelling + _LATER_WEEKDAY + _TIME, text):
            break
    else:
        raise ValueError(f"`{typed}` is not a date such as 2024-08-21")
    day, month = int(match["day"]), _MONTHS.get(match["month"]) or int(match["month"])
    if "either_order" in match.groupdict():
        if day != month and max(day, month) <= 12:
            raise ValueError(f"`{typed}` could have the day or the month first; write it as year-month-day")
        month, day = sorted((day, month))
    try:
        on = date(int(match["year"]), month, day)
        return (datetime.combine(on, _time(match)) if match["clock"] else on).isoformat()
    except ValueError:
        raise ValueError(f"`{typed}` is no day or time in the calendar") from None


def _time(match: re.Match[str]) -> time:
    hours, minutes, seconds = [*map(int, re.findall(r"\d\d?", match["clock"])), 0, 0][:3]
    if match["half"]:
        hours = hours % 12 + (12 if match["half"] == "pm" else 0)
    return time.fromisoformat(f"{hours:02}:{minutes:02}:{seconds:02}{match['zone'] or 'Z'}")


def moment(iso: str) -> datetime:
    """Return an ISO date as a time with a zone. A date alone stands for its first moment in UTC."""
    parsed = datetime.fromisoformat(iso)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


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


def read_git_dates(engine: Engine, checkout: Checkout, formats: Formats) -> Index[dict[str, GitDates]]:
    """Run the step that reads every note's dates from git's history, and return them by folded path."""
    # In a shallow clone every file seems to date from the first commit that was fetched.
    commit = None if checkout.shallow else checkout.head
    folder = checkout.folder.relative_to(checkout.root).as_posix() if checkout.root else None
    suffixes = (*formats.suffixes, *LINKED_FORMATS)
    head = engine.input("git head", commit, fingerprint=(commit, folder, suffixes))

    def read(_: str) -> dict[str, GitDates]:
        if (latest := head.get()) is None:
            return {}
        prefix = "" if folder == "." else unicodedata.normalize("NFC", f"{folder}/")
        history = None if engine.forces(HISTORY.name) else engine.cache.load("scan", "history", _History)
        if not (history and (history.prefix, history.suffixes) == (prefix, suffixes) and history.leads_to(checkout)):
            history = _History(prefix, suffixes)
        history.read_up_to(checkout, latest)
        engine.cache.put("scan", "history", compact(history))
        return history.content_dates()

    return engine.derive(HISTORY, [EVERYTHING], read).index(_BY_PATH)


class _History(Struct):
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

    def read_up_to(self, checkout: Checkout, commit: str) -> None:
        """Add the later commits, from one call. A rename keeps a note's dates, unless the text changed too."""
        fields = iter(_log(checkout, f"{self.commit}..{commit}" if self.commit else commit, self.suffixes))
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


def _log(checkout: Checkout, commits: str, suffixes: tuple[str, ...]) -> list[str]:
    """Return the fields of git's account of what these commits did to notes, the oldest first."""
    # Each option that a user's git configuration could set otherwise is spelled out.
    options = ["-z", "--reverse", "--topo-order", "--name-status", "--find-renames", "-l5000", "--root"]
    options += ["--no-relative", "--no-color", "--no-show-signature", "--no-follow", "--format=%x01%aI"]
    # The whole repository's notes, or renaming the content folder would make every page new.
    # Git tries the last pattern first, on every file beside a changed one, so the commonest there halves its time.
    notes = [f":(top,icase)*{suffix}" for suffix in sorted(suffixes, key=lambda suffix: suffix == ".md")]
    log = checkout.ask("log", *options, commits, "--", *notes)
    if log is None:  # going on would strip every page of its dates
        raise WikicError(f"{checkout.root}: git cannot read the notes' history; `git log --name-status` says why")
    return unicodedata.normalize("NFC", log).split("\0")
