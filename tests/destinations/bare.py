"""A bare git repository, read and written with no process where that is possible."""

import hashlib
import os
import subprocess
import zlib
from pathlib import Path

from tests.support.vault import git

FOLDER_MODE = "40000"


class Bare:
    def __init__(self, folder, default_branch="main"):
        self.folder, self.default_branch = Path(folder), default_branch
        self.folder.mkdir(parents=True)
        git(self.folder, "init", "--bare", "--template=", "--initial-branch", default_branch)
        with (self.folder / "config").open("a") as config:
            config.write("[receive]\ndenyNonFastForwards\nfsckObjects\nunpackLimit = 100000\nautogc = false\n")
            config.write("[uploadpack]\nallowFilter\n[http]\nreceivepack\n")

    def get(self, sha):
        """An object's type and content, or None."""
        file = self.folder / "objects" / sha[:2] / sha[2:]
        if len(sha) != 40 or not file.is_file():
            return None
        header, _, content = zlib.decompress(file.read_bytes()).partition(b"\0")
        return header.split()[0].decode(), content

    def add(self, kind, content):
        data = b"%b %d\0%b" % (kind.encode(), len(content), content)
        sha = hashlib.sha1(data).hexdigest()
        file = self.folder / "objects" / sha[:2] / sha[2:]
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(zlib.compress(data, 1))
        return sha

    def branches(self):
        heads = self.folder / "refs/heads"
        return {f.relative_to(heads).as_posix(): f.read_text().strip() for f in heads.rglob("*") if f.is_file()}

    def head(self, branch):
        return self.branches().get(branch)

    def move(self, branch, sha):
        file = self.folder / "refs/heads" / branch
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{sha}\n", newline="\n")

    def entries(self, tree):
        """Modes and ids by name."""
        found, rest = {}, self.get(tree)[1] if tree else b""
        while rest:
            head, _, rest = rest.partition(b"\0")
            mode, name = head.decode().split(" ", 1)
            found[name], rest = (mode, rest[:20].hex()), rest[20:]
        return found

    def walk(self, tree, prefix=""):
        for name, (mode, sha) in self.entries(tree).items():
            yield prefix + name, mode, sha
            if mode == FOLDER_MODE:
                yield from self.walk(sha, f"{prefix}{name}/")

    def edited(self, tree, edits):
        """The tree with these blob ids by path. None deletes, and raises KeyError for a path that is not there."""
        entries, below = self.entries(tree), {}
        for path, sha in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = sha
            elif sha:
                entries[name] = ("100644", sha)
            else:
                del entries[name]
        for name, inner in below.items():
            mode, sha = entries.pop(name, (None, None))
            if self.entries(subtree := self.edited(sha if mode == FOLDER_MODE else None, inner)):
                entries[name] = (FOLDER_MODE, subtree)
        order = sorted(entries, key=lambda name: (name + "/" * (entries[name][0] == FOLDER_MODE)).encode())
        return self.add(
            "tree", b"".join(f"{entries[n][0]} {n}\0".encode() + bytes.fromhex(entries[n][1]) for n in order)
        )

    def add_commit(self, tree, parents, message):
        who = "Someone <someone@example.org> 1600000000 +0000"
        lines = [f"tree {tree}", *(f"parent {sha}" for sha in parents), f"author {who}", f"committer {who}"]
        return self.add("commit", "\n".join([*lines, "", message]).encode())

    def commit(self, sha):
        """Its tree, parents and message."""
        head, _, message = self.get(sha)[1].decode().partition("\n\n")
        fields = [line.split(" ", 1) for line in head.splitlines()]
        return fields[0][1], [value for name, value in fields if name == "parent"], message

    def history(self, sha):
        """The newest first."""
        return [sha, *(older for parent in self.commit(sha)[1] for older in self.history(parent))] if sha else []

    def files(self, branch):
        tree = self.head(branch) and self.commit(self.head(branch))[0]
        return {path: self.get(sha)[1] for path, mode, sha in self.walk(tree) if mode != FOLDER_MODE}

    def write(self, branch, files):
        """A person's commit, with these bytes by path. None deletes."""
        parent = self.head(branch)
        blobs = {path: None if data is None else self.add("blob", data) for path, data in files.items()}
        tree = self.edited(parent and self.commit(parent)[0], blobs)
        self.move(branch, self.add_commit(tree, [parent] if parent else [], "By hand\n"))
        return self.head(branch)

    def changed_by(self, sha):
        return git(self.folder, "diff-tree", "--root", "-r", "-z", "--name-only", "--no-commit-id", sha).split("\0")[
            :-1
        ]

    def hook(self, name, script):
        """None removes it."""
        file = self.folder / "hooks" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script or ''}\n", newline="\n")
        file.chmod(0o755 if script else 0o644)

    def serve(self, request, path, body):
        """Git's own HTTP server's status, body and headers."""
        path, _, query = path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
        }
        reply = subprocess.run(["git", "http-backend"], env=os.environ | variables, input=body, capture_output=True)
        head, _, content = reply.stdout.partition(b"\r\n\r\n")
        headers = dict(line.lower().split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("status", "200")[:3]), content, headers
