"""The tasks of the Tasks plugin, and the filters of its `tasks` fences."""

import calendar
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from parsy import Parser, generate, regex

from compiler.query.conditions import Condition, all_of, any_of, check_depth, negated, where
from compiler.query.grammar import Steps, closing, maybe, parse, token
from compiler.query.values import QueryError
from compiler.query.wiki import Wiki

DATE_SIGNS = {"due": "📅📆🗓", "scheduled": "⏳⌛", "start": "🛫", "created": "➕", "done": "✅", "cancelled": "❌"}
PRIORITIES = {"highest": "🔺", "high": "⏫", "medium": "🔼", "none": "", "low": "🔽", "lowest": "⏬"}

_DATES = "|".join([*DATE_SIGNS, "happens"])
_RELATIONS = r"or before|or after|before|after|on|in(?= this| next| last| \d+-)"  # "in two weeks" is a date
_STATUS_TYPES = {"x": "done", "X": "done", "-": "cancelled", "/": "in_progress"}
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_DAYS_IN = {"day": 1, "week": 7}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_NUMBERS = dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True)) | {"a": 1}
_SIGNS = re.compile(f"[{''.join([*DATE_SIGNS.values(), *PRIORITIES.values()])}🔁]")


class FoundTask(NamedTuple):
    """A task, with its place in the wiki."""

    path: str
    line: int
    text: str
    status: str
    heading: str
    is_nested: bool

    def day(self, kind: str) -> date | None:
        """Return one of the task's dates, which follows an emoji or is an inline field. It happens on the earliest."""
        if kind == "happens":
            return min(self.days(kind), default=None)
        field = "completion" if kind == "done" else kind
        found = re.search(rf"(?:[{DATE_SIGNS[kind]}]\ufe0f?|[\[(]{field}::) *(\d{{4}}-\d\d-\d\d)", self.text)
        return _iso_date(found[1]) if found else None

    def days(self, kind: str) -> list[date]:
        """Return the dates that a filter on this kind of date looks at."""
        return list(filter(None, map(self.day, ("start", "scheduled", "due") if kind == "happens" else [kind])))

    @property
    def priority(self) -> str:
        """Return the name of the task's priority."""
        signs = (
            name
            for name, sign in PRIORITIES.items()
            if (sign and sign in self.text) or f"priority:: {name}]" in self.text
        )
        return next(signs, "none")

    @property
    def status_type(self) -> str:
        """Return what the character in the task's box means."""
        return _STATUS_TYPES.get(self.status, "todo")

    @property
    def is_done(self) -> bool:
        """Return whether the task is done or cancelled."""
        return self.status_type in ("done", "cancelled")

    def texts(self, name: str) -> list[str]:
        """Return the task's description, path, folder, root, filename, heading or tags."""
        if name.startswith("tag"):
            return re.findall(r"(?<!\S)#[\w/-]+", self.text)
        description = _SIGNS.split(self.text, 1)[0].strip()
        return [({"description": description, "heading": self.heading} | places_of(self.path))[name]]


def places_of(path: str) -> dict[str, str]:
    """Return the names that the plugin has for a file's place."""
    folder, _, filename = path.rpartition("/")
    return {"path": path, "filename": filename, "folder": f"{folder}/", "root": f"{folder.partition('/')[0]}/"}


def read_filter(line: str, wiki: Wiki) -> Condition[FoundTask]:
    """Return the condition of one line, or raise `QueryError`. To skip a filter would show more than its author saw."""
    if re.match(r"(?:NOT *)?\(", line):
        combined: Condition[FoundTask] = parse(_alternatives(wiki, 0), line)
        return combined
    for pattern, make in _FILTERS.items():
        if found := re.fullmatch(pattern, line, re.IGNORECASE):
            return where(make(wiki, *(group.lower() for group in found.groups(""))))
    raise QueryError(f"wikic does not know the instruction `{line[:60]}`")


def _alternatives(wiki: Wiki, depth: int) -> Parser:
    check_depth(depth)

    def operand() -> Steps:
        is_negated = yield maybe(r"(NOT)\s*")
        yield token(r"\(\s*", "`(`")
        simple = regex(r"(?!NOT\s*\()[^()]+").map(lambda text: read_filter(text.strip(), wiki))
        condition = yield (simple | _alternatives(wiki, depth + 1)) << closing(")")
        return negated(condition) if is_negated else condition

    together = generate(operand).sep_by(regex(r"\s*AND\s*"), min=1).map(all_of)
    return together.sep_by(regex(r"\s*OR\s*"), min=1).map(any_of)


