"""The rule for blocks between lines of colons, such as `:::tip[Title]`. They become callouts and tabs."""

import re

from markdown_it.rules_block import StateBlock

from compiler.markdown.rules.attributes import read_attribute_list
from compiler.markdown.rules.containers import callout, fence_after, line_text, read_blocks, tab

_OPENER = re.compile(r"(:{3,}+)[ \t]*+([a-zA-Z][\w-]*+)(?:\[(.*)\](?=\{|\s*+$))?(?:\{([^{}]*+)\})?(.*)")
_CLOSER = re.compile(r":{3,}+(?=\s*+$)")


def directive(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read a block up to its closing colons. `tabs` starts a group of tabs, and `details` is folded."""
    opener = _OPENER.match(line_text(state, line))
    if silent or not opener:
        return bool(opener)
    kind, title = opener[2].lower(), (opener[3] or opener[5]).strip()
    attributes = read_attribute_list(opener[4] or "")
    last, is_closed = _end(state, line, end, len(opener[1]))
    if "hidden" in attributes:
        state.line = last
    elif kind == "tabs":
        state.env["starts_tabs"] = True
        read_blocks(state, line + 1, last)
    elif kind == "tab":
        is_first = state.env.pop("starts_tabs", False)
        with tab(state, line, title, selected="selected" in attributes, first=is_first):
            read_blocks(state, line + 1, last)
    else:
        fold = "" if kind != "details" else "+" if "open" in attributes else "-"
        with callout(state, line, "note" if fold else kind, title or kind.capitalize(), fold):
            read_blocks(state, line + 1, last)
    state.line = last + is_closed
    return True


def _end(state: StateBlock, first: int, end: int, colons: int) -> tuple[int, bool]:
    """Return the line after a block's content, and whether it closes the block. Else the block's container ends."""
    opened, fence = [colons], ""
    for line in range(first + 1, end):
        text = line_text(state, line)
        if text and state.sCount[line] < state.blkIndent and not _CLOSER.match(text):
            return line, False
        if fence := fence_after(text, fence):
            continue
        if opener := _OPENER.match(text):
            opened.append(len(opener[1]))
        elif closer := _CLOSER.match(text):
            # Longer marks also close the blocks within theirs.
            while len(opened) > 1 and opened[-1] < len(closer[0]) <= opened[-2]:
                opened.pop()
            opened.pop()
            if not opened:
                return line, True
    return end, False
