"""Emits the pages that every site has one of: recent changes, the link graph and "not found"."""

from collections.abc import Callable

from compiler.engine.database import EVERYTHING
from compiler.link.addresses import RESERVED, page_file
from compiler.link.catalog import Catalog, PageMeta
from compiler.site.context import RenderContext
from compiler.site.index import SiteIndex
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles

_RECENT_ADDRESS = f"{RESERVED}recent/"
_GRAPH_ADDRESS = f"{RESERVED}graph/"

RECENT = emitting_step("recent")
GRAPH = emitting_step("graph")
NOT_FOUND = emitting_step("not-found")


def emit_overviews(output: Output, context: Callable[[str], RenderContext], index: SiteIndex, catalog: Catalog) -> None:
    """Emit the three pages. `context` takes the name of a template."""

    def latest(_: str) -> list[PageMeta]:
        return [catalog.meta[path] for path in index.latest()]

    output.emit(RECENT, [EVERYTHING], latest, _render_recent, settings=context("recent.html"))
    output.emit(GRAPH, [EVERYTHING], str, _render_graph, settings=context("graph.html"))
    output.emit(
        NOT_FOUND, [EVERYTHING], lambda _: catalog.has_respelt_pages(), _render_not_found, settings=context("404.html")
    )


def _render_recent(context: RenderContext, latest: list[PageMeta]) -> SiteFiles:
    """Render the page of recent changes."""
    days: dict[str, list[PageMeta]] = {}
    for meta in latest:
        days.setdefault(meta.updated[:10], []).append(meta)
    title = context.label("Recent changes")
    return {page_file(_RECENT_ADDRESS): context.render(_RECENT_ADDRESS, title, days=sorted(days.items(), reverse=True))}


def _render_graph(context: RenderContext, _: str) -> SiteFiles:
    """Render the page on which a script draws the link graph."""
    return {page_file(_GRAPH_ADDRESS): context.render(_GRAPH_ADDRESS, context.label("Graph"))}


def _render_not_found(context: RenderContext, has_respelt_pages: bool) -> SiteFiles:
    """Render 404.html. Hosts show it at any depth, so its links start from the site's own path if that is known."""
    return {
        "404.html": context.render(
            "404.html",
            context.label("Page not found"),
            root=context.site.base_path if context.site.url else "./",
            has_respelt_pages=has_respelt_pages,
        )
    }
