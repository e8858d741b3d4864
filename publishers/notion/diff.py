"""The block diff: the edits that turn a page's blocks into the wanted ones, and the reading that makes them safe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from urllib.parse import urlsplit

from publishers.notion.connection import Connection, Failed
from publishers.notion.limits import MAX_ITEMS, upload_key_in
from publishers.notion.record import record_in
from publishers.notion.wire import MARKER, SUBPAGES, BlockNode, HumanEdit, Json, bare_id, is_synced_copy, walk_nodes

_ENDS = 24  # characters at either end of a text by which an edited block is told from a new one beside it
Pair = tuple[BlockNode | None, BlockNode | None]  # the block that is there, and the one that is wanted in its place
Key = Callable[[BlockNode], object]
# Given one level's old blocks and the wanted ones, returns the old without the marks of edits that the notes now have.
Settle = Callable[[list[BlockNode], list[BlockNode]], list[BlockNode]]

SAME_TEXT: tuple[Key, ...] = (lambda node: node.text[:_ENDS] or node, lambda node: node.text[-_ENDS:] or node)
_BEST_FIRST: tuple[Key, ...] = (
    lambda node: node.tree_hash,
    lambda node: node.block_hash,
    lambda node: node.content_hash,
    lambda node: (node.type_key, SAME_TEXT[0](node)),
    lambda node: (node.type_key, SAME_TEXT[1](node)),
    lambda node: node.type_key,
)


def align(old: list[BlockNode], new: list[BlockNode], keys: Sequence[Key] = _BEST_FIRST) -> list[Pair]:
    """Pair old blocks with new ones, in order, since Notion cannot move a block.

    The keys are tried in turn, and each pairs only the blocks that those before it left over.
    """
    if not (keys and old and new):
        return [*((node, None) for node in old), *((None, node) for node in new)]
    pairs: list[Pair] = []
    i = j = 0
    for old_start, new_start, size in matching_ranges(list(map(keys[0], old)), list(map(keys[0], new))):
        pairs += align(old[i:old_start], new[j:new_start], keys[1:])
        i, j = old_start + size, new_start + size
        pairs += zip(old[old_start:i], new[new_start:j], strict=True)
    return pairs


def matching_ranges(
    old: Sequence[object], new: Sequence[object], *, skips_common: bool = True
) -> list[tuple[int, int, int]]:
    """Return the start in `old`, the start in `new` and the length of each range that the two lists share.

    Equal ends are taken first: among repeated blocks, the longest match may not be the smallest change. With
    `skips_common`, what is very common in a long list starts no match, which saves time.
    """
    shorter = min(len(old), len(new))
    head = tail = 0
    while head < shorter and old[head] == new[head]:
        head += 1
    while head + tail < shorter and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], skips_common)
    middle = matcher.get_matching_blocks()
    inner = [(head + i, head + j, size) for i, j, size in middle if size]
    return [(0, 0, head), *inner, (len(old) - tail, len(new) - tail, tail)]


class LogMismatch(Exception):
    """What was read differs from the log in more than people's edits, so the whole page must be read."""


