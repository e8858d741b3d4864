"""Works with a git remote: keeps its secret apart from its URL, reads its objects, and makes and pushes commits."""

import io
import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from msgspec import Struct

from compiler.errors import SettingsError
from compiler.git import GitFailed, run_git
from compiler.remote import quoted, secret_in, without
from publishers.content import Content, opened

GITHUB_TOKEN = "GITHUB_TOKEN"
TOKEN_USER = "x-access-token"  # GitHub's name for it; most other hosts take any name with a token

_LOGIN = re.compile(r"(https?://)([^/]*)@")
_TOKEN = re.compile(r"(gh[a-z]_|github_pat_|glpat-)\S+|[0-9a-f]{40}")  # as GitHub, GitLab and Gitea make them
_SETTINGS = (
    "core.compression=1",  # the host packs again anyway
    "core.ignoreCase=false",
    "gc.auto=0",
    "http.lowSpeedLimit=1",  # with the next, ends a transfer that has stalled
    "http.lowSpeedTime=120",
)
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$WIKIC_GIT_USER" "$WIKIC_GIT_TOKEN"; }; f'
_CHATTER = ("hint:", "To ", "error: failed to push", "Please make sure", "and the repository exists")
_ADVICE = {  # each with the pattern that git's message matches
    "give git a token or an SSH key that may write there": "could not read|Authentication|Permission.*denied|: 403",
    "a GitHub wiki exists only once a first page is saved on its website": r"\.wiki.* not found",
    "check the address, and that the repository exists": "not appear to be|not found|(unable to|Cannot) access|resolve",
    "publish to another branch, or to a bare repository": "checked out branch",
    "if the branch is protected, publish to another or let this account past its rules": "remote rejected",
}
_CHARACTERS_OF_PATHS = 28_000
_SCRATCH_REF = b"refs/wikic/outgoing"
_QUOTED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})

Edits = Iterable[tuple[str, Content | None]]  # by path, the new content; None deletes


class Access(Struct, frozen=True):
    """A remote's URL, and the login to use there."""

    url: str  # with no secret in it
    user: str = TOKEN_USER
    token: str = ""

    def __repr__(self) -> str:
        return f"Access({self.url!r})"


def public_url(text: str) -> str:
    """Return a URL, or a message that holds URLs, without any user name or password."""
    return _LOGIN.sub(r"\1", text)


def is_token(text: str) -> bool:
    """Return whether the text looks like a token of a well-known git host."""
    return bool(_TOKEN.fullmatch(text))


