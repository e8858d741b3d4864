"""markdown-it's two tokenizer loops, made to skip plain text and to try only the rules that can match a character.

They save a third of the time that compiling takes. tests/dialect/test_commonmark.py compares them with the originals.
"""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import Literal, TypeVar

from markdown_it import MarkdownIt
from markdown_it.parser_block import ParserBlock, RuleFuncBlockType
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_block import StateBlock, code
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, fragments_join, link
from markdown_it.rules_inline.state_inline import Scanned
from markdown_it.utils import EnvType

from compiler.document.tree import MAX_ELEMENTS, MAX_NESTING, Token, too_deep, too_many_elements
from compiler.markdown.spaceless import is_spaceless

ANY_BLOCK = ("paragraph", "reference", "blockquote", "list")  # all that a rule can interrupt

# Plain text runs until one of these. The last four matter only as the start of `![`, `://`, `==` and `www.`.
MARK = re.compile(r"[\n#$&*<@\[\\\]^_`~!:=w](?<!w(?!ww\.))(?<!:(?!\S))(?<!!(?!\[))(?<!=(?!=))")
_MARK_STARTS = "\n#$&*<@[\\]^_`~!:=w"
_DEEPEST_LABEL = 12  # brackets within brackets; each level multiplies the time that a run of them takes

# By rule, the characters that it can match at. A rule that is not listed is a plugin's, and is tried everywhere.
Starts = dict[Callable[..., bool], str]
_Rule = TypeVar("_Rule", bound=Callable[..., bool])


def _by_start(rules: list[_Rule], starts: Starts) -> tuple[dict[str, list[_Rule]], list[_Rule]]:
    """Return the rules to try at each character that some rule asks for, and those to try at any other."""
    characters = {character for rule in rules for character in starts.get(rule, "")}
    by_start = {each: [rule for rule in rules if rule not in starts or each in starts[rule]] for each in characters}
    return by_start, [rule for rule in rules if rule not in starts]


class _BlockState(StateBlock):
    def __init__(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> None:
        """Measure whole lines, where the library goes through their characters."""
        super().__init__("", md, env, tokens)
        lines = src.split("\n")
        if lines[-1].strip(" \t"):
            lines.append("")  # the rules expect an empty one after the last
        self.src, self.lines, self.lineMax = src, lines, len(lines) - 1
        sizes = [len(line) + 1 for line in lines]
        self.bMarks = [*accumulate(sizes[:-1], initial=0)]
        self.eMarks = [*accumulate(sizes, initial=-1)][1:]
        self.bMarks[-1] = self.eMarks[-1] = len(src)
        self.tShift, self.sCount, self.bsCount = [0] * len(lines), [0] * len(lines), [0] * len(lines)
        for number, line in enumerate(lines[:-1]):
            if line and line[0] in " \t":
                indent = self.tShift[number] = len(line) - len(line.lstrip(" \t"))
                self.sCount[number] = len(line[:indent].expandtabs(4))
        self._kinds: set[str] = env["tree"].kinds

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        token = Token(ttype, tag, nesting, level=self.level - 1 if nesting < 0 else self.level, block=True)
        self.level += nesting
        self.tokens.append(token)
        if not nesting:
            self._kinds.add(ttype)
        elif self.level >= MAX_NESTING:
            raise too_deep("quotes and lists (which count twice)")
        elif len(self.tokens) > MAX_ELEMENTS:
            raise too_many_elements()
        return token


class BlockParser(ParserBlock):
    """Splits a note into blocks, trying only the rules that can match a line's first character."""

    def dispatch(self, starts: Starts, table: RuleFuncBlockType, otherwise: RuleFuncBlockType) -> None:
        """Replace each chain of rules with one rule that chooses among it. No rule can be added after this."""
        ruler = self.ruler

        def chooser(chain: str) -> RuleFuncBlockType:
            has_tables = chain in ("", "paragraph", "reference") and "table" in ruler.get_active_rules()
            return _chooser(*_by_start(ruler.getRules(chain), starts), table if has_tables else None)

        self._open_block, self._otherwise = chooser(""), otherwise
        interrupters = {chain: chooser(chain) for chain in ANY_BLOCK}
        for chain, interrupts in interrupters.items():
            ruler.push(f"interrupt {chain}", interrupts, {"alt": [chain]})
        # `code` stays as it is, since the other rules ask whether it is switched on.
        ruler.enableOnly(
            [*{"code"}.intersection(ruler.get_active_rules()), *(f"interrupt {chain}" for chain in interrupters)]
        )

    def parse(self, src: str, md: MarkdownIt, env: EnvType, outTokens: list[Token]) -> list[Token]:
        """Append the text's block tokens to `outTokens`, and return them."""
        state = _BlockState(src, md, env, outTokens)
        self.tokenize(state, 0, state.lineMax)
        return outTokens

    def tokenize(self, state: StateBlock, startLine: int, endLine: int) -> None:
        """Read blocks until a line is indented less than the list item or footnote that holds them."""
        starts, indents, ends = state.bMarks, state.tShift, state.eMarks
        line, has_gap = startLine, False
        if (content_lengths := state.env.get("content_lengths")) is not None and line < endLine:
            content_lengths[line] = ends[line] - starts[line] - indents[line]  # see `privacy.block_map`
        while line < endLine:
            if starts[line] + indents[line] >= ends[line]:
                has_gap = has_gap or line > startLine
                state.line = line = line + 1
            elif state.sCount[line] < state.blkIndent:
                break
            else:
                if not self._open_block(state, line, endLine, False):
                    self._otherwise(state, line, endLine, False)
                if len(state.tokens) > MAX_ELEMENTS:
                    raise too_many_elements()
                line, state.tight = state.line, not has_gap
                has_gap = has_gap or starts[line - 1] + indents[line - 1] >= ends[line - 1]


def _chooser(
    by_start: dict[str, list[RuleFuncBlockType]], elsewhere: list[RuleFuncBlockType], table: RuleFuncBlockType | None
) -> RuleFuncBlockType:
    def choose(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        assert isinstance(state, _BlockState)
        if state.sCount[line] - state.blkIndent >= 4 and state.is_code_block(line):
            return not silent and code(state, line, end, silent)
        if table and "|" in state.lines[line] and "-" in state.lines[line + 1] and table(state, line, end, silent):
            return True
        start = state.bMarks[line] + state.tShift[line]
        for rule in by_start.get(state.src[start : start + 1], elsewhere):  # noqa: SIM110 (a generator is slower)
            if rule(state, line, end, silent):
                return True
        return False

    return choose


class _InlineState(StateInline):
    """Keeps the text that waits to become a token as a plain list, which the hot paths use directly."""

    def __init__(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> None:
        super().__init__(src, md, env, tokens)
        self.waiting: list[str] = []
        self.may_link = "](" in src or "references" in env

    @property
    def pending(self) -> str:
        if len(self.waiting) > 1:
            text = self.waiting.pop(0)
            text += "".join(self.waiting)  # extended in place, or a line with many colons would be copied for each
            self.waiting[:] = [text]
        return self.waiting[0] if self.waiting else ""

    @pending.setter
    def pending(self, value: str) -> None:
        self.waiting[:] = [value] if value else []

    def has_delimiters(self) -> bool:
        """Tell whether any mark, such as a star, waits to be paired up."""
        if self.delimiters:
            return True
        return bool(self.tokens_meta) and any(meta and meta["delimiters"] for meta in self.tokens_meta)

    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        """Tell whether a run of marks can open or close. Beside punctuation, CommonMark asks for a space outside."""
        run = super().scanDelims(start, canSplitWord)
        end = start + run.length
        before, after = self.src[start - 1] if start else " ", self.src[end] if end < self.posMax else " "
        is_loose = run.length > 1 and self.md.options["dialect"].loose_marks
        if canSplitWord and (is_loose or is_spaceless(before + after)):
            return Scanned(not after.isspace(), not before.isspace(), run.length)
        return run

    def append_pending(self, text: str) -> None:
        self.waiting.append(text)

    def pushPending(self) -> Token:
        token = Token("text", "", 0, content="".join(self.waiting), level=self.level)
        self.tokens.append(token)
        self.waiting.clear()
        return token

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        if self.waiting:
            self.pushPending()
        token = Token(ttype, tag, nesting, level=self.level - 1 if nesting < 0 else self.level)
        self.tokens.append(token)
        self.env["tree"].kinds.add(ttype)
        self.level += nesting
        # Emphasis pairs up only within one element, so each has its own list of marks.
        if nesting > 0:
            self._prev_delimiters.append(self.delimiters)
            self.delimiters = []
            self.tokens_meta.append({"delimiters": self.delimiters})
        elif nesting < 0:
            self.delimiters = self._prev_delimiters.pop()
        return token


def add_span(state: StateInline, opening: Token, text: str, closing: str) -> None:
    """Push an element around plain text. This is quicker than `state.push`, as no emphasis can pair up in it."""
    assert isinstance(state, _InlineState)
    if state.waiting:
        state.pushPending()
    state.tokens += opening, Token("text", "", 0, content=text), Token(closing, opening.tag, -1)


class InlineParser(ParserInline):
    """Splits a block's text into inline tokens, skipping from one mark to the next."""

    def dispatch(self, starts: Starts, *, has_plugins: bool) -> None:
        """Sort the rules by the characters that they can match at. No rule can be added after this."""
        self._by_start, self._elsewhere = _by_start(self.ruler.getRules(""), starts)
        self._has_plugins = has_plugins
        # A plugin's rule is tried wherever markdown-it itself would try it.
        further = [self.terminator_re.pattern] if has_plugins else []
        further += [re.escape(start) for start in sorted(self._by_start) if start not in _MARK_STARTS]
        self._mark = re.compile("|".join([MARK.pattern, *further])) if further else MARK

    def parse(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> list[Token]:
        """Append the text's inline tokens to `tokens`, and return them."""
        first = self._mark.search(src)
        if not first:
            if src:
                tokens.append(Token("text", "", 0, content=src))
            return tokens
        state = _InlineState(src, md, env, tokens)
        if start := first.start():
            state.pos, state.waiting = start, [src[:start]]
        self.tokenize(state)
        has_marks = self._has_plugins or state.has_delimiters()
        if has_marks or "\\" in src or "&" in src:
            for pair_up in self.ruler2.getRules("") if has_marks else ():
                if pair_up is not fragments_join:
                    pair_up(state)
            for token in tokens:  # escapes and entities, which nothing can mistake for marks any more
                if token.type == "text_special":
                    token.type = "text"
            fragments_join(state)
            if len(tokens) > MAX_NESTING and any(token.level > MAX_NESTING for token in tokens):
                raise too_deep("emphasis and other inline marks")
        return tokens

    def tokenize(self, state: StateInline) -> None:
        """Push the tokens from the state's position to its end."""
        assert isinstance(state, _InlineState)
        source, end, by_start, waiting = state.src, state.posMax, self._by_start, state.waiting
        search, elsewhere = self._mark.search, self._elsewhere
        while mark := search(source, state.pos, end):
            start = mark.start()
            if start > state.pos:
                waiting.append(source[state.pos : start])
                state.pos = start
            for rule in by_start.get(source[start], elsewhere):
                if rule(state, False):
                    break
            else:
                waiting.append(source[start])
                state.pos = start + 1
        if state.pos < end:
            waiting.append(source[state.pos : end])
            state.pos = end
        if waiting:
            state.pushPending()

    def skipToken(self, state: StateInline) -> None:
        """Step over one token without pushing it, while a rule looks for its closing mark."""
        start = state.pos
        if start not in state.cache:
            mark = self._mark.search(state.src, start, state.posMax)
            # Without plugins, all that is ever looked for is the bracket that ends a label.
            is_in_vain = not self._has_plugins and start > state.html_terminator_last("]")
            if not mark or state.level >= _DEEPEST_LABEL or is_in_vain:
                state.pos = state.posMax
            elif mark.start() > start:
                state.pos = mark.start()
            else:
                state.level += 1
                if not any(rule(state, True) for rule in self._by_start.get(mark[0], self._elsewhere)):
                    state.pos = start + 1
                state.level -= 1
            state.cache[start] = state.pos
        state.pos = state.cache[start]


def link_if_possible(state: StateInline, silent: bool) -> bool:
    """Try markdown-it's link rule, unless the paragraph can have no such link. Finding a label's end is costly."""
    return isinstance(state, _InlineState) and state.may_link and link(state, silent)


def refuse_too_many_marks(state: StateCore) -> None:
    """Raise `OverLimit` before the inline parser would make too many tokens."""
    if len(state.src) + len(state.tokens) > MAX_ELEMENTS:
        marks = sum(MARK.subn("", token.content)[1] for token in state.tokens if token.type == "inline")
        if marks + len(state.tokens) > MAX_ELEMENTS:
            raise too_many_elements()
