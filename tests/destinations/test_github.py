"""The real PyGithub against a strict server."""

import shutil
import time
from itertools import count
from random import Random

import pytest

from tests.destinations.github_server import TOKEN, GitHubServer, error
from tests.destinations.scenes import IMAGE, BeforeSending, forget, outcomes
from tests.support.loopback import Response
from tests.support.vault import codes, files_in


@pytest.fixture
def sleeps(monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


def once(method, route, response):
    left = [response]
    return lambda request, serve: left.pop() if left and request.method == method and route in request.path else serve()


def test_one_edit_to_a_real_wiki_is_one_commit_and_few_requests(vault, github, corpus, sleeps):
    shutil.copytree(corpus("help-en"), vault.content, dirs_exist_ok=True)
    vault.configure('[content]\npublish = "all"', github.table).publish()
    assert github.files() == files_in(vault.site)
    before = github.files()
    github.server.take_requests()

    page = "Getting started/Create a vault.md"
    report = vault.write({page: vault.read(page) + "\n\nOne more paragraph.\n"}).publish()
    assert outcomes(report, github) == {"updated": 1}
    assert len(github.server.take_requests()) <= 7
    newest, _ = github.commits()
    differing = {path for path, _ in before.items() ^ files_in(vault.site).items()}
    assert set(github.bare.changed_by(newest)) == differing | {".wikic/generation.json"}

    vault.publish()
    assert github.server.take_requests() == ["GET git/ref"]
    assert sleeps == []


def test_a_restored_log_needs_one_request_again_even_with_no_cache(vault, github):
    vault.write({"a.md": "one"}).publish()
    forget(vault)
    vault.publish()
    github.server.take_requests()
    shutil.rmtree(vault.state / "cache")
    vault.publish()
    assert github.server.take_requests() == ["GET git/ref"]


@pytest.mark.parametrize("names_branch", [True, False])
@pytest.mark.parametrize("branch", ["main", "site/pages"])
def test_an_empty_repository_is_started(vault, github, branch, names_branch):
    (github.bare.folder / "refs/heads/main").unlink()
    github.server.first_file_names_branch, github.branch = names_branch, branch
    report = vault.configure(github.server.table(f'branch = "{branch}"')).write({"a.md": "one"}).publish()
    assert report.problems == []
    assert github.files() == files_in(vault.site)
    assert github.server.requests[:2] == ["GET git/ref", "PUT contents/.wikic"]


def test_a_branch_may_have_characters_that_an_address_must_escape(vault, github):
    github.branch = "ü/#1%20"
    github.write({"CNAME": b"example.org"})
    vault.configure(github.server.table(f'branch = "{github.branch}"')).write({"a.md": "one"})
    assert (vault.publish().problems, len(github.commits())) == ([], 2)


@pytest.mark.parametrize("reply", [Response(200, b"<html>Sign in</html>"), Response(302, b"", {"location": "/login"})])
def test_a_server_that_is_not_githubs_api_is_named(vault, github, reply):
    github.server.intercept = lambda *_: reply
    report = vault.write({"a.md": "one"}).publish()
    assert (report.exit_status(), "check base_url" in report.problems[0].message) == (2, True)


def test_in_a_workflow_git_goes_to_the_server_that_the_runner_names(vault, github, monkeypatch):
    monkeypatch.setattr("publishers.files.github._API_REQUESTS", 0)
    with GitHubServer(github.bare) as web:
        monkeypatch.setenv("GITHUB_API_URL", github.server.url)
        monkeypatch.setenv("GITHUB_SERVER_URL", web.url)
        assert vault.write({"a.md": "one"}).publish().problems == []
    assert (bool(web.git_requests), github.server.git_requests) == (True, [])


def test_a_truncated_listing_is_never_taken_for_the_whole(vault, github):
    vault.configure(github.server.table('folder = "docs/wiki"'))
    vault.write({"a.md": "one", "z/y.md": "two", "z/z.md": "three"}).publish()
    github.write({"docs/wiki/z/z/index.html": b"edited"})
    github.server.listing_limit = 3
    forget(vault)
    report = vault.write({"z/y.md": None, "z/z.md": "tres"}).publish()
    assert (codes(report), outcomes(report, github)) == (["edited-there"], {"deleted": 1, "failed": 1})
    assert "docs/wiki/z/y/index.html" not in github.files()


def test_a_tree_that_is_too_large_is_sent_in_parts_of_one_commit(vault, github):
    github.server.tree_limit = 3
    vault.write({f"{number}.md": "text" for number in range(8)}).publish()
    assert (github.files(), len(github.commits())) == (files_in(vault.site), 1)


def test_a_moved_image_is_not_uploaded_again(vault, github):
    vault.write({"a.md": "![[p.png]]", "p.png": IMAGE}).publish()
    github.server.take_requests()
    vault.move("p.png", "images/p.png")
    vault.publish()
    assert "POST git/blobs" not in github.server.take_requests()
    assert github.files() == files_in(vault.site)


@pytest.mark.parametrize(
    ("method", "response", "seconds"),
    [
        ("PATCH", error(403, "You have exceeded a secondary rate limit", {"retry-after": 7}), 7),
        ("POST", error(403, "You have exceeded a secondary rate limit"), 60),
        ("POST", error(429, "Too Many Requests"), 60),
        ("GET", error(403, "API rate limit exceeded", {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1}), 1),
    ],
)
def test_a_rate_limit_is_waited_out(vault, github, sleeps, method, response, seconds):
    vault.write({"a.md": "one"}).publish()
    github.server.intercept = once(method, "/git/", response)
    assert outcomes(vault.write({"a.md": "two"}).publish(), github) == {"updated": 1}
    assert sleeps == [seconds]


def test_without_git_a_long_rate_limit_ends_the_run(vault, github, sleeps):
    github.server.serves_git = False
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}
    github.server.intercept = lambda *_: error(403, "API rate limit exceeded", headers)
    (problem,) = vault.write({"a.md": "one"}).publish().problems
    assert ("run this again in 51 min" in problem.message, sleeps) == (True, [])


