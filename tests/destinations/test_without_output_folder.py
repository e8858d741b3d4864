"""A publish in CI, which has the state of the last one and no output folder."""

import shutil
import tempfile
from unittest.mock import patch

import pytest

import wikic
from compiler.site.output_folder import OutputWriter
from tests.destinations.bare import Bare
from tests.destinations.places import RECORD, GitPlace, open_place
from tests.destinations.scenes import IMAGE
from tests.support.vault import WEBSITE, Vault, files_in, git

NO_FOLDER = "[site]\noutput_on_publish = false\n"
NOTES = {"a.md": "one ![[p.png]]", "b.md": "two", "c.md": "three", "p.png": IMAGE}


def test_a_push_renders_one_page_and_a_later_build_makes_the_whole_site(vault, tmp_path):
    branch = GitPlace(Bare(tmp_path / "pages.git"))
    vault.configure(NO_FOLDER, branch.table).write(NOTES).commit()
    (temporary := tmp_path / "temporary").mkdir()
    assert vault.run("publish").returncode == 0
    vault.write({"b.md": "edited"})
    git(vault.root, "commit", "--all", "--message", "Edit")
    git(tmp_path, "clone", vault.root, "runner")
    shutil.copytree(vault.state, tmp_path / "runner/state")

    runner = Vault(tmp_path / "runner")
    report = runner.json("publish", "--destination", "mirror", environment={"TMPDIR": str(temporary)})
    assert (report["steps"]["render"]["ran"], report["destinations"]["mirror"]["updated"]) == (1, 1)
    assert (report["written"], runner.site.exists(), list(temporary.iterdir())) == (0, False, [])
    assert runner.run("status").returncode == 0
    assert runner.run("build").returncode == 0
    assert b"edited" in branch.files()["b/index.html"]
    assert files_in(runner.site) == branch.files()


@pytest.mark.parametrize("settings", ["", NO_FOLDER])
def test_the_output_folder_is_whole_by_default_and_wherever_it_exists(vault, settings):
    vault.configure(settings, WEBSITE).write(NOTES).publish()
    shutil.rmtree(vault.site, ignore_errors=True)
    if settings:
        vault.site.mkdir()
    vault.write({"b.md": "edited"}).publish()
    assert files_in(vault.site) == files_in(vault.public)


def test_an_output_folder_that_is_put_back_is_not_taken_to_be_current(vault, tmp_path):
    vault.configure(NO_FOLDER, WEBSITE).write(NOTES).build()
    vault.site.rename(tmp_path / "aside")
    vault.write({"b.md": "edited", "c.md": None}).publish()
    (tmp_path / "aside").rename(vault.site)
    vault.build()
    assert files_in(vault.site) == files_in(vault.public)


def test_a_destination_gets_the_unchanged_files_that_it_needs(vault, place):
    vault.configure(NO_FOLDER, place.table).write(NOTES).build()
    site = files_in(vault.site)
    shutil.rmtree(vault.site)
    [image] = [path for path in site if path.endswith(".png") and path.startswith("-/files/")]
    for harm, options in [
        ({}, {}),
        ({"a/index.html": None, image: None}, {"deep": True}),
        ({"b/index.html": b"theirs"}, {"overwrite": True}),
        ({RECORD: None, "c/index.html": None}, {}),
        ({}, {"force": True}),
    ]:
        if harm:
            place.write(harm)
        assert vault.publish(**options).exit_status() == 0
        assert (place.files(), vault.site.exists()) == (site, False)


def test_a_second_destination_gets_everything(vault, mirror):
    vault.configure(NO_FOLDER, mirror.table).write(NOTES).publish()
    vault.configure(NO_FOLDER, mirror.table, WEBSITE).write({"b.md": "edited"}).publish()
    assert mirror.files() == files_in(vault.public) == vault.clean_build()


def test_a_dry_run_renders_only_what_changed_and_writes_nothing(vault, monkeypatch, tmp_path):
    vault.configure(NO_FOLDER, WEBSITE).write(NOTES).publish()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    report = vault.write({"b.md": "edited"}).publish(dry_run=True)
    assert (report.steps["render"].ran, report.destinations["website"]["updated"], report.written) == (1, 1, 0)


def test_markdown_and_notion_get_attachments_that_did_not_change(vault, mirror, monkeypatch):
    monkeypatch.setattr("publishers.content._LARGEST_IN_MEMORY", 1)
    vault.configure(NO_FOLDER, WEBSITE).write(NOTES).publish()
    with open_place("notion-tree", vault.root, monkeypatch) as notion:
        report = vault.configure(NO_FOLDER, notion.table, mirror.table + 'format = "markdown"').publish()
        assert report.problems == []
        assert any(IMAGE in request.body for request in notion.server.requests)
    assert IMAGE in mirror.files().values()


def test_a_new_attachment_for_notion_is_the_only_one_that_is_copied(vault, monkeypatch):
    with open_place("notion-tree", vault.root, monkeypatch) as notion:
        vault.configure(NO_FOLDER, notion.table).write(NOTES).publish()
        with patch.object(OutputWriter, "stage", autospec=True, side_effect=OutputWriter.stage) as copy:
            vault.write({"b.md": "![[new.txt]]", "new.txt": "New words."}).publish()
        assert any(b"New words." in request.body for request in notion.server.requests)
    assert copy.call_count == 1


def test_after_an_edit_the_record_is_not_downloaded(vault, github):
    vault.configure(NO_FOLDER, github.table).write(NOTES).publish()
    github.server.requests.clear()
    vault.write({"b.md": "Other words, which change the search index."}).publish()
    assert len(github.server.requests) == 6, github.server.requests


def test_with_no_destination_status_misses_the_output_folder(vault):
    with wikic.open(vault.configure(NO_FOLDER).write(NOTES).root) as project:
        assert project.status().verdict == "incomplete"
