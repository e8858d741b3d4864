"""What a place that holds files must be able to do."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Change:
    record_before: bytes | None  # if the store's differs by now, another run got there first
    claim: bytes  # the record to leave while writing, where writes are not atomic
    record: bytes
    writes: list[str]  # what pages need comes before the pages
    deletions: list[str]
    read: Callable[[str], bytes]
    advance: Callable[[int], None]


class Store(Protocol):
    def read_record(self) -> bytes | None: ...

    def digests(self, paths: Collection[str]) -> dict[str, str]:
        """Of those of the paths at which something exists."""

    def apply(self, change: Change) -> None: ...


OVERTAKEN = "another run published there meanwhile, so this one changed nothing; run it again"
