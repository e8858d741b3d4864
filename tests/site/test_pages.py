"""What the site's files say, and what they must not."""

import json
import re
from html import unescape
from urllib.parse import urldefrag, urljoin
from xml.etree import ElementTree

import httpx
import pytest

from compiler.errors import SettingsError
from compiler.words import words
from tests.site.browsing import hosted
from tests.support.notes import long_note
from tests.support.system import IS_WINDOWS
from tests.support.vault import files_in

BASE = "https://example.com/wiki/"
WITH_URL = f'[site]\nurl = "{BASE[:-1]}"\n'
ATOM = "{http://www.w3.org/2005/Atom}"


def crawl(vault, *starts):
    """The text of every page that links lead to. All must answer, from inside the sub-path."""
    with hosted(vault.site) as url, httpx.Client(trust_env=False, follow_redirects=True) as client:
        waiting, pages = [url + start for start in ("", *starts)], {}
        for wanted in waiting:
            assert wanted.startswith(url)
            response = client.get(wanted)
            assert response.status_code == 200, wanted
            pages[wanted.removeprefix(url)] = response.text
            for link in re.findall(
                r'(?:href|src)="([^"]*)"|<loc>(.*?)<|\]\(([^)]*)\)', response.text * ("/-/a" not in wanted)
            ):
                found = urldefrag(urljoin(str(response.url), unescape("".join(link)).replace(BASE, url))).url
                waiting += [found] * (found not in waiting)
        return pages


def articles(pages):
    found = (re.search(r"<article[^>]*>(.*)</article>", text, re.DOTALL) for text in pages.values())
    return sorted(re.sub("<.*?>", "", match[1]).strip() for match in found if match)


def test_no_link_leaves_the_sub_path(vault):
    notes = {"f/g/a.md": "---\ndate: 2024-01-02\n---\n[[b]] ![[p.png]] #t", "b.md": "b", "p.png": b"png"}
    vault.write(notes).configure(WITH_URL).build()
    pages = crawl(vault, "404.html", "sitemap.xml", "llms.txt", "f/g")
    assert {"f/", "f/g/a/", "f/g/a/index.md", "-/tags/t/", "-/recent/", "feed.xml"} <= pages.keys()
    assert f'<link rel="canonical" href="{BASE}f/g/a/">' in pages["f/g/a/"]


def test_names_with_url_syntax_are_reached_from_listings_and_the_tree(vault):
    why = "Why#" if IS_WINDOWS else "Why?"  # which Windows does not allow in a name
    vault.write({"C# tips.md": "A", f"{why}.md": "B", "Why.md": "C", "100% 日记/é.md": "D"}).build()
    assert articles(crawl(vault)) == ["A", "B", "C", "D"]
    tree = json.loads((vault.site / "-/tree/top.json").read_text())["items"]
    texts = {title: vault.article(address) for title, address, folder in tree if not folder}
    assert texts == {"C# tips": "<p>A</p>", why: "<p>B</p>", "Why": "<p>C</p>"}


def test_a_note_and_a_folder_of_one_name_are_both_in_the_navigation(vault):
    notes = {"Pets.md": "A", "Pets/Cat.md": "B", "Pets/index.md": "C", "tags.md": "D #x", "index.md": "E"}
    vault.write(notes).build()
    assert articles(crawl(vault)) == ["A", "B", "C", "D #x", "E"]


def test_a_wiki_with_nothing_public_still_has_a_site(vault):
    vault.write({"a.md": "---\ndraft: true\n---\nx"}).configure(WITH_URL).build()
    assert articles(crawl(vault, "llms.txt", "sitemap.xml")) == []


def test_a_private_page_is_in_no_list(vault):
    header = "---\ntitle: SECRET\ndate: 2024-01-02\ntags: [x, secret]\naliases: [SECRETb]\n"
    notes = {"p.md": "---\ntags: [x]\n---\nok", "n/ok.md": "ok", "list.md": '```dataview\nLIST FROM "n"\n```'}
    private = ["d.md", "n/SECRET.md", "SECRETS/only.md"]
    vault.write(notes | dict.fromkeys(private, f"{header}---\n[[p]] SECRET")).configure(WITH_URL).build()
    vault.write(dict.fromkeys(private, f"{header}draft: true\n---\n[[p]] SECRET")).build()
    assert [path for path, data in files_in(vault.site).items() if b"secret" in (path.encode() + data).lower()] == []
    assert ">1 page<" in vault.html("-/tags/x")


def test_a_moved_page_is_the_same_entry_in_the_feed(vault):
    def ids():
        vault.commit()
        vault.build()
        entries = ElementTree.parse(vault.site / "feed.xml").iter(f"{ATOM}entry")
        return {entry.findtext(f"{ATOM}title"): entry.findtext(f"{ATOM}id") for entry in entries}

    vault.write({"a.md": "one"}).configure(WITH_URL)
    before = ids()
    vault.move("a.md", "folder/b.md")
    assert ids() == {"b": before["a"]}
    vault.write({"a.md": "another"})
    assert ids()["a"] != before["a"]


