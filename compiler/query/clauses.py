"""The clauses that turn rows into other rows, and the columns that are computed from them."""

from collections.abc import Callable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct

from compiler.query.evaluation import Evaluator, Scope
from compiler.query.expressions import Attempt, Expression
from compiler.query.javascript import to_integer
from compiler.query.limits import LimitError, check_rows
from compiler.query.values import QueryError, Value

_Computed = TypeVar("_Computed")


class Row(Struct, frozen=True):
    """A page, a task or a group. `id` is the page's link or the group's key."""

    id: Value
    scope: Scope
    members: "Sequence[Row]" = ()


class Where(Struct, frozen=True):
    """Keeps the rows for which a condition is true."""

    condition: Expression


class Sort(Struct, frozen=True):
    """Sorts by keys, each with whether it is descending. Rows that tie keep their order."""

    keys: tuple[tuple[Expression, bool], ...]


class Limit(Struct, frozen=True):
    """Keeps the first rows."""

    count: Expression


class Group(Struct, frozen=True):
    """Makes one row for each value of an expression."""

    expression: Expression
    name: str
    descending: bool = False


class Flatten(Struct, frozen=True):
    """Makes one row for each item of a list, and gives the item a name."""

    expression: Expression
    name: str


Clause: TypeAlias = Where | Sort | Limit | Group | Flatten


def run_clause(evaluator: Evaluator, clause: Clause, rows: list[Row]) -> list[Row]:
    """Return the rows that a clause makes of these."""
    match clause:
        case Where(condition):
            passes = _each(rows, lambda scope: evaluator.is_true(evaluator.evaluate(condition, scope)))
            return [row for row, passed in passes if passed]
        case Sort():
            return _sort(evaluator, clause, rows)
        case Limit(count):
            limit = evaluator.evaluate(count, {})
            if isinstance(limit, bool) or not isinstance(limit, int | float):
                raise QueryError("the limit is not a number")
            return rows[: to_integer(limit)]
        case Group():
            with evaluator.showing():
                return _group(evaluator, clause, rows)
        case Flatten():
            with evaluator.showing():
                return _flatten(evaluator, clause, rows)


def _each(rows: list[Row], compute: Callable[[Scope], _Computed]) -> list[tuple[Row, _Computed]]:
    """Compute something for each row. A row that fails is dropped, unless every row fails."""
    computed, first_error = [], None
    for row in rows:
        try:
            computed.append((row, compute(row.scope)))
        except LimitError:
            raise
        except QueryError as error:
            first_error = first_error or error
    if first_error and not computed:
        raise first_error
    return computed


def _sort(evaluator: Evaluator, clause: Sort, rows: list[Row]) -> list[Row]:
    if all(isinstance(key, Attempt) for key, _ in clause.keys):
        return _sort_by_ties(evaluator, clause, rows)

    def keys(scope: Scope) -> list[Any]:
        return [evaluator.order(evaluator.evaluate(key, scope), descending) for key, descending in clause.keys]

    keyed = _each(rows, keys)
    for position, (_, descending) in reversed(list(enumerate(clause.keys))):
        keyed.sort(key=lambda pair: pair[1][position], reverse=descending)
    return [row for row, _ in keyed]


def _sort_by_ties(evaluator: Evaluator, clause: Sort, rows: list[Row]) -> list[Row]:
    """Sort by keys that cannot fail, and so drop no row. A key is read only for the rows that tie on those before."""
    ties = [rows]
    for key, descending in clause.keys:
        earlier, ties = ties, []
        for tie in earlier:
            if len(tie) == 1:
                ties.append(tie)
                continue
            keyed = [(evaluator.order(evaluator.evaluate(key, row.scope), descending), row) for row in tie]
            keyed.sort(key=itemgetter(0), reverse=descending)
            ties += ([row for _, row in same] for _, same in groupby(keyed, itemgetter(0)))
        if len(ties) == len(rows):
            break
    return [row for tie in ties for row in tie]


def _group(evaluator: Evaluator, clause: Group, rows: list[Row]) -> list[Row]:
    values = _each(rows, lambda scope: evaluator.evaluate(clause.expression, scope))
    keyed = [(evaluator.order(value, clause.descending), value, row) for row, value in values]
    keyed.sort(key=lambda entry: entry[0], reverse=clause.descending)
    groups = []
    for _, same in groupby(keyed, key=lambda entry: entry[0]):
        entries = list(same)
        key, members = entries[0][1], [row for _, _, row in entries]
        groups.append(Row(key, {"key": key, "rows": [row.scope for row in members], clause.name: key}, members))
    return groups


def _flatten(evaluator: Evaluator, clause: Flatten, rows: list[Row]) -> list[Row]:
    flat: list[Row] = []
    for row, value in _each(rows, lambda scope: evaluator.evaluate(clause.expression, scope)):
        items = value if isinstance(value, list) else [value]
        check_rows(len(flat) + len(items))
        flat += [Row(row.id, evaluator.bind({clause.name: item}, row.scope), row.members) for item in items]
    return flat


def compute_columns(
    evaluator: Evaluator, columns: Sequence[Expression], rows: list[Row]
) -> tuple[list[int], list[tuple[Row, list[Value]]]]:
    """Return the positions of the columns that may be shown, and each row with its cells in them."""
    positions, cells = [], []
    for position, column in enumerate(columns):
        if (values := _column(evaluator, column, rows)) is not None:
            positions.append(position)
            cells.append(values)
    complete = [(row, [column[id(row)] for column in cells]) for row in rows if all(id(row) in each for each in cells)]
    if rows and not complete:
        raise QueryError("every row fails in one of its columns")
    return positions, complete


def _column(evaluator: Evaluator, column: Expression, rows: list[Row]) -> dict[int, Value] | None:
    """Return a column's cells by the `id()` of their rows, or None if it wants a key that is not public."""
    with evaluator.showing() as hidden:
        try:
            cells = _each(rows, lambda scope: evaluator.plain(evaluator.evaluate(column, scope), resolve=True))
        except QueryError as error:
            if hidden and not isinstance(error, LimitError):  # it may have failed only for lack of the key
                return None
            raise
    return None if hidden else {id(row): cell for row, cell in cells}
