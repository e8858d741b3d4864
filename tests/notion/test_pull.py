"""`wikic pull` brings people's edits home, changes nothing else, and leaves no conflict behind."""

import shutil
import sys

import pytest
from click.testing import CliRunner

import wikic
from tests.notion.helpers import errors
from tests.notion.people import add, restyle, retype, run, set_fields
from tests.notion.rules import rich_text
from tests.support.vault import Vault, files_in, git
from wikic import pull as pulling
from wikic.cli import wikic as command_line


def pull(vault, **options):
    with wikic.open(vault.root) as project:
        return project.pull(**options)


def types(old, new):
    return lambda _, page: retype(next(block for block in page.blocks if old in block.text), old, new)


def styles(*runs):
    return lambda _, page: restyle(page.blocks[0], *runs)


def bolds(_, page):
    for each in page.blocks[0].runs:
        each["annotations"] = each["annotations"] | {"bold": True}
    set_fields(page.blocks[0])


def deletes(text):
    return lambda notion, page: notion.person_trashes(page.block(text))


def adds(kind, *runs, after="", inside="", **fields):
    def edit(notion, page):
        place = {"after": page.block(after)} if after else {"inside": page.block(inside) if inside else page}
        add(notion, kind, *runs, **place, **fields)

    return edit


def retitles(title):
    return lambda notion, page: notion.person_edits(page, title)


def links_to_target(notion, page):
    restyle(
        page.blocks[0], "See ", run("this", url=f"https://www.notion.so/{notion.page('Target').id.replace('-', '')}")
    )


def moves_into_item(_, page):
    block, item = page.block("a"), page.block("b")
    page.children.remove(block)
    item.children.append(block)
    block.parent = item


def adds_row(notion, page):
    add(notion, "table_row", after=page.block("1 | 2"), cells=[rich_text([run("3|")]), []])


