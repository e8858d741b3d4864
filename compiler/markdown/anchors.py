"""Ids for headings, and finding the place that a link's `#` part means."""

import re
import unicodedata

from compiler.markdown.page import Heading, Outline

_NOT_IN_SLUG = re.compile(r"[^\w -]")
_NOT_A_LETTER = re.compile(r"[\W_]")


def _keep_marks(match: re.Match[str]) -> str:
    """Vowel signs, as in Hindi and Thai, are part of a word, but not of `\\w`."""
    return match[0] if unicodedata.category(match[0]) in ("Mn", "Mc") and match[0] != "\ufe0f" else ""


def slug(text: str) -> str:
    """As GitHub makes it, so that links written for GitHub work."""
    return _NOT_IN_SLUG.sub(_keep_marks, text.lower()).replace(" ", "-")


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub(_keep_marks, text.casefold()) or text.strip()


def find_anchor(outline: Outline, anchor: str) -> str | None:
    """The id of the block, element or heading that is meant."""
    if anchor.startswith("^"):
        return anchor.lower() if anchor.lower() in outline.ids else None
    if anchor in outline.ids:
        return anchor
    headings = outline.headings
    if (whole := _position(headings, anchor)) is not None:
        return headings[whole].id
    found = None
    for name in filter(None, anchor.split("#")):  # each heading lies beneath the one before
        position = _position(headings, name)
        if position is None:
            return None
        found, below = headings[position], headings[position + 1 :]
        headings = below[: next((i for i, other in enumerate(below) if other.level <= found.level), None)]
    return found.id if found else None


def _position(headings: list[Heading], name: str) -> int | None:
    typed = name.strip().casefold()
    for position, heading in enumerate(headings):
        if typed in (heading.id, heading.text.casefold()):
            return position
    letters = _letters(name)
    return next((position for position, heading in enumerate(headings) if _letters(heading.text) == letters), None)
