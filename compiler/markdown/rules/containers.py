"""The parts from which a dialect's rules make blocks that hold other blocks, such as callouts and tabs."""

from collections.abc import Iterator
from contextlib import contextmanager

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from compiler.document.tree import Token
from compiler.patterns import deferred

INDENT = 4

_FENCE = deferred(r"[\s>]*+(`{3,}+(?!.*`)|~{3,}+)")


def line_text(state: StateBlock, line: int) -> str:
    """Return a line without its indentation and the marks of its containers."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def fence_after(text: str, fence: str) -> str:
    """Return the marks of the fence that is open after a line, given those of the one that was open before it."""
    marks = _FENCE.match(text)
    if not marks or not fence:
        return marks[1] if marks else fence
    return "" if marks[1].startswith(fence) and marks.end() == len(text.rstrip()) else fence


def read_blocks(state: StateBlock, first: int, end: int, indent: int | None = None) -> None:
    """Push the blocks of these lines, which start at the column `indent`, and move on to the line `end`."""
    outer = state.lineMax, state.blkIndent, state.parentType, state.listIndent
    state.lineMax, state.line, state.parentType, state.listIndent = end, first, "root", -1
    state.blkIndent = state.blkIndent if indent is None else indent
    state.md.block.tokenize(state, first, end)
    state.lineMax, state.blkIndent, state.parentType, state.listIndent = outer
    state.line = end


def end_of_indented(state: StateBlock, first: int, end: int, indent: int) -> int:
    """Return the line after the last one, from `first` on, that is indented at least this far."""
    after = first
    for line in range(first, end):
        if not state.isEmpty(line):
            if state.sCount[line] < indent:
                break
            after = line + 1
    return after


def title_tokens(text: str, fold: str, lines: list[int] | None, level: int) -> list[Token]:
    """Return the tokens of a callout's title, whose text is yet to be parsed."""
    return [
        Token("callout_title_open", "p", 1, level=level, block=True, markup=fold),
        Token("inline", "", 0, level=level + 1, block=True, content=text, children=[], map=lines),
        Token("callout_title_close", "p", -1, level=level, block=True, markup=fold),
    ]


@contextmanager
def callout(state: StateBlock, line: int, kind: str, title: str, fold: str = "") -> Iterator[Token]:
    """Put the blocks that are pushed meanwhile into a callout. `fold` is + or - if it folds."""
    opening = state.push("callout_open", "blockquote", 1)
    opening.info, opening.markup = kind, fold
    state.tokens += title_tokens(title, fold, [line, line + 1], state.level)
    yield opening
    opening.map = [line, state.line]
    state.push("callout_close", "blockquote", -1).markup = fold


@contextmanager
def tab(state: StateBlock, line: int, title: str, *, selected: bool = False, first: bool = False) -> Iterator[Token]:
    """Put the blocks that are pushed meanwhile into a tab. It joins a tab right above it, unless it is a `first`."""
    if not first and state.tokens and state.tokens[-1].type == "tabs_close":
        state.tokens.pop()
        state.level += 1
    else:
        state.push("tabs_open", "div", 1)
    opening = state.push("tab_open", "section", 1)
    opening.markup = "+" if selected else ""
    heading = title_tokens(title, "", [line, line + 1], state.level)
    heading[0].info = "tab"
    state.tokens += heading
    yield opening
    opening.map = [line, state.line]
    state.push("tab_close", "section", -1)
    state.push("tabs_close", "div", -1)


def warn(state: StateBlock | StateCore, message: str, line: int) -> None:
    """Report something that cannot be shown as the dialect's own tool shows it."""
    state.env["tree"].warn("unsupported", message, line)
