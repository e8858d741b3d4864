"""Worker processes, which start only when a step turns out to be large enough to repay them.

A worker does one of two things. It calls a pure function on inputs that the main process has gathered, or it is a fork
that makes a step's own lookups, in the snapshot of the database that it has inherited.
"""

import gc
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_type_hints

from msgspec import Raw
from msgspec.msgpack import Decoder

from compiler.engine.forks import (
    MOST_CALLS,
    ForkedCall,
    Forks,
    become_worker,
    can_fork,
    interrupts_held,
    release_free_memory,
    worker_died,
)
from compiler.engine.hashing import encode
from compiler.errors import SettingsError

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

T = TypeVar("T")

_SECONDS_WORTH_STARTING = 0.2
_SECONDS_WORTH_SENDING = 0.1  # once the workers have started, or if they can be forked
_SECONDS_WORTH_A_SNAPSHOT = 0.12  # which costs a commit, and new workers
_SECONDS_WORTH_A_SNAPSHOT_FOR_FEW = 1.0  # since one subject says little of the next
_SECONDS_TO_RECORD = 0.000_02  # one subject's result, which the main process must do wherever that is made
_SECONDS_TO_MEASURE = 0.01
_SECONDS_PER_BATCH = 0.04
_MOST_PER_BATCH = 250
_BATCHES_AHEAD = 3  # for each worker, so that none is idle while another step has its turn
_MOST_WORKERS = 8  # beyond this the main process, which stores every result, is the limit
_MOST_IN_BACKGROUND = 16  # subjects


class Job(NamedTuple):
    """The encoded inputs of one subject's work, and their fingerprint."""

    key: str
    inputs: bytes


Jobs = dict[str, Job]  # by subject
JobsFor = Callable[[Iterator[str]], tuple[int, Jobs]]  # takes some of the subjects, and says how many


class Task(NamedTuple):
    """All that a worker needs to do a step's jobs. It must be possible to pickle."""

    work: Callable[[Any, Any], Any]
    settings: object
    send: Callable[[dict[str, Any]], dict[str, Any]]  # gets a batch's products in the process that made them
    sent: type[Any]  # the type of what `send` returns for each subject

    def decode(self, reply: bytes | Raw) -> dict[str, Any]:
        """Return what `do` returned in another process."""
        products: dict[str, Any] = Decoder(GenericAlias(dict, (str, self.sent))).decode(reply)
        return products

    def do(self, jobs: Jobs) -> dict[str, Any]:
        """Do the jobs in this process, and return what `send` makes of their products."""
        decode = _decoder_of_inputs(self.work).decode
        return self.send({subject: self.work(self.settings, decode(job.inputs)) for subject, job in jobs.items()})


@cache
def _decoder_of_inputs(work: Callable[[Any, Any], Any]) -> "Decoder[Any]":
    _, inputs, _ = get_type_hints(work).values()
    return Decoder(inputs)


class Batch(NamedTuple):
    """Some subjects whose work is done."""

    subjects: int  # including those that needed no job
    jobs: Jobs
    products: dict[str, Any]


class Pace:
    """Measures how long a step takes for each subject."""

    def __init__(self) -> None:
        self._seconds, self._subjects, self._is_warm = 0.0, 0, False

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


