"""The writes to one page: creating or moving it, bringing it up to date, and trashing it.

Each write is logged as an intent before it is sent, and as done afterwards. Each operation can be called again after a
write whose outcome is unknown, and then begins by reading back.
"""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from compiler.problems import Problem
from publishers.notion.comments import Comments
from publishers.notion.connection import Failed, Refused, Unanswered
from publishers.notion.desired_tree import is_page_key
from publishers.notion.diff import BlockEdit
from publishers.notion.document import NAME, PATH, TITLE, walk_blocks
from publishers.notion.editing import BlockEditor, Uploads, nest_within, refusal_of, request_size
from publishers.notion.inspection import PageContents, PageInspector, PageTrashed, describe_edit, edit_conflict
from publishers.notion.log import SENT, UPLOAD, SentPage, block_chunks, blocks_kind, encrypt_page
from publishers.notion.plan import NotionPlan
from publishers.notion.privacy import PrivacyCheck, has_turned_private, is_in_private_note
from publishers.notion.remote_state import ResolvedPage, resolve_page
from publishers.notion.stand_ins import stand_in_value
from publishers.notion.wire import (
    MARKER,
    SUBPAGES,
    BlockNode,
    HumanEdit,
    Json,
    bare_id,
    column_hash,
    dashed_ids,
    page_url,
    values_of,
    walk_nodes,
)
from publishers.planner.adapter import OCCUPIED, ConflictPolicy, Owner, PageLog
from publishers.planner.moves import still_exists

# Creating a page names none of its blocks. With more levels than this, finding one to edit would take too many reads.
_LEVELS_AT_CREATION = 2
_NO_COMMENTS = "any comments on blocks that were made anew are gone; let the integration read comments and insert them"


class PageBlocked(Exception):
    """The page cannot be dealt with in this run. If `problem` is None, another page's problem says why."""

    def __init__(self, problem: Problem | None = None) -> None:
        self.problem = problem


