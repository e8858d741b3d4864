"""What queries give back.

Values in a result are plain data, and hold no function, pattern, `File` or unread page. Text is Markdown in the
results of Dataview, and plain text in those of Bases.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from compiler.query.parts import Part
from compiler.query.values import Date, Link, Value

_Covariant = TypeVar("_Covariant", covariant=True)


@dataclass(frozen=True)
class Result(Generic[_Covariant]):
    """What a query shows, and the keys of front matter that it wanted to show.

    `shown_keys` are public. `hidden_keys` are not: a column that read one is left out, and a group or `FLATTEN` took
    it as missing. `warnings` tell the author of anything else that is left out.
    """

    content: _Covariant
    shown_keys: frozenset[str] = frozenset()
    hidden_keys: frozenset[str] = frozenset()
    warnings: Sequence[str] = ()


class Table(NamedTuple):
    """The result of `TABLE`."""

    headers: list[str]
    rows: list[list[Value]]


class Items(NamedTuple):
    """The result of `LIST`. Each item has one value, or two that are shown as `first: second`."""

    items: list[list[Value]]


class Task(NamedTuple):
    """A task, or a plain item within one, whose `status` is then None. Links in `text` start from `path`."""

    path: str
    text: str
    status: str | None
    children: "list[Task]"


class TaskGroup(NamedTuple):
    """The tasks that share a key. `size` is how many matched."""

    key: Value
    size: int
    content: "Tasks"


class Tasks(NamedTuple):
    """The result of `TASK`, which has groups or tasks but never both."""

    tasks: list[Task]
    groups: list[TaskGroup]


class Calendar(NamedTuple):
    """The result of `CALENDAR`."""

    entries: list[tuple[Date, Link]]


class ViewRow(NamedTuple):
    """One file in a view of a base. `image` is a card's cover: an `Image`, a colour such as `#fa0`, or None."""

    path: str
    cells: list[Value]
    image: Value = None


class ViewGroup(NamedTuple):
    """The rows that share a key. `summaries` maps a column's position to the summary's name and value."""

    key: Value
    rows: list[ViewRow]
    summaries: Mapping[int, tuple[str, Value]]


class View(NamedTuple):
    """One view of a base.

    `kind` is the view's `type`, and `options` holds its other keys, such as `cardSize`, unchecked. `grouped_by` is
    the header of the property that groups the rows. Without one, there is exactly one group. A long table may have
    none, and leave its rows to `parts`.
    """

    name: str
    kind: str
    columns: list[str]
    headers: list[str]
    grouped_by: str | None
    groups: list[ViewGroup]
    options: Mapping[str, object]
    parts: Sequence[Part] = ()
