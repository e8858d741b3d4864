"""A page as Dataview sees it: its fields, and `file` with the page's facts, list items and tasks."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial

from compiler.query import dates
from compiler.query.dataview import literals
from compiler.query.evaluation import Evaluator, Record
from compiler.query.fields import field_name, item_fields
from compiler.query.front_matter import FrontMatter
from compiler.query.limits import CHARACTERS_PER_STEP
from compiler.query.values import Date, Link, Value, file_title
from compiler.query.wiki import Field, ListItem, WrittenLink

_DAYS = (re.compile(r"(\d{4})-(\d\d)-(\d\d)", re.ASCII), re.compile(r"(\d{4})(\d\d)(\d\d)", re.ASCII))
_TAG_CANDIDATE = re.compile(r"""#[^\s,;.:!?'"`()\[\]{}]+""")
_TAG = re.compile(literals.TAG)
_STEPS_PER_ITEM = 10
# The dates of a task, each with the fields that can give it.
_TASK_DATES = {
    "created": ("created", "ctime", "cday"),
    "due": ("due", "duetime", "dueday"),
    "completion": ("completed", "completion", "comptime", "compday"),
    "start": ("start",),
    "scheduled": ("scheduled",),
}


class PageRecord(Record):
    """An object that stands for one page, so that two are compared by their paths and not member by member."""

    def __init__(self, evaluator: Evaluator, path: str) -> None:
        self.evaluator, self.path = evaluator, path

    def __bool__(self) -> bool:
        return True


class Page(PageRecord):
    """The fields of a page, and its `file`."""

    @cached_property
    def file(self) -> "PageFile":
        """The facts of the page's file."""
        return PageFile(self.evaluator, self.path)

    def __getitem__(self, name: str) -> Value:
        if name == "file":
            return self.file
        if not (fields := self.evaluator.wiki.fields(self.path, field_name(name))):
            return None
        named = [field for field in fields if field.key == name] or (fields if name == field_name(name) else ())
        return _one_or_list(_values(self.evaluator, self.path, named)) if named else None

    def names(self) -> Iterable[str]:
        keys = [field.key for field in self.evaluator.listable(self.path)]
        return dict.fromkeys(["file", *keys, *filter(None, map(field_name, keys))])


def _values(evaluator: Evaluator, path: str, fields: Sequence[Field]) -> list[Value]:
    """Return the values of the fields that may be read now, with their links resolved from the page."""
    return [
        evaluator.typed(field.value, partial(_read_text, evaluator, path, field.inline))
        for field in evaluator.visible(fields)
    ]


def _read_text(evaluator: Evaluator, path: str, is_inline: bool, text: str) -> Value:
    value = literals.read_inline_value(text) if is_inline else literals.read_front_matter_text(text)
    return value if isinstance(value, str) else _resolved(evaluator, path, value)


def _resolved(evaluator: Evaluator, path: str, value: Value) -> Value:
    if isinstance(value, list):
        evaluator.spend(len(value))
        return [_resolved(evaluator, path, item) for item in value]
    return evaluator.resolved(value, path) if isinstance(value, Link) else value


def _one_or_list(values: list[Value]) -> Value:
    return values if len(values) > 1 else next(iter(values), None)


