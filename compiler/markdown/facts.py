"""Gather a page's facts: its references, the ids of its headings, its text, and the links in its front matter."""

import re
from bisect import bisect_left
from typing import Literal

from compiler.document.anchors import letters_digest
from compiler.document.page import Heading, Note, Passage, Piece, Property, Reference
from compiler.document.tree import Token, Tree, lines_in, one_line, token_text, visible_text
from compiler.document.typesetting import readable_text
from compiler.markdown.heading_ids import GITHUB_IDS, HeadingIds
from compiler.markdown.rules.links import (
    WIKILINK,
    is_external,
    link_text,
    split_wikilink,
    url_reference,
    wiki_reference,
)
from compiler.markdown.sentences import add_sentences

_MAY_OPEN_PAGE = 8  # how many passages are likely to hold the one that describes the page
_CELLS = ("td", "th")
_PASSAGE_KINDS: dict[str, Literal["heading", "prose", "code"]] = {
    "heading_open": "heading",
    "paragraph_open": "prose",
    "fence": "code",
    "code_block": "code",
}

_LINK_IN_VALUE = rf"{WIKILINK.pattern}|\[([^\[\]]+)\]\(([^\s()]+)\)|https?://[^\s<>]*[^\s<>.,;)]"


def collect_facts(tree: Tree, ids: HeadingIds = GITHUB_IDS) -> None:
    """Number the finished tree's references, give its headings ids and gather its text, in one walk."""
    _Walk(tree, ids).run()


