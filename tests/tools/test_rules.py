"""What another tool's settings hide stays hidden, and nothing else does."""

import re
from datetime import UTC, datetime

import pytest

import wikic
from compiler.errors import SettingsError
from tests.support.system import needs_links
from tests.support.vault import WEBSITE, Vault, codes, files_in, git
from tests.tools.sites import SITES, built, note, notes_in, write


def notes(folder, *paths):
    return {f"{folder}/{path}": note(path) for path in paths}


@pytest.mark.parametrize("name", SITES)
def test_builds_only_what_the_tool_would(name, tmp_path):
    assert built(SITES[name].write(tmp_path)) == set(SITES[name].public)


@pytest.mark.parametrize(
    ("name", "path", "reason"),
    [
        ("mkdocs", "drafts/a.md", "MkDocs leaves it out: draft_docs matches it (mkdocs.yml)"),
        ("hugo", "team/a.md", "Hugo leaves it out: a cascade gives it `draft: true` (hugo.toml)"),
    ],
)
def test_explain_names_the_rule_and_its_file(name, path, reason, tmp_path):
    assert Vault(SITES[name].write(tmp_path)).json("explain", path)["private_because"] == reason


def test_a_change_of_settings_or_of_an_index_file_counts_at_the_next_build(tmp_path):
    write(tmp_path, notes("content", "a.md", "team/a.md", "team/deep/b.md") | {"hugo.toml": ""})
    everything = built(tmp_path)
    for edit, public in [
        ({"content/team/_index.md": "---\ncascade: {draft: true}\n---\n"}, {"a.md"}),
        ({"content/team/_index.md": "---\ntitle: Team\n---\n"}, everything),
        ({"content/team/deep/index.md": "Bundle"}, {"a.md", "team/a.md"}),
        ({"hugo.toml": "ignoreFiles = ['team/a']"}, {"a.md"}),
    ]:
        write(tmp_path, edit)
        assert built(tmp_path) == public
    (tmp_path / "hugo.toml").unlink()
    assert built(tmp_path) == everything


def test_editing_an_index_files_prose_judges_no_other_note_again(tmp_path):
    wikic.build(SITES["hugo"].write(tmp_path))
    write(tmp_path, {"content/team/_index.md": "---\ncascade: {draft: true}\n---\nOther words"})
    # Only the two notes with a `publishDate` of their own ask the clock in every build.
    assert wikic.build(tmp_path).steps["visibility"].ran <= 2


def test_hugos_dates_follow_the_clock_and_the_sites_time_zone(tmp_path):
    header = "date: 2030-01-01T09:00:00\nexpiryDate: 2030-02-01"
    write(tmp_path, {"hugo.toml": "timeZone = 'America/New_York'", "content/a.md": note("a.md", header)})
    times = [datetime(2030, 1, 1, 13), datetime(2030, 1, 1, 15), datetime(2030, 2, 2)]
    assert [built(tmp_path, now=time.replace(tzinfo=UTC)) for time in times] == [set(), {"a.md"}, set()]


@pytest.mark.parametrize(
    ("index", "settings"),
    [("_index.md", 'path = "content/team"'), ("_index.md", 'exclude = ["_index.md"]'), ("_index.html", "")],
)
def test_a_cascade_counts_even_if_its_file_is_no_source(index, settings, tmp_path):
    files = {"hugo.toml": "", f"content/{index}": "---\ncascade: {draft: true}\n---\n"}
    files |= {"content/team/a.md": note("a.md"), "content/team/b.md": note("b.md", "draft: false")}
    write(tmp_path, files | {"wikic.toml": f"[content]\n{settings}"})
    assert built(tmp_path) == {"b.md"}


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"mkdocs.yml": "exclude_docs: '*.md'", "docs/index.md": "For another site"},
        {"mkdocs.yml": "not: [valid", "docs/index.md": "For another site"},
        {".obsidian/community-plugins.json": "[broken"},
        {"config.toml": "base_url = 'https://example.org'"},
        {"config.json": "{ broken"},
        {"book.toml": "", "src/SUMMARY.md": ""},
        {"_config.yml": "exclude: [content]"},
        {"content/SUMMARY.md": "Just a note"},
        {".obsidian/community-plugins.json": '["dataview"]', ".obsidian/plugins/digitalgarden/data.json": "{}"},
    ],
)
def test_settings_that_do_not_govern_the_folder_hide_nothing(files, tmp_path):
    headers = {"_a.md": "", "b/index.md": "headless: true", "b/c.md": "date: 2999-01-01", "d.md": "unlisted: true"}
    write(tmp_path, files | {f"content/{path}": note(path, header) for path, header in headers.items()})
    assert built(tmp_path) == set(headers)


