"""`- [ ] open` and `- [x] done`. In Obsidian any character in the brackets marks a task as done."""

from markdown_it.rules_core import StateCore

from compiler.patterns import deferred

_BOX = deferred(r"\[([^\]\n])\](?:[ \t\n]+|$)")
_ANY_BOX = deferred(r"\[.\]")


def tasks(state: StateCore) -> None:
    if not _ANY_BOX.search(state.src):
        return
    any_character = state.md.options["syntax"].dialect == "obsidian"
    tokens = state.tokens
    for item, paragraph, inline in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if item.type == "list_item_open" and paragraph.type == "paragraph_open":
            box = _BOX.match(inline.content)
            if box and (any_character or box[1] in " xX"):
                item.meta["task"] = box[1]
                inline.content = inline.content[box.end() :]
