"""What can be done to one page: create or move it, bring it up to date, trash it. Each is logged.

Each can be called again after a write whose outcome is unknown, and then begins by reading back.
"""

from msgspec.structs import replace

from compiler.problems import Problem
from publishers.log.journal import Journal
from publishers.notion.columns import NAME
from publishers.notion.comparing.conflicts import Trashed, deed, left_alone
from publishers.notion.comparing.draft import Draft
from publishers.notion.comparing.inspection import Inspector
from publishers.notion.comparing.nodes import Node, descend
from publishers.notion.connection import Connection
from publishers.notion.document import TITLE
from publishers.notion.faults import Refused, Unanswered
from publishers.notion.logged import SENT, UPLOAD, Sent, blocks_kind, stretches
from publishers.notion.outline import is_page_key
from publishers.notion.plan import NotionPlan
from publishers.notion.survey import Survey
from publishers.notion.wire import MARKER, SUBPAGES, Json, bare, dashed, page_url
from publishers.notion.writing.editing import Editor, load, nest_within
from publishers.notion.writing.uploads import Uploads
from publishers.planner.marks import PAGE
from publishers.planner.moves import still_exists

# Creating a page names none of its blocks. With more levels than this, finding one to edit would take too many reads.
_LEVELS_AT_CREATION = 2


class Blocked(Exception):
    """The page cannot be dealt with in this run. With no problem, another page's says why."""

    def __init__(self, problem: Problem | None = None) -> None:
        self.problem = problem


