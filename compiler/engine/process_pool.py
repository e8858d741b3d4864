"""Workers that are sent their calls, and so serve where a fork is unsafe too."""

import gc
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from compiler.engine.forks import become_worker, can_fork, interrupts_held, worker_died

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

T = TypeVar("T")

_CALLS_AHEAD = 3  # for each worker, so that none is idle while another step has its turn


class ProcessPool:
    """Starts its processes at the first call, and again at the first after `stop`."""

    def __init__(self, size: int) -> None:
        self.is_forked = False  # or else its processes were spawned
        self._size = size
        self._executor: ProcessPoolExecutor | None = None

    @property
    def is_running(self) -> bool:
        """Return whether the processes have started, and with them some threads of this one."""
        return self._executor is not None

    def call_in_order(
        self, calls: Iterator[tuple[T, Callable[[], bytes]]]
    ) -> "Iterator[tuple[T, bytes] | Future[bytes]]":
        """Keep a few labelled calls under way for each worker, and yield each label with its reply.

        Where this would have to wait, it yields the future instead.
        """
        from concurrent.futures import BrokenExecutor

        sent: deque[tuple[T, Future[bytes]]] = deque()
        try:
            while True:
                for label, call in islice(calls, _CALLS_AHEAD * self._size - len(sent)):
                    executor = self._executor or self._start()
                    with interrupts_held():
                        sent.append((label, executor.submit(_call_and_collect, call)))
                if not sent:
                    return
                yield sent[0][1]
                while sent and sent[0][1].done():
                    label, future = sent.popleft()
                    yield label, future.result()
        except BrokenExecutor:
            raise worker_died() from None

    def stop(self, *, cancel: bool) -> None:
        """End the processes once they have replied. With `cancel`, the calls that none has begun are dropped."""
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=cancel)
            self._executor = None

    def _start(self) -> "ProcessPoolExecutor":
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        self.is_forked = can_fork()
        context = multiprocessing.get_context("fork" if self.is_forked else "spawn")
        self._executor = ProcessPoolExecutor(self._size, context, initializer=_join_pool)
        return self._executor


def _join_pool() -> None:
    import multiprocessing

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    become_worker()
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _call_and_collect(call: Callable[[], bytes]) -> bytes:
    reply = call()
    gc.collect(0)
    return reply