def test_feed_and_recent_changes_are_newest_first(vault):
    dates = {"old": "2020-01-01", "east": "2024-03-01T09:00:00+09:00", "west": "2024-03-01T01:00:00+00:00"}
    notes = {f"{name}.md": f"---\ndate: {date}\n---\n{name} <&> \x0b\x01" for name, date in dates.items()}
    vault.write(notes | {"undated.md": "x"}).configure(WITH_URL).build()
    feed = ElementTree.parse(vault.site / "feed.xml")
    assert [entry.findtext(f"{ATOM}title") for entry in feed.iter(f"{ATOM}entry")] == ["west", "east", "old"]
    assert feed.findtext(f"{ATOM}updated") == dates["west"]
    assert re.findall(r">(old|east|west|undated)<", vault.html("-/recent")) == ["west", "east", "old"]
    assert [url[0].text for url in ElementTree.parse(vault.site / "sitemap.xml").getroot()] == [
        f"{BASE}{name}/" for name in ("east", "old", "undated", "west")
    ]


def test_the_markdown_copy_is_clean_and_llms_txt_leads_to_it(vault):
    vault.write({"A b.md": "---\nkey: hidden\n---\nSee [[c]]. %%hidden%%", "c.md": "# C\n\nText"}).build()
    assert (vault.site / "a-b/index.md").read_text() == "# A b\n\nSee [c](../c/index.md).\n"
    assert "- [A b](./a-b/index.md): See c.\n" in (vault.site / "llms.txt").read_text()


def test_the_article_holds_the_page_alone_and_text_stays_text(vault):
    title = '<b>"x"</b>'
    header = (
        f"---\ntitle: '{title}'\ndescription: '{title}'\nauthor: '{title}'\ncssclasses: [wide]\ncover: c.png\n---\n"
    )
    vault.write({"a.md": f"{header}Own [[b]].", "b.md": "[[a]] `<b>`", "c.png": b"png"})
    vault.configure(WITH_URL, '[content]\nproperties = ["author"]').build()
    assert vault.article("a") == '<p>Own <a href="../b/" class="internal">b</a>.</p>'
    assert not any(b"<b>" in data for path, data in files_in(vault.site).items() if path.endswith((".html", ".xml")))
    assert 'class="prose wide"' in vault.html("a")
    assert f'property="og:image" content="{BASE}-/files/' in vault.html("a")


def test_only_a_models_text_is_called_a_summary(vault, models):
    vault.write({"a.md": long_note("apples"), "b.md": long_note("apples and pears")}).build()
    assert "model’s summary" not in vault.html("a")
    vault.configure(models.summary_table(), models.embedding_table()).build()
    assert "model’s summary</small> Summary " in vault.html("a")
    assert re.search(r'Related pages.*href="\.\./b/"', vault.html("a"), re.DOTALL)


@pytest.mark.parametrize(
    ("setting", "link"),
    [
        ('repository = "https://github.com/o/n.git"', "https://github.com/o/n/edit/main/content/a%20%23.md"),
        ('repository = "https://gitlab.com/o/n/"\nbranch = "b"', "https://gitlab.com/o/n/-/edit/b/content/a%20%23.md"),
        ('repository = "https://github.com/o/wiki"', "https://github.com/o/wiki/edit/main/content/a%20%23.md"),
        ('repository = "https://github.com/o/n/wiki"', "https://github.com/o/n/wiki/a%20%23/_edit"),
        ('repository = "https://github.com/o/n.wiki.git"', "https://github.com/o/n/wiki/a%20%23/_edit"),
        ('edit_url = "https://example.com/e?f={path}"', "https://example.com/e?f=a%20%23.md"),
        ("", None),
    ],
)
def test_edit_link(vault, setting, link):
    vault.write({"a #.md": "x"}).configure("[site]", setting).build()
    assert re.findall(r'href="([^"]*)">Edit this page', vault.html("a")) == ([link] if link else [])


@pytest.mark.parametrize(
    "setting",
    ['url = "example.org"', 'repository = "https://me:key@example.org/r"', 'edit_url = "https://x/"', 'language = "?"'],
)
def test_a_bad_setting_is_named(vault, setting):
    with pytest.raises(SettingsError, match=setting.split()[0]):
        vault.write({"a.md": "x"}).configure("[site]", setting).build()


def test_each_page_is_marked_with_its_script(vault):
    notes = {
        "ar": ("Obsidian هو تطبيق لتدوين الملاحظات", "ar", "rtl"),
        "he": ("זהו דף בעברית", "he", "rtl"),
        "en": ("The word שלום means peace, and 和 does too.", "en", "ltr"),
        "hy": ("Բարեւ աշխարհ, ուրախ եմ քեզ տեսնել", "en", "ltr"),
        "ru": ("Слово שלום означает мир и приветствие.", "en", "ltr"),
        "zh": ("这是一个页面", "zh", "ltr"),
        "kanji": ("東京都内主要駅周辺再開発計画の環境影響評価報告書", "ja", "ltr"),
        "fa": ("این یک برگه برای یادداشت است", "fa", "rtl"),
        "ja": ("これは日本語のページです", "ja", "ltr"),
    }
    vault.write({f"{name}.md": text for name, (text, *_) in notes.items()}).build()
    for name, (_, language, direction) in notes.items():
        assert f'<article class="prose" lang="{language}" dir="{direction}">' in vault.html(name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Crème BRÛLÉE, Straße_2", ["creme", "brulee", "strasse", "2"]),
        ("用Git同步", ["用", "git", "同步", "步"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("שָׁלוֹם ＡＢ", ["שלום", "ab"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected
