"""markdown-it's inline parser, made to skip plain text and to try only the rules that can match a character."""

import re
from collections.abc import Mapping
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.parser_inline import ParserInline, RuleFuncInlineType
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, link
from markdown_it.token import Token
from markdown_it.utils import EnvType

from compiler.markdown.limits import MAX_ELEMENTS, MAX_NESTING, too_deep, too_many_elements
from compiler.markdown.tree import new_token

# Plain text runs until one of these. The last four matter only as the start of `![`, `://`, `==` and `www.`.
MARK = re.compile(r"[\n#$&*<@\[\\\]^_`~!:=w](?<!w(?!ww\.))(?<!:(?!\S))(?<!!(?!\[))(?<!=(?!=))")
_DEEPEST_LABEL = 12  # brackets within brackets; each level multiplies the time that a run of them takes


class _State(StateInline):
    def pushPending(self) -> Token:
        token = new_token("text", "", 0, self.pendingLevel, self.pending, False)
        self.tokens.append(token)
        self.pending = ""
        return token

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        if nesting:
            return super().push(ttype, tag, nesting)
        return add_token(self, ttype, tag, 0, "")


def add_token(state: StateInline, kind: str, tag: str, nesting: Literal[-1, 0, 1], content: str) -> Token:
    """Quicker than `state.push`, for a token that opens no scope in which emphasis could pair up."""
    if state.pending:
        state.pushPending()
    token = new_token(kind, tag, nesting, state.level - (nesting < 0), content, False)
    state.level = state.pendingLevel = state.level + nesting
    state.tokens.append(token)
    return token


class InlineParser(ParserInline):
    def dispatch(self, starts: Mapping[str, str]) -> None:
        """`starts` has the characters by a rule's name."""
        self._by_start: dict[str, list[RuleFuncInlineType]] = {}
        for name, rule in zip(self.ruler.get_active_rules(), self.ruler.getRules(""), strict=True):
            for character in starts[name]:
                self._by_start.setdefault(character, []).append(rule)

    def parse(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> list[Token]:
        if not MARK.search(src):
            tokens += [new_token("text", "", 0, 0, src, False)] if src else []
            return tokens
        state = _State(src, md, env, tokens)
        self.tokenize(state)
        has_escapes = "\\" in src or "&" in src
        if has_escapes:
            for token in tokens:
                token.type = "text" if token.type == "text_special" else token.type
        if has_escapes or state.delimiters or any(meta and meta["delimiters"] for meta in state.tokens_meta):
            for pair_up in self.ruler2.getRules(""):
                pair_up(state)
            if len(tokens) > MAX_NESTING and any(token.level > MAX_NESTING for token in tokens):
                raise too_deep("emphasis and other inline marks")
        return tokens

    def tokenize(self, state: StateInline) -> None:
        source, end, by_start = state.src, state.posMax, self._by_start
        while mark := MARK.search(source, state.pos, end):
            start = mark.start()
            if start > state.pos:
                state.append_pending(source[state.pos : start])
                state.pos = start
            for rule in by_start.get(source[start], ()):
                if rule(state, False):
                    break
            else:
                state.append_pending(source[start])
                state.pos = start + 1
        if state.pos < end:
            state.append_pending(source[state.pos : end])
            state.pos = end
        if state.pending:
            state.pushPending()

    def skipToken(self, state: StateInline) -> None:
        """Steps over one thing in a label, whose end is being looked for."""
        start = state.pos
        if start not in state.cache:
            mark = MARK.search(state.src, start, state.posMax)
            if not mark or state.level >= _DEEPEST_LABEL or start > state.html_terminator_last("]"):
                state.pos = state.posMax
            elif mark.start() > start:
                state.pos = mark.start()
            else:
                state.level += 1
                if not any(rule(state, True) for rule in self._by_start.get(mark[0], ())):
                    state.pos = start + 1
                state.level -= 1
            state.cache[start] = state.pos
        state.pos = state.cache[start]


def link_if_possible(state: StateInline, silent: bool) -> bool:
    """Finding a label's end is costly, and most brackets in a wiki are in paragraphs with no such link."""
    notes = vars(state)
    if "may_link" not in notes:
        notes["may_link"] = "](" in state.src or "references" in state.env
    return bool(notes["may_link"]) and link(state, silent)


def refuse_too_many_marks(state: StateCore) -> None:
    if len(state.src) + len(state.tokens) > MAX_ELEMENTS:
        marks = sum(MARK.subn("", token.content)[1] for token in state.tokens if token.type == "inline")
        if marks + len(state.tokens) > MAX_ELEMENTS:
            raise too_many_elements()
