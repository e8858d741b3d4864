"""What is summarized, in how many calls, and which replies are good enough to publish."""

import pytest

from tests.models.rehearsing import due
from tests.support.loopback import Response
from tests.support.notes import long_note, paragraph
from tests.support.vault import codes

BOOK = long_note("whales", 80)


def openai(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return "openai", {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": None}}


def anthropic(text, stop_reason):
    return "anthropic", {"content": [{"type": "text", "text": text}], "stop_reason": stop_reason}


def test_no_call_for_a_page_that_needs_no_summary(vault, models):
    described = f"---\ndescription: My own words.\n---\n{long_note('apples')}"
    vault.write({"empty.md": "", "short.md": "# Short\n\nOne line.", "described.md": described})
    vault.write({"small.md": paragraph("figs")}).configure(models.summary_table()).build()
    assert models.chats == [paragraph("figs")]
    assert 'content="My own words."' in vault.html("described")
    assert 'content="One line."' in vault.html("short")


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        openai("BAD and then", "length"),
        openai("BAD", "content_filter"),
        openai("BAD", "error"),
        openai(None, refusal="BAD"),
        openai("I'm sorry, but I can't help with BAD."),
        openai("<think>BAD, let me see"),
        openai("Here is the BAD summary:"),
        openai('```json\n{"summary": "BAD'),
        openai(" \n"),
        anthropic("BAD and then", "max_tokens"),
        anthropic("BAD", "refusal"),
        ("openai", {"choices": []}),
        ("openai", b"<html>BAD</html>"),
        ("anthropic", {"content": "BAD"}),
    ],
)
def test_bad_reply_is_neither_published_nor_stored(notes, models, provider, body):
    models.intercept = lambda _: Response(200, body)
    vault = notes(1).configure(models.summary_table(provider))
    assert codes(vault.build()) == ["model-failed"]
    assert "BAD" not in vault.html("apples")
    models.intercept = lambda _: None
    assert vault.build().steps["summary"].ran == 1


def test_tokens_of_a_bad_reply_are_counted(notes, models):
    models.intercept = lambda _: Response(200, openai("And then", "length")[1])
    assert notes(1).configure(models.summary_table()).build().tokens == {"input": 7, "output": 0}


def test_reply_stays_text_and_loses_its_reasoning(notes, models):
    models.reply = lambda *_: (
        '<think>Hmm.</think>\nHere is a summary:\n"><script>x()</script>\0 {{ 7 * 7 }} [[bridges]]'
    )
    vault = notes(1).configure(models.summary_table())
    assert vault.build().problems == []
    assert "&lt;script&gt;x()&lt;/script&gt; {{ 7 * 7 }} [[bridges]]" in vault.html("apples")
    assert not any(text in vault.html("apples") for text in ("Hmm.", "Here is", "<script>x()"))


@pytest.mark.parametrize("book", [BOOK, BOOK.replace("## ", "")], ids=["sections", "paragraphs"])
def test_edit_of_a_long_page_pays_for_its_part_and_the_merge(vault, models, book):
    vault.write({"book.md": book}).configure(models.summary_table())
    foreseen = due(vault)["summary"]
    vault.build()
    assert all(paragraph("whales", number) in "".join(models.chats) for number in range(160))
    assert max(map(len, models.chats)) <= 8000
    assert foreseen.calls == models.take_counts()[0] > 4
    assert len(book) / 4 < foreseen.tokens < len(book) / 3
    for number in range(0, 160, 23):
        old = paragraph("whales", number)
        vault.write({"book.md": book.replace(old, f"{old} It grew.")})
        assert due(vault)["summary"].calls == 2
        vault.build()
        assert models.take_counts() == (2, 0)
    assert due(vault)["summary"].calls == 0


def test_merge_waits_for_every_part(vault, models):
    models.intercept = lambda request: b"Part 77 " in request.body and Response(400, {})
    assert codes(vault.write({"book.md": BOOK}).configure(models.summary_table()).build()) == ["model-failed"]
    assert not any("Summary" in text for text in models.chats)
    models.intercept = lambda _: None
    models.take_counts()
    vault.build()
    assert models.take_counts() == (2, 0)


def test_model_that_shortens_nothing_still_comes_to_an_end(vault, models):
    models.reply = lambda _, text: text
    vault.write({"book.md": long_note("whales", 500)}).configure(models.summary_table())
    assert vault.build().problems == []
    assert max(map(len, models.chats)) <= 8000
