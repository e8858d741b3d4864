"""Translates the words that wikic itself puts into a page's HTML, such as a callout's default title.

A note is compiled once, in English, and may be embedded in pages of several languages. So this comes last.
"""

import re
from html import escape

from compiler.link.resolver import NOT_AVAILABLE
from compiler.site.labels import Labels

_MONTHS = "January February March April May June July August September October November December".split()
_WEEKDAYS = "Mon Tue Wed Thu Fri Sat Sun".split()

# Each pattern ends in one group, which is the label. No text has a `<`, so none matches in code.
_PLACES = (
    r'data-callout="(?P<kind>\w+)"[^<>]*><(?:p|summary) class="callout-title">((?i:(?P=kind)))(?=</)',
    r'<p class="query-notice">([^<]+)(?=</p>)',
    r'<input type="checkbox" disabled aria-label="([^"]+)',
    r'<a [^<>]*class="footnote-back" aria-label="([^"]+)',
    rf'<a class="unresolved">({re.escape(NOT_AVAILABLE)})(?=</a>)',
)
_EMBED_SOURCE = r'(<a class="embed-source" [^<>]*aria-label=")Open ([^"]*)'
_CALENDAR = (
    rf'(?s)<strong>({"|".join(_MONTHS)}) ([1-9][0-9]{{3}})(</strong></p>\s*<table class="query-calendar">.*?</thead>)'
)


def translate_content(html: str, label: Labels) -> str:
    """Return a page's HTML with wikic's own words in the language of the labels."""

    def translated(match: re.Match[str]) -> str:
        text = match.groups()[-1]
        return match[0].removesuffix(text) + escape(label.texts[text]) if text in label.texts else match[0]

    def calendar(match: re.Match[str]) -> str:
        month, head = label.month(int(match[2]), _MONTHS.index(match[1]) + 1), match[3]
        for number, name in enumerate(_WEEKDAYS):
            head = head.replace(f"<th>{name}</th>", f"<th>{escape(label.weekday(number) or name)}</th>")
        return f"<strong>{escape(month)}{head}" if month else match[0]

    if not label.texts:
        return html
    for place in _PLACES:
        html = re.sub(place, translated, html)
    html = re.sub(_EMBED_SOURCE, lambda link: link[1] + escape(label("Open {name}")).replace("{name}", link[2]), html)
    return re.sub(_CALENDAR, calendar, html)
