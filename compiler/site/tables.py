"""Fills the links in each part of a query's long table ahead of its page, so that a changed row refills no others."""

from functools import partial

from msgspec.structs import replace

from compiler.document.page import Body, pack
from compiler.engine.database import Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import root_from
from compiler.link.embeds import ExpandedPage
from compiler.link.fill import fill_html, fill_markdown
from compiler.link.resolver import Target
from compiler.query.stage import Queries
from compiler.site.pages import url_of_copy

FILL_PART = Step("fill-part", ExpandedPage)


def fill_parts(engine: Engine, queries: Queries) -> Table[ExpandedPage]:
    """Return each part as it stands in the HTML and the Markdown copy of the page that has its query."""
    return engine.derive(FILL_PART, queries.outcomes.parts.keys(), partial(_filled, queries), in_workers=True)


def expanded_for_site(queries: Queries, filled: Table[ExpandedPage], path: str) -> ExpandedPage:
    """Return a page with all that it embeds. The parts of its own tables are filled already."""

    def result(page: str, query: Target) -> ExpandedPage | None:
        return queries.outcomes.result(page, query, filled if page == path else None)

    return replace(queries.links, result=result).expanded(path)


def _filled(queries: Queries, subject: str) -> ExpandedPage:
    part = queries.outcomes.parts[subject].result
    if part is None:  # its query is run whole
        return ExpandedPage("", "", Body(), [], {})
    root = root_from(queries.links.catalog.routes[part.path].address)
    markdown = fill_markdown(part, partial(url_of_copy, root)).removesuffix("\n")
    files = [target for target in part.targets if target.kind == "file"]  # by which the page finds its images
    return ExpandedPage(part.path, "", Body(pack(fill_html(part, root)), pack(markdown), part.body.features), files, {})
