"""`==highlight==`, which pairs up as emphasis does."""

from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

_EQUALS = ord("=")


def highlight_marks(state: StateInline, silent: bool) -> bool:
    if silent or not state.src.startswith("==", state.pos, state.posMax):
        return False
    run = state.scanDelims(state.pos, True)
    if run.length != 2:
        state.append_pending("=" * run.length)
    else:
        state.push("text", "", 0).content = "=="
        state.delimiters.append(Delimiter(_EQUALS, 0, len(state.tokens) - 1, -1, run.can_open, run.can_close))
    state.pos += run.length
    return True


def pair_highlights(state: StateInline) -> None:
    if "==" not in state.src:
        return
    for delimiters in (state.delimiters, *(meta["delimiters"] for meta in state.tokens_meta if meta)):
        for opener in delimiters:
            if opener.marker == _EQUALS and opener.end >= 0:
                for delimiter, side, nesting in ((opener, "open", 1), (delimiters[opener.end], "close", -1)):
                    token = state.tokens[delimiter.token]
                    token.type, token.tag, token.content = f"mark_{side}", "mark", ""
                    token.nesting = 1 if nesting > 0 else -1
