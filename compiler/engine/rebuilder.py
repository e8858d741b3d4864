"""Decides which subjects of a step must run, runs them with their lookups tracked, and stores the results."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Generic, TypeVar

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder

from compiler.engine.database import Changes, Database
from compiler.engine.dependencies import Causes, Fact, Reads, Trace, put_traces, read_trace
from compiler.engine.hashing import digest, digest_bytes, encode
from compiler.engine.jobs import Job, Jobs, Task
from compiler.engine.step import FORCED, RECHECK, TAKEN_OVER, Step

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_PER_TURN = 0.01
_BYTES_PER_BATCH = 1 << 20
_IDENTITY = ""  # the name under which a step's own version and argument count among its inputs


class _Reply(Struct, array_like=True, gc=False):
    """What a forked worker has done for a batch of subjects."""

    keys: dict[str, str]  # of the subjects that ran
    changes: Changes
    products: Raw  # in place of the changes, if the step has an effect
    reads: Reads


_REPLY = Decoder(_Reply)


def changed_subjects(database: Database, step: str) -> list[str]:
    """Return the subjects of a step that are dirty for another cause than an untracked read."""
    dirty, table = database.dirty.get(step, {}), database.tables[step]
    return [subject for subject, causes in dirty.items() if causes != ((RECHECK, ""),) and table.has(subject)]


class Rebuilder(Generic[R]):
    """Brings one step's table up to date. It adds each subject that runs to `ran`, with the causes."""

    def __init__(self, database: Database, step: Step[R], settings: object, ran: dict[str, Causes]) -> None:
        self.database = database
        self.table = database.table(step.name, step.result, step.index_specs)
        self.subjects_to_run: list[str] = []
        self._step, self._ran = step.name, ran
        self._identity = digest(step.name, step.version, settings)
        self._dirty = database.dirty.setdefault(step.name, {})
        self._orphans: dict[str, tuple[str, R]] = {}  # by job key, each subject that is gone, with its result
        # Those of an earlier run of the step have left their subjects dirty, and say nothing of this run.
        database.untracked_reads = {reader for reader in database.untracked_reads if reader[0] != step.name}

    def find_dirty(self, subjects: list[str], forced: Collection[str], if_inputs_changed: Fact) -> None:
        """Drop the results of subjects that are gone, and list those that are new or dirty in `subjects_to_run`."""
        database, dirty = self.database, self._dirty
        self._check_inputs(if_inputs_changed)
        dirty.update(dict.fromkeys(forced, ((FORCED, ""),)))
        gone, new = self.table.compare_keys(subjects)
        if new and not forced:
            for subject in gone:
                if (trace := read_trace(database.cache, self._step, subject)) and trace.key:
                    self._orphans[trace.key] = subject, self.table[subject]
        database.removed.setdefault(self._step, set()).update(gone)
        put_traces(database.cache, self._step, dict.fromkeys(gone))
        self.table.put_all(dict.fromkeys(gone))
        dirty.update(dict.fromkeys(new, ()))
        if dirty:
            for subject in set(dirty).difference(subjects):
                del dirty[subject]
        self.subjects_to_run = sorted(dirty)

    def derive(self, subjects: Iterator[str], compute: Callable[[str], R]) -> int:
        """Compute and store results for as long as one turn lasts, and return how many subjects that took."""
        results, until = {}, time.perf_counter() + _SECONDS_PER_TURN
        for subject in subjects:
            results[subject] = self._tracked(compute, subject)
            if time.perf_counter() > until:
                break
        self.record(results, dict.fromkeys(results, ""))
        return len(results)

    @property
    def can_take_over(self) -> bool:
        """Return whether a new subject may be spared its job by one that is gone."""
        return bool(self._orphans)

    def derive_in_worker(self, compute: Callable[[str], R], subjects: list[str]) -> bytes:
        """Compute results in a forked worker, and return the reply for `record_reply`."""
        self.database.cache.reopen_in_fork()
        results = {subject: self._tracked(compute, subject) for subject in subjects}
        return self._reply(dict.fromkeys(subjects, ""), self.table.changes_for(results))

    def run_in_worker(
        self, gather: Callable[[str], object], task: Task, subjects: list[str], *, has_effect: bool
    ) -> bytes:
        """Gather and do jobs in a forked worker, and return the reply for `record_reply`."""
        self.database.cache.reopen_in_fork()
        keys, products = dict[str, str](), dict[str, R]()
        for _, jobs in iter(partial(self.jobs, gather, iter(subjects), has_effect=has_effect), (0, {})):
            keys |= {subject: job.key for subject, job in jobs.items()}
            products |= task.do(jobs)
        if has_effect:
            return self._reply(keys, Changes(), products)
        return self._reply(keys, self.table.changes_for(products))

    def record_reply(self, subjects: list[str], data: bytes, keep: Callable[[Raw], dict[str, R]] | None = None) -> None:
        """Store what a worker did for these subjects. `keep` gives the results of a step that has an effect."""
        reply = _REPLY.decode(data)
        self.database.add_reads(self._step, reply.reads)
        for subject in subjects:
            if subject not in reply.keys:
                self._mark_done(subject)
        self._record(self.table.changes_for(keep(reply.products)) if keep else reply.changes, reply.keys)

    def jobs(self, gather: Callable[[str], object], subjects: Iterator[str], *, has_effect: bool) -> tuple[int, Jobs]:
        """Gather inputs until a batch is full, and return how many subjects that took and their jobs.

        A subject gets no job if its inputs are the same as last time, or the same as those of a subject that is gone.
        """
        count, size, jobs = 0, 0, {}
        for subject in subjects:
            count += 1
            inputs = encode(self._tracked(gather, subject))
            key, causes = digest_bytes(self._identity.encode() + inputs), self._dirty[subject]
            trace = read_trace(self.database.cache, self._step, subject) if causes else None
            if trace and trace.key == key and (FORCED, "") not in causes:
                self._mark_done(subject)
            elif key in self._orphans and not (causes or has_effect):
                gone, result = self._orphans[key]
                self.database.removed[self._step].discard(gone)
                traces = {subject: Trace(key, ((TAKEN_OVER, gone),))}
                self._store([subject], self.table.changes_for({subject: result}), traces)
            else:
                jobs[subject] = Job(key, inputs)
                size += len(inputs)
                if size > _BYTES_PER_BATCH:
                    break
        return count, jobs

    def record(self, results: Mapping[str, R], keys: Mapping[str, str]) -> None:
        """Store results with their traces. `keys` has the key of each subject's job, which is empty if it had none."""
        self._record(self.table.changes_for(results), keys)

    def _record(self, changes: Changes, keys: Mapping[str, str]) -> None:
        traces = {}
        for subject, key in keys.items():
            # A model step runs again once its answer is in, but the first cause is the one to tell.
            causes = self._ran.setdefault(subject, self._dirty[subject])
            if key or (causes and causes != ((RECHECK, ""),)):
                traces[subject] = Trace(key, causes)
        self._store(keys, changes, traces)

    def _reply(self, keys: dict[str, str], changes: Changes, products: object = None) -> bytes:
        return encode(_Reply(keys, changes, Raw(encode(products)), self.database.take_reads(self._step)))

    def _check_inputs(self, cause: Fact) -> None:
        """Mark every subject dirty if an input that any of them has read is now different, or is not declared."""
        database, identity = self.database, {_IDENTITY: self._identity}
        read = database.inputs_read.get(self._step)
        if read is None or not read.items() <= (database.inputs | identity).items():
            for subject in self.table.keys():
                database.mark_dirty((self._step, subject), cause)
            database.inputs_read[self._step] = identity

    def _tracked(self, function: Callable[[str], T], subject: str) -> T:
        self.database.reader = (self._step, subject)
        try:
            return function(subject)
        finally:
            self.database.reader = None

    def _store(self, subjects: Iterable[str], changes: Changes, traces: Mapping[str, Trace]) -> None:
        database = self.database
        with database.changing:
            for subject in subjects:
                self._mark_done(subject)
            self.table.apply(changes)
            put_traces(database.cache, self._step, traces)

    def _mark_done(self, subject: str) -> None:
        """Take a subject off the list of dirty ones, unless it has reported an untracked read."""
        if (self._step, subject) in self.database.untracked_reads:
            self._dirty[subject] = ((RECHECK, ""),)
        else:
            del self._dirty[subject]
