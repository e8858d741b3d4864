"""The part of a page that `![[Note#Heading]]` or `![[Note#^id]]` shows."""

from markdown_it.token import Token

from compiler.markdown.tree import block_end


def select(tokens: list[Token], anchor: str) -> list[Token]:
    """The section or block with this id, followed by the footnotes that it cites."""
    start = next(
        (i for i, token in enumerate(tokens) if anchor in (token.meta.get("id"), token.meta.get("block_id"))), None
    )
    if start is None:
        return []
    first = tokens[start]
    if first.type == "heading_open" and first.meta["id"] == anchor:
        part = tokens[start : _section_end(tokens, start)]
    else:
        part = tokens[start : block_end(tokens, start) + 1]
    if first.type == "list_item_open":
        opening = next(token for token in reversed(tokens[:start]) if token.level < first.level)
        part = [
            opening.copy(meta={}),
            *part,
            Token(opening.type.replace("_open", "_close"), opening.tag, -1, block=True),
        ]
    return part + _footnotes(tokens, part)


def _section_end(tokens: list[Token], start: int) -> int:
    heading = tokens[start]
    for index in range(start + 1, len(tokens)):
        token = tokens[index]
        is_peer = token.type == "heading_open" and token.level == heading.level and token.tag <= heading.tag
        if is_peer or token.level < heading.level or token.type == "footnote_block_open":
            return index
    return len(tokens)


def _cited(tokens: list[Token]) -> set[int]:
    return {child.meta["id"] for token in tokens for child in token.children or () if child.type == "footnote_ref"}


def _footnotes(tokens: list[Token], part: list[Token]) -> list[Token]:
    cited = _cited(part)
    if not cited:
        return []
    notes = {
        token.meta["id"]: tokens[index : block_end(tokens, index) + 1]
        for index, token in enumerate(tokens)
        if token.type == "footnote_open"
    }
    while more := {number for note in cited for number in _cited(notes[note])} - cited:
        cited |= more
    kept = [token for number in sorted(cited) for token in notes[number]]
    return [Token("footnote_block_open", "", 1), *kept, Token("footnote_block_close", "", -1)]