def test_finds_projects_inside_the_content_folder(tmp_path):
    files = {"wikic.toml": '[content]\npath = "."', "apps/shop/mkdocs.yml": "draft_docs: wip.md"}
    files |= {"team/vault/.obsidian/publish.json": '{"excluded": ["Diary"]}'}
    write(tmp_path, files | notes(".", "wip.md", "apps/shop/docs/wip.md", "team/vault/Diary/a.md", "Diary/a.md"))
    assert built(tmp_path) == built(tmp_path) == {"wip.md", "Diary/a.md"}


def test_hugos_patterns_do_not_match_the_folders_above_the_project(tmp_path):
    files = {"hugo.toml": "ignoreFiles = ['private']", "content/_index.md": "---\ndraft: true\n---\n"}
    write(tmp_path / "private", files | notes("content", "a.md", "private/a.md"))
    assert built(tmp_path / "private") == {"a.md"}


def test_include_lifts_the_rule_about_a_drafts_folder(vault):
    vault.write({"_drafts/a.md": note("a.md"), "_drafts/b.md": note("b.md", "publish_at: 2999-01-01")})
    assert built(vault.configure('[content]\ninclude = ["_drafts/"]').root) == {"a.md"}


def test_the_rules_follow_the_tools_folder_when_it_is_renamed(tmp_path):
    write(tmp_path, notes("content", "a.md", "internal/a.md") | {"mkdocs.yml": "exclude_docs: internal/"})
    assert built(tmp_path) == {"a.md"}


