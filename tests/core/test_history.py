"""Dates from git, of whose history a build reads only the new commits."""

from itertools import count

from compiler import git as gits
from compiler.build import build
from compiler.progress import Progress
from compiler.settings import Options
from tests.support.vault import git
from wikic.config import read_config


def dates(vault, **options):
    def of_all_pages(wiki):
        return {path: wiki.catalog.history.dates(path) for path in wiki.pages.paths}

    return build(read_config(vault.root).settings, Options(**options), Progress(), of_all_pages)


def test_reading_the_new_commits_gives_what_the_whole_history_does(vault, monkeypatch, tmp_path_factory):
    days, run_git = count(1), gits.run_git
    last_range = tmp_path_factory.mktemp("spy") / "range"  # a file, since a first build asks git in a fork

    def spy(folder, arguments, *rest):
        if arguments[0] == "log":
            last_range.write_text(arguments[arguments.index("--") - 1])
        return run_git(folder, arguments, *rest)

    def commit(files):
        return vault.write(files).commit(f"2020-01-{next(days):02}T12:00:00+00:00")

    def reads_only_new_commits():
        vault.build()
        is_partial = ".." in last_range.read_text()
        assert dates(vault) == dates(vault, force_steps=frozenset({"history"}))
        assert ".." not in last_range.read_text()
        return is_partial

    monkeypatch.setattr(gits, "run_git", spy)
    first = commit({"a.md": "Apples.", "b.md": "Bees.", "../outside.md": "Not yet a note."})
    assert not reads_only_new_commits()
    commit({"a.md": None, "b.md": "More bees."})
    assert reads_only_new_commits()
    commit({"a.md": "Another note at the same path."})
    commit({"../outside.md": None, "inside.md": "Not yet a note."})
    assert reads_only_new_commits()
    assert dates(vault)["inside.md"].created.startswith("2020-01-01")

    git(vault.root, "checkout", "-b", "side", first)
    commit({"c.md": "Cherries."})
    git(vault.root, "checkout", "main")
    git(vault.root, "merge", "side", "--no-edit")
    assert not reads_only_new_commits()
    git(vault.root, "reset", "--hard", first)
    commit({"b.md": "Other bees."})
    assert not reads_only_new_commits()
