"""Combines the conditions of `query` and `tasks` fences. A condition keeps those of some candidates that meet it."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import TypeVar

from compiler.query.limits import LimitError

_MAX_DEPTH = 12  # each level takes the parser some 25 frames of Python's stack

T = TypeVar("T", bound=Hashable)

Condition = Callable[[Collection[T]], set[T]]


def check_depth(depth: int) -> None:
    """Refuse conditions that nest too deeply."""
    if depth > _MAX_DEPTH:
        raise LimitError(f"it nests deeper than {_MAX_DEPTH} levels")


def where(test: Callable[[T], object]) -> Condition[T]:
    """Return the condition that each candidate passes a test."""
    return lambda candidates: set(filter(test, candidates))


def all_of(conditions: Sequence[Condition[T]]) -> Condition[T]:
    """Return the condition that all of these hold. Each sees only what those before it have kept."""

    def keep(candidates: Collection[T]) -> set[T]:
        for condition in conditions:
            candidates = condition(candidates)
        return set(candidates)

    return keep


def any_of(conditions: Sequence[Condition[T]]) -> Condition[T]:
    """Return the condition that at least one of these holds."""
    return lambda candidates: set[T]().union(*(condition(candidates) for condition in conditions))


def negated(condition: Condition[T]) -> Condition[T]:
    """Return the condition that another does not hold."""
    return lambda candidates: set(candidates) - condition(candidates)
