"""Keys, protocols, retries and limits: what happens between a question and its stored answer."""

import threading
import time
from contextlib import suppress
from email.utils import formatdate

import httpx
import pytest

from tests.models.rehearsing import rehearsed
from tests.support.loopback import Response
from tests.support.notes import long_note, paragraph
from tests.support.vault import WEBSITE, codes, files_in
from wikic import SettingsError

KEY = "sk-very-secret"
KEYED = 'api_key_env = "MY_KEY"'
BOTH_PROTOCOLS = pytest.mark.parametrize("provider", ["openai", "anthropic"])


def stored_answers(vault):
    return sum(len(file.read_text().splitlines()) - 1 for file in vault.state.glob("answers/*.jsonl"))


@pytest.mark.parametrize(
    ("provider", "route", "headers"),
    [
        ("openai", "/v1/chat/completions", {"authorization": f"Bearer {KEY}", "x-api-key": None}),
        ("anthropic", "/v1/messages", {"authorization": None, "x-api-key": KEY, "anthropic-version": "2023-06-01"}),
    ],
)
@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/"])
def test_protocol(notes, models, monkeypatch, provider, route, headers, ending):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    models.reply = lambda *_: "All about\n apples."
    vault = notes(1).configure(models.summary_table(provider, more=KEYED).replace("/v1", ending))
    assert vault.build().tokens == {"input": 10, "output": 3}
    [request] = models.requests
    assert (request.path, request.json["model"], request.json["max_tokens"]) == (route, "chat-1", 1000)
    assert {name: request.headers[name] for name in headers} == headers
    assert 'content="All about apples. (written by a model)"' in vault.html("apples")


