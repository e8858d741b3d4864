"""The log, the answers and the cache, as they age, merge and break."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.notes import long_note, paragraph
from tests.support.vault import WEBSITE, files_in, git, write_marks
from wikic import WikicError


@pytest.fixture
def live(vault, models):
    vault.write({"a.md": long_note("apples"), "b.md": long_note("bees")})
    vault.configure(WEBSITE, models.summary_table(), models.embedding_table()).publish()
    models.take_counts()
    return vault


def only_file(vault, folder):
    [file] = (vault.state / folder).iterdir()
    return file


@pytest.mark.parametrize("folder", ["log", "answers"])
def test_a_torn_last_line_is_tolerated(live, models, folder):
    with only_file(live, folder).open("ab") as file:
        file.write(b'{"key":"half of a l')
    assert live.publish().destinations["website"]["writes"] == 0
    assert models.take_counts() == (0, 0)


@pytest.mark.parametrize("folder", ["log", "answers"])
@pytest.mark.parametrize(("line", "cause"), [(b"{oops", "malformed"), (b"<<<<<<< HEAD", "git conflict marker")])
def test_other_damage_is_reported_with_its_line(live, folder, line, cause):
    file = only_file(live, folder)
    first, *rest = file.read_bytes().split(b"\n")
    file.write_bytes(b"\n".join([first, line, *rest]))
    before = write_marks(live.public)
    with pytest.raises(WikicError, match=f"{file.name}:2: damaged .*{cause}"):
        live.write({"a.md": "Edited."}).publish()
    assert write_marks(live.public) == before


@pytest.mark.parametrize("folder", ["log", "answers"])
def test_state_from_a_newer_wikic_is_refused_untouched(live, models, folder):
    file = only_file(live, folder)
    file.write_bytes(file.read_bytes().replace(b'"format":', b'"format":9', 1))
    places = [live.public, live.state / "log", live.state / "answers"]
    before = list(map(write_marks, places))
    live.write({"a.md": "Edited."})
    with pytest.raises(WikicError, match="newer wikic"):
        live.publish()
    assert list(map(write_marks, places)) == before


def garble_values(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE entry SET value = x'c1' WHERE namespace NOT IN ('cache', 'scan', 'database')")


CORRUPTIONS = {
    "garbage": lambda file: file.write_bytes(b"not a database" * 999),
    "empty": lambda file: file.write_bytes(b""),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:20_000]),
    "zeroed tail": lambda file: file.write_bytes(file.read_bytes()[:32_768].ljust(file.stat().st_size, b"\0")),
    "garbled values": garble_values,
    "every file": lambda file: [each.write_bytes(b"\xffjunk" * 999) for each in file.parent.iterdir()],
}


@pytest.mark.parametrize("how", CORRUPTIONS)
def test_a_corrupt_cache_is_rebuilt_without_fuss(live, models, how):
    CORRUPTIONS[how](live.state / "cache/cache.sqlite")
    live.write({"b.md": "Edited."})
    assert live.publish(dry_run=True).destinations["website"]["updated"] >= 1
    report = live.publish()
    assert (report.problems, len(models.chats)) == ([], 0)
    assert files_in(live.site) == live.clean_build()
    assert (live.state / "cache/.gitignore").read_text() == "*\n"


def test_two_branches_merge_without_conflict(live, models):
    live.commit()
    for branch, page in (("one", "a"), ("two", "b")):
        git(live.root, "checkout", "-b", branch, "main")
        models.reply = lambda *_, branch=branch: f"As branch {branch} saw it."
        live.write({f"{page}.md": paragraph(branch), "same.md": long_note("both")}).commit()
        assert live.publish(at="HEAD").exit_status() == 0
        live.commit()
    git(live.root, "merge", "one", "-m", "Merge")
    models.take_counts()
    assert live.publish().exit_status() == 0
    assert models.take_counts() == (0, 0)
    assert live.clean_build().items() <= files_in(live.public).items()
    newest = json.loads(live.run("log", "--json").stdout)["runs"][-1]["run"]
    assert len(json.loads((live.state / f"log/{newest}.jsonl").read_text().splitlines()[0])["follows"]) == 2


def test_the_log_holds_no_page_text(live):
    assert "apples" not in only_file(live, "log").read_text().lower()


def test_a_fresh_clone_with_a_restored_cache_parses_nothing(live, tmp_path):
    for file in live.content.iterdir():
        data = file.read_bytes()
        file.unlink()
        file.write_bytes(data)
    report = live.build()
    assert (report.steps["compile"].ran, report.written) == (0, 0)
    shutil.rmtree(live.site)
    assert live.build().steps["compile"].ran == 0
    assert files_in(live.site) == live.clean_build()


def test_gc_drops_unused_cache_and_keeps_log_and_answers(live, models):
    live.write({"big.md": long_note("filler", 1500)}).configure(WEBSITE).build()
    live.write({"big.md": ""}).build()
    kept = write_marks(live.state / "log"), write_marks(live.state / "answers")
    assert live.json("gc")["bytes"] > 100_000
    assert (write_marks(live.state / "log"), write_marks(live.state / "answers")) == kept
    assert live.build().steps["compile"].ran == 0
    live.configure(WEBSITE, models.summary_table(), models.embedding_table()).build()
    assert models.take_counts() == (0, 0)
    assert files_in(live.site) == live.clean_build()


def test_gc_drops_answers_only_when_asked_and_only_unused_ones(live, models):
    live.write({"a.md": None}).publish()
    assert live.json("gc", "--answers")["answers"] == 7
    live.build()
    assert models.take_counts() == (0, 0)
    live.write({"a.md": long_note("apples")}).build()
    assert models.take_counts() == (1, 6)


def test_gc_keeps_the_answers_of_a_page_that_it_cannot_read(live):
    before = write_marks(live.state / "answers")
    assert live.write({"a.md": b"\xff"}).run("gc", "--answers").returncode == 1
    assert write_marks(live.state / "answers") == before
