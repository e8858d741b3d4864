"""What a step is, and what is counted when it runs."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.database import EVERYTHING, IndexSpec
from compiler.problems import Problem, Reporting

R = TypeVar("R")

ERRORS = "errors"  # a group of `PROBLEMS`, which loads without a wiki's thousands of warnings


def _reported(subject: str, result: Any) -> Mapping[str, list[Problem]]:
    if not isinstance(result, Reporting) or not result.problems:
        return {}
    problems = [problem if problem.path else replace(problem, path=subject) for problem in result.problems]
    errors = [problem for problem in problems if problem.severity == "error"]
    return {EVERYTHING: problems, ERRORS: errors} if errors else {EVERYTHING: problems}


PROBLEMS: IndexSpec[Any, list[Problem]] = IndexSpec("problems", list[Problem], _reported)

# These stand in place of a table's name where a subject is dirty for another cause than a changed value.
SETTINGS = "/settings/"  # an input changed
FORCED = "/forced/"
RECHECK = "/recheck/"  # the step reported an untracked read
TAKEN_OVER = "/taken over/"  # the result is that of a subject that is gone, and had the same inputs


class Step(Generic[R]):
    """A named computation with one result, never None, for each subject. A subject is usually a page's path.

    wikic's own steps need no version unless they call a model, since a change of its code empties the cache.
    `seconds_each` is for a step whose subjects are so slow that the workers should start before any is timed.
    """

    def __init__(
        self, name: str, result: type[R], *index_specs: IndexSpec[R, Any], version: str = "", seconds_each: float = 0
    ) -> None:
        self.name, self.result, self.version, self.seconds_each = name, result, version, seconds_each
        self.index_specs = (*index_specs, PROBLEMS)


class StepStats(Struct):
    """How many of a step's subjects ran, were skipped and failed in one run, and how long that took."""

    ran: int = 0
    skipped: int = 0
    failed: int = 0
    seconds: float = 0.0
