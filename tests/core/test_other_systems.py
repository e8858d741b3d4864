"""What differs on Windows and macOS. Each test runs everywhere, and bites where the disk or the system differs."""

import os
import sys
import time

import pytest

from compiler.engine.filesystem import FolderOnDisk
from tests.core.looking import look_json
from tests.destinations.bare import Bare
from tests.support.notes import long_note
from tests.support.vault import WEBSITE, files_in


def test_later_builds_rewrite_the_top_and_reach_long_paths(vault):
    deep = "/".join(["a long name of a folder " * 4 + "ends"] * 4)
    vault.write({"index.md": "One", "far.md": f"---\npermalink: {deep}\n---\nFar"}).configure(WEBSITE).publish()
    assert vault.write({"index.md": "Two"}).publish().problems == []
    for folder in (vault.site, vault.public):
        assert "Two" in (folder / "index.html").read_text("utf-8")
        assert os.path.isfile(FolderOnDisk(folder).file(f"{deep.replace(' ', '-')}/index.html"))
    assert vault.write({"far.md": None}).publish().problems == []
    assert not list(vault.public.glob("a-long*")) and not list(vault.site.glob("a-long*"))


@pytest.mark.parametrize("content", ["p {}", "q {}"])
def test_an_asset_that_is_renamed_by_letter_case_stays(vault, content):
    vault.write({"a.md": "a", "../templates/assets/logo.txt": "p {}"}).configure(WEBSITE).publish()
    vault.move("../templates/assets/logo.txt", "../templates/assets/Logo.txt")
    assert vault.write({"../templates/assets/Logo.txt": content}).publish().problems == []
    (vault.root / "logo.txt").touch()
    (vault.root / "logo.txt").rename(vault.root / "Logo.txt")
    [name] = (name for name in os.listdir(vault.root) if "ogo.txt" in name)  # Wine ignores such a rename
    for folder in (vault.site, vault.public):
        assert {path: data for path, data in files_in(folder).items() if "ogo.txt" in path} == {
            f"-/assets/{name}": content.encode()
        }
    assert look_json(vault, "status", "--deep")["verdict"] == "complete"


def test_an_edit_that_keeps_size_and_time_is_seen(vault):
    file = vault.write({"a.md": "---\ndraft: off\n---\nText", "b.md": "b"}).content / "a.md"
    os.utime(file, (1e9, 1e9))
    assert vault.build().pages == 2
    with file.open("r+b") as opened:
        opened.write(b"---\ndraft: yes")
    os.utime(file, (1e9, 1e9))
    assert vault.build().pages == 1


def test_such_an_edit_is_seen_in_an_included_file(vault):
    vault.write({"a.md": '--8<-- "part.md"', "../part.md": "Text,    hunter2   ."})
    file = vault.configure('[content]\ndialect = "mkdocs"').root / "part.md"
    os.utime(file, (1e9, 1e9))
    time.sleep(0.1)  # a newer file's stamp is not trusted anyway
    vault.build()
    assert "hunter2" in vault.html("a")
    with file.open("r+b") as opened:
        opened.write(b"Text,<!--hunter2-->.")
    os.utime(file, (1e9, 1e9))
    vault.build()
    assert "hunter2" not in vault.html("a")


def test_a_pipe_in_a_narrow_encoding_takes_any_name(vault):
    vault.write({"日本.md": "kanji"})
    for command in (["search", "kanji"], ["plan"], ["explain", "日本"]):
        done = vault.run(*command, environment={"PYTHONIOENCODING": "cp1252"})
        assert (done.returncode, "\\u65e5\\u672c" in done.stdout) == (0, True)


def test_the_files_that_macos_leaves_beside_others_are_no_state(vault, models):
    vault.write({"a.md": "words " * 40}).configure(models.summary_table(), WEBSITE).publish()
    for file in list(vault.state.glob("*/*.jsonl")):
        file.with_name(f"._{file.name}").write_bytes(b"\0\5\26\7Mac OS X")
    assert (vault.write({"b.md": "b"}).publish().problems, len(models.chats)) == ([], 1)


def test_dates_survive_a_rename_by_letter_case_that_git_does_not_see(vault):
    vault.write({"todo.md": "a"}).commit("2020-05-05T12:00:00+00:00")
    vault.move("todo.md", "Todo.md")
    vault.content.rename(vault.root / "Content")
    vault.configure('[content]\npath = "Content"').build()
    assert "2020-05-05" in vault.html("todo")


def test_a_file_that_is_left_out_cannot_be_included_by_another_spelling(vault):
    spellings = ["content/LEFT-OUT.md", "content/left-out.md.", "STATE/notes.txt", "Q:/notes.txt"]
    tool = "site_name: Docs\ndocs_dir: content\nexclude_docs: /left-out.md\nmarkdown_extensions: [pymdownx.snippets]"
    vault.write({"left-out.md": "SECRET", "../state/notes.txt": "SECRET", "../mkdocs.yml": tool})
    vault.write({"a.md": "\n".join(f'--8<-- "{name}"' for name in spellings)})
    report = vault.configure('[content]\ndialect = "mkdocs"').build()
    assert "SECRET" not in vault.html("a")
    assert [problem.line for problem in report.problems if problem.code == "bad-include"] == [1, 2, 3, 4]


def test_no_text_is_read_or_written_in_the_encoding_of_the_system(vault, models):
    """The other tests run in Python's UTF-8 mode on Windows, as few users do."""
    strict = {"PYTHONUTF8": "0", "PYTHONWARNDEFAULTENCODING": "1", "PYTHONIOENCODING": "utf-8"}
    assert "EncodingWarning" not in vault.run("init", environment=strict).stderr
    vault.write({"日本.md": long_note("日本")}).configure('[site]\ntitle = "日本語"', models.summary_table(), WEBSITE)
    run = vault.run("publish", environment=strict)
    assert (run.returncode, "EncodingWarning" in run.stderr) == (0, False), run.stderr
    assert "日本語" in vault.html("日本")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can hold these files")
def test_a_markdown_copy_can_be_checked_out_anywhere(vault, tmp_path):
    bare = Bare(tmp_path / "copy.git")
    notes = ["aux.md", "Notes./b.md", "nul/c.md", "Todo.md", "todo.md", "auxiliary.md"]
    vault.write({path: path for path in notes})
    vault.configure(f'[destinations.git]\nurl = "{tmp_path}/copy.git"\nbranch = "md"\nformat = "markdown"').publish()
    stems = sorted(path.removesuffix(".md").partition("-")[0] for path in bare.files("md") if path.endswith(".md"))
    assert stems == ["Notes_/b", "Todo", "aux_", "auxiliary", "nul_/c", "todo"]
    assert "todo.md" not in bare.files("md")


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace an open file")
def test_a_file_that_another_program_holds_for_a_moment_is_replaced(vault):
    import threading

    vault.write({"index.md": "One"}).build()
    with (vault.site / "index.html").open("rb") as held:
        threading.Timer(0.5, held.close).start()
        assert vault.write({"index.md": "Two"}).build().problems == []
    assert "Two" in (vault.site / "index.html").read_text("utf-8")
