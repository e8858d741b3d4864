"""The tree of an expression, in either language."""

from typing import TypeAlias

from msgspec import Struct

from compiler.query.values import Value


class Literal(Struct, frozen=True):
    """A value that is written out."""

    value: Value


class Name(Struct, frozen=True):
    """A field, a variable or a function."""

    name: str


class ListOf(Struct, frozen=True):
    """`[a, b]`."""

    items: "tuple[Expression, ...]"


class ObjectOf(Struct, frozen=True):
    """`{key: a}`."""

    entries: "tuple[tuple[str, Expression], ...]"


class Member(Struct, frozen=True):
    """`owner.key` or `owner[key]`."""

    owner: "Expression"
    key: "Expression"


class Call(Struct, frozen=True):
    """`function(a, b)`. A method is a call of a `Member`."""

    function: "Expression"
    arguments: "tuple[Expression, ...]"


class Lambda(Struct, frozen=True):
    """`(a, b) => body`."""

    parameters: tuple[str, ...]
    body: "Expression"


class Not(Struct, frozen=True):
    """`!operand`."""

    operand: "Expression"


class Operation(Struct, frozen=True):
    """Operators of one rank, applied from left to right. `and` and `or` have the symbols `&` and `|`."""

    first: "Expression"
    rest: "tuple[tuple[str, Expression], ...]"


class Attempt(Struct, frozen=True):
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
