"""Lower the tokens of a dialect's markdown-it plugins to wikic's node kinds.

A token that `Dialect.kinds` names becomes a node of that kind. Any other becomes the raw HTML that its plugin would
render, and so do the attributes that a plugin gives to one of wikic's own nodes. From there on it is treated as HTML
that the author typed: what is hidden is cut, the rest is sanitized, and every destination shows what it can.
"""

import re
from collections.abc import Iterator, Mapping
from html import escape

from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore

from compiler.dialects import NodeKind
from compiler.document import html_policy as policy
from compiler.document.kinds import BLOCK_KINDS, INLINE_KINDS
from compiler.document.tree import Token, Tree, block_end, html_token, text_token
from compiler.markdown.rules.blocks import paragraph_tokens
from compiler.markdown.rules.containers import title_tokens

# The last two are replaced before the tree is finished.
_OWN_TYPES = {*BLOCK_KINDS, *INLINE_KINDS, "html_inline", "footnote_definition_open"}
_OWN_ATTRIBUTES = {"a": ("href", "title"), "img": ("src", "alt", "title"), "ol": ("start",)}
_OWN_META = ("reference", "id", "task", "label", "inline")
_TAGS = {
    "callout": "blockquote",
    "callout_title": "p",
    "paragraph": "p",
    "fence": "code",
    "code_inline": "code",
    "math_block": "math",
    "math_inline": "math",
    "text": "",
}
_KINDS_BY_TAG: dict[str, NodeKind] = {"p": "paragraph", "blockquote": "blockquote", "em": "em", "strong": "strong"}
_CANNOT_BE_WRAPPED = ("li", "thead", "tbody", "tr", "th", "td")
_FOLD_MARKS = {"???": "-", "???+": "+"}  # as in MkDocs
_PRIVATE = re.compile(r"private(?![^\W_])")
_PLAIN_ID = re.compile(r"[\w:.-]+")
_ELEMENT = re.compile(r"<([a-zA-Z][\w-]*)")


def lower_plugin_tokens(state: StateCore, kinds: Mapping[str, NodeKind]) -> None:
    """Replace the state's tokens with ones of wikic's own kinds."""
    state.tokens = _Lowering(state, kinds).nodes(state.tokens, is_block=True)