def test_key_is_needed_only_when_a_call_is_due(notes, models, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    vault = notes(1).configure(models.summary_table(more=KEYED), models.embedding_table(more=KEYED), WEBSITE)
    vault.build()
    monkeypatch.delenv("MY_KEY")
    assert vault.build().exit_status() == 0
    with pytest.raises(SettingsError, match="MY_KEY holds no key"):
        notes(2).publish()
    assert not vault.public.exists()


@BOTH_PROTOCOLS
def test_usual_key_goes_to_no_other_host(notes, models, monkeypatch, provider):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    notes(1).configure(models.summary_table(provider), models.embedding_table()).build()
    assert len(models.requests) == 2
    assert not any(KEY in str(request.headers) for request in models.requests)


@BOTH_PROTOCOLS
def test_own_host_takes_the_usual_key(notes, monkeypatch, provider):
    sent = []

    def stand_in_for_the_network(_client, request, **_):
        sent.append(request)
        return httpx.Response(401, request=request)

    monkeypatch.setattr(httpx.Client, "send", stand_in_for_the_network)
    variable = f"{provider.upper()}_API_KEY"
    vault = notes(1).configure(f'[summary]\nprovider = "{provider}"\nmodel = "m"')
    with pytest.raises(SettingsError, match=f"{variable} holds no key"):
        vault.build()
    monkeypatch.setenv(variable, KEY)
    with pytest.raises(SettingsError, match=f"check the key in {variable}"):
        vault.build()
    [request] = sent
    assert str(request.url).startswith(f"https://api.{provider}.com/v1/")
    assert any(KEY in value for value in request.headers.values())


@pytest.mark.parametrize("typed", [KEY, "gsk_" + "aB3" * 12])
def test_key_typed_as_the_variable_is_not_repeated(notes, models, typed):
    with pytest.raises(SettingsError, match="not the key itself") as raised:
        notes(1).configure(models.summary_table(more=f'api_key_env = "{typed}"')).build()
    assert typed not in str(raised.value)


@pytest.mark.parametrize(
    ("status", "said", "cure"),
    [
        (401, f"Incorrect key: {KEY}", "check the key in MY_KEY"),
        (404, "model_not_found", "check summary.model"),
        (400, "The model `chat-1` does not exist", "check summary.model"),
        (429, "insufficient_quota", "no credit"),
    ],
)
def test_fault_that_every_call_would_meet_stops_at_once(notes, models, monkeypatch, status, said, cure):
    monkeypatch.setenv("MY_KEY", KEY)
    models.intercept = lambda _: Response(status, {"error": {"message": said}})
    vault = notes(8).configure(models.summary_table(more=KEYED), WEBSITE)
    with pytest.raises(SettingsError, match=cure) as raised:
        vault.publish()
    assert KEY not in str(raised.value)
    assert len(models.requests) == 1
    assert not vault.public.exists()


def test_calls_under_way_are_saved_when_another_stops_the_run(notes, models):
    def intercept(request):
        if b"bridges" in request.body:
            return Response(402, {})
        return time.sleep(0.1)

    models.intercept = intercept
    vault = notes(5).configure(models.summary_table())
    with pytest.raises(SettingsError):
        vault.build()
    assert stored_answers(vault) == 4


@pytest.mark.parametrize("header", [lambda: "0.7", lambda: formatdate(time.time() + 1.8, usegmt=True)])
def test_retry_after_is_honoured(notes, models, header):
    times = []
    models.intercept = lambda _: (
        times.append(time.monotonic()) or (len(times) == 1 and Response(429, {}, {"retry-after": header()}))
    )
    assert notes(1).configure(models.summary_table()).build().exit_status() == 0
    assert times[1] - times[0] >= 0.7


def test_pause_of_hours_is_neither_waited_for_nor_ignored(notes, models):
    models.intercept = lambda _: Response(429, {}, {"retry-after": "7200"})
    assert notes(8).configure(models.summary_table()).build().exit_status() == 1
    assert len(models.requests) == 1


@pytest.mark.parametrize(("status", "requests"), [(500, 3), (529, 3), (400, 1)])
def test_only_a_passing_fault_is_tried_again(notes, models, status, requests):
    models.intercept = lambda _: Response(status, {"error": "file not found"}, {"retry-after": "0"})
    assert codes(notes(1).configure(models.summary_table(more="retries = 2")).build()) == ["model-failed"]
    assert len(models.requests) == requests


def test_time_out(notes, models):
    released = threading.Event()
    models.intercept = lambda _: released.wait(30) and None
    [problem] = notes(1).configure(models.summary_table(more="timeout = 0.1\nretries = 0")).build().problems
    released.set()
    assert (problem.path, "summary.timeout" in problem.message) == ("apples.md", True)


def test_concurrency_is_used_and_bounded(notes, models):
    three_at_once, under_way, peaks = threading.Barrier(3, timeout=20), [], []

    def intercept(request):
        under_way.append(request)
        peaks.append(len(under_way))
        if len(peaks) > 1:
            three_at_once.wait()
        under_way.remove(request)

    models.intercept = intercept
    assert notes(10).configure(models.summary_table(more="concurrency = 3")).build().exit_status() == 0
    assert max(peaks) == 3


def test_killed_run_keeps_each_answer_that_arrived(notes, models):
    vault = notes(6).configure(models.summary_table(more="concurrency = 1"))
    models.intercept = lambda _: process.kill() if len(models.chats) == 4 else None
    with vault.start("build") as process:
        process.communicate()
    assert stored_answers(vault) == 3
    models.take_counts()
    vault.build()
    assert models.take_counts() == (3, 0)


def test_five_failures_in_a_row_end_the_calls_but_starve_no_page(notes, models):
    models.intercept = lambda _: Response(400, {})
    vault = notes(12).configure(models.summary_table())
    report = vault.build()
    assert (len(models.requests), report.steps["summary"].failed, report.exit_status()) == (5, 12, 1)
    hopeless = list(models.chats)
    models.intercept = lambda request: request.json["messages"][-1]["content"] in hopeless and Response(400, {})
    assert vault.build().steps["summary"].ran == 7


def test_one_rejected_chunk_does_not_cost_its_batch(notes, models):
    models.intercept = lambda request: b"Part 1 about comets" in request.body and Response(400, {})
    report = notes(6).configure(models.embedding_table()).build()
    assert (report.steps["embedding"].ran, [problem.path for problem in report.problems]) == (11, ["comets.md"])


@pytest.mark.parametrize("data", [[], [{"embedding": []}] * 2, [{"embedding": [0, 0]}] * 2, [{"embedding": "x"}] * 2])
def test_unusable_vectors_are_not_stored(notes, models, data):
    models.intercept = lambda _: Response(200, {"data": data})
    vault = notes(1).configure(models.embedding_table())
    assert (codes(vault.build()), stored_answers(vault)) == (["model-failed"], 0)


def test_failed_page_shows_its_opening(notes, models):
    models.reply = lambda *_: "The live summary."
    vault = notes(1).configure(models.summary_table(), WEBSITE)
    vault.publish()
    models.intercept = lambda _: Response(400, {})
    report = notes(2).write({"apples.md": long_note("apples", 1) + paragraph("pips")}).publish()
    assert (report.exit_status(), report.destinations["website"]["deleted"]) == (1, 0)
    assert 'content="Part 0 about apples' in (vault.public / "apples/index.html").read_text()
    assert 'content="Part 0 about bridges' in (vault.public / "bridges/index.html").read_text()


@pytest.mark.parametrize("hiding", ["%% {} %%", "> [!private]\n> {}", "Nothing."])
def test_a_live_summary_does_not_outlast_the_text_that_it_was_made_from(vault, models, hiding):
    models.reply = lambda *_: "About the SECRET."
    vault.configure(models.summary_table(), WEBSITE).write({"a.md": long_note("apples") + "\n\nA SECRET."}).publish()
    models.intercept = lambda _: Response(400, {})
    report = vault.write({"a.md": long_note("apples") + "\n\n" + hiding.format("A SECRET.")}).publish()
    assert codes(report) == ["model-failed"]
    assert not any(b"SECRET" in data for data in files_in(vault.public).values())


def test_max_calls_keeps_what_was_bought(notes, models):
    vault = notes(5).configure(models.summary_table(more="max_calls = 2"))
    reports = [vault.build() for _ in range(3)]
    assert [(report.steps["summary"].ran, codes(report)) for report in reports] == [
        (2, ["max-calls"]),
        (2, ["max-calls"]),
        (1, []),
    ]
    assert "3 left" in reports[0].problems[0].message
    assert models.take_counts() == (5, 0)


def test_max_calls_of_zero_needs_no_key(notes, models):
    assert codes(notes(1).configure(models.summary_table(more=f"max_calls = 0\n{KEYED}")).build()) == ["max-calls"]


@pytest.mark.parametrize(("status", "said"), [(400, "answered 400"), (401, "set summary.api_key_env")])
def test_failure_is_remembered_until_its_question_is_gone(notes, models, status, said):
    models.intercept = lambda _: Response(status, {})
    vault = notes(1).configure(models.summary_table())
    with suppress(SettingsError):
        vault.build()
    [problem] = rehearsed(vault, lambda wiki: wiki.model_steps.past_failures())
    assert said in problem.message
    vault.write({"apples.md": "Short now."})
    assert rehearsed(vault, lambda wiki: wiki.model_steps.past_failures()) == []
