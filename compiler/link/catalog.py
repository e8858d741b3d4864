"""Gives each page its address, title and dates: all that can be said of it before any link is followed.

Each page has candidates for its address, each with a rank. Which page gets an address that several could have depends
on the pages alone, never on the order in which they are built.
"""

import posixpath
from enum import IntEnum
from functools import partial

from msgspec import Struct

from compiler.engine.database import EVERYTHING, Index, IndexSpec, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import address_of, folders_of, short_digest
from compiler.markdown.stage import Pages
from compiler.problems import Problem, Reporting
from compiler.source.formats import needs_link
from compiler.source.front_matter import FrontMatter
from compiler.source.stage import Sources


class Rank(IntEnum):
    """Why a page could have an address. The lowest rank wins."""

    PERMALINK = 0
    INDEX = 1
    EXACT_NAME = 2
    NAME = 3
    README = 4
    HOME = 5
    SPARE = 6  # by the page's name, when it would rather be elsewhere
    ALIAS = 7  # that is a path
    NICKNAME = 8  # an alias that is a plain name
    GENERATED = 9  # by the name of a page that wikic wrote, which gives way to all that people wrote


FOLDER_PAGES = {"index": Rank.INDEX, "_index": Rank.INDEX, "readme": Rank.README}
_ALIASES = (Rank.ALIAS, Rank.NICKNAME)


class Candidates(Struct, array_like=True, gc=False):
    """The addresses that one page could have."""

    ranks: dict[str, Rank]  # by address, the best first
    lines: dict[str, int]  # by address, where the front matter asks for it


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


CONTENDERS: IndexSpec[Candidates, Rank] = IndexSpec("address", Rank, lambda _, candidates: candidates.ranks)
FOLDERS: IndexSpec[Candidates, str] = IndexSpec(
    "folder", str, lambda path, _: {address_of(folder): folder for folder in folders_of(path)}
)
ADDRESSES: IndexSpec[Route, str] = IndexSpec("all", str, lambda _, route: {EVERYTHING: route.address})
REDIRECTED: IndexSpec[Route, bool] = IndexSpec(
    "redirected", bool, lambda _, route: {EVERYTHING: True} if route.redirects else {}
)
UNLISTED: IndexSpec[PageMeta, bool] = IndexSpec(
    "unlisted", bool, lambda _, meta: {EVERYTHING: True} if meta.unlisted else {}
)

CANDIDATES = Step("claim", Candidates, CONTENDERS, FOLDERS)
ROUTE = Step("address", Route, ADDRESSES, REDIRECTED)
META = Step("card", PageMeta, UNLISTED)


class Catalog(Struct, frozen=True):
    """The route and the metadata of each page, by its source path."""

    contenders: Index[Rank]  # by address, the pages that have it among their candidates
    folders: Index[str]  # by a folder's address, the pages below it, each with the folder's path
    routes: Table[Route]
    meta: Table[PageMeta]
    listed: list[str]  # the pages that lists, feeds, the graph and search may name

    def addresses(self) -> dict[str, str]:
        """Return the address of every page, by its source path."""
        return self.routes.index(ADDRESSES)[EVERYTHING]

    def redirected(self) -> list[str]:
        """Return the pages that other addresses lead to."""
        return list(self.routes.index(REDIRECTED)[EVERYTHING])


def catalog_pages(engine: Engine, sources: Sources, pages: Pages) -> Catalog:
    """Give each page its address, and gather what other pages show of it."""

    def gather(path: str) -> Candidates:
        return candidates_of(path, sources.front_matter[path], is_generated=sources.is_generated(path))

    candidates = engine.derive(CANDIDATES, pages.paths, gather)
    contenders, folders = candidates.index(CONTENDERS), candidates.index(FOLDERS)
    routes = engine.derive(ROUTE, pages.paths, lambda path: _route(path, candidates[path], contenders, folders))
    meta = engine.derive(META, pages.paths, partial(_page_meta, sources, pages, routes))
    return Catalog(contenders, folders, routes, meta, meta.keys_outside(UNLISTED, EVERYTHING))


