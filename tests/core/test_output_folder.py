import os
import shutil
from contextlib import suppress

import pytest

from compiler.engine.hashing import stamp
from compiler.site.output_folder import OutputWriter
from compiler.source.scan import scan_folder
from tests.support.system import needs_links
from tests.support.vault import WEBSITE, Vault, files_in, write_marks
from wikic import SettingsError, WikicError


@pytest.fixture
def built(vault):
    vault.write({"a.md": "Old text. [[b]] ![[p.png]]", "b.md": "Bee.", "p.png": b"png"}).build()
    return vault


@pytest.mark.parametrize("keeps_cache", [True, False])
def test_deleted_and_altered_files_are_restored(built, keeps_cache):
    before = files_in(built.site)
    page = built.site / "a/index.html"
    page.write_bytes(page.read_bytes().replace(b"Old", b"Odd"))
    (built.site / "b/index.html").unlink()
    next(built.site.rglob("p.png")).write_bytes(b"gif")
    if not keeps_cache:
        shutil.rmtree(built.state / "cache")
    assert built.build().written == 3
    assert files_in(built.site) == before


def test_an_edit_that_keeps_size_and_mtime_is_seen(built):
    built.build()
    file = built.content / "a.md"
    status = file.stat()
    file.write_text(file.read_text().replace("Old", "New"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    built.build()
    assert "New text." in built.article("a")


def test_an_edit_during_a_build_is_picked_up_by_the_next(built, models):
    def edit_meanwhile(_):
        built.write({"a.md": "Edited meanwhile."})

    models.intercept = edit_meanwhile
    built.configure(models.embedding_table()).build()
    assert "Old text." in built.article("a")
    models.intercept = lambda _: None
    built.build()
    assert "Edited meanwhile." in built.article("a")


def test_a_note_that_turns_private_between_the_scan_and_its_reading_stays_private(built, monkeypatch):
    monkeypatch.setattr("compiler.source.scan.stamp_to_keep", lambda status, _: stamp(status))
    built.build()

    def scan_then_edit(*arguments):
        scan = scan_folder(*arguments)
        if "SECRET" not in built.read("b.md"):
            built.write({"b.md": "---\ndraft: true\n---\nSECRET"})
        return scan

    monkeypatch.setattr("compiler.source.path_rules.scan_folder", scan_then_edit)
    built.build(force_steps=["compile"])
    assert not any(b"SECRET" in data for data in files_in(built.site).values())


def test_another_output_folder_leaves_the_first_right_afterwards(built):
    built.write({"a.md": "New text."}).build(out="elsewhere")
    built.build()
    assert files_in(built.site) == files_in(built.root / "elsewhere") == built.clean_build()


@pytest.mark.parametrize("out", ["content", ".", "..", "state", "content/notes"])
def test_output_never_goes_where_the_sources_are(built, out):
    before = write_marks(built.write({"notes/c.md": "Sea."}).root)
    with pytest.raises(SettingsError):
        built.build(out=out)
    assert write_marks(built.root) == before


def test_output_among_someones_files_destroys_none(built, tmp_path):
    theirs = tmp_path / "theirs"
    (theirs / "b").mkdir(parents=True)
    (theirs / "thesis.txt").write_text("Years of work.")
    (theirs / "b/index.html").write_text("Mine.")
    with pytest.raises(WikicError, match=r"b[/\\]index\.html was not made by wikic"):
        built.build(out=theirs)
    (theirs / "b/index.html").rename(theirs / "b/mine.html")
    built.build(out=theirs)
    built.write({"b.md": None}).build(out=theirs)
    assert files_in(theirs) == built.clean_build() | {"thesis.txt": b"Years of work.", "b/mine.html": b"Mine."}


def test_a_list_of_owned_files_cannot_reach_outside(built):
    (built.site / ".wikic/files").write_text('{"../content/a.md":""}')
    built.build()
    assert (built.content / "a.md").exists()


def test_a_vault_that_holds_its_own_project_builds_twice_and_writes_once(tmp_path):
    vault = Vault(tmp_path).write({"a.md": "[[b]] [settings](../wikic.toml)", "../b.md": "Bee."})
    (vault.root / "state").mkdir()
    (vault.root / "state/README.md").write_text("No page.")
    vault.configure('[content]\npath = "."', WEBSITE.replace("../", ""))
    assert vault.publish().pages == 2
    vault.build(out="once")
    vault.build()
    before = write_marks(vault.site), write_marks(tmp_path / "public")
    report = vault.publish()
    assert (report.pages, report.written, report.deleted) == (2, 0, 0)
    assert (write_marks(vault.site), write_marks(tmp_path / "public")) == before
    assert not list(vault.site.rglob("wikic.toml"))


@needs_links
@pytest.mark.parametrize("change", [{"guide/a.md": "New."}, {"guide/new.md": "New."}, {"guide/a.md": None}])
def test_nothing_is_written_or_deleted_through_a_symbolic_link(built, tmp_path, change):
    built.write({"guide/a.md": "Old."}).build()
    mine = (built.site / "guide").rename(tmp_path / "mine")
    (built.site / "guide").symlink_to(mine)
    before = sorted(mine.rglob("*")), files_in(mine)
    with suppress(WikicError):
        built.write(change).build()
    assert (sorted(mine.rglob("*")), files_in(mine)) == before
    (built.site / "guide").unlink()
    built.build()
    assert files_in(built.site) == built.clean_build()


def test_a_file_that_stood_in_the_way_is_still_a_strangers_once_it_has_moved(built):
    (built.site / "s").write_text("Mine.")
    with pytest.raises(WikicError, match=r"site[/\\]s was not made by wikic"):
        built.write({"s.md": "S."}).build()
    (built.site / "s").unlink()
    (built.site / "s").mkdir()
    (built.site / "s/index.html").write_text("Mine.")
    with pytest.raises(WikicError, match=r"index\.html was not made by wikic"):
        built.build()
    assert (built.site / "s/index.html").read_text() == "Mine."


def test_an_interrupted_build_leaves_no_folder_named_after_a_page_that_then_goes(built, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("compiler.site.output_folder._new_stamp", interrupt)
        built.write({"0.md": "---\naliases: [secret/one, secret/two]\n---\n"})
        built.build()
    built.write({"0.md": None}).build()
    assert [folder for folder in built.site.rglob("*") if folder.is_dir() and not any(folder.iterdir())] == []


def test_a_file_that_only_a_worker_of_a_killed_run_has_listed_is_removed(built, monkeypatch):
    before, writer = files_in(built.site), OutputWriter(built.site)
    with monkeypatch.context() as in_worker:
        in_worker.setattr(os, "getpid", lambda: 0)
        writer.create_new({"gone.md": {"gone/index.html": b"Private by now."}})
    built.build()
    assert files_in(built.site) == before
