"""Cuts a page into the pieces that a model reads. An edit changes only the pieces that hold it."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from zlib import crc32

from msgspec import Struct

from compiler.document.page import Compiled

PART_BYTES = 8000  # with the prompt and the reply, this fits a window of 4,096 tokens

# Where text may be cut, from the most natural place to the least.
_IN_PASSAGE = (r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", r"(?<= )", r"(?s)(?<=.)")
_IN_PAGE = (r"(?<=\n\n)(?=##? )", r"(?<=\n\n)(?=#+ )", r"(?<=\n\n)", *_IN_PASSAGE)
_OPENING_CHARACTERS = 24
_SHORTEST_PAGE_BYTES = 100  # not characters, since scripts that say more in one take more bytes for it


class Chunk(Struct, frozen=True, gc=False):
    """The piece of a page that gets one vector."""

    section: int
    heading: str
    body: str

    @property
    def text(self) -> str:
        """Return the text that is embedded."""
        return f"{self.heading}\n{self.body}".strip()


def chunks(page: Compiled, most_bytes: int) -> Iterator[Chunk]:
    """Cut a page into chunks: each top-level block under its heading, or a piece of it if it is long.

    Packing several blocks into one chunk would let an insertion shift all those after it.
    """
    passages = page.passages
    for number, passage in enumerate(passages):
        heading = ""
        if passage.kind == "heading":
            if number + 1 < len(passages) and passages[number + 1].kind != "heading":
                continue
        elif passage.section >= 0:
            heading = page.outline.headings[passage.section].text.encode()[: most_bytes // 4].decode(errors="ignore")
        for piece in pieces(passage.text, most_bytes - len(heading.encode()) - 1):
            if piece.strip():
                yield Chunk(passage.section, heading, piece)


def page_text(page: Compiled) -> str:
    """Return the text that a reader sees, with `#` before headings, and without tags, URLs or embedded pages."""
    levels = [heading.level for heading in page.outline.headings]
    return "\n\n".join(
        f"{'#' * levels[passage.section]} {passage.text}" if passage.kind == "heading" else passage.text
        for passage in page.passages
    )


def is_very_short(text: str) -> bool:
    """Tell whether a text is too short to be worth a chat call."""
    return len(text.encode()) < _SHORTEST_PAGE_BYTES


def parts(text: str, most_bytes: int = PART_BYTES) -> list[str]:
    """Cut a page's text into what a chat model reads in one call. Only a long text has several parts."""
    return [part.strip() for part in pieces(text, most_bytes, _IN_PAGE) if part.strip()]


def pieces(text: str, most_bytes: int, boundaries: Sequence[str] = _IN_PASSAGE) -> Iterator[str]:
    """Cut a text into pieces of at most `most_bytes`, at the earliest kind of boundary that will do."""
    if len(text.encode()) <= most_bytes:
        yield text
        return
    units = [unit for unit in re.split(boundaries[0], text) if unit]
    offsets = [0, *accumulate(len(unit.encode()) for unit in units)]
    # A cut is chosen by the words that follow it, so it stays where it is when other text comes and goes.
    ranks = [(crc32(unit[:_OPENING_CHARACTERS].partition("\n")[0].encode()), crc32(unit.encode())) for unit in units]
    waiting = [(0, len(units))]
    while waiting:
        start, end = waiting.pop()
        if end - start == 1 or offsets[end] - offsets[start] <= most_bytes:
            yield from pieces("".join(units[start:end]), most_bytes, boundaries[1:])
        else:
            cuts = range(start + 1, end)
            final = [at for at in cuts if offsets[end] - most_bytes <= offsets[at] <= offsets[start] + most_bytes]
            cut = min((ranks[at], abs(2 * at - start - end), at) for at in final or cuts)[-1]
            waiting += [(cut, end), (start, cut)]
