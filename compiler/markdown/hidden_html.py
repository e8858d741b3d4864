"""Raw HTML that a browser would not show. It is cut as a comment is, or search, listings and Notion would show it."""

import re
from collections.abc import Callable

from compiler.patterns import deferred

_GAP = r"(?:\n[ \t>]*+|\s)++"  # in a quote, each line of a tag starts with its mark
_ATTRIBUTE = rf"""{_GAP}[^\s<>=/"']++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++))?+"""
_STYLE = r"""style\s*+=\s*+(?:"[^"<]*?|'[^'<]*?|)(?<![\w-])(?:display\s*+:\s*+none|visibility\s*+:\s*+hidden)"""
_HIDES = rf"""{_GAP}(?:hidden(?![\w:-]|=["']?until-found)|{_STYLE})"""
HIDING_TAG = deferred(rf"(?i)<([a-z][a-z0-9-]*+)(?:(?!{_HIDES}){_ATTRIBUTE})*+(?={_HIDES})(?:{_ATTRIBUTE})+\s*+(/?)>")

VOID_TAGS = {"br", "hr", "img", "input", "source", "track", "col", "wbr"}
_TAG = deferred(r"(?<![`\\])<(/?)([a-zA-Z][a-zA-Z0-9-]*+)(?=[\s/>])[^<>]*+>")


def element_end(opening: re.Match[str], limit: int, is_code: Callable[[int], bool]) -> int | None:
    """Where the element that a `HIDING_TAG` opens is closed, if that is before the limit."""
    name, depth = opening[1].lower(), 1
    if name in VOID_TAGS or opening[2]:
        return opening.end()
    for tag in _TAG.finditer(opening.string, opening.end(), limit):
        if tag[2].lower() == name and not is_code(tag.start()):
            depth += -1 if tag[1] else 1
            if not depth:
                return tag.end()
    return None
