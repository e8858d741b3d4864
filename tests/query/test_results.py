"""What queries show on the site and in the Markdown copies, in one wiki that is built once."""

import json
import re
from datetime import UTC, datetime
from random import Random

import pytest

from tests.dialect.reading import PNG, backlinks, faults, header
from tests.query.results import results
from tests.site.browsing import hosted
from tests.site.conftest import browser, visit  # noqa: F401
from tests.support.vault import Vault

NOW = datetime(2025, 3, 12, 9, 30, tzinfo=UTC)
SHELF = """\
filters: file.inFolder("books")
views:
  - {type: table, name: All, order: [file.name, rating], summaries: {rating: Sum}}
  - {type: cards, name: Covers, order: [file.name, author], image: cover, cardSize: 120}
  - {type: list, name: Mine, order: [file.name, rating], filters: author == this}
  - {type: map, name: By author, order: [file.name], groupBy: {property: author, direction: ASC}}
"""
DATAVIEW = {
    'TABLE author, rating AS "*Stars*", read FROM "books" SORT rating DESC': [
        ["File", "author", "Stars", "read"],
        ["Emma", "Austen", "10", "March 01, 2025"],
        ["Dune", "Herbert", "9", "February 27, 2025"],
    ],
    "TABLE WITHOUT ID mood, code, genres FROM #sf": [["mood", "code", "genres"], ["vast | dry", "007", "sand war"]],
    'LIST WHERE code = "007" AND finished = true': ["Dune"],
    'LIST rows.file.link FROM "books" GROUP BY rating > 9': ["false: Dune", "true: Emma"],
    "LIST FROM [[Austen]]": ["bases", "Emma"],
    'LIST WITHOUT ID file.outlinks FROM "books/Dune"': ["Herbert her novel"],
    "TASK WHERE due AND due < date(today)": ["Return it 📅 2025-03-10 ⏫ by bike"],
}
SEARCHES = {
    "spice": ["Dune"],
    "spice OR manners": ["Dune", "Emma"],
    "path:books -spice": ["Emma"],
    'tag:#sf "spice must"': ["Dune"],
    "[rating:10] OR (file:aus)": ["Austen", "Emma"],
    "task-todo:return": ["Dune"],
    "task:(return buy) OR line:(chores bike) OR section:(spice bike) OR match-case:RETURN": [],
    "section:(chores bike) line:(return -buy) match-case:Return": ["Dune"],
}
TASKS = {
    "not done": ["Return", "Review"],
    "done this week": ["Buy"],
    "due before today\npriority is above medium": ["Return"],
    "due in two weeks\ntags include #blog": ["Review"],
    "(no due date) OR (NOT (path includes dune))\nsort by description reverse": ["Review", "Buy"],
    "(due in 2025-W11) XOR \\\n  (description regex matches /^(re|b)/i)\nshort form": ["Review", "Buy"],
    "due last monday {{! a remark }}\nis not blocked\ngroup by function task.id": ["Return"],
    "heading includes chores\nhide backlink\nlimit 1": ["Return"],
}


