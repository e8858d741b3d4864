"""Holes are the places in a compiled page that linking fills, as relocations are in an object file.

A hole is a kind and the number of a reference, between two NUL characters. No source can forge one, since a
note with a NUL is not text.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from html import escape

HOLES = r"(?:\0[a-z]\d+\0)*+"  # matches any number of holes in a row


class Hole(StrEnum):
    """The kinds of hole say what linking puts in each."""

    OPEN = "o"  # in HTML, a link's attributes; in Markdown, what comes before its label
    CLOSE = "c"  # in Markdown, what comes after a link's label
    URL = "u"  # the value of an attribute in raw HTML
    EMBED = "e"  # a whole image, player or note
    CELL = "t"  # in Markdown, the same in a table's cell, where it must stay on one line
    NODE = "n"  # in HTML, the line of a diagram that makes one of its nodes a link
    ID = "i"  # the start of an element's id, which keeps ids unique when a note is embedded


@lru_cache(maxsize=4096)
def hole(kind: Hole, reference: int = 0) -> str:
    """Return the text that marks a hole."""
    return f"\0{kind}{reference}\0"


def url_attributes(references: Mapping[str, int], srcset: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return the values, with holes, of a raw HTML tag's attributes that lead into the wiki, and of its `srcset`.

    Each of that attribute's candidates is a URL and a size. One in the wiki has the name of its reference for a URL.
    """
    values = {name: hole(Hole.URL, number) for name, number in references.items()}
    if srcset:
        values["srcset"] = ", ".join(f"{values.pop(url, escape(url))} {size}".strip() for url, size in srcset)
    return values


def pieces(text: str) -> Iterator[tuple[str, str, int]]:
    """Return each run of finished text, with the kind and reference of the hole after it. The last has no kind."""
    parts = text.split("\0")
    holes = parts[1::2]
    kinds = [each[0] for each in holes]
    references = [int(each[1:]) for each in holes]
    return zip(parts[::2], [*kinds, ""], [*references, 0], strict=True)
