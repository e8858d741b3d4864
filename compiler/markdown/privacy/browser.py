"""Read a note's HTML as a browser would, to tell which places in it a reader sees.

`list_parts` lists the tokens as the tags and texts that a browser would be given. Each is then given a numbered probe,
and `seen_probes` hands the page to a browser's HTML parser, lexbor. Only a probe that is found again, outside every
hidden element, counts as seen. So what the parser reads in a way that wikic did not expect is withheld.

A note is not quite a web page, so a few things are read as its author means them, and not as a browser would:

- A bare `<script>` or the like in a sentence or in backticks is text, if nothing closes it.
- `<batch hidden>`, which is no HTML element and which nothing closes, is a placeholder.
- A tag that ends in `/>` is empty, if nothing closes it.
- A player that nothing closes ends with its block. So does an inline element that opens in a paragraph.
- A tag without its `>` ends with its block.
"""

import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from markdown_it.common.html_blocks import block_names
from msgspec import Struct

from compiler.document import html_policy as policy
from compiler.document.html_policy import MARKUP, read_attributes
from compiler.document.tree import MAX_ELEMENTS, Token, is_lone_comment, lines_in, too_many_elements
from compiler.source.private_marks import HIDING_STYLE, NO_FONT_SIZE

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_MENTIONED = {*policy.DROPPED_WITH_CONTENT, *policy.PLAYERS, *policy.RAW_TEXT, "svg", "dialog"}
_KNOWN = {*policy.TAGS, *block_names, *_MENTIONED, *policy.VOID_TAGS, *"button label select object math".split()}
_ENDS_PARAGRAPH = {*block_names, "pre"} - policy.RAW_TEXT
_NEVER = sys.maxsize  # the offset of an end tag that does not come
_TAG_START = re.compile(r"(?ai)<(/?)([a-z]++)(?=[\t\n\f\r />])")

PROBE_SIGN = "\ue000"  # a private-use character, which must be kept out of the rest of the page
_PROBE = re.compile(rf"{PROBE_SIGN}(\d+);")
_UNDRAWN_PARTS = "svg :is(desc, metadata, defs, symbol), math :is(annotation, annotation-xml, mphantom)"


class Part(Struct, eq=False):
    """A part is a Markdown token, or one tag, comment or text of a raw HTML token."""

    kind: Literal["markdown", "start", "end", "text", "raw text", "comment"]
    token: Token
    line: int
    block: Token  # the paragraph's text, or the block of HTML, that it is in
    html: str = ""
    name: str = ""
    attributes: dict[str, str] = {}
    is_empty: bool = False  # a start tag that needs no end tag
    is_unfinished: bool = False  # a tag or a comment without its `>`
    is_placeholder: bool = False  # a start tag that is to be passed over
    partner: int | None = None  # the index of a start tag's end tag, and the other way round

    @property
    def is_unclosed(self) -> bool:
        """Tell whether this is a start tag that needs an end tag and has none."""
        return self.kind == "start" and self.partner is None and not self.is_empty

    @property
    def ends_with_block(self) -> bool:
        """Tell whether this is an unclosed element that is taken to end where its block does."""
        is_inline = self.block.type == "inline" and self.name not in _ENDS_PARAGRAPH
        return self.is_unclosed and (is_inline or self.name in policy.PLAYERS)


def list_parts(blocks: list[Token]) -> list[Part]:
    """Return the parts of a run of text that no element can reach out of: a page, or a footnote."""
    tokens = list(_with_lines(blocks))
    splitter = _Splitter([token for token, _, _ in tokens if is_raw_html(token)])
    parts: list[Part] = []
    for token, line, block in tokens:
        parts += splitter.split(token, line, block) if is_raw_html(token) else [Part("markdown", token, line, block)]
    _pair(parts)
    elements = _KNOWN | {part.name for part in parts if part.kind == "end"}
    for part in parts:
        is_unknown = part.is_unclosed and part.name not in elements and part.block.type == "inline"
        part.is_placeholder = is_unknown or part.name == "plaintext"  # after which a browser would see no more tags
    return parts


def is_raw_html(token: Token) -> bool:
    """Tell whether a token is HTML as its author typed it."""
    return token.type in ("html_block", "html_inline")


