"""`- [ ] open` and `- [x] done`. In Obsidian any character in the brackets marks a task as done."""

import re

from markdown_it.rules_core import StateCore

_BOX = re.compile(r"\[([^\]\n])\](?:[ \t\n]+|$)")


def tasks(state: StateCore) -> None:
    any_character = state.md.options["syntax"].dialect == "obsidian"
    tokens = state.tokens
    for index, token in enumerate(tokens):
        if token.type == "list_item_open" and tokens[index + 1].type == "paragraph_open":
            inline = tokens[index + 2]
            if (box := _BOX.match(inline.content)) and (any_character or box[1] in " xX"):
                token.meta["task"] = box[1]
                inline.content = inline.content[box.end() :]
