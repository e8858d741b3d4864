"""A paragraph, or a heading with a line under it. markdown-it has a rule for each, and so reads the lines twice."""

from markdown_it.rules_block import StateBlock

from compiler.markdown.patterns import deferred

_UNDERLINE = deferred(r"(?:=+|-+)[ \t]*")


def paragraph(state: StateBlock, first: int, end: int, _silent: bool) -> bool:
    outer, state.parentType = state.parentType, "paragraph"
    line, underline = first + 1, ""
    while line < state.lineMax and (start := state.bMarks[line] + state.tShift[line]) < state.eMarks[line]:
        indent = state.sCount[line] - state.blkIndent
        if line < end and 0 <= indent < 4 and _UNDERLINE.fullmatch(state.src, start, state.eMarks[line]):
            underline = state.src[start]
            break
        # A quote gives its lazy lines a negative count, having found already that they interrupt nothing.
        if state.sCount[line] >= 0 and _is_interrupted(state, line):
            break
        line += 1
    state.parentType, state.line = outer, line + bool(underline)

    if line == first + 1:
        text = state.src[state.bMarks[first] + state.tShift[first] : state.eMarks[first]]
    else:
        text = state.getLines(first, line, state.blkIndent, False)
    kind, tag = ("heading", "h1" if underline == "=" else "h2") if underline else ("paragraph", "p")
    opening, inline = state.push(f"{kind}_open", tag, 1), state.push("inline", "", 0)
    opening.map, opening.markup = [first, state.line], underline
    inline.map, inline.content, inline.children = [first, line], text.strip(" \t\n"), []
    state.push(f"{kind}_close", tag, -1).markup = underline
    return True


def _is_interrupted(state: StateBlock, line: int) -> bool:
    (interrupts,) = state.md.block.ruler.getRules("paragraph")  # `BlockParser` has made them one
    return interrupts(state, line, state.lineMax, True)
