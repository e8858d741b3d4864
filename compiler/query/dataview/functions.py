"""Dataview's functions."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import groupby
from typing import Any, NamedTuple

from compiler.query import date_formats, dates, javascript, regexes
from compiler.query.dataview import display, literals, strings
from compiler.query.dataview.operators import are_equal, is_true, link_type, operate, order, text_of
from compiler.query.dataview.syntax import DAY_NAMES
from compiler.query.evaluation import Evaluator
from compiler.query.limits import check_nesting
from compiler.query.overloads import Overloads, apply, flatten, give_null, optional, pure, slice_list
from compiler.query.values import Date, Duration, ExternalLink, Link, Pattern, QueryError, Value, type_of

_NUMBER = re.compile(literals.NUMBER)
_DAY_NAME = re.compile(DAY_NAMES)


class Function(NamedTuple):
    """A function's overloads. For each number of arguments, `mapped` has those where a list means each item."""

    overloads: Overloads
    mapped: Mapping[int, Sequence[int]] = {}


def call_function(evaluator: Evaluator, name: str, *arguments: Any, depth: int = 0) -> Value:
    """Call a function by its name."""
    if name not in FUNCTIONS:
        raise QueryError(f"there is no function `{name}`")
    check_nesting(depth)
    evaluator.spend(len(arguments))
    overloads, mapped = FUNCTIONS[name]
    lists = {place: arguments[place] for place in mapped.get(len(arguments), ()) if type(arguments[place]) is list}
    if not lists:
        return apply(evaluator, name, overloads, arguments)
    results = []
    for items in zip(*lists.values(), strict=False):
        each = dict(enumerate(arguments)) | dict(zip(lists, items, strict=True))
        results.append(call_function(evaluator, name, *each.values(), depth=depth + 1))
    return results


def _same(evaluator: Evaluator, value: Value) -> Value:
    return value


def _scalar(overloads: Overloads, if_null: Value = None, maps: bool = True) -> Function:
    """Return a function that gives `if_null` if any argument is null, and is applied to each item of any list."""
    counts = {len(signature.split()) for signature in overloads}
    nulls = {
        " ".join("null" if place == null else "*" for place in range(count)): lambda *_: if_null
        for count in counts
        for null in range(count)
    }
    return Function({**overloads, **nulls}, {count: range(count) for count in counts} if maps else {})


def _object(evaluator: Evaluator, *arguments: Any) -> Value:
    if len(arguments) % 2 or not all(isinstance(key, str) for key in arguments[::2]):
        raise QueryError("`object` wants a text and a value for each member")
    return dict(zip(arguments[::2], arguments[1::2], strict=True))


def _link(evaluator: Evaluator, path: str, text: str | None = None, embed: bool = False) -> Value:
    link = Link(path, display=text, embed=embed)
    return evaluator.resolved(link) if path else link


def _embed(evaluator: Evaluator, link: Link, embed: bool = True) -> Value:
    return Link(link.path, link.subpath, link.display, embed)


def _meta(evaluator: Evaluator, link: Link) -> Value:
    subpath = link.subpath[1:].removeprefix("^") if link.subpath else None
    return {
        "display": link.display,
        "embed": link.embed,
        "path": link.path,
        "subpath": subpath,
        "type": link_type(link),
    }


def _date_of_text(evaluator: Evaluator, text: str) -> Value:
    if not _DAY_NAME.fullmatch(text):
        return literals.read_date(text)
    if text == "now":
        return evaluator.now()
    today = evaluator.today()
    if text in ("today", "yesterday", "tomorrow"):
        return dates.add(today, Duration(days=(text == "tomorrow") - (text == "yesterday")))
    day = today.moment
    passed, whole = {
        "w": (day.weekday(), Duration(weeks=1)),
        "m": (day.day - 1, Duration(months=1)),
        "y": (day.timetuple().tm_yday - 1, Duration(years=1)),
    }[text.replace("f-", "").partition("o")[2][0]]
    start = dates.add(today, Duration(days=-passed))
    return start if text[0] == "s" else dates.add(start, whole._replace(milliseconds=-1))


def _date_of_link(evaluator: Evaluator, link: Link) -> Value:
    written = literals.read_date(link.display or "") or literals.read_date(link.path)
    return written or evaluator.member(evaluator.member(link, "file"), "day")


