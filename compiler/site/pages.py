"""Renders each page's HTML, its Markdown copy, and a file at each other address that leads to it."""

from functools import partial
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
from compiler.site.content_labels import translate_content
from compiler.site.contents import table_of_contents
from compiler.site.context import Link, RenderContext
from compiler.site.image_tags import complete_images, cover_attributes
from compiler.site.images import Picture
from compiler.site.labels import Labels
from compiler.site.nearby import Nearby
from compiler.site.output_folder import SiteFiles
from compiler.site.writing import Writing, direction_of_language, mark_directions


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
    pictures: dict[str, Picture]
    card: str  # the address of its social card, if it has one
    language: str  # the one that it states, if any
    label: Labels | None  # in that language, if there are any


def render_page(context: RenderContext, inputs: PageInputs) -> SiteFiles:
    """Render a page's HTML file and its Markdown copy."""
    from markupsafe import Markup

    page, expanded, site = inputs.page, inputs.expanded, context.site
    root = root_from(page.address)
    stated, label = inputs.language, inputs.label or context.label
    writing = Writing(stated, direction_of_language(stated)) if stated else site.writing.of(inputs.sample)

    def finished(part: ExpandedPage) -> str:
        html = translate_content(mark_directions(fill_html(part, root), writing.direction), label)
        return complete_images(html, inputs.pictures, root, label("Open the original image"))

    content, cover = finished(expanded), _cover(inputs, root)
    cover_picture = inputs.pictures.get(cover.removeprefix(root))
    made_image = inputs.card or (site.image.address if site.image else "")
    below_title = page.headings[1:] if page.opens_with_title else page.headings
    html = context.render(
        page.address,
        page.title,
        inputs.trail,
        page=page,
        content=Markup(content),
        properties={
            each.name: [
                Markup("".join(_piece(piece, expanded.targets, root) for piece in value)) for value in each.values
            ]
            for each in inputs.properties
        },
        wiki_footer=Markup(finished(inputs.footer) if inputs.footer else ""),
        markdown_copy=markdown_file(page.address).rpartition("/")[2],
        contents=table_of_contents(below_title, content if expanded.embeds else ""),
        cover=cover,
        cover_attributes=cover_attributes(cover_picture, root) if cover_picture else {},
        absolute_cover=_cover(inputs, site.url or root),
        social_image=_cover(inputs, site.url or root) or (made_image and (site.url or root) + made_image),
        label=label,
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
    heading = "" if page.opens_with_title else f"# {escape_title(page.title)}\n\n"
    return heading + fill_markdown(expanded, partial(url_of_copy, root))


def url_of_copy(root: str, target: Target) -> str:
    """Return the URL to which a link leads in a Markdown copy, which for a page is that page's copy."""
    address = markdown_file(target.address) if target.kind == "page" else target.address
    return root + as_url(address, target.anchor)
