"""Against a real LLM server that speaks both chat protocols and embeds, such as llama.cpp's. See docs/models.md."""

import os

import pytest

import wikic

URL = os.environ.get("WIKIC_TEST_MODEL_SERVER")
pytestmark = pytest.mark.skipif(not URL, reason="WIKIC_TEST_MODEL_SERVER names no server")

NOTES = {
    "bread.md": "To bake bread, mix flour, water, salt and yeast. Knead the dough, let it rise for two hours, "
    "and bake it in a hot oven for forty minutes.",
    "pizza.md": "Pizza dough is flour, water and yeast. Let the dough rise overnight, stretch it thin, add tomato "
    "and cheese, and bake it in a very hot oven.",
}


def table(name, provider="openai"):
    model = os.environ.get("WIKIC_TEST_MODEL", "default")
    return f'[{name}]\nprovider = "{provider}"\nmodel = "{model}"\nbase_url = "{URL}"\ntimeout = 600\n'


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_summary(vault, provider):
    report = vault.write({"bread.md": NOTES["bread.md"]}).configure(table("summary", provider)).build()
    assert (report.problems, report.steps["summary"].ran) == ([], 1)
    assert report.tokens["input"] > 0 < report.tokens["output"]
    assert vault.build().steps["summary"].ran == 0


def test_concept_pages(vault):
    report = vault.write(NOTES).configure(table("summary"), "[concepts]\nmin_pages = 1").build()
    assert report.problems == []
    assert report.steps["concept-pages"].ran == report.pages - len(NOTES) > 0


def test_embedding(vault):
    report = vault.write(NOTES).configure(table("embedding")).build()
    assert (report.problems, report.steps["embedding"].ran) == ([], 2)
    assert 'href="../pizza/"' in vault.html("bread")


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_an_answer_is_streamed(vault, provider):
    question, pieces = "How long does bread bake in the oven?", []
    with wikic.open(vault.write(NOTES).configure(table("summary", provider)).root) as project:
        answer = project.ask(question, on_text=pieces.append)
        assert answer.answered and "".join(pieces) == answer.answer != ""
        assert project.ask(question) == answer
