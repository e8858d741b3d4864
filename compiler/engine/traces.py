"""What is remembered about the last time that a value was computed."""

from collections.abc import Mapping

from msgspec import Struct

from compiler.engine.cache import Cache
from compiler.engine.hashing import encode

Fact = tuple[str, str]  # a table's name and a key
Causes = tuple[Fact, ...]

CAUSES_KEPT = 4


class Trace(Struct, array_like=True, gc=False):
    key: str  # of the inputs that the work ran on; empty where there was no work but lookups
    causes: Causes  # the facts that had changed; empty for a subject's first time


def read_trace(cache: Cache, table: str, key: str) -> Trace | None:
    return cache.load(f"{table}/traces", key, Trace)


def put_traces(cache: Cache, table: str, traces: Mapping[str, Trace | None]) -> None:
    shelf = cache.shelf(f"{table}/traces")
    for key, trace in traces.items():
        shelf.put(key, None if trace is None else encode(trace))
