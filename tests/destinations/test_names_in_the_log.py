"""The log names nothing but pages' paths and addresses, and still lets a publish remove every stale file."""

import json
import re
import shutil
from pathlib import Path

import pytest

from compiler.engine.hashing import digest_bytes
from publishers.files.record import fingerprint
from publishers.gc import prune_log
from tests.core.looking import look_json
from tests.destinations.bare import Bare
from tests.destinations.github_server import error
from tests.destinations.places import RECORD, open_place
from tests.destinations.scenes import IMAGE, copy_of
from tests.support.vault import codes, files_in

BODY = (
    "Plans for the coming year, in a paragraph that is long enough to get a digest. #secrettag\n\n![[secretchart.gif]]"
)
NOTES = {
    "index.md": "Home. #open",
    "deal.md": f"---\naliases: [secretalias]\n---\n{BODY}",
    "secretfolder/secretchart.gif": b"GIF89a chart",
}
HIDING = {"deal.md": f"---\nprivate: true\naliases: [secretalias]\n---\n{BODY}"}
TAG_PAGE = "-/tags/secrettag/index.html"


@pytest.fixture(params=["folder", "git", "github", "mock-s3"])
def anywhere(request, vault, tmp_path, monkeypatch):
    with open_place(request.param, tmp_path, monkeypatch) as place:
        vault.configure(place.table)
        yield place


def log_text(vault):
    return b"".join(files_in(vault.state / "log").values()).decode()


def secret_files(place):
    return {path: data for path, data in place.files().items() if "secret" in path}


def test_with_the_record_lost_a_private_pages_files_go_and_other_peoples_stay(vault, anywhere):
    vault.write(NOTES).publish()
    assert len(secret_files(anywhere)) == 3
    copies = {f"backup/{path}": data for path, data in secret_files(anywhere).items()} | {"-/mine.png": IMAGE}
    anywhere.write(copies | {RECORD: None})
    assert vault.write(HIDING).publish().problems == []
    assert anywhere.files() == files_in(vault.site) | copies
    assert "deal.md" in log_text(vault)
    assert "secret" not in log_text(vault)


def test_no_digest_in_the_log_confirms_a_guess_at_a_name(vault, anywhere):
    vault.write(NOTES).publish()
    vault.write({"index.md": "Edited. #secrettag"}).publish()
    log = log_text(vault)
    assert fingerprint(TAG_PAGE, digest_bytes(anywhere.files()[TAG_PAGE])) in log
    assert [digest for digest in re.findall("[0-9a-f]{32}", log) if fingerprint(TAG_PAGE, digest) in log] == []


@pytest.mark.parametrize("permalink", ["", "permalink: elsewhere/terms\n"])
def test_with_record_and_log_lost_adopt_removes_all_that_shows_a_private_page(vault, folder, permalink):
    note = f"---\ntitle: secrettitle\naliases: [secretalias]\n{permalink}---\n{BODY}"
    vault.write(NOTES | {"deal.md": "Another deal.", "clients/acme.md": note}).publish()
    mine = {"mine/index.html": b"Mine", "secretalias.md": b"Mine too"}
    folder.write(mine | {RECORD: None})
    shutil.rmtree(vault.state / "log")
    vault.write({"clients/acme.md": note.replace("---", "---\nprivate: true", 1)})
    assert codes(vault.publish()) == ["occupied"]
    assert vault.publish(adopt=True).problems == []
    assert folder.files() == files_in(vault.site) | mine


def test_a_listing_that_github_cuts_short_still_finds_them(vault, github):
    vault.write(NOTES).publish()
    github.write({RECORD: None})
    github.server.listing_limit = 3
    assert vault.write(HIDING).publish().problems == []
    assert github.files() == files_in(vault.site)


@pytest.mark.parametrize("record", ["kept", "lost"])
def test_what_a_publish_wrote_before_it_broke_off_goes(vault, folder, record):
    vault.write({"index.md": NOTES["index.md"]}).publish()
    before = folder.files()
    writes = vault.write(NOTES).publish(dry_run=True).destinations["website"]["writes"]
    with folder.failing(writes, after=True):
        assert codes(vault.publish()) == ["publish-failed"]
    assert len(secret_files(folder)) == 3
    if record == "lost":
        folder.write({RECORD: None})
    assert vault.write(HIDING).publish().problems == []
    assert folder.files() == before
    assert "secret" not in log_text(vault)


