"""Worker processes, started only when a batch turns out large enough to repay them."""

import gc
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, get_type_hints

from msgspec.msgpack import Decoder

from compiler.engine.aside import can_fork
from compiler.engine.hashing import encode
from compiler.errors import SettingsError, WikicError

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

I = TypeVar("I")  # noqa: E741

_SECONDS_WORTH_WORKERS = 0.4
_SECONDS_PER_BATCH = 0.05
_JOBS_TO_JUDGE_BY = 20
_MOST_WORKERS = 8  # beyond this the main process, which stores every result, is the limit


class Job(NamedTuple, Generic[I]):
    subject: str
    key: str
    inputs: I
    encoded: bytes


class Task(NamedTuple):
    work: Callable[[Any, Any], Any]
    settings: object
    deliver: Callable[[str, Any], Any] | None

    def do(self, subject: str, inputs: object) -> Any:
        product = self.work(self.settings, inputs)
        return self.deliver(subject, product) if self.deliver else product


class Pool:
    def __init__(self) -> None:
        count = os.environ.get("WIKIC_WORKERS") or str(min(os.cpu_count() or 1, _MOST_WORKERS))
        if not (count.isdecimal() and int(count)):
            raise SettingsError(f"WIKIC_WORKERS must be a number from 1 up, not `{count}`")
        self._size = int(count)
        self._executor: ProcessPoolExecutor | None = None

    def map(self, task: Task, jobs: Iterator[Job[I]], at_most: int) -> Iterator[tuple[Job[I], Any]]:
        """Does the jobs in order, here at first, and in workers once the rest looks slow enough."""
        seconds = 0.0
        for done, job in enumerate(jobs):
            started = time.perf_counter()
            product = task.do(job.subject, job.inputs)
            # The first job pays for imports, and so says nothing about the others.
            seconds += time.perf_counter() - started if done else 0
            yield job, product
            each = seconds / max(done, 1)
            if self._size > 1 and done >= _JOBS_TO_JUDGE_BY and each * (at_most - done) > _SECONDS_WORTH_WORKERS:
                yield from self._map_in_workers(task, jobs, max(1, int(_SECONDS_PER_BATCH / each)))

    def _map_in_workers(self, task: Task, jobs: Iterator[Job[I]], batch_size: int) -> Iterator[tuple[Job[I], Any]]:
        from concurrent.futures import BrokenExecutor
        from itertools import islice

        executor = self._executor = self._executor or _start(self._size)
        decode = _decoders(task.work)[1].decode
        under_way: deque[tuple[list[Job[I]], Future[list[Any]]]] = deque()
        try:
            while (batch := list(islice(jobs, batch_size))) or under_way:
                if batch:
                    sent = [(job.subject, job.encoded) for job in batch]
                    under_way.append((batch, executor.submit(_do_batch, task, sent)))
                if not batch or len(under_way) > 2 * self._size:
                    finished, future = under_way.popleft()
                    products = future.result()
                    yield from zip(finished, products if task.deliver else map(decode, products), strict=True)
        except BrokenExecutor:
            raise WikicError("a worker process died, perhaps for lack of memory; try WIKIC_WORKERS=1") from None

    def close(self) -> None:
        if self._executor is not None:
            for process in self._executor._processes.values():  # Python 3.14 names this terminate_workers
                process.terminate()
            self._executor.shutdown(cancel_futures=True)
            self._executor = None


@cache
def _decoders(work: Callable[..., Any]) -> tuple[Decoder[Any], Decoder[Any]]:
    _, inputs, product = get_type_hints(work).values()
    return Decoder(inputs), Decoder(product)


def _do_batch(task: Task, batch: list[tuple[str, bytes]]) -> list[Any]:
    inputs = _decoders(task.work)[0]
    products = [task.do(subject, inputs.decode(encoded)) for subject, encoded in batch]
    gc.collect(0)
    # Pickle is several times slower than MessagePack for a product of many small objects.
    return products if task.deliver else list(map(encode, products))


def _start(size: int) -> "ProcessPoolExecutor":
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if can_fork() else "spawn")
    return ProcessPoolExecutor(size, context, initializer=_become_worker)


def _become_worker() -> None:
    import multiprocessing
    import threading

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    gc.freeze()
    gc.disable()  # tokens are many and short-lived; one collection per batch is enough
