"""Python-Markdown's nesting: a list item's content is indented by four spaces, however wide its marker is."""

from markdown_it.rules_block import StateBlock

from compiler.markdown.rules.containers import INDENT
from compiler.markdown.tokenizer import BlockParser


class FourSpaceBlockParser(BlockParser):
    """Reads an item by that rule if all its lines follow it, and otherwise as CommonMark does."""

    def tokenize(self, state: StateBlock, startLine: int, endLine: int) -> None:
        """Read blocks. The list rule calls this for each item, and restores the indents afterwards."""
        indent = state.listIndent + INDENT
        if state.parentType != "list" or state.blkIndent == indent or not _fits(state, startLine, endLine, indent):
            super().tokenize(state, startLine, endLine)
            return
        marks = state.bMarks[startLine], state.tShift[startLine]
        state.bMarks[startLine], state.tShift[startLine] = sum(marks), 0
        state.blkIndent = state.sCount[startLine] = indent
        super().tokenize(state, startLine, endLine)
        state.bMarks[startLine], state.tShift[startLine] = marks


def _fits(state: StateBlock, first: int, end: int, indent: int) -> bool:
    """Tell whether an item has further lines, and none of them is indented less."""
    least, has_more = min(state.blkIndent, indent), False
    for line in range(first + 1, end):
        if not state.isEmpty(line):
            if state.sCount[line] < indent:
                return has_more and state.sCount[line] < least
            has_more = True
    return has_more
