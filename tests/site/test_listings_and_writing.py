"""What listings and graphs say of other pages, and how each text is marked with its language and direction."""

import html
import json
import re

from tests.site.awkward import NOTES
from tests.support.notes import long_note


def test_namesakes_descriptions_embedded_headings_and_mixed_scripts(vault):
    mixed = "- بند\n- Windows\n- It ends here.\n\n| اسم | A very long English heading |\n|-|-|"
    vault.write({**NOTES, "mixed.md": f"{'مرحبا بكم جميعا ' * 9}\n\n{mixed}"}).build()
    listing = vault.html("-/tags/same")
    assert "<small>/one/notes/</small><p>What one is about.</p>" in listing
    assert "<small>/two/notes/</small></li>" in listing and "Other words" not in listing

    contents = re.findall(r'<li><a href="#([^"]*)">', vault.html("long"))
    assert contents[-4:] == ["section-44", "e1:embedded-heading", "last-but-one", "last"]

    assert re.findall(r'<(\w+) dir="(\w+)">(\w+)', vault.article("mixed")) == [("li", "ltr", "It")]
    assert '<ul><li>English item</li>\n<li dir="rtl">Obsidian' in vault.article("colours")
    assert 'lang="ar" dir="rtl">Obsidian' in vault.html("target")
    assert '<ul lang="ja" dir="ltr">' in vault.html("検索")

    vault.write({"One/Notes.md": NOTES["One/Notes.md"].replace("What one", "What it")}).build()
    assert "What it is about." in vault.html("-/tags/same")


def test_a_listing_says_that_a_model_wrote_a_description(vault, models):
    vault.write({"a.md": long_note("apples")}).configure(models.summary_table()).build()
    assert "(written by a model)</p>" in vault.html("-/folders")


def test_in_a_large_wiki_a_page_lists_its_neighbours_by_title(vault):
    links = " ".join(f"[[p{number}|here]]" for number in range(50))
    vault.write({"hub.md": links, **{f"p{number}.md": "x" for number in range(390)}}).build()
    vault.write({"p0.md": "---\ntitle: It's <new>\n---\nx"}).build()
    pages, count = re.search(r"data-pages='([^']*)' data-count=\"(\d+)", vault.html("hub")).groups()
    assert json.loads(html.unescape(pages))[:2] == [["It's <new>", "p0/"], ["p1", "p1/"]]
    assert (len(json.loads(pages)), count) == (40, "50")
