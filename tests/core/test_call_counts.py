"""What each kind of change costs in model calls."""

import shutil

import pytest

from tests.support.loopback import Response
from tests.support.notes import long_note, paragraph
from tests.support.vault import Vault, files_in, git

TOPICS = ("apples", "bridges", "comets")
ALL_SUMMARIES, ALL_CHUNKS = 3, 18
APPLES = long_note("apples")


@pytest.fixture
def built(vault, models):
    vault.write({f"{topic}.md": long_note(topic) for topic in TOPICS})
    vault.configure(models.summary_table(), models.embedding_table()).build()
    assert models.take_counts() == (ALL_SUMMARIES, ALL_CHUNKS)
    return vault


def override_template(vault):
    (vault.root / "templates").mkdir()
    (vault.root / "templates/page.html").write_text("<article>changed</article>")


def editing(old, new):
    return lambda vault: vault.write({"apples.md": APPLES.replace(old, new, 1)})


FREE_CHANGES = {
    "none": lambda vault: None,
    "touch": lambda vault: (vault.content / "apples.md").touch(),
    "cache deleted": lambda vault: shutil.rmtree(vault.state / "cache"),
    "CRLF": lambda vault: vault.write({"apples.md": APPLES.replace("\n", "\r\n")}),
    "BOM": lambda vault: vault.write({"apples.md": "\ufeff" + APPLES}),
    "trailing space": editing("habits.\n", "habits. \n"),
    "tag in the header": lambda vault: vault.write({"apples.md": "---\ntags: [fruit]\n---\n" + APPLES}),
    "tag in the text": editing("habits.\n", "habits. #fruit\n"),
    "tag on its own line": lambda vault: vault.write({"apples.md": APPLES + "#fruit\n"}),
    "comment among words": editing("explains how", "explains %% why? %% how"),
    "comment as a block": editing("## Apples 1", "<!--\nnot yet\n\n-->\n\n## Apples 1"),
    "template": override_template,
    "rename": lambda vault: vault.move("apples.md", "pears.md"),
    "move": lambda vault: vault.move("apples.md", "fruit/apples.md"),
    "copy": lambda vault: vault.write({"copy.md": APPLES}),
    "delete": lambda vault: vault.write({"apples.md": None}),
}


@pytest.mark.parametrize("change", FREE_CHANGES)
def test_change_is_free(built, models, change):
    FREE_CHANGES[change](built)
    assert built.build().exit_status() == 0
    assert models.take_counts() == (0, 0)


def test_fresh_clone_is_free(built, models, tmp_path):
    built.commit()
    built.build()
    git(tmp_path, "clone", built.root, "clone")
    clone = Vault(tmp_path / "clone")
    assert not (clone.state / "cache").exists()
    clone.build()
    assert models.take_counts() == (0, 0)
    assert files_in(clone.site) == files_in(built.site)


@pytest.mark.parametrize("new", ["has since changed its habits.\n", f"changed its habits.\n\n{paragraph('seeds')}\n"])
def test_paragraph_costs_its_own_chunk_and_its_revert_nothing(built, models, new):
    before = files_in(built.site)
    editing("changed its habits.\n", new)(built)
    report = built.build()
    assert models.take_counts() == (1, 1)
    assert (report.steps["summary"].ran, report.steps["summary"].skipped, report.steps["embedding"].ran) == (1, 2, 1)
    built.write({"apples.md": APPLES}).build()
    assert models.take_counts() == (0, 0)
    assert files_in(built.site) == before


@pytest.mark.parametrize("setting", [{"model": "chat-2"}, {"more": 'prompt = "Be brief."'}])
def test_other_prompt_or_model_buys_summaries_only(built, models, setting):
    built.configure(models.summary_table(**setting), models.embedding_table()).build()
    assert models.take_counts() == (ALL_SUMMARIES, 0)


def test_other_embedding_model_buys_vectors_only(built, models):
    built.configure(models.summary_table(), models.embedding_table("embed-2")).build()
    assert models.take_counts() == (0, ALL_CHUNKS)


def test_only_the_failed_call_is_made_again(vault, models):
    vault.write({f"{topic}.md": long_note(topic) for topic in TOPICS})
    vault.configure(models.summary_table(more="retries = 0"), models.embedding_table())
    models.intercept = lambda request: b"bridges" in request.body and "chat" in request.path and Response(500, {})
    assert vault.build().exit_status() == 1
    models.take_counts()
    models.intercept = lambda request: None
    assert vault.build().exit_status() == 0
    assert "bridges" in models.chats[0]
    assert models.take_counts() == (1, 0)


def test_force_buys_everything_and_the_new_answers_stay(built, models):
    models.reply = lambda *_: "Zebras, a later answer that sorts last."
    built.build(force=True)
    assert models.take_counts() == (ALL_SUMMARIES, ALL_CHUNKS)
    assert "Zebras" in built.html("apples")
    assert files_in(built.site) == built.clean_build()
    assert models.take_counts() == (0, 0)


def test_force_step_buys_that_step_only(built, models):
    built.build(force_steps=["summary"])
    assert models.take_counts() == (ALL_SUMMARIES, 0)


def test_a_renamed_note_is_not_parsed_again(vault):
    vault.write({"a.md": "---\ntags: t\n---\n[[nowhere]] $\\frac{$", "b.md": "B"}).build()
    vault.move("a.md", "f/c.md")
    report = vault.build()
    assert (report.steps["header"].ran, report.steps["compile"].ran) == (0, 0)
    assert (files_in(vault.site), report.problems) == (vault.clean_build(), vault.clean_problems)
    assert {problem.path for problem in report.problems} == {"f/c.md"}
