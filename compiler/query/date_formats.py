"""Dates as text, in US English whatever the machine's locale, by the tokens of Luxon.

Dataview uses these tokens as they are, and Bases translates its own into them.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from compiler.query import dates
from compiler.query.javascript import number_text
from compiler.query.values import Date, Duration, QueryError

MONTHS = "January February March April May June July August September October November December".split()
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_TOKEN = re.compile(r"'([^']*)'?|(.)\2*", re.DOTALL)

# Each number has a letter, and the lengths to which repeating the letter pads it.
_NUMBERS: dict[str, tuple[Callable[[datetime], int], tuple[int, ...]]] = {
    "y": (lambda moment: moment.year, (1, 4, 6)),
    "q": (lambda moment: (moment.month + 2) // 3, (1, 2)),
    "M": (lambda moment: moment.month, (1, 2)),
    "L": (lambda moment: moment.month, (1, 2)),
    "k": (lambda moment: moment.isocalendar().year, (4,)),
    "W": (lambda moment: moment.isocalendar().week, (1, 2)),
    "o": (lambda moment: moment.timetuple().tm_yday, (1, 3)),
    "d": (lambda moment: moment.day, (1, 2)),
    "E": (datetime.isoweekday, (1,)),
    "c": (datetime.isoweekday, (1,)),
    "H": (lambda moment: moment.hour, (1, 2)),
    "h": (lambda moment: moment.hour % 12 or 12, (1, 2)),
    "m": (lambda moment: moment.minute, (1, 2)),
    "s": (lambda moment: moment.second, (1, 2)),
    "S": (lambda moment: moment.microsecond // 1000, (1, 3)),
}
_NAMES = {"M": MONTHS, "L": MONTHS, "E": WEEKDAYS, "c": WEEKDAYS}
_NAME_LENGTHS = {3: 3, 4: None, 5: 1}
_OTHERS: dict[str, Callable[[datetime], str]] = {
    "yy": lambda moment: f"{moment.year % 100:02}",
    "kk": lambda moment: f"{moment.isocalendar().year % 100:02}",
    "u": lambda moment: f"{moment.microsecond // 1000:03}",
    "uu": lambda moment: f"{moment.microsecond // 10_000:02}",
    "uuu": lambda moment: str(moment.microsecond // 100_000),
    "a": lambda moment: "AM" if moment.hour < 12 else "PM",
    "x": lambda moment: str(dates.to_milliseconds(Date(moment))),
    "X": lambda moment: str(dates.to_milliseconds(Date(moment)) // 1000),
    "Z": lambda moment: _short_offset(moment),
    "ZZ": lambda moment: moment.isoformat()[-6:],
    "ZZZ": lambda moment: moment.isoformat()[-6:].replace(":", ""),
    "z": lambda moment: "UTC" + (_short_offset(moment) if moment.utcoffset() else ""),
    "ZZZZZ": lambda moment: "Coordinated Universal Time" if moment.tzinfo is UTC else format_date(moment, "z"),
}
_SHORTHANDS = {
    "ZZZZ": "z",
    "G": "'AD'",
    "GG": "'Anno Domini'",
    "GGGGG": "'A'",
    "D": "M/d/y",
    "DD": "MMM d, y",
    "DDD": "MMMM d, y",
    "DDDD": "EEEE, MMMM d, y",
    "t": "h:mm a",
    "tt": "h:mm:ss a",
    "ttt": "tt z",
    "tttt": "tt ZZZZZ",
    "T": "HH:mm",
    "TT": "HH:mm:ss",
    "TTT": "TT z",
    "TTTT": "TT ZZZZZ",
    "f": "D, t",
    "ff": "DD, t",
    "fff": "DDD 'at' t z",
    "ffff": "DDDD 'at' t ZZZZZ",
    "F": "D, tt",
    "FF": "DD, tt",
    "FFF": "DDD 'at' ttt",
    "FFFF": "DDDD 'at' tttt",
}
_DURATION_UNITS = dict(zip("yMwdhmsS", dates.UNITS, strict=True))
_DIGITS = {"y": "1,6", "yy": "2,4", "yyyy": "4", "o": "1,3", "ooo": "3", "S": "1,3", "SSS": "3", "kkkk": "4"}
_LAST_YEAR_OF_THIS_CENTURY = 60  # for a year of two digits


def _short_offset(moment: datetime) -> str:
    offset = moment.isoformat()[-6:]
    return offset[0] + offset[1:].removeprefix("0").removesuffix(":00")


def _tokens(pattern: str) -> Iterator[tuple[str, bool]]:
    """Yield each run of one character, and each text in quotes, with whether it was in quotes."""
    for match in _TOKEN.finditer(pattern):
        yield (match[0], False) if match[1] is None else (match[1], True)


@lru_cache(maxsize=16)
def _expanded_tokens(pattern: str) -> Sequence[tuple[str, bool]]:
    expanded: list[tuple[str, bool]] = []
    for token, quoted in _tokens(pattern):
        expanded += [(token, quoted)] if quoted or token not in _SHORTHANDS else _expanded_tokens(_SHORTHANDS[token])
    return expanded


def _names(token: str) -> Sequence[str]:
    if token[0] not in _NAMES or len(token) not in _NAME_LENGTHS:
        return ()
    return [name[: _NAME_LENGTHS[len(token)]] for name in _NAMES[token[0]]]


def format_date(moment: datetime, pattern: str) -> str:
    """Return a moment as a pattern says. What is no token stands for itself."""
    return "".join(token if quoted else _format_token(moment, token) for token, quoted in _expanded_tokens(pattern))


def _format_token(moment: datetime, token: str) -> str:
    if token in _OTHERS:
        return _OTHERS[token](moment)
    if token[0] not in _NUMBERS:
        return token
    number, widths = _NUMBERS[token[0]]
    if names := _names(token):
        return names[number(moment) - 1]
    return str(number(moment)).zfill(len(token)) if len(token) in widths else token


def format_duration(duration: Duration, pattern: str) -> str:
    """Return a duration in just the units that a pattern names."""
    tokens = [(token, None if quoted else _DURATION_UNITS.get(token[0])) for token, quoted in _tokens(pattern)]
    named = {unit for _, unit in tokens}
    units = [unit for unit in dates.UNITS if unit in named]
    amounts = (dates.shift(duration, units) if units else duration)._asdict()
    return "".join(_padded(amounts[unit] // 1, len(token)) if unit else token for token, unit in tokens)


def _padded(number: float, width: int) -> str:
    return ("-" if number < 0 else "") + number_text(abs(number)).zfill(width)


def parse_date(text: str, pattern: str, today: Callable[[], datetime]) -> Date:
    """Read a date that is written as a pattern says. Units above the largest in the pattern are today's."""
    groups: dict[str, str] = {}  # the token of each group
    parts = []
    for token, quoted in _expanded_tokens(pattern):
        name, expected = token if token == "yy" else token[:1], None if quoted else _expected(token)
        if expected and name not in groups:
            groups[name] = token
            parts.append(f"(?P<{name}>{expected})")
        else:
            parts.append(f"(?>{expected})" if expected else re.escape(token))  # atomic, to bound the backtracking
    match = re.fullmatch("".join(parts), text, re.IGNORECASE | re.ASCII)
    if not (match and groups):
        raise QueryError("a date does not fit its format")
    found = match.groupdict()
    for name, token in groups.items():
        if names := [each.lower() for each in _names(token)]:
            found[name] = str(names.index(found[name].lower()) + 1)
    return dates.in_utc(dates.with_offset(_assemble(found, today), found.get("Z")))


