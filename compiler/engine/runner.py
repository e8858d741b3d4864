"""The one wrapper that skips, forces, counts, times and explains every step."""

import time
from collections.abc import Callable, Collection
from functools import cache as memoized
from typing import Any, Generic, NamedTuple, TypeVar

from compiler.engine.database import EVERYTHING, STATE, Database, Input, Table
from compiler.engine.dependencies import Causes
from compiler.engine.hashing import digest
from compiler.engine.jobs import Task
from compiler.engine.rebuilder import Rebuilder, changed_subjects
from compiler.engine.scheduler import RunningStep, Scheduler, Turns
from compiler.engine.step import ERRORS, PROBLEMS, SETTINGS, Step, StepStats
from compiler.engine.store import Cache
from compiler.engine.work import Derivation, JobWork, Work
from compiler.engine.workers import Workers
from compiler.problems import Problem
from compiler.progress import Progress

S = TypeVar("S")  # settings
G = TypeVar("G")  # what is gathered for a subject
P = TypeVar("P")  # the product of a subject's work
D = TypeVar("D")  # what a sink returns for a product
R = TypeVar("R")  # a step's result

_SECONDS_WORTH_SAVING = 5.0
_RESULTS_WORTH_FLUSHING = 25_000  # to keep memory down


class OutputSink(NamedTuple, Generic[P, D, R]):
    """Takes the products of a step's work, where they belong somewhere else than in the cache."""

    send: Callable[[dict[str, P]], dict[str, D]]  # gets products, by subject, in the process that made them
    sent: type[D]
    keep: Callable[[str, D], R]  # gets what `send` returned for a subject, in the main process, and gives its result


