"""Keep as text what only looks like an HTML tag, as in `Box<B>` and `if a<b and hidden > 3`."""

import re
from collections import Counter

from markdown_it.rules_core import StateCore

from compiler.document.tree import Token
from compiler.patterns import deferred

_TAG_START = deferred(r"<(/?[a-zA-Z]++)(?=[\s/>])")
_WORDS_IN_BRACKETS = deferred(r"<([a-zA-Z]++)((?:\s++\w++)*+)\s*+>")
_WITHOUT_VALUE = {*"hidden open controls autoplay loop muted checked disabled download allowfullscreen".split()}
_NEVER_CLOSED = {"br", "hr", "wbr", "p", "li"}


def keep_lookalikes(state: StateCore) -> None:
    """Turn each such tag into text, unless the note has an end tag for every start tag of its name."""
    if "html_inline" not in state.env["tree"].kinds:
        return
    tags = Counter(map(str.lower, _TAG_START.findall(state.src)))
    if all(count <= tags[f"/{name}"] for name, count in tags.items() if name[0] != "/"):
        return
    for block in state.tokens:
        children = block.children or []
        for index, token in enumerate(children):
            if token.type == "html_inline" and (tag := _WORDS_IN_BRACKETS.fullmatch(token.content)):
                name = tag[1].lower()
                if tags[name] > tags[f"/{name}"] and _is_prose(tag, children[index - 1] if index else None):
                    token.type = "text"


def _is_prose(tag: re.Match[str], before: Token | None) -> bool:
    """Tell whether a tag is a comparison, with words that are no attributes, or the parameter of a type."""
    name, words = tag[1], set(tag[2].lower().split())
    if words:
        return len(name) <= 2 and not words <= _WITHOUT_VALUE
    follows_word = before is not None and before.type == "text" and before.content[-1:].isalnum()
    return follows_word and name[0].isupper() and (name == "P" or name.lower() not in _NEVER_CLOSED)
