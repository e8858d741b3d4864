"""The parser of Dataview's queries and expressions."""

import re
from typing import NamedTuple

import parsy
from parsy import generate, regex

from compiler.query.clauses import Clause, Flatten, Group, Limit, Sort, Where
from compiler.query.dataview import literals
from compiler.query.dataview.literals import BOOLEAN, DATE, DURATION, LINK, NAME, NAME_CHARACTER, NUMBER, STRING, TAG
from compiler.query.expressions import (
    Call,
    Expression,
    Lambda,
    ListOf,
    Literal,
    Name,
    Not,
    ObjectOf,
    Operation,
)
from compiler.query.grammar import Grammar, Steps, closing, enclosed, listed, maybe, parse, separated, token
from compiler.query.limits import check_nesting
from compiler.query.values import ParseError

__all__ = ["DAY_NAMES", "Column", "ParseError", "Query", "parse_expression", "parse_query"]

DAY_NAMES = "now|today|yesterday|tomorrow|[se]o[wmy]|(?:start|end)-of-(?:week|month|year)"


class Column(NamedTuple):
    """An expression, with the name after `AS` or else its own text."""

    expression: Expression
    name: str


class Query(NamedTuple):
    """A query. `kind` is `table`, `list`, `task` or `calendar`.

    `source` is made of `Not`, `Operation`, and calls of `folder`, `tag`, `incoming` and `outgoing` on a literal.
    """

    kind: str
    shows_id: bool
    columns: tuple[Column, ...]
    source: Expression
    clauses: tuple[Clause, ...]


_KEYWORD = rf"(?i:from|where|limit|group|flatten)(?!{NAME_CHARACTER})"
_NAME = re.compile(NAME)
# What an operand can start with, in the order in which Dataview tries them.
_STARTS = {
    "link": f"!?{LINK}",
    "lambda": rf"\(\s*+(?:{NAME}(?:\s*+,\s*+{NAME})*+)?\s*+\)\s*+=>\s*+",
    "bracket": r"[!\[{(]",
    "boolean": BOOLEAN,
    "number": NUMBER,
    "string": STRING,
    "day": rf"date\(\s*+(?:{DAY_NAMES}|{DATE})\s*+\)",
    "duration": rf"dur\(\s*+{DURATION}\s*+\)",
    "null": "null",
    "name": f"(?!{_KEYWORD}){NAME}",
}
_START = regex("|".join(f"({pattern})" for pattern in _STARTS.values()), group=tuple(range(1, len(_STARTS) + 1)))
_OPERAND = _START.desc("a value or a field")
_LABEL = token(f"{NAME}|{STRING}", "a name").map(lambda text: literals.read_string(text) if text[0] == '"' else text)
_COLON = token(r"\s*:\s*", "`:`")


def _atom(grammar: Grammar, depth: int) -> Steps:
    kind, text = next(pair for pair in zip(_STARTS, (yield _OPERAND), strict=True) if pair[1] is not None)
    if kind == "name":
        return Name(text)
    if kind == "lambda":
        return Lambda(tuple(_NAME.findall(text)), (yield grammar.expression(depth + 1)))
    if kind != "bracket":
        return _literal(kind, text)
    if text == "!":
        return Not((yield from grammar.operand(depth + 1)))
    inner = grammar.expression(depth + 1)
    if text == "(":
        return (yield from enclosed(inner, ")"))
    if text == "[":
        return ListOf((yield from listed(inner, "]")))
    return ObjectOf(tuple(map(tuple, (yield from listed(parsy.seq(_LABEL << _COLON, inner), "}")))))


def _literal(kind: str, text: str) -> Expression:
    inside = text.partition("(")[2][:-1].strip()
    match kind:
        case "day" if inside[0].isdigit() and not literals.read_date(inside):
            raise ParseError(f"`{inside}` is no date")
        case "day":
            return Call(Name("date"), (Literal(inside),))
        case "duration":
            return Literal(literals.read_duration(inside))
        case "link":
            return Literal(literals.read_link(text))
        case "string":
            return Literal(literals.read_string(text))
        case "number":
            return Literal(float(text))
    return Literal(None if kind == "null" else text.lower() == "true")


_EXPRESSION = Grammar(
    _atom,
    postfix=rf"(\.{NAME}|[\[(])",
    # A comment may follow a clause, and is no division.
    operator=r"\s*+([<>!]=|[-+*%<>=&|]|/(?!/)|(?i:and|or))\s*+",
    symbols={"and": "&", "or": "|"},
    ranks=("& |", "= != < <= > >=", "+ -", "* / %"),
).expression()

