"""The dialect's rules: hidden lines, MathJax's delimiters, and warnings for preprocessors."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from compiler.dialects import Dialect
from compiler.document.tree import fence_language
from compiler.markdown.heading_ids import HeadingIds
from compiler.markdown.parser import Rule
from compiler.markdown.rules import attributes, definitions, math, punctuation
from compiler.markdown.rules.containers import warn

_HIDDEN_IN_RUST = re.compile(r"^[ \t]*+#(?: .*+)?\n|^([ \t]*+)#(?=#)", re.MULTILINE)
_OWN_PREFIX = re.compile(r"(?<![^\s,])hidelines=([^\s,]++)")
_FORMULA = re.compile(r"\\\\(?:\(((?:(?!\\\\\().)+?)\\\\\)|\[((?:(?!\\\\\[).)+?)\\\\\])", re.DOTALL)
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_DIRECTIVE = re.compile(r"\{\{\s*+#(?!include|rustdoc_include|playground|title)\w")
_ELEMENT = re.compile(r"<[A-Z][a-z]++\s++[\w-]++=")
_NOT_IN_ID = re.compile(r"[^\w\s-]")


def rules(dialect: Dialect) -> list[Rule]:
    """Return the rules for the settings of book.toml that the dialect's options hold."""
    options = dialect.options
    return [
        Rule("block", "fence", definitions.definition, ":", ("paragraph",), options.get("definition-lists", True)),
        Rule("core", "inline", attributes.heading_attributes),
        Rule("core", "inline", hide_lines),
        Rule("inline", "escape", mathjax, "\\", enabled=options.get("mathjax-support", False)),
        Rule("core", "linkify", warn_of_preprocessors, enabled=options.get("has_preprocessors", False)),
        Rule("core", "linkify", punctuation.smart_punctuation, enabled=options.get("smart-punctuation", True)),
    ]


def heading_ids(_: Dialect) -> HeadingIds:
    """Return mdBook's way to make ids."""
    return HeadingIds(lambda text: _NOT_IN_ID.sub("", text.lower()).replace(" ", "-") or "section", keeps_spaces=True)


def hide_lines(state: StateCore) -> None:
    """Remove the lines of code that mdBook hides: in Rust those that start with `# `, and else by a set prefix."""
    prefixes = state.md.options["dialect"].options.get("hidelines", {})
    for token in state.tokens:
        if token.type == "fence":
            language, own = fence_language(token), _OWN_PREFIX.search(token.info)
            if language == "rust":
                token.content = _HIDDEN_IN_RUST.sub(lambda line: line[1] or "", token.content)
            elif prefix := own[1] if own else prefixes.get(language):
                lines = token.content.splitlines(keepends=True)
                token.content = "".join(line for line in lines if not line.lstrip().startswith(prefix))


def mathjax(state: StateInline, silent: bool) -> bool:
    r"""Read `\\( inline \\)` and `\\[ display \\]`. MathJax gets their text only after Markdown's escapes are read."""
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    tex = _ESCAPED.sub(r"\1", found[1] or found[2]).strip()
    return math.take_formula(state, silent, tex, found.end(), is_display=not found[1])


def warn_of_preprocessors(state: StateCore) -> None:
    """Warn of the first directive or element that seems to be meant for a preprocessor."""
    for block in state.tokens:
        for token in block.children or [block]:
            pattern = _ELEMENT if token.type in ("html_block", "html_inline") else _DIRECTIVE
            if block.map and token.type in ("text", "html_block", "html_inline") and pattern.search(token.content):
                warn(
                    state, "wikic runs no preprocessors, so this page lacks what they would make of this", block.map[0]
                )
                return
