"""The model of a page as Notion should show it: blocks and columns, whose links and files are still named by path."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from compiler.document.page import Note, Piece, Property
from compiler.engine.hashing import digest
from compiler.link.catalog import PageMeta
from compiler.link.embeds import ExpandedPage
from compiler.models.stage import Description
from compiler.problems import Reporting

NotionLayout = Literal["tree", "database"]

TITLE = "title"  # the key of a page's title among its columns, whatever a database calls it
SUMMARY_ORIGIN = "/summary"
RESULT_ORIGIN = "/result"  # of a query


def property_origin(name: str) -> str:
    """Return the `origin` of the block that shows a front matter property."""
    return f"/property/{name}"


class TextRun(Struct, frozen=True, omit_defaults=True, gc=False):
    """A piece of text that has one style and at most one link."""

    text: str
    styles: tuple[str, ...] = ()  # sorted, and spelled as Notion spells them
    color: str = "default"
    url: str = ""
    page: str = ""  # the source path of the page that it leads to, or a folder's path and a slash
    anchor: str = ""
    is_math: bool = False


class Place(NamedTuple):
    """The lines of a note that a block came from, counted from 1."""

    path: str
    first: int
    last: int


class Block(Struct, omit_defaults=True):
    """One of Notion's blocks, with the blocks inside it."""

    type: str
    text: list[TextRun] = []  # the caption, for a block that has no text of its own
    options: dict[str, Any] = {}  # the other fields, as Notion takes them
    children: list["Block"] = []
    cells: list[list[TextRun]] = []
    file: str = ""  # the source path of the file to upload
    anchors: list[str] = []  # the heading ids and block ids that lie in this block
    origin: str = ""  # what may turn private: an embedded note's path, a `property_origin`, or one of the two above
    line: int = 0  # in the page's own note; 0 if it is that of the block around it
    place: Place | None = None  # in whichever note has its text, for `wikic pull`


class Column(Struct, frozen=True, array_like=True):
    """The value of a page's property. Each run of a `multi_select` is an option, and a `date` has one run."""

    type: Literal["title", "rich_text", "multi_select", "date"]
    runs: list[TextRun]


class PageManifest(Struct, frozen=True, array_like=True, gc=False):
    """A summary of a lowered page, which tells whether the page must be sent without loading it."""

    title: str
    digest: str  # of its blocks and columns
    links: list[tuple[str, str]] = []  # each a page and an anchor
    files: list[str] = []
    labels: list[str] = []  # the `label` of each column and tag that it needs in the database's schema


class LoweredPage(Reporting):
    """A page's columns and blocks, cut to Notion's limits."""

    manifest: PageManifest
    columns: dict[str, Column]
    blocks: list[Block] = []


def walk_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield each block, followed by all the blocks inside it."""
    for block in blocks:
        yield block
        yield from walk_blocks(block.children)


def runs_in(blocks: Iterable[Block]) -> Iterator[TextRun]:
    """Yield each text run in these blocks, at any depth."""
    return (run for block in walk_blocks(blocks) for runs in (block.text, *block.cells) for run in runs)


class LoweringInput(Struct):
    """Everything that lowering one page reads."""

    page: ExpandedPage
    notes: dict[str, Note]  # the page and those that it embeds, by path
    meta: PageMeta
    opens_with_title: bool
    description: Description
    properties: list[Property]
    cover: Piece | None


def paths_in(page: ExpandedPage) -> Iterator[str]:
    """Yield the source path of a page, and that of each note which it embeds at any depth."""
    yield page.path
    for embed in page.embeds.values():
        yield from paths_in(embed)


# The columns of the database layout.
NAME, PATH, TAGS, DATE, SUMMARY = "Name", "Path", "Tags", "Date", "Summary"
_FIXED = {NAME: "title", PATH: "rich_text", TAGS: "multi_select", DATE: "date", SUMMARY: "rich_text"}


def column_for(name: str) -> str:
    """Return the name of the column that shows a front matter key."""
    is_taken = name.capitalize() in _FIXED or name.lower() == "title"
    return f"{name} (front matter)" if is_taken else name


def front_matter_key(column: str) -> str:
    """Return the front matter key that a column shows."""
    return column.removesuffix(" (front matter)")


def marker_column(project: str) -> str:
    """Return the name of the empty column that tells this project's database from any other."""
    return f"wikic {project}"


def label(column: str, option: str = "") -> str:
    """Return the digest that stands for a column, or one of its options, in the log. The log must hold no names."""
    return digest(column, option.lower())[:12]


def is_listed(column: str) -> bool:
    """Tell whether a column shows a key from `content.properties`, and so is not in every database."""
    return column not in _FIXED and column != TITLE


def schema(project: str, front_matter_keys: Iterable[str]) -> dict[str, str]:
    """Return the type of each column that the database needs, by the column's name."""
    return _FIXED | dict.fromkeys([*map(column_for, front_matter_keys), marker_column(project)], "rich_text")
