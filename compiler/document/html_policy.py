"""Split raw HTML at the places where a browser would, and say which tags and attributes survive."""

import re
from functools import cache
from html import unescape
from html.entities import html5

import nh3

DROPPED_WITH_CONTENT = {*"script style template title noscript noembed noframes textarea datalist".split()}
PLAYERS = {"iframe", "audio", "video", "canvas"}  # a browser shows these, but not the text in them
RAW_TEXT = {*"script style title textarea noscript noembed noframes iframe xmp".split()}  # in these, a tag is text
VOID_TAGS = {*"area base br col embed hr img input link meta param source track wbr".split()}
URL_ATTRIBUTES = ("href", "src", "poster", "cite")
URL_SCHEMES = {*nh3.ALLOWED_URL_SCHEMES, "obsidian", "zotero", "vscode"}

REMOVAL = "{} is removed from raw HTML, as it could run code or upset the page"

# A framed page may run its own scripts, in its own origin, but may not steer the reader's window.
FRAME_SANDBOX = "allow-scripts allow-same-origin allow-popups allow-presentation"

_SHAPES = {*"svg g path circle ellipse line polygon polyline rect text tspan".split()}
_SHAPE_ATTRIBUTES = {
    *"viewBox width height d x y x1 x2 y1 y2 cx cy r rx ry points transform opacity fill fill-rule clip-rule".split(),
    *"stroke stroke-width stroke-linecap stroke-linejoin stroke-dasharray stroke-opacity stroke-miterlimit".split(),
    *"fill-opacity preserveAspectRatio dx dy text-anchor dominant-baseline font-family font-size font-weight".split(),
}
_PLAYER_ATTRIBUTES = {"src", "controls", "loop", "muted", "poster", "width", "height", "preload", "playsinline"}
_TABLE_ATTRIBUTES = {*"width height valign bgcolor border cellpadding cellspacing colspan rowspan span nowrap".split()}
_STYLES = {
    *"color background-color text-align vertical-align text-decoration direction float display opacity".split(),
    *"font-family font-size font-style font-variant font-weight line-height white-space".split(),
    *"width height max-width max-height min-width margin padding border border-radius".split(),
    *"background border-color border-style border-width border-collapse border-spacing box-shadow box-sizing".split(),
    *"min-height aspect-ratio object-fit clear overflow-x zoom table-layout columns list-style-type".split(),
    *"flex flex-direction flex-wrap gap justify-content align-items align-self grid-template-columns".split(),
    *"font letter-spacing word-spacing word-break overflow-wrap text-transform text-shadow fill stroke".split(),
    *(f"{box}-{side}" for box in ("margin", "padding", "border") for side in ("top", "right", "bottom", "left")),
}

# A page's own content is its only <article>.
TAGS = (nh3.ALLOWED_TAGS - {"article", "area", "map", "nav"}) | _SHAPES
TAGS |= {"audio", "video", "source", "track", "picture", "iframe", "section", "tfoot", "font"}
TAGS |= {
    *"address big fieldset legend label meter progress button input".split()
}  # an input only if it is a box to tick

# Without their tags, these look the same.
WRAPPERS = {*"html head body main article nav meta base search nobr hgroup menu dialog xmp plaintext".split()}
# The other elements of HTML, MathML and SVG that notes have. Any name that is in none of these sets is text.
REMOVED = {
    *"form select option optgroup output object embed param applet area map link canvas marquee blink".split(),
    *"frame frameset math mi mn mo mrow msup msub mfrac msqrt mtext semantics use image foreignobject animate".split(),
}

ATTRIBUTES = {tag: set(names) for tag, names in nh3.ALLOWED_ATTRIBUTES.items() if tag in TAGS} | {
    "*": {"class", "id", "title", "lang", "dir", "style", "align", "hidden", "translate", "aria-label", "aria-hidden"},
    "a": {"href", "name", "target", "hreflang", "download"},
    "img": {"src", "srcset", "sizes", "alt", "width", "height", "loading", "border", "hspace", "vspace"},
    "ol": {"start", "type", "reversed"},
    "ul": {"type"},
    "li": {"value"},
    "time": {"datetime"},
    "meter": {"value", "min", "max", "low", "high", "optimum"},
    "progress": {"value", "max"},
    "input": {"type", "checked", "disabled"},
    "details": {"open", "name"},
    "font": {"color", "size", "face"},
    **{tag: _TABLE_ATTRIBUTES | nh3.ALLOWED_ATTRIBUTES[tag] for tag in ("table", "tr", "th", "td", "col", "colgroup")},
    "audio": _PLAYER_ATTRIBUTES,
    "video": _PLAYER_ATTRIBUTES,
    "source": {"src", "srcset", "sizes", "media", "type", "width", "height"},
    "track": {"src", "kind", "srclang", "label"},
    "iframe": {"src", "width", "height", "allowfullscreen", "sandbox", "loading", "frameborder"},
    **dict.fromkeys(_SHAPES, _SHAPE_ATTRIBUTES),
}