_SOURCE_START = token(rf"[-!(]|outgoing\(\s*+{LINK}\)|{LINK}|{STRING}|{TAG}|csv\(", "a folder, a tag or a link")
_SOURCE_OPERATOR = maybe(r"\s*+([&|]|(?i:and|or))\s*+")
_SPACE, _CLOSE = regex(r"\s*"), closing(")")


def _source(depth: int = 0) -> Steps:
    first, rest = (yield from _source_atom(depth)), []
    while operator := (yield _SOURCE_OPERATOR):
        rest.append(("&" if operator.lower() in ("and", "&") else "|", (yield from _source_atom(depth))))
    return Operation(first, tuple(rest)) if rest else first


def _source_atom(depth: int) -> Steps:
    check_nesting(depth)
    text = yield _SOURCE_START
    if text in "-!":
        return Not((yield from _source_atom(depth + 1)))
    if text == "(":
        yield _SPACE
        source = yield from _source(depth + 1)
        yield _CLOSE
        return source
    if text == "csv(":
        raise ParseError("wikic does not read rows from CSV files")
    if text[0] == '"':
        return _source_call("folder", literals.read_string(text))
    if text[0] == "#":
        return _source_call("tag", text[1:])
    link = literals.read_link(text[text.index("[") :].removesuffix(")"))
    assert link
    return _source_call("incoming" if text[0] == "[" else "outgoing", link.path)


def _source_call(kind: str, argument: str) -> Expression:
    return Call(Name(kind), (Literal(argument),))


_GAP = r"(?:\s++|//.*+)*+"
_KIND = regex(_GAP) >> token(r"(?i:table|list|calendar)(?:\s++|\Z)|(?i:task)", "TABLE, LIST, TASK or CALENDAR")
_WITHOUT_ID = maybe(r"((?i:without\s+id))\s*")
_NO_COLUMN = maybe(rf"(?=(\Z|//|{_KEYWORD}))")
_AS = maybe(r"\s++((?i:as))\s+")
_FROM = maybe(rf"{_GAP}((?i:from))\s+")
_CLAUSE = regex(_GAP) >> token(r"(?i:where|sort|limit|group by|flatten)\s+|\Z", "an operator or another clause")
_DIRECTION = maybe(r"\s*+((?i:asc|desc))(?i:ending)?")
_READ_SO_FAR = parsy.Parser(lambda source, index: parsy.Result.success(index, (source, index)))


def _column() -> Steps:
    start = yield parsy.index
    expression = yield _EXPRESSION
    source, end = yield _READ_SO_FAR
    if (yield _AS):
        return Column(expression, (yield _LABEL))
    return Column(expression, "".join(line.strip() for line in source[start:end].split("\n")))


def _sort_key() -> Steps:
    return (yield _EXPRESSION), ((yield _DIRECTION) or "").lower() == "desc"


def _query() -> Steps:
    kind = (yield _KIND).strip().lower()
    shows_id = True
    columns: tuple[Column, ...] = ()
    if kind == "calendar":
        columns = ((yield from _column()),)
    elif kind != "task":
        shows_id = not (yield _WITHOUT_ID)
        if (yield _NO_COLUMN) is None:
            columns = (
                (yield from separated(generate(_column))) if kind == "table" else (Column((yield _EXPRESSION), ""),)
            )
    source = (yield from _source()) if (yield _FROM) else _source_call("folder", "")
    clauses = []
    while keyword := (yield _CLAUSE):
        clauses.append((yield from _clause(keyword.strip().lower())))
    return Query(kind, shows_id, columns, source, tuple(clauses))


def _clause(keyword: str) -> Steps:
    if keyword == "sort":
        return Sort((yield from separated(generate(_sort_key))))
    if keyword in ("where", "limit"):
        return (Where if keyword == "where" else Limit)((yield _EXPRESSION))
    return (Flatten if keyword == "flatten" else Group)(*(yield from _column()))


def parse_query(source: str) -> Query:
    """Parse the text of a `dataview` fence."""
    query: Query = parse(generate(_query), source)
    return query


def parse_expression(source: str) -> Expression:
    """Parse an inline query, without its `=`."""
    expression: Expression = parse(_EXPRESSION, source)
    return expression
