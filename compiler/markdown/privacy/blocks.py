"""Find the blocks that are marked private in another tool's syntax for callouts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compiler.markdown.privacy.block_map import BlockMap, Found
from compiler.patterns import deferred

# The name must end there: mkdocstrings' `::: private_api.Client` is no callout.
PRIVATE_BLOCK = deferred(
    r"(?i)(?P<mark>(?<!`)`{3,}+(?![^\n`]*+`)|(?<!~)~{3,}+|(?<!:):{3,}+|(?<!/)/{3,}+|!!!|\?\?\?\+?)"
    r"""[ \t]*+\{?[ \t]*+\.?(?:ad-private(?![^\W_])|private(?![^\s\[{}"'|]))"""
)
_INDENTED_BLOCK = deferred(r"(?:!!!|\?\?\?\+?|===\+?)[ \t]*+[\w\"]")
_EXPLICIT_ENDS = ("!!!", "--- admonition")  # Joplin and older versions of the Admonition plugin do not indent
_BLOCK_ID_BELOW = deferred(r"[\s>]*+\^[A-Za-z0-9-]++[ \t]*+$", re.MULTILINE)
_CODE_INDENT = 4
_UNCLOSED = "this private block is never closed, so it hides the rest"


class _Line(NamedTuple):
    start: int
    end: int
    quotes: int  # how many quotes it stands in
    column: int
    text: str  # without its indentation and quote marks


def find_private_blocks(blocks: BlockMap) -> Found:
    """Return the private blocks, and warn of unclosed ones.

    These are a fence (`ad-private`), a container (`::: private`, `/// private`) and an indented block (`!!! private`).
    They are found line by line, since the parser knows only the first, and that not within raw HTML or a task.
    """
    return _BlockScanner(blocks).scan() if may_say_private(blocks.text) else ([], [])


def may_say_private(text: str) -> bool:
    """Tell whether the text may have the word "private". Its start is left out, as Turkish has its own cases of i."""
    return "vate" in text.lower()


class _BlockScanner:
    def __init__(self, blocks: BlockMap) -> None:
        self._blocks, self._text = blocks, blocks.text
        self._searched = 0  # how far the text has been read for indented blocks
        self._outer_column: int | None = None  # of the indented block that is open there
        self._warnings: list[tuple[int, str]] = []

    def scan(self) -> Found:
        spans, position = [], 0
        while opener := PRIVATE_BLOCK.search(self._text, position):
            position = opener.end()
            if self._blocks.starts_line(opener.start()) and not self._is_code(opener.start()):
                start = self._text.rfind("\n", 0, opener.start()) + 1
                position = self._end(opener, start)
                # Left behind, an id would name the block above.
                if block_id := _BLOCK_ID_BELOW.match(self._text, position):
                    position = block_id.end()
                spans.append((opener.start(), position))
        return spans, self._warnings

    def _is_code(self, position: int) -> bool:
        """Tell whether the mark is only an example in a code block."""
        kind, _ = block = self._blocks.block(position)
        start = self._text.rfind("\n", 0, position) + 1
        if kind == "code_block":
            return not self._is_under_indented_block(start)
        return kind == "fence" and start > 0 and self._blocks.block(start - 1) == block

    def _is_under_indented_block(self, start: int) -> bool:
        """Tell whether the line is indented because it belongs to a MkDocs callout or tab, rather than as code."""
        for line in self._lines(self._searched):
            if line.start >= start:
                break
            if not line.text or (self._outer_column is not None and line.column > self._outer_column):
                continue
            mark = self._indented_block_mark(line)
            if mark and self._blocks.block(line.start)[0] == "inline":
                self._outer_column = len(self._text[line.start : mark.start()].expandtabs(4))
            else:
                self._outer_column = None
        self._searched = start
        return self._outer_column is not None

    def _indented_block_mark(self, line: _Line) -> re.Match[str] | None:
        mark = _INDENTED_BLOCK.search(self._text, line.start, line.end)
        return mark if mark and self._blocks.starts_line(mark.start()) else None

    def _end(self, opener: re.Match[str], start: int) -> int:
        mark, prefix = opener["mark"], self._text[start : opener.start()]
        first = next(self._lines(start))._replace(quotes=prefix.count(">"), column=len(prefix.expandtabs(4)))
        if mark[0] in "!?":
            return max(self._end_of_indented(first), self._explicit_end(first))
        kind, block_end = self._blocks.block(start)
        fence_end = min(block_end - 1, len(self._text)) if kind == "fence" else 0
        return max(fence_end, self._end_of_fenced(first, mark))

    def _end_of_fenced(self, first: _Line, mark: str) -> int:
        """Find the closing mark. An inner block with the same mark is meant to be inside, whatever CommonMark says."""
        depth, end, is_fence = 1, first.end, mark[0] in "`~"
        for line in self._following(first):
            end = line.end
            is_level = line.quotes == first.quotes and line.column < first.column + _CODE_INDENT
            if is_level and line.text.startswith(mark) and (is_fence or self._blocks.block(line.start)[0] != "fence"):
                depth += 1 if line.text.lstrip(mark[0]) else -1
                if depth == 0:
                    return end
        if end >= len(self._text) - 1:
            self._warnings.append((self._blocks.line(first.start), _UNCLOSED))
        return end

    def _end_of_indented(self, first: _Line) -> int:
        """Find the last indented line or, if the text was not indented, the end of the paragraph."""
        end, is_first_paragraph = first.end, True
        for line in self._following(first):
            if not line.text or line.column > first.column:
                is_first_paragraph = False
            elif not is_first_paragraph:
                break
            if line.text:
                end = line.end
        return end

    def _explicit_end(self, first: _Line) -> int:
        """Return the end of the line that closes an unindented block, or 0 if there is none."""
        for line in self._following(first):
            if line.text in _EXPLICIT_ENDS:
                return line.end
            if self._indented_block_mark(line):
                break
        return 0

    def _following(self, first: _Line) -> Iterator[_Line]:
        """Yield the lines after this one, to the end of the quote that it stands in."""
        for line in self._lines(first.end + 1):
            if line.quotes < first.quotes and not line.text:
                return
            yield line

    def _lines(self, start: int) -> Iterator[_Line]:
        while start < len(self._text):
            newline = self._text.find("\n", start)
            end = len(self._text) if newline < 0 else newline
            line = self._text[start:end]
            indent = line[: len(line) - len(line.lstrip(" \t>"))]
            yield _Line(start, end, indent.count(">"), len(indent.expandtabs(4)), line[len(indent) :].rstrip())
            start = end + 1
