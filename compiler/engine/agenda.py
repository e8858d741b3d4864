"""Which subjects of a step must run, and what is remembered when they have."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Generic, TypeVar

from compiler.engine.hashing import digest, digest_bytes, encode
from compiler.engine.ledger import Ledger
from compiler.engine.pool import Job, Jobs
from compiler.engine.step import FORCED, RECHECK, Step
from compiler.engine.traces import Causes, Fact, Trace, put_traces, read_trace

T = TypeVar("T")
R = TypeVar("R")


class Agenda(Generic[R]):
    """`ran` collects the subjects that ran, and why."""

    def __init__(self, ledger: Ledger, step: Step[R], settings: object, ran: dict[str, Causes]) -> None:
        self.table = ledger.table(step.name, step.result, step.groupings)
        self.due: list[str] = []
        self._ledger, self._step, self._ran = ledger, step.name, ran
        self._identity = digest(step.name, step.version, settings)
        self._stale = ledger.stale.setdefault(step.name, {})
        self._orphans: dict[str, R] = {}  # by key, the results of subjects that are gone, for a renamed one to take

    def draw_up(self, subjects: list[str], forced: Collection[str], if_settings_changed: Fact) -> None:
        """Drops the results of subjects that are gone, and lists those that are new or stale."""
        ledger, stale = self._ledger, self._stale
        if ledger.cache.load("settings", self._step, str) != self._identity:
            for subject in self.table.keys():
                ledger.mark_stale((self._step, subject), if_settings_changed)
            ledger.cache.store("settings", self._step, self._identity)
        stale.update(dict.fromkeys(forced, ((FORCED, ""),)))
        gone, new = self.table.keys_against(subjects)
        for subject in gone if new and not forced else ():
            if (trace := read_trace(ledger.cache, self._step, subject)) and trace.key:
                self._orphans[trace.key] = self.table[subject]
        put_traces(ledger.cache, self._step, dict.fromkeys(gone))
        self.table.put_all(dict.fromkeys(gone))
        stale.update(dict.fromkeys(new, ()))
        for subject in set(stale).difference(subjects) if stale else ():
            del stale[subject]
        self.due = sorted(stale)

    def look_up(self, subjects: Iterator[str], function: Callable[[str], T], seconds: float) -> dict[str, T]:
        """Calls the function for as many subjects as there is time for, and records what it reads for each."""
        ledger, found, until = self._ledger, {}, time.perf_counter() + seconds
        try:
            for subject in subjects:
                ledger.reader = (self._step, subject)
                found[subject] = function(subject)
                if time.perf_counter() > until:
                    break
        finally:
            ledger.reader = None
        return found

    def jobs(self, gather: Callable[[str], object], subjects: list[str], *, has_effect: bool) -> Jobs:
        """A subject whose inputs have been seen before gets none, and is no longer stale."""
        jobs = {}
        for subject, inputs in self.look_up(iter(subjects), lambda each: encode(gather(each)), float("inf")).items():
            key, causes = digest_bytes(self._identity.encode() + inputs), self._stale[subject]
            trace = read_trace(self._ledger.cache, self._step, subject) if causes else None
            if trace and trace.key == key and (FORCED, "") not in causes:
                del self._stale[subject]
            elif key in self._orphans and not (causes or has_effect):
                self._store({subject: self._orphans[key]}, {subject: Trace(key, causes)})
            else:
                jobs[subject] = Job(key, inputs)
        return jobs

    def record(self, results: Mapping[str, R], jobs: Jobs) -> None:
        traces = {}
        for subject in results:
            # A paid step runs again once its answer is in, but the first cause is the one to tell.
            causes = self._ran.setdefault(subject, self._stale[subject])
            if jobs or (causes and causes != ((RECHECK, ""),)):
                traces[subject] = Trace(jobs[subject].key if jobs else "", causes)
        self._store(results, traces)

    def _store(self, results: Mapping[str, R], traces: Mapping[str, Trace]) -> None:
        ledger = self._ledger
        with ledger.changing:
            for subject in results:
                del self._stale[subject]
            self.table.put_all(results)
            put_traces(ledger.cache, self._step, traces)
            while ledger.rechecks:
                ledger.mark_stale(ledger.rechecks.pop(), (RECHECK, ""))
