"""The rules for attribute lists such as `{#id .class width=300}`, after a heading, a block or an inline element.

Classes and most attributes speak to another tool's theme, and are dropped. What is kept is an id, an image's size, and
what hides or styles text. That becomes raw HTML, so it is cut and sanitized as if the author had typed it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from compiler.document.tree import Token, html_token, text_token
from compiler.patterns import deferred

_ITEM = r"""([.#]?[^\s=:{}%"'.#<>][^\s={}"'<>]*+)(?:=(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s{}"']++)))?+"""
_LIST = rf"\{{:?[ \t]*+(?P<items>(?:{_ITEM}[ \t]*+)++)\}}"
_ITEMS = deferred(_ITEM)
_IN_LINE = deferred(_LIST)
_ENDS_HEADING = deferred(rf"(?<![\\{{]){_LIST}\Z")
_ENDS_CELL = deferred(rf"(?<=[ \t]){_LIST}\Z")
_ENDS_BLOCK = deferred(rf"\n[ \t]*+{_LIST}\Z")
_SHORTCODE_BEFORE = deferred(r":[\w+-]++:\Z")

_LONGEST_SHORTCODE = 100
_TAKE_NONE = ("softbreak", "hardbreak", "text_special", "link_open")
_CRITIC_MARKS = ("{++", "{--", "{~~")
_KEPT = ("id", "hidden", "style", "lang", "dir")

Attributes = dict[str, str]


def read_attribute_list(items: str) -> Attributes:
    """Return the attributes between a list's braces. Classes are joined under `class`."""
    attributes: Attributes = {}
    for name, *quotings in _ITEMS.findall(items):
        if name[0] == ".":
            attributes["class"] = f"{attributes.get('class', '')} {name[1:]}".strip()
        elif name[0] == "#":
            attributes["id"] = name[1:]
        else:
            attributes[name.lower()] = "".join(quotings)
    return attributes


def heading_attributes(state: StateCore) -> None:
    """Take the list off the end of each heading. It must have a space before it, or start with an id."""
    for opening, inline in _blocks_with_braces(state):
        found = _ENDS_HEADING.search(inline.content) if opening.type == "heading_open" else None
        if found and (inline.content[found.start() - 1] in " \t" or found["items"][0] == "#"):
            attributes = _take(inline, found.start(), found["items"])
            if own_id := attributes.pop("id", ""):
                opening.meta["own_id"] = own_id
            _wrap_text(inline, attributes)


def block_attributes(state: StateCore) -> None:
    """Take the list off each paragraph whose last line is one, and off the end of each table cell and term."""
    for opening, inline in _blocks_with_braces(state):
        pattern = _ENDS_CELL if opening.tag in ("td", "th", "dt") else _ENDS_BLOCK
        if opening.type != "heading_open" and (found := pattern.search(inline.content)):
            _wrap_text(inline, _take(inline, found.start(), found["items"]))


def _blocks_with_braces(state: StateCore) -> list[tuple[Token, Token]]:
    tokens = state.tokens if "}" in state.src else []
    return [
        (tokens[at - 1], each) for at, each in enumerate(tokens) if each.type == "inline" and each.content[-1:] == "}"
    ]


def _take(inline: Token, start: int, items: str) -> Attributes:
    inline.content = inline.content[:start].rstrip()
    return read_attribute_list(items)


def _wrap_text(inline: Token, attributes: Attributes) -> None:
    if tag := start_tag("span", attributes):
        inline.content = f"{tag}{inline.content}</span>"


def start_tag(name: str, attributes: Attributes) -> str:
    """Return a tag with the attributes that are kept, or nothing if there are none."""
    kept = "".join(f' {key}="{escape(attributes[key])}"' for key in _KEPT if key in attributes)
    return f"<{name}{kept}>" if kept else ""


def inline_attributes(state: StateInline, silent: bool) -> bool:
    """Read a list right after an element or an emoji. `apply_inline_attributes` acts on it."""
    found = None if silent or not state.pos else _IN_LINE.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    follows_emoji = bool(state.pending)
    if follows_emoji:
        if not _SHORTCODE_BEFORE.search(state.src, max(state.pos - _LONGEST_SHORTCODE, 0), state.pos):
            return False
    elif not state.tokens or state.tokens[-1].type in _TAKE_NONE or state.src[state.pos - 1] == ">":
        return False
    state.push("html_inline", "", 0).meta |= {"attribute_list": found, "follows_emoji": follows_emoji}
    state.pos = found.end()
    return True


@contextmanager
def as_one_element(state: StateInline, end: int) -> Iterator[None]:
    """Apply the list that stands at `end`, if any, to all the tokens that a rule pushes. Then move past both."""
    found = None if state.src.startswith(_CRITIC_MARKS, end) else _IN_LINE.match(state.src, end, state.posMax)
    tag = start_tag("span", read_attribute_list(found["items"])) if found else ""
    if tag:
        state.push("html_inline", "", 0).content = tag
    yield
    if tag:
        state.push("html_inline", "", 0).content = "</span>"
    state.pos = found.end() if found else end


def apply_inline_attributes(state: StateCore) -> None:
    """Give each inline list's attributes to the element before it."""
    for block in state.tokens:
        if block.children and "{" in block.content:
            kept: list[Token] = []
            for token in block.children:
                if not (found := token.meta.get("attribute_list")):
                    kept.append(token)
                    continue
                if kept[-1].type == "text" and not kept[-1].content:  # which the second star of bold text leaves
                    kept.pop()
                if token.meta["follows_emoji"] or _ends_element(kept[-1]):
                    _apply(read_attribute_list(found["items"]), kept)
                else:  # as in `**{name}**`, where it was too early to tell that the stars open an element
                    kept.append(text_token(found[0]))
            block.children = kept


def _ends_element(token: Token) -> bool:
    return token.nesting <= 0 and token.type not in ("text", "html_inline")


def _apply(attributes: Attributes, tokens: list[Token]) -> None:
    last, width, height = tokens[-1], *(attributes.get(side, "").removesuffix("px") for side in ("width", "height"))
    if last.type == "image" and width.isdecimal():
        last.children = [
            *(last.children or ()),
            text_token(f"|{width}x{height}" if height.isdecimal() else f"|{width}"),
        ]
    if tag := start_tag("span", attributes):
        tokens.insert(_start_of_last_element(tokens), html_token(tag))
        tokens.append(html_token("</span>"))


def _start_of_last_element(tokens: list[Token]) -> int:
    start, depth = len(tokens) - 1, int(tokens[-1].nesting)
    while depth:
        start -= 1
        depth += tokens[start].nesting
    return start
