"""Renders each page's HTML, its Markdown copy, and a file at each other address that leads to it."""

from html import escape
from typing import Any

from msgspec import Struct

from compiler.document.escaping import escape_title
from compiler.document.page import Heading, Piece, Property
from compiler.link.addresses import as_url, markdown_file, page_file, root_from
from compiler.link.embeds import ExpandedPage
from compiler.link.fill import fill_html, fill_markdown, link_attributes
from compiler.link.navigation import Item
from compiler.link.resolver import Target
from compiler.link.stage import Backlink
from compiler.site.contents import table_of_contents
from compiler.site.context import Link, RenderContext
from compiler.site.nearby import Nearby
from compiler.site.output_folder import SiteFiles
from compiler.site.writing import mark_directions


class Page(Struct, gc=False):
    """The `page` that page.html reads. docs/templates.md describes each field."""

    title: str
    address: str
    path: str
    opens_with_title: bool
    description: str
    is_summary: bool
    labelled_description: str  # says so if a model wrote it
    created: str
    updated: str
    headings: list[Heading]
    tags: list[Link]
    aliases: tuple[str, ...]
    css_classes: tuple[str, ...]
    backlinks: list[Backlink]
    all_backlinks: str
    related: list[Link]
    nearby: Nearby | None
    folder_listing: str
    previous: Item | None
    next: Item | None
    unlisted: bool
    edit_url: str
    features: list[str]
    has_own_mermaid: bool
    steps: dict[str, Any]


class PageInputs(Struct, gc=False):
    """All that rendering one page reads."""

    page: Page
    expanded: ExpandedPage
    properties: list[Property]
    cover: Piece | None
    sample: str  # enough of its prose to tell the script
    trail: tuple[Item, ...]
    footer: ExpandedPage | None


def render_page(context: RenderContext, inputs: PageInputs) -> SiteFiles:
    """Render a page's HTML file and its Markdown copy."""
    from markupsafe import Markup

    page, expanded, site = inputs.page, inputs.expanded, context.site
    root = root_from(page.address)
    writing, content = site.writing.of(inputs.sample), fill_html(expanded, root)
    below_title = page.headings[1:] if page.opens_with_title else page.headings
    html = context.render(
        page.address,
        page.title,
        inputs.trail,
        page=page,
        content=Markup(mark_directions(content, writing.direction)),
        properties={
            each.name: [
                Markup("".join(_piece(piece, expanded.targets, root) for piece in value)) for value in each.values
            ]
            for each in inputs.properties
        },
        wiki_footer=Markup(mark_directions(fill_html(inputs.footer, root), writing.direction) if inputs.footer else ""),
        markdown_copy=markdown_file(page.address).rpartition("/")[2],
        contents=table_of_contents(below_title, content if expanded.embeds else ""),
        cover=_cover(inputs, root),
        absolute_cover=_cover(inputs, site.url or root),
        direction=writing.direction,
        language=writing.language,
    )
    return {page_file(page.address): html, markdown_file(page.address): _markdown_copy(page, expanded, root).encode()}


def _piece(piece: Piece, targets: list[Target], root: str) -> str:
    text = escape(piece.text)
    if piece.reference is not None:
        return f"<a{link_attributes(targets[piece.reference], root)}>{text}</a>"
    return f'<a href="{escape(piece.url)}" class="external">{text}</a>' if piece.url else text


def _cover(inputs: PageInputs, root: str) -> str:
    cover = inputs.cover
    if cover is None or cover.reference is None:
        return cover.url if cover else ""
    target = inputs.expanded.targets[cover.reference]
    return root + as_url(target.address) if target.kind == "file" else ""


def _markdown_copy(page: Page, expanded: ExpandedPage, root: str) -> str:
    """Return the page as Markdown whose links lead to the other pages' copies."""

    def locate(target: Target) -> str:
        address = markdown_file(target.address) if target.kind == "page" else target.address
        return root + as_url(address, target.anchor)

    heading = "" if page.opens_with_title else f"# {escape_title(page.title)}\n\n"
    return heading + fill_markdown(expanded, locate)
