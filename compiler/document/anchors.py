"""Makes the id of a heading, and finds the place in a page that a link's `#` part means."""

import re
import unicodedata
from bisect import bisect_left
from functools import cached_property

from compiler.document.page import Outline
from compiler.engine.hashing import digest_bytes

_NOT_IN_SLUG = re.compile(r"[^\w -]")


def _keep_marks(match: re.Match[str]) -> str:
    """Keep a vowel sign, as in Hindi and Thai, which is part of a word but no word character to `re`."""
    return match[0] if unicodedata.category(match[0]) in ("Mn", "Mc") and match[0] != "\ufe0f" else ""


def slug(text: str) -> str:
    """Return a heading's id as GitHub makes it, so that links written for GitHub work."""
    return _NOT_IN_SLUG.sub(_keep_marks, text.lower()).replace(" ", "-")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", _keep_marks, text.casefold()) or text.strip()


def letters_digest(source: str) -> str:
    """Return what a heading's source is known by. Obsidian links to that source, which may hold what is not shown."""
    return digest_bytes(_letters(without_tags(source)).encode())[:12]


def without_tags(text: str) -> str:
    """Return a heading's source, or a link to it, without its HTML tags."""
    return re.sub(r"</?[a-z][^<>]*+>", "", text) if "<" in text else text


class Anchors:
    """Finds the place in one page that a link's `#` part means, in about constant time."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._ids = set(outline.ids)
        self._as_typed: dict[str, list[int]] = {}  # the positions of the headings with this text or id
        self._ends = [len(outline.headings)] * len(outline.headings)  # of each heading's section
        above: list[int] = []
        for position, heading in enumerate(outline.headings):
            for name in {heading.id, heading.id.casefold(), heading.text.casefold()}:
                self._as_typed.setdefault(name, []).append(position)
            while above and outline.headings[above[-1]].level >= heading.level:
                self._ends[above.pop()] = position
            above.append(position)

    @cached_property
    def _by_letters(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, heading in enumerate(self.outline.headings):
            positions.setdefault(_letters(heading.text), []).append(position)
            if heading.typed:
                positions.setdefault(heading.typed, []).append(position)
        return positions

    def find(self, anchor: str) -> str | None:
        """Return the id of the block, heading or element that is meant, or None if there is none."""
        if anchor.startswith("^") and anchor.lower() in self._ids:
            return anchor.lower()
        if anchor in self._ids or anchor.startswith("^"):
            return anchor if anchor in self._ids else None
        everywhere = range(len(self._ends))
        position = self._position(anchor, everywhere)
        if position is None:
            for name in filter(None, without_tags(anchor).split("#")):  # each heading lies beneath the one before
                beneath = everywhere if position is None else range(position + 1, self._ends[position])
                if (position := self._position(name, beneath)) is None:
                    break
        return None if position is None else self.outline.headings[position].id

    def is_embeddable(self, found: str) -> bool:
        """Tell whether a place can be cut out of its page. A raw HTML element can only be linked to."""
        return found.startswith("^") or found not in self._ids or found in self._as_typed

    def _position(self, name: str, among: range) -> int | None:
        position = _first(self._as_typed.get(name.strip().casefold(), []), among)
        if position is None:
            position = _first(self._by_letters.get(_letters(name), []), among)
        return _first(self._by_letters.get(letters_digest(name), []), among) if position is None else position


def _first(positions: list[int], among: range) -> int | None:
    index = bisect_left(positions, among.start)
    return positions[index] if index < len(positions) and positions[index] in among else None
