"""The log's account of a destination that holds files. It can stand in for the generation record."""

from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.hashing import digest_bytes
from publishers.files.record import Record
from publishers.log.history import Live

FILE, GENERATION = "file", "generation"
# Each of these fields of the record is a kind of entity in the log, so that a publish logs only what changed.
FIELDS = {FILE: "files", "blob": "blobs", "page-file": "pages", "redirect": "redirects"}


class Generation(Struct, frozen=True):
    """Logged last, so that it vouches for all the rest."""

    outline: Record  # without its long fields
    digest: str = ""  # of the whole record
    commit: str | None = None  # on a git branch, one that holds this record


def outline(record: Record) -> Record:
    return replace(record, **{field: {} for field in FIELDS.values()})


class Logged:
    def __init__(self, live: Live) -> None:
        self._live = live
        self.generation = live.known(GENERATION, Generation).get("")  # None also if a publish broke off

    def vouches_for(self, stored: bytes | None) -> bool:
        return stored is not None and self.generation is not None and self.generation.digest == digest_bytes(stored)

    def files(self) -> dict[str, list[str]]:
        """Every digest that each file may have."""
        return self._live.possible(FILE, str)

    @cached_property
    def record(self) -> Record:
        generations = self._live.possible(GENERATION, Generation).get("") or [Generation(Record())]
        fields = {field: self._live.known(kind, str) for kind, field in FIELDS.items()}
        return replace(generations[-1].outline, **fields)

    def record_bytes(self) -> bytes | None:
        """Exactly as it was last written, if the log is sure of that."""
        data = self.record.encode() if self.generation else None
        return data if self.vouches_for(data) else None
