"""Removes what an SVG or HTML file holds but does not show, and an SVG's scripts. All other bytes stay as they are."""

import codecs
import re
from contextlib import suppress
from html import unescape
from xml.parsers import expat

from compiler.attachments.images import strip_data_urls
from compiler.errors import Withheld

_COMMENT = r"<!--.*?(?:-->|\Z)"
_ATTRIBUTES = r"""(?:[^<>"']|"[^"]*+"|'[^']*+')*+"""

_SVG_START = re.compile(
    rf"(?:\s|<\?[^>]*+>|(?>{_COMMENT})|<!DOCTYPE[^\[>]*+(?:\[[^\]]*+\])?\s*+>)*+<(?:\w+:)?svg\b", re.S
)
_SVG_PART = re.compile(
    rf"""
      (?P<kept> <!\[CDATA\[ .*? (?:\]\]>|\Z) )
    | <!--\ payload-start\ --> .*? (?:<!--\ payload-end\ -->|\Z)  # Excalidraw's scene, with its deleted elements
    | {_COMMENT}
    | <\?xpacket [^<>]*+ >
    | <(?P<name> (?:[\w.-]++:)?(?:metadata|script) | x:xmpmeta | rdf:RDF | sodipodi:namedview | i:(?:ai)?pgf )(?![\w:-])
      {_ATTRIBUTES} (?: (?<=/)> | > .*? (?:</(?P=name)\s*+>|\Z) )
    | (?P<tag> <[\w:]++ {_ATTRIBUTES} > )
    """,
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""(?<!\s)\s++([\w:.-]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
# Inkscape keeps file paths and layer names in its attributes, and draw.io all pages of the drawing in `content`.
_EDITOR_PREFIXES = ("inkscape:", "sodipodi:")
# Excalidraw exports a shape's link, which can name a private note and leads nowhere outside Obsidian.
_LINK_INTO_VAULT = re.compile(r"""\s++(?:xlink:)?href\s*+=\s*+["'](?:obsidian:|\[\[|%5B%5B)""")
# The last four animate another attribute, which may be a link.
_URL_ATTRIBUTES = ("href", "src", "data", "action", "formaction", "from", "to", "by", "values")
_BYTE_ORDER_MARK = re.compile(r"\A(?:\xef\xbb\xbf|\ufeff)")

_HTML_PART = re.compile(
    rf"(?i)<(script|style|textarea|title)\b.*?(?:</\1|\Z)|<[a-z]{_ATTRIBUTES}>|(?P<comment>{_COMMENT})", re.DOTALL
)
_SCRIPT_MARK = re.compile(r"<!--[ -/:-@\[\]]*-->")


def encoding_of(head: bytes) -> str:
    """Return an encoding that gives the same bytes back. Latin-1 does so for UTF-8 and all others that extend ASCII."""
    return {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(head[:2], "latin-1")


def is_svg(text: str) -> bool:
    """Return whether a text starts as an SVG drawing does."""
    return bool(_SVG_START.match(text))


def strip_svg(text: str) -> str:
    """Return the drawing without its comments, its metadata, its editor's own data and its scripts. Raises `Withheld`.

    A drawing that is opened by its own address would run its scripts as a part of the site.
    """

    def public(part: re.Match[str]) -> str:
        if part["tag"]:
            return _ATTRIBUTE.sub(lambda attribute: _public_attribute(attribute, part["tag"]), part["tag"])
        return part["kept"] or ""

    stripped = _SVG_PART.sub(public, text)
    _refuse_scripts(stripped)
    return strip_data_urls(stripped)


def _public_attribute(attribute: re.Match[str], tag: str) -> str:
    is_editors = attribute[1].startswith(_EDITOR_PREFIXES) or (attribute[1] == "content" and tag.startswith("<svg"))
    is_script = _is_script(attribute[1], unescape(attribute[2][1:-1]))
    return "" if is_editors or is_script or _LINK_INTO_VAULT.match(attribute[0]) else attribute[0]


def _is_script(attribute: str, value: str) -> bool:
    name = attribute.rpartition(":")[2]
    if name in _URL_ATTRIBUTES:
        return ";javascript:" in ";" + "".join(value.lower().split())
    return attribute.startswith("on") or name == "srcdoc"


def _refuse_scripts(drawing: str) -> None:
    """Raise `Withheld` if a parser still finds a script, such as one that an entity spells out."""

    def check(element: str, attributes: dict[str, str]) -> None:
        if element.rpartition(":")[2] == "script" or any(_is_script(*each) for each in attributes.items()):
            raise Withheld("it has a script that cannot be removed; save it again in a drawing program")

    # Letters outside ASCII are still bytes here, and in a name the parser would stop at them, where a browser goes on.
    in_ascii = _BYTE_ORDER_MARK.sub("", drawing).encode("ascii", "backslashreplace").decode().replace("\\", "_")
    parser = expat.ParserCreate()
    parser.StartElementHandler = check
    with suppress(expat.ExpatError):  # a browser stops at the same fault
        parser.Parse(in_ascii, True)


def strip_html(text: str) -> str:
    """Return the page without its comments. Those with only punctuation stay, since scripts use them as marks."""

    def public(part: re.Match[str]) -> str:
        return "" if part["comment"] and not _SCRIPT_MARK.fullmatch(part["comment"]) else part[0]

    return strip_data_urls(_HTML_PART.sub(public, text))
