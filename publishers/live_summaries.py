"""The summaries that pages are published with, for a build to fall back on when the model fails."""

from collections.abc import Iterable

from publishers.log.history import History
from publishers.planner.marks import PAGE, PageMark


def live_summaries(history: History, addresses: Iterable[str]) -> dict[str, str]:
    """Answer keys by source path."""
    return {
        path: mark.summary
        for address in addresses
        for path, marks in history.live(address).possible(PAGE, PageMark).items()
        for mark in marks[:1]
        if mark.summary
    }