def github_server() -> str:
    """Return the URL of GitHub, or of the GitHub Enterprise server that runs this workflow."""
    return (os.environ.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")


def access_to(url: str, token_env: str | None = None, user: str | None = None) -> Access:
    """Return the login for a remote.

    With no token, git finds its own way in, as it would for a person. GitHub's token goes only to GitHub.
    """
    if not url.startswith(("http://", "https://")):
        return Access(url)
    bare, login = public_url(url), _LOGIN.match(url)
    name, _, password = map(unquote, (login[2] if login else "").partition(":"))
    if is_token(name):
        name, password = "", name
    user = user or name or TOKEN_USER
    if token_env:
        return Access(bare, user, require_token(token_env))
    if password:
        return Access(bare, user, password)
    if bare.startswith(f"{github_server()}/"):
        return Access(bare, TOKEN_USER, secret_in(GITHUB_TOKEN))
    return Access(bare)


def require_token(variable: str) -> str:
    """Return the token in an environment variable, or raise a `SettingsError`."""
    token = secret_in(variable)
    if not token:
        raise SettingsError(f"{variable} holds no token; set it to one that may write to the repository")
    return token


class Repository:
    """A repository on this machine whose `origin` is the remote in question."""

    def __init__(self, folder: Path, access: Access, more_settings: Sequence[str] = ()) -> None:
        self.folder, self.access = folder, access
        self._variables = {"GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}
        settings = [*_SETTINGS, *more_settings]
        if access.token:
            scope = "credential." + "/".join(access.url.split("/")[:3])
            # The token travels in the environment. The empty helper keeps the user's own from storing it.
            settings += [f"{scope}.helper=", f"{scope}.helper={_HELPER}"]
            self._variables |= {"WIKIC_GIT_USER": access.user, "WIKIC_GIT_TOKEN": access.token}
        self._options = [part for setting in settings for part in ("-c", setting)]

    def run(self, *arguments: str, given: bytes | IO[bytes] = b"") -> bytes:
        """Run a git command with `given` as its input, and return its output."""
        done = run_git(self.folder, [*self._options, *arguments], self._variables, given)
        if done.returncode:
            command = next(word for word in arguments if not word.startswith("-") and "=" not in word)
            raise GitFailed(f"git {command} failed: {self._complaint(done.stderr)}")
        return done.stdout

    def text(self, *arguments: str, given: bytes | IO[bytes] = b"") -> str:
        """Run a git command, and return its output as stripped text."""
        return self.run(*arguments, given=given).decode(errors="replace").strip()

    def remote_head(self, branch: str) -> str | None:
        """Return the commit at which a branch of the remote is, or None if it has no such branch."""
        ref = f"refs/heads/{branch}"
        lines = (line.split("\t") for line in self.text("ls-remote", "origin", ref).splitlines())
        return next((commit for commit, name in lines if name == ref), None)

    def tree(self, commit: str, *options: str, paths: Collection[str] = ()) -> dict[str, list[str]]:
        """Return each entry of `git ls-tree` by path: its type, its id and, with -l, its size."""
        lines: list[str] = []
        for some in _few_at_a_time(paths):
            lines += self.text("ls-tree", "-z", "--full-tree", *options, commit, "--", *some).split("\0")[:-1]
        return {path: details.split()[1:] for details, path in (line.split("\t", 1) for line in lines)}

    def blob(self, object_id: str) -> bytes:
        """Return the bytes of one file."""
        return self.run("cat-file", "blob", object_id)

    def blobs(self, object_ids: list[str]) -> Iterator[bytes]:
        """Yield the bytes of several files, from one call to git."""
        if not object_ids:
            return
        replies = io.BytesIO(self.run("cat-file", "--batch", given="\n".join(object_ids).encode()))
        for _ in object_ids:
            size = int(replies.readline().split()[2])
            yield replies.read(size + 1)[:size]

    def _complaint(self, stderr: bytes) -> str:
        lines = without(self.access.token, public_url(stderr.decode(errors="replace"))).splitlines()
        said = " ".join(line for line in lines if not line.startswith(_CHATTER))
        advice = next((advice for advice, signs in _ADVICE.items() if re.search(signs, said)), "")
        said = quoted(said, keep_end=True)
        return f"{said}; {advice}" if advice else said


def _few_at_a_time(paths: Collection[str]) -> list[list[str]]:
    """Split paths into at least one list, each of which fits a command line on Windows."""
    lists, length = [list[str]()], 0
    for path in paths:
        if (length := length + len(path) + 3) > _CHARACTERS_OF_PATHS:
            lists.append([])
            length = len(path)
        lists[-1].append(path)
    return lists


def make_commit(repository: Repository, parent: str | None, message: str, edits: Edits) -> str:
    """Make a commit without a work tree or an index, and return its id."""
    from tempfile import TemporaryFile  # slow to import, and every build loads this module

    with TemporaryFile() as stream:
        stream.write(b"commit %b\nmark :1\ncommitter %b\n" % (_SCRATCH_REF, _committer(repository).encode()))
        _write_data(stream, message.encode())
        if parent:
            stream.write(f"from {parent}\n".encode())
        for path, content in edits:
            name = f'"{path.translate(_QUOTED)}"'.encode()
            if content is None:
                stream.write(b"D %b\n" % name)
            else:
                stream.write(b"M 100644 inline %b\n" % name)
                _write_data(stream, content)
        # Resetting the ref to nothing keeps git from storing it.
        stream.write(b"\nget-mark :1\nreset %b\n\ndone\n" % _SCRATCH_REF)
        stream.seek(0)
        return repository.text("fast-import", "--quiet", "--done", given=stream)


def push(repository: Repository, commit: str, branch: str) -> None:
    """Move a branch of the remote to the commit. This never forces, so it fails if the branch has moved."""
    # A thin pack would have a clone that lacks the old blobs download them first.
    only_this = ("--no-verify", "--no-thin", "--no-follow-tags", "--recurse-submodules=no")
    repository.run("push", "--quiet", *only_this, "origin", f"{commit}:refs/heads/{branch}")


def check_push(repository: Repository) -> None:
    """Raise `GitFailed` unless the remote would let this account push. Nothing is sent."""
    repository.run("push", "--quiet", "--dry-run", "--no-verify", "origin", f":{_SCRATCH_REF.decode()}")


def _write_data(stream: IO[bytes], content: Content) -> None:
    stream.write(b"data %d\n" % len(content))
    with opened(content) as source:
        stream.writelines(iter(lambda: source.read(1 << 16), b""))
    stream.write(b"\n")


def _committer(repository: Repository) -> str:
    try:
        return repository.text("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
    except GitFailed:
        return f"wikic <wikic@localhost> {int(time.time())} +0000"
