"""Notion's side of a publish, as the planner drives it, and the order in which the changes are sent."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from compiler.problems import Problem
from publishers.notion.connection import (
    PAGES_BEFORE_GIVING_UP,
    Connection,
    Failed,
    Refused,
    Unanswered,
    retry_unconfirmed,
)
from publishers.notion.database import prepare_database, prune_schema, restore_database
from publishers.notion.desired_tree import creation_order, filling_order, is_page_key
from publishers.notion.document import NotionLayout
from publishers.notion.inspection import TRASHED_THERE, PageTrashed, trash_conflict
from publishers.notion.log import CONFLICT, SENT, encrypt_page
from publishers.notion.pages import PageBlocked, PageWriter
from publishers.notion.plan import (
    NotionPlan,
    find_live_pages,
    finish_plan,
    inspect_pages,
    search_failures,
    snapshot,
    unrecognised_pages,
)
from publishers.notion.privacy import has_turned_private
from publishers.notion.record import RecordWriter
from publishers.planner.adapter import EDITED_THERE, OCCUPIED, Adapter, Approval, Difference, PageLog, Snapshot
from publishers.planner.fingerprints import ALTERED
from publishers.planner.plan import Context

_ROUNDS = 6  # each makes ids that the next can link to; two are usual
_CONFLICTS = (EDITED_THERE, TRASHED_THERE)
_NOT_FAILURES = (*_CONFLICTS, OCCUPIED, "blocked")  # nothing was sent, so the log has no news


class NotionAdapter(Adapter):
    """Publishes to the pages under one parent page in Notion."""

    _plan: NotionPlan  # from `read` on
    _approval: Approval  # from `compare` on
    _sender: "_Sender"  # from `prepare` on

    def __init__(self, context: Context, notion: Connection, root_id: str, layout: NotionLayout) -> None:
        self._context, self._notion, self._root_id, self._layout = context, notion, root_id, layout

    def read(self) -> Snapshot:
        """Return the live pages, with the fingerprints that the log has for them."""
        self._plan = find_live_pages(self._context, self._notion, self._root_id, self._layout)
        return snapshot(self._plan, as_logged=True)

    def follow_moves(self, moves: Mapping[str, str]) -> Snapshot:
        """Read back the pages that the log may be wrong about, and return what that shows."""
        inspect_pages(self._plan, moves)
        return snapshot(self._plan)

    def compare(self, approval: Approval) -> Difference:
        """Return the pages that differ, and an estimate of the requests that they will take."""
        self._approval = approval
        finish_plan(self._plan)
        return self._plan

    def prepare(self, difference: Difference, log: PageLog) -> Snapshot | None:
        """Search the places where pages are to be made or trashed, and return a new snapshot if that finds any."""
        difference.problems.clear()  # what the plan found is found again, if it still holds
        try:
            self._notion.require_token()
            self._sender = _Sender(self._plan, log, self._approval)
            return self._sender.prepare()
        finally:
            difference.writes = self._notion.writes

    def send(self, difference: Difference, log: PageLog) -> None:
        """Make the changes in Notion."""
        try:
            self._sender.send()
        finally:
            difference.writes = self._notion.writes

    def close(self) -> None:
        """Close the connection."""
        self._notion.close()


class _Sender:
    """Carries out a plan: the record first, then private pages, then the database, and then all other pages."""

    def __init__(self, plan: NotionPlan, log: PageLog, approval: Approval) -> None:
        self._plan, self._remote, self._log, self._journal = plan, plan.remote, log, log.journal
        self._notion, self._scan = plan.notion, plan.scan
        self._writer = PageWriter(plan, log)
        self._runner = _PageRunner(plan, self._writer)
        self._record_writer = RecordWriter(plan.notion, plan.remote, plan.record, log.journal, plan, approval)

    def prepare(self) -> Snapshot | None:
        """Find the pages that the log lacks, and return a new snapshot if there are any."""
        plan, remote = self._plan, self._remote
        if plan.record.failure and not remote.cipher.key:  # nothing can be read, but ids are enough for this
            self._trash_private_pages()
            raise plan.record.failure
        self._notion.before_first_write = self._record_writer.write
        known = set(remote.pages)
        self._find_unlogged_pages()
        return snapshot(plan) if remote.pages.keys() != known else None

    def send(self) -> None:
        """Send the changes, and mark the log as current if nothing can be missing from it."""
        plan = self._plan
        is_log_whole = plan.is_log_current
        try:
            self._send_changes()
            problems = [*search_failures(plan), *unrecognised_pages(plan)]
            plan.problems += problems
            is_log_whole = not any(problem.severity == "error" for problem in problems)
        finally:
            if is_log_whole:
                self._record_writer.mark_log_current()

    def _send_changes(self) -> None:
        plan, remote, writer = self._plan, self._remote, self._writer
        if plan.record.needs_repair:
            self._notion.begin_writing()
        self._log_moves()
        writer.log_confirmed()
        self._trash_private_pages()
        if remote.desired.layout == "database":
            self._prepare_database()
        for number in range(_ROUNDS):
            if not self._round(is_first=number == 0):
                break
        self._conclude_log()
        plan.problems += remote.stand_in_warnings()
        plan.set_pages(writer.created, writer.changed, writer.trashed, self._runner.failed)
        self._prune_schema()

    def _find_unlogged_pages(self) -> None:
        remote, options = self._remote, self._remote.context.options
        if options.overwrite and remote.desired.layout == "database":
            with suppress(Failed):  # if it is in the trash, the first write to a row says so
                retry_unconfirmed(self._notion, partial(restore_database, self._notion, remote, self._journal))
        sought = {*remote.missing(), *remote.unconfirmed, *self._plan.to_repair}
        if remote.unconfirmed.keys() - remote.desired.manifests.keys() - remote.pages.keys():
            sought = set(remote.desired.manifests)  # a page may have been created, and its note is gone by now
        self._scan.look_for([key for key in remote.desired.manifests if key in sought])
        self._scan.look_under_unwanted()
        if self._scan.has_other_project and not remote.pages:
            advice = "if they are this project's under an earlier name, set [site] project back, or pass --adopt"
            self._plan.notes.append(f"another wikic project has pages under this parent, and they stay; {advice}")

    def _trash_private_pages(self) -> None:
        """Trash these first, since any other work may fail. One that holds pages waits until those have moved."""
        remote = self._remote
        parents = {sent.parent for sent in remote.pages.values()}
        keys = [key for key in remote.unwanted() if is_page_key(key) and has_turned_private(remote.context, key)]
        keys = [key for key in keys if remote.pages[key].id not in parents]
        self._each("trash pages", keys, self._writer.trash)

    def _log_moves(self) -> None:
        remote = self._remote
        for old, new in remote.moves.items():
            self._journal.done(SENT, {old: None, new: encrypt_page(remote.cipher, remote.pages.get(new))})
            if is_page_key(old):
                self._log.moved(old, new)

    def _prepare_database(self) -> None:
        remote, is_retry = self._remote, False

        def prepare() -> None:
            nonlocal is_retry
            if is_retry:
                self._scan.look_again(next(iter(remote.desired.manifests)))
            if not remote.database and self._scan.failures:  # it may be there already
                raise next(iter(self._scan.failures.values()))
            is_retry = True
            check = bool(self._plan.to_repair or remote.missing())  # a row for a column that is gone is refused
            prepare_database(self._notion, remote, self._journal, check=check)

        if remote.desired.manifests:
            try:
                retry_unconfirmed(self._notion, prepare)
            except Failed as failure:
                if isinstance(failure, Refused):
                    self._scan.require_reachable()
                if not (failure.is_read and remote.database):  # most rows need no new column
                    raise
                message = f"cannot check the database's columns; {failure}"
                self._plan.problems.append(Problem("publish-failed", message, path="wikic.toml", severity="error"))

    def _prune_schema(self) -> None:
        try:
            prune_schema(self._notion, self._remote, self._journal, self._runner.failed)
        except Failed as failure:
            message = f"taking a tag or property that no public note has out of the database did not finish; {failure}"
            self._plan.problems.append(Problem("publish-failed", message, path="wikic.toml", severity="error"))

    def _round(self, *, is_first: bool) -> bool:
        """Place, trash and then update each page that needs it, and tell whether there was any.

        Pages exist before their text is written, so links may run in circles.
        """
        remote, writer = self._remote, self._writer
        done = self._each("place pages", creation_order(remote.desired, remote.misplaced()), writer.place)
        done += self._each("trash pages", remote.unwanted(), writer.trash)
        to_repair = [key for key in remote.desired.manifests if key in self._plan.to_repair and key in remote.pages]
        to_update = list(dict.fromkeys([*remote.outdated(), *to_repair]))
        for key in to_update:
            if is_first and key not in writer.created and remote.lacks_anchors(key):
                with suppress(Failed):  # updating the page will report it
                    writer.inspector.locate_anchors(key)
        update = partial(writer.update, may_postpone=is_first)
        done += self._each("publish", filling_order(remote.desired, to_update), update)
        while writer.possible_duplicates:
            self._scan.look_again(writer.possible_duplicates.pop())
        return done > 0

    def _each(self, label: str, keys: list[str], action: Callable[[str], None]) -> int:
        """Run the action on each page that has not failed yet, and return how many those were."""
        keys = [key for key in keys if key not in self._runner.failed]
        with self._remote.context.wiki.engine.progress.track(label, len(keys)) as advance:
            for key in keys:
                self._runner.run(key, action)
                advance(1)
        return len(keys)

    def _conclude_log(self) -> None:
        """Log what is not logged yet. Even with nothing to send, this restores a log that was lost or is behind."""
        remote, journal, failed = self._remote, self._journal, self._runner.failed
        for key in remote.unconfirmed.keys() - remote.pages.keys() - remote.desired.manifests.keys():
            del remote.unconfirmed[key]  # it was looked for, and is neither there nor wanted
        for key in remote.unverified & remote.pages.keys():  # the next run must read it back
            remote.pages[key] = replace(remote.pages[key], version="")
        pages = {key: encrypt_page(remote.cipher, sent) for key, sent in remote.pages.items()}
        states = journal.differences(SENT, pages)
        journal.done(SENT, {key: state for key, state in states.items() if key not in remote.unconfirmed})
        self._plan.failure_codes = {
            key: why for key, why in failed.items() if is_page_key(key) and why not in _NOT_FAILURES
        }
        conflicts = {key: why for key, why in failed.items() if why in _CONFLICTS}
        journal.done(CONFLICT, journal.differences(CONFLICT, conflicts))
        found = list(filter(self._plan.reads_whole, conflicts))
        # A page that was logged as altered stays so if it failed in this run, since it may not have been read.
        found += [key for old in journal.live.known(ALTERED, bool) if (key := remote.moves.get(old, old)) in failed]
        self._plan.still_altered = [*self._plan.altered, *found]


class _PageRunner:
    """Runs one operation on one page through Notion's failures, so that a page that fails stops no other."""

    def __init__(self, plan: NotionPlan, writer: PageWriter) -> None:
        self.failed: dict[str, str] = {}  # a code by key, since Notion's own words may quote the page
        self._plan, self._remote = plan, plan.remote
        self._notion, self._scan, self._writer = plan.notion, plan.scan, writer
        self._unanswered_pages = 0  # in a row
        self._restored: set[str] = set()

    def run(self, key: str, action: Callable[[str], None]) -> None:
        """Run the action until it succeeds, or record why the page failed. Raise only if no page can succeed."""
        try:
            retry_unconfirmed(self._notion, partial(self._run_with_recovery, key, action))
        except PageBlocked as blocked:
            self._fail(key, blocked.problem)
        except Refused as refusal:
            code = "workspace-full" if refusal.is_full else "refused"
            path = "wikic.toml" if refusal.is_full else key
            self._fail(key, Problem(code, str(refusal), path=path, severity="error"))
        except Unanswered as failure:
            self._unanswered_pages += 1
            may_be_down = self._unanswered_pages >= PAGES_BEFORE_GIVING_UP
            if may_be_down and not (failure.is_read and self._notion.is_answering()):
                raise
            self._fail(key, Problem("publish-failed", str(failure), path=key, severity="error"))
            return
        self._unanswered_pages = 0

    def _run_with_recovery(self, key: str, action: Callable[[str], None]) -> None:
        """Run the action again after a page is restored."""
        while True:
            try:
                action(key)
                return
            except (Refused, PageTrashed) as error:
                if not (_may_be_trash(error) and self._leave_trash(key)):
                    raise PageBlocked(trash_conflict(key)) if isinstance(error, PageTrashed) else error from None
                if key not in self._remote.pages:  # the next round makes it
                    return

    def _leave_trash(self, key: str) -> bool:
        """Restore the page, or one above it, and tell whether any was in the trash. Raise if it must stay there."""
        remote = self._remote
        ancestry = remote.ancestry(key)
        trashed = next(filter(self._is_trashed, ancestry), None)
        if trashed is None or trashed == ancestry[0]:
            self._scan.require_reachable()
        if trashed is None or trashed in self._restored:
            return False
        before = remote.pages[trashed]
        self._scan.look_again(trashed)  # a run that the log lacks may have replaced it
        if remote.pages[trashed] is before:
            options = remote.context.options
            intents = remote.unconfirmed.get(trashed)
            was_ours = bool(intents and intents[-1] is None)  # wikic's last unconfirmed write was to trash it
            if not (was_ours or options.overwrites(key) or options.overwrites(trashed)):
                raise PageBlocked(trash_conflict(key))
            self._writer.restore(trashed)
        self._restored.add(trashed)
        return True

    def _is_trashed(self, key: str) -> bool:
        return self._notion.live(f"pages/{self._remote.pages[key].id}") is None

    def _fail(self, key: str, problem: Problem | None) -> None:
        self.failed[key] = problem.code if problem else "blocked"
        if problem and problem not in self._plan.problems:
            self._plan.problems.append(problem)


def _may_be_trash(error: Exception) -> bool:
    """Tell whether an error may mean that a page is in the trash. Notion's wording varies, so only a read can say."""
    return isinstance(error, PageTrashed) or (isinstance(error, Refused) and error.status in (400, 404))
