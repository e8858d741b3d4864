"""markdown-it drops what lies past its nesting limit without a word. wikic refuses the page instead."""

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from compiler.problems import OverLimit

MAX_NESTING = 100  # a list takes two levels


def check_nesting(tokens: list[Token]) -> None:
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise OverLimit(f"quotes and lists nest deeper than {MAX_NESTING // 2 - 1} lists or {MAX_NESTING - 2} quotes")


def refuse_deep_nesting(state: StateCore) -> None:
    check_nesting(state.tokens)
