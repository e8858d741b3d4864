"""What an edit costs a wiki with queries: which of them run again, which models are called, and what Notion is sent."""

from contextlib import closing
from datetime import timedelta

import pytest

from compiler.engine.store import Cache
from compiler.query import tracking
from tests.dialect.reading import header
from tests.notion.conftest import _quick, clock, layout, notion, publish  # noqa: F401
from tests.query.results import results
from tests.query.test_results import NOW, fence
from tests.support.notes import long_note
from tests.support.vault import files_in

SOURCES = {
    "red": fence("dataview", 'TABLE size FROM "things" WHERE colour = "red"'),
    "blue": fence("dataview", 'TABLE size FROM "things" WHERE colour = "blue"'),
    "heavy": fence("dataview", 'LIST FROM "things" WHERE weight > 1'),
    "tasks": fence("dataview", 'TASK FROM "things"'),
    "base": "![[things.base]]",
    "today": "`= date(today)`",
}


def thing(colour, size=1, weight=1, text="Some prose."):
    return header(f"colour: {colour}", f"size: {size}", f"weight: {weight}") + text


@pytest.mark.parametrize("most_single_reads", [500, 1], ids=["by file", "by folder"])
def test_an_edit_runs_only_the_queries_that_read_it(vault, monkeypatch, most_single_reads):
    monkeypatch.setattr(tracking, "_MOST_SINGLE_READS", most_single_reads)
    base = "filters: file.hasTag('x')\nviews: [{type: table}]"
    vault.write({f"{name}.md": source for name, source in SOURCES.items()} | {"Templates/things.base": base})
    vault.write(
        {
            "things/a.md": thing("red"),
            "things/b.md": thing("blue"),
            ".obsidian/templates.json": '{"folder": "Templates"}',
        }
    )
    assert vault.configure('[content]\nproperties = ["size"]').build(now=NOW).steps["query"].ran == 6

    for edit, hours, count in [
        ({"things/a.md": thing("red", text="Other prose, with a link to [[blue]].")}, 1, 0),
        ({"red.md": f"A [[blue|link]] above the query.\n\n{SOURCES['red']}"}, 2, 0),
        ({"things/a.md": thing("red", size=2)}, 2, 1),
        ({"things/a.md": thing("red", size=2, weight=2)}, 2, 1),
        ({"things/a.md": thing("green", size=2, weight=2)}, 2, 1),
        ({"things/b.md": thing("blue", text="- [ ] A task")}, 2, 1),
        ({"Templates/things.base": base.replace("table", "list")}, 2, 1),
        ({}, 24, 1),
    ]:
        now = NOW + timedelta(hours=hours)
        assert vault.write(edit).build(now=now).steps["query"].ran == count, edit
    assert results(vault, "heavy")[0].items == ["a"]
    assert files_in(vault.site) == vault.clean_build(now=now)

    vault.write({"things/a.md": header("private: true", "size: zqsize") + "- [ ] zqtask"}).build(now=now)
    assert results(vault, "heavy")[0].items == []


def test_a_search_runs_again_only_for_pages_with_its_words(vault):
    fillers = {f"{number}.md": "Filler." for number in range(94)}  # the second new page brings more search shards
    vault.write(fillers | {"found.md": fence("query", "quince")}).build()
    for edit, count, items in [
        ({"a.md": "Filler."}, 0, []),
        ({"b.md": "Filler."}, 1, []),
        ({"b.md": "Quince."}, 1, ["b"]),
        ({"d.md": "Filler."}, 0, ["b"]),
        ({"b.md": None, "c.md": header("permalink: b") + "Quince."}, 1, ["c"]),
    ]:
        assert vault.write(edit).build().steps["query"].ran == count, edit
        assert results(vault, "found")[0].items == items, edit
    assert files_in(vault.site) == vault.clean_build()


def test_a_changed_row_calls_no_model_and_a_withdrawn_one_leaves_the_cache(vault, models):
    vault.write({"red.md": long_note("apples") + SOURCES["red"], "things/a.md": thing("red")})
    vault.configure('[content]\nproperties = ["size"]', models.summary_table(), models.embedding_table()).build()
    models.requests.clear()
    vault.write({"things/a.md": thing("red", size="zqsize")}).build()
    assert results(vault, "red")[0].rows[1] == ["a", "zqsize"]
    assert not any("apples" in str(request.json) for request in models.requests)
    vault.write({"things/a.md": None}).build()
    assert b"zqsize" not in b"".join(files_in(vault.state / "cache").values())


