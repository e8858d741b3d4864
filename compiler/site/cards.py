"""Emits each page's social card: the picture that other sites show with a link to it."""

from msgspec import Struct

from compiler.engine.database import EVERYTHING, Table
from compiler.engine.hashing import digest
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import MADE_IMAGES
from compiler.link.catalog import Catalog
from compiler.markdown.stage import Pages
from compiler.problems import Problem, Reporting
from compiler.settings import Settings
from compiler.site.branding import NamedFile, bad_setting, find_file
from compiler.site.output import Emitted, Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.source.stage import Sources

# Destinations keep the card that they have under a name. So raise this when cards should look different.
_RECIPE = 1

CARD = emitting_step("social-card")
CHECK = Step("social-card-check", Reporting)
CHECK_FONT = Step("social-card-font", Reporting)


class _Style(Struct, frozen=True):
    site_title: str
    accent: str | None
    font: NamedFile | None


def emit_cards(
    engine: Engine, output: Output, settings: Settings, sources: Sources, pages: Pages, catalog: Catalog
) -> Table[Emitted]:
    """Emit a card for each page that has no cover, if the settings ask for cards. A result has one file or none."""
    site = settings.site
    paths = pages.paths if site.cards else []
    font = find_file(settings, sources, site.card_font) if site.cards and site.card_font else None
    named_font = engine.input("card font", font)
    checked = engine.derive(CHECK_FONT, [EVERYTHING] if font else [], lambda _: _check_font(named_font.get()))
    style = _Style(site.title, site.accent, font if font and not checked[EVERYTHING].problems else None)

    def gather(path: str) -> tuple[str, str] | None:
        meta = catalog.meta[path]
        return None if pages.compiled[path].cover else (meta.address, meta.title)

    def check(path: str) -> Reporting:
        if cards[path].files or not gather(path):
            return Reporting()
        message = "this page has no social card: the font cannot draw its title or the site's; set site.card_font"
        return Reporting(problems=[Problem("no-card", f"{message}, or give the page a cover")])

    output.emit(CARD, paths, gather, _card_file, settings=style)
    cards = engine.finish(CARD)
    engine.derive(CHECK, paths, check)
    return cards


def _check_font(font: NamedFile | None) -> Reporting:
    from compiler.site.card_drawing import is_font

    assert font is not None
    fault = font.fault or ("" if is_font(font.location) else "is not a TrueType or OpenType font")
    return Reporting(problems=[bad_setting("card_font", f"{font.name} {fault}")] if fault else [])


def _card_file(style: _Style, page: tuple[str, str] | None) -> SiteFiles:
    from compiler.site.card_drawing import draw_card

    if page is None:
        return {}
    location, font = (style.font.location, style.font.digest) if style.font else ("", "")
    card = draw_card(page[1], style.site_title, style.accent, location)
    name = digest(_RECIPE, page, style.site_title, style.accent, font)[:20]
    return {f"{MADE_IMAGES}{name}.png": card} if card else {}
