"""The one wrapper that skips, forces, counts, times and explains every step, and the order in which steps run."""

import time
from collections.abc import Callable, Collection, Generator, Iterator
from functools import cache as memoized
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

from msgspec import Raw

from compiler.engine.database import EVERYTHING, STATE, Database, Input, Table
from compiler.engine.dependencies import Causes
from compiler.engine.forks import Forks, ready_pipes
from compiler.engine.hashing import digest
from compiler.engine.jobs import Batch, Task
from compiler.engine.rebuilder import Rebuilder, changed_subjects
from compiler.engine.step import PROBLEMS, SETTINGS, Step, StepStats
from compiler.engine.store import Cache
from compiler.engine.workers import Pace, Workers, are_few
from compiler.problems import Problem
from compiler.progress import Progress

if TYPE_CHECKING:
    from concurrent.futures import Future

S = TypeVar("S")  # settings
G = TypeVar("G")  # what is gathered for a subject
P = TypeVar("P")  # the product of a subject's work
D = TypeVar("D")  # what a sink returns for a product
R = TypeVar("R")  # a step's result

# A turn ends with the number of subjects that it finished, or with the workers' batch that must be in before the next.
Turns: TypeAlias = "Generator[int | Future[Any] | Forks]"

_SECONDS_WORTH_SAVING = 5.0
_RESULTS_WORTH_FLUSHING = 25_000  # to keep memory down
_SECONDS_BETWEEN_LOOKS = 0.005  # at the forks, while waiting for other workers too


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
        self._scheduler = _Scheduler(progress, self.database)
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

        def turns(rebuilder: Rebuilder[R]) -> Turns:
            here = partial(rebuilder.derive, compute=compute)
            return self._share_out(
                rebuilder, here, partial(rebuilder.derive_in_worker, compute) if in_workers else None
            )

        self._begin(step, subjects, None, redo, turns)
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
        send, sent, keep = sink or OutputSink[Any, R, R](dict, step.result, lambda _, result: result)
        task, has_effect = Task(work, settings, send, sent), sink is not None

        def kept(products: dict[str, Any]) -> dict[str, R]:
            return {subject: keep(subject, product) for subject, product in products.items()}

        def turns(rebuilder: Rebuilder[R]) -> Turns:
            jobs_for, waiting = partial(rebuilder.jobs, gather, has_effect=has_effect), rebuilder.subjects_to_run

            def record(batch: Batch) -> int:
                rebuilder.record(kept(batch.products), {subject: job.key for subject, job in batch.jobs.items()})
                return batch.subjects

            def here(some: Iterator[str]) -> int:
                count, jobs = jobs_for(some)
                return record(Batch(count, jobs, task.do(jobs) if jobs else {}))

            if in_background and are_few(waiting):
                batches = self._workers.map_in_background(task, waiting, jobs_for)
            elif in_workers and self._workers.may_take_snapshot() and (has_effect or not rebuilder.can_take_over):
                there = partial(rebuilder.run_in_worker, gather, task, has_effect=has_effect)
                return self._share_out(rebuilder, here, there, (lambda raw: kept(task.decode(raw))) if sink else None)
            else:
                batches = self._workers.map(task, waiting, jobs_for)
            return (record(batch) if isinstance(batch, Batch) else batch for batch in batches)

        self._begin(step, subjects, settings, redo, turns)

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
        for name, (step, settings, turns) in self._started.items():
            self.database.update_indexes()
            if self.database.are_phases_dirty:
                return False
            if step is not but and (subjects := changed_subjects(self.database, name)):
                rebuilder = Rebuilder(self.database, step, settings, self.ran[name])
                rebuilder.subjects_to_run = sorted(subjects)
                self._scheduler.under_way[name] = _RunningStep(turns(rebuilder), len(subjects), self.stats[name])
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

    def problems(self) -> list[Problem]:
        """Return the problems that the steps of this run report, whether their subjects ran or were skipped."""
        self._scheduler.finish_all()
        found: list[Problem] = []
        with self.database.untracked():
            for table in self.step_tables.values():
                for problems in table.index(PROBLEMS)[EVERYTHING].values():
                    found += problems
        return found

    def close(self) -> None:
        """Stop the steps under way and the workers. This saves nothing; `database.commit` does."""
        self._scheduler.abandon_all()
        self._workers.close()

    def _share_out(
        self,
        rebuilder: Rebuilder[R],
        here: Callable[[Iterator[str]], int],
        there: Callable[[list[str]], bytes] | None,
        keep: Callable[[Raw], dict[str, R]] | None = None,
    ) -> Turns:
        """Work on the subjects in this process at first, and in forks once the rest looks slow enough."""
        waiting, left, size, pace = iter(rebuilder.subjects_to_run), len(rebuilder.subjects_to_run), 1, Pace()
        while left:
            if there and self._workers.prepare_snapshot(rebuilder.subjects_to_run, left, pace):
                if self._workers.snapshot is None:
                    break
                yield self._workers.snapshot
                continue
            started = time.perf_counter()
            count = here(islice(waiting, size))
            pace.add(count, time.perf_counter() - started)
            left, size = left - count, min(2 * size, pace.batch_size())
            yield count
        if there and left:
            # The forks read the cache file as this commit leaves it, and inherit whatever is only in memory.
            self.database.commit()
            with self.cache.file_unchanged():
                for arrived in self._workers.map_on_snapshot(there, list(waiting), pace.batch_size()):
                    if isinstance(arrived, Forks):
                        yield arrived
                    else:
                        rebuilder.record_reply(*arrived, keep)
                        yield len(arrived[0])

    def _begin(
        self,
        step: Step[R],
        subjects: list[str],
        settings: object,
        redo: Collection[str],
        turns: Callable[[Rebuilder[R]], Turns],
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
        self._started[step.name] = _StartedStep(step, settings, turns)
        forced = subjects if self.forces(step.name) and not is_again else redo
        rebuilder.find_dirty(subjects, forced, (SETTINGS, " ".join(self._changed_settings)))
        stats.seconds += time.perf_counter() - started

        def all_turns() -> Turns:
            yield from turns(rebuilder)
            self._count(step, len(subjects))
            self._unflushed += len(rebuilder.subjects_to_run)
            others = self._scheduler.under_way.keys() - {step.name}  # whose half-made indexes would be written twice
            if stats.seconds > _SECONDS_WORTH_SAVING and not others:
                self.database.commit()
            elif self._unflushed > _RESULTS_WORTH_FLUSHING:
                self._unflushed = 0
                self.database.flush(but=others)

        self._scheduler.under_way[step.name] = _RunningStep(all_turns(), len(rebuilder.subjects_to_run), stats)

    def _count(self, step: Step[R], subjects: int) -> None:
        ran, stats = self.ran[step.name], self.stats[step.name]
        reported = self.step_tables[step.name].index(PROBLEMS)[EVERYTHING] if ran else {}
        stats.failed = sum(any(p.severity == "error" for p in reported[subject]) for subject in reported.keys() & ran)
        stats.ran = len(ran) - stats.failed
        stats.skipped = subjects - len(ran)


class _StartedStep(NamedTuple):
    step: Step[Any]
    settings: object
    turns: Callable[[Rebuilder[Any]], Turns]


class _RunningStep:
    def __init__(self, turns: Turns, subjects: int, stats: StepStats) -> None:
        self.subjects, self.done, self.stats = subjects, 0, stats
        self.awaited: Future[Any] | Forks | None = None
        self._turns = turns

    def take_turn(self) -> bool:
        """Work for one turn, and return whether there is more to do."""
        started = time.perf_counter()
        end = next(self._turns, None)
        self.stats.seconds += time.perf_counter() - started
        if isinstance(end, int):
            self.done += end
            self.awaited = None
        else:
            self.awaited = end
        return end is not None

    def abandon(self) -> None:
        self._turns.close()


class _Scheduler:
    """Lets the steps under way take turns in the main process, so that it has work while the workers have theirs."""

    def __init__(self, progress: Progress, database: Database) -> None:
        self._progress, self._database = progress, database
        self.under_way: dict[str, _RunningStep] = {}
        self.idle_tasks: list[Callable[[], object]] = []

    def finish(self, step: str) -> None:
        """Run all steps until this one is done. Time in which none can go on counts as this step's."""
        if running := self.under_way.get(step):
            # What is looked up to store and count the results is no read of the phases.
            with self._database.untracked(), self._progress.track(step, running.subjects) as advance:
                shown = 0
                while step in self.under_way:
                    if not self._give_each_a_turn():
                        running.stats.seconds += self._wait()
                    advance(running.done - shown)
                    shown = running.done

    def finish_all(self) -> None:
        for step in list(self.under_way):
            self.finish(step)

    def abandon_all(self) -> None:
        while self.under_way:
            self.under_way.popitem()[1].abandon()

    def _give_each_a_turn(self) -> bool:
        ready = [(step, each) for step, each in self.under_way.items() if not each.awaited or each.awaited.done()]
        for step, running in ready:
            if not running.take_turn():
                del self.under_way[step]
        return bool(ready)

    def _wait(self) -> float:
        started, awaited = time.perf_counter(), [each.awaited for each in self.under_way.values() if each.awaited]
        forks = [each for each in awaited if isinstance(each, Forks)]
        if self.idle_tasks:
            self.idle_tasks.pop(0)()
        elif futures := [each for each in awaited if not isinstance(each, Forks)]:
            from concurrent.futures import FIRST_COMPLETED, wait

            wait(futures, _SECONDS_BETWEEN_LOOKS if forks else None, FIRST_COMPLETED)
        else:
            ready_pipes(forks, seconds=None)
        return time.perf_counter() - started
