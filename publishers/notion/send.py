"""Carries out a plan: finds what the log lacks, puts each page in its place, trashes, and then fills in the text.

Pages exist before any text is written, so links may run in circles.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from compiler.problems import Problem
from publishers.log.journal import Journal
from publishers.notion.comparing.conflicts import EDITED_THERE, TRASHED_THERE
from publishers.notion.connection import Connection
from publishers.notion.faults import Refused, Unanswered
from publishers.notion.logged import PROVENANCE, SENT
from publishers.notion.outline import is_page_key
from publishers.notion.plan import NotionPlan, count_pages, reasons_to_send_nothing
from publishers.notion.survey import Survey
from publishers.notion.writing.attempts import Attempts, persist
from publishers.notion.writing.database import prepare_database, prune_schema, restore_database
from publishers.notion.writing.order import creation_order, filling_order
from publishers.notion.writing.pages import PageWriter
from publishers.planner.marks import ALTERED, MOVE, PAGE, PageMark
from publishers.planner.plan import Delta

_ROUNDS = 6  # each makes ids that the next can link to; two are usual
_EDITS = (EDITED_THERE, TRASHED_THERE)
_NOT_FAILURES = (*_EDITS, "occupied", "blocked")  # nothing was sent, so the log has no news


def send(plan: NotionPlan, journal: Journal) -> None:
    with closing(Connection(plan.settings, plan.register.context.wiki.engine.progress)) as notion:
        try:
            _Publisher(plan, journal, notion).publish()
        finally:
            plan.writes = notion.writes
            if notion.writes:
                journal.done(PROVENANCE, journal.differences(PROVENANCE, {"": plan.register.context.provenance}))


class _Publisher:
    def __init__(self, plan: NotionPlan, journal: Journal, notion: Connection) -> None:
        self._plan, self._register, self._journal, self._notion = plan, plan.register, journal, notion
        self._survey = Survey(notion, plan.register)
        self._writer = PageWriter(plan, journal, notion, self._survey)
        self._attempts = Attempts(plan, notion, self._survey, self._writer)

    def publish(self) -> None:
        plan, register, writer = self._plan, self._register, self._writer
        plan.problems.clear()  # what a deep plan found is found again, if it still holds
        self._find_unlogged_pages()
        if stops := reasons_to_send_nothing(register):
            plan.stops, plan.delta = stops, Delta()
            return
        self._log_moves()
        if register.outline.layout == "database":
            self._prepare_database()
        for number in range(_ROUNDS):
            if not self._round(is_first=not number):
                break
        self._conclude_log()
        plan.delta = count_pages(register, writer.created, writer.changed, writer.trashed, self._attempts.failed)
        self._prune_schema()

    def _find_unlogged_pages(self) -> None:
        register, options = self._register, self._register.context.options
        if options.overwrite and register.outline.layout == "database":
            persist(self._notion, partial(restore_database, self._notion, register, self._journal))
        sought = {*register.missing(), *register.doubts, *self._plan.to_repair}
        had_pages = bool(register.pages)
        if register.doubts.keys() - register.outline.briefs.keys() - register.pages.keys():
            sought = set(register.outline.briefs)  # a page may have been created, and its note is gone by now
        self._survey.look_for([key for key in register.outline.briefs if key in sought])
        self._survey.look_under_unwanted()
        if register.pages and not had_pages:
            self._plan.notes.clear()  # it is no first publish after all
        if self._survey.has_neighbour and not had_pages:
            advice = "if they are this project's under an earlier name, set [site] project back, or pass --adopt"
            self._plan.notes.append(f"another wikic project has pages under this parent, and they stay; {advice}")

    def _log_moves(self) -> None:
        register, journal = self._register, self._journal
        marks = journal.live.known(PAGE, PageMark) if register.moves else {}
        for old, new in register.moves.items():
            journal.done(SENT, {old: None, new: register.pages.get(new)})
            journal.done(PAGE, {old: None, new: marks[old]} if old in marks else {})
            journal.done(MOVE, {old: new} if is_page_key(old) else {})

    def _prepare_database(self) -> None:
        register, is_retry = self._register, False

        def prepare() -> None:
            nonlocal is_retry
            if is_retry:
                self._survey.look_again(next(iter(register.outline.briefs)))
            is_retry = True
            check = bool(self._plan.to_repair or register.missing())  # a row for a column that is gone is refused
            prepare_database(self._notion, register, self._journal, check=check)

        if register.outline.briefs:
            try:
                persist(self._notion, prepare)
            except Refused:
                self._survey.require_place()
                raise

    def _prune_schema(self) -> None:
        def prune() -> None:
            is_complete = not self._attempts.failed
            self._plan.problems += prune_schema(self._notion, self._register, self._journal, is_complete=is_complete)

        try:
            persist(self._notion, prune)
        except (Refused, Unanswered) as failure:
            message = f"the database still names a tag or property that no public note has; {failure}"
            self._plan.problems.append(Problem("publish-failed", message, path="wikic.toml", severity="error"))

    def _round(self, *, is_first: bool) -> bool:
        """Says whether there was anything to do."""
        register, writer = self._register, self._writer
        done = self._each("place pages", creation_order(register.outline, register.misplaced()), writer.place)
        done += self._each("trash pages", register.unwanted(), writer.trash)
        due = [key for key in register.outline.briefs if key in self._plan.to_repair and key in register.pages]
        due = list(dict.fromkeys([*register.outdated(), *due]))
        for key in due if is_first else ():
            if key not in writer.created and register.lacks_anchors(key):
                with suppress(Refused):  # its own turn says why
                    writer.inspector.locate_anchors(key)
        due = filling_order(register.outline, due)
        done += self._each("publish", due, partial(writer.update, may_postpone=is_first))
        while writer.perhaps_twice:
            self._survey.look_again(writer.perhaps_twice.pop())
        return bool(done)

    def _each(self, label: str, keys: list[str], action: Callable[[str], None]) -> int:
        keys = [key for key in keys if key not in self._attempts.failed]
        with self._register.context.wiki.engine.progress.track(label, len(keys)) as advance:
            for key in keys:
                self._attempts.run(key, action)
                advance(1)
        return len(keys)

    def _conclude_log(self) -> None:
        """With nothing to send, this still brings a log that was lost or is behind up to date."""
        register, journal, failed = self._register, self._journal, self._attempts.failed
        for key in register.doubts.keys() - register.pages.keys() - register.outline.briefs.keys():
            del register.doubts[key]  # it was looked for, and is neither there nor wanted
        states = journal.differences(SENT, register.pages)
        journal.done(SENT, {key: state for key, state in states.items() if key not in register.doubts})
        marks = journal.differences(PAGE, register.context.marks)
        journal.done(PAGE, {key: mark for key, mark in marks.items() if key not in failed})
        journal.failed(PAGE, {key: why for key, why in failed.items() if is_page_key(key) and why not in _NOT_FAILURES})
        found = [key for key, why in failed.items() if why in _EDITS and self._plan.checks_whole(key)]
        # Nor has a page been put right if it could not even be looked at.
        found += [key for old in journal.live.known(ALTERED, bool) if (key := register.moves.get(old, old)) in failed]
        journal.done(ALTERED, journal.differences(ALTERED, dict.fromkeys([*self._plan.altered, *found], True)))
