"""A report says what a build or a publish did. With --json it is the output."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.step import StepStats
from compiler.pipeline import Wiki
from compiler.problems import BAD_SETTINGS, Problem
from wikic.ignoring import worth_showing

if TYPE_CHECKING:
    from publishers.planner.plan import Plan


class Report(Struct, kw_only=True):
    """What a build or a publish did or, in a dry run, would do."""

    pages: int
    private: int  # notes that were kept private
    written: int  # files in the output folder
    deleted: int
    steps: dict[str, StepStats]  # a model step counts questions: calls for a summary, chunks for an embedding
    tokens: dict[str, int]
    problems: list[Problem]
    destinations: dict[str, dict[str, int]]  # pages by what became of them, and the `writes` that took
    notes: list[str]
    seconds: float

    def exit_status(self, *, strict: bool = False) -> int:
        """Return the status with which the command would exit. With `strict`, a warning fails too."""
        if any(problem.code == BAD_SETTINGS for problem in self.problems):
            return 2
        return int(any(strict or problem.severity == "error" for problem in self.problems))


def report_on(wiki: Wiki, plans: Iterable[tuple[str, "Plan"]], started: float) -> Report:
    """Return the report of a built wiki and its destinations' plans. `started` is by the performance counter."""
    problems, destinations, notes = wiki.problems(), {}, []
    for name, plan in plans:
        problems += [replace(stop, message=f"nothing sent to {name}: {stop.message}") for stop in plan.stops]
        problems += [replace(problem, message=f"{name}: {problem.message}") for problem in plan.problems]
        notes += [f"{name}: {note}" for note in plan.notes]
        destinations[name] = plan.delta.counts() | {"writes": plan.writes, "stopped": int(bool(plan.stops))}
    calls = [requests.call_results for requests in wiki.model_steps.requests_by_step.values()]
    return Report(
        pages=len(wiki.pages.paths),
        private=wiki.sources.private_count(),
        written=wiki.output.files_written,
        deleted=len(wiki.output.deleted),
        steps={name: replace(stats, seconds=round(stats.seconds, 4)) for name, stats in wiki.engine.stats.items()},
        tokens={"input": sum(c.input_tokens for c in calls), "output": sum(c.output_tokens for c in calls)},
        problems=worth_showing(wiki.settings.check, problems),
        destinations=destinations,
        notes=notes,
        seconds=round(time.perf_counter() - started, 3),
    )