def test_files_that_a_rolled_back_record_does_not_know_go(vault, folder):
    vault.write({"index.md": NOTES["index.md"]}).publish()
    first = folder.everything()[RECORD]
    vault.write(NOTES).publish()
    folder.write({RECORD: first})
    assert vault.write(HIDING).publish().problems == []
    assert secret_files(folder) == {}


def test_an_edited_tag_page_is_reported_until_it_is_overwritten(vault, folder):
    vault.write(NOTES).publish()
    folder.write({TAG_PAGE: b"edited"})
    assert codes(vault.publish(deep=True)) == codes(vault.publish()) == ["edited-there"]
    folder.write({RECORD: None})
    assert codes(vault.write({"deal.md": None}).publish()) == codes(vault.publish()) == ["edited-there"]
    assert vault.publish(overwrite=True).problems == []
    assert folder.files() == files_in(vault.site)
    assert "secret" not in log_text(vault)


def test_a_failure_is_logged_by_its_kind(vault, github):
    refusal = error(422, "Repository rule violations found in -/files/secretchart.gif")
    github.server.intercept = lambda request, serve: serve() if request.method == "GET" else refusal
    [problem] = vault.write(NOTES).publish().problems
    assert "secretchart" in problem.message
    assert "secret" not in log_text(vault)
    [failure] = look_json(vault, "status")["destinations"]["github"]["failures"]
    assert failure.startswith("the last publish: it broke off")


def test_a_log_that_is_behind_costs_a_bucket_no_attachment(vault, tmp_path, monkeypatch):
    with open_place("mock-s3", tmp_path, monkeypatch) as bucket:
        vault.configure(bucket.table).write(NOTES).publish()
        behind = copy_of(vault).write({"index.md": "Other words."})
        vault.write({"index.md": "Other words."}).publish()
        bucket.server.requests.clear()
        assert vault.publish().problems == []
        assert len(bucket.server.requests) == 1
        assert behind.publish().problems == []
        assert not any("/-/files/" in request.path for request in bucket.server.requests)


def test_pruning_drops_every_trace_of_files_and_blocks_that_are_gone(vault, folder):
    vault.write(NOTES).publish()
    assert prune_log(vault.state / "log") == 0
    lines = [json.loads(line) for line in log_text(vault).splitlines()]
    blocks = next(line["done"]["deal.md"]["blocks"] for line in lines if line.get("kind") == "page" and "done" in line)
    vault.write(HIDING).publish()
    removed = json.loads(next(line for line in log_text(vault).splitlines() if '"removed"' in line))
    [traces] = [patch["removed"]["files"] for patch in removed["done"].values()]
    story = look_json(vault, "log"), look_json(vault, "log", "deal")

    assert (prune_log(vault.state / "log"), prune_log(vault.state / "log")) == (2, 0)
    assert [trace for trace in [*traces, *blocks.split()] if trace in log_text(vault)] == []
    assert (look_json(vault, "log"), look_json(vault, "log", "deal")) == story
    folder.write({RECORD: None})
    assert vault.write({"index.md": "Home."}).publish().problems == []
    assert folder.files() == files_in(vault.site)


@pytest.fixture
def released(vault, tmp_path):
    """Return the branch of a project that the first release published: once, then again until a push was refused."""
    fixture = Path(__file__).with_name("named_log")
    shutil.copytree(fixture / "wiki", vault.root, dirs_exist_ok=True)
    bare = Bare(tmp_path / "mirror.git")
    bare.write("wiki", files_in(fixture / "mirror") | {RECORD: (fixture / "mirror" / RECORD).read_bytes()})
    return bare


@pytest.mark.parametrize("prune_first", [False, True])
def test_a_log_of_format_1_still_stands_in_for_the_record_and_loses_its_names(vault, released, prune_first):
    assert "secretchart" in log_text(vault)
    old = files_in(vault.state / "log")
    if prune_first:
        prune_log(vault.state / "log")
        assert "secret" not in log_text(vault)
    released.write("wiki", {RECORD: None})
    assert vault.write(HIDING).publish().problems == []
    assert set(released.files("wiki")) == {RECORD, "index.md"}
    assert not any(b"secret" in data for name, data in files_in(vault.state / "log").items() if name not in old)

    prune_log(vault.state / "log")
    for name, data in old.items():  # as a merge with an older branch would
        (vault.state / "log" / name).write_bytes(data)
    prune_log(vault.state / "log")
    assert "secret" not in log_text(vault)
    assert (len(look_json(vault, "log")["runs"]), look_json(vault, "status")["verdict"]) == (3, "complete")
