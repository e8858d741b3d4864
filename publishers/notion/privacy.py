"""Recognises which blocks and pages in Notion have turned private. Those go, whoever has edited the page."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property

from compiler.private_text import HiddenText, phrases
from compiler.source.files import BY_NAME, link_key
from publishers.notion.desired_tree import is_page_key
from publishers.notion.diff import BlockEdit
from publishers.notion.document import RESULT_ORIGIN, SUMMARY_ORIGIN, paths_in, property_origin
from publishers.notion.wire import MARKER, BlockNode, HumanEdit, urls_in, walk_nodes
from publishers.planner.moves import still_exists
from publishers.planner.plan import Context

TELLING_PHRASES = 5  # fewer may be in another note by chance


class PrivacyCheck:
    """Tells which of one page's blocks and values are private now. `wanted` is what the page should show."""

    def __init__(self, context: Context, key: str, logged: list[BlockNode], wanted: list[BlockNode]) -> None:
        self._context, self._key, self._logged, self._wanted = context, key, logged, wanted

    def removals(self, edits: list[BlockEdit]) -> list[BlockEdit]:
        """Return the edits that take private text away. A summary may have retold it, so that is renewed too."""
        found = [edit for edit in edits if self._takes_private_text(edit)]
        summaries = [edit for edit in edits if found and edit.old and edit.old.origin == SUMMARY_ORIGIN]
        return [*found, *(edit for edit in summaries if edit not in found)]

    def deletions(self, nodes: list[BlockNode], *, is_nested: bool = False) -> Iterator[BlockEdit]:
        """Yield a deletion for each private block that a person has put inside a block of their own.

        With `is_nested`, the given blocks count as lying inside one.
        """
        for node in nodes:
            is_wikics = node.human_edit not in (HumanEdit.ADDED, HumanEdit.REMOVED)
            if is_nested and node.id and is_wikics and self._is_private(node):
                yield BlockEdit(node)
            else:
                yield from self.deletions(node.children, is_nested=is_nested or node.human_edit is HumanEdit.ADDED)

    def may_be_in(self, edits: list[BlockEdit]) -> bool:
        """Tell from the log alone, which has no text, whether these edits might take private text away."""
        replaced = [node for edit in edits for node in _replaced_by(edit)]
        if any(map(self._is_private, replaced)):
            return True
        return (bool(replaced) or not self._logged) and self._hidden.may_have_private_parts

    def is_private_text(self, text: str) -> bool:
        """Tell whether the source still has some of this text, while the page should no longer show it."""
        return self._hidden.has_some_of(text)

    def _takes_private_text(self, edit: BlockEdit) -> bool:
        # What the log lacks may be an embed of a note that is private now, so it goes unless a person has edited it.
        return any(self._is_private(node) or (node.is_unlogged and not edit.undoes) for node in _replaced_by(edit))

    def _is_private(self, node: BlockNode) -> bool:
        # A result does not tell which notes it came from, so any block that it has lost may have turned private.
        if node.origin == RESULT_ORIGIN:
            return node.block_hash not in self._wanted_blocks
        if self._is_withdrawn(node.origin) or (node.is_unlogged and node.block_hash in self._withdrawn_blocks):
            return True
        is_url_hidden = any(map(self._hidden.has_url, _urls([node]) - self._wanted_urls))
        return is_url_hidden or self.is_private_text(node.text)

    def _is_withdrawn(self, origin: str) -> bool:
        """Tell whether the note, file or property that a block came from still exists, but is not public."""
        wiki = self._context.wiki
        if origin in ("", RESULT_ORIGIN):
            return False
        if origin.startswith("/"):
            listed = wiki.settings.content.properties
            return listed != "all" and origin not in (SUMMARY_ORIGIN, *map(property_origin, listed))
        if origin in self._context.fingerprints or origin in wiki.links.attachments:
            return False
        return still_exists(wiki, origin) or _has_unpublished_namesake(self._context, origin)

    @cached_property
    def _withdrawn_blocks(self) -> set[str]:
        return {node.block_hash for node in walk_nodes(self._logged) if self._is_withdrawn(node.origin)}

    @cached_property
    def _wanted_blocks(self) -> set[str]:
        return {node.block_hash for node in walk_nodes(self._wanted)}

    @cached_property
    def _wanted_urls(self) -> set[str]:
        return _urls(walk_nodes(self._wanted))

    @cached_property
    def _hidden(self) -> HiddenText:
        wiki, key = self._context.wiki, self._key
        shown = " ".join(node.text for node in walk_nodes(self._wanted))
        if key not in self._context.fingerprints:
            return HiddenText(shown, [])
        return wiki.private_text.hidden_in(key, set(paths_in(wiki.links.expanded(key))), shown)


def has_turned_private(context: Context, key: str) -> bool:
    """Tell whether an unwanted page's note or folder still exists, in its place or by its name in another."""
    if is_page_key(key):
        return still_exists(context.wiki, key) or _has_unpublished_namesake(context, key)
    is_public = any(path.startswith(key) for path in context.fingerprints)  # then only its page is being replaced
    return not is_public and any(path.startswith(key) for path in context.wiki.private_text.unpublished_notes())


def is_in_private_note(context: Context, key: str, blocks: list[BlockNode]) -> bool:
    """Tell whether an unpublished note has most of a page's text, as it does after a move to an excluded folder."""
    own = (node for node in walk_nodes(blocks) if node.human_edit is not HumanEdit.ADDED and node.type_key != MARKER)
    shown = {phrase for node in own for phrase in phrases(node.text)}
    if len(shown) < TELLING_PHRASES and not _has_unpublished_namesake(context, key):
        return False
    private_text = context.wiki.private_text
    return any(private_text.has_most_of(note, shown) for note in private_text.unpublished_notes())


def _has_unpublished_namesake(context: Context, path: str) -> bool:
    files = context.wiki.sources.files
    namesakes = files.table.index(BY_NAME)[link_key(posixpath.basename(path))]
    return any(each not in context.fingerprints and each not in context.wiki.links.attachments for each in namesakes)


def _replaced_by(edit: BlockEdit) -> list[BlockNode]:
    if edit.old is None:
        return []
    nodes = [edit.old] if edit.new else walk_nodes([edit.old])  # a deletion takes the children too
    return [node for node in nodes if node.human_edit is not HumanEdit.ADDED]


def _urls(nodes: Iterable[BlockNode]) -> set[str]:
    """Return the targets of the blocks' links, and the URLs of what they show from other sites."""
    found: set[str] = set()
    for node in nodes:
        found.update(urls_in(node.fields), [(node.fields.get("external") or node.fields).get("url", "")])
    return found - {""}
