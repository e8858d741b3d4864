"""Gather everything about one page, for `wikic explain`."""

from contextlib import closing
from typing import Literal

from msgspec import Struct

from compiler.engine.dependencies import Fact, read_trace
from compiler.engine.step import RECHECK
from compiler.engine.store import Cache
from compiler.pipeline import Wiki
from publishers.log import Live
from publishers.planner.fingerprints import PAGE, PageFingerprint
from publishers.planner.plan import Plan
from wikic.config import Config
from wikic.names import find_page
from wikic.plan import NOT_CACHED, Causes, coming_causes, plan_destinations

GONE = "its file no longer exists"

_UNKNOWN = "unknown"
_NO_ANSWER = "no answer is saved for its text"


class StepState(Struct):
    """Whether one step's result for the page is current."""

    state: Literal["current", "will run", "will ask the model"]
    next: list[str]  # why it will run
    last: list[str]  # why it last ran


class DestinationState(Struct):
    """Whether the page is live at one destination, and what the next publish would do with it."""

    address: str
    live: bool | None  # None where a write's outcome is unknown
    next: str


class Explanation(Struct):
    """Why a page is rebuilt or private, and where it is live."""

    page: str
    private_because: str | None
    address: str | None
    steps: dict[str, StepState]
    chain: list[str]  # from the page's next rendering, or else its last, back to the edit
    problems: list[str]
    destinations: dict[str, DestinationState]


def explain(config: Config, wiki: Wiki, typed: str) -> Explanation:
    """Explain the page that is meant, given the wiki of a dry run."""
    history = config.read_log()
    plans = plan_destinations(config, wiki, history)
    logged = {name: history.live(config.address(name)) for name in plans}
    known = set(wiki.sources.files.table.keys()).union(*(live.names(PAGE) for live in logged.values()))
    page = find_page(typed, known, wiki.settings)
    route = wiki.catalog.routes.get(page)
    with closing(wiki.engine.cache.as_saved()) as saved:
        steps, chain = _steps(wiki, saved, page)
    destinations = {
        name: DestinationState(
            config.address(name), _is_live(page, route is not None, plan, logged[name]), _next_at(plan, page)
        )
        for name, plan in plans.items()
        if route or wiki.sources.formats.is_note(page)  # an attachment goes wherever the pages that use it do
    }
    problems = wiki.problems() + wiki.model_steps.past_failures()
    return Explanation(
        page=page,
        private_because=_private_because(wiki, page),
        address=f"/{route.address}" if route else None,
        steps=steps,
        chain=chain,
        problems=[str(problem) for problem in problems if problem.path == page],
        destinations=destinations,
    )


def _steps(wiki: Wiki, saved: Cache, page: str) -> tuple[dict[str, StepState], list[str]]:
    def past_facts(table: str, key: str) -> tuple[Fact, ...] | None:
        if trace := read_trace(saved, table, key):
            return trace.causes
        return None if saved.get(table, key) is None else ()

    coming, last = coming_causes(wiki), Causes(wiki, past_facts)
    has_cache = not saved.is_empty()
    steps = {}
    for step, table in wiki.engine.step_tables.items():
        if table.get(page) is None:
            continue
        state = _state(wiki, step, page)
        if state == "current":
            why = []
        elif has_cache:
            why = coming.words(step, page) or []
        else:
            why = [NOT_CACHED if state == "will run" else _NO_ANSWER]
        steps[step] = StepState(state, why, last.words(step, page) or [_UNKNOWN])
    will_render = page in wiki.engine.ran["render"]
    return steps, (coming if will_render else last).chain("render", page)


def _state(wiki: Wiki, step: str, page: str) -> Literal["current", "will run", "will ask the model"]:
    if requests := wiki.model_steps.requests_by_step.get(step):
        return "will ask the model" if page in requests.waiting else "current"
    return "current" if wiki.engine.ran[step].get(page) in (None, ((RECHECK, ""),)) else "will run"


def _private_because(wiki: Wiki, page: str) -> str | None:
    file = wiki.sources.files.table.get(page)
    if file is None:
        return GONE
    if reason := wiki.sources.private_because(page):
        return reason
    if file.kind == "attachment":
        unused = wiki.links.withheld_because(page) or "no public page uses it"
        return None if page in wiki.links.attachments else unused
    return "it is past a limit" if wiki.catalog.routes.get(page) is None else None


def _is_live(page: str, is_public: bool, plan: Plan, logged: Live) -> bool | None:
    """Tell from the plan, which has asked the destination and so knows better than a log that is lost or behind."""
    delta = plan.delta
    if page in logged.unknown(PAGE, PageFingerprint):
        return None
    if plan.stops or page in delta.failed:
        return page in logged.known(PAGE, PageFingerprint)
    if page in delta.deleted or page in delta.moved:
        return True
    return is_public and page not in delta.created and page not in delta.moved.values()


def _next_at(plan: Plan, page: str) -> str:
    delta = plan.delta
    if plan.stops:
        return f"a publish would stop: {plan.stops[0].message}"
    if page in delta.failed:
        return "; ".join(problem.message for problem in plan.problems if problem.path == page) or "it would fail"
    for old, new in delta.moved.items():
        if page in (old, new):
            return f"will be moved to {new}" if page == old != new else f"will be moved here from {old}"
    outcomes = {"created": delta.created, "updated": delta.updated, "deleted": delta.deleted}
    return next((f"will be {outcome}" for outcome, pages in outcomes.items() if page in pages), "nothing to send")
