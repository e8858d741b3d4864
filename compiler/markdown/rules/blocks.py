"""The rules for paragraphs, tables and tasks, and shortcuts for the plainest headings and lists.

A `plain_` rule gives the same tokens as markdown-it's own, but sooner. With those in `inlines`, they save a fifth of
the time that compiling takes.
"""

import re

from markdown_it import rules_block
from markdown_it.common.utils import mdTrim
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from compiler.document.tree import MAX_ELEMENTS, Token, too_many_elements

_UNDERLINE = re.compile(r"(?:=+|-+)[ \t]*")

_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t]+\S")

_BAR = re.compile(r"\|(?<!\\\|)")
_CODE = re.compile(r"(?<![\\`])(`{1,3}+)(?!`).+?(?<!`)\1(?!`)")
_ALIGNMENTS = {":-": "left", "::": "center", "-:": "right"}  # by the ends of the rule under a column's head
# An unescaped bar in a wikilink is the usual cause.
_EXTRA_CELLS = "this row has more cells than the table, so its last are left out; write a | in a cell as \\|"

_BOX = re.compile(r"\[([^\]\n])\](?:[ \t\n]+|$)")
_ANY_BOX = re.compile(r"\[.\]")

_PLAIN_HEADING = re.compile(r"(#{1,6}) (.*+)(?<![# \t])")
# One line, which opens no block within the item: with a word, emphasis, code or a link.
_ITEM_TEXT = r"(?:[^\W\d_]|\*++[^\s]|`[^`\n]|\[(?!.*\]:)).*+\n"
# What follows is neither more of the last item nor another one. Only a heading or a comment needs no blank line.
_PLAIN_LIST = re.compile(
    rf"(?:([-*]) {_ITEM_TEXT}(?:\1 {_ITEM_TEXT}){{,99}}+|(?=1\.)(?:[0-9]{{1,2}}\. {_ITEM_TEXT}){{1,99}}+)"
    r"(?:\n++(?!\s|[-*](?!\S)|\d+\.)|(?=#{1,6} |<!--)|\Z)"
)


def paragraph(state: StateBlock, first: int, end: int, _silent: bool) -> bool:
    """Read a paragraph, or a heading with a line under it. markdown-it would read the lines once for each."""
    line, underline = first + 1, ""
    nests_loosely = state.listIndent >= 0 and state.blkIndent > 0 and state.md.options["dialect"].vault_blocks
    is_before_sublist = False
    while line < state.lineMax and (start := state.bMarks[line] + state.tShift[line]) < state.eMarks[line]:
        indent = state.sCount[line] - state.blkIndent
        if line < end and 0 <= indent < 4 and _UNDERLINE.fullmatch(state.src, start, state.eMarks[line]):
            underline = state.src[start]
            break
        if nests_loosely and line < end and indent >= 0 and _ITEM.match(state.src, start, state.eMarks[line]):
            is_before_sublist = indent >= 4
            break
        # A quote gives its lazy lines a negative count, having found already that they interrupt nothing.
        if state.sCount[line] >= 0 and _is_interrupted(state, line):
            break
        line += 1
    if line == first + 1:
        text = state.src[state.bMarks[first] + state.tShift[first] : state.eMarks[first]]
    else:
        text = state.getLines(first, line, state.blkIndent, False)
    if underline:
        state.tokens += heading_tokens(text, [first, line], state.level, 1 if underline == "=" else 2, underline)
        state.line = line + 1
    else:
        state.tokens += paragraph_tokens(text, [first, line], state.level)
        state.line = line
    if is_before_sublist:
        _read_overindented(state, end)
    return True


def _read_overindented(state: StateBlock, end: int) -> None:
    """Read a sublist that is indented too far for CommonMark, and the blocks beside it.

    Left to the item, those would be code, and a comment in them would be published.
    """
    outer = state.blkIndent
    while state.line < end and not state.isEmpty(state.line) and state.sCount[state.line] - outer >= 4:
        state.blkIndent = state.sCount[state.line]
        state.md.block.tokenize(state, state.line, end)
    state.blkIndent = outer


def paragraph_tokens(text: str, lines: list[int], level: int, *, hidden: bool = False) -> tuple[Token, Token, Token]:
    """Return the tokens of a paragraph. In a tight list it is hidden, and has no element of its own."""
    return (
        Token("paragraph_open", "p", 1, level=level, block=True, map=lines, hidden=hidden),
        Token("inline", "", 0, content=text.strip(" \t\n"), level=level + 1, block=True, map=lines, children=[]),
        Token("paragraph_close", "p", -1, level=level, block=True, hidden=hidden),
    )


def heading_tokens(text: str, lines: list[int], level: int, rank: int, markup: str) -> tuple[Token, Token, Token]:
    """Return the tokens of a heading, whose text is yet to be parsed."""
    tag = f"h{rank}"
    return (
        Token("heading_open", tag, 1, level=level, block=True, map=lines, markup=markup),
        Token("inline", "", 0, content=text.strip(" \t\n"), level=level + 1, block=True, map=lines, children=[]),
        Token("heading_close", tag, -1, level=level, block=True, markup=markup),
    )


