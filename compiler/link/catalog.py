"""Gives each page its address, title and dates: all that can be said of it before any link is followed.

Each page has candidates for its address, each with a rank. Which page gets an address that several could have depends
on the pages alone, never on the order in which they are built.
"""

import posixpath
from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.database import EVERYTHING, Index, IndexSpec, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import MOVED, address_of, folders_of, spare_address
from compiler.link.arrangement import Arrangement, arrange
from compiler.link.candidates import ALIASES, FOLDER_PAGES, Candidates, Rank, candidates_of
from compiler.link.folders import BY_FOLDER, BY_PAGE, FOLDER, Folder, Occupant, describe_folders
from compiler.markdown.stage import Pages
from compiler.problems import Problem, Reporting
from compiler.source.history import History
from compiler.source.layouts.layout import Archive, FolderSettings
from compiler.source.stage import ORDERED, Sources


class Route(Reporting, gc=False, omit_defaults=True):
    """The address that a page got."""

    address: str
    redirects: tuple[str, ...] = ()  # the other addresses that lead to this page


class PageMeta(Struct, frozen=True, array_like=True, gc=False):
    """How a page appears in other places. Editing its prose leaves this as it is."""

    title: str
    address: str
    tags: tuple[str, ...]
    created: str  # an ISO date, a date and time, or empty
    updated: str
    unlisted: bool = False


class Placing(Struct, frozen=True, array_like=True, gc=False):
    """What the navigation needs of a page."""

    address: str
    label: str
    order: float | None
    created: str  # as its front matter says
    id: str
    archives: tuple[Archive, ...]


CONTENDERS: IndexSpec[Candidates, Rank] = IndexSpec("address", Rank, lambda _, candidates: candidates.ranks)
FOLDERS: IndexSpec[Candidates, str] = IndexSpec(
    "folder", str, lambda path, page: {} if page.unlisted else {address_of(each): each for each in folders_of(path)}
)
INDEX_PAGES: IndexSpec[Candidates, Rank] = IndexSpec(
    "index pages",
    Rank,
    lambda path, page: {} if page.index_rank is None else {posixpath.dirname(path): page.index_rank},
)
RESPELT: IndexSpec[Route, bool] = IndexSpec(
    "respelt",
    bool,
    lambda _, route: {EVERYTHING: True} if any(old.startswith(MOVED) for old in route.redirects) else {},
)
ADDRESSES: IndexSpec[Route, str] = IndexSpec("all", str, lambda _, route: {EVERYTHING: route.address})
REDIRECTED: IndexSpec[Route, bool] = IndexSpec(
    "redirected", bool, lambda _, route: {EVERYTHING: True} if route.redirects else {}
)
UNLISTED: IndexSpec[PageMeta, bool] = IndexSpec(
    "unlisted", bool, lambda path, meta: {EVERYTHING: True, path: True} if meta.unlisted else {}
)
TITLE: IndexSpec[PageMeta, str] = IndexSpec("title", str, lambda path, meta: {path: meta.title})

CANDIDATES = Step("claim", Candidates, CONTENDERS, FOLDERS, INDEX_PAGES)
ROUTE = Step("address", Route, ADDRESSES, REDIRECTED, RESPELT)
META = Step("card", PageMeta, UNLISTED, TITLE)


