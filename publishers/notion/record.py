"""The generation record: one gray line on the parent page, which names the last publish that changed anything.

If the log has seen that publish, the log can be trusted and no page need be read. The record's data is in the link on
its last character, where readers do not see it.
"""

import base64
import secrets
from contextlib import suppress
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from compiler.engine.hashing import digest
from compiler.engine.jsonl import refuse_newer
from compiler.problems import Problem
from publishers.log import Journal
from publishers.notion.connection import Connection, Failed, Refused, retry_unconfirmed
from publishers.notion.limits import MAX_TEXT, split_text
from publishers.notion.log import PROVENANCE, RECORD, SENT, LoggedRecord, SentPage, derive_key
from publishers.notion.remote_state import RemoteState
from publishers.notion.wire import Json, bare_id, plain_text, urls_in
from publishers.planner.adapter import Approval, Difference
from publishers.planner.plan import Context
from publishers.planner.private_notes import Provenance

RECORD_FORMAT = 1

_LINK = "https://wikic.invalid/record#"  # this domain is reserved, so a click sends the data nowhere
_LINK_LABEL = "·"


class GenerationRecord(Struct, frozen=True, kw_only=True):
    """The data of the record."""

    format: int = RECORD_FORMAT
    project: str
    number: int
    publish: str  # a random name, since two branches may count to the same number
    key: str  # a copy of the log cipher's key, which spares a second request
    source: Provenance

    @property
    def caption(self) -> str:
        """Return the text that readers see."""
        return f"wikic · generation {self.number} of {self.project} "

    def block_fields(self) -> Json:
        """Return the fields of the paragraph that holds the record."""
        data = base64.urlsafe_b64encode(msgspec.json.encode(self)).decode().rstrip("=")
        urls = [_LINK + part for part in split_text(data, MAX_TEXT - len(_LINK))]
        links = [{"text": {"content": _LINK_LABEL, "link": {"url": url}}} for url in urls]
        return {"rich_text": [{"text": {"content": self.caption}}, *links], "color": "gray"}

    def reads_as(self, text: str) -> bool:
        """Tell whether a block's text is still what wikic wrote for this record."""
        return text.rstrip(_LINK_LABEL) == self.caption


def record_in(fields: Json) -> GenerationRecord | None:
    """Return the record that a block's links hold, or None if they hold none or a damaged one."""
    text = "".join(url.removeprefix(_LINK) for url in urls_in(fields) if url.startswith(_LINK))
    try:
        data = base64.urlsafe_b64decode(text + "==")
        refuse_newer(data, "the record on the parent page", RECORD_FORMAT)
        return msgspec.json.decode(data, type=GenerationRecord)
    except (ValueError, msgspec.DecodeError):
        return None


class RecordBlock(NamedTuple):
    """A block on the parent page that holds a record."""

    id: str
    record: GenerationRecord
    is_intact: bool  # wikic never writes to a block that a person has reworded or deleted


class RemoteRecord:
    """The record as it is found in Notion, beside the one in the log. If they agree, reading takes one request."""

    def __init__(self, notion: Connection, context: Context, root_id: str) -> None:
        self.blocks: list[RecordBlock] = []  # this project's, newest first
        self.failure: Failed | None = None  # why the search for them broke off
        self._notion, self._context, self._root_id = notion, context, root_id
        self._logged = context.live.possible(RECORD, LoggedRecord).get("", [])

    def read(self) -> None:
        """Find the record: by its id if the log has that, and otherwise on the parent page."""
        logged_id = next((entry.block for entry in reversed(self._logged) if entry.block), "")
        found: dict[str, Json] = {}
        with suppress(Failed):  # the search may still find it
            if logged_id and (block := self._notion.get(f"blocks/{logged_id}")):
                found[logged_id] = block
        self._examine(found)
        # A block that a person has touched may have been replaced while it was edited or in the trash.
        if self.intact and found[logged_id]["last_edited_by"]["id"] == found[logged_id]["created_by"]["id"]:
            return
        try:
            for block in self._notion.arranged_children(self._root_id):
                if self._record_in(block) and self._notion.is_me(block["created_by"]):
                    found[bare_id(block["id"])] = block
        except Failed as failure:
            self.failure = failure
        self._examine(found)

    def cipher_key(self) -> str:
        """Return the key of the log's cipher, or "" if Notion cannot be read."""
        if self.blocks:
            return self.blocks[0].record.key
        try:
            return derive_key(self._notion.parent_page(self._root_id))
        except Failed as failure:
            self.failure = failure
            return ""

    @property
    def intact(self) -> list[RecordBlock]:
        """Return the record blocks that no person has reworded or deleted, newest first."""
        return [block for block in self.blocks if block.is_intact]

    @property
    def log_entry(self) -> LoggedRecord:
        """Return the entry that a log holds if it is up to date."""
        block_id, publish = (self.intact[0].id, self.intact[0].record.publish) if self.intact else ("", "")
        return LoggedRecord(block_id, publish, digest(sorted(self._context.live.possible(SENT, SentPage)))[:12])

    @property
    def matches_log(self) -> bool:
        """Tell whether the record shows that the log has every publish."""
        return self._logged == [self.log_entry] and not (self.failure or self.needs_repair)

    @property
    def has_begun(self) -> bool:
        """Tell whether any publish has written a record. Those of wikic's first release did not."""
        return bool(self.blocks) or any(entry.publish for entry in self._logged)

    @property
    def needs_repair(self) -> bool:
        """Tell whether the record must be written even by a publish that changes nothing else."""
        if self.failure:
            return False
        saved = ("", *(block.record.publish for block in self.intact))
        unsaved = [entry for entry in self._logged if not entry.block and entry.publish not in saved]
        return bool(unsaved) or (self.has_begun and len(self.intact) != 1)

    @property
    def source(self) -> Provenance | None:
        """Return what the destination was last published from."""
        if self.blocks:
            return self.blocks[0].record.source
        return next(reversed(self._context.live.possible(PROVENANCE, Provenance).get("", [])), None)

    def _examine(self, blocks: dict[str, Json]) -> None:
        self.blocks = []
        for block_id, block in blocks.items():
            if record := self._record_in(block):
                text = plain_text(block["paragraph"]["rich_text"]) if block["type"] == "paragraph" else ""
                is_intact = record.reads_as(text) and not block["in_trash"]
                self.blocks.append(RecordBlock(block_id, record, is_intact))
        self.blocks.sort(key=lambda block: block.record.number, reverse=True)

    def _record_in(self, block: Json) -> GenerationRecord | None:
        record = record_in(block.get(block["type"]) or {})
        return record if record and record.project == self._context.project else None


