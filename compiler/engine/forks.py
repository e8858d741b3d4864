"""Forks, which inherit all that this process has in memory, and so need to be sent nothing."""

import gc
import os
import pickle
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

from compiler.engine.change_guard import INTERRUPTS
from compiler.errors import WikicError, describe

MOST_CALLS = 2048  # as many numbers as any pipe holds

_NUMBER_BYTES, _SIZE_BYTES = 2, 8
_CLOSED = -1  # in place of a pipe
_PIPE_BYTES = 1 << 20  # so that a fork seldom waits for its reply to be read
_NICENESS = 5  # the main process takes all replies, and so must never wait for a core


def can_fork() -> bool:
    """Return whether forking is safe, which it is only on Linux and in a process with one thread."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Block Ctrl-C and SIGTERM, which a new worker must not meet while it has the main process's handlers."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def become_worker() -> None:
    """Leave Ctrl-C to the main process, give way to it, and collect garbage only when asked."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, INTERRUPTS)
        os.nice(_NICENESS)
    gc.freeze()
    gc.disable()  # a batch makes many short-lived objects, and one collection at its end is enough


def release_free_memory() -> None:
    """Give back to the system what this process has freed, or each fork that used it would need a copy."""
    import ctypes

    with suppress(AttributeError):  # only GNU's C library keeps it, and has this function
        ctypes.CDLL(None).malloc_trim(0)


def worker_died() -> WikicError:
    """Return the error for a worker that ended without a reply."""
    causes = 'for lack of memory, or in a script without `if __name__ == "__main__"`'
    return WikicError(f"a worker process died, perhaps {causes}; try WIKIC_WORKERS=1")


class Forks:
    """Makes some calls in forks, each of which takes the next call when it is free. Only use this if `can_fork`.

    The forks take the calls' numbers from one pipe. Each replies through a pipe of its own, with the call's number, the
    reply's size and the pickled reply.
    """

    def __init__(self, calls: Sequence[Callable[[], bytes]], processes: int) -> None:
        self._children: dict[int, int] = {}  # the id of each process, by the pipe that it replies through
        self._replies: dict[int, bytes | Exception] = {}  # by the number of their call
        self._next = 0
        self._numbers, writing = os.pipe()  # of the calls that no fork has taken yet
        os.write(writing, b"".join(number.to_bytes(_NUMBER_BYTES) for number in range(len(calls))))
        os.close(writing)
        try:
            with interrupts_held():
                for _ in range(min(processes, len(calls))):
                    self._fork(calls)
        except BaseException:  # no caller has this object yet
            self.close()
            raise

    def done(self) -> bool:
        """Return whether `result` would not have to wait."""
        while self._next not in self._replies and (ready := ready_pipes([self], seconds=0)):
            self._receive(ready[0])
        return self._next in self._replies or not self._children

    def result(self) -> bytes:
        """Wait for the next call in order, and return what it returned or raise what it raised."""
        while self._next not in self._replies:
            if not self._children:
                raise worker_died()
            self._receive(ready_pipes([self], seconds=None)[0])
        reply = self._replies.pop(self._next)
        self._next += 1
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self, *, kill: bool = False) -> None:
        """End the forks. Unless they are killed, each first finishes its call, which may be writing a file."""
        numbers, self._numbers = self._numbers, _CLOSED
        if numbers != _CLOSED:
            os.read(numbers, MOST_CALLS * _NUMBER_BYTES)  # leaves no call to be taken
            os.close(numbers)
        for pipe, child in list(self._children.items()):
            if kill:
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGTERM)
            while os.read(pipe, _PIPE_BYTES):
                pass
            self._reap(pipe)

    def _fork(self, calls: Sequence[Callable[[], bytes]]) -> None:
        if sys.platform != "linux":
            raise NotImplementedError
        import fcntl

        reading, writing = os.pipe()
        with suppress(OSError):  # a user's pipes have a limit in all
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        try:
            if not (child := os.fork()):
                self._work(calls, writing, [reading, *self._children])
            self._children[reading] = child
        except OSError:
            os.close(reading)
            raise
        finally:
            os.close(writing)

    def _work(self, calls: Sequence[Callable[[], bytes]], writing: int, unused: list[int]) -> NoReturn:
        try:
            for pipe in unused:  # so that a reply fails, and ends this fork, if the main process is gone
                os.close(pipe)
            become_worker()
            with open(writing, "wb") as replies:
                while number := os.read(self._numbers, _NUMBER_BYTES):
                    reply = _reply_to(calls[int.from_bytes(number)])
                    replies.writelines([number, len(reply).to_bytes(_SIZE_BYTES), reply])
                    replies.flush()
                    gc.collect(0)
            os._exit(0)
        finally:
            os._exit(1)

    def _receive(self, pipe: int) -> None:
        head = _read(pipe, _NUMBER_BYTES + _SIZE_BYTES)
        size = int.from_bytes(head[_NUMBER_BYTES:])
        if size and len(reply := _read(pipe, size)) == size:
            self._replies[int.from_bytes(head[:_NUMBER_BYTES])] = pickle.loads(reply)
        elif self._reap(pipe):
            raise worker_died()

    def _reap(self, pipe: int) -> int:
        """Wait for the fork whose pipe has ended, and return its exit status."""
        child = self._children.pop(pipe)
        os.close(pipe)
        try:
            return os.waitpid(child, 0)[1]
        except ChildProcessError:  # this process ignores SIGCHLD, so the system keeps no status
            return 0


def ready_pipes(groups: Sequence[Forks], seconds: float | None) -> list[int]:
    """Wait at most this long for any of the forks to reply or end, and return the pipes of those that have."""
    if sys.platform != "linux":
        raise NotImplementedError
    poll = select.poll()
    for pipe in (pipe for forks in groups for pipe in forks._children):
        poll.register(pipe, select.POLLIN)
    return [pipe for pipe, _ in poll.poll(None if seconds is None else 1000 * seconds)]


def _reply_to(call: Callable[[], bytes]) -> bytes:
    try:
        return pickle.dumps(call())
    except Exception as error:
        import traceback

        sent = error if _survives_pickling(error) else WikicError(describe(error))
        sent.add_note(f"In a worker:\n{traceback.format_exc()}")
        return pickle.dumps(sent)


def _survives_pickling(error: Exception) -> bool:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:  # it holds a function, say, or its class takes other arguments than it passes on
        return False
    return True


def _read(pipe: int, size: int) -> bytes:
    """Read this many bytes, or fewer if the pipe ends."""
    parts = []
    while size and (part := os.read(pipe, size)):
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


class ForkedCall:
    """Starts a function that has no effect in a fork. Where there is none, `result` calls it here."""

    def __init__(self, function: Callable[[], bytes], *, worth_a_fork: bool) -> None:
        self._function = function
        self.forks = Forks([function], 1) if worth_a_fork and can_fork() else None

    def result(self) -> bytes:
        """Wait for what the function returns."""
        if forks := self.forks:
            self.forks = None
            try:
                return forks.result()
            finally:
                forks.close(kill=True)
        return self._function()

    def close(self) -> None:
        """End the fork, if its result was never asked for."""
        if self.forks:
            self.forks.close(kill=True)
