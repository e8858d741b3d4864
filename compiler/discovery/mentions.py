"""Finds where a page's text uses another page's title or alias."""

from collections.abc import Iterator
from os.path import commonpath

from msgspec import Struct

from compiler.markdown.page import Passage
from compiler.models.terms import ends_openly, terms
from compiler.pipeline import Wiki

_SHORTEST_NAME = 3  # bytes


class Mention(Struct, gc=False):
    target: str
    name: str
    passage: Passage


class _Node(Struct):
    owners: dict[str, str] = {}  # the pages whose name ends here, each with its spelling
    following: dict[str, "_Node"] = {}


class Names:
    """A tree of all names, term by term, so that a text is read once however many there are."""

    def __init__(self, wiki: Wiki, paths: list[str]) -> None:
        self._wiki, self._root = wiki, _Node()
        for path in paths:
            for name in (wiki.links.cards[path].title, *wiki.sources.headers[path].metadata.aliases):
                steps = terms(name)
                if len("".join(steps).encode()) >= _SHORTEST_NAME and any(map(str.isalpha, name)):
                    node = self._root
                    for term in steps[:-1] if len(steps) > 1 and ends_openly(steps[-1]) else steps:
                        node = node.following.setdefault(term, _Node())
                    node.owners.setdefault(path, name)

    def mentioned_in(self, path: str) -> dict[str, Mention]:
        """The first mention of each other page, outside code and headings."""
        found: dict[str, Mention] = {}
        seen = set[int]()
        for passage in self._wiki.pages.compiled[path].passages:
            for node in self._longest_names(terms(passage.text)) if passage.kind in ("prose", "other") else ():
                if id(node) not in seen and path not in node.owners:
                    seen.add(id(node))
                    # Of namesakes, such as translations, the one in the nearest folder is meant.
                    target = max(node.owners, key=lambda other: len(commonpath([path, other])))
                    found.setdefault(target, Mention(target, node.owners[target], passage))
        return found

    def _longest_names(self, text: list[str]) -> Iterator[_Node]:
        covered = 0
        for start in (at for at, term in enumerate(text) if term in self._root.following):
            node, end, longest = self._root, start, None
            while end < len(text) and (further := node.following.get(text[end])):
                node, end = further, end + 1
                if node.owners and end > covered:
                    longest, covered = node, end
            if longest:
                yield longest
