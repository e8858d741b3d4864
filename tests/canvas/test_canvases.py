"""A canvas is a page while a public page leads to it, and reads as an outline."""

import re

import pytest

from tests.canvas.boards import PLAN, canvas, card, column, edge
from tests.support.vault import WEBSITE, Vault, codes, files_in

OUTLINE = """# Plan

- **Spring**

  - **Sow** radishes in [Soil](../notes/soil/index.md).

    + after \\<six> weeks → Reap

    + ↔ [Soil#Worms](../notes/soil/index.md#worms)

  - Reap
"""
ODD = {
    "odd.md": "[[Open.canvas]] [[Faulty.canvas]] [[Cut.canvas]] [[Empty.canvas]] [[Plain.canvas]]",
    "Plain.canvas": canvas(card("a", label="1. List<T> of __init__"), card("b", '<input type="checkbox"> Sow')),
    "Open.canvas": column(
        "</li></ul></div><details><b>\n\nOne[^1]\n\n[^1]: First", "`two $a", "b$ three`[^1]\n\n[^1]: Second", "# Four"
    ),
    "Faulty.canvas": canvas(
        card("a", "Fine,\n\nbut [[missing]]", color='red"><script>'),
        card("b", "Nowhere", x="left"),
        card("c", url="javascript:alert(1)"),
        edge("a", "b"),
    ),
    "Cut.canvas": '{\n"nodes": [\n{"id": ',
    "Empty.canvas": "",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("boards")).write(PLAN | ODD)
    vault.report = vault.build()
    return vault


def test_the_markdown_copy_is_an_outline(built):
    copy = (built.site / "plan-canvas/index.md").read_text()
    assert copy.startswith(OUTLINE)
    assert "\n- ## Worms\n" in copy and "They aerate." in copy and "crumbly" not in copy
    assert "![worm.svg](../-/files/" in copy and "(https://example.org/seeds)" in copy


def test_a_canvas_is_embedded_searched_and_makes_backlinks(built):
    assert "radishes" in built.article("") and 'class="canvas"' in built.article("")
    assert 'href="../../plan-canvas/"' in built.html("notes/soil")
    assert "Plan.canvas" in built.run("search", "radishes", "--json").stdout
    assert not list(built.site.rglob("*.canvas"))


def test_what_one_card_leaves_open_reaches_no_other(built):
    cards = re.findall(r"canvas-text.*?<section>(.*?)</section></div>", built.article("open-canvas"), re.DOTALL)
    assert len(cards) == 4 and "</details>" in cards[0] and "</ul>" not in cards[0]
    assert cards[1].strip() == "<p>`two $a</p>"
    assert 'href="#fn:2"' in cards[2] and "Second" in cards[2]
    assert "</details>" in (built.site / "open-canvas/index.md").read_text().partition("two")[0]


def test_a_label_is_plain_text_and_a_void_element_gets_no_end_tag(built):
    assert "1. List&lt;T&gt; of __init__" in built.article("plain-canvas")
    copy = (built.site / "plain-canvas/index.md").read_text()
    assert "<input" in copy and "</input>" not in copy


def test_bad_input_gets_a_warning_with_its_line(built):
    assert [(each.path, each.line, each.code) for each in built.report.problems] == [
        ("Cut.canvas", 3, "bad-canvas"),
        ("Faulty.canvas", 3, "broken-link"),
        ("Faulty.canvas", 4, "bad-canvas"),
        ("Faulty.canvas", 7, "bad-canvas"),
    ]
    assert "cannot be shown" in built.article("cut-canvas")
    assert not re.search(r'<script|href="javascript', built.article("faulty-canvas"))


def test_canvases_come_and_go_with_the_last_link(vault):
    vault.configure(WEBSITE).write({"A.canvas": column("[[B.canvas]]"), "B.canvas": column("![[A.canvas]]")})
    for note, live in (("None.", 0), ("[[A.canvas]]", 2), ("[b](B.canvas)", 2), ("%% [[A.canvas]] %%", 0)):
        vault.write({"index.md": note}).publish(allow_deletions=True)
        assert len(list(vault.public.glob("*-canvas/index.html"))) == live
        assert files_in(vault.site) == vault.clean_build()


def test_an_edit_compiles_only_its_own_file(vault):
    vault.write(PLAN).build()
    assert vault.build().steps["compile"].ran == 0
    assert vault.write({"index.md": "Still [[Plan.canvas]]."}).build().steps["compile"].ran == 1
    assert vault.write({"Plan.canvas": column("New")}).build().steps["compile"].ran == 1


def test_a_card_names_its_file_from_the_top_of_the_vault(vault):
    (vault.root / ".obsidian").mkdir()
    cards = canvas(card("a", file="content/a.md"), card("b", file="b.md"))
    report = vault.write({"a.md": "Inside. [[c.canvas]]", "b.md": "A namesake.", "c.canvas": cards}).build()
    assert "Inside" in vault.article("c-canvas") and "namesake" not in vault.article("c-canvas")
    assert codes(report) == ["broken-link"]


def test_a_canvas_past_the_limit_is_refused_only_if_it_is_linked(vault):
    vault.write({"Big.canvas": column(*"x" * 2_001), "index.md": "None."})
    assert vault.build().problems == []
    report = vault.write({"index.md": "[[Big.canvas]]"}).build()
    assert report.exit_status() == 1 and "more than 2,000 nodes" in str(report.problems[0])
    assert vault.write({"index.md": "None."}).build().problems == []


def test_an_older_revision_does_not_show_what_a_card_hides_today(vault):
    files = {"index.md": "[[A.canvas]] [[B.canvas]]", "A.canvas": column("Meet Zanzibar at noon"), "B.canvas": "{}"}
    old = vault.configure(WEBSITE).write(files).commit()
    vault.write({"A.canvas": column("%% Meet Zanzibar at noon %%")}).commit()
    vault.publish(at=old)
    assert [file.name for file in vault.public.glob("*-canvas")] == ["b-canvas"]


def test_a_card_that_keeps_its_canvas_private_is_reported_at_its_line(vault):
    board = column("One\n\ntwo\n\nthree", "---\nprivate: true\n---\nFour")
    report = vault.write({"index.md": "[[a.canvas]]", "a.canvas": board}).build()
    assert [each.line for each in report.problems if each.path == "a.canvas"] == [4]
