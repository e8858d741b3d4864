"""Turns a canvas into an outline: a list of its cards, in which a group holds its own and each card lists its edges.

The outline has only the usual kinds of node, so every destination can show it. Its lists and items also carry the
canvas and its cards in `meta`, from which compiler/document/canvas.py lays it out for the site.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from compiler.document.html_policy import VOID_TAGS
from compiler.document.media import medium
from compiler.document.tree import MAX_ELEMENTS, Token, Tree, one_line, text_token, too_many_elements, visible_text
from compiler.markdown.rules.links import wiki_reference
from compiler.problems import Problem
from compiler.source.canvas import Canvas, Card, Edge, from_text
from compiler.source.formats import MARKDOWN_ONLY
from compiler.source.front_matter_syntax import split
from compiler.source.public_text import public_text

MAX_GROUP_DEPTH = 10  # in the outline, a group that lies deeper stands beside the one that holds it

_NAME_CHARACTERS = 60
_ARROWS = {(False, True): "→", (True, False): "←", (True, True): "↔", (False, False): "—"}
_PAGE_SUFFIXES = (*MARKDOWN_ONLY.suffixes, ".canvas")


def parse_canvas(text: str, tree: Tree, parse_text: Callable[[str], None], collect_facts: Callable[[], None]) -> None:
    """Fill the tree with a canvas's outline. `parse_text` puts the public tokens of some Markdown in that tree."""
    canvas = from_text(text)
    outline = _Outline(canvas, tree, parse_text)
    tokens = outline.of(None)
    # The facts come from the blocks alone, so that each is a passage as it would be in a note.
    tree.tokens, tree.lines_kept = outline.blocks, outline.lines
    collect_facts()
    tree.problems += canvas.problems
    if tokens:
        tokens[0].meta["canvas"] = canvas
    elif canvas.problems:
        tokens = _paragraph([Token("text", "", 0, content="[This canvas cannot be shown.]", meta={"stand_in": True})])
    tree.tokens = tokens


class _Outline:
    def __init__(self, canvas: Canvas, tree: Tree, parse_text: Callable[[str], None]) -> None:
        self.blocks: list[Token] = []  # of all cards and edges, in reading order
        self.lines: list[int] = []  # as `Tree.lines_kept`
        self._cards, self._tree, self._parse_text = canvas.cards, tree, parse_text
        self._footnotes = self._elements = 0
        self._members = _members(canvas.cards)
        self._contents = [self._content(card) for card in canvas.cards]
        self._names = list(map(_name, self._contents))
        self._edges: dict[int, list[Edge]] = defaultdict(list)
        for edge in canvas.edges:
            edge.content = self._label(edge.content, edge.line)
            self._edges[edge.start].append(edge)

    def of(self, group: int | None) -> list[Token]:
        """Return the list of the cards in a group, or of those in none."""
        items = []
        for number in self._members[group]:
            edges = [self._edge(edge) for edge in self._edges[number]]
            self.blocks += self._contents[number] + [token for edge in edges for token in edge]
            below = [token for edge in edges for token in _item(edge, {"edge": True})] + self.of(number)[1:-1]
            items += _item(self._contents[number] + _list(below), {"card": number})
        return _list(items)

    def _content(self, card: Card) -> list[Token]:
        if card.kind == "text":
            parts = split(card.content)
            if parts.front_matter.text:
                self._tree.problems.append(Problem("bad-canvas", "a card's front matter is not shown", card.line))
            return self._markdown(parts.body, card.line)
        if card.kind == "group":
            label = text_token(self._label(card.content, card.line))
            bold = [Token("strong_open", "strong", 1), label, Token("strong_close", "strong", -1)]
            return _paragraph(bold) if label.content else []
        if card.kind == "link":
            return self._markdown(f"<{card.content.strip().replace(' ', '%20')}>", card.line)
        embed = self._file(card)
        embed.block = embed.meta["reference"].block = True
        return [embed]

    def _file(self, card: Card) -> Token:
        """Return an embed of a card's file. In a paragraph, that of a note is a link with the note's name."""
        reference = replace(wiki_reference(card.content or "/"), kind="embed", is_card=True)
        self.lines.append(card.line - 1)
        return Token("embed", "", 0, meta={"reference": reference}, map=[len(self.lines) - 1, len(self.lines)])

    def _parse(self, text: str, line: int) -> list[Token]:
        """Parse one card alone, so that nothing which it leaves open reaches another."""
        tree, known = self._tree, len(self._tree.problems)
        earlier_kinds, tree.kinds = tree.kinds, set()
        self._parse_text(text)
        tree.kinds |= earlier_kinds
        tree.lines_kept, tree.own_lines, tree.origins, tree.lines_above = [], [], [], 0
        tree.problems[known:] = [replace(problem, line=line) for problem in tree.problems[known:]]
        return tree.tokens

    def _markdown(self, text: str, line: int) -> list[Token]:
        tokens, first, footnotes = self._parse(text, line), len(self.lines), self._footnotes
        self.lines += [line - 1] * (text.count("\n") + 1)
        for block in tokens:
            block.map = [first + each for each in block.map] if block.map else None
            self._footnotes += block.type == "footnote_open"
            for token in (block, *(block.children or ())):
                if token.type in ("footnote_open", "footnote_ref", "footnote_anchor"):
                    token.meta["id"] += footnotes
        self._elements += sum(1 + len(block.children or ()) for block in tokens)
        if self._elements > MAX_ELEMENTS:
            raise too_many_elements()
        return tokens + _closing_tags(tokens)

    def _label(self, text: str, line: int) -> str:
        """Return a label, which is plain text, without its private parts."""
        if "%%" not in text and "<!--" not in text:  # what these two mean depends on the dialect and on code
            return public_text(text)
        return " ".join(_texts(self._parse(text, line)))

    def _edge(self, edge: Edge) -> list[Token]:
        arrow = _ARROWS[edge.has_start_arrow, edge.has_end_arrow]
        lead = text_token(f"{one_line(edge.content)} {arrow} ".lstrip())
        card = self._cards[edge.end]
        if card.kind == "file":
            path = card.content.partition("#")[0]
            if not path.lower().endswith(_PAGE_SUFFIXES):
                return _paragraph([lead, text_token(f"[{medium(path) or 'file'}]")])
            link = self._file(card)
            return _paragraph([lead, link], link.map)
        return _paragraph([lead, text_token(self._names[edge.end])])


