"""The values that queries compute with.

Null, booleans, numbers, text, lists and objects are Python's own. No value is changed once it is made.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple, TypeAlias

from msgspec import Struct

_NOTE_SUFFIXES = (".md", ".markdown", ".mdx")


class QueryError(Exception):
    """A query does not parse or cannot be run. The message quotes no value that was read from a note."""


class ParseError(QueryError):
    """A query is not written as its language wants."""


class Date(Struct, frozen=True):
    """A moment, in UTC unless it was written with an offset. Bases prints a date without `has_time` as a day."""

    moment: datetime
    has_time: bool = True


class Duration(NamedTuple):
    """A length of time in calendar units, which are kept apart because a month has no fixed length."""

    years: float = 0
    months: float = 0
    weeks: float = 0
    days: float = 0
    hours: float = 0
    minutes: float = 0
    seconds: float = 0
    milliseconds: float = 0


class Link(Struct, frozen=True):
    """A link within the wiki.

    `path` is the file's whole path if the link leads to a public file, and otherwise the target as it was written.
    `subpath` is empty, `#Heading` or `#^block`.
    """

    path: str
    subpath: str = ""
    display: str | None = None
    embed: bool = False
    written: str | None = None  # the whole target as it was written, which Bases prints


class ExternalLink(Struct, frozen=True):
    """A link to a URL, which is unchecked text."""

    url: str
    display: str | None = None


class File(Struct, frozen=True):
    """A public file, as a value of Bases. A result holds a link in its place."""

    path: str


class Image(Struct, frozen=True):
    """An image, given by a link within the wiki or by a URL, which is unchecked text."""

    source: Link | str


class Html(Struct, frozen=True):
    """HTML that a formula made, which is not sanitized."""

    text: str


class Icon(Struct, frozen=True):
    """An icon, given by its name in the Lucide set."""

    name: str


class Pattern(Struct, frozen=True):
    """A regular expression in JavaScript's syntax."""

    source: str
    flags: str = ""


class Tag(str):
    """A tag in Bases, which equals a text whatever its letter case and with or without `#`."""


Value: TypeAlias = (
    "bool | float | str | Date | Duration | Link | ExternalLink | File | Image | Html | Icon | Pattern"
    " | list[Value] | Mapping[str, Value] | Callable[..., Value] | None"
)

_TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    Tag: "string",
    list: "list",
    Date: "date",
    Duration: "duration",
    Link: "link",
    ExternalLink: "url",
    Image: "image",
    Html: "html",
    Icon: "icon",
    Pattern: "regexp",
}


def type_of(value: Value) -> str:
    """Return the name of a value's type."""
    if name := _TYPE_NAMES.get(type(value)):
        return name
    return "file" if isinstance(value, File) else "function" if callable(value) else "object"


def is_note(path: str) -> bool:
    """Return whether a file is a note, and not an attachment."""
    return path.lower().endswith(_NOTE_SUFFIXES)


def file_title(path: str) -> str:
    """Return a file's name, without the extension if it is a note."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] if is_note(name) else name
