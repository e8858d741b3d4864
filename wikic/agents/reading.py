"""Gives an agent the public pages, their links and the results of queries. To it, a private note does not exist."""

import os
import posixpath
from dataclasses import dataclass
from urllib.parse import quote, unquote

from msgspec.structs import replace

from compiler.document.anchors import Anchors
from compiler.document.escaping import escape_title
from compiler.errors import SettingsError
from compiler.link.addresses import as_url
from compiler.link.embeds import ExpandedPage
from compiler.link.fill import fill_markdown
from compiler.link.resolver import Target
from compiler.markdown.compile import compile_excerpts
from compiler.models.chunks import parts
from compiler.pipeline import Wiki
from compiler.query.outcome import Outcome
from wikic.names import find_page

PAGE_URI = "wikic://pages/"

_PART_BYTES = 20_000  # far below what clients take from one call
_MOST_LISTED = 200


class BadRequest(Exception):
    """The agent asked for something that is not there. The message tells nothing private, so it is passed on."""


@dataclass
class PageText:
    """A page or a section as Markdown, or one part of it."""

    path: str
    title: str
    url: str
    tags: list[str]
    sections: list[str]  # the headings of the whole page
    part: int
    parts: int
    text: str


@dataclass
class PageLink:
    """A page that is linked with another, or related to it."""

    path: str
    title: str
    sentence: str  # the text around the link


@dataclass
class PageLinks:
    """The pages that one page links to, those that link to it, and those that are near it in meaning."""

    path: str
    out: list[PageLink]
    back: list[PageLink]
    related: list[PageLink]
    left_out: int


@dataclass
class QueryResult:
    """A query's result as Markdown, or one part of it."""

    part: int
    parts: int
    text: str
    warnings: list[str]


def public_page(wiki: Wiki, typed: str) -> tuple[str, str]:
    """Return the page that a path, a name or a URL means, and what follows its `#`.

    An unlisted page is found only by its whole path or address, as on the site.
    """
    name, _, anchor = typed.removeprefix(PAGE_URI).removeprefix(wiki.settings.site.url or "/").partition("#")
    name, anchor = unquote(name).lstrip("/"), unquote(anchor)
    if wiki.catalog.meta.get(typed):
        return typed, ""
    if path := name if wiki.catalog.meta.get(name) else wiki.catalog.page_at(name):
        return path, anchor
    titled = [path for path in wiki.catalog.listed if wiki.catalog.meta[path].title.casefold() == typed.casefold()]
    # Kept inside the wiki, or the answer would tell where on the disk that is. Windows has backslashes and drives too.
    inside = posixpath.normpath("/" + name.replace(os.sep, "/").lstrip("/"))[1:]
    try:
        return find_page("" if os.path.splitdrive(inside)[0] else inside, wiki.catalog.listed, wiki.settings), anchor
    except (SettingsError, ValueError, OSError):
        if len(titled) == 1:
            return titled[0], ""
        raise BadRequest("No page has that path, and no single page has that name. Use `search` to find it.") from None


def read(wiki: Wiki, page: str, section: str, part: int) -> PageText:
    """Return one part of a page or of a section."""
    path, anchor = public_page(wiki, page)
    anchor = _section_id(wiki, path, section or anchor)
    meta, (text, count) = wiki.catalog.meta[path], _part(page_markdown(wiki, path, anchor), part)
    sections = [heading.text for heading in wiki.pages.outline(path).headings[:_MOST_LISTED]]
    return PageText(path, meta.title, as_url(meta.address, anchor), list(meta.tags), sections, part, count, text)


def page_markdown(wiki: Wiki, path: str, anchor: str = "") -> str:
    """Return a page, or the section with this id, with its embeds and its queries' results."""
    expanded, compiled, title = wiki.links.expanded(path), wiki.pages.compiled[path], wiki.catalog.meta[path].title
    if anchor:
        body = compile_excerpts(wiki.pages.syntax.get(), wiki.pages.note(path), [anchor]).bodies[anchor]
        return _markdown(replace(expanded, body=body))
    heading = "" if compiled.title == title else f"# {escape_title(title)}\n\n"
    values = {
        each.name: ["".join(piece.text for piece in value) for value in each.values] for each in compiled.properties
    }
    properties = "".join(f"- {escape_title(name)}: {escape_title(', '.join(some))}\n" for name, some in values.items())
    return heading + (properties and f"{properties}\n") + _markdown(expanded)


def links(wiki: Wiki, page: str) -> PageLinks:
    """Return a page's links in both directions, and its related pages."""
    path, _ = public_page(wiki, page)
    linked = wiki.links.linked[path]
    out = {each.path: linked.sentences.get(each.path, "") for each in linked.targets if each.kind == "page"}
    back = {other: link.sentence for other, link in sorted(wiki.links.backlinks[path].items())}
    groups = [
        [
            PageLink(other, wiki.catalog.meta[other].title, sentence)
            for other, sentence in group.items()
            if other != path
        ]
        for group in (out, back, dict.fromkeys(wiki.enrichment.related(path), ""))
    ]
    first, second, third = (group[:_MOST_LISTED] for group in groups)
    return PageLinks(path, first, second, third, sum(len(group[_MOST_LISTED:]) for group in groups))


def query_result(outcome: Outcome, part: int) -> QueryResult:
    """Return one part of what a query shows, or raise with the reason for which it failed."""
    if failures := [message for code, message in outcome.warnings if code == "bad-query"]:
        raise BadRequest(failures[0])
    assert outcome.result
    text, count = _part(_markdown(outcome.result), part)
    return QueryResult(part, count, text, [message for _, message in outcome.warnings])


def _section_id(wiki: Wiki, path: str, section: str) -> str:
    if not section:
        return ""
    anchors = Anchors(wiki.pages.outline(path))
    found = anchors.find(section)
    if not (found and anchors.is_embeddable(found)):
        raise BadRequest("The page has no such section. Read it without `section` to get its headings.")
    return found


def _markdown(page: ExpandedPage) -> str:
    """Fill in the links. One to a page leads to its path, which `read` takes, and any other to the site."""

    def locate(target: Target) -> str:
        if target.kind == "page":
            return quote(target.path) + (target.anchor and f"#{quote(target.anchor)}")
        return f"/{as_url(target.address, target.anchor)}"

    return fill_markdown(page, locate)


def _part(text: str, number: int) -> tuple[str, int]:
    """Return the part with this number, counted from 1, and how many there are."""
    cut = parts(text, _PART_BYTES) or [""]
    if not 1 <= number <= len(cut):
        raise BadRequest(f"`part` must be from 1 to {len(cut)}.")
    return cut[number - 1], len(cut)
