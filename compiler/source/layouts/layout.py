"""Describes how a site is arranged. The defaults are wikic's own, and each tool's module replaces some of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec import Struct

# Ends the path of a link that names a page as Hugo's `ref` does, and not by its file or its address.
BY_TOOLS_LOOKUP = "?ref"


class NavEntry(Struct, frozen=True, omit_defaults=True):
    """One entry of the navigation as its author wrote it. It may name a private page, so it is never shown as it is.

    A `folder` stands for those of its pages that no other entry names. An `id` is a tool's own name for a page.
    """

    title: str = ""
    target: str = ""  # a path from the content folder, or a URL; empty for a section with no page of its own
    children: tuple["NavEntry", ...] = ()
    kind: Literal["link", "wikilink", "id", "folder"] = "link"
    listing: str = ""  # the address of a page that lists the children, if the tool makes one
    line: int = 1
    is_separate: bool = False  # no link to a previous or next page leads into this section, or out of it


class FolderSettings(Struct, frozen=True):
    """What a file such as `_category_.json` says of its folder."""

    title: str = ""
    order: float | None = None
    entry: NavEntry | None = None  # gives the folder its own page or listing, or its children


class Sibling(NamedTuple):
    """What decides the place of a page or a folder among the others in its folder."""

    path: str
    title: str
    order: float | None
    created: str
    is_folder: bool

    @property
    def name(self) -> str:
        """Return the name of the file or folder."""
        return self.path.rpartition("/")[2]


class Archive(Struct, frozen=True, array_like=True):
    """A list of posts that a tool makes outside the navigation, with an excerpt of each."""

    title: str
    address: str  # empty if the list starts on a page that the author wrote
    later_address: str  # that of each further part, with `{page}` for its number
    per_page: int  # 0 if the list is in one part


class Conventions(Struct, frozen=True, kw_only=True, tag=True, dict=True):
    """How a tool turns files into addresses, titles and an order. It is plain data, so its digest changes with it."""

    keys: ClassVar[tuple[str, ...]] = ()  # the folded keys of front matter that become a page's `fields`
    label_key: ClassVar[str] = ""  # the one of them that gives a page another title in the navigation
    links_by_url: ClassVar[bool] = False  # a link with no note's suffix is a URL, seen from the page's own address
    links_from_partials: ClassVar[bool] = False  # a path in an included file starts at that file, and not at the page
    orders_index: ClassVar[bool] = False  # an index page that opens no section is sorted like any other, and not first

    base_path: str = "/"  # with which links to the tool's own site begin
    # Other ways in which a link's path may begin, each with what it stands for, seen from the content folder.
    prefixes: dict[str, str] = {}

    def address(self, path: str, fields: Mapping[str, str]) -> str | None:
        """Return where the tool puts a page, or None if wikic decides."""
        return None

    def alias(self, address: str, alias: str) -> str | None:
        """Return the old address that an alias of the page at this address spells out, or None for a mere name."""
        return alias if alias.startswith("/") or alias.endswith(("/", ".html")) else None

    def link_base(self, address: str) -> str:
        """Return the folder from which a browser follows the relative URLs on the tool's page."""
        return address[: address.rfind("/") + 1]

    def looked_up(self, source: str, name: str) -> list[str]:
        """Return the links to files that a name which ends in `BY_TOOLS_LOOKUP` may stand for, the likeliest first."""
        return []

    def page_id(self, path: str, fields: Mapping[str, str]) -> str:
        """Return the name by which an entry of the kind `id` means this page."""
        return path

    def is_index(self, path: str) -> bool:
        """Return whether a note is its folder's own page by a rule that wikic lacks."""
        return False

    def is_section(self, folder: str) -> bool:
        """Return whether a folder with no index page is a section. If not, its pages count as its parent's."""
        return True

    def translation(self, path: str) -> tuple[str, str]:
        """Return the language of a page that lies beside the one which it translates, or nothing, and that path."""
        return "", path

    def archives(self, path: str, fields: Mapping[str, str]) -> tuple[Archive, ...]:
        """Return the archives in which the tool lists a page."""
        return ()

    def title(self, name: str) -> str:
        """Return the title of a page or a folder that has only its name."""
        return name

    def sort_date(self, created: str, updated: str) -> str:
        """Return the date by which a page is ordered, of those that its front matter gives."""
        return created

    def sort_key(self, sibling: Sibling, language: str) -> tuple[Any, ...]:
        """Return a key that sorts by `order`, and the rest with folders first and by title."""
        from compiler.collation import sort_key

        return (*by_order(sibling.order), not sibling.is_folder, sort_key(sibling.title, language), sibling.name)


def by_order(order: float | None) -> tuple[bool, float]:
    """Return a key that sorts the lowest number first, and those without one last."""
    return order is None, order or 0


class Redirect(Struct, frozen=True):
    """Where a setting says that an old address leads."""

    target: str  # a note's path, an address after a slash, or a URL
    origin: str  # the settings file, as messages name it


class Layout(Struct, frozen=True, kw_only=True):
    """All that the settings say about how a site is arranged."""

    conventions: Conventions = Conventions()
    is_ordered: bool = False  # its pages follow one another even if nothing else here says in which order
    nav: tuple[NavEntry, ...] = ()
    contents: str = ""  # a list of links in Markdown, which stands for `nav`
    nav_origin: str = ""  # the file that holds either, as messages name it
    starts_with_first_page: bool = False  # the site's top leads there, unless a page is at the top
    folders: dict[str, FolderSettings] = {}
    redirects: dict[str, Redirect] = {}  # by the old address, as it was written
    static: tuple[Path, ...] = ()
    remarks: tuple[str, ...] = ()  # one for each setting that cannot be followed
    filled_pages: dict[str, str] = {}  # by path, what the tool adds to a page and wikic does not


def nav_entries(listed: object, prefix: str = "") -> tuple[NavEntry, ...]:
    """Read a `nav` as MkDocs and wikic.toml have it. `prefix` leads from the content folder to where paths start."""
    if isinstance(listed, str):
        is_url = ":" in listed.partition("/")[0] or listed.startswith("/")
        is_folder = listed.endswith("/") and not is_url
        return (NavEntry(target=listed if is_url else prefix + listed, kind="folder" if is_folder else "link"),)
    if isinstance(listed, dict):
        return tuple(_titled(str(title), below, prefix) for title, below in listed.items())
    return tuple(e for each in listed for e in nav_entries(each, prefix)) if isinstance(listed, list | tuple) else ()


def _titled(title: str, below: object, prefix: str) -> NavEntry:
    entries = nav_entries(below, prefix)
    if isinstance(below, str) and entries[0].kind == "link":
        return NavEntry(title, entries[0].target)
    return NavEntry(title, children=entries)
