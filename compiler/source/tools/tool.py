"""Defines what each tool's module provides, and reads the front matter that has a meaning only for other tools."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from msgspec import Struct

from compiler.problems import OverLimit
from compiler.source.dates import parse_date
from compiler.source.front_matter_syntax import BadFrontMatter, Pairs, read_pairs, split
from compiler.source.patterns import NotUnderstood

_YES = ("true", "yes", "on", "t", "1", "always")
_NO = ("false", "no", "off", "f", "0", "")
_MAY_HIDE = r"(?i)\b(cascade|headless|unlisted|render|expirydate|unpublishdate|draft)\b"


class ToolFrontMatter(Struct, frozen=True, omit_defaults=True):
    """The front matter that a tool's rules read, reduced to switches and dates.

    Keys are in lower case. A value that is neither a switch nor a date is kept only as `None`.
    """

    values: dict[str, bool | str | None] = {}  # a date is in ISO form, with a zone only if one was typed
    cascade: tuple["Cascade", ...] = ()
    is_unreadable: bool = False  # and might have hidden something


class Cascade(Struct, frozen=True):
    """Values that Hugo hands down to the pages which match the target."""

    target: dict[str, str]
    values: dict[str, bool | str | None]


def parse_tool_front_matter(text: str, keys: frozenset[str]) -> ToolFrontMatter:
    """Read the given keys from a note's front matter, which may also be in JSON, as Hugo allows."""
    import json

    raw = split(text).front_matter
    is_json = re.match(r'\s*\{\s*"', text) is not None
    try:
        fields = _lowered(json.JSONDecoder().raw_decode(text.lstrip())[0] if is_json else read_pairs(raw))
    except (BadFrontMatter, OverLimit, ValueError, RecursionError):
        return ToolFrontMatter(is_unreadable=re.search(_MAY_HIDE, text if is_json else raw.text) is not None)
    cascade = read_cascade(fields.get("cascade"), keys) if "cascade" in keys else ()
    return ToolFrontMatter(_values(fields, keys), cascade)


def read_cascade(value: object, keys: frozenset[str]) -> tuple[Cascade, ...]:
    """Read a `cascade`, which is one table or a list of them, and drop the entries that set none of the keys."""
    entries = value if isinstance(value, list) and not isinstance(value, Pairs) else [value]
    found = []
    for fields in map(_lowered, entries):
        target = _lowered(fields.get("target") or fields.get("_target"))
        if values := _values(fields, keys):
            found.append(Cascade({key: str(glob) for key, glob in target.items() if isinstance(glob, str)}, values))
    return tuple(found)


def _values(fields: dict[str, Any], keys: frozenset[str]) -> dict[str, bool | str | None]:
    values = {key: _switch_or_date(fields[key]) for key in sorted(fields.keys() & keys - {"cascade", "build"})}
    if "build" in keys and fields.keys() & {"build", "_build"}:
        # Of the build options, only whether the page is rendered matters.
        options = [_lowered(fields[key]) for key in ("build", "_build") if key in fields]
        values["build"] = all(_switch_or_date(each.get("render", True)) is True for each in options)
    return values


def _switch_or_date(value: object) -> bool | str | None:
    typed = "" if value is None else str(value).strip()
    if typed.lower() in _YES + _NO:
        return typed.lower() in _YES
    with suppress(ValueError):
        return datetime.fromisoformat(typed).isoformat()
    with suppress(ValueError):
        return parse_date(re.sub(r"(?<=\d{4}) [A-Z]{3,4}$", "", typed))  # Go prints a zone's name after its offset
    return None


def _lowered(value: object) -> dict[str, Any]:
    pairs: Iterable[tuple[Any, Any]] = value.items() if isinstance(value, dict) else ()
    return {str(key).lower(): item for key, item in (value if isinstance(value, Pairs) else pairs)}


class Source(NamedTuple):
    """One folder of pages, with the settings that a tool applies to it."""

    folder: Path
    settings: Mapping[str, Any]