def _name(content: list[Token]) -> str:
    """Return the first words of a card, by which an edge refers to it."""
    name = next(_texts(content), "[card]")
    return name if len(name) <= _NAME_CHARACTERS else name[:_NAME_CHARACTERS].rsplit(" ", 1)[0] + "…"


def _members(cards: list[Card]) -> dict[int | None, list[int]]:
    """Return the cards of each group, from top to bottom. A card belongs to the smallest group that lies around it."""
    members: dict[int | None, list[int]] = defaultdict(list)
    groups: list[tuple[int, int]] = []  # each with its depth, the largest first
    by_size = sorted(enumerate(cards), key=lambda each: (-each[1].width * each[1].height, each[1].kind != "group"))
    for number, card in by_size:
        around = ((group, depth) for group, depth in reversed(groups) if _holds(cards[group], card))
        holder, depth = next(around, (None, 0))
        members[holder].append(number)
        if card.kind == "group" and depth < MAX_GROUP_DEPTH:
            groups.append((number, depth + 1))
    for numbers in members.values():
        numbers.sort(key=lambda number: (cards[number].y, cards[number].x, number))
    return members


def _holds(group: Card, card: Card) -> bool:
    is_within_width = group.x <= card.x <= group.x + group.width - card.width
    return is_within_width and group.y <= card.y <= group.y + group.height - card.height


def _texts(tokens: list[Token]) -> Iterator[str]:
    """Yield the text of each block that has some."""
    texts = (one_line(token.content) if token.children is None else visible_text(token.children) for token in tokens)
    return filter(None, texts)


def _closing_tags(tokens: list[Token]) -> list[Token]:
    """Return a block that closes the HTML elements which a card leaves open, if there are any."""
    opened: list[str] = []
    for token in (child for block in tokens for child in block.children or () if child.type == "html_tag"):
        if not token.info and token.tag not in VOID_TAGS:
            opened.append(token.tag)
        elif opened[-1:] == [token.tag]:
            opened.pop()
    tags = [Token("html_tag", tag, 0, info="/", meta={"separates": True, "references": {}}) for tag in reversed(opened)]
    return [Token("html_block", "", 0, block=True, children=tags)] if tags else []


def _paragraph(children: list[Token], lines: list[int] | None = None) -> list[Token]:
    inline = Token("inline", "", 0, children=children, map=lines)
    return [Token("paragraph_open", "p", 1, block=True), inline, Token("paragraph_close", "p", -1, block=True)]


def _item(blocks: list[Token], meta: dict[str, object]) -> list[Token]:
    # In Markdown, another marker keeps the edges out of a list that ends their card.
    opening = Token("list_item_open", "li", 1, block=True, markup="+" if "edge" in meta else "-", meta=meta)
    return [opening, *blocks, Token("list_item_close", "li", -1, block=True)]


def _list(items: list[Token]) -> list[Token]:
    opening = Token("bullet_list_open", "ul", 1, block=True, markup="-", meta={"outline": True})
    return [opening, *items, Token("bullet_list_close", "ul", -1, block=True)] if items else []
