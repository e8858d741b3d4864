"""Colour code and convert TeX to MathML, at build time.

Pygments and the TeX parser are slow to import, so each is imported only when a page needs it.
"""

from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING

from compiler.document.tree import Token, fence_language, token_text

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from pygments.token import _TokenType

    from compiler.document.tex.formulas import Formula

# Longer code is shown plain, as some lexers take quadratic time over it.
MAX_HIGHLIGHTED_CHARACTERS = 25_000
MAX_HIGHLIGHTED_LINE = 2_000


@lru_cache(maxsize=2048)
def highlight(code: str, language: str) -> str:
    """Return HTML with Pygments' short class names. Its text is always exactly the code."""
    is_long = len(code) > MAX_HIGHLIGHTED_CHARACTERS or max(map(len, code.split("\n"))) > MAX_HIGHLIGHTED_LINE
    if is_long or language not in _languages():
        return escape(code, quote=False)
    runs = list(_lexer(language).get_tokens(code))
    if "".join([text for _, text in runs]) != code:
        return escape(code, quote=False)
    return "".join([_span(kind, text) for kind, text in runs])


@cache
def _languages() -> set[str]:
    from pygments.lexers import get_all_lexers

    # Plugins are left out: what else is installed must not change the output.
    return {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import find_lexer_class_by_name

    return find_lexer_class_by_name(language)(stripnl=False, ensurenl=False)


@lru_cache(maxsize=4096)
def _span(kind: "_TokenType", text: str) -> str:
    name, text = _css_class(kind), escape(text, quote=False)
    return f'<span class="{name}">{text}</span>' if name else text


@cache
def _css_class(kind: "_TokenType") -> str:
    from pygments.token import STANDARD_TYPES

    name = STANDARD_TYPES.get(kind)
    if name is None and kind.parent is not None:
        return _css_class(kind.parent)
    return "" if name in (None, "w", "n", "p", "err") else str(name)


def is_formula(token: Token) -> bool:
    """Tell whether a token holds TeX."""
    return token.type in ("math_inline", "math_block") or (token.type == "fence" and fence_language(token) == "math")


def typeset_tokens(tokens: list[Token], preamble: str) -> None:
    """Typeset the formulas of one note together, and keep each in its token."""
    from compiler.document.tex.formulas import Formula, typeset

    for token in tokens:
        is_block = token.type != "math_inline"
        token.meta["formula"] = Formula(token.content.strip(), is_block or token.markup != "$", is_block)
    typeset([token.meta["formula"] for token in tokens], preamble)


def formula_of(token: Token) -> "Formula":
    """Return a token's formula. One that was made outside a note is typeset by itself."""
    if "formula" not in token.meta:
        typeset_tokens([token], "")
    formula: Formula = token.meta["formula"]
    return formula


def readable_text(token: Token) -> str:
    """Return what a reader sees of a token, with a formula as it is drawn rather than as it is typed."""
    if not is_formula(token) or (mathml := formula_of(token).mathml) is None:
        return token_text(token)
    from compiler.document.tex.linear import linear

    return linear(mathml)
