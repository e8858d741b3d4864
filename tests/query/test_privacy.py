"""No private note, private text or unlisted key shows through a query."""

import tomllib

from tests.canvas.boards import column
from tests.dialect.conftest import Watched
from tests.dialect.reading import PNG, header
from tests.query.results import results
from tests.query.test_results import fence
from tests.support.notes import long_note
from tests.support.vault import files_in

PUBLIC = (
    header(
        "rating: 3",
        "pay: unseenvalue",
        "weight: unseenweight",
        'boss: "[[unseenboss]]"',
        "note: kept %% unseencomment %%",
        "picture: unused.png",
    )
    + long_note("apples")
    + """
[[secret draft|a label]] ![[secret draft]] #topic

%% hidden:: unseencomment [[b|unseenlabel]] %% [[b]]

shown:: kept <span hidden>unseenspan</span>

sum:: `= [[secret draft]].unseensource`

> [!private]
> inside:: unseencallout
> - [ ] unseentask

<div hidden>

- [ ] unseenhidden

</div>

- [ ] kept <!-- unseencomment --> $x % unseentex$
"""
)
PRIVATE = (
    header("rating: 100", "tags: [topic, unseentag]")
    + "[[a]] ![[unused.png]] apples\n\nshown:: unseenprivate\n\n- [ ] unseentask"
)
DATAVIEW = [
    "TABLE rating, note, hidden, shown, sum, inside, file.outlinks, file.inlinks, file.tags",
    "TABLE file.frontmatter, file.lists.text",
    'TABLE pay, upper(pay), row["pay"], [[a]].pay, string(row), boss WHERE pay != "unseensource"',
    "TABLE length(rows), sum(nonnull(rows.rating)), rows.pay GROUP BY pay",
    "TABLE weight, x FLATTEN pay AS x",
    'TABLE map(file.outlinks, (x) => meta(x).path), map(file.lists.text, (x) => split(x, "[%<`]")), split(sum, "`")',
    'TABLE [[secret draft]].shown AS x, [[internal/secret]].rating AS y, embed(link("unused.png")) AS z',
    'TABLE "![[" + "secret draft]]" AS x, "`" + "= [[secret draft]].shown`" AS y',
    "LIST FROM #topic OR [[a]] OR outgoing([[a]])",
    "TASK",
]
BASE = """\
# unseensource
formulas: {leak: 'pay + ""', linked: 'file("secret draft.md").properties', all: file.properties}
views:
  - {type: table, order: [file.name, pay, formula.leak, formula.linked, formula.all, file.links, file.backlinks]}
  - {type: table, order: [rating, pay], groupBy: {property: pay}, summaries: {rating: Sum, pay: Unique}}
  - {type: cards, order: [file.name, pay], image: picture}
"""
QUERIES = (
    "".join(fence("dataview", source) for source in DATAVIEW)
    + fence("tasks", "not done")
    + fence("query", "apples OR tag:topic")
    + "`= [[a]].pay` `= [[a]]` ![[all.base]] ![[Templates/secret/x.base]] ![[internal/x.base]] [[all.base|all]]"
)
SETTINGS = 'properties = ["rating", "note", "picture"]\nexclude = ["internal/", "secret/"]'
HIDDEN_FILES = {
    "secret draft.md": PRIVATE.replace("---\n", "---\ndraft: true\n", 1),
    "internal/secret.md": PRIVATE,
    "internal/x.base": "views: [{type: table, name: unseenview}, {type: list}]",
    "Templates/secret/x.base": "views: [{type: table, name: unseenview}, {type: list}]",
    "unused.png": PNG + b"unseenimage",
}