def _is_interrupted(state: StateBlock, line: int) -> bool:
    (interrupts,) = state.md.block.ruler.getRules("paragraph")  # `BlockParser` has made them one
    outer, state.parentType = state.parentType, "paragraph"
    found = interrupts(state, line, state.lineMax, True)
    state.parentType = outer
    return found


def table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Read a table. markdown-it says where one starts, but reads its rows slowly and silently drops extra cells."""
    starts_here = rules_block.table(state, first, end, silent=True)
    if silent or not starts_here:
        return starts_here
    alignments = [_ALIGNMENTS.get(rule[0] + rule[-1]) for rule in _cells(_row(state, first + 1))]
    after = _table_end(state, first + 2, end)
    if 3 * len(alignments) * (after - first - 1) > MAX_ELEMENTS:
        raise too_many_elements()
    state.push("table_open", "table", 1).map = [first, after]
    for part, cell, lines in (("thead", "th", range(first, first + 1)), ("tbody", "td", range(first + 2, after))):
        if lines:
            state.push(f"{part}_open", part, 1)
            for line in lines:
                _push_row(state, line, cell, alignments)
            state.push(f"{part}_close", part, -1)
    state.push("table_close", "table", -1)
    state.line = after
    return True


def _table_end(state: StateBlock, line: int, end: int) -> int:
    (interrupts,) = state.md.block.ruler.getRules("blockquote")  # what ends a quote ends a table
    outer, state.parentType = state.parentType, "table"
    while line < end and state.sCount[line] >= state.blkIndent and not state.is_code_block(line):
        if not _row(state, line) or interrupts(state, line, end, True):
            break
        line += 1
    state.parentType = outer
    return line


def _push_row(state: StateBlock, line: int, tag: str, alignments: list[str | None]) -> None:
    row, lines = _row(state, line), [line, line + 1]
    if tag == "td" and "`" in row and state.md.options["dialect"].bars_in_code:
        row = _CODE.sub(lambda code: _BAR.sub(r"\\|", code[0]), row)
    cells = _cells(row)
    if any(cells[len(alignments) :]):
        state.env["tree"].warn("extra-cells", _EXTRA_CELLS, line)
    state.push("tr_open", "tr", 1).map = lines
    level = state.level
    for alignment, text in zip(alignments, cells + [""] * len(alignments), strict=False):
        attributes: dict[str, str | int | float] = {"style": f"text-align:{alignment}"} if alignment else {}
        state.tokens += (
            Token(f"{tag}_open", tag, 1, level=level, block=True, attrs=attributes),
            Token("inline", "", 0, content=text, level=level + 1, block=True, map=lines, children=[]),
            Token(f"{tag}_close", tag, -1, level=level, block=True),
        )
    state.push("tr_close", "tr", -1)


def _row(state: StateBlock, line: int) -> str:
    return mdTrim(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]])


def _cells(row: str) -> list[str]:
    cells = _BAR.split(row.removeprefix("|"))
    return [mdTrim(cell.replace("\\|", "|")) for cell in (cells if cells[-1] else cells[:-1])]


def tasks(state: StateCore) -> None:
    """Mark each list item that starts with `[ ]` or `[x]` as a task, and take the brackets off its text."""
    if not _ANY_BOX.search(state.src):
        return
    any_character = state.md.options["dialect"].any_task_mark
    tokens = state.tokens
    for item, paragraph, inline in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if item.type == "list_item_open" and paragraph.type == "paragraph_open":
            box = _BOX.match(inline.content)
            if box and (any_character or box[1] in " xX"):
                item.meta["task"] = box[1]
                inline.content = inline.content[box.end() :]


def plain_heading(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """Read a heading that has no closing marks."""
    match = _PLAIN_HEADING.match(state.src, state.bMarks[line] + state.tShift[line])
    if not match:
        return False
    state.tokens += heading_tokens(match[2], [line, line + 1], state.level, len(match[1]), match[1])
    state.line = line + 1
    return True


def plain_list(state: StateBlock, first: int, _end: int, _silent: bool) -> bool:
    """Read a list that is within no other block and has one line for each item."""
    match = None if state.level else _PLAIN_LIST.match(state.src, state.bMarks[first])
    if not match:
        return False
    kind, tag, markup = ("bullet_list", "ul", match[1]) if match[1] else ("ordered_list", "ol", ".")
    items, tokens = match[0].rstrip("\n").split("\n"), state.tokens
    tokens.append(Token(f"{kind}_open", tag, 1, block=True, markup=markup))
    for line, item in enumerate(items, first):
        marker, _, text = item.partition(" ")
        tokens.append(Token("list_item_open", "li", 1, level=1, block=True, markup=markup, info=marker[:-1]))
        tokens += paragraph_tokens(text, [line, line + 1], 2, hidden=True)
        tokens.append(Token("list_item_close", "li", -1, level=1, block=True, markup=markup))
    tokens.append(Token(f"{kind}_close", tag, -1, block=True, markup=markup))
    state.line = first + len(items)
    return True
