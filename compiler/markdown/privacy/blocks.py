"""Tell which block each line of a note belongs to, find the blocks that are marked private, and cut spans out."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from markdown_it import MarkdownIt

from compiler.document.tree import Token, Tree, is_lone_comment
from compiler.patterns import deferred

CODE = ("fence", "code_block")

_QUOTE_MARKS = deferred(r"[ \t>]*")
_CONTAINER_MARKS = deferred(r"(?:[^\S\n]|>|[-*+][ \t]|\d+[.)][ \t]|\[\^[^\]\s]+\]:|\[.\][ \t])*+")
_BLOCK_ID = deferred(r"\s++\^[A-Za-z0-9-]++[ \t]*+$", re.MULTILINE)
_SPACE = deferred(r"[ \t]*")
_INDENTED_HEAD = deferred(r'^[ \t]*+(?:(?:!!!|\?\?\?\+?) ++[a-zA-Z"]|===[+!]? ++")', re.MULTILINE)
_INDENT = deferred(r"^((?:> ?)*+)(?: {4}|\t)")
_MAX_INDENTED_DEPTH = 6

Span = tuple[int, int]  # where a part of the text starts and ends
Found = tuple[list[Span], list[tuple[int, str]]]  # the spans to cut, and warnings with their lines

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


class Layout:
    """A layout maps the positions in a note's text to its lines and blocks."""

    def __init__(self, text: str, tokens: list[Token], content_lengths: dict[int, int]) -> None:
        self.text = text
        ends = [*accumulate([len(line) + 1 for line in text.split("\n")])]
        self._starts = [0, *ends]
        self.line = partial(bisect_right, ends)  # gives the number of the line that holds a position, counted from 0
        self._text_starts: dict[int, int] = {}
        self._blocks = [*zip(repeat("inline"), ends)]
        self._quote_ends: dict[int, int] = {}  # by line, of the innermost quote
        self._content_lengths = content_lengths  # by line, how much is left of it after the marks of its containers
        self._list_enders: set[int] = set()
        for index, token in enumerate(tokens):
            if not token.map:
                continue
            kind, (first, end) = token.type, token.map
            if kind == "table_open":
                # A first line with bars in it can make a table of what was typed as a quote.
                self._quote_ends.setdefault(first, end)
            elif kind == "blockquote_open":
                self._quote_ends.update(dict.fromkeys(range(first, end), end))
            elif (token.nesting == 0 or kind == "tr_open") and self._blocks[first][0] != "tr_open":
                if kind == "inline" and token.content.startswith("[!"):  # a title stands alone
                    first += 1
                self._blocks[first:end] = [(kind, self._starts[end])] * (end - first)
            if kind == "html_block" and index and tokens[index - 1].tag in ("ul", "ol") and is_lone_comment(token):
                self._list_enders.add(first)

    def line_end(self, position: int) -> int:
        """Return where the line that holds this position ends."""
        return self._starts[self.line(position) + 1] - 1

    def block(self, position: int) -> tuple[str, int]:
        """Return the type of the block that holds this position, and where it ends."""
        return self._blocks[self.line(position)]

    def block_start(self, position: int, earliest: int) -> int:
        """Return where the block that holds this position starts, or `earliest` if that is later."""
        line = self.line(position)
        while self._starts[line] > earliest and self._blocks[line - 1][1] > self._starts[line]:
            line -= 1
        return max(self._starts[line], earliest)

    def starts_line(self, position: int) -> bool:
        """Tell whether only the marks of quotes, lists and other containers come before this position."""
        line = self.line(position)
        if position == (start := self._starts[line]):
            return True
        if line not in self._text_starts:
            if line in self._content_lengths:  # a plugin's block has a mark of its own, such as a definition's colon
                start = max(start, self.line_end(position) - self._content_lengths[line])
            self._text_starts[line] = _skip(_CONTAINER_MARKS, self.text, start)
        return position <= self._text_starts[line]

    def fills_line(self, position: int, mark: str) -> bool:
        """Tell whether the mark at this position has its line to itself."""
        after = _skip(_SPACE, self.text, position + len(mark))
        return self.text[after : after + 1] in ("", "\n") and self.starts_line(position)

    def ends_list(self, position: int) -> bool:
        """Tell whether the line starts an HTML comment that keeps a list apart from what follows it."""
        return self.line(position) in self._list_enders

    def callouts(self, mark: re.Pattern[str]) -> list[Span]:
        """Return a span from each line that starts with the mark, to the end of its quote."""
        spans, done = [], 0
        for match in mark.finditer(self.text):
            line = self.line(match.start())
            kind, block_end = self._blocks[line]
            if match.start() >= done and kind not in CODE and self.starts_line(match.start()):
                # With no quote there, as in raw HTML or a task, the rest of the block goes, and a quote right under it.
                line_in_quote = line if line in self._quote_ends else self.line(block_end)
                end = self._starts[self._quote_ends[line_in_quote]] if line_in_quote in self._quote_ends else block_end
                done = _skip(_BLOCK_ID, self.text, min(end - 1, len(self.text)))  # or it would name the block above
                spans.append((self._starts[line], done))
        return spans

    def without(self, spans: list[Span]) -> tuple[str, list[int]]:
        """Return the text without the spans, and for each of its lines the number that it had before."""
        kept, lines, position = [], [0], 0
        cuts = [self._with_surrounding_space(span) for span in self._joined(spans)]
        for start, end in [*cuts, (len(self.text), len(self.text))]:
            start = max(start, position)
            kept.append(self.text[position:start])
            lines += range(self.line(position) + 1, self.line(start) + 1)
            if self.starts_line(start):
                lines[-1] = self.line(end)
            position = end
        return "".join(kept), lines

    def _joined(self, spans: list[Span]) -> list[Span]:
        """Join neighbours on a line, so that together they can take the line along."""
        joined = spans[:1]
        for start, end in spans[1:]:
            if _SPACE.fullmatch(self.text, joined[-1][1], start):
                joined[-1] = joined[-1][0], end
            else:
                joined.append((start, end))
        return joined

    def _with_surrounding_space(self, span: Span) -> Span:
        """Widen a span: one on lines of its own takes them along, and one among words leaves a single space."""
        text, (start, end) = self.text, span
        line_start, next_word = self._starts[self.line(start)], _skip(_SPACE, text, end)
        ends_line = text[next_word : next_word + 1] in ("", "\n")
        if not self.starts_line(start):
            while (ends_line or next_word > end) and text[start - 1] in " \t":
                start -= 1
            return start, end
        if ends_line and _QUOTE_MARKS.fullmatch(text, line_start, start):
            return line_start, min(next_word + 1, len(text))
        return start, next_word


