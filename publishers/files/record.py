"""The record, which is a destination's own account of what wikic has put there, and the log's copy of it.

The log's copy can stand in for a record that is lost. Each is logged as its difference from an earlier one, which is as
small as an entry per changed file, and far quicker to read back.

The paths of tag pages, aliases and attachments are made from what a page says, and the log outlives a page that turns
private. So the log has a fingerprint in place of each such path. The file's bytes go into the fingerprint, so it
confirms no guess at the name, while wikic can still recognise the file at the destination.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import asdict, replace

from compiler.engine.hashing import digest_bytes
from compiler.engine.jsonl import refuse_newer
from compiler.errors import WikicError
from compiler.link.addresses import RESERVED, page_file
from compiler.site.output_folder import is_inside
from compiler.source.scan import OWN_FOLDER
from publishers.lease import Lease
from publishers.log import Event, Live
from publishers.planner.fingerprints import ALTERED
from publishers.planner.private_notes import Provenance

RECORD_FORMAT = 1
RECORD_FILE = f"{OWN_FOLDER}/generation.json"
GENERATION = "generation"  # a kind with one entity, whose name is empty
PATCH = "record"  # a kind with an entity for each record, named by its digest

_PREFIX = "*"  # no path that wikic writes has this character
_DIGITS = 24


class Record(Struct, frozen=True, kw_only=True):
    """The contents of `RECORD_FILE`."""

    format: int = RECORD_FORMAT
    number: int = 0
    project: str = ""
    source: Provenance = Provenance()
    layout: str = ""  # the `format` in the settings
    files: dict[str, str] = {}  # the digest of each file that wikic owns
    blobs: dict[str, str] = {}  # on a git branch, the start of each digest's blob id, so that a listing is enough
    foreign: tuple[str, ...] = msgspec.field(default=(), name="ceded")  # the optional files that someone else provides
    pages: dict[str, str] = {}  # by source path, its content digest, a space, and its file
    redirects: dict[str, str] = {}  # by the file that a page once had, the page's source path
    # While a publish that is not atomic is under way, or after it died: what else each file may hold.
    pending: dict[str, list[str]] | None = None
    lease: Lease | None = None

    def page_files(self) -> dict[str, str]:
        """Return the file of each page, by source path."""
        return {path: page.partition(" ")[2] for path, page in self.pages.items()}

    def page_contents(self) -> dict[str, str]:
        """Return the content digest of each page, by source path."""
        return {path: page.partition(" ")[0] for path, page in self.pages.items()}

    def named_files(self) -> set[str]:
        """Return the files at a page's present or former address, which the log may name."""
        return {*self.page_files().values(), *self.redirects}

    def paths(self) -> set[str]:
        """Return every path at the destination that the record names."""
        return {*self.files, *self.redirects, *self.page_files().values(), *(self.pending or ())}

    def encode(self) -> bytes:
        """Return the record with a line per entry, so that git stores the next one as a small difference."""
        return msgspec.json.format(msgspec.json.encode(self, order="deterministic"), indent=1) + b"\n"


def decode_record(data: bytes, *, trusted: bool = False) -> Record:
    """Return the record, or raise if it is damaged.

    It is `trusted` if the log has the digest of its very bytes. Checking its paths takes 8% of a large wiki's status.
    """
    try:
        refuse_newer(data, f"its {RECORD_FILE}", RECORD_FORMAT)
        record = msgspec.json.decode(data, type=Record)
        if not (trusted or all(map(is_inside, record.paths()))):
            raise msgspec.DecodeError("it names a file outside the destination")
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise WikicError(f"its {RECORD_FILE} is damaged ({error}); delete it, and wikic reads the files back") from None
    return record


def fingerprint(path: str, digest: str) -> str:
    """Return what the log has in place of the path of a file with this digest."""
    return _PREFIX + digest_bytes(f"{digest} {path}".encode(errors="surrogateescape"))[:_DIGITS]


def is_fingerprint(name: str) -> bool:
    """Return whether a name in the log is a fingerprint, and not a path."""
    return name.startswith(_PREFIX)


