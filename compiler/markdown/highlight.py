"""Code, coloured at build time."""

from functools import cache, lru_cache
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, get_all_lexers
from pygments.token import STANDARD_TYPES, _TokenType

MAX_HIGHLIGHTED_CHARACTERS = 50_000  # longer code is shown plain, as some lexers slow down badly


@cache
def _languages() -> set[str]:
    # Plugins are left out: what else is installed must not change the output.
    return {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}


@cache
def _lexer(language: str) -> Lexer:
    return find_lexer_class_by_name(language)(stripnl=False, ensurenl=False)


@cache
def _css_class(kind: _TokenType) -> str:
    name = STANDARD_TYPES.get(kind)
    if name is None and kind.parent is not None:
        return _css_class(kind.parent)
    return "" if name in (None, "w", "n", "p", "err") else str(name)


@lru_cache(maxsize=2048)
def highlight(code: str, language: str) -> str:
    """HTML with Pygments' short class names. Its text is always exactly the code."""
    if language not in _languages() or len(code) > MAX_HIGHLIGHTED_CHARACTERS:
        return escape(code, quote=False)
    runs = [(_css_class(kind), text) for kind, text in _lexer(language).get_tokens(code)]
    if "".join(text for _, text in runs) != code:
        return escape(code, quote=False)
    return "".join(
        f'<span class="{name}">{escape(text, quote=False)}</span>' if name else escape(text, quote=False)
        for name, text in runs
    )
