"""Fills a page's holes, in HTML or in Markdown."""

import posixpath
import re
from collections.abc import Callable, Iterator
from html import escape
from itertools import count

from compiler.document.escaping import escape_block_starts, escape_name, escape_title
from compiler.document.holes import Hole, pieces
from compiler.document.media import medium, size_attributes, stretched_image
from compiler.link.addresses import as_url
from compiler.link.embeds import ExpandedPage
from compiler.link.resolver import Target

_LINE_ENDS = re.compile(r"\\?\n+")
_BAR = re.compile(r"(?<!\\)\|")
_FOOTNOTE_LABEL = re.compile(r"\[\^[^\]]*\]: ")


def fill_html(page: ExpandedPage, root: str) -> str:
    """Return a page's HTML. `root` is the URL of the site's root, as seen from where the HTML will be."""
    return _html(page, root, "", count(1))


def _html(page: ExpandedPage, root: str, id_prefix: str, numbers: Iterator[int]) -> str:
    parts = []
    for finished, kind, number in pieces(page.body.html):
        parts.append(finished)
        if kind == Hole.OPEN:
            parts.append(link_attributes(page.targets[number], root))
        elif kind == Hole.ID:
            parts.append(id_prefix)
        elif kind == Hole.URL:
            target = page.targets[number]
            parts.append("data:," if target.kind == "nothing" else root + as_url(target.address, target.anchor))
        elif kind == Hole.NODE:
            target = page.targets[number]
            url = root + as_url(target.address, target.anchor)
            parts.append("" if target.kind == "nothing" else f'click {target.label} "{url}"\n')
        elif kind and page.targets[number].kind == "rows":
            parts.append(_html(page.embeds[number], root, id_prefix, numbers))
        elif kind and number in page.embeds:
            inner = _html(page.embeds[number], root, f"e{next(numbers)}:", numbers)
            parts.append(_around_embed(inner, page.targets[number], root))
        elif kind:
            parts.append(_embedded_file(page.targets[number], root))
    return "".join(parts)


def _with_source(html: str, target: Target, root: str) -> str:
    """Add the link to where an embed comes from: the note's title above it, or else an icon."""
    url = root + as_url(target.address, target.anchor)
    if target.title:
        return f'<p class="embed-title"><a href="{url}">{escape(target.title)}</a></p>\n{html}'
    return f'{html}<a class="embed-source" href="{url}" aria-label="Open {escape(target.label)}"></a>'


def _around_embed(html: str, target: Target, root: str) -> str:
    if target.kind == "query":
        attribute = f'data-query="{target.label}"'
        return f"<div {attribute}>{html}</div>\n" if target.block else f"<span {attribute}>{html}</span>"
    return f'<div class="embed">{_with_source(html, target, root)}</div>\n'


def link_attributes(target: Target, root: str) -> str:
    """Return the attributes of an `a` element that leads to the target, each after a space."""
    if target.kind == "nothing":
        return ' class="unresolved"'
    css_class = target.kind if target.kind in ("tag", "file") else "internal"
    return f' href="{root}{as_url(target.address, target.anchor)}" class="{css_class}"'


def _name(target: Target) -> str:
    return target.label or posixpath.basename(target.path)


def _embedded_file(target: Target, root: str) -> str:
    kind, name = medium(target.path), escape(_name(target))
    size = "".join(f' {side}="{pixels}"' for side, pixels in size_attributes(target.size).items())
    if target.kind != "file" or kind is None:
        link = f"<a{link_attributes(target, root)}>{name}</a>"
        return f"<p>{link}</p>\n" if target.block else link
    url = root + as_url(target.address, target.anchor)
    if kind == "image":
        title = f' title="{escape(target.title)}"' if target.title else ""
        return f'<img src="{url}" alt="{name}"{title}{size} loading="lazy">'
    if kind == "pdf":
        height = re.search(r"(?:^|&)height=(\d+)", target.anchor)
        size = f' height="{height[1]}"' if height else size
        return f'<iframe class="pdf" src="{url}" title="{name}"{size} loading="lazy"></iframe>'
    return f'<{kind} src="{url}" aria-label="{name}"{size} controls preload="metadata"></{kind}>'


def fill_markdown(page: ExpandedPage, locate: Callable[[Target], str | None]) -> str:
    """Return a page's Markdown. `locate` gives a target's URL, percent-encoded, or None to leave only the label."""
    return _markdown(page, locate, "", count(1)) + "\n"


def _markdown(
    page: ExpandedPage, locate: Callable[[Target], str | None], id_prefix: str, numbers: Iterator[int]
) -> str:
    parts: list[str] = []
    urls: dict[int, str | None] = {}  # by reference, since both ends of a link ask
    for finished, kind, number in pieces(page.body.markdown):
        parts.append(finished)
        if kind == Hole.ID:
            parts.append(id_prefix)
        elif kind == Hole.EMBED and page.targets[number].kind == "rows":
            parts.append(_markdown(page.embeds[number], locate, id_prefix, numbers))
        elif number in page.embeds and kind in (Hole.EMBED, Hole.CELL):
            target = page.targets[number]
            inner = _markdown(page.embeds[number], locate, f"e{next(numbers)}-", numbers)
            if target.title:
                title, url = escape_title(target.title), locate(target)
                inner = (f"**{title}**" if url is None else f"**[{title}]({url})**") + f"\n\n{inner}"
            if kind == Hole.CELL:
                parts.append(_BAR.sub(r"\\|", _LINE_ENDS.sub("<br>", inner)))
            else:
                parts.append(inner.replace("\n", "\n" + _indentation(parts)))
        elif kind:
            target = page.targets[number]
            if number not in urls:
                urls[number] = None if target.kind == "nothing" else locate(target)
            parts.append(_markdown_hole(kind, target, urls[number]))
    return "".join(parts)


def _markdown_hole(kind: str, target: Target, url: str | None) -> str:
    if kind == Hole.OPEN:
        return "" if url is None else "["
    if kind == Hole.CLOSE:
        return "" if url is None else f"]({url})"
    if kind in (Hole.EMBED, Hole.CELL):
        name = escape_name(_name(target))
        if url is None:
            return escape_block_starts(name)
        if "x" in target.size and medium(target.path) == "image":
            return stretched_image(url, _name(target), *target.size.split("x"))
        return f"![{name}]({url})" if medium(target.path) == "image" else f"[{name}]({url})"
    return url or ""


def _indentation(parts: list[str]) -> str:
    """Return what the lines after the current one must start with to stay in the same lists and quotes."""
    line = ""
    for part in reversed(parts):
        _, newline, end = part.rpartition("\n")
        line = end + line
        if newline:
            break
    return re.sub(r"[^>\s]", " ", _FOOTNOTE_LABEL.sub("    ", line))