class PageWriter:
    def __init__(self, plan: NotionPlan, journal: Journal, notion: Connection, survey: Survey) -> None:
        self.created: set[str] = set()
        self.changed: set[str] = set()
        self.trashed: list[str] = []
        self.perhaps_twice: set[str] = set()  # created although an earlier attempt may have been saved
        self.inspector, self.uploads = Inspector(notion, plan.register), Uploads(notion, plan.register)
        self._plan, self._register, self._journal = plan, plan.register, journal
        self._notion, self._survey, self._editor = notion, survey, Editor(notion, self.uploads)
        self._new: set[str] = set()  # made in this run, with no write in doubt
        self._is_full = False

    def place(self, key: str) -> None:
        register = self._register
        parent = register.parent_id(key)
        if parent is None and key in register.pages:
            return  # it stays where it is for now, and its text is still brought up to date
        if parent is None:
            raise Blocked
        if key in register.doubts and key not in register.pages:
            self._survey.look_again(key)
            self._survey.wait_for(key)
            self.perhaps_twice.add(key)
        if key in register.pages:
            self._move(key, parent)
        elif key in self._survey.occupied:
            cure = "pass --adopt to take it over, or rename one of them"
            message = f"a page with this title is there already, and wikic did not make it; {cure}"
            raise Blocked(Problem("occupied", message, path=key, severity="error"))
        elif self._is_full:
            raise Blocked
        else:
            self._create(key, parent)

    def update(self, key: str, *, may_postpone: bool = False) -> None:
        register, is_new = self._register, key in self._new
        draft = Draft(register, key, self._can_upload, may_postpone=may_postpone and is_new)
        change, sent = self.inspector.change(key, draft, self._plan.mode(key), is_new=is_new), register.pages[key]
        edits, values = change.edits, change.values
        if change.removals or edits or values:
            self._intend(key, Sent(sent.id, sent.parent, columns=draft.columns if values else sent.columns))
            self.changed.add(key)
        for some in (change.removals, edits):
            self._tell_of_rescue(key, self._editor.apply(some, sent.id), "into the page itself")
        if values:
            self._notion.write("PATCH", f"pages/{sent.id}", {"properties": values})
        undone = next((edit.undoes for edit in change.removals if edit.undoes), None)
        if undone or (change.conflict and (change.removals or values)):
            what = deed(undone, sent.id) if undone else change.conflict
            self._warn("removed-edit", key, f"someone {what} in Notion; text that is now private goes all the same")
        if change.conflict:
            raise Blocked(left_alone(key, change.conflict))
        self._record(key, sent, draft, is_new=is_new)
        self._plan.to_repair.discard(key)
        if draft.version and (refused := self.uploads.refused.keys() & register.outline.briefs[key].files):
            message = f"{min(refused)} is shown by its name only; {self.uploads.refused[min(refused)]}"
            raise Blocked(Problem("refused", message, path=key, severity="error"))

    def trash(self, key: str) -> None:
        register, context, sent = self._register, self._register.context, self._register.pages[key]
        try:
            work, blocks = self.inspector.work_on(key)
        except Trashed:
            # Unless it only seems gone, and would come back with what holds it.
            self._survey.require_place()
            if not all(self._notion.live(f"pages/{register.pages[above].id}") for above in register.lineage(key)):
                raise
            self._forget(key)
            return
        is_private = is_page_key(key) and still_exists(context.wiki, key)
        inside = {block.id for block in blocks if block.type in SUBPAGES}
        ours = {each: page for each, page in register.pages.items() if page.id in inside} if inside else {}
        if strays := {each: replace(page, parent=sent.id) for each, page in ours.items() if page.parent != sent.id}:
            register.pages |= strays  # the next round moves them out
            return
        if ours and not is_private:
            raise Blocked
        if work and not context.options.overwrites(key):
            if not is_private:
                raise Blocked(left_alone(key, work))
            self._warn("removed-edit", key, f"someone {work} in Notion; the page is now private, and goes all the same")
        self._intend(key, None)
        self._tell_of_rescue(key, self._editor.rescue(blocks, register.root_id), "under the parent page")
        self._notion.write("PATCH", f"pages/{sent.id}", {"in_trash": True})
        self._forget(key)

    def restore(self, key: str) -> None:
        """A page that was deleted for good is forgotten, and so made again."""
        sent = self._register.pages[key]
        self.changed.add(key)
        if self._notion.get(f"pages/{sent.id}") is None:
            del self._register.pages[key]
        else:
            self._intend(key, sent)
            self._notion.write("PATCH", f"pages/{sent.id}", {"in_trash": False})

    def _create(self, key: str, parent: str) -> None:
        register, outline = self._register, self._register.outline
        draft = Draft(register, key, self._can_upload)
        if not self._can_create_whole(key, draft):
            draft.nodes, draft.version = [node for node in draft.nodes if node.shape == MARKER], ""
        was_sure = key not in register.doubts
        self._intend(key, Sent(parent=parent, columns=draft.columns))
        title = NAME if outline.layout == "database" else TITLE
        values = {title if name == TITLE else name: value for name, value in draft.values.items()}
        body: Json = {"parent": self._parent(parent), "properties": values}
        self.created.add(key)
        try:
            if draft.nodes:
                body["children"] = [self._editor.payload(node, node.children) for node in draft.nodes]
            page_id = bare(self._notion.write("POST", "pages", body)["id"])
        except Refused as refusal:
            self._is_full = refusal.is_full
            if was_sure:
                self._settle(key)
            raise
        except Unanswered as silence:
            if silence.saved_id:
                register.pages[key] = Sent(silence.saved_id, parent)
            raise
        self._record(key, Sent(page_id, parent), draft, is_new=True)

    def _can_create_whole(self, key: str, draft: Draft) -> bool:
        outline = self._register.outline
        if key in outline.anchors or not all(self._register.can_link(*link) for link in outline.briefs[key].links):
            return False
        if is_page_key(key) and outline.has_subpages(key):  # it must come into being even if Notion refuses its text
            return False
        properties = Node("", "", fields=draft.values)
        return nest_within(draft.nodes, _LEVELS_AT_CREATION) and load([*draft.nodes, properties]).fits

    def _move(self, key: str, parent: str) -> None:
        sent = self._register.pages[key]
        if sent.parent == parent:
            return
        page = self._notion.live(f"pages/{sent.id}")
        if page is None:
            raise Trashed
        database = self._register.database
        changes_layout = database and database.source in (parent, sent.parent)
        moved = replace(sent, parent=parent, version="", columns={}) if changes_layout else replace(sent, parent=parent)
        was_sure = key not in self._register.doubts
        if bare(str(page["parent"].get(page["parent"]["type"]))) != parent:
            self._intend(key, Sent(sent.id, parent))
            self._notion.write("POST", f"pages/{sent.id}/move", {"parent": self._parent(parent)})
            self.changed.add(key)
        self._register.pages[key] = moved
        if was_sure:
            self._settle(key)

    def _parent(self, parent: str) -> Json:
        kind = "data_source_id" if self._register.outline.layout == "database" else "page_id"
        return {kind: dashed(parent)}

    def _can_upload(self, path: str) -> bool:
        return path not in self.uploads.refused and self.inspector.can_upload(path)

    def _intend(self, key: str, state: Sent | None) -> None:
        self._journal.intend(SENT, {key: state})
        self._register.doubts[key].append(state)
        self._new.discard(key)
        if key in self._register.pages:
            self._register.pages[key] = replace(self._register.pages[key], version="")

    def _record(self, key: str, sent: Sent, draft: Draft, *, is_new: bool) -> None:
        register, journal, kind = self._register, self._journal, blocks_kind(sent.id)
        files = register.outline.briefs[key].files if draft.version else []
        for path in files:
            if path not in self.uploads.refused and not self.inspector.can_upload(path):
                limit = f"{self._notion.upload_limit >> 20} MiB"
                self._warn("not-in-notion", key, f"{path} is over this workspace's {limit}, so only its name is shown")
        version = "" if self.uploads.refused.keys() & files else draft.version
        blocks = stretches(draft.nodes)
        has_ids = any(node.id for node in draft.nodes) or bool(draft.version)
        anchors = draft.anchors() if has_ids else {}
        register.pages[key] = Sent(sent.id, sent.parent, version, draft.columns, anchors, " ".join(blocks))
        journal.done(UPLOAD, self.uploads.attached(node.file for node in descend(draft.nodes) if node.file))
        journal.done(kind, journal.differences(kind, blocks))
        if version and is_page_key(key):
            journal.done(PAGE, {key: register.context.marks[key]})
        self._settle(key)
        if is_new:
            self._new.add(key)

    def _settle(self, key: str) -> None:
        self._register.doubts.pop(key, None)
        self._journal.done(SENT, {key: self._register.pages.get(key)})

    def _forget(self, key: str) -> None:
        kind = blocks_kind(self._register.pages.pop(key).id)
        self._journal.done(kind, self._journal.differences(kind, {}))
        self._settle(key)
        self.trashed.append(key)

    def _tell_of_rescue(self, key: str, pages: list[Node], where: str) -> None:
        for page in pages:
            self._warn("moved-sub-page", key, f"the sub-page {page_url(page.id)} is kept, and moved {where}")

    def _warn(self, code: str, key: str, message: str) -> None:
        if (problem := Problem(code, message, path=key)) not in self._plan.problems:
            self._plan.problems.append(problem)
