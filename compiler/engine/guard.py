"""Keeps Ctrl-C from landing in the middle of a change, so that everything done before it can be saved."""

import signal
from contextlib import suppress
from typing import Any


class ChangeGuard:
    """Wrap each change in `with guard:`. If one fails part-way, `is_torn` stays true."""

    def __init__(self) -> None:
        self._depth = 0
        self._interrupted = False
        self._usual_handler: Any = None

    @property
    def is_torn(self) -> bool:
        return self._depth > 0

    def defer_interrupts(self) -> None:
        with suppress(ValueError):  # only the main thread handles signals, and only it is interrupted
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                self._usual_handler = signal.signal(signal.SIGINT, self._on_interrupt)

    def close(self) -> None:
        if self._usual_handler:
            signal.signal(signal.SIGINT, self._usual_handler)
            self._usual_handler = None

    def _on_interrupt(self, *_: object) -> None:
        if self._depth and not self._interrupted:
            self._interrupted = True
        else:
            raise KeyboardInterrupt

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._depth -= 1
            if self._interrupted and not self._depth:
                self._interrupted = False
                raise KeyboardInterrupt