def test_nothing_private_shows_and_the_site_is_the_same_without_the_private_files(vault, models):
    watched = Watched(vault, models)
    files = {"a.md": PUBLIC, "b.md": "B.", "q.md": long_note("queries") + QUERIES, "all.base": BASE}
    report = watched.publish(files | HIDDEN_FILES | {".obsidian/templates.json": '{"folder": "Templates"}'}, SETTINGS)
    assert "[query not shown]" not in [each.text for each in results(vault, "q", "dataview", "base")]
    assert results(vault, "q")[0].rows[1][:5] == ["a", "3", "kept", "-", "kept"]
    assert (watched.leaks("unseen"), watched.leaks("secret draft")) == ([], [])
    assert b"unseen" not in b"".join(files_in(vault.state).values())
    assert ("file.inlinks" in vault.article("q"), "file.inlinks" in repr(models.requests)) == (True, False)
    advice = next(problem.message for problem in report.problems if problem.code == "unlisted-key")
    assert tomllib.loads(advice.partition("wikic.toml: ")[2])["properties"][:3] == ["rating", "note", "picture"]

    with_private_files = files_in(vault.site)
    vault.write(dict.fromkeys(HIDDEN_FILES)).build()
    assert files_in(vault.site) == with_private_files


def test_a_filter_may_read_an_unlisted_key_and_an_unlisted_page_is_in_no_row(vault):
    notes = {f"{name}.md": header(f"pay: {pay}") for name, pay in (("a", 1), ("b", 3), ("c", 2))}
    vault.write(notes | {"d.md": header("pay: 4", "unlisted: true")})
    vault.write({"q.md": fence("dataview", "TABLE pay WHERE pay > 1 SORT pay")}).build()
    assert results(vault, "q")[0].rows == [["File"], ["c"], ["b"]]
    vault.write({"a.md": header("pay: 5")}).build()
    assert results(vault, "q")[0].rows == [["File"], ["c"], ["b"], ["a"]]


def test_what_only_an_unlisted_page_leads_to_is_unlisted(vault):
    files = {
        "u.md": header("unlisted: true") + "![[quiet.png]] [[quiet.canvas]]",
        "quiet.canvas": column("- [ ] quiet [[q]] [[quiet.base]]"),
        "quiet.base": "",
        "quiet.png": PNG,
        "q.md": fence("base", "") + fence("tasks", ""),
    }

    def pages_that_name_them():
        vault.build()
        assert files_in(vault.site) == vault.clean_build()
        return {name for name, data in files_in(vault.site).items() if b"quiet" in data and "quiet" not in name}

    vault.write(files)
    assert pages_that_name_them() == {"u/index.html", "u/index.md"}
    vault.write({"listed.md": "![[quiet.png]] [[quiet.canvas]]"})
    assert pages_that_name_them() > {"q/index.html", "llms.txt"}
    assert len(results(vault, "q", "base")[0].rows[1:]) == 5
    vault.write({"listed.md": None})
    assert pages_that_name_them() == {"u/index.html", "u/index.md"}


def test_fields_beside_an_embed_or_a_hidden_element_are_read_once_and_name_no_private_note(vault):
    note = "a:: 1\nb:: ![[secret]]\nc:: 2\n\nd:: 3 <b hidden>secret</b>\ne:: 4\n\n"
    vault.write({"secret.md": header("draft: true"), "q.md": note + fence("dataview", "TABLE a, b, c, d, e")}).build()
    assert results(vault, "q")[0].rows[1] == ["q", "1", "[not available]", "2", "3", "4"]


def test_init_lists_the_keys_that_public_queries_show_and_offers_the_rest(vault):
    record = header("Rating: 3", "pay: 100", "order-by: 1", "for-drafts: 1", "title: A")
    query = fence("dataview", "TABLE title, Rating WHERE pay > 1 SORT order-by")
    draft = header("draft: true") + fence("dataview", "TABLE for-drafts")
    said = vault.write({"a.md": record, "b.md": record, "q.md": query, "draft.md": draft}).run("init").stderr
    settings = (vault.root / "wikic.toml").read_text()
    assert tomllib.loads(settings)["content"]["properties"] == ["Rating"]
    assert ("them: Rating" in said, '"all"' in said, '# properties = "all"' in settings) == (True, True, True)


def test_init_lists_no_key_that_only_a_note_outside_the_other_tools_folders_shows(vault):
    shown, outside = fence("dataview", "TABLE rating"), fence("dataview", "TABLE pay")
    files = {"docs/a.md": header("rating: 3", "pay: 100") + shown, "blog/b.md": "Text.", "internal/q.md": outside}
    files["docusaurus.config.js"] = "export default {presets: [['classic', {docs: {}, blog: {}}]]};"
    for path, text in files.items():
        (vault.root / path).parent.mkdir(exist_ok=True)
        (vault.root / path).write_text(text)
    vault.run("init")
    content = tomllib.loads((vault.root / "wikic.toml").read_text())["content"]
    assert (content["path"], content["properties"]) == (".", ["rating"])


