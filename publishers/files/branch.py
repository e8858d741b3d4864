"""A folder on a git branch as a store, and a branch as the git command reaches it."""

import hashlib
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from compiler.engine.hashing import digest_bytes
from compiler.errors import SourceChanged, WikicError
from compiler.git import GitFailed
from compiler.link.addresses import folders_of
from publishers.content import Content, opened
from publishers.files.record import RECORD_FILE, ExpectedRecord, Record, is_fingerprint
from publishers.files.store import OBSTRUCTED, Change, Contents, Store
from publishers.git import Access, Repository, make_commit, push
from publishers.planner.adapter import ConcurrentPublish

_ATTEMPTS = 4
ID_DIGITS = 16  # of a blob's id, in the record
FOLDER, SUBMODULE = "folder", "submodule"  # in a listing, in place of a blob's id
_PATHS_WORTH_NAMING = 250  # on a command line
_LITTLE_MEMORY = ("core.packedGitWindowSize=8m", "core.packedGitLimit=32m")  # or git maps whole packs
# A remote on this machine is served by wikic's own child processes, which git tells none of the caller's settings.
_LOCAL_SERVER = (*_LITTLE_MEMORY, "core.bigFileThreshold=4m", "uploadpack.allowFilter", "uploadpack.allowAnySHA1InWant")
_FOR_ONE_RUN = (
    *_LITTLE_MEMORY,
    "core.fsync=none",  # the clone need not last,
    "fastimport.unpackLimit=0",  # nor be tidy,
    "core.bigFileThreshold=100k",  # and has no earlier version of a large file to take a difference from
)


def blob_id(content: Content) -> str:
    """Return the id that git gives a file with this content."""
    hasher = hashlib.sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    with opened(content) as file:
        while piece := file.read(1 << 16):
            hasher.update(piece)
    return hasher.hexdigest()


def listed_as(kind: str, object_id: str) -> str:
    """Return how a listing shows a git object: a file by its id, anything else by its kind."""
    return {"blob": object_id, "tree": FOLDER}.get(kind, SUBMODULE)


@dataclass(frozen=True)
class Commit:
    """A commit that is to be added to a branch."""

    parent: str | None
    message: str
    edits: Callable[[], Iterator[tuple[str, Content | None]]]  # by path on the branch; None deletes
    advance: Callable[[int], None]


class NotMoved(WikicError):
    """The branch was not seen to move to the new commit. Only reading it again tells why."""

    def __init__(self, message: str, *, try_again: bool = False) -> None:
        super().__init__(message)
        self.try_again = try_again  # even if the branch is where it was


class Branch(Protocol):
    """A branch of a remote, reached through the git command or through GitHub's API."""

    largest_file: int | None = None  # in bytes

    @property
    def label(self) -> str:
        """Return the branch's name for messages."""

    def head(self) -> str | None:
        """Ask the remote for the branch's latest commit. Return None if there is no such branch yet."""

    def listing(self, commit: str, paths: Collection[str]) -> dict[str, str]:
        """Return what is at these paths and at their folders' paths, and perhaps at others."""

    def whole_listing(self, commit: str) -> dict[str, str]:
        """Return what is at every path."""

    def blob(self, object_id: str) -> bytes:
        """Return the bytes of a file."""

    def add(self, commit: Commit) -> str:
        """Make the commit and move the branch to it, never by force. Return its id, or raise `NotMoved`."""


