"""--at"""

import pytest

from tests.support.notes import long_note
from tests.support.vault import WEBSITE, codes, files_in, git, write_marks
from wikic import SettingsError


def test_rolling_back_restores_content_and_templates_and_buys_nothing(vault, models):
    vault.write({"a.md": long_note("apples") + "![[p.png]]", "p.png": b"one"})
    first = vault.configure(WEBSITE, models.summary_table()).commit()
    vault.publish()
    published = files_in(vault.public)
    (vault.root / "templates").mkdir()
    (vault.root / "templates/page.html").write_text("Another look.")
    vault.write({"a.md": long_note("pears"), "b.md": "Bee.", "p.png": b"two"}).commit("2023-01-01T00:00:00+00:00")
    vault.publish()
    vault.write({"b.md": "Not committed."})
    models.take_counts()
    sources, index = write_marks(vault.content), (vault.root / ".git/index").read_bytes()

    assert vault.run("publish", "--at", first).returncode == 0
    assert files_in(vault.public) == published
    assert models.take_counts() == (0, 0)
    assert (write_marks(vault.content), (vault.root / ".git/index").read_bytes()) == (sources, index)
    vault.build()
    assert files_in(vault.site) == vault.clean_build()


PRIVATE_TODAY = {
    "a draft": {"s.md": "---\ndraft: true\n---\nSECRET"},
    "unreadable": {"s.md": b"\xff"},
    "moved to an excluded folder": {"s.md": None, "internal/s.md": "SECRET"},
    "renamed, and a draft": {"s.md": None, "t.md": "---\ndraft: true\n---\nSECRET ![[SECRET.png]]\n\nMore."},
    "renamed into an excluded folder": {"s.md": None, "internal/t.md": "SECRET ![[SECRET.png]]\r\n"},
}


@pytest.mark.parametrize("how", PRIVATE_TODAY)
def test_a_page_that_is_private_today_stays_withheld(vault, how):
    vault.write({"a.md": "![[s]]", "s.md": "SECRET ![[SECRET.png]]", "SECRET.png": b"png", "old.md": "Deleted since."})
    first = vault.configure('[content]\nexclude = ["internal/"]').commit()
    report = vault.write(PRIVATE_TODAY[how] | {"old.md": None}).build(at=first)
    assert [problem.path for problem in report.problems if problem.code == "private-today"] == ["s.md"]
    assert not any(b"SECRET" in data or "SECRET" in path for path, data in files_in(vault.site).items())
    assert "Deleted since." in vault.article("old")


def test_a_page_that_was_only_renamed_is_rolled_back_though_a_draft_copies_it(vault):
    first = vault.write({"a.md": "The same text."}).commit()
    vault.write({"a.md": None, "b.md": "The same text.", "c.md": "---\ndraft: true\n---\nThe same text."})
    assert (codes(vault.build(at=first)), vault.article("a").count("The same text.")) == ([], 1)


def test_todays_doubt_about_which_notes_are_public_stops_a_rollback_too(vault):
    first = vault.write({"a.md": "One.", "b.md": "Two."}).configure(WEBSITE).commit()
    with pytest.raises(SettingsError, match="may be private"):
        vault.write({"a.md": "---\npublish: true\n---\nOne."}).publish(at=first)
    assert not vault.public.exists()


def test_committed_state_and_output_are_no_sources_at_a_revision(vault):
    vault.write({"a.md": "One."}).configure('[content]\npath = "."').build()
    (vault.state / "README.md").write_text("No page.")
    vault.commit()
    git(vault.root, "add", "--force", "site")
    report = vault.build(at=vault.commit())
    assert (report.pages, codes(report)) == (1, [])


@pytest.mark.parametrize("name", ["nowhere", "--all"])
def test_an_unknown_revision_is_named(vault, name):
    vault.write({"a.md": "One."}).commit()
    with pytest.raises(SettingsError, match=f"--at {name}"):
        vault.build(at=name)


def test_a_revision_needs_a_repository(vault):
    with pytest.raises(SettingsError, match="needs the notes in a git repository"):
        vault.write({"a.md": "One."}).build(at="HEAD")
