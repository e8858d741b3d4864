"""Warn of what only a site's own Python code could show: generated references, macros and hooks."""

from html import escape

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from compiler.markdown.rules.blocks import paragraph_tokens
from compiler.markdown.rules.containers import end_of_indented, line_text, warn
from compiler.patterns import deferred

_GENERATOR = deferred(r"(?:#{1,6} *+)?::: ?([\w.][^\s`]*+) *+")
_TEMPLATE = deferred(r"\{\{(?!#)|\{%|\{\*|\{!")
_HOOK_COMMENT = deferred(r"<!-- *+(?!markdownlint|prettier|cspell|vale)[a-z][\w-]*+:[a-z]")


def generated_reference(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read `::: package.name` and its options, as mkdocstrings and its like do. Only the name is shown, with its id."""
    found = _GENERATOR.fullmatch(line_text(state, line))
    if found and not silent:
        warn(
            state,
            "a plugin generates this part from source code, which wikic does not do; only its name is shown",
            line,
        )
        state.line = end_of_indented(state, line + 1, end, state.sCount[line] + 1)
        state.tokens += paragraph_tokens(
            f'<span id="{escape(found[1])}">`{found[1]}`</span>', [line, line + 1], state.level
        )
    return bool(found)


def warn_of_cross_references(state: StateCore) -> None:
    """Warn of the first `[label][name]` that has become its label."""
    if first := state.env.get("cross_reference"):
        message = "a plugin looks up links such as [label][name], which wikic does not do; only their labels are shown"
        warn(state, message, state.src.count("\n", 0, max(state.src.find(first), 0)))


def warn_of_hook_comments(state: StateCore) -> None:
    """Warn of the first comment that looks like a hook's directive. This runs before comments are cut."""
    if found := _HOOK_COMMENT.search(state.src):
        message = "a hook may replace this comment, but wikic runs no hooks and cuts it"
        warn(state, message, state.src.count("\n", 0, found.start()))


def warn_of_templates(state: StateCore) -> None:
    """Warn of the first macro or directive. One in code counts only with the macros plugin, which reads code."""
    reads_code = state.md.options["dialect"].options.get("macros")
    for block in state.tokens if _TEMPLATE.search(state.src) else ():
        if block.map and (found := _TEMPLATE.search(block.content)):
            prose = [each.content for each in block.children or () if each.type != "code_inline"]
            if reads_code or block.type == "html_block" or any(map(_TEMPLATE.search, prose)):
                line = block.map[0] + (block.type == "fence") + block.content.count("\n", 0, found.start())
                warn(state, "wikic runs no macros, hooks or plugins, so this page shows theirs as typed", line)
                return
