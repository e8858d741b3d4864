"""Recognises a block in Notion whose text has turned private: that goes, whoever has edited the page."""

import re
from functools import cached_property

from publishers.notion.comparing.comparison import Edit
from publishers.notion.comparing.nodes import Node, Work, descend
from publishers.notion.document import SUMMARY_ORIGIN, property_origin
from publishers.notion.lowering.stage import paths_in
from publishers.notion.outline import is_page_key
from publishers.planner.moves import still_exists
from publishers.planner.plan import Context

_PHRASE = 3  # words
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)|\[\[[^\[\]|]*\|")


class Secrets:
    """Of one page."""

    def __init__(self, context: Context, key: str, wanted: list[Node]) -> None:
        self._context, self._key, self._wanted = context, key, wanted

    def removals(self, edits: list[Edit]) -> list[Edit]:
        """The edits that take private text away. A summary may have retold that text, so it is renewed with them."""
        found = [edit for edit in edits if any(map(self._is_private, _replaced_by(edit)))]
        summaries = [edit for edit in edits if found and edit.old and edit.old.origin == SUMMARY_ORIGIN]
        return [*found, *(edit for edit in summaries if edit not in found)]

    def _is_private(self, node: Node) -> bool:
        if node.origin and self._is_withdrawn(node.origin):
            return True
        return bool(self._commented_out) and not self._commented_out.isdisjoint(_phrases(node.text, exactly=True))

    def _is_withdrawn(self, origin: str) -> bool:
        wiki = self._context.wiki
        if origin.startswith("/"):
            return origin not in (SUMMARY_ORIGIN, *map(property_origin, wiki.settings.content.properties))
        return still_exists(wiki, origin) and origin not in self._context.marks and origin not in wiki.links.attachments

    @cached_property
    def _commented_out(self) -> set[tuple[str, ...]]:
        """Phrases that the source still has, and the page no longer. They serve this comparison and go nowhere."""
        from compiler.markdown.rules.redaction import may_have_private_parts

        wiki = self._context.wiki
        paths = set(paths_in(wiki.links.shown(self._key))) if is_page_key(self._key) else ()
        sources = (wiki.pages.note(path).body for path in paths)
        hidden = {
            phrase
            for text in sources
            if may_have_private_parts(text)
            for phrase in _phrases(_LINK_TARGET.sub(" ", text))
        }
        return hidden and hidden - _phrases(" ".join(node.text for node in descend(self._wanted)))


def _replaced_by(edit: Edit) -> list[Node]:
    nodes = [] if edit.old is None else [edit.old] if edit.new else descend([edit.old])
    return [node for node in nodes if node.work is not Work.ADDED]


def _phrases(text: str, *, exactly: bool = False) -> set[tuple[str, ...]]:
    """Of up to three words or, `exactly`, of three wherever the text has so many."""
    words = re.findall(r"\w+", text)
    lengths = [min(_PHRASE, len(words))] if exactly else range(1, _PHRASE + 1)
    return {tuple(words[start : start + n]) for n in lengths if n for start in range(len(words) - n + 1)}
