"""What a step is, and what is remembered about each time it ran."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct

from compiler.engine.ledger import EVERYTHING, Fact, Grouping
from compiler.problems import Problem, Reporting

R = TypeVar("R")

# Causes that are no fact in a table.
SETTINGS = "/settings/"
FORCED = "/forced/"
RECHECK = "/recheck/"


def _reported(_: str, result: Any) -> Mapping[str, list[Problem]]:
    return {EVERYTHING: result.problems} if isinstance(result, Reporting) and result.problems else {}


PROBLEMS: Grouping[Any, list[Problem]] = Grouping("problems", list[Problem], _reported)


class Step(Generic[R]):
    """A named computation with one result, never None, for each subject. A subject is usually a page's path.

    Free steps need no version, since the cache belongs to one edition of wikic's code.
    """

    names: ClassVar[set[str]] = set()

    def __init__(self, name: str, result: type[R], *groupings: Grouping[R, Any], version: str = "") -> None:
        self.name, self.result, self.version = name, result, version
        self.groupings = (*groupings, PROBLEMS)
        self.names.add(name)


class Trace(Struct, array_like=True, gc=False):
    key: str  # of the inputs that the work last ran on; empty for a step that only derives
    causes: list[Fact]  # why it ran; empty for a subject's first time


class Tally(Struct):
    ran: int = 0
    skipped: int = 0
    failed: int = 0
    seconds: float = 0.0
