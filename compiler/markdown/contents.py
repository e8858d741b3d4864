"""Reads a table of contents that is written in Markdown, such as mdBook's `SUMMARY.md` or a wiki's `_Sidebar.md`."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from compiler.document.page import Note, Syntax
from compiler.document.tree import Token, Tree, one_line, visible_text
from compiler.markdown.parser import parse
from compiler.source.layouts.layout import NavEntry

_LISTS = ("bullet_list", "ordered_list")


@dataclass
class _Node:
    entry: NavEntry
    depth: int  # headings have the depths 1 to 6, and what stands in lists has greater ones
    children: list["_Node"] = field(default_factory=list)

    def finished(self) -> NavEntry:
        return replace(self.entry, children=tuple(child.finished() for child in self.children))


def read_contents(syntax: Syntax, note: Note) -> tuple[NavEntry, ...]:
    """Return the links, nested as their lists are. A heading opens a section, and a rule ends it."""
    tree, top = parse(syntax, note), _Node(NavEntry(), 0)
    open_nodes, list_depth = [top], 0
    for before, token in zip([None, *tree.tokens], tree.tokens, strict=False):
        if token.type.startswith(_LISTS):
            list_depth += token.nesting
        elif token.type == "hr":
            del open_nodes[1:]
        elif token.children:
            is_heading = before is not None and before.type == "heading_open" and not list_depth
            links = _links(tree, token.children)
            if before and is_heading:
                depth = int(before.tag[1])
                if before is tree.tokens[0] and depth == 1 and not links:
                    continue  # the title of the whole
            else:
                depth = 7 + list_depth
            for entry in links or [NavEntry(one_line(visible_text(token.children)))]:
                while open_nodes[-1].depth >= depth:
                    open_nodes.pop()
                open_nodes[-1].children.append(node := _Node(entry, depth))
                if is_heading or list_depth or not links:  # a link on a line of its own holds no list below it
                    open_nodes.append(node)
    return top.finished().children


def _links(tree: Tree, children: list[Token]) -> list[NavEntry]:
    links, start = [], 0
    for end, token in enumerate(children):
        if token.type == "link_open":
            start = end
        elif token.type == "link_close":
            opening, title = children[start], one_line(visible_text(children[start + 1 : end]))
            if (number := opening.meta.get("reference")) is None:
                links.append(NavEntry(title, str(opening.attrs.get("href", ""))))
            else:
                link = tree.references[number]
                target = f"{link.name}#{link.anchor}" if link.name and link.anchor else link.name
                links.append(NavEntry(title, target, kind="wikilink" if link.wiki else "link", line=link.line))
    return links
