"""Replace emoji shortcodes, such as `:warning:`, by the names that GitHub and Unicode give them."""

from functools import cache

from markdown_it.rules_core import StateCore

from compiler.document.anchors import slug
from compiler.document.tree import Token, visible_text
from compiler.markdown.rules.inlines import text_tokens
from compiler.patterns import deferred

# Not within a word or a number, as in `1:100:2` and `std::bug::Kind`.
_SHORTCODE = deferred(r"(?<![A-Za-z0-9]):[a-z0-9_+-]++:(?![A-Za-z0-9]|:[A-Za-z0-9_]++(?!:))")


def replace_shortcodes(state: StateCore) -> None:
    """Replace each known shortcode outside code and bare URLs."""
    if not _SHORTCODE.search(state.src):
        return
    for index, block in enumerate(state.tokens):
        if block.children and ":" in block.content:
            opening = state.tokens[index - 1]
            typed = visible_text(block.children) if opening.type == "heading_open" else ""
            if _replace(text_tokens(block)) and typed:  # GitHub makes a heading's id of the shortcode's name
                opening.meta.setdefault("id", slug(typed))


def _replace(tokens: list[Token]) -> bool:
    """Replace the shortcodes in these tokens, and tell whether there were any."""
    has_changed = False
    for token in tokens:
        typed, token.content = token.content, _SHORTCODE.sub(lambda m: _emoji().get(m[0], m[0]), token.content)
        has_changed |= typed != token.content
    return has_changed


@cache
def _emoji() -> dict[str, str]:
    from emoji import EMOJI_DATA, STATUS  # slow to import

    known = {sign: data for sign, data in EMOJI_DATA.items() if data["status"] <= STATUS["fully_qualified"]}
    names = {data["en"].lower(): sign for sign, data in known.items()}
    return names | {alias: sign for sign, data in known.items() for alias in data.get("alias", ())}
