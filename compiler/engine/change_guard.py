"""Keeps a change of the database from being saved half done, and Ctrl-C from cutting one short."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTS = (signal.SIGINT, signal.SIGTERM)  # the command line takes the second as Ctrl-C too


class ChangeGuard:
    """Marks the changes that must not be saved half done. Wrap each in `with guard:`."""

    def __init__(self) -> None:
        self._depth = 0
        self._interrupted = False

    @property
    def is_torn(self) -> bool:
        """Return whether a change is under way, or has failed part-way."""
        return self._depth > 0

    @contextmanager
    def deferring_interrupts(self) -> Iterator[None]:
        """Make a first Ctrl-C wait for the end of a change, so that all that was done before it can be saved."""
        signals = INTERRUPTS if threading.current_thread() is threading.main_thread() else ()
        deferred = [each for each in signals if signal.getsignal(each) is signal.default_int_handler]
        try:
            for each in deferred:
                signal.signal(each, self._on_interrupt)
            yield
        finally:
            for each in deferred:
                signal.signal(each, signal.default_int_handler)

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._depth -= 1
            if self._interrupted and not self._depth:
                self._interrupted = False
                raise KeyboardInterrupt

    def _on_interrupt(self, *_: object) -> None:
        if not self._depth or self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True
