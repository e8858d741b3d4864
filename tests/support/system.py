"""What the system that runs the tests can do, and the few things that each does in its own way."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

import pytest

IS_WINDOWS = sys.platform == "win32"
HAS_GIT = shutil.which("git") is not None
KILLED = 1 if IS_WINDOWS else -signal.SIGKILL  # the exit status after `Popen.kill`
# Windows sends Ctrl-C to every process of a console, so each that may be interrupted gets a hidden one of its own.
INTERRUPTIBLE = {"creationflags": subprocess.CREATE_NO_WINDOW} if IS_WINDOWS else {}

_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def _can_link():
    """Windows lets only some users make a symbolic link, and Wine reports success but makes none."""
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        os.symlink("target", f"{folder}/link")
        return os.path.islink(f"{folder}/link")
    return False


def _tells_case_apart():
    with tempfile.TemporaryDirectory(suffix="a") as folder:
        return not os.path.exists(f"{folder[:-1]}A")


TELLS_CASE_APART = _tells_case_apart()
CAN_LINK = _can_link()
needs_links = pytest.mark.skipif(not CAN_LINK, reason="needs symbolic links")
needs_git = pytest.mark.skipif(not HAS_GIT, reason="git is not installed")
needs_any_name = pytest.mark.skipif(IS_WINDOWS, reason="needs a file name that Windows does not allow")
needs_terminal = pytest.mark.skipif(IS_WINDOWS, reason="needs a pseudo-terminal")


def press_ctrl_c(process):
    """Interrupt a process that was started with the options in `INTERRUPTIBLE`."""
    if not IS_WINDOWS:
        process.send_signal(signal.SIGINT)
    elif process.poll() is None:
        subprocess.run([sys.executable, "-c", _PRESS_CTRL_C, str(process.pid)], check=True)
