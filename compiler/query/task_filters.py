"""The tasks of the Tasks plugin, and the filters of its `tasks` fences."""

import operator
import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import cached_property, reduce
from typing import NamedTuple

from parsy import Parser, generate, regex

from compiler.query import regexes
from compiler.query.conditions import Condition, all_of, any_of, check_depth, negated, where
from compiler.query.grammar import Steps, closing, maybe, parse, token
from compiler.query.limits import Budget
from compiler.query.task_dates import iso_date, period
from compiler.query.task_settings import Status
from compiler.query.values import Pattern, QueryError
from compiler.query.wiki import Wiki

DATE_SIGNS = {"due": "📅📆🗓", "scheduled": "⏳⌛", "start": "🛫", "created": "➕", "done": "✅", "cancelled": "❌"}
PRIORITIES = {"highest": "🔺", "high": "⏫", "medium": "🔼", "none": "", "low": "🔽", "lowest": "⏬"}

_DATES = "|".join([*DATE_SIGNS, "happens"])
_RELATIONS = r"or before|or after|before|after|on|in(?= this| next| last| \d{4})"  # "in two weeks" is a date
_TEXTS = r"description|path|folder|root|filename|heading|tags?|status\.name"
_SIGNS = re.compile(f"[{''.join([*DATE_SIGNS.values(), *PRIORITIES.values()])}🔁🆔⛔🏁]")


class FoundTask(NamedTuple):
    """A task, with its place in the wiki."""

    path: str
    line: int
    text: str
    status: Status
    heading: str
    is_nested: bool

    def day(self, kind: str) -> date | None:
        """Return one of the task's dates, which follows an emoji or is an inline field. It happens on the earliest."""
        if kind == "happens":
            return min(self.days(kind), default=None)
        field = "completion" if kind == "done" else kind
        found = re.search(rf"(?:[{DATE_SIGNS[kind]}]\ufe0f?|[\[(]{field}::) *(\d{{4}}-\d\d-\d\d)", self.text)
        return iso_date(found[1]) if found else None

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
        """Return the type of the task's status, in lower case."""
        return self.status.type.lower()

    @property
    def is_done(self) -> bool:
        """Return whether the task is done, is cancelled or has a status that makes it no task."""
        return self.status_type in ("done", "cancelled", "non_task")

    def ids(self, sign: str, field: str) -> set[str]:
        """Return the ids of tasks that follow an emoji or stand in an inline field."""
        found = re.search(rf"(?:{sign}\ufe0f?|[\[(]{field}::) *+([\w-]++(?: *+, *+[\w-]++)*+)", self.text)
        return set(re.findall(r"[\w-]+", found[1])) if found else set()

    def texts(self, name: str) -> list[str]:
        """Return the task's description, path, folder, root, filename, heading, tags or the name of its status."""
        if name.startswith("tag"):
            return re.findall(r"(?<!\S)#[\w/-]+", self.text)
        description = _SIGNS.split(self.text, 1)[0].strip()
        own = {"description": description, "heading": self.heading, "status.name": self.status.name}
        return [(own | places_of(self.path))[name]]


class TaskSearch(Budget):
    """One run of a `tasks` fence over all the tasks of a wiki."""

    def __init__(self, wiki: Wiki, tasks: set[FoundTask]) -> None:
        super().__init__()
        self.wiki, self.tasks = wiki, tasks

    @cached_property
    def open_ids(self) -> set[str]:
        """The ids of the tasks that are not done."""
        return {each for task in self.tasks if not task.is_done for each in task.ids("🆔", "id")}

    @cached_property
    def awaited_ids(self) -> set[str]:
        """The ids that the tasks which are not done depend on."""
        return {each for task in self.tasks if not task.is_done for each in task.ids("⛔", "dependsOn")}


def places_of(path: str) -> dict[str, str]:
    """Return the names that the plugin has for a file's place."""
    folder, _, filename = path.rpartition("/")
    files = {"path": path, "filename": filename}
    stems = {f"{name}WithoutExtension": file.rpartition(".")[0] for name, file in files.items()}
    return files | stems | {"folder": f"{folder}/", "root": f"{folder.partition('/')[0]}/"}


