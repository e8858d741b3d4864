"""Works out what must change on one live page, and whether a person's edit stands in the way. Nothing here writes."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from compiler.link.addresses import file_address
from compiler.problems import Problem
from publishers.notion.connection import Connection, Failed, Refused
from publishers.notion.desired_tree import property_names
from publishers.notion.diff import (
    BlockDiff,
    BlockEdit,
    BlockReader,
    DiffMode,
    LogMismatch,
    align,
    first_human_edit,
)
from publishers.notion.document import (
    NAME,
    SUMMARY,
    SUMMARY_ORIGIN,
    TITLE,
    Column,
    front_matter_key,
    marker_column,
    schema,
)
from publishers.notion.log import RECEIPT, anchor_key, page_receipt
from publishers.notion.privacy import PrivacyCheck
from publishers.notion.remote_state import RemoteState, ResolvedPage, resolve_page
from publishers.notion.wire import (
    BlockNode,
    Json,
    column_hash,
    column_value,
    labels_on,
    page_url,
    plain_text,
    values_of,
    walk_nodes,
)
from publishers.planner.adapter import EDITED_THERE
from publishers.planner.moves import still_exists

if TYPE_CHECKING:
    from publishers.notion.pull.intake import Intake

TRASHED_THERE = "trashed-there"

# Notion fills in these types of column by itself.
_COMPUTED = """button created_by created_time formula last_edited_by last_edited_time last_visited_time rollup unique_id
verification""".split()


class PageTrashed(Exception):
    """The page is in the trash, or out of the integration's reach."""


def describe_edit(node: BlockNode, page_id: str) -> str:
    """Say what a person did to a block. It gives a link and no quotation, since messages end up in CI logs."""
    kind = "sub-page" if node.type == "child_page" else "block"
    return f"{node.human_edit.value if node.human_edit else 'changed'} a {kind} ({page_url(page_id, node.id)})"


def edit_conflict(key: str, what: str) -> Problem:
    """Return the error for a page that is left alone because of a person's edit."""
    advice = f"run `wikic pull` to bring that home, or pass --overwrite {shlex.quote(key)} to go ahead"
    message = f"someone {what} in Notion, so the page is left alone; {advice}"
    return Problem(EDITED_THERE, message, path=key, severity="error")


def trash_conflict(key: str) -> Problem:
    """Return the error for a page that a person has trashed or unshared."""
    message = f"someone trashed this page in Notion, or unshared it; pass --overwrite {shlex.quote(key)} to restore it"
    return Problem(TRASHED_THERE, message, path=key, severity="error")


@dataclass
class PageChange:
    """The edits to blocks and the new property values that bring one page up to date."""

    resolved: ResolvedPage
    removals: list[BlockEdit] = field(default_factory=list)  # of text that has turned private
    edits: list[BlockEdit] = field(default_factory=list)
    values: Json = field(default_factory=dict)  # the properties to set
    conflict: str = ""  # what a person did; then nothing is left to do here but to take private text away

    @property
    def only_takes_away(self) -> bool:
        """Tell whether the page would show nothing that it does not show now, but for another summary."""
        edits = (edit for edit in (*self.removals, *self.edits) if edit.new and edit.new[0].origin != SUMMARY_ORIGIN)
        has_new_value = any(column_hash(value) for name, value in self.values.items() if name != SUMMARY)
        return not has_new_value and all(
            edit.old and edit.new[0].text in edit.old.text and edit.new[0].link_hash in ("", edit.old.link_hash)
            for edit in edits
        )


@dataclass
class PageContents:
    """What a page holds, as read before it is trashed."""

    human_edit: str = ""  # what a person did to it, if anything
    blocks: list[BlockNode] = field(default_factory=list)
    empty_values: Json = field(default_factory=dict)  # the properties to set so that none of wikic's values is left
    is_complete: bool = False  # all of it could be read


