"""Proposes ways to add a whole block to a note, or to take one out."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Literal, NamedTuple

from compiler.markdown.privacy.redaction import may_have_private_parts
from publishers.notion.pull.markup import Spelling, is_item
from publishers.notion.pull.source import Source
from publishers.notion.pull.text_edits import CODE_SPAN
from publishers.notion.wire import BlockNode

_COMMENT = re.compile(rf"{CODE_SPAN}|(?P<comment>%%.*?%%|<!--.*?-->)", re.DOTALL)
_DEFINITION = re.compile(r"^[ \t>]*\[[^\[\]]+\]:", re.MULTILINE)  # of a link or a footnote, which no block shows

Side = Literal["after", "before", "inside"]


class Neighbour(NamedTuple):
    """A block of a note, and where a new one is to stand in relation to it."""

    side: Side
    node: BlockNode
    path: str
    first: int
    last: int


def insertions(source: Source, added: BlockNode, neighbour: Neighbour, spellings: list[Spelling]) -> Iterator[str]:
    """Yield texts of the whole note that may have the added block beside its neighbour."""
    side, other, _, first, last = neighbour
    position = first if side == "before" else source.last_filled(first, last) + 1
    outer, marker = source.prefix(first)
    if side == "inside":
        indents = ["\t"] if "\n\t" in source.text and marker else []
        prefixes = [outer + indent for indent in (*indents, " " * len(marker), "    ", "\t")]
    elif other.type in ("quote", "callout", "toggle"):  # whose own mark is part of the prefix
        prefixes = [outer.rpartition(">")[0], outer]
    else:
        prefixes = [outer + " " * len(marker) * (not is_item(other))]
    is_in_list = side != "inside" and is_item(added) and is_item(other)
    is_tight = is_in_list or added.type == "table_row" or (side == "inside" and is_item(added))
    start = _next_marker(marker, side) if is_in_list and _is_numbered(added) == marker[:1].isdigit() else ""
    # For each way, whether an empty line goes before the block, and whether one goes after it.
    apart = not source.is_blank(position - 1), not source.is_blank(position)
    if position > 1 and side == "before" and not source.line(position - 1).strip("-+ "):
        apart = False, apart[1]  # it follows the front matter
    gaps = [(False, False), apart] if is_tight else [apart, (True, True)]
    for spelling, prefix, (above, below) in product(spellings, dict.fromkeys(prefixes), gaps):
        if (lines := spelling.block(added, start)) is not None:
            lines = [*[""] * above, *lines, *[""] * below]
            yield source.with_lines(position, position, [prefix + line if line else prefix.rstrip() for line in lines])


def deletions(source: Source, node: BlockNode, first: int, last: int) -> Iterator[str]:
    """Yield texts of the whole note that may lack the block on these lines. A private part of those lines stays."""
    last = source.last_filled(first, last)
    text = source.text[source.start(first) : source.end(last)]
    if node.type == "code":  # what it shows is no comment, whatever it looks like
        shown = {line.strip() for line in node.text.splitlines()}
        text = "\n".join(line for line in text.splitlines()[1:-1] if line.strip() not in shown)
    if _DEFINITION.search(text):
        return
    if may_have_private_parts(text):
        comments = [found["comment"] for found in _COMMENT.finditer(text) if found["comment"]]
        if node.type != "code" and not may_have_private_parts(_COMMENT.sub("", text)):
            kept = [source.prefix(first)[0] + " ".join(comments)] if comments else []
            yield source.with_lines(first, last + 1, kept)
        return
    if source.is_blank(first - 1) and source.is_blank(last + 1):  # one of the two empty lines goes with it
        if last < len(source) and len(source.line(last + 1)) >= len(source.line(first - 1)):
            yield source.with_lines(first, last + 2, [])
        elif first > 1:
            yield source.with_lines(first - 1, last + 1, [])
    if source.line(first - 1).strip() and source.line(last + 1).strip() and not is_item(node):
        yield source.with_lines(first, last + 1, [source.prefix(first)[0].rstrip()] * (node.type != "table_row"))
    yield source.with_lines(first, last + 1, [])
    if first_number := re.match(r"[ \t>]*1(?=[.)])", source.line(first)):  # the list must still start at 1
        following = next((n for n in range(last + 1, len(source) + 1) if not source.is_blank(n)), last)
        yield source.with_lines(first, following + 1, [re.sub(r"^[ \t>]*\d+", first_number[0], source.line(following))])


def _is_numbered(node: BlockNode) -> bool:
    return node.type == "numbered_list_item"


def _next_marker(marker: str, side: Side) -> str:
    return re.sub(r"\d+", lambda number: str(int(number[0]) + (side == "after")), marker)