def read_filter(line: str, search: TaskSearch) -> Condition[FoundTask]:
    """Return the condition of one line, or raise `QueryError`. To skip a filter would show more than its author saw."""
    if re.match(r"(?:NOT *)?\(", line):
        combined: Condition[FoundTask] = parse(_alternatives(search, 0), line)
        return combined
    search.spend(len(search.tasks))
    if found := re.fullmatch(rf"(?i)({_TEXTS}) regex (matches|does not match) /(.+)/([a-z]*)", line):
        return where(_by_pattern(search, found[1].lower(), found[2].lower(), Pattern(found[3], found[4])))
    for pattern, make in _FILTERS.items():
        if found := re.fullmatch(pattern, line, re.IGNORECASE):
            return where(make(search, *(group.lower() for group in found.groups(""))))
    raise QueryError(f"wikic does not know the instruction `{line[:60]}`")


def _alternatives(search: TaskSearch, depth: int) -> Parser:
    check_depth(depth)

    def operand() -> Steps:
        is_negated = yield maybe(r"(NOT)\s*")
        yield token(r"\(\s*", "`(`")
        simple = regex(r"(?!NOT\s*\(|\()(?:[^()]|\([^()]*\))+").map(lambda text: read_filter(text.strip(), search))
        condition = yield (simple | _alternatives(search, depth + 1)) << closing(")")
        return negated(condition) if is_negated else condition

    either = generate(operand).sep_by(token(r"\s*XOR\s*", "`XOR`"), min=1).map(_odd_number_of)
    together = either.sep_by(token(r"\s*AND\s*", "`AND`"), min=1).map(all_of)
    return together.sep_by(token(r"\s*OR\s*", "`OR`"), min=1).map(any_of)


def _odd_number_of(conditions: list[Condition[FoundTask]]) -> Condition[FoundTask]:
    return lambda tasks: reduce(operator.xor, (condition(tasks) for condition in conditions))


_Test = Callable[[FoundTask], object]


def _by_date(search: TaskSearch, kind: str, relation: str, when: str) -> _Test:
    first, last = period(when, lambda: search.wiki.today().date())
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


def _by_text(_: TaskSearch, name: str, negation: str, wanted: str) -> _Test:
    return lambda task: any(wanted in text.lower() for text in task.texts(name)) != bool(negation)


def _by_pattern(search: TaskSearch, name: str, verb: str, pattern: Pattern) -> _Test:
    return lambda task: any(regexes.is_found(search, pattern, text) for text in task.texts(name)) == (verb == "matches")


def _by_dependency(search: TaskSearch, negation: str, state: str) -> _Test:
    """A task that is not done is blocked by each such task that it depends on, and that one is blocking."""
    mark, ids = (("⛔", "dependsOn"), search.open_ids) if state == "blocked" else (("🆔", "id"), search.awaited_ids)
    return lambda task: (not task.is_done and not ids.isdisjoint(task.ids(*mark))) != bool(negation)


def _by_priority(_: TaskSearch, relation: str, name: str) -> _Test:
    rank, compare = list(PRIORITIES).index, {"above": operator.lt, "below": operator.gt, "not": operator.ne}
    return lambda task: compare.get(relation, operator.eq)(rank(task.priority), rank(name))


# Each function takes the search and the pattern's groups, in lower case.
_FILTERS: dict[str, Callable[..., _Test]] = {
    r"(not )?done": lambda _, negation: lambda task: task.is_done != bool(negation),
    rf"(has|no) ({_DATES}) date": lambda _, verb, kind: lambda task: bool(task.days(kind)) == (verb == "has"),
    rf"({_DATES})s? (?:(?:on|in) (?=or ))?(?:({_RELATIONS}) )?(.+)": _by_date,
    rf"({_TEXTS}) (?:(do(?:es)? not) )?includes? (.+)": _by_text,
    rf"priority is (?:(above|below|not) )?({'|'.join(PRIORITIES)})": _by_priority,
    r"status\.type is (not )?(\w+)": lambda _, negation, name: (
        lambda task: (task.status_type == name) != bool(negation)
    ),
    r"(has|no) tags?": lambda _, verb: lambda task: bool(task.texts("tags")) == (verb == "has"),
    r"is (not )?recurring": lambda _, negation: lambda task: ("🔁" in task.text) != bool(negation),
    r"is (not )?(blocked|blocking)": _by_dependency,
    r"exclude sub-items": lambda _: lambda task: not task.is_nested,
}