class PageFile(PageRecord):
    """The `file` of a page."""

    _items: list[dict[str, Value]] | None = None

    def __getitem__(self, name: str) -> Value:
        return self.evaluator.measured(_FILE[name](self)) if name in _FILE else None

    def names(self) -> Iterable[str]:
        return [name for name in _FILE if name != "day" or self.day()]

    def day(self) -> Date | None:
        """Return the date in the field `date` or `day`, or else in the file's name."""
        for name in ("date", "day"):
            fields = [field for field in self.evaluator.wiki.fields(self.path, name) if field.key.lower() == name]
            if fields and (values := _values(self.evaluator, self.path, fields)) and isinstance(values[0], Date):
                return values[0]
        for day in _DAYS:
            if match := day.search(file_title(self.path)):
                try:
                    return Date(datetime(int(match[1]), int(match[2]), int(match[3]), tzinfo=UTC))
                except ValueError:
                    break
        return None

    def tags(self, with_parents: bool) -> Value:
        """Return the page's tags, each once."""
        tags = []
        for tag in self.evaluator.wiki.tags(self.path):
            self.evaluator.spend(1 + tag.count("/") * len(tag) // CHARACTERS_PER_STEP)
            tags.append(f"#{tag}")
            while with_parents and "/" in tags[-1]:
                tags.append(tags[-1].rpartition("/")[0])
        return list(dict.fromkeys(tags))

    def aliases(self) -> Value:
        """Return the page's aliases, each once."""
        front_matter = FrontMatter(self.evaluator, self.path)
        aliases: list[Value] = []
        for field in [
            *self.evaluator.wiki.fields(self.path, "alias"),
            *self.evaluator.wiki.fields(self.path, "aliases"),
        ]:
            value = front_matter[field.key]
            aliases += value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
        return list(dict.fromkeys(alias.strip() for alias in aliases if isinstance(alias, str) and alias.strip()))

    def links(self, written: Sequence[WrittenLink]) -> Value:
        """Return links of this page as values. As in Obsidian, one without a text has its target as its text."""
        return [
            self.evaluator.resolved(literals.link_to(link.target, link.shown_text, link.embed), self.path)
            for link in written
        ]

    def inlinks(self) -> Value:
        """Return a link to each page that links to this one."""
        paths = self.evaluator.wiki.linking_to(self.path, self.evaluator.is_showing)
        self.evaluator.spend(len(paths))
        return [Link(path) for path in sorted(paths)]

    def list_items(self) -> list[dict[str, Value]]:
        """Return the page's list items, nested ones included."""
        if self._items is None:
            written = self.evaluator.wiki.list_items(self.path)
            by_line = {item.line: self._item(item) for item in written}
            for item in reversed(written):
                if item.parent is not None and item.parent in by_line:
                    _adopt(by_line[item.parent], by_line[item.line])
            self._items = list(by_line.values())
        return self._items

    def _item(self, item: ListItem) -> dict[str, Value]:
        self.evaluator.spend(_STEPS_PER_ITEM + len(item.text) // CHARACTERS_PER_STEP)
        fields: dict[str, list[Value]] = {}
        for field in item_fields(item):
            fields.setdefault(field.key, []).extend(_values(self.evaluator, self.path, [field]))
        section = Link(self.path, "" if item.heading is None else literals.heading_subpath(item.heading))
        children: list[Value] = []
        last_line = item.line + item.text.count("\n")
        record: dict[str, Value] = {
            "symbol": item.symbol,
            "link": Link(self.path, f"#^{item.block_id}") if item.block_id else section,
            "section": section,
            "text": item.text,
            "tags": list(dict.fromkeys(tag for tag in _TAG_CANDIDATE.findall(item.text) if _TAG.fullmatch(tag))),
            "line": item.line,
            "lineCount": last_line - item.line + 1,
            "list": item.list_line,
            "outlinks": self.links(item.links),
            "path": self.path,
            "children": children,
            "task": item.status is not None,
            "annotated": bool(fields),
            "position": {"start": {"line": item.line}, "end": {"line": last_line}},
            "subtasks": children,
            "real": item.status is not None,
            "header": section,
        }
        optional = {"parent": item.parent, "blockId": item.block_id}
        record |= {key: value for key, value in optional.items() if value is not None}
        record |= {key: _one_or_list(values) for key, values in fields.items() if key not in record}
        if item.status is not None:
            done = item.status in ("x", "X")
            record |= {"status": item.status, "checked": item.status != " ", "completed": done, "fullyCompleted": done}
            for name, keys in _TASK_DATES.items():
                if value := next((fields[key][0] for key in keys if key in fields), None):
                    record[name] = value
        return record


def _adopt(parent: dict[str, Value], child: dict[str, Value]) -> None:
    """Put an item, whose own children are complete, before the other children of its parent."""
    assert isinstance(parent["children"], list)
    parent["children"].insert(0, child)
    if parent["task"] and _has_open_task(child):
        parent["fullyCompleted"] = False


def _has_open_task(item: Value) -> bool:
    assert isinstance(item, dict)
    return not item["fullyCompleted"] if item["task"] else any(map(_has_open_task, item["children"]))


def _time(moment: datetime | None, day_only: bool = False) -> Value:
    if moment is None:
        return None
    return dates.start_of_day(dates.in_utc(moment)) if day_only else dates.in_utc(moment)


_FILE: dict[str, Callable[[PageFile], Value]] = {
    "path": lambda file: file.path,
    "folder": lambda file: file.path.rpartition("/")[0],
    "name": lambda file: file_title(file.path),
    "link": lambda file: Link(file.path),
    "outlinks": lambda file: file.links(file.evaluator.links(file.path)),
    "inlinks": PageFile.inlinks,
    "etags": lambda file: file.tags(with_parents=False),
    "tags": lambda file: file.tags(with_parents=True),
    "aliases": PageFile.aliases,
    "lists": lambda file: list(file.list_items()),
    "tasks": lambda file: [item for item in file.list_items() if item["task"]],
    "ctime": lambda file: _time(file.evaluator.wiki.created(file.path)),
    "cday": lambda file: _time(file.evaluator.wiki.created(file.path), day_only=True),
    "mtime": lambda file: _time(file.evaluator.wiki.modified(file.path)),
    "mday": lambda file: _time(file.evaluator.wiki.modified(file.path), day_only=True),
    "size": lambda file: file.evaluator.wiki.size(file.path),
    "starred": lambda file: False,
    "frontmatter": lambda file: FrontMatter(file.evaluator, file.path),
    "ext": lambda file: file.path.rpartition(".")[2],
    "day": PageFile.day,
}
