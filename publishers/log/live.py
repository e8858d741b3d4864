"""What is live at one destination, as the log's events tell it."""

from collections import defaultdict
from typing import TypeVar

import msgspec
from msgspec import Struct

from compiler.errors import WikicError
from publishers.log.entries import GONE, Event

T = TypeVar("T")


class Write(Struct, gc=False):
    run: int  # a single bit, so that a set of runs is one number
    value: bytes
    is_outcome: bool


class Live:
    """For each entity it keeps the writes that no later outcome has replaced."""

    def __init__(self) -> None:
        self.failures: dict[tuple[str, str], str] = {}  # by kind and entity, until a later outcome ends them
        self._writes: defaultdict[str, dict[str, list[Write]]] = defaultdict(dict)
        # By kind, until that is asked about. Each Notion page's blocks are a kind, and a run needs few of them.
        self._unread: defaultdict[str, list[tuple[Event, int, int]]] = defaultdict(list)

    def known(self, kind: str, value_type: type[T]) -> dict[str, T]:
        """The entities of which the log is sure that they exist, and in what state."""
        decoder = msgspec.json.Decoder(value_type)
        return {name: _decode(decoder, value) for name, value in self.settled(kind).items() if value != GONE}

    def unknown(self, kind: str, value_type: type[T]) -> dict[str, list[T | None]]:
        """The entities that must be read back, each with every state it may be in, oldest first. None is absent."""
        decoder = msgspec.json.Decoder(value_type)
        return {
            name: [None if write.value == GONE else _decode(decoder, write.value) for write in writes]
            for name, writes in self._entities(kind).items()
            if not _is_settled(writes)
        }

    def possible(self, kind: str, value_type: type[T]) -> dict[str, list[T]]:
        """Every entity that may exist, with the states it may be in."""
        unknown = {
            name: [s for s in states if s is not None] for name, states in self.unknown(kind, value_type).items()
        }
        return {name: [state] for name, state in self.known(kind, value_type).items()} | unknown

    def settled(self, kind: str) -> dict[str, bytes]:
        return {name: writes[0].value for name, writes in self._entities(kind).items() if _is_settled(writes)}

    def names(self, kind: str) -> set[str]:
        return set(self._entities(kind))

    def apply(self, event: Event, run: int, seen_by_run: int) -> None:
        self._unread[event.kind].append((event, run, seen_by_run))
        if event.counts and not event.counts.get("failed"):
            self.failures.clear()
        for name in event.done if self.failures else ():
            self.failures.pop((event.kind, name), None)
        for name, reason in event.failed.items():
            self.failures[event.kind, name] = reason

    def _entities(self, kind: str) -> dict[str, list[Write]]:
        entities = self._writes[kind]
        for event, run, seen_by_run in self._unread.pop(kind, ()):
            for name, value in event.intent.items():
                entities.setdefault(name, []).append(Write(run, bytes(value), False))
            for name, value in event.done.items():
                unordered = [write for write in entities.get(name, ()) if not write.run & seen_by_run]
                entities[name] = [*unordered, Write(run, bytes(value), True)]
        return entities


def _is_settled(writes: list[Write]) -> bool:
    if len(writes) == 1:
        return writes[0].is_outcome
    return all(write.is_outcome and write.value == writes[0].value for write in writes)


def _decode(decoder: "msgspec.json.Decoder[T]", value: bytes) -> T:
    try:
        return decoder.decode(value)
    except msgspec.DecodeError as error:
        raise WikicError(f"state/log is damaged ({error}); restore it from git or a backup") from None
