"""Lays out each kind of result as blocks of the document's node kinds, which every destination can show."""

import calendar
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from compiler.document.kinds import closing_type
from compiler.document.tree import Token
from compiler.query.cells import Cells, joined, plain
from compiler.query.date_formats import MONTHS, WEEKDAYS
from compiler.query.results import Calendar, Items, Table, Task, Tasks, View, ViewGroup, ViewRow
from compiler.query.values import Date, Duration, Image, Link, Value

NO_RESULTS = "No results."

_DAYS_PER_UNIT = (365, 30, 7, 1, 1 / 24, 1 / 1440, 1 / 86_400, 1 / 86_400_000)
_COLOUR = re.compile(r"#(?:[0-9a-fA-F]{3}){1,2}")

Tokens = list[Token]
Attributes = dict[str, str | int | float]


def dataview_blocks(cells: Cells, content: Table | Items | Tasks | Calendar) -> Tokens:
    """Return the blocks of the result of a Dataview query."""
    match content:
        case Table(headers, rows):
            return _table(cells, headers, rows) + ([] if rows else notice(NO_RESULTS))
        case Items(items):
            return _bullets(_list_item(cells, item) for item in items) or notice(NO_RESULTS)
        case Tasks():
            return _task_groups(cells, content) or notice(NO_RESULTS)
        case Calendar():
            return _calendar(cells, content) or notice(NO_RESULTS)


def base_blocks(cells: Cells, views: Sequence[View]) -> Tokens:
    """Return the blocks of some views of a base, which are tabs if there are several."""
    if len(views) <= 1:
        return _view(cells, views[0]) if views else notice(NO_RESULTS)
    tabs = []
    for view in views:
        title = _node("callout_title_open", "p", _inline(plain(view.name)))
        title[0].info = "tab"
        tabs += _node("tab_open", "section", title + _view(cells, view))
    return _node("tabs_open", "div", tabs)


def part_blocks(cells: Cells, rows: Sequence[Sequence[Value]]) -> Tokens:
    """Return the rows of one part of a table, in a body that has no element of its own."""
    tokens = _node("tbody_open", "tbody", _value_rows(cells, rows))
    tokens[0].hidden = tokens[-1].hidden = True
    return tokens


def notice(text: str) -> Tokens:
    """Return a line that stands where rows would."""
    return paragraph(plain(text), {"class": "query-notice"})


def paragraph(children: Tokens, attributes: Attributes | None = None, *, hidden: bool = False) -> Tokens:
    """Return a paragraph. A hidden one has no element of its own."""
    tokens = _node("paragraph_open", "p", _inline(children), attributes)
    tokens[0].hidden = tokens[-1].hidden = hidden
    return tokens


def _node(kind: str, tag: str, inside: Tokens, attributes: Attributes | None = None) -> Tokens:
    return [Token(kind, tag, 1, attrs=attributes or {}), *inside, Token(closing_type(kind), tag, -1, block=tag != "td")]


_CELL_TAGS = {tag: _node(f"{tag}_open", tag, []) for tag in ("th", "td")}  # shared by the cells without attributes


def _inline(children: Tokens) -> Tokens:
    return [Token("inline", "", 0, children=children)]


def _span(tag: str, children: Tokens) -> Tokens:
    return [Token(f"{tag}_open", tag, 1), *children, Token(f"{tag}_close", tag, -1)] if children else []


def _group_title(children: Tokens, count: int) -> Tokens:
    return paragraph(_span("strong", children), {"class": "query-group", "data-count": count})


def _item(inside: Tokens, task: str | None = None, attributes: Attributes | None = None) -> Tokens:
    tokens = _node("list_item_open", "li", inside, attributes)
    tokens[0].markup, tokens[0].meta = "-", {} if task is None else {"task": task}
    return tokens


def _bullets(items: Iterable[Tokens], attributes: Attributes | None = None) -> Tokens:
    inside = [token for item in items for token in item]
    return _node("bullet_list_open", "ul", inside, attributes) if inside else []


