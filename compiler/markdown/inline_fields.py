"""Find Dataview's inline fields in a line: `[key:: value]`, `(key:: value)` and `key:: value`."""

from typing import NamedTuple

from compiler.patterns import deferred

_OPENER = deferred(r"[\[(]([^\[\]()]*?)::")
_BRACKET = deferred(r"\\.|[\[\]()]")
_EMOJI = r"\u200d\ufe0f\u2190-\u2bff\U0001f000-\U0001faff"
# Quote marks, a heading's marks and emphasis around the key are no part of it.
_LINE_KEY = deferred(rf"\W*+([\w\s/{_EMOJI}-]*+)[*~`]*+")


class Field(NamedTuple):
    """A field has a key and a value as they were typed, less the space around them."""

    key: str
    value: str
    start: int  # where in the line it starts and ends, with its brackets
    end: int
    bracket: str  # `[` or `(`, and empty for a field that has the line to itself


def find_fields(line: str) -> list[Field]:
    """Return a line's fields in brackets or, if it has none, the field that the whole line may be."""
    if "::" not in line:
        return []
    fields: list[Field] = []
    closers = _closers(line)
    for opener in _OPENER.finditer(line):
        start = opener.start()
        if start in closers and (not fields or start >= fields[-1].end):
            value = line[opener.end() : closers[start]].strip()
            fields.append(Field(opener[1].strip(), value, start, closers[start] + 1, line[start]))
    if fields:
        return fields
    head, _, value = line.partition("::")
    key = _LINE_KEY.fullmatch(head.strip())
    return [Field(key[1], value.strip(), 0, len(line), "")] if key and key[1] else []


def _closers(line: str) -> dict[int, int]:
    """Return where each bracket is closed, by where it opens. Round and square ones nest apart from each other."""
    closers: dict[int, int] = {}
    waiting: dict[str, list[int]] = {"]": [], ")": []}
    for mark in _BRACKET.finditer(line):
        if mark[0] in "[(":
            waiting["]" if mark[0] == "[" else ")"].append(mark.start())
        elif opened := waiting.get(mark[0]):
            closers[opened.pop()] = mark.start()
    return closers
