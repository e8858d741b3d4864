"""Problems cost one page something, are reported with a file and a line, and let the run go on."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from compiler.errors import PluginFailed

# With one of these a page is missing for a reason that is no evidence of its author's wishes.
PAGE_UNKNOWN = frozenset({"unreadable", "not-utf-8", "over-limit", "withheld"})
BAD_SETTINGS = "bad-settings"  # of one destination; the others go on, and the exit status is 2


class Problem(Struct, frozen=True, gc=False):
    """A warning or an error about one place in the sources. A notice is no fault, and only `wikic check` lists it."""

    code: str
    message: str
    line: int = 1
    path: str = ""  # when a step leaves this empty, the page it ran on is meant
    severity: Literal["notice", "warning", "error"] = "warning"
    target: str = ""  # the name that was looked for and not found
    other_path: str = ""  # the file that a link leads to, where the problem lies with that file

    @property
    def cause(self) -> tuple[str, str]:
        """Return what this problem has in common with those that one change would fix too."""
        return self.code, self.other_path or self.target.casefold() or self.message

    def covers(self, path: str) -> bool:
        """Return whether the problem is with this file or a folder that holds it."""
        return path == self.path or (self.path.endswith("/") and path.startswith(self.path))

    def __str__(self) -> str:
        return self.message if self.path == "." else f"{self.path}:{self.line}: {self.message}"


def by_cause(problems: Iterable[Problem]) -> list[Problem]:
    """Return the first problem of each cause, with the number of others in its message. Each error is kept."""
    groups: dict[object, list[Problem]] = {}
    for problem in problems:
        groups.setdefault(problem if problem.severity == "error" else problem.cause, []).append(problem)
    return [
        replace(first, message=f"{first.message} (and {len(others):,} more like it)") if others else first
        for first, *others in groups.values()
    ]


class Reporting(Struct, kw_only=True, gc=False):
    """A step's result that carries problems. They are cached with it, so a warm build repeats them."""

    problems: list[Problem] = []


class OverLimit(Exception):
    """A page is past one of the stated limits."""

    @property
    def problem(self) -> Problem:
        """Return the error as a problem of the page."""
        return Problem("over-limit", f"refused: {self}", severity="error")


def refusal(error: Exception) -> Problem:
    """Return why a page is refused. An unforeseen error is named only by type, as it could quote private text."""
    if isinstance(error, OverLimit):
        return error.problem
    if isinstance(error, PluginFailed):  # its message quotes no text of the page
        return Problem("withheld", f"withheld: {error}", severity="error")
    message = f"withheld: wikic failed on this page ({type(error).__name__}); please report this as a bug"
    return Problem("withheld", message, severity="error")
