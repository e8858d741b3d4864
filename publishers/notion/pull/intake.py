"""Tells whether a person's edit in Notion is in the notes by now, and finds the text that it started from.

The log keeps no text, so there are two kinds of evidence. `wikic pull --apply` logs a receipt for each edit that it
writes: the hash of the block as the person left it. And git has the note's earlier texts, which serves a clone whose
log lacks the receipt, and a patch that was applied by hand.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

from publishers.notion.document import paths_in
from publishers.notion.log import RECEIPT, page_receipt
from publishers.notion.pull.drafts import DraftPage, Drafts, column_node, edited_column
from publishers.notion.pull.pairing import correct_guessed_ids, pair_blocks
from publishers.notion.pull.words import Words, find_base, find_base_of_neighbours, likeness, merge, reading, words_of
from publishers.notion.remote_state import RemoteState
from publishers.notion.wire import MARKER, BlockNode, HumanEdit, Json

_COMMITS = 20  # of one page's notes, the latest that are searched
_UNKNOWN_LIKENESS = 0.3  # to a published text that is no longer at hand


class Intake:
    """What is known of people's edits to one page. A block that a person edited has the logged hash and `as_edited`."""

    def __init__(self, remote: RemoteState, key: str) -> None:
        self._remote, self._key = remote, key
        self._receipts = remote.context.live.known(RECEIPT, str)

    def receipt_for(self, node: BlockNode) -> dict[str, str]:
        """Return the log's entities which say that the notes have this block as it is in Notion now."""
        cipher, sent = self._remote.cipher, self._remote.pages[self._key]
        sealed = cipher.encrypt((node.as_edited or node).content_hash)
        return {self._receipt_name(node): sealed, page_receipt(cipher, sent): ""}

    def pulled_hash(self, node: BlockNode) -> str:
        """Return the hash that a block had in Notion when it was last pulled, or "" if it never was."""
        sealed = self._receipts.get(self._receipt_name(node))
        return (self._remote.cipher.decrypt(sealed, str) or "") if sealed else ""

    def pairs(self, old: list[BlockNode], new: list[BlockNode]) -> list[tuple[BlockNode | None, BlockNode | None]]:
        """Pair the blocks of one level in Notion with the wanted ones."""
        # The marker is left out, since people write below it too.
        old, new = ([node for node in nodes if node.type_key != MARKER] for nodes in (old, new))
        correct_guessed_ids(old, partial(self._fit, new))
        return pair_blocks(old, new, lambda node: bool(self.pulled_hash(node)))

    def merged(self, old: BlockNode, wanted: BlockNode) -> Words | None:
        """Return the wanted block's words with the person's changes, or None if both sides changed the same ones."""
        now = old.as_edited or old
        ours, theirs, pulled = words_of(wanted), words_of(now), self.pulled_hash(old)
        if reading(now) == reading(wanted):
            return ours
        logged = "" if old.human_edit is HumanEdit.ADDED or old.is_unlogged else old.content_hash
        # The logged text comes first: while it can be found, the notes lack the edit, whatever a receipt says.
        base = find_base(now, ours, theirs, {logged})
        if base is None and pulled:
            base = theirs if pulled == now.content_hash else find_base(now, ours, theirs, {pulled})
        if base is None:
            base = find_base_of_neighbours(now, ours, theirs, {pulled or logged})
        if base is None:
            base = next(self._committed_bases(now, theirs, {pulled or logged}), None)
        return None if base is None else merge(base, ours, theirs)

    def has_edit(self, old: BlockNode, wanted: BlockNode) -> bool:
        """Tell whether the wanted block has all that a person changed in the old one."""
        now = old.as_edited or old
        if now.block_hash == wanted.block_hash:
            return True
        if now.type_key != wanted.type_key or not {"file", "external", "url"}.isdisjoint(now.fields):
            return False  # a file or an address may have been replaced, which no word shows
        if (now.fields.get("icon") or {}).get("emoji") != (wanted.fields.get("icon") or {}).get("emoji"):
            return False
        merged = self.merged(old, wanted)
        return merged is not None and reading(wanted, merged) == reading(wanted)

    def has_value(self, name: str, value: Json, wanted: Json) -> bool:
        """Tell whether the wanted value of a title or a property has all that a person changed in it."""
        old = edited_column(self._remote.pages[self._key], name, value)
        return value["type"] in ("title", "rich_text") and self.has_edit(old, column_node(name, wanted))

    def is_other_block(self, removed: BlockNode, wanted: BlockNode) -> bool:
        """Tell whether the wanted block is no new version of the removed one, since a commit has both."""
        both = {removed.content_hash, wanted.content_hash}
        return len(both) == 2 and any(both <= {each.node.content_hash for each in page.entries} for page in self._past)

    def is_spent(self, old: BlockNode, new: list[BlockNode]) -> bool:
        """Tell whether an edited block that is no longer wanted can go, since it is empty or the notes have it."""
        now = old.as_edited
        if now is None or "rich_text" not in now.fields:
            return False
        return not now.text.strip() or self.pulled_hash(old) == now.content_hash or reading(now) in map(reading, new)

    def settle(self, old: list[BlockNode], new: list[BlockNode]) -> list[BlockNode]:
        """Return one level's blocks for a publish. Those whose edits are in the notes count as wikic's own again."""
        settled = {node: self._settled(node, wanted, new) for node, wanted in self.pairs(old, new) if node}
        nodes = [each for node in old if (each := settled.get(node, node))]
        last_own = max((n for n, node in enumerate(nodes) if node.human_edit is not HumanEdit.ADDED), default=0)
        # Notion cannot move a block. The marker is made anew, so that a block from below it keeps its id.
        return [
            BlockNode("", "", id=node.id) if node.type_key == MARKER and n < last_own and not node.human_edit else node
            for n, node in enumerate(nodes)
        ]

    def _fit(self, new: list[BlockNode], logged: BlockNode, edited: BlockNode) -> float:
        if self.pulled_hash(replace(logged, id=edited.id)):
            return 1
        known = chain(new, self._committed_nodes())
        published = next((node for node in known if node.content_hash == logged.content_hash), None)
        return likeness(words_of(published), words_of(edited)) if published else _UNKNOWN_LIKENESS

    def _committed_nodes(self) -> Iterator[BlockNode]:
        for page in self._past:
            yield from (entry.node for entry in page.entries)

    def _settled(self, old: BlockNode, wanted: BlockNode | None, new: list[BlockNode]) -> BlockNode | None:
        if old.human_edit is HumanEdit.REMOVED:
            return old if self._may_be_rewritten(old, wanted, new) else None
        if old.human_edit in (HumanEdit.ADDED, HumanEdit.EDITED) and self._is_taken(old, wanted, new):
            return replace(old.as_edited or old, children=old.children, origin=old.origin, human_edit=None)
        if old.human_edit is HumanEdit.ADDED and wanted and (pulled := self.pulled_hash(old)):  # and edited since
            return replace(old, content_hash=pulled, human_edit=HumanEdit.EDITED, as_edited=old)
        return old

    def _may_be_rewritten(self, removed: BlockNode, wanted: BlockNode | None, new: list[BlockNode]) -> bool:
        if wanted is None:  # then it was pulled, or the note has moved it
            return any(node.block_hash == removed.block_hash for node in new) and not self.pulled_hash(removed)
        return not self.is_other_block(removed, wanted)

    def _is_taken(self, old: BlockNode, wanted: BlockNode | None, new: list[BlockNode]) -> bool:
        if wanted is None:
            return self.is_spent(old, new)
        is_unchanged = old.human_edit is HumanEdit.EDITED and old.block_hash == wanted.block_hash
        return not is_unchanged and self.has_edit(old, wanted)

    def _receipt_name(self, node: BlockNode) -> str:
        """Name a receipt after what was published, so that it lapses with the next publish of the block."""
        published = "" if node.human_edit is HumanEdit.ADDED else node.content_hash
        return self._remote.cipher.fingerprint((self._remote.pages[self._key].id, node.id or node.type_key, published))

    def _committed_bases(self, now: BlockNode, theirs: Words, hashes: set[str]) -> Iterator[Words]:
        for page in self._past:
            nodes = [*(entry.node for entry in page.entries), *page.columns.values()]
            nodes = [node for node in nodes if node.type_key == now.type_key]
            closest = max(map(words_of, nodes), key=lambda words: likeness(words, theirs), default=None)
            yield from (words_of(node) for node in nodes if node.content_hash in hashes)
            if closest is not None and (base := find_base(now, closest, theirs, hashes)) is not None:
                yield base

    @cached_property
    def _past(self) -> list[DraftPage]:
        """Return the page as its notes' last commits have it, the latest first."""
        wiki, drafts = self._remote.context.wiki, Drafts(self._remote)
        if self._key not in self._remote.context.fingerprints:
            return []
        checkout = wiki.sources.checkout
        paths = sorted(set(filter(drafts.is_editable, paths_in(wiki.links.expanded(self._key)))))
        commits = checkout.ask("log", f"-{_COMMITS}", "--format=%H", "--", *(f":(literal){path}" for path in paths))
        pages = []
        for commit in (commits or "").split() if paths else ():
            texts = {path: text for path in paths if (text := checkout.ask("show", f"{commit}:./{path}"))}
            pages.append(drafts.page(self._key, texts))
        return list(filter(None, pages))
