"""One project's folder on the state branch of `origin`, and what this machine has to add to it.

The branch holds the log and the answers, so that every clone and every CI run shares them. A file there grows or is
deleted, so of two copies the longer is the newer. Only a file of plain answers shrinks, and none is ever pushed.
"""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from compiler.engine.answers import (
    PLAIN_FORMAT,
    Line,
    decode_answers,
    encode_answers,
    is_plain,
    read_answers,
    sealed_files,
)
from compiler.engine.filesystem import FolderOnDisk
from compiler.engine.jsonl import SUFFIX, list_files, new_name
from compiler.errors import SettingsError
from compiler.git import Checkout, GitFailed
from compiler.settings import Settings
from publishers.git import Access, Repository, access_to, check_push, make_commit, public_url, push
from publishers.lease import Lease
from publishers.log import superseded

LEASE_FILE = "claim.json"
_SIGN = ".wikic-state"
_SIGN_TEXT = b"wikic keeps its publication log and its model answers on this branch.\n"
_STATE_FILE = re.compile(r"(log|answers)/\w[\w.-]*\.jsonl")

StateEdits = dict[str, bytes | None]  # by path in the state folder, the new content; None deletes


class Blob(NamedTuple):
    """A file on the branch."""

    id: str
    size: int


class StateBranch:
    """The state branch, as it was when it was last fetched or pushed."""

    def __init__(self, settings: Settings, name: str) -> None:
        checkout = Checkout(settings.root)
        url = checkout.ask("remote", "get-url", "origin")
        if url is None or checkout.root is None:
            advice = "add one with `git remote add origin URL`, or remove [state] from wikic.toml"
            raise SettingsError(f"state.branch needs a git repository with a remote named origin; {advice}")
        # A person's own clone knows its way to origin. A workflow's has only the token.
        access = access_to(url) if os.environ.get("GITHUB_ACTIONS") else Access(public_url(url))
        self.name, self.folder = name, settings.state_folder
        self.head: str | None = None
        self.files: dict[str, Blob] = {}  # by path in the state folder
        self.lease: Lease | None = None
        self._repository = Repository(checkout.root, access)
        self._prefix = "".join(f"{part}/" for part in settings.root.relative_to(checkout.root).parts)

    def diagnose(self) -> str:
        """Check for `wikic doctor` that origin would take a push."""
        check_push(self._repository)
        return f"branch {self.name} of origin can be written"

    def fetch(self) -> None:
        """Read the branch's latest commit, and download it if it is new."""
        git, tracking = self._repository, f"refs/remotes/origin/{self.name}"
        try:
            head = git.remote_head(self.name)
        except GitFailed as error:
            raise GitFailed(f"cannot reach origin, which holds the state branch: {error}") from None
        if head and head != git.text("for-each-ref", "--format=%(objectname)", tracking):
            only_this = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            git.run("fetch", "--quiet", *only_this, "origin", f"+refs/heads/{self.name}:{tracking}")
            head = git.text("rev-parse", tracking)
        self._read(head)

    def copy_in(self) -> None:
        """Bring the state folder up to date with what was fetched."""
        replaced = self.replaced_log_files()
        behind = [path for path, blob in self.files.items() if _size_of(self.folder / path) < blob.size]
        for path, data in self.contents([path for path in behind if path not in replaced]):
            self.save(path, data)
        for path in replaced:
            (self.folder / path).unlink(missing_ok=True)
        if not (self.folder / ".gitignore").exists():
            self.save(".gitignore", b"# The state branch holds these.\n*\n")

    def replaced_log_files(self) -> set[str]:
        """Return the paths of the log files that `wikic gc --answers` has rewritten, on any machine."""
        here = (f"log/{name}" for name in list_files(self.folder / "log"))
        return superseded({*here, *(path for path in self.files if path.startswith("log/"))})

    def contents(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each of these files with what it holds on the branch."""
        return zip(paths, self._repository.blobs([self.files[path].id for path in paths]), strict=True)

    def save(self, path: str, data: bytes) -> None:
        """Write a file in the state folder in one step."""
        staged = "cache/staged"  # where git ignores what a killed run leaves
        (self.folder / staged).write_bytes(data)
        FolderOnDisk(self.folder).move(staged, path)

    def push(self, message: str, files: StateEdits, lease: Lease | None) -> bool:
        """Commit and push these edits and the lease. If the branch has moved, fetch it and return False."""
        edits = {self._prefix + path: data for path, data in files.items()} | {_SIGN: _SIGN_TEXT}
        lease_edit = (self._prefix + LEASE_FILE, None if lease is None else msgspec.json.encode(lease))
        parent = self.head
        commit = make_commit(self._repository, parent, f"{message}\n", [*edits.items(), lease_edit])
        try:
            push(self._repository, commit, self.name)
        except GitFailed:
            self.fetch()
            if self.head == parent:
                raise
            return self.head == commit  # if so, only the reply was lost
        self._read(commit)
        return True

    def _read(self, commit: str | None) -> None:
        listed = self._repository.tree(commit, "-r", "-l") if commit else {}
        if listed and _SIGN not in listed:
            raise SettingsError(
                f"wikic.toml: state.branch: {self.name} is in use for something else; name a new branch"
            )
        own = {
            path.removeprefix(self._prefix): Blob(object_id, int(size))
            for path, (kind, object_id, size) in listed.items()
            if kind == "blob" and path.startswith(self._prefix)
        }
        self.head, self.files = commit, {path: blob for path, blob in own.items() if _STATE_FILE.fullmatch(path)}
        self.lease = _decode_lease(self._repository.blob(own[LEASE_FILE].id)) if LEASE_FILE in own else None


def _size_of(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _decode_lease(data: bytes) -> Lease:
    try:
        return msgspec.json.decode(data, type=Lease)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return Lease("", expires=0)


def _unshared(branch: StateBranch, kind: str) -> dict[str, bytes]:
    """Return the complete lines of each file in `log` or `answers` of which the branch has less."""
    found = {}
    for name, status in list_files(branch.folder / kind).items():
        path = f"{kind}/{name}"
        shared = branch.files[path].size if path in branch.files else 0
        if status.st_size > shared:
            data = (branch.folder / path).read_bytes()
            if (end := data.rfind(b"\n") + 1) > shared:
                found[path] = data[:end]
    return found


def log_edits(branch: StateBranch) -> StateEdits:
    """Return the edits that give the branch all of the log, and take away the files that were rewritten."""
    replaced = branch.replaced_log_files()
    edits: StateEdits = {path: data for path, data in _unshared(branch, "log").items() if path not in replaced}
    return edits | dict.fromkeys(replaced.intersection(branch.files))


def _used_answers(branch: StateBranch, used: Collection[str], deleted: Collection[str] = ()) -> dict[str, bytes]:
    """Return files with the sealed answers that have these keys, and that the branch lacks once `deleted` are gone.

    A file that has other answers too stays here, since they may be about pages that were never public.
    """
    files: dict[str, bytes] = {}
    picked: list[Line] = []
    for path, data in _unshared(branch, "answers").items():
        answers = decode_answers(data, branch.folder / path)
        wanted = [line for line in answers if line.sealed and line.key in used]
        if wanted and len(wanted) == len(answers):
            files[path] = data
        else:
            picked += wanted
    if picked:
        shared = [path for path in _answer_paths(branch) if path not in deleted]
        there = {line for _, lines in _read_from(branch, shared) for line in lines}
        there.update(line for path, data in files.items() for line in decode_answers(data, path))
        for data in sealed_files(line for line in dict.fromkeys(picked) if line not in there):
            files[f"answers/{new_name()}{SUFFIX}"] = data
    return files


def used_answers_in_place_of_plain(branch: StateBranch, used: Collection[str]) -> StateEdits:
    """Return the edits that add the used answers, and replace each plain answer that this machine has sealed."""
    local = {f"answers/{name}": branch.folder / "answers" / name for name in list_files(branch.folder / "answers")}
    maybe_plain = [path for path in _answer_paths(branch) if path not in local or is_plain(local[path])]
    sealed = (
        {line.key for file in local.values() for line in read_answers(file) if line.sealed} if maybe_plain else set()
    )
    edits: StateEdits = {}
    replaced: set[str] = set()
    for path, lines in _read_from(branch, maybe_plain):
        if keys := {line.key for line in lines if not line.sealed} & sealed:
            # The file keeps its name, so that the commit only takes plain answers away.
            kept = [line for line in lines if line.key not in keys]
            edits[path] = encode_answers(kept, PLAIN_FORMAT) if kept else None
            replaced |= keys
    return edits | _used_answers(branch, replaced.union(used))


def only_used_answers(branch: StateBranch, used: Collection[str]) -> StateEdits:
    """Return the edits that leave on the branch only those of its answers that are used, and those sealed."""
    deleted: StateEdits = {}
    moving: set[str] = set()
    for path, lines in _read_from(branch, _answer_paths(branch)):
        if not all(line.sealed and line.key in used for line in lines):
            deleted[path] = None
            moving.update(line.key for line in lines if line.key in used)
    return deleted | _used_answers(branch, moving, deleted)


def _answer_paths(branch: StateBranch) -> list[str]:
    return [path for path in branch.files if path.startswith("answers/")]


def _read_from(branch: StateBranch, paths: list[str]) -> Iterator[tuple[str, list[Line]]]:
    for path, data in branch.contents(paths):
        yield path, decode_answers(data, f"{path} on branch {branch.name}")
