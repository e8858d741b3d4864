"""What the log keeps of a Notion destination: ids and fingerprints."""

from collections.abc import Iterator

from msgspec import Struct

from compiler.engine.hashing import digest
from publishers.log.live import Live
from publishers.notion.comparing.nodes import Node

# Kinds of entity. A page is named by its key: its source path or, for a folder, the folder's path and a slash.
SENT, UPLOAD, DATABASE, PROVENANCE = "notion-page", "upload", "database", "provenance"
LABEL = "notion-label"  # a tag's or a listed property's name that the database's schema may have; see `columns.label`

Line = tuple[int, str, str, str, str, str]  # a block's depth, shape, look, detail, id and origin


class Sent(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str = ""  # empty in the intent to create the page
    parent: str = ""  # the id of a page or of a data source
    version: str = ""  # a digest of all that it shows; empty while some of that is still to be sent
    columns: dict[str, str] = {}  # a fingerprint of each that has a value
    anchors: dict[str, str] = {}  # by `anchor_key`, the id of each block that a link names; empty for the page's top
    blocks: str = ""  # the names of its stretches, with spaces between


class Database(Struct, frozen=True):
    id: str
    source: str  # the id of its data source, which holds the rows
    schema: str  # a digest of the columns that wikic gave it


def anchor_key(anchor: str) -> str:
    """A heading's id is its text, which the log must not hold."""
    return digest(anchor)[:8]


def blocks_kind(page_id: str) -> str:
    return f"blocks {page_id}"


def stretches(nodes: list[Node]) -> dict[str, list[Line]]:
    """A page's blocks, cut where their own content says, so that an edit changes one short stretch of the log."""
    found: dict[str, list[Line]] = {}
    lines: list[Line] = []
    for line in [*_lines(nodes, 0), None]:
        lines += [line] if line else []
        if lines and (line is None or line[2][0] in "01"):
            name = digest(lines)[:6]
            while name in found:
                name = digest(name, len(found))[:6]
            found[name], lines = lines, []
    return found


def logged_nodes(live: Live, sent: Sent) -> list[Node]:
    """None of them, if the log lacks any."""
    stored = live.known(blocks_kind(sent.id), list[Line])
    if not stored.keys() >= set(sent.blocks.split()):
        return []
    levels: list[list[Node]] = [[]]
    for name in sent.blocks.split():
        for depth, *fields in stored[name]:
            node = Node(*fields)  # type: ignore[arg-type]
            levels[depth].append(node)
            levels[depth + 1 :] = [node.children]
    return levels[0]


def _lines(nodes: list[Node], depth: int) -> Iterator[Line]:
    for node in nodes:
        yield depth, node.shape, node.look, node.detail, node.id, node.origin
        yield from _lines(node.children, depth + 1)
