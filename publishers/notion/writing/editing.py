"""Carries out edits to blocks, in as few requests as Notion's limits allow."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from publishers.notion.comparing.comparison import Edit
from publishers.notion.comparing.nodes import Node, descend
from publishers.notion.connection import Connection
from publishers.notion.limits import MAX_ITEMS, MAX_REQUEST_BLOCKS, MAX_REQUEST_BYTES, MAX_REQUEST_LEVELS
from publishers.notion.wire import Json, bare, dashed
from publishers.notion.writing.uploads import Uploads

_WRAPPING_BYTES = 120  # the most that a block's type, its upload's id and its list of children add to its fields


class Load(NamedTuple):
    blocks: int = 0
    size: int = 0

    def plus(self, other: "Load") -> "Load":
        return Load(self.blocks + other.blocks, self.size + other.size)

    @property
    def fits(self) -> bool:
        return self.blocks <= MAX_REQUEST_BLOCKS and self.size <= MAX_REQUEST_BYTES


def load(nodes: list[Node]) -> Load:
    sizes = [len(msgspec.json.encode(node.fields)) + _WRAPPING_BYTES for node in descend(nodes)]
    return Load(len(sizes), sum(sizes))


def nest_within(nodes: list[Node], levels: int) -> bool:
    return not nodes or (
        levels > 0 and len(nodes) <= MAX_ITEMS and all(nest_within(node.children, levels - 1) for node in nodes)
    )


class Editor:
    def __init__(self, notion: Connection, uploads: Uploads) -> None:
        self._notion, self._uploads = notion, uploads

    def apply(self, edits: list[Edit], page_id: str) -> list[Node]:
        """Deletions come last, so that a block that only moves is never missing. Returns the rescued sub-pages."""
        rescued = []
        for edit in sorted(edits, key=lambda edit: not edit.new):
            if edit.old is None:
                self._insert(edit.parent, edit.new, _after(edit.after))
            elif edit.new:
                fields = self._fields(edit.new[0])
                fields.pop("table_width", None)
                self._notion.write("PATCH", f"blocks/{edit.old.id}", {edit.new[0].type: fields})
            else:
                rescued += self.rescue([edit.old], page_id)
                self._notion.write("DELETE", f"blocks/{edit.old.id}")
        return rescued

    def rescue(self, doomed: list[Node], page_id: str) -> list[Node]:
        """A sub-page would go to the trash with whatever holds it, so it is moved out first."""
        pages = [node for node in descend(doomed) if node.type == "child_page"]
        for page in pages:
            self._notion.write("POST", f"pages/{page.id}/move", {"parent": {"page_id": dashed(page_id)}})
        return pages

    def payload(self, node: Node, children: list[Node]) -> Json:
        inside = {"children": [self.payload(child, child.children) for child in children]} if children else {}
        return {"type": node.type, node.type: self._fields(node) | inside}

    def _fields(self, node: Node) -> Json:
        return node.fields | ({"file_upload": {"id": self._uploads.id_for(node.file)}} if node.file else {})

    def _insert(self, parent: str, nodes: list[Node], position: Json) -> None:
        for batch in _batches(nodes):
            children = [self.payload(node, node.children[:sent]) for node, sent in batch]
            reply = self._notion.write("PATCH", f"blocks/{parent}/children", {"children": children} | position)
            for (node, _), made in zip(batch, reply["results"], strict=False):  # later siblings may follow
                node.id = bare(made["id"])
            position = position and _after(batch[-1][0].id)
            for node, sent in batch:
                self._insert(node.id, node.children[sent:], {})


def _after(block_id: str) -> Json:
    return {
        "position": {"type": "after_block", "after_block": {"id": dashed(block_id)}} if block_id else {"type": "start"}
    }


def _batches(nodes: list[Node]) -> Iterator[list[tuple[Node, int]]]:
    """Each block comes with how many of its children go in the same request.

    A block that is too deep or too large goes alone, and its children follow: the reply has its id, so nothing need
    be read. A table cannot be made without a row.
    """
    batch: list[tuple[Node, int]] = []
    total = Load()
    for node in nodes:
        sent, cost = len(node.children), load([node])
        if not (cost.fits and nest_within([node], MAX_REQUEST_LEVELS)):
            sent = int(node.type == "table")
            cost = load([Node("", "", fields=node.fields, children=node.children[:sent])])
        if batch and (len(batch) == MAX_ITEMS or not total.plus(cost).fits):
            yield batch
            batch, total = [], Load()
        batch.append((node, sent))
        total = total.plus(cost)
    if batch:
        yield batch
