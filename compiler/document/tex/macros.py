"""Define macros and expand them."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

from msgspec import Struct

from compiler.document.tex import aliases, chemistry, physics
from compiler.document.tex.reader import ORIGINAL, Reader, TexError, Tokens, is_command, join, tokenize

# The tokens that macros may yield. A macro can use itself, and would then never end.
MAX_EXPANSION_IN_FORMULA = 50_000
MAX_EXPANSION_IN_NOTE = 500_000

_COMMENT = re.compile(r"(\\.)|%.*\n?[ \t]*")
_DIGITS = frozenset("123456789")


class Macro(Struct, frozen=True):
    """A command that stands for other tokens."""

    body: Tokens
    closers: tuple[Tokens, ...] = ()  # for each parameter, the tokens that end it; most have none
    default: Tokens | None = None  # of the first parameter, which is then optional
    opener: Tokens = []  # what must follow the name

    def __call__(self, reader: Reader) -> Tokens:
        """Read the arguments, and return the body with them in it."""
        if not all(map(reader.take, self.opener)):
            raise TexError("a macro is not used as it was defined")
        arguments = []
        if self.default is not None:
            option = reader.option()
            arguments.append(self.default if option is None else option)
        arguments += [_argument(reader, closer) for closer in self.closers[len(arguments) :]]
        tokens: Tokens = []
        body = iter(self.body)
        for token in body:
            after = next(body, "") if token == "#" else ""
            if after in _DIGITS and int(after) <= len(arguments):
                tokens += arguments[int(after) - 1]
            else:
                tokens += [token] if after in ("", "#") else [token, after]
            if len(tokens) > MAX_EXPANSION_IN_FORMULA:
                break
        return tokens


def _argument(reader: Reader, closer: Tokens) -> Tokens:
    if not closer:
        return reader.argument()
    tokens = reader.until(closer[0])
    if not all(map(reader.take, closer[1:])):
        raise TexError("a macro is not used as it was defined")
    return tokens


Expander = Callable[[Reader], Tokens]


class Macros:
    """The macros of one note. An environment is a pair of them, named `begin NAME` and `end NAME`."""

    def __init__(self, known: dict[str, Expander]) -> None:
        self.known = dict(known)
        self._in_formula = self._in_note = 0

    def start_formula(self) -> None:
        """Give the next formula its own share of expansion."""
        self._in_formula = 0

    def expand(self, name: str, reader: Reader) -> bool:
        """Replace the use of a macro, whose name has just been read, or take in a definition. Tell if it was either."""
        if macro := self.known.get(name):
            tokens = macro(reader)
            self._in_formula += len(tokens) + 1
            self._in_note += len(tokens) + 1
            if self._in_formula > MAX_EXPANSION_IN_FORMULA:
                raise TexError(f"its macros expand to over {MAX_EXPANSION_IN_FORMULA:,} tokens; does one use itself?")
            if self._in_note > MAX_EXPANSION_IN_NOTE:
                raise TexError(f"the note's macros expand to over {MAX_EXPANSION_IN_NOTE:,} tokens")
            reader.push(tokens)
        elif define := _DEFINERS.get(name):
            define(self, reader)
        return bool(macro or define)

    def read_definitions(self, tex: str) -> None:
        """Take in the definitions of a preamble. It may be shared with LaTeX, so all else in it is skipped."""
        reader = Reader(tokenize(_COMMENT.sub(lambda match: match[1] or "", tex)))
        while token := reader.take():
            if define := _DEFINERS.get(token):
                with suppress(TexError):  # a formula that uses the macro gets the warning
                    define(self, reader)

    def _new_command(self, reader: Reader) -> None:
        name = _name(reader)
        self.known[name] = _with_parameters(reader)

    def _provide_command(self, reader: Reader) -> None:
        name = _name(reader)
        self.known.setdefault(name, _with_parameters(reader))

    def _new_environment(self, reader: Reader) -> None:
        name = reader.word()
        self.known[f"begin {name}"] = _with_parameters(reader)
        self.known[f"end {name}"] = Macro(reader.argument())

    def _def(self, reader: Reader) -> None:
        name = _name(reader)
        opener, *closers = (tokenize(part.strip()) for part in re.split(r"#\d", join(reader.until("{"))))
        self.known[name] = Macro(reader.until("}"), tuple(closers), opener=opener)

    def _let(self, reader: Reader) -> None:
        name = _name(reader)
        reader.take("=")
        meaning = reader.take()
        self.known[name] = self.known.get(meaning) or Macro([ORIGINAL + meaning if is_command(meaning) else meaning])

    def _operator(self, reader: Reader) -> None:
        star = ["*"] if reader.take("*") else []
        name = _name(reader)
        self.known[name] = Macro([r"\operatorname", *star, "{", *reader.argument(), "}"])

    def _paired_delimiter(self, reader: Reader) -> None:
        name, left, right = _name(reader), reader.argument(), reader.argument()

        def enclose(use: Reader) -> Tokens:
            size = [r"\left"] if use.take("*") else use.option() or []
            return [*size, *left, *use.argument(), *([r"\right"] if size == [r"\left"] else size), *right]

        self.known[name] = enclose

    def _color(self, reader: Reader) -> None:
        name, model, value = reader.word(), reader.argument(), reader.argument()
        self.known[f"color {name}"] = Macro(["[", *model, "]", "{", *value, "}"])

    def _require(self, reader: Reader) -> None:
        if reader.word() == "physics":
            self.known |= physics.REDEFINED


_DEFINERS: dict[str, Callable[[Macros, Reader], None]] = {
    **dict.fromkeys((r"\newcommand", r"\renewcommand"), Macros._new_command),
    **dict.fromkeys((r"\newenvironment", r"\renewenvironment"), Macros._new_environment),
    **dict.fromkeys((r"\def", r"\gdef"), Macros._def),
    **dict.fromkeys((r"\DeclarePairedDelimiter", r"\DeclarePairedDelimiters"), Macros._paired_delimiter),
    r"\providecommand": Macros._provide_command,
    r"\let": Macros._let,
    r"\DeclareMathOperator": Macros._operator,
    r"\definecolor": Macros._color,
    r"\require": Macros._require,
}


def _name(reader: Reader) -> str:
    reader.take("*")
    return "\\" + reader.word().removeprefix("\\")


def _with_parameters(reader: Reader) -> Macro:
    count = join(reader.option() or ["0"]).strip()
    if count != "0" and count not in _DIGITS:
        raise TexError("a macro takes 0 to 9 arguments")
    default = reader.option()
    return Macro(closers=([],) * int(count), default=default, body=reader.argument())


@cache
def _built_in() -> dict[str, Expander]:
    macros = Macros({**physics.MACROS, **chemistry.MACROS, **aliases.MACROS})
    macros.read_definitions(aliases.DEFINITIONS + physics.DEFINITIONS)
    return macros.known


@lru_cache(maxsize=4)
def macros_of(preamble: str) -> dict[str, Expander]:
    """Return the macros that each note starts with."""
    macros = Macros(_built_in())
    macros.read_definitions(preamble)
    return macros.known
