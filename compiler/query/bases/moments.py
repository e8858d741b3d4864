"""Dates and durations as Bases reads and prints them. It follows Moment.js in US English."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache

from compiler.query import dates
from compiler.query.date_formats import format_date
from compiler.query.javascript import round_half_up
from compiler.query.values import Date, Duration

_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_DURATION_PART = re.compile(r"\s*+([-+]?[0-9]{1,18}+(?:\.[0-9]++)?)\s*+([A-Za-z]++)\s*+,?")
_UNITS = {
    spelling: unit
    for unit, letter in zip(dates.UNITS, "y M w d h m s ms".split(), strict=True)
    for spelling in (unit, unit[:-1], letter)
}
_MONTH = 146_097 / 4800 * dates.DAY  # the average over the calendar's 400 years
_LENGTHS = dict(
    zip(dates.UNITS, (12 * _MONTH, _MONTH, 7 * dates.DAY, dates.DAY, 3_600_000, 60_000, 1000, 1), strict=True)
)
# Each unit, with the amount at which the next one takes over and the words for one of it.
_ROUGH_UNITS = (
    ("minutes", 45, "a minute"),
    ("hours", 22, "an hour"),
    ("days", 26, "a day"),
    ("months", 11, "a month"),
    ("years", float("inf"), "a year"),
)
_FEW_SECONDS = 45

_AS_LUXON = dict(
    pair.split("=")
    for pair in (
        "YYYY=yyyy YY=yy Y=y yyyy=yyyy Q=q MMMM=MMMM MMM=MMM MM=MM M=M DDDD=ooo DDD=o DD=dd D=d dddd=EEEE ddd=EEE E=E "
        "GGGG=kkkk GG=kk WW=WW W=W HH=HH H=H hh=hh h=h mm=mm m=m ss=ss s=s SSS=SSS SS=uu S=uuu A=a ZZ=ZZZ Z=ZZ X=X x=x"
    ).split()
) | {
    "LT": "t",
    "LTS": "tt",
    "L": "MM/dd/yyyy",
    "LL": "DDD",
    "LLL": "DDD t",
    "LLLL": "DDDD t",
    "l": "D",
    "ll": "DD",
    "lll": "DD t",
    "llll": "EEE, DD t",
}
_OWN: dict[str, Callable[[datetime], object]] = {
    "a": lambda moment: format_date(moment, "a").lower(),
    "dd": lambda moment: format_date(moment, "EEE")[:2],
    "d": lambda moment: moment.isoweekday() % 7,
    "e": lambda moment: moment.isoweekday() % 7,
    "k": lambda moment: moment.hour or 24,
    "kk": lambda moment: f"{moment.hour or 24:02}",
    "w": lambda moment: _week(moment),
    "ww": lambda moment: f"{_week(moment):02}",
    "gggg": lambda moment: _saturday(moment).year,
    "gg": lambda moment: f"{_saturday(moment).year % 100:02}",
}
_TOKEN = re.compile(
    r"\[([^\[\]]*+)\]|\\(.)|(DDD|[MQDdwW])o|" + "|".join(sorted([*_AS_LUXON, *_OWN], key=len, reverse=True))
)


@lru_cache(maxsize=1024)
def read_date(text: str) -> Date | None:
    """Return the date that a whole text is, if any. One with an offset is turned into UTC."""
    if not (match := _DATE.fullmatch(text)):
        return None
    try:
        moment = dates.with_offset(datetime.fromisoformat(f"{match[1]}T{match[2] or '00:00'}"), match[3])
    except (OverflowError, ValueError):
        return None
    return Date(dates.in_utc(moment).moment, has_time=bool(match[2]))


def read_duration(text: str) -> Duration | None:
    """Return the duration that a whole text is, if any, such as `1M` or `2 days 3h`."""
    amounts: dict[str, float] = {}
    position = 0
    while (match := _DURATION_PART.match(text, position)) and (unit := _UNITS.get(match[2])):
        amounts[unit] = amounts.get(unit, 0) + float(match[1])
        position = match.end()
    return Duration(**amounts) if amounts and position == len(text) else None


def length_in(duration: Duration, unit: str = "milliseconds") -> float:
    """Return a whole duration in one unit, with a fraction."""
    return sum(amount * _LENGTHS[each] for each, amount in zip(dates.UNITS, duration, strict=True)) / _LENGTHS[unit]


def rough_length(duration: Duration) -> str:
    """Return a duration in round words, such as `a day` or `3 months`."""
    if round_half_up(abs(length_in(duration, "seconds"))) < _FEW_SECONDS:
        return "a few seconds"
    amounts = ((round_half_up(abs(length_in(duration, unit))), unit, below, one) for unit, below, one in _ROUGH_UNITS)
    return next(
        one if amount <= 1 else f"{amount:.0f} {unit}" for amount, unit, below, one in amounts if amount < below
    )


def between(end: Date, start: Date) -> Duration:
    """Return the exact time between two dates."""
    return Duration(milliseconds=dates.to_milliseconds(end) - dates.to_milliseconds(start))


def relative(date: Date, now: Date) -> str:
    """Return how far a date is from now, such as `3 days ago`."""
    words = rough_length(between(date, now))
    return f"in {words}" if date.moment > now.moment else f"{words} ago"


def format_moment(date: Date, pattern: str) -> str:
    """Return a date as a pattern of Moment's tokens says."""

    def expand(match: re.Match[str]) -> str:
        if match[3]:
            return _ordinal(int(_format_token(date.moment, match[3])))
        return match[match.lastindex] if match.lastindex else _format_token(date.moment, match[0])

    return _TOKEN.sub(expand, pattern)


def _format_token(moment: datetime, token: str) -> str:
    return str(_OWN[token](moment)) if token in _OWN else format_date(moment, _AS_LUXON[token])


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number // 10 % 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _saturday(moment: datetime) -> datetime:
    """Return the last day of the week, which in the US starts on Sunday and belongs to the year in which it ends."""
    return moment + timedelta(days=6 - moment.isoweekday() % 7)


def _week(moment: datetime) -> int:
    return (_saturday(moment).timetuple().tm_yday + 6) // 7