def _row(tag: str, cells: Iterable[tuple[Tokens, Attributes]]) -> Tokens:
    opening, closing = _CELL_TAGS[tag]
    inside: Tokens = []
    for children, attributes in cells:
        own_opening = opening.copy(attrs=attributes) if attributes else opening
        inside += own_opening, Token("inline", "", 0, children=children), closing
    return _node("tr_open", "tr", inside)


def _grid(head: Tokens, body: Tokens, attributes: Attributes | None = None) -> Tokens:
    parts = _node("thead_open", "thead", head) + (_node("tbody_open", "tbody", body) if body else [])
    return _node("table_open", "table", parts, attributes)


def _table(
    cells: Cells, headers: Sequence[str], rows: Sequence[Sequence[Value]], last_row: Tokens | None = None
) -> Tokens:
    if not headers:
        return []
    return _grid(_head(cells, headers, len(rows)), _value_rows(cells, rows) + (last_row or []))


def _head(cells: Cells, headers: Sequence[str], row_count: int) -> Tokens:
    titles: list[tuple[Tokens, Attributes]] = [(cells.text(header), {}) for header in headers]
    titles[0][1]["data-count"] = row_count
    return _row("th", titles)


def _value_rows(cells: Cells, rows: Sequence[Sequence[Value]]) -> Tokens:
    tokens: Tokens = []
    for row in rows:
        tokens += _row("td", zip(map(cells.value, row), map(_order, row), strict=True))
    return tokens


def _order(value: Value) -> Attributes:
    """Return the number by which a reader's click sorts a cell, if its text would sort otherwise."""
    if isinstance(value, Date):
        return {"data-sort": round(value.moment.timestamp())}
    if isinstance(value, Duration):
        return {"data-sort": f"{sum(count * days for count, days in zip(value, _DAYS_PER_UNIT, strict=True)):.9g}"}
    return {}


def _list_item(cells: Cells, values: Sequence[Value], depth: int = 0) -> Tokens:
    """Return an item of one value, or of a label and a value. A list or an object is nested below the label."""
    *labels, last = values
    runs = [cells.value(label, bullets=0) for label in labels]
    if depth > 3 or not (last and isinstance(last, list | Mapping)):
        return _item(paragraph(joined([*runs, cells.value(last, bullets=0)], *plain(": ")), hidden=True))
    nested = [[key, item] for key, item in last.items()] if isinstance(last, Mapping) else [[item] for item in last]
    label = paragraph([*runs[0], *plain(":")], hidden=True) if runs else []
    return _item(label + _bullets(_list_item(cells, item, depth + 1) for item in nested))


def _task_groups(cells: Cells, tasks: Tasks) -> Tokens:
    tokens = _tasks(cells, tasks.tasks)
    for group in tasks.groups:
        tokens += _group_title(cells.value(group.key, bullets=0), group.size) + _task_groups(cells, group.content)
    return tokens


def _tasks(cells: Cells, tasks: Sequence[Task]) -> Tokens:
    def item(task: Task) -> Tokens:
        text = paragraph(cells.markdown(task.text, task.path), hidden=True)
        return _item(text + _tasks(cells, task.children), task.status)

    return _bullets(map(item, tasks))


def _calendar(cells: Cells, content: Calendar) -> Tokens:
    """Return a grid for each month that has an entry."""
    tokens, entries = [], sorted(content.entries, key=lambda entry: entry[0].moment.date())
    for (year, month), found in groupby(entries, lambda entry: (entry[0].moment.year, entry[0].moment.month)):
        by_day: dict[int, list[Tokens]] = {}
        for date, link in found:
            by_day.setdefault(date.moment.day, []).append(cells.value(link))
        body = []
        for week in calendar.Calendar(calendar.MONDAY).monthdayscalendar(year, month):
            days = ([plain(str(day)), *by_day.get(day, ())] if day else [] for day in week)
            body += _row("td", [(joined(lines, Token("hardbreak", "br", 0)), {}) for lines in days])
        tokens += _group_title(plain(f"{MONTHS[month - 1]} {year}"), sum(map(len, by_day.values())))
        tokens += _grid(_row("th", [(plain(name[:3]), {}) for name in WEEKDAYS]), body, {"class": "query-calendar"})
    return tokens