LABELLED = (
    header('note: "[[unseen plan#unseen|a]]"', 'rating: ["see [b](unseen.md)", "[[b#unseen|c]]"]')
    + """
who:: [[unseen plan#Heading|d]]

split:: e ![[b]] <a href="unseen.md">on</a>

- [ ] [[unseen plan|f]] [g](unseen%20plan.md) ![[unseen plan]] [[b#unseen|h]] [[b#Top|i]] [[gone]] `[[as|typed]]`
- [ ] [j [k]](unseen.md) [l][unseen]
- [ ] [[gone#unseen|gone]] [[b#About unseen x|m]] [by:: [[unseen plan|n]]] ^[[[unseen plan|o]] too]

[unseen]: <unseen plan.md>
"""
)


def test_a_query_shows_no_name_behind_a_label_and_follows_when_that_note_turns_public(vault):
    values = "note rating who split file.frontmatter file.outlinks file.tasks.text file.tasks.outlinks file.tasks.by"
    columns = [f'replace(string({value}), "[", "(") AS x{number}' for number, value in enumerate(values.split())]
    queries = fence("dataview", f"TABLE WITHOUT ID {', '.join(columns)} WHERE note = [[unseen plan#unseen]]")
    queries += fence("dataview", 'TABLE map(file.outlinks, (x) => meta(x)) AS x FROM "a"')
    formulas = "{a: 'file.links.toString()', b: 'file.properties.toString()'}"
    queries += fence("base", f"formulas: {formulas}\nviews: [{{type: table, order: [formula.a, formula.b]}}]")
    notes = {"a.md": LABELLED, "b.md": "## Top\n\n## About [[unseen|x]]", "q.md": queries}
    vault.write(notes | {"unseen plan.md": header("draft: true") + "# Heading"}).configure(f"[content]\n{SETTINGS}")
    vault.build()
    assert [path for path, data in files_in(vault.site).items() if b"unseen" in data] == []
    row = results(vault, "q")[0].rows[1]
    assert row[:4] == ["a", "see b, ((b.md|c]]", "d", "e"]
    assert "f g (not available] ((b|h]] ((b#Top|i]] ((gone]] ((as|typed]]" in row[6]

    vault.write({"unseen plan.md": "# Heading"}).build()
    assert results(vault, "q")[0].rows[1][2] == "((unseen plan.md#Heading|d]]"


def test_the_size_of_a_note_counts_only_the_text_that_its_page_shows(vault):
    private = header("pay: 1") + "Café **one** %% a %%\n\n> [!private]\n> b\n\nTwo <!-- c -->"
    vault.write({"a.md": "Café **one**\n\nTwo", "b.md": private, "q.md": fence("dataview", "TABLE file.size")}).build()
    assert results(vault, "q")[0].rows[1:3] == [["a", "13"], ["b", "13"]]


def test_the_line_of_a_list_item_counts_only_the_public_items_above_it(vault):
    public = "- one\n  two\n  - - three\n\nText.\n\n- four"
    hidden = "%% a\nb %%\n\n> [!private]\n> - c\n\n<div hidden>\n\n- d\n\n</div>\n\n"
    private = header("pay: 1") + hidden + public.replace("Text.", f"{hidden}Text.")
    query = "TABLE join(file.lists.line), join(file.lists.position.end.line), join(file.lists.parent)"
    vault.write({"a.md": public, "b.md": private, "q.md": fence("dataview", query)}).build()
    lines = ["0, 2, 3, 4", "1, 2, 3, 4", "-, 0, 2, -"]
    assert results(vault, "q")[0].rows[1:3] == [["a", *lines], ["b", *lines]]


def test_a_line_of_front_matter_that_is_a_comment_is_no_field(vault):
    vault.configure('[content]\nproperties = "all"')
    query = fence("dataview", "TABLE file.frontmatter")
    vault.write({"a.md": header("<!-- TODO: unseencomment -->", "by: someone") + query}).build()
    page = (vault.root / "site/a/index.html").read_text()
    assert "by: someone" in page
    assert "unseen" not in page