class Pool:
    """The workers of one run. Where a method would have to wait for them, it yields the future instead."""

    def __init__(self) -> None:
        count = os.environ.get("WIKIC_WORKERS") or str(min(os.cpu_count() or 1, _MOST_WORKERS))
        if not (count.isdecimal() and int(count)):
            raise SettingsError(f"WIKIC_WORKERS must be a number from 1 up, not `{count}`")
        self._size = int(count)
        self._executor: ProcessPoolExecutor | None = None
        self._calls: list[ForkedCall] = []
        self.snapshot: Forks | None = None  # one at a time, since they take all cores and much memory
        self._can_fork = True  # as far as is known

    def map(self, task: Task, subjects: list[str], jobs_for: JobsFor) -> "Iterator[Batch | Future[bytes]]":
        """Do the subjects' jobs in this process at first, and in workers once the rest looks slow enough."""
        waiting, left, size, pace = iter(subjects), len(subjects), 1, Pace()
        while left:
            worth = _SECONDS_WORTH_SENDING if self._executor or can_fork() else _SECONDS_WORTH_STARTING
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
        elif self._executor:
            yield from self._map_in_workers(task, next_jobs)
        else:
            for count, jobs in iter(next_jobs, (0, {})):
                call = self.fork(partial(_encoded_products, task, jobs), worth_a_fork=bool(jobs))
                if call.forks:
                    yield call.forks
                yield Batch(count, jobs, task.decode(call.result()))

    def fork(self, function: Callable[[], bytes], *, worth_a_fork: bool) -> ForkedCall:
        """Start a function that has no effect on another core, if there is one. `close` ends it."""
        self._calls.append(ForkedCall(function, worth_a_fork=worth_a_fork and self._size > 1))
        return self._calls[-1]

    def may_take_snapshot(self) -> bool:
        """Return whether workers can be forked, as far as can be told without stopping the present ones."""
        return self._size > 1 and self._can_fork and (self._executor is not None or can_fork())

    def prepare_snapshot(self, subjects: list[str], left: int, pace: Pace) -> bool:
        """Return whether a step with this many of its subjects left should go on with `map_on_snapshot`.

        If it may, the present workers finish their batches and stop, since their threads would make a fork unsafe.
        """
        worth = _SECONDS_WORTH_A_SNAPSHOT_FOR_FEW if are_few(subjects) else _SECONDS_WORTH_A_SNAPSHOT
        if pace.seconds_for(left) <= worth + left * _SECONDS_TO_RECORD or not self.may_take_snapshot():
            return False
        self._stop(cancel=False)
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
        self._stop(cancel=True)
        if self.snapshot:
            self.snapshot.close()
            self.snapshot = None
        while self._calls:
            self._calls.pop().close()

    def _map_in_workers(
        self, task: Task, next_jobs: Callable[[], tuple[int, Jobs]]
    ) -> "Iterator[Batch | Future[bytes]]":
        calls = (((count, jobs), partial(_do_batch, task, jobs)) for count, jobs in iter(next_jobs, (0, {})))
        for arrived in self._call_in_order(calls):
            if isinstance(arrived, tuple):
                (count, jobs), reply = arrived
                yield Batch(count, jobs, task.decode(reply))
            else:
                yield arrived

    def _call_in_order(
        self, calls: Iterator[tuple[T, Callable[[], bytes]]]
    ) -> "Iterator[tuple[T, bytes] | Future[bytes]]":
        """Keep a few labelled calls under way for each worker, and yield each label with its reply."""
        from concurrent.futures import BrokenExecutor

        sent: deque[tuple[T, Future[bytes]]] = deque()
        try:
            while True:
                for label, call in islice(calls, _BATCHES_AHEAD * self._size - len(sent)):
                    executor = self._executor or self._start()
                    with interrupts_held():
                        sent.append((label, executor.submit(call)))
                if not sent:
                    return
                yield sent[0][1]
                while sent and sent[0][1].done():
                    label, future = sent.popleft()
                    yield label, future.result()
        except BrokenExecutor:
            raise worker_died() from None

    def _start(self) -> "ProcessPoolExecutor":
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        self._can_fork = can_fork()
        context = multiprocessing.get_context("fork" if self._can_fork else "spawn")
        self._executor = ProcessPoolExecutor(self._size, context, initializer=_join_pool)
        return self._executor

    def _stop(self, *, cancel: bool) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=cancel)
            self._executor = None


def _encoded_products(task: Task, jobs: Jobs) -> bytes:
    # Pickle is several times slower than MessagePack for products of many small objects.
    return encode(task.do(jobs))


def are_few(subjects: list[str]) -> bool:
    """Return whether a step has too few subjects to measure its pace."""
    return 0 < len(subjects) <= _MOST_IN_BACKGROUND


def _join_pool() -> None:
    import multiprocessing

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    become_worker()
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _do_batch(task: Task, jobs: Jobs) -> bytes:
    products = _encoded_products(task, jobs)
    gc.collect(0)
    return products
