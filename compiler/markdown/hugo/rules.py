"""List the dialect's rules, and say how Goldmark makes the ids of headings."""

import re
import unicodedata

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from compiler.dialects import Dialect
from compiler.document.tree import fence_language
from compiler.markdown.heading_ids import HeadingIds
from compiler.markdown.hugo import shortcodes
from compiler.markdown.parser import Rule
from compiler.markdown.rules import attributes, definitions, directives, math, punctuation
from compiler.markdown.rules.containers import line_text, warn
from compiler.markdown.tokenizer import ANY_BLOCK

_ATTRIBUTE_LINE = re.compile(r"\{(?![^{}]*(?:hidden|none))[ \t]*+(?:[.#]|[\w-]++=)[^{}]*+\}[ \t]*+")
_NOT_IN_ID = re.compile(r"[^\w -]")


def rules(dialect: Dialect) -> list[Rule]:
    """Return the rules for the settings under `markup.goldmark` that the dialect's options hold."""
    is_on, has_math = dialect.options.get, dialect.math
    return [
        Rule("core", "block", shortcodes.replace_shortcodes),
        Rule("block", "fence", shortcodes.highlighted_code, "{", ANY_BLOCK),
        Rule("block", "fence", attribute_line, "{", ANY_BLOCK, is_on("block_attributes", False)),
        Rule("block", "fence", directives.directive, ":", ANY_BLOCK),
        Rule("block", "fence", definitions.definition, ":", ("paragraph",), is_on("definition_lists", True)),
        Rule("block", "fence", math.bracketed_block, "\\", enabled=has_math),
        Rule("core", "inline", attributes.heading_attributes),
        Rule("core", "inline", attributes.block_attributes, enabled=is_on("block_attributes", False)),
        Rule("core", "inline", warn_of_diagrams),
        Rule("inline", "escape", math.bracketed_inline, "\\", enabled=has_math),
        Rule("core", "linkify", punctuation.smart_punctuation, enabled=is_on("typographer", True)),
        Rule("core", "linkify", shortcodes.restore_shown_shortcodes),
    ]


def attribute_line(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Drop a line of attributes below a block. One that may hide its paragraph is left to `block_attributes`."""
    if not _ATTRIBUTE_LINE.fullmatch(line_text(state, line)):
        return False
    if not silent:
        state.line = line + 1
    return True


def warn_of_diagrams(state: StateCore) -> None:
    """Warn of each fence that Hugo would draw."""
    for token in state.tokens:
        if token.type == "fence" and token.map and fence_language(token) == "goat":
            warn(state, "wikic draws no GoAT diagram, and shows it as code", token.map[0])


def heading_ids(dialect: Dialect) -> HeadingIds:
    """Return the way that `autoHeadingIDType` names."""
    kind = dialect.options.get("id_type")

    def slug(text: str) -> str:
        text = "".join(letter.lower()[0] for letter in text)  # as in Go, İ gets no second dot, and Σ no final form
        if kind == "blackfriday":
            return "-".join(re.findall(r"[^\W_]+", text)) or "heading"
        if kind == "github-ascii":
            text = unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
        return _NOT_IN_ID.sub("", text).replace(" ", "-") or "heading"

    return HeadingIds(slug, keeps_spaces=True, names_terms=dialect.options.get("term_ids", False))
