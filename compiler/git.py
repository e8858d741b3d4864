"""Questions to the git repository that holds a folder."""

import os
from functools import cached_property
from pathlib import Path

from compiler.errors import WikicError

# Inside a git hook these name the hook's repository. The trace variables would print a token.
_NOT_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_TRACE")


def git_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}


class Checkout:
    def __init__(self, folder: Path, revision: str = "HEAD") -> None:
        self.folder, self._revision = folder, revision
        self.root = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)

    def ask(self, *arguments: str, environment: dict[str, str] | None = None, given: str = "") -> str | None:
        """What git prints, or None if it says no or there is no repository."""
        if self.root is None:
            return None
        import subprocess

        try:
            variables = git_environment() | (environment or {})
            done = subprocess.run(
                ["git", *arguments], cwd=self.folder, env=variables, input=given.encode(), capture_output=True
            )
        except FileNotFoundError:
            raise WikicError(f"{self.root} is a git repository, but git is not installed; install git") from None
        return None if done.returncode else done.stdout.decode(errors="replace").removesuffix("\n")

    @cached_property
    def _state(self) -> list[str]:
        return (self.ask("rev-parse", "--is-shallow-repository", "--verify", self._revision) or "").split()

    @property
    def head(self) -> str | None:
        return self._state[1] if self._state else None

    @property
    def shallow(self) -> bool:
        return "true" in self._state

    @property
    def is_refused(self) -> bool:
        """Git will not read the repository, most often because another user owns it, as in a container."""
        return self.root is not None and self.head is None and self.ask("rev-parse", "--git-dir") is None

    def contains(self, commit: str) -> bool:
        """Whether the commit is HEAD or one of its ancestors."""
        return commit == self.head or self.ask("merge-base", "--is-ancestor", "--", commit, "HEAD") is not None
