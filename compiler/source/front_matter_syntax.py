"""Splits front matter from a note, and reads its YAML or TOML with every value left as it was typed.

A general library would turn the title 1.10 into a number, drop a repeated `draft` key, and publish front matter that
is never closed as text.
"""

import re
from bisect import bisect
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec import Struct

from compiler.patterns import deferred
from compiler.problems import OverLimit
from compiler.source.public_text import private_spans, public_text, with_private_parts_closed
from compiler.words import lower

# Left for `re` to compile when first needed, which in an unchanged build is never.
_PRIVACY_KEYS = (
    r"privat|privacy|public|shared?|visibility|access|pass(?:word|phrase)|encrypt(?:ed)?|classification"
    r"|confidential(?:ity)?|secret|sensitiv(?:e|ity)|internal|hidden|\w+draw-\w+"
)
PRIVACY_WORDS = rf"(?i)draft|publish|private|\b(?:{_PRIVACY_KEYS})\W{{0,3}}[:=]"
_OPENING = r"\s*+(-{3,}+|\+\+\+)(?:yaml)?[^\S\n]*\n"
_CLOSING = {"-": r"\n((?:-{3,}|\.\.\.)[^\S\n]*(?:\n|\Z))", "+": r"\n(\+\+\+[^\S\n]*(?:\n|\Z))"}
LINE_WITH_KEY = r"""(?:\{|["']?\w[\w .-]{0,40}+["']?[ \t]*[:=](?!//))"""
_ANY_KEY = r"(?m)^[ \t]*+\w[\w-]*+[ \t]*:(?!//)"
_LINES_LIKE_YAML = rf"\s*+(?:#.*\n\s*+)*+{LINE_WITH_KEY}.*\n?(?:(?:{LINE_WITH_KEY}|[ \t]++\S|- ).*\n?)*+"

_MAX_CHARACTERS = 250_000
_MAX_DEPTH = 30
_MAX_VALUES = 50_000  # with every alias expanded

_NULLS = ("~", "null", "Null", "NULL")
_YAML_COMMENT = deferred(r"[ \t]++#.*")
_REST_OF_LINE = deferred(r".*")


class RawFrontMatter(Struct, frozen=True, gc=False):
    """The text of front matter, without the lines that open and close it."""

    text: str = ""
    toml: bool = False
    is_closed: bool = True
    first_line: int = 2


class Parts(Struct, frozen=True, gc=False):
    """A note's text, split in two."""

    front_matter: RawFrontMatter
    body: str
    lines_above_body: int = 0


def split(text: str) -> Parts:
    """Split a note's front matter from its body. An opening rule stays in the body, unless privacy is mentioned."""
    opening = re.match(_OPENING, text)
    if not opening:
        return Parts(RawFrontMatter(), text)
    start, marker = opening.end(), opening[1][0]
    closing = re.compile(_CLOSING[marker]).search(text, start - 1)
    # If nothing says where the front matter ends, all that follows may speak for it.
    front_matter = text[start : closing.start(1) if closing else None]
    if closing:
        end = closing.end() if _is_front_matter(front_matter) else 0
    elif keys := re.match(_LINES_LIKE_YAML, front_matter):
        end = start + keys.end()
    else:
        end = start if re.search(PRIVACY_WORDS, front_matter.lstrip().partition("\n\n")[0]) else 0
    if not end:
        return Parts(RawFrontMatter(), text)
    raw = RawFrontMatter(front_matter, marker == "+", bool(closing), text.count("\n", 0, start) + 1)
    return Parts(raw, text[end:], text.count("\n", 0, end))


def _is_front_matter(between_rules: str) -> bool:
    """Return False for prose that merely stands between two rules, which starts with an empty line and has no key."""
    if between_rules.partition("\n")[0].strip() or not between_rules.strip():
        return True
    if re.match(_LINES_LIKE_YAML, between_rules):
        return True
    return bool(re.search(_ANY_KEY, between_rules) or re.search(PRIVACY_WORDS, between_rules))


class Pairs(list[tuple[str, Any]]):
    """A mapping that keeps repeated keys."""


class Scalar(str):
    """A value as it was typed, which knows its line."""

    line = 0  # within the front matter
    is_plain = True  # it has no quotes, so it may stand for a number, a boolean or null