class _Walk:
    def __init__(self, tree: Tree, ids: HeadingIds) -> None:
        self.tree, self.ids = tree, ids
        self.tabs: list[tuple[Token, str]] = []  # those that get an id after the headings have, each with its slug
        self.line = 0
        self.taken: dict[str, int] = {}
        self.captions: list[str] = []  # the current block's alternative texts and titles

    def run(self) -> None:
        tokens = self.tree.tokens
        if self.tree.has_plugins:
            self.taken = {token.meta["own_id"]: 0 for token in tokens if "own_id" in token.meta}
        top, depth = "", 0  # the type of the top-level block, and how far inside it this token is
        text, separator = "", "\n"
        for index, token in enumerate(tokens):
            if not depth:
                top = token.type
            depth += token.nesting
            if token.type == "heading_open":
                self._name_heading(token, tokens[index + 1])
            elif token.meta or token.type == "term_open":
                self._name_other(tokens, index)
            if not token.nesting:
                more = self._leaf(token) if token.children is None else self._inline(token, token.children)
                if more:
                    text += separator + more if text else more
                    separator = " | " if tokens[index - 1].tag in _CELLS else "\n"
            elif token.tag == "tr":
                separator = "\n"
            if not depth:
                self._add_passages(_PASSAGE_KINDS.get(top, "other"), text)
                text = ""
        for tab, slug in self.tabs:
            tab.meta["id"] = self._unique_id(slug)
            self.tree.ids.append(tab.meta["id"])

    def _add_passages(self, kind: Literal["heading", "prose", "code", "other"], text: str) -> None:
        section = len(self.tree.headings) - 1
        if text:
            self.tree.passages.append(Passage(kind, text, section))
        if self.captions:
            self.tree.passages.append(Passage("other", "\n".join(self.captions), section))
            self.captions = []

    def _name_heading(self, opening: Token, inline: Token) -> None:
        text = visible_text([child for child in inline.children or () if "stand_in" not in child.meta])
        label = _readable(inline.children or []) if "math_inline" in self.tree.kinds else text
        spelled = "".join(map(token_text, inline.children or ())).strip() if self.ids.keeps_spaces else text
        name = opening.meta.pop("own_id", "") or self._unique_id(self.ids.slug(spelled))
        if self.tree.has_plugins and name != GITHUB_IDS.slug(text):
            opening.meta["needs_anchor"] = True
        if (block_id := opening.meta.get("id")) and block_id != name:
            self.tree.ids.append(block_id)
            opening.meta["block_id"] = block_id
        opening.meta["id"] = name
        typed = letters_digest(inline.content) if "[" in inline.content else ""
        self.tree.headings.append(Heading(int(opening.tag[1]), text, name, "" if label == text else label, typed))

    def _name_other(self, tokens: list[Token], index: int) -> None:
        token = tokens[index]
        if self.ids.names_terms and token.type == "term_open":
            token.meta["id"] = self._unique_id(self.ids.slug(visible_text(tokens[index + 1].children)))
            self.tree.ids.append(token.meta["id"])
        elif "id_from" in token.meta:
            self._await_id(token, tokens[index + 2])
        elif "id" in token.meta and not token.type.startswith("footnote"):
            self._name_block(token)

    def _unique_id(self, base: str) -> str:
        name = base
        while name in self.taken or not name:
            self.taken[base] = self.taken.get(base, 0) + 1
            name = f"{base}{self.ids.separator}{self.taken[base]}"
        self.taken[name] = 0
        return name

    def _await_id(self, tab: Token, title: Token) -> None:
        with_heading = tab.meta.pop("id_from") == "heading and title" and self.tree.headings
        own = (self.ids.tab_slug or self.ids.slug)(visible_text(title.children))
        self.tabs.append((tab, f"{self.tree.headings[-1].id}-{own}" if with_heading else own))

    def _name_block(self, token: Token) -> None:
        if token.meta["id"] in self.taken:
            del token.meta["id"]
        else:
            self.taken[token.meta["id"]] = 0
            self.tree.ids.append(token.meta["id"])

    def _leaf(self, token: Token) -> str:
        self.line = token.map[0] if token.map else self.line
        if token.meta:
            self._number_references(token, self.line)
        if token.type == "embed":
            return ""
        return "\n".join([line.rstrip() for line in token.content.splitlines()]).strip("\n")

    def _inline(self, block: Token, children: list[Token]) -> str:
        """Return a block's text. Tags are left out, so that retagging a page changes nothing that a model reads."""
        line = self.line = block.map[0] if block.map else self.line
        text = ""
        links: list[tuple[Reference, int]] = []
        others: list[tuple[int, Token]] = []  # such as tags and formulas, each with its position in the text
        for child in children:
            if child.type in ("text", "code_inline"):
                if not child.meta:  # a query's stand-in is not the author's text
                    text += child.content
                if "\n" in child.content:
                    line += lines_in(child)
            elif child.type == "link_open" and child.meta:
                links.append((child.meta["reference"], len(text)))
                child.meta["reference"] = self._number(child.meta["reference"], line)
                if child.attrs:
                    self._caption(child.attrs.get("title"))
            elif child.nesting == 0 or child.attrs:
                if child.meta:
                    links += [(each, len(text)) for each in self._number_references(child, line) if each.kind == "link"]
                if child.attrs:
                    self._caption(child.attrs.get("alt"), child.attrs.get("title"))
                others.append((len(text), child))
                text += token_text(child)
                line += lines_in(child)
        tags = [(start, start + len(token_text(each))) for start, each in others if each.type == "tag"]
        tidy = one_line(text)
        if links and (formulas := [(start, each) for start, each in others if each.type == "math_inline"]):
            add_sentences(*_with_drawn_formulas(text, formulas, links), is_tidy=False)
        elif links:
            add_sentences(text, links, is_tidy=tidy == text)
        return self._note_formulas(self._without_tags(text, tags) if tags else tidy, children)

    def _note_formulas(self, text: str, children: list[Token]) -> str:
        """Return a block's text, and note how it reads with its formulas drawn."""
        if "math_inline" in self.tree.kinds and len(self.tree.passages) < _MAY_OPEN_PAGE:
            self.tree.as_shown[text] = _readable(children)
        return text

    def _without_tags(self, text: str, tags: list[tuple[int, int]]) -> str:
        edges = [0, *(edge for tag in tags for edge in tag), len(text)]
        bare = one_line("".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)))
        self.tree.as_shown.setdefault(bare, one_line(text))
        return bare

    def _caption(self, *texts: object) -> None:
        for text in texts:
            if text and (caption := one_line(str(text))):
                self.captions.append(caption)

    def _number_references(self, token: Token, line: int) -> list[Reference]:
        if reference := token.meta.get("reference"):
            token.meta["reference"] = self._number(reference, line)
            if reference.kind == "embed":
                self._caption(reference.label, reference.title)
            return [reference]
        if token.type not in ("html_tag", "fence"):
            return []
        self.tree.ids += [str(token.attrs[name]) for name in ("id", "name") if token.attrs.get(name)]
        found = token.meta.get("references", {})
        token.meta["references"] = {name: self._number(reference, line) for name, reference in found.items()}
        return list(found.values())

    def _number(self, reference: Reference, line: int) -> int:
        reference.line = self.tree.source_line(line)
        if self.tree.origins:
            reference.origin = self.tree.origin(line)
        self.tree.references.append(reference)
        return len(self.tree.references) - 1


