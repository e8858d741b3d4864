"""How Bases compares values and computes with them."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from compiler.query import dates, javascript
from compiler.query.bases import moments
from compiler.query.bases.display import target_of, to_text
from compiler.query.bases.files import read_wikilink
from compiler.query.evaluation import Evaluator
from compiler.query.limits import check_nesting
from compiler.query.values import Date, Duration, File, Link, QueryError, Tag, Value, file_title, type_of

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_STEPS_FOR_DATES = 20


def is_true(value: Value) -> bool:
    """Return whether a value counts as true."""
    if isinstance(value, float) and math.isnan(value):
        return False
    return any(value) if isinstance(value, Duration) else bool(value)


def is_empty(value: Value) -> bool:
    """Return whether a value is missing, or is a text, a list or an object with nothing in it."""
    return value is None or (not value and isinstance(value, str | list | Mapping))


def text_of(evaluator: Evaluator, value: Value) -> str:
    """Return any value as `toString()` does."""
    return to_text(evaluator.plain(value))


def bare_tag(tag: str) -> str:
    """Return a tag as it is compared: in lower case, without `#`."""
    return tag.removeprefix("#").lower()


def to_number(text: str) -> float | None:
    """Return the number that a text is, if any."""
    try:
        number = float(text.strip() or 0) if text.isascii() and "_" not in text else math.nan
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def order(evaluator: Evaluator, value: Value, depth: int = 0) -> tuple[int, Any]:
    """Return the key by which a value is sorted. Texts and links sort together, with their numbers by size."""
    check_nesting(depth)
    evaluator.spend(1)
    match value:
        case None:
            return 5, 0
        case str():
            return 3, [(4, (evaluator.collated(str(value), numeric=True), ""))]
        case int() | float():
            return 0, math.inf if math.isnan(value) else value
        case Date():
            return 1, dates.to_milliseconds(value)
        case Duration():
            return 2, moments.length_in(value)
        case list() if len(value) == 1:
            return order(evaluator, value[0], depth + 1)
        case list():
            return 3, [order(evaluator, item, depth + 1) for item in value]
        case Link(path) | File(path):
            return 3, [(4, (evaluator.collated(file_title(path), numeric=True), path))]
    return 3, [(4, (evaluator.collated(text_of(evaluator, value), numeric=True), ""))]


def are_equal(evaluator: Evaluator, left: Any, right: Any, depth: int = 0) -> bool:
    """Return whether two values are equal. As in JavaScript, a text can equal the value that it spells."""
    check_nesting(depth)
    evaluator.spend(1)
    if left is None or right is None or (type(left) is str and type(right) is str):
        return bool(evaluator.measured(left) == right)
    if isinstance(left, Tag) or isinstance(right, Tag):
        return bare_tag(text_of(evaluator, left)) == bare_tag(text_of(evaluator, right))
    if isinstance(left, list) and isinstance(right, list):
        pairs = zip(left, right, strict=False)
        return len(left) == len(right) and all(are_equal(evaluator, *pair, depth + 1) for pair in pairs)
    if isinstance(left, list) or isinstance(right, list):
        items, other = (left, right) if isinstance(left, list) else (right, left)
        return len(items) == 1 and are_equal(evaluator, items[0], other, depth + 1)
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        return evaluator.plain(left) == evaluator.plain(right)
    return bool(_comparable(evaluator, left, right) == _comparable(evaluator, right, left))


def _comparable(evaluator: Evaluator, value: Any, other: Value) -> Any:
    """Return a value in the form in which it is compared with another."""
    if isinstance(evaluator.measured(value), str) and not isinstance(other, str):
        if isinstance(other, Link | File):
            value = read_wikilink(evaluator, value) or value
            if isinstance(value, str) and isinstance(other, Link) and value == target_of(other):
                value = other
        elif reader := _READERS.get(type_of(other)):
            value = value if (read := reader(value) if value else None) is None else read
    match value:
        case Link(path) | File(path):
            return ("file", path)
        case Date():
            return dates.to_milliseconds(value)
        case Duration():
            return moments.length_in(value)
    return value


_READERS: dict[str, Callable[[str], Value]] = {
    "number": to_number,
    "date": moments.read_date,
    "duration": moments.read_duration,
}


def _compare(evaluator: Evaluator, symbol: str, left: Value, right: Value) -> bool:
    first, second = _comparable(evaluator, left, right), _comparable(evaluator, right, left)
    in_order = any(isinstance(first, kind) and isinstance(second, kind) for kind in (str, int | float))
    return in_order and bool(_COMPARISONS[symbol](first, second))


_ARITHMETIC: dict[str, Callable[[Any, Any], Value]] = {
    "date - date": moments.between,
    "date + duration": dates.add,
    "date - duration": lambda date, duration: dates.add(date, dates.scale(duration, "*", -1)),
    "duration + duration": dates.combine,
    "duration - duration": lambda left, right: dates.combine(left, right, -1),
    "duration * number": lambda duration, number: dates.scale(duration, "*", number),
    "duration / number": lambda duration, number: dates.scale(duration, "/", number),
    "list + list": operator.add,
}


def operate(evaluator: Evaluator, symbol: str, left: Any, right: Any) -> Value:
    """Apply an operator other than `&&` and `||` to two values. Arithmetic on a missing value gives null."""
    if symbol in ("=", "!="):
        return are_equal(evaluator, left, right) == (symbol == "=")
    if symbol in _COMPARISONS:
        return _compare(evaluator, symbol, left, right)
    if isinstance(left, Date | Duration) and isinstance(evaluator.measured(right), str):
        right = moments.read_duration(right) or right
    types = type_of(left), type_of(right)
    if symbol == "+" and "string" in types:
        return evaluator.measured(text_of(evaluator, left) + text_of(evaluator, right))
    if "null" in types:
        return None
    if types == ("number", "number"):
        return javascript.calculate(symbol, left, right)
    signature = f"{types[0]} {symbol} {types[1]}"
    if signature not in _ARITHMETIC:
        raise QueryError(f"`{signature}` cannot be computed")
    evaluator.spend(_STEPS_FOR_DATES)
    return evaluator.measured(_ARITHMETIC[signature](left, right))
