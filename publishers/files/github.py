"""A branch on GitHub, read and written through the Git Data API, or through git where the API's limits are too low."""

import json
import os
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple, NoReturn, TypeVar
from urllib.parse import quote

from compiler.errors import WikicError
from compiler.git import GitFailed
from compiler.source.scan import OWN_FOLDER
from publishers.content import Content, opened
from publishers.files.branch import FOLDER, Branch, Commit, GitBranch, NotMoved, blob_id, listed_as
from publishers.files.github_client import WRITES_AT_ONCE, Client, Json, RateLimited, Refused

T = TypeVar("T")

# GitHub states no limit for one tree request, but larger ones are known to time out.
_TREE_ENTRIES, _TREE_BYTES = 100, 1_000_000
_API_REQUESTS = 60  # about a minute's worth, and a small part of the 500 that may create content in an hour
_API_BLOB_BYTES = 25 << 20  # about 40 MiB pass, and base64 adds a third
_FIRST_FILE = b"wikic keeps its account of the files that it publishes in this folder.\n"
_EMPTY_REPOSITORY = 409
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # git knows it without storing it, so GitHub may not find it

Entries = dict[str, tuple[str, str]]  # by path, an object's type and id


class GitHubPlace(NamedTuple):
    """Where on GitHub to publish."""

    repo: str  # "owner/name"
    branch: str
    prefix: str  # of each path on the branch
    is_site: bool  # GitHub Pages serves the branch


class GitHubBranch(Branch):
    """A branch on GitHub. The API needs no git and few requests for a small change, and git has no rate limit."""

    largest_file = 100 << 20

    def __init__(self, place: GitHubPlace, client: Client) -> None:
        self._place, self._client, self._api = place, client, _ApiBranch(place, client)
        self._is_limited = False

    @property
    def label(self) -> str:
        return self._api.label

    def head(self) -> str | None:
        return self._either_way(lambda branch: branch.head())

    def listing(self, commit: str, paths: Collection[str]) -> dict[str, str]:
        return self._either_way(lambda branch: branch.listing(commit, paths))

    def whole_listing(self, commit: str) -> dict[str, str]:
        return self._either_way(lambda branch: branch.whole_listing(commit))

    def blob(self, object_id: str) -> bytes:
        return self._either_way(lambda branch: branch.blob(object_id))

    def add(self, commit: Commit) -> str:
        made = self._either_way(lambda branch: self._best_for(commit, branch).add(commit))
        if os.environ.get("GITHUB_ACTIONS") and self._place.is_site:
            self._request_pages_build()
        return made

    def _best_for(self, commit: Commit, usual: Branch) -> Branch:
        return self._git if usual is self._api and self._api.is_large(commit) and self._git else usual

    def _either_way(self, action: Callable[[Branch], T]) -> T:
        """Do something through the API or, once that has reached a rate limit, through git."""
        try:
            return action(self._git if self._is_limited and self._git else self._api)
        except RateLimited:
            if self._git is None:
                raise
            self._is_limited = True
            return action(self._git)

    @cached_property
    def _git(self) -> GitBranch | None:
        try:
            route = GitBranch(self._client.git_access, self._place.branch)
            route.head()
        except GitFailed as error:
            self._client.say(f"git would be quicker than GitHub's API here, but {error}")
            return None
        return route

    def _request_pages_build(self) -> None:
        """Ask for a Pages build. By GitHub's manual, a commit made with a workflow's own token starts none."""
        try:
            self._client.request("POST", "/pages/builds", retries=0)
        except WikicError as error:
            self._client.say(
                f"could not ask for a Pages build ({error}); if the site stays old, check Settings > Pages"
            )


class _Entry(NamedTuple):
    path: str
    text: str | None = None  # sent along with the tree
    blob: str | None = None  # with neither, the path is deleted

    def as_json(self) -> Json:
        content = {"content": self.text} if self.text else {"sha": self.blob}
        return {"path": self.path, "mode": "100644", "type": "blob"} | content