class BadFrontMatter(Exception):
    """Front matter cannot be read. `line` counts from its start."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.line = line


def read_pairs(front_matter: RawFrontMatter) -> Pairs:
    """Return the keys and values of front matter, or raise `BadFrontMatter` or `OverLimit`."""
    if not front_matter.is_closed:
        raise BadFrontMatter("it is never closed", line=-1)  # which is the line that opens it
    if len(front_matter.text) > _MAX_CHARACTERS:
        raise OverLimit(f"the front matter is longer than {_MAX_CHARACTERS:,} characters")
    if not front_matter.text:
        return Pairs()
    try:
        value = _load_toml(front_matter.text) if front_matter.toml else _load_yaml(front_matter.text)
    except RecursionError:
        raise _too_deep() from None
    if value and not isinstance(value, Pairs):
        raise BadFrontMatter("it is not a list of `key: value` lines")
    return value or Pairs()


@lru_cache(maxsize=4096)  # a wiki has few keys, and each stands in many notes
def fold_key(key: str) -> str:
    """Return a key without the letter case, spaces, hyphens and underscores in which its spellings differ."""
    return re.sub(r"[-_\s\u200b-\u200f\u2060\ufeff]", "", lower(key)).casefold()


def _too_deep() -> OverLimit:
    return OverLimit(f"the front matter nests deeper than {_MAX_DEPTH} levels")


def _load_toml(text: str) -> Any:
    import tomllib

    try:
        return _from_toml(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise BadFrontMatter(str(error).splitlines()[0]) from None


def _from_toml(value: object, depth: int = 0) -> Any:
    if depth > _MAX_DEPTH:
        raise _too_deep()
    if isinstance(value, dict):
        return Pairs((key, _from_toml(item, depth + 1)) for key, item in value.items())
    if isinstance(value, list):
        return [_from_toml(item, depth + 1) for item in value]
    return value if isinstance(value, str) else Scalar(str(value).lower() if isinstance(value, bool) else value)


def _load_yaml(text: str) -> Any:
    import yaml

    try:
        return _YamlValues(text, yaml.CBaseLoader(text).get_event).document()
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and can meet its own limit first
            raise _too_deep() from None
        raise BadFrontMatter(str(error.problem), error.problem_mark.line if error.problem_mark else 0) from None
    except yaml.YAMLError as error:
        raise BadFrontMatter(str(error).splitlines()[0]) from None


class _YamlValues:
    """Builds values straight from the YAML parser's events, and so can stop at a limit.

    PyYAML's own types would turn the titles 1.10, 010 and No into 1.1, 8 and False.
    """

    def __init__(self, text: str, next_event: Callable[[], Any]) -> None:
        self._text, self._next_event = text, next_event
        self._size = 0
        self._anchored: dict[str, tuple[Any, int]] = {}  # each value with its size
        self._unquoted_starts: list[int] = []

    def document(self) -> Any:
        events = iter(self._next_event, None)
        documents = [self._value(next(events), 1) for event in events if _kind(event) == "DocumentStartEvent"]
        if len(documents) > 1:
            raise BadFrontMatter("a line within it starts with `---`")
        return documents[0] if documents else None

    def _value(self, event: Any, depth: int) -> Any:
        value: Any
        kind, size_before = _kind(event), self._size
        if kind == "ScalarEvent":
            value = Scalar(event.value if event.style else self._unquoted(event))
            value.line, value.is_plain = event.start_mark.line, not event.style
            self._size += 1 + len(value) // 20
        elif kind != "AliasEvent":
            value = self._collection(event, depth)
            self._size += 1
        elif event.anchor in self._anchored:
            value, size = self._anchored[event.anchor]
            self._size += size
        else:
            raise BadFrontMatter("a value starts with * and is not in quotes", event.start_mark.line)
        if self._size > _MAX_VALUES:
            raise OverLimit(f"the front matter holds more than {_MAX_VALUES:,} values, its aliases expanded")
        if event.anchor:
            self._anchored[event.anchor] = value, self._size - size_before
        return value

    def _unquoted(self, event: Any) -> str:
        value: str = "" if event.value in _NULLS else event.value
        self._unquoted_starts.append(event.start_mark.index)
        comment = _YAML_COMMENT.match(self._text, event.end_mark.index)
        return with_private_parts_closed(value, comment[0]) if comment else value

    def _collection(self, start: Any, depth: int) -> list[Any]:
        if depth > _MAX_DEPTH:
            raise _too_deep()
        items, has_key_lines = [], not start.flow_style and _kind(start) == "MappingStartEvent"
        while _kind(event := self._next_event()) not in ("SequenceEndEvent", "MappingEndEvent"):
            items.append(self._value(event, depth + 1))
            is_key = has_key_lines and len(items) % 2
            # A line that is all a comment may stay a key of the front matter itself, as it has no name to be shown by.
            if is_key and self._ends_in_private_part(event) and (depth > 1 or public_text(str(items[-1]))):
                raise BadFrontMatter("a comment with a colon is not in quotes", event.start_mark.line)
        if start.flow_style and self._splits_private_part(start.start_mark.index, event.end_mark.index):
            raise BadFrontMatter("a comment within brackets is not in quotes", start.start_mark.line)
        return items if _kind(start) == "SequenceStartEvent" else _pairs(items, start.start_mark.line)

    def _ends_in_private_part(self, key: Any) -> bool:
        """Return whether the colon after a key is within a private part. The rest of that would show as the value."""
        start, end = key.start_mark.index, key.end_mark.index
        line = _REST_OF_LINE.match(self._text, start)
        return line is not None and any(first < end - start < last for first, last in private_spans(line[0]))

    def _splits_private_part(self, start: int, end: int) -> bool:
        """Return whether a value in these brackets starts within a private part. Without its marks, it would show."""
        starts, spans = self._unquoted_starts, private_spans(self._text[start:end])
        return any(bisect(starts, start + first) < bisect(starts, start + last - 1) for first, last in spans)


def _kind(event: object) -> str:
    return type(event).__name__


def _pairs(keys_and_values: list[Any], line: int) -> Pairs:
    pairs = Pairs()
    for key, value in zip(keys_and_values[::2], keys_and_values[1::2], strict=True):
        if not isinstance(key, str):
            raise BadFrontMatter("a value starts with {{ and is not in quotes", line)
        if key != "<<":
            pairs.append((key, value))
        elif isinstance(value, Pairs):
            pairs += value
        elif isinstance(value, list) and all(isinstance(part, Pairs) for part in value):
            pairs += [pair for part in value for pair in part]
    return pairs
