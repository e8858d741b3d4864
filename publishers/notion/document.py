"""A page as Notion should show it, with its links and files still named by path."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from compiler.problems import Reporting

TITLE = "title"  # the key of a page's title among its columns, whatever a database calls it
SUMMARY_ORIGIN = "/summary"


def property_origin(name: str) -> str:
    return f"/property/{name}"


class Run(Struct, frozen=True, omit_defaults=True, gc=False):
    text: str
    styles: tuple[str, ...] = ()  # Notion's names for them, sorted
    color: str = "default"
    url: str = ""
    page: str = ""  # the source path of the page that it leads to, or a folder's path and a slash
    anchor: str = ""
    is_math: bool = False


class Block(Struct, omit_defaults=True):
    type: str
    text: list[Run] = []  # the caption, for a block that has no text of its own
    options: dict[str, Any] = {}  # the other fields, as Notion takes them
    children: list["Block"] = []
    cells: list[list[Run]] = []
    file: str = ""  # the source path of the file to upload
    anchors: list[str] = []  # the ids of the page that links may name, and that lie in this block
    origin: str = ""  # what may turn private: the path of an embedded note, `SUMMARY_ORIGIN` or a `property_origin`


class Column(Struct, frozen=True, array_like=True):
    """A property of a page. Each run of a `multi_select` is an option, and the one run of a `date` is the day."""

    type: Literal["title", "rich_text", "multi_select", "date"]
    runs: list[Run]


class Brief(Struct, frozen=True, array_like=True, gc=False):
    """What tells whether a document must be sent, without loading it."""

    title: str
    digest: str
    links: list[tuple[str, str]] = []  # each a page and an anchor
    files: list[str] = []
    labels: list[str] = []  # of the columns and options that it needs in the schema


class Document(Reporting):
    brief: Brief
    columns: dict[str, Column]
    blocks: list[Block] = []


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from walk(block.children)


def runs_in(blocks: Iterable[Block]) -> Iterator[Run]:
    return (run for block in walk(blocks) for runs in (block.text, *block.cells) for run in runs)