def winner(contenders: dict[str, Rank]) -> str:
    """Return the page that gets an address."""
    return min(contenders, key=contenders.__getitem__)  # an index is sorted, so the first path wins a tie


def candidates_of(path: str, front_matter: FrontMatter, *, is_generated: bool) -> Candidates:
    """Return the addresses that a page could have, by its permalink, its name and its aliases."""
    metadata, stem = front_matter.metadata, path.rpartition(".")[0]
    if needs_link(path):  # a note often has the same name
        stem = f"{stem}-{path.rpartition('.')[2]}"
    if is_generated:
        return Candidates({address_of(stem): Rank.GENERATED}, {})
    folder, _, name = stem.rpartition("/")
    ranks: dict[str, Rank] = {}
    lines: dict[str, int] = {}
    if metadata.permalink:
        permalink = metadata.permalink.removesuffix(".html")
        address = address_of(f"/{permalink}".removesuffix("/index"))
        ranks[address], lines[address] = Rank.PERMALINK, front_matter.lines.get(metadata.permalink, 1)
    rank = Rank.HOME if stem.lower() == "home" else FOLDER_PAGES.get(name.lower())
    if rank is not None and not ranks:
        ranks[address_of(folder)] = rank
    by_name = address_of(folder if rank is Rank.INDEX else stem)
    if ranks:
        ranks.setdefault(by_name, Rank.SPARE)
    else:
        ranks[by_name] = Rank.EXACT_NAME if by_name == f"{stem.lower()}/" else Rank.NAME
    for alias in metadata.aliases:
        if (address := address_of(alias.removesuffix(".md"))) and address not in ranks:
            ranks[address] = Rank.ALIAS if "/" in alias else Rank.NICKNAME
            lines[address] = front_matter.lines.get(alias, 1)
    return Candidates(ranks, lines)


def _route(path: str, candidates: Candidates, contenders: Index[Rank], folders: Index[str]) -> Route:
    won, problems = [], []
    for address, rank in candidates.ranks.items():
        holder = winner(rivals := contenders[address])
        # A nickname says nothing of where a page was, so pages in different folders may well share one.
        is_shared = rivals[holder] is Rank.NICKNAME and posixpath.dirname(holder) != posixpath.dirname(path)
        if holder == path:
            won.append(address)
        elif rank <= Rank.NAME or (rank in _ALIASES and not is_shared):
            outcome = "this alias does not redirect" if rank in _ALIASES else "this page gets another"
            message = f"{holder} has the address /{address}, so {outcome}"
            line, is_fault = candidates.lines.get(address, 1), rank is not Rank.NICKNAME  # links still find a nickname
            problems.append(Problem("address-clash", message, line, severity="warning" if is_fault else "notice"))
    own = next((address for address in won if candidates.ranks[address] not in _ALIASES), None)
    if own is None:
        own = f"{address_of(posixpath.splitext(path)[0]).removesuffix('/')}-{short_digest(path)}/".removeprefix("-")
    redirects = tuple(address for address in won if address and address != own and not folders[address])
    return Route(own, redirects, problems=problems)


def _page_meta(sources: Sources, pages: Pages, routes: Table[Route], path: str) -> PageMeta:
    metadata, brief, git = sources.front_matter[path].metadata, pages.brief(path), sources.git_dates(path)
    return PageMeta(
        title=metadata.title or brief.title or _title_from_name(pages, path),
        address=routes[path].address,
        tags=brief.tags,
        created=metadata.created or (git.created if git else ""),
        updated=metadata.updated or metadata.created or (git.updated if git else ""),
        unlisted=metadata.unlisted,
    )


def _title_from_name(pages: Pages, path: str) -> str:
    folder, _, name = path.rpartition(".")[0].rpartition("/")
    if name.lower() in FOLDER_PAGES:
        name = posixpath.basename(folder) or "Home"
    return name.replace("-", " ") if pages.dialect.hyphens_for_spaces else name
