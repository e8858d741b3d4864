"""Blocks and properties in the JSON of Notion's API, and the hashes by which two of them are compared.

Each hash comes out the same for the JSON that wikic sends and for the JSON that Notion returns for it.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import groupby
from typing import Any

from compiler.engine.hashing import digest
from publishers.notion.document import TAGS, TITLE, Block, Column, TextRun, is_listed, label
from publishers.notion.limits import MEDIA_BLOCKS, split_runs

Json = dict[str, Any]
UrlOf = Callable[[TextRun], str]  # returns the URL that a run links to, or ""

MARKER = "marker"  # the type key of the paragraph that names a page's project and source path
SUBPAGES = ("child_page", "child_database")
_CAPTIONED = (*MEDIA_BLOCKS, "embed")

_MARKER_TEXT = re.compile(r"wikic · ([0-9a-f]+) · (.+)", re.DOTALL)
_WITHOUT_TEXT = ("divider", "equation", "table", "table_row")
STYLES = ("bold", "code", "italic", "strikethrough", "underline")
OPTIONS = ("checked", "color", "expression", "has_column_header", "language")


def bare_id(notion_id: str) -> str:
    """Return an id without its dashes, which is how wikic stores and compares ids."""
    return notion_id.replace("-", "")


def dashed_ids(text: str) -> str:
    """Return the text with each id in it spelled with dashes, as Notion spells ids."""
    return re.sub(r"\b(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})\b", r"\1-\2-\3-\4-\5", text)


def page_url(page_id: str, block_id: str = "") -> str:
    """Return the URL of a page, or of a block on it."""
    return f"https://app.notion.com/p/{page_id}" + (f"#{block_id}" if block_id else "")


def marker(project: str, key: str) -> Block:
    """Return the gray paragraph that ends each page of a tree, by which the page is recognised without the log."""
    return Block("paragraph", split_runs([TextRun(f"wikic · {project} · {key}")])[0], {"color": "gray"})


def read_marker(kind: str, fields: Json) -> tuple[str, str] | None:
    """Return the project and the page key that a marker names, or None if the block is no marker."""
    is_gray = kind == "paragraph" and fields.get("color") == "gray"
    match = _MARKER_TEXT.fullmatch(plain_text(fields["rich_text"])) if is_gray else None
    return (match[1], match[2]) if match else None


def block_fields(block: Block, url_of: UrlOf) -> Json:
    """Return a block's fields as JSON. Defaults are spelled out, since an update keeps what it is not sent."""
    if block.type == "table_row":
        return {"cells": [_rich_text(cell, url_of) for cell in block.cells]}
    if block.type in _WITHOUT_TEXT:
        return dict(block.options)
    text = _rich_text(block.text, url_of)
    if block.type in _CAPTIONED:
        return {"caption": text} | block.options
    defaults: Json = {"caption": []} if block.type == "code" else {"color": "default"}
    return {"rich_text": text} | defaults | block.options


def column_value(column: Column, url_of: UrlOf) -> Json:
    """Return a column's value as the JSON of a page property."""
    if column.type == "multi_select":
        return {column.type: [{"name": run.text} for run in column.runs]}
    if column.type == "date":
        return {column.type: {"start": column.runs[0].text} if column.runs else None}
    return {column.type: _rich_text(column.runs, url_of)}


def _rich_text(runs: list[TextRun], url_of: UrlOf) -> list[Json]:
    return [_rich_text_item(run, url_of(run)) for run in runs]


def _rich_text_item(run: TextRun, url: str) -> Json:
    item: Json
    if run.is_math:
        item = {"equation": {"expression": run.text}}
    elif url:
        item = {"text": {"content": run.text, "link": {"url": url}}}
    else:
        item = {"text": {"content": run.text}}
    annotations: Json = dict.fromkeys(run.styles, True)
    if run.color != "default":
        annotations["color"] = run.color
    if annotations:
        item["annotations"] = annotations
    return item


def plain_text(items: list[Json]) -> str:
    """Return the text of a rich text list, without its styles and links."""
    return "".join(map(_content, items))


def rich_texts(fields: Json) -> list[list[Json]]:
    """Return each rich text list in a block's fields."""
    return [fields.get("rich_text") or [], fields.get("caption") or [], *fields.get("cells", ())]


def urls_in(fields: Json) -> list[str]:
    """Return the target of each link in a block's text."""
    return [url for items in rich_texts(fields) for url, _ in groupby(map(item_url, items)) if url]


def is_synced_copy(kind: str, fields: Json) -> bool:
    """Tell whether a block only mirrors blocks that lie elsewhere, perhaps out of the integration's reach."""
    return kind == "synced_block" and bool(fields.get("synced_from"))


def type_key(kind: str, fields: Json) -> str:
    """Return a key that two blocks share if one can be updated into the other."""
    variety = "-url" if fields.get("external") else fields.get("table_width", "")
    return MARKER if read_marker(kind, fields) else f"{kind}{variety}"


