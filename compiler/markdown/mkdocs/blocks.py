"""The block rules for admonitions, details, tabs, PyMdown's `///` blocks, and Python-Markdown's laxer forms."""

from contextlib import AbstractContextManager, nullcontext

from markdown_it.rules_block import StateBlock

from compiler.markdown.rules.blocks import heading_tokens
from compiler.markdown.rules.containers import (
    INDENT,
    callout,
    end_of_indented,
    fence_after,
    line_text,
    read_blocks,
    tab,
)
from compiler.patterns import deferred
from compiler.words import lower

_ADMONITION = deferred(r'(!!!|\?\?\?\+?) ?(?: *+([\w-]++(?: ++[\w-]++)*+))?(?: *+"(.*)")? *+')
_TAB = deferred(r'===([+!]{,2}) ++"(.*)" *+')
_BLOCK = deferred(r"(/{3,}+) *+([\w-]++) *+(?:\| *+(.*))?")
_OPTION = deferred(r"""([\w-]++): *+["']?(.*?)["']? *+""")
_HEADING = deferred(r"(#{1,6})([^ \t#].*)")
_LINK_DEFINITION = deferred(r"""\[[^\[\]]++\]: *+\S++(?: ++["'(].*["')])? *+""")
_HIDES = deferred(r"(?i)\bhidden\b|display\W++none|^(?:script|style|template)\b")

_FOLD_MARKS = {"!!!": "", "???": "-", "???+": "+"}
_PLACES = ("inline", "end", "annotate")  # classes that say where a box stands, and not what it is
_WITHOUT_A_BOX = ("html", "define", "caption", "figure-caption", "table-caption")


def admonition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read `!!! type "Title"`, or the folding `??? type "Title"`, with the indented blocks under it."""
    head = _ADMONITION.fullmatch(line_text(state, line))
    if not head or not (head[2] or head[3]):
        return False
    if not silent:
        classes = lower(head[2] or "").split()
        kind = next((name for name in classes if name not in _PLACES), "note")
        title = kind.capitalize() if head[3] is None else head[3]
        count = len(state.tokens)
        with callout(state, line, kind, title, _FOLD_MARKS[head[1]]):
            _read_indented(state, line, end)
        if "private" in classes:
            del state.tokens[count:]
    return True


def tabbed(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read `=== "Title"` with the indented blocks under it. `!` starts a new group, and `+` selects the tab."""
    head = _TAB.fullmatch(line_text(state, line))
    if head and not silent:
        with tab(state, line, head[2], selected="+" in head[1], first="!" in head[1]):
            _read_indented(state, line, end)
    return bool(head)


def _read_indented(state: StateBlock, head: int, end: int) -> None:
    first = state.skipEmptyLines(head + 1)
    indent = min(max(state.sCount[first], state.blkIndent + INDENT), state.sCount[head] + INDENT)
    read_blocks(state, head + 1, end_of_indented(state, head + 1, end, indent), indent)


def slashed_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read `/// name | argument`, its indented options, and the blocks up to a line with as many slashes."""
    head = _BLOCK.fullmatch(line_text(state, line))
    if not head or silent:
        return bool(head)
    name, argument, body = head[2].lower(), (head[3] or "").strip(), line + 1
    options: dict[str, str] = {}
    while body < end and not state.isEmpty(body) and state.sCount[body] >= state.sCount[line] + INDENT:
        if option := _OPTION.fullmatch(line_text(state, body)):
            options[option[1]] = option[2]
        body += 1
    closer = _closing_line(state, body, end, head[1])
    count, settings = len(state.tokens), " ".join(line_text(state, each) for each in range(line + 1, body))
    if lower(options.get("type", "")) == "private" or _HIDES.search(f"{argument if name == 'html' else ''} {settings}"):
        read_blocks(state, body, closer)
        del state.tokens[count:]
    else:
        with _container(state, line, name, argument, options):
            read_blocks(state, body, closer)
    state.line = closer + (closer < end and line_text(state, closer).rstrip() == head[1])
    return True


def _container(
    state: StateBlock, line: int, name: str, title: str, options: dict[str, str]
) -> AbstractContextManager[object]:
    is_set = {key for key, value in options.items() if value.lower() == "true"}
    if name in _WITHOUT_A_BOX:
        return nullcontext()
    if name == "tab":
        return tab(state, line, title, selected="select" in is_set, first="new" in is_set)
    folds = name.startswith("details")
    kind = options.get("type", "").lower() or name.removeprefix("details").removeprefix("admonition").strip("-")
    fold = ("+" if "open" in is_set else "-") if folds else ""
    return callout(state, line, kind or "note", title or kind.capitalize(), fold)


def _closing_line(state: StateBlock, first: int, end: int, slashes: str) -> int:
    """Return the line that closes a block, or else the first one after its container. Fences are passed over."""
    fence, depth = "", 1
    for line in range(first, end):
        text = line_text(state, line).rstrip()
        if text and state.sCount[line] < state.blkIndent:
            return line
        fence = fence_after(text, fence)
        if not fence and text.startswith(slashes) and state.sCount[line] < state.blkIndent + INDENT:
            inner = _BLOCK.fullmatch(text)
            depth += -1 if text == slashes else bool(inner and inner[1] == slashes)
            if not depth:
                return line
    return end


def tight_heading(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Read `##Heading`, which needs no space in Python-Markdown."""
    found = _HEADING.fullmatch(line_text(state, line).rstrip()) if state.sCount[line] == state.blkIndent else None
    if found and not silent:
        text = found[2].rstrip("#").strip()
        state.tokens += heading_tokens(text, [line, line + 1], state.level, len(found[1]), found[1])
        state.line = line + 1
    return bool(found)


def table_of_contents(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """Pass over `[TOC]`, since every page has a table of contents already."""
    is_marker = line_text(state, line).rstrip() == "[TOC]"
    if is_marker:
        state.line = line + 1
    return is_marker


def link_definition(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Let `[name]: url` end a paragraph, as it does in Python-Markdown. CommonMark's own rule then reads it."""
    return silent and bool(_LINK_DEFINITION.fullmatch(line_text(state, line)))
