"""Emits the pages that list other pages, and the same lists as data for the navigation tree."""

from typing import Literal

import msgspec

from compiler.engine.database import EVERYTHING
from compiler.engine.hashing import digest
from compiler.link.addresses import RESERVED, TAGS, is_web_url, page_file, tag_address
from compiler.link.catalog import Catalog
from compiler.link.folders import FOLDER_LISTINGS, TOP
from compiler.link.navigation import Item, Navigation, Section
from compiler.link.stage import Links
from compiler.site.context import RenderContext
from compiler.site.index import FOLDER_ROWS, SiteIndex
from compiler.site.labels import Labels
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.site.sharding import split_stably
from compiler.site.writing import Writing

BACKLINKS = f"{RESERVED}backlinks/"

_ITEMS_PER_PART = 300
_TITLES_IN_SAMPLE = 50
_MOST_IN_TREE = 1000  # of one folder; the tree then links to its listing


class Listing(msgspec.Struct, gc=False):
    """What one listing shows, and at which addresses."""

    kind: Literal["folder", "tag", "tags", "backlinks"]
    name: str  # the folder's title, the tag, or the title of the page that is linked to
    addresses: list[str]
    items: list[Item]
    trail: tuple[Item, ...] = ()
    first: list[str] = []  # the addresses of the items that come first, in order; the rest are sorted by title
    branch: str = ""  # the id under which the items are a part of the navigation tree too
    descriptions: dict[str, str] = {}  # by address


LISTING = emitting_step("listing")
SECTION = emitting_step("section")


def emit_listings(
    output: Output, context: RenderContext, index: SiteIndex, navigation: Navigation, links: Links
) -> None:
    """Emit a listing for each folder and tag, one of all tags, one for each page with too many backlinks, and the tree.

    A listing's subject is the address of its tag, or else the path of its folder or page after a prefix.
    """

    def gather(subject: str) -> Listing:
        listing = entries(subject)
        listing.descriptions = index.descriptions(item.address for item in listing.items)
        return listing

    def entries(subject: str) -> Listing:
        if subject == TAGS:
            return _all_tags(index)
        if subject.startswith(BACKLINKS):
            return _backlinks(links, subject.removeprefix(BACKLINKS))
        if subject.startswith(TAGS):
            rows = list(index.rows[subject].values())
            return Listing("tag", rows[0].listing, [subject], [Item(row.title, row.address) for row in rows])
        return _folder(index, navigation, links.catalog, subject.removeprefix(FOLDER_ROWS))

    def section(section_id: str) -> tuple[str, Section, dict[str, str]]:
        found = navigation.sections[section_id][EVERYTHING]
        return section_id, found, index.descriptions(item.address for item in found.items if found.listing)

    overflowing = [BACKLINKS + path for path in index.overflowing[EVERYTHING]]
    subjects = sorted({FOLDER_ROWS, TAGS, *index.rows.keys(), *overflowing})
    output.emit(LISTING, subjects, gather, _render_listing, settings=context, in_workers=True)
    output.emit(SECTION, navigation.sections.keys(), section, _render_section, settings=context)


def _all_tags(index: SiteIndex) -> Listing:
    names = sorted({name for some in index.tag_names[EVERYTHING].values() for name in some})
    spelled = {tag_address(name): name for name in names}
    return Listing("tags", "", [TAGS], [Item(name, address) for address, name in spelled.items()])


def _backlinks(links: Links, path: str) -> Listing:
    meta = links.catalog.meta[path]
    items = [Item(backlink.title, backlink.address) for backlink in links.backlinks[path].values()]
    return Listing("backlinks", meta.title, [BACKLINKS + meta.address], items)


def _folder(index: SiteIndex, navigation: Navigation, catalog: Catalog, path: str) -> Listing:
    folder, rows = catalog.folder(path), dict.fromkeys(index.rows[FOLDER_ROWS + path].values())
    inner = (catalog.folder(row.address) for row in rows if row.is_folder)
    items = [Item(each.title, each.listing, each.id) for each in inner]
    items += [Item(row.title, row.address) for row in rows if not row.is_folder]
    # Every page links to the top folder's listing, so that one is always in the same place too.
    addresses = [folder.listing] if folder.listing else ["", FOLDER_LISTINGS]
    name, trail = folder.title if path else "", navigation.trail(path)
    if navigation.sections[TOP]:
        return Listing("folder", name, addresses, items, trail, navigation.listings[folder.id].get(EVERYTHING, []))
    return Listing("folder", name, addresses, items, trail, [folder.link] if folder.page else [], folder.id)


def _render_section(context: RenderContext, gathered: tuple[str, Section, dict[str, str]]) -> SiteFiles:
    section_id, section, descriptions = gathered
    files = _branch(context, section_id, section.items, section.trail[-1].address if section.trail else FOLDER_LISTINGS)
    if section.listing:
        items = [item for item in section.items if not is_web_url(item.address)]
        order = [item.address for item in items]
        files |= _render_listing(
            context,
            Listing("folder", section.title, [section.listing], items, section.trail, order, descriptions=descriptions),
        )
    return files


def _writing(context: RenderContext, items: list[Item]) -> Writing:
    """Return how these titles are written as a whole. One alone is often too short to tell."""
    return context.site.writing.of(" ".join(item.title for item in items[:_TITLES_IN_SAMPLE]))


def _branch(context: RenderContext, branch_id: str, items: list[Item], listing: str) -> SiteFiles:
    shown, writing = items[:_MOST_IN_TREE], _writing(context, items)
    branch: dict[str, object] = {"items": shown, "more": listing if len(items) > _MOST_IN_TREE else None}
    attributes = [writing.attributes(item.title, context.site.language) for item in shown]
    if any(attributes):
        branch["attributes"] = attributes
    return {f"{RESERVED}tree/{branch_id}.json": msgspec.json.encode(branch)}


def _sorted(listing: Listing, language: str) -> list[Item]:
    from compiler.collation import sort_key

    ranks = {address: rank for rank, address in enumerate(listing.first)}

    def key(item: Item) -> tuple[int, bool, object, str]:
        return ranks.get(item.address, len(ranks)), not item.folder_id, sort_key(item.title, language), item.address

    return sorted(listing.items, key=key)


def _render_listing(context: RenderContext, listing: Listing) -> SiteFiles:
    items = _sorted(listing, context.site.language)
    parts = split_stably(items, _ITEMS_PER_PART, lambda item: item.address)
    home = listing.addresses[0]
    later = [f"{RESERVED}more/{digest(home, part[0].address)[:12]}/" for part in parts[1:]]
    files, writing = {}, _writing(context, items)
    for number, part in enumerate(parts):
        for address in [later[number - 1]] if number else listing.addresses:
            files[page_file(address)] = context.render(
                address,
                _title(listing, context.site.title if not address else context.label("All pages"), context.label),
                listing.trail,
                kind=listing.kind,
                folders=[item for item in part if item.folder_id],
                pages=[item for item in part if not item.folder_id],
                parts=[home, *later] if later else [],
                part=number,
                descriptions=listing.descriptions,
                linked_page=home.removeprefix(BACKLINKS) if listing.kind == "backlinks" else None,
                language=writing.language,
                direction=writing.direction,
            )
    return files | _branch(context, listing.branch, items, home) if listing.branch else files


def _title(listing: Listing, of_top_folder: str, label: Labels) -> str:
    return {
        "folder": listing.name or of_top_folder,
        "tag": f"#{listing.name}",
        "tags": label("Tags"),
        "backlinks": label("Pages that link to {name}", name=listing.name),
    }[listing.kind]