_Test = Callable[[FoundTask], object]


def _by_date(wiki: Wiki, kind: str, relation: str, when: str) -> _Test:
    first, last = _period(wiki, when)
    bounds = {
        "before": (date.min, first - timedelta(1)),
        "after": (last + timedelta(1), date.max),
        "or before": (date.min, last),
        "or after": (first, date.max),
    }
    earliest, latest = bounds.get(relation, (first, last))
    # The plugin takes a task with no start date as one that can start at any time.
    return lambda task: (
        any(earliest <= day <= latest for day in task.days(kind)) or (kind == "start" and not task.days(kind))
    )


def _period(wiki: Wiki, text: str) -> tuple[date, date]:
    """Return the first and last day that some words mean."""
    days = [_iso_date(word) for word in text.split()]
    if all(days):
        return min(filter(None, days)), max(filter(None, days))
    today = wiki.today().date()
    if text in _DAYS_FROM_TODAY:
        return (today + timedelta(_DAYS_FROM_TODAY[text]),) * 2
    if found := re.fullmatch(rf"(?:in )?([0-9]{{1,3}}|{'|'.join(_NUMBERS)}) (day|week|month|year)s?( ago)?", text):
        count = (_NUMBERS.get(found[1]) or int(found[1])) * (-1 if found[3] else 1)
        return (_moved(today, count, found[2]),) * 2
    if found := re.fullmatch(r"(last|this|next) (week|month|quarter|year)", text):
        if found[2] == "week":
            start = today - timedelta(today.weekday())
        else:
            start = today.replace(month=today.month - (today.month - 1) % _MONTHS_IN[found[2]], day=1)
        start = _moved(start, ("last", "this", "next").index(found[1]) - 1, found[2])
        return start, _moved(start, 1, found[2]) - timedelta(1)
    raise QueryError(f"wikic does not know the date `{text[:60]}`")


def _moved(day: date, count: int, unit: str) -> date:
    if unit in _DAYS_IN:
        return day + timedelta(count * _DAYS_IN[unit])
    year, month = divmod(12 * day.year + day.month - 1 + count * _MONTHS_IN[unit], 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _iso_date(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text) if re.fullmatch(r"[1-8]\d{3}-\d\d-\d\d", text) else None
    return None


def _by_text(_: Wiki, name: str, negation: str, wanted: str) -> _Test:
    return lambda task: any(wanted in text.lower() for text in task.texts(name)) != bool(negation)


def _by_priority(_: Wiki, relation: str, name: str) -> _Test:
    rank, compare = list(PRIORITIES).index, {"above": operator.lt, "below": operator.gt, "not": operator.ne}
    return lambda task: compare.get(relation, operator.eq)(rank(task.priority), rank(name))


# Each function takes the wiki and the pattern's groups, in lower case.
_FILTERS: dict[str, Callable[..., _Test]] = {
    r"(not )?done": lambda _, negation: lambda task: task.is_done != bool(negation),
    rf"(has|no) ({_DATES}) date": lambda _, verb, kind: lambda task: bool(task.days(kind)) == (verb == "has"),
    rf"({_DATES})s? (?:(?:on|in) (?=or ))?(?:({_RELATIONS}) )?(.+)": _by_date,
    r"(description|path|folder|root|filename|heading|tags?) (?:(do(?:es)? not) )?includes? (.+)": _by_text,
    rf"priority is (?:(above|below|not) )?({'|'.join(PRIORITIES)})": _by_priority,
    r"status\.type is (not )?(\w+)": lambda _, negation, name: (
        lambda task: (task.status_type == name) != bool(negation)
    ),
    r"(has|no) tags?": lambda _, verb: lambda task: bool(task.texts("tags")) == (verb == "has"),
    r"is (not )?recurring": lambda _, negation: lambda task: ("🔁" in task.text) != bool(negation),
    r"exclude sub-items": lambda _: lambda task: not task.is_nested,
}
