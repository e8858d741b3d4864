"""markdown-it's block parser, made to try only the rules that can match a line's first character."""

from collections.abc import Callable, Mapping
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.parser_block import ParserBlock, RuleFuncBlockType
from markdown_it.rules_block import StateBlock, code, table
from markdown_it.token import Token
from markdown_it.utils import EnvType

from compiler.markdown.limits import MAX_ELEMENTS, MAX_NESTING, too_deep, too_many_elements
from compiler.markdown.tree import new_token

_INTERRUPTIBLE = ("paragraph", "reference", "blockquote", "list")


class _State(StateBlock):
    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        token = new_token(ttype, tag, nesting, self.level - (nesting < 0), "", True)
        self.level += nesting
        self.tokens.append(token)
        if nesting > 0:
            if self.level >= MAX_NESTING:
                raise too_deep("quotes and lists (which count twice)")
            if len(self.tokens) > MAX_ELEMENTS:
                raise too_many_elements()
        return token


class BlockParser(ParserBlock):
    def dispatch(self, starts: Mapping[str, str], otherwise: RuleFuncBlockType) -> None:
        """Replaces each chain with one rule that chooses among it. `starts` has the characters by a rule's name."""
        ruler = self.ruler
        characters = dict(zip(ruler.getRules(""), map(starts.get, ruler.get_active_rules()), strict=True))
        chains = {}
        for name in ("", *_INTERRUPTIBLE):
            by_start: dict[str, list[RuleFuncBlockType]] = {}
            for rule in ruler.getRules(name):
                for character in characters[rule] or "":
                    by_start.setdefault(character, []).append(rule)
            chains[name] = _chooser(by_start, table in ruler.getRules(name), None if name else otherwise)
        for name, chooser in chains.items():
            ruler.before("code", f"choose {name}", chooser, {"alt": [name]})
        # The first chooser always succeeds. `code` stays, since the other rules ask whether it is switched on.
        ruler.enableOnly(["code", *(f"choose {name}" for name in chains)])

    def parse(self, src: str, md: MarkdownIt, env: EnvType, outTokens: list[Token]) -> list[Token]:
        state = _State(src, md, env, outTokens)
        self.tokenize(state, 0, state.lineMax)
        return outTokens


def _chooser(
    by_start: dict[str, list[RuleFuncBlockType]], tables: bool, otherwise: RuleFuncBlockType | None
) -> Callable[[StateBlock, int, int, bool], bool]:
    def choose(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        source, start = state.src, state.bMarks[line] + state.tShift[line]
        if state.sCount[line] - state.blkIndent >= 4:
            return not silent and code(state, line, end, silent)
        if tables and source.find("|", start, state.eMarks[line]) >= 0 and table(state, line, end, silent):
            return True
        for rule in by_start.get(source[start : start + 1], ()):
            if rule(state, line, end, silent):
                return True
        return otherwise is not None and otherwise(state, line, end, silent)

    return choose