def _expected(token: str) -> str | None:
    if names := _names(token):
        return "|".join(names)
    if token in _DIGITS or (token[0] in _NUMBERS and len(token) in _NUMBERS[token[0]][1]):
        return rf"\d{{{_DIGITS.get(token, '1,2' if len(token) == 1 else len(token))}}}"
    return {"a": "[AP]M", "Z": r"[+-]\d\d?(?::\d\d)?", "ZZ": r"[+-]\d\d?(?::\d\d)?"}.get(token)


def _assemble(found: dict[str, str], today: Callable[[], datetime]) -> datetime:
    given = {letter.replace("L", "M").replace("c", "E"): int(text) for letter, text in found.items() if text.isdigit()}
    if (year := given.get("yy")) is not None:
        given["y"] = year if year > 99 else year + (1900 if year > _LAST_YEAR_OF_THIS_CENTURY else 2000)
    if (hour := given.get("h")) is not None:
        given["H"] = hour % 12 + 12 * (found["a"].upper() == "PM") if "a" in found else hour
    if "q" in given:
        given["M"] = given["q"] * 3 - 2
    year = given.get("y") or given.get("k") or today().year
    if "W" in given or "k" in given:
        day = datetime.fromisocalendar(year, given.get("W", 1), given.get("E", 1))
    elif "o" in given:
        day = datetime(year, 1, 1) + timedelta(days=given["o"] - 1)
    elif given.keys() & {"y", "M"}:
        day = datetime(year, given.get("M", 1), given.get("d", 1))
    else:
        day = datetime(year, today().month, given.get("d", today().day))
    hour, minute, second, millisecond = (given.get(letter, 0) for letter in "HmsS")
    return day.replace(hour=hour, minute=minute, second=second, microsecond=millisecond * 1000)