class _Lowering:
    def __init__(self, state: StateCore, kinds: Mapping[str, NodeKind]) -> None:
        self._state, self._kinds = state, kinds
        self._tree: Tree = state.env["tree"]
        self._line = 0

    def nodes(self, tokens: list[Token], *, is_block: bool) -> list[Token]:
        """Return a list of siblings, lowered."""
        lowered = []
        for start, end in _siblings(tokens):
            if is_block and (lines := tokens[start].map):
                self._line = lines[0]
            lowered += self._node(tokens, start, end, is_block)
        self._tree.kinds.update(token.type for token in lowered)
        return lowered

    def _node(self, tokens: list[Token], start: int, end: int, is_block: bool) -> list[Token]:
        first = tokens[start]
        kind = self._kind(first)
        content = self.nodes(tokens[start + 1 : end], is_block=is_block)
        if kind is None and first.type not in _OWN_TYPES:
            closing = self._html(tokens, end, is_block) if end > start else []
            return [*self._html(tokens, start, is_block), *_as_blocks(content), *closing]
        node = [first, *content, tokens[end]] if end > start else [first]
        if kind:
            node = self._as_kind(node, kind)
        elif first.type == "inline":
            first.children = self.nodes(first.children or [], is_block=False)
        elif "inline" in first.meta:  # a footnote in place
            text, children = first.meta["inline"]
            first.meta["inline"] = text, self.nodes(children, is_block=False)
        first.meta = {key: value for key, value in first.meta.items() if key in _OWN_META}
        return self._with_attributes(node, is_block) if node else []

    def _kind(self, token: Token) -> NodeKind | None:
        """Return the kind that a plugin's token becomes, or None if it has none or is one of wikic's own."""
        if token.type in _OWN_TYPES:
            return None
        by_tag = _KINDS_BY_TAG.get(token.tag) if token.nesting else None
        return self._kinds.get(token.type.removesuffix("_open"), by_tag)

    def _as_kind(self, node: list[Token], kind: NodeKind) -> list[Token]:
        first, last = node[0], node[-1]
        if first.type.removesuffix("_open") in self._kinds:
            first.attrs.pop("class", None)  # the kind has a look of its own
        first.tag = last.tag = _TAGS.get(kind, kind)
        if first.nesting:
            first.type, last.type = f"{kind}_open", f"{kind}_close"
        else:
            first.type = kind
        if kind.startswith("math"):
            first.markup = "$" if kind == "math_inline" and first.markup != "$$" else "$$"
        if kind in ("callout", "blockquote"):
            node[1:-1] = _as_blocks(node[1:-1])
        return self._callout(node) if kind == "callout" else node

    def _callout(self, node: list[Token]) -> list[Token]:
        """Read the type and the title from the opening line, as in `::: tip A title`."""
        opening, closing = node[0], node[-1]
        name, _, title = opening.info.strip().partition(" ")
        opening.info = name.lower() or "note"
        if _PRIVATE.match(opening.info):
            return []
        fold = opening.markup = closing.markup = _FOLD_MARKS.get(opening.markup, "")
        opening.content = ""
        if node[1].type == "callout_title_open":
            node[1].markup = node[3].markup = fold
        else:
            title = title.strip().strip('"') or opening.info.capitalize()
            node[1:1] = title_tokens(title, fold, opening.map, opening.level + 1)
            children = self._state.md.inline.parse(title, self._state.md, self._state.env, [])
            node[2].children = self.nodes(children, is_block=False)
        return node

    def _html(self, tokens: list[Token], index: int, is_block: bool) -> list[Token]:
        """Return one token as the raw HTML that its plugin renders for it."""
        token, markdown = tokens[index], self._state.md
        renderer = markdown.renderer
        assert isinstance(renderer, RendererHTML)
        if token.type in renderer.rules:
            html = renderer.rules[token.type](tokens, index, markdown.options, self._state.env)
        elif token.tag and (token.nesting or token.tag in policy.VOID_TAGS):
            html = renderer.renderToken(tokens, index, markdown.options, self._state.env)
        else:
            html = ""
            if not token.nesting and not token.hidden:
                self._warn(f"the dialect does not say how to show `{token.type}`, so this one is left out")
        for name in sorted(set(_ELEMENT.findall(html)) - policy.TAGS):
            self._warn(f"the dialect shows this as <{name}>, which no page can have, so that element is left out")
        return [self._raw(html, is_block)] if html else []

    def _with_attributes(self, node: list[Token], is_block: bool) -> list[Token]:
        """Move the attributes that a plugin gave to one of wikic's nodes onto an element around it."""
        first = node[0]
        own = ("style",) if first.tag in ("th", "td") else _OWN_ATTRIBUTES.get(first.tag, ())
        added = {name: str(first.attrs.pop(name)) for name in list(first.attrs) if name not in own}
        if is_block and "id" not in first.meta and _PLAIN_ID.fullmatch(added.get("id", "")):
            first.meta["id"] = added.pop("id")
        if first.type == "image" and added.get("width", "").isdecimal():
            height = f"x{added.pop('height')}" if added.get("height", "").isdecimal() else ""
            first.children = [*(first.children or ()), text_token(f"|{added.pop('width')}{height}")]
        tag = "div" if is_block else "span"
        cannot_be_wrapped = first.tag in _CANNOT_BE_WRAPPED or first.type == "callout_title_open"
        allowed = {} if cannot_be_wrapped else policy.allowed_attributes(tag)
        for name in sorted(added.keys() - allowed.keys()):
            self._warn(f"the attribute `{name}` cannot be shown here, so it is left out")
        html = "".join(f' {name}="{escape(value)}"' for name, value in added.items() if name in allowed)
        return [self._raw(f"<{tag}{html}>", is_block), *node, self._raw(f"</{tag}>", is_block)] if html else node

    def _raw(self, html: str, is_block: bool) -> Token:
        if is_block:
            return Token("html_block", "", 0, content=html, block=True, map=[self._line, self._line + 1])
        return html_token(html.strip("\n"))

    def _warn(self, message: str) -> None:
        self._tree.warn("unsupported", message, self._line)


def _siblings(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """Yield the index of each outermost node's first token, with that of its last."""
    start = 0
    while start < len(tokens):
        end = block_end(tokens, start)
        yield start, end
        start = end + 1


def _as_blocks(content: list[Token]) -> list[Token]:
    """Put text that stands directly in a plugin's block, as a term does, into a paragraph without an element."""
    blocks: list[Token] = []
    for start, end in _siblings(content):
        if (token := content[start]).type == "inline":
            opening, _, closing = paragraph_tokens("", token.map or [0, 1], token.level, hidden=True)
            blocks += [opening, token, closing]
        else:
            blocks += content[start : end + 1]
    return blocks