def is_unnamed(path: str, pages: Collection[str]) -> bool:
    """Return whether the log has a fingerprint in place of this path. `pages` are the files of pages."""
    is_html = path.endswith(".html") and path not in (page_file(""), "404.html")
    return (path.startswith(RESERVED) or is_html) and path not in pages


def logged_name(path: str, digest: str, pages: Collection[str]) -> str:
    """Return the name under which the log knows a file."""
    return fingerprint(path, digest) if is_unnamed(path, pages) else path


def logged_files(files: Mapping[str, str | None], pages: Collection[str]) -> dict[str, str]:
    """Return the digests by path as the log keeps them. A fingerprint stands alone, with an empty digest."""
    named = {path: digest for path, digest in files.items() if digest is not None and not is_unnamed(path, pages)}
    unnamed = [fingerprint(path, digest) for path, digest in files.items() if digest and path not in named]
    # They are sorted, since their order would otherwise tell where each name comes in the alphabet.
    return named | dict.fromkeys(sorted(unnamed), "")


def logged_record(record: Record) -> Record:
    """Return the record as the log keeps it. A fingerprint stands for its file's digest too, in `blobs`."""
    files, blobs = logged_files(record.files, record.named_files()), record.blobs
    if blobs:
        named = {key: blobs[key] for name, digest in files.items() if (key := digest or name) in blobs}
        hidden = ((path, digest) for path, digest in record.files.items() if path not in files and digest in blobs)
        blobs = named | dict(sorted((fingerprint(path, digest), blobs[digest]) for path, digest in hidden))
    return replace(record, files=files, blobs=blobs, pending=None, lease=None)


def restored_record(logged: Record, candidates: Iterable[tuple[str, str]]) -> Record:
    """Return a logged record with each fingerprint replaced by the path and the digest that it stands for, if given."""
    files = {path: digest for path, digest in logged.files.items() if not is_fingerprint(path)}
    blobs = dict(logged.blobs)
    for path, digest in candidates:
        if path not in files and (name := fingerprint(path, digest)) in logged.files:
            files[path] = digest
            if name in blobs:
                blobs[digest] = blobs.pop(name)
    return replace(logged, files=files, blobs=blobs)


_LONG_FIELDS = [name for name, default in asdict(Record()).items() if isinstance(default, dict)]


class Generation(Struct, frozen=True, omit_defaults=True):
    """Which record is at the destination, or which files a run is about to write."""

    record: str = ""  # the digest of the one that is there
    commit: str | None = None  # on a git branch, one that holds it
    intended: dict[str, str | None] = {}  # in an intent, each file's coming digest; format 1 has None for a deletion


class ExpectedRecord(NamedTuple):
    """The record that the log expects at a destination, and on a git branch the commit that holds it."""

    data: bytes
    commit: str | None


class Patch(Struct, frozen=True, omit_defaults=True):
    """A record, as its difference from an earlier one."""

    changed: Record  # its long fields have only what differs from the base's
    removed: dict[str, list[str]] = {}  # by field
    base: str = ""