def parse_layout(text: str, markdown: MarkdownIt) -> Layout:
    """Parse the blocks. What is indented under a MkDocs callout or tab is read as MkDocs does, and not as code."""
    lines, dialect = text.split("\n"), markdown.options["dialect"]
    for _ in range(_MAX_INDENTED_DEPTH):
        tokens: list[Token] = []
        lengths: dict[int, int] = {}
        env = {"tree": Tree(), "content_lengths": lengths if dialect.plugins or dialect.rules else None}
        markdown.block.parse("\n".join(lines), markdown, env, tokens)
        indented = [
            range(head.map[0] + 1, body.map[1])
            for head, body in zip(tokens, tokens[2:], strict=False)
            if body.type == "code_block" and body.map and head.map and _INDENTED_HEAD.search(head.content)
        ]
        if not indented:
            break
        for number in chain(*indented):
            lines[number] = _INDENT.sub(r"\1", lines[number], count=1)
    return Layout(text, tokens, lengths)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


class _Line(NamedTuple):
    start: int
    end: int
    quotes: int  # how many quotes it stands in
    column: int
    text: str  # without its indentation and quote marks


def find_private_blocks(layout: Layout) -> Found:
    """Return the blocks that are marked private in another tool's syntax for callouts, and warn of unclosed ones.

    These are a fence (`ad-private`), a container (`::: private`, `/// private`) and an indented block (`!!! private`).
    They are found line by line, since the parser knows only the first, and that not within raw HTML or a task.
    """
    return _BlockScanner(layout).scan() if may_say_private(layout.text) else ([], [])