class BlockReader:
    """Reads one page's blocks back, and marks what people have done to them.

    Notion cuts times to the minute, so they prove nothing. A block was changed if it no longer reads as the log says,
    and then its last editor says by whom. With `has_unconfirmed_writes`, wikic itself may have deleted a missing block.
    """

    def __init__(self, notion: Connection, logged: list[BlockNode], *, has_unconfirmed_writes: bool) -> None:
        self.log_is_behind = False  # wikic wrote something here that the log lacks
        self._is_anything_missing = self.is_reordered = False
        self._notion, self._has_unconfirmed_writes = notion, has_unconfirmed_writes
        self._logged_ids = {node.id for node in walk_nodes(logged)}

    def page(self, page_id: str, logged: list[BlockNode], *, as_arranged: bool) -> list[BlockNode]:
        """Read all of a page's blocks, at every depth."""
        nodes = self._tree(page_id, logged, as_arranged=as_arranged)
        if self.log_is_behind:  # then wikic may have deleted the missing blocks that have no id to ask about
            for level in [nodes, *(node.children for node in walk_nodes(nodes))]:
                level[:] = [node for node in level if node.id or node.human_edit is not HumanEdit.REMOVED]
        return nodes

    def _tree(self, parent_id: str, logged: list[BlockNode], *, as_arranged: bool = False) -> list[BlockNode]:
        nodes = self.level(parent_id, logged, as_arranged=as_arranged)
        for node in nodes:
            self.below(node, as_arranged=as_arranged)
        return nodes

    def below(self, node: BlockNode, *, as_arranged: bool = False) -> None:
        """Read all the blocks inside a node, and make them its children."""
        if node.has_children and node.type not in (*SUBPAGES, "unsupported"):
            try:
                if not is_synced_copy(node.type, node.fields):
                    node.children = self._tree(node.id, node.children, as_arranged=as_arranged)
            except Failed:
                if node.human_edit is not HumanEdit.ADDED:  # a person's block is left as it is, whatever it holds
                    raise
        elif node.human_edit not in (HumanEdit.REMOVED, HumanEdit.MOVED):
            node.children = self._merge([], node.children, as_arranged)

    def level(self, parent_id: str, logged: list[BlockNode], *, as_arranged: bool = False) -> list[BlockNode]:
        """Read the blocks that lie directly in a page or a block.

        Unless `as_arranged` is set they come in the log's order, so that a person's rearranging is not undone.
        """
        return self._merge(list(self._notion.children(parent_id)), logged, as_arranged)

    def block(self, logged: BlockNode) -> BlockNode:
        """Read one block, without its children."""
        block = self._notion.live(f"blocks/{logged.id}")
        self._is_anything_missing |= block is None
        return self._recognised(logged, block) if block else logged

    def check_log(self) -> None:
        """Raise `LogMismatch` if what has been read shows that the log cannot be relied on."""
        if self.log_is_behind or self._is_anything_missing:
            raise LogMismatch

    def _merge(self, blocks: list[Json], logged: list[BlockNode], as_arranged: bool) -> list[BlockNode]:
        by_id = {bare_id(block["id"]): block for block in blocks}
        self._learn_ids(logged, blocks)
        positions = {node.id: position for position, node in enumerate(logged)}
        nodes = [self._recognised(node, by_id[node.id]) if node.id in by_id else self._missing(node) for node in logged]
        placed = [((position, 0), node) for position, node in enumerate(nodes) if node]
        position = -1
        for index, (block_id, block) in enumerate(by_id.items(), 1):
            if block_id in positions:
                self.is_reordered |= positions[block_id] < position
                position = positions[block_id]
            else:
                placed.append(((position, index), self._unlogged(block)))
        merged = [node for _, node in sorted(placed, key=lambda entry: entry[0])]
        order = {block_id: index for index, block_id in enumerate(by_id)}
        return sorted(merged, key=lambda node: order.get(node.id, len(order))) if as_arranged else merged

    def _learn_ids(self, logged: list[BlockNode], blocks: list[Json]) -> None:
        """Give each logged block that has no id the id of the block in Notion that matches it."""
        without_id = [node for node in logged if not node.id]
        hashes = {node.content_hash for node in without_id}
        candidates = [
            node
            for block in (blocks if without_id else ())
            if (node := _node(block)).id not in self._logged_ids and node.type not in SUBPAGES
            if node.content_hash in hashes or self._notion.is_me(block["created_by"])
        ]
        keys: list[Key] = [
            lambda node: node.content_hash,
            lambda node: (node.type_key, node.has_children or bool(node.children)),
            lambda node: node.type_key,
        ]
        for old, found in align(without_id, candidates, keys):
            if old and found:
                old.id = found.id

    def _recognised(self, logged: BlockNode, block: Json) -> BlockNode:
        """Return the node for a block that is both in the log and in Notion."""
        found = _node(block)
        as_logged = replace(logged, type=found.type, fields=found.fields, has_children=found.has_children)
        # A file that a person replaced reads as before.
        may_hide_edit = "file" in found.fields and block["last_edited_by"]["id"] != block["created_by"]["id"]
        is_other_file = self._has_unconfirmed_writes and "file" in found.fields and found.link_hash != logged.link_hash
        if is_other_file and self._notion.is_me(block["last_edited_by"]):
            return replace(found, is_unlogged=True)
        if found.content_hash == logged.content_hash and not may_hide_edit:
            return as_logged
        if not self._notion.is_me(block["last_edited_by"]):
            return replace(as_logged, human_edit=HumanEdit.EDITED, as_edited=found)
        if found.content_hash == logged.content_hash:
            return as_logged
        self.log_is_behind = True
        return replace(found, children=logged.children, is_unlogged=True)

    def _unlogged(self, block: Json) -> BlockNode:
        """Return the node for a block that is in Notion, but that the log does not have in this place."""
        node = _node(block)
        is_foreign = node.type in SUBPAGES or record_in(node.fields)  # the page may be another project's parent
        if is_foreign or node.id in self._logged_ids or not self._notion.is_me(block["created_by"]):
            return replace(node, human_edit=HumanEdit.ADDED)
        self.log_is_behind = node.is_unlogged = True
        if self._notion.is_me(block["last_edited_by"]):
            return node
        return replace(node, human_edit=HumanEdit.EDITED, as_edited=node)

    def _missing(self, logged: BlockNode) -> BlockNode | None:
        """Return the node for a logged block that is not in its place, or None if wikic itself deleted it."""
        self._is_anything_missing = True
        block = self._notion.get(f"blocks/{logged.id}") if logged.id else None
        if block and not block["in_trash"]:
            return replace(
                logged, human_edit=HumanEdit.MOVED, fields=_node(block).fields, has_children=block["has_children"]
            )
        by_wikic = self._notion.is_me(block["last_edited_by"]) if block else self._has_unconfirmed_writes
        return None if by_wikic else replace(logged, human_edit=HumanEdit.REMOVED)


