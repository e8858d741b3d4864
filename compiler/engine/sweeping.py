"""Removes from the cache all that still tells of subjects that are gone.

A step drops their results itself. What it leaves is the results of steps that did not run, the stored form of large
groups, and the names of tags, aliases and links in the lists of readers and in the traces.
"""

from collections.abc import Callable, Collection
from functools import cache as memoize
from typing import Any, cast

from msgspec.msgpack import Decoder

from compiler.engine import key_lists
from compiler.engine.database import KEYS, STATE, Database, Index, IndexSpec
from compiler.engine.dependencies import Causes, Dependents, Trace, put_traces
from compiler.engine.encoding import decode
from compiler.engine.hashing import encode
from compiler.engine.step import FORCED, RECHECK, SETTINGS
from compiler.engine.store import Cache, SavedCache

REMOVED = "(removed)"  # stands in a cause for a key that is gone

_OWN_NAMESPACES = ("answers", "cache", "failures", key_lists.NAMESPACE, STATE)
_ANYTHING = cast("type[Any]", Any)
_TRACE = Decoder(Trace)


def sweep(cache: Cache, steps_that_ran: Collection[str], may_stay: Callable[[str], bool]) -> None:
    """Sweep the cache. Call this once the run's database is committed, and do not use that database again.

    `may_stay` says whether a key that is gone may still be named as the cause of a change.
    """
    database = Database(cache)
    for table, index_names in list(database.index_names.items()):
        database.table(table, _ANYTHING, [_stored_index(database, table, name) for name in index_names])
    _drop_dirty_results(database, steps_that_ran)
    for index in database.tables.values():
        if isinstance(index, Index):
            index.groups.merge_recent_edits()
    database.flush()

    keys_of = memoize(lambda table: frozenset(cache.namespace(table).keys()))

    def without_gone_keys(causes: Causes) -> Causes:
        return tuple((table, key if can_name(table, key) else REMOVED) for table, key in causes)

    def can_name(table: str, key: str) -> bool:
        return table in (SETTINGS, FORCED, RECHECK) or key in ("", KEYS) or may_stay(key) or key in keys_of(table)

    for table in database.tables:
        Dependents(cache, table).keep_only(keys_of)
        traces = cache.namespace(f"{table}/traces")
        for key in traces.keys():
            trace = decode(traces.get(key) or b"", _TRACE)
            if not can_name(table, key):
                traces.put(key, None)
            elif trace.causes:
                traces.put(key, encode(Trace(trace.key, without_gone_keys(trace.causes))))
    for step, dirty in database.dirty.items():
        database.dirty[step] = {
            subject: without_gone_keys(causes) for subject, causes in dirty.items() if subject in keys_of(step)
        }
    database.save()


def compact(cache: SavedCache, other_namespaces: Collection[str], may_stay: Callable[[str], bool]) -> None:
    """Sweep the cache, and drop all but the engine's own records, the last run's tables and `other_namespaces`.

    The unused tables go together, so none that stays has read one that goes.
    """
    used = {*_OWN_NAMESPACES, *other_namespaces, *(cache.load(STATE, "tables", list[str]) or ())}
    sweep(cache, used, may_stay)
    database = Database(cache)
    database.key_lists.keep_only(used)
    database.save()
    cache.keep_only(lambda namespace: namespace.partition("/")[0] in used)


def _drop_dirty_results(database: Database, steps_that_ran: Collection[str]) -> None:
    """Drop what other steps made from facts that have since changed, and then what was made from that."""
    while idle := [step for step, dirty in database.dirty.items() if dirty and step not in steps_that_ran]:
        for step in idle:
            subjects = dict.fromkeys(database.dirty.pop(step))
            database.table(step, _ANYTHING).put_all(subjects)
            put_traces(database.cache, step, subjects)
        database.update_indexes()


def _stored_index(database: Database, table: str, name: str) -> IndexSpec[Any, Any]:
    """Return an index spec that learns a subject's groups from the cache, since the code of its step is not loaded."""

    @memoize
    def groups_by_subject() -> dict[str, dict[str, bool]]:
        index, found = database.tables[f"{table}.{name}"], dict[str, dict[str, bool]]()
        for group in database.cache.namespace(index.name).keys():
            for subject in index[group]:
                found.setdefault(subject, {})[group] = True
        return found

    return IndexSpec(name, _ANYTHING, lambda subject, _: groups_by_subject().get(subject, {}))