def may_say_private(text: str) -> bool:
    """Tell whether the text may have the word "private". Its start is left out, as Turkish has its own cases of i."""
    return "vate" in text.lower()


class _BlockScanner:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._text = layout, layout.text
        self._searched = 0  # how far the text has been read for indented blocks
        self._outer_column: int | None = None  # of the indented block that is open there
        self._warnings: list[tuple[int, str]] = []

    def scan(self) -> Found:
        spans, position = [], 0
        while opener := PRIVATE_BLOCK.search(self._text, position):
            position = opener.end()
            if self._layout.starts_line(opener.start()) and not self._is_code(opener.start()):
                start = self._text.rfind("\n", 0, opener.start()) + 1
                position = self._end(opener, start)
                if block_id := _BLOCK_ID_BELOW.match(
                    self._text, position
                ):  # left behind, it would name the block above
                    position = block_id.end()
                spans.append((opener.start(), position))
        return spans, self._warnings

    def _is_code(self, position: int) -> bool:
        """Tell whether the mark is only an example in a code block."""
        kind, _ = block = self._layout.block(position)
        start = self._text.rfind("\n", 0, position) + 1
        if kind == "code_block":
            return not self._is_under_indented_block(start)
        return kind == "fence" and start > 0 and self._layout.block(start - 1) == block

    def _is_under_indented_block(self, start: int) -> bool:
        """Tell whether the line is indented because it belongs to a MkDocs callout or tab, rather than as code."""
        for line in self._lines(self._searched):
            if line.start >= start:
                break
            if not line.text or (self._outer_column is not None and line.column > self._outer_column):
                continue
            mark = self._indented_block_mark(line)
            if mark and self._layout.block(line.start)[0] == "inline":
                self._outer_column = len(self._text[line.start : mark.start()].expandtabs(4))
            else:
                self._outer_column = None
        self._searched = start
        return self._outer_column is not None

    def _indented_block_mark(self, line: _Line) -> re.Match[str] | None:
        mark = _INDENTED_BLOCK.search(self._text, line.start, line.end)
        return mark if mark and self._layout.starts_line(mark.start()) else None

    def _end(self, opener: re.Match[str], start: int) -> int:
        mark, prefix = opener["mark"], self._text[start : opener.start()]
        first = next(self._lines(start))._replace(quotes=prefix.count(">"), column=len(prefix.expandtabs(4)))
        if mark[0] in "!?":
            return max(self._end_of_indented(first), self._explicit_end(first))
        kind, block_end = self._layout.block(start)
        fence_end = min(block_end - 1, len(self._text)) if kind == "fence" else 0
        return max(fence_end, self._end_of_fenced(first, mark))

    def _end_of_fenced(self, first: _Line, mark: str) -> int:
        """Find the closing mark. An inner block with the same mark is meant to be inside, whatever CommonMark says."""
        depth, end, is_fence = 1, first.end, mark[0] in "`~"
        for line in self._following(first):
            end = line.end
            is_level = line.quotes == first.quotes and line.column < first.column + _CODE_INDENT
            if is_level and line.text.startswith(mark) and (is_fence or self._layout.block(line.start)[0] != "fence"):
                depth += 1 if line.text.lstrip(mark[0]) else -1
                if depth == 0:
                    return end
        if end >= len(self._text) - 1:
            self._warnings.append((self._layout.line(first.start), _UNCLOSED))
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
