"""Runs git, and asks it about the repository that holds a folder."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING

from compiler.errors import WikicError

if TYPE_CHECKING:
    from subprocess import CompletedProcess

# How a file starts that only stands for one in git's large file storage.
LFS_POINTER = re.compile(rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n")

# Inside a git hook these name the hook's repository. The trace variables would print a token.
_NOT_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_TRACE")


class GitFailed(WikicError):
    """Git is not installed, or a command that had to succeed did not."""


def run_git(
    folder: Path, arguments: Sequence[str], variables: Mapping[str, str], given: bytes | IO[bytes] = b""
) -> "CompletedProcess[bytes]":
    """Run git in a folder, with these further environment variables and this input, and capture what it prints."""
    import subprocess

    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=inherited | dict(variables),
            input=given if isinstance(given, bytes) else None,
            stdin=None if isinstance(given, bytes) else given,
            capture_output=True,
        )
    except FileNotFoundError:
        raise GitFailed("git is not installed; install git") from None


class Checkout:
    """A folder that may be in a git repository. Nothing here changes the repository."""

    def __init__(self, folder: Path, revision: str = "HEAD") -> None:
        self.folder, self._revision = folder, revision
        self.root = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)

    def ask(self, *arguments: str, environment: dict[str, str] | None = None, given: str = "") -> str | None:
        """Return what git prints, or None if it fails or there is no repository."""
        if self.root is None:
            return None
        try:
            done = run_git(self.folder, arguments, environment or {}, given.encode())
        except GitFailed:
            raise WikicError(f"{self.root} is a git repository, but git is not installed; install git") from None
        return None if done.returncode else done.stdout.decode(errors="replace").removesuffix("\n")

    @cached_property
    def git_folder(self) -> Path | None:
        """Return where git keeps HEAD and the index, which is elsewhere for a linked work tree or a submodule."""
        if self.root is None:
            return None
        usual = self.root / ".git"
        return usual if usual.is_dir() else Path(self.ask("rev-parse", "--absolute-git-dir") or usual)

    @cached_property
    def _state(self) -> list[str]:
        return (self.ask("rev-parse", "--is-shallow-repository", "--verify", self._revision) or "").split()

    @property
    def head(self) -> str | None:
        """Return the revision's commit, or None if there is none."""
        return self._state[1] if self._state else None

    @property
    def shallow(self) -> bool:
        """Return whether this is a shallow clone."""
        return "true" in self._state

    @property
    def is_refused(self) -> bool:
        """Return whether git will not read the repository, most often because another user owns it."""
        return self.root is not None and self.head is None and self.ask("rev-parse", "--git-dir") is None

    def contains(self, commit: str) -> bool:
        """Return whether the commit is HEAD or one of its ancestors."""
        return commit == self.head or self.ask("merge-base", "--is-ancestor", "--", commit, "HEAD") is not None
