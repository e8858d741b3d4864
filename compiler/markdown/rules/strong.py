"""`**plain words**`, where nothing around them could make the stars pair up otherwise.

Only a shortcut: markdown-it would give the same tokens, after matching all the paragraph's delimiters.
"""

import re

from markdown_it.rules_inline import StateInline

from compiler.markdown.inlines import MARK, add_token

_STRONG = re.compile(r"(?<!\*)\*\*([^\W_][^*]*+)(?:(?<=[^\W_])\*\*(?!\*)|(?<!\s)\*\*(?!\S))")


def plain_strong(state: StateInline, silent: bool) -> bool:
    match = None if silent or state.delimiters else _STRONG.match(state.src, state.pos, state.posMax)
    if not match or MARK.search(match[1]):
        return False
    add_token(state, "strong_open", "strong", 1, "").markup = "**"
    add_token(state, "text", "", 0, match[1])
    add_token(state, "strong_close", "strong", -1, "").markup = "**"
    state.pos = match.end()
    return True
