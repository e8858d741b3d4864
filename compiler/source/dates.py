"""Reads a date as people type it.

Neither the locale nor the machine's time zone has a say.
"""

import re
from datetime import UTC, date, datetime, time

# How each month's name starts, in English, German, Dutch, French, Spanish, Portuguese, Italian and Russian.
_MONTH_NAMES = (
    "jan jän ene gen янв",
    "feb fév fev фев",
    "mar mär maa mrt мар",
    "apr avr abr апр",
    "may mai mei mag мая май",
    "jun juin giu июн",
    "jul juil lug июл",
    "aug aoû ago авг",
    "sep set сен",
    "oct okt out ott окт",
    "nov ноя",
    "dec dez déc dic дек",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |[^\W\d][\w-]*\.?, )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_NAMED_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[^\W\d]*\.?"
_YEAR = r"(?P<year>\d{4})"
_LATER_WEEKDAY = r"(?:[, -]*(?:\([^\W\d]+\)|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|星期.))?"
_CLOCK = r"(?P<clock>\d\d?(?P<colon>[:h-])\d\d(?:(?P=colon)\d\d)?(?:\.\d+)?|\d\d?(?= ?[ap]m)|\d{4}(?:\d\d)?)"
_ZONE = r"(?:z|utc|gmt)?(?P<zone>[+-][\d:]+)?(?: \([\w ]+\))?"
_TIME = rf"(?:(?:,?[ t_](?:at |- )?|(?<=^\d{{8}})){_CLOCK} ?(?P<half>[ap]m)? ?{_ZONE})?"
_SPELLINGS = (
    rf"{_YEAR}[-/._年년] ?(?P<month>\d\d?)[-/._月월] ?(?P<day>\d\d?)[日일.]?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY}[ -](?:de )?{_NAMED_MONTH},?[ -](?:de )?{_YEAR}",
    rf"{_NAMED_MONTH} {_DAY},? {_YEAR}",
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
    rf"(?P<day>\d\d?)(?P<either_order>[-/])(?P<month>\d\d?)[-/]{_YEAR}",
)
_UNIX_TIME = r"(1\d{9})(?:\d{3})?"  # in seconds or, as Dendron and Logseq write it, in milliseconds


def parse_date(typed: str) -> str:
    """Return an ISO date, or a date and time with its zone (UTC if none was typed), or raise `ValueError`."""
    text = " ".join(typed.lower().split())
    if unix_time := re.fullmatch(_UNIX_TIME, text):
        return datetime.fromtimestamp(int(unix_time[1]), UTC).isoformat()
    for spelling in _SPELLINGS:
        if match := re.fullmatch(_WEEKDAY + spelling + _LATER_WEEKDAY + _TIME, text):
            break
    else:
        raise ValueError(f"`{typed}` is not a date such as 2024-08-21")
    day, month = int(match["day"]), _MONTHS.get(match["month"]) or int(match["month"])
    if "either_order" in match.groupdict():
        if day != month and max(day, month) <= 12:
            raise ValueError(f"`{typed}` could have the day or the month first; write it as year-month-day")
        month, day = sorted((day, month))
    try:
        on = date(int(match["year"]), month, day)
        return (datetime.combine(on, _time(match)) if match["clock"] else on).isoformat()
    except ValueError:
        raise ValueError(f"`{typed}` is no day or time in the calendar") from None


def _time(match: re.Match[str]) -> time:
    hours, minutes, seconds = [*map(int, re.findall(r"\d\d?", match["clock"])), 0, 0][:3]
    if match["half"]:
        hours = hours % 12 + (12 if match["half"] == "pm" else 0)
    return time.fromisoformat(f"{hours:02}:{minutes:02}:{seconds:02}{match['zone'] or 'Z'}")


def moment(iso: str) -> datetime:
    """Return an ISO date as a time with a zone. A date alone stands for its first moment in UTC."""
    parsed = datetime.fromisoformat(iso)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