class BranchStore(Store):
    """A folder on a branch. Each change is one commit, which is never forced."""

    is_atomic = True

    def __init__(self, branch: Branch, prefix: str) -> None:
        self.branch, self.prefix, self.largest_file = branch, prefix, branch.largest_file

    def read_record(self, expected: Callable[[], ExpectedRecord | None]) -> bytes | None:
        """Return the record. That takes one request if the branch is where the log left it and nothing has changed."""
        self.commit = self.branch.head()
        logged = expected()
        if logged and self.commit == logged.commit:
            return logged.data
        found = self.blob_ids([RECORD_FILE]).get(RECORD_FILE)
        if found == OBSTRUCTED:
            raise WikicError(f"a file on {self.branch.label} is in the way of {self.prefix}{RECORD_FILE}; move it away")
        if found is None:
            return None
        return logged.data if logged and blob_id(logged.data) == found else self.branch.blob(found)

    def digests(self, paths: Collection[str], record: Record, wanted: Contents) -> dict[str, str]:
        known = {short_id: digest for digest, short_id in record.blobs.items()}

        def digest(path: str, found: str) -> str:
            listed = known.get(found[:ID_DIGITS])
            if listed and not is_fingerprint(listed):
                return listed
            with suppress(SourceChanged, OSError):  # a dry run has not written the file
                if path in wanted.files and blob_id(wanted.read(path)) == found:
                    return wanted.files[path]
            # The record is lost, and the log's copy says only that wikic sent these bytes.
            return digest_bytes(self.branch.blob(found)) if listed else found

        return {path: digest(path, found) for path, found in self.blob_ids(paths).items()}

    def paths(self) -> Collection[str]:
        listing = self.branch.whole_listing(self.commit) if self.commit else {}
        files = (path for path, found in listing.items() if found not in (FOLDER, SUBMODULE))
        return [path.removeprefix(self.prefix) for path in files if path.startswith(self.prefix)]

    def write(self, change: Change) -> tuple[Record, bytes]:
        """Commit the change, and again on top of any commit that comes first and touches other files only."""
        record = replace(change.record, blobs=_blob_ids(change))
        data = record.encode()

        def edits() -> Iterator[tuple[str, Content | None]]:
            yield from ((self.prefix + path, change.wanted.read(path)) for path in change.writes)
            yield self.prefix + RECORD_FILE, data
            yield from ((self.prefix + path, None) for path in change.deletions)

        touched = [*change.writes, *change.deletions, RECORD_FILE]
        expected = self.blob_ids(touched)
        for _ in range(_ATTEMPTS):
            parent = self.commit
            try:
                self.commit = self.branch.add(Commit(parent, _message(change), edits, change.advance))
            except NotMoved as failure:
                self.commit = self.branch.head()
                if self.commit == parent and not failure.try_again:
                    raise
                found = self.blob_ids(touched)
                if found.get(RECORD_FILE) == blob_id(data):  # it went through, and only the reply was lost
                    return record, data
                if found != expected:
                    raise ConcurrentPublish from None
            else:
                return record, data
        raise WikicError(f"{self.branch.label} keeps moving, so this run changed nothing; run it again")

    def history(self) -> str | None:
        return f"the history of {self.branch.label}, up to commit {(self.commit or '')[:10]}, and in every clone of it"

    def blob_ids(self, paths: Collection[str]) -> dict[str, str]:
        """Return the blob id of each given path that exists, or `OBSTRUCTED`."""
        if self.commit is None:
            return {}
        listing = self.branch.listing(self.commit, [self.prefix + path for path in paths])

        def found(path: str) -> str | None:
            if path in listing:
                return OBSTRUCTED if listing[path] in (FOLDER, SUBMODULE) else listing[path]
            return OBSTRUCTED if any(listing.get(folder, FOLDER) != FOLDER for folder in folders_of(path)) else None

        return {path: object_id for path in paths if (object_id := found(self.prefix + path))}


