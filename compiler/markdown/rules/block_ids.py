"""`^id` at the end of a paragraph or list item, or alone after a list, quote, table or code block."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_AT_END = re.compile(r"(?:^|(?<=\s)|(?<=\]\]))(\^[A-Za-z0-9-]+)$")
_QUOTES = ("blockquote_open", "callout_open")


def block_ids(state: StateCore) -> None:
    if "^" not in state.src:
        return
    kept: list[Token] = []
    opened: list[Token] = []
    latest: dict[int, Token] = {}  # by level, the block that began last
    previous: Token | None = None
    dropping = ""
    for token in state.tokens:
        if dropping:
            dropping = "" if token.type == dropping else dropping
            continue
        kept.append(token)
        if token.type == "inline" and "^" in token.content and (match := _AT_END.search(token.content)):
            token.content = token.content[: match.start()].rstrip()
            dropping = _assign(match[1].lower(), token, opened, previous, kept)
        elif token.nesting < 0:
            opened.pop()
        elif token.type != "inline":
            previous = latest.get(token.level) if kept[-2:-1] and kept[-2].nesting <= 0 else None
            latest[token.level] = token
            opened += [token] * token.nesting
    state.tokens = kept


def _assign(block_id: str, inline: Token, opened: list[Token], previous: Token | None, kept: list[Token]) -> str:
    """Gives the id to its block. If the id stood alone, drops what held it, and names the token that closes that."""
    holder = opened[-1]
    if not inline.content and holder.type == "paragraph_open" and previous and previous.type != "callout_title_open":
        previous.meta.setdefault("id", block_id)
        del kept[-2:], opened[-1]
        return "paragraph_close"
    if holder.type in ("td_open", "th_open"):
        opened[-4].meta.setdefault("id", block_id)
        if not inline.content and kept[-3].type == "tr_open":  # the line under a table was read as one more row
            del kept[-3:], opened[-2:]
            return "tr_close"
        return ""
    in_item = len(opened) > 1 and opened[-2].type == "list_item_open"
    quote = next((token for token in reversed(opened) if token.type in _QUOTES), None)
    (opened[-2] if in_item else quote or holder).meta.setdefault("id", block_id)
    return ""
