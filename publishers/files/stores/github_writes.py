"""Adding a commit to a branch through GitHub's Git Data API. Nothing shows until the last request moves the branch."""

import json
import os
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, NoReturn
from urllib.parse import quote

from github import InputGitTreeElement
from github.GithubObject import NotSet, Opt
from github.GitRef import GitRef
from github.GitTree import GitTree

from compiler.errors import WikicError
from compiler.source.scan import OWN_FOLDER
from publishers.files.stores.git import GitBranch
from publishers.files.stores.git_writes import Commit, NotMoved, add_with_git
from publishers.files.stores.github import EMPTY_REPOSITORY, EMPTY_TREE, GitHubBranch
from publishers.files.stores.github_client import Refused
from publishers.git.repository import GitFailed, blob_id

# GitHub states no limit for one tree request, but larger ones are known to time out.
_TREE_ENTRIES, _TREE_BYTES = 100, 1_000_000
_API_REQUESTS = 400  # of the 500 that may create content in an hour
_API_BLOB_BYTES = 25 << 20  # about 40 MiB pass, and base64 adds a third
_FILE_BYTES = 100 << 20
_FIRST_FILE = b"wikic keeps its account of the files that it publishes in this folder.\n"


class _Entry(NamedTuple):
    path: str
    text: str | None = None  # sent along with the tree
    blob: str | None = None  # with neither, the path is deleted


def add_on_github(branch: GitHubBranch, commit: Commit) -> str:
    by_git = _git_route(branch, commit)
    made = add_with_git(by_git, commit) if by_git else _add_by_api(branch, commit)
    if os.environ.get("GITHUB_ACTIONS") and branch.settings.actual_format == "site":
        _request_pages_build(branch)
    return made


def _git_route(branch: GitHubBranch, commit: Commit) -> GitBranch | None:
    """For a change that the API would take hours over, or refuse."""
    requests, largest = 0.0, 0
    for path, data in commit.edits():
        size = len(data or b"")
        if size > _FILE_BYTES:
            raise WikicError(f"{path} is larger than the 100 MB that GitHub takes; link to it elsewhere, or exclude it")
        is_blob = data is not None and _inline(data) is None
        requests += 1 if is_blob else max(1 / _TREE_ENTRIES, size / _TREE_BYTES)
        largest = max(largest, size)
    if requests <= _API_REQUESTS and largest <= _API_BLOB_BYTES:
        return None
    try:
        route = GitBranch(branch.git_access, branch.name)
        route.head()
    except GitFailed as error:
        branch.client.say(f"this change is large for GitHub's API, but must go through it, since {error}")
        return None
    return route


def _add_by_api(branch: GitHubBranch, commit: Commit) -> str:
    client, repo = branch.client, branch.repo
    if branch.repository_is_empty:
        _start_repository(branch)
    parents = [branch.commit(commit.parent)] if commit.parent else []
    tree: Opt[GitTree] = parents[0].tree if parents and parents[0].tree.sha != EMPTY_TREE else NotSet
    try:
        for batch in _batches(_entries(branch, commit)):
            tree = _extend(branch, tree, batch)
        assert isinstance(tree, GitTree)
        finished = tree
        made = client.call(lambda: repo.create_git_commit(commit.message, finished, parents)).sha
    except Refused as refusal:
        if refusal.status == EMPTY_REPOSITORY and not parents:  # a missing branch's 404 can hide that it is empty
            _start_repository(branch)
        raise branch.explained(refusal) from None
    try:
        if parents:
            ref = GitRef(client.github.requester, url=f"{repo.url}/git/refs/heads/{quote(branch.name)}")
            client.call(lambda: ref.edit(made, force=False))
        else:
            client.call(lambda: repo.create_git_ref(f"refs/heads/{branch.name}", made))
    except Refused as refusal:
        cure = "; if the branch is protected, publish to another or let the token past its rules"
        raise NotMoved(f"{refusal}{cure * (refusal.status < 500)}") from None
    return made


def _inline(data: bytes) -> str | None:
    """The text of a file that can travel inside a tree request. An empty one might be taken for none at all."""
    with suppress(UnicodeDecodeError):
        if 0 < len(data) <= _TREE_BYTES and b"\0" not in data:
            return data.decode()
    return None


def _entries(branch: GitHubBranch, commit: Commit) -> Iterator[_Entry]:
    there = set(branch.listing(commit.parent, ()).values() if commit.parent else ())
    for path, data in commit.edits():
        if data is None:
            yield _Entry(path)
        elif text := _inline(data):
            yield _Entry(path, text=text)
        else:
            object_id = blob_id(data)
            yield _Entry(path, blob=object_id if object_id in there else _upload(branch, data))
            there.add(object_id)
        commit.advance(1)


def _upload(branch: GitHubBranch, data: bytes) -> str:
    return branch.client.call(lambda: branch.repo.create_git_blob(b64encode(data).decode(), "base64")).sha


def _batches(entries: Iterator[_Entry]) -> Iterator[list[_Entry]]:
    batch: list[_Entry] = []
    total = 0
    for entry in entries:
        size = len(json.dumps(entry))
        if batch and (len(batch) == _TREE_ENTRIES or total + size > _TREE_BYTES):
            yield batch
            batch, total = [], 0
        batch.append(entry)
        total += size
    yield batch


def _extend(branch: GitHubBranch, base: Opt[GitTree], batch: list[_Entry]) -> GitTree:
    """A request that fails for its size is halved, and a single file that does goes as a blob."""
    elements = [
        InputGitTreeElement(path, "100644", "blob", content=text)
        if text
        else InputGitTreeElement(path, "100644", "blob", sha=blob)
        for path, text, blob in batch
    ]
    try:
        return branch.client.call(lambda: branch.repo.create_git_tree(elements, base), retries=1)
    except Refused as refusal:
        too_large = refusal.status in (413, 422) or refusal.status >= 500
        if not too_large or not (batch[1:] or batch[0].text):
            raise
    if len(batch) == 1:
        return _extend(branch, base, [_Entry(batch[0].path, blob=_upload(branch, (batch[0].text or "").encode()))])
    middle = len(batch) // 2
    return _extend(branch, _extend(branch, base, batch[:middle]), batch[middle:])


def _start_repository(branch: GitHubBranch) -> NoReturn:
    """The Git Data API refuses an empty repository. Its first file may have to go to the default branch."""
    path = f"{branch.settings.prefix}{OWN_FOLDER}/README"

    def create(name: Opt[str]) -> None:
        branch.client.call(lambda: branch.repo.create_file(path, "Start the repository", _FIRST_FILE, name))

    try:
        create(branch.name)
    except Refused:
        try:
            create(NotSet)
        except Refused as refusal:
            if refusal.status not in (409, 422):  # with these, the file is there by now
                raise branch.explained(refusal) from None
    raise NotMoved(f"{branch.settings.repo} was empty", try_again=True)


def _request_pages_build(branch: GitHubBranch) -> None:
    """By GitHub's manual, a commit made with a workflow's own token does not start one."""
    requester, route = branch.client.github.requester, f"/repos/{branch.settings.repo}/pages/builds"
    try:
        branch.client.call(lambda: requester.requestJsonAndCheck("POST", route), retries=0)
    except WikicError as error:
        branch.client.say(f"could not ask for a Pages build ({error}); if the site stays old, check Settings > Pages")
