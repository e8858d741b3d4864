"""The rule for quotes in a vault, which Obsidian reads more loosely than CommonMark does.

A formula or a fence may go on in lines that lack the `>`, and a callout takes in such lines up to a blank one, whatever
blocks they form. Only a heading or rule straight under a finished callout is the page's, as people type the next
section there. Under a list item, a tab is a whole level of indentation, as it is outside a quote.
Neither rule may make code of a line that has a comment, since that would publish it.
"""

import re
from collections.abc import Iterator

from markdown_it.common.html_blocks import block_names
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock

from compiler.markdown.privacy.redaction import PRIVATE_CALLOUT, may_have_private_parts
from compiler.markdown.rules.containers import line_text
from compiler.patterns import deferred

_FARTHEST_CLOSER = 300  # lines; without a limit, a run of unclosed fences would take quadratic time

_CALLOUT = deferred(r">[ \t]*+\[!")
_ITEM = deferred(r"(?:[-*+]|\d{1,9}[.)])(?!\S)")
_ONLY_TYPE = deferred(r">[ \t]*+\[![^\]]*+\][+-]?\s*+")
_OPENER = deferred(
    r">?\s*+(?P<fence>`{3,}+(?!.*`)|~{3,}+)|(?!.*\$\$.*\$\$).*?\$\$"
    rf"|<(?P<element>{'|'.join(block_names)}|pre)(?![^\s/>])"
)
_VOID_ELEMENTS = ("hr", "link", "col", "param", "track")
_STARTS_SECTION = deferred(r"#{1,6}(?!\S)|([-*_])(?:[ \t]*+\1){2,}+\s*+$")
_BLOCK_OF_CALLOUT = deferred(rf"{_ITEM.pattern}|\||\$\$.*\$\$|\[\^")


