"""The rule for typographic punctuation, which mdBook and Hugo both have."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.rules_core.smartquotes import process_inlines

from compiler.markdown.rules.inlines import text_tokens

_PUNCTUATION = {"--": "\u2013", "---": "\u2014", "...": "…"}
_TYPED_PUNCTUATION = re.compile(r"(?<!-)---?(?!-)|\.\.\.")


def smart_punctuation(state: StateCore) -> None:
    """Make quotation marks curly, and turn hyphens into dashes and three dots into an ellipsis."""
    for block in state.tokens:
        if block.children and _TYPED_PUNCTUATION.search(block.content):
            for token in text_tokens(block):
                token.content = _TYPED_PUNCTUATION.sub(lambda typed: _PUNCTUATION[typed[0]], token.content)
        if block.children and ('"' in block.content or "'" in block.content):
            process_inlines(block.children, state)