def content_hash(kind: str, fields: Json) -> str:
    """Hash the parts of a block that Notion returns exactly as they were sent. Children are left out."""
    options = [(name, fields[name]) for name in OPTIONS if fields.get(name) not in (None, False, "default")]
    return digest(type_key(kind, fields), options, [_merged(items) for items in rich_texts(fields)])[:10]


def link_hash(fields: Json, file_digest: str = "") -> str:
    """Hash the parts of a block that Notion may respell or hide: its URLs, its icon and its file's content."""
    urls = urls_in(fields)
    source, icon = fields.get("external") or fields, fields.get("icon") or {}
    others = [source.get("url"), icon.get("emoji"), file_digest, fields.get("name")]
    return digest(*urls, *filter(None, others))[:10] if urls or any(others) else ""


def column_hash(value: Json) -> str:
    """Hash a property's value, or return "" if it has none."""
    if options := value.get("multi_select"):
        return digest(sorted(option["name"].lower() for option in options))[:10]
    if date := value.get("date"):
        return digest(date["start"], date.get("end"))[:10]
    items = value.get("title") or value.get("rich_text")
    return digest(_merged(items))[:10] if items else ""


def _content(item: Json) -> str:
    if "text" in item:
        return str(item["text"]["content"])
    return str(item["equation"]["expression"] if "equation" in item else item.get("plain_text", ""))


def item_url(item: Json) -> str:
    """Return the URL that an item of rich text links to, or ""."""
    return str(((item.get("text") or {}).get("link") or {}).get("url", ""))


def _merged(items: list[Json]) -> list[tuple[object, str]]:
    """Return each run's style and text, with neighbours of one style joined as Notion joins them."""

    def style(item: Json) -> object:
        annotations = item.get("annotations", {})
        styles = [name for name in STYLES if annotations.get(name)]
        return "equation" in item, styles, annotations.get("color", "default"), url_identity(item_url(item))

    return [(key, plain_text(list(run))) for key, run in groupby(filter(_content, items), style)]


def url_identity(url: str) -> list[str] | str:
    """Return what stays of a URL however it is respelled: the ids in it, or else its letters and digits."""
    ids = re.findall(r"[0-9a-f]{32}", url)
    return ids or re.sub(r"%[0-9a-f]{2}|[^0-9a-z]", "", url.lower())


def labels_on(row: Json, columns: Container[str]) -> set[str]:
    """Return the `label` of each listed property and each tag that a row has in these columns."""
    values = {name: value for name, value in values_of(row) if name in columns and value.get(value["type"])}
    tags = values.get(TAGS, {}).get("multi_select", ())
    return {*map(label, filter(is_listed, values)), *(label(TAGS, tag["name"]) for tag in tags)}


def values_of(page: Json) -> Iterator[tuple[str, Json]]:
    """Yield the name and value of each property of a page. The title is named `TITLE` in both layouts."""
    for name, value in page["properties"].items():
        yield TITLE if value["type"] == "title" else name, value


class HumanEdit(Enum):
    """What a person did to a block in Notion."""

    ADDED = "added"
    EDITED = "edited"
    MOVED = "moved"
    REMOVED = "removed"


@dataclass(eq=False)
class BlockNode:
    """A block as the diff sees it: one that is wanted, one that the log remembers, or one read from Notion."""

    type_key: str
    content_hash: str
    link_hash: str = ""
    id: str = ""  # Notion returns ids only for the outermost blocks of a write; the others get theirs when listed
    origin: str = ""  # see `Block.origin`
    children: list["BlockNode"] = field(default_factory=list)
    # The log keeps none of the fields below.
    type: str = ""
    fields: Json = field(default_factory=dict)
    file: str = ""
    line: int = 0  # see `Block.line`
    refused: dict[str, str] = field(default_factory=dict)  # if it is a stand-in, the `Refusals` that led to it
    anchors: Sequence[str] = ()  # the anchors in a wanted block that some link names
    human_edit: HumanEdit | None = None
    as_edited: "BlockNode | None" = None  # how it reads now; the node itself stays what wikic last wrote
    has_children: bool = False  # as Notion reports it, before they are read
    is_unlogged: bool = False  # wikic wrote it, and the log does not say from what

    @classmethod
    def of(cls, kind: str, fields: Json, file_digest: str = "") -> "BlockNode":
        """Return the node for a block's type and JSON fields."""
        return cls(
            type_key(kind, fields), content_hash(kind, fields), link_hash(fields, file_digest), type=kind, fields=fields
        )

    @property
    def block_hash(self) -> str:
        """Return a hash of the block without its children."""
        return self.content_hash + self.link_hash

    @cached_property
    def tree_hash(self) -> str:
        """Return a hash of the block and all the blocks inside it."""
        return digest(self.block_hash, [child.tree_hash for child in self.children])

    @cached_property
    def text(self) -> str:
        """Return the block's text, without that of its children."""
        return " ".join(filter(None, [*map(plain_text, rich_texts(self.fields)), self.fields.get("expression")]))


def walk_nodes(nodes: Iterable[BlockNode]) -> Iterator[BlockNode]:
    """Yield each node, followed by all the nodes inside it."""
    for node in nodes:
        yield node
        yield from walk_nodes(node.children)
