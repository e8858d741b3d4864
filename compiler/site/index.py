"""Indexes each page's part in all that is site-wide, and emits the data that scripts load. Prose changes none of it."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from compiler.engine.database import EVERYTHING, Index, IndexSpec
from compiler.engine.hashing import shard_of
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import RESERVED, TAGS, folders_of, tag_address
from compiler.link.catalog import Catalog, PageMeta
from compiler.link.stage import Links
from compiler.models.stage import Enrichment
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.site.sharding import ShardCounts, page_id, shard_counts, split_stably
from compiler.source.dates import moment

MOST_BACKLINKS = 200  # on a page itself; with more, it links to a listing of them all
FOLDER_ROWS = "/"  # stands before a folder's path where that names a listing

_MOST_RECENT = 50
_SECONDS_BEFORE_1970 = 10**11  # more than any date has, so that times sort as text
_MOST_IN_ONE_LLMS_FILE = 400
_PAGES_PER_LLMS_PART = 90  # of several; a change to one page reads them all


class _Lists(Struct):
    llms_parts: list[list[str]]
    first_in_folder: list[str]


class PageLists(Struct, frozen=True):
    """What depends on the list of pages as a whole. A page reads only its own part, so a new page affects few."""

    llms_parts: Index[list[str]]  # by its first page, the pages that share a file of llms.txt
    first_in_folder: Index[bool]  # by the path of the first page of each folder


class Entry(Struct, array_like=True, gc=False):
    """All that the site-wide indexes need of one page."""

    meta: PageMeta
    description: str  # empty if it is only the page's opening, so that editing prose rewrites no listing
    links: list[str]  # the ids of the pages that it leads to
    backlinks_overflow: bool  # it has too many to show
    first_in_folder: bool
    titles_shard: str
    graph_shard: str
    sitemap_shard: str


class ListingRow(Struct, frozen=True, array_like=True, gc=False):
    """What one page puts in a listing: itself, or the folder that it is in."""

    listing: str  # the tag, or nothing
    title: str
    address: str  # or a folder's path
    is_folder: bool = False


class GraphNode(Struct, frozen=True, array_like=True, gc=False):
    """A page as the link graph's script reads it."""

    id: str
    title: str
    address: str
    folder: str
    links: list[str]


def _rows(path: str, entry: Entry) -> dict[str, ListingRow]:
    """Return a page's rows by listing. Only a folder's first page lists it in those above, to keep them small."""
    rows: dict[str, ListingRow] = {}
    meta = entry.meta
    folders = ["", *folders_of(path)] if entry.first_in_folder else [path.rpartition("/")[0]]
    child = (meta.title, meta.address, False)
    for folder in reversed(folders):
        rows[FOLDER_ROWS + folder] = ListingRow("", *child)
        child = ("", folder, True)
    for name in _with_parents(meta.tags):
        rows.setdefault(tag_address(name), ListingRow(name, meta.title, meta.address))
    return rows


def _with_parents(tags: tuple[str, ...]) -> list[str]:
    return [name for tag in tags for name in (*folders_of(tag), tag) if tag_address(name) != TAGS]


def _title(path: str, entry: Entry) -> dict[str, tuple[str, str, str, str]]:
    meta = entry.meta
    return {entry.titles_shard: (page_id(meta.address), meta.title, meta.address, path.rpartition("/")[0])}


def _node(path: str, entry: Entry) -> dict[str, GraphNode]:
    meta, folder = entry.meta, path.partition("/")[0] if "/" in path else ""
    return {entry.graph_shard: GraphNode(page_id(meta.address), meta.title, meta.address, folder, entry.links)}


def _time(_: str, entry: Entry) -> dict[str, bool]:
    """Return a key that sorts by time. Its shard keeps it from holding all pages where one commit brought them."""
    if not entry.meta.updated:
        return {}
    seconds = int(moment(entry.meta.updated).timestamp()) + _SECONDS_BEFORE_1970
    return {f"{seconds:012} {entry.sitemap_shard}": True}


LLMS_PARTS: IndexSpec[_Lists, list[str]] = IndexSpec(
    "llms parts", list[str], lambda _, lists: {part[0]: part for part in lists.llms_parts if part}
)
FIRST_IN_FOLDER: IndexSpec[_Lists, bool] = IndexSpec(
    "first in folder", bool, lambda _, lists: dict.fromkeys(lists.first_in_folder, True)
)

ROWS: IndexSpec[Entry, ListingRow] = IndexSpec("rows", ListingRow, _rows)
TAGGED: IndexSpec[Entry, bool] = IndexSpec(
    "tagged", bool, lambda _, entry: dict.fromkeys(_with_parents(entry.meta.tags), True)
)
TITLES: IndexSpec[Entry, tuple[str, str, str, str]] = IndexSpec("titles", tuple[str, str, str, str], _title)
NODES: IndexSpec[Entry, GraphNode] = IndexSpec("nodes", GraphNode, _node)
SITEMAP_ENTRIES: IndexSpec[Entry, tuple[str, str]] = IndexSpec(
    "sitemap", tuple[str, str], lambda _, entry: {entry.sitemap_shard: (entry.meta.address, entry.meta.updated[:10])}
)
TIMES: IndexSpec[Entry, bool] = IndexSpec("times", bool, _time)
DESCRIPTIONS: IndexSpec[Entry, str] = IndexSpec(
    "descriptions", str, lambda _, entry: {entry.meta.address: entry.description} if entry.description else {}
)
OVERFLOWING: IndexSpec[Entry, bool] = IndexSpec(
    "overflowing", bool, lambda _, entry: {EVERYTHING: True} if entry.backlinks_overflow else {}
)

