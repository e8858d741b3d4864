"""The one wrapper that skips, forces, counts, times and explains every step."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from msgspec.structs import replace

from compiler.engine.cache import Cache
from compiler.engine.hashing import digest, digest_bytes, encode
from compiler.engine.ledger import EVERYTHING, Fact, Ledger, Table
from compiler.engine.pool import Job, Pool
from compiler.engine.step import FORCED, PROBLEMS, RECHECK, SETTINGS, Step, Tally, Trace
from compiler.problems import Problem
from compiler.progress import Progress

S = TypeVar("S")
I = TypeVar("I")  # noqa: E741
W = TypeVar("W")
R = TypeVar("R")


class Engine:
    def __init__(self, cache: Cache, progress: Progress, forces: Callable[[str], bool]) -> None:
        self.ledger = Ledger(cache)
        self.cache = cache
        self.progress = progress
        self.forces = forces
        self.tallies: dict[str, Tally] = {}
        self.ran: dict[str, dict[str, list[Fact]]] = {}  # by step, the subjects that ran in this run and why
        self._pool = Pool()
        self._rechecks: list[str] = []
        self._tables: dict[str, Table[Any]] = {}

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
        with self._running(step, subjects, settings, redo) as (table, due, advance):
            for subject in due:
                self._record(step, table, subject, self._tracked(step, subject, compute), key="")
                advance(1)
        return table

    def run(
        self,
        step: Step[R],
        subjects: list[str],
        gather: Callable[[str], I],
        work: Callable[[S, I], R],
        *,
        settings: S,
    ) -> Table[R]:
        """A step with real work, which is done only if the gathered inputs give a new key, perhaps in a worker.

        `work` is a pure, annotated, module-level function.
        """
        return self.run_and_keep(step, subjects, gather, work, lambda _, result: result, settings=settings)

    def run_and_keep(
        self,
        step: Step[R],
        subjects: list[str],
        gather: Callable[[str], I],
        work: Callable[[S, I], W],
        keep: Callable[[str, W], R],
        *,
        settings: S,
        redo: Collection[str] = (),
    ) -> Table[R]:
        """Like `run`, for work whose product belongs elsewhere: `keep` puts it there and says what to remember."""
        with self._running(step, subjects, settings, redo) as (table, due, advance):
            identity = encode((step.name, step.version, settings))
            stale = self.ledger.stale[step.name]

            def jobs() -> Iterator[Job[I]]:
                for subject in due:
                    inputs = self._tracked(step, subject, gather)
                    encoded = encode(inputs)
                    key = digest_bytes(identity + encoded)
                    causes = stale.get(subject)
                    trace = self.trace(step.name, subject) if causes else None
                    if causes and trace and trace.key == key and (FORCED, "") not in causes:
                        del stale[subject]
                        advance(1)
                    else:
                        yield Job(subject, key, inputs, encoded)

            for job, product in self._pool.map(work, settings, jobs(), len(due)):
                self._record(step, table, job.subject, keep(job.subject, product), job.key)
                advance(1)
        return table

    def recheck(self) -> None:
        """Has the subject being derived looked at again next time: it read what no table holds, such as the clock."""
        assert self.ledger.reader is not None
        self._rechecks.append(self.ledger.reader[1])

    def trace(self, step: str, subject: str) -> Trace | None:
        return self.cache.load(f"{step}/traces", subject, Trace)

    def problems(self) -> list[Problem]:
        """Of all steps in this run, whether they ran or were skipped."""
        return [
            problem if problem.path else replace(problem, path=subject)
            for table in self._tables.values()
            for subject, problems in table.groups(PROBLEMS)[EVERYTHING].items()
            for problem in problems
        ]

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _running(
        self, step: Step[R], subjects: list[str], settings: object, redo: Collection[str]
    ) -> Iterator[tuple[Table[R], list[str], Callable[[int], None]]]:
        started = time.perf_counter()
        table = self._tables[step.name] = self.ledger.table(step.name, step.result, step.groupings)
        forced = subjects if self.forces(step.name) and step.name not in self.tallies else redo
        tally = self.tallies.setdefault(step.name, Tally())
        ran = self.ran.setdefault(step.name, {})
        due = self._due(step, table, subjects, settings, forced)
        with self.progress.track(step.name, len(due)) as advance:
            yield table, due, advance
        reported = table.groups(PROBLEMS)[EVERYTHING] if ran else {}
        tally.failed = sum(any(p.severity == "error" for p in reported[subject]) for subject in reported.keys() & ran)
        tally.ran = len(ran) - tally.failed
        tally.skipped = len(subjects) - len(ran)
        tally.seconds += time.perf_counter() - started

    def _due(
        self, step: Step[R], table: Table[R], subjects: list[str], settings: object, forced: Iterable[str]
    ) -> list[str]:
        """Drops the results of subjects that are gone, and lists those that are new or stale."""
        self.ledger.settle()
        stale = self.ledger.stale.setdefault(step.name, {})
        known = table.keys()
        current = digest(step.version, settings)
        if self.cache.load("settings", step.name, str) != current:
            for subject in known:
                self.ledger.mark_stale((step.name, subject), (SETTINGS, step.name))
            self.cache.store("settings", step.name, current)
        for subject in forced:
            stale[subject] = [(FORCED, "")]
        if stale or known != subjects:
            wanted = set(subjects)
            for subject in set(known) - wanted:
                self.cache.put(f"{step.name}/traces", subject, None)
                table.put(subject, None)
            for subject in stale.keys() - wanted:
                del stale[subject]
            stale.update((subject, []) for subject in wanted.difference(known))
        return sorted(stale)

    def _tracked(self, step: Step[R], subject: str, function: Callable[[str], I]) -> I:
        self.ledger.reader = (step.name, subject)
        try:
            return function(subject)
        finally:
            self.ledger.reader = None

    def _record(self, step: Step[R], table: Table[R], subject: str, result: R, key: str) -> None:
        self.ledger.changing += 1
        causes = self.ledger.stale[step.name].pop(subject)
        self.ran[step.name].setdefault(subject, causes)
        table.put(subject, result)
        if key or (causes and causes != [(RECHECK, "")]):
            self.cache.put(f"{step.name}/traces", subject, encode(Trace(key, causes)))
        if self._rechecks:
            self._rechecks.clear()
            self.ledger.mark_stale((step.name, subject), (RECHECK, ""))
        self.ledger.changing -= 1
