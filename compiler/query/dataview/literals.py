"""How Dataview reads dates, durations, links and other values out of text."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from compiler.patterns import deferred
from compiler.query import dates
from compiler.query.values import Date, Duration, Link, Value

_EMOJI = (
    "\xa9\xae\u200d\u203c\u2049\u2122\u2139\u2194-\u2199\u21a9\u21aa\u231a\u231b\u2328\u23cf-\u23fa\u24c2\u25aa\u25ab"
    "\u25b6\u25c0\u25fb-\u25fe\u2600-\u27bf\u2934\u2935\u2b05-\u2b55\u3030\u303d\u3297\u3299\ufe0f\U0001f000-\U0001faff"
)
_UNITS = {
    spelling: unit
    for unit, spellings in zip(
        dates.UNITS,
        ("year yr", "month mo", "week wk w", "day d", "hour hr h", "minute min m", "second sec s"),
        strict=False,
    )
    for singular in spellings.split()
    for spelling in ((singular, singular + "s") if len(singular) > 1 else (singular,))
}
_UNIT = f"(?>{'|'.join(sorted(_UNITS, key=len, reverse=True))})"
_AMOUNT = r"-?[0-9]{1,18}+(?:\.[0-9]++)?"

NAME_CHARACTER = rf"[\w\-{_EMOJI}]"
NAME = rf"(?![\d_-]){NAME_CHARACTER}++"
NUMBER = r"-?[0-9]++(?:\.[0-9]++)?"
STRING = r'"(?:[^"\\]|\\[\s\S])*+"'
BOOLEAN = "[Tt]rue|[Ff]alse"
TAG = r"""#[^\u2000-\u206f\u2e00-\u2e7f'!"#$%&()*+,.:;<=>?@^`{|}~\[\]\\\s]*+"""
LINK = r"\[\[[^\[\]]*+\]\]"
DATE = r"\d{4}-\d\d(?:-\d\d(?:T\d\d(?::\d\d(?::\d\d(?:\.\d{3})?(?:Z|[+-]\d\d?(?::\d\d)?)?)?)?)?)?"
DURATION = rf"{_AMOUNT}\s*+{_UNIT}(?:\s*+,?\s*+{_AMOUNT}\s*+{_UNIT})*+"

_DATE = deferred(DATE, re.ASCII)
_DATE_PARTS = deferred(r"(\d+)-(\d+)-?(\d*)T?(\d*):?(\d*):?(\d*)\.?(\d*)(.*)")
_DURATION = deferred(DURATION)
_DURATION_PART = deferred(rf"({_AMOUNT})\s*({_UNIT})")
_LINK = deferred(f"!?{LINK}")
_PIPE = deferred(r"(?<!\\)\|")
_NAME_RUN = deferred(f"{NAME_CHARACTER}+")
_ESCAPE = deferred(r'\\(["\\])|(\\.)', re.DOTALL)
_INLINE_ITEM = deferred(
    rf"(?P<date>{DATE})|(?P<duration>{DURATION})|(?P<string>{STRING})|(?P<tag>{TAG})|(?P<link>!?{LINK})"
    rf"|(?P<boolean>{BOOLEAN})|(?P<number>{NUMBER})|(?P<null>null)"
)
_COMMA = deferred(r"\s*+,\s*+")


def read_date(text: str) -> Date | None:
    """Return the date that a whole text is, if any. As in Dataview, 30 February is a day in March."""
    parts = _DATE.fullmatch(text) and _DATE_PARTS.fullmatch(text)
    if not parts:
        return None
    year, month, day, *time, offset = parts.groups()
    hours, minutes, seconds, milliseconds = (int(part or 0) for part in time)
    try:
        moment = datetime(int(year), int(month), 1) + timedelta(
            days=int(day or 1) - 1, hours=hours, minutes=minutes, seconds=seconds, milliseconds=milliseconds
        )
        return Date(dates.with_offset(moment, offset))
    except (OverflowError, ValueError):
        return None


def read_duration(text: str) -> Duration | None:
    """Return the duration that a whole text is, if any."""
    if not _DURATION.fullmatch(text):
        return None
    amounts: dict[str, float] = {}
    for amount, spelling in _DURATION_PART.findall(text):
        amounts[_UNITS[spelling]] = amounts.get(_UNITS[spelling], 0) + float(amount)
    return Duration(**amounts)


def read_link(text: str) -> Link | None:
    """Return the wikilink that a whole text is, if any."""
    if not _LINK.fullmatch(text):
        return None
    target, *display = _PIPE.split(text.removeprefix("!")[2:-2], maxsplit=1)
    return link_to(target.replace("\\|", "|"), display[0] if display else None, embed=text[0] == "!")


def link_to(target: str, display: str | None = None, embed: bool = False) -> Link:
    """Return the link to a target, which may name a heading or a block."""
    if "#^" in target:
        path, block = target.split("#^")[:2]
        return Link(path, f"#^{block}", display, embed, target)
    path, *headings = target.split("#")
    return Link(path, heading_subpath(headings[0]) if headings else "", display, embed, target)


def heading_subpath(heading: str) -> str:
    """Return the end of a link to a heading, which lacks the heading's punctuation."""
    return "#" + " ".join(_NAME_RUN.findall(heading))


def read_string(quoted: str) -> str:
    """Return the text of a string in quotes. Only a quote and a backslash can be escaped."""
    return _ESCAPE.sub(r"\1\2", quoted[1:-1]) if "\\" in quoted else quoted[1:-1]


def read_front_matter_text(text: str) -> Value:
    """Return a text of front matter as the date, duration or link that it is, or else as it is."""
    if text.endswith("]]"):
        return read_link(text) or text
    if text[:1].isdigit() or text.startswith("-"):
        return read_date(text) or read_duration(text) or text
    return text


_INLINE_READERS: dict[str | None, Callable[[str], Value]] = {
    "date": read_date,
    "duration": lambda text: dates.normalize(read_duration(text) or Duration()),
    "string": read_string,
    "link": read_link,
    "boolean": lambda text: text.lower() == "true",
    "number": float,
}


def read_inline_value(text: str) -> Value:
    """Return the value of an inline field. Commas make a list only if no part is bare text."""
    items: list[Value] = []
    position = 0
    while match := _INLINE_ITEM.match(text, position):
        try:
            items.append(_INLINE_READERS.get(match.lastgroup, str)(match[0]))
        except OverflowError:
            break
        if items[-1] is None:
            break
        if match.end() == len(text):
            return items if len(items) > 1 else items[0]
        if not (comma := _COMMA.match(text, match.end())):
            break
        if comma.end() == len(text) and len(items) == 1:
            return items
        position = comma.end()
    return text if text.strip() else None
