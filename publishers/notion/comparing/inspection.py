"""Works out what must change on one live page, reading as little of it as is safe. Nothing here writes."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from publishers.notion.columns import NAME, SUMMARY, labels_on, marker_column, schema, values_of
from publishers.notion.comparing.comparison import Comparison, Edit, LogMisleads, Mode, Trust
from publishers.notion.comparing.conflicts import Trashed, deed
from publishers.notion.comparing.draft import Draft
from publishers.notion.comparing.nodes import Node, align, descend
from publishers.notion.comparing.privacy import Secrets
from publishers.notion.comparing.reading import Reader, work_in
from publishers.notion.connection import Connection
from publishers.notion.document import TITLE, Column
from publishers.notion.faults import Refused
from publishers.notion.logged import anchor_key, logged_nodes
from publishers.notion.register import Register
from publishers.notion.wire import Json, column_look, column_value

_FILLED_BY_HAND = ("rich_text", "number", "select", "multi_select", "date", "people", "checkbox", "url", "files")


@dataclass
class Change:
    draft: Draft
    removals: list[Edit] = field(default_factory=list)  # of text that has turned private
    edits: list[Edit] = field(default_factory=list)
    values: Json = field(default_factory=dict)  # the properties to set
    conflict: str = ""  # what a person did; then nothing is left to do here but to take private text away


class Inspector:
    def __init__(self, notion: Connection, register: Register) -> None:
        self._notion, self._register, self._context = notion, register, register.context

    def can_upload(self, path: str) -> bool:
        if self._register.outline.upload_key(path) in self._register.uploads:
            return True
        return self._context.wiki.sources.files.scan.location(path).stat().st_size <= self._notion.upload_limit

    def change(self, key: str, draft: Draft, mode: Mode, *, is_new: bool = False) -> Change:
        """`is_new` says that this run made the page, and knows of each write to it."""
        sent = self._register.pages[key]
        if is_new or (sent.version and not mode.repairs):
            logged = logged_nodes(self._context.live, sent)
            reader = Reader(self._notion, logged, is_in_doubt=False)
            comparison = Comparison(mode, Trust.JUST_WRITTEN if is_new else Trust.LOGGED, reader)
            try:
                comparison.compare(sent.id, logged, draft.nodes)
            except (LogMisleads, Refused):  # a block in the trash may refuse to be listed
                for node in descend(draft.nodes):
                    node.id = ""
            else:
                page = self._page(key) if draft.columns != sent.columns else None
                return self._concluded(key, draft, mode, comparison, reader, page)
        page, reader, found = self._read_whole(key, as_arranged=mode.overwrites)
        comparison = Comparison(mode, Trust.CERTAIN, reader)
        comparison.compare(sent.id, found, draft.nodes)
        return self._concluded(key, draft, mode, comparison, reader, page)

    def work_on(self, key: str) -> tuple[str, list[Node]]:
        """For a page that is to be trashed: what a person did to it, if anything, and its blocks."""
        page, reader, found = self._read_whole(key)
        if node := work_in(found):
            return deed(node, self._register.pages[key].id), found
        ours = self._schema()
        for name, value in values_of(page):
            is_theirs = name not in ours and value["type"] in _FILLED_BY_HAND and value[value["type"]]
            if is_theirs or (name in ours and self._set_by_person(key, name, value, page, reader)):
                return f"changed its {name}", found
        return "", found

    def locate_anchors(self, key: str) -> None:
        """Learns the ids of blocks that links name, so that no link is written twice."""
        sent, draft = self._register.pages[key], Draft(self._register, key, lambda _: True)
        logged = logged_nodes(self._context.live, sent)
        if not sent.version or not all(node.id for node in logged[:-1] or logged):
            logged = Reader(self._notion, logged, is_in_doubt=True).level(sent.id, logged)
        pairs = align([node for node in logged if node.id], draft.nodes)
        ids = {anchor: old.id for old, new in pairs if old and new for anchor in new.anchors}
        placed = {anchor for node in draft.nodes for anchor in node.anchors}
        ids |= dict.fromkeys(self._register.outline.anchors[key] - placed, "")
        anchors = {anchor_key(anchor): block_id for anchor, block_id in sorted(ids.items())}
        self._register.pages[key] = replace(sent, anchors=sent.anchors | anchors)

    def _page(self, key: str) -> Json:
        page = self._notion.live(f"pages/{self._register.pages[key].id}")
        if page is None:
            raise Trashed
        if self._register.outline.layout == "database":  # the log may lack some
            self._register.labels |= labels_on(page, self._schema())
        return page

    def _read_whole(self, key: str, *, as_arranged: bool = False) -> tuple[Json, Reader, list[Node]]:
        page, sent = self._page(key), self._register.pages[key]
        logged = logged_nodes(self._context.live, sent)
        reader = Reader(self._notion, logged, is_in_doubt=not sent.version)
        return page, reader, reader.page(sent.id, logged, as_arranged=as_arranged)

    def _concluded(
        self, key: str, draft: Draft, mode: Mode, comparison: Comparison, reader: Reader, page: Json | None
    ) -> Change:
        removals = Secrets(self._context, key, draft.nodes).removals(comparison.edits)
        change = Change(draft, removals, [edit for edit in comparison.edits if edit not in removals])
        deeds = [deed(edit.undoes, self._register.pages[key].id) for edit in change.edits if edit.undoes]
        deeds += ["reordered its blocks"] if mode.repairs and reader.is_reordered else []
        if page:
            deeds += self._compare_columns(key, change, mode, page, reader)
        if deeds and not mode.overwrites:
            change.conflict, change.edits, listed = deeds[0], [], {NAME, *self._schema()}
            change.values = {
                name: value
                for name, value in change.values.items()
                if (name == SUMMARY and removals) or not (name in listed or "title" in value)
            }
        return change

    def _compare_columns(self, key: str, change: Change, mode: Mode, page: Json, reader: Reader) -> list[str]:
        draft, logged, deeds = change.draft, self._register.pages[key].columns, []
        ours = {*self._schema(), *logged}
        for name, value in values_of(page):
            wanted = draft.columns.get(name, "")
            differs = column_look(value) != wanted
            if name not in ours or not (differs or mode.resends):
                continue
            if differs and self._set_by_person(key, name, value, page, reader):
                if logged and wanted == logged.get(name, "") and not mode.repairs:
                    continue
                deeds.append(f"changed its {name}")
            real_name = next(real for real, same in page["properties"].items() if same is value)
            change.values[real_name] = draft.values.get(name) or column_value(Column(value["type"], []), str)
        if mode.repairs:  # a column that is gone is made again
            present = dict(values_of(page))
            change.values |= {name: value for name, value in draft.values.items() if name not in present}
        return deeds

    def _set_by_person(self, key: str, name: str, value: Json, page: Json, reader: Reader) -> bool:
        """Any edit to a page makes a new last editor, so that is asked only where the log has nothing to say."""
        sent = self._register.pages[key]
        states = [sent, *filter(None, self._register.doubts.get(key, ()))]
        if any(state.columns.get(name, "") == column_look(value) for state in states if state.columns):
            return False
        is_silent = not sent.columns or (reader.log_is_behind and key not in self._register.doubts)
        return not (is_silent and self._notion.is_me(page["last_edited_by"]))

    def _schema(self) -> set[str]:
        if self._register.outline.layout == "tree":
            return {TITLE}
        columns = schema(self._context.project, self._context.wiki.settings.content.properties)
        return {TITLE, *columns} - {NAME, marker_column(self._context.project)}
