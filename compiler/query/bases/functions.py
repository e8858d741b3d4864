"""The functions and methods of Bases. A method's first argument is the value on which it is called."""

import html
import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from compiler.query import dates, javascript, regexes
from compiler.query.bases import files, moments
from compiler.query.bases.display import target_of
from compiler.query.bases.operators import are_equal, bare_tag, is_empty, is_true, order, text_of, to_number
from compiler.query.bases.summaries import STATISTICS
from compiler.query.evaluation import Evaluator
from compiler.query.overloads import Overloads, flatten, give_null, optional, pure, slice_list
from compiler.query.values import (
    Date,
    ExternalLink,
    File,
    Html,
    Icon,
    Image,
    Link,
    Pattern,
    QueryError,
    Value,
    file_title,
    type_of,
)


def _for_targets(code: Callable[..., Value], signature: str = "{}") -> Overloads:
    """Return the overloads of code that takes a file, a link or a path where the signature has `{}`."""
    return {signature.format(kind): code for kind in ("file", "link", "string")}


def _reader(name: str, read: Callable[[str], Value]) -> Overloads:
    def read_or_fail(evaluator: Evaluator, text: str) -> Value:
        if (value := read(text.strip())) is None:
            raise QueryError(f"a text is no {name}")
        return value

    return {"string": read_or_fail, name: lambda _, value: value, "null": give_null}


def _link(evaluator: Evaluator, target: Link | File | str, display: Value = None) -> Value:
    link = files.link_to(evaluator, target)
    return link if display is None else replace(link, display=text_of(evaluator, display))


def _image(evaluator: Evaluator, target: Link | File | str) -> Value:
    link = files.link_to(evaluator, target) if target else None
    return link and Image(link.url if isinstance(link, ExternalLink) else link)


def _extreme(choose: Callable[[list[float]], float]) -> Overloads:
    def among(evaluator: Evaluator, *values: Any) -> Value:
        numbers = [value for value in values if value is not None]
        if any(type_of(number) != "number" for number in numbers):
            raise QueryError("`min` and `max` want numbers")
        return choose(numbers) if numbers else None

    return {"* ...": among}


FUNCTIONS: dict[str, Overloads] = {
    "date": {**_reader("date", moments.read_date), "link": lambda _, link: moments.read_date(file_title(link.path))},
    "duration": _reader("duration", moments.read_duration),
    "number": {**_reader("number", to_number), "boolean": pure(float), "date": pure(dates.to_milliseconds)},
    "escapeHTML": {"string": lambda _, text: html.escape(text).replace("&#x27;", "&#39;"), "null": give_null},
    "file": {**_for_targets(files.file_of), "null": give_null},
    "html": {"string": pure(Html), "null": give_null},
    "icon": {"string": pure(Icon), "null": give_null},
    "image": {**_for_targets(_image), "image": lambda _, image: image, "null": give_null},
    "link": {**_for_targets(_link), **_for_targets(_link, "{} *"), "null ...": give_null},
    "list": {"list": lambda _, items: items, "null": lambda *_: [], "*": lambda _, item: [item]},
    "max": _extreme(max),
    "min": _extreme(min),
    "now": {"": Evaluator.now},
    "today": {"": Evaluator.today},
    # These are from the first releases of Bases.
    "not": {"*": lambda _, value: not is_true(value)},
    "empty": {"*": pure(is_empty)},
}


def _contains(evaluator: Evaluator, haystack: list[Value] | str, needle: Value) -> bool:
    if isinstance(haystack, list):
        return any(are_equal(evaluator, item, needle) for item in haystack)
    evaluator.measured(haystack)
    return needle is not None and text_of(evaluator, needle) in haystack


def _containing(combine: Callable[[Iterable[bool]], bool]) -> Overloads:
    """Return a method that looks for each of its arguments. A list among them stands for its items."""

    def contains(evaluator: Evaluator, haystack: Any, *needles: Value) -> Value:
        return combine(_contains(evaluator, haystack, needle) for needle in flatten(evaluator, list(needles)))

    def link_contains(evaluator: Evaluator, link: Link, *needles: Value) -> Value:
        # A property with one link is often filtered as if it held a list of them.
        return combine(
            are_equal(evaluator, link, needle) or (isinstance(needle, str) and needle in target_of(link))
            for needle in flatten(evaluator, list(needles))
        )

    return {"list ...": contains, "string ...": contains, "link ...": link_contains}


def _split(evaluator: Evaluator, text: str, separator: str | Pattern, count: float = -1) -> Value:
    parts: list[Value] = (
        [*javascript.split(text, separator)]
        if isinstance(separator, str)
        else regexes.split(evaluator, separator, text)
    )
    return parts if count < 0 else parts[: javascript.to_integer(count)]


