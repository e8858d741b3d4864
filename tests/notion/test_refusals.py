"""Notion refuses, respells and hides things that its limits do not mention."""

import pytest

from tests.notion.helpers import both_layouts, counts, errors, paragraphs, published_afresh
from tests.notion.server import error, is_write
from tests.notion.workspace import PERSON

GONE = "(Notion refused this text.)"
NOTE = """\
See /etc/hosts first.

![build](https://badges.example/passing)
![](https://youtu.be/abc?t=5)

- fine
  - 1 UNION SELECT x
    - below

| a | /etc/hosts |
|---|---|
| b | c |

```sh
cat /etc/hosts
```

![[p.png]]

![[part]]

End.
"""


def warned(report, path="a.md"):
    return sorted(each.line for each in report.problems if (each.code, each.path) == ("not-in-notion", path))


def publish_anyway(vault, notion, files=None, **options):
    notion.requests.clear()
    report = vault.write(files or {}).publish(**options)
    assert report.exit_status() == 0, report.problems
    return report


@both_layouts
def test_what_is_refused_gives_way_to_a_stand_in_and_is_not_sent_again(vault, notion, layout):
    notion.is_choosy = True
    files = {"a.md": NOTE, "p.png": b"/etc/hosts", "part.md": "Also /etc/hosts", "t.md": "---\ntitle: /etc/hosts\n---"}
    report = publish_anyway(vault, notion, files)
    page, lines = notion.page("a"), [1, 3, 7, 10, 14, 18, 20]
    assert page.texts == [
        GONE,
        "build",
        "",
        "fine",
        GONE,
        "below",
        "",
        f"{GONE} | ",
        "b | c",
        GONE,
        "p.png",
        "part",
        GONE,
        "End.",
    ]
    assert page.block("build").runs[0]["href"] == "https://badges.example/passing"
    assert page.blocks[2].fields["external"]["url"] == "https://www.youtube.com/watch?v=abc&t=5"
    lines = [1] * (layout == "database") + lines  # its Summary column has the opening words
    assert (warned(report), warned(report, "t.md"), GONE in notion.titles()) == (lines, [1], True)

    assert (warned(publish_anyway(vault, notion)), len(notion.requests)) == (lines, 1)
    assert warned(vault.publish(dry_run=True)) == lines
    report = publish_anyway(vault, notion, {"a.md": "\n" + NOTE.replace("End.", "The end.")})
    assert (len(notion.page_writes), warned(report)[-1]) == (1, 21)
    publish_anyway(vault, notion, deep=True)
    assert notion.writes == []

    notion.is_choosy = False
    assert warned(publish_anyway(vault, notion, force=True)) == []
    assert notion.snapshot() == published_afresh(vault, layout)


def test_an_edit_that_is_refused_takes_the_old_text_away_and_a_later_one_mends_it(vault, notion):
    notion.is_choosy = True
    publish_anyway(vault, notion, {"a.md": paragraphs("one", "![](https://x.example/a.png)", "two")})
    page, first = notion.page("a"), notion.page("a").block("one")
    report = publish_anyway(vault, notion, {"a.md": paragraphs("/etc/hosts", "![](https://x.example/a.webp)", "two")})
    assert (page.texts, warned(report)) == ([GONE, "https://x.example/a.webp", "two"], [1, 3])
    assert warned(publish_anyway(vault, notion, {"a.md": paragraphs("hosts", "two")})) == []
    assert (page.texts, page.block("hosts")) == (["hosts", "two"], first)


def test_a_refusal_of_everything_is_blamed_on_no_block(publish, notion):
    publish({"a.md": "one"})
    notion.intercept = lambda request, go: error(400, "validation_error") if "PATCH" in request.method else go()
    assert errors(publish({"a.md": "two"}, status=1))
    notion.intercept = lambda _, go: go()
    assert (publish().problems, notion.page("a").texts) == ([], ["two"])


