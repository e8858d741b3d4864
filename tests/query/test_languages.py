"""What Dataview's queries and the views of a base mean, and where they stop."""

import pytest

from compiler.query import limits
from compiler.query.bases import display as bases_display
from compiler.query.bases.base import read_base
from compiler.query.bases.run import run_view
from compiler.query.dataview.display import to_text
from compiler.query.dataview.run import run_inline, run_query
from compiler.query.limits import LimitError
from compiler.query.values import Image, Link, ParseError, QueryError
from tests.query.memory_wiki import library

DUNE, EMMA, OTHER_EMMA = "books/Dune.md", "books/Emma 10.md", "books/Emma 9.md"


def dataview(source, wiki=None):
    return run_query(source, wiki or library(), "Ann.md")


def view(text):
    return run_view(read_base(text), 0, library(), "Ann.md")


def formula(source):
    text = f"formulas:\n  f: |-\n    {source}\nviews:\n- order: [formula.f]\n  filters: file.name == 'Dune'"
    result = view(text)
    return (
        bases_display.to_text(result.content.groups[0].rows[0].cells[0]) if not result.warnings else result.warnings[0]
    )


def paths(result):
    return [row.path for group in result.content.groups for row in group.rows]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("1 + 2 * 3 - 8 / 4", "5"),
        ("true or false and false", "false"),
        ('[3 = "3", null < 0, "a" < "A", "n10" < "n2"]', "false, true, true, true"),
        ("[-17 % 5, round(-2.5), 3 / 0, round(1.005, 2)]", "-2, -2, Infinity, 1"),
        ('"x" + null + [[Ann]]', "x\\-[[Ann|Ann]]"),
        ("(date(2020-01-30) - date(2020-01-01)).days", "31"),
        ("date(2020-01-31) + dur(1 month)", "February 29, 2020"),
        ("[date(sow), date(eom), dur(100 min)]", "January 04, 2027, 11:59 PM - January 31, 2027, 1 hour, 40 minutes"),
        ('dateformat(date("210313", "yyMMdd"), "cccc d MMM, kkkk-\'W\'WW YYYY")', "Saturday 13 Mar, 2021-W10 YYYY"),
        (
            '[length("😀"), upper(["a", null]), contains(["abc"], "b"), econtains(["abc"], "b")]',
            "2, [A, \\-], true, false",
        ),
        (r'regexreplace("ab 12", "(?<=\s)(\d)(?<n>\d)", "$<n>$1$$")', "ab 21$"),
        (r'[split("a1b", "(\d)"), regexmatch("a|b", "ax"), containsword("a cat!", "CAT")]', "[a, 1, b], true, true"),
        ("map(sort([2, 3, 1], (x) => 0 - x), (x) => {n: x}).n", "3, 2, 1"),
        ("[[Dune]].page-count + [[Dune]].rating", "421"),
        ("[[Dune]].file.tags", "#book/novel, #book"),
        ("[ [[Emma 10]].mood, [[Emma 10]].time, [[Emma 10]].with.file.name ]", "calm, 1 hour, 30 minutes, [Ann, \\-]"),
        ("[[Dune]].file.tasks.fullyCompleted + [[Dune]].file.tasks.due", "false, false, January 10, 2027, \\-"),
    ],
)
def test_a_dataview_expression(source, expected):
    assert to_text(run_inline(source, library(), "Ann.md").content) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('FROM "books" WHERE rating = 7', [EMMA]),
        ("FROM #BOOK and -#book/novel", [EMMA]),
        ("FROM [[]] // those that link here\nSORT rating", [EMMA, DUNE]),
        ('FROM outgoing([[Dune]]) or "books/Emma 9"', ["Ann.md", OTHER_EMMA]),
        ('FROM "books" SORT rating DESC LIMIT 2', [OTHER_EMMA, DUNE]),
        ('FROM "books" LIMIT 2 SORT rating', [EMMA, DUNE]),
        ("WHERE rating - 8 < 0", [EMMA]),
        ('WHERE author = this.file.link and (mood = "calm" or page-count)', [DUNE, EMMA]),
        ('WHERE contains(genres, ["no such genre"]) LIMIT 1', ["Ann.md"]),
        ('WHERE contains(secret, " ") SORT secret', [EMMA, DUNE]),
    ],
)
def test_the_rows_of_a_dataview_query(source, expected):
    assert [link.path for (link,) in dataview(f"LIST {source}").content.items] == expected


def test_flatten_and_group():
    table = dataview("TABLE length(rows), sum(rows.rating) AS Sum FLATTEN genres WHERE genres GROUP BY author").content
    assert table == (["author", "length(rows)", "Sum"], [[Link("Ann.md", written="Ann"), 3, 25]])


def test_a_task_brings_its_children_and_is_not_repeated():
    [group] = dataview("TASK GROUP BY file.name").content.groups
    [task] = group.content.tasks
    assert (group.key, group.size, task.status, task.children[0].children[0].text) == ("Dune", 2, "x", "lend")


