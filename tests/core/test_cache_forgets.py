"""Once a page has turned private or is deleted, no file in state/ has more of it than its path."""

import os

import pytest

import wikic
from compiler.models.vectors import blend, pack
from tests.notion.server import TOKEN, NotionServer
from tests.support.loopback import Response
from tests.support.model_server import word_vector
from tests.support.notes import paragraph
from tests.support.vault import WEBSITE, files_in

# Each word with "zq" in it is secret. The search index has such words in lower case, and the rest as they are typed.
HEADER = """title: Zqtitle
tags: [zqtag/zqinner, common]
aliases: [Zqalias]
permalink: plan
owner: Zqowner
"""
BODY = f"""# Zqheading

The zqword goes with zqconcept and [[n1|zqlabel]], [[Zqmissing]], [[n2#Zqanchor]] and #zqinline. ^zqblock

{paragraph("zqtopic")}

![[zqpicture.png]] [out](https://example.org/zqaddress)
"""
STEPS = """import wikic

@wikic.step(version="1")
def teaser(page):
    return page.ask(f"Tease: {page.text}") + page.title
"""
WITHDRAWN = {"private": f"---\n{HEADER}private: true\n---\n{BODY}", "deleted": None}


def reply(instructions, text):
    if "key concepts" in instructions:
        return "zqconcept" if "zqconcept" in text else "nothing"
    return "About zqsummary." if "zq" in text.lower() else "About nature."


def traces_in(vault):
    """Return what surrounds each secret that a file in state/cache has."""
    found = set()
    for name, data in files_in(vault.state / "cache").items():
        for word in (
            b"zq" + start for start in b"tit tag inn ali own hea wor con lab mis anc inl blo top pic add sum".split()
        ):
            if (at := data.lower().find(word)) >= 0:
                found.add((name, data[max(0, at - 60) : at + 30]))
    return found


@pytest.fixture
def wiki(vault, models, monkeypatch):
    """Enough notes for the large groups, which are stored in a way of their own."""
    monkeypatch.setenv("WIKIC_WORKERS", "1")
    models.reply = reply
    vault.write({f"n{number}.md": f"Note {number}. #common" for number in range(52)})
    vault.write(
        {"p.md": f"---\n{HEADER}---\n{BODY}", "q.md": f"Of zqconcept.\n\n{paragraph('q')}", "host.md": "![[p]]"}
    )
    (vault.root / "steps.py").write_text(STEPS)
    vault.plain = ('[content]\nproperties = ["owner"]\n', WEBSITE)
    vault.models = (models.summary_table(more="retries = 0"), models.embedding_table(), "[concepts]\n")
    return vault.configure(*vault.plain, *vault.models, '[steps]\nmodules = ["steps.py"]')


@pytest.mark.parametrize("how", WITHDRAWN)
def test_nothing_of_a_withdrawn_page_is_left(wiki, models, how):
    wiki.build()
    wiki.write({"p.md": wiki.read("p.md").replace("zqtag/", "zqtag2/").replace("Zqalias", "Zqalias2")}).build()
    text = wiki.read("q.md").split("\n\n")
    vector = blend([pack(word_vector(part)) for part in text], map(len, text))
    assert len(traces_in(wiki)) == 17
    assert vector in files_in(wiki.state)["cache/cache.sqlite"]

    wiki.write({"p.md": WITHDRAWN[how], "q.md": None}).build()
    assert traces_in(wiki) == set()
    assert vector not in files_in(wiki.state)["cache/cache.sqlite"]
    report = wiki.build()
    assert ([step for step, tally in report.steps.items() if tally.ran], report.written) == ([], 0)
    assert files_in(wiki.site) == wiki.clean_build()


def test_steps_that_do_not_run_forget_the_page_and_keep_the_others(wiki, models, monkeypatch):
    monkeypatch.setenv("NOTION_TOKEN", TOKEN)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    wiki.write({f"n{number}.md": None for number in range(4, 52)})
    with NotionServer() as notion:
        everything = (wiki.root / "wikic.toml").read_text(), notion.settings()
        wiki.configure(*everything).publish()
        wiki.write({"p.md": WITHDRAWN["private"], "q.md": None}).configure(*wiki.plain).build()
        assert traces_in(wiki) == set()

        report = wiki.configure(*everything).publish()
        assert (report.exit_status(), traces_in(wiki)) == (0, set())
        assert report.steps["notion-tree"].skipped == 4
        assert "zq" not in repr(notion.snapshot()).lower()
    assert files_in(wiki.site) == wiki.clean_build()


def test_a_complaint_that_quotes_the_page_goes_with_it(wiki, models):
    models.intercept = lambda request: Response(400, request.body[-200:]) if b"zqword" in request.body else None
    wiki.write({"p.md": f"{paragraph('plans')} The zqword.", "q.md": None}).build()
    wiki.write({"p.md": None}).build()
    assert traces_in(wiki) == set()


def test_a_build_that_fails_leaves_nothing_either(wiki, models):
    wiki.build()
    models.intercept = lambda _: Response(401, {})
    with pytest.raises(wikic.SettingsError):
        wiki.write({"p.md": None, "q.md": paragraph("other things")}).build()
    assert traces_in(wiki) == set()


def test_the_build_after_an_interrupted_one_finishes_the_job(wiki, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    wiki.build()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("compiler.engine.store.SavedCache.rewrite", interrupt)
        wiki.write({"p.md": None, "q.md": None}).build()
    wiki.write({"n1.md": "Edited."}).build()
    assert traces_in(wiki) == set()


@pytest.mark.parametrize("text", ["Nothing more.", f"Nothing more.\n\n%%\n{BODY}\n%%"], ids=["deleted", "comment"])
def test_text_that_is_cut_from_a_public_page_goes_too(wiki, text):
    wiki.write({"q.md": None}).publish()
    wiki.write({"p.md": text}).publish()
    cache = files_in(wiki.state)["cache/cache.sqlite"].lower()
    assert [word for word in (b"zqword", b"zqtopic", b"zqsummary", b"zqmissing", b"zqlabel") if word in cache] == []
    assert wiki.run("gc").returncode == 0
    assert traces_in(wiki) == set()
    report = wiki.build()
    assert ([step for step, tally in report.steps.items() if tally.ran], report.written) == ([], 0)
