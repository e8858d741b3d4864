"""The commands of the physics package. Many take a varying number of arguments, which a macro cannot."""

import re
from collections.abc import Callable
from functools import partial

from compiler.document.tex.reader import ORIGINAL, Reader, TexError, Tokens, join, tokenize

DEFINITIONS = r"""
\def\vdot{\cdot} \def\dotproduct{\cdot} \def\cross{\times} \def\crossproduct{\times} \def\cp{\times}
\def\grad{\boldsymbol{\nabla}} \def\gradient{\grad} \def\divergence{\grad\cdot} \def\curl{\grad\times}
\def\laplacian{\nabla^2} \def\flatfrac#1#2{\left.#1\middle/#2\right.}
\def\pqty#1{\left(#1\right)} \def\bqty#1{\left[#1\right]} \def\vqty#1{\left|#1\right|} \def\Bqty#1{\left\{#1\right\}}
\def\pmqty{\pmatrix} \def\bmqty#1{\mqty[#1]} \def\vmqty#1{\mqty|#1|} \def\mdet{\vmqty} \def\smqty{\mqty}
\def\qq#1{\quad\text{#1}\quad} \def\qqtext{\qq} \def\qc{,\quad} \def\qcomma{\qc} \def\qcc{\qq{c.c.}}
\def\pv{\mathcal{P}} \def\PV{\operatorname{P.V.}}
"""
_OPERATORS = "tr Tr rank erf Res sech csch arccsc arcsec arccot asin acos atan acsc asec acot"
_WORDS = "if then else otherwise unless given using assume since let for all even odd integer and or as in"
DEFINITIONS += "".join(rf"\DeclareMathOperator\{name}{{{name}}}" for name in _OPERATORS.split())
DEFINITIONS += r"\def\trace{\tr} \def\Trace{\Tr}" + "".join(
    rf"\def\q{word}{{\qq{{{word}}}}}" for word in _WORDS.split()
)

_LARGEST_MATRIX = 99
_CLOSERS = {"(": ")", "[": "]", "|": "|"}


def _forms(*forms: str) -> Callable[[Reader], Tokens]:
    """Return a macro with a form for each number of arguments. In a form, `#n` is the optional power."""

    def expand(reader: Reader) -> Tokens:
        while reader.take("*"):  # a star only changes the size of brackets
            pass
        power = reader.option()
        values = {"n": ["^", "{", *power, "}"] if power else [], "1": reader.argument()}
        while len(values) <= len(forms) and (reader.peek() == "{" or not forms[len(values) - 2]):
            values[str(len(values))] = reader.argument()
        tokens = iter(tokenize(forms[len(values) - 2]))
        return [each for token in tokens for each in (values[next(tokens)] if token == "#" else [token])]

    return expand


def _function(name: str, reader: Reader) -> Tokens:
    """Read the power in `\\sin[2](x)`. Any other square brackets are the function's argument."""
    option = reader.option()
    if option is None:
        return [ORIGINAL + name]
    return [
        ORIGINAL + name,
        *(["^", "{", *option, "}"] if len(option) == 1 and reader.peek() == "(" else ["[", *option, "]"]),
    ]


def _diagonal(entries: list[str], rest: str) -> Tokens:
    places = range(len(entries))
    return tokenize(
        r"\\".join("&".join(entries[row] if row == column else rest for column in places) for row in places)
    )


def _identity(reader: Reader) -> Tokens:
    size = reader.word()
    if not re.fullmatch("[0-9]{1,2}", size):
        raise TexError(r"\imat needs a size")
    return _diagonal(["1"] * int(size), "0")


def _diagonal_matrix(reader: Reader) -> Tokens:
    rest = join(reader.option() or [])
    return _diagonal(reader.word().split(",", _LARGEST_MATRIX), rest[:_LARGEST_MATRIX])


def _derivative(d: str) -> Callable[[Reader], Tokens]:
    forms = [rf"\frac{{{d}#n}}{{{d} #1#n}}", rf"\frac{{{d}#n #1}}{{{d} #2#n}}"]
    return _forms(*forms, *[rf"\frac{{{d}^2 #1}}{{{d} #2{d} #3}}"] * (d == r"\partial"))