def test_an_equality_filter_reads_only_the_pages_that_the_index_names():
    wiki = library()
    dataview('TABLE rating FROM "books" WHERE mood = "calm" SORT rating', wiki)
    assert wiki.read == {EMMA}


@pytest.mark.parametrize(
    "column", ["secret", 'row["sec" + "ret"]', "file.frontmatter.secret", "author.secret", "lower(this.secret) - 1"]
)
def test_a_column_that_wants_a_private_key_is_left_out(column):
    result = dataview(f"TABLE {column}, page-count")
    assert (result.content.headers, result.hidden_keys, result.shown_keys - {"author"}) == (
        ["File", "page-count"],
        {"secret"},
        {"Page Count"},
    )


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("TABLE a,\nFROM #x", ParseError, "expected a value or a field at `FROM #x`"),
        ("LIST WHERE (a == 1)", ParseError, "expected a value or a field at `= 1)`"),
        ("LIST WHERE length(a", ParseError, "expected `)` at its end"),
        ("LIST WHERE nothing and nosuch(1)", QueryError, "there is no function `nosuch`"),
        ("LIST lower(5)", QueryError, "`lower` cannot be given number"),
        ("LIST " + "(" * 41 + "1" + ")" * 41, LimitError, "nests deeper"),
        ('LIST "ab" * 999999999', LimitError, "longer than 1,000,000"),
        ("LIST [(f) => [f][0](f)][0]((f) => [f][0](f))", LimitError, "levels deep"),
        ('LIST regextest("(a+)+b", "a" * 50)', LimitError, "steps"),
        ('LIST reduce(split("a" * 35, ""), (all, x) => [all, all])', LimitError, "steps"),
        ("LIST" + ' FLATTEN split("a" * 400, "") AS x' * 3, LimitError, "steps"),
    ],
)
def test_a_query_that_cannot_run_says_why(source, error, message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 20_000)
    with pytest.raises(error) as raised:
        dataview(source)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('if(rating > 8 && !missing, "good", 1 / missing) + -2', "good-2"),
        (
            '(read + "1M" - "2h").format("ddd, MMMM Do YYYY [at] h:mm a, [week] w")',
            "Tue, March 31st 2026 at 10:00 pm, week 14",
        ),
        ("[(today() - read).days, read.relative(), duration('45s')]", "309, 10 months ago, a minute"),
        ("genres.map(value.title() + index).reduce(acc + value, '')", "Sf0Epic1"),
        (r"'a b'.replace(/(\w) (\w)/, '$2 $1').split(' ').sort()", "a, b"),
        (
            "[author == this, author.contains(link('Ann')), file.hasLink(this), author.asFile().name]",
            "true, true, true, Ann",
        ),
        ("[file.hasTag('#Book'), file.tags.contains('#book/novel'), file.inFolder('book')]", "true, true, false"),
        (
            "[missing.isEmpty(), !missing.contains(1), missing < 1, note['Page Count'] == '412']",
            "true, true, false, true",
        ),
        ("[[1, 2, 6].mean(), (2.345).toFixed(1), file.embeds[0].endsWith('png')]", "3, 2.3, true"),
        ("formula.f", "the formula `f` depends on itself"),
        ("2 * duration('1h')", "`number * duration` cannot be computed"),
    ],
)
def test_a_formula(source, expected):
    assert formula(source) == expected


def test_a_view_filters_sorts_groups_and_sums():
    result = view(
        """
filters:
  not: [file.ext == "png", "file == this"]
properties: {note.rating: {displayName: Stars}}
summaries: {twice: "values.length * 2"}
views:
  - type: cards
    order: [file.name, secret, rating]
    sort: [{property: rating, direction: ASC}]
    groupBy: {property: author, direction: DESC}
    summaries: {rating: Average, file.name: twice}
    image: note.cover
"""
    )
    by_ann, others = result.content.groups
    assert (result.content.headers, result.hidden_keys) == (["file name", "Stars"], {"secret"})
    assert (paths(result), others.key) == ([EMMA, DUNE, OTHER_EMMA], None)
    assert by_ann.summaries == {0: ("twice", 4), 1: ("Average", 8)}
    assert [row.image for row in by_ann.rows] == ["#fa0", Image(Link("dune.png", written="dune.png"))]


def test_a_base_without_views_lists_every_file_by_name():
    assert paths(view("")) == ["Ann.md", DUNE, "dune.png", OTHER_EMMA, EMMA]


def test_a_formula_that_a_filter_has_read_is_still_not_shown():
    result = view(
        "formulas: {f: secret}\nfilters: formula.f\nviews: [{order: [formula.f], groupBy: formula.f, limit: 1}]"
    )
    assert (paths(result), result.content.columns, result.content.grouped_by) == (["Ann.md"], [], None)


def test_a_filter_that_does_not_parse_matches_nothing_even_under_not():
    result = view("filters: {not: ['1.round()']}")
    assert (paths(result), len(result.warnings)) == ([], 1)
