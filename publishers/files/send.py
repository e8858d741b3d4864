"""Carries out a plan for a destination that holds files."""

from msgspec.structs import replace

from publishers.files.plan import GENERATION, PAGE_FILE, REDIRECT, FilePlan
from publishers.files.reconcile import FILE
from publishers.files.store import Change
from publishers.log.journal import Journal, Values
from publishers.planner.marks import PAGE


def send(plan: FilePlan, journal: Journal) -> None:
    before, after, files = plan.before, plan.after, plan.files
    if after != before:
        intended = {path: after.files[path] for path in files.writes}
        journal.intend(FILE, intended | dict.fromkeys(files.deletions))
        journal.intend(PAGE, journal.differences(PAGE, plan.context.marks))
        with plan.context.wiki.engine.progress.track("publish", plan.writes) as advance:
            claim = replace(before, project=after.project, pending=_pending(plan, intended)).encode()
            plan.store.apply(
                Change(plan.stored_record, claim, after.encode(), files.writes, files.deletions, plan.read, advance)
            )
    # With nothing to send, this still restores a log that was lost or is behind.
    entities: dict[str, Values] = {
        FILE: after.files,
        PAGE: plan.context.marks,
        PAGE_FILE: after.pages,
        REDIRECT: after.redirects,
        GENERATION: {"": replace(after, files={}, pages={}, redirects={})},
    }
    for kind, values in entities.items():
        journal.done(kind, journal.differences(kind, values))


def _pending(plan: FilePlan, intended: dict[str, str]) -> dict[str, list[str]]:
    """Each file that is about to change, or that the record does not describe, with what it holds or may come to."""
    found, recorded = plan.files.found, plan.before.files
    unrecorded = [path for path in plan.after.files if path in found and found[path] != recorded.get(path)]
    paths = {*intended, *plan.files.deletions, *unrecorded} - plan.files.blocked
    return {path: [value for value in (found.get(path), intended.get(path)) if value] for path in paths}
