"""The tree of an expression, in either language."""

from dataclasses import dataclass
from typing import TypeAlias

from compiler.query.values import Value


@dataclass(frozen=True, slots=True)
class Literal:
    """A value that is written out."""

    value: Value


@dataclass(frozen=True, slots=True)
class Name:
    """A field, a variable or a function."""

    name: str


@dataclass(frozen=True, slots=True)
class ListOf:
    """`[a, b]`."""

    items: "tuple[Expression, ...]"


@dataclass(frozen=True, slots=True)
class ObjectOf:
    """`{key: a}`."""

    entries: "tuple[tuple[str, Expression], ...]"


@dataclass(frozen=True, slots=True)
class Member:
    """`owner.key` or `owner[key]`."""

    owner: "Expression"
    key: "Expression"


@dataclass(frozen=True, slots=True)
class Call:
    """`function(a, b)`. A method is a call of a `Member`."""

    function: "Expression"
    arguments: "tuple[Expression, ...]"


@dataclass(frozen=True, slots=True)
class Lambda:
    """`(a, b) => body`."""

    parameters: tuple[str, ...]
    body: "Expression"


@dataclass(frozen=True, slots=True)
class Not:
    """`!operand`."""

    operand: "Expression"


@dataclass(frozen=True, slots=True)
class Operation:
    """Operators of one rank, applied from left to right. `and` and `or` have the symbols `&` and `|`."""

    first: "Expression"
    rest: "tuple[tuple[str, Expression], ...]"


@dataclass(frozen=True, slots=True)
class Attempt:
    """An expression that is null where it fails."""

    expression: "Expression"


Expression: TypeAlias = Literal | Name | ListOf | ObjectOf | Member | Call | Lambda | Not | Operation | Attempt


def is_constant(expression: Expression) -> bool:
    """Return whether an expression is sure to have the same value in every row."""
    pending = [expression]
    while pending:
        match pending.pop():
            case Literal() | Name("this"):
                pass
            case Member(owner, key):
                pending += [owner, key]
            case Call(Name(name), arguments) if name != "random":
                pending += arguments
            case _:
                return False
    return True
