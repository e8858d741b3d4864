"""Dates as people type them. Neither the locale nor the machine's time zone has a say."""

import re
from datetime import UTC, date, datetime, time

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_NAMED_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR = r"(?P<year>\d{4})"
_TIME = r"(?:,?[ t](?:at )?(?P<clock>\d\d?:[\d:.]+) ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-][\d:]+)?)?"
_SPELLINGS = (
    rf"{_YEAR}[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[日.]?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY}[ -]{_NAMED_MONTH},?[ -]{_YEAR}",
    rf"{_NAMED_MONTH} {_DAY},? {_YEAR}",
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
    rf"(?P<day>\d\d?)(?P<either_order>[-/])(?P<month>\d\d?)[-/]{_YEAR}",
)


def parse_date(typed: str) -> str:
    """An ISO date, or a date and time with its zone (UTC if none was typed). Raises `ValueError` with the reason."""
    text = " ".join(typed.lower().split())
    match = next(filter(None, (re.fullmatch(_WEEKDAY + spelling + _TIME, text) for spelling in _SPELLINGS)), None)
    if match is None:
        raise ValueError(f"`{typed}` is not a date such as 2024-08-21")
    day = int(match["day"])
    month = _MONTHS.index(match["month"]) + 1 if match["month"] in _MONTHS else int(match["month"])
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
    hour, rest = match["clock"].split(":", 1)
    hours = int(hour) % 12 + 12 * (match["half"] == "pm") if match["half"] else int(hour)
    zone = match["zone"] if match["zone"] and match["zone"][0] in "+-" else "Z"
    return time.fromisoformat(f"{hours:02}:{rest}{zone}").replace(microsecond=0)


def moment(iso: str) -> datetime:
    """A date alone stands for its first moment in UTC."""
    parsed = datetime.fromisoformat(iso)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
