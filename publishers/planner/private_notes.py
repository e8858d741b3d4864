"""What the guards know of the private notes, in forms that can be stored without naming them.

`PrivateNotes` describes them as they are now. `Provenance` is what a destination keeps of that, and `Memory` is what
the log keeps.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

from msgspec import Struct

from compiler.engine.hashing import digest
from compiler.pipeline import Wiki
from compiler.settings import NoteSelection, Settings
from compiler.source.patterns import with_folders
from compiler.source.visibility import STANDING
from publishers.log import Live
from publishers.planner.fingerprints import PAGE, PageFingerprint, stored_fingerprint

GUARD = "guard"  # a kind of entity in the log

_SHARED = "shared"
_SEEN = "seen"
_IDLE = "idle"
_TEXTS_KEPT = 80


class PrivateCounts(Struct, frozen=True, omit_defaults=True):
    """How many notes were private. Numbers confirm no guess at a name."""

    excluded: int = 0  # notes
    places: int = 0  # outermost folders in which every note is excluded, and excluded notes outside such folders
    marked: int = 0  # notes that were read, and found to be private


class Withdrawal(Struct, frozen=True, array_like=True):
    """A page, or some of its text, that a publish took down."""

    page: str  # a fingerprint of its source path
    time: int  # when the note was changed, in milliseconds since 1970
    parts: str = ""  # fingerprints of the former text, with spaces between; empty if the whole page went
    is_deleted: bool = False  # no file was left at its path
    is_doubtful: bool = False  # only front matter or markup changed, so perhaps nothing went


class Provenance(Struct, frozen=True, omit_defaults=True):
    """What a publish was made from, as its destination stores it. Anyone may read it. It is under 4,000 characters."""

    commit: str | None = None
    git_dates: bool = False
    uncommitted: bool = False  # the notes differed from that commit's
    pages: int = 0  # how many it set out to publish
    private: PrivateCounts = PrivateCounts()
    excluded_texts: str = ""  # fingerprints of the whole text of some excluded notes, with spaces between
    withdrawn: tuple[Withdrawal, ...] = ()  # the latest first
    copy: str = ""  # a fingerprint of the folder that it ran in, if anything is withdrawn


def name_fingerprint(path: str) -> str:
    """Return a fingerprint that stays the same when a note changes its folder, or loses a suffix such as `.private`."""
    return digest(path.rpartition("/")[2].partition(".")[0].casefold())[:4]


@dataclass(frozen=True)
class Group:
    """Some of the private notes, as counts and name fingerprints."""

    counts: PrivateCounts
    excluded: Counter[str]  # name fingerprints
    marked: Counter[str]


class PrivateNotes:
    """The notes that are private now. Nothing is worked out until it is asked for."""

    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki

    @cached_property
    def shared(self) -> Group:
        """Return the notes that every copy of the project should have."""
        return self._group(self._excluded - self._untracked, self._marked - self._untracked)

    @cached_property
    def local(self) -> Group:
        """Return the notes that git does not track, which a clone therefore lacks."""
        return self._group(self._excluded & self._untracked, self._marked & self._untracked)

    @cached_property
    def texts(self) -> dict[str, set[str]]:
        """Return the name fingerprints of a sample of the excluded notes, by the fingerprint of their text."""
        found: dict[str, set[str]] = {}
        # Sorting by digest spreads the sample over all folders, and keeps it much the same from day to day.
        for path in sorted(self._excluded, key=lambda path: (name_fingerprint(path), path))[:_TEXTS_KEPT]:
            if text := self._wiki.private_text.fingerprint(path):
                found.setdefault(text, set()).add(name_fingerprint(path))
        return found

    @cached_property
    def empty_folders(self) -> int:
        """Return how many outermost excluded folders hold no file, as one does whose last note was deleted."""
        scan, count = self._wiki.sources.files.scan, 0
        filled = {folder for path in scan.stamps for folder in with_folders(path)}
        for folder in {"", *self._open_folders}:
            for child in (scan.folder / folder).glob("[!.]*"):
                path = posixpath.join(folder, child.name)
                is_empty = path not in filled and child.is_dir() and not any(child.rglob("[!.]*.*"))
                if is_empty and scan.excludes(f"{path}/note.md"):
                    count += 1
        return count

    @cached_property
    def _excluded(self) -> set[str]:
        return self._wiki.sources.private_by_path()

    @cached_property
    def _marked(self) -> set[str]:
        return set(self._wiki.sources.visibility.index(STANDING)["private"]) - self._excluded

    @cached_property
    def _untracked(self) -> set[str]:
        private = self._excluded | self._marked
        if not private or self._wiki.settings.revision:
            return set()
        # Where git tracks none of the notes, other copies get them all in some other way.
        tracked = self._wiki.sources.checkout.ask("ls-files", "-z")
        return private.difference(tracked.split("\0")) if tracked else set()

    @cached_property
    def _open_folders(self) -> set[str]:
        """Return the folders that hold a note which is not excluded."""
        others = self._wiki.sources.files.scan.stamps.keys() - self._excluded
        folders = {path.rpartition("/")[0] for path in others if self._wiki.sources.formats.is_note(path)}
        return {each for folder in folders for each in with_folders(folder)}

    def _group(self, excluded: Collection[str], marked: Collection[str]) -> Group:
        @cache
        def closed_folder(folder: str) -> str:
            return next((each for each in with_folders(folder) if each not in self._open_folders), "")

        places = {closed_folder(path.rpartition("/")[0]) or path for path in excluded}
        counts = PrivateCounts(len(excluded), len(places), len(marked))
        return Group(counts, Counter(map(name_fingerprint, excluded)), Counter(map(name_fingerprint, marked)))


def turned_private(wiki: Wiki, deleted: Mapping[str, PageFingerprint | None]) -> list[str]:
    """Return those of the deleted pages whose notes are private now, at the same path or in another folder."""
    private = wiki.sources.private_notes() if deleted else {}
    namesakes = defaultdict(list)
    for path in private:
        namesakes[posixpath.basename(path)].append(path)

    @cache
    def fingerprint_of(note: str) -> PageFingerprint:
        return stored_fingerprint(wiki.private_text.page_if_public(note))

    def has_text_of(live: PageFingerprint | None, note: str) -> bool:
        if live is None:
            return True
        hidden = fingerprint_of(note)
        return hidden.content == live.content or not set(hidden.blocks.split()).isdisjoint(live.blocks.split())

    return [
        path
        for path, live in deleted.items()
        if path in private or any(has_text_of(live, note) for note in namesakes[posixpath.basename(path)])
    ]


class Entry(Struct, frozen=True, omit_defaults=True):
    """One entity of the kind `GUARD` in the log."""

    fingerprints: str = ""  # with spaces between
    counts: PrivateCounts = PrivateCounts()
    # What the destination's record said then. A publish that changes no page leaves the record as it is.
    recorded: PrivateCounts = PrivateCounts()


class Memory:
    """The private notes and the withdrawals, as they were when this log last saw a publish to the destination."""

    def __init__(self, settings: Settings, live: Live) -> None:
        self._entries = {name: states[-1] for name, states in live.possible(GUARD, Entry).items() if states}
        # Notes that git does not track are remembered for one folder only. `--at` builds without them.
        self._local = None if settings.revision else digest(str(settings.root))[:4]

    def shared(self) -> Group:
        """Return the private notes that every copy of the project had."""
        return self._group(_SHARED)

    def local(self) -> Group:
        """Return the private notes that only this folder had."""
        return self._group(self._local or "")

    def is_current(self, provenance: Provenance) -> bool:
        """Return whether the log knows the private notes at least as recently as the record does."""
        return self._entries.get(_SHARED, Entry()).recorded == provenance.private

    def has_seen(self, withdrawal: Withdrawal) -> bool:
        """Return whether this log has been through the withdrawal."""
        return _withdrawal_fingerprint(withdrawal) in self._entries.get(_SEEN, Entry()).fingerprints.split()

    def was_idle(self, pattern: str) -> bool:
        """Return whether a pattern of `content.exclude` matched nothing then."""
        return _pattern_fingerprint(pattern) in self._entries.get(_IDLE, Entry()).fingerprints.split()

    def updated(self, provenance: Provenance, private: PrivateNotes, idle_patterns: list[str]) -> dict[str, Entry]:
        """Return all that the log should hold after a publish that left `provenance` at the destination."""
        replaced = (_SHARED, _SEEN, _IDLE, self._local)
        entries = {name: entry for name, entry in self._entries.items() if name.split()[0] not in replaced}
        entries[_SEEN] = Entry(" ".join(map(_withdrawal_fingerprint, provenance.withdrawn)))
        entries[_IDLE] = Entry(" ".join(map(_pattern_fingerprint, idle_patterns)))
        entries |= _entries(_SHARED, private.shared, provenance.private)
        if self._local:
            entries |= _entries(self._local, private.local, PrivateCounts())
        return {name: entry for name, entry in entries.items() if entry != Entry()}

    def _group(self, scope: str) -> Group:
        def names(prefix: str) -> Counter[str]:
            shards = (entry for name, entry in self._entries.items() if name.startswith(prefix))
            return Counter(chain.from_iterable(entry.fingerprints.split() for entry in shards))

        return Group(self._entries.get(scope, Entry()).counts, names(f"{scope} excluded"), names(f"{scope} marked"))


def formerly_excluded(settings: Settings, logs: list[Live], sources: NoteSelection) -> list[str]:
    """Return the new notes with the name of an excluded one that has gone, if a pattern has since ceased to match."""
    names = Counter[str]()
    for live in logs:
        memory = Memory(settings, live)
        if not all(map(memory.was_idle, sources.idle_exclusions)):
            names |= memory.shared().excluded | memory.local().excluded
    gone = names - Counter(map(name_fingerprint, sources.private_by_path))
    new = set(sources.public).difference(*(live.names(PAGE) for live in logs)) if gone else ()
    return sorted(path for path in new if name_fingerprint(path) in gone)


def _entries(scope: str, group: Group, recorded: PrivateCounts) -> dict[str, Entry]:
    """Split the fingerprints by their first digit, so that one new note adds little to the log."""
    shards = defaultdict(list)
    for label, names in (("excluded", group.excluded), ("marked", group.marked)):
        for name in sorted(names.elements()):
            shards[f"{scope} {label} {name[0]}"].append(name)
    entries = {shard: Entry(" ".join(names)) for shard, names in shards.items()}
    return entries | {scope: Entry(counts=group.counts, recorded=recorded)}


def _withdrawal_fingerprint(withdrawal: Withdrawal) -> str:
    return digest(withdrawal.page, withdrawal.time)[:6]


def _pattern_fingerprint(pattern: str) -> str:
    return digest(pattern)[:4]