class Catalog(Struct, frozen=True):
    """The route and the metadata of each page, by its source path."""

    contenders: Index[Rank]  # by address, the pages that have it among their candidates
    arrangement: Arrangement
    folders: Table[dict[str, Folder]]  # by the address that their names give, and then by path
    routes: Table[Route]
    meta: Table[PageMeta]
    listed: list[str]  # the pages that lists, feeds, the graph and search may name
    placing: Callable[[str], Placing]
    has_orders: bool  # some page's front matter gives it an order
    history: History

    def listed_paths(self) -> list[str]:
        """Return `listed` to a running step, which then depends on it."""
        return self.meta.keys_outside(UNLISTED, EVERYTHING)

    def is_unlisted(self, path: str) -> bool:
        """Return whether a page is unlisted, without depending on anything else about it."""
        return bool(self.meta.index(UNLISTED)[path])

    def title(self, path: str) -> str:
        """Return a page's title, without depending on its dates or its tags."""
        return self.meta.index(TITLE)[path][path]

    def folder(self, path: str) -> Folder:
        """Return a folder that holds a listed page, or the content folder for an empty path."""
        return next(iter(self.folders.index(BY_FOLDER)[path].values()))

    def listing_for(self, path: str) -> str:
        """Return the address of the listing of the folder that a page stands for, or nothing."""
        return next(iter(self.folders.index(BY_PAGE)[path].values()), "")

    def page_at(self, address: str) -> str | None:
        """Return the page whose own address this is, in any letter case."""
        path = _holder(self.contenders, self.routes, address.casefold())
        return path if path and self.routes[path].address.casefold() == address.casefold() else None

    def is_free(self, address: str) -> bool:
        """Return whether no page, redirect or listing of a folder is at an address, in any letter case."""
        key = address.casefold()
        return not (self.contenders[key] or self.folders.get(key) or key in self.arrangement.redirects.get())

    def has_respelt_pages(self) -> bool:
        """Return whether some page has a redirect below `MOVED`."""
        return bool(self.routes.index(RESPELT)[EVERYTHING])

    def addresses(self) -> dict[str, str]:
        """Return the address of every page, by its source path."""
        return self.routes.index(ADDRESSES)[EVERYTHING]

    def redirected(self) -> list[str]:
        """Return the pages that other addresses lead to."""
        return list(self.routes.index(REDIRECTED)[EVERYTHING])


def catalog_pages(engine: Engine, sources: Sources, pages: Pages, history: History) -> Catalog:
    """Give each page and folder its address, and gather what other pages show of it."""
    arrangement = arrange(engine, sources, pages)

    def gather(path: str) -> Candidates:
        if sources.is_generated(path):
            return Candidates({address_of(path.rpartition(".")[0]): Rank.GENERATED}, {})
        conventions = arrangement.conventions.get()
        heading = pages.brief(path).title if "title" in conventions.keys else ""
        candidates = candidates_of(path, sources.front_matter[path], conventions, heading)
        return replace(candidates, unlisted=sources.is_unlisted(path))

    candidates = engine.derive(CANDIDATES, pages.paths, gather)
    routes = engine.derive(ROUTE, pages.paths, partial(_route, candidates, arrangement))
    meta = engine.derive(META, pages.paths, partial(_page_meta, sources, pages, history, arrangement, routes))
    addresses = sorted({"", *candidates.index(FOLDERS).keys()})
    folders = engine.derive(FOLDER, addresses, partial(_folders, arrangement, candidates, routes, meta))
    listed, placing = meta.keys_outside(UNLISTED, EVERYTHING), partial(_placing, sources, arrangement, meta)
    has_orders = bool(sources.front_matter.index(ORDERED)[EVERYTHING])
    return Catalog(
        candidates.index(CONTENDERS), arrangement, folders, routes, meta, listed, placing, has_orders, history
    )


def winner(contenders: dict[str, Rank]) -> str:
    """Return the page that gets an address."""
    return min(contenders, key=contenders.__getitem__)  # an index is sorted, so the first path wins a tie


def _holder(contenders: Index[Rank], routes: Table[Route], key: str) -> str | None:
    """Return the page that is at an address, or that the address redirects to."""
    if not (rivals := contenders[key]):
        return None
    route = routes[path := winner(rivals)]
    return path if key in map(str.casefold, (route.address, *route.redirects)) else None


