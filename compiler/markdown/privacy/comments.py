"""Find a note's comments. Whichever of code, math and a comment opens first owns what follows."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property

from compiler.markdown.privacy.block_map import CODE, BlockMap, Found, Span
from compiler.markdown.rules.links import WIKILINK
from compiler.markdown.rules.math import INLINE_MATH
from compiler.patterns import deferred
from compiler.source.private_marks import (
    COMMENT_OPENER,
    COMMENT_SYNTAXES,
    CommentSyntax,
    liquid_tag,
    may_have_other_comments,
)

# Liquid and Jinja show all between these two as it is typed.
_RAW_START, _RAW_END = re.compile(liquid_tag("raw")), liquid_tag("endraw")


_CLOSERS = {"%%": "%%", "<!--": "-->"}
_OWN_OPENER = deferred("|".join(_CLOSERS))
# Inside a wikilink, a link's destination, a tag or a bare URL, a backtick or a dollar sign opens nothing.
_LINK_TARGET = deferred(
    rf"{WIKILINK.pattern}|\]\((?:[^()\n]|\([^()\n]*+\))*+\)|(?:://|www\.)[^\s<]*"
    r"""|<[a-zA-Z][^\s<>]*+(?:\s++[\w:-]++(?:=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"'`]++))?)*+\s*+/?>"""
)
# Each alternative of these two starts with a plain character, which lets `re` skip ahead to one.
_LANDMARK = deferred(r"%%|<!--|\\[^\n]|``*|\$|\[\[|\]\(|://|www\.|<(?=[a-zA-Z%])|\{|#\+|\[(?=[/cC])")
_LOOKED_UP = deferred(r"``*|~~~|\n\n|\|(?<!\\\|)")
_CODE_ELEMENT = deferred(r"(?ai)<(code|pre|kbd|samp|script|style)(?=[\s>])")
_CODE_ELEMENT_END = deferred(r"(?ai)</(?:code|kbd|samp)>")
_DIAGRAM_START = (
    r"""<(?:pre|div) class=["']?mermaid\b|:::[ \t]*+\{?mermaid\b|\{\{[<%]\s*+mermaid\b"""
    r"|\n(?: {4}|\t)[ \t]*+(?:`{3,}+|~{3,}+)[ \t]*+mermaid\b"
)
_DIAGRAM_END = r"</(?:pre|div)>|\n[ \t>]*+:::|\{\{[<%]\s*+/\s*+mermaid\b"
_URL_BEFORE = deferred(r"(?:://|www\.)[^\s<]*+\Z")
_LONGEST_URL = 2000
_FENCE = deferred(r"\n[ \t>*+\d.)-]*+(`{3,}+(?![^\n]*`)|~{3,}+)")
_PRICE = deferred(r"\$\d|(?<=\d)\$")
_FENCE_END = deferred(r"\n[ \t>]*+(`{3,}+|~{3,}+)(?=[ \t]*+\n)")


def find_comments(blocks: BlockMap, openers: list[str]) -> Found:
    """Return the comments, with a warning for each that may hide more than is meant.

    `openers` are those of `%%` and `<!--` that open a comment in this dialect.
    """
    return _Scanner(blocks, openers).scan()


class _Scanner:
    """Reads one note from left to right, from each mark that may open something to the next."""

    def __init__(self, blocks: BlockMap, openers: list[str]) -> None:
        self._spans: list[Span] = []
        self._warnings: list[tuple[int, str]] = []
        self._blocks, self._text, self._openers = blocks, blocks.text, openers
        self._closers = {mark: [each.start() for each in re.finditer(mark, self._text)] for mark in _CLOSERS.values()}
        self._matches: dict[str, list[Span]] = {}  # by pattern, for those that have been asked for
        self._partners: dict[CommentSyntax, dict[int, Span]] = {}
        self._code_element_end = self._raw_end = 0
        self._has_others, self._next_opener = may_have_other_comments(self._text), -1

    def scan(self) -> Found:
        position = target_end = 0
        may_have_diagram = "mermaid" in self._text
        while match := _LANDMARK.search(self._text, self._skip_ahead(position)):
            mark, (start, position) = match[0], match.span()
            kind, block_end = self._blocks.block(start)
            if mark in ("<", "{") and kind not in CODE:
                self._note_verbatim_text(start, block_end)
            if may_have_diagram and mark == "%%" and self._is_diagram_comment(start):
                position = self._blocks.line_end(start)
                self._spans.append((start, position))
            elif kind in CODE or self._blocks.ends_list(start):  # such a comment is dropped once it has been parsed
                position = position if kind == "fence" and self._is_in_diagram(start) else block_end
            elif (end := self._comment_end(mark, start, kind, block_end)) is not None:
                self._spans.append((start, end))
                if self._misleads(end):
                    break
                position = end
            elif kind == "html_block":
                position = start + 1
            elif start >= target_end and mark[0] != "\\":
                if kind == "tr_open":
                    block_end = min(block_end, self._next("|", position))
                if mark[0] in "`$":
                    position = self._past_literal(mark, start, block_end)
                elif target := _LINK_TARGET.match(self._text, start, block_end):
                    target_end = target.end()
        return self._spans, self._warnings

    def _skip_ahead(self, position: int) -> int:
        """Pass over the blocks in which no comment can open, since nothing else that opens in one reaches out of it."""
        if self._has_others or position <= self._next_opener:
            return position
        opener = _OWN_OPENER.search(self._text, position)
        if not opener:
            return len(self._text)
        self._next_opener = opener.start()
        return self._blocks.block_start(self._next_opener, earliest=position)

    def _next(self, mark: str, position: int) -> int:
        """Return where the mark comes next, or the end of the text."""
        places = self._closers[mark] if mark in self._closers else self._other_places[mark]
        index = bisect_left(places, position)
        return places[index] if index < len(places) else len(self._text)

    @cached_property
    def _other_places(self) -> defaultdict[str, list[int]]:
        """Return where the marks that close no comment stand. Most notes need none of them."""
        places = defaultdict(list)
        for match in _LOOKED_UP.finditer(self._text):
            places[match[0]].append(match.start())
        for match in _FENCE_END.finditer(self._text):
            places[f"\n{match[1]}"].append(match.start())
        return places

    def _past_literal(self, mark: str, start: int, end: int) -> int:
        """Return the end of the code or formula that opens here, or of its mark if none does."""
        after, comment = start + len(mark), self._next("%%", start)
        # A stray backtick or a price must not pair up with one inside a comment.
        if comment < end and (self._blocks.starts_line(comment) or _PRICE.match(self._text, start)):
            end = comment
        if mark != "$":
            closer = self._next(mark, after)
            return closer + len(mark) if closer < min(end, len(self._text)) else after
        math = INLINE_MATH.match(self._text, start, end)
        # TeX would not show a whole comment either, but its source is published beside it.
        if math and not (math[0].count("%%") > 1 or "<!--" in math[0]):
            return math.end()
        return after

    def _misleads(self, end: int) -> bool:
        """Tell whether a block that opened inside the comment runs on after it, so that what follows was misread."""
        kind, block_end = self._blocks.block(end - 1)
        if kind in ("html_block", "math_block") and end < block_end - 1:
            return any(self._next(sign, end) < block_end - 1 for sign in ("`", "``", "```", "~~~", "\n\n"))
        return kind in CODE

    def _is_diagram_comment(self, start: int) -> bool:
        """Tell whether a `%%` is Mermaid's own, which ends with its line."""
        is_alone = self._next("%%", start + 2) >= self._blocks.line_end(start)
        if not (is_alone and self._blocks.starts_line(start)) or self._text.startswith("%%{", start):
            return False
        return not self._blocks.fills_line(start, "%%") and self._is_in_diagram(start)

    def _is_in_diagram(self, position: int) -> bool:
        """Tell whether the place is in a Mermaid diagram that the parser will not take for one."""
        openers = self._all_matches(_DIAGRAM_START)
        if not (index := bisect_left(openers, (position, 0))):
            return False
        start, end = openers[index - 1]
        block = self._blocks.block(end - 1)
        if self._text[start] == "\n":  # an indented fence, unless it is an example within another
            return block[0] == "fence" and block != self._blocks.block(start) and position < block[1]
        closer = self._next_match(_DIAGRAM_END, end)
        return block[0] not in CODE and closer is not None and position < closer[0]

    def _note_verbatim_text(self, start: int, block_end: int) -> None:
        """Remember where an element such as <code>, or Liquid's raw text, ends if one opens here."""
        if element := _CODE_ELEMENT.match(self._text, start):
            closer = self._next_match(f"(?i)</{element[1].lower()}>", start)
            if closer and closer[0] < block_end:
                self._code_element_end = max(self._code_element_end, closer[0])
        elif _RAW_START.match(self._text, start) and (closer := self._next_match(_RAW_END, start)):
            self._raw_end = closer[0]

    def _is_only_shown(self, start: int, closer: int) -> bool:
        """Tell whether a `%%` stands in an element such as <code>, and has no partner outside such elements."""
        if not start < self._code_element_end <= closer:
            return False
        tag = self._next_match("<", self._code_element_end + 1)
        # The next one is in an element of its own if another tag comes before it, and an end tag right after it.
        end = self._next_match("<", closer)
        is_apart = bool(tag and tag[0] < closer and end and _CODE_ELEMENT_END.match(self._text, end[0]))
        return is_apart or closer >= len(self._text)

    def _comment_end(self, mark: str, start: int, kind: str, block_end: int) -> int | None:
        """Return where the comment that opens here ends, or None if this is ordinary text."""
        if mark in self._openers:
            return self._own_comment_end(mark, start, kind, block_end)
        may_open = mark in ("{", "<") or (mark in ("#+", "[") and self._blocks.starts_line(start))
        if may_open and start >= self._raw_end and COMMENT_OPENER.match(self._text, start):
            ends = (self._other_comment_end(syntax, start, kind, block_end) for syntax in COMMENT_SYNTAXES)
            return next((end for end in ends if end is not None), None)
        return None

    def _own_comment_end(self, opener: str, start: int, kind: str, block_end: int) -> int | None:
        found = self._closer(opener, start + 2)
        if self._blocks.fills_line(start, opener):
            found = self._outer_closer(opener, start + 2, found)
        is_closed = found < len(self._text)
        if opener == "%%" and self._is_only_shown(start, found):
            return None
        if opener == "%%" and not self._blocks.starts_line(start) and (found >= block_end or not is_closed):
            if self._text[start - 1].isdigit() and (not is_closed or self._text[found - 1].isdigit()):
                return None  # percentages
            if not is_closed and self._is_within_url(start):
                return None
            # To close it there could pair the later marks up wrongly, and so turn their comments inside out.
            is_closed = is_closed and not self._opens_a_comment(found)
        if not is_closed:
            # Obsidian's editor takes all after a lone `%%` for a comment, as a browser does after a lone `<!--`.
            return self._unclosed_end(opener, start, None if opener == "%%" or kind == "html_block" else block_end)
        self._check_length(opener, start, found, kind, block_end)
        return found + len(_CLOSERS[opener])

    def _is_within_url(self, mark: int) -> bool:
        is_last = not self._text[mark + 2 : mark + 3].strip()
        return not is_last and bool(_URL_BEFORE.search(self._text, max(mark - _LONGEST_URL, 0), mark))

    def _other_comment_end(self, syntax: CommentSyntax, start: int, kind: str, block_end: int) -> int | None:
        opener = re.compile(syntax.opener).match(self._text, start)
        if not opener:
            return None
        if not syntax.closer:
            return opener.end()
        closer = self._nested_closers(syntax).get(start) if syntax.nests else None
        closer = closer or self._next_match(syntax.closer, opener.end())
        if not closer and start < self._code_element_end:
            return None
        name = " ".join(opener[0].split())
        if not closer:
            return None if syntax.needs_closer else self._unclosed_end(name, start, block_end)
        self._check_length(name, start, closer[0], kind, block_end)
        return closer[1]

    def _unclosed_end(self, opener: str, start: int, block_end: int | None) -> int:
        """Return the end of the note or, for a mark within a line, the end of its block if that is given."""
        if block_end is None or self._blocks.starts_line(start):
            end, hidden = len(self._text), "the note"
        else:
            end, hidden = min(block_end - 1, len(self._text)), "its paragraph"
        message = f"this {opener} is never closed, so it hides the rest of {hidden}; close it, or put it in backticks"
        self._warnings.append((self._blocks.line(start), message))
        return end

    def _check_length(self, opener: str, start: int, closer: int, kind: str, block_end: int) -> None:
        """Warn if two marks within lines of different blocks pair up, since they may be unrelated."""
        if closer >= block_end and kind != "html_block" and not any(map(self._blocks.starts_line, (start, closer))):
            message = f"this {opener} is closed only in a later block, so it hides all up to there"
            self._warnings.append((self._blocks.line(start), message))

    def _all_matches(self, pattern: str) -> list[Span]:
        if pattern not in self._matches:
            self._matches[pattern] = [match.span() for match in re.finditer(pattern, self._text)]
        return self._matches[pattern]

    def _next_match(self, pattern: str, position: int) -> Span | None:
        spans = self._all_matches(pattern)
        index = bisect_left(spans, (position, 0))
        return spans[index] if index < len(spans) else None

    def _nested_closers(self, syntax: CommentSyntax) -> dict[int, Span]:
        """Return the closer of each comment that has one of its own, by the place where the comment opens."""
        if syntax not in self._partners:
            openers, opened = set(self._all_matches(syntax.opener)), []
            partners = self._partners[syntax] = {}
            for span in sorted([*openers, *self._all_matches(syntax.closer)]):
                if span in openers:
                    opened.append(span[0])
                elif opened:
                    partners[opened.pop()] = span
        return self._partners[syntax]

    def _closer(self, opener: str, position: int) -> int:
        """Find the closer. A comment may hold a whole fence, in which Mermaid's `-->` or R's `%%` is none."""
        closer = _CLOSERS[opener]
        found = self._next(closer, position)
        while found < len(self._text) and (fence := _FENCE.search(self._text, position, found)):
            position = self._next(f"\n{fence[1]}", fence.end())
            if position > found:
                later = self._next(closer, position)
                if later == len(self._text) or self._closes_anyway(opener, found, position):
                    break
                found = later
            position += 1
        return found

    def _outer_closer(self, opener: str, position: int, first: int) -> int:
        """Find the closer of marks on lines of their own, which may surround text that has comments already."""
        closer, text, found = _CLOSERS[opener], self._text, first
        while found < len(text) and not self._blocks.fills_line(found, closer):
            if opener == "%%":
                line, found = self._blocks.line(found), self._next(closer, found + 2)
                is_inner = self._blocks.line(found) == line and text[found - 1] != "`"
            else:
                is_inner = text.count(opener, position, found) == 1
            if not is_inner:
                return first
            position = found + len(closer)
            found = self._closer(opener, position)
        return found if found < len(text) else first

    def _closes_anyway(self, opener: str, mark: int, fence_end: int) -> bool:
        """Tell whether a closer in the fence ends a line on which nothing opens, so that the fence was left open."""
        lone_closer = re.compile(rf"(?m)^(?:(?!{opener}).)*?{_CLOSERS[opener]}[ \t]*$")
        return bool(lone_closer.search(self._text, self._text.rfind("\n", 0, mark) + 1, fence_end))

    def _opens_a_comment(self, mark: int) -> bool:
        """Tell whether a `%%` could open a comment, and the marks from there on would then all have partners."""
        could = self._blocks.starts_line(mark) or self._next("%%", mark + 2) < self._blocks.block(mark)[1]
        return could and (len(self._marks_in_prose) - bisect_left(self._marks_in_prose, mark)) % 2 == 0

    @cached_property
    def _marks_in_prose(self) -> list[int]:
        marks = self._closers["%%"]
        return [mark for mark in marks if self._text[mark - 1] not in "\\`" and self._blocks.block(mark)[0] not in CODE]
