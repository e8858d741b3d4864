"""The summaries that a view can put under a column."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from compiler.query.bases.operators import is_empty, operate, order
from compiler.query.evaluation import Evaluator
from compiler.query.values import Value, type_of

Summary: TypeAlias = Callable[[Evaluator, list[Value]], Value]


def _over(kind: str, compute: Callable[[list[Any]], Value]) -> Summary:
    """Return a summary of the values of one type, in ascending order. It is null if there are none."""

    def summarize(evaluator: Evaluator, values: list[Value]) -> Value:
        evaluator.spend(len(values))
        chosen = sorted((value for value in values if type_of(value) == kind), key=evaluator.order)
        return compute(chosen) if chosen else None

    return summarize


def _mean(numbers: list[float]) -> float:
    return sum(numbers) / len(numbers)


def _median(numbers: list[float]) -> float:
    return _mean([numbers[(len(numbers) - 1) // 2], numbers[len(numbers) // 2]])


def _deviation(numbers: list[float]) -> float:
    mean = _mean(numbers)
    return math.sqrt(_mean([(number - mean) * (number - mean) for number in numbers]))


STATISTICS: dict[str, Summary] = {
    "sum": _over("number", sum),
    "mean": _over("number", _mean),
    "median": _over("number", _median),
    "stddev": _over("number", _deviation),
    "min": _over("number", lambda numbers: numbers[0]),
    "max": _over("number", lambda numbers: numbers[-1]),
    "earliest": _over("date", lambda days: days[0]),
    "latest": _over("date", lambda days: days[-1]),
}
"""The summaries that are also methods of a list."""


def _range(evaluator: Evaluator, values: list[Value]) -> Value:
    ends = ("latest", "earliest") if any(type_of(value) == "date" for value in values) else ("max", "min")
    return operate(evaluator, "-", *(STATISTICS[end](evaluator, values) for end in ends))


SUMMARIES: dict[str, Summary] = {
    **STATISTICS,
    "average": STATISTICS["mean"],
    "range": _range,
    "checked": lambda _, values: sum(value is True for value in values),
    "unchecked": lambda _, values: sum(value is False for value in values),
    "empty": lambda _, values: sum(map(is_empty, values)),
    "filled": lambda _, values: len(values) - sum(map(is_empty, values)),
    "unique": lambda evaluator, values: len({repr(order(evaluator, value)) for value in values if not is_empty(value)}),
}
"""Each summary by its name in lower case."""