def vault_quote(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Read a quote, by taking the marks off its lines and reading what is left as blocks."""
    if silent:
        return True
    lines = list(_lines(state, first, end))
    after = first + len(lines)
    tables = state.bMarks, state.tShift, state.sCount, state.bsCount
    saved = [table[first:after] for table in tables], state.blkIndent, state.lineMax, state.parentType
    is_in_list = False
    for line, indent in enumerate(lines, first):
        if indent is not None:
            state.sCount[line] = indent
            continue
        typed = line_text(state, line)
        _take_off_mark(state, line, is_in_list and "\t" in typed and not may_have_private_parts(typed))
        text = line_text(state, line)
        is_in_list = bool(_ITEM.match(text)) or (is_in_list and (not text or state.sCount[line] > 0))
    state.blkIndent, state.lineMax, state.parentType = 0, after, "blockquote"

    opening = state.push("blockquote_open", "blockquote", 1)
    state.md.block.tokenize(state, first, after)
    opening.markup, opening.map = ">", [first, state.line]
    state.push("blockquote_close", "blockquote", -1).markup = ">"

    rows, state.blkIndent, state.lineMax, state.parentType = saved
    for table, row in zip(tables, rows, strict=True):
        table[first:after] = row
    return True


def _lines(state: StateBlock, first: int, end: int) -> Iterator[int | None]:
    """Yield None for each line of the quote that has its mark, and for any other line its indentation.

    As in markdown-it, -1 stands for a line that can only continue a paragraph.
    """
    (interrupts,) = state.md.block.ruler.getRules("blockquote")
    is_private = bool(PRIVATE_CALLOUT.match(line_text(state, first)))
    is_callout = is_private or bool(_CALLOUT.match(line_text(state, first)))
    closer: int | None = -1  # the last line of the latest fence, formula or element; None once one is left open
    is_after_gap = is_after_block = False
    for line in range(first, end):
        text, indent = line_text(state, line), state.sCount[line] - state.blkIndent
        is_enclosed = closer is not None and line <= closer
        if not text and not is_enclosed:
            return
        if not is_enclosed and (opener := _OPENER.match(text)):
            if is_private and text[0] != ">" and opener["fence"]:
                closer = _end_of_private_fence(state, line, end, opener["fence"])
            elif closer is not None and (is_callout or not opener["element"]):
                closer = _closing_line(state, line, end, opener, is_hidden=is_private and bool(opener["element"]))
            is_enclosed = is_callout and closer is not None and line <= closer
        if text.startswith(">") and indent >= 0:
            if is_after_block and indent < 4 and _CALLOUT.match(text) and not (is_private and is_enclosed):
                return  # the next callout, with no blank line before it
            is_after_gap, is_after_block = not text[1:].strip(), False
            yield None
        elif not text or (
            indent >= 0 and (is_enclosed or (is_callout and _continues_callout(state, line, is_private, interrupts)))
        ):
            is_after_gap, is_after_block = False, True
            yield max(indent, 0)
        elif is_after_gap or interrupts(state, line, end, True):
            return
        else:
            yield -1


def _continues_callout(state: StateBlock, line: int, is_private: bool, interrupts: RuleFuncBlockType) -> bool:
    """Tell whether a line without the mark is part of the callout. One with the mark of an outer quote is not."""
    if ">" in state.src[state.eMarks[line - 1] : state.bMarks[line]]:
        return False
    text = line_text(state, line)
    if is_private:
        return not text.startswith("</")  # this closes an element around the callout
    if _STARTS_SECTION.match(text):
        return not _is_next_section(state, line)
    return bool(_BLOCK_OF_CALLOUT.match(text)) or not interrupts(state, line, state.lineMax, True)


def _is_next_section(state: StateBlock, line: int) -> bool:
    """Tell whether a heading or rule follows a finished callout: one with marked text above it, and none below."""
    above, below = line_text(state, line - 1), line_text(state, line + 1) if line + 1 < state.lineMax else ""
    goes_on = below.startswith(">") and not _CALLOUT.match(below)
    return above.startswith(">") and not _ONLY_TYPE.fullmatch(above) and not goes_on


def _closing_line(state: StateBlock, first: int, end: int, opener: re.Match[str], *, is_hidden: bool) -> int | None:
    """Return the line that closes a fence, element or formula, if it comes before any blank line.

    One that is hidden anyway may hold blank lines and comments.
    """
    fence, element = opener["fence"], opener["element"]
    depth = 0
    for line in range(first if element else first + 1, min(end, first + _FARTHEST_CLOSER)):
        text = line_text(state, line)
        if not is_hidden and (not text or (text[0] != ">" and may_have_private_parts(text))):
            break
        if element:
            depth += text.count(f"<{element}") - text.count(f"</{element}")
            is_closed = depth <= 0 or element in _VOID_ELEMENTS
        else:
            is_closed = _closes(fence, text.strip("> \t")) if fence else "$$" in text
        if is_closed:
            return line
    return None


def _end_of_private_fence(state: StateBlock, first: int, end: int, fence: str) -> int:
    """Return a fence's last line, however far. Cut short, it would leave a closer that makes code of comments."""
    unindented = (line for line in range(first + 1, end) if not state.is_code_block(line))
    return next((line for line in unindented if _closes(fence, line_text(state, line))), end - 1)


def _closes(fence: str, text: str) -> bool:
    return text.startswith(fence) and not text.rstrip().strip(fence[0])


def _take_off_mark(state: StateBlock, line: int, has_whole_tabs: bool) -> None:
    """Move a line's start past its `>` and the one space that belongs to that."""
    start = state.bMarks[line] + state.tShift[line] + 1
    column = state.bsCount[line] + state.sCount[line] + 1
    following = state.src[start : start + 1]
    if following == " " or (following == "\t" and column % 4 == 3 and not has_whole_tabs):
        start += 1
    rest = state.src[start : state.eMarks[line]]
    space = rest[: len(rest) - len(rest.lstrip(" \t"))]
    column = 0 if has_whole_tabs else column + (following in (" ", "\t"))
    state.bMarks[line], state.tShift[line], state.bsCount[line] = start, len(space), column
    state.sCount[line] = len((" " * (column % 4) + space).expandtabs(4)) - column % 4
