"""`wikic ask` answers from the public pages, in one call that it never makes twice."""

import json
import os
import re
import threading

import pytest
from click.testing import CliRunner

import wikic
from tests.support.loopback import Response
from tests.support.system import needs_terminal
from tests.support.vault import files_in, git
from wikic.cli import wikic as command_line

QUESTION = "How long does the sourdough rise?"
NOTES = {
    "Bread.md": "---\nsalary: SECRET sourdough\n---\n## Rising\n\nLet the sourdough rise as long as this:\n\n"
    "- four hours in summer %% SECRET sourdough %%\n\n> [!private]\n> SECRET sourdough",
    "Pizza.md": "Sourdough for pizza must rise overnight. ![[draft]]",
    "Bees.md": "Bees keep their hive warm in winter.",
    "Tides.md": "The moon pulls the sea twice a day.",
    "draft.md": "---\ndraft: true\n---\nSECRET: how long does the sourdough rise",
    "internal/SECRET.md": "SECRET: how long does the sourdough rise",
    "quiet.md": "---\nunlisted: true\n---\nSECRET: how long does the sourdough rise",
}
CONTENT = '[content]\nexclude = ["internal/"]'


@pytest.fixture
def project(vault, models):
    with wikic.open(vault.write(NOTES).configure(CONTENT, models.summary_table()).root) as opened:
        yield opened


def run(vault, *arguments):
    return CliRunner().invoke(command_line, ["-C", str(vault.root), "ask", *arguments], catch_exceptions=False)


def streamed(provider, pieces, ends=True, before_end=lambda: None):
    """The pieces as either protocol streams them, after reasoning that the server has told apart."""
    if provider == "openai":
        deltas = [{"reasoning_content": "SECRET"}, *({"content": piece} for piece in pieces)]
        events = [{"choices": [{"delta": delta}]} for delta in deltas]
        last = {"choices": [{"delta": {}, "finish_reason": "stop"}]}
    else:
        deltas = [{"type": "thinking_delta", "thinking": "SECRET"}, *({"text": piece} for piece in pieces)]
        events = [{"type": "content_block_delta", "delta": delta} for delta in deltas]
        last = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
    lines = [f"event: x\r\ndata: {json.dumps(each, ensure_ascii=False)}\r\n\r\n".encode() for each in [*events, last]]

    def body():
        yield from lines[:-1]
        before_end()
        yield from lines[-1:] if ends else ()

    length = sum(map(len, lines if ends else lines[:-1]))
    return Response(200, body(), {"content-type": "text/event-stream", "content-length": length})


def test_an_answer_cites_whole_passages_of_several_pages_and_nothing_private_is_sent(vault, models, project):
    models.reply = lambda *_: "Overnight [2]. Four hours [1, 7]. So say [9] all [0], `a[0]` [1-2]."
    answer = json.loads(run(vault, QUESTION, "--json").stdout)
    assert answer["answered"] and answer["answer"] == "Overnight [1]. Four hours [2]. So say all, `a[0]` [2][1]."
    assert [(each["path"], each["section"], each["url"]) for each in answer["citations"]] == [
        ("Pizza.md", "", "pizza/"),
        ("Bread.md", "Rising", "bread/#rising"),
    ]
    [prompt] = models.chats
    assert "[1] Bread › Rising\nLet the sourdough rise as long as this:\nfour hours in summer" in prompt
    assert "secret" not in repr([answer, models.requests]).lower() and "Bees" not in prompt
    assert run(vault, QUESTION).stdout.endswith("\n\n[1] Pizza.md: Pizza\n[2] Bread.md: Bread › Rising\n")


