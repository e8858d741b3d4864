"""The Markdown that stands for each shortcode that comes with Hugo."""

import re
from collections.abc import Callable, Mapping

from compiler.markdown.components.tags import Component
from compiler.markdown.components.writing import as_text, code_span, container, fenced, html_tag, link
from compiler.source.layouts.layout import BY_TOOLS_LOOKUP

_STARTS_A_URL = re.compile(r"""(?:\]\(<?|\]:|=["']?)\s*+\Z""")
_IS_INLINE = re.compile(r"(?i)hl_inline\s*+=\s*+true")


def param(values: Mapping[str, str], shortcode: Component) -> str:
    """Show a value of the page's front matter, or of the site's `params`."""
    key = shortcode.text("name", 0)
    if key.lower() not in values:
        shortcode.warnings.append(f"`param` shows nothing, since neither the page nor the site has text under `{key}`")
    # Hugo puts it in as it is, and sites use it within code, where an entity would be seen.
    return values.get(key.lower(), "")


def _ref(shortcode: Component) -> str:
    typed = shortcode.text("path", 0)
    path, mark, anchor = typed.partition("#")
    url = f"{path}{BY_TOOLS_LOOKUP if path else ''}{mark}{anchor}".replace(" ", "%20")
    return as_text(url) if _STARTS_A_URL.search(shortcode.preceding) else link(as_text(typed), url)


def _highlight(shortcode: Component) -> str:
    options = shortcode.text("options", 1)
    if _IS_INLINE.search(options):
        return code_span(shortcode.inner)
    marked = re.sub(r"hl_lines=([\d -]++)", r'hl_lines="\1"', options)
    return fenced(shortcode.inner, f"{shortcode.text('lang', 0) or 'text'} {marked}")


def _details(shortcode: Component) -> str:
    is_open = shortcode.text("open") == "true"
    return container("details", shortcode.text("summary"), shortcode.inner, "open" if is_open else "")


def _figure(shortcode: Component) -> str:
    """Show the image, with a paragraph below it. Hugo reads the caption and the attribution as Markdown."""
    text = shortcode.text
    size = "x".join(side for side in (text("width"), text("height")) if side.isdecimal() and text("width").isdecimal())
    image = "!" + link(as_text(text("alt") or text("caption")) + (f"|{size}" if size else ""), text("src"))
    source = link(text("attr"), text("attrlink")) if text("attrlink") else text("attr")
    caption = " ".join(
        filter(None, (text("title") and f"**{as_text(text('title').strip())}**", text("caption"), source))
    )
    return f"\n\n{link(image, text('link')) if text('link') else image}\n\n{caption}\n\n"


def _youtube(shortcode: Component) -> str:
    return "!" + link(as_text(shortcode.text("title")), f"https://www.youtube.com/watch?v={shortcode.text('id', 0)}")


def _vimeo(shortcode: Component) -> str:
    url = f"https://player.vimeo.com/video/{shortcode.text('id', 0)}"
    return html_tag("iframe", {"src": url, "title": shortcode.text("title") or "Vimeo video"}) + "</iframe>"


def _linked(url: Callable[[Component], str]) -> Callable[[Component], str]:
    def write(shortcode: Component) -> str:
        shortcode.warnings.append(f"`{shortcode.tag.name}` becomes a link, since wikic loads no script of another site")
        return link(as_text(url(shortcode)), url(shortcode))

    return write


def _qr(shortcode: Component) -> str:
    shortcode.warnings.append("wikic draws no QR code, and shows its text")
    return code_span(shortcode.text("text") or shortcode.inner)


_post = _linked(lambda each: f"https://x.com/{each.text('user') or 'i'}/status/{each.text('id', 0)}")

BUILT_IN: dict[str, Callable[[Component], str]] = {
    "details": _details,
    "figure": _figure,
    "gist": _linked(lambda each: f"https://gist.github.com/{each.text('user', 0)}/{each.text('id', 1)}"),
    "highlight": _highlight,
    "instagram": _linked(lambda each: f"https://www.instagram.com/p/{each.text('id', 0)}/"),
    "mermaid": lambda each: fenced(each.inner, "mermaid"),  # not one of Hugo's, but most themes have it
    "qr": _qr,
    "ref": _ref,
    "relref": _ref,
    "vimeo": _vimeo,
    "youtube": _youtube,
    **dict.fromkeys(("x", "twitter", "tweet"), _post),
}