class LoggedRecords:
    """The records that the log has for one destination."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self.generation = live.known(GENERATION, Generation).get("")  # None also if a publish broke off

    def matches(self, stored: bytes | None) -> bool:
        """Return whether these are the bytes of the record that the log is sure of."""
        return stored is not None and self.generation is not None and self.generation.record == digest_bytes(stored)

    def files(self) -> dict[str, list[str]]:
        """Return every digest that each file may have. A fingerprint is listed with none."""
        found: dict[str, list[str]] = {}
        for generation in self.possible:
            record = self.rebuilt(generation.record) or Record()
            for path, digest in [*record.files.items(), *generation.intended.items()]:
                digests = found.setdefault(path, [])
                if digest and digest not in digests:
                    digests.append(digest)
        return found

    @cached_property
    def record(self) -> Record:
        """Return the latest record that the log has whole."""
        records = (self.rebuilt(generation.record) for generation in reversed(self.possible))
        return next(filter(None, records), Record())

    def expected(self, candidates: Callable[[], Iterable[tuple[str, str]]]) -> ExpectedRecord | None:
        """Return the record exactly as it was last written, if these paths and digests supply what the log lacks."""
        if self.generation is None:
            return None
        data = restored_record(self.record, candidates()).encode()
        return ExpectedRecord(data, self.generation.commit) if self.matches(data) else None

    def patch_for(self, record: Record, digest: str) -> Patch:
        """Return what to log for a record. The patch builds on the latest logged record where it can."""
        record = logged_record(record)
        base = self.rebuilt(self.generation.record) if self.generation else None
        # A record that is logged already, as after a rollback there, may be among the bases of the latest.
        # A base of format 1 has names, which the patch would repeat as it removed them.
        if not (base and self.generation) or digest in self._patches or base != logged_record(base):
            return Patch(record)
        pairs = {field: (getattr(base, field), getattr(record, field)) for field in _LONG_FIELDS}
        changed = {field: {k: v for k, v in new.items() if old.get(k) != v} for field, (old, new) in pairs.items()}
        removed = {field: gone for field, (old, new) in pairs.items() if (gone := sorted(old.keys() - new.keys()))}
        return Patch(replace(record, **changed), removed, self.generation.record)

    @cached_property
    def possible(self) -> list[Generation]:
        """Return the generations that may be at the destination, oldest first."""
        return self._live.possible(GENERATION, Generation).get("", [])

    @cached_property
    def _patches(self) -> dict[str, Patch]:
        return {digest: patches[-1] for digest, patches in self._live.possible(PATCH, Patch).items() if patches}

    def _chain(self, digest: str) -> list[Patch]:
        """Return the patches that make up a record, the latest first, or none if the log has lost one."""
        chain: dict[str, Patch] = {}
        while digest in self._patches and digest not in chain:
            chain[digest] = self._patches[digest]
            digest = chain[digest].base
        return [] if digest else list(chain.values())

    def rebuilt(self, digest: str) -> Record | None:
        """Return the record with this digest, or None if the log lacks part of it."""
        if not (chain := self._chain(digest)):
            return None
        fields: dict[str, dict[str, str]] = {field: {} for field in _LONG_FIELDS}
        for patch in reversed(chain):
            for field, entries in fields.items():
                entries.update(getattr(patch.changed, field))
                for key in patch.removed.get(field, ()):
                    entries.pop(key, None)
        return replace(chain[0].changed, **fields)


class FilePruner:
    """Takes names, and the fingerprints of files that are gone, out of one destination's events."""

    def __init__(self, live: Live) -> None:
        logged = LoggedRecords(live)
        self._possible = logged.possible
        self._records = {each.record: record for each in logged.possible if (record := logged.rebuilt(each.record))}
        self._latest = logged.record
        self._pages = logged.record.named_files()
        self._live_files = logged_files(logged.record.files, self._pages)
        self._altered = live.possible(ALTERED, bool)

    def pruned(self, event: Event) -> Event:
        """Return the event with only what a later publish can need. One of another kind of destination is kept."""
        if not self._possible:
            return event
        if event.kind == PATCH:
            kept = {
                digest: self._whole(digest, patch) for digest, patch in event.done.items() if digest in self._records
            }
            return replace(event, done=kept)
        if event.kind == GENERATION:
            return replace(event, intent={name: self._intent(value) for name, value in event.intent.items()})
        if event.kind == ALTERED:
            names = {self._altered_name(path): value for path, value in event.done.items()}
            return replace(event, done={name: value for name, value in names.items() if name})
        return event

    def _whole(self, digest: str, patch: Raw) -> Raw:
        """Return a record as a patch that needs no earlier one, since those are dropped."""
        whole = Patch(logged_record(self._records[digest]))
        return patch if msgspec.json.decode(patch, type=Patch) == whole else Raw(msgspec.json.encode(whole))

    def _intent(self, value: Raw) -> Raw:
        intent = msgspec.json.decode(value, type=Generation)
        files = logged_files(intent.intended, self._pages)
        if intent not in self._possible:
            files = {name: digest for name, digest in files.items() if self._live_files.get(name) == digest}
        return Raw(msgspec.json.encode(Generation(intended=dict(files))))

    def _altered_name(self, name: str) -> str | None:
        if is_fingerprint(name):
            return name if name in self._altered else None
        if is_unnamed(name, self._pages):
            digest = self._latest.files.get(name)
            return logged_name(name, digest, self._pages) if digest and name in self._altered else None
        return name