def test_a_wiki_that_uses_no_other_tool_loads_no_code_for_one(vault):
    vault.write({"a.md": "A"}).commit()
    vault.build()
    imported = vault.run("build", environment={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "tools.sites" in imported
    assert not re.search(r"tools\.(hugo|settings_files)|wcmatch|pathspec|tree_sitter", imported)


@needs_links
def test_follows_a_content_folder_that_is_a_link(tmp_path):
    write(tmp_path, notes("vault", "a.md", "private/a.md"))
    write(tmp_path, {"garden/quartz.config.yaml": "configuration: {ignorePatterns: [private]}"})
    (tmp_path / "garden/content").symlink_to(tmp_path / "vault")
    assert built(tmp_path / "garden") == {"a.md"}


def test_an_attachment_in_a_hidden_folder_is_withheld(tmp_path):
    files = {"content/a.md": "[x](internal/pay.csv) [y](ok.csv)", "content/internal/pay.csv": note("pay")}
    write(tmp_path, files | {"content/ok.csv": note("ok"), "mkdocs.yml": "docs_dir: content\nexclude_docs: internal/"})
    assert built(tmp_path) == {"ok"}


def test_include_lifts_a_path_rule_but_neither_exclude_nor_front_matter(tmp_path):
    settings = 'include = ["scratch/", "bundle/", "team/", "a.wip.md"]\nexclude = ["a.wip.md"]'
    lifted = built(SITES["hugo"].write(tmp_path, settings)) - set(SITES["hugo"].public)
    assert lifted == {"scratch/a.md", "bundle/notes.md", "bundle/deep/_index.md"}


@pytest.mark.parametrize(
    ("file", "text", "key"),
    [
        ("mkdocs.yml", "docs_dir: content\nexclude_docs: [unclosed", "mkdocs"),
        ("mkdocs.yml", "docs_dir: content\nexclude_docs: !ENV HIDDEN", "mkdocs"),
        ("mkdocs.yml", "docs_dir: content\nINHERIT: mkdocs.yml", "mkdocs"),
        ("mkdocs.yml", "docs_dir: content\nplugins: [{exclude: {regex: '('}}]", "mkdocs"),
        ("mkdocs.yml", "docs_dir: content\ndraft_docs: x".encode("utf-16"), "mkdocs"),
        ("mkdocs.yml", "INHERIT: base.yml\n\tnot: valid", "mkdocs"),
        ("mkdocs.yml", "", "mkdocs"),
        (".obsidian/publish.json", "", "obsidian-publish"),
        ("zensical.toml", "[project]\ndocs_dir = 'content'\nexclude_docs = {}", "zensical"),
        ("quartz.config.ts", "export default {configuration: {ignorePatterns: hidden()}}", "quartz"),
        (
            "quartz.config.ts",
            "const x = []; x.push('a'); export default {configuration: {ignorePatterns: x}}",
            "quartz",
        ),
        ("quartz.config.ts", "export default {c: {ignorePatterns: []}, p: {filters: [Plugin.Mine()]}}", "quartz"),
        ("quartz.config.ts", "export { default } from './elsewhere'", "quartz"),
        (
            "docusaurus.config.ts",
            "export default {presets: [['classic', {docs: {path: 'content', ...x}}]]}",
            "docusaurus",
        ),
        ("docusaurus.config.js", "module.exports = require('./shared/settings')", "docusaurus"),
        ("hugo.toml", "ignoreFiles = [", "hugo"),
        ("book.toml", "[book]\nsrc = 'content'", "mdbook"),
        ("_config.yml", "exclude: {a: b}", "jekyll"),
        (".obsidian/publish.json", '{"excluded": ["Diary"', "obsidian-publish"),
        (".gitignore", "Diary/".encode("utf-16"), "git"),
    ],
)
def test_settings_that_cannot_be_understood_stop_the_run_and_say_what_to_write(file, text, key, vault):
    write(vault.write({"a.md": note("a.md")}).configure(WEBSITE).root, {file: text})
    for run in (vault.publish, vault.build):
        with pytest.raises(SettingsError, match=rf'{file}: cannot tell .* ignore_tools = \["{key}"\]'):
            run()
    assert not vault.public.exists() and not files_in(vault.site)

    vault.configure(WEBSITE, f'[content]\nignore_tools = ["{key}"]').publish()
    assert notes_in(vault.public) == {"a.md"}


def test_with_one_marked_note_a_build_takes_only_that_and_a_publish_asks(vault):
    vault.write({"a.md": note("a.md"), "diary.md": note("diary.md")}).configure(WEBSITE)
    assert built(vault.root) == {"a.md", "diary.md"}
    assert codes(vault.write({"a.md": note("a.md", "dg-publish: true")}).build()) == ["unmarked-notes"]
    assert notes_in(vault.site) == {"a.md"}
    with pytest.raises(SettingsError, match='set publish = "marked" or publish = "all"'):
        vault.publish()
    assert built(vault.configure('[content]\npublish = "all"').root) == {"a.md", "diary.md"}


def test_a_tool_that_says_which_notes_are_chosen_leaves_nothing_to_ask(tmp_path):
    wikic.publish(SITES["obsidian_publish"].write(tmp_path / "vault", WEBSITE))
    assert notes_in(tmp_path / "public") == set(SITES["obsidian_publish"].public)


def test_a_digital_garden_publishes_nothing_until_a_note_is_marked(vault):
    write(vault.write({"diary.md": note("diary.md")}).root, {".obsidian/community-plugins.json": '["digitalgarden"]'})
    assert built(vault.root) == set()
    assert built(vault.write({"a.md": note("a.md", "dg-publish: true")}).root) == {"a.md"}


def test_an_old_revision_must_pass_both_its_own_rules_and_todays(vault):
    vault.write({path: note(path) for path in ("a.md", "then.md", "now/gone.md", "ignored/gone.md")})
    write(vault.root, {"mkdocs.yml": "INHERIT: base/x.yml", "base/x.yml": "docs_dir: content\ndraft_docs: then.md"})
    old = vault.commit()
    git(vault.root, "rm", "-r", "content/now", "content/ignored")
    write(vault.root, {"mkdocs.yml": "docs_dir: content\nexclude_docs: now/", ".gitignore": "ignored/"})
    assert built(vault.root, at=old) == {"a.md"}


def test_an_old_revision_keeps_a_chapter_that_was_renamed_since(vault):
    vault.write({"SUMMARY.md": "- [A](a.md)", "a.md": note("a.md"), "notes.md": note("notes.md")})
    write(vault.root, {"book.toml": "[book]\nsrc = 'content'"})
    old = vault.commit()
    vault.write({"SUMMARY.md": "- [B](b.md)", "a.md": None, "b.md": note("b.md"), "notes.md": None})
    assert built(vault.root, at=old) == {"a.md"}


def test_a_publish_stops_when_a_folder_that_a_tool_hides_is_renamed(vault):
    vault.write({path: note(path) for path in ("a.md", "Diary/b.md", "Diary/c.md")}).configure(WEBSITE)
    write(vault.content, {".obsidian/publish.json": '{"excluded": ["Diary"]}'})
    vault.publish()
    vault.move("Diary", "90 Diary")
    assert vault.run("publish").returncode != 0
    assert notes_in(vault.public) == {"a.md"}