def _with_drawn_formulas(
    text: str, formulas: list[tuple[int, Token]], links: list[tuple[Reference, int]]
) -> tuple[str, list[tuple[Reference, int]]]:
    """Return the text with each formula as it is drawn, and the links with their positions in that text."""
    shown, starts, shifts = "", [start for start, _ in formulas], [0]
    for start, formula in formulas:
        shown += text[len(shown) - shifts[-1] : start] + readable_text(formula)
        shifts.append(len(shown) - start - len(formula.content))
    shown += text[len(shown) - shifts[-1] :]
    return shown, [(link, position + shifts[bisect_left(starts, position)]) for link, position in links]


def _readable(children: list[Token]) -> str:
    return one_line("".join(readable_text(child) for child in children if "stand_in" not in child.meta))


def all_tags(tree: Tree, note: Note) -> dict[str, int]:
    """Return the reference of each tag in the front matter and then the text, by its first spelling."""
    in_text = [(ref.name, number) for number, ref in enumerate(tree.references) if ref.kind == "tag"]
    first: dict[str, tuple[str, int]] = {}
    for name, number in [(name, _add(tree, Reference("tag", name))) for name in note.tags] + in_text:
        first.setdefault(name.casefold(), (name, number))
    return dict(first.values())


def properties_of(tree: Tree, note: Note) -> list[Property]:
    """Return the properties that the page shows, and add their links to the tree's references."""
    return [Property(name, [_pieces(tree, note, value) for value in values]) for name, values in note.properties]


def _pieces(tree: Tree, note: Note, value: str) -> list[Piece]:
    """Split a value into text and links. Other Markdown in a property is not rendered."""
    pieces, position, line = [], 0, note.lines.get(value, 1)
    for match in re.finditer(_LINK_IN_VALUE, value):
        if match[2]:
            target, label = split_wikilink(match[2])
            link = Piece(label or link_text(target), _add(tree, wiki_reference(target), line))
        elif match[4] and not is_external(match[4]):
            link = Piece(match[3], _add(tree, url_reference("link", match[4]), line))
        elif (url := match[4] or match[0]).startswith(("http://", "https://", "mailto:")):
            link = Piece(match[3] or url, url=url)
        else:
            continue
        pieces += [Piece(value[position : match.start()]), link]
        position = match.end()
    return [piece for piece in [*pieces, Piece(value[position:])] if piece.text]


def cover_of(tree: Tree, note: Note) -> Piece | None:
    """Return the page's cover image, and add it to the tree's references if it is a file of the wiki."""
    value = note.cover
    if value.startswith(("http://", "https://")):
        return Piece("", url=value)
    if not value or is_external(value):
        return None
    wikilink = WIKILINK.fullmatch(value)
    reference = wiki_reference(split_wikilink(wikilink[2])[0] if wikilink else value)
    reference.kind = "source"
    return Piece("", _add(tree, reference, note.lines.get(value, 1)))


def _add(tree: Tree, reference: Reference, line: int = 1) -> int:
    reference.line = line
    tree.references.append(reference)
    return len(tree.references) - 1
