"""How Dataview compares values and computes with them."""

import math
import operator
import unicodedata
from collections.abc import Callable, Mapping
from datetime import UTC
from typing import Any

from compiler.query import dates, javascript
from compiler.query.dataview.display import to_string
from compiler.query.dataview.pages import PageRecord
from compiler.query.evaluation import Evaluator
from compiler.query.limits import check_nesting
from compiler.query.values import Date, Duration, Link, QueryError, Value, type_of

# Values of unlike types are in this order.
_RANKS = {
    name: rank
    for rank, name in enumerate("null list boolean date duration function link number object string url".split())
}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def is_true(value: Value) -> bool:
    """Return whether a value counts as true."""
    match value:
        case Duration():
            return dates.length(value) != 0
        case Date():
            return dates.to_milliseconds(value) != 0
        case Link():
            return bool(value.path)
    return bool(value)


def text_of(evaluator: Evaluator, value: Value) -> str:
    """Return any value as `string()` does."""
    return value if isinstance(value, str) else to_string(evaluator.plain(value))


def order(evaluator: Evaluator, value: Value, depth: int = 0) -> tuple[int, Any]:
    """Return the key by which a value is sorted."""
    check_nesting(depth)
    evaluator.spend(1)
    key: Any = 0
    match value:
        case str():
            key = evaluator.collated(value, numeric=False)
        case int() | float():
            key = math.inf if math.isnan(value) else value
        case Date():
            key = dates.to_milliseconds(value)
        case Duration():
            key = dates.length(value), value
        case Link(subpath=subpath):
            parts = evaluator.resolved(value).path, link_type(value), subpath
            key = [evaluator.collated(part, numeric=False) for part in parts]
        case list():
            key = [order(evaluator, item, depth + 1) for item in value]
        case PageRecord():
            key = [], [order(evaluator, value.path)], type(value).__name__
        case Mapping():
            names = sorted(value)
            key = names, [order(evaluator, value[name], depth + 1) for name in names], ""
    return _RANKS[type_of(value)], key


def link_type(link: Link) -> str:
    """Return what a link points at: `file`, `header` or `block`."""
    return "block" if link.subpath.startswith("#^") else "header" if link.subpath else "file"


def are_equal(evaluator: Evaluator, left: Value, right: Value) -> bool:
    """Return whether two values are equal. Values of unlike types never are."""
    if isinstance(left, str) and isinstance(right, str):
        evaluator.measured(left), evaluator.measured(right)
        return left == right or unicodedata.normalize("NFC", left) == unicodedata.normalize("NFC", right)
    if isinstance(left, Link) and isinstance(right, Link):
        return left.subpath == right.subpath and evaluator.resolved(left).path == evaluator.resolved(right).path
    return type_of(left) == type_of(right) and _compare(evaluator, left, right) == 0


def _compare(evaluator: Evaluator, left: Value, right: Value) -> int:
    """Return -1, 0 or 1. Of two values that are neither equal nor in any order, Dataview calls the left one larger."""
    if isinstance(left, Duration) and isinstance(right, Duration):
        return -1 if dates.length(left) < dates.length(right) else int(left != right)
    if isinstance(left, Date) and isinstance(right, Date):
        same_zone = (left.moment.tzinfo is UTC, left.moment.utcoffset()) == (
            right.moment.tzinfo is UTC,
            right.moment.utcoffset(),
        )
        return -1 if left.moment < right.moment else int(left.moment != right.moment or not same_zone)
    if type_of(left) != type_of(right):
        return -1 if _RANKS[type_of(left)] < _RANKS[type_of(right)] else 1
    if isinstance(left, int | float) and isinstance(right, int | float):
        return -1 if left < right else int(left != right)
    first, second = order(evaluator, left), order(evaluator, right)
    return -1 if first < second else int(first != second)


_ARITHMETIC: dict[str, Callable[[Any, Any], Value]] = {
    "string * number": javascript.repeat,
    "number * string": lambda count, text: javascript.repeat(text, count),
    "date - date": lambda end, start: dates.normalize(dates.difference(end, start)),
    "date + duration": dates.add,
    "duration + date": lambda duration, date: dates.add(date, duration),
    "date - duration": lambda date, duration: dates.add(date, dates.scale(duration, "*", -1)),
    "duration + duration": lambda left, right: dates.normalize(dates.combine(left, right)),
    "duration - duration": lambda left, right: dates.normalize(dates.combine(left, right, -1)),
    "duration * number": lambda duration, number: dates.normalize(dates.scale(duration, "*", number)),
    "number * duration": lambda number, duration: dates.normalize(dates.scale(duration, "*", number)),
    "duration / number": lambda duration, number: dates.normalize(dates.scale(duration, "/", number)),
    "list + list": operator.add,
    "object + object": lambda left, right: {**left, **right},
    **{f"null {symbol} null": lambda left, right: None for symbol in "+-*/%"},
    **dict.fromkeys(("date + null", "null + date", "date - null", "null - date"), lambda left, right: None),
}
_STEPS_FOR_DATES = 20


def operate(evaluator: Evaluator, symbol: str, left: Any, right: Any) -> Value:
    """Apply an operator to two values."""
    if symbol in ("=", "!="):
        return are_equal(evaluator, left, right) == (symbol == "=")
    if symbol in "&|":
        return is_true(left) and is_true(right) if symbol == "&" else is_true(left) or is_true(right)
    if symbol in _COMPARISONS:
        return bool(_COMPARISONS[symbol](_compare(evaluator, left, right), 0))
    types = type_of(left), type_of(right)
    if types == ("number", "number"):
        return javascript.calculate(symbol, left, right)
    if symbol == "+" and "string" in types:
        return evaluator.measured(text_of(evaluator, left) + text_of(evaluator, right))
    signature = f"{types[0]} {symbol} {types[1]}"
    if signature not in _ARITHMETIC:
        raise QueryError(f"`{signature}` cannot be computed")
    evaluator.spend(_STEPS_FOR_DATES)
    return evaluator.measured(_ARITHMETIC[signature](left, right))
