"""Runs Dataview's queries."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from compiler.query.candidates import find_candidates
from compiler.query.clauses import Clause, Flatten, Group, Row, Where, compute_columns, run_clause
from compiler.query.dataview import sources
from compiler.query.dataview.evaluator import DataviewEvaluator
from compiler.query.dataview.operators import text_of
from compiler.query.dataview.syntax import Query, parse_expression, parse_query
from compiler.query.evaluation import Overlay, Scope
from compiler.query.expressions import Expression, Literal, Member, Name
from compiler.query.limits import LimitError, check_nesting, check_rows
from compiler.query.results import Calendar, Items, Result, Table, Task, TaskGroup, Tasks
from compiler.query.values import Date, Link, QueryError, Value, is_note
from compiler.query.wiki import Wiki

_FILE_LINK = Member(Name("file"), Literal("link"))


def run_inline(source: str, wiki: Wiki, origin: str) -> Result[Value]:
    """Evaluate an inline query, given without its `=`. It is null if it wants a key that is not public."""
    evaluator = DataviewEvaluator(wiki, origin)
    _, [(_, cells)] = compute_columns(evaluator, [parse_expression(source)], [Row(None, {})])
    return evaluator.result(cells[0] if cells else None)


def run_query(source: str, wiki: Wiki, origin: str) -> Result[Table | Items | Tasks | Calendar]:
    """Run the query of a `dataview` fence on the page `origin`."""
    query = parse_query(source)
    evaluator = DataviewEvaluator(wiki, origin)
    rows, clauses = _first_rows(evaluator, query)
    groups: list[str] = []  # the names of the groupings, innermost first
    for clause in clauses:
        rows = run_clause(evaluator, clause, rows)
        if isinstance(clause, Group):
            groups.append(clause.name)
        elif isinstance(clause, Flatten) and groups[-1:] == [clause.name]:
            groups.pop()
    if query.kind == "task":
        with evaluator.showing():
            return evaluator.result(_tasks(evaluator, [row.scope for row in rows], groups))
    if query.kind == "calendar":
        return evaluator.result(_calendar(evaluator, query.columns[0].expression, rows))
    table = _table(evaluator, query, rows, groups[-1] if groups else "File")
    return evaluator.result(table if query.kind == "table" else Items([cells for cells in table.rows if cells]))


def _first_rows(evaluator: DataviewEvaluator, query: Query) -> tuple[list[Row], Sequence[Clause]]:
    """Return the rows to start from and the clauses that remain. A first `WHERE` is answered from the indexes."""
    if query.kind != "task" and query.clauses and isinstance(where := query.clauses[0], Where):
        likely = find_candidates(where.condition, partial(sources.look_up, evaluator))
        if likely is not None and (rows := _filtered(evaluator, query.source, where, likely)) is not None:
            return rows, query.clauses[1:]
    files = sources.source_files(evaluator, query.source)
    if query.kind != "task":
        return _rows(evaluator, files), query.clauses
    pages = [evaluator.page(path) for path in sorted(filter(is_note, files))]
    rows = [Row(None, Overlay(item, page)) for page in pages for item in page.file.list_items() if item["task"]]
    check_rows(len(rows))
    return rows, query.clauses


def _filtered(
    evaluator: DataviewEvaluator, source: Expression, where: Where, likely: Collection[str]
) -> list[Row] | None:
    """Return the likely pages that pass, or None if all fail. That is an error only if the other pages fail too."""
    rows = _rows(evaluator, [path for path in likely if sources.is_in_source(evaluator, source, path)])
    try:
        if not rows:
            evaluator.evaluate(where.condition, {})  # to bring to light a condition that can only fail
        return run_clause(evaluator, where, rows)
    except LimitError:
        raise
    except QueryError:
        return None


def _rows(evaluator: DataviewEvaluator, files: Collection[str]) -> list[Row]:
    check_rows(len(files))
    return [Row(Link(path), evaluator.page(path)) for path in sorted(files) if is_note(path)]


def _table(evaluator: DataviewEvaluator, query: Query, rows: list[Row], id_header: str) -> Table:
    positions, computed = compute_columns(evaluator, [column.expression for column in query.columns], rows)
    headers = [query.columns[position].name for position in positions]
    if not query.shows_id and (query.kind == "table" or query.columns):
        return Table(headers, [cells for _, cells in computed])
    with evaluator.showing():
        # A page's own link has its whole path already.
        ids = [evaluator.plain(row.id, resolve=True) if row.members else row.id for row, _ in computed]
    return Table([id_header, *headers], [[first, *cells] for first, (_, cells) in zip(ids, computed, strict=True)])


def _calendar(evaluator: DataviewEvaluator, day: Expression, rows: list[Row]) -> Calendar:
    _, computed = compute_columns(evaluator, [day, _FILE_LINK], rows)
    entries = [(cells[0], cells[-1]) for _, cells in computed if cells]
    return Calendar([(date, link) for date, link in entries if isinstance(date, Date) and isinstance(link, Link)])


def _objects(value: Value) -> list[Scope]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []


def _tasks(evaluator: DataviewEvaluator, rows: list[Scope], groups: list[str]) -> Tasks:
    """Arrange rows as groups, or as tasks with all that is within them. A task is not repeated beside its parent."""
    check_nesting(len(groups))
    if not groups:
        known: set[tuple[str, str]] = set()
        tasks = [_task(evaluator, row, known) for row in rows]
        return Tasks(
            [task for task, row in zip(tasks, rows, strict=True) if _place(evaluator, row, "parent") not in known], []
        )
    found = []
    for row in rows:
        members = _objects(row.get("rows"))
        content = _tasks(evaluator, members, groups[:-1])
        size = sum(group.size for group in content.groups) or len(members)
        found.append(TaskGroup(evaluator.plain(row.get(groups[-1]), resolve=True), size, content))
    return Tasks([], found)


def _place(evaluator: DataviewEvaluator, item: Scope, key: str) -> tuple[str, str]:
    return text_of(evaluator, item.get("path")), text_of(evaluator, item.get(key))


def _task(evaluator: DataviewEvaluator, item: Scope, known: set[tuple[str, str]], depth: int = 0) -> Task:
    check_nesting(depth)
    known.add(place := _place(evaluator, item, "line"))
    text = item.get("text") if item.get("visual") is None else item["visual"]
    status = item.get("status") if item.get("task") else None
    return Task(
        place[0],
        str(evaluator.measured(text_of(evaluator, text))),
        status if isinstance(status, str) else None,
        [_task(evaluator, child, known, depth + 1) for child in _objects(item.get("children"))],
    )
