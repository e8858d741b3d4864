"""Drops the raw HTML that a browser would not show, or search, listings and Notion would show it.

It works on the parsed tokens and only takes away, so it cannot bring to light what a comment or a callout hid.
"""

import re
from collections import Counter
from html import escape

from markdown_it.common.html_blocks import block_names
from msgspec import Struct

from compiler.markdown import html_policy as policy
from compiler.markdown.html_reader import MARKUP, read_attributes
from compiler.markdown.tokens import Token
from compiler.markdown.tree import Tree, block_end, lines_in
from compiler.patterns import deferred

_HIDING_STYLE = deferred(r"(?i)(?<![\w-])(?:display\s*+:\s*+none|visibility\s*+:\s*+hidden)")
_TAG_NAME = deferred(r"<(/?[\w-]++)")
_KNOWN = {*policy.TAGS, *block_names}
_TABLE_PARTS = ("thead", "tbody", "tr", "th", "td")
# For each element whose end tag may be left out: the elements that hold it, and the tags that end it within those.
_OPTIONAL_ENDS = {
    name: (holders.split(), enders.split())
    for names, holders, enders in (
        ("p", "", " ".join([*block_names, "pre"])),
        ("li", "ul ol menu", "li"),
        ("dt dd", "dl", "dt dd"),
        ("td th", "table", "td th tr thead tbody tfoot"),
        ("tr", "table", "tr thead tbody tfoot"),
        ("caption colgroup", "table", "caption colgroup tr thead tbody tfoot"),
        ("thead tbody tfoot", "table", "thead tbody tfoot"),
        ("option", "select datalist", "option optgroup"),
        ("optgroup", "select", "optgroup"),
        ("rt rp", "ruby", "rt rp"),
    )
    for name in names.split()
}


def without_hidden_elements(tokens: list[Token], text: str, tree: Tree) -> list[Token]:
    return _Cutter(tree, Counter(_TAG_NAME.findall(text.lower()))).blocks(tokens)


class _Element(Struct):
    name: str
    line: int
    needs_end_tag: bool
    depth: int = 0

    def is_ended_by(self, name: str, *, closes: bool) -> bool:
        """To be asked once of each tag that follows."""
        holders, enders = ([self.name], []) if self.needs_end_tag else _OPTIONAL_ENDS[self.name]
        if name in holders:
            self.depth += -1 if closes else 1
        return self.depth < 0 or (not self.depth and name in enders)

    @property
    def ends_with_block(self) -> bool:
        return self.name == "p" and not self.needs_end_tag


