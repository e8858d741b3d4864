"""What Markdown comes to in Notion."""

import pytest

from tests.notion.helpers import both_layouts, paragraphs
from tests.notion.server import MIB
from tests.support.vault import codes


def shapes(item):
    return [(block.type, block.text) for block in item.blocks]


def links(block):
    return {run["plain_text"]: run["href"] for run in block.runs if run["href"]}


def url(page, block=None):
    return f"https://app.notion.com/p/{page.id.replace('-', '')}" + (f"#{block.id.replace('-', '')}" if block else "")


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("x\n## a\n###### b", [("paragraph", "x"), ("heading_2", "a"), ("heading_4", "b")]),
        ("- [ ] a\n- [x] b\n\n1. c", [("to_do", "a"), ("to_do", "b"), ("numbered_list_item", "c")]),
        ("> a\n>\n> b\n\n---", [("quote", "a"), ("paragraph", "b"), ("divider", "")]),
        ("> [!tip] T\n> a", [("callout", "T"), ("paragraph", "a")]),
        ("> [!faq]- T\n> a", [("toggle", "T"), ("paragraph", "a")]),
        ("$$\nx^2\n$$", [("equation", "x^2")]),
        ("a|b\n-|-\nc|", [("table", ""), ("table_row", "a | b"), ("table_row", "c | ")]),
        ("a[^n]\n\n[^n]: b", [("paragraph", "a[1]"), ("divider", ""), ("paragraph", "[1] b")]),
        ("a\n![p](https://example.org/p.png)\nb", [("paragraph", "a"), ("image", "p"), ("paragraph", "b")]),
        ("a ![](https://example.org/p.png) b", [("paragraph", "a  b"), ("image", "")]),
        ("![](https://youtu.be/abc)", [("video", "")]),
        ('<iframe src="https://example.org/"></iframe>', [("embed", "https://example.org/")]),
        ("<h2>a</h2>\n<ul>\n<li><p>b</p></li>\n</ul>", [("heading_2", "a"), ("bulleted_list_item", "b")]),
        ("a<br>b #tag", [("paragraph", "a\nb #tag")]),
    ],
)
def test_syntax_arrives_as_native_blocks(publish, notion, markdown, expected):
    assert not publish({"a.md": markdown}).problems
    assert shapes(notion.page("a")) == expected


def test_styles_and_inline_equations(publish, notion):
    publish({"a.md": "**b** *i* ~~s~~ `c` ==m== <u>u</u> $x$"})
    runs = [run for run in notion.page("a").blocks[0].runs if run["plain_text"].strip()]
    styles = [[name for name, on in run["annotations"].items() if on not in (False, "default")] for run in runs]
    assert styles == [["bold"], ["italic"], ["strikethrough"], ["code"], ["color"], ["underline"], []]
    assert runs[-1]["equation"] == {"expression": "x"}


def test_languages_are_mapped(publish, notion):
    expected = {"ts": "typescript", "Python ": "python", "sh": "shell", "mermaid": "mermaid", "odd": "plain text"}
    publish({"a.md": paragraphs(*(f"```{name}\n  x\n```" for name in expected))})
    assert [block.fields["language"] for block in notion.page("a").blocks] == list(expected.values())
    assert set(notion.page("a").texts) == {"  x"}


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("[r](zotero://select/1)", "r (zotero://select/1)"),
        ("[r](http://)", "r (http://)"),
        (f"<https://example.org/{'a' * 2000}>", f"https://example.org/{'a' * 2000}"),
        ("7. seven", "7. seven"),
        (f"$$\n{'x+' * 600}1\n$$", f"{'x+' * 600}1"),
        (f"${'x+' * 600}1$", f"{'x+' * 600}1"),
        ("![[run.py]]", "run.py"),
        ("<table><tr><td>a</td><td>b</td></tr></table>", "a | b"),
    ],
    ids=lambda value: value[:20],
)
def test_what_notion_cannot_hold_stays_as_text_with_a_warning(publish, notion, markdown, text):
    report = publish({"a.md": f"x\n\n{markdown}", "run.py": "pass"})
    assert notion.page("a").texts == ["x", text]
    assert [(p.path, p.line) for p in report.problems if p.code == "not-in-notion"] == [("a.md", 3)]


def test_app_links_and_deep_lists(publish, notion):
    items = "".join(f"{'  ' * depth}- {depth + 1}\n" for depth in range(12))
    report = publish({"a.md": f"[r](zotero://select/1) [w](www.example.com)\n\n{items}"})
    first, *nested = notion.page("a").blocks
    assert (first.text, links(first)) == ("r (zotero://select/1) w", {"w": "https://www.example.com"})
    assert [block.text for block in nested] == [str(number) for number in range(1, 13)]
    assert [block.parent for block in nested[1:]] == nested[:-1]
    assert codes(report) == ["not-in-notion"]