class RecordWriter:
    """Writes the record ahead of a run's first write, so that even a run that is killed leaves other logs behind."""

    def __init__(
        self,
        notion: Connection,
        remote: RemoteState,
        remote_record: RemoteRecord,
        journal: Journal,
        plan: Difference,
        approval: Approval,
    ) -> None:
        self._plan, self._journal, self._notion = plan, journal, notion
        self._remote_record, self._remote = remote_record, remote
        self._approval = approval
        self._is_unsaved = False

    def write(self) -> None:
        """Write the next record. A failure is reported, and must not keep a private page from being removed."""
        context, blocks = self._remote.context, self._remote_record.blocks
        record = GenerationRecord(
            project=context.project,
            number=blocks[0].record.number + 1 if blocks else 1,
            publish=secrets.token_hex(6),
            key=self._remote.cipher.key,
            source=self._approval.provenance(),
        )
        self._journal.intend(RECORD, {"": LoggedRecord(publish=record.publish)})
        self._journal.done(PROVENANCE, self._journal.differences(PROVENANCE, {"": record.source}))
        try:
            retry_unconfirmed(self._notion, lambda: self._send(record))
            self._plan.provenance = record.source
        except Failed as failure:
            self._report(failure)

    def mark_log_current(self) -> None:
        """Log the record that is in Notion. Call this only when the log has all that earlier runs did."""
        if not (self._is_unsaved or self._remote_record.failure):
            self._journal.done(RECORD, self._journal.differences(RECORD, {"": self._remote_record.log_entry}))

    def _send(self, record: GenerationRecord) -> None:
        remote_record, fields = self._remote_record, record.block_fields()
        if self._is_unsaved and not remote_record.intact:  # the last attempt may have been saved
            remote_record.read()
        self._is_unsaved = True
        if remote_record.intact:
            block_id = remote_record.intact[0].id
            block = self._notion.write("PATCH", f"blocks/{block_id}", {"paragraph": fields})
            if block["last_edited_by"]["id"] != block["created_by"]["id"]:
                self._notion.require_integration()
        else:
            self._notion.require_integration()
            body = {"children": [{"type": "paragraph", "paragraph": fields}]}
            reply = self._notion.write("PATCH", f"blocks/{self._remote.root_id}/children", body)
            block_id = bare_id(reply["results"][0]["id"])
        while len(remote_record.intact) > 1:  # two runs made one each
            remote_record.blocks.remove(surplus := remote_record.intact[-1])
            self._notion.write("DELETE", f"blocks/{surplus.id}")
        remote_record.blocks, self._is_unsaved = [RecordBlock(block_id, record, True)], False

    def _report(self, failure: Failed) -> None:
        message = f"the record on the parent page was not saved, so the next publish reads all pages back; {failure}"
        is_full = isinstance(failure, Refused) and failure.is_full  # edits go on in a full workspace
        severity: Literal["warning", "error"] = "warning" if is_full else "error"
        self._plan.problems.append(Problem("publish-failed", message, path="wikic.toml", severity=severity))
