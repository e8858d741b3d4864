"""The fields of a note: how inline fields are found in its text, and under what all fields are indexed."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from compiler.patterns import deferred
from compiler.query.dataview.literals import NAME_CHARACTER, read_inline_value
from compiler.query.javascript import number_text
from compiler.query.wiki import Field, ListItem

ANY_VALUE = ""
"""The term that every field has."""

NOT_PLAIN_TEXT = "\0"
"""The term of each value, such as a link or a number, that Bases may find equal to a text which spells it."""

_MAX_LINE = 32_768  # which is Dataview's limit too
_NOT_IN_NAME = deferred(rf"(?!{NAME_CHARACTER})(?:(\s+)|.)")
_BRACKETED_KEY = deferred(r"([\[(])([^\[\]()]*?)::")
_BRACKET = deferred(r"\\(?![\[(][^\[\]()]*?::).|[\[\]()]")  # a backslash escapes all but the start of a field
_WHOLE_LINE_KEY = deferred(rf"\W*+((?:{NAME_CHARACTER}|[\s/])*+)[_*~`]*+")
_TASK_DATES = {"➕": "created", "🛫": "start", "⏳": "scheduled", "⌛": "scheduled", "✅": "completion"}
_TASK_DATE = deferred(r"([➕🛫⏳⌛✅📅📆]|🗓\ufe0f?)\s*+(\d{4}-\d\d-\d\d)")


class _Found(NamedTuple):
    start: int
    end: int
    field: Field


@lru_cache(maxsize=4096)
def field_name(key: str) -> str:
    """Return the other name that Dataview gives a key: in lower case, with `-` for spaces and no punctuation."""
    return _NOT_IN_NAME.sub(lambda match: "-" if match[1] else "", key.lower())


def index_term(value: object) -> str:
    """Return the term under which a value is indexed. Values that are equal have the same term."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, bool):
        return str(value)
    return number_text(value) if isinstance(value, int | float) else ANY_VALUE


def index_terms(field: Field) -> set[str]:
    """Return the terms of a field's value, or of each item if it is a list."""
    value = read_inline_value(str(field.value)) if field.inline else field.value
    terms = {ANY_VALUE}
    for item in value if isinstance(value, list) else [value]:
        terms.add(index_term(item))
        if item is not None and (not isinstance(item, str) or "[[" in item):
            terms.add(NOT_PLAIN_TEXT)
    return terms


def inline_fields(lines: Iterable[str], items: Sequence[ListItem]) -> list[Field]:
    """Return the inline fields of a note, given its list items and its other lines. Those of tasks are not its own."""
    fields = [field for item in items if item.status is None for field in item_fields(item)]
    for line in lines:
        if "::" in line and len(line) <= _MAX_LINE:
            fields += _without_overlaps(_bracketed(line)) or _whole_line(line)
    return fields


def item_fields(item: ListItem) -> list[Field]:
    """Return the fields of a list item, with the dates that the Tasks plugin marks by emoji."""
    line = " ".join(part.strip() for part in item.text[:_MAX_LINE].split("\n"))
    task_dates: dict[str, _Found] = {}
    for match in _TASK_DATE.finditer(line):
        key = _TASK_DATES.get(match[1], "due")
        task_dates.setdefault(key, _Found(*match.span(), Field(key, match[2], inline=True)))
    fields = _without_overlaps([*_bracketed(line), *task_dates.values()])
    return fields or (_whole_line(line) if item.status is None else [])


def _bracketed(line: str) -> Iterator[_Found]:
    if "::" not in line:
        return
    closers, done = _closers(line), 0
    for match in _BRACKETED_KEY.finditer(line):
        if match.start() >= done and (end := closers.get(match.start())):
            done = end + 1
            yield _Found(match.start(), done, Field(match[2].strip(), line[match.end() : end].strip(), inline=True))


def _closers(line: str) -> dict[int, int]:
    """Map the position of each opening bracket to that of the one that closes it."""
    closers = {}
    unclosed: dict[str, list[int]] = {"]": [], ")": []}
    for match in _BRACKET.finditer(line):
        if match[0] in "[(":
            unclosed["]" if match[0] == "[" else ")"].append(match.start())
        elif unclosed.get(match[0]):
            closers[unclosed[match[0]].pop()] = match.start()
    return closers


def _without_overlaps(found: Iterable[_Found]) -> list[Field]:
    """Drop each field that overlaps an earlier one or, as Dataview does, only touches it."""
    fields, done = [], -1
    for start, end, field in sorted(found, key=lambda each: each.start):
        if start > done:
            fields.append(field)
            done = end
    return fields


def _whole_line(line: str) -> list[Field]:
    key, separator, value = line.partition("::")
    match = separator and _WHOLE_LINE_KEY.fullmatch(key.strip())
    return [Field(match[1], value.strip(), inline=True)] if match else []
