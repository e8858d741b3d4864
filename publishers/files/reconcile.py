"""Compares the wanted files with those at a destination, and leaves alone what is not wikic's to change."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from compiler.link.addresses import MADE_IMAGES, RESERVED
from compiler.problems import Problem
from publishers.files.record import Record, fingerprint, is_fingerprint, is_unnamed
from publishers.files.store import OBSTRUCTED, Contents, Store
from publishers.planner.adapter import ConflictPolicy, Owner

_NEVER_DELETED = "CNAME"  # deleting it would take a GitHub Pages site off its domain
_UNKNOWN_DIGEST = "unknown"  # of a file that wikic made and a person edited, if the record is lost


@dataclass(frozen=True)
class Ownership:
    """The evidence of which files are wikic's."""

    record: Record
    has_record: bool
    logged: dict[str, list[str]]  # every digest that the log allows a file; empty if it agrees with the record
    logged_number: int = 0  # of the latest generation in the log

    def disputed(self) -> set[str]:
        """Return the paths on which the log and the record disagree, or that a run left half done."""
        named = ((path, digests) for path, digests in self.logged.items() if not is_fingerprint(path))
        differing = {path for path, digests in named if digests != [self.record.files.get(path)]}
        return differing.union(self.record.pending or ())

    def unmatched(self) -> set[str]:
        """Return the log's fingerprints that neither the record nor a recognised file accounts for."""
        fingerprints = set(filter(is_fingerprint, self.logged))
        paths = {*self.record.files, *(self.record.pending or ()), *self.logged} if fingerprints else ()
        return fingerprints - {fingerprint(path, digest) for path in paths for digest in self.digests(path)}

    def candidates(self, paths: Iterable[str]) -> set[str]:
        """Return those of a destination's paths that a fingerprint in the log may stand for."""
        pages = self.record.named_files()
        # A record that is ahead of the log already has the last word on its own files.
        settled = self.record.files if self.record.number > self.logged_number else {}
        return {path for path in paths if is_unnamed(path, pages) and path not in settled}

    def recognising(self, found: dict[str, str]) -> "Ownership":
        """Return this evidence together with the found files that have one of the log's fingerprints."""
        matches = {path: digest for path, digest in found.items() if fingerprint(path, digest) in self.logged}
        known = replace(
            self, logged=self.logged | {path: [*self.logged.get(path, ()), matches[path]] for path in matches}
        )
        if self.has_record or not known.unmatched():
            return known
        # Some file that the log has is missing or was edited. In wikic's own folder, a strange file is taken for it.
        edited = [path for path in found if path.startswith(RESERVED) and path not in known.logged]
        return replace(known, logged=known.logged | {path: [_UNKNOWN_DIGEST] for path in edited})

    def digests(self, path: str) -> list[str]:
        """Return the digests that wikic may have left at the path, the best attested last."""
        recorded = self.record.files.get(path)
        return [*self.logged.get(path, ()), *(self.record.pending or {}).get(path, ()), *filter(None, [recorded])]

    def owns(self, path: str) -> bool:
        """Return whether the file at this path is wikic's, even if someone has edited it."""
        return path in self.record.files or (not self.has_record and bool(self.digests(path)))


@dataclass
class Reconciliation:
    """The files to write, delete and leave alone at one destination. `compare` fills it in."""

    ownership: Ownership
    policy: ConflictPolicy
    optional: Collection[str]  # files for which anyone's will do
    page_of: Callable[[str], str | None]  # the source path of the page that a file shows

    found: dict[str, str] = field(default_factory=dict)
    writes: list[str] = field(default_factory=list)
    deletions: list[str] = field(default_factory=list)
    blocked: set[str] = field(default_factory=set)
    altered: list[str] = field(default_factory=list)  # those of the blocked that are wikic's own
    foreign: set[str] = field(default_factory=set)
    owned: dict[str, str] = field(default_factory=dict)  # digests by path, once the change is made
    problems: list[Problem] = field(default_factory=list)

    def compare(self, wanted: Contents, store: Store, once_altered: Collection[str]) -> None:
        """Read back each file that is in question, and decide what to do with it.

        A file that was once found altered is read again each time, until it is put right.
        """
        record, options = self.ownership.record, self.policy.options
        sent = {path: digest for path, digest in record.files.items() if path in wanted.files and _is_made_image(path)}
        self.owned = wanted.files | sent
        if options.force or options.deep or options.overwrite:
            doubtful = wanted.files.keys() | record.files.keys()
        else:
            self.foreign = wanted.files.keys() & record.foreign & set(self.optional)
            doubtful = {path for path, _ in self.owned.items() ^ record.files.items()} - self.foreign
        if self.ownership.unmatched():
            doubtful |= self.ownership.candidates(store.paths())
        in_question = sorted(doubtful.union(self.ownership.disputed(), _paths_named(once_altered, record)))
        wanted.prepare(in_question)
        self.found = store.digests(in_question, record, wanted) if in_question else {}
        if self.ownership.logged:
            self.ownership = self.ownership.recognising(self.found)
        for path in in_question:
            self._decide(path, wanted.files.get(path), self.found.get(path))
        self.altered = sorted(self.blocked & self.owned.keys())
        for path in self.foreign:
            del self.owned[path]

    def _decide(self, path: str, wanted: str | None, found: str | None) -> None:
        is_forced = wanted and self.policy.options.force
        if wanted:
            is_as_good = _is_made_image(path) and found in self.ownership.digests(path) and not is_forced
            self.owned[path] = wanted = found if found and is_as_good else wanted
        if found == wanted and not is_forced:
            return
        if wanted is None and (found == OBSTRUCTED or path == _NEVER_DELETED):
            return
        if found not in (None, wanted, *self.ownership.digests(path)):
            if wanted is None and not self.ownership.owns(path):
                return
            if path in self.optional:
                self.foreign.add(path)
                return
            if problem := self._conflict(path, found):
                self.problems.append(problem)
                if problem.severity == "error":
                    self._block(path)
                    return
        (self.writes if wanted else self.deletions).append(path)

    def _conflict(self, path: str, found: str | None) -> Problem | None:
        page = self.page_of(path)
        if found == OBSTRUCTED:
            message = f"a file, folder or link there is in the way of {path}; move it away"
            return Problem("obstructed", message, path=page or path, severity="error")
        return self.policy.check(Owner.EDITED if self.ownership.owns(path) else Owner.FOREIGN, page, path)

    def _block(self, path: str) -> None:
        self.blocked.add(path)
        self.owned.pop(path, None)
        if self.ownership.owns(path):
            self.owned[path] = self.ownership.digests(path)[-1]


def _is_made_image(path: str) -> bool:
    """Return whether a file shows the same as any other that wikic made under its name, with whatever encoder."""
    return path.startswith(MADE_IMAGES)


def _paths_named(names: Collection[str], record: Record) -> set[str]:
    """Return the paths that these names in the log stand for."""
    fingerprints = set(filter(is_fingerprint, names))
    recorded = record.files.items() if fingerprints else ()
    return (set(names) - fingerprints) | {
        path for path, digest in recorded if fingerprint(path, digest) in fingerprints
    }
