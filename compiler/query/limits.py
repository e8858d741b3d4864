"""The limits that keep a query from hanging a build. They count work and not time, so every machine agrees."""

import sys

from compiler.query.values import Pattern, QueryError

MAX_SOURCE = 20_000  # characters in a query, a formula or a regular expression
MAX_NESTING = 40  # brackets within brackets, and lists within lists
MAX_DEPTH = 100  # expressions, functions and formulas that are being evaluated at once
MAX_STEPS = 5_000_000
MAX_ROWS = 100_000
MAX_LENGTH = 1_000_000  # characters in a text, or items in a list

CHARACTERS_PER_STEP = 10


class LimitError(QueryError):
    """A query has passed a limit. Unlike other errors, this ends the query and not only one row."""


def check_source(source: str) -> None:
    """Refuse a source that is too long to parse."""
    if len(source) > MAX_SOURCE:
        raise LimitError(f"it is longer than {MAX_SOURCE:,} characters")


def check_nesting(depth: int) -> None:
    """Refuse brackets or values that nest too deeply."""
    if depth > MAX_NESTING:
        raise LimitError(f"it nests deeper than {MAX_NESTING} levels")


def check_length(length: float) -> None:
    """Refuse a text or a list that is too long. Call this before making one that can be much longer than its parts."""
    if length > MAX_LENGTH:
        raise LimitError(f"it makes a text or a list that is longer than {MAX_LENGTH:,}")


def check_rows(count: int) -> None:
    """Refuse too many rows."""
    if count > MAX_ROWS:
        raise LimitError(f"it makes more than {MAX_ROWS:,} rows")


class Budget:
    """The steps that one query has left."""

    def __init__(self) -> None:
        self._steps = MAX_STEPS
        self.paid_for: set[Pattern] = set()  # the regular expressions whose compiling has been counted

    def keep_share(self, share: float) -> None:
        """Give up all but a share of the steps, for a run that does only a part of a query's work."""
        self._steps = int(self._steps * share)

    def lift_limit(self) -> None:
        """Allow any number of steps, for work that other runs have counted already."""
        self._steps = sys.maxsize

    def spend(self, steps: int) -> None:
        """Count some work, and end the query if it has done too much."""
        self._steps -= steps
        if self._steps < 0:
            raise LimitError(f"it takes more than {MAX_STEPS:,} steps")