def _date_in_format(evaluator: Evaluator, text: str, pattern: str) -> Value:
    if pattern not in ("x", "X"):
        evaluator.spend(len(pattern) * 10)
        return date_formats.parse_date(text, pattern, lambda: evaluator.today().moment)
    if (number := _number(evaluator, text)) is None:
        raise QueryError("a date does not fit its format")
    return dates.from_milliseconds(int(number) * (1000 if pattern == "X" else 1))


def _format_date(evaluator: Evaluator, date: Date, pattern: str) -> Value:
    evaluator.spend(len(pattern) * 2)
    return date_formats.format_date(date.moment, pattern)


def _format_duration(evaluator: Evaluator, duration: Duration, pattern: str) -> Value:
    evaluator.spend(len(pattern) * 2)
    return date_formats.format_duration(duration, pattern)


def _number(evaluator: Evaluator, text: str) -> float | None:
    return float(match[0]) if (match := _NUMBER.search(text)) else None


def _round(evaluator: Evaluator, number: float, digits: float | None = None) -> Value:
    return float(javascript.to_fixed(number, digits)) if digits and digits > 0 else javascript.round_half_up(number)


def _rounding(rounding: Callable[[float], int]) -> Function:
    return _scalar({"number": lambda _, number: javascript.whole(rounding, number)})


def _best(symbol: str) -> tuple[Function, Function]:
    """Return `min` and `minby`, or `max` and `maxby`. The earlier of two values wins if the operator holds."""

    def by(evaluator: Evaluator, items: Sequence[Value], key: Callable[[Value], Value]) -> Value:
        evaluator.spend(len(items))
        keyed = [pair for item in items if (pair := (key(item), item))[0] is not None]
        if not keyed:
            return next(iter(items), None)
        return reduce(lambda best, other: best if operate(evaluator, symbol, best[0], other[0]) else other, keyed)[1]

    def among(evaluator: Evaluator, *values: Value) -> Value:
        while len(values) == 1 and isinstance(values[0], list):
            values = tuple(values[0])
        return by(evaluator, values, lambda value: value)

    return Function({"...": among}), Function({"list function": by, "null function": give_null})


def _fold(evaluator: Evaluator, items: list[Value], symbol: str) -> Value:
    if items and symbol not in tuple("+-*/&|"):
        raise QueryError("`reduce` takes a function or one of + - * / & |")
    evaluator.spend(len(items))
    return reduce(lambda left, right: operate(evaluator, symbol, left, right), items) if items else None


def _reduce(evaluator: Evaluator, items: list[Value], combine: Callable[[Value, Value], Value]) -> Value:
    return reduce(combine, (item for item in items[1:] if item is not None), items[0]) if items else None


def _average(evaluator: Evaluator, items: list[Value]) -> Value:
    total = _fold(evaluator, items, "+")
    return None if total is None else operate(evaluator, "/", total, len(items))


def _containing(fold: Callable[[str], str], whole_items: bool = False) -> Function:
    def contains(evaluator: Evaluator, haystack: Value, needle: Value, depth: int = 0) -> bool:
        check_nesting(depth)
        evaluator.spend(1)
        if isinstance(haystack, list) and whole_items:
            evaluator.spend(len(haystack))
            return any(are_equal(evaluator, needle, item) for item in haystack)
        if isinstance(haystack, list):
            return any(contains(evaluator, item, needle, depth + 1) for item in haystack)
        if isinstance(haystack, str) and isinstance(needle, str):
            evaluator.measured(haystack), evaluator.measured(needle)
            return fold(needle) in fold(haystack)
        if isinstance(haystack, Mapping) and isinstance(needle, str):
            return needle in haystack
        return are_equal(evaluator, haystack, needle)

    return Function({"* *": contains}, {2: [1]})


def _extract(evaluator: Evaluator, owner: Value, *keys: Any, depth: int = 0) -> Value:
    check_nesting(depth)
    evaluator.spend(1 + len(keys))
    if isinstance(owner, list):
        return [_extract(evaluator, item, *keys, depth=depth + 1) for item in owner]
    if not all(isinstance(key, str) for key in keys):
        raise QueryError("`extract` wants texts as its keys")
    return {key: evaluator.member(owner, key) for key in keys}


