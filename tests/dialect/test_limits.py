"""Past a limit a page is refused with the reason, and the rest is built. benchmarks/limits.py times the same inputs."""

import pytest

import compiler.markdown.compile
from tests.dialect.oversized import OVERSIZED
from tests.dialect.reading import article, compiled, faults, header

REASONS = {
    "quotes": "nest deeper than 100",
    "lists": "nest deeper than 100",
    "emphasis": "nest deeper than 100",
    "html": "nest deeper than 250",
    "yaml nesting": "nests deeper than 30",
    "file size": "larger than 5 MB",
    "marks": "more than 600,000",
    "cells": "more than 600,000",
    "yaml aliases": "more than 50,000 values",
    "doubling embeds": "more than 2,000 notes",
    "chained embeds": "deeper than 30",
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_past_a_limit(vault, name):
    report = vault.write(OVERSIZED[name]() | {"ok.md": "ok"}).build()
    (problem,) = [problem for problem in report.problems if problem.path == "a.md"]
    assert (problem.code, report.exit_status(), article(vault, "ok").text) == ("over-limit", 1, "ok")
    assert REASONS[name] in problem.message


def test_within_the_limits_no_text_is_lost():
    for text in (">" * 90 + "deep", "".join("  " * n + "- a\n" for n in range(45)) + "deep", "[" * 500 + "deep [a](b)"):
        assert "deep" in compiled(text).body.html


def test_an_unforeseen_error_costs_one_page_and_is_no_wish_to_delete_it(watched, vault, monkeypatch):
    watched.publish({"a.md": "one", "ok.md": "ok"})
    parse = compiler.markdown.compile.parse
    monkeypatch.setattr(
        compiler.markdown.compile, "parse", lambda s, note: parse(s, note) if "ok" in note.body else {}[note.body]
    )
    report = watched.publish({"a.md": header("title: a") + "SECRET", "ok.md": "still ok"})
    assert ("withheld", "a.md", 1) in faults(report) and "SECRET" not in str(report.problems)
    assert (article(vault, "ok").text, (vault.public / "a/index.html").exists()) == ("still ok", True)
