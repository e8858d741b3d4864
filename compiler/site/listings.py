"""Pages that list other pages: one for each tag, and one for each folder that has no page of its own."""

import posixpath

from msgspec import Struct

from compiler.link.addresses import address_of, folders_of, page_file, root_from, tag_address
from compiler.link.stage import Card
from compiler.site.output import Files
from compiler.site.pages import Look


class Entry(Struct, frozen=True, array_like=True, gc=False):
    listing_title: str
    title: str
    address: str


class Listing(Struct):
    address: str
    title: str
    entries: list[Entry]


def entries_of(path: str, card: Card) -> dict[str, Entry]:
    """By the address of each listing that the page puts something in."""
    entries = {}
    inner = Entry("", card.title, card.address)
    for folder in reversed(["", *folders_of(path)]):
        name = posixpath.basename(folder)
        entries[address_of(folder)] = Entry(name, inner.title, inner.address)
        inner = Entry("", f"{name}/", address_of(folder))
    for tag in card.tags:
        for name in [*folders_of(tag), tag]:
            entries.setdefault(tag_address(name), Entry(f"#{name}", card.title, card.address))
    return entries


def listing(address: str, members: dict[str, Entry]) -> Listing:
    entries = {entry.address: entry for entry in members.values()}.values()
    return Listing(
        address, next(iter(members.values())).listing_title, sorted(entries, key=lambda e: e.title.casefold())
    )


def render_listing(look: Look, page: Listing) -> Files:
    from compiler.site.rendering import render

    html = render(look.templates, site=look, root=root_from(page.address), title=page.title or look.title, listing=page)
    return {page_file(page.address): html}
