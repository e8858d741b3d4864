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
from compiler.query.task_filters import DATE_SIGNS, PRIORITIES, FoundTask, places_of, read_filter
from compiler.query.values import Link, Value
from compiler.query.wiki import Wiki

_TEXTS = ("description", "path", "folder", "root", "filename", "heading", "tag", "tags")
_KEYS = "|".join([*DATE_SIGNS, *_TEXTS, "happens", "priority", "status", r"status\.type", "urgency", "backlink"])
_ARRANGEMENT = re.compile(rf"(?i)(sort|group) by ({_KEYS})( reverse)?")
_LIMIT = re.compile(r"(?i)limit (?:to )?([0-9]{1,9})(?: tasks?)?")
_LAYOUT = re.compile(r"(?i)#.*|(?:hide|show) .+|(?:short|full)(?: mode)?|explain|ignore global query|")
_DEFAULT_ORDER = ("status", "due", "priority", "path")

_Arrangement = tuple[str, bool]  # a key, and whether it is reversed


def run_tasks(source: str, wiki: Wiki, origin: str) -> Result[Tasks]:
    """Return the tasks of the public pages that a `tasks` fence asks for."""
    check_source(source)
    for name, place in places_of(origin).items():
        source = source.replace(f"{{{{query.file.{name}}}}}", place)
    filters, limit, arrangements = [], None, defaultdict[str, list[_Arrangement]](list)
    for line in map(str.strip, source.splitlines()):
        if found := _ARRANGEMENT.fullmatch(line):
            arrangements[found[1].lower()].append((found[2].lower(), bool(found[3])))
        elif found := _LIMIT.fullmatch(line):
            limit = int(found[1])
        elif not _LAYOUT.fullmatch(line):
            filters.append(read_filter(line, wiki))

    tasks = sorted(all_of(filters)(_all_tasks(wiki)))
    for key, reverse in reversed([*arrangements["sort"], *((key, False) for key in _DEFAULT_ORDER)]):
        tasks.sort(key=_order(key), reverse=reverse)
    has_backlinks = not re.search(r"(?im)^\s*hide backlinks?\s*$", source)
    return Result(_grouped(tasks[:limit], arrangements["group"][:3], has_backlinks))


def _all_tasks(wiki: Wiki) -> set[FoundTask]:
    tasks = {
        FoundTask(path, item.line, item.text, item.status, item.heading or "", item.parent is not None)
        for path in wiki.files("")
        for item in wiki.list_items(path)
        if item.status is not None
    }
    check_rows(len(tasks))
    return tasks


def _order(key: str) -> Callable[[FoundTask], Any]:
    """Return a sort key. Urgency, which also depends on the day, is taken as the due date and then the priority."""
    if key in _TEXTS or key == "backlink":
        return lambda task: [sort_key(text) for text in task.texts("filename" if key == "backlink" else key)]
    if key.startswith("status"):
        return lambda task: ("in_progress", "todo", "done", "cancelled").index(task.status_type)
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
    return Task(
        task.path, task.line, f"{task.text} ([[/{task.path}|{name}]])" if has_backlink else task.text, task.status, []
    )
