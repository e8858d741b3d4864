"""Sends edits to blocks, and the files that they show, in as few requests as Notion's limits allow."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

import msgspec

from compiler.link.addresses import file_address
from compiler.remote import BackOff, Tries, retry
from publishers.content import Content, content_of, opened
from publishers.notion.connection import ATTEMPTS, Connection, Refused, Unanswered
from publishers.notion.diff import BlockEdit
from publishers.notion.limits import (
    MAX_ITEMS,
    MAX_REQUEST_BLOCKS,
    MAX_REQUEST_BYTES,
    MAX_REQUEST_LEVELS,
    content_type,
    upload_key_in,
    upload_name,
)
from publishers.notion.remote_state import RemoteState
from publishers.notion.stand_ins import simplify
from publishers.notion.wire import BlockNode, Json, bare_id, dashed_ids, walk_nodes

Batch = list[tuple[BlockNode, int]]  # each block with the number of its children that go in the same request

_PART_BYTES = 20 << 20
_WRAPPING_BYTES = 120  # the most that a block's type, its upload's id and its list of children add to its fields


class Uploads:
    """Uploads each file's content once."""

    def __init__(self, notion: Connection, remote: RemoteState) -> None:
        self._notion, self._remote = notion, remote
        self._ids = dict(remote.uploads)
        self._used: set[str] = set()

    def id_for(self, path: str) -> str:
        """Return the id of a file's upload, and upload the file if Notion does not have it."""
        key = self._remote.desired.upload_key(path)
        if not self._ids.get(key):
            may_exist = key in self._ids or self._remote.is_log_behind
            found = self._listed.get(key) if may_exist else None
            self._ids[key] = found or self._upload(path, key)
        self._used.add(key)
        return self._ids[key]

    def take_unlogged(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the uploads to log now that a page with these files is written, as ids by key.

        An upload is not logged sooner, since one that no block shows expires in an hour.
        """
        for key in (self._remote.desired.upload_key(path) for path in paths):
            self._ids.setdefault(key, "")  # it was found in its block, which does not tell the upload's id
            self._used.add(key)
        new = {key: self._ids[key] for key in sorted(self._used) if self._remote.uploads.get(key) != self._ids[key]}
        self._remote.uploads |= new
        self._used.clear()
        return new

    def forget_expired(self) -> bool:
        """Forget the uploads that a refused write used and that have expired, and tell whether there were any."""
        used, self._used = self._used, set()
        expired = [key for key in used if self._remote.uploads.get(key) and not self._is_usable(self._ids[key])]
        for key in expired:
            del self._ids[key], self._remote.uploads[key]
        return bool(expired)

    @cached_property
    def _listed(self) -> dict[str, str]:
        """Return the id of each upload that Notion still has, by key."""
        with suppress(Refused):  # then files are uploaded again
            usable = (each for each in self._notion.listing("file_uploads") if each["status"] == "uploaded")
            return {upload_key_in(each.get("filename") or ""): each["id"] for each in usable}
        return {}

    def _is_usable(self, upload_id: str) -> bool:
        with suppress(Refused):
            return (self._notion.get(f"file_uploads/{upload_id}") or {}).get("status") == "uploaded"
        return False

    def _upload(self, path: str, key: str) -> str:
        """Upload a file. Nobody sees an upload that is left half made, so one that did not get through starts anew."""

        def classify(failure: Unanswered, tries: Tries) -> BackOff:
            failure.is_final |= tries.failures + 1 == ATTEMPTS
            if failure.is_final:
                raise failure
            return BackOff()

        data = content_of(self._remote.context.wiki.output, file_address(path), self._remote.desired.file_digest(path))
        return retry(lambda: self._send(upload_name(path, key), data), Unanswered, classify)

    def _send(self, name: str, data: Content) -> str:
        kind, parts = content_type(name), math.ceil(len(data) / _PART_BYTES) or 1
        is_split = parts > 1
        mode = {"mode": "multi_part", "number_of_parts": parts} if is_split else {}
        upload_id = self._notion.write("POST", "file_uploads", {"filename": name, "content_type": kind} | mode)["id"]
        try:
            with opened(data) as file:
                for number in range(1, parts + 1):
                    form = {"file": (name, file.read(_PART_BYTES), kind)}
                    part = {"part_number": number} if is_split else {}
                    self._notion.write("POST", f"file_uploads/{upload_id}/send", form=form | part)
            if is_split:
                self._notion.write("POST", f"file_uploads/{upload_id}/complete", {})
        except Unanswered as failure:
            if failure.is_final or not self._is_usable(upload_id):
                raise
        return str(upload_id)


class RequestSize(NamedTuple):
    """The number of blocks and bytes in a request."""

    blocks: int = 0
    size: int = 0

    def plus(self, other: "RequestSize") -> "RequestSize":
        """Return the size of both together."""
        return RequestSize(self.blocks + other.blocks, self.size + other.size)

    @property
    def fits(self) -> bool:
        """Tell whether Notion takes a request of this size."""
        return self.blocks <= MAX_REQUEST_BLOCKS and self.size <= MAX_REQUEST_BYTES


def request_size(nodes: list[BlockNode]) -> RequestSize:
    """Return the size of a request that holds these blocks and all the blocks inside them."""
    sizes = [len(msgspec.json.encode(node.fields)) + _WRAPPING_BYTES for node in walk_nodes(nodes)]
    return RequestSize(len(sizes), sum(sizes))


def nest_within(nodes: list[BlockNode], levels: int) -> bool:
    """Tell whether the blocks nest no deeper than `levels`, and no list of them is too long for a request."""
    return not nodes or (
        levels > 0 and len(nodes) <= MAX_ITEMS and all(nest_within(node.children, levels - 1) for node in nodes)
    )


class BlockEditor:
    """Turns block edits into requests. A block that Notion refuses is turned into a stand-in (stand_ins.py)."""

    def __init__(self, notion: Connection, uploads: Uploads) -> None:
        self._notion, self._uploads = notion, uploads

    def apply(
        self, edits: list[BlockEdit], page_id: str, before_deleting: Callable[[], None] = lambda: None
    ) -> list[BlockNode]:
        """Send the edits, and return the sub-pages that had to be moved out of deleted blocks.

        Deletions come last, so that a block that only moves is never missing.
        """
        moved_out, deleted = [], [edit.old for edit in edits if edit.old and not edit.new]
        for edit in edits:
            if edit.old is None:
                self.upload_files(edit.new)
                self._insert(edit.parent, edit.new, _after(edit.after))
            elif edit.new and not self._update(edit.old.id, edit.new[0]):
                deleted.append(edit.old)
        before_deleting()
        for node in deleted:
            moved_out += self.move_out_subpages([node], page_id)
            self._notion.write("DELETE", f"blocks/{node.id}")
        return moved_out

    def upload_files(self, nodes: list[BlockNode]) -> None:
        """Upload the files that these blocks show. A block whose file is refused shows its name."""
        for node in (node for node in walk_nodes(nodes) if node.file):
            if refusal := refusal_of(partial(self._uploads.id_for, node.file), tries=2):
                simplify(node, refusal.reason)

    def move_out_subpages(self, deleted: list[BlockNode], page_id: str) -> list[BlockNode]:
        """Move the sub-pages in these blocks to a page, lest they be trashed too, and return them."""
        pages = [node for node in walk_nodes(deleted) if node.type == "child_page"]
        for page in pages:
            self._notion.write("POST", f"pages/{page.id}/move", {"parent": {"page_id": dashed_ids(page_id)}})
        return pages

    def payload(self, node: BlockNode, children: list[BlockNode]) -> Json:
        """Return the JSON that creates a block with these children."""
        inside = {"children": [self.payload(child, child.children) for child in children]} if children else {}
        return {"type": node.type, node.type: self._fields(node) | inside}

    def _fields(self, node: BlockNode) -> Json:
        return node.fields | ({"file_upload": {"id": self._uploads.id_for(node.file)}} if node.file else {})

    def _update(self, block_id: str, node: BlockNode) -> bool:
        """Update a block. Return False if a stand-in of another type had to be put beside it instead."""
        kind = node.type

        def send() -> None:
            if node.type == kind:
                fields = {name: value for name, value in self._fields(node).items() if name != "table_width"}
                self._notion.write("PATCH", f"blocks/{block_id}", {kind: fields})

        self.upload_files([node])
        if refusal := refusal_of(send):
            self._require_writable(block_id, refusal)
            self._simplify_until_taken(node, send)
        if node.type != kind:
            parent = (self._notion.get(f"blocks/{block_id}") or {})["parent"]
            self._insert(bare_id(parent[parent["type"]]), [node], _after(block_id))
        return node.type == kind

    def _insert(self, parent: str, nodes: list[BlockNode], position: Json) -> None:
        for batch in _batches(nodes):
            if refusal := refusal_of(partial(self._append, parent, batch, position)):
                self._require_writable(parent, refusal)
                batch = self._append_in_parts(parent, batch, position)
            position = _following(batch, position)
            for node, sent in batch:
                self._insert(node.id, node.children[sent:], {})

    def _append(self, parent: str, batch: Batch, position: Json) -> None:
        children = [self.payload(node, node.children[:sent]) for node, sent in batch]
        reply = self._notion.write("PATCH", f"blocks/{parent}/children", {"children": children} | position)
        for (node, _), made in zip(batch, reply["results"], strict=False):  # later siblings may follow
            node.id = bare_id(made["id"])

    def _append_in_parts(self, parent: str, batch: Batch, position: Json) -> Batch:
        """Halve a refused batch until the blocks at fault are found, and return the batch as it was sent."""
        if len(batch) == 1:
            node = batch[0][0]
            alone = [(node, _fewest_children(node))]
            at_fault = node.children[0] if node.type == "table" else node
            self._simplify_until_taken(at_fault, partial(self._append, parent, alone, position))
            return alone
        sent: Batch = []
        for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
            is_refused = refusal_of(partial(self._append, parent, half, position))
            sent += self._append_in_parts(parent, half, position) if is_refused else half
            position = _following(sent, position)
        return sent

    def _simplify_until_taken(self, node: BlockNode, send: Callable[[], None]) -> None:
        """Send a block once more, since one refusal may be chance, and then ever plainer stand-ins."""
        while refusal := refusal_of(send):
            if not (self._uploads.forget_expired() or simplify(node, refusal.reason)):
                raise refusal
            self.upload_files([node])

    def _require_writable(self, block_id: str, refusal: Refused) -> None:
        """Raise the refusal if the block is in the trash, since then no content is to blame."""
        if self._notion.live(f"blocks/{block_id}") is None:
            raise refusal


def refusal_of(send: Callable[[], object], tries: int = 1) -> Refused | None:
    """Make a write, up to `tries` times, and return the last refusal if its content may be the cause."""
    try:
        send()
    except Refused as refusal:
        if not refusal.may_be_content:
            raise
        return refusal_of(send, tries - 1) if tries > 1 else refusal
    return None


def _following(batch: Batch, position: Json) -> Json:
    """Return the position after a batch that was sent to `position`. Without one, each batch goes to the end."""
    return position and _after(batch[-1][0].id)


def _fewest_children(node: BlockNode) -> int:
    return 1 if node.type == "table" else 0  # a table cannot be made without a row


def _after(block_id: str) -> Json:
    return {
        "position": {"type": "after_block", "after_block": {"id": dashed_ids(block_id)}}
        if block_id
        else {"type": "start"}
    }


def _batches(nodes: list[BlockNode]) -> Iterator[Batch]:
    """Yield the blocks for each request.

    A block that is too deep or too large goes alone, and its children follow: the reply has its id, so nothing need be
    read.
    """
    batch: Batch = []
    total = RequestSize()
    for node in nodes:
        sent, cost = len(node.children), request_size([node])
        if not (cost.fits and nest_within([node], MAX_REQUEST_LEVELS)):
            sent = _fewest_children(node)
            cost = request_size([BlockNode("", "", fields=node.fields, children=node.children[:sent])])
        if batch and (len(batch) == MAX_ITEMS or not total.plus(cost).fits):
            yield batch
            batch, total = [], RequestSize()
        batch.append((node, sent))
        total = total.plus(cost)
    if batch:
        yield batch