TABLE = "| a | b |\n|---|---|\n| 1 | 2 |\n"
UNSHOWN = '[[Secret|s]] [[Embedded#Part|e]] [l](https://a.org "title") H<sub>2</sub>O (who:: Ada) #tag end'
# The note, what someone does in Notion, and the note afterwards. None means that the edit is declined.
CASES = [
    ("A  *teh* [[Target|teh]] %%teh%% teh.", types(" teh.", " the."), "A  *teh* [[Target|teh]] %%teh%% the."),
    ("\ufeffOne\r\nCafe\u0301 naïf 中文\r\n", types("naïf 中", "naïve 英"), "\ufeffOne\r\nCafe\u0301 naïve 英文\r\n"),
    ("x\n\n## Old name ##\n", types("Old", "New"), "x\n\n## New name ##\n"),
    ("* a\n\t* deep one ^id\n", types("one", "one two "), "* a\n\t* deep one two ^id\n"),
    ("> one\n> two three\n", types("one\ntwo", "one\nnew\ntwo"), "> one\n> new\n> two three\n"),
    ("> [!tip]- Old\n> body\n", types("Old", "New"), "> [!tip]- New\n> body\n"),
    ("> [!tip]\n> body\n", types("Tip", "Hint"), "> [!tip] Hint\n> body\n"),
    (TABLE, types("2", "2 | 3"), TABLE.replace("2", "2 \\| 3")),
    ("- a\n  ```py\n  x = 1\n  ```\n", types("1", "2\ny = *"), "- a\n  ```py\n  x = 2\n  y = *\n  ```\n"),
    ("- [ ] task [x]\n", lambda _, page: set_fields(page.blocks[0], checked=True), "- [x] task [x]\n"),
    ("See [[Target]].", types("Target", "this"), "See [[Target|this]]."),
    ("See [[No such]].", types("such", "note"), "See [[No such|No note]]."),
    ("one %%keep%% two three", types("one two ", ""), "%%keep%% three"),
    ("a **bold** b", styles("a bold ", run("b", "italic")), "a bold *b*"),
    ("a `code`", styles("a ", run("code", "code"), ", more"), "a `code`, more"),
    ("a [link](https://a.org) b", styles("a b"), "a b"),
    ("[Old]\n\n[Old]: https://a.org", types("Old", "New"), "[New][Old]\n\n[Old]: https://a.org"),
    ("See this", links_to_target, "See [[Target|this]]"),
    ("one", styles("one ", run("two ", "bold"), run("x", url="https://b.org/")), "one **two** [x](https://b.org/)"),
    # What Notion does not show of a restyled phrase, or of a changed value, stays.
    (UNSHOWN, bolds, f"**{UNSHOWN}**"),
    ("**a [[Secret|b]] c** d", styles("a b c d"), "a [[Secret|b]] c d"),
    ("a [[Secret|b]] c", styles(run("a b d", "italic")), None),
    ("---\nstatus: '[[Target]] soon'\n---\n", types("soon", "now"), "---\nstatus: '[[Target]] now'\n---\n"),
    ("---\nstatus: '[[Target]] soon'\n---\n", types("soon", "it's"), None),
    ("---\nstatus: open # don't\n---\n", types("open", "a: b"), '---\nstatus: "a: b" # don\'t\n---\n'),
    ("- a\n\n  [^unused]: words\n- b", deletes("a"), None),
    # A colleague's text stays text.
    ("one", types("one", "![[Secret]] #private %%x"), "!\\[\\[Secret\\]\\] \\#private \\%\\%x"),
    ("one", adds("paragraph", "draft:: true"), "draft:\\: true\n\none"),
    ("one", types("one", "x [a:: b]"), "x \\[a:\\: b\\]"),
    ("pay: 1", types(":", "::"), "pay:&#58; 1"),
    ("- [ ] a", types("a", "a 📅 2030-01-02"), "- [ ] a 📅 2030\\-01\\-02"),
    ("status:: open", types("open", "done"), "status:: done"),
    ("see, pay:: 1", types("see, ", ""), None),
    ("one", adds("paragraph", run("[pay:: 1]", "code")), None),
    ("one", adds("code", "pay:: 1", language="rust"), None),
    ("one", adds("paragraph", "# `= this.pay`", after="one"), "one\n\n\\# \\`= this.pay\\`"),
    ("one `x`", types("x", "= this.pay"), None),
    ("one", retitles("x\ndraft: true"), None),
    ("one", retitles("A: b"), '---\ntitle: "A: b"\n---\none'),
    ("# Old title\n\ntext", retitles("New title"), "# New title\n\ntext"),
    ("---\npay: 1\ntitle: Old # c\n---\n", retitles("New"), "---\npay: 1\ntitle: New # c\n---\n"),
    ("---\nstatus: open\n---\n", types("open", "done"), "---\nstatus: done\n---\n"),
    ("---\nstatus:\n  - 'a'\n---\n", styles(run("status: ", "bold"), "a, b"), "---\nstatus:\n  - 'a'\n  - b\n---\n"),
    ("---\nstatus: open\n---\n", types("open", "private"), None),
    # Whole blocks.
    ("a\r\n\r\nb\r\n", adds("heading_2", "New", after="a"), "a\r\n\r\n## New\r\n\r\nb\r\n"),
    ("a\n", lambda notion, page: notion.person_adds(page, "Below the marker!"), "a\n\nBelow the marker!\n"),
    ("1. a\n2. b\n", adds("numbered_list_item", "c", after="b"), "1. a\n2. b\n3. c\n"),
    ("* a\n* b\n", adds("to_do", "c", inside="a"), "* a\n  - [ ] c\n* b\n"),
    ("a\n\nb\n", adds("paragraph", "a", after="a"), "a\n\na\n\nb\n"),
    (
        "> [!note] T\n> a\n",
        adds("code", "`x`", after="a", language="rust"),
        "> [!note] T\n> a\n>\n> ```rust\n> `x`\n> ```\n",
    ),
    (TABLE, adds_row, TABLE + "| 3\\| |  |\n"),
    ("![[Target]]\n", adds("paragraph", "own", after="target text"), "![[Target]]\n\nown\n"),
    ("a\n\nb\n\nc\n", deletes("b"), "a\n\nc\n"),
    ("x y\n\nb %%keep%% c d\n", lambda *on: [deletes("x y")(*on), types("d", "e")(*on)], "b %%keep%% c e\n"),
    ("> [!tip] T\n> body\n", deletes("body"), "> [!tip] T\n"),
    ("1. a\n2. b\n", deletes("a"), "1. b\n"),
    ("a\n\nb %%keep%%\n\nc\n", deletes("b"), "a\n\n%%keep%%\n\nc\n"),
    ("a\n\nb\n", types("b", ""), "a\n"),
    ("![[Target#^b]]\n\nown", deletes("target text"), None),
    (TABLE + "| 3 | 4 | unshown |\n", deletes("1 | 2"), "| a | b |\n|---|---|\n| 3 | 4 | unshown |\n"),
    (TABLE + "| 3 | 4 | unshown |\n", deletes("3 | 4"), None),
    (TABLE + "| 3 | 4 | unshown |\n", lambda notion, page: notion.person_trashes(page.blocks[0]), None),
    ("a\n\n- b\n", moves_into_item, None),
    ("a", adds("paragraph", run("red", color="red")), None),
    ('```dataview\nLIST WHERE file.name = "Target"\n```', types("Target", "Other"), None),
    ("![[Embedded#Part]]", types("inner", "better"), "![[Embedded#Part]]"),
]
OTHERS = {
    "Target.md": "target text ^b",
    "Secret.md": "---\ndraft: true\n---\nx",
    "Embedded.md": "## Part\ninner text\n",
}