def _differential(d: str, reader: Reader) -> Tokens:
    order = reader.option()
    return tokenize(rf"{d}^{{{join(order)}}}" if order else d)


def _quantity(reader: Reader, inside: Tokens, braces: tuple[str, str]) -> Tokens:
    """Read an argument in any brackets, which then grow with it. `inside` is a command to apply to it."""
    reader.take("*")
    left = reader.peek()
    if left in _CLOSERS:
        reader.take()
        right, body = _CLOSERS[left], reader.until(_CLOSERS[left], left if left != "|" else "")
    else:
        (left, right), body = braces, reader.argument()
    return [r"\left", left, *inside, "{", *body, "}", r"\right", right]


def _evaluated(reader: Reader) -> Tokens:
    reader.take("*")
    left = reader.take("(") or reader.take("[")
    return [r"\left", left or ".", *(reader.until("|") if left else reader.argument()), r"\right", "|"]


def _part(name: str, reader: Reader) -> Tokens:
    return tokenize(rf"\operatorname{{{name}}}" + r"\Bqty" * (reader.peek() == "{"))


def _vector(accent: Tokens, reader: Reader) -> Tokens:
    font = r"\boldsymbol" if reader.take("*") else r"\mathbf"
    return [*accent, "{", font, "{", *reader.argument(), "}", "}"]


_INNER_PRODUCT = _forms(r"\left\langle#1\middle|#1\right\rangle", r"\left\langle#1\middle|#2\right\rangle")
_BY_NAMES: dict[str, Callable[[Reader], Tokens]] = {
    r"\dv \derivative": _derivative(r"\mathrm{d}"),
    r"\pdv \pderivative \partialderivative": _derivative(r"\partial"),
    r"\fdv \fderivative \functionalderivative": _derivative(r"\delta"),
    r"\dd \differential": partial(_differential, r"\mathop{}\!\mathrm{d}"),
    r"\var \variation": partial(_differential, r"\delta"),
    r"\qty \quantity": partial(_quantity, inside=[], braces=(r"\{", r"\}")),
    r"\mqty \matrixquantity": partial(_quantity, inside=[r"\matrix"], braces=(".", ".")),
    r"\eval \evaluated": _evaluated,
    r"\abs \absolutevalue": _forms(r"\left|#1\right|"),
    r"\order": _forms(r"\mathcal{O}\left(#1\right)"),
    r"\comm \commutator": _forms("", r"\left[#1,#2\right]"),
    r"\acomm \anticommutator \pb \poissonbracket": _forms("", r"\left\{#1,#2\right\}"),
    r"\imat \identitymatrix": _identity,
    r"\dmat \diagonalmatrix": _diagonal_matrix,
    r"\norm": _forms(r"\left\|#1\right\|"),
    r"\vb \vectorbold": partial(_vector, []),
    r"\va \vectorarrow": partial(_vector, [r"\vec"]),
    r"\vu \vectorunit": partial(_vector, [r"\hat"]),
    r"\ip \innerproduct": _INNER_PRODUCT,
    r"\op \outerproduct \dyad \ketbra": _forms(r"\Ket{#1}\!\Bra{#1}", r"\Ket{#1}\!\Bra{#2}"),
    r"\ev \expval \expectationvalue": _forms(r"\left\langle#1\right\rangle", r"\mel{#2}{#1}{#2}"),
    r"\mel \matrixel \matrixelement": _forms("", "", r"\left\langle#1\middle|#2\middle|#3\right\rangle"),
}
# In Obsidian, one note that requires the package loads it for all. So these work without being asked for.
MACROS = {name: macro for names, macro in _BY_NAMES.items() for name in names.split()}

# These have another meaning without the package.
REDEFINED: dict[str, Callable[[Reader], Tokens]] = {
    **{name: partial(_function, name) for name in r"\sin \cos \tan \cot \sinh \cosh \tanh \log \ln".split()},
    r"\braket": _INNER_PRODUCT,
    r"\bra": _forms(r"\Bra{#1}"),
    r"\ket": _forms(r"\Ket{#1}"),
    r"\div": lambda _: [r"\divergence"],
    r"\Re": partial(_part, "Re"),
    r"\Im": partial(_part, "Im"),
}