TAG_NAMES: IndexSpec[list[str], list[str]] = IndexSpec("names", list[str], lambda _, names: {EVERYTHING: names})

PAGE_LISTS = Step("layout", _Lists, LLMS_PARTS, FIRST_IN_FOLDER)
INDEX = Step("index", Entry, ROWS, TAGGED, TITLES, NODES, SITEMAP_ENTRIES, TIMES, DESCRIPTIONS, OVERFLOWING)
TAG_LIST = Step("tags", list[str], TAG_NAMES)
DATA = emitting_step("data")


class SiteIndex(Struct, frozen=True):
    """The indexes over all pages that the site-wide files are made from."""

    counts: ShardCounts
    rows: Index[ListingRow]  # by a folder or the address of a tag
    titles: Index[tuple[str, str, str, str]]  # by shard, each page's id, title, address and folder
    nodes: Index[GraphNode]  # by shard
    sitemap: Index[tuple[str, str]]  # by shard, each page's address and the day on which it last changed
    overflowing: Index[bool]  # the pages that have too many backlinks to show
    tag_names: Index[list[str]]
    _times: Index[bool]
    _descriptions: Index[str]

    def descriptions(self, addresses: Iterable[str]) -> dict[str, str]:
        """Return, by address, what a listing says of those of these pages that have a summary or a `description`."""
        return {address: text for address in addresses for text in self._descriptions[address].values()}

    def latest(self) -> list[str]:
        """Return the pages that changed last, newest first."""
        paths: list[str] = []
        for time in reversed(self._times.keys()):
            if len(paths) >= _MOST_RECENT:
                break
            paths += self._times[time]
        return paths[:_MOST_RECENT]


def list_pages(engine: Engine, catalog: Catalog) -> PageLists:
    """Work out what depends on the list of pages as a whole."""
    lists = engine.derive(PAGE_LISTS, [EVERYTHING], lambda _: _lists(catalog))
    return PageLists(lists.index(LLMS_PARTS), lists.index(FIRST_IN_FOLDER))


def _lists(catalog: Catalog) -> _Lists:
    addresses = catalog.listed_paths()
    is_large = len(addresses) > _MOST_IN_ONE_LLMS_FILE
    return _Lists(
        llms_parts=split_stably(addresses, _PAGES_PER_LLMS_PART, str) if is_large else [addresses],
        first_in_folder=list({path.rpartition("/")[0]: path for path in reversed(addresses)}.values()),
    )


def index_site(engine: Engine, paths: list[str], links: Links, lists: PageLists, enrichment: Enrichment) -> SiteIndex:
    """Enter each page in the site-wide indexes."""
    counts = engine.input("shard counts", shard_counts(len(paths)))
    entries = engine.derive(
        INDEX, paths, lambda path: _entry(links, lists, enrichment, counts.get(), path), in_workers=True
    )
    tagged = entries.index(TAGGED)
    tags = engine.derive(TAG_LIST, [EVERYTHING], lambda _: tagged.keys())
    return SiteIndex(
        counts=counts.get(),
        rows=entries.index(ROWS),
        titles=entries.index(TITLES),
        nodes=entries.index(NODES),
        sitemap=entries.index(SITEMAP_ENTRIES),
        overflowing=entries.index(OVERFLOWING),
        tag_names=tags.index(TAG_NAMES),
        _times=entries.index(TIMES),
        _descriptions=entries.index(DESCRIPTIONS),
    )


def _entry(links: Links, lists: PageLists, enrichment: Enrichment, counts: ShardCounts, path: str) -> Entry:
    meta, description = links.catalog.meta[path], enrichment.descriptions[path]
    key = page_id(meta.address)
    return Entry(
        meta=meta,
        description="" if description.is_opening else description.labelled,
        links=sorted(map(page_id, links.listed_targets(path))),
        backlinks_overflow=links.backlinks.is_larger(path, MOST_BACKLINKS),
        first_in_folder=bool(lists.first_in_folder[path]),
        titles_shard=shard_of(key, counts.titles),
        graph_shard=shard_of(key, counts.graph),
        sitemap_shard=shard_of(key, counts.sitemap),
    )


def emit_data(output: Output, index: SiteIndex) -> None:
    """Emit the titles of search results, the link graph and the shard counts. Empty shards too, so no request fails."""
    counts = index.counts
    shards: dict[str, tuple[Index[Any], str]] = {
        f"{kind}/{shard}": (by_shard, str(shard))
        for kind, by_shard, count in (("graph", index.nodes, counts.graph), ("titles", index.titles, counts.titles))
        for shard in range(count)
    }

    def gather(name: str) -> tuple[str, bytes]:
        if name not in shards:
            return name, msgspec.json.encode(counts)
        by_shard, shard = shards[name]
        return name, msgspec.json.encode(list(by_shard[shard].values()))

    output.emit(DATA, sorted([*shards, "site"]), gather, _data_file, settings=counts)


def _data_file(_: ShardCounts, data: tuple[str, bytes]) -> SiteFiles:
    name, json = data
    return {f"{RESERVED}{name}.json": json}
