"""A project folder, driven as a user would drive it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import wikic
from tests.support.cache import with_plain_values
from tests.support.system import HAS_GIT

REPOSITORY = Path(__file__).parents[2]
WEBSITE = '[destinations.website]\nurl = "../public"\n'


def files_in(folder):
    """The bytes of every file by its path, wikic's own bookkeeping aside, and with a cache's text laid open."""
    found = {file.relative_to(folder).as_posix(): file for file in Path(folder).rglob("*") if file.is_file()}
    files = {path: file.read_bytes() for path, file in sorted(found.items()) if not path.startswith(".wikic/")}
    return {path: with_plain_values(data) if path.endswith("cache.sqlite") else data for path, data in files.items()}


def write_marks(folder):
    """Changes whenever any file in the folder is written, even with the same bytes."""
    return {file: (file.stat().st_ino, file.stat().st_mtime_ns) for file in Path(folder).rglob("*") if file.is_file()}


def git(folder, *arguments, date="2020-01-01T12:00:00+00:00"):
    if not HAS_GIT:
        pytest.skip("git is not installed")
    identity = {"NAME": "Test", "EMAIL": "test@example.org", "DATE": date}
    variables = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
    command = ["git", "-c", "init.defaultBranch=main", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Vault:
    def __init__(self, root):
        self.root = Path(root)
        self.content, self.site, self.state = self.root / "content", self.root / "site", self.root / "state"
        self.public = self.root.parent / "public"
        self.content.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        """Text or bytes by path; None deletes."""
        for path, content in files.items():
            file = self.content / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, path):
        return (self.content / path).read_text()

    def move(self, old, new):
        (self.content / new).parent.mkdir(parents=True, exist_ok=True)
        # In two steps, since Wine ignores a rename that changes only the letter case.
        (self.content / old).rename(self.root / "moving").rename(self.content / new)

    def configure(self, *tables):
        (self.root / "wikic.toml").write_bytes("\n".join(tables).encode())
        return self

    def commit(self, date="2020-01-01T12:00:00+00:00"):
        if not (self.root / ".git").exists():
            git(self.root, "init")
            (self.root / ".gitignore").write_text("/site/\n")
        git(self.root, "add", "--all")
        git(self.root, "commit", "--allow-empty", "-m", "Edit", date=date)
        return git(self.root, "rev-parse", "HEAD")

    def build(self, **options):
        return wikic.build(self.root, **options)

    def publish(self, **options):
        return wikic.publish(self.root, **options)

    def start(self, *arguments, environment=None, under=(), **popen_options):
        """The command line, in a process of its own."""
        command = [*under, sys.executable, "-m", "wikic", "-C", str(self.root), *map(str, arguments)]
        variables = os.environ | {"PYTHONPATH": str(REPOSITORY)} | (environment or {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=variables, text=True, **(pipes | popen_options))

    def run(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            stdout, stderr = process.communicate(timeout=120)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def modules_imported_by(self, *arguments):
        """Run the command line, and return the modules that it imports beyond those that Python starts with."""
        script = (
            "import atexit, sys; first = set(sys.modules); import wikic.__main__ as m; "
            "atexit.register(lambda: print(*sys.modules.keys() - first)); m.main()"
        )
        command = [sys.executable, "-c", script, "-C", self.root, *arguments]
        run = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return set(run.stdout.splitlines()[-1].split())

    def html(self, address):
        return (self.site / address / "index.html").read_text()

    def article(self, address):
        return re.search(r"<article\b[^>]*>(.*)</article>", self.html(address), re.DOTALL)[1].strip()

    def clean_build(self, **options):
        """The site that the same sources and answers give with no cache and no output folder."""
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, self.root.name)
            skipped = {self.site, self.state / "cache"}
            shutil.copytree(self.root, copy, True, lambda at, names: [n for n in names if Path(at, n) in skipped])
            self.clean_problems = wikic.build(copy, **options).problems
            return files_in(copy / "site")


def codes(report):
    return sorted({problem.code for problem in report.problems})