def _node(block: Json) -> BlockNode:
    fields = block.get(block["type"]) or {}
    url = urlsplit((fields.get("file") or {}).get("url", ""))
    node = BlockNode.of(block["type"], fields, file_digest=upload_key_in(url.path).partition(".")[0])
    node.id, node.has_children = bare_id(block["id"]), block["has_children"]
    return node


def first_human_edit(nodes: list[BlockNode]) -> BlockNode | None:
    """Return the first block that a person has added, edited or moved."""
    for node in walk_nodes(nodes):
        # A stray click leaves an empty paragraph.
        is_blank = node.human_edit is HumanEdit.ADDED and node.type == "paragraph" and not node.text
        if node.human_edit not in (None, HumanEdit.REMOVED) and not is_blank:
            return node
    return None


@dataclass(frozen=True)
class DiffMode:
    """How far the diff of one page goes beyond the changes to its note."""

    repairs: bool = False  # also looks at blocks whose source did not change
    resends: bool = False  # also writes blocks that are right
    overwrites: bool = False  # undoes people's edits to wikic's blocks
    takes_all: bool = False  # even what people added is wikic's to replace


@dataclass(eq=False)
class BlockEdit:
    """One change to a page. An update has one block on each side, a deletion only `old`, an insertion only `new`."""

    old: BlockNode | None = None
    new: list[BlockNode] = field(default_factory=list)
    parent: str = ""
    after: str = ""  # the id of the block that an insertion follows; empty for the start
    undoes: BlockNode | None = None  # the block whose edit by a person this would undo


