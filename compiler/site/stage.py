"""The last stage: the site's files."""

from pathlib import Path

from compiler.engine.ledger import EVERYTHING, Grouping
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import RESERVED, file_address
from compiler.link.stage import Card, Links
from compiler.markdown.stage import Pages
from compiler.models.stage import Insights
from compiler.settings import Settings
from compiler.site.listings import Entry, entries_of, listing, render_listing
from compiler.site.output import Files, Output, emitting_step
from compiler.site.pages import Look, PageView, render_page, render_redirects
from compiler.site.theme import Theme
from compiler.source.stage import Sources

LISTED: Grouping[Card, Entry] = Grouping("listed", Entry, entries_of)

INDEX = Step("index", Card, LISTED)
RENDER = emitting_step("render")
REDIRECT = emitting_step("redirect")
LISTING = emitting_step("listing")
ASSET = emitting_step("asset")
ATTACHMENT = emitting_step("attachment")


class Site:
    def __init__(
        self,
        engine: Engine,
        output: Output,
        settings: Settings,
        sources: Sources,
        pages: Pages,
        links: Links,
        insights: Insights,
    ) -> None:
        self._settings, self._sources, self._pages, self._links, self._insights = (
            settings,
            sources,
            pages,
            links,
            insights,
        )
        self._theme = theme = Theme(engine, settings.as_built(settings.templates_folder))

        output.emit(RENDER, pages.paths, self._view, render_page, settings=self._look("page.html"))
        output.emit(REDIRECT, pages.paths, self._redirects, render_redirects, settings=self._look("redirect.html"))

        index = engine.derive(INDEX, pages.paths, links.cards.__getitem__)
        listed = index.groups(LISTED)
        output.emit(
            LISTING,
            sorted(set(listed.keys()) - set(links.addresses().values())),
            lambda address: listing(address, listed[address]),
            render_listing,
            settings=self._look("listing.html"),
        )
        output.emit(ASSET, theme.assets, lambda name: (name, theme.files[name]), _asset, settings=EVERYTHING)
        output.copy(ATTACHMENT, links.attachments, self._attachment)

    def redirect_files(self, redirects: dict[str, str]) -> Files:
        """For a destination to leave at the old addresses of pages that moved."""
        return render_redirects(self._look("redirect.html"), redirects) if redirects else {}

    def _look(self, template: str) -> Look:
        site = self._settings.site
        return Look(self._theme.templates[template], site.title, site.url, self._insights.switched_on)

    def _view(self, path: str) -> PageView:
        links, compiled = self._links, self._pages.compiled[path]
        card, description = links.cards[path], self._insights.descriptions[path]
        return PageView(
            card=card,
            shown=links.shown(path),
            opens_with_title=compiled.title == card.title,
            description=description.text,
            is_summary=bool(description.summary_key),
            headings=compiled.outline.headings,
            tags=compiled.tags,
            properties=compiled.properties,
            backlinks=list(links.backlinks[path].values()),
            related=[links.cards[other] for other in self._insights.related(path)],
        )

    def _redirects(self, path: str) -> dict[str, str]:
        place = self._links.places[path]
        return dict.fromkeys(place.redirects, place.address)

    def _attachment(self, path: str) -> tuple[Path, str]:
        files = self._sources.files
        files.table.get(path)  # read, so that a changed file is copied again
        return files.scan.location(path), file_address(path)


def _asset(_: str, asset: tuple[str, bytes]) -> Files:
    name, data = asset
    return {RESERVED + name: data}
