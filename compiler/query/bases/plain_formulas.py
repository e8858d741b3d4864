"""Finds the formulas whose value follows from a few properties alone, such as a score that is added up with `if`.

Many rows agree in those properties, so such a formula is evaluated once for all of them.
"""

from functools import lru_cache
from typing import NamedTuple

from compiler.query.bases.base import NOT_PROPERTIES
from compiler.query.bases.syntax import parse_expression
from compiler.query.expressions import Call, Expression, Literal, Name, Not, Operation
from compiler.query.values import Value


class PlainFormula(NamedTuple):
    """The properties that a formula reads in every row, and its results so far, each with the steps that it took."""

    properties: tuple[str, ...]
    results: dict[str, tuple[Value, int]]


@lru_cache(maxsize=64)
def plain_formula(source: str) -> PlainFormula | None:
    """Return the record of a formula that parses, or None if it reads anything but the same properties in each row."""
    always: list[str] = []
    sometimes: list[str] = []
    pending: list[tuple[Expression, list[str]]] = [(parse_expression(source), always)]
    for expression, names in pending:
        match expression:
            case Literal():
                pass
            case Name(name) if name not in NOT_PROPERTIES:
                names.append(name)
            case Not(operand):
                pending.append((operand, names))
            case Operation(first, rest):
                pending += [(first, names), *((each, sometimes if symbol in "&|" else names) for symbol, each in rest)]
            case Call(Name("if"), (condition, *branches)) if len(branches) in (1, 2):
                pending += [(condition, names), *((each, sometimes) for each in branches)]
            case _:
                return None
    return PlainFormula(tuple(dict.fromkeys(always)), {}) if set(always).issuperset(sometimes) else None
