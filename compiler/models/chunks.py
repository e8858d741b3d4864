"""Cuts a page into the pieces that are embedded. An edit changes only the pieces that hold it."""

import re
from collections.abc import Iterator
from zlib import crc32

from msgspec import Struct

from compiler.markdown.page import Compiled

# Where a passage may be cut, from the most natural place to the least.
_BOUNDARIES = [re.compile(pattern) for pattern in (r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", r"(?<= )", r"(?<=.)")]


class Chunk(Struct, frozen=True, gc=False):
    passage: int
    text: str


def chunks(page: Compiled, most_bytes: int) -> Iterator[Chunk]:
    """A chunk is one top-level block under its heading. Packing several would let an insertion shift the rest."""
    passages = page.passages
    for number, passage in enumerate(passages):
        heading = ""
        if passage.kind == "heading":
            if number + 1 < len(passages) and passages[number + 1].kind != "heading":
                continue
        elif passage.section >= 0:
            heading = page.outline.headings[passage.section].text.encode()[: most_bytes // 4].decode(errors="ignore")
        for piece in _pieces(passage.text, most_bytes - len(heading.encode()) - 1, 0):
            if piece.strip():
                yield Chunk(number, f"{heading}\n{piece}".strip())


def _pieces(text: str, most_bytes: int, coarseness: int) -> Iterator[str]:
    waiting = [_BOUNDARIES[coarseness].split(text)] if len(text.encode()) > most_bytes else [[text]]
    while waiting:
        units = waiting.pop()
        joined = "".join(units)
        if len(joined.encode()) <= most_bytes:
            yield joined
        elif len(units) == 1:
            yield from _pieces(joined, most_bytes, coarseness + 1)
        else:
            # Chosen by the text that follows it, the cut stays where it is when text elsewhere comes and goes.
            middle = len(units) // 2
            cut = min(range(1, len(units)), key=lambda at: (crc32(units[at].encode()), abs(at - middle)))
            waiting += [units[cut:], units[:cut]]