@pytest.mark.parametrize("embeds", [False, True])
def test_a_question_costs_one_call_or_none_and_leaves_nothing_readable(vault, models, project, embeds):
    vault.configure(CONTENT, models.summary_table(), models.embedding_table() * embeds).build()
    vault.commit()
    models.take_counts()
    declined = project.ask("What is the boiling point of liquid nitrogen in winter?")
    assert (declined.answered, declined.citations, models.take_counts()[0]) == (False, [], 0)

    first = project.ask(QUESTION)
    assert (QUESTION in models.chunks) == embeds and models.take_counts()[0] == 1
    assert git(vault.root, "status", "--porcelain") == ""
    state = files_in(vault.state)
    assert not re.search(f"nitrogen|How long|{first.answer}", repr(state))

    vault.write({"Bread.md": NOTES["Bread.md"].replace("SECRET", "HIDDEN"), "Ants.md": "Ants dig."}).build()
    models.take_counts()
    assert project.ask(f" {QUESTION}\n").answer == first.answer and models.take_counts() == (0, 0)
    vault.write({"Pizza.md": "Sourdough for pizza must rise for a day."})
    assert project.ask(QUESTION).answer != first.answer and models.take_counts() == (1, 0)

    project.gc(answers=True)
    assert project.ask(QUESTION).answered and models.take_counts()[0] == 1


def test_without_a_chat_model_the_passages_are_printed(vault, models, project):
    for table in ("", models.summary_table(more="max_calls = 0")):
        vault.configure(CONTENT, table)
        assert "[1] Bread.md: Bread › Rising\n    Let the sourdough rise" in run(vault, QUESTION).stdout
    assert "No page seems to answer" in run(vault, "Who built the pyramids?").stdout
    assert [run(vault, text).exit_code for text in (" ", "long " * 500)] == [2, 2]
    assert not models.requests


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_only_the_answer_is_streamed_however_the_reply_is_cut(vault, models, project, provider):
    vault.configure(CONTENT, models.summary_table(provider))
    reply = "Four\x1b\x07 hours [2] [17], or\u2028more【1】 if a < b [99]."
    reasonings = ["", f"<think>SECRET [1] {'x' * 300}</think>\n", "SECRET</think>", "Okay, SECRET [1]. So</think>"]
    for number, reasoning in enumerate(reasonings):
        models.intercept, pieces = lambda _, text=reasoning + reply: streamed(provider, text), []
        answer = project.ask(QUESTION + "?" * number, on_text=pieces.append)
        assert "".join(pieces) == answer.answer == "Four hours [1], or\u2028more[2] if a < b."
        assert len(pieces) > 5 and models.requests[-1].json["stream"]

    models.intercept = lambda _: streamed(provider, ["Four hours [1]"], ends=False)
    with pytest.raises(wikic.WikicError, match="did not finish"):
        project.ask("Sourdough rise?", on_text=pieces.append)
    models.intercept, models.reply, pieces = lambda _: None, lambda *_: "From a server that cannot stream.", []
    assert project.ask("Sourdough rise?", on_text=pieces.append).answer == "".join(pieces) == models.reply()


@needs_terminal
def test_a_terminal_shows_the_answer_before_it_ends(vault, models, project):
    seen, screen = threading.Event(), b""
    waited = []
    models.intercept = lambda _: streamed("openai", ["Four hours [1]", "."], True, lambda: waited.append(seen.wait(30)))
    ours, theirs = os.openpty()
    with vault.start("ask", QUESTION, stdout=theirs) as process, open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        while b"Rising" not in screen:
            screen += terminal.read(1000)
            if b"hours [1]" in screen:
                seen.set()
        process.communicate()
    assert waited == [True] and screen.startswith(b"Four hours [1].\r\n\r\n[1] Bread.md")


def test_a_saved_answer_is_a_labelled_draft_whose_text_stays_text(vault, models, project):
    hostile = ["![[draft]] #tag `=this.salary` <b>x</b> $a$ %% y", "---", "key:: value", "[1](//a.example) [1]: z"]
    models.reply = lambda *_: "\n".join(hostile)
    question = f'{QUESTION} %% "a/b"'
    saved = project.ask(question, save=True).saved
    assert saved == project.ask(question, save=True).saved == "answers/How long does the sourdough rise a b.md"
    assert vault.configure(CONTENT).build().pages == 5

    vault.write({saved: vault.read(saved).replace("draft: true\n", "")})
    address = "answers/how-long-does-the-sourdough-rise-a-b"
    assert [problem for problem in vault.build().problems if problem.path == saved] == []
    article = vault.article(address)
    assert "A model wrote this answer" in article and "A model wrote this" in (vault.site / "llms.txt").read_text()
    assert all(f"<p>{line.replace('<', '&lt;').replace('>', '&gt;')}</p>" in article for line in hostile)
    assert re.findall(r'href="([^#"][^"]*)"', article) == ["../../bread/#rising"]
