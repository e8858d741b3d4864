"""What a dialect finds in a note's text, and what a component is given. This must not import the parser."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

_WORD = re.compile(r"[A-Z]?[a-z]++|[A-Z]++(?![a-z])|[A-Z]")
_SECRET_WORDS = {*"hidden private secret confidential".split()}
_HIDING_WORDS = {*"comment hide invisible internal draft todo ignore encrypt protected unpublished".split()}
_VAGUE_WORDS = {*"only content block section text note notes out".split()}


class Tag(NamedTuple):
    """A tag that opens a component, closes it, or does both."""

    start: int
    end: int
    name: str
    kind: Literal["opening", "closing", "whole"]
    arguments: Mapping[str, Any] = {}
    positional: tuple[str, ...] = ()
    dedents: bool = False  # indenting what it holds only shows how it nests, and makes no code block


class Edit(NamedTuple):
    """A span of the text, and the Markdown that takes its place."""

    start: int
    end: int
    text: str = ""
    warning: str = ""


class Component(NamedTuple):
    """One use of a component."""

    tag: Tag
    inner: str  # the Markdown between its tags, in which other components are replaced already
    parent: Tag | None
    preceding: str  # the end of its line's text before it
    warnings: list[str]

    def text(self, name: str, position: int | None = None) -> str:
        """Return an argument by its name or else by its position, or nothing if it is missing or no text."""
        if position is not None and position < len(self.tag.positional):
            return self.tag.positional[position]
        value = self.tag.arguments.get(name)
        return str(value) if isinstance(value, str | int | float) else ""


def pair_up(found: Sequence[Tag | Edit]) -> dict[int, int]:
    """Return the index of each closing tag, by that of the tag which it closes."""
    pairs, opened, counts = {}, list[tuple[int, str]](), Counter[str]()
    for index, tag in enumerate(found):
        if isinstance(tag, Tag) and tag.kind == "opening":
            opened.append((index, tag.name))
            counts[tag.name] += 1
        elif isinstance(tag, Tag) and tag.kind == "closing" and counts[tag.name]:
            name = None
            while name != tag.name:
                opening, name = opened.pop()
                counts[name] -= 1
            pairs[opening] = index
    return pairs


def sounds_private(name: str) -> bool:
    """Tell whether a component's name says that it hides what it holds. `InternalOnly` does, and `InternalLink` not."""
    words = [word for word in map(str.lower, _WORD.findall(name)) if word not in _VAGUE_WORDS]
    return not _SECRET_WORDS.isdisjoint(words) or not _HIDING_WORDS.isdisjoint(words[-1:])
