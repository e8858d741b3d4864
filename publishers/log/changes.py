"""The log as a story: what each run changed, and what differs between two."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from compiler.errors import SettingsError
from publishers.log.entries import GONE, Event, Run
from publishers.log.history import History, fold
from publishers.planner.marks import PAGE, PageMark
from publishers.planner.moves import pair_pages

Marks = dict[str, PageMark]


class Changes(Struct):
    """Pages, by source path. One counts as updated if what it shows itself changed, not just its backlinks."""

    created: list[str]
    updated: list[str]
    moved: dict[str, str]
    deleted: list[str]


class PageEvent(Struct):
    run: str
    time: str
    commit: str | None
    destination: str
    what: str
    path: str


def changes(before: Marks, after: Marks) -> Changes:
    moved = pair_pages(before, after, lambda _: False)
    return Changes(
        created=sorted(after.keys() - before.keys() - set(moved.values())),
        updated=sorted(path for path in after.keys() & before.keys() if after[path] != before[path]),
        moved=moved,
        deleted=sorted(before.keys() - after.keys() - moved.keys()),
    )


def find_run(history: History, typed: str) -> str:
    """A run is named by its number in `wikic log`, its id, or the start of either part of its id."""
    names = [run.run for run, _ in history.runs]
    if typed.isdecimal() and 0 < int(typed) <= len(names):
        return names[int(typed) - 1]
    found = [name for name in names if name.startswith(typed) or name.partition("-")[2].startswith(typed)]
    if len(found) != 1:
        raise SettingsError(f"`{typed}` names {len(found) or 'no'} runs; `wikic log` lists them")
    return found[0]


def pages_after(history: History, name: str) -> dict[str, Marks]:
    """By destination, the pages that were live once this run and all that it follows were done."""
    wanted, runs = {name}, []
    for run, events in reversed(history.runs):
        if run.run in wanted:
            wanted.update(run.follows)
            runs.append((run, events))
    return {
        address: {path: marks[0] for path, marks in live.possible(PAGE, PageMark).items() if marks}
        for address, live in fold(runs[::-1]).items()
    }


def page_story(history: History, path: str) -> list[PageEvent]:
    """Oldest first, under all the names that the page has had."""
    story, names = [], defaultdict[str, set[str]](lambda: {path})
    for run, address, changed in reversed(list(_each_change(history))):
        own = names[address]
        found = [(what, name) for what in ("created", "updated", "deleted") for name in own & {*getattr(changed, what)}]
        found += [(f"moved from {old}", new) for old, new in changed.moved.items() if new in own]
        found += [(f"moved to {new}", old) for old, new in changed.moved.items() if old in own and new not in own]
        names[address] = own | {old for old, new in changed.moved.items() if new in own}
        story += [PageEvent(run.run, run.time, run.commit, address, what, name) for what, name in found]
    return story[::-1]


def _each_change(history: History) -> Iterator[tuple[Run, str, Changes]]:
    live: defaultdict[str, Marks] = defaultdict(dict)
    for run, events in history.runs:
        for address, outcomes in _page_outcomes(events).items():
            marks = live[address]
            before = {path: marks.pop(path) for path in outcomes if path in marks}
            after = {path: msgspec.json.decode(raw, type=PageMark) for path, raw in outcomes.items() if raw != GONE}
            marks |= after
            yield run, address, changes(before, after)


def _page_outcomes(events: list[Event]) -> dict[str, dict[str, bytes]]:
    outcomes: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    for event in events:
        if event.kind == PAGE:
            outcomes[event.at] |= {path: bytes(raw) for path, raw in event.done.items()}
    return outcomes
