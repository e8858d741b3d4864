"""Answer `wikic log` and `wikic diff` from the log alone."""

from msgspec import Struct

from publishers.history import Changes, PageEvent, changes, find_run, page_story, pages_after
from publishers.notion.log import RECEIPT
from publishers.planner.fingerprints import ALTERED, PAGE
from wikic.config import Config
from wikic.names import find_page


class LoggedPublish(Struct):
    """One publish that changed something."""

    number: int
    run: str
    time: str
    wikic: str
    commit: str | None
    settings: dict[str, str]
    destinations: dict[str, dict[str, int] | None]  # the counts; None where the run broke off


class PublishDiff(Struct):
    """How the settings and the live pages differ between two publishes."""

    before: str
    after: str
    changed: dict[str, tuple[str | None, str | None]]  # of wikic's version, the commit and each table of settings
    destinations: dict[str, Changes]


def publishes(config: Config) -> list[LoggedPublish]:
    """Return the publishes in the log, the oldest first."""
    names, listed = _Names(config), []
    for number, (run, events) in enumerate(config.read_log().runs, 1):
        if events and {event.kind for event in events} <= {RECEIPT, ALTERED}:  # a pull, and no publish
            continue
        counts = {names.of(event.at): event.counts or None for event in events}
        listed.append(LoggedPublish(number, run.run, run.time, run.wikic, run.commit, run.settings, counts))
    return listed


def page_events(config: Config, typed: str) -> list[PageEvent]:
    """Return what each publish did to the page that is meant, the oldest first."""
    history, names = config.read_log(), _Names(config)
    paths = {path for _, events in history.runs for event in events if event.kind == PAGE for path in event.done}
    events = page_story(history, find_page(typed, paths, config.settings, among=" in the log"))
    for event in events:
        event.destination = names.of(event.destination)
    return events


def diff(config: Config, first: str, second: str) -> PublishDiff:
    """Compare two publishes, each given by its number or its id."""
    history, names = config.read_log(), _Names(config)
    ids = [find_run(history, typed) for typed in (first, second)]
    runs = {run.run: run for run, _ in history.runs}
    old, new = ({"wikic": runs[each].wikic, "commit": runs[each].commit} | runs[each].settings for each in ids)
    before, after = (pages_after(history, each) for each in ids)
    return PublishDiff(
        before=ids[0],
        after=ids[1],
        changed={key: (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)},
        destinations={names.of(at): changes(before.get(at, {}), after.get(at, {})) for at in before | after},
    )


class _Names:
    """Calls a destination by its name in today's settings, or by its address if it is no longer there."""

    def __init__(self, config: Config) -> None:
        self._by_address = {config.address(name): name for name in config.destinations}

    def of(self, address: str) -> str:
        return self._by_address.get(address, address)
