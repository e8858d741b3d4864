"""The rules for math between dollar signs or LaTeX's brackets. Those for a lone dollar sign keep prices as text."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from compiler.document.tree import Token, Tree, fence_language, lines_in
from compiler.document.typesetting import formula_of, is_formula, typeset_tokens
from compiler.markdown.rules.containers import line_text
from compiler.patterns import deferred

INLINE_MATH = deferred(
    r"\$\$(?P<display>(?:\\.|[^\\$]|\$(?!\$))++)\$\$"
    r"|\$`(?P<quoted>[^`]++)`\$"  # GitHub's way to keep TeX from being read as Markdown
    r"|\$(?!\s)(?P<inline>(?:\\.|[^\\$`])++)(?<!\s)\$(?!\d)",
    re.DOTALL,
)
_IN_BRACKETS = deferred(r"\\\(((?:\\[^()]|[^\\])++)\\\)")
_BLOCK_OPENER = deferred(r"\\\[|\\begin(\{[a-z]++\*?\})")

# A percent sign is text if it is escaped, in `\text{…}`, or clings to a number as in `50%`. In a formula of one line,
# so is one that clings to what follows it, as in a path. A comment takes along a line that it has to itself.
_COMMENT = deferred(
    r"(?P<kept>\\(?:text[a-z]*+|[hm]box)\{[^{}\n]*+\}|\\.|(?<![\^_\d])\d++\u202f?%)"
    r"|(?:\n[ \t]*+|(?<=[ \t])|(?<=\\\\)|(?=.*+\n)|(?=%\s))%.*+"
)
_CUT_SHORT = "this % starts a comment, so it hides the rest of the formula; write a percent sign as \\%"


def _public(tex: str) -> str:
    """Return TeX without trailing space and without its comments, which no formula shows."""
    if "%" in tex:
        tex = _COMMENT.sub(lambda match: match["kept"] or "", tex)
    return "\n".join(line.rstrip() for line in tex.strip().split("\n"))


def cut_comments(tree: Tree) -> None:
    """Remove the comments from each formula, whose source is published beside it."""
    for block in tree.tokens:
        if block.type == "fence" and "%" in block.content and fence_language(block) == "math":
            block.content = _public(block.content) + "\n"
        elif block.type == "math_block" or (block.children and (tree.has_plugins or "$" in block.content)):
            _cut(block.children or [block], tree, block.map[0] if block.map else 0)


def _cut(tokens: list[Token], tree: Tree, line: int) -> None:
    """Cut the comments of these tokens. A formula on one line may be prose, such as `20 % off`, so warn there."""
    for token in tokens:
        lines = lines_in(token)
        if token.tag == "math":
            typed, token.content = token.content, _public(token.content)
            if not lines and token.content != typed.strip():
                tree.warn("unclosed-comment", _CUT_SHORT, line)
        elif token.children:  # an image's label
            _cut(token.children, tree, line)
        line += lines


def typeset_formulas(tree: Tree, preamble: str) -> None:
    """Typeset the tree's formulas in their order, so that each has the macros of those before it."""
    found: list[tuple[Token, int]] = []
    line = 0
    for block in tree.tokens:
        line = block.map[0] if block.map else line
        if is_formula(block):
            found.append((block, line))
        elif "math_inline" in tree.kinds:
            for token in block.children or ():
                if token.type == "math_inline":
                    found.append((token, line))
                line += lines_in(token)
    if found:
        typeset_tokens([token for token, _ in found], preamble)
    for token, line in found:
        if warning := formula_of(token).warning:
            tree.warn("bad-math", warning, line)


def math_inline(state: StateInline, silent: bool) -> bool:
    """Read a formula within a line."""
    match = INLINE_MATH.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    tex = match["display"] or match["quoted"] or match["inline"]
    return take_formula(state, silent, tex, match.end(), is_display=bool(match["display"]))


def bracketed_inline(state: StateInline, silent: bool) -> bool:
    r"""Read `\(inline\)` math."""
    match = _IN_BRACKETS.match(state.src, state.pos, state.posMax)
    return match is not None and take_formula(state, silent, match[1], match.end(), is_display=False)


def take_formula(state: StateInline, silent: bool, tex: str, end: int, *, is_display: bool) -> bool:
    """Finish an inline rule that has found a formula: push it, move past its end, and return True."""
    if not silent:
        token = state.push("math_inline", "math", 0)
        token.content, token.markup = tex, "$$" if is_display else "$"
    state.pos = end
    return True


def math_block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Read display math on lines of its own, which must not be taken for lists or headings."""
    start = state.bMarks[first] + state.tShift[first]
    if not state.src.startswith("$$", start) or state.is_code_block(first):
        return False
    closer = state.src.find("$$", start + 2)
    if closer <= start + 2:
        return False
    last = first + state.src.count("\n", start, closer)
    if last >= end or state.src[closer + 2 : state.eMarks[last]].strip():
        return False
    indent = min(state.sCount[first], state.blkIndent)  # a formula that is not indented ends the list above it
    if any(state.sCount[line] < indent and not state.isEmpty(line) for line in range(first, last + 1)):
        return False
    if not silent:
        token = state.push("math_block", "math", 0)
        token.content = state.getLines(first, last + 1, state.blkIndent, False).strip()[2:-2]
        token.markup, token.map = "$$", [first, last + 1]
        state.line = last + 1
    return True


def bracketed_block(state: StateBlock, first: int, end: int, _silent: bool) -> bool:
    r"""Read a paragraph that is `\[ … \]`, or a TeX environment."""
    opener = _BLOCK_OPENER.match(line_text(state, first))
    if not opener:
        return False
    after = next((line for line in range(first, end) if state.isEmpty(line)), end)
    tex = state.getLines(first, after, state.blkIndent, False).strip()
    if not tex.endswith(rf"\end{opener[1]}" if opener[1] else r"\]"):
        return False
    token = state.push("math_block", "math", 0)
    token.content, token.markup, token.map = tex if opener[1] else tex[2:-2], "$$", [first, after]
    state.line = after
    return True