def _round(number: float, digits: float = 0) -> float:
    scale = 10.0 ** max(0, min(javascript.to_integer(digits), 100))
    return javascript.round_half_up(number * scale) / scale


def _format(evaluator: Evaluator, date: Date, pattern: str) -> Value:
    evaluator.spend(len(pattern) * 4)
    return moments.format_moment(date, pattern)


def _unique(evaluator: Evaluator, items: list[Value]) -> Value:
    first: dict[tuple[str, str], Value] = {}
    for item in items:
        first.setdefault((type_of(item), text_of(evaluator, item)), item)
    return list(first.values())


def _has_link(evaluator: Evaluator, source: File | Link, target: Link | File | str) -> Value:
    file = source if isinstance(source, File) else files.file_of(evaluator, source)
    if file is None:
        return False
    wanted = files.link_to(evaluator, target, file.path if isinstance(target, str) and "./" in target else None)
    paths = evaluator.once(("linked", file.path), lambda: {link.path for link in files.links_in(evaluator, file.path)})
    return isinstance(wanted, Link) and wanted.path in paths


def _has_tag(evaluator: Evaluator, file: File, *tags: Value) -> Value:
    wanted = tuple(bare_tag(text_of(evaluator, tag)) + "/" for tag in flatten(evaluator, list(tags)))
    own = evaluator.wiki.tags(file.path)
    evaluator.spend(len(own) * len(wanted))
    return any(f"{bare_tag(tag)}/".startswith(wanted) for tag in own)


def _has_property(evaluator: Evaluator, file: File, key: str) -> Value:
    return bool(files.Properties(evaluator, file.path).fields(key))


METHODS: dict[str, Overloads] = {
    # Any value
    "isTruthy": {"*": pure(is_true)},
    "isEmpty": {"*": pure(is_empty)},
    "isType": {"* string": lambda _, value, name: type_of(value) == name.lower()},
    "toString": {"*": text_of},
    # Dates
    "date": {"date": pure(dates.start_of_day)},
    "format": {"date string": _format},
    "time": {"date": lambda _, date: moments.format_moment(date, "HH:mm:ss")},
    "relative": {"date": lambda evaluator, date: moments.relative(date, evaluator.now())},
    # Texts and lists
    "contains": {"list *": _contains, **_containing(any)},
    "containsAny": _containing(any),
    "containsAll": _containing(all),
    "startsWith": {"string string": pure(str.startswith)},
    "endsWith": {"string string": pure(str.endswith)},
    "lower": {"string": pure(str.lower)},
    "title": {"string": lambda _, text: re.sub(r"\S+", lambda word: word[0].capitalize(), text)},
    "trim": {"string": pure(str.strip)},
    "repeat": {"string number": pure(javascript.repeat)},
    "replace": {
        "string string string": pure(javascript.replace_all),
        "string regexp string": lambda evaluator, text, pattern, new: regexes.replace(evaluator, pattern, text, new),
    },
    "split": {**optional(_split, "string string", "number"), **optional(_split, "string regexp", "number")},
    "reverse": dict.fromkeys(("string", "list"), lambda _, items: items[::-1]),
    "slice": {
        **optional(pure(javascript.slice_text), "string number", "number"),
        **optional(slice_list, "list number", "number"),
    },
    "flat": {"list": flatten},
    "join": optional(
        lambda evaluator, items, separator=",": javascript.join(
            [text_of(evaluator, item) for item in items], separator
        ),
        "list",
        "string",
    ),
    "sort": {"list": lambda evaluator, items: sorted(items, key=lambda item: order(evaluator, item))},
    "unique": {"list": _unique},
    **{name: {"list": code} for name, code in STATISTICS.items()},
    "matches": {"regexp string": regexes.is_found, "regexp null": lambda *_: False},
    # Numbers
    "abs": {"number": pure(abs)},
    "ceil": {"number": lambda _, number: javascript.whole(math.ceil, number)},
    "floor": {"number": lambda _, number: javascript.whole(math.floor, number)},
    "round": optional(pure(_round), "number", "number"),
    "toFixed": {"number number": pure(javascript.to_fixed)},
    # Links and files
    "asFile": {"link": files.file_of, "file": files.file_of},
    "asLink": optional(_link, "file", "*"),
    "linksTo": _for_targets(_has_link, "link {}"),
    "hasLink": _for_targets(_has_link, "file {}"),
    "hasProperty": {"file string": _has_property},
    "hasTag": {"file ...": _has_tag},
    "inFolder": {
        "file string": lambda evaluator, file, folder: file.path.startswith(
            f"{evaluator.wiki.within_content(folder.strip('/'))}/".lstrip("/")
        )
    },
    # Objects
    "keys": {"object": pure(list)},
    "values": {"object": lambda _, owner: list(owner.values())},
}