# No HTML library tells where in its input a tag stood, and a note's HTML comes in pieces with Markdown between them.
# A tag or a comment that is not finished runs to the end of the piece, so the time taken is linear.
_SPACE = r"\t\n\f\r "
_ATTRIBUTE = re.compile(
    rf"""([^{_SPACE}/>][^{_SPACE}/>=]*+)"""
    rf"""(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"([^"]*+)"?+|'([^']*+)'?+|([^{_SPACE}>]*+)))?+"""
)
MARKUP = re.compile(
    rf"<(?P<slash>/?)(?P<name>[a-zA-Z][^{_SPACE}/>]*+)"
    rf"(?P<attributes>(?:[{_SPACE}]++|/(?!>)|{_ATTRIBUTE.pattern.replace('([', '(?:[')})*+)(?P<end>/?>|\Z)"
    r"|<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(?!!\[(?!CDATA)[^<>]*+\Z|/\Z)[!?/][^>]*+>?",
    re.DOTALL,
)
_LOADS_A_FILE = re.compile(r"(?i)url|image|src|\\")
# How players are fitted into a frame of a given shape. Nothing can be moved out of the article with these.
_FILLS_PARENT = re.compile(
    r"\s*(?:position\s*:\s*(?:relative|absolute)|(?:top|right|bottom|left|inset)\s*:\s*0(?:px)?)\s*"
)
_ENTITY = re.compile(r"&(?:#[0-9]{1,32}+;?|#[xX][0-9a-fA-F]{1,32}+;?|(\w{1,32};))")


@cache
def allowed_attributes(tag: str) -> dict[str, str]:
    """Return the attributes that a tag may keep, each by its lower-case name."""
    return {name.lower(): name for name in ATTRIBUTES["*"] | ATTRIBUTES.get(tag, set())}


def split_style(style: str) -> tuple[str, list[str]]:
    """Return a style's allowed declarations, and the others' names. The sanitizer never sees the Markdown copies."""
    allowed, removed = [], []
    for rule in style.split(";"):
        name, colon, value = rule.partition(":")
        if (name.strip().lower() in _STYLES and not _LOADS_A_FILE.search(value)) or _FILLS_PARENT.fullmatch(rule):
            allowed.append(rule)
        elif colon:
            removed.append(name.strip().lower())
    return ";".join(allowed), removed


@cache
def cleaner(own_tag: str, own_attribute: str) -> nh3.Cleaner:
    """Return a sanitizer that also lets through one tag and one attribute that no note can hold."""
    return nh3.Cleaner(
        tags=TAGS | {own_tag},
        attributes=ATTRIBUTES | {"*": ATTRIBUTES["*"] | {own_attribute}},
        clean_content_tags=DROPPED_WITH_CONTENT,
        url_schemes=URL_SCHEMES,
        filter_style_properties=_STYLES | {"position", "top", "right", "bottom", "left", "inset"},
        link_rel=None,
    )


def read_attributes(html: str) -> dict[str, str]:
    """Return a tag's attributes by their lower-case names. Of two with one name, the first counts."""
    attributes: dict[str, str] = {}
    for name, *quotings in _ATTRIBUTE.findall(html):
        attributes.setdefault(name.lower(), decode_entities("".join(quotings)))
    return attributes


def decode_entities(html: str) -> str:
    """Replace character references. A named one needs its semicolon, or a URL's `&copy=1` would become a sign."""
    if "&" not in html:
        return html
    return _ENTITY.sub(lambda entity: html5.get(entity[1], entity[0]) if entity[1] else unescape(entity[0]), html)
