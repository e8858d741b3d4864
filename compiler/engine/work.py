"""The two kinds of a step's work, and where each is done: in this process, in a pool of workers, or in forks."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Raw

from compiler.engine.forks import Forks
from compiler.engine.jobs import Batch, JobsFor, Task
from compiler.engine.rebuilder import Rebuilder
from compiler.engine.scheduler import Awaited, Turns
from compiler.engine.workers import Pace, Workers, are_few

R = TypeVar("R")  # a step's result


class Derivation(NamedTuple, Generic[R]):
    """Work that makes its own lookups, so that only this process or a fork can do it."""

    compute: Callable[[str], R]
    in_workers: bool

    def turns(self, workers: Workers, rebuilder: Rebuilder[R]) -> Turns:
        """Work on the subjects that must run."""
        here = partial(rebuilder.derive, compute=self.compute)
        if self.in_workers:
            there = partial(rebuilder.derive_in_worker, self.compute)
            return _here_and_then_in_forks(workers, rebuilder, here, there, rebuilder.record_reply)
        return _here(rebuilder.subjects_to_run, here)


class JobWork(NamedTuple, Generic[R]):
    """Work in two parts: `gather` makes the lookups for a job, and `task` does it."""

    gather: Callable[[str], object]
    task: Task
    keep: Callable[[str, Any], R] | None  # gives a product's result, if the task has an effect
    in_background: bool
    in_workers: bool

    def turns(self, workers: Workers, rebuilder: Rebuilder[R]) -> Turns:
        """Work on the subjects that must run."""
        if self.in_background and are_few(rebuilder.subjects_to_run):
            return self._send_jobs(workers.map_in_background, rebuilder)
        # Only this process can hand a new subject the result of one that is gone.
        if self.in_workers and workers.may_take_snapshot() and (self._has_effect or not rebuilder.can_take_over):
            return self._gather_in_forks(workers, rebuilder)
        return self._send_jobs(workers.map, rebuilder)

    @property
    def _has_effect(self) -> bool:
        return self.keep is not None

    def _send_jobs(
        self, map_jobs: Callable[[Task, list[str], JobsFor], "Iterator[Batch | Awaited]"], rebuilder: Rebuilder[R]
    ) -> Turns:
        jobs_for = partial(rebuilder.jobs, self.gather, has_effect=self._has_effect)
        for arrived in map_jobs(self.task, rebuilder.subjects_to_run, jobs_for):
            yield self._record(rebuilder, arrived) if isinstance(arrived, Batch) else arrived

    def _gather_in_forks(self, workers: Workers, rebuilder: Rebuilder[R]) -> Turns:
        def here(subjects: Iterator[str]) -> int:
            count, jobs = rebuilder.jobs(self.gather, subjects, has_effect=self._has_effect)
            return self._record(rebuilder, Batch(count, jobs, self.task.do(jobs) if jobs else {}))

        def results_of(products: Raw) -> dict[str, R]:
            return self._results(self.task.decode(products))

        there = partial(rebuilder.run_in_worker, self.gather, self.task, has_effect=self._has_effect)
        record = partial(rebuilder.record_reply, keep=results_of if self._has_effect else None)
        return _here_and_then_in_forks(workers, rebuilder, here, there, record)

    def _record(self, rebuilder: Rebuilder[R], batch: Batch) -> int:
        rebuilder.record(self._results(batch.products), {subject: job.key for subject, job in batch.jobs.items()})
        return batch.subjects

    def _results(self, products: dict[str, Any]) -> dict[str, R]:
        keep = self.keep
        return {subject: keep(subject, product) for subject, product in products.items()} if keep else products


Work = Derivation[R] | JobWork[R]


def _here(subjects: list[str], here: Callable[[Iterator[str]], int]) -> Turns:
    waiting = iter(subjects)
    while count := here(waiting):
        yield count


def _here_and_then_in_forks(
    workers: Workers,
    rebuilder: Rebuilder[R],
    here: Callable[[Iterator[str]], int],
    there: Callable[[list[str]], bytes],
    record: Callable[[list[str], bytes], None],
) -> Turns:
    """Call `here` on more and more subjects at a time, until the rest looks slow enough to call `there` in forks."""
    subjects = rebuilder.subjects_to_run
    waiting, left, size, pace = iter(subjects), len(subjects), 1, Pace()
    while left:
        if not workers.prepare_snapshot(subjects, left, pace):
            started = time.perf_counter()
            count = here(islice(waiting, size))
            pace.add(count, time.perf_counter() - started)
            left, size = left - count, min(2 * size, pace.batch_size())
            yield count
        elif workers.snapshot:  # another step's forks come first
            yield workers.snapshot
        else:
            with rebuilder.database.snapshot():
                for arrived in workers.map_on_snapshot(there, list(waiting), pace.batch_size()):
                    if isinstance(arrived, Forks):
                        yield arrived
                    else:
                        batch, reply = arrived
                        record(batch, reply)
                        yield len(batch)
            return