def _route(all_candidates: Table[Candidates], arrangement: Arrangement, path: str) -> Route:
    candidates, contenders = all_candidates[path], all_candidates.index(CONTENDERS)
    won, problems = [], []
    for address, rank in candidates.ranks.items():
        holder = winner(rivals := contenders[address])
        # A nickname says nothing of where a page was, so pages in different folders may well share one.
        is_shared = rivals[holder] is Rank.NICKNAME and posixpath.dirname(holder) != posixpath.dirname(path)
        if holder == path:
            won.append(address)
        elif rank <= Rank.NAME or (rank in ALIASES and not is_shared):
            outcome = "this alias does not redirect" if rank in ALIASES else "this page gets another"
            message = f"{holder} has the address /{address}, so {outcome}"
            line, is_fault = candidates.lines.get(address, 1), rank is not Rank.NICKNAME  # links still find a nickname
            problems.append(Problem("address-clash", message, line, severity="warning" if is_fault else "notice"))
    own = next((address for address in won if candidates.ranks[address] not in ALIASES), None)
    if own is None:
        own = spare_address(address_of(posixpath.splitext(path)[0]), path)

    def redirects(address: str) -> bool:
        rank = candidates.ranks[address]
        if address == own or (candidates.unlisted and rank not in ALIASES) or address in arrangement.redirects.get():
            return False
        is_folder = not address or all_candidates.index(FOLDERS)[address]
        return rank is Rank.FORMER or not is_folder

    spelt = [candidates.spellings.get(address, address) for address in (own, *filter(redirects, won))]
    moved = [MOVED + address.casefold() for address in spelt if address != address.casefold() and address[-1] == "/"]
    return Route(spelt[0], (*spelt[1:], *moved), problems=problems)


def _page_meta(
    sources: Sources, pages: Pages, history: History, arrangement: Arrangement, routes: Table[Route], path: str
) -> PageMeta:
    metadata, brief, git = sources.front_matter[path].metadata, pages.brief(path), history.dates(path)
    return PageMeta(
        title=metadata.title or brief.title or arrangement.labels.get().get(path) or _named(pages, arrangement, path),
        address=routes[path].address,
        tags=brief.tags,
        created=metadata.created or (git.created if git else ""),
        updated=metadata.updated or metadata.created or (git.updated if git else ""),
        unlisted=sources.is_unlisted(path),
    )


def _named(pages: Pages, arrangement: Arrangement, path: str) -> str:
    """Return the title that a page has by its file's name."""
    folder, _, name = path.rpartition(".")[0].rpartition("/")
    if name.lower() in FOLDER_PAGES:
        name = posixpath.basename(folder) or "Home"
    return name.replace("-", " ") if pages.dialect.hyphens_for_spaces else arrangement.conventions.get().title(name)


def _placing(sources: Sources, arrangement: Arrangement, meta: Table[PageMeta], path: str) -> Placing:
    conventions, front_matter, page = arrangement.conventions.get(), sources.front_matter[path], meta[path]
    fields, metadata = front_matter.tool_fields, front_matter.metadata
    label = fields.get(conventions.label_key) or page.title
    date = conventions.sort_date(metadata.created, metadata.updated)
    archives = conventions.archives(path, fields)
    return Placing(page.address, label, metadata.order, date, conventions.page_id(path, fields), archives)


def _folders(
    arrangement: Arrangement,
    candidates: Table[Candidates],
    routes: Table[Route],
    meta: Table[PageMeta],
    address: str,
) -> dict[str, Folder]:
    def occupant(key: str) -> Occupant | None:
        path = _holder(candidates.index(CONTENDERS), routes, key)
        if path and routes[path].address.casefold() == key and not meta[path].unlisted:
            return Occupant(path, routes[path].address)
        return Occupant() if path or key in arrangement.redirects.get() else None

    def index_page(folder: str) -> Occupant | None:
        path = winner(rivals) if (rivals := candidates.index(INDEX_PAGES)[folder]) else None
        return Occupant(path, meta[path].address, meta[path].title) if path else None

    def title(folder: str, of_index: str) -> str:
        given = arrangement.folders.get().get(folder, FolderSettings()).title
        return given or of_index or arrangement.conventions.get().title(posixpath.basename(folder))

    paths = set(candidates.index(FOLDERS)[address].values()) if address else {""}
    return describe_folders(address, paths, occupant, index_page, title)