def page_of(notion, path):
    return next(page for page in notion.pages() if page.live and page.live[-1].text.endswith(f" · {path}"))


def test_each_kind_of_edit_comes_home_and_then_publishes(vault, notion, publish):
    vault.configure(
        notion.settings(), '[content]\nproperties = ["status"]\ndialect = "obsidian"\nstrict_line_breaks = false'
    )
    cases = {f"n{number}.md": case for number, case in enumerate(CASES)}
    publish(OTHERS | {path: text for path, (text, _, _) in cases.items()})
    for path, (_, edit, _) in cases.items():
        edit(notion, page_of(notion, path))
    before, ids = files_in(vault.root), set(notion.items)
    notion.requests.clear()

    pulled = pull(vault)
    assert files_in(vault.root) == before and not notion.writes
    (vault.root.parent / "patch").write_bytes(pulled.patch.encode())
    git(vault.root, "apply", "../patch")

    wanted = {path: after or text for path, (text, _, after) in cases.items()}
    wanted |= OTHERS | {"Embedded.md": "## Part\nbetter text\n"}
    found = {path: data.decode() for path, data in files_in(vault.content).items()}
    assert {path: text for path, text in found.items() if text != wanted[path]} == {}
    declined = {page_of(notion, path).id.replace("-", "") for path, case in cases.items() if case[2] is None}
    assert {each.url.rpartition("/")[2].partition("#")[0] for each in pulled.declined} == declined
    publish()
    [new] = notion.items.keys() - ids  # no block was made again, but for the marker that someone wrote below
    assert notion.items[new].text.startswith("wikic · ") and notion.items[new].parent.texts == [
        "a",
        "Below the marker!",
    ]


