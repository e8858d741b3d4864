"""Carries open comments over to the block that takes another's place.

Notion can neither move a block nor change its type, so either makes a new block, and comments hang on the old one.
"""

from collections import defaultdict, deque
from collections.abc import Iterator

from publishers.notion.connection import Connection, Refused
from publishers.notion.diff import SAME_TEXT, BlockEdit
from publishers.notion.document import Block, TextRun
from publishers.notion.limits import split_runs, usable_url
from publishers.notion.wire import BlockNode, Json, bare_id, block_fields, dashed_ids, plain_text, walk_nodes

_VIA = ", via wikic"  # the API writes a comment as the integration, under any name that it is given


class Comments:
    """Copies comments from block to block, as far as the integration's capabilities allow."""

    def __init__(self, notion: Connection) -> None:
        self.may_read = True  # until Notion says otherwise
        self._notion = notion

    def carry(self, edits: list[BlockEdit], written: list[BlockNode]) -> list[str]:
        """Copy the comments on each block that loses its text to the written block that gets it.

        Return the id of each block whose comments did not arrive whole. A second call copies nothing twice.
        """
        incomplete = []
        for old, new in _successors(list(_displaced(edits, written)), list(walk_nodes(written))):
            if comments := self._on(old.id):
                try:
                    self._copy(comments, self._id_of(new, written))
                    is_whole = not any(comment.get("attachments") for comment in comments)
                except Refused:
                    is_whole = False
                incomplete += [] if is_whole else [old.id]
        return incomplete

    def _on(self, block_id: str) -> list[Json]:
        """Return the comments on a block that nobody has resolved, the oldest first."""
        try:
            return list(self._notion.listing("comments", block_id=dashed_ids(block_id))) if self.may_read else []
        except Refused as refusal:
            self.may_read = refusal.status != 403
            return []

    def _id_of(self, node: BlockNode, siblings: list[BlockNode]) -> str:
        """Return the id of a block that lies in one of `siblings`. A write names only its outermost blocks."""
        holder = next(each for each in siblings if node in walk_nodes([each]))
        if node.id or holder is node:
            return node.id
        if not all(child.id for child in holder.children):
            for child, block in zip(holder.children, self._notion.children(holder.id), strict=False):
                child.id = child.id or bare_id(block["id"])
        return self._id_of(node, holder.children)

    def _copy(self, comments: list[Json], block_id: str) -> None:
        there = deque(self._on(block_id))  # from a try that broke off
        threads: dict[str, str] = {}  # the new discussion's id, by the old one's
        for comment in comments:
            text = plain_text(comment["rich_text"])
            copy = next((each for each in there if plain_text(each["rich_text"]) == text), None)
            if copy:
                there.remove(copy)
            else:
                thread = threads.get(comment["discussion_id"])
                place = {"discussion_id": thread} if thread else {"parent": {"block_id": dashed_ids(block_id)}}
                copy = self._notion.write("POST", "comments", place | _content(comment))
            threads[comment["discussion_id"]] = copy["discussion_id"]


def _displaced(edits: list[BlockEdit], written: list[BlockNode]) -> Iterator[BlockNode]:
    """Yield the blocks that are deleted, and those that get another text while theirs moves elsewhere."""
    texts = {node.text for node in walk_nodes(written)} - {""}
    for edit in edits:
        if edit.old and not edit.new:
            yield from walk_nodes([edit.old])
        elif edit.old and edit.old.text != edit.new[0].text and edit.old.text in texts:
            yield edit.old


def _successors(old: list[BlockNode], new: list[BlockNode]) -> Iterator[tuple[BlockNode, BlockNode]]:
    """Pair blocks that are equal, then those with equal text, then those whose texts start or end alike."""
    for key in (lambda node: node.block_hash, lambda node: node.text or node, *SAME_TEXT):
        candidates: defaultdict[object, deque[BlockNode]] = defaultdict(deque)
        for node in new:
            candidates[key(node)].append(node)
        pairs = {node: found.popleft() for node in old if node.id and (found := candidates[key(node)])}
        yield from pairs.items()
        taken = set(pairs.values())
        old, new = [node for node in old if node not in pairs], [node for node in new if node not in taken]


def _content(comment: Json) -> Json:
    """Return a comment's author and text for a request. A mention becomes text, so that nobody is notified again."""
    author = (comment.get("display_name") or {}).get("resolved_name") or "Someone"
    runs = [TextRun(plain_text([item]), url=usable_url(item.get("href") or "") or "") for item in comment["rich_text"]]
    text = block_fields(Block("paragraph", split_runs(runs)[0]), lambda run: run.url)["rich_text"]
    return {"rich_text": text, "display_name": {"type": "custom", "custom": {"name": author.removesuffix(_VIA) + _VIA}}}
