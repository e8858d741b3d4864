"""Find out whether everything is as a publish would leave it, for `wikic status`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from compiler.engine.disk import lock_holder
from compiler.errors import WikicError, describe
from compiler.pipeline import Wiki
from publishers.log import Live
from publishers.planner.plan import Plan
from wikic.config import Config, read_config
from wikic.plan import plan_destinations

Verdict = Literal["complete", "active", "failed", "incomplete"]
Depth = Literal["shallow", "deep"]

EDITED = "pages edited there"
UNCHECKED = "records that cannot be read without a token"

_WORST_FIRST: tuple[Verdict, ...] = ("active", "failed", "incomplete", "complete")


class Finding(Struct):
    """The status of the build, or of one destination."""

    verdict: Verdict
    depth: Depth  # deep only where everything really was read
    pending: dict[str, int]
    failures: list[str]


class Status(Struct):
    """The status of a project, whose verdict is the worst of its findings'."""

    verdict: Verdict
    depth: Depth
    holder: str | None  # of the lock
    build: Finding
    destinations: dict[str, Finding]


_Findings = tuple[Finding, dict[str, Finding]]  # the build's, and each destination's


def status(root: Path, dry_run: Callable[[Callable[[Config, Wiki], _Findings]], _Findings], *, deep: bool) -> Status:
    """Return the project's status. `dry_run` calls its argument with the settings and the wiki of a dry run."""
    holder = lock_holder(root / "state/cache")
    names: Iterable[str] = ()
    try:
        names = read_config(root).destinations
        build, destinations = dry_run(lambda config, wiki: _findings(config, wiki, deep, holder))
    except Exception as error:  # whatever is wrong with the folder is the answer to the question
        build = _finding({}, [describe(error)], False, holder)
        destinations = {name: _finding({"builds": 1}, [], False, holder) for name in names}
    findings = [build, *destinations.values()]
    verdict = min((finding.verdict for finding in findings), key=_WORST_FIRST.index)
    depth: Depth = "deep" if all(finding.depth == "deep" for finding in findings) else "shallow"
    return Status(verdict, depth, holder, build, destinations)


def _findings(config: Config, wiki: Wiki, deep: bool, holder: str | None) -> _Findings:
    errors = [problem for problem in wiki.problems() if problem.severity == "error"] + wiki.model_steps.past_failures()
    calls = {f"{step} calls": due.calls for step, due in wiki.model_steps.estimates().items()}
    pending = {"files to write": wiki.output.files_written, "files to delete": len(wiki.output.deleted)} | calls
    failures = list(map(str, errors))
    history = config.read_log()
    try:
        history.runs  # noqa: B018 - a damaged log is a failure even with no destination set
    except WikicError as error:
        damaged = {name: _finding({}, [str(error)], False, holder) for name in config.destinations}
        return _finding(pending, failures if damaged else [*failures, str(error)], deep, holder), damaged
    return _finding(pending, failures, deep, holder), {
        name: _destination(plan, history.live(config.address(name)), calls, deep, holder)
        for name, plan in plan_destinations(config, wiki, history, deep=deep).items()
    }


def _destination(plan: Plan, live: Live, calls: dict[str, int], deep: bool, holder: str | None) -> Finding:
    delta = plan.delta
    pending = {
        "pages to create": len(delta.created),
        "pages to update": len(delta.updated),
        "pages to move": len(delta.moved),
        "pages to delete": len(delta.deleted),
        EDITED: len(plan.altered),
        "writes": plan.writes,
        UNCHECKED: sum(problem.code == "not-checked" for problem in plan.problems),
        "publishes to conclude": int(plan.unfinished and not plan.writes),
    }
    failures = [str(problem) for problem in plan.stops + plan.problems if problem.severity == "error"]
    if not plan.is_empty:
        failures += [f"{name or 'the last publish'}: {reason}" for (_, name), reason in live.failures.items()]
    return _finding(pending | calls, failures, deep and not plan.stops, holder)


def _finding(pending: dict[str, int], failures: list[str], deep: bool, holder: str | None) -> Finding:
    pending = {what: count for what, count in pending.items() if count}
    verdict: Verdict
    if not pending and not failures:
        verdict = "complete"
    elif holder:
        verdict = "active"
    else:
        verdict = "failed" if failures else "incomplete"
    return Finding(verdict, "deep" if deep else "shallow", pending, failures)
