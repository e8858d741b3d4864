"""The rules for callouts: a quote that starts with `[!type]+ Title`, and the Admonition plugin's `ad-type` fence."""

import re

from markdown_it.rules_block import StateBlock, fence
from markdown_it.rules_core import StateCore

from compiler.document.tree import Token
from compiler.markdown.rules.containers import callout, line_text, read_blocks, title_tokens
from compiler.patterns import deferred

# A quote that opens with a linked image, `[![alt](src)](href)`, is no callout.
_FIRST_LINE = deferred(r"\[!([^\[\]\n|]+)(?:\|[^\]\n]*)?\](?!\()([+-]?)([^\n]*)\s*")

_HEADING = deferred(r"(#{1,6})[ \t]++(.+)")

# A private one stays a fence, which is cut before the page is parsed.
_OPENER = deferred(r"(?i)(?:`{3,}+|~{3,}+)[ \t]*+(?:ad-(?!private(?![^\W_]))([\w-]++)|col(?:-md)?[ \t]*+$)")
_OPTION = deferred(r"(title|collapse|icon|color):(.*)")
_FOLD_MARKS = {"open": "+", "none": ""}  # with any other value, the callout starts folded


def callouts(state: StateCore) -> None:
    """Turn each quote whose first line names a type into a callout."""
    if "[!" not in state.src:
        return
    tokens, kept, copied = state.tokens, [], 0
    quotes: list[Token] = []
    for index, token in enumerate(tokens, 1):
        if token.tag != "blockquote":
            continue
        if token.nesting > 0:
            quotes.append(token)
            # A rule under the first line makes it a heading to CommonMark, but not to the person who typed it.
            is_text = tokens[index].type in ("paragraph_open", "heading_open") and "#" not in tokens[index].markup
            if is_text and (match := _FIRST_LINE.match(tokens[index + 1].content)):
                kept += tokens[copied:index] + _convert(token, tokens[index + 1], match)
                copied = index if tokens[index + 1].content else index + 3
        elif (opening := quotes.pop()).type == "callout_open":
            token.type, token.markup = "callout_close", opening.markup
    state.tokens = kept + tokens[copied:]


def _convert(opening: Token, inline: Token, match: re.Match[str]) -> list[Token]:
    """Take the first line off the quote's text, and return it as a title."""
    kind, fold = match[1].strip().lower(), match[2]
    opening.type, opening.info, opening.markup = "callout_open", kind, fold
    text = match[3].strip() or kind.capitalize()
    heading = _HEADING.fullmatch(text)
    title = title_tokens(heading[2] if heading else text, fold, inline.map, opening.level + 1)
    if heading:
        title[0].tag = title[-1].tag = f"h{len(heading[1])}"
    inline.content = inline.content[match.end() :]
    if inline.map:
        inline.map = [inline.map[0] + 1, inline.map[1]]
    return title


def admonition_fence(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Read an `ad-` fence as a callout, and the Columns plugin's `col` fence as plain blocks.

    The author sees Markdown in them, with comments hidden and queries run. Shown as code, they would give those away.
    """
    opener = _OPENER.match(line_text(state, first))
    if not opener or not fence(state, first, end, silent):
        return False
    if silent:
        return True
    content, after = state.tokens.pop().content, state.line
    line_count = len(content.removesuffix("\n").split("\n")) if content else 0
    body, body_end = first + 1, first + 1 + line_count
    if not opener[1]:
        read_blocks(state, body, body_end)
        state.line = after
        return True
    options: dict[str, str] = {}
    while body < body_end and (option := _OPTION.match(line_text(state, body))):
        options[option[1]] = option[2].strip()
        body += 1

    kind, fold = opener[1].lower(), _FOLD_MARKS.get(options.get("collapse", "none"), "-")
    with callout(state, first, kind, options.get("title") or kind.capitalize(), fold):
        read_blocks(state, body, body_end)
        state.line = after
    return True