def _sort(evaluator: Evaluator, items: list[Value], key: Callable[[Value], Value] = lambda item: item) -> list[Value]:
    return sorted(items, key=lambda item: order(evaluator, key(item)))


def _unique(evaluator: Evaluator, items: list[Value]) -> Value:
    return [next(same) for _, same in groupby(_sort(evaluator, items), key=lambda item: order(evaluator, item))]


def _quantifier(combine: Callable[[Any], bool]) -> Function:
    return Function(
        {
            "list": lambda _, items: combine(map(is_true, items)),
            "list function": lambda _, items, test: combine(is_true(test(item)) for item in items),
            "...": lambda _, *values: combine(map(is_true, values)),
        }
    )


def _join(evaluator: Evaluator, value: Value, separator: str | None = None) -> Value:
    items = value if isinstance(value, list) else [value]
    evaluator.spend(len(items))
    return javascript.join([text_of(evaluator, item) for item in items], ", " if separator is None else separator)


def _display(evaluator: Evaluator, value: Value) -> str:
    def text(plain: Value) -> str:
        if isinstance(plain, list):
            return ", ".join(map(text, plain))
        if isinstance(plain, Link):
            return text(plain.display) if plain.display else display.link_title(plain)
        if isinstance(plain, str):
            evaluator.spend(len(plain) * 10)
            return display.without_markup(plain)
        return "" if plain is None else display.to_string(plain)

    return text(evaluator.plain(value))


def _hash(evaluator: Evaluator, *arguments: Any) -> Value:
    text = "".join(argument for argument in arguments if isinstance(argument, str))
    evaluator.spend(len(text))
    return strings.hash_of(text, 0 if isinstance(arguments[-1], str) else arguments[-1])


def _regex_match(evaluator: Evaluator, source: str, text: str) -> Value:
    is_anchored = source.startswith("^") or source.endswith("$")
    return regexes.is_found(evaluator, Pattern(source if is_anchored else f"^{source}$"), text)


def _split(evaluator: Evaluator, text: str, source: str, count: float = -1) -> Value:
    parts = regexes.split(evaluator, Pattern(source), text)
    return parts if count < 0 else parts[: javascript.to_integer(count)]


_FIRST, _FIRST_OF_TWO = {1: [0]}, {1: [0], 2: [0]}
_TYPE_NAMES = {"list": "array", "url": "widget"}
_DEFAULT: Overloads = {"* *": lambda _, value, fallback: fallback if value is None else value}
_LIST = Function({"...": lambda _, *items: list(items)})

