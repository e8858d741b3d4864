"""The rules for embedded notes, and for the `^id` that names a block so that it can be linked to or embedded."""

import re
from collections.abc import Iterator

from markdown_it.rules_core import StateCore

from compiler.document.media import medium
from compiler.document.tree import Token, Tree, lines_in
from compiler.markdown.spaceless import SPACELESS
from compiler.patterns import deferred

# Without a space before it, a short number is a power.
_AT_END = deferred(rf"(?:^|(?<=\s)|(?<=\]\])|(?<=[{SPACELESS}])(?!\^-?(?:\d{{1,3}}|\w)$))(\^[A-Za-z0-9-]+)$")
_AT_LINE_END = deferred(
    rf"(?:(?<=\S)[ \t]++|(?<=\]\])|(?<=[{SPACELESS}]))(\^(?!-?(?:\d{{1,3}}|\w)\s)[A-Za-z0-9-]++)(?=[ \t]*+\n)"
)
_ENDS_A_LINE = deferred(r"\^[A-Za-z0-9-]+[ \t#]*$", re.MULTILINE)
_QUOTES = ("blockquote_open", "callout_open")


def lift_embeds(tree: Tree) -> None:
    """Lift each embedded note out of its paragraph, since it brings blocks of its own."""
    tokens = tree.tokens
    lifted: list[Token] = []
    copied = 0
    for index, inline in enumerate(tokens):
        if inline.children and tokens[index - 1].type in ("th_open", "td_open"):
            for child in filter(_may_be_note, inline.children):  # a cell can hold blocks as it is
                child.meta["reference"].block = True
        elif "[" in inline.content and tokens[index - 1].type == "paragraph_open" and _holds_note(inline):
            end = next(i for i in range(index, len(tokens)) if tokens[i].type == "paragraph_close")
            blocks = list(_split(tokens[index - 1], inline, tokens[end]))
            blocks[0].meta |= tokens[index - 1].meta
            lifted += tokens[copied : index - 1] + blocks + tokens[index + 1 : end]  # a footnote's way back lies there
            copied = end + 1
    tree.tokens = lifted + tokens[copied:]


def _holds_note(inline: Token) -> bool:
    return any(_may_be_note(token) for token in inline.children or () if token.type == "embed")


def _may_be_note(token: Token) -> bool:
    reference = token.meta["reference"] if token.type == "embed" and token.level == 0 else None
    return reference is not None and reference.kind != "query" and not medium(reference.name)


def _split(opening: Token, inline: Token, closing: Token) -> Iterator[Token]:
    line = first_line = inline.map[0] if inline.map else 0
    run: list[Token] = []
    for child in [*(inline.children or ()), None]:
        if child is not None and not _may_be_note(child):
            line += lines_in(child)
            if run or not _is_blank(child):
                if not run:
                    first_line = line
                run.append(child)
            continue
        while run and _is_blank(run[-1]):
            run.pop()
        if run:
            yield opening.copy(meta={}, map=[first_line, line + 1])
            yield inline.copy(children=run, map=[first_line, line + 1])
            yield closing.copy()
            run = []
        if child is not None:
            child.meta["reference"].block = True
            yield child.copy(block=True, level=opening.level, map=[line, line + 1])


def _is_blank(token: Token) -> bool:
    return token.type in ("softbreak", "hardbreak") or (token.type == "text" and not token.content.strip())


def block_ids(state: StateCore) -> None:
    """Read `^id` at the end of a paragraph or list item, or alone after a list, quote, table or code block."""
    if "^" not in state.src or not _ENDS_A_LINE.search(state.src):
        return
    kept: list[Token] = []
    opened: list[Token] = []
    latest: dict[int, Token] = {}  # by level, the block that began last
    previous: Token | None = None
    dropping = ""  # the type of the token up to which all are dropped
    for index, token in enumerate(state.tokens):
        if dropping:
            if token.type == dropping:
                dropping = ""
            continue
        kept.append(token)
        if token.type == "inline" and "^" in token.content and (match := _find_id(token.content)):
            if opened[-1].tag not in ("td", "th"):
                token.content = (token.content[: match.start()] + token.content[match.end() :]).rstrip()
                dropping = _assign(match[1].lower(), token, opened, previous, kept)
            elif not match.start() and _is_under_table(state.tokens, index):
                opened[-4].meta.setdefault("id", match[1].lower())
                del kept[-3:], opened[-2:]
                dropping = "tr_close"
        elif token.nesting < 0:
            opened.pop()
        elif token.type != "inline":
            follows_a_sibling = len(kept) > 1 and kept[-2].nesting <= 0
            previous = latest.get(token.level) if follows_a_sibling else None
            latest[token.level] = token
            if token.nesting:
                opened.append(token)
    state.tokens = kept


def _find_id(text: str) -> re.Match[str] | None:
    """Find the id at the end of a text, or at the end of one of its lines if that is not within code or a formula."""
    if match := _AT_END.search(text):
        return match
    match = _AT_LINE_END.search(text)
    is_outside = match and not any(text.count(mark, 0, match.start()) % 2 for mark in ("`", "$", "$$"))
    return match if is_outside else None


def _is_under_table(tokens: list[Token], cell: int) -> bool:
    """Tell whether a cell is really the line under a table, which is read as a row with one cell filled."""
    if tokens[cell - 2].type != "tr_open":
        return False
    end = next(index for index in range(cell, len(tokens)) if tokens[index].type == "tr_close")
    return tokens[end + 1].type == "tbody_close" and not any(token.content for token in tokens[cell + 1 : end])


def _assign(block_id: str, inline: Token, opened: list[Token], previous: Token | None, kept: list[Token]) -> str:
    """Give the id to its block. If it stood alone, drop its paragraph and return the type of token that ends that."""
    holder = opened[-1]
    if not inline.content and holder.type == "paragraph_open" and previous and previous.type != "callout_title_open":
        previous.meta.setdefault("id", block_id)
        del kept[-2:], opened[-1]
        return "paragraph_close"
    in_item = len(opened) > 1 and opened[-2].type == "list_item_open"
    quote = next((token for token in reversed(opened) if token.type in _QUOTES), None)
    owner = opened[-2] if in_item else quote or holder
    if "id" in owner.meta:
        owner = holder
    owner.meta.setdefault("id", block_id)
    return ""
