"""Worker processes, which start only when a step turns out to be large enough to repay them.

A worker does one of two things. It calls a pure function on inputs that the main process has gathered, or it is a fork
that makes a step's own lookups, in the snapshot of the database that it has inherited.
"""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from compiler.engine.forks import MOST_CALLS, ForkedCall, Forks, can_fork, release_free_memory
from compiler.engine.jobs import Batch, Jobs, JobsFor, Task
from compiler.engine.process_pool import ProcessPool
from compiler.errors import SettingsError

if TYPE_CHECKING:
    from concurrent.futures import Future

_SECONDS_WORTH_STARTING = 0.2
_SECONDS_WORTH_SENDING = 0.1  # once the workers have started, or if they can be forked
_SECONDS_WORTH_A_SNAPSHOT = 0.12  # which costs a commit, and new workers
_SECONDS_WORTH_A_SNAPSHOT_FOR_FEW = 1.0  # since one subject says little of the next
_SECONDS_TO_RECORD = 0.000_02  # one subject's result, which the main process must do wherever that is made
_SECONDS_TO_MEASURE = 0.01
_SECONDS_PER_BATCH = 0.04
_MOST_PER_BATCH = 250
_MOST_WORKERS = 8  # beyond this the main process, which stores every result, is the limit
_MOST_IN_BACKGROUND = 16  # subjects


class Pace:
    """Measures how long a step takes for each subject. An estimate counts as one measurement."""

    def __init__(self, estimate: float = 0) -> None:
        self._seconds, self._subjects, self._is_warm = estimate, 1 if estimate else 0, False

    def add(self, subjects: int, seconds: float) -> None:
        """Count a batch, unless it is the first, which pays for imports and so says nothing about the others."""
        if self._is_warm:
            self._seconds += seconds
            self._subjects += subjects
        elif subjects:
            self._is_warm = True

    def seconds_for(self, subjects: int) -> float:
        """Return how long this many subjects will take, or 0 if too little has been measured to tell."""
        return subjects * self._each() if self._seconds > _SECONDS_TO_MEASURE else 0

    def batch_size(self) -> int:
        """Return how many subjects make a batch that repays sending it."""
        return max(1, int(_SECONDS_PER_BATCH / max(self._each(), _SECONDS_PER_BATCH / _MOST_PER_BATCH)))

    def _each(self) -> float:
        return self._seconds / max(self._subjects, 1)


class Workers:
    """The workers of one run. Where a method would have to wait for them, it yields the future instead."""

    def __init__(self) -> None:
        count = os.environ.get("WIKIC_WORKERS") or str(min(os.cpu_count() or 1, _MOST_WORKERS))
        if not (count.isdecimal() and int(count)):
            raise SettingsError(f"WIKIC_WORKERS must be a number from 1 up, not `{count}`")
        self._size = int(count)
        self._processes = ProcessPool(self._size)
        self._calls: list[ForkedCall] = []
        self.snapshot: Forks | None = None  # one at a time, since they take all cores and much memory
        self._can_fork = True  # until a thread turns out to be there that is not the workers'

    def map(self, task: Task, subjects: list[str], jobs_for: JobsFor) -> "Iterator[Batch | Future[bytes]]":
        """Do the subjects' jobs in this process at first, and in workers once the rest looks slow enough."""
        waiting, left, size, pace = iter(subjects), len(subjects), 1, Pace(task.seconds_each)
        while left:
            worth = _SECONDS_WORTH_SENDING if self._processes.is_running or can_fork() else _SECONDS_WORTH_STARTING
            if self._size > 1 and not self.snapshot and pace.seconds_for(left) > worth:
                yield from self._map_in_workers(task, lambda: jobs_for(islice(waiting, pace.batch_size())))
                return
            count, jobs = jobs_for(islice(waiting, size))
            started = time.perf_counter()
            products = task.do(jobs) if jobs else {}
            pace.add(len(jobs), time.perf_counter() - started)
            yield Batch(count, jobs, products)
            left, size = left - count, min(2 * size, pace.batch_size())

    def map_in_background(
        self, task: Task, subjects: list[str], jobs_for: JobsFor
    ) -> "Iterator[Batch | Future[bytes] | Forks]":
        """Leave a few jobs to another process, since this one has other work.

        If no workers are running, one fork takes the jobs, which starts in a fraction of their time.
        """
        next_jobs = partial(jobs_for, iter(subjects))
        if self._size == 1:
            yield from self.map(task, subjects, jobs_for)
        elif self._processes.is_running:
            yield from self._map_in_workers(task, next_jobs)
        else:
            for count, jobs in iter(next_jobs, (0, {})):
                call = self.fork(partial(task.do_for_reply, jobs), worth_a_fork=bool(jobs))
                if call.forks:
                    yield call.forks
                yield Batch(count, jobs, task.decode(call.result()))

    def fork(self, function: Callable[[], bytes], *, worth_a_fork: bool) -> ForkedCall:
        """Start a function that has no effect on another core, if there is one. `close` ends it."""
        self._calls.append(ForkedCall(function, worth_a_fork=worth_a_fork and self._size > 1))
        return self._calls[-1]

    def may_take_snapshot(self) -> bool:
        """Return whether workers can be forked, as far as can be told without stopping the present ones."""
        is_safe = self._processes.is_forked if self._processes.is_running else can_fork()
        return self._size > 1 and self._can_fork and is_safe

    def prepare_snapshot(self, subjects: list[str], left: int, pace: Pace) -> bool:
        """Return whether a step with this many of its subjects left should go on with `map_on_snapshot`.

        If it may, the present workers finish their batches and stop, since their threads would make a fork unsafe.
        """
        worth = _SECONDS_WORTH_A_SNAPSHOT_FOR_FEW if are_few(subjects) else _SECONDS_WORTH_A_SNAPSHOT
        if pace.seconds_for(left) <= worth + left * _SECONDS_TO_RECORD or not self.may_take_snapshot():
            return False
        self._processes.stop(cancel=False)
        self._can_fork = can_fork()
        return self._can_fork

    def map_on_snapshot(
        self, function: Callable[[list[str]], bytes], subjects: list[str], batch_size: int
    ) -> Iterator[tuple[list[str], bytes] | Forks]:
        """Call a function on batches of subjects in new forks, and yield each batch with its reply."""
        size = max(batch_size, len(subjects) // MOST_CALLS + 1)
        batches = [subjects[start : start + size] for start in range(0, len(subjects), size)]
        release_free_memory()
        self.snapshot = forks = Forks([partial(function, batch) for batch in batches], self._size)
        for batch in batches:
            if not forks.done():
                yield forks
            yield batch, forks.result()
        forks.close()
        self.snapshot = None

    def close(self) -> None:
        """Let the workers end their batches, since one that was killed while it replied would be awaited forever."""
        self._processes.stop(cancel=True)
        if self.snapshot:
            self.snapshot.close()
            self.snapshot = None
        while self._calls:
            self._calls.pop().close()

    def _map_in_workers(
        self, task: Task, next_jobs: Callable[[], tuple[int, Jobs]]
    ) -> "Iterator[Batch | Future[bytes]]":
        calls = (((count, jobs), partial(task.do_for_reply, jobs)) for count, jobs in iter(next_jobs, (0, {})))
        for arrived in self._processes.call_in_order(calls):
            if isinstance(arrived, tuple):
                (count, jobs), reply = arrived
                yield Batch(count, jobs, task.decode(reply))
            else:
                yield arrived


def are_few(subjects: list[str]) -> bool:
    """Return whether a step has too few subjects to measure its pace."""
    return 0 < len(subjects) <= _MOST_IN_BACKGROUND
