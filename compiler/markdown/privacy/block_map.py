"""Tell which block each line of a note belongs to, and cut spans out of its text."""

import re
from bisect import bisect_right
from functools import partial
from itertools import accumulate, chain, repeat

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


class BlockMap:
    """Maps the positions in a note's text to its lines and blocks."""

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


def map_blocks(text: str, markdown: MarkdownIt) -> BlockMap:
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
    return BlockMap(text, tokens, lengths)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
