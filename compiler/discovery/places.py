"""Shows where in a page something was found."""

import re
from bisect import bisect_left
from collections.abc import Callable

from compiler.markdown.page import Compiled, Heading

_SNIPPET_CHARACTERS = 200
_LEAD = 60


def heading_of(page: Compiled, section: int) -> Heading:
    """Above a page's first heading, one with no text and no id."""
    return page.outline.headings[section] if section >= 0 else Heading(0, "", "")


def snippet(text: str, holds_match: Callable[[str], bool]) -> str:
    """The text around the first match, or its opening."""
    text = " ".join(text.split())
    start = 0
    if holds_match(text):
        match_end = bisect_left(range(len(text)), True, key=lambda end: holds_match(text[:end]))
        start = max(0, min(match_end - _LEAD, len(text) - _SNIPPET_CHARACTERS))
    shown = text[start : start + _SNIPPET_CHARACTERS]
    if start:
        shown = re.sub(r"^(\S{0,20} )?", "…", shown)
    if start + _SNIPPET_CHARACTERS < len(text):
        shown = re.sub(r"( \S{0,20})?$", "…", shown, count=1)
    return shown
