"""The grammar that both languages share: operands with members and calls, joined by operators."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any, TypeAlias

import parsy
from parsy import Parser, generate, regex

from compiler.query.expressions import Call, Expression, Literal, Member, Operation
from compiler.query.limits import check_nesting, check_source
from compiler.query.values import ParseError

Steps: TypeAlias = Generator[Parser, Any, Any]
"""A generator that yields parsers and is sent what each has read. It may return a parser to go on with."""

_QUOTED_CHARACTERS = 30


def token(pattern: str, description: str) -> Parser:
    """Return a parser of a regular expression, which an error calls by the description."""
    return regex(pattern).desc(description)


def maybe(pattern: str) -> Parser:
    """Return a parser that gives what the pattern's one group matched, or None, and never fails."""
    return regex(f"(?:{pattern})?", group=1)


_COMMA = maybe(r"\s*(,)\s*")
_SPACE = regex(r"\s*")


def closing(bracket: str) -> Parser:
    """Return a parser of a closing bracket, after any white space."""
    return _SPACE >> parsy.string(bracket).desc(f"`{bracket}`")


def separated(item: Parser) -> Steps:
    """Read one item, and any more that follow after commas."""
    items = [(yield item)]
    while (yield _COMMA):
        items.append((yield item))
    return tuple(items)


_CLOSING = {bracket: closing(bracket) for bracket in ")]}"}
_CLOSED_AT_ONCE = {bracket: maybe(rf"\s*(\{bracket})") for bracket in ")]}"}


def enclosed(item: Parser, bracket: str) -> Steps:
    """Read what follows an opening bracket: one item, and the closing bracket."""
    yield _SPACE
    found = yield item
    yield _CLOSING[bracket]
    return found


def listed(item: Parser, bracket: str) -> Steps:
    """Read what follows an opening bracket: any number of items with commas between them, and the closing bracket."""
    if (yield _CLOSED_AT_ONCE[bracket]):
        return ()
    yield _SPACE
    items = yield from separated(item)
    yield _CLOSING[bracket]
    return items


class Grammar:
    """The expressions of one language.

    `atom` reads what an operand starts with, given this grammar and the depth of nesting. `postfix` is a pattern whose
    group is `.name`, `[` or `(`. `operator` is one whose group is a key of `symbols`, in any letter case, and `ranks`
    lists the symbols from those that bind least.
    """

    def __init__(
        self,
        atom: "Callable[[Grammar, int], Steps]",
        postfix: str,
        operator: str,
        symbols: Mapping[str, str],
        ranks: Sequence[str],
    ) -> None:
        self._atom, self._postfix, self._operator = atom, maybe(postfix), maybe(operator)
        self._symbols = symbols
        self._ranks = {symbol: rank for rank, same in enumerate(ranks) for symbol in same.split()}

    def expression(self, depth: int = 0) -> Parser:
        """Return the parser of a whole expression."""
        check_nesting(depth)
        return generate(lambda: self._expression(depth))

    def operand(self, depth: int) -> Steps:
        """Read an atom, and the members and calls that follow it."""
        check_nesting(depth)
        operand = yield from self._atom(self, depth)
        while postfix := (yield self._postfix):
            if postfix == "(":
                operand = Call(operand, (yield from listed(self.expression(depth + 1), ")")))
            elif postfix == "[":
                operand = Member(operand, (yield from enclosed(self.expression(depth + 1), "]")))
            else:
                operand = Member(operand, Literal(postfix[1:].lstrip()))
        return operand

    def _expression(self, depth: int) -> Steps:
        chain = [("", (yield from self.operand(depth)))]
        while written := (yield self._operator):
            chain.append((self._symbols.get(written.lower(), written), (yield from self.operand(depth))))
        return self._nest(chain)

    def _nest(self, chain: list[tuple[str, Expression]]) -> Expression:
        """Turn operands, each with the operator before it, into a tree. The first one's operator is ignored."""
        if len(chain) == 1:
            return chain[0][1]
        loosest = min(self._ranks[symbol] for symbol, _ in chain[1:])
        parts = [[chain[0]]]
        for symbol, operand in chain[1:]:
            if self._ranks[symbol] == loosest:
                parts.append([])
            parts[-1].append((symbol, operand))
        return Operation(self._nest(parts[0]), tuple((part[0][0], self._nest(part)) for part in parts[1:]))


def parse(parser: Parser, source: str, strip: bool = True) -> Any:
    """Parse the whole of a source, or raise `ParseError` with what was expected where."""
    check_source(source)
    try:
        return parser.parse(source.strip() if strip else source)
    except parsy.ParseError as error:
        expected = " or ".join(sorted("the end" if what == "EOF" else what for what in error.expected))
        rest = error.stream[error.index :].strip().partition("\n")[0][:_QUOTED_CHARACTERS]
        raise ParseError(f"expected {expected} " + (f"at `{rest}`" if rest else "at its end")) from None
