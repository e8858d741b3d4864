"""Finds what bears on privacy in a note's body: misplaced front matter, a `key:: value` line, a tag, a conflict.

Every note is searched, so each pattern starts with fixed text, and code is looked for only once something is found.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct

from compiler.source.formats import CARD_MARK
from compiler.source.front_matter_syntax import LINE_WITH_KEY

# These are left for `re` to compile when first needed, which in an unchanged build is never.
_HEADER_LINE = rf"(?:{LINE_WITH_KEY}.*+|[ \t]++\S.*+|- .*+|# .*+)"
_ABOVE_HEADER = r"(?:[\s\u200b-\u200f\u2060\ufeff]++|(?s:%%.*?%%|<!--.*?-->|<%.*?%>)|#++ .*+)*+"
_MISTYPED_RULE = r"[-–—+*_;]++(?: ?\w++:.*+|[a-z]*+)"
_OPENING_LINES = rf"{_ABOVE_HEADER}(?P<lines>(?:(?:{_HEADER_LINE}|{_MISTYPED_RULE}|#\+.*+)?+[ \t]*+(?:\n|\Z)){{0,60}}+)"
_RULE = r"(?:[-–—+]{2}|\.\.\.)"
_HEADER_PARAGRAPH = rf"(?:{_HEADER_LINE}|#[^#\n].*+|\[++[\w.]++\]++)\n(?:(?!{_RULE})[ \t]*+\S.*+\n)*+(?:[ \t]*+\n)*+"
# Lines that no rule closes match too, so that the search goes on after them and does not read them again.
_AFTER_RULE = rf"[ \t]*+\n(?P<lines>\s*+(?:{_HEADER_PARAGRAPH})++)(?=(?P<closing>{_RULE})?)"
_BETWEEN_RULES = (rf"--{_AFTER_RULE}", rf"\+\+\+{_AFTER_RULE}")
_PAIR = (
    r"""(?m)(?:^(?:[-–—]{2,}+ ?|#\+|["'])?|(?:^ {1,4}|[{,] ?)")(?P<key>\w[\w-]{0,40}+)["']?[ \t]*+[:=：](?!:)"""
    r"""[ \t]*+(?P<value>(?:(?!, ?"\w++":).)*+(?:\n[ \t]*+- .*+)*+)"""
)
_FIELD_KEY = r"(?:^[ \t]*+(?:- )?|[\[(])(\w[\w-]{0,40}+)\Z"
_FIELD_VALUE = r":: *+((?:\[\[|\]\]|[^\n\])]){0,200}+)"
_PROPERTIES = r"\s*+(?:- )?(?:[ \t]*+\w[\w-]*+::.*+\n?)++"
_LONGEST_FIELD_KEY = 60
_PRIVATE_TAG = r"#(?<!\S#)(?i:private)(?![\w-])"
CONFLICT_MARKER = r"<<<<<<<(?<![^\n]<<<<<<<)(?: \S|\n)"
_CONFLICT_END = (
    r"(?m)>>>>>>>(?<![^\n]>>>>>>>) (?:Stashed changes|\S++(?: \(.*\))?)$"  # all that a hasty merge may leave
)
_FENCE = r"(?m)^[ \t>]*+(?:(?:[-*+]|\d++[.)]) ++)?(?P<marks>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*+)"
_CODE_SPAN = r"(?<!`)(`{1,8}+)(?!`)(?:[^`\n]++|(?!\1(?!`))`++)*+\1"

# A `property` is a field among those that open the note, which is where Logseq keeps a page's front matter.
Kind = Literal["header", "property", "field", "tag", "conflict"]


class BodySwitch(Struct, frozen=True, array_like=True, gc=False):
    """One finding, with its line in the note."""

    kind: Kind
    line: int
    key: str = ""
    value: str = ""


def find_body_switches(body: str, first_line: int) -> list[BodySwitch]:
    """Return the findings outside code, in the order of the text. Most keys among them mean nothing to wikic."""
    found = sorted({*_misplaced_pairs(body), *_fields(body), *_marks(body)})
    code, switches, line, counted = _Code(body), [], first_line, 0
    for position, kind, key, value in found:
        if not code.holds(position):
            line, counted = line + body.count("\n", counted, position), position
            switches.append(BodySwitch(kind, line, key, value))
    return switches


_Found = tuple[int, Kind, str, str]  # the position, kind, key and value


def _misplaced_pairs(body: str) -> Iterator[_Found]:
    """Yield the `key: value` lines that open the text, or that stand between two rules further down."""
    blocks = [
        re.match(_OPENING_LINES, body),
        *(block for rules in _BETWEEN_RULES for block in re.finditer(rules, body) if block["closing"]),
    ]
    for block in blocks:
        if block and block["lines"]:
            for pair in re.finditer(_PAIR, block["lines"]):
                yield block.start("lines") + pair.start("key"), "header", pair["key"], _bare(pair["value"])


def _fields(body: str) -> Iterator[_Found]:
    """Yield the `key:: value` fields of Logseq and Dataview."""
    properties = re.match(_PROPERTIES, body)
    for field in re.finditer(_FIELD_VALUE, body):
        start = max(0, field.start() - _LONGEST_FIELD_KEY)
        if key := re.compile(_FIELD_KEY, re.MULTILINE).search(body, start, field.start()):
            kind: Kind = "property" if properties and field.start() < properties.end() else "field"
            yield key.start(1), kind, key[1], _bare(field[1])


def _marks(body: str) -> Iterator[_Found]:
    yield from ((tag.start(), "tag", "", "") for tag in re.finditer(_PRIVATE_TAG, body))
    for pattern in (CONFLICT_MARKER, _CONFLICT_END):
        yield from ((marker.start(), "conflict", "", "") for marker in re.finditer(pattern, body))


def _bare(value: str) -> str:
    """Return a value without its quotes, a remark after it, or the end of its header."""
    return value.partition(" # ")[0].strip("\"', \t}–—-")


class _Code:
    """Tells which positions of a text are in a fenced block or a code span.

    The Markdown parser is for public notes only. In doubt, as in a fence that is never closed, this says no.
    """

    def __init__(self, text: str) -> None:
        self._text = text

    def holds(self, position: int) -> bool:
        return any(bisect(edges, position) % 2 for edges in (self._fence_edges, self._span_edges))

    @cached_property
    def _fence_edges(self) -> list[int]:
        edges: list[int] = []
        opening = None
        for fence in re.finditer(f"{_FENCE}|^{CARD_MARK}$", self._text):
            if not fence["marks"]:  # no fence reaches from one card of a canvas into the next
                opening = None
            elif opening is None:
                opening = fence
            elif fence["marks"].startswith(opening["marks"]) and not fence["info"].strip():
                edges += [opening.start(), fence.end()]
                opening = None
        return edges

    @cached_property
    def _span_edges(self) -> list[int]:
        return [edge for span in re.finditer(_CODE_SPAN, self._text) for edge in span.span()]
