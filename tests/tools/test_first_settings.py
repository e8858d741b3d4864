"""`wikic init` in a folder that was written for another tool."""

import tomllib

import pytest

import wikic
from tests.destinations.scenes import init
from tests.support.vault import codes, git
from tests.tools.sites import SITES, built, note, notes_in, write

VAULT = {
    ".gitignore": ".obsidian/",
    ".obsidian/templates.json": '{"folder": "Meta/[My] Templates"}',
    "Meta/[My] Templates/day.md": note("template"),
    **{path: note(path) for path in ("Blog/a.md", "Blog/Drafts/b.md", "Diary/c.md", "Inbox.md")},
}


def settings_of(root):
    return tomllib.loads((root / "wikic.toml").read_text())


def built_site(root):
    wikic.build(root)
    return notes_in(root / settings_of(root)["site"]["output"])


@pytest.mark.parametrize(
    ("publish_json", "public"),
    [
        ("{}", {"Blog/a.md", "Blog/Drafts/b.md", "Diary/c.md", "Inbox.md"}),
        ('{"excluded": ["Diary"]}', {"Blog/a.md", "Blog/Drafts/b.md", "Inbox.md"}),
        ('{"included": ["Blog"], "excluded": ["Blog/Drafts", "Diary"]}', {"Blog/a.md", "Diary/trip.md"}),
    ],
)
def test_a_clone_that_lacks_the_vaults_settings_builds_the_same_notes(publish_json, public, tmp_path):
    laptop, clone = tmp_path / "laptop", tmp_path / "clone"
    marked = {"Diary/trip.md": note("Diary/trip.md", "publish: true")} if "included" in publish_json else {}
    write(laptop, VAULT | marked | {".obsidian/publish.json": publish_json})
    git(laptop, "init")
    init(laptop)
    assert built_site(laptop) == public
    assert codes(wikic.build(laptop)) == []

    git(laptop, "add", "--all")
    git(laptop, "commit", "-m", "Notes")
    git(tmp_path, "clone", laptop, clone)
    assert not (clone / settings_of(clone)["site"]["output"]).exists()
    assert built_site(clone) == public


def test_a_build_warns_while_only_ignored_settings_keep_a_note_private(tmp_path):
    write(tmp_path, VAULT | {"wikic.toml": '[content]\npath = "."'})
    git(tmp_path, "init")
    assert codes(wikic.build(tmp_path)) == ["ignored-settings"]
    git(tmp_path, "add", "--force", ".obsidian/templates.json")
    assert codes(wikic.build(tmp_path)) == []


def test_in_a_vault_the_site_goes_where_obsidian_does_not_look(tmp_path):
    write(tmp_path, {".obsidian/app.json": "{}", "a.md": note("a.md")})
    init(tmp_path)
    assert built_site(tmp_path) == {"a.md"}
    seen = [file.relative_to(tmp_path) for file in tmp_path.rglob("*.md")]
    assert [file.name for file in seen if not any(name.startswith(".") for name in file.parts)] == ["a.md"]


@pytest.mark.parametrize(
    ("files", "publish"),
    [
        ({".obsidian/plugins/digitalgarden/data.json": "{}"}, "marked"),
        ({"logseq/config.edn": "{:publishing/all-pages-public? false}"}, "marked"),
        ({"logseq/config.edn": "{:publishing/all-pages-public? true}"}, "all"),
        ({"mkdocs.yml": "docs_dir: pages\nexclude_docs: ["}, None),
    ],
)
def test_chooses_what_the_tool_would_publish(files, publish, tmp_path):
    write(tmp_path, files | {"pages/diary.md": "Dear diary"})
    assert init(tmp_path).exit_code == 0
    assert settings_of(tmp_path)["content"].get("publish") == publish


@pytest.mark.parametrize("name", ["mdbook", "mkdocs", "hugo_by_language"])
def test_takes_the_folder_that_the_tool_does(name, tmp_path):
    write(SITES[name].write(tmp_path), {"ideas/plan.md": note("plan.md")})
    (tmp_path / "wikic.toml").unlink()
    init(tmp_path)
    assert built(tmp_path) == set(SITES[name].public)


@pytest.mark.parametrize(
    ("origin", "repository"),
    [
        ("git@github.com:o/n.wiki.git", "https://github.com/o/n/wiki"),
        ("https://user:token@github.com/o/n.wiki", "https://github.com/o/n/wiki"),
        ("https://github.com/o/copy.git", None),
    ],
)
def test_a_github_wiki_is_named_after_its_origin_and_git_ignores_its_site(origin, repository, tmp_path):
    write(tmp_path, {"Home.md": "a", "_Sidebar.md": "[[Home]]"})
    git(tmp_path, "init")
    git(tmp_path, "remote", "add", "origin", origin)
    init(tmp_path)
    assert settings_of(tmp_path)["site"].get("repository") == repository
    assert (tmp_path / ".gitignore").read_text() == "/site/\n"
