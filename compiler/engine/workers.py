"""Worker processes, which start only when a step turns out to be large enough to repay them.

A worker does one of two things. It calls a pure function on inputs that the main process has gathered, or it runs a
step's own lookups against the snapshot of the database that it was forked with.
"""

import gc
import os
import select
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_type_hints

from msgspec.msgpack import Decoder

from compiler.engine.hashing import encode
from compiler.errors import SettingsError, WikicError

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

T = TypeVar("T")

_SECONDS_WORTH_STARTING = 0.2
_SECONDS_WORTH_SENDING = 0.1  # once the workers have started, or if they can be forked
_SECONDS_WORTH_A_SNAPSHOT = 0.5  # which costs a commit, and new workers
_SECONDS_TO_MEASURE = 0.01
_SECONDS_PER_BATCH = 0.04
_MOST_PER_BATCH = 250
_BATCHES_AHEAD = 3  # for each worker, so that none is idle while another step has its turn
_MOST_WORKERS = 8  # beyond this the main process, which stores every result, is the limit
_MOST_IN_BACKGROUND = 16  # subjects; with more, a step has enough of them to measure its pace
_NICENESS = 5  # the main process feeds them all, and so must never wait for a core


class Job(NamedTuple):
    """The encoded inputs of one subject's work, and their fingerprint."""

    key: str
    inputs: bytes


Jobs = dict[str, Job]  # by subject
JobsFor = Callable[[Iterator[str]], tuple[int, Jobs]]  # takes some of the subjects, and says how many
Reading = Callable[[list[str]], bytes]  # runs a step on some subjects, and encodes its results and dependencies


class Task(NamedTuple):
    """All that a worker needs to do a step's jobs. It must be possible to pickle."""

    work: Callable[[Any, Any], Any]
    settings: object
    send: Callable[[dict[str, Any]], dict[str, Any]]  # gets a batch's products in the process that made them
    sent: type[Any]  # the type of what `send` returns for each subject

    def decode(self, reply: bytes) -> dict[str, Any]:
        """Return what `do` returned in another process."""
        products: dict[str, Any] = Decoder(GenericAlias(dict, (str, self.sent))).decode(reply)
        return products

    def do(self, jobs: Jobs) -> dict[str, Any]:
        """Do the jobs in this process, and return what `send` makes of their products."""
        _, inputs, _ = get_type_hints(self.work).values()
        decode = Decoder(inputs).decode
        return self.send({subject: self.work(self.settings, decode(job.inputs)) for subject, job in jobs.items()})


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
        self._forks: list[ForkedCall] = []
        self._can_fork = True  # as far as is known

    def map(self, task: Task, subjects: list[str], jobs_for: JobsFor) -> "Iterator[Batch | Future[bytes]]":
        """Do the subjects' jobs in this process at first, and in workers once the rest looks slow enough."""
        waiting, left, size, pace = iter(subjects), len(subjects), 1, Pace()
        while left:
            worth = _SECONDS_WORTH_SENDING if self._executor or can_fork() else _SECONDS_WORTH_STARTING
            if self._size > 1 and pace.seconds_for(left) > worth:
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
    ) -> "Iterator[Batch | Future[bytes] | ForkedCall]":
        """Do as `map` does, but leave even a few jobs to another process, since this one has other work.

        If no workers are running, one fork takes the jobs, which starts in a fraction of their time.
        """
        next_jobs = partial(jobs_for, iter(subjects))
        if self._size == 1 or not 0 < len(subjects) <= _MOST_IN_BACKGROUND:
            yield from self.map(task, subjects, jobs_for)
        elif self._executor:
            yield from self._map_in_workers(task, next_jobs)
        else:
            for count, jobs in iter(next_jobs, (0, {})):
                call = self.fork(partial(_encoded_products, task, jobs), worth_a_fork=bool(jobs))
                yield call
                yield Batch(count, jobs, task.decode(call.result()))

    def fork(self, function: Callable[[], bytes], *, worth_a_fork: bool) -> "ForkedCall":
        """Start a function that has no effect on another core, if there is one. `close` ends it."""
        self._forks.append(ForkedCall(function, worth_a_fork=worth_a_fork and self._size > 1))
        return self._forks[-1]

    def prepare_snapshot(self, seconds_left: float) -> bool:
        """Return whether a step with this much left to do should go on with `map_on_snapshot`.

        If it may, the present workers finish their batches and stop, since their threads would make a fork unsafe.
        """
        if self._size == 1 or not self._can_fork or seconds_left <= _SECONDS_WORTH_A_SNAPSHOT:
            return False
        self._stop(cancel=False)
        self._can_fork = can_fork()
        return self._can_fork

    def map_on_snapshot(
        self, reading: Reading, subjects: Iterator[str], batch_size: int
    ) -> "Iterator[bytes | Future[bytes]]":
        """Fork new workers, which inherit `reading` and all that it refers to, and yield its replies in order."""
        self._start(reading)
        batches = iter(lambda: list(islice(subjects, batch_size)), [])
        for arrived in self._call_in_order((None, partial(_read_batch, batch)) for batch in batches):
            yield arrived[1] if isinstance(arrived, tuple) else arrived

    def close(self) -> None:
        """Let the workers end their batches, since one that was killed while it replied would be awaited forever."""
        self._stop(cancel=True)
        for call in self._forks:
            call.close()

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
                    executor = self._executor or self._start(None)
                    with _interrupts_held():
                        sent.append((label, executor.submit(call)))
                if not sent:
                    return
                yield sent[0][1]
                while sent and sent[0][1].done():
                    label, future = sent.popleft()
                    yield label, future.result()
        except BrokenExecutor:
            causes = 'for lack of memory, or in a script without `if __name__ == "__main__"`'
            raise WikicError(f"a worker process died, perhaps {causes}; try WIKIC_WORKERS=1") from None

    def _start(self, reading: Reading | None) -> "ProcessPoolExecutor":
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        self._can_fork = reading is not None or can_fork()
        context = multiprocessing.get_context("fork" if self._can_fork else "spawn")
        self._executor = ProcessPoolExecutor(self._size, context, initializer=_become_worker, initargs=(reading,))
        return self._executor

    def _stop(self, *, cancel: bool) -> None:
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=cancel)
            self._executor = None


