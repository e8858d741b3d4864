"""Finds what people changed on each page, and has each change written into the notes or reports it."""

from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from msgspec import Struct

from publishers.notion.connection import Connection
from publishers.notion.diff import Pair
from publishers.notion.document import RESULT_ORIGIN, SUMMARY, SUMMARY_ORIGIN, TITLE, front_matter_key, property_origin
from publishers.notion.inspection import PageInspector
from publishers.notion.pull.drafts import Drafts, column_node, edited_column
from publishers.notion.pull.intake import Intake
from publishers.notion.pull.markup import Spelling, is_added, is_blank
from publishers.notion.pull.patching import NoteTexts, PagePatcher
from publishers.notion.pull.words import reading
from publishers.notion.remote_state import RemoteState
from publishers.notion.wire import SUBPAGES, BlockNode, HumanEdit, Json, page_url, walk_nodes

_BOTH = "the note has changed the same words"
_UNSURE = "no change to the note gives exactly this and leaves the rest alone"
_NO_MOVES = "wikic does not move text in a note"
_GENERATED = {RESULT_ORIGIN: "it is part of a query's result", SUMMARY_ORIGIN: "it is a model's summary"}


class Declined(Struct, frozen=True):
    """A change in Notion that is left there, and is not in the patch."""

    path: str  # of the note
    line: int
    what: str  # such as "edited a block"
    reason: str
    url: str
    text: str  # as Notion has it


@dataclass
class Puller:
    """Pulls any number of one destination's pages into the same texts."""

    notion: Connection
    remote: RemoteState
    texts: NoteTexts
    pulled: int = 0  # changes that the patch brings home
    declined: list[Declined] = field(default_factory=list)
    unsettled: set[str] = field(default_factory=set)  # the pages on which something was declined
    receipts: dict[str, str] = field(default_factory=dict)  # for the log, once the patch is applied

    def __post_init__(self) -> None:
        self.drafts, self.inspector = Drafts(self.remote), PageInspector(self.notion, self.remote)
        self._paths = {sent.id: key for key, sent in self.remote.pages.items() if not key.endswith("/")}

    def pull(self, key: str) -> None:
        """Read a page back, and bring home what people changed on it."""
        page, reader, found = self.inspector.read_whole(key)
        columns = self.inspector.edited_columns(key, page, reader)
        if columns or reader.is_reordered or any(node.human_edit or node.is_unlogged for node in walk_nodes(found)):
            _PagePull(self, key).run(found, columns, is_reordered=reader.is_reordered)

    def decline_page(self, key: str) -> None:
        """Report a page that someone has trashed."""
        url = page_url(self.remote.pages[key].id)
        self.declined.append(Declined(key, 1, "trashed or unshared the page", "wikic deletes no note", url, ""))
        self.unsettled.add(key)

    def spellings(self, path: str) -> list[Spelling]:
        """Return the ways to write a person's text into a note, the most readable first."""
        has_wikilinks = self.remote.context.wiki.pages.dialect.wikilinks
        return [Spelling(level, path, self._paths, has_wikilinks) for level in range(3)]