class _Cutter:
    """One for each run of text that an element cannot reach out of: a page, or a footnote."""

    def __init__(self, tree: Tree, tags: Counter[str]) -> None:
        self._tree = tree
        self._tags = tags  # how often the note has each, as `p` and `/p`
        self._hidden: _Element | None = None
        self._raw = ""  # the open element, such as a script, in which a tag is only text

    def blocks(self, tokens: list[Token]) -> list[Token]:
        kept: list[Token] = []
        notes: list[Token] = []
        opened: list[tuple[int, _Element | None]] = []  # each open block's place in `kept`, and what it opened within
        index = 0
        while index < len(tokens):
            token = tokens[index]
            if token.type == "footnote_definition_open":  # it stays, if only empty, since it may be cited
                start, index = index + 1, block_end(tokens, index)
                notes += [token, *self._note(tokens[start:index]), tokens[index]]
            elif token.nesting > 0:
                opened.append((len(kept), self._hidden))
                kept.append(token)
            elif token.nesting < 0:
                kept.append(token)
                start, within = opened.pop()
                is_hidden = within and within is self._hidden and token.tag not in _TABLE_PARTS
                if is_hidden or (token.type == "paragraph_close" and not (kept[-2].children or kept[start].meta)):
                    del kept[start:]
            elif self._leaf(token):
                kept.append(token)
            index += 1
        self._end_unclosed()
        return kept + notes

    def _note(self, tokens: list[Token]) -> list[Token]:
        if self._hidden:
            return [token for token in tokens if token.type.startswith("footnote_definition")]
        return _Cutter(self._tree, self._tags).blocks(tokens)

    def _leaf(self, block: Token) -> bool:
        """Cuts what is hidden out of it, and says whether it stays."""
        line, self._raw = block.map[0] if block.map else 0, ""
        if block.type == "inline":
            block.children = self._inline(block.children or [], line)
            return True
        if block.type == "html_block":
            block.content = self._html(block.content, line, is_block=True)
            if self._hidden and self._hidden.ends_with_block:
                self._hidden = None
            return bool(block.content.strip())
        return not self._hidden

    def _inline(self, tokens: list[Token], line: int) -> list[Token]:
        kept: list[Token] = []
        shown: list[bool] = []  # of each open link or emphasis
        outer, lines_cut = self._hidden, 0
        for token in tokens:
            lines, stays = lines_in(token), not self._hidden
            if token.type == "html_inline":
                token.content = self._html(token.content, line, is_block=False)
                stays = bool(token.content)
            elif token.nesting > 0:
                shown.append(stays)
            elif token.nesting < 0:
                stays = shown.pop()
            elif stays and "inline" in token.meta:  # a footnote in place
                text, children = token.meta["inline"]
                token.meta["inline"] = text, _Cutter(self._tree, self._tags)._inline(children, line)
            if stays and lines_cut:  # so that later lines are counted right
                kept.append(Token("html_inline", "", 0, content="<span" + "\n" * lines_cut + "></span>"))
            kept += [token] * stays
            line, lines_cut = line + lines, 0 if stays else lines_cut + lines
        if self._hidden is not outer:  # an element that opens within a paragraph ends with it
            self._end_unclosed()
        return kept

    def _html(self, html: str, line: int, *, is_block: bool) -> str:
        kept, position = [], 0
        for tag in MARKUP.finditer(html):
            if not self._hidden:
                kept.append(html[position : tag.start()])
            line += html.count("\n", position, tag.start())
            kept.append(self._tag(tag, line, is_block=is_block))
            line, position = line + tag[0].count("\n"), tag.end()
        return "".join(kept) + ("" if self._hidden else html[position:])

    def _tag(self, tag: re.Match[str], line: int, *, is_block: bool) -> str:
        """What is left of it."""
        name, closes = (tag[2] or "").lower(), bool(tag[1])
        if not name or (self._raw and (name, closes) != (self._raw, True)):
            return "" if self._hidden else tag[0]
        is_empty = name in policy.VOID_TAGS or tag[3].endswith("/")
        # Within a sentence such a tag may only be talked about, and then what follows it is read as usual.
        is_raw = name in policy.DROPPED_WITH_CONTENT and not (closes or is_empty) and (is_block or self._hidden)
        self._raw = name if is_raw else ""
        if element := self._hidden:
            if is_empty or not element.is_ended_by(name, closes=closes):
                return ""
            self._hidden = None
            if closes and name == element.name:
                return ""
        attributes = {} if closes else read_attributes(tag[3])
        # `<batch hidden>`, which nothing closes, is a placeholder in a sentence.
        if not (_hides(attributes) and (is_empty or name in _KNOWN or self._tags[f"/{name}"])):
            return tag[0]
        # A browser ends a <p> at the next block, but whoever closes each one means to hide all up to there.
        needs_end_tag = self._tags["/p"] >= self._tags["p"] if name == "p" else name not in _OPTIONAL_ENDS
        self._hidden = None if is_empty else _Element(name, line, needs_end_tag)
        anchor = name == "a" and (attributes.get("id") or attributes.get("name"))
        return f'<a id="{escape(anchor)}"></a>' if anchor else ""

    def _end_unclosed(self) -> None:
        if self._hidden and not self._hidden.ends_with_block:
            message = f"this hidden <{self._hidden.name}> is not closed, so it hides the text after it"
            self._tree.warn("unclosed-html", message, self._hidden.line)
        self._hidden = None


def _hides(attributes: dict[str, str]) -> bool:
    is_marked = attributes.get("hidden", "until-found").lower() != "until-found"
    return is_marked or bool(_HIDING_STYLE.search(attributes.get("style", "")))
