"""What real model services send, beyond the protocol that they claim to speak."""

import re
import time

import pytest

from tests.support.loopback import Response
from tests.support.system import needs_links
from tests.support.vault import codes
from wikic import SettingsError, WikicError


def chat(content):
    return Response(200, {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]})


def summary(vault):
    return re.search(r'name="description" content="([^"]*)', vault.html("apples"))[1].removesuffix(
        " (written by a model)"
    )


@pytest.mark.parametrize(("model", "requests"), [("gpt-5-mini", 3), ("openai/o3", 3), ("my-deployment", 4)])
def test_a_server_that_refuses_max_tokens_gets_the_other_name(notes, models, model, requests):
    refusal = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
    models.intercept = lambda request: "max_tokens" in request.json and Response(400, {"error": {"message": refusal}})
    assert notes(3).configure(models.summary_table(model=model)).build().problems == []
    assert (len(models.requests), models.requests[-1].json["max_completion_tokens"]) == (requests, 1000)


def test_azure_keeps_its_query_and_gets_its_header(notes, models, monkeypatch):
    monkeypatch.setenv("MY_KEY", "k")
    models.intercept = lambda _: chat("Fine.")
    table = models.summary_table(more='api_key_env = "MY_KEY"').replace("/v1", "/openai/deployments/d?api-version=1")
    assert notes(1).configure(table).build().problems == []
    [request] = models.requests
    assert (request.path, request.headers["api-key"]) == ("/openai/deployments/d/chat/completions?api-version=1", "k")


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("<reasoning>Hm.</reasoning>Apples.", "Apples."),
        ("[THINK]Hm.[/THINK]\nApples.", "Apples."),
        ("\n<thought>\nHm.\n</thought> <thinking> So </thinking> Apples.", "Apples."),
        ("Hm, with no opening mark.\n</think>\n\nApples.", "Apples."),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Apples.", "Apples."),
        ("Apples end with the </think> tag.", "Apples end with the &lt;/think&gt; tag."),
        ([{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"type": "text", "text": "Apples."}], "Apples."),
        ("<reasoning>Hm, and never closed.", None),
        pytest.param("Apples. " * 10_000, None, id="80 KB"),
        pytest.param("Apples. " * 250_000, None, id="2 MB"),
    ],
)
def test_only_the_answer_is_published(notes, models, content, shown):
    models.intercept = lambda _: chat(content)
    vault = notes(1).configure(models.summary_table())
    assert codes(vault.build()) == ([] if shown else ["model-failed"])
    assert summary(vault) == shown if shown else summary(vault).startswith("Part 0 about apples")


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (403, {"code": 403, "message": "This model requires moderation. Your input was flagged"}),
        (200, {"code": 400, "message": "Your input was flagged"}),
    ],
)
def test_one_refused_page_costs_only_its_summary_and_the_reason_is_shown(notes, models, status, error):
    models.intercept = lambda request: b"apples" in request.body and Response(status, {"error": error})
    report = notes(3).configure(models.summary_table()).build()
    [problem] = report.problems
    assert (problem.path, "was flagged" in problem.message, report.steps["summary"].ran) == ("apples.md", True, 2)


@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}, "no credit"),
        (200, {"code": 402, "message": "Pay up"}, "no credit"),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "api_key_env"),
    ],
)
def test_a_fault_of_the_account_stops_the_run_whatever_its_status(notes, models, status, error, cause):
    models.intercept = lambda _: Response(status, {"error": error})
    with pytest.raises(SettingsError, match=cause):
        notes(3).configure(models.summary_table()).build()
    assert len(models.requests) == 1


def test_a_wait_that_is_named_in_the_body_is_honoured(notes, models):
    models.intercept = lambda _: Response(429, [{"error": {"details": [{"retryDelay": "3600s"}]}}])
    [problem] = notes(1).configure(models.summary_table()).build().problems
    assert ("no call for 3600 s" in problem.message, len(models.requests)) == (True, 1)


def test_a_reply_that_trickles_in_times_out(notes, models):
    def spaces():
        while True:
            time.sleep(0.02)
            yield b" "

    models.intercept = lambda _: Response(200, spaces(), {"content-length": 10**6})
    [problem] = notes(1).configure(models.summary_table(more="timeout = 0.2\nretries = 0")).build().problems
    assert "summary.timeout" in problem.message


@needs_links
def test_no_call_is_paid_for_if_its_answer_cannot_be_saved(notes, models):
    vault = notes(1).configure(models.summary_table())
    vault.state.mkdir()
    (vault.state / "answers").symlink_to(vault.root / "unmounted/answers")
    with pytest.raises(WikicError, match="answers"):
        vault.build()
    assert models.requests == []
