"""A branch of any git remote. Only its latest commit is fetched, where the host allows without the files' contents."""

import shutil
import tempfile
import weakref
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from publishers.git.access import Access
from publishers.git.repository import GitFailed, Repository


class GitBranch:
    def __init__(self, access: Access, name: str | None) -> None:
        """With no name, the remote's default branch is meant."""
        folder = tempfile.mkdtemp(prefix="wikic-git-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.repository = Repository(Path(folder), access)
        self._given_name = name
        self._listings: dict[str, dict[str, str]] = {}
        self.repository.run("init", "--quiet", "--template=")
        self.repository.run("config", "remote.origin.url", access.url)

    @cached_property
    def name(self) -> str:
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
        try:
            return self.repository.remote_head(self.name)
        except GitFailed as error:
            if ".wiki" in self.repository.access.url and "not found" in str(error):
                raise GitFailed(
                    f"{error}; a GitHub wiki exists only once a first page is saved on its website"
                ) from None
            raise

    def listing(self, commit: str, paths: Collection[str] = ()) -> dict[str, str]:
        if commit not in self._listings:
            self.repository.run("fetch", "--quiet", "--no-tags", "--depth=1", "--filter=blob:none", "origin", commit)
            self._listings[commit] = self.repository.listing(commit)
        return self._listings[commit]

    def blob(self, object_id: str) -> bytes:
        return self.repository.blob(object_id)
