"""What is particular to a bucket, against a real S3 server."""

import json
import time

import pytest

from tests.destinations.places import RECORD
from tests.destinations.scenes import IMAGE, copy_of
from tests.support.loopback import Response
from tests.support.vault import files_in


def written(s3):
    return [(request.method, request.path.partition(s3.prefix)[2]) for request in s3.server.writes]


def test_files_are_served_with_their_type_and_may_not_go_stale(vault, s3):
    vault.write({"a.md": "![[p.webp]] ![[q.svg]]", "p.webp": IMAGE, "q.svg": "<svg/>"}).publish()
    replies = {path.rpartition(".")[2]: s3.get(path) for path in s3.files()}
    types = {"html": "text/html; charset=utf-8", "css": "text/css; charset=utf-8", "webp": "image/webp"}
    assert {suffix: replies[suffix]["ContentType"] for suffix in types} == types
    assert replies["svg"]["ContentType"] == "image/svg+xml"
    assert replies["html"]["CacheControl"] == "public, max-age=0, must-revalidate"
    assert replies["webp"]["CacheControl"] == "public, max-age=3600"


def test_the_order_is_claim_assets_pages_deletions_record(vault, s3):
    vault.write({"a.md": "one", "b.md": "two"}).publish()
    s3.server.writes.clear()
    vault.write({"a.md": "![[p.png]]", "p.png": IMAGE, "b.md": None}).publish()
    first, *between, last = written(s3)
    phases = [2 if method == "DELETE" else int(path.endswith(".html")) for method, path in between]
    assert first == last == ("PUT", RECORD)
    assert (phases, set(phases)) == (sorted(phases), {0, 1, 2})
    assert all("if-match" in s3.server.writes[end].headers for end in (0, -1))


def test_uploads_overlap_and_a_first_publish_asks_for_no_file_singly(vault, s3):
    under_way, most, reads = [], [], []

    def slowly(request, serve):
        reads.extend([request.path] * (request.method == "GET" and ".html" in request.path))
        under_way.append(request)
        most.append(len(under_way))
        time.sleep(0.02)
        under_way.pop()
        return serve()

    s3.server.intercept = slowly
    vault.write({f"{number}.md": "text" for number in range(55)}).publish()
    assert (max(most) > 1, reads) == (True, [])


@pytest.mark.parametrize("moment", [RECORD, "a/index.html"], ids=["at-the-claim", "while-writing"])
def test_of_two_runs_at_once_one_changes_nothing(vault, s3, moment):
    vault.write({"a.md": "one"}).publish()
    other, reports = copy_of(vault).write({"a.md": "theirs"}), []

    def barge_in(request, serve):
        if request.method == "PUT" and request.path.endswith(moment):
            s3.server.intercept = lambda _, serve: serve()
            reports.append(other.publish())
        return serve()

    s3.server.intercept = barge_in
    ours = vault.write({"a.md": "ours"}).publish()
    winner, loser = (other, ours) if moment == RECORD else (vault, reports[0])
    assert "changed nothing" in loser.problems[0].message
    assert s3.files() == files_in(winner.site)


def test_a_claim_from_another_machine_holds_until_it_runs_out(vault, s3):
    vault.write({"a.md": "one"}).publish()
    record = json.loads(s3.everything()[RECORD]) | {"pending": {}}
    for seconds, status in ((300, 1), (-1, 0)):
        s3.write({RECORD: json.dumps(record | {"lease": {"holder": "x", "expires": int(time.time()) + seconds}})})
        assert vault.write({"a.md": "two"}).publish().exit_status() == status


def test_a_store_without_conditional_writes_works(vault, s3):
    refusal = Response(501, b"<Error><Code>NotImplemented</Code></Error>")
    s3.server.intercept = lambda request, serve: refusal if request.headers["if-match"] else serve()
    assert vault.write({"a.md": "one"}).publish().problems == []


def test_a_wrong_key_or_bucket_is_named(vault, s3):
    report = vault.configure(s3.table.replace(s3.bucket, "no-such-bucket")).write({"a.md": "one"}).publish()
    assert (report.exit_status(), "no bucket named no-such-bucket" in report.problems[0].message) == (2, True)
    s3.server.intercept = lambda *_: Response(403, b"<Error><Code>InvalidAccessKeyId</Code></Error>")
    assert "check that the credentials" in vault.configure(s3.table).publish().problems[0].message


@pytest.mark.parametrize("status", [200, 404])
def test_a_web_server_is_not_taken_for_a_store(vault, s3, status):
    s3.server.intercept = lambda *_: Response(status, b"<html>Hello</html>")
    assert "check endpoint_url" in vault.write({"a.md": "one"}).publish().problems[0].message
