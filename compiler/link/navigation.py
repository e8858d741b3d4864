"""Puts the pages in their order: the sections of the navigation tree, and each page's place in it.

One step builds the whole tree. Pages read only their own place, so a new order rewrites few of them. A wiki in which
nothing gives an order skips the step, and its tree is that of its folders.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from compiler.document.page import Reference
from compiler.engine.database import EVERYTHING, Index, IndexSpec, Input
from compiler.engine.hashing import digest
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import RESERVED, folders_of, is_web_url, written_address
from compiler.link.catalog import Catalog
from compiler.link.folders import TOP
from compiler.link.resolver import Resolver
from compiler.problems import Problem, Reporting
from compiler.source.layouts.layout import Archive, FolderSettings, NavEntry, Sibling

_SECTIONS = f"{RESERVED}sections/"
_PRIVATE = "/private"  # like "/", it is no path of a page
_GITHUB_WIKI_PAGE = r"https://github\.com/[^/]+/[^/]+/wiki(?:/([^?]*))?"


class Item(Struct, frozen=True, array_like=True, gc=False):
    """A page, folder, section or tag in a listing or in the tree."""

    title: str
    address: str  # or in the tree, the URL of another site
    folder_id: str = ""  # empty for anything but a folder or a section


class Section(Struct, frozen=True, gc=False):
    """One branch of the tree."""

    title: str
    items: list[Item]
    trail: tuple[Item, ...]  # the sections from the top down to this one
    listing: str  # the address at which its items are listed; empty for a folder, which has a listing anyway


class Place(Struct, frozen=True, array_like=True, gc=False):
    """Where a page stands in the tree."""

    trail: tuple[Item, ...]
    previous: Item | None
    next: Item | None


class _Tree(Reporting):
    sections: dict[str, Section]  # by id
    places: dict[str, Place]  # by path
    listings: dict[str, list[str]]  # by a folder's id, the addresses of what is in it, in order


SECTIONS: IndexSpec[_Tree, Section] = IndexSpec("sections", Section, lambda _, tree: tree.sections)
PLACES: IndexSpec[_Tree, Place] = IndexSpec("places", Place, lambda _, tree: tree.places)
LISTINGS: IndexSpec[_Tree, list[str]] = IndexSpec("listings", list[str], lambda _, tree: tree.listings)

NAVIGATION = Step("navigation", _Tree, SECTIONS, PLACES, LISTINGS)
READING_ORDER = Step("reading-order", list[str])


class Navigation(Struct, frozen=True):
    """The tree of a wiki. Its indexes are empty unless the wiki is ordered."""

    sections: Index[Section]
    places: Index[Place]
    listings: Index[list[str]]
    _catalog: Catalog
    _resolver: Resolver
    _language: Input[str]

    def place(self, path: str) -> Place:
        """Return where a page stands. One that the tree lacks has only its folders, or nothing if it is unlisted."""
        if place := self.places[path].get(EVERYTHING):
            return place
        return Place(() if self._catalog.meta[path].unlisted else self.trail(posixpath.dirname(path)), None, None)

    def trail(self, folder: str) -> tuple[Item, ...]:
        """Return the folders from the top down to this one."""
        folders = map(self._catalog.folder, folders_of(f"{folder}/")) if folder else ()
        return tuple(Item(each.title, each.link, each.id) for each in folders)

    def reading_order(self, engine: Engine) -> list[str]:
        """Return the listed pages as the tree has them, and then those that it lacks, as their folders do."""

        def order(_: str) -> list[str]:
            builder = _Builder(self._catalog, self._resolver, self._language.get())
            return list(dict.fromkeys([*builder.build().places, *builder.in_folder_order("")]))

        return engine.derive(READING_ORDER, [EVERYTHING], order)[EVERYTHING]


def navigate(engine: Engine, catalog: Catalog, resolver: Resolver, language: str) -> Navigation:
    """Build the tree, if the settings, a tool or some page's front matter gives an order."""
    is_ordered, tracked = catalog.arrangement.is_ordered or catalog.has_orders, engine.input("language", language)
    trees = engine.derive(
        NAVIGATION, [EVERYTHING] if is_ordered else [], lambda _: _Builder(catalog, resolver, tracked.get()).build()
    )
    indexes = trees.index(SECTIONS), trees.index(PLACES), trees.index(LISTINGS)
    return Navigation(*indexes, catalog, resolver, tracked)