class PageWriter:
    """Writes pages, and keeps the `RemoteState` and the log in step with what it writes."""

    def __init__(self, plan: NotionPlan, log: PageLog) -> None:
        notion = plan.notion
        self.created: set[str] = set()
        self.changed: set[str] = set()
        self.trashed: list[str] = []
        self.possible_duplicates: set[str] = set()  # created although an earlier attempt may have been saved
        self.inspector, self.uploads = PageInspector(notion, plan.remote), Uploads(notion, plan.remote)
        self._plan, self._remote, self._log, self._journal = plan, plan.remote, log, log.journal
        self._notion, self._scan, self._editor = notion, plan.scan, BlockEditor(notion, self.uploads)
        self._comments = Comments(notion)
        self._new: set[str] = set()  # made in this run, with no unconfirmed write
        self._is_full = False

    def place(self, key: str) -> None:
        """Create a page, or move it to where it belongs."""
        remote = self._remote
        parent = remote.parent_id(key)
        if parent is None and key in remote.pages:
            return  # it stays where it is for now, and its text is still brought up to date
        if parent is None:
            raise PageBlocked
        if key in remote.unconfirmed and key not in remote.pages:
            self._scan.look_again(key)
            self._scan.wait_for(key)
            self.possible_duplicates.add(key)
        if key in remote.pages:
            self._move(key, parent)
        elif parent in self._scan.failures and (key in remote.unconfirmed or not self._plan.is_log_current):
            raise self._scan.failures[parent]  # the page may be there already
        elif key in self._scan.occupied:
            advice = "pass --adopt to take it over, or rename one of them"
            message = f"a page with this title is there already, and wikic did not make it; {advice}"
            raise PageBlocked(Problem(OCCUPIED, message, path=key, severity="error"))
        elif self._is_full:
            raise PageBlocked
        else:
            self._create(key, parent)

    def update(self, key: str, *, may_postpone: bool = False) -> None:
        """Bring a page's blocks and properties up to date. After a person's edit, only private text is changed."""
        remote, is_new = self._remote, key in self._new
        resolved = resolve_page(remote, key, self.inspector.can_upload, may_postpone=may_postpone and is_new)
        try:
            change = self.inspector.change(key, resolved, self._plan.mode(key), is_new=is_new)
        except Failed as failure:
            if key in self.created or not self._must_replace(key, failure):
                raise
            self._replace(key)
            return
        sent, edits, values = remote.pages[key], change.edits, change.values
        # A try that broke off may have made the block that takes a deleted one's place.
        written = resolved.nodes if key in remote.unconfirmed else [node for edit in edits for node in edit.new]
        if change.removals or edits or values:
            columns = resolved.columns if values else sent.columns
            self._intend(key, replace(sent, version="", columns=columns, anchors={}, blocks=""))
            self.changed.add(key)
        moved_out = self._editor.apply(change.removals, sent.id)  # private text goes first, since the rest may fail
        self._warn_of_moved_subpages(key, moved_out, "into the page itself")
        moved_out = self._editor.apply(edits, sent.id, partial(self._carry_comments, key, edits, written))
        self._warn_of_moved_subpages(key, moved_out, "into the page itself")
        if values:
            self._set_values(key, resolved, values)
        undone = next((edit.undoes for edit in change.removals if edit.undoes), None)
        if undone or (change.conflict and (change.removals or values)):
            what = describe_edit(undone, sent.id) if undone else change.conflict
            self._warn("removed-edit", key, f"someone {what} in Notion; text that is now private goes all the same")
        if change.conflict:
            raise PageBlocked(edit_conflict(key, change.conflict))
        self._record(key, remote.pages[key], resolved, is_new=is_new)
        self._plan.to_repair.discard(key)

    def log_confirmed(self) -> None:
        """Log the pages that the plan read back and found to be right."""
        for key, resolved in self._plan.confirmed.items():
            self._record(key, self._remote.pages[key], resolved, is_new=False)

    def trash(self, key: str) -> None:
        """Trash a page that is no longer wanted. A person's edit keeps it, unless its note has turned private."""
        remote, context, sent = self._remote, self._remote.context, self._remote.pages[key]
        is_private = has_turned_private(context, key)
        try:
            contents = self._contents(key, is_private=is_private)
        except PageTrashed:
            # Unless it only seems gone, and would come back with what holds it.
            self._scan.require_reachable()
            if not all(self._notion.live(f"pages/{remote.pages[above].id}") for above in remote.ancestry(key)):
                raise
            if is_private and self._notion.get(f"pages/{sent.id}") is None:
                self._trash_unseen(key)
            self._forget(key)
            self.trashed.append(key)
            return
        human_edit, inside = contents.human_edit, {block.id for block in contents.blocks if block.type in SUBPAGES}
        subpages = {each: page for each, page in remote.pages.items() if page.id in inside} if inside else {}
        if strays := {each: replace(page, parent=sent.id) for each, page in subpages.items() if page.parent != sent.id}:
            remote.pages |= strays  # the next round moves them out
            return
        if human_edit and is_page_key(key) and not still_exists(context.wiki, key):  # a name is too little to go by
            is_private = is_in_private_note(context, key, contents.blocks)
        if subpages and not (is_private and is_page_key(key)):
            raise PageBlocked
        if human_edit:
            self._check_conflict(key, contents, is_private=is_private)
        self._discard(key, contents, is_private=is_private and is_page_key(key))
        self.trashed.append(key)

    def restore(self, key: str) -> None:
        """Take a page out of the trash. One that was deleted for good, or emptied, is forgotten and so made again."""
        sent = self._remote.pages[key]
        self.changed.add(key)
        page = self._notion.get(f"pages/{sent.id}")
        if page is None or not dict(values_of(page))[TITLE]["title"]:
            del self._remote.pages[key]
            self._remote.unconfirmed.pop(key, None)
        else:
            self._intend(key, sent)
            self._notion.write("PATCH", f"pages/{sent.id}", {"in_trash": False})

    def _contents(self, key: str, *, is_private: bool) -> PageContents:
        """Read a page that is to be trashed. A private one goes even if it cannot be read."""
        try:
            return self.inspector.contents(key)
        except Failed:
            if not (is_private and is_page_key(key)):
                raise
        contents = self.inspector.readable_contents(key)
        self._warn("removed-edit", key, "the page is now private, and goes although it could not be checked for edits")
        return contents

    def _check_conflict(self, key: str, contents: PageContents, *, is_private: bool) -> None:
        """Raise if a person's edit keeps a page from being trashed, and warn if the edit is lost unasked."""
        # The page's own text shows more of whether it is private than the planner can tell from the log.
        policy = ConflictPolicy(self._remote.context.options, turned_private=[key] if is_private else [])
        if policy.refusal(Owner.EDITED, key):
            self._remove_private_blocks(key, contents.blocks)
            raise PageBlocked(edit_conflict(key, contents.human_edit))
        if not policy.options.overwrites(key):
            message = f"someone {contents.human_edit} in Notion; the page is now private, and goes all the same"
            self._warn("removed-edit", key, message)

    def _trash_unseen(self, key: str) -> None:
        """Try to trash a private page that Notion says it does not have. It may only be hidden from wikic."""
        page_id = self._remote.pages[key].id
        self._intend(key, None)
        try:
            self._notion.write("PATCH", f"pages/{page_id}", {"in_trash": True})
        except Refused:
            message = f"the page is now private, and is deleted or unshared; if {page_url(page_id)} opens, delete it"
            self._warn("out-of-reach", key, message)

    def _must_replace(self, key: str, failure: Failed) -> bool:
        """Tell whether a page that could not be read may show private text, which only a new page can take away."""
        remote = self._remote
        if not self.inspector.may_show_private_text(key, resolve_page(remote, key)):
            return False
        if isinstance(failure, Unanswered) and not self._notion.is_answering():
            return False
        try:  # a short outage must not cost the page its id
            self.inspector.change(key, resolve_page(remote, key), self._plan.mode(key))
        except Failed:
            return True
        raise Unanswered(0, {}, is_final=False)  # so the work on the page begins again

    def _replace(self, key: str) -> None:
        """Trash a page, which the next round makes anew."""
        self._discard(key, self.inspector.readable_contents(key), is_private=False)
        message = "the page could not be read and may have shown private text, so it is trashed and made anew"
        self._warn("removed-edit", key, message)

    def _remove_private_blocks(self, key: str, blocks: list[BlockNode]) -> None:
        """Take embeds and properties that are now private out of a page that stays although its note is gone."""
        remote, sent = self._remote, self._remote.pages[key]
        privacy = PrivacyCheck(remote.context, key, remote.logged_nodes(key), [])
        if deletions := list(privacy.deletions(blocks, is_nested=True)):
            self._intend(key, replace(sent, version=""))
            self._warn_of_moved_subpages(key, self._editor.apply(deletions, sent.id), "into the page itself")

    def _discard(self, key: str, contents: PageContents, *, is_private: bool) -> None:
        """Trash a page. A private one is emptied too, since people can read the trash and restore from it."""
        remote, sent = self._remote, self._remote.pages[key]
        self._intend(key, None)
        blocks = contents.blocks
        if not (contents.is_complete or blocks):
            inside = (page.id for page in remote.pages.values() if page.parent == sent.id)
            blocks = [BlockNode("", "", id=page_id, type="child_page") for page_id in inside]
        moved_out = self._editor.move_out_subpages(blocks, remote.root_id)
        self._warn_of_moved_subpages(key, moved_out, "under the parent page")
        emptying: Json = {"properties": contents.empty_values} if is_private and contents.empty_values else {}
        if is_private and contents.is_complete and not contents.human_edit:
            emptying["erase_content"] = True
        elif is_private and contents.is_complete:  # what people wrote stays within their reach, in the trash
            own = [node for node in contents.blocks if node.id and _is_wikics(node)]
            with suppress(Failed):
                self._editor.apply([BlockEdit(node) for node in own], sent.id)
        try:
            self._notion.write("PATCH", f"pages/{sent.id}", emptying | {"in_trash": True})
        except Refused as refusal:
            if not emptying:
                raise
            self._notion.write("PATCH", f"pages/{sent.id}", {"in_trash": True})
            message = f"the page is in Notion's trash with its text, so delete it there; {refusal}"
            self._warn("not-emptied", key, message)
        self._forget(key)

    def _create(self, key: str, parent: str) -> None:
        remote = self._remote
        resolved = resolve_page(remote, key, self.inspector.can_upload)
        if not self._can_create_whole(key, resolved):
            resolved.nodes, resolved.version = [node for node in resolved.nodes if node.type_key == MARKER], ""
        was_confirmed = key not in remote.unconfirmed
        self.created.add(key)
        try:
            self._create_somehow(key, parent, resolved)
        except Refused as refusal:
            self._is_full = refusal.is_full
            if was_confirmed:
                self._confirm(key)
            raise

    def _create_somehow(self, key: str, parent: str, resolved: ResolvedPage) -> None:
        """Create a page. If that is refused, create it bare, so that `update` can find out what is at fault."""
        bare = {name: value for name, value in resolved.values.items() if name in (TITLE, PATH)}
        markers = [node for node in resolved.nodes if node.type_key == MARKER]
        for values in (bare, bare | {TITLE: stand_in_value(bare[TITLE])}):
            if not refusal_of(partial(self._post, key, parent, resolved)):
                return
            columns = {name: column_hash(value) for name, value in values.items()}
            resolved = ResolvedPage("", markers, values, columns, resolved.linked_anchors)
        self._post(key, parent, resolved)

    def _post(self, key: str, parent: str, resolved: ResolvedPage) -> None:
        remote = self._remote
        self._intend(key, SentPage(parent=parent, columns=resolved.columns))
        title = NAME if remote.desired.layout == "database" else TITLE
        values = {title if name == TITLE else name: value for name, value in resolved.values.items()}
        body: Json = {"parent": self._parent(parent), "properties": values}
        try:
            self._editor.upload_files(resolved.nodes)
            if resolved.nodes:
                body["children"] = [self._editor.payload(node, node.children) for node in resolved.nodes]
            page = self._notion.write("POST", "pages", body)
        except Unanswered as failure:
            if failure.saved_id:
                remote.pages[key] = SentPage(failure.saved_id, parent)
            raise
        sent = SentPage(bare_id(page["id"]), parent, respelled=_respelled(page, values, {}))
        self._record(key, sent, resolved, is_new=True)

    def _set_values(self, key: str, resolved: ResolvedPage, values: Json) -> None:
        """Set a page's properties. If that is refused, set them one by one, and give a refused one a stand-in."""
        remote = self._remote

        def send(some: Json) -> None:
            sent = remote.pages[key]
            page = self._notion.write("PATCH", f"pages/{sent.id}", {"properties": some})
            remote.pages[key] = replace(sent, respelled=_respelled(page, some, sent.respelled))

        if not refusal_of(partial(send, values)):
            return
        for real_name, value in values.items():
            if refusal := refusal_of(partial(send, {real_name: value})):
                name = TITLE if "title" in value else real_name
                if name not in resolved.values:
                    raise refusal
                resolved.refuse_value(name, refusal.reason)
                self._intend(key, replace(remote.pages[key], columns=resolved.columns))
                send({real_name: resolved.values[name]})

    def _carry_comments(self, key: str, edits: list[BlockEdit], candidates: list[BlockNode]) -> None:
        for block_id in self._comments.carry(edits, candidates):
            block = page_url(self._remote.pages[key].id, block_id)
            cause = "the integration may not insert comments, or they have attachments"
            self._warn("lost-comments", key, f"{block} is made anew without all of its comments; {cause}")
        if not (self._comments.may_read or _NO_COMMENTS in self._plan.notes):
            self._plan.notes.append(_NO_COMMENTS)

    def _can_create_whole(self, key: str, resolved: ResolvedPage) -> bool:
        desired = self._remote.desired
        if key in desired.anchors or not all(self._remote.can_link(*link) for link in desired.manifests[key].links):
            return False
        if is_page_key(key) and desired.has_subpages(key):  # it must come into being even if Notion refuses its text
            return False
        properties = BlockNode("", "", fields=resolved.values)
        return nest_within(resolved.nodes, _LEVELS_AT_CREATION) and request_size([*resolved.nodes, properties]).fits

    def _move(self, key: str, parent: str) -> None:
        sent = self._remote.pages[key]
        if sent.parent == parent:
            return
        page = self._notion.live(f"pages/{sent.id}")
        if page is None:
            raise PageTrashed
        database = self._remote.database
        changes_layout = database and database.source in (parent, sent.parent)
        moved = replace(sent, parent=parent, version="", columns={}) if changes_layout else replace(sent, parent=parent)
        was_confirmed = key not in self._remote.unconfirmed
        if bare_id(str(page["parent"].get(page["parent"]["type"]))) != parent:
            self._intend(key, SentPage(sent.id, parent))
            self._notion.write("POST", f"pages/{sent.id}/move", {"parent": self._parent(parent)})
            self.changed.add(key)
        self._remote.pages[key] = moved
        if was_confirmed:
            self._confirm(key)

    def _parent(self, parent: str) -> Json:
        kind = "data_source_id" if self._remote.desired.layout == "database" else "page_id"
        return {kind: dashed_ids(parent)}

    def _intend(self, key: str, state: SentPage | None) -> None:
        """Log the state that the next write is to leave the page in. None stands for the trash."""
        self._journal.intend(SENT, {key: encrypt_page(self._remote.cipher, state)})
        self._remote.unconfirmed[key].append(state)
        self._new.discard(key)
        if key in self._remote.pages:
            self._remote.pages[key] = replace(self._remote.pages[key], version="")

    def _record(self, key: str, sent: SentPage, resolved: ResolvedPage, *, is_new: bool) -> None:
        """Log the blocks and properties that a page has now."""
        remote, journal, kind = self._remote, self._journal, blocks_kind(sent.id)
        files = remote.desired.manifests[key].files if resolved.version else []
        for path in (path for path in files if not self.inspector.can_upload(path)):
            message = (
                f"{path} is over this workspace's {self._notion.upload_limit >> 20} MiB, so only its name is shown"
            )
            line = next(block.line for block in walk_blocks(remote.desired.lowered(key).blocks) if block.file == path)
            self._warn("not-in-notion", key, message, line or 1)
        version, refused = resolved.version, resolved.refused
        remote.refused |= refused
        blocks = block_chunks(remote.cipher, resolved.nodes)
        has_ids = any(node.id for node in resolved.nodes) or bool(resolved.version)
        anchors = resolved.anchor_ids() if has_ids else {}
        remote.pages[key] = replace(
            sent, version=version, columns=resolved.columns, anchors=anchors, blocks=" ".join(blocks), refused=refused
        )
        remote.unverified.discard(key)
        journal.done(UPLOAD, self.uploads.take_unlogged(node.file for node in walk_nodes(resolved.nodes) if node.file))
        journal.done(kind, journal.differences(kind, blocks))
        if version and is_page_key(key):
            self._log.sent(key)
        self._confirm(key)
        if is_new:
            self._new.add(key)

    def _confirm(self, key: str) -> None:
        self._remote.unconfirmed.pop(key, None)
        self._journal.done(SENT, {key: encrypt_page(self._remote.cipher, self._remote.pages.get(key))})

    def _forget(self, key: str) -> None:
        page_id = self._remote.pages.pop(key).id
        self._scan.failures.pop(page_id, None)  # whatever it hid is in the trash with it
        kind = blocks_kind(page_id)
        self._journal.done(kind, self._journal.differences(kind, {}))
        self._confirm(key)

    def _warn_of_moved_subpages(self, key: str, pages: list[BlockNode], where: str) -> None:
        for page in pages:
            self._warn("moved-sub-page", key, f"the sub-page {page_url(page.id)} is kept, and moved {where}")

    def _warn(self, code: str, key: str, message: str, line: int = 1) -> None:
        if (problem := Problem(code, message, line, key)) not in self._plan.problems:
            self._plan.problems.append(problem)


def _respelled(page: Json, sent: Json, before: dict[str, str]) -> dict[str, str]:
    """Return `SentPage.respelled` for a page as Notion returned it after these properties were set."""
    hashes = {TITLE if "title" in value else name: column_hash(value) for name, value in sent.items()}
    found = {name: column_hash(value) for name, value in values_of(page) if name in hashes}
    return {name: kept for name, kept in (before | found).items() if kept != hashes.get(name)}


def _is_wikics(block: BlockNode) -> bool:
    """Tell whether a block is in its place on the page, and holds nothing that a person added."""
    has_additions = any(node.human_edit is HumanEdit.ADDED for node in walk_nodes([block]))
    return block.human_edit is not HumanEdit.REMOVED and not has_additions
