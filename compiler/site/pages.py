"""One HTML file for each page, and one for each other address that leads to it."""

from html import escape

from msgspec import Struct

from compiler.link.addresses import page_file, root_from
from compiler.link.embeds import Shown
from compiler.link.fill import fill_html, link_attributes
from compiler.link.resolver import Target
from compiler.link.stage import Backlink, Card
from compiler.markdown.page import Heading, Piece, Property
from compiler.site.output import Files
from compiler.site.theme import Templates


class Look(Struct, frozen=True):
    """What every file made from one template reads."""

    templates: Templates
    title: str
    url: str | None
    models: tuple[bool, ...] = ()


class PageView(Struct):
    card: Card
    shown: Shown
    opens_with_title: bool
    description: str
    is_summary: bool
    headings: list[Heading]
    tags: dict[str, int]
    properties: list[Property]
    backlinks: list[Backlink]
    related: list[Card]


def render_page(look: Look, page: PageView) -> Files:
    from compiler.site.rendering import render

    root, targets = root_from(page.card.address), page.shown.targets
    html = render(
        look.templates,
        site=look,
        root=root,
        title=page.card.title,
        page=page,
        content=fill_html(page.shown, root),
        tags={name: targets[number].address for name, number in page.tags.items()},
        properties={p.name: [_value(value, targets, root) for value in p.values] for p in page.properties},
    )
    return {page_file(page.card.address): html}


def _value(pieces: list[Piece], targets: list[Target], root: str) -> str:
    def html(piece: Piece) -> str:
        if piece.reference is not None:
            return f"<a{link_attributes(targets[piece.reference], root)}>{escape(piece.text)}</a>"
        return (
            f'<a href="{escape(piece.url)}" class="external">{escape(piece.text)}</a>'
            if piece.url
            else escape(piece.text)
        )

    return "".join(map(html, pieces))


def render_redirects(look: Look, redirects: dict[str, str]) -> Files:
    """From each old address to the new one."""
    from compiler.site.rendering import render

    return {
        page_file(old): render(look.templates, site=look, root=root_from(old), address=new)
        for old, new in redirects.items()
    }
