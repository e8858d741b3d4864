"""Makes a page's table of contents."""

import re
from html import unescape

from compiler.document.page import Heading

_LEVELS_SHOWN = 3
_HEADING = r'(?s)<h([1-6])\b[^>]*? id="([^"]*)"[^>]*>(.*?)</h\1>'
_EMBEDDED_ID = r"e\d+:"


def table_of_contents(own: list[Heading], html_with_embeds: str) -> list[tuple[int, str, str]]:
    """Return the depth, id and text of each heading of the top three levels. A page without embeds needs no HTML."""
    headings = [each for each in _with_embedded(own, html_with_embeds) if each.text]
    top = min((heading.level for heading in headings), default=0)
    return [
        (heading.level - top, heading.id, heading.label or heading.text)
        for heading in headings
        if heading.level < top + _LEVELS_SHOWN
    ]


def _with_embedded(own: list[Heading], html: str) -> list[Heading]:
    """Put the headings of embedded notes among the page's own. None of them ranks above all of those."""
    places = {heading.id: place for place, heading in enumerate(own)}
    top = min((heading.level for heading in own), default=1)
    headings: list[Heading] = []
    taken = 0
    for level, escaped_id, inner in re.findall(_HEADING, html):
        if (its_id := unescape(escaped_id)) in places:
            end = max(taken, places[its_id] + 1)
            headings += own[taken:end]
            taken = end
        elif re.match(_EMBEDDED_ID, its_id):
            headings.append(Heading(max(int(level), top), unescape(re.sub("<[^>]*>", "", inner)).strip(), its_id))
    return headings + own[taken:]
