"""The one wrapper that skips, forces, counts, times and explains every step."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from compiler.engine.cache import Cache
from compiler.engine.hashing import digest, digest_bytes, encode
from compiler.engine.ledger import EVERYTHING, Causes, Ledger, Table, Trace, read_trace
from compiler.engine.pool import Job, Pool, Task
from compiler.engine.step import FORCED, PROBLEMS, RECHECK, SETTINGS, Step, Tally
from compiler.problems import Problem
from compiler.progress import Progress

S = TypeVar("S")
I = TypeVar("I")  # noqa: E741
W = TypeVar("W")
D = TypeVar("D")
R = TypeVar("R")

_SECONDS_WORTH_SAVING = 5.0
_SUBJECTS_WORTH_FLUSHING = 1000  # to keep memory down


class Engine:
    def __init__(self, cache: Cache, progress: Progress, forces: Callable[[str], bool]) -> None:
        self.ledger = Ledger(cache)
        self.cache = cache
        self.progress = progress
        self.forces = forces
        self.tallies: dict[str, Tally] = {}
        self.ran: dict[str, dict[str, Causes]] = {}  # by step, the subjects that ran in this run and why
        self.step_tables: dict[str, Table[Any]] = {}  # in the order of running
        self._changed_settings: list[str] = []
        self._pool = Pool()
        self._rechecks: list[str] = []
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
        return self.run_for_effect(step, subjects, gather, work, None, lambda _, result: result, settings)

    def run_for_effect(
        self,
        step: Step[R],
        subjects: list[str],
        gather: Callable[[str], I],
        work: Callable[[S, I], W],
        deliver: Callable[[str, W], D] | None,
        keep: Callable[[str, D], R],
        settings: S,
        redo: Collection[str] = (),
    ) -> Table[R]:
        """Like `run`, for work whose product belongs elsewhere.

        `deliver` gets it in the process that made it, and `keep` gets here what is left, and says what to remember.
        """
        with self._running(step, subjects, settings, redo) as (table, due, advance):
            identity = encode((step.name, step.version, settings))
            stale = self.ledger.stale[step.name]

            def jobs() -> Iterator[Job[I]]:
                for subject in due:
                    inputs = self._tracked(step, subject, gather)
                    encoded = encode(inputs)
                    key = digest_bytes(identity + encoded)
                    causes = stale.get(subject)
                    trace = read_trace(self.cache, step.name, subject) if causes else None
                    if causes and trace and trace.key == key and (FORCED, "") not in causes:
                        del stale[subject]
                        advance(1)
                    else:
                        yield Job(subject, key, inputs, encoded)

            for job, product in self._pool.map(Task(work, settings, deliver), jobs(), len(due)):
                self._record(step, table, job.subject, keep(job.subject, product), job.key)
                advance(1)
        return table

    def recheck(self) -> None:
        """Has the subject being derived looked at again next time: it read what no table holds, such as the clock."""
        assert self.ledger.reader is not None
        self._rechecks.append(self.ledger.reader[1])

    def note_settings(self, digests: dict[str, str]) -> None:
        """By each key's name in wikic.toml, so that a step that reruns for its settings can say which changed."""
        before = self.cache.load("ledger", "settings", dict[str, str]) or {}
        self._changed_settings = sorted({name for name, _ in before.items() ^ digests.items()})
        self.cache.store("ledger", "settings", digests)

    def problems(self) -> list[Problem]:
        """Of all steps in this run, whether they ran or were skipped."""
        found: list[Problem] = []
        for table in self.step_tables.values():
            for problems in table.groups(PROBLEMS)[EVERYTHING].values():
                found += problems
        return found

    def close(self) -> None:
        self.ledger.changing.close()
        self._pool.close()

    @contextmanager
    def _running(
        self, step: Step[R], subjects: list[str], settings: object, redo: Collection[str]
    ) -> Iterator[tuple[Table[R], list[str], Callable[[int], None]]]:
        started = time.perf_counter()
        table = self.step_tables[step.name] = self.ledger.table(step.name, step.result, step.groupings)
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
        if time.perf_counter() - started > _SECONDS_WORTH_SAVING:
            self.ledger.commit()
        elif len(due) > _SUBJECTS_WORTH_FLUSHING:
            self.ledger.flush()
        tally.seconds += time.perf_counter() - started

    def _due(
        self, step: Step[R], table: Table[R], subjects: list[str], settings: object, forced: Iterable[str]
    ) -> list[str]:
        """Drops the results of subjects that are gone, and lists those that are new or stale."""
        self.ledger.settle()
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
        for subject in gone:
            self.ledger.put_trace(step.name, subject, None)
            table.put(subject, None)
        stale.update(dict.fromkeys(new, ()))
        for subject in set(stale).difference(subjects) if stale else ():
            del stale[subject]
        return sorted(stale)

    def _tracked(self, step: Step[R], subject: str, function: Callable[[str], I]) -> I:
        self.ledger.reader = (step.name, subject)
        try:
            return function(subject)
        finally:
            self.ledger.reader = None

    def _record(self, step: Step[R], table: Table[R], subject: str, result: R, key: str) -> None:
        with self.ledger.changing:
            # A paid step runs again once its answer is in, but the first cause is the one to tell.
            causes = self.ran[step.name].setdefault(subject, self.ledger.stale[step.name].pop(subject))
            table.put(subject, result)
            if key or (causes and causes != ((RECHECK, ""),)):
                self.ledger.put_trace(step.name, subject, Trace(key, causes))
            if self._rechecks:
                self._rechecks.clear()
                self.ledger.mark_stale((step.name, subject), (RECHECK, ""))
