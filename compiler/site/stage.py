"""The last phase emits the site's files."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.database import EVERYTHING, Index, Input, Table
from compiler.engine.runner import Engine
from compiler.link.embeds import ExpandedPage
from compiler.link.footer import link_footer
from compiler.link.navigation import Navigation, navigate
from compiler.link.stage import Links
from compiler.markdown.stage import Pages
from compiler.models.stage import Enrichment
from compiler.query.stage import Queries
from compiler.settings import Settings
from compiler.site.assets import emit_assets
from compiler.site.branding import emit_site_images, link_footer_links
from compiler.site.cards import emit_cards
from compiler.site.context import Identity, Link, RenderContext, edit_url_of, edit_url_pattern, identity_of
from compiler.site.feeds import emit_feeds
from compiler.site.images import Images, emit_images
from compiler.site.index import MOST_BACKLINKS, emit_data, index_site, list_pages
from compiler.site.labels import Labels, OwnLabels, check_own_labels, labels_for, page_language
from compiler.site.listings import BACKLINKS, emit_listings
from compiler.site.nearby import nearby_pages
from compiler.site.output import Emitted, Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.site.overviews import emit_overviews
from compiler.site.pages import Page, PageInputs, render_page
from compiler.site.redirects import emit_redirects, render_redirects
from compiler.site.search import emit_search_index
from compiler.site.sharding import shard_counts
from compiler.site.tables import expanded_for_site, fill_parts
from compiler.site.theme import Theme
from compiler.source.stage import Sources
from compiler.steps.running import StepResults

OWN_MERMAID = "assets/mermaid.min.js"

RENDER = emitting_step("render")
ATTACHMENT = emitting_step("attachment")


class Site(Struct, frozen=True):
    """The theme, the identity, the labels and the navigation that the site was rendered with."""

    theme: Theme
    identity: Identity
    labels: Labels
    navigation: Navigation

    def context(self, template: str) -> RenderContext:
        """Return what the files that start from this template are rendered with."""
        return RenderContext(self.theme.templates[template], self.identity, self.labels)

    def redirect_files(self, redirects: dict[str, str]) -> SiteFiles:
        """Render the files that a destination leaves at the old addresses of pages that moved."""
        return render_redirects(self.context("redirect.html"), redirects) if redirects else {}


class _PageExtras(Struct, frozen=True):
    """What pages show that this phase works out itself."""

    footer: Index[ExpandedPage]
    edit_url: Input[str]
    graph_is_large: Input[bool]
    own_labels: Input[OwnLabels]
    images: Images
    cards: Table[Emitted]
    expanded: Callable[[str], ExpandedPage]


def emit_site(
    engine: Engine,
    output: Output,
    settings: Settings,
    theme: Theme,
    sources: Sources,
    pages: Pages,
    queries: Queries,
    enrichment: Enrichment,
    step_results: StepResults,
) -> Site:
    """Start every step that makes files of the site. `Output.finish` waits for them."""
    links, catalog = queries.links, queries.links.catalog
    navigation = navigate(engine, catalog, links.resolver, settings.site.language)
    footer = link_footer(engine, sources, pages, links.resolver)
    site = _load_site(engine, output, settings, theme, sources, links, navigation)
    repository = sources.checkout.root or settings.root
    edit_url = engine.input("edit URL", edit_url_pattern(settings.site, settings.content_folder, repository))
    is_large = engine.input("graph is large", shard_counts(len(catalog.listed)).graph > 1)
    lists = list_pages(engine, catalog)
    index = index_site(engine, catalog.listed, links, lists, enrichment)
    filled_parts = fill_parts(engine, queries)

    extras = _PageExtras(
        footer,
        edit_url,
        is_large,
        engine.input("own labels", settings.site.labels),
        emit_images(engine, output, sources.files, links),
        emit_cards(engine, output, settings, sources, pages, catalog),
        partial(expanded_for_site, queries, filled_parts),
    )

    # Pages come first, so that the workers render them while this process gathers the rest.
    page_inputs = partial(_page_inputs, sources, pages, links, enrichment, step_results, site, extras)
    output.emit(RENDER, pages.paths, page_inputs, render_page, settings=site.context("page.html"), in_workers=True)
    emit_redirects(engine, output, site.context("redirect.html"), links)

    emit_listings(output, site.context("listing.html"), index, navigation, links)
    emit_overviews(output, site.context, index, catalog)
    emit_data(output, index)
    emit_feeds(output, site.identity, index, lists, catalog, enrichment)
    emit_assets(output, site.theme, settings.site.accent, has_math=pages.has_math or links.results_have_math)
    output.copy(ATTACHMENT, links.attachments, sources.files.locate, [problem.path for problem in sources.problems])
    emit_search_index(engine, output, pages)
    return site


def _load_site(
    engine: Engine,
    output: Output,
    settings: Settings,
    theme: Theme,
    sources: Sources,
    links: Links,
    navigation: Navigation,
) -> Site:
    site = settings.site
    check_own_labels(theme.files, site.labels)
    images = emit_site_images(engine, output, settings, sources)
    identity = replace(identity_of(site), footer_links=link_footer_links(engine, settings, links.resolver), **images)
    return Site(theme, identity, labels_for(theme.files, site.labels, site.language), navigation)


def _page_inputs(
    sources: Sources,
    pages: Pages,
    links: Links,
    enrichment: Enrichment,
    step_results: StepResults,
    site: Site,
    extras: _PageExtras,
    path: str,
) -> PageInputs:
    compiled, meta, expanded = pages.compiled[path], links.catalog.meta[path], extras.expanded(path)
    description, features = enrichment.descriptions[path], sorted(expanded.features())
    backlinks = list(links.backlinks[path].values())
    related = [links.catalog.meta[other] for other in enrichment.related(path)]
    place = site.navigation.place(path)
    page = Page(
        title=meta.title,
        address=meta.address,
        path=path,
        opens_with_title=compiled.title == meta.title,
        description=description.text,
        is_summary=description.is_summary,
        labelled_description=description.labelled,
        created=meta.created,
        updated=meta.updated,
        headings=compiled.outline.headings,
        tags=[
            Link(name, expanded.targets[number].address) for name, number in compiled.tags.items() if not meta.unlisted
        ],
        aliases=sources.front_matter[path].metadata.aliases,
        css_classes=sources.front_matter[path].metadata.css_classes,
        backlinks=backlinks[:MOST_BACKLINKS],
        all_backlinks=BACKLINKS + meta.address if len(backlinks) > MOST_BACKLINKS else "",
        related=[Link(other.title, other.address) for other in related],
        nearby=nearby_pages(links, path, backlinks[:MOST_BACKLINKS]) if extras.graph_is_large.get() else None,
        folder_listing=links.catalog.listing_for(path),
        previous=place.previous,
        next=place.next,
        unlisted=meta.unlisted,
        edit_url="" if sources.is_generated(path) else edit_url_of(extras.edit_url.get(), path),
        features=features,
        has_own_mermaid="mermaid" in features and site.theme.files.get(OWN_MERMAID) is not None,
        steps=step_results.of(path),
    )
    return PageInputs(
        page,
        expanded,
        compiled.properties,
        compiled.cover,
        meta.title + compiled.sample,
        place.trail,
        next(iter(extras.footer[EVERYTHING].values()), None),
        extras.images.used_by(expanded),
        next(iter(card.files), "") if (card := extras.cards.get(path)) else "",
        *page_language(site.theme.files, extras.own_labels, sources.front_matter[path].metadata.language),
    )