FUNCTIONS: dict[str, Function] = {
    # Making values
    "object": Function({"...": _object}),
    "list": _LIST,
    "array": _LIST,
    "date": Function(
        {
            "string": _date_of_text,
            "date": _same,
            "link": _date_of_link,
            "string string": _date_in_format,
            "null": give_null,
            "null string": give_null,
        },
        _FIRST,
    ),
    "dur": _scalar({"string": lambda _, text: literals.read_duration(text.strip()), "duration": _same}),
    "number": _scalar({"number": _same, "string": _number}),
    "string": Function({"*": text_of}),
    "link": Function(
        {
            **optional(_link, "string", "string", "boolean"),
            "link": _same,
            "link string": lambda _, link, text: Link(link.path, link.subpath, text, link.embed),
            "null": give_null,
            "null *": give_null,
            "* null": lambda evaluator, target, _: call_function(evaluator, "link", target),
        },
        {1: [0], 2: [0, 1]},
    ),
    "embed": _scalar(optional(_embed, "link", "boolean")),
    "elink": Function(
        {**optional(pure(ExternalLink), "string", "string"), "string null": pure(ExternalLink)}
        | {"null": give_null, "null *": give_null},
        _FIRST_OF_TWO,
    ),
    "typeof": Function({"*": lambda _, value: _TYPE_NAMES.get(type_of(value), type_of(value))}),
    "meta": Function({"link": _meta}),
    # Numbers
    "round": Function(
        {**optional(_round, "number", "number"), "number null": _round, "null": give_null, "null *": give_null},
        _FIRST_OF_TWO,
    ),
    "trunc": _rounding(math.trunc),
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    **dict(zip(("min", "minby", "max", "maxby"), (*_best("<="), *_best(">")), strict=True)),
    "sum": Function({"list": lambda evaluator, items: _fold(evaluator, items, "+"), "*": _same}),
    "product": Function({"list": lambda evaluator, items: _fold(evaluator, items, "*"), "*": _same}),
    "average": Function({"list": _average, "*": _same}),
    "reduce": Function(
        {"list string": _fold, "list function": _reduce, "null *": give_null, "* null": give_null}, {2: [1]}
    ),
    # Lists and objects
    "contains": _containing(str),
    "icontains": _containing(str.lower),
    "econtains": _containing(str, whole_items=True),
    "extract": Function({"* ...": _extract}),
    "sort": Function({**optional(_sort, "list", "function"), "*": _same}),
    "reverse": Function({"list": lambda _, items: items[::-1], "string": lambda _, text: text[::-1], "*": _same}),
    "length": Function(
        {"list": pure(len), "object": pure(len), "null": lambda *_: 0}
        | {"string": lambda _, text: len(javascript.to_units(text))}
    ),
    "nonnull": Function(
        {
            "list": lambda _, items: [item for item in items if item is not None],
            "...": lambda _, *items: [item for item in items if item is not None],
        }
    ),
    "firstvalue": Function(
        {"list": lambda _, items: next((item for item in items if item is not None), None), "null": give_null}
    ),
    "all": _quantifier(all),
    "any": _quantifier(any),
    "none": _quantifier(lambda answers: not any(answers)),
    "join": Function({"*": _join, "* string": _join, "list null": _join}, {2: [1]}),
    "filter": Function(
        {"list function": lambda _, items, test: [item for item in items if is_true(test(item))], "null *": give_null}
    ),
    "map": Function({"list function": lambda _, items, change: list(map(change, items)), "null *": give_null}),
    "flat": Function({**optional(flatten, "list", "number"), "null": give_null}),
    "slice": Function({**optional(slice_list, "list", "number", "number"), "null": give_null}),
    "unique": Function({"list": _unique, "null": give_null}),
    # Text
    "containsword": _scalar({"string string": pure(strings.contains_word)}),
    "regextest": _scalar(
        {"string string": lambda evaluator, source, text: regexes.is_found(evaluator, Pattern(source), text)}, False
    ),
    "regexmatch": _scalar({"string string": _regex_match}, False),
    "regexreplace": _scalar(
        {
            "string string string": lambda evaluator, text, source, replacement: regexes.replace(
                evaluator, Pattern(source, "g"), text, replacement
            )
        }
    ),
    "replace": _scalar({"string string string": pure(javascript.replace_all)}),
    "lower": _scalar({"string": pure(str.lower)}),
    "upper": _scalar({"string": pure(str.upper)}),
    "split": _scalar(optional(_split, "string string", "number"), maps=False),
    "startswith": _scalar({"string string": pure(str.startswith)}),
    "endswith": _scalar({"string string": pure(str.endswith)}),
    "padleft": _scalar(optional(pure(strings.pad_left), "string number", "string")),
    "padright": _scalar(optional(pure(strings.pad_right), "string number", "string")),
    "substring": _scalar(optional(pure(strings.substring), "string number", "number")),
    "truncate": _scalar(optional(pure(strings.truncate), "string number", "string")),
    # Choosing and showing
    "default": Function(_DEFAULT, {2: [0, 1]}),
    "ldefault": Function(_DEFAULT),
    "choice": Function({"* * *": lambda _, test, yes, no: yes if is_true(test) else no}, {3: [0]}),
    "display": Function({"*": _display}),
    "hash": Function(dict.fromkeys(("string number", "string string", "string string number"), _hash)),
    "striptime": _scalar({"date": pure(dates.start_of_day)}),
    "localtime": _scalar({"date": lambda _, date: dates.in_utc(date.moment)}),
    "dateformat": Function({"date string": _format_date, "null string": give_null}, {2: [0]}),
    "durationformat": Function({"duration string": _format_duration, "null string": give_null}, {2: [0]}),
    "currencyformat": Function(
        {**optional(pure(display.currency_text), "number", "string"), "null": give_null, "null string": give_null},
        {2: [0]},
    ),
}