def _encoded_products(task: Task, jobs: Jobs) -> bytes:
    # Pickle is several times slower than MessagePack for products of many small objects.
    return encode(task.do(jobs))


def can_fork() -> bool:
    """Return whether forking is safe, which it is only on Linux and in a process with one thread."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Block Ctrl-C. Submitting a call may start a worker, which must not meet it before it has learnt to ignore it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


# The rest runs in a worker, and only there is this ever set.
_inherited_reading: Reading | None = None


def _become_worker(reading: Reading | None) -> None:
    import multiprocessing

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    global _inherited_reading
    _inherited_reading = reading
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    gc.freeze()
    gc.disable()  # a batch makes many short-lived objects, and one collection at its end is enough


def _do_batch(task: Task, jobs: Jobs) -> bytes:
    products = _encoded_products(task, jobs)
    gc.collect(0)
    return products


def _read_batch(subjects: list[str]) -> bytes:
    assert _inherited_reading is not None
    reply = _inherited_reading(subjects)
    gc.collect(0)
    return reply


class ForkedCall:
    """Starts a function that has no effect in a fork. Where there is none, or it fails, `result` calls it here."""

    def __init__(self, function: Callable[[], bytes], *, worth_a_fork: bool) -> None:
        self._function = function
        self._child = self._pipe = 0
        if sys.platform != "win32" and worth_a_fork and can_fork():
            self._pipe, writing = os.pipe()
            self._child = os.fork()
            if not self._child:
                self._work(writing)
            os.close(writing)

    def done(self) -> bool:
        """Return whether `result` would not have to wait for the fork."""
        if sys.platform == "win32" or not self._child:
            return True
        poll = select.poll()
        poll.register(self._pipe)
        return bool(poll.poll(0))

    def result(self) -> bytes:
        """Wait for what the function returns."""
        if self._child:
            with open(self._pipe, "rb", closefd=False) as pipe:
                data = pipe.read()
            if self._reap() == 0:
                return data
        return self._function()

    def close(self) -> None:
        """End the fork, if its result was never asked for."""
        if sys.platform != "win32" and self._child:
            os.kill(self._child, signal.SIGKILL)
            self._reap()

    def _work(self, writing: int) -> None:
        try:
            os.close(self._pipe)
            with open(writing, "wb") as pipe:
                pipe.write(self._function())
            os._exit(0)
        finally:
            os._exit(1)

    def _reap(self) -> int:
        child, self._child = self._child, 0
        os.close(self._pipe)
        return os.waitpid(child, 0)[1]
