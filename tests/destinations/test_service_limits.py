"""GitHub's limits and redirects, and files that are too large to hold in memory or to send."""

import os
import time

import pytest

from tests.destinations.github_server import error
from tests.destinations.scenes import IMAGE, outcomes
from tests.support.vault import files_in

IMAGES = {f"{number}.png": IMAGE + str(number).encode() for number in range(12)}
GALLERY = IMAGES | {"a.md": "\n\n".join(f"![[{name}]]" for name in IMAGES)}


@pytest.fixture
def sleeps(monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


def test_many_writes_are_a_second_apart(vault, github, sleeps, monkeypatch):
    monkeypatch.setattr("publishers.files.github_client._SECONDS_BETWEEN_WRITES", 1)
    assert vault.write(GALLERY).publish().problems == []
    writes = [request for request in github.server.requests if not request.startswith("GET")]
    assert sleeps == [1] * (len(writes) - 10) != []


def test_once_the_hours_writes_are_used_up_git_takes_over(vault, github, sleeps):
    github.server.writes_left = 5
    assert vault.write(GALLERY).publish().problems == []
    assert (github.files(), len(github.commits())) == (files_in(vault.site), 1)


def test_with_the_hours_reads_used_up_git_does_it_all(vault, github):
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    vault.write({"a.md": "one"}).publish()
    github.server.intercept = lambda *_: error(403, "API rate limit exceeded", headers)
    assert outcomes(vault.write({"a.md": "two"}).publish(), github) == {"updated": 1}


def test_without_git_the_next_run_sends_only_the_missing_blobs(vault, github, sleeps):
    github.server.writes_left, github.server.serves_git = 8, False
    (problem,) = vault.write(GALLERY).publish().problems
    assert "within an hour" in problem.message
    github.server.writes_left, github.server.requests = 500, []
    assert vault.publish().problems == []
    assert (github.server.requests.count("POST git/blobs"), github.files()) == (4, files_in(vault.site))


def test_text_counts_as_it_is_on_the_wire(vault, github, monkeypatch):
    vault.write({"a.md": "one"}).publish()
    monkeypatch.setattr("publishers.files.github._TREE_BYTES", 100_000)
    monkeypatch.setattr("publishers.files.github._API_REQUESTS", 3)
    texts = {f"{number}.txt": "🐝" * 7000 + str(number) for number in range(4)}  # 112 kB, and three times that as JSON
    assert vault.write(texts | {"a.md": " ".join(f"[[{name}]]" for name in texts)}).publish().problems == []
    assert github.server.git_requests


def test_a_renamed_repository_is_followed(vault, github):
    github.server.is_renamed = True
    for text in ("one", "two"):
        assert vault.write({"a.md": text, "p.png": IMAGE}).publish().problems == []
    assert (github.files(), len(github.commits())) == (files_in(vault.site), 2)


def test_a_large_file_is_sent_from_disk(vault, place, monkeypatch):
    monkeypatch.setattr("publishers.content._LARGEST_IN_MEMORY", 1000)
    assert vault.write({"a.md": "[[data.bin]]", "data.bin": b"\0" + os.urandom(5000)}).publish().problems == []
    assert place.files() == files_in(vault.site)


def test_a_file_past_the_limit_is_named_at_its_line_and_holds_up_nothing(vault, github, monkeypatch):
    monkeypatch.setattr("publishers.files.github.GitHubBranch.largest_file", 1 << 20)
    vault.write({"a.md": "one\n\n[[data.bin]]", "data.bin": b"\0\1" * 600_000})
    for options in ({"dry_run": True}, {}, {}):
        github.server.requests.clear()
        (problem,) = vault.publish(**options).problems
        assert (problem.code, problem.path, problem.line, problem.severity) == ("too-large", "a.md", 3, "error")
    assert github.server.requests == ["GET git/ref"]
    assert [path.rpartition("/")[2] for path in files_in(vault.site).keys() - github.files().keys()] == ["data.bin"]