def _with_lines(blocks: list[Token]) -> Iterator[tuple[Token, int, Token]]:
    for block in blocks:
        line = block.map[0] if block.map else 0
        for token in (block.children or []) if block.type == "inline" else [block]:
            yield token, line, block
            line += lines_in(token)


class _Splitter:
    """Splits each raw HTML token in turn. An element such as a script can open in one and close in another."""

    def __init__(self, tokens: list[Token]) -> None:
        self._starts: defaultdict[str, list[int]] = defaultdict(list)  # by name, as offsets into all the raw HTML
        self._ends: defaultdict[str, list[int]] = defaultdict(list)
        for tag in _TAG_START.finditer("".join(token.content for token in tokens)):
            (self._ends if tag[1] else self._starts)[tag[2].lower()].append(tag.start())
        self._offset = self._count = 0  # where the current token starts, and how many parts came before
        self._raw_text_name, self._raw_text_end = "", 0
        self._raw_text_block: Token | None = None  # set if the raw text ends with this block at the latest

    def split(self, token: Token, line: int, block: Token) -> Iterator[Part]:
        html, position = token.content, 0
        if token.type == "html_block" and is_lone_comment(token):  # the only kind that has not been cut already
            yield Part("comment", token, line, block, html)
            position = len(html)
        if self._raw_text_block is not None and self._raw_text_block is not block:
            self._raw_text_end, self._raw_text_block = 0, None
        while position < len(html):
            part = self._next_part(Part("text", token, line, block), position)
            position, line = position + len(part.html), line + part.html.count("\n")
            self._count += 1
            if self._count > MAX_ELEMENTS:
                raise too_many_elements()
            yield part
        self._offset += len(html)

    def _next_part(self, part: Part, position: int) -> Part:
        html = part.token.content
        if self._offset + position < self._raw_text_end:
            part.kind, part.name = "raw text", self._raw_text_name
            part.html = html[position : self._raw_text_end - self._offset]
        elif markup := MARKUP.match(html, position):
            self._read_markup(part, markup)
        else:
            following = MARKUP.search(html, position)
            part.html = html[position : following.start() if following else None]
        return part

    def _read_markup(self, part: Part, markup: re.Match[str]) -> None:
        part.html, part.name = markup[0], (markup["name"] or "").lower()
        part.is_unfinished = not (markup["end"] if part.name else part.html.endswith(">"))
        if not part.name or markup["slash"]:
            part.kind = "end" if part.name else "comment"
            return
        end = _first_after(self._ends[part.name], self._offset + markup.end() - 1)
        is_bare = part.html.lower() == f"<{part.name}>"
        is_in_sentence = part.block.type == "inline" or markup.string.endswith("`", 0, markup.start())
        if is_bare and is_in_sentence and part.name in _MENTIONED and end == _NEVER:
            return
        part.kind, part.attributes = "start", read_attributes(markup["attributes"])
        part.is_empty = part.name in policy.VOID_TAGS or markup["end"] == "/>"
        if part.name in policy.RAW_TEXT:
            following = _first_after(self._starts[part.name], self._offset + markup.end() - 1)
            if (part.is_empty or part.name == "iframe") and following < end:  # that end tag is another element's
                end = _NEVER
            if end != _NEVER or not part.is_empty:
                self._raw_text_name, self._raw_text_end = part.name, end
                self._raw_text_block = part.block if end == _NEVER and part.ends_with_block else None


def _first_after(offsets: list[int], offset: int) -> int:
    index = bisect_right(offsets, offset)
    return offsets[index] if index < len(offsets) else _NEVER


def _pair(parts: list[Part]) -> None:
    """Give each end tag to the latest open start tag of its name, as someone who reads the note would."""
    opened: defaultdict[str, list[int]] = defaultdict(list)
    for index, part in enumerate(parts):
        if part.kind == "start" and part.name not in policy.VOID_TAGS:
            opened[part.name].append(index)
        elif part.kind == "end" and opened[part.name]:
            part.partner = opened[part.name].pop()
            start = parts[part.partner]
            start.partner, start.is_empty = index, False
            if part.name in policy.RAW_TEXT:  # these do not nest
                opened[part.name].clear()


def text_probe(number: int) -> str:
    """Return a probe that the parser places as it would place text."""
    return f"{PROBE_SIGN}{number};"