@pytest.mark.parametrize("evidence", ["the log", "git"])
def test_both_sides_change_one_block(vault, notion, publish, evidence):
    text = "The quick brown fox jumps.\n\nGone.\n\nSame words here.\n"
    vault.write({"a.md": text}).commit() if evidence == "git" else None
    publish({"a.md": text})
    page = notion.page("a")
    retype(page.blocks[0], "brown", "red")
    retype(page.blocks[2], "here", "here too")
    notion.person_trashes(page.block("Gone."))
    report = publish({"a.md": text.replace("quick", "slow").replace("here", "there")}, status=1)
    assert "wikic pull" in report.problems[0].message
    with wikic.open(vault.root) as project:
        assert "wikic pull" in project.status().destinations["notion"].failures[0]
        assert errors(project.plan().report) == [("edited-there", "a.md")]
        assert "wikic pull" in project.explain("a").destinations["notion"].next

    log = files_in(vault.state / "log")
    assert pull(vault, apply=True).changes == 3
    assert vault.read("a.md") == "The slow red fox jumps.\n\nSame words there too.\n"
    assert pull(vault).patch == "" and "broke" not in CliRunner().invoke(command_line, ["-C", vault.root, "log"]).output
    if evidence == "git":  # a clone whose log knows nothing of the pull
        for name in files_in(vault.state / "log").keys() - log.keys():
            (vault.state / "log" / name).unlink()
        vault.commit()
        git(vault.root.parent, "clone", vault.root, "clone")
        vault = Vault(vault.root.parent / "clone")
        shutil.rmtree(vault.state / "cache", ignore_errors=True)
    with wikic.open(vault.root) as project:
        assert project.status().destinations["notion"].failures == []
    assert errors(vault.publish()) == []
    assert page.texts == ["The slow red fox jumps.", "Same words there too."]


@pytest.mark.parametrize("layout", ["database"])
def test_a_conflict_stays_and_the_rest_comes_home(vault, notion, publish, layout):
    vault.configure(notion.settings(layout), '[content]\nproperties = ["owner"]')
    publish({"a.md": "---\ntitle: Big old plan\n---\nOne two.\n\nThree.\n", "b.md": "---\nowner: Bo\n---\n"})
    page = notion.page("Big old plan")
    retype(page.blocks[0], "two", "theirs")
    retype(page.blocks[1], "Three", "Four")
    retype(page, "plan", "idea")
    set_fields(page, owner=rich_text([run("Ada")]))
    vault.write({"a.md": "---\ntitle: Small old plan\n---\nOne ours.\n\nThree.\n"})

    result = CliRunner().invoke(command_line, ["-C", str(vault.root), "pull", "--apply"])
    assert result.exit_code == 1 and "a.md:4: left alone" in result.stderr and "One theirs." in result.stderr
    assert result.stdout.startswith("diff --git a/content/a.md b/content/a.md\n")
    assert vault.read("a.md") == "---\nowner: Ada\ntitle: Small old idea\n---\nOne ours.\n\nFour.\n"
    publish(status=1)
    publish({"a.md": vault.read("a.md").replace("ours", "theirs")})
    assert page.text == "Small old idea"


def test_a_block_in_place_of_one_that_the_note_dropped_is_not_doubled(vault, notion, publish):
    items = [f"- item {number}\n" for number in range(100)]
    publish({"a.md": "".join(items)})
    add(notion, "bulleted_list_item", "theirs", after=notion.page("a").block("item 0"))
    vault.write({"a.md": "".join(items[1:])})
    pull(vault, apply=True)
    publish()
    assert notion.page("a").texts[:3] == ["theirs", "item 1", "item 2"]


def test_a_receipt_does_not_excuse_a_note_that_lacks_the_edit(vault, notion, publish):
    publish({"a.md": "One two three."})
    retype(notion.page("a").blocks[0], "two", "2")
    pull(vault, apply=True)
    assert errors(publish({"a.md": "One two three four."}, status=1)) == [("edited-there", "a.md")]


def test_a_file_that_changes_meanwhile_is_not_written(vault, notion, publish, monkeypatch):
    publish({"a.md": "one", "b.md": "one"})
    for name in "ab":
        retype(notion.page(name).blocks[0], "one", "two")
    real = pulling.file_patch
    monkeypatch.setattr(pulling, "file_patch", lambda *a, **k: vault.write({"b.md": "mine"}) and real(*a, **k))
    with pytest.raises(wikic.WikicError, match=r"b\.md changed during the pull"):
        pull(vault, apply=True)
    assert files_in(vault.content) == {"a.md": b"one", "b.md": b"mine"}