def test_a_withdrawn_page_with_a_query_is_no_longer_named_as_a_reader(vault):
    vault.write({"zqhost.md": SOURCES["red"], "blue.md": SOURCES["blue"], "things/a.md": thing("red")}).build()
    vault.write({"zqhost.md": None}).build()
    with closing(Cache(vault.state / "cache")) as cache:
        readers = cache.namespace("query-fields.parts/readers")
        rows = b"".join(map(readers.get, readers.keys()))
    assert (b"blue.md" in rows, b"zqhost" in rows) == (True, False)


def test_a_formula_gives_each_row_its_own_value_and_reads_only_the_branch_that_it_takes(vault):
    formulas = """{sum: 'if(size == 1, 10, 20) + weight', lazy: 'if(size > 0, 1, rank)', same: 'colour + ""'}"""
    base = f"filters: size\nformulas: {formulas}\nviews: [{{order: [formula.sum, formula.lazy, formula.same]}}]"
    notes = {"a.md": thing("true"), "b.md": thing(1, weight=2), "c.md": thing("red\nrank: 1", size=2)}
    vault.write(notes | {"d.md": thing("true"), "q.md": fence("base", base)})
    vault.configure('[content]\nproperties = ["size", "weight", "colour"]').build()
    rows = [["11", "1", "true"], ["12", "1", "1"], ["21", "1", "red"], ["11", "1", "true"]]
    assert results(vault, "q")[0].rows[1:] == rows


def test_a_wiki_without_queries_reads_no_facts(vault):
    steps = vault.write({"a.md": thing("red", text="key:: value\n\n- [ ] task")}).build().steps
    assert {(step.ran, step.skipped) for name, step in steps.items() if name.startswith("query")} == {(0, 0)}


def test_facts_are_read_only_of_the_files_that_a_query_asks_about(vault):
    def facts_read(edit):
        steps = vault.write(edit).build().steps
        return [steps[f"query-{kind}"].ran for kind in ("items", "fields", "targets")]

    others = {f"other{number}.md": thing("red", text="- [ ] elsewhere") for number in range(6)}
    queries = {"tasks.md": SOURCES["tasks"], "mood.md": "`= [[things/a]].mood`"}
    assert facts_read(others | queries | {"things/a.md": "Prose."}) == [1, 1, 0]
    assert facts_read({"other1.md": "- [ ] changed"}) == [0, 0, 0]
    assert facts_read({"things/a.md": None}) == [0, 0, 0]
    assert facts_read({"things/a.md": "mood:: calm\n\n- [ ] back", "things/b.md": "- [ ] new"}) == [2, 2, 0]
    assert (results(vault, "tasks")[0].items, results(vault, "mood")[0].text) == (["back", "new"], "calm")
    assert facts_read({"links.md": fence("dataview", "LIST FROM [[b]]")}) == [0, 0, 11]
    assert not any(step.ran for step in vault.build().steps.values())
    assert files_in(vault.site) == vault.clean_build()


def test_in_notion_a_changed_cell_is_one_write_and_a_private_row_always_goes(vault, notion, publish):  # noqa: F811
    things = {f"things/{name}.md": thing("red", text=f"mood:: calm {name}\n\nmood:: dry") for name in "abc"}
    query = fence("dataview", 'TABLE mood FROM "things"') + "It is `= [[b]].file.link`."
    publish(things | {"q.md": query})
    page = notion.page("q")
    assert (page.texts[-1], "• calm b\n• dry" in page.texts[-3]) == ("It is b.", True)

    publish({"things/b.md": things["things/b.md"].replace("calm", "wild")})
    assert len(notion.page_writes) == 2  # one is to the note's own page
    assert "wild b" in " ".join(page.texts)

    notion.person_edits(page.block("It is b."), "mine")
    publish({"things/c.md": header("draft: true"), "q.md": query.replace("It is", "It was")}, status=1)
    assert ("calm c" in " ".join(page.texts), "mine" in page.texts) == (False, True)


@pytest.mark.parametrize("layout", ["database"])
def test_all_properties_are_columns_until_the_setting_lists_fewer(vault, notion, publish, layout):  # noqa: F811
    vault.configure('[content]\nproperties = "all"', notion.settings(layout))
    publish({"a.md": header("colour: crimson", "status: heavy", "draft: false")})
    assert ("crimson" in vault.html("a"), "draft" in vault.html("a")) == (True, False)
    assert "heavy" in repr(notion.snapshot())
    vault.configure('[content]\nproperties = ["colour"]', notion.settings(layout))
    publish()
    assert ("crimson" in repr(notion.snapshot()), "heavy" in repr(notion.snapshot())) == (True, False)
