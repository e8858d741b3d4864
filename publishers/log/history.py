"""Reads the log, and derives from it what is live at each destination."""

from collections import defaultdict
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from compiler.engine.jsonl import list_files, read_file
from compiler.errors import WikicError
from publishers.log.entries import GONE, Event, Run

T = TypeVar("T")


class Write(NamedTuple):
    run: int  # a single bit, so that a set of runs is one number
    value: bytes
    is_outcome: bool


class Live:
    """One destination. For each entity it keeps the writes that no later outcome has replaced."""

    def __init__(self) -> None:
        self._writes: defaultdict[str, dict[str, list[Write]]] = defaultdict(dict)
        self.failures: dict[
            tuple[str, str], str
        ] = {}  # by kind and entity, the reasons that no later outcome has ended

    def known(self, kind: str, value_type: type[T]) -> dict[str, T]:
        """The entities of which the log is sure that they exist, and in what state."""
        decoder = msgspec.json.Decoder(value_type)
        return {name: _decode(decoder, value) for name, value in self.settled(kind).items() if value != GONE}

    def unknown(self, kind: str, value_type: type[T]) -> dict[str, list[T | None]]:
        """The entities that must be read back, each with every state it may be in, oldest first. None is absent."""
        decoder = msgspec.json.Decoder(value_type)
        return {
            name: [None if write.value == GONE else _decode(decoder, write.value) for write in writes]
            for name, writes in self._writes[kind].items()
            if not _is_settled(writes)
        }

    def possible(self, kind: str, value_type: type[T]) -> dict[str, list[T]]:
        """Every entity that may exist, with the states it may be in."""
        unknown = {
            name: [s for s in states if s is not None] for name, states in self.unknown(kind, value_type).items()
        }
        return {name: [state] for name, state in self.known(kind, value_type).items()} | unknown

    def settled(self, kind: str) -> dict[str, bytes]:
        return {name: writes[0].value for name, writes in self._writes[kind].items() if _is_settled(writes)}

    def names(self, kind: str) -> set[str]:
        return set(self._writes[kind])

    def apply(self, event: Event, run: int, seen_by_run: int) -> None:
        entities = self._writes[event.kind]
        for name, value in event.intent.items():
            entities.setdefault(name, []).append(Write(run, bytes(value), False))
        for name, value in event.done.items():
            unordered = [write for write in entities.get(name, ()) if not write.run & seen_by_run]
            entities[name] = [*unordered, Write(run, bytes(value), True)]
        if self.failures:
            ended = {(event.kind, name) for name in event.done}
            if event.counts and not event.counts.get("failed"):
                ended = set(self.failures)
            self.failures = {entity: reason for entity, reason in self.failures.items() if entity not in ended}
        self.failures |= {(event.kind, name): reason for name, reason in event.failed.items()}


def _is_settled(writes: list[Write]) -> bool:
    if len(writes) == 1:
        return writes[0].is_outcome
    return all(write.is_outcome and write.value == writes[0].value for write in writes)


def _decode(decoder: "msgspec.json.Decoder[T]", value: bytes) -> T:
    try:
        return decoder.decode(value)
    except msgspec.DecodeError as error:
        raise WikicError(f"state/log is damaged ({error}); restore it from git or a backup") from None


class History:
    """Nothing is read until it is asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def runs(self) -> list[tuple[Run, list[Event]]]:
        """Each run comes after those that it follows."""
        files = (read_file(self.folder / name, Run, Event) for name in list_files(self.folder))
        by_id = {run.run: (run, events) for run, events in files if run}
        order = TopologicalSorter({name: run.follows for name, (run, _) in by_id.items()})
        try:
            return [by_id[name] for name in order.static_order() if name in by_id]
        except CycleError as error:
            raise WikicError(f"{self.folder} is damaged: runs {error.args[1]} follow each other") from None

    @property
    def latest(self) -> tuple[str, ...]:
        """The runs that no other follows: several, after two branches were merged."""
        followed = {name for run, _ in self.runs for name in run.follows}
        return tuple(run.run for run, _ in self.runs if run.run not in followed)

    @property
    def project(self) -> str | None:
        return self.runs[-1][0].project if self.runs else None

    def live(self, address: str) -> Live:
        return self._destinations[address]

    @cached_property
    def _destinations(self) -> defaultdict[str, Live]:
        return fold(self.runs)


def fold(runs: list[tuple[Run, list[Event]]]) -> defaultdict[str, Live]:
    """What is live, by address, after these runs."""
    destinations: defaultdict[str, Live] = defaultdict(Live)
    seen_by: dict[str, int] = {}
    for position, (run, events) in enumerate(runs):
        seen = bit = 1 << position
        for earlier in run.follows:
            seen |= seen_by.get(earlier, 0)
        seen_by[run.run] = seen
        for event in events:
            destinations[event.at].apply(event, bit, seen)
    return destinations
