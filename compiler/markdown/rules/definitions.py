"""The rule for definition lists: each term has a line, and each definition starts with a colon."""

from markdown_it.rules_block import StateBlock

from compiler.document.tree import Token
from compiler.markdown.rules.containers import INDENT


def definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read one definition. The paragraph above it turns into its terms. It has none if they were comments."""
    start = state.bMarks[line] + state.tShift[line] + 1
    rest = state.src[start : state.eMarks[line]]
    text = rest.lstrip(" \t")
    if text == rest:
        return False
    if silent:
        return True
    tokens = state.tokens
    terms = _take_terms(tokens) if tokens and tokens[-1].type == "paragraph_close" else []
    if tokens and tokens[-1].type == "definition_list_close":
        tokens.pop()
        state.level += 1
    else:
        state.push("definition_list_open", "dl", 1)
    for number, term in terms:
        state.push("term_open", "dt", 1)
        inline = state.push("inline", "", 0)
        inline.content, inline.map, inline.children = term.strip(), [number, number + 1], []
        state.push("term_close", "dt", -1)

    state.push("definition_open", "dd", 1)
    gap = len(rest) - len(text)
    outer = state.blkIndent, state.tShift[line], state.sCount[line], state.tight, state.parentType
    state.parentType = "root"
    state.blkIndent = state.sCount[line] = state.sCount[line] + _indent(state, line, end, rest[:gap])
    state.tShift[line] += 1 + gap
    state.md.block.tokenize(state, line, end)
    state.blkIndent, state.tShift[line], state.sCount[line], state.tight, state.parentType = outer
    state.push("definition_close", "dd", -1)
    state.push("definition_list_close", "dl", -1)
    return True


def _take_terms(tokens: list[Token]) -> list[tuple[int, str]]:
    """Remove the last paragraph, and return its lines with their numbers."""
    inline = tokens[-2]
    del tokens[-3:]
    return list(enumerate(inline.content.split("\n"), inline.map[0] if inline.map else 0))


def _indent(state: StateBlock, first: int, end: int, gap: str) -> int:
    """Return how far the definition's later lines are indented: by four spaces, or as far as its first word."""
    following = next((line for line in range(first + 1, end) if not state.isEmpty(line)), first)
    if state.sCount[following] - state.sCount[first] >= INDENT:
        return INDENT
    return min(len(f":{gap}".expandtabs(INDENT)), INDENT)
