"""Settings, tokens, the rate limit, and a Notion that is out of reach."""

import uuid

import pytest

import wikic
from tests.notion.helpers import counts, errors
from tests.notion.server import TOKEN, NotionServer, error
from tests.notion.workspace import BOT
from tests.support.loopback import Response
from tests.support.vault import files_in

NOTES = {f"{number}.md": str(number) for number in range(9)}


def message(report):
    return " ".join(problem.message for problem in report.problems)


def test_the_parent_is_any_link_or_id(publish, notion, vault):
    publish({"a.md": "a"})
    dashed, other = notion.root.id, uuid.uuid4().hex
    bare = dashed.replace("-", "")
    for pasted in (
        f" {bare.upper()} ",
        f"https://app.notion.com/p/Cafe-{bare}",
        f"https://www.notion.so/team/Our-wiki-2024-{bare}?pvs=4#{other}",
        f"https://team.notion.site/{dashed}/",
        f"https://www.notion.so/{other}?v={other}&p={bare}&pm=s",
    ):
        vault.configure(notion.settings().replace(dashed, pasted))
        assert counts(publish()) == {"unchanged": 1}


@pytest.mark.parametrize(
    ("line", "cure"),
    [('token_env = "ntn_abc"', "never the token"), ("requests_per_minute = 0", "at least 1"), ("", "Copy link")],
)
def test_bad_settings_say_what_to_do(notion, vault, line, cure):
    settings = notion.settings("tree", line)
    vault.write(NOTES).configure(settings if line else settings.replace(notion.root.id, "My page"))
    with pytest.raises(wikic.WikicError, match=cure):
        vault.publish()


@pytest.mark.parametrize(("token", "cure"), [("", "set NOTION_TOKEN"), ("ntn_wrong", "copy it again"), ("a\nb", "set")])
def test_a_bad_token_says_what_to_do(publish, monkeypatch, token, cure):
    monkeypatch.setenv("NOTION_TOKEN", token)
    assert cure in message(publish(NOTES, status=2))


@pytest.mark.parametrize("user", [{}, {"bot": {}}, {"bot": {"workspace_limits": None}}, {"type": "person"}])
def test_only_an_id_is_needed_of_the_integration_and_a_persons_token_is_refused(publish, notion, user):
    me = Response(200, {"object": "user", "id": BOT} | user)
    notion.intercept = lambda request, carry_out: me if request.path.endswith("/me") else carry_out()
    publish({"a.md": "![[p.png]]", "p.png": b"png"}, status=2 if "type" in user else 0)
    assert len(notion.uploads) == ("type" not in user)


def test_a_full_database_is_not_waited_out(publish, notion, clock):
    notion.intercept = lambda request, go: error(409, "row_limit_exceeded") if request.method == "POST" else go()
    assert (errors(publish({"a.md": "a"}, status=1)), clock.waits) == ([("refused", "a.md")], [])


def test_an_unshared_or_trashed_parent_says_what_to_do(publish, notion, vault):
    notion.person_trashes(notion.root)
    assert "restore it" in message(publish(NOTES, status=2))
    del notion.items[notion.root.id]
    assert "Connections" in message(publish(status=2))


def test_a_full_workspace_is_reported_once_and_still_takes_edits_and_deletions(publish, notion):
    publish({"a.md": "a", "b.md": "b"})
    notion.is_full = True
    report = publish({"a.md": "edited", "b.md": None} | NOTES, status=1)
    assert errors(report) == [("workspace-full", "wikic.toml")]
    assert "upgrade" in message(report)
    assert counts(report) == {"updated": 1, "deleted": 1, "failed": 9}
    assert len(notion.writes) == 4


def test_the_token_is_in_no_output_and_no_file(notion, vault):
    echo = Response(400, {"object": "error", "code": "validation_error", "message": f"bad: Bearer {TOKEN}"})
    notion.intercept = lambda request, carry_out: echo if b"POISON" in request.body else carry_out()
    done = vault.write({"a.md": "POISON", "b.md": "b"}).run("publish", "--json")
    assert "bad: Bearer" in done.stdout
    assert TOKEN not in done.stdout + done.stderr
    assert not [name for name, data in files_in(vault.root).items() if TOKEN.encode() in data]


def test_a_minutes_budget_is_spent_at_once_and_never_exceeded(publish, notion, vault, clock):
    times = []
    notion.intercept = lambda _, carry_out: (times.append(clock.monotonic()), carry_out())[1]
    vault.configure(notion.settings("tree", "requests_per_minute = 4"))
    publish(NOTES)
    assert all(later - earlier >= 60 for earlier, later in zip(times, times[4:], strict=False))
    assert sum(clock.waits) < 60 * len(times) / 4


@pytest.mark.parametrize(
    ("response", "least_wait"),
    [
        (error(429, "rate_limited", {"retry-after": "90"}), 90),
        (error(529, "service_overload", {"retry-after": "3"}), 3),
        (error(429, "rate_limited"), 0.1),
        (error(409, "conflict_error"), 0.1),
        (Response(502, b"<html>Bad gateway</html>"), 0.1),
        (error(504, "gateway_timeout"), 0.1),
    ],
)
def test_passing_failures_are_waited_out(publish, notion, clock, response, least_wait):
    notion.intercept = lambda _, carry_out: response if len(notion.requests) in (1, 4, 5, 9) else carry_out()
    publish({"a.md": "[[b]]", "b.md": "b", "c.md": "c"})
    assert [page.texts for page in notion.pages()] == [["b"], ["b"], ["c"]]
    assert min(clock.waits) >= least_wait


def test_a_write_that_times_out_is_read_back(publish, notion, monkeypatch):
    monkeypatch.setattr("publishers.notion.connection._TIMEOUT_MS", 1000)
    notion.stalls = lambda request: 1.2 if request.method == "POST" else 0
    publish({"a.md": "a"})
    assert (notion.titles(), len(notion.writes)) == (["a"], 2)


def test_a_block_on_requests_is_not_waited_out(publish, notion):
    notion.intercept = lambda *_: error(429, "rate_limited", rate_limit_reason="public_api_request_blocked")
    assert "waiting will not help" in message(publish(NOTES, status=1))
    assert len(notion.requests) == 1


@pytest.mark.parametrize("seconds", ["86400", "1e999"])
def test_a_wait_of_over_an_hour_is_not_begun(publish, notion, seconds):
    notion.intercept = lambda *_: Response(429, {}, {"Retry-After": seconds})
    assert "over an hour" in message(publish({"a.md": "a"}, status=1))


def test_an_outage_ends_the_run_early(publish, notion):
    notion.intercept = lambda request, go: error(500, "internal_server_error") if request.method == "POST" else go()
    assert counts(publish(NOTES, status=1)) == {"failed": 9}
    assert len(notion.writes) == 16


def test_a_server_that_is_gone_is_named(vault):
    with NotionServer() as notion:
        vault.write(NOTES).configure(notion.settings())
    assert f"cannot reach {notion.url}" in message(vault.publish())


@pytest.mark.parametrize("status", [200, 301, 404])
def test_a_web_server_is_not_taken_for_notion_nor_its_404_for_a_deleted_page(publish, notion, status):
    publish({"a.md": "a", "b.md": "b"})
    notion.intercept = lambda *_: Response(status, b"<html>Hello</html>")
    assert "check base_url" in message(publish({"a.md": None}, status=2))
