"""Notes as people really write them, in Notion."""

from tests.notion.helpers import paragraphs
from tests.notion.test_blocks import links, shapes, url


def test_each_construct_arrives(publish, notion):
    text = paragraphs(
        "<details><summary>More</summary>\n\n- inside\n\n<details>deep</details>\n</details>",
        "- [/] started\n- [-] dropped",
        '```js title="a.js" {2}\none\ntwo\n```',
        "**提醒：**明天 [rating:: 5] Vec<T> [[b#^frost]]",
        "|h|\n|-|\n|see ![[b#^frost]]|",
        "![[b]]",
    )
    assert not publish({"a.md": text, "b.md": "Cold ^frost"}).problems
    page = notion.page("a")
    assert shapes(page) == [
        *[("toggle", "More"), ("bulleted_list_item", "inside"), ("toggle", "Details"), ("paragraph", "deep")],
        *[("to_do", "[/] started"), ("to_do", "[-] dropped"), ("paragraph", "a.js"), ("code", "one\ntwo")],
        ("paragraph", "提醒：明天 rating 5 Vec<T> b > ^frost"),
        *[("table", ""), ("table_row", "h"), ("table_row", "see Cold"), ("paragraph", "b"), ("paragraph", "Cold")],
    ]
    assert [block.text for block in page.blocks[0].children] == ["inside", "Details"]
    assert [block.fields["checked"] for block in page.blocks[4:6]] == [False, True]
    assert [run["annotations"]["color"] for run in page.blocks[7].runs] == ["default", "yellow_background"]
    assert links(page.blocks[-2]) == {"b": url(notion.page("b"))}

    publish({"b.md": "---\ndraft: true\n---\nCold ^frost"})
    assert "Cold" not in " ".join(notion.page("a").texts)
