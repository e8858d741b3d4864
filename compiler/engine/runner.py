"""The one wrapper that skips, forces, counts, times and explains every step."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from compiler.engine.cache import Cache
from compiler.engine.hashing import digest, digest_bytes, encode
from compiler.engine.ledger import EVERYTHING, Causes, Ledger, Table, Trace, read_trace
from compiler.engine.pool import Batch, Job, Jobs, Pool, Task
from compiler.engine.readers import Reader
from compiler.engine.schedule import Schedule, Turns
from compiler.engine.step import FORCED, PROBLEMS, RECHECK, SETTINGS, Step, Tally
from compiler.problems import Problem
from compiler.progress import Progress

S = TypeVar("S")
I = TypeVar("I")  # noqa: E741
W = TypeVar("W")
D = TypeVar("D")
R = TypeVar("R")

_Orphans = dict[str, Any]  # the results of subjects that are gone, by key, which a renamed one takes over

_SECONDS_PER_TURN = 0.01
_SECONDS_WORTH_SAVING = 5.0
_RESULTS_WORTH_FLUSHING = 25_000  # to keep memory down


class Delivery(NamedTuple, Generic[W, D, R]):
    """For work whose product belongs elsewhere than in the cache."""

    send: Callable[[dict[str, W]], dict[str, D]]  # gets products, by subject, in the process that made them
    left: type[D]
    keep: Callable[[str, D], R]  # gets here what is left of one, and says what to remember


class Engine:
    def __init__(self, cache: Cache, progress: Progress, forces: Callable[[str], bool]) -> None:
        self.ledger = Ledger(cache)
        self.cache = cache
        self.progress = progress
        self.forces = forces
        self.tallies: dict[str, Tally] = {}
        self.ran: dict[str, dict[str, Causes]] = {}  # by step, the subjects that ran in this run and why
        self.step_tables: dict[str, Table[Any]] = {}  # in the order of starting
        self._changed_settings: list[str] = []
        self._pool = Pool()
        self._schedule = Schedule(progress)
        self._unflushed = 0
        self._rechecks: list[Reader] = []
        self.ledger.changing.defer_interrupts()

    def derive(
        self,
        step: Step[R],
        subjects: list[str],
        compute: Callable[[str], R],
        *,
        settings: object = None,
        redo: Collection[str] = (),
    ) -> Table[R]:
        """A step whose lookups are all its work. `settings` is whatever `compute` reads that is in no table."""

        def turns(due: list[str], _: _Orphans) -> Turns:
            waiting = iter(due)
            while results := self._look_up(step, waiting, compute, until=time.perf_counter() + _SECONDS_PER_TURN):
                self._record(step, results, jobs={})
                yield len(results)

        self._begin(step, subjects, settings, redo, turns)
        return self.finish(step)

    def run(
        self, step: Step[R], subjects: list[str], gather: Callable[[str], I], work: Callable[[S, I], R], *, settings: S
    ) -> Table[R]:
        """A step with real work, which is done only if the gathered inputs give a new key, perhaps in a worker.

        `work` is a pure, annotated, module-level function.
        """
        self.start(step, subjects, gather, work, settings=settings)
        return self.finish(step)

    def start(
        self,
        step: Step[R],
        subjects: list[str],
        gather: Callable[[str], I],
        work: Callable[[S, I], W],
        *,
        settings: S,
        redo: Collection[str] = (),
        delivery: Delivery[W, Any, R] | None = None,
    ) -> None:
        """Like `run`, but the step goes on beside those that follow, until `finish` is called for its results."""
        send, left, keep = delivery or Delivery[Any, R, R](dict, step.result, lambda _, result: result)

        def turns(due: list[str], orphans: _Orphans) -> Turns:
            identity = digest(step.name, step.version, settings).encode()
            jobs_for = partial(self._jobs, step, identity, gather, {} if delivery else orphans)
            task = Task(work, settings, send, left)
            for batch in self._pool.map(task, due, jobs_for):
                if isinstance(batch, Batch):
                    self._record(step, {each: keep(each, made) for each, made in batch.products.items()}, batch.jobs)
                yield batch.subjects if isinstance(batch, Batch) else batch

        self._begin(step, subjects, settings, redo, turns)

    def finish(self, step: Step[R]) -> Table[R]:
        self._schedule.finish(step.name)
        return self.step_tables[step.name]

    def recheck(self) -> None:
        """Has the subject being derived looked at again next time: it read what no table holds, such as the clock."""
        assert self.ledger.reader is not None
        self._rechecks.append(self.ledger.reader)

    def note_settings(self, digests: dict[str, str]) -> None:
        """By each key's name in wikic.toml, so that a step that reruns for its settings can say which changed."""
        before = self.cache.load("ledger", "settings", dict[str, str]) or {}
        self._changed_settings = sorted({name for name, _ in before.items() ^ digests.items()})
        self.cache.store("ledger", "settings", digests)

    def problems(self) -> list[Problem]:
        """Of all steps in this run, whether they ran or were skipped."""
        self._schedule.finish_all()
        found: list[Problem] = []
        for table in self.step_tables.values():
            for problems in table.groups(PROBLEMS)[EVERYTHING].values():
                found += problems
        return found

    def close(self) -> None:
        self.ledger.changing.close()
        self._pool.close()

    def _begin(
        self,
        step: Step[R],
        subjects: list[str],
        settings: object,
        redo: Collection[str],
        turns: Callable[[list[str], _Orphans], Turns],
    ) -> None:
        if step.name in self.tallies:  # running again, it may change what a step under way is reading
            self._schedule.finish_all()
        started = time.perf_counter()
        table = self.step_tables[step.name] = self.ledger.table(step.name, step.result, step.groupings)
        forced = subjects if self.forces(step.name) and step.name not in self.tallies else redo
        tally = self.tallies.setdefault(step.name, Tally())
        self.ran.setdefault(step.name, {})
        due, orphans = self._due(step, table, subjects, settings, forced)
        tally.seconds += time.perf_counter() - started

        def all_turns() -> Turns:
            yield from turns(due, orphans)
            self._count(step, len(subjects))
            self._unflushed += len(due)
            if tally.seconds > _SECONDS_WORTH_SAVING:
                self.ledger.commit()
            elif self._unflushed > _RESULTS_WORTH_FLUSHING:
                self._unflushed = 0
                self.ledger.flush(but=self._schedule.under_way.keys() - {step.name})

        self._schedule.start(step.name, all_turns(), len(due), tally)

    def _due(
        self, step: Step[R], table: Table[R], subjects: list[str], settings: object, forced: Collection[str]
    ) -> tuple[list[str], _Orphans]:
        """Drops the results of subjects that are gone, and lists those that are new or stale."""
        self.ledger.settle(but=self._schedule.under_way)
        stale = self.ledger.stale.setdefault(step.name, {})
        current = digest(step.version, settings)
        if self.cache.load("settings", step.name, str) != current:
            cause = (SETTINGS, " ".join(self._changed_settings))
            for subject in table.keys():
                self.ledger.mark_stale((step.name, subject), cause)
            self.cache.store("settings", step.name, current)
        for subject in forced:
            stale[subject] = ((FORCED, ""),)
        gone, new = table.keys_against(subjects)
        traces = {subject: read_trace(self.cache, step.name, subject) for subject in gone} if new and not forced else {}
        orphans = {trace.key: table[subject] for subject, trace in traces.items() if trace and trace.key}
        self.ledger.put_traces(step.name, dict.fromkeys(gone))
        table.put_all(dict.fromkeys(gone))
        stale.update(dict.fromkeys(new, ()))
        for subject in set(stale).difference(subjects) if stale else ():
            del stale[subject]
        return sorted(stale), orphans

    def _look_up(
        self, step: Step[R], subjects: Iterator[str], function: Callable[[str], I], until: float = float("inf")
    ) -> dict[str, I]:
        """Records what the function reads for each subject."""
        ledger, found = self.ledger, {}
        try:
            for subject in subjects:
                ledger.reader = (step.name, subject)
                found[subject] = function(subject)
                if time.perf_counter() > until:
                    break
        finally:
            ledger.reader = None
        return found

    def _jobs(
        self, step: Step[R], identity: bytes, gather: Callable[[str], I], orphans: _Orphans, subjects: list[str]
    ) -> Jobs:
        """A subject whose inputs have been seen before has none, and is no longer stale."""
        stale, jobs = self.ledger.stale[step.name], {}
        for subject, inputs in self._look_up(step, iter(subjects), lambda subject: encode(gather(subject))).items():
            key, causes = digest_bytes(identity + inputs), stale[subject]
            trace = read_trace(self.cache, step.name, subject) if causes else None
            if trace and trace.key == key and (FORCED, "") not in causes:
                del stale[subject]
            elif key in orphans and not causes:
                with self.ledger.changing:
                    self.step_tables[step.name].put(subject, orphans[key])
                    self.ledger.put_traces(step.name, {subject: Trace(key, causes)})
                    del stale[subject]
            else:
                jobs[subject] = Job(key, inputs)
        return jobs

    def _record(self, step: Step[R], results: Mapping[str, R], jobs: Jobs) -> None:
        ledger, ran, stale = self.ledger, self.ran[step.name], self.ledger.stale[step.name]
        with ledger.changing:
            traces = {}
            for subject in results:
                # A paid step runs again once its answer is in, but the first cause is the one to tell.
                causes = ran.setdefault(subject, stale.pop(subject))
                if jobs or (causes and causes != ((RECHECK, ""),)):
                    traces[subject] = Trace(jobs[subject].key if jobs else "", causes)
            self.step_tables[step.name].put_all(results)
            ledger.put_traces(step.name, traces)
            while self._rechecks:
                ledger.mark_stale(self._rechecks.pop(), (RECHECK, ""))

    def _count(self, step: Step[R], subjects: int) -> None:
        ran, tally = self.ran[step.name], self.tallies[step.name]
        reported = self.step_tables[step.name].groups(PROBLEMS)[EVERYTHING] if ran else {}
        tally.failed = sum(any(p.severity == "error" for p in reported[subject]) for subject in reported.keys() & ran)
        tally.ran = len(ran) - tally.failed
        tally.skipped = subjects - len(ran)