class _ApiBranch(Branch):
    """A branch as the API reaches it. Nothing of a new commit shows until the last request moves the branch."""

    def __init__(self, place: GitHubPlace, client: Client) -> None:
        self._place, self._client, self._request = place, client, client.request
        self._repository_is_empty = False  # when the head was last asked for
        self._may_have_blobs = False  # from a run that broke off
        # These never change, so each is asked for once.
        self._tree_of, self._tree = cache(self._read_commit), cache(self._read_tree)

    @property
    def label(self) -> str:
        return f"branch {self._place.branch} of {self._place.repo}"

    def head(self) -> str | None:
        self._repository_is_empty = False
        try:
            return str(self._request("GET", f"/git/ref/heads/{quote(self._place.branch)}")["object"]["sha"])
        except Refused as refusal:
            if refusal.status not in (404, _EMPTY_REPOSITORY):
                raise self._client.explained(refusal) from None
            self._repository_is_empty = refusal.status == _EMPTY_REPOSITORY
        return None

    def listing(self, commit: str, paths: Collection[str]) -> dict[str, str]:
        return self._listing(self._tree_of(commit), paths)

    def whole_listing(self, commit: str) -> dict[str, str]:
        return self._listing(self._tree_of(commit), None)

    def blob(self, object_id: str) -> bytes:
        return b64decode(self._request("GET", f"/git/blobs/{object_id}")["content"])

    def is_large(self, commit: Commit) -> bool:
        """Tell whether the API would take minutes over a commit, or refuse one of its files."""
        sizes: list[int] = []
        trees = sum(1 for _ in _batches(self._entries(commit, lambda data, _: sizes.append(len(data)))))
        self._may_have_blobs = len(sizes) > WRITES_AT_ONCE
        return trees + len(sizes) > _API_REQUESTS or max(sizes, default=0) > _API_BLOB_BYTES

    def add(self, commit: Commit) -> str:
        if self._repository_is_empty:
            self._start_repository()
        parents = [commit.parent] if commit.parent else []
        tree = self._tree_of(commit.parent) if commit.parent else _EMPTY_TREE
        try:
            for batch in _batches(self._entries(commit, self._upload)):
                tree = self._extend(tree, batch)
                commit.advance(len(batch))
            body = {"message": commit.message, "tree": tree, "parents": parents}
            made = str(self._request("POST", "/git/commits", body)["sha"])
        except Refused as refusal:
            if refusal.status == _EMPTY_REPOSITORY and not parents:  # a missing branch's 404 can hide that it is empty
                self._start_repository()
            raise self._client.explained(refusal) from None
        try:
            if parents:
                self._request("PATCH", f"/git/refs/heads/{quote(self._place.branch)}", {"sha": made, "force": False})
            else:
                self._request("POST", "/git/refs", {"ref": f"refs/heads/{self._place.branch}", "sha": made})
        except Refused as refusal:
            advice = "if the branch is protected, publish to another or let the token past its rules"
            raise NotMoved(f"{refusal}; {advice}" if refusal.status < 500 else str(refusal)) from None
        return made

    def _listing(self, tree: str, paths: Collection[str] | None) -> dict[str, str]:
        """List a tree. If GitHub cuts that short, list each folder that holds some of the paths, or all for None."""
        whole = self._tree(tree, True)
        entries = self._tree(tree, False) if whole is None else whole
        if entries is None:
            raise WikicError(f'a folder on {self.label} is too large for GitHub to list; use type = "git"')
        listing = {path: listed_as(*entry) for path, entry in entries.items()}
        if whole is not None:
            return listing
        inside = defaultdict(list)
        for path in paths or ():
            folder, _, rest = path.partition("/")
            if rest:
                inside[folder].append(rest)
        for folder, (_, subtree) in entries.items():
            if listing[folder] == FOLDER and (paths is None or folder in inside):
                below = self._listing(subtree, None if paths is None else inside[folder])
                listing |= {f"{folder}/{path}": found for path, found in below.items()}
        return listing

    def _read_commit(self, commit: str) -> str:
        return str(self._request("GET", f"/git/commits/{commit}")["tree"]["sha"])

    def _read_tree(self, tree: str, recursive: bool) -> Entries | None:
        """Return a tree's entries, or None if GitHub cut the listing short."""
        if tree == _EMPTY_TREE:
            return {}
        reply = self._request("GET", f"/git/trees/{tree}" + ("?recursive=1" if recursive else ""))
        return None if reply.get("truncated") else {item["path"]: (item["type"], item["sha"]) for item in reply["tree"]}

    def _entries(self, commit: Commit, upload: Callable[[Content, str], None]) -> Iterator[_Entry]:
        """Yield an entry for each edit, and call `upload` with each blob that the branch lacks, and its id."""
        there = set(self.listing(commit.parent, ()).values() if commit.parent else ())
        for path, data in commit.edits():
            if data is None:
                yield _Entry(path)
            elif text := _inline(data):
                yield _Entry(path, text=text)
            else:
                if (object_id := blob_id(data)) not in there:
                    upload(data, object_id)
                    there.add(object_id)
                yield _Entry(path, blob=object_id)

    def _upload(self, data: Content, object_id: str) -> None:
        """Upload a blob, unless an earlier run did. They go in order, so after one that is missing, all are."""
        if self._may_have_blobs:
            with suppress(Refused):
                self._request("GET", f"/git/blobs/{object_id}", retries=0)
                return
            self._may_have_blobs = False
        with opened(data) as file:
            self._request("POST", "/git/blobs", {"content": b64encode(file.read()).decode(), "encoding": "base64"})

    def _extend(self, base: str, batch: list[_Entry]) -> str:
        """Return the tree with these entries added. A request that is too large is halved, or its file sent apart."""
        body: Json = {"tree": [entry.as_json() for entry in batch]}
        if base != _EMPTY_TREE:
            body["base_tree"] = base
        try:
            return str(self._request("POST", "/git/trees", body, retries=1)["sha"])
        except Refused as refusal:
            too_large = refusal.status in (413, 422) or refusal.status >= 500
            if not too_large or not (batch[1:] or batch[0].text):
                raise
        if len(batch) == 1:
            data = (batch[0].text or "").encode()
            self._upload(data, blob_id(data))
            return self._extend(base, [_Entry(batch[0].path, blob=blob_id(data))])
        middle = len(batch) // 2
        return self._extend(self._extend(base, batch[:middle]), batch[middle:])

    def _start_repository(self) -> NoReturn:
        """Add a first file, on the default branch if need be, since the Git Data API refuses an empty repository."""
        route = f"/contents/{quote(self._place.prefix)}{OWN_FOLDER}/README"
        body = {"message": "Start the repository", "content": b64encode(_FIRST_FILE).decode()}
        try:
            self._request("PUT", route, body | {"branch": self._place.branch})
        except Refused:
            try:
                self._request("PUT", route, body)
            except Refused as refusal:
                if refusal.status not in (409, 422):  # with these, the file is there by now
                    raise self._client.explained(refusal) from None
        raise NotMoved(f"{self._place.repo} was empty", try_again=True)


def _inline(data: Content) -> str | None:
    """Return a file's text if it can travel inside a tree request. An empty one might be taken for a deletion."""
    with suppress(UnicodeDecodeError):
        if isinstance(data, bytes) and 0 < len(data) <= _TREE_BYTES and b"\0" not in data:
            return text if len(json.dumps(text := data.decode())) <= _TREE_BYTES else None
    return None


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
