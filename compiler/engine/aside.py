"""Work that another core does meanwhile."""

import os
import signal
import sys
import threading
from collections.abc import Callable


def can_fork() -> bool:
    """A fork starts at once, with all imports in place, but is safe only on Linux and with no other thread about."""
    return sys.platform == "linux" and threading.active_count() == 1


class Aside:
    """Starts a function that has no effect in a fork. Where there is none, or it fails, `result` calls it here."""

    def __init__(self, function: Callable[[], bytes], *, worth_a_fork: bool) -> None:
        self._function = function
        self._child = 0
        if worth_a_fork and can_fork():
            self._pipe, writing = os.pipe()
            self._child = os.fork()
            if not self._child:
                self._work(writing)
            os.close(writing)

    def _work(self, writing: int) -> None:
        try:
            os.close(self._pipe)
            with open(writing, "wb") as pipe:
                pipe.write(self._function())
            os._exit(0)
        finally:
            os._exit(1)

    def result(self) -> bytes:
        if self._child:
            with open(self._pipe, "rb", closefd=False) as pipe:
                data = pipe.read()
            if self._reap() == 0:
                return data
        return self._function()

    def close(self) -> None:
        if self._child:
            os.kill(self._child, signal.SIGKILL)
            self._reap()

    def _reap(self) -> int:
        child, self._child = self._child, 0
        os.close(self._pipe)
        return os.waitpid(child, 0)[1]
