"""Cuts comments and private callouts out of the text, before anything else is parsed from it.

A comment can open in one block and close in another, or lie inside a link, a table cell or raw HTML, so it
cannot be a token among others. Instead the block parser says where code is, and the rest is read from left to
right. The page that is then parsed is the one its author would have had without them.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from compiler.markdown.rules.math import INLINE_MATH
from compiler.markdown.rules.nesting import check_nesting
from compiler.markdown.tree import Tree
from compiler.problems import OverLimit

MAX_PASSES = 20

_PRIVATE_CALLOUT = re.compile(r">[ \t]*\[![ \t]*private\b", re.IGNORECASE)
_LINE_PREFIX = re.compile(r"[ \t>]*")
_BLOCK_PREFIX = re.compile(r"(?:[ \t>]|[-*+][ \t]|\d+[.)][ \t])*")
_CELL_END = re.compile(r"(?<!\\)\|")
_CLOSERS = {"%%": "%%", "<!--": "-->"}

Span = tuple[int, int]


def redact(state: StateCore) -> None:
    """Cutting can change what counts as code, so it is repeated until nothing is left to cut."""
    openers = list(_CLOSERS) if state.md.options["syntax"].dialect == "obsidian" else ["<!--"]
    tree: Tree = state.env.setdefault("tree", Tree())
    for _ in range(MAX_PASSES):
        if not any(opener in state.src for opener in openers) and not _PRIVATE_CALLOUT.search(state.src):
            return
        page = _Page(state, tree)
        spans = list(page.comments(openers)) or list(page.private_callouts())
        if not spans:
            tree.problems += page.doubts.problems
            return
        state.src = page.without(spans)
    raise OverLimit(f"more than {MAX_PASSES} comments end inside a code block; close the fences within them")


class _Page:
    def __init__(self, state: StateCore, tree: Tree) -> None:
        self.text, self.tree = state.src, tree
        self.doubts = Tree(lines_above=tree.lines_above, lines_cut=tree.lines_cut)  # each pass meets them again
        self.starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]
        self.tokens: list[Token] = []
        state.md.block.parse(self.text, state.md, {}, self.tokens)
        check_nesting(self.tokens)
        # For each line, the type of the block that holds it and where that block ends.
        self.blocks = [("inline", end) for end in self.starts[1:]]
        self.quote_ends: dict[int, int] = {}  # by line, of the innermost quote
        for token in self.tokens:
            if token.map and token.type == "blockquote_open":
                self.quote_ends.update(dict.fromkeys(range(*token.map), token.map[1]))
            elif token.map and (token.nesting == 0 or token.type == "tr_open"):
                first, end = token.map
                if self.blocks[first][0] != "tr_open":
                    self.blocks[first:end] = [(token.type, self.starts[end])] * (end - first)

    def line(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def in_code(self, position: int) -> bool:
        return self.blocks[self.line(position)][0] in ("fence", "code_block")

    def comments(self, openers: list[str]) -> Iterator[Span]:
        """Whichever of code, math and a comment opens first owns what follows."""
        opening = re.compile("|".join([*openers, r"\\.", "`+", r"\$"]))
        position = 0
        while match := opening.search(self.text, position):
            kind, block_end = self.blocks[self.line(match.start())]
            if kind in ("fence", "code_block"):
                position = block_end
            elif match[0] not in _CLOSERS:
                position = match.start() + 1 if kind == "html_block" else self._past_literal(match, kind, block_end)
            elif (end := self._comment_end(match, kind, block_end)) is None:
                position = match.end()
            else:
                yield match.start(), end
                if self.in_code(end - 1):  # a fence opened inside the comment, so what follows was misread
                    return
                position = end

    def _past_literal(self, match: re.Match[str], kind: str, block_end: int) -> int:
        if kind == "tr_open" and (cell_end := _CELL_END.search(self.text, match.end(), block_end)):
            block_end = cell_end.start()
        if match[0] == "$":
            whole = INLINE_MATH.match(self.text, match.start(), block_end)
        elif match[0][0] == "`":
            whole = re.compile(f"(?<!`){match[0]}(?!`)").search(self.text, match.end(), block_end)
        else:
            whole = None
        return (whole or match).end()

    def _comment_end(self, opener: re.Match[str], kind: str, block_end: int) -> int | None:
        """None if the opener is ordinary text."""
        start, closer = opener.start(), _CLOSERS[opener[0]]
        line = self.line(start)
        starts_block = bool(_BLOCK_PREFIX.fullmatch(self.text, self.starts[line], start))
        found = self.text.find(closer, start + 2)
        if found < 0:
            if not starts_block and (kind, closer) != ("html_block", "-->"):
                return None
            self.tree.warn("unclosed-comment", f"this {opener[0]} is never closed, so it hides the rest", line)
            return len(self.text)
        if closer == "%%" and found >= block_end and not starts_block:
            # Obsidian's reading view shows this one and its editor hides it. Hide, unless that would pair the
            # later marks up wrongly and so turn their comments inside out.
            if self.text[start - 1].isdigit():
                return None
            if self.text.count("%%", found) % 2 == 0:
                self.doubts.warn("unclosed-comment", "this %% has no partner, so it is shown as text", line)
                return None
        return found + len(closer)

    def private_callouts(self) -> Iterator[Span]:
        done = 0
        for match in _PRIVATE_CALLOUT.finditer(self.text):
            line = self.line(match.start())
            start = self.starts[line]
            if start >= done and not self.in_code(start) and _BLOCK_PREFIX.fullmatch(self.text, start, match.start()):
                # With no quote there, as inside raw HTML, the block that holds the mark goes instead.
                end = self.starts[self.quote_ends[line]] if line in self.quote_ends else self.blocks[line][1]
                done = min(end - 1, len(self.text))
                yield start, done

    def without(self, spans: list[Span]) -> str:
        kept, position, cuts = [], 0, []
        for span in spans:
            start, end = self._with_surrounding_space(*span)
            start = max(start, position)
            kept.append(self.text[position:start])
            position = end
            if lines := self.text.count("\n", start, end):
                cuts.append((self.line(start) + (start != self.starts[self.line(start)]), lines))
        # Each cut is recorded as if those further down had been made before it.
        self.tree.lines_cut = cuts + self.tree.lines_cut
        return "".join(kept) + self.text[position:]

    def _with_surrounding_space(self, start: int, end: int) -> Span:
        """A comment on lines of its own takes them along, and one among words leaves a single space."""
        line_start, line_end = self.starts[self.line(start)], self.starts[self.line(end) + 1] - 1
        before, after = self.text[line_start:start], self.text[end:line_end]
        if _LINE_PREFIX.fullmatch(before) and not after.strip():
            return line_start, min(line_end + 1, len(self.text))
        if _BLOCK_PREFIX.fullmatch(before):
            return start, line_end - len(after.lstrip())
        return (line_start + len(before.rstrip()), end) if not after[:1].strip() else (start, end)
