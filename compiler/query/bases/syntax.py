"""The parser of the formulas and filters of Bases."""

import re
from functools import lru_cache

from parsy import regex

from compiler.query.expressions import Expression, ListOf, Literal, Name, Not, Operation
from compiler.query.grammar import Grammar, Steps, enclosed, listed, parse
from compiler.query.javascript import from_units
from compiler.query.values import Pattern, Value

_NAME = r"(?!\d)[^\s!-#%-/:-@\[-^`{-~]++"  # anything but ASCII's punctuation, save `$` and `_`
_START = regex(
    rf"""\s*+([-!\[(]|[0-9]++(?:\.[0-9]*+)?(?:[eE][-+]?[0-9]++)?|"(?:[^"\\]|\\[\s\S])*+"|'(?:[^'\\]|\\[\s\S])*+'"""
    rf"|/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/[a-z]*+|{_NAME})",
    group=1,
).desc("a value or a property")
_WORDS: dict[str, Value] = {"null": None, "true": True, "false": False}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[\s\S])")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}


def _atom(grammar: Grammar, depth: int) -> Steps:
    text = yield _START
    if text == "!":
        return Not((yield from grammar.operand(depth + 1)))
    if text == "-":
        return Operation((yield from grammar.operand(depth + 1)), (("*", Literal(-1)),))
    if text == "(":
        return (yield from enclosed(grammar.expression(depth + 1), ")"))
    if text == "[":
        return ListOf((yield from listed(grammar.expression(depth + 1), "]")))
    if text[0] in "\"'":
        return Literal(from_units(_ESCAPE.sub(_unescape, text[1:-1])))
    if text[0] == "/":
        source, _, flags = text[1:].rpartition("/")
        return Literal(Pattern(source, flags))
    if text[0] in "0123456789":
        return Literal(float(text))
    return Literal(_WORDS[text]) if text in _WORDS else Name(text)


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[0])


_EXPRESSION = Grammar(
    _atom,
    postfix=rf"\s*+(\.\s*+{_NAME}|[\[(])",
    operator=r"\s*+(&&|\|\||[=!<>]=|[-+*/%<>])",
    symbols={"&&": "&", "||": "|", "==": "="},
    ranks=("|", "&", "= !=", "< <= > >=", "+ -", "* / %"),
).expression()


@lru_cache(maxsize=256)
def parse_expression(source: str) -> Expression:
    """Parse a formula or a filter."""
    expression: Expression = parse(_EXPRESSION, source)
    return expression
