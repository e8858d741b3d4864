"""Adding a commit to a branch with the git command."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from compiler.errors import WikicError
from publishers.files.stores.git import GitBranch
from publishers.git.commits import make_commit, push
from publishers.git.repository import GitFailed


@dataclass(frozen=True)
class Commit:
    parent: str | None
    message: str
    edits: Callable[[], Iterator[tuple[str, bytes | None]]]  # by path on the branch; None deletes
    advance: Callable[[int], None]


class NotMoved(WikicError):
    """The branch was not seen to move to the new commit. Only reading it again tells why."""

    def __init__(self, message: str, *, try_again: bool = False) -> None:
        super().__init__(message)
        self.try_again = try_again  # even if the branch is where it was


def add_with_git(branch: GitBranch, commit: Commit) -> str:
    def counted() -> Iterator[tuple[str, bytes | None]]:
        for edit in commit.edits():
            yield edit
            commit.advance(1)

    if commit.parent:
        branch.fetch(commit.parent)
    made = make_commit(branch.repository, commit.parent, commit.message, counted())
    try:
        push(branch.repository, made, branch.name)
    except GitFailed as error:
        raise NotMoved(str(error)) from None
    return made
