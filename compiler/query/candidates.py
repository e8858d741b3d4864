"""Finds, by the wiki's indexes, the files that can pass a filter, so that the others are never read."""

from collections.abc import Callable, Collection, Set
from typing import TypeAlias

from compiler.query.evaluation import Evaluator
from compiler.query.expressions import Attempt, Expression, Operation, is_constant
from compiler.query.limits import LimitError
from compiler.query.values import QueryError, Value

Candidates: TypeAlias = Collection[str] | None
"""At least the files that pass a condition. None means that any file might."""


def find_candidates(condition: Expression, look_up: Callable[[Expression], Candidates]) -> Candidates:
    """Combine what `look_up` finds for each of the conditions that `and` and `or` join."""
    if isinstance(condition, Attempt):
        return find_candidates(condition.expression, look_up)
    if not (isinstance(condition, Operation) and condition.rest[0][0] in "&|"):
        return look_up(condition)
    found = find_candidates(condition.first, look_up)
    for symbol, operand in condition.rest:
        if symbol == "&":
            if found is None or found:  # a lookup may need a kind of fact of every file
                found = intersect(found, find_candidates(operand, look_up))
        elif found is not None:
            other = find_candidates(operand, look_up)
            found = None if other is None else {*found, *other}
    return found


def intersect(first: Candidates, second: Candidates) -> Candidates:
    """Return the files that are in both, in time that grows only with the smaller."""
    if first is None or second is None:
        return second if first is None else first
    smaller, larger = sorted((first, second), key=len)
    lookup = larger if isinstance(larger, Set) else set(larger)
    return {path for path in smaller if path in lookup}


def constant(evaluator: Evaluator, expression: Expression) -> Value:
    """Return the value that an expression has in every row, or None if it has no such value."""
    try:
        return evaluator.evaluate(expression, {}) if is_constant(expression) else None
    except LimitError:
        raise
    except QueryError:
        return None
