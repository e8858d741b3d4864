"""A long table is run in parts. It shows what it would show if run whole, and a changed cell costs one part."""

import random

import pytest

from compiler.query import batches, cells, parts
from tests.dialect.reading import header
from tests.importing.documents import png
from tests.notion.conftest import _quick, clock, layout, notion, publish  # noqa: F401
from tests.query.results import results
from tests.query.test_results import NOW, fence
from tests.support.vault import files_in

ROWS = "filters: file.inFolder('things')\nformulas: {twice: size * 2, bold: 'html(\"<b>\" + size)', bad: size.nope}\n"
SORTED = "{order: [file.name, size, friend, formula.twice], sort: [{property: rank, direction: DESC}, tie]}"
VIEWS = {
    "sorted": SORTED,
    "hidden": "{order: [file.name, secret]}",
    "html": "{order: [formula.bold]}",
    "warns": "{order: [formula.bad]}",
    "beside-html": "{order: [size]}, {order: [formula.bold], limit: 1}",
    "summed": "{order: [size], summaries: {size: Sum}}",
}


def thing(number, **changed):
    fields = {"size": number, "rank": number, "tie": 1, "friend": f"'[[t{number + 1}|a | b]]'"} | changed
    return header(*(f"{key}: {value}" for key, value in fields.items()))


THINGS = {f"things/t{number}.md": thing(number) for number in range(12)}


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(parts, "MOST_ROWS_AT_ONCE", 4)
    monkeypatch.setattr(parts, "_ROWS_PER_PART", 3)


def test_parts_show_what_a_whole_run_does_and_an_edit_runs_only_its_own(vault, monkeypatch):
    vault.write({f"{name}.md": fence("base", f"{ROWS}views: [{views}]") for name, views in VIEWS.items()})
    vault.write(THINGS | {"things/t5.md": thing(5, secret="zqsecret"), "a/host.md": "> ![[sorted]]\n>\n> ![[html]]"})
    steps = vault.configure('[content]\nproperties = ["size", "friend"]').build(now=NOW).steps
    assert (steps["query-part"].ran > 8, steps["query-whole"].ran) == (True, 3)
    assert results(vault, "hidden")[0].rows[:2] == [["file name"], ["t0"]]
    assert b"zqsecret" not in b"".join((files_in(vault.site) | files_in(vault.state / "cache")).values())

    for edit, counts in [
        ({"things/t3.md": thing(3) + "Some prose."}, [0, 0, 0]),
        ({"things/t3.md": thing(3, tie=2)}, [1, 0, 0]),  # a sort key that moves no row
        ({"things/t3.md": thing(3, tie=2, friend="me")}, [0, 1, 0]),
        ({"things/t5.md": thing(5)}, [0, 1, 0]),
    ]:
        steps = vault.write(edit).build(now=NOW).steps
        assert [steps[name].ran for name in ("query", "query-part", "query-whole")] == counts, edit
    assert results(vault, "hidden")[0].rows[0] == ["file name", "secret"]

    vault.write({"things/t3.md": thing(3, rank=20), "things/t7.md": header("private: true")}).build(now=NOW)
    assert [row[0] for row in results(vault, "sorted")[0].rows[1:]] == [
        f"t{n}" for n in (3, 11, 10, 9, 8, 6, 5, 4, 2, 1, 0)
    ]
    monkeypatch.setattr(parts, "MOST_ROWS_AT_ONCE", 500)
    assert files_in(vault.site) == vault.clean_build(now=NOW)


def test_a_kept_order_is_that_of_a_whole_sort(vault, monkeypatch):
    monkeypatch.setattr(batches, "_ROWS_PER_INSERTION", 3)
    by_friend = "{type: list, sort: [formula.theirs, {property: tie, direction: DESC}], limit: 9}"
    source = ROWS.replace("twice:", "theirs: friend.asFile().properties.rank, twice:")
    vault.write(THINGS | {"q.md": fence("base", f"{source}views: [{SORTED}, {by_friend}]")})
    vault.configure('[content]\nproperties = ["size", "friend"]').build(now=NOW)
    choose = random.Random(1)
    for _ in range(6):
        for number in choose.sample(range(14), 2):
            note = thing(number, rank=choose.choice([1, 5, "zqrank", "[2, 1]", ""]), tie=choose.randrange(2))
            vault.write({f"things/t{number}.md": choose.choice([note, note, header("private: true")])})
        vault.build(now=NOW)
        with monkeypatch.context() as whole:
            whole.setattr(parts, "MOST_ROWS_AT_ONCE", 500)
            assert files_in(vault.site) == vault.clean_build(now=NOW)
    assert b"zqrank" not in b"".join(files_in(vault.state / "cache").values())


def test_parts_share_the_limits_of_their_query(vault, monkeypatch):
    monkeypatch.setattr(cells, "MAX_ELEMENTS", 140)  # more than any part has, and less than any of these results
    views = {"wide": SORTED, "many": "{}, {}, {}, {}", "lists": "{order: [friend]}"}
    vault.write({f"{name}.md": fence("base", f"{ROWS}views: [{each}]") for name, each in views.items()})
    vault.write({path: thing(1, friend=[1, 2, 3, 4, 5, 6]) for path in THINGS})
    vault.configure('[content]\nproperties = ["size", "friend"]').build(now=NOW)
    assert {results(vault, name)[0].text for name in views} == {"[query not shown]"}


def test_a_formula_and_an_image_in_a_part_get_what_their_page_needs(vault, monkeypatch):
    odd = {"things/t1.md": thing(1, friend="'[$x^2$](https://example.org/)'") + "![[p.png]]", "p.png": png()}
    views = "formulas: {picture: 'image(\"p.png\")'}\nviews: [{order: [friend, formula.picture]}]"
    vault.write(THINGS | odd | {"deep/q.md": fence("base", views)})
    assert vault.configure('[content]\nproperties = ["friend"]').build(now=NOW).steps["query-whole"].ran == 0
    assert ('width="4"' in vault.html("deep/q"), "<math" in vault.html("deep/q")) == (True, True)
    monkeypatch.setattr(parts, "MOST_ROWS_AT_ONCE", 500)
    assert files_in(vault.site) == vault.clean_build(now=NOW)


def test_notion_gets_the_same_table_from_parts(vault, notion, publish, monkeypatch):  # noqa: F811
    vault.configure('[content]\nproperties = ["size", "friend"]', notion.settings("tree"))
    publish(dict(list(THINGS.items())[:6]) | {"q.md": fence("base", f"{ROWS}views: [{SORTED}]")})
    assert "t5" in " ".join(notion.page("q").texts)
    monkeypatch.setattr(parts, "MOST_ROWS_AT_ONCE", 500)
    publish({"q.md": fence("base", f"{ROWS}views: [{SORTED}] ")})
    assert not notion.page_writes
