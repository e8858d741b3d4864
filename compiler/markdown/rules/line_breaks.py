"""The end of a line. Two spaces before it make a break; other space there, tabs too, changes nothing."""

from markdown_it.rules_inline import StateInline

from compiler.patterns import deferred

_NEWLINE = deferred(r"\n[ \t]*")


def line_break(state: StateInline, silent: bool) -> bool:
    match = _NEWLINE.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        before = state.pending
        state.pending = before.rstrip(" \t")
        state.push("hardbreak" if before.endswith("  ") else "softbreak", "br", 0)
    state.pos = match.end()
    return True
