"""The order, addresses, redirects and static files that a wiki's own settings and front matter give."""

import json
import re

from tests.site.browsing import hosted
from tests.support.vault import codes, files_in


def tree(site, branch="top"):
    """The navigation as titles, with a pair of a title and its items for each section."""
    items = json.loads((site / f"-/tree/{branch}.json").read_text())["items"]
    return [(title, tree(site, inner)) if inner else title for title, _, inner in items]


def neighbor(html, rel):
    link = re.search(rf'<a rel="{rel}" href="([^"]*)"', html)
    return link and link[1]


def page(title, *front_matter):
    return "---\n" + "\n".join([f"title: {title}", *front_matter]) + "\n---\nText.\n"


NAV = """[site]
nav = [%s, { Guide = ["guide/z.md", "guide/"] }, { SECRET = ["draft.md"] }, { Code = "https://example.org/c" }]
"""


def test_the_navigation_orders_pages_and_a_new_order_rewrites_only_their_neighbours(vault):
    notes = {f"{name}.md": page(name) for name in ("a", "b", "c", "d", "e", "aside", "guide/z", "guide/x")}
    vault.write(notes | {"guide/y.md": page("y", "order: 1"), "draft.md": page("SECRET", "draft: true")})
    report = vault.configure(NAV % '"e.md", "d.md", "c.md", "b.md", "a.md"').build()
    assert tree(vault.site) == ["e", "d", "c", "b", "a", ("Guide", ["guide/z", "y", "guide/x"]), "Code"]
    assert (neighbor(vault.html("a"), "prev"), neighbor(vault.html("a"), "next")) == ("../b/", "../guide/z/")
    assert "neighbors" not in vault.html("aside")
    assert codes(report) == ["private-link"]
    before = files_in(vault.site)
    assert b"SECRET" not in b"".join(before.values())

    vault.configure(NAV % '"d.md", "e.md", "c.md", "b.md", "a.md"').build()
    after = files_in(vault.site)
    pages = {path for path in after if after[path] != before[path] and not path.startswith("-/")}
    assert pages == {"d/index.html", "e/index.html", "c/index.html", "index.html"}  # the last lists them all
    assert after == vault.clean_build()


def test_folders_take_title_and_order_from_their_index_pages_and_stay_apart(vault):
    vault.write({"C/a.md": "A", "C#/b.md": "B", "z/index.md": page("First steps"), "z/c.md": "C"}).build()
    assert tree(vault.site) == [("C", ["a"]), ("C#", ["b"]), ("First steps", ["First steps", "c"])]
    assert '<a href="../../z/">First steps</a>' in vault.html("z/c")
    assert "neighbors" not in vault.html("z/c")
    vault.write({"z/index.md": page("Start", "weight: 1")}).build()
    assert [title for title, _ in tree(vault.site)] == ["Start", "C", "C#"]
    assert neighbor(vault.html("z/c"), "next") == "../../c/a/"
    assert files_in(vault.site) == vault.clean_build()


def test_written_addresses_redirects_and_static_files(vault):
    links = "[a](/old/Page.html) [b](/Docs/FAQ.html) ![c](/img/c.svg) [d](/private/d.txt)"
    vault.write({"a.md": page("A", "permalink: /Docs/FAQ.html"), "b.md": page("B", "permalink: Big"), "c.md": links})
    static = ("CNAME", "img/c.svg", ".well-known/x", ".env", "private/d.txt", "ignored.txt", "note.md", "c/index.html")
    vault.write({f"../static/{name}": "<svg></svg>" for name in static} | {"../.gitignore": "ignored.txt\n"})
    redirects = '{ "old/Page.html" = "a.md#part", out = "https://example.org/?a=1&b", c = "a.md", x = "d.md" }'
    vault.write({"d.md": page("D", "draft: true")})
    vault.configure(f'[site]\nstatic = "static"\nredirects = {redirects}', '[content]\nexclude = ["private/"]')
    report, files = vault.build(), files_in(vault.site)
    assert "<article" in (vault.site / "Docs/FAQ.html").read_text() and (vault.site / "Docs/FAQ.md").exists()
    assert {"Big/index.html", "CNAME", "img/c.svg", ".well-known/x"} <= files.keys()
    assert not files.keys() & {".env", "private/d.txt", "ignored.txt", "note.md", "x/index.html", "big/index.html"}
    assert "url=../../Docs/FAQ.html" in vault.html("docs/faq")
    assert b"url=../../../Big/" in files["-/moved/big/index.html"] and b"/-/moved" in files["404.html"]
    assert b"url=../Docs/FAQ.html#part" in files["old/Page.html"]
    assert b"url=https://example.org/?a=1&amp;b" in files["out/index.html"]
    assert re.findall(r'(?:href|src)="([^"]*)"', vault.article("c")) == ["../Docs/FAQ.html"] * 2 + ["../img/c.svg"]
    assert codes(report) == ["address-clash", "private-link", "withheld-attachment"]


def test_an_unlisted_page_is_reached_only_by_its_address_and_by_links(vault):
    vault.write({"a.md": "[[quiet|This]]", "b.md": page("B", "order: 1"), "aside/quiet.md": "Quokka [[b]] #quokka"})
    vault.configure('[site]\nurl = "https://example.org/"').commit()
    vault.build()
    vault.write({"aside/quiet.md": "---\nunlisted: true\n---\nQuokka [[b]] #quokka"}).build()
    files = files_in(vault.site)
    naming = {path for path, data in files.items() if re.search(rb"(?i)quiet|quokka", data) and "assets/" not in path}
    assert naming == {f"{address}/index.{suffix}" for address in ("a", "aside/quiet") for suffix in ("html", "md")}
    assert '"noindex"' in vault.html("aside/quiet")
    assert files == vault.clean_build()


def test_a_github_wiki_has_its_sidebar_as_navigation_and_its_footer_on_each_page(vault):
    sidebar = (
        "**Guide**\n* [[Start|Get Started]]\n  * [FAQ](https://github.com/a/b/wiki/FAQ)\n<!-- * [[SECRET|Home]] -->"
    )
    vault.write({"Home.md": "Hi", "Get-Started.md": "Go", "FAQ.md": "Ask", "_Sidebar.md": sidebar})
    vault.write({"_Footer.md": "See the [[FAQ]]. <!-- SECRET -->"}).build()
    assert tree(vault.site) == [("Guide", [("Start", ["Start", "FAQ"])])]
    assert 'See the <a href="../faq/"' in vault.html("get-started")
    assert b"SECRET" not in b"".join(files_in(vault.site).values())
    vault.write({"_Footer.md": "---\ndraft: true\n---\nSee"}).build()
    assert "wiki-footer" not in vault.html("faq")


def test_a_browser_is_led_from_a_former_address_in_lower_case_to_the_page_and_its_tree(vault, browser):
    vault.write({"a.md": page("A", "permalink: Big"), "b.md": page("B", "permalink: b.html")})
    vault.configure('[site]\nnav = ["a.md", "b.md", { Code = "https://example.org/c" }]').build()
    with hosted(vault.site) as url, browser.new_page() as tab:
        tab.goto(f"{url}big/#top")
        tab.wait_for_url(f"{url}Big/#top")
        tab.click("[rel=next]")
        assert tab.inner_text(".tree [aria-current]") == "B"
        assert tab.get_attribute(".tree li:last-child a", "href") == "https://example.org/c"
