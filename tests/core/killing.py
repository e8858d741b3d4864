"""Runs the command line in a process that is killed at a chosen point of a chosen phase.

A timer would seldom hit the short phases, and never the same point twice. So the points are counted: there is one
before and one after each call that touches a file, a socket or another process.
"""

import multiprocessing
import os
import sys
import threading
from ctypes import c_int
from typing import NamedTuple

from tests.support.system import KILLED
from wikic.cli import wikic


class Phase(NamedTuple):
    module: str  # a point belongs to the phase while this is on the stack
    points: int  # roughly, after a few edits


BUILD_PHASES = {
    "sources": Phase("compiler.source.", 130),
    "models": Phase("compiler.engine.model_calls", 90),
    "output": Phase("compiler.site.output_folder", 200),
    "cache": Phase("compiler.engine.store", 500),
}
PUBLISH_PHASES = {
    "log": Phase("publishers.log", 100),
    "folder": Phase("publishers.files.store", 150),
    "git": Phase("publishers.files.branch", 110),
    "github": Phase("publishers.files.github", 200),
    "s3": Phase("publishers.files.bucket", 550),
    "notion": Phase("publishers.notion.adapter", 350),
}
_EFFECTS = {
    *("open", "write", "fsync", "replace", "mkdir", "rmdir", "unlink", "utime"),
    *("execute", "executemany", "commit", "send", "sendall", "fork_exec", "waitpid"),
}

# Only on Linux is it safe to fork after importing these.
_processes = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
if sys.platform == "linux":
    _processes.set_forkserver_preload(["boto3", "github", "httpx", "jinja2", "markdown_it", "notion_client", "numpy"])


def run_until(vault, command, phase, point):
    """The exit status, and how many of the phase's points were passed."""
    passed = _processes.RawValue(c_int)
    arguments = ["-C", str(vault.root), command]
    process = _processes.Process(target=_run, args=(arguments, dict(os.environ), phase.module, point, passed))
    process.start()
    process.join()
    return process.exitcode, passed.value


def _run(arguments, environment, module, point, passed):
    def watch(frame, event, function):
        if event in ("c_call", "c_return") and function.__name__ in _EFFECTS and _is_within(frame, module):
            passed.value += 1
            if passed.value == point:
                os.kill(os.getpid(), abs(KILLED))  # on Windows, this number becomes the exit status

    os.environ.clear()
    os.environ.update(environment)
    threading.setprofile(watch)
    sys.setprofile(watch)
    wikic(arguments)


def _is_within(frame, module):
    while frame and not (name := frame.f_globals.get("__name__", "")).startswith((module, "importlib")):
        frame = frame.f_back
    return frame is not None and name.startswith(module)