class Engine:
    """Runs the steps of one build, each only for the subjects whose dependencies have changed.

    `forces` says whether a step of that name must run for every subject. Close the engine to stop its workers.
    """

    def __init__(self, cache: Cache, progress: Progress, forces: Callable[[str], bool]) -> None:
        self.database = Database(cache)
        self.cache = cache
        self.progress = progress
        self.forces = forces
        self.stats: dict[str, StepStats] = {}
        self.ran: dict[str, dict[str, Causes]] = {}  # by step, the subjects that ran in this run and why
        self.step_tables: dict[str, Table[Any]] = {}  # in the order of starting
        self._changed_settings: list[str] = []
        self._workers = Workers()
        self._scheduler = Scheduler(progress, self.database)
        self._unflushed = 0
        self._started: dict[str, _StartedStep] = {}  # in an order in which they can run again
        self._forget: list[Callable[[], None]] = []

    def input(self, name: str, value: S, *, fingerprint: object = None) -> Input[S]:
        """Track a value from outside the tables. Declare it before the steps that read it, under a name of its own.

        A value that msgspec cannot encode needs a `fingerprint`, which must change whenever the value does.
        """
        self.database.inputs[name] = digest(value if fingerprint is None else fingerprint)
        return Input(self.database, name, value, self.database.inputs[name])

    def derive(
        self,
        step: Step[R],
        subjects: list[str],
        compute: Callable[[str], R],
        *,
        redo: Collection[str] = (),
        in_workers: bool = False,
    ) -> Table[R]:
        """Run a step that makes its own lookups, in tables and inputs, and return its results.

        The subjects in `redo` run even if they are not dirty. With `in_workers`, a long step moves to workers where
        they can be forked. `compute` must then have no effect, and must read only the tables of finished steps.
        """
        self._begin(step, subjects, None, redo, Derivation(compute, in_workers))
        return self.finish(step)

    def run(
        self,
        step: Step[R],
        subjects: list[str],
        gather: Callable[[str], G],
        work: Callable[[S, G], R],
        *,
        settings: S,
        in_workers: bool = False,
    ) -> Table[R]:
        """Run a step in two parts, and return its results: `gather` makes the lookups, and `work` does the rest.

        `work` is called only if what was gathered or `settings` has changed, and perhaps in a worker. It must be a
        pure, annotated, module-level function. With `in_workers`, `gather` may move there too, as in `derive`.
        """
        self.start(step, subjects, gather, work, settings=settings, in_workers=in_workers)
        return self.finish(step)

    def start(
        self,
        step: Step[R],
        subjects: list[str],
        gather: Callable[[str], G],
        work: Callable[[S, G], P],
        *,
        settings: S,
        redo: Collection[str] = (),
        sink: OutputSink[P, Any, R] | None = None,
        in_background: bool = False,
        in_workers: bool = False,
    ) -> None:
        """Start a step as `run` does. It goes on beside those that follow, until `finish` is called for it.

        `in_background` is for a step whose few subjects each take long, and whose results are not needed soon.
        """
        send, sent, keep = sink or (dict, step.result, None)
        job_work = JobWork(gather, Task(work, settings, send, sent, step.seconds_each), keep, in_background, in_workers)
        self._begin(step, subjects, settings, redo, job_work)

    def finish(self, step: Step[R]) -> Table[R]:
        """Wait for a step that was started, and return its results."""
        self._scheduler.finish(step.name)
        return self.step_tables[step.name]

    def resume(self) -> None:
        """Prepare a finished run for new changes and `run_again`. Its steps are counted afresh."""
        self.database.are_phases_dirty = False
        for name in self._started:
            self.ran[name], self.stats[name] = {}, StepStats()

    def run_again(self, *, until: Step[Any] | None = None, but: Step[Any] | None = None) -> bool:
        """Run the finished steps again, in order, for the subjects that have read a changed fact.

        They keep their subjects and inputs, which the phases gave them. So if the phases turn dirty, return False.
        """
        for forget in self._forget:
            forget()
        for name, (step, settings, work) in self._started.items():
            self.database.update_indexes()
            if self.database.are_phases_dirty:
                return False
            if step is not but and (subjects := changed_subjects(self.database, name)):
                rebuilder = Rebuilder(self.database, step, settings, self.ran[name])
                rebuilder.subjects_to_run = sorted(subjects)
                turns = work.turns(self._workers, rebuilder)
                self._scheduler.under_way[name] = RunningStep(turns, len(subjects), self.stats[name])
                self._scheduler.finish(name)
                self.stats[name].ran = len(self.ran[name])
            if step is until:
                break
        return True

    def is_up_to_date(self) -> bool:
        """Return whether neither the phases nor any step has read a fact that has changed since."""
        self.database.update_indexes()
        has_changed = (changed_subjects(self.database, name) for name in self._started)
        return not (self.database.are_phases_dirty or any(has_changed))

    def shared(self, make: Callable[[], S]) -> Callable[[], S]:
        """Return a function that makes a value once for all subjects, and again when the steps run again.

        A step that keeps facts from one subject to the next must keep them in such a value.
        """
        once = memoized(make)
        self._forget.append(once.cache_clear)
        return once

    def call_ahead(self, function: Callable[[], bytes]) -> Callable[[], bytes]:
        """Start a pure function in a fork where that is possible, and return a function that waits for its result."""
        return self._workers.fork(function, worth_a_fork=True).result

    def when_idle(self, task: Callable[[], object]) -> None:
        """Do a task the next time that this process would wait for a worker, if it ever does."""
        self._scheduler.idle_tasks.append(task)

    def report_untracked_read(self) -> None:
        """Keep the subject that is being derived dirty, because it read something untracked, such as the clock."""
        assert self.database.reader is not None
        self.database.untracked_reads.add(self.database.reader)

    def note_settings(self, digests: dict[str, str]) -> None:
        """Take a digest for each key of wikic.toml, so that a step whose inputs changed can say which keys did."""
        before = self.cache.load(STATE, "settings", dict[str, str]) or {}
        self._changed_settings = sorted({name for name, _ in before.items() ^ digests.items()})
        self.cache.store(STATE, "settings", digests)

    def problems(self, *, only_errors: bool = False) -> list[Problem]:
        """Return the problems that the steps of this run report, whether their subjects ran or were skipped."""
        self._scheduler.finish_all()
        found: list[Problem] = []
        with self.database.untracked():
            for table in self.step_tables.values():
                for problems in table.index(PROBLEMS)[ERRORS if only_errors else EVERYTHING].values():
                    found += problems
        return found

    def close(self) -> None:
        """Stop the steps under way and the workers. This saves nothing; `database.commit` does."""
        self._scheduler.abandon_all()
        self._workers.close()

    def _begin(
        self, step: Step[R], subjects: list[str], settings: object, redo: Collection[str], work: Work[R]
    ) -> None:
        is_again = step.name in self.stats
        if is_again:  # it may change what a step under way is reading
            self._scheduler.finish_all()
        started, stats = time.perf_counter(), self.stats.setdefault(step.name, StepStats())
        self.database.update_indexes(but=self._scheduler.under_way)
        rebuilder = Rebuilder(self.database, step, settings, self.ran.setdefault(step.name, {}))
        self.step_tables[step.name] = rebuilder.table
        if not redo:  # it goes after all that it may read by now
            self._started.pop(step.name, None)
        self._started[step.name] = _StartedStep(step, settings, work)
        forced = subjects if self.forces(step.name) and not is_again else redo
        rebuilder.find_dirty(subjects, forced, (SETTINGS, " ".join(self._changed_settings)))
        stats.seconds += time.perf_counter() - started

        def all_turns() -> Turns:
            yield from work.turns(self._workers, rebuilder)
            self._count(step, len(subjects))
            self._save_if_due(step, len(rebuilder.subjects_to_run))

        self._scheduler.under_way[step.name] = RunningStep(all_turns(), len(rebuilder.subjects_to_run), stats)

    def _save_if_due(self, step: Step[R], results: int) -> None:
        """Commit after a slow step, and flush after many results."""
        self._unflushed += results
        others = self._scheduler.under_way.keys() - {step.name}  # whose half-made indexes would be written twice
        if self.stats[step.name].seconds > _SECONDS_WORTH_SAVING and not others:
            self.database.commit()
        elif self._unflushed > _RESULTS_WORTH_FLUSHING:
            self._unflushed = 0
            self.database.flush(but=others)

    def _count(self, step: Step[R], subjects: int) -> None:
        ran, stats = self.ran[step.name], self.stats[step.name]
        stats.failed = len(self.step_tables[step.name].index(PROBLEMS)[ERRORS].keys() & ran) if ran else 0
        stats.ran = len(ran) - stats.failed
        stats.skipped = subjects - len(ran)


def quiet_engine(cache: Cache | None = None) -> Engine:
    """Return an engine for a task beside a build. It shows no progress and forces no step."""
    return Engine(cache or Cache(None), Progress(), forces=lambda _: False)


class _StartedStep(NamedTuple):
    step: Step[Any]
    settings: object
    work: Work[Any]
