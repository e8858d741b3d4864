"""Arithmetic on dates and durations. It follows Luxon, the library that Dataview uses.

A result that is out of range raises `OverflowError` or `ValueError`.
"""

import math
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise
from operator import attrgetter

from compiler.query.javascript import calculate
from compiler.query.values import Date, Duration

UNITS = Duration._fields
DAY = 86_400_000
PARTS: dict[str, Callable[[datetime], int]] = {
    **{name: attrgetter(name) for name in ("year", "month", "day", "hour", "minute", "second")},
    "millisecond": lambda moment: moment.microsecond // 1000,
}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_MAX_AMOUNT = 1e20
_LENGTHS = dict(zip(UNITS, (365 * DAY, 30 * DAY, 7 * DAY, DAY, 3_600_000, 60_000, 1000, 1), strict=True))
_ROUGH_RATIOS = {("years", "months"): 12, ("years", "weeks"): 52, ("months", "weeks"): 4}


def to_milliseconds(date: Date) -> int:
    """Return the milliseconds since the start of 1970."""
    return (date.moment - _EPOCH) // _MILLISECOND


def from_milliseconds(milliseconds: float) -> Date:
    """Undo `to_milliseconds`."""
    return Date(_EPOCH + int(milliseconds) * _MILLISECOND)


def in_utc(moment: datetime) -> Date:
    """Return a moment as a date in UTC, to the millisecond."""
    return from_milliseconds(to_milliseconds(Date(moment)))


def start_of_day(date: Date) -> Date:
    """Return midnight, in UTC, of the day that a date has in its own zone."""
    return Date(datetime(date.moment.year, date.moment.month, date.moment.day, tzinfo=UTC), has_time=False)


def with_offset(moment: datetime, offset: str | None) -> datetime:
    """Give a time of day the offset that was written after it, such as `Z`, `+2` or `-03:30`, or else UTC."""
    if not offset:
        return moment.replace(tzinfo=UTC)
    hours, _, minutes = offset[1:].partition(":")
    span = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return _in_range(moment.replace(tzinfo=timezone(-span if offset[0] == "-" else span, offset)))


def _in_range(moment: datetime) -> datetime:
    moment.astimezone(UTC)  # which raises now what would otherwise be raised when the date is shown
    return moment


def add(date: Date, duration: Duration) -> Date:
    """Return a date moved by a duration. Adding months stops at the end of a shorter month."""
    years, months, weeks, days = map(math.trunc, duration[:4])
    moment = date.moment
    year, month = divmod((moment.year + years) * 12 + moment.month - 1 + months, 12)
    first = moment.replace(year=year, month=month + 1, day=1)
    month_length = 31 if first.month == 12 else (first.replace(month=first.month + 1) - first).days
    rest = length(combine(duration, Duration(years, months, weeks, days), -1))
    moved = first + timedelta(days=min(moment.day, month_length) - 1 + weeks * 7 + days, milliseconds=int(rest))
    return Date(_in_range(moved), date.has_time or rest % DAY != 0)


def difference(end: Date, start: Date) -> Duration:
    """Return the time between two dates as calendar years, months and days, and the milliseconds left over."""
    if end.moment < start.moment:
        return scale(difference(start, end), "*", -1)
    later, counted, reached = end.moment, Duration(), start.moment
    for unit in ("years", "months", "days"):
        years = later.year - reached.year
        guesses = {"years": years, "months": years * 12 + later.month - reached.month}
        amount = guesses.get(unit, (later.date() - reached.date()).days)
        while (reached := add(start, counted._replace(**{unit: amount})).moment) > later:
            amount -= 1
        counted = counted._replace(**{unit: amount})
    time = shift(Duration(milliseconds=(later - reached) // _MILLISECOND), UNITS[4:])
    return combine(counted, time)


def length(duration: Duration) -> float:
    """Return a duration in milliseconds, taking a year as 365 days and a month as 30."""
    return sum(amount * _LENGTHS[unit] for unit, amount in zip(UNITS, duration, strict=True))


def combine(left: Duration, right: Duration, sign: int = 1) -> Duration:
    """Add two durations unit by unit, or subtract them if `sign` is -1."""
    return _bounded([first + sign * second for first, second in zip(left, right, strict=True)])


def scale(duration: Duration, symbol: str, number: float) -> Duration:
    """Multiply or divide each unit of a duration by a number."""
    return _bounded([calculate(symbol, amount, number) for amount in duration])


def _bounded(amounts: list[float]) -> Duration:
    if not all(abs(amount) < _MAX_AMOUNT for amount in amounts):
        raise OverflowError
    return Duration(*amounts)


def normalize(duration: Duration) -> Duration:
    """Carry each unit upwards as far as it goes, and fractions downwards."""
    return Duration(**_carry(shift(duration, UNITS)._asdict()))


def shift(duration: Duration, units: Sequence[str]) -> Duration:
    """Express a duration in some of the units, largest first. Only the last of them keeps a fraction."""
    amounts: dict[str, float] = {}
    left_over: dict[str, float] = {}
    for unit, amount in zip(UNITS, duration, strict=True):
        if unit in units:
            total = sum(_ratio(larger, unit) * rest for larger, rest in left_over.items()) + amount
            amounts[unit] = math.trunc(total)
            left_over = {unit: (total * 1000 - amounts[unit] * 1000) / 1000}
        else:
            left_over[unit] = amount
    for unit, rest in left_over.items():
        amounts[units[-1]] += rest / _ratio(units[-1], unit)
    return Duration(**_carry(amounts))


def _ratio(larger: str, smaller: str) -> int:
    return _ROUGH_RATIOS.get((larger, smaller)) or _LENGTHS[larger] // _LENGTHS[smaller]


def _carry(amounts: dict[str, float]) -> dict[str, float]:
    sign = -1 if length(Duration(**amounts)) < 0 else 1
    neighbours = list(pairwise(amounts))
    for larger, smaller in reversed(neighbours):
        carried = math.floor(amounts[smaller] * sign / _ratio(larger, smaller)) * sign
        amounts[larger] += carried
        amounts[smaller] -= carried * _ratio(larger, smaller)
    for larger, smaller in neighbours:
        fraction = math.fmod(amounts[larger], 1)
        amounts[larger] -= fraction
        amounts[smaller] += fraction * _ratio(larger, smaller)
    return amounts