class _Node(Struct):
    """An entry of the tree that leads somewhere."""

    title: str
    page: str = ""
    url: str = ""  # of another site
    children: list["_Node"] = []
    folder: str | None = None  # the one that it stands for
    listing: str = ""
    is_separate: bool = False


class _Builder:
    """Resolves the entries of the navigation, fills in the folders, and walks through the result."""

    def __init__(self, catalog: Catalog, resolver: Resolver, language: str) -> None:
        self._catalog, self._resolver, self._language = catalog, resolver, language
        arrangement = catalog.arrangement
        self._conventions, self._nav = arrangement.conventions.get(), arrangement.nav.get()
        self._settings = arrangement.folders.get()
        self._pages = {path: catalog.placing(path) for path in catalog.listed_paths()}
        self._ids = {page.id: path for path, page in self._pages.items()}
        self._inside: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by folder, its pages and folders
        for path in self._pages:
            for each in (*folders_of(path), path):
                self._inside[posixpath.dirname(each)][each] = None
        self._translations = {path: self._conventions.translation(path) for path in self._pages}
        self._translated = {each: path for path, each in self._translations.items()}
        self._tree_language: str | None = None  # while it is set, pages in other languages are passed over
        self._named: set[str] = set()  # the pages and folders that have an entry of their own
        self._listings_taken: set[str] = set()  # the addresses that sections have asked for and got
        self._open: set[str] = set()  # the folders that are being filled in
        self._separate: set[str] = set()  # the ids of the sections whose pages have no neighbours outside them
        self._tree = _Tree({}, {}, {})
        self._visits: dict[str, tuple[Item, tuple[Item, ...]]] = {}  # by page, in order: its first item and its trail

    def build(self) -> _Tree:
        self._note_names(self._nav.entries)
        top = self._nodes(self._nav.entries) if self._nav.entries else self._nodes_by_language()
        self._walk(TOP, _Node("", children=top), ())
        self._add_archives()
        for _, run in groupby(self._visits, key=self._separate_sections):
            paths = list(run)
            items = [None, *(self._visits[path][0] for path in paths), None]
            for number, path in enumerate(paths):
                self._tree.places[path] = Place(self._visits[path][1], items[number], items[number + 2])
        rank = {path: number for number, path in enumerate(self._visits)}
        for path in reversed(self._visits):
            rank |= dict.fromkeys(folders_of(path), rank[path])
        for folder in list(self._inside):
            inside = sorted(self._sorted(folder), key=lambda path: rank.get(path, len(rank)))
            self._tree.listings[self._catalog.folder(folder).id] = list(map(self._listed_at, inside))
        self._tree.problems = list(dict.fromkeys(self._tree.problems))
        return self._tree

    def in_folder_order(self, folder: str) -> Iterator[str]:
        """Yield all the pages below a folder."""
        for path in self._sorted(folder):
            yield from [path] if path in self._pages else self.in_folder_order(path)

    def _nodes_by_language(self) -> list[_Node]:
        """Return the top folder's nodes, and then a section for each language that they are translated into."""
        nodes = []
        for language in sorted({language for language, _ in self._translations.values()}):
            self._tree_language = language
            own = self._folder_nodes("", with_index=True)
            nodes += [_Node(language, children=own, is_separate=True)] if language else own
        self._tree_language = None
        return nodes

    def _add_archives(self) -> None:
        """Add a section outside the tree for each part of each archive, with the newest page first."""
        archives: dict[str, tuple[Archive, list[Item]]] = {}
        for page in sorted(self._pages.values(), key=lambda page: (page.created, page.address), reverse=True):
            for archive in page.archives:
                archives.setdefault(archive.address, (archive, []))[1].append(Item(page.label, page.address))
        for archive, items in archives.values():
            if archive.address:  # no link leads to the later parts, so the first has all the pages
                self._add_archive_part(archive.title, archive.address, items)
            size = archive.per_page or len(items)
            for number, start in enumerate(range(size, len(items), size), start=2):
                address = archive.later_address.replace("{page}", str(number))
                self._add_archive_part(archive.title, address, items[start : start + size])

    def _add_archive_part(self, title: str, address: str, items: list[Item]) -> None:
        section_id = digest(TOP, address)[:12]
        item = Item(title, self._address_of(_Node(title, listing=address), section_id), section_id)
        self._tree.sections[section_id] = Section(title, items, (item,), item.address)
        message = f"/{written_address(address)}: the other tool shows an excerpt of each post here, and wikic a link"
        self._tree.problems.append(Problem("unfollowed-setting", message, path="."))

    def _separate_sections(self, path: str) -> set[str]:
        return self._separate.intersection(item.folder_id for item in self._visits[path][1])

    def _listed_at(self, path: str) -> str:
        return self._pages[path].address if path in self._pages else self._catalog.folder(path).listing

    def _note_names(self, entries: Iterable[NavEntry]) -> None:
        for entry in entries:
            if entry.kind != "folder" and entry.target:
                self._named.add(self._path(entry))
            self._note_names(entry.children)

    def _nodes(self, entries: Iterable[NavEntry]) -> list[_Node]:
        """Return the entries that lead somewhere. One for a private page goes with its title, and its children stay."""
        nodes: list[_Node] = []
        for entry in entries:
            path = self._path(entry) if entry.target or entry.kind == "folder" else None
            if entry.kind == "folder":
                nodes += self._folder_nodes(path, with_index=True) if path is not None and path in self._inside else []
            elif path and path in self._inside:
                nodes += [replace(node, title=entry.title or node.title) for node in self._folder_node(path)]
            elif path in self._pages:
                nodes.append(_Node(entry.title or self._pages[path].label, path, children=self._nodes(entry.children)))
            elif is_web_url(entry.target) and path != _PRIVATE:
                nodes += [_Node(entry.title or entry.target, url=entry.target), *self._nodes(entry.children)]
            elif children := self._nodes(entry.children):
                nodes += (
                    children
                    if entry.target
                    else [_Node(entry.title, children=children, listing=entry.listing, is_separate=entry.is_separate)]
                )
        return nodes

    def _path(self, entry: NavEntry) -> str:
        """Return the page or folder that an entry names. If there is none, report it and return what names nothing."""
        target, problems = entry.target, list[Problem]()
        plain = posixpath.normpath(posixpath.join(posixpath.dirname(self._nav.source), target)).removesuffix(".")
        if entry.kind == "id" and target in self._ids:
            return self._ids[target]
        if entry.kind != "id" and (plain in self._pages or plain in self._inside):
            return plain
        name, _, anchor = target.partition("#")
        is_sidebar = self._nav.source.rpartition("/")[2].startswith("_")
        if is_sidebar and (own := re.fullmatch(_GITHUB_WIKI_PAGE, name)):
            reference = Reference("link", (own[1] or "Home").replace("%20", " "), wiki=True, line=entry.line)
            page = self._resolver.resolve(self._nav.source, reference, problems).path
            private = [problem for problem in problems if problem.code == "private-link"]
            self._tree.problems += map(self._at_origin, private)
            return _PRIVATE if private else page or "/"  # a page that is missing here may be another wiki's
        if is_web_url(target):
            return "/"
        exact = name if is_sidebar or name.startswith("/") else f"./{name}"
        reference = Reference("link", exact, anchor, wiki=entry.kind == "wikilink", line=entry.line)
        found = self._resolver.resolve(self._nav.source, reference, problems)
        self._tree.problems += map(self._at_origin, problems)
        return found.path or "/"

    def _at_origin(self, problem: Problem) -> Problem:
        if self._nav.source:
            return replace(problem, path=self._nav.source)
        return replace(problem, message=f"{self._nav.origin}: in the navigation, {problem.message}", path=".")

    def _folder_nodes(self, folder: str, *, with_index: bool) -> list[_Node]:
        """Return what a folder holds, but for what has an entry elsewhere."""
        own = self._settings.get(folder, FolderSettings()).entry
        if own and own.children and folder not in self._open:
            self._open.add(folder)
            self._note_names(own.children)
            return self._nodes(own.children)
        nodes = []
        for path in self._sorted(folder, self._members(folder)):
            if path in self._named or (not with_index and path == self._index_of(folder)):
                continue
            nodes += [_Node(self._pages[path].label, path)] if path in self._pages else self._folder_node(path)
        return nodes

    def _members(self, folder: str) -> Iterator[str]:
        """Yield the pages and the sections that stand right below a folder in the tree."""
        for path in self._inside[folder]:
            if path in self._pages:
                yield from [path] if self._tree_language in (None, self._translations[path][0]) else []
            elif self._conventions.is_section(path) or self._index_of(path) or path in self._named:
                yield path
            else:
                yield from self._members(path)

    def _folder_node(self, folder: str) -> list[_Node]:
        """Return a folder as a section or, if it holds only its own page, as that page. An empty one gives nothing."""
        own = self._settings.get(folder, FolderSettings()).entry or NavEntry()
        page = self._index_of(folder) if self._index_of(folder) not in self._named else ""
        if own.target or own.listing:
            beside = self._conventions.page_id(posixpath.join(folder, f"{posixpath.basename(own.target)}.md"), {})
            page = self._ids.get(own.target) or self._ids.get(beside, "") if own.target else ""
            self._named.add(page)
        children = self._folder_nodes(folder, with_index=not page)
        children = [child for child in children if not (page and child.page == page)]
        title = self._pages[page].label if page and self._tree_language else self._catalog.folder(folder).title
        return [_Node(title, page, children=children, folder=folder, listing=own.listing)] if page or children else []

    def _index_of(self, folder: str) -> str:
        if self._tree_language:
            names = ((self._tree_language, posixpath.join(folder, name)) for name in ("_index.md", "index.md"))
            return next(filter(None, map(self._translated.get, names)), "")
        page = self._catalog.folder(folder).page
        return page if posixpath.dirname(page) == folder else ""

    def _sorted(self, folder: str, paths: Iterable[str] | None = None) -> list[str]:
        index, language = self._index_of(folder), self._tree_language or self._language

        def key(path: str) -> tuple[bool, object]:
            is_first = path == index and not self._conventions.orders_index
            return not is_first, self._conventions.sort_key(self._sibling(path), language)

        return sorted(self._inside[folder] if paths is None else paths, key=key)

    def _sibling(self, path: str) -> Sibling:
        if page := self._pages.get(path):
            return Sibling(path, page.label, page.order, page.created, is_folder=False)
        index, order = self._pages.get(self._index_of(path)), self._settings.get(path, FolderSettings()).order
        order = index.order if index and order is None else order
        title = index.label if index else self._catalog.folder(path).title
        return Sibling(path, title, order, (index and index.created) or self._latest_date(path), is_folder=True)

    def _latest_date(self, path: str) -> str:
        if page := self._pages.get(path):
            return page.created
        return max(map(self._latest_date, self._inside[path]), default="")

    def _walk(self, section_id: str, section: _Node, trail: tuple[Item, ...]) -> None:
        """Enter a section in the tree, with all that is below it."""
        if section.is_separate:
            self._separate.add(section_id)
        items: list[Item] = []
        namesakes = Counter[str]()
        own = [replace(section, children=[])] if section.page else []
        for node in (*own, *section.children):
            if node.children:
                # An id depends on no position, so that moving a section rewrites none of its pages.
                namesakes[node.title] += 1
                inner_id = digest(section_id, node.title, namesakes[node.title])[:12]
                items.append(Item(node.title, self._address_of(node, inner_id), inner_id))
                self._walk(inner_id, node, (*trail, items[-1]))
            else:
                items.append(Item(node.title, node.url or self._pages[node.page].address))
                if node.page:
                    self._visits.setdefault(node.page, (items[-1], trail))
        is_listed = bool(trail) and not section.page and (section.folder is None or bool(section.listing))
        self._tree.sections[section_id] = Section(section.title, items, trail, trail[-1].address if is_listed else "")

    def _address_of(self, section: _Node, section_id: str) -> str:
        if section.page:
            return self._pages[section.page].address
        if section.listing:
            address = written_address(section.listing)
            if address not in self._listings_taken and self._catalog.is_free(address):
                self._listings_taken.add(address)
                return address
        elif section.folder is not None:
            return self._catalog.folder(section.folder).listing
        return f"{_SECTIONS}{section_id}/"