def test_a_passing_fault_at_any_request_is_ridden_out(vault, github):
    vault.write({"a.md": "one"}).publish()
    for number in range(6):
        requests = count()

        def drop_one(request, serve, number=number, requests=requests):
            response = serve()
            return None if next(requests) == number else response

        github.server.intercept = drop_one
        assert vault.write({"a.md": f"edit {number}"}).publish().problems == []
    assert len(github.commits()) == 7


def test_a_thousand_images_go_by_git_push(vault, github):
    images = {f"{number}.png": IMAGE + str(number).encode() for number in range(1000)}
    github.write({"CNAME": b"example.org"})
    vault.write(images | {"a.md": "\n\n".join(f"![[{name}]]" for name in images)})
    assert outcomes(vault.publish(), github) == {"created": 1}
    assert all(request.startswith("GET") for request in github.server.take_requests())
    assert github.files() == files_in(vault.site) | {"CNAME": b"example.org"}
    vault.publish()
    assert github.server.take_requests() == ["GET git/ref"]


def test_a_push_that_is_too_large_for_one_buffer_of_gits_arrives(vault, github, monkeypatch):
    monkeypatch.setattr("publishers.files.github._API_REQUESTS", 0)
    assert vault.write({"a.md": "[[b.bin]]", "b.bin": Random(0).randbytes(1_500_000)}).publish().problems == []
    assert github.server.git_requests and github.files() == files_in(vault.site)


def test_where_git_cannot_reach_a_large_change_takes_the_api(vault, github, monkeypatch):
    monkeypatch.setattr("publishers.files.github._API_REQUESTS", 0)
    github.server.serves_git = False
    assert vault.write({"a.md": "one"}).publish().problems == []
    assert github.server.git_requests
    assert github.files() == files_in(vault.site)


@pytest.mark.parametrize(
    ("token", "refusal", "status", "advice"),
    [
        ("", None, 2, "GITHUB_TOKEN holds no token"),
        ("expired", None, 2, "does not accept the token in GITHUB_TOKEN"),
        (TOKEN, ("trees", error(403, "Resource not accessible by integration")), 2, "`contents: write`"),
        (TOKEN, ("trees", error(404, "Not Found")), 2, "check that team/wiki exists"),
        *((TOKEN, ("refs", error(code, f"Protected {TOKEN}")), 1, "branch is protected") for code in (403, 409, 422)),
    ],
)
def test_a_refusal_says_what_to_do(vault, github, monkeypatch, token, refusal, status, advice):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    if refusal:
        github.server.intercept = once("POST", *refusal)
    report = vault.write({"a.md": "one"}).publish()
    assert (report.exit_status(), github.files(), report.notes) == (status, {}, [])
    assert advice in report.problems[0].message
    assert TOKEN not in report.problems[0].message


def test_one_destination_that_fails_neither_stops_nor_repeats_another(vault, github):
    vault.configure(github.table, '[destinations.website]\nurl = "../public"').write({"a.md": "one"})
    with github.failing(0, after=False):
        assert vault.publish().exit_status() == 1
    assert files_in(vault.public) == files_in(vault.site)
    counts = vault.publish().destinations
    assert (counts["github"]["created"], counts["website"]["writes"]) == (1, 0)


def test_a_persons_commit_just_before_the_update_survives(vault, branch):
    vault.write({"a.md": "one"}).publish()
    meanwhile = BeforeSending(lambda: branch.write({"notes.txt": b"mine"}))
    assert vault.write({"a.md": "two"}).publish(progress=meanwhile).problems == []
    assert (branch.files(), len(branch.commits())) == (files_in(vault.site) | {"notes.txt": b"mine"}, 3)

    meanwhile = BeforeSending(lambda: branch.write({"a/index.html": b"edited"}))
    assert vault.write({"a.md": "three"}).publish(progress=meanwhile).exit_status() == 1
    assert branch.files()["a/index.html"] == b"edited"
