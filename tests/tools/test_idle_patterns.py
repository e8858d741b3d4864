"""A pattern in `exclude` that matches nothing is refused if it plainly means something, and else named."""

import json
import re
import tomllib

import pytest

from compiler.errors import SettingsError
from tests.support.vault import WEBSITE, codes, files_in
from tests.tools.sites import built, note, write


def excluding(vault, *patterns):
    return vault.configure(WEBSITE, f"[content]\nexclude = {json.dumps(patterns)}")


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("[Private]/", "[Private]/a.md"),
        ("Work/[old] pay/*.md", "Work/[old] pay/a.md"),
        ("#private/", "#private/a.md"),
        ("!Inbox/", "!Inbox/a.md"),
        ("content/Private/", "Private/a.md"),
        ("./content/[Private]", "[Private]/a.md"),
        ("{content}/Private/", "Private/a.md"),
        ("Private", "Private.md"),
        ("*.private", "Pay.private.md"),
        ("Pay.md", "Pay.markdown"),
        ("Clients/Acme/", "Work/Clients/Acme/a.md"),
        ("[[Pay]]", "Pay.md"),
        (" Private/", "Private/a.md"),
        ("Private/ # never publish", "Private/a.md"),
        ("Diary/, Private/", "Private/a.md"),
        ("{Diary,Private}/", "Private/a.md"),
        ("^Private/.*", "Private/a.md"),
        ("My%20Diary/", "My Diary/a.md"),
        ("my-diary/", "My Diary/a.md"),
        ("Prive/", "Privé/a.md"),
    ],
)
def test_a_misspelt_pattern_is_refused_with_a_spelling_that_works(pattern, path, vault):
    vault.write({"index.md": note("index.md"), path: note(path)})
    with pytest.raises(SettingsError, match=re.escape(f"does not match {path}; write ")) as refusal:
        excluding(vault, pattern.replace("{content}", vault.content.as_posix())).build()
    assert not files_in(vault.site)

    advised = tomllib.loads(f"exclude = [{str(refusal.value).partition('; write ')[2]}]")["exclude"]
    assert built(excluding(vault, *advised).root) == {"index.md"}


def test_a_pattern_is_refused_as_soon_as_what_it_means_appears(vault):
    assert codes(excluding(vault.write({"index.md": "Home"}), "Private").publish()) == ["idle-pattern"]
    vault.write({"Private.md": note("Private.md")})
    assert vault.run("publish").returncode == 2


@pytest.mark.parametrize("pattern", ["Templates/", "/drafts/", "*.tmp"])
def test_a_pattern_that_means_nothing_here_is_only_named(pattern, vault):
    report = excluding(vault.write({"Plugins/Templates.md": "A", "blog/drafts/a.md": "B"}), pattern).build()
    assert [(problem.code, pattern in problem.message) for problem in report.problems] == [("idle-pattern", True)]


def test_says_nothing_of_patterns_that_are_right_to_match_nothing(vault):
    write(vault.write({"index.md": "Home", "Pay.md": "Pay"}).root, {".gitignore": "Journal/"})
    (vault.content / "Empty").mkdir()
    patterns = ("# a comment", "!kept.md", ".trash/", "node_modules/", "Empty/", "Journal/", "[op]ay.md")
    assert codes(excluding(vault, *patterns).build()) == []


@pytest.mark.parametrize("pattern", ["Privat/", "Prviate/", "Privates"])
def test_a_folder_with_a_slip_in_its_name_is_refused(vault, pattern):
    vault.write({"index.md": "Home", "Private/a.md": "SECRET", "Journal 2024/b.md": "Hello"})
    with pytest.raises(SettingsError, match='write "Private/"'):
        excluding(vault, pattern).build()
    assert codes(excluding(vault, "Journal 2025/").build()) == ["idle-pattern"]
