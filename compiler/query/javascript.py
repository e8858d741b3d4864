"""Numbers and text as JavaScript treats them, since both query languages were written in it."""

import math
import operator
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

from compiler.query.limits import check_length
from compiler.query.values import QueryError

_MAX_DIGITS = 100
_EXACT = Context(prec=500, rounding=ROUND_HALF_UP)


def number_text(number: float) -> str:
    """Return a number as JavaScript prints it."""
    number = float(number)
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    if number.is_integer() and abs(number) < 2**53:  # as most are
        return str(int(number))
    shortest = Decimal(repr(number)).normalize(_EXACT)
    return format(shortest, "f" if 1e-6 <= abs(number) < 1e21 else "e")


def to_fixed(number: float, digits: float) -> str:
    """Return a number with so many digits after the point."""
    if not 0 <= digits <= _MAX_DIGITS:
        raise QueryError(f"a number can be rounded to between 0 and {_MAX_DIGITS} digits")
    if not abs(number) < 1e21:
        return number_text(number)
    return format(_EXACT.quantize(Decimal(number or 0), Decimal(f"1e-{int(digits)}")), "f")


def grouped(number: float, digits: int) -> str:
    """Return a finite number with commas between the thousands, and so many digits after the point."""
    return format(_EXACT.quantize(Decimal(repr(number)), Decimal(f"1e-{digits}")), ",f")


def whole(rounding: Callable[[float], int], number: float) -> float:
    """Round a number with a function of `math`, which alone would fail on infinity and NaN."""
    return float(rounding(number)) if math.isfinite(number) else number


def round_half_up(number: float) -> float:
    """Round to the nearest whole number, and a half towards positive infinity."""
    below = whole(math.floor, number)
    return below + 1 if number - below >= 0.5 else below


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _remainder(left: float, right: float) -> float:
    return math.fmod(left, right) if right and math.isfinite(left) else math.nan


_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": _remainder,
}


def calculate(symbol: str, left: float, right: float) -> float:
    """Apply one of `+ - * / %` to two numbers. This never fails."""
    return _ARITHMETIC[symbol](float(left), float(right))


def to_integer(number: float) -> int:
    """Return a number as a position or a count: without its fraction, and 0 for NaN."""
    return 0 if math.isnan(number) else int(max(-(2**53), min(number, 2**53)))


def item_at(items: Sequence[object], position: float) -> int | None:
    """Return a number as a position in a sequence, or None if nothing is there."""
    return int(position) if 0 <= position < len(items) and position == int(position) else None


def to_units(text: str) -> str:
    """Return a text with one character for each UTF-16 unit, which is what JavaScript counts."""
    if text.isascii() or max(text) <= "\uffff":
        return text
    return "".join(map(_surrogates, text))


def _surrogates(character: str) -> str:
    offset = ord(character) - 0x10000
    return character if offset < 0 else chr(0xD800 + (offset >> 10)) + chr(0xDC00 + (offset & 0x3FF))


def from_units(units: str) -> str:
    """Undo `to_units`. Half of a character becomes U+FFFD, since it cannot be written to a file."""
    return units if units.isascii() else units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def slice_text(text: str, start: float, end: float = math.inf) -> str:
    """Return a part of a text. Negative positions count from its end."""
    return from_units(to_units(text)[to_integer(start) : to_integer(end)])


def repeat(text: str, count: float) -> str:
    """Return a text so many times over."""
    times = max(0, to_integer(count))
    check_length(len(text) * times)
    return text * times


def join(parts: Sequence[str], separator: str) -> str:
    """Join texts, unless the result would be too long."""
    check_length(sum(map(len, parts)) + len(separator) * (len(parts) - 1))
    return separator.join(parts)


def split(text: str, separator: str) -> list[str]:
    """Split a text at each separator, or into characters if that is empty."""
    return text.split(separator) if separator else list(text)


def replace_all(text: str, old: str, new: str) -> str:
    """Replace each occurrence of a text, unless the result would be too long."""
    return join(split(text, old), new)
