"""A laptop builds what a clone would: git itself is the judge of what it ignores."""

import random
import shutil

import pytest

from tests.support.vault import codes, git
from tests.tools.sites import built, note, write

FOLDERS = ("", "a/", "a/b/", "a/b/a/", "b/", "B/", "c d/", "[e]/", "é/")
NAMES = ("x.md", "y.md", "#z.md")
PATTERNS = (
    *(
        "a",
        "a/",
        "/a",
        "b/",
        "/b/",
        "a/b",
        "a/*",
        "a/**",
        "**/b",
        "a/**/x.md",
        "*/x.md",
        "content/a/",
        "content/*/y.md",
    ),
    *(
        "x.md",
        "/x.md",
        "x.md/",
        "[xy].md",
        "[!x].md",
        "?.md",
        "y*",
        "*/",
        "#z.md",
        r"\#z.md",
        "c d/",
        "y.md  ",
        " x.md",
    ),
    *(r"\[e\]/", "[e]/", "é/", "./a", "a**", "b\r"),
)


def random_project(root, seed):
    """Write notes and .gitignore files, and return the notes that git would put into a clone."""
    chance = random.Random(seed)
    write(root, {f"content/{folder}{name}": note(folder + name) for folder in FOLDERS for name in NAMES})
    git(root, "init")
    for file in (
        ".gitignore",
        ".git/info/exclude",
        "content/.gitignore",
        "content/a/.gitignore",
        "content/b/.gitignore",
    ):
        lines = [chance.choice(("", "", "!")) + chance.choice(PATTERNS) for _ in range(chance.randrange(4))]
        write(root, {file: "\n".join(lines) + "\n"})
    git(root, "add", "--force", "content/y.md", f"content/{chance.choice(FOLDERS[:6])}x.md")
    listed = git(root / "content", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return {path for path in listed.split("\0") if path.endswith(".md")}


def test_builds_the_notes_that_git_would_put_into_a_clone(tmp_path):
    for seed in range(8):  # in one folder, so that each build starts from the last one's cache
        for file in tmp_path.glob(".git/objects/??/*"):
            file.chmod(0o644)  # Windows does not delete a read-only file
        shutil.rmtree(tmp_path / ".git", ignore_errors=True)
        in_a_clone = random_project(tmp_path, seed)
        assert built(tmp_path) == in_a_clone, seed


@pytest.fixture
def journal(vault):
    return vault.write({path: note(path) for path in ("a.md", "Journal/b.md", "api/c.md", "api/d.md")})


def test_an_ignored_folder_and_its_attachments_are_private_with_or_without_a_repository(journal):
    journal.write({"index.md": "[pay](Journal/pay.csv)", "Journal/pay.csv": note("pay")})
    write(journal.root, {".gitignore": "Journal/\napi/\n"})
    assert built(journal.root) == {"a.md"}
    git(journal.root, "init")
    assert built(journal.root) == {"a.md"}
    assert journal.json("explain", "Journal/b.md")["private_because"] == "git ignores it (`Journal/` in .gitignore)"


def test_include_publishes_an_ignored_file_unless_exclude_names_it(journal):
    write(journal.root, {".gitignore": "Journal/\napi/\n"})
    journal.configure('[content]\ninclude = ["api/"]\nexclude = ["d.md"]')
    assert built(journal.root) == {"a.md", "api/c.md"}


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "/content/\nJournal/"},
        {".gitignore": "*\n!bin/", "content/.gitignore": "Journal/"},
        {".gitignore": "Journal/\ncontent/*\n!content/.gitkeep"},
        {"content/.gitignore": "Journal/\n*\n!.gitignore"},
    ],
)
def test_in_a_folder_that_is_ignored_as_a_whole_only_the_other_patterns_count(files, journal):
    write(journal.root, files)
    git(journal.root, "init")
    assert built(journal.root) == built(journal.root) == {"a.md", "api/c.md", "api/d.md"}


def test_ignoring_all_but_some_notes_keeps_the_rest_private(journal):
    git(journal.root, "init")
    assert built(journal.write({".gitignore": "*\n!/a.md"}).root) == {"a.md"}
    git(journal.root, "add", "--force", "content/api/c.md")
    assert built(journal.write({".gitignore": "*"}).root) == {"api/c.md"}


def test_a_tracked_note_is_public_as_in_a_clone_and_named_in_a_warning(journal):
    journal.commit()
    journal.write({".gitignore": "Journal/", "Journal/new.md": note("new.md")})
    assert codes(journal.build()) == ["tracked-though-ignored"]
    assert built(journal.root) == {"a.md", "Journal/b.md", "api/c.md", "api/d.md"}
    git(journal.root, "rm", "--cached", "content/Journal/b.md")
    assert built(journal.root) == {"a.md", "api/c.md", "api/d.md"}


def test_the_users_own_list_of_patterns_counts(journal, tmp_path):
    write(tmp_path, {"ignore": "journal/"})
    git(journal.root, "init")
    git(journal.root, "config", "core.excludesFile", tmp_path / "ignore")
    git(journal.root, "config", "core.ignoreCase", "true")
    assert built(journal.root) == {"a.md", "api/c.md", "api/d.md"}