class _PagePull:
    def __init__(self, puller: Puller, key: str) -> None:
        self._puller, self._key, self._intake = puller, key, Intake(puller.remote, key)
        self._patcher = PagePatcher(key, puller.drafts, puller.texts, puller.spellings)
        self._page = self._patcher.page  # as it was before this page's changes
        self._moved: set[str] = set()  # the ids of blocks that are also found as added, in their new places
        self._indexes = {entry.node: index for index, entry in enumerate(self._page.entries)}

    def run(self, found: list[BlockNode], columns: dict[str, Json], *, is_reordered: bool) -> None:
        self._moved = {node.id for node in walk_nodes(found) if node.human_edit is HumanEdit.MOVED}
        self._level(found, self._page.nodes, 0, 0)
        for name, value in columns.items():
            self._column(name, value)
        if is_reordered:
            self._decline(BlockNode("", ""), None, _NO_MOVES, "reordered the blocks")

    def _level(self, old: list[BlockNode], new: list[BlockNode], depth: int, position: int) -> None:
        """Go through one level in reading order. `position` is the index that its first block had."""
        pairs = self._intake.pairs(old, new)
        holder = self._page.entries[position - 1].block.origin if depth else ""
        moved = {wanted.block_hash: wanted for existing, wanted in pairs if wanted and not existing}
        in_deleted_embeds = self._deleted_embeds(pairs, holder)
        for existing, wanted in pairs:
            if existing and existing in in_deleted_embeds:
                self._decline(existing, wanted, "all of the embed was deleted, and its note may be needed elsewhere")
            elif existing and wanted:
                self._paired(existing, wanted, depth)
            elif existing and existing.human_edit is HumanEdit.ADDED:
                self._added(existing, depth, position)
            elif existing and existing.human_edit is not HumanEdit.REMOVED:
                self._dropped(existing, moved.get(existing.block_hash))
            if wanted:
                position = self._indexes[wanted] + len(list(walk_nodes([wanted])))

    def _deleted_embeds(self, pairs: list[Pair], holder: str) -> set[BlockNode]:
        """Return the blocks of each embed that was deleted whole, which is no wish to empty its note."""
        kept = [(old, self._page.entries[self._indexes[wanted]].block.origin) for old, wanted in pairs if wanted]
        deleted: set[BlockNode] = set()
        for origin, group in groupby(kept, itemgetter(1)):
            nodes = [old for old, _ in group]
            is_embed = origin != holder and not origin.startswith("/")
            if is_embed and all(old and old.human_edit is HumanEdit.REMOVED for old in nodes):
                deleted.update(filter(None, nodes))
        return deleted

    def _paired(self, old: BlockNode, wanted: BlockNode, depth: int) -> None:
        if old.human_edit is HumanEdit.REMOVED:
            if _content(old) == _content(wanted):
                self._conclude(old, wanted, self._patcher.delete(self._now(self._indexes[wanted])))
            elif not self._intake.is_other_block(old, wanted):
                self._decline(old, wanted, "the note has changed it")
        elif old.human_edit is HumanEdit.MOVED:
            self._decline(old, wanted, _NO_MOVES)
        elif old.as_edited and any(node.is_unlogged for node in old.children):
            self._decline(old, wanted, "the log does not show which block it was")
        elif old.as_edited and is_blank(old.as_edited) and not wanted.children and old.type != "code":
            is_same = old.content_hash == wanted.content_hash
            self._conclude(old, wanted, is_same and self._patcher.delete(self._now(self._indexes[wanted])))
        else:
            if old.human_edit:
                self._edited(old, wanted, self._now(self._indexes[wanted]))
            self._level(old.children, wanted.children, depth + 1, self._indexes[wanted] + 1)

    def _edited(self, old: BlockNode, wanted: BlockNode, index: int) -> None:
        now, current = old.as_edited or old, self._patcher.page.entries[index].node  # if shown twice, it may differ
        if self._intake.has_edit(old, current):
            self._puller.receipts |= self._intake.receipt_for(old)
        elif wanted.refused:
            self._decline(old, wanted, "it is a stand-in for a block that Notion refused")
        elif now.type_key != wanted.type_key:
            self._decline(old, wanted, "it is now another kind of block")
        elif (merged := self._intake.merged(old, current)) is None:
            self._decline(old, wanted, "the log lacks what was published" if old.is_unlogged else _BOTH)
        elif reading(current, merged) == reading(current):
            self._decline(old, wanted, "its file, its address or its icon may have been replaced")
        else:
            self._conclude(old, wanted, self._patcher.edit(index, merged))

    def _added(self, node: BlockNode, depth: int, position: int) -> None:
        if is_added(node) and node.type not in SUBPAGES and node.id not in self._moved:
            is_theirs = not any(each.id in self._moved or each.is_unlogged for each in walk_nodes([node]))
            is_done = is_theirs and self._patcher.insert(self._now(position), depth, node)
            near = self._page.entries[position - 1].node if position else None
            self._conclude(node, near, is_done)
            for inner in walk_nodes(node.children) if is_done else ():
                self._puller.receipts |= self._intake.receipt_for(inner)

    def _dropped(self, old: BlockNode, moved: BlockNode | None) -> None:
        """Deal with a block that the note no longer has in this place."""
        if old.is_unlogged and not old.human_edit and self._puller.remote.is_as_logged(self._key):
            self._decline(old, None, _NO_MOVES, "moved a block")
        index = self._index_of(moved) if moved and old.human_edit is HumanEdit.EDITED else None
        if moved and index is not None:
            self._edited(old, moved, index)
        for node in walk_nodes([old] if index is None else old.children):
            is_news = is_added(node) or node.human_edit in (HumanEdit.EDITED, HumanEdit.MOVED)
            if is_news and not self._intake.is_spent(node, self._page.nodes):
                self._decline(node, None, "the note no longer has the block in this place")

    def _column(self, name: str, value: Json) -> None:
        old = edited_column(self._puller.remote.pages[self._key], name, value)
        wanted = self._page.columns.get(name) or column_node(name, {})
        settings, what = self._puller.remote.context.wiki.settings, f"changed its {name}"
        is_listed = settings.content.properties == "all" or front_matter_key(name) in settings.content.properties
        if name == SUMMARY or not (name == TITLE or is_listed) or value["type"] not in ("title", "rich_text"):
            if old.as_edited and old.as_edited.content_hash != wanted.content_hash:
                self._decline(old, None, "only titles and listed properties are pulled", what)
        elif (merged := self._intake.merged(old, wanted)) is None:
            self._decline(old, None, _BOTH, what)
        elif reading(wanted, merged) == reading(wanted):
            self._puller.receipts |= self._intake.receipt_for(old)
        else:
            self._conclude(old, None, self._patcher.set_column(name, wanted, merged), what)

    def _now(self, index: int) -> int:
        """Return the index that a block has now. All that was added or deleted so far lies before it."""
        return index + len(self._patcher.page.entries) - len(self._page.entries)

    def _index_of(self, wanted: BlockNode) -> int | None:
        hashes = [entry.node.block_hash for entry in self._patcher.page.entries]
        return hashes.index(wanted.block_hash) if hashes.count(wanted.block_hash) == 1 else None

    def _conclude(self, node: BlockNode, wanted: BlockNode | None, is_done: bool, what: str = "") -> None:
        if is_done:
            self._puller.pulled += 1
            self._puller.receipts |= self._intake.receipt_for(node)
        else:
            self._decline(node, wanted, self._why_not(node, wanted), what)

    def _why_not(self, node: BlockNode, wanted: BlockNode | None) -> str:
        block = self._page.entries[self._indexes[wanted]].block if wanted else None
        if node.origin in _GENERATED or block is None or node.human_edit is HumanEdit.ADDED:
            return _GENERATED.get(node.origin, _UNSURE)
        if block.place is None:
            return _UNSURE if block.origin.startswith(property_origin("")) else "it is not in the note's own text"
        if not self._puller.drafts.is_editable(block.place.path):
            return "its note is no file of Markdown"
        is_embedded = self._puller.drafts.embedded_anchors(block.place.path).intersection(block.anchors)
        return "that would break an embed of it" if is_embedded and block.type.startswith("heading") else _UNSURE

    def _decline(self, node: BlockNode, wanted: BlockNode | None, reason: str, what: str = "") -> None:
        place = self._page.entries[self._indexes[wanted]].block.place if wanted else None
        path, line = (place.path, place.first) if place else (self._key, 1)
        what = what or f"{node.human_edit.value if node.human_edit else 'changed'} a block"
        url = page_url(self._puller.remote.pages[self._key].id, node.id)
        self._puller.unsettled.add(self._key)
        self._puller.declined.append(Declined(path, line, what, reason, url, (node.as_edited or node).text))


def _content(node: BlockNode) -> list[str]:
    return [each.content_hash for each in walk_nodes([node])]
