"""One walk over the finished tree: numbers its references, names its headings and gathers its text."""

import re
from typing import Literal

from markdown_it.token import Token

from compiler.markdown.anchors import slug
from compiler.markdown.page import Heading, Passage, Reference, Syntax
from compiler.markdown.tree import Tree, token_text, visible_text

_REACH = 120  # characters on each side of a link that may belong to its sentence
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]")
_UNSUPPORTED_FENCES = {"dataview", "dataviewjs", "query", "base", "tasks"}
_KINDS: dict[str, Literal["heading", "prose", "code"]] = {
    "heading_open": "heading",
    "paragraph_open": "prose",
    "fence": "code",
    "code_block": "code",
}


def collect_facts(tree: Tree, _: Syntax) -> None:
    _Walk(tree).run()


class _Walk:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.line = 0
        self.taken: dict[str, int] = {}

    def run(self) -> None:
        tokens = self.tree.tokens
        lines: list[str] = []
        depth, top = 0, ""
        for index, token in enumerate(tokens):
            top = top if depth else token.type
            depth += token.nesting
            if token.nesting >= 0:
                self.line = token.map[0] if token.map else self.line
                if token.tag[:1] == "h" and token.type == "heading_open":
                    self._name_heading(token, tokens[index + 1])
                elif "id" in token.meta and not token.type.startswith("footnote"):
                    self._name_block(token)
                if token.nesting == 0 and (text := self._leaf(token)):
                    if tokens[index - 1].tag in ("td", "th") and tokens[index - 2].tag != "tr" and lines:
                        lines[-1] += f" | {text}"
                    else:
                        lines.append(text)
            if not depth and lines:
                self.tree.passages.append(
                    Passage(_KINDS.get(top, "other"), "\n".join(lines), len(self.tree.headings) - 1)
                )
                lines = []

    def _name_heading(self, opening: Token, inline: Token) -> None:
        if block_id := opening.meta.get("id"):
            self.tree.ids.append(block_id)
            opening.meta["block_id"] = block_id
        text = visible_text(inline.children)
        name = base = slug(text) or "section"
        while name in self.taken:
            self.taken[base] += 1
            name = f"{base}-{self.taken[base]}"
        self.taken[name] = 0
        opening.meta["id"] = name
        self.tree.headings.append(Heading(int(opening.tag[1]), text, name))

    def _name_block(self, token: Token) -> None:
        if token.meta["id"] in self.taken:
            del token.meta["id"]
        else:
            self.taken[token.meta["id"]] = 0
            self.tree.ids.append(token.meta["id"])

    def _leaf(self, token: Token) -> str:
        if token.children is not None:
            return self._inline(token.children)
        if token.type == "embed":
            token.meta["reference"] = self._number(token.meta["reference"], self.line)
            return ""
        if token.type == "fence" and (language := token.info.strip().lower()) in _UNSUPPORTED_FENCES:
            self.tree.warn("unsupported", f"`{language}` blocks are not run, so this one is shown as code", self.line)
        return "\n".join(line.rstrip() for line in token.content.splitlines()).strip("\n")

    def _inline(self, children: list[Token]) -> str:
        """Tags are left out, so that retagging a page changes nothing that a model reads."""
        if len(children) == 1 and children[0].type == "text":
            return " ".join(children[0].content.split())
        text, line = "", self.line
        links: list[tuple[Reference, int]] = []
        for child in children:
            if child.meta:
                links += [(reference, len(text)) for reference in self._references(child, line)]
            if child.type != "tag":
                text += token_text(child)
            line += child.type in ("softbreak", "hardbreak") or child.content.count("\n")
        for reference, position in links:
            if reference.kind == "link":
                reference.sentence = _sentence(text, position)
        return " ".join(text.split())

    def _references(self, token: Token, line: int) -> list[Reference]:
        if reference := token.meta.get("reference"):
            token.meta["reference"] = self._number(reference, line)
            return [reference]
        if token.type == "html_tag":
            self.tree.ids += [str(token.attrs[name]) for name in ("id", "name") if token.attrs.get(name)]
            found = token.meta.get("references", {})
            token.meta["references"] = {name: self._number(reference, line) for name, reference in found.items()}
            return list(found.values())
        return []

    def _number(self, reference: Reference, line: int) -> int:
        reference.line = self.tree.source_line(line)
        self.tree.references.append(reference)
        return len(self.tree.references) - 1


def _sentence(text: str, position: int) -> str:
    start, end = max(0, position - _REACH), position + _REACH
    before = _SENTENCE_END.split(text[start:position])
    after = _SENTENCE_END.search(text, position, end)
    opening = "…" + before[0].split(" ", 1)[-1] if start and len(before) == 1 else before[-1]
    if after or end >= len(text):
        return " ".join((opening + text[position : after.end() if after else end]).split())
    return " ".join((opening + text[position:end].rsplit(" ", 1)[0] + "…").split())
