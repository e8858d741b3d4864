"""`> [!type]+ Title`: a quote whose first line names a type."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from compiler.markdown.tree import block_end

_FIRST_LINE = re.compile(r"\[!([^\]\n|]+)(?:\|[^\]\n]*)?\]([+-]?)[ \t]*([^\n]*)\n?")

_ALIASES = {
    "note": "",
    "abstract": "summary tldr",
    "info": "",
    "todo": "",
    "tip": "hint important",
    "success": "check done",
    "question": "help faq",
    "warning": "caution attention",
    "failure": "fail missing",
    "danger": "error",
    "bug": "",
    "example": "",
    "quote": "cite",
}
_FAMILIES = {name: family for family, aliases in _ALIASES.items() for name in (family, *aliases.split())}


def callout_family(kind: str) -> str:
    """The type whose looks this one shares."""
    return _FAMILIES.get(kind, "note")


def callouts(state: StateCore) -> None:
    if "[!" not in state.src:
        return
    tokens = state.tokens
    for index in reversed(range(len(tokens) - 3)):
        if tokens[index].type == "blockquote_open" and tokens[index + 1].type in ("paragraph_open", "heading_open"):
            inline = tokens[index + 2]
            # A rule under the first line makes it a heading to CommonMark, but not to the person who typed it.
            if not tokens[index + 1].markup.startswith("#") and (match := _FIRST_LINE.match(inline.content)):
                _convert(tokens, index, match)


def _convert(tokens: list[Token], index: int, match: re.Match[str]) -> None:
    opening, inline, closing = tokens[index], tokens[index + 2], tokens[block_end(tokens, index)]
    kind = match[1].strip().lower()
    opening.type, closing.type = "callout_open", "callout_close"
    opening.info, opening.markup, closing.markup = kind, match[2], match[2]
    level = opening.level + 1
    title = [
        Token("callout_title_open", "p", 1, level=level, block=True, markup=match[2]),
        inline.copy(content=match[3].strip() or kind.capitalize(), children=[]),
        Token("callout_title_close", "p", -1, level=level, block=True, markup=match[2]),
    ]
    inline.content = inline.content[match.end() :]
    if inline.map:
        inline.map = [inline.map[0] + 1, inline.map[1]]
    tokens[index + 1 : index + (1 if inline.content else 4)] = title
