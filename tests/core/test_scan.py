import pytest

from tests.support.vault import codes, files_in, git
from wikic import WikicError


def test_the_template_folder_of_a_vault_further_down_is_left_out(vault):
    vault.write(
        {"Work/.obsidian/templates.json": '{"folder": "Forms"}', "Work/Forms/day.md": "SECRET", "Work/a.md": "A"}
    )
    assert vault.write({"Forms/b.md": "B"}).build().pages == 2
    assert not any(b"SECRET" in data for data in files_in(vault.site).values())


def test_a_changed_exclusion_takes_effect_on_unchanged_files(vault):
    vault.write({"a.md": "A", "hr/b.md": "B", "hr/c.md": "C"})
    for pattern, pages in (("HR/", 1), ("b.md", 2), ("./hr/", 1), ("none", 3)):
        assert vault.configure(f'[content]\nexclude = ["{pattern}"]').build().pages == pages


def test_a_repository_that_git_refuses_is_named_as_the_reason_for_missing_dates(vault):
    git(vault.write({"a.md": "A"}).root, "init")
    assert codes(vault.build()) == []
    (vault.root / ".git/HEAD").unlink()
    assert codes(vault.build()) == ["git-refused"]


def test_a_history_that_git_cannot_read_is_not_taken_for_none(vault):
    vault.write({"a.md": "A"}).commit("2021-02-03T00:00:00+00:00")
    tree = git(vault.root, "rev-parse", "HEAD^{tree}")
    file = vault.root / ".git/objects" / tree[:2] / tree[2:]
    hidden = file.rename(file.with_name("away"))
    with pytest.raises(WikicError, match="cannot read the notes' history"):
        vault.build()
    hidden.rename(file)
    vault.build()
    assert "2021-02-03" in vault.html("a")
