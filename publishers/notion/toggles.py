"""Lowers `<details>` to a toggle. Its tags may lie in different blocks, so each first leaves a marker among them."""

from publishers.notion.document import Block, TextRun

# By tag, and whether it is the end tag, the type of the marker.
MARKERS = {("details", False): "<details>", ("summary", True): "</summary>", ("details", True): "</details>"}


def nest_toggles(blocks: list[Block]) -> list[Block]:
    """Replace the markers with toggles that hold the blocks between them. One that is not closed holds the rest."""
    opened = [Block("page")]
    for block in blocks:
        if block.type == "<details>":
            opened.append(Block("toggle", [TextRun("Details")], anchors=block.anchors))  # as a browser names it
            opened[-1].place = block.place
            opened[-2].children.append(opened[-1])
        elif block.type not in MARKERS.values():
            opened[-1].children.append(block)
        elif len(opened) > 1 and block.type == "</details>":
            opened.pop()
        elif len(opened) > 1 and (content := opened[-1].children) and _is_title(content[0]):
            title = content.pop(0)
            opened[-1].text = title.text
            opened[-1].anchors += title.anchors
    return opened[0].children


def _is_title(block: Block) -> bool:
    return block.type.startswith(("paragraph", "heading")) and not block.children and not block.origin