class Notes(Protocol):
    """What a rule may ask about the notes. Paths start at the tool's own source folder."""

    @property
    def publishes_all(self) -> bool:
        """Return whether wikic.toml says `publish = "all"`."""

    @property
    def dialect(self) -> str | None:
        """Return the dialect that wikic.toml names, if it names one."""

    def exists(self, path: str) -> bool:
        """Return whether there is a file at this path that is not excluded."""

    def is_marked(self, path: str) -> bool:
        """Return whether a note says `publish: true`, in any tool's words."""

    def front_matter(self, path: str) -> ToolFrontMatter:
        """Return a note's values for the keys that the rules named."""

    def index_files(self, folder: str) -> dict[str, ToolFrontMatter]:
        """Return the front matter of each `index.*` and `_index.*` file in a folder, by its name in lower case."""

    def is_future(self, moment: datetime) -> bool:
        """Return whether a moment has yet to come."""


class Rules(Struct, frozen=True, tag=True, dict=True):
    """What a tool hides, as plain data, so that its digest changes when the rules do.

    Paths start at the tool's source folder. Each `hides` method returns the reason, or nothing for a public file.
    """

    lists_every_page: ClassVar[bool] = False  # if so, the rules fit only the revision that they come from
    has_themes: ClassVar[bool] = False  # if so, `share` and `hidden` in front matter are meant for them

    def hides_path(self, path: str, is_note: bool) -> str:
        """Return why any file is hidden by its path alone. A file that is hidden here is never read."""
        return ""

    def hides_by_place(self, path: str, notes: Notes) -> str:
        """Return why a note is hidden by its path, where its mark or the files around it have a say."""
        return ""

    def hides_by_front_matter(self, path: str, notes: Notes) -> str:
        """Return why a note is hidden by front matter. Unlike the other two, `content.include` does not lift this."""
        return ""

    def withholds_unmarked(self) -> bool:
        """Return whether the tool may leave out a note that it would publish if the note were marked."""
        return self.expects_marks()

    def selects(self, path: str) -> bool:
        """Return whether the tool's settings choose this note for publishing, so that it needs no mark."""
        return False

    def expects_marks(self) -> bool:
        """Return whether the tool publishes only marked notes, so that `wikic init` should choose the same."""
        return False

    def governs(self, folder: str) -> bool:
        """Return whether the rules are meant for a content folder that lies inside the tool's source folder."""
        return True

    def front_matter_keys(self) -> frozenset[str]:
        """Return the keys of front matter that the rules read, in lower case."""
        return frozenset()


class Reader(NamedTuple):
    """The functions that read a tool's settings. Each may raise `NotUnderstood`."""

    # Parses a settings file in the tool's project folder, and returns nothing if the file is another program's.
    read: Callable[[Path, Path], list[Source]]
    # Works out what the settings hide in one source folder.
    rules: Callable[[Source], Rules]
    # Picks the settings that bear on how Markdown is read, as `plain` data. They become the dialect's `options`.
    markdown: Callable[[Mapping[str, Any]], dict[str, Any]] = lambda _: {}


def is_future(date: str, zone: str, notes: Notes) -> bool:
    """Return whether an ISO date has yet to come. One without a zone is in the site's zone, or else in UTC."""
    moment = datetime.fromisoformat(date)
    if moment.tzinfo is None:
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

        try:
            moment = moment.replace(tzinfo=ZoneInfo(zone) if zone else UTC)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise NotUnderstood(f"the time zone `{zone}` is unknown") from None
    return notes.is_future(moment)


def date_in_name(path: str) -> str | None:
    """Return the date with which a file's name starts, if it does."""
    if match := re.match(r"(\d{4})-(\d\d?)-(\d\d?)", posixpath.basename(path)):
        with suppress(ValueError):
            return datetime(int(match[1]), int(match[2]), int(match[3])).isoformat()
    return None
