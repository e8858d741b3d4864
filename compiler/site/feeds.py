"""Emits the files that are for programs: the sitemap, the Atom feed and llms.txt."""

import re
from html import escape

from msgspec import Struct

from compiler.document.escaping import escape_title
from compiler.engine.database import EVERYTHING
from compiler.link.addresses import RESERVED, as_url, markdown_file, root_from, short_digest
from compiler.link.catalog import Catalog, PageMeta
from compiler.models.stage import Enrichment
from compiler.site.context import Identity
from compiler.site.index import PageLists, SiteIndex
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.source.dates import moment
from compiler.source.history import note_origin

_SITEMAP_FILE = "sitemap.xml"
_LLMS_FILE = "llms.txt"
_XML = '<?xml version="1.0" encoding="utf-8"?>\n'
_SITEMAP_SCHEMA = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
_NOT_IN_XML = "[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


class Described(Struct, array_like=True, gc=False):
    """A page as a feed lists it."""

    meta: PageMeta
    description: str


class LlmsPart(Struct, array_like=True, gc=False):
    """One file of llms.txt. The main file of a large wiki lists no pages, only further parts by their first pages."""

    file: str
    pages: list[Described]
    parts: list[PageMeta]


SITEMAP = emitting_step("sitemap")
SITEMAP_INDEX = emitting_step("sitemap-index")
FEED = emitting_step("feed")
LLMS = emitting_step("llms")


def emit_feeds(
    output: Output, site: Identity, index: SiteIndex, lists: PageLists, catalog: Catalog, enrichment: Enrichment
) -> None:
    """Emit llms.txt and, if the site's URL is known, the sitemap and the feed."""

    def described(paths: list[str]) -> list[Described]:
        return [Described(catalog.meta[path], enrichment.descriptions[path].labelled) for path in paths]

    def entries(_: str) -> list[tuple[str, Described]]:
        paths = index.latest()
        origins = (git.origin if (git := catalog.history.dates(path)) else note_origin(path) for path in paths)
        return list(zip(origins, described(paths), strict=True))

    def llms_part(first: str) -> LlmsPart:
        if first != EVERYTHING:
            return LlmsPart(_part_file(catalog.meta[first]), described(lists.llms_parts[first][EVERYTHING]), [])
        if len(firsts := lists.llms_parts.keys()) == 1:
            return LlmsPart(_LLMS_FILE, llms_part(firsts[0]).pages, [])
        return LlmsPart(_LLMS_FILE, [], [catalog.meta[path] for path in firsts])

    further = lists.llms_parts.keys()
    output.emit(LLMS, [EVERYTHING, *(further if len(further) > 1 else [])], llms_part, _llms_text, settings=site)

    # A sitemap and a feed must give full addresses, so a site with no url has neither.
    count = index.counts.sitemap if site.url else 0
    shards = {_SITEMAP_FILE if count == 1 else f"sitemap-{shard}.xml": str(shard) for shard in range(count)}
    names = sorted(shards)
    output.emit(
        SITEMAP, names, lambda name: (name, list(index.sitemap[shards[name]].values())), _sitemap, settings=site
    )
    output.emit(SITEMAP_INDEX, [EVERYTHING] if count > 1 else [], str, _sitemap_index, settings=(site, names))
    output.emit(FEED, [EVERYTHING] if site.url else [], entries, _atom_feed, settings=site)


def _text(text: str) -> str:
    return escape(re.sub(_NOT_IN_XML, "", text))


def _sitemap(site: Identity, shard: tuple[str, list[tuple[str, str]]]) -> SiteFiles:
    # A sitemap may name only what lies in or below its own folder, so these are all at the top.
    name, pages = shard
    base = _text(site.url)
    urls = "".join(
        f"<url><loc>{base}{as_url(address)}</loc>{f'<lastmod>{day}</lastmod>' if day else ''}</url>\n"
        for address, day in pages
    )
    return {name: f"{_XML}<urlset {_SITEMAP_SCHEMA}>\n{urls}</urlset>\n".encode()}


def _sitemap_index(settings: tuple[Identity, list[str]], _: str) -> SiteFiles:
    site, names = settings
    sitemaps = "".join(f"<sitemap><loc>{_text(site.url + name)}</loc></sitemap>\n" for name in names)
    return {_SITEMAP_FILE: f"{_XML}<sitemapindex {_SITEMAP_SCHEMA}>\n{sitemaps}</sitemapindex>\n".encode()}


def _atom_feed(site: Identity, latest: list[tuple[str, Described]]) -> SiteFiles:
    base, title = _text(site.url), _text(site.title)
    # Atom wants a time, but where no page has one the feed is empty, and any time would be false.
    updated = f"<updated>{moment(latest[0][1].meta.updated).isoformat()}</updated>" if latest else ""
    lines = [
        f'{_XML}<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="{site.language}">',
        f"<id>{base}</id><title>{title}</title><author><name>{title}</name></author>{updated}",
        f'<link href="{base}"/><link rel="self" href="{base}feed.xml"/>',
        *(_atom_entry(base, origin, page) for origin, page in latest),
        "</feed>\n",
    ]
    return {"feed.xml": "\n".join(lines).encode()}


def _atom_entry(base: str, origin: str, page: Described) -> str:
    from uuid import NAMESPACE_URL, uuid5

    # A feed reader knows an entry by its id, which must outlast a move.
    name = uuid5(NAMESPACE_URL, base + origin).urn
    meta = page.meta
    url = base + as_url(meta.address)
    published = f"<published>{moment(meta.created).isoformat()}</published>" if meta.created else ""
    categories = "".join(f'<category term="{_text(tag)}"/>' for tag in meta.tags)
    return (
        f'<entry><id>{name}</id><title>{_text(meta.title)}</title><link href="{url}"/>{published}'
        f"<updated>{moment(meta.updated).isoformat()}</updated>{categories}"
        f"<summary>{_text(page.description)}</summary></entry>"
    )


def _part_file(first: PageMeta) -> str:
    return f"{RESERVED}llms/{short_digest(first.address)}.txt"


def _llms_text(site: Identity, part: LlmsPart) -> SiteFiles:
    base = site.url or root_from(part.file)
    lines = [f"# {escape_title(site.title)}", ""]
    if site.description:
        lines += [f"> {escape_title(site.description)}", ""]
    lines += ["## Pages", ""]
    lines += [f"- [Pages from {escape_title(meta.title)} on]({base}{_part_file(meta)})" for meta in part.parts]
    for page in part.pages:
        link = f"- [{escape_title(page.meta.title)}]({base}{as_url(markdown_file(page.meta.address))})"
        lines.append(f"{link}: {escape_title(page.description)}" if page.description else link)
    return {part.file: "\n".join([*lines, ""]).encode()}