@pytest.mark.parametrize("layout", ["database"])
def test_a_linked_view_is_passed_over_and_a_filled_column_keeps_its_row(publish, notion):
    notion.make("child_database", {"title": [], "is_linked": True}, notion.root, PERSON)
    filled = {"email": "a@x.example", "phone_number": "1", "relation": [{"id": "x"}], "status": {"id": "Done"}}
    notion.intercept = lambda _, go: (go(), notion.refused.clear())[0]
    publish({f"{kind}.md": kind for kind in [*filled, "untouched", "stays"]}, adopt=True)
    for kind, value in filled.items():
        notion.page(kind).parent.fields[kind] = kind
        notion.page(kind).fields[kind] = value
    report = publish({f"{kind}.md": None for kind in [*filled, "untouched"]}, status=1, allow_deletions=True)
    assert sorted(errors(report)) == [("edited-there", f"{kind}.md") for kind in filled]
    assert notion.titles() == [*filled, "stays"]


def test_a_personal_token_is_refused_before_any_page_is_written(publish, notion):
    notion.token_is_personal = True
    assert "person's own token" in publish({"a.md": "a"}, status=2, dry_run=True).problems[0].message
    notion.token_is_personal = False
    publish()
    notion.token_is_personal = True
    publish({"a.md": "b"}, status=2)
    assert notion.page_writes == []


def test_a_title_that_notion_respells_is_nobodys_edit(publish, notion):
    notion.respell = str.upper
    for title in ("First", "Second"):
        assert counts(publish({"a.md": f"---\ntitle: {title}\n---\ntext"})).keys() <= {"created", "updated"}
        publish(deep=True)
        assert notion.writes == []
    notion.person_edits(notion.page("SECOND"), "Mine")
    publish({"a.md": "---\ntitle: Second\n---\nother text"})
    assert errors(publish({"a.md": "---\ntitle: Third\n---\nother text"}, status=1)) == [("edited-there", "a.md")]


BEFORE = paragraphs(
    "Moves to the end", "- item\n  - nested", "one", "two", "three", "Becomes a heading, and is", "goes"
)
AFTER = paragraphs(
    "one", "two", "three", "## Becomes a heading, and is edited", "- item\n  - nested", "Moves to the end"
)


@pytest.mark.parametrize("dropped_write", [None, 0, 2])
def test_open_comments_follow_a_block_that_is_made_anew(publish, notion, dropped_write):
    publish({"a.md": BEFORE})
    page, comments = notion.page("a"), []
    thread = notion.person_comments(page.block("Moves to the end"), "Why?" + "!" * 2500)
    notion.person_comments(page.block("Moves to the end"), "Because.", thread)
    for text in ("nested", "Becomes a heading, and is"):
        notion.person_comments(page.block(text), f"On {text[:4]}")

    def intercept(request, carry_out):
        response = carry_out()
        if is_write(request) and request.path.endswith("/comments"):
            comments.append(request)
            return None if len(comments) - 1 == dropped_write else response
        return response

    notion.intercept = intercept
    publish({"a.md": AFTER})
    assert {block.text: threads for block in page.blocks if (threads := notion.threads(block))} == {
        "Becomes a heading, and is edited": [["Ada, via wikic: On Beco"]],
        "nested": [["Ada, via wikic: On nest"]],
        "Moves to the end": [["Ada, via wikic: Why?" + "!" * 2500, "Ada, via wikic: Because."]],
    }


@pytest.mark.parametrize(("capabilities", "codes"), [((), []), (("read",), ["lost-comments"])])
def test_without_the_capabilities_the_block_moves_all_the_same(vault, notion, capabilities, codes):
    publish_anyway(vault, notion, {"a.md": BEFORE})
    notion.person_comments(notion.page("a").block("nested"), "Why?")
    notion.comment_capabilities = capabilities
    report = publish_anyway(vault, notion, {"a.md": AFTER})
    assert ([problem.code for problem in report.problems], notion.page("a").texts[-1]) == (codes, "Moves to the end")
    assert ("read comments" in " ".join(report.notes), len(notion.refused)) == (not capabilities, 1)