@pytest.mark.skipif(sys.platform == "win32", reason="it has no symbolic links for all, and shorter paths")
def test_no_file_is_written_if_one_cannot_be(vault, notion, publish):
    name = "a" * 250
    file = vault.write({f"{name}.md": "one\n\ntwo"}).content / f"{name}.md"
    (vault.content / "link.md").symlink_to(file.name)
    publish()
    retype(notion.page(name).blocks[0], "one", "1")
    retype(notion.page("link").blocks[1], "two", "2")
    with pytest.raises(wikic.WikicError, match="are one file"):
        pull(vault, apply=True)
    file.chmod(0o444)
    with pytest.raises(wikic.WikicError, match="read-only"):
        pull(vault, apply=True, pages=[name])
    file.chmod(0o644)
    pull(vault, apply=True, pages=[name])
    assert vault.read("link.md") == "1\n\ntwo"


def test_each_link_to_a_renamed_heading_is_named(vault, notion, publish):
    publish({"a.md": "[[#Old]]\n\n## Old\n\n## Same\n", "b.md": "[[a#Same]]\n[[a#Old|there]]"})
    retype(notion.page("a").blocks[1], "Old", "New")
    found = [(each.code, each.severity, each.path, each.line) for each in pull(vault).problems]
    assert found == [("broken-anchor", "warning", "a.md", 1), ("broken-anchor", "warning", "b.md", 2)]


@pytest.mark.parametrize(
    ("dialect", "typed"),
    [("mkdocs", '--8<-- "../wikic.toml"'), ("mdbook", "{{#include ../wikic.toml}}"), ("hugo", "{{< param pay >}}")],
)
def test_typed_text_becomes_no_directive(vault, notion, publish, dialect, typed):
    vault.configure(notion.settings(), f'[content]\ndialect = "{dialect}"')
    publish({"a.md": "---\ntitle: a\npay: 999\n---\nOne.\n\n```\ncode\n```\n"})
    page = notion.page("a")
    retype(page.blocks[1], "code", typed)
    add(notion, "paragraph", typed, after=page.blocks[0])
    pulled = pull(vault, apply=True)
    assert (pulled.changes, len(pulled.declined)) == (1, 1) and typed not in vault.read("a.md")
    publish()
    assert page.texts == ["One.", typed, typed]


@pytest.mark.parametrize(("other", "changes"), [("text", 1), ("```dataview\nLIST WHERE pay\n```", 0)])
def test_code_may_look_like_a_field_where_nothing_reads_fields(vault, notion, publish, other, changes):
    vault.configure(notion.settings(), '[content]\ndialect = "mdbook"')
    publish({"a.md": "```\ncode\n```\n", "b.md": other})
    retype(notion.page("a").blocks[0], "code", "use std::io;")
    assert pull(vault).changes == changes


def test_the_action_shows_the_patch_and_no_private_line(vault, notion, publish, tmp_path, monkeypatch):
    notes = {"a.md": "%%SECRET%%\nOne two three.\n", "b.md": "One two [[SECRET|three]].\n"}
    publish(notes)
    for name in "ab":
        retype(notion.page(name).blocks[0], "two", "2")
    vault.write({path: text.replace("One", "1") for path, text in notes.items()})
    monkeypatch.setenv("GITHUB_EVENT_NAME", "push")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    assert CliRunner().invoke(command_line, ["-C", str(vault.root), "action"], catch_exceptions=False).exit_code == 1

    edits = (tmp_path / "summary").read_text().partition("### Edits in Notion")[2]
    assert "SECRET" not in edits and "for b.md" in edits
    (tmp_path / "patch").write_text(edits.partition("```diff\n")[2].partition("```")[0])
    git(vault.root, "apply", "--unidiff-zero", tmp_path / "patch")
    assert vault.read("a.md") == "%%SECRET%%\n1 2 three.\n"