class BlockDiff:
    """Collects the edits for one page.

    Without a reader, the old blocks are taken to be in Notion as they are given. With one, they are only the log's, and
    each level that is to change is read first, unless it `is_just_written` and only gains blocks.
    """

    def __init__(
        self,
        mode: DiffMode,
        reader: BlockReader | None = None,
        settle: Settle = lambda old, _: old,
        *,
        is_just_written: bool = False,
    ) -> None:
        self.edits: list[BlockEdit] = []
        self._mode, self._reader, self._settle, self._is_just_written = mode, reader, settle, is_just_written

    def compare(self, parent: str, old: list[BlockNode], new: list[BlockNode]) -> None:
        """Add the edits that turn the old blocks under `parent` into the new ones. A kept block passes on its id."""
        if self._reader:
            old = self._verified(self._reader, parent, old, new)
            self._reader.check_log()
        if any(node.human_edit for node in old):
            old = self._settle(old, new)
        after, insertion = "", None
        for existing, wanted in align(self._candidates(old, new), new):
            if existing and wanted and self._can_keep(existing, wanted):
                if self._keep(existing, wanted):
                    after, insertion = existing.id, None
                continue
            if existing:
                self._drop(existing)
            if wanted:
                if insertion is None:
                    insertion = BlockEdit(parent=parent, after=after)
                    self.edits.append(insertion)
                insertion.new.append(wanted)
                if existing and _undoes_removal(existing, wanted):
                    insertion.undoes = existing

    def _verified(
        self, reader: BlockReader, parent: str, old: list[BlockNode], new: list[BlockNode]
    ) -> list[BlockNode]:
        """Return the old blocks, after reading back as few as show that the edits are safe."""
        pairs = align(old, new)
        touched = {existing for existing, wanted in pairs if not _is_unchanged(existing, wanted)}  # None: an insertion
        lacks_id = any(_needs_id(*pair) for pair in pairs)
        if not (touched or lacks_id):
            return old
        has_ids = all(node.id or node.type_key == MARKER for node in old)
        if self._is_just_written and has_ids and not any(touched):
            return old
        # An insertion always lists its level, or a log that is behind would have it made twice.
        if not lacks_id and None not in touched and len(touched) <= len(old) // MAX_ITEMS:
            return [reader.block(node) if node in touched else node for node in old]
        return reader.level(parent, old)

    def _candidates(self, old: list[BlockNode], new: list[BlockNode]) -> list[BlockNode]:
        """Leave out each block that a person added, unless it is just what is missing."""
        present = {node.block_hash for node in old if node.human_edit is not HumanEdit.ADDED}
        missing = {node.block_hash for node in new} - present
        return [node for node in old if not self._belongs_to_person(node) or node.block_hash in missing]

    def _belongs_to_person(self, node: BlockNode) -> bool:
        return node.human_edit is HumanEdit.ADDED and (not self._mode.takes_all or node.type in SUBPAGES)

    def _can_keep(self, existing: BlockNode, wanted: BlockNode) -> bool:
        if self._belongs_to_person(existing):
            return existing.block_hash == wanted.block_hash
        if existing.human_edit in (HumanEdit.REMOVED, HumanEdit.MOVED):
            return existing.tree_hash == wanted.tree_hash and not self._mode.repairs
        return (existing.as_edited or existing).type_key == wanted.type_key or not self._must_write(existing, wanted)

    def _keep(self, existing: BlockNode, wanted: BlockNode) -> bool:
        """Update a block where needed, and tell whether it is in its place, so that an insertion can follow it."""
        if existing.human_edit in (HumanEdit.REMOVED, HumanEdit.MOVED):
            for logged, same in zip(walk_nodes([existing]), walk_nodes([wanted]), strict=True):
                same.id = logged.id
            return False
        wanted.id = existing.id
        if self._must_write(existing, wanted):
            self.edits.append(BlockEdit(existing, [wanted], undoes=existing if existing.as_edited else None))
        elif self._mode.resends and wanted.fields:
            self.edits.append(BlockEdit(existing, [wanted]))
        self.compare(existing.id, existing.children, wanted.children)
        return True

    def _must_write(self, existing: BlockNode, wanted: BlockNode) -> bool:
        has_source_changed, edited = existing.block_hash != wanted.block_hash, existing.as_edited
        if edited is None:
            return has_source_changed
        if edited.block_hash == wanted.block_hash:
            return False
        needs_repair = self._mode.repairs and edited.content_hash != wanted.content_hash
        return has_source_changed or self._mode.overwrites or needs_repair

    def _drop(self, existing: BlockNode) -> None:
        if existing.human_edit is HumanEdit.REMOVED or self._belongs_to_person(existing):
            return
        if self._reader:
            self._reader.below(existing)
            self._reader.check_log()
        self.edits.append(BlockEdit(existing, undoes=first_human_edit([existing])))


def _is_unchanged(existing: BlockNode | None, wanted: BlockNode | None) -> bool:
    return existing is not None and wanted is not None and existing.block_hash == wanted.block_hash


def _needs_id(existing: BlockNode | None, wanted: BlockNode | None) -> bool:
    if existing is None or existing.id:
        return False
    return wanted is None or bool(wanted.anchors) or existing.tree_hash != wanted.tree_hash


def _undoes_removal(existing: BlockNode, wanted: BlockNode) -> bool:
    """Tell whether inserting the wanted block brings back, changed, one that a person has removed."""
    is_removed = existing.human_edit is HumanEdit.REMOVED and existing.type_key != MARKER
    return is_removed and existing.tree_hash != wanted.tree_hash