def comment_probe(number: int) -> str:
    """Return a probe that goes into the innermost open element, and changes nothing around it."""
    return f"<!{text_probe(number)}>"


def attribute_probe(number: int) -> str:
    """Return a probe for an element that cannot hold one."""
    return f' wikic-probe="{number}" '


def hides(name: str, attributes: dict[str, str]) -> bool:
    """Tell whether a start tag hides its element, wherever it stands."""
    if name in policy.DROPPED_WITH_CONTENT or (name == "dialog" and "open" not in attributes):
        return True
    if attributes.get("hidden", "until-found").lower() != "until-found":
        return True
    if attributes.get("display") == "none" or attributes.get("visibility") == "hidden":  # as SVG spells them
        return True
    return "style" in attributes and bool(HIDING_STYLE.search(_plain_css(attributes["style"])))


def may_hide(name: str, attributes: dict[str, str]) -> bool:
    """Tell whether a start tag may hide something, so that the page has to be parsed."""
    return name in policy.PLAYERS or name in ("svg", "math") or hides(name, attributes) or _has_no_font_size(attributes)


def seen_probes(html: str) -> set[int]:
    """Return the number of each probe that a reader would see."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(f"<!doctype html><body>{html}", scripting=True)
    is_hidden = hiding_test(page)
    seen: set[int] = set()
    waiting = [page.root] if page.root else []
    while waiting:
        node = waiting.pop()
        if not node.is_element_node:
            seen.update(map(int, _PROBE.findall(node.text_content or node.comment_content or "")))
            continue
        if is_hidden(node):
            continue
        if (probe := node.attributes.get("wikic-probe") or "").isdecimal():
            seen.add(int(probe))
        children = node.iter(include_text=True)
        # All else in a player is for browsers that have none.
        waiting += [child for child in children if node.tag not in policy.PLAYERS or child.tag in ("source", "track")]
    return seen


def hiding_test(page: "LexborHTMLParser") -> Callable[["LexborNode"], bool]:
    """Return a function that tells whether an element of the page hides itself and all that it holds."""
    by_selectors = {node.mem_id for node in _hidden_by_selectors(page)}

    def is_hidden(node: "LexborNode") -> bool:
        attributes = {name: value or "" for name, value in node.attributes.items()}
        return node.mem_id in by_selectors or hides(node.tag or "", attributes) or _is_too_small(node, attributes)

    return is_hidden


def _hidden_by_selectors(page: "LexborHTMLParser") -> Iterator["LexborNode"]:
    """Yield the parts of drawings and formulas that are never drawn, and what the note's own style sheets hide."""
    from selectolax.lexbor import SelectolaxError

    yield from page.css(_UNDRAWN_PARTS)
    for selector in {selector for sheet in page.css("style") for selector in _hiding_selectors(sheet.text())}:
        with suppress(SelectolaxError):  # a browser also skips a rule that it cannot read
            yield from page.css(selector)


def _hiding_selectors(sheet: str) -> Iterator[str]:
    import tinycss2

    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True):
        if rule.type == "qualified-rule" and HIDING_STYLE.search(tinycss2.serialize(rule.content)):
            # One at a time, since lexbor refuses a whole list that has a pseudo-element such as `::after` in it.
            for is_comma, selector in groupby(rule.prelude, lambda token: token.serialize() == ","):
                if not is_comma:
                    yield tinycss2.serialize(selector)


def _is_too_small(node: "LexborNode", attributes: dict[str, str]) -> bool:
    """Tell whether an element has a font size of zero, other than to close the gaps between its images or boxes."""
    return _has_no_font_size(attributes) and all(
        inner.mem_id == node.mem_id for inner in node.css('img, [style*="font-size"]')
    )


def _has_no_font_size(attributes: dict[str, str]) -> bool:
    return "style" in attributes and bool(NO_FONT_SIZE.search(_plain_css(attributes["style"])))


@lru_cache(maxsize=1024)
def _plain_css(style: str) -> str:
    """Return declarations without their comments and escapes."""
    if "\\" not in style and "/*" not in style:
        return style
    import tinycss2

    return str(tinycss2.serialize(tinycss2.parse_component_value_list(style, skip_comments=True)))
