"""Plans a publish from the log alone. Only `--deep` asks Notion."""

from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass, field

from compiler.problems import Problem
from publishers.notion.comparing.comparison import Comparison, Mode, Trust
from publishers.notion.comparing.conflicts import Trashed, in_trash, left_alone
from publishers.notion.comparing.draft import Draft
from publishers.notion.comparing.inspection import Inspector
from publishers.notion.comparing.reading import Reader
from publishers.notion.connection import Connection
from publishers.notion.faults import Refused
from publishers.notion.logged import PROVENANCE, logged_nodes
from publishers.notion.outline import Outline, is_page_key
from publishers.notion.register import Register
from publishers.notion.settings import NotionSettings
from publishers.notion.survey import Survey
from publishers.planner.marks import ALTERED
from publishers.planner.notes import first_publish, some_of
from publishers.planner.plan import Context, Delta, Plan, Provenance
from publishers.planner.stops import reasons_to_stop


@dataclass(kw_only=True)
class NotionPlan(Plan):
    settings: NotionSettings
    register: Register
    to_repair: set[str] = field(default_factory=set)  # pages to read whole, whatever the log says of them

    def checks_whole(self, key: str) -> bool:
        options = self.register.context.options
        return key in self.register.outline.briefs and (options.deep or options.force or options.overwrites(key))

    def mode(self, key: str) -> Mode:
        options = self.register.context.options
        overwrites = options.overwrites(key)
        return Mode(
            key in self.to_repair, options.force, overwrites, takes_all=overwrites and key in self.register.adopted
        )


def plan(settings: NotionSettings, context: Context) -> Plan:
    register = Register(context, Outline(context.wiki, settings.layout), settings.parent_id)
    result, options = NotionPlan(settings=settings, register=register), context.options
    if options.deep or options.force or options.overwrite:
        result.to_repair = set(filter(result.checks_whole, register.outline.briefs))
    altered = {register.moves.get(key, key) for key in context.live.known(ALTERED, bool)}
    result.altered = sorted((altered & register.outline.briefs.keys()) - result.to_repair)
    with closing(Connection(settings, context.wiki.engine.progress)) as notion:
        reads_back = options.deep and not (options.force or options.overwrite)  # those two read while they send
        if reads_back:
            survey = Survey(notion, register)
            survey.require_place()
            survey.look_for(register.outline.briefs)
        if stops := reasons_to_send_nothing(register):
            return Plan(stops=stops)
        writes = _read_back(result, Inspector(notion, register)) if reads_back else _foresee(result, notion)

    missing, unwanted = register.missing(), register.unwanted()
    for key in register.misplaced():
        writes[key] = writes.get(key, 0) + 1
    files = {register.outline.upload_key(path) for key in writes for path in register.outline.briefs[key].files}
    fills = sum(bool(register.outline.briefs[key].links) for key in missing)
    result.writes = sum(writes.values()) + fills + len(unwanted) + 2 * len(files - register.uploads.keys())
    result.writes += bool(register.unwanted_labels())
    result.delta = count_pages(register, missing, writes, unwanted, [problem.path for problem in result.problems])
    result.unfinished = bool(register.doubts)
    if missing and not register.pages:
        result.notes.append(f"{first_publish(context.marks)}, less any that it finds in Notion already")
    if result.altered:
        cure = "--overwrite undoes that; to keep it, copy it into the notes, and pass --deep to check again"
        result.notes.append(f"{some_of(result.altered)} had been edited in Notion when last read back; {cure}")
    return result


def reasons_to_send_nothing(register: Register) -> list[Problem]:
    origins = {new: old for old, new in register.moves.items()}
    live = [origins.get(key, key) for key in register.pages if is_page_key(key)]
    last = register.context.live.possible(PROVENANCE, Provenance).get("") or [Provenance()]
    return reasons_to_stop(register.context, live, list(filter(is_page_key, register.unwanted())), last[-1])


def count_pages(
    register: Register, created: Collection[str], changed: Collection[str], gone: list[str], failed: Collection[str]
) -> Delta:
    """The arguments may overlap, and name folders."""
    failed, created, origins = set(failed), set(created), {new: old for old, new in register.moves.items()}
    delta = Delta(deleted=sorted(key for key in gone if is_page_key(key) and key not in failed))
    delta.failed = sorted(filter(is_page_key, failed))
    for key in register.context.marks:
        if key in failed:
            continue
        if key in created:
            delta.created.append(key)
        elif key in origins:
            delta.moved[origins[key]] = key
        elif key in changed:
            delta.updated.append(key)
        else:
            delta.unchanged += 1
    return delta


def _foresee(plan: NotionPlan, notion: Connection) -> dict[str, int]:
    """By live page, the writes that it will take if Notion is as the log says."""
    register, writes = plan.register, {}
    for key in {*register.outdated(), *(plan.to_repair & register.pages.keys())}:
        sent, draft = register.pages[key], Draft(register, key, lambda _: True)
        comparison = Comparison(plan.mode(key), Trust.CERTAIN, Reader(notion, [], is_in_doubt=False))
        comparison.compare(sent.id, logged_nodes(register.context.live, sent), draft.nodes)
        writes[key] = len(comparison.edits) + (draft.columns != sent.columns) or int(not sent.version)
    return {key: count for key, count in writes.items() if count}


def _read_back(plan: NotionPlan, inspector: Inspector) -> dict[str, int]:
    """Like `_foresee`, from Notion itself. What proves to be right needs no repair."""
    register, writes = plan.register, {}
    keys = [key for key in register.outline.briefs if key in register.pages]
    for key in filter(register.lacks_anchors, keys):
        with suppress(Refused):
            inspector.locate_anchors(key)
    with register.context.wiki.engine.progress.track("read back", len(keys)) as advance:
        for key in keys:
            try:
                change = inspector.change(key, Draft(register, key, inspector.can_upload), plan.mode(key))
            except Trashed:
                plan.problems.append(in_trash(key))
            else:
                if change.conflict:
                    plan.problems.append(left_alone(key, change.conflict))
                elif count := len(change.removals) + len(change.edits) + bool(change.values):
                    writes[key] = count
                else:
                    plan.to_repair.remove(key)
            advance(1)
    return writes