def fence(language, source):
    return f"```{language}\n{source}\n```\n\n"


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    dune = (
        'author: "[[Herbert]]"',
        "rating: 9",
        "read: 2025-02-27",
        'code: "007"',
        "finished: true",
        "genres: [sand, war]",
    )
    emma = ('author: "[[Austen]]"', "rating: 10", "read: 2025-03-01", 'cover: "[[emma.png]]"')
    chores = "## Chores\n\n- [ ] Return it 📅 2025-03-10 ⏫\n  - by bike\n- [x] Buy it ✅ 2025-03-11\n"
    files = {
        ".obsidian/templates.json": '{"folder": "Templates"}',
        "Templates/Shelf.base": SHELF,
        "Top.base": "views: [{type: table, name: Top, filters: rating > 9}]",
        "books/Dune.md": header(*dune)
        + f"The spice must flow, unlike [[Emma|her novel]]. #sf\n\nmood:: *vast* | dry\n\n{chores}",
        "books/Emma.md": header(*emma) + "Of manners.\n\n- [ ] Review it #blog [due:: 2025-03-26]",
        "emma.png": PNG,
        "Austen.md": "![[Shelf.base#Mine]]",
        "bases.md": "![[Shelf.base]]\n\n![[Austen]]\n\n[[Top.base]]\n\n"
        + fence("base", "filters: rating == 9\nviews: [{type: table}]"),
        "dataview.md": "".join(fence("dataview", source) for source in DATAVIEW),
        "calendar.md": fence("dataview", 'CALENDAR read FROM "books"'),
        "searches.md": "".join(fence("query", source) for source in SEARCHES),
        "tasks.md": "".join(fence("tasks", source) for source in TASKS),
        "inline.md": "# On `= this.file.name`\n\n| a |\n|-|\n| `= [[Dune]].mood` |\n\n"
        "It is `= date(today)`, not `=SUM(A1)`.",
        "odd.md": fence(
            "dataview",
            'TABLE WITHOUT ID "</table><td><b onclick=x>bold<script>x</script>" AS a, "%% open" AS b, "![[Emma]]" AS c,'
            ' elink("javascript:x", "run") AS d, "$x^2$" AS e, "- one" AS f FROM #sf',
        ),
        "bad.md": "Before.\n\n"
        + fence("dataview", "TABLE (")
        + fence("tasks", "filter by function true")
        + fence("query", "/x+/")
        + fence("base", "views: [")
        + "![[Shelf.base#Gone]]\n\n`$= dv.current()`\n\nAfter.",
    }
    vault = Vault(tmp_path_factory.mktemp("queries")).write(files).configure('[content]\nproperties = "all"')
    vault.report = vault.build(now=NOW)
    return vault


def test_dataview_reads_typed_front_matter_inline_fields_links_and_tasks(wiki):
    shown = [each.rows or each.items for each in results(wiki, "dataview", "dataview")]
    assert dict(zip(DATAVIEW, shown, strict=True)) == DATAVIEW


def test_a_search_lists_its_pages(wiki):
    assert dict(zip(SEARCHES, (each.items for each in results(wiki, "searches")), strict=True)) == SEARCHES


def test_a_tasks_fence_filters_and_sorts(wiki):
    found = results(wiki, "tasks")
    assert dict(zip(TASKS, ([item.split()[0] for item in each.items] for each in found), strict=True)) == TASKS
    assert [link.text for link in found[1].all("a")] == ["Dune"]
    assert found[-1].all("a") == []


def test_a_tasks_fence_follows_the_settings_of_the_plugin(vault):
    settings = {
        "globalFilter": "#task",
        "removeGlobalFilter": True,
        "globalQuery": "description does not include old",
        "presets": {"free": "preset open\nis not blocked", "open": "not done\nhide backlink"},
        "statusSettings": {"customStatuses": [{"symbol": "i", "name": "Idea", "type": "NON_TASK"}]},
    }
    tasks = "- [ ] #task sow 🆔 a\n- [ ] #task reap ⛔ a\n- [ ] #task old\n- [i] #task idea\n- [ ] salt\n\n"
    file = ".obsidian/plugins/obsidian-tasks-plugin/data.json"
    vault.write({"q.md": tasks + fence("tasks", "preset free"), file: json.dumps(settings)}).build()
    assert results(vault, "q")[0].items == ["sow 🆔 a"]
    vault.write({file: json.dumps(settings | {"globalQuery": ""})}).build()
    assert results(vault, "q")[0].items == ["sow 🆔 a", "old"]


def test_a_folder_may_be_named_from_the_top_of_a_vault_that_holds_the_content_folder(vault):
    (vault.root / ".obsidian").mkdir()
    sources = ['LIST FROM "content/books"', 'LIST FROM "content/books/a" WHERE n = 1', 'LIST FROM "content" WHERE n']
    base = "{filters: 'file.inFolder(\"content/books\")', views: [{type: list}]}"
    queries = "".join(fence("dataview", source) for source in sources) + fence("base", base)
    vault.write({"books/a.md": "n:: 1", "q.md": queries}).build()
    assert [each.items for each in results(vault, "q")] == [["a"]] * 4


def test_a_base_shows_a_markdown_link_and_gives_tags_with_their_sign(vault):
    base = """formulas: {kind: 'file.tags.filter(value.startsWith("#kind/")).join("").replace("#kind/", "")'}
filters: file.tags.contains("kind/book")
views: [{type: table, order: [formula.kind, description]}]"""
    note = header('description: "[Source](https://example.org/a)"') + "#old #kind/book"
    vault.write({"a.md": note, "q.md": fence("base", base)}).build()
    assert results(vault, "q")[0].rows[1] == ["book", "Source"]