class PageInspector:
    """Compares live pages with the wanted ones, and reads as little of each as is safe."""

    def __init__(self, notion: Connection, remote: RemoteState) -> None:
        self._notion, self._remote, self._context = notion, remote, remote.context
        self._last_intake: tuple[str, Intake] | None = None

    def can_upload(self, path: str) -> bool:
        """Tell whether a file is uploaded already, or is within the workspace's size limit."""
        if self._remote.desired.upload_key(path) in self._remote.uploads:
            return True
        wiki = self._context.wiki
        if wiki.sources.files.locate(path).stat().st_size <= self._notion.upload_limit:
            return True
        published = wiki.output.file(file_address(path))  # it may be smaller, without its metadata
        return published.exists() and published.stat().st_size <= self._notion.upload_limit

    def change(self, key: str, resolved: ResolvedPage, mode: DiffMode, *, is_new: bool = False) -> PageChange:
        """Return what must change on a page. `is_new` says that this run made it, and knows of each write to it.

        The diff starts from the log's blocks. The whole page is read only if the log proves wrong, if the page is to be
        repaired or was pulled, or if private text must go.
        """
        sent, settle = self._remote.pages[key], partial(self._settle, key)
        was_pulled = page_receipt(self._remote.cipher, sent) in self._context.live.names(RECEIPT)
        if is_new or (self._remote.is_as_logged(key) and not (mode.repairs or was_pulled)):
            logged = self._remote.logged_nodes(key)
            reader = BlockReader(self._notion, logged, has_unconfirmed_writes=False)
            diff = BlockDiff(mode, reader, settle, is_just_written=is_new)
            try:
                diff.compare(sent.id, logged, resolved.nodes)
            except (LogMismatch, Refused):  # a block in the trash may refuse to be listed
                pass
            else:
                page = self._page(key) if resolved.columns != sent.columns else None
                change = self._make_change(key, resolved, mode, diff, reader, page, [])
                if is_new or not change.removals:  # otherwise people's own blocks must be searched for it too
                    return change
            for node in walk_nodes(resolved.nodes):
                node.id = ""
        page, reader, found = self.read_whole(key, as_arranged=mode.overwrites)
        diff = BlockDiff(mode, None, settle)
        diff.compare(sent.id, found, resolved.nodes)
        return self._make_change(key, resolved, mode, diff, reader, page, found)

    def may_show_private_text(self, key: str, resolved: ResolvedPage) -> bool:
        """Tell, for a page that cannot be read, whether it may show something that has turned private."""
        sent, logged = self._remote.pages[key], self._remote.logged_nodes(key)
        diff = BlockDiff(DiffMode())
        diff.compare(sent.id, logged, resolved.nodes)
        return self._privacy_check(key, resolved).may_be_in(diff.edits)

    def contents(self, key: str) -> PageContents:
        """Read a page that is to be trashed."""
        page, reader, found = self.read_whole(key)
        ours, node = self._own_columns(key, page), first_human_edit(found)
        conflicts = [describe_edit(node, self._remote.pages[key].id)] if node else []
        for name, value in values_of(page):
            is_theirs = name not in ours and self._is_filled_by_hand(name, value)
            if is_theirs or (name in ours and self._set_by_person(key, name, value, page, reader)):
                conflicts.append(f"changed its {name}")
        return PageContents(conflicts[0] if conflicts else "", found, _empty_values(page, ours), is_complete=True)

    def readable_contents(self, key: str) -> PageContents:
        """Return as much as can be read of a page's properties and outermost blocks, after `contents` has failed."""
        contents = PageContents()
        with suppress(Failed):
            page = self._page(key)
            contents.empty_values = _empty_values(page, self._own_columns(key, page))
        with suppress(Failed):
            reader = BlockReader(self._notion, [], has_unconfirmed_writes=True)
            contents.blocks = reader.level(self._remote.pages[key].id, [])
        return contents

    def locate_anchors(self, key: str) -> None:
        """Learn the ids of the page's blocks that links name, so that no link is written twice."""
        sent, resolved = self._remote.pages[key], resolve_page(self._remote, key)
        logged = self._remote.logged_nodes(key)
        content = logged[:-1] or logged  # the last block may be the marker, whose id no link needs
        if not self._remote.is_as_logged(key) or not all(node.id for node in content):
            logged = BlockReader(self._notion, logged, has_unconfirmed_writes=True).level(sent.id, logged)
        pairs = align([node for node in logged if node.id], resolved.nodes)
        ids = {anchor: old.id for old, new in pairs if old and new for anchor in new.anchors}
        placed = {anchor for node in resolved.nodes for anchor in node.anchors}
        ids |= dict.fromkeys(self._remote.desired.anchors[key] - placed, "")
        anchors = {anchor_key(anchor): block_id for anchor, block_id in sorted(ids.items())}
        self._remote.pages[key] = replace(sent, anchors=sent.anchors | anchors)

    def edited_columns(self, key: str, page: Json, reader: BlockReader) -> dict[str, Json]:
        """Return the value of each of wikic's columns that a person has set."""
        ours = self._own_columns(key, page)
        values = ((name, value) for name, value in values_of(page) if name in ours)
        return {name: value for name, value in values if self._set_by_person(key, name, value, page, reader)}

    def _intake(self, key: str) -> "Intake":
        from publishers.notion.pull.intake import Intake  # imports the parser

        if self._last_intake is None or self._last_intake[0] != key:
            self._last_intake = key, Intake(self._remote, key)
        return self._last_intake[1]

    def _settle(self, key: str, old: list[BlockNode], new: list[BlockNode]) -> list[BlockNode]:
        return self._intake(key).settle(old, new)

    def _is_filled_by_hand(self, name: str, value: Json) -> bool:
        content = value.get(value["type"])
        if value["type"] == "status" and content:  # each row has one, and starts with the first that is to do
            groups = self._columns.get(name, {}).get("status", {}).get("groups", ())
            return bool(content["id"] != next((option for group in groups for option in group["option_ids"]), None))
        return value["type"] not in _COMPUTED and (bool(content) or (value["type"] == "number" and content == 0))

    @cached_property
    def _columns(self) -> Json:
        database = self._remote.database
        source = self._notion.get(f"data_sources/{database.source}") if database else None
        return dict(source["properties"]) if source else {}

    def _page(self, key: str) -> Json:
        page = self._notion.live(f"pages/{self._remote.pages[key].id}")
        if page is None:
            raise PageTrashed
        if self._remote.desired.layout == "database":  # the log may lack some
            self._remote.labels |= labels_on(page, self._own_columns(key, page))
        return page

    def read_whole(self, key: str, *, as_arranged: bool = False) -> tuple[Json, BlockReader, list[BlockNode]]:
        """Read a page and all its blocks, with what people have done to them."""
        page, sent = self._page(key), self._remote.pages[key]
        logged = self._remote.logged_nodes(key)
        reader = BlockReader(self._notion, logged, has_unconfirmed_writes=self._remote.lacks_writes(key))
        return page, reader, reader.page(sent.id, logged, as_arranged=as_arranged)

    def _make_change(
        self,
        key: str,
        resolved: ResolvedPage,
        mode: DiffMode,
        diff: BlockDiff,
        reader: BlockReader,
        page: Json | None,
        found: list[BlockNode],
    ) -> PageChange:
        """Split a diff's edits into removals of private text and the rest, and hold the rest back on a conflict."""
        privacy = self._privacy_check(key, resolved)
        removals = privacy.removals(diff.edits)
        change = PageChange(resolved, removals, [edit for edit in diff.edits if edit not in removals])
        dropped = walk_nodes(edit.old for edit in diff.edits if edit.old and not edit.new)
        gone = {node.id for node in dropped}
        removals += [edit for edit in privacy.deletions(found) if edit.old and edit.old.id not in gone]
        conflicts = [describe_edit(edit.undoes, self._remote.pages[key].id) for edit in change.edits if edit.undoes]
        if mode.repairs and reader.is_reordered:
            conflicts.append("reordered its blocks")
        if page:
            conflicts += self._compare_columns(key, change, mode, page, reader)
        if conflicts and not mode.overwrites:
            change.conflict, change.edits = conflicts[0], []
            listed = {NAME, *self._schema()}
            # Only the values that take private text away are still set.
            change.values = {
                name: value
                for name, value in change.values.items()
                if (name == SUMMARY and removals)
                or not (name in listed or "title" in value)
                or (page and privacy.is_private_text(_text(page["properties"].get(name, {}))))
            }
        return change

    def _compare_columns(
        self, key: str, change: PageChange, mode: DiffMode, page: Json, reader: BlockReader
    ) -> list[str]:
        """Add the values that must be set to `change`, and describe each edit by a person that they undo."""
        resolved, logged, conflicts = change.resolved, self._remote.pages[key].columns, []
        ours = self._own_columns(key, page)
        for name, value in values_of(page):
            wanted = resolved.columns.get(name, "")
            differs = self._remote.hash_as_sent(key, name, value) != wanted
            if name not in ours or not (differs or mode.resends):
                continue
            if differs and self._set_by_person(key, name, value, page, reader):
                if logged and wanted == logged.get(name, "") and not mode.repairs:
                    continue
                if not self._intake(key).has_value(name, value, resolved.values.get(name, {})):
                    conflicts.append(f"changed its {name}")
            real_name = next(real for real, same in page["properties"].items() if same is value)
            change.values[real_name] = resolved.values.get(name) or column_value(Column(value["type"], []), str)
        if mode.repairs:  # a column that is gone is made again
            present = dict(values_of(page))
            change.values |= {name: value for name, value in resolved.values.items() if name not in present}
        return conflicts

    def _set_by_person(self, key: str, name: str, value: Json, page: Json, reader: BlockReader) -> bool:
        """Tell whether a person gave a property its value.

        Any edit to a page changes its last editor, so that counts only where the log has nothing to say.
        """
        sent = self._remote.pages[key]
        states = [sent, *filter(None, self._remote.unconfirmed.get(key, ()))]
        found = self._remote.hash_as_sent(key, name, value)
        if any(state.columns.get(name, "") == found for state in states if state.columns):
            return False
        log_may_lack_it = self._may_lack_columns(key) or (reader.log_is_behind and key not in self._remote.unconfirmed)
        return not (log_may_lack_it and self._notion.is_me(page["last_edited_by"]))

    def _may_lack_columns(self, key: str) -> bool:
        remote = self._remote
        return not remote.pages[key].columns or (remote.is_log_behind and key in remote.unverified)

    def _own_columns(self, key: str, page: Json) -> set[str]:
        """Return the columns that wikic fills in on this page, or did before a property was unlisted."""
        states = [self._remote.pages[key], *filter(None, self._remote.unconfirmed.get(key, ()))]
        ours = self._schema().union(*(state.columns for state in states))
        unknown = [name for name, value in values_of(page) if name not in ours and value.get("rich_text")]
        if not (unknown and self._may_lack_columns(key)):
            return ours
        if not still_exists(self._context.wiki, key):
            return ours.union(unknown) if self._notion.is_me(page["last_edited_by"]) else ours
        return ours | {name for name in unknown if self._context.wiki.private_text.has_key(key, front_matter_key(name))}

    def _privacy_check(self, key: str, resolved: ResolvedPage) -> PrivacyCheck:
        values = [
            BlockNode("", "", fields={"rich_text": [{"plain_text": _text(each)}]}) for each in resolved.values.values()
        ]
        return PrivacyCheck(self._context, key, self._remote.logged_nodes(key), [*resolved.nodes, *values])

    def _schema(self) -> set[str]:
        if self._remote.desired.layout == "tree":
            return {TITLE}
        columns = schema(self._context.project, property_names(self._context.wiki))
        return {TITLE, *columns} - {NAME, marker_column(self._context.project)}


def _empty_values(page: Json, columns: set[str]) -> Json:
    """Return the properties that empty these columns of the page, and its title."""
    filled = ((name, value) for name, value in page["properties"].items() if column_hash(value))
    own = ((name, value["type"]) for name, value in filled if name in columns or value["type"] == "title")
    return {name: column_value(Column(kind, []), str) for name, kind in own}


def _text(value: Json) -> str:
    return plain_text(value.get("title") or value.get("rich_text") or [])