def _view(cells: Cells, view: View) -> Tokens:
    if view.parts:
        head = _head(cells, view.headers, sum(len(part.paths) for part in view.parts))
        return _grid(head, [cells.rows_of(part, len(view.headers)) for part in view.parts])
    if not any(group.rows for group in view.groups):
        return ([] if view.kind in ("cards", "list") else _table(cells, view.headers, [])) + notice(NO_RESULTS)
    tokens = []
    for group in view.groups:
        if view.grouped_by is not None:
            key = cells.value(group.key) or plain("None")
            tokens += _group_title([*plain(f"{view.grouped_by}: "), *key], len(group.rows))
        if view.kind == "cards":
            tokens += _cards(cells, view, group.rows)
        elif view.kind == "list":
            tokens += _base_list(cells, view, group.rows)
        else:
            tokens += _table(cells, view.headers, [row.cells for row in group.rows], _summaries(cells, view, group))
    return tokens


def _summaries(cells: Cells, view: View, group: ViewGroup) -> Tokens:
    if not group.summaries:
        return []
    texts = {column: [*plain(f"{name}: "), *cells.value(value)] for column, (name, value) in group.summaries.items()}
    row = _row("td", [(texts.get(column, []), {}) for column in range(len(view.headers))])
    row[0].attrs["class"] = "query-summary"
    return row


def _base_list(cells: Cells, view: View, rows: Sequence[ViewRow]) -> Tokens:
    def item(row: ViewRow) -> Tokens:
        first, *rest = [run for run in map(cells.value, row.cells) if run] or [cells.link(Link(row.path))]
        if view.options.get("indentProperties") in (True, "true"):
            return _item(paragraph(first, hidden=True) + _bullets(_item(paragraph(run, hidden=True)) for run in rest))
        return _item(paragraph(joined([first, *rest], *plain(", ")), hidden=True))

    markers = view.options.get("markers")
    return _bullets(map(item, rows), {"class": f"query-markers-{markers}"} if markers in ("number", "none") else None)


def _cards(cells: Cells, view: View, rows: Sequence[ViewRow]) -> Tokens:
    width, ratio = _option(view, "cardSize", 200, 50, 800), _option(view, "imageAspectRatio", 1, 0.25, 2.5)
    fit = "contain" if view.options.get("imageFit") == "contain" else "cover"
    style = f"--card-width:{width:g}px;--cover-ratio:{ratio:g};--cover-fit:{fit}"
    has_covers = any(row.image for row in rows)
    return _bullets((_card(cells, view, row, has_covers) for row in rows), {"class": "query-cards", "style": style})


def _card(cells: Cells, view: View, row: ViewRow, has_cover: bool) -> Tokens:
    """Return a card, whose first column is its title. Each card can be followed to its file."""
    cover: Attributes = {"class": "card-cover"}
    if isinstance(row.image, str) and _COLOUR.fullmatch(row.image):
        cover["style"] = f"background:{row.image}"
    tokens = paragraph(cells.value(row.image) if isinstance(row.image, Image) else [], cover) if has_cover else []
    first = cells.value(row.cells[0]) if row.cells else []
    is_plain = all(token.type == "text" for token in first)
    title = cells.link(Link(row.path), "".join(token.content for token in first)) if is_plain else first
    tokens += paragraph(_span("strong", title), {"class": "card-title"})
    for header, value in zip(view.headers[1:], row.cells[1:], strict=True):
        if shown := cells.value(value):
            tokens += paragraph([*_span("em", plain(header)), *plain(" "), *shown], {"class": "card-field"})
    return _item(tokens)


def _option(view: View, key: str, default: float, least: float, most: float) -> float:
    typed = str(view.options.get(key))
    return min(max(float(typed), least), most) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", typed) else default
