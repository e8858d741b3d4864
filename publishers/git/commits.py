"""Making a commit with no work tree and no index, and pushing it."""

import time
from collections.abc import Iterable
from tempfile import TemporaryFile

from publishers.git.repository import GitFailed, Repository

Edits = Iterable[tuple[str, bytes | None]]  # by path, the new content; None deletes

_SCRATCH_REF = b"refs/wikic/outgoing"
_QUOTED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


def make_commit(repository: Repository, parent: str | None, message: str, edits: Edits) -> str:
    with TemporaryFile() as stream:
        stream.write(b"commit %b\nmark :1\ncommitter %b\n" % (_SCRATCH_REF, _committer(repository).encode()))
        stream.write(_data(message.encode()))
        if parent:
            stream.write(f"from {parent}\n".encode())
        for path, content in edits:
            name = f'"{path.translate(_QUOTED)}"'.encode()
            stream.write(b"D %b\n" % name if content is None else b"M 100644 inline %b\n%b" % (name, _data(content)))
        # Resetting the ref to nothing keeps git from storing it.
        stream.write(b"\nget-mark :1\nreset %b\n\ndone\n" % _SCRATCH_REF)
        stream.seek(0)
        return repository.text("fast-import", "--quiet", "--done", given=stream)


def push(repository: Repository, commit: str, branch: str) -> None:
    """Never by force, so it fails if the branch has moved."""
    # A thin pack would have a clone that lacks the old blobs download them first.
    only_this = ("--no-verify", "--no-thin", "--no-follow-tags", "--recurse-submodules=no")
    repository.run("push", "--quiet", *only_this, "origin", f"{commit}:refs/heads/{branch}")


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _committer(repository: Repository) -> str:
    try:
        return repository.text("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
    except GitFailed:
        return f"wikic <wikic@localhost> {int(time.time())} +0000"
