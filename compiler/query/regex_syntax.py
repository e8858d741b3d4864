"""The tree of a regular expression in JavaScript's syntax, and its parser."""

import math
import unicodedata
from dataclasses import dataclass
from typing import TypeAlias

from parsy import generate, regex

from compiler.query.grammar import Steps, maybe, parse, token
from compiler.query.limits import check_nesting
from compiler.query.values import ParseError, QueryError


@dataclass(frozen=True)
class Characters:
    """One character out of some ranges, Unicode categories and other such sets, or out of all the rest."""

    ranges: tuple[tuple[str, str], ...] = ()
    categories: tuple[str, ...] = ()
    others: "tuple[Characters, ...]" = ()
    negated: bool = False

    def has_any(self, characters: set[str]) -> bool:
        """Return whether the set has a character, given each of the forms that count as the same."""
        return self.negated != (
            any(low <= character <= high for low, high in self.ranges for character in characters)
            or any(unicodedata.category(character).startswith(self.categories) for character in characters)
            or any(other.has_any(characters) for other in self.others)
        )


@dataclass(frozen=True)
class Anchor:
    """`^`, `$`, or the letter of `\\b` or `\\B`."""

    symbol: str


@dataclass(frozen=True)
class Reference:
    """What a group matched, by its number or its name."""

    group: str


@dataclass(frozen=True)
class Brackets:
    """Alternatives, each a sequence. `opening` is as written, such as `(`, `(?:`, `(?<!` or `(?<name>`."""

    opening: str
    alternatives: "tuple[tuple[Node, ...], ...]"


@dataclass(frozen=True)
class Repeat:
    """Something that may stand several times."""

    body: "Node"
    least: int
    most: float
    greedy: bool


Node: TypeAlias = Characters | Anchor | Reference | Brackets | Repeat


def _any_of(characters: str, *ranges: tuple[str, str]) -> Characters:
    return Characters((*((character, character) for character in characters), *ranges))


LINE_ENDS = "\n\r\u2028\u2029"
WORD = _any_of("_", ("0", "9"), ("A", "Z"), ("a", "z"))

_SETS = {
    "d": _any_of("", ("0", "9")),
    "w": WORD,
    "s": _any_of(" \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff", ("\t", "\r"), ("\u2000", "\u200a")),
}
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "b": "\b", "0": "\0"}
_CATEGORIES = {"Letter": "L", "Number": "N", "Punctuation": "P", "Symbol": "S", "Mark": "M"}
_COUNTS = {"*": (0, math.inf), "+": (1, math.inf), "?": (0, 1)}

_COUNT = r"\{[0-9]{1,9}(?:,[0-9]{0,9})?\}"
_QUANTIFIER = maybe(rf"((?:[*+?]|{_COUNT})\??)")
_OPENING = r"\((?:\?(?:[:=!]|<[=!]|<\w+>))?"
_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c[A-Za-z]|[\s\S])"
_UNICODE_ESCAPE = r"\\(?:u\{0*(?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4}\}|[pP]\{\w+\})|" + _ESCAPE
_BAR, _CARET, _DASH = maybe(r"(\|)"), maybe(r"(\^)"), maybe(r"(-)(?!\])")
_CLOSE_GROUP, _CLOSE_SET = token(r"\)", "`)`"), token(r"\]", "`]`")


def parse_regex(source: str, flags: str) -> Brackets:
    """Return the tree of a regular expression, as a group around the whole."""
    try:
        return Brackets("(", parse(generate(lambda: _Syntax(flags).alternatives(0)), source, strip=False))
    except ParseError:
        # The parser's own message would quote the pattern, which may come from front matter.
        raise QueryError("a regular expression does not parse") from None


class _Syntax:
    def __init__(self, flags: str) -> None:
        escape = _UNICODE_ESCAPE if "u" in flags else _ESCAPE
        self._dot = Characters(others=() if "s" in flags else (_any_of(LINE_ENDS),), negated=True)
        self._atom = maybe(rf"({_OPENING}|\\[1-9][0-9]?|\\k<\w+>|{escape}|(?!{_COUNT})[^|)*+?\\])")
        self._item = regex(rf"({escape}|[^\]\\])?", group=1)

    def alternatives(self, depth: int) -> Steps:
        check_nesting(depth)
        alternatives: list[list[Node]] = [[]]
        while True:
            if written := (yield self._atom):
                atom = yield from self._rest_of_atom(written, depth)
                quantifier = None if isinstance(atom, Anchor) else (yield _QUANTIFIER)
                alternatives[-1].append(_repeat(atom, quantifier) if quantifier else atom)
            elif (yield _BAR):
                alternatives.append([])
            else:
                return tuple(map(tuple, alternatives))

    def _rest_of_atom(self, written: str, depth: int) -> Steps:
        if written[0] == "(":
            alternatives = yield from self.alternatives(depth + 1)
            yield _CLOSE_GROUP
            return Brackets(written, alternatives)
        if written == "[":
            return (yield from self._rest_of_set())
        if written in ("^", "$", r"\b", r"\B"):
            return Anchor(written[-1])
        if written.startswith(r"\k<"):
            return Reference(written[3:-1])
        if written[0] == "\\" and written[1] in "123456789":
            return Reference(written[1:])
        return self._dot if written == "." else _as_set(_character(written))

    def _rest_of_set(self) -> Steps:
        negated = yield _CARET
        parts = []
        while written := (yield self._item):
            low = _character(written)
            if not (yield _DASH):
                parts.append(_as_set(low))
                continue
            high = _character((yield self._item) or "-")
            if isinstance(low, Characters) or isinstance(high, Characters):
                parts += [_as_set(low), _any_of("-"), _as_set(high)]
            elif low > high:
                raise ParseError
            else:
                parts.append(_any_of("", (low, high)))
        yield _CLOSE_SET
        return Characters(others=tuple(parts), negated=bool(negated))


def _character(written: str) -> str | Characters:
    """Return the character, or the set of them, that a character or an escape stands for."""
    if len(written) == 1:
        return written
    letter, rest = written[1], written[2:].strip("{}")
    if letter in "dwsDWS":
        return Characters(others=(_SETS[letter.lower()],), negated=letter.isupper())
    if not rest:
        return _CONTROLS.get(letter, letter)
    if letter in "pP":
        category = _CATEGORIES.get(rest, rest)
        if len(category) > 2:
            raise ParseError
        return Characters(categories=(category,), negated=letter == "P")
    return chr(ord(rest) % 32 if letter == "c" else int(rest, 16))


def _as_set(character: str | Characters) -> Characters:
    return _any_of(character) if isinstance(character, str) else character


def _repeat(body: Node, quantifier: str) -> Repeat:
    greedy = len(quantifier) == 1 or quantifier[-1] != "?"
    if quantifier[0] in _COUNTS:
        return Repeat(body, *_COUNTS[quantifier[0]], greedy)
    least, comma, most = quantifier.strip("{}?").partition(",")
    repeat = Repeat(body, int(least), float(most or "inf") if comma else int(least), greedy)
    if repeat.least > repeat.most:
        raise ParseError
    return repeat
