"""Functions that do different things for arguments of different types."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from compiler.query import javascript
from compiler.query.evaluation import Evaluator
from compiler.query.limits import check_nesting
from compiler.query.values import QueryError, Value, type_of

Overloads: TypeAlias = Mapping[str, Callable[..., Value]]
"""A function's code for each signature, in the order in which they are tried.

A signature lists the types of the arguments. `*` is any type, and a final `...` is any more arguments. The code is
given the evaluator, and then the arguments.
"""


def apply(evaluator: Evaluator, name: str, overloads: Overloads, arguments: Sequence[Value]) -> Value:
    """Call the first overload that fits the arguments."""
    types = tuple(type_of(evaluator.measured(argument)) for argument in arguments)
    for signature, code in overloads.items():
        if fits(signature, types):
            return evaluator.measured(code(evaluator, *arguments))
    raise QueryError(f"`{name}` cannot be given {', '.join(types) or 'nothing'}")


@lru_cache(maxsize=1024)
def fits(signature: str, types: tuple[str, ...]) -> bool:
    """Return whether arguments of these types fit a signature."""
    wanted = signature.split()
    if wanted[-1:] == ["..."]:
        wanted.pop()
        types = types[: len(wanted)]
    return len(wanted) == len(types) and all(want in ("*", have) for want, have in zip(wanted, types, strict=True))


def flatten(evaluator: Evaluator, items: list[Value], levels: float = 1, depth: int = 0) -> list[Value]:
    """Return a list with the lists in it replaced by their items, so many levels down."""
    check_nesting(depth)
    evaluator.spend(len(items) + 1)
    if not levels >= 1:
        return items
    return [
        inner
        for item in items
        for inner in (flatten(evaluator, item, levels - 1, depth + 1) if isinstance(item, list) else [item])
    ]


def pure(code: Callable[..., Value]) -> Callable[..., Value]:
    """Adapt code that has no use for the evaluator."""
    return lambda _, *arguments: code(*arguments)


def give_null(*arguments: object) -> None:
    """Return null, whatever the arguments."""
    return


def optional(code: Callable[..., Value], required: str, *others: str) -> Overloads:
    """Return the overloads of code whose last arguments may be left out."""
    return {" ".join([required, *others[:count]]): code for count in range(len(others) + 1)}


def slice_list(evaluator: Evaluator, items: list[Value], start: float = 0, end: float = math.inf) -> Value:
    """Return a part of a list. Negative positions count from its end."""
    return items[javascript.to_integer(start) : javascript.to_integer(end)]
