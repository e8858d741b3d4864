"""`wikic serve` in a process of its own."""

import re
import time
from contextlib import contextmanager
from threading import Thread

from tests.support.system import INTERRUPTIBLE, press_ctrl_c


@contextmanager
def served(vault, *options, environment=None):
    """Its URL, and the list that its messages arrive in."""
    with vault.start("serve", "--port", "0", *options, environment=environment, **INTERRUPTIBLE) as process:
        lines = []
        listener = Thread(target=lambda: lines.extend(process.stderr))
        listener.start()
        try:
            eventually(lambda: process.poll() is not None or "Serving at" in "".join(lines), seconds=600)
            assert process.poll() is None, lines
            yield re.search(r"Serving at (\S+)", "".join(lines))[1], lines
        finally:
            press_ctrl_c(process)
            listener.join()
    assert process.returncode == 0 and "Traceback" not in "".join(lines), lines


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
