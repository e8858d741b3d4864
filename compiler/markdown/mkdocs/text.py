"""The rules that change a parsed page's text: abbreviations, icons, symbols, and marks within code."""

import re
from collections.abc import Iterator
from html import escape

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from compiler.document.tree import Token, html_token, text_token
from compiler.markdown.rules.containers import line_text, warn
from compiler.markdown.rules.inlines import text_tokens
from compiler.patterns import deferred

_ABBREVIATION = deferred(r"\*\[([^\\\]]++)\] ?: *+(.*)")

_ICON = deferred(r":(?:material|octicons|fontawesome-(?:solid|regular|brands)|simple|lucide)-([a-z0-9-]++):")
# These say something, often in a table, and so get a character. The first word that an icon's name has counts.
_ICON_SIGNS = {"check": "✓", "close": "✗", "x": "✗", "xmark": "✗", "right": "→", "left": "←", "heart": "♥", "star": "★"}

_SYMBOLS = {
    "(tm)": "™",
    "(c)": "©",
    "(r)": "®",
    "c/o": "℅",
    "+/-": "±",
    "<-->": "↔",
    "-->": "→",
    "<--": "←",
    "=/=": "≠",
    "1/4": "¼",
    "1/2": "½",
    "3/4": "¾",
    "1/3": "⅓",
    "2/3": "⅔",
}
_SYMBOL = deferred(r"\((?:tm|c|r)\)|\bc/o\b|\+/-|<-->|(?<!-)-->|<--(?!-)|=/=|(?<![\d/])(?:1/[234]|2/3|3/4)(?![\d/])")

_INLINE_LANGUAGE = deferred(r"\A(?:#!|:::)[\w#.+-]++ ++")
_BLOCK_LANGUAGE = deferred(r"(?::::|#!)([\w#.+-]++)(?: ++(hl_lines=.*+))? *+\n")
_ANNOTATION = deferred(r"(?<=\d\))!(?=[ \t]*+(?:\*/|-->|#\})?[ \t]*+$)", re.MULTILINE)


def abbreviation(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Read `*[HTML]: Hypertext Markup Language`, which shows nothing itself."""
    found = _ABBREVIATION.match(line_text(state, line))
    if found and not silent:
        state.env.setdefault("abbreviations", {})[found[1].strip()] = found[2].strip()
        state.line = line + 1
    return bool(found)


def mark_abbreviations(state: StateCore) -> None:
    """Put each abbreviation that the page defines into an element that tells its meaning."""
    meanings = {name: title for name, title in state.env.get("abbreviations", {}).items() if title.strip("\"'")}
    if not meanings:
        return
    pattern = re.compile(rf"\b({'|'.join(map(re.escape, sorted(meanings, key=len, reverse=True)))})\b")

    def marked(token: Token) -> Iterator[Token]:
        for index, part in enumerate(pattern.split(token.content)):
            if index % 2:
                state.env["tree"].kinds.add("html_inline")
                opening = html_token(f'<abbr title="{escape(meanings[part])}">')
                yield from (opening, text_token(part), html_token("</abbr>"))
            elif part:
                yield text_token(part)

    for block in state.tokens:
        if block.children and pattern.search(block.content):
            block.children = [new for old in block.children for new in (marked(old) if old.type == "text" else [old])]


def replace_icons(state: StateCore) -> None:
    """Replace the icons of Material's sets with a character or with nothing, and warn of the first that is left out."""
    lines = []

    def sign(icon: re.Match[str]) -> str:
        found = next((_ICON_SIGNS[word] for word in icon[1].split("-") if word in _ICON_SIGNS), "")
        lines.extend([] if found else block.map or [0])
        return found

    for block in state.tokens if _ICON.search(state.src) else ():
        for token in text_tokens(block):
            token.content = _ICON.sub(sign, token.content)
    if lines:
        warn(state, "the icons on this page are left out, since wikic does not have their pictures", lines[0])


def replace_symbols(state: StateCore) -> None:
    """Replace the likes of `(c)` and `-->` with their characters."""
    for block in state.tokens if _SYMBOL.search(state.src) else ():
        for token in text_tokens(block):
            token.content = _SYMBOL.sub(lambda typed: _SYMBOLS[typed[0]], token.content)


def read_marks_in_code(state: StateCore) -> None:
    """Take the language off `#!python code` and off indented code, and the `!` off an annotation's number."""
    for block in state.tokens:
        if block.type == "fence" and ")!" in block.content:
            block.content = _ANNOTATION.sub("", block.content)
        elif block.type == "code_block" and (found := _BLOCK_LANGUAGE.match(block.content)):
            block.type, block.content = "fence", block.content[found.end() :]
            block.info = f"{found[1]} {found[2] or ''}".strip()
            state.env["tree"].kinds.add("fence")
        elif block.children and ("#!" in block.content or ":::" in block.content):
            for token in block.children:
                if token.type == "code_inline":
                    token.content = _INLINE_LANGUAGE.sub("", token.content) or token.content
