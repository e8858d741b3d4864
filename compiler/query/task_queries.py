"""Runs the `tasks` fences of the Tasks plugin, in which each line is a filter, or sorts, groups or limits."""

import re
from collections import defaultdict
from collections.abc import Callable
from datetime import date
from typing import Any

from compiler.collation import sort_key
from compiler.query.conditions import all_of
from compiler.query.limits import check_rows, check_source
from compiler.query.results import Result, Task, TaskGroup, Tasks
from compiler.query.task_filters import DATE_SIGNS, PRIORITIES, FoundTask, TaskSearch, places_of, read_filter
from compiler.query.task_settings import TaskSettings
from compiler.query.values import Link, Value
from compiler.query.wiki import Wiki

_TEXTS = ("description", "path", "folder", "root", "filename", "heading", "tag", "tags", "status.name")
_KEYS = "|".join([*DATE_SIGNS, *_TEXTS, "happens", "priority", "status", r"status\.type", "urgency", "backlink"])
_ARRANGEMENT = re.compile(rf"(?i)(sort|group) by ({_KEYS})( reverse)?")
# These only arrange what the filters let through, so the tasks can be shown without them.
_OTHER_ARRANGEMENT = re.compile(r"(?i)(?:sort|group) by [\w.]+|limit groups")
_BACKLINKS = re.compile(r"(?i)(hide|show) backlinks?")
_PRESET = re.compile(r"(?m)^[ \t]*+preset (\S++)|\{\{preset\.([\w-]++)\}\}")
_DEEPEST_PRESET = 5
_REMARK = re.compile(r"\{\{![^{}]*+\}\}")
_LIMIT = re.compile(r"(?i)limit (?:to )?([0-9]{1,9})(?: tasks?)?")
_LAYOUT = re.compile(r"(?i)#.*|(?:hide|show|view) .+|(?:short|full).*|explain|ignore global query|")
_STATUS_ORDER = {name: rank for rank, name in enumerate("in_progress todo on_hold done cancelled".split())}
_DEFAULT_ORDER = ("status", "due", "priority", "path")

_Arrangement = tuple[str, bool]  # a key, and whether it is reversed


def run_tasks(source: str, wiki: Wiki, origin: str, settings: TaskSettings) -> Result[Tasks]:
    """Return the tasks of the public pages that a `tasks` fence asks for."""
    lines = _instructions(source, origin, settings.presets)
    if "ignore global query" not in map(str.lower, lines):
        lines = _instructions(settings.global_query, origin, settings.presets) + lines
    search = TaskSearch(wiki, _all_tasks(wiki, settings))
    filters, limit, arrangements = [], None, defaultdict[str, list[_Arrangement]](list)
    warnings, has_backlinks = [], True
    for line in lines:
        if found := _ARRANGEMENT.fullmatch(line):
            search.spend(len(search.tasks))
            arrangements[found[1].lower()].append((found[2].lower(), bool(found[3])))
        elif found := _OTHER_ARRANGEMENT.match(line):
            warnings.append(f"the tasks are shown without the instruction `{found[0]}`")
        elif found := _LIMIT.fullmatch(line):
            limit = int(found[1])
        elif found := _BACKLINKS.fullmatch(line):
            has_backlinks = found[1].lower() == "show"
        elif not _LAYOUT.fullmatch(line):
            filters.append(read_filter(line, search))

    tasks = sorted(all_of(filters)(search.tasks), key=lambda task: (task.path, task.line))
    for key, reverse in reversed([*arrangements["sort"], *((key, False) for key in _DEFAULT_ORDER)]):
        tasks.sort(key=_order(key), reverse=reverse)
    return Result(_grouped(tasks[:limit], arrangements["group"][:3], has_backlinks), warnings=warnings)


def _instructions(source: str, origin: str, presets: dict[str, str]) -> list[str]:
    """Return the lines of a query with presets and placeholders filled in, and with continued lines joined."""
    for _ in range(_DEEPEST_PRESET):
        check_source(source)
        source = _PRESET.sub(lambda found: presets.get(found[1] or found[2], found[0]), source)
    check_source(source)
    for name, place in places_of(origin).items():
        source = source.replace(f"{{{{query.file.{name}}}}}", place)
    lines = "".join(_continued(line.strip()) for line in source.splitlines()).splitlines()
    return [_REMARK.sub("", line).strip() for line in lines]


def _continued(line: str) -> str:
    return f"{line[:-1].rstrip()} " if line.endswith("\\") else f"{line}\n"


def _all_tasks(wiki: Wiki, settings: TaskSettings) -> set[FoundTask]:
    mark = settings.global_filter
    hidden_mark = re.compile(rf"(?:^| ){re.escape(mark)}(?!\S)")
    tasks = {
        FoundTask(
            path,
            item.line,
            hidden_mark.sub("", item.text).strip() if mark and settings.remove_global_filter else item.text,
            settings.status(item.status),
            item.heading or "",
            item.parent is not None,
        )
        for path in wiki.files("")
        for item in wiki.list_items(path)
        if item.status is not None and mark in item.text
    }
    check_rows(len(tasks))
    return tasks


def _order(key: str) -> Callable[[FoundTask], Any]:
    """Return a sort key. Urgency, which also depends on the day, is taken as the due date and then the priority."""
    if key in _TEXTS or key == "backlink":
        return lambda task: [sort_key(text) for text in task.texts("filename" if key == "backlink" else key)]
    if key.startswith("status"):
        return lambda task: _STATUS_ORDER.get(task.status_type, len(_STATUS_ORDER))
    if key == "priority":
        return lambda task: list(PRIORITIES).index(task.priority)
    return lambda task: task.day("due" if key == "urgency" else key) or date.max


def _titles(key: str, task: FoundTask) -> list[Value]:
    """Return the title of each group that a task is in."""
    if key in ("filename", "backlink"):
        return [Link(task.path)]
    if key in _TEXTS:
        return [text or f"(No {key})" for text in task.texts(key) or [""]]
    if key.startswith("status"):
        return [("Done" if task.is_done else "Todo") if key == "status" else task.status_type.upper()]
    if key in ("priority", "urgency"):
        return [f"{task.priority.replace('none', 'normal').capitalize()} priority"]
    return [day.isoformat() if (day := task.day(key)) else f"No {key} date"]


def _grouped(tasks: list[FoundTask], keys: list[_Arrangement], has_backlinks: bool) -> Tasks:
    if not keys:
        return Tasks([_shown(task, has_backlinks) for task in tasks], [])
    (key, reverse), *inner = keys
    members: dict[Value, list[FoundTask]] = defaultdict(list)
    for task in tasks:
        for title in _titles(key, task):
            members[title].append(task)
    order = _order(key)
    titles = sorted(
        members, key=lambda title: sort_key(str(title)) if key in _TEXTS else order(members[title][0]), reverse=reverse
    )
    return Tasks(
        [], [TaskGroup(title, len(members[title]), _grouped(members[title], inner, has_backlinks)) for title in titles]
    )


def _shown(task: FoundTask, has_backlink: bool) -> Task:
    name = task.path.rpartition("/")[2].removesuffix(".md")
    text = f"{task.text} ([[/{task.path}|{name}]])" if has_backlink else task.text
    return Task(task.path, text, task.status.symbol, [])