class GitBranch(Branch):
    """A branch of any git remote. Only its latest commit is fetched, without the files' contents if possible."""

    def __init__(self, access: Access, name: str | None) -> None:
        self._access = access
        self._given_name = name  # None for the remote's default branch
        self._fetched: set[str] = set()
        self._whole_listings: dict[str, dict[str, str]] = {}  # by commit

    @cached_property
    def repository(self) -> Repository:
        """Return an empty repository in the temporary folder, which lasts as long as this object."""
        # Unlike `shutil.rmtree`, this removes git's read-only files on Windows too.
        folder = tempfile.TemporaryDirectory(prefix="wikic-git-", ignore_cleanup_errors=True)
        weakref.finalize(self, folder.cleanup)
        repository = Repository(Path(folder.name), self._access, _FOR_ONE_RUN)
        repository.run("init", "--quiet", "--template=")
        repository.run("config", "remote.origin.url", self._access.url)
        git = " -c ".join(["git", *_LOCAL_SERVER])
        for command in ("upload-pack", "receive-pack") if Path(self._access.url).is_absolute() else ():
            repository.run("config", f"remote.origin.{command.replace('-', '')}", f"{git} {command}")
        return repository

    @cached_property
    def name(self) -> str:
        """Return the branch's name, which may mean asking the remote for its default."""
        if self._given_name:
            return self._given_name
        listed = self.repository.text("ls-remote", "--symref", "origin", "HEAD").split()
        if listed[:1] == ["ref:"]:
            return listed[1].removeprefix("refs/heads/")
        # Only a clone learns the name of a default branch that has no commit yet.
        clone = ("clone", "--bare", "--single-branch", "--depth=1", self.repository.access.url, "probe")
        self.repository.run("-c", "init.defaultBranch=main", *clone)
        return self.repository.text("--git-dir=probe", "symbolic-ref", "HEAD").removeprefix("refs/heads/")

    @property
    def label(self) -> str:
        return f"branch {self.name} of {self.repository.access.url}"

    def head(self) -> str | None:
        return self.repository.remote_head(self.name)

    def fetch(self, commit: str) -> None:
        """Download a commit's trees, once."""
        if commit not in self._fetched:
            self.repository.run("fetch", "--quiet", "--no-tags", "--depth=1", "--filter=blob:none", "origin", commit)
            self._fetched.add(commit)

    def listing(self, commit: str, paths: Collection[str]) -> dict[str, str]:
        if len(paths) > _PATHS_WORTH_NAMING:
            return self.whole_listing(commit)
        self.fetch(commit)
        return self._listed(commit, "-t", paths=set(paths).union(*map(folders_of, paths)))

    def whole_listing(self, commit: str) -> dict[str, str]:
        if commit not in self._whole_listings:
            self.fetch(commit)
            self._whole_listings[commit] = self._listed(commit, "-r", "-t")
        return self._whole_listings[commit]

    def blob(self, object_id: str) -> bytes:
        return self.repository.blob(object_id)

    def add(self, commit: Commit) -> str:
        def counted() -> Iterator[tuple[str, Content | None]]:
            for edit in commit.edits():
                yield edit
                commit.advance(1)

        if commit.parent:
            self.fetch(commit.parent)
        made = make_commit(self.repository, commit.parent, commit.message, counted())
        try:
            push(self.repository, made, self.name)
        except GitFailed as error:
            raise NotMoved(str(error)) from None
        return made

    def _listed(self, commit: str, *options: str, paths: Collection[str] = ()) -> dict[str, str]:
        entries = self.repository.tree(commit, *options, paths=paths)
        return {path: listed_as(*details) for path, details in entries.items()}


def _blob_ids(change: Change) -> dict[str, str]:
    known, wanted = change.record.blobs, change.wanted
    wanted.prepare([path for path, digest in change.record.files.items() if digest not in known])
    return {
        digest: known.get(digest) or blob_id(wanted.read(path))[:ID_DIGITS]
        for path, digest in change.record.files.items()
        if digest in known or wanted.files.get(path) == digest
    }


def _message(change: Change) -> str:
    """Return a commit message that names no page, since a page may turn private and a message cannot be taken back."""
    source = change.record.source.commit
    counts = f"Files written: {len(change.writes)}. Files deleted: {len(change.deletions)}."
    return f"Publish generation {change.record.number}{f' from {source[:10]}' if source else ''}\n\n{counts}\n"
