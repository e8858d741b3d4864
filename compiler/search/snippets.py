"""Picks the piece of a page that shows why it matches."""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise

from compiler.document.page import Compiled, Heading
from compiler.fulltext.matches import Match
from compiler.fulltext.tokens import parts_of, tokens, word_of

_SNIPPET_CHARACTERS = 200
_LEAD = 60  # characters shown up to the end of the match


def words_in(text: str) -> list[str]:
    """Return a text's words as the index has them, each followed by its parts."""
    return [word_of(each) for token in tokens(text) for each in (token, *parts_of(token))]


def closeness(text: str, matches: list[Match]) -> int:
    """Count the query's words that a text has, stop words aside, and its pairs of words that follow each other."""
    found = words_in(text)
    places = [{at for at, word in enumerate(found) if word in forms} for forms in (set(m.forms) for m in matches)]
    pairs = sum(any(at + 1 in second for at in first) for first, second in pairwise(places))
    return pairs + sum(bool(some) for some, each in zip(places, matches, strict=True) if not each.is_stop_word)


def snippet_around(text: str, matches: list[Match]) -> str:
    """Return the part of a text that has as much of the query as the whole, or else the part with its first word."""
    most = closeness(text, matches)
    shown = snippet(text, lambda start: closeness(start, matches) >= most)
    return shown if closeness(shown, matches) >= most else snippet(text, lambda start: closeness(start, matches) > 0)


def heading_of(page: Compiled, section: int) -> Heading:
    """Return a section's heading. The text above a page's first heading has an empty one."""
    return page.outline.headings[section] if section >= 0 else Heading(0, "", "")


def snippet(text: str, holds_match: Callable[[str], bool]) -> str:
    """Return the text around the first match, or its opening if nothing matches."""
    text = " ".join(text.split())
    start, starts = 0, range(len(text) - _SNIPPET_CHARACTERS)
    if starts and not holds_match(text[:_LEAD]) and holds_match(text):
        start = bisect_left(starts, True, key=lambda at: holds_match(text[: at + _LEAD]))
    shown = text[start : start + _SNIPPET_CHARACTERS]
    if start:
        shown = re.sub(r"^(\S{0,20} )?", "…", shown)
    if start + _SNIPPET_CHARACTERS < len(text):
        shown = re.sub(r"( \S{0,20})?$", "…", shown, count=1)
    return shown
