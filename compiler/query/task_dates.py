"""Reads the dates and periods that the filters of the Tasks plugin name, such as `next monday` or `2025-W07`."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from compiler.query import dates
from compiler.query.date_formats import WEEKDAYS
from compiler.query.values import Date, Duration, QueryError

_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_DAYS_IN = {"day": 1, "week": 7}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_NUMBERS = dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True)) | {"a": 1}
_WEEKDAYS = [name.lower() for name in WEEKDAYS]
_SHIFTS = {"last": -1, "this": 0, "next": 1}


def period(text: str, clock: Callable[[], date]) -> tuple[date, date]:
    """Return the first and last day that some words in lower case mean. The clock is read only if they need it."""
    days = [iso_date(word) for word in text.split()]
    if all(days):
        return min(filter(None, days)), max(filter(None, days))
    if found := re.fullmatch(r"([1-8][0-9]{3})(?:-(0[1-9]|1[0-2])|-q([1-4])|-w(0[1-9]|[1-4][0-9]|5[0-3]))?", text):
        return _numbered(*(int(number) for number in found.groups("0")))
    today = clock()
    if text in _DAYS_FROM_TODAY:
        return _whole("day", today + timedelta(_DAYS_FROM_TODAY[text]))
    if found := re.fullmatch(rf"(?:in )?([0-9]{{1,3}}|{'|'.join(_NUMBERS)}) (day|week|month|year)s?( ago)?", text):
        count = (_NUMBERS.get(found[1]) or int(found[1])) * (-1 if found[3] else 1)
        return _whole("day", _moved(today, count, found[2]))
    if found := re.fullmatch(rf"(?:(last|this|next) )?({'|'.join(_WEEKDAYS)})", text):
        return _whole("day", _weekday(today, found[1], _WEEKDAYS.index(found[2])))
    if found := re.fullmatch(r"(last|this|next) (week|month|quarter|year)", text):
        if found[2] == "week":
            start = today - timedelta(today.weekday())
        else:
            start = today.replace(month=today.month - (today.month - 1) % _MONTHS_IN[found[2]], day=1)
        return _whole(found[2], _moved(start, _SHIFTS[found[1]], found[2]))
    raise QueryError(f"wikic does not know the date `{text[:60]}`")


def iso_date(text: str) -> date | None:
    """Return the date that a text such as `2025-02-27` is, if any."""
    with suppress(ValueError):
        return date.fromisoformat(text) if re.fullmatch(r"[1-8]\d{3}-\d\d-\d\d", text) else None
    return None


def _numbered(year: int, month: int, quarter: int, week: int) -> tuple[date, date]:
    if week:
        return _whole("week", date.fromisocalendar(year, 1, 1) + timedelta(weeks=week - 1))
    if quarter:
        return _whole("quarter", date(year, 3 * quarter - 2, 1))
    return _whole("month" if month else "year", date(year, month or 1, 1))


def _weekday(today: date, shift: str | None, weekday: int) -> date:
    """Return a day of the week. Its name alone means the nearest, and `next` that of the next week."""
    ahead = (weekday - today.weekday()) % 7
    if shift == "next":
        return today + timedelta(weekday - today.weekday() + 7)
    return today + timedelta(ahead - 7 if shift == "last" or (not shift and ahead > 3) else ahead)


def _whole(unit: str, start: date) -> tuple[date, date]:
    return start, _moved(start, 1, unit) - timedelta(1)


def _moved(day: date, count: int, unit: str) -> date:
    duration = Duration(months=count * _MONTHS_IN.get(unit, 0), days=count * _DAYS_IN.get(unit, 0))
    return dates.add(Date(datetime.combine(day, time(), UTC)), duration).moment.date()