def test_a_heading_with_a_query_is_no_title(wiki):
    assert "<title>inline ·" in wiki.html("inline")


def test_a_calendar_is_a_grid_for_each_month(wiki):
    february, march = results(wiki, "calendar")[0].all("table")
    assert february.rows[-1] == ["24", "25", "26", "27 Dune", "28", "", ""]
    assert march.rows[:2] == ["Mon Tue Wed Thu Fri Sat Sun".split(), ["", "", "", "", "", "1 Emma", "2"]]


def test_the_views_of_a_base_are_tabs(wiki):
    table, cards, _, groups = results(wiki, "bases")[0].all("section")
    assert table.rows[1:] == [["Dune", "9"], ["Emma", "10"], ["", "Sum: 19"]]
    assert cards.items == ["Dune author Herbert", "Emma author Austen"]
    assert [image.attributes["src"].rpartition("/")[2] for image in cards.all("img")] == ["emma.png"]
    assert [line.text for line in groups.all("p")] == ["By author", "author: Austen", "author: Herbert"]


def test_this_is_the_embedded_note_and_a_linked_base_is_a_page(wiki):
    _, embedded, fenced = results(wiki, "bases", "base")
    assert (embedded.items, fenced.rows[1:]) == (["Emma, 10"], [["Dune"]])
    assert results(wiki, "top-base")[0].rows[1:] == [["Emma"]]
    assert not [file for file in wiki.site.rglob("*") if "shelf" in file.name.lower() or file.suffix == ".base"]


def test_the_markdown_copy_has_the_results(wiki):
    assert (
        "| [Emma](../books/emma/index.md) | [Austen](../austen/index.md) | 10 |"
        in (wiki.site / "dataview/index.md").read_text()
    )
    copy = (wiki.site / "inline/index.md").read_text()
    assert "| *vast* \\| dry |\n\nIt is March 12, 2025, not `=SUM(A1)`." in copy
    assert [each.text for each in results(wiki, "inline", "inline")] == ["inline", "vast | dry", "March 12, 2025"]


def test_a_cell_cannot_run_a_script_hide_its_neighbours_or_embed_a_note(wiki):
    (result,) = results(wiki, "odd")
    assert result.rows[1] == ["bold", "", "Emma", "run", "x2", "- one"]
    assert not any(word in wiki.article("odd") for word in ("onclick", "script", "manners"))


def test_a_result_makes_no_backlink(wiki):
    assert backlinks(wiki, "books/emma") == ["books/dune/"]


def test_a_query_that_cannot_run_costs_only_itself(wiki):
    assert [fault for fault in faults(wiki.report) if fault[1] != "books/Dune.md"] == [
        *(("bad-query", "bad.md", line) for line in (3, 7, 11, 15, 19)),
        ("unsupported", "bad.md", 21),
        ("unsupported", "tasks.md", 30),  # for `group by function`
    ]
    assert [each.text for each in results(wiki, "bad")] == ["[query not shown]"] * 5
    assert wiki.article("bad").endswith("<p>After.</p>")


def test_a_click_sorts_a_table_by_its_values(wiki, visit):  # noqa: F811
    with hosted(wiki.site) as url:
        table = visit(url).open("dataview/").locator("[data-query] table").first
        for column, first in [("read", "Dune"), ("read", "Emma"), ("Stars", "Dune")]:
            table.get_by_role("button", name=column).click()
            assert table.locator("td").first.text_content() == first


def test_no_scrambled_search_or_task_filter_makes_wikic_fail(vault):
    random = Random(16)
    sources = [("query", source) for source in SEARCHES] + [("tasks", source) for source in TASKS]
    pieces = [piece for _, source in sources for piece in re.findall(r"\w+ ?|\W", source)] + [
        "(" * 300,
        "999 years ago",
    ]
    fences = []
    for language, source in sources * 25:
        place = random.randrange(len(source))
        fences.append(fence(language, source[:place] + random.choice(pieces) + source[place + random.randrange(3) :]))
    report = vault.write({"q.md": "".join(fences), "a.md": "- [ ] spice 📅 2025-02-30 #blog"}).build()
    assert len(results(vault, "q")) == len(fences)
    assert [problem for problem in report.problems if "wikic failed" in problem.message] == []