@pytest.mark.parametrize(
    "markdown",
    [
        "😀" * 2500 + "é" * 3000,
        "**a** b " * 130 + "end",
        "- " + "**a** b " * 130 + "end\n  - inner",
        "```\n" + "界\t" * 150_000 + "\n```",
        paragraphs(*(f"p{number}" for number in range(250))),
        paragraphs(*(f"{number}" + "界" * 5000 for number in range(60))),
        "".join(f"- i{i}\n" + "".join(f"  - j{j}\n" for j in range(30)) for i in range(50)),
        "- top\n" + "".join(f"  - j{j}\n" for j in range(150)),
        "h|i\n-|-\n" + "".join(f"r{number}|s\n" for number in range(250)),
        "- a\n  - b\n    \n    h|i\n    -|-\n    r|s",
        "h|i\n-|-\nr|" + "**a** b " * 130,
        "|".join(f"c{number}" for number in range(120)) + "\n" + "-|" * 120,
    ],
    ids=lambda markdown: ascii(markdown[:8]),
)
def test_what_is_too_large_is_split_and_nothing_dropped(publish, notion, markdown):
    def letters(text):
        return [character for character in text if character not in " \n*|-`"]

    publish({"a.md": markdown})
    assert letters("".join(notion.page("a").texts)) == letters(markdown)
    publish(deep=True)
    assert not notion.writes


@both_layouts
def test_links_lead_to_pages_and_headings_also_in_a_circle(publish, notion):
    publish({"a.md": "## A [[b#B|up]]\n\n[[b|to b]] [[#A up|self]] [[gone]]", "f/b.md": "[[a#A up|back]]\n\n## B"})
    a, b = notion.page("a"), notion.page("b")
    assert links(a.blocks[0]) == {"up": url(b, b.block("B"))}
    assert links(a.blocks[1]) == {"to b": url(b), "self": url(a, a.blocks[0])}
    assert links(b.blocks[0]) == {"back": url(a, a.blocks[0])}
    publish()
    assert not notion.page_requests


def test_links_follow_a_heading_that_had_to_be_made_again(publish, notion):
    publish({"a.md": "[[b#B|x]]", "b.md": "## B"})
    publish({"b.md": "### B"})
    assert links(notion.page("a").blocks[0]) == {"x": url(notion.page("b"), notion.page("b").block("B"))}


def test_embedded_notes_are_shown_and_follow_their_source(publish, notion):
    publish({"a.md": "x\n\n![[b#H]]\n\ny", "b.md": "no\n\n## H\n\n![[c]]", "c.md": "old"})
    publish({"c.md": "new"})
    assert notion.page("a").texts == ["x", "H", "c", "new", "y"]


def test_files_are_uploaded_once_per_content(publish, notion):
    files = {"p.png": b"png", "copy.png": b"png", "d.pdf": b"pdf", "s.mp3": b"mp3", "t.csv": b"csv", "unused.png": b"u"}
    publish(files | {"a.md": "![[p.png|cap]]\n![[d.pdf]]\n![[s.mp3]]\n\n[[t.csv|data]]", "b.md": "![[copy.png]]"})
    assert [kind for kind, _ in shapes(notion.page("a"))] == ["image", "pdf", "audio", "paragraph", "file"]
    publish({"c.md": "![[p.png]]"})
    assert sorted(upload["data"] for upload in notion.uploads.values()) == [b"csv", b"mp3", b"pdf", b"png"]

    image = notion.page("a").block("cap")
    publish({"p.png": b"redrawn"})
    assert notion.uploads[image.fields["file_upload"]["id"]]["data"] == b"redrawn"


def test_a_file_over_the_workspace_limit_is_named_instead(publish, notion):
    notion.upload_limit = 3
    assert codes(publish({"a.md": "![[p.png]]", "p.png": b"large"})) == ["not-in-notion"]
    assert shapes(notion.page("a")) == [("paragraph", "p.png")]
    publish()
    assert not notion.page_requests


def test_a_large_file_goes_in_parts(publish, notion, monkeypatch):
    monkeypatch.setattr("publishers.notion.editing._PART_BYTES", 5 * MIB)  # the least that Notion allows
    notion.upload_limit, data = 50 * MIB, b"v" * 5 * MIB + b"end"
    publish({"a.md": "![[v.mp4]]", "v.mp4": data})
    assert [(len(upload["parts"]), upload["data"]) for upload in notion.uploads.values()] == [(2, data)]
