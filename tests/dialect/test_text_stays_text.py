"""Neither raw HTML nor any other text can become a script, in a page or in its Markdown copy."""

import json
import os
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from compiler.link.embeds import ExpandedPage
from compiler.link.fill import fill_html, fill_markdown
from compiler.link.resolver import Target
from tests.dialect.reading import BASE, Html, compiled, header
from tests.support.system import IS_WINDOWS

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(gfm_autolink_plugin)
BREAKOUT = "\"'></title></script><img src=x onerror=alert(1)>]]>"
MARKUP = [
    "<script>alert(1)</script> <style>*{}</style> <img src=x onerror=alert(1)>",
    '<a href="javascript:alert(1)">a</a> <a href=" java&#9;script:alert(1)">b</a> [c](javascript:alert(1))',
    '<iframe src="javascript:alert(1)" srcdoc="<script>alert(1)</script>"></iframe>',
    "<svg><a xlink:href='javascript:alert(1)'><script>alert(1)</script></svg>",
    "<form>\n[a](javascript:alert(1)) <button formaction=x>",
    "<object data=x></object><embed src=x><base href=x><meta http-equiv=refresh>",
    '</article><wikic-kept data-wikic="0"></wikic-kept> <b data-wikic="99">a</b> data-wikic="99">',
    "<x><div>`<script>alert(1)</script>`",
    "$\\text{<script>alert(1)</script>} \\href{javascript:alert(1)}{a}$",
    f"```{BREAKOUT}\n{BREAKOUT}\n```",
    f"```mermaid\n{BREAKOUT}\n```",
    f"> [!{BREAKOUT[:-3]}]",
    f"[[a|{BREAKOUT[:-3]}]] ![[{BREAKOUT[:-3]}]] ![[p.png|{BREAKOUT[:-3]}]]",
    '- ["] a',
    "[[a|https://a.org/<img src=x onerror=alert(1)>]]",
    "![[a|www.a.org/<img src=x onerror=alert(1)>]]",
]


def active_parts(html):
    found = []
    for tag, attributes in Html(html).elements:
        found += [tag] * (tag in ("script", "style", "object", "embed", "base", "meta", "form", "article"))
        found += [name for name in attributes if name.startswith("on") or name in ("srcdoc", "data-wikic")]
        urls = [attributes.get(name) or "" for name in ("href", "src", "xlink:href")]
        found += [url for url in urls if "script:" in "".join(url.split())]
    return found


def filled(text, *, resolved=True):
    """A note's HTML, and the HTML that its Markdown copy gives."""
    page = compiled(text)
    assert not page.refused
    kind = "file" if resolved else "nothing"
    targets = [Target(kind, "a", "a.png" * resolved, label=each.label or each.name) for each in page.references]
    shown = ExpandedPage("", "", page.body, targets, {})
    return fill_html(shown, ""), GFM.render(fill_markdown(shown, lambda _: "a"))


@pytest.mark.parametrize("text", MARKUP)
def test_markup_is_made_harmless(text):
    assert [active_parts(html) for html in filled(text) + filled(text, resolved=False)] == [[]] * 4


def test_a_style_cannot_cover_the_page():
    for html in filled('<div style="color: red; position: fixed">a</div>'):
        assert "red" in html and "fixed" not in html


def test_front_matter_stays_text_in_every_file(vault):
    keys = ["title", "description", "tags", "aliases", "cssclasses", "author", "permalink"]
    fields = [f"{key}: {json.dumps(BREAKOUT)}" for key in keys]
    folder = "' onerror=x" if IS_WINDOWS else "<img onerror=x>"
    vault.write({"a.md": header(*fields, "date: 2024-01-01") + "[[b]]", "b.md": "[[a]]", f"{folder}/c.md": "c"})
    vault.configure(f'[site]\nurl = "{BASE}"', '[content]\nproperties = ["author"]').build()
    for file in vault.site.rglob("*.html"):
        assert not [
            name for _, attributes in Html(file.read_text()).elements for name in attributes if name[:2] == "on"
        ]
    feeds = [ElementTree.parse(file) for file in vault.site.rglob("*.xml")]
    assert BREAKOUT in [text for feed in feeds for text in feed.getroot().itertext()]


PIECES = [*"*_`[]()<>|\\&!~:-+.\n\n   aé中1", "**", "~~", "==", "```", "1. ", "- ", "> ", "# ", "\n\n", "\n  ", "](u)"]
PIECES += [
    "[[1. a]]",
    "[[b|- c]]",
    "![[d|# e]]",
    "<b>",
    "</b>",
    "<x>",
    "<div>",
    "<pre>",
    "</pre>",
    "&lt;script>",
    "&#35;",
]
PIECES += ["`<script>`", "http://a.bc", "\n-|-\n", "\n===\n", "*a*", "**a**", "_a_", "\\*", "&amp;", "amp;", "\n- "]


@settings(max_examples=int(os.environ.get("WIKIC_EXAMPLES", "400")))
@given(st.lists(st.sampled_from(PIECES), min_size=2, max_size=16).map("".join), st.booleans())
def test_the_markdown_copy_shows_the_same_text(text, resolved):
    html, copy = filled(
        text.replace("[!", "[ !").replace("] ", "]"), resolved=resolved
    )  # a copy has no callout or task
    assert active_parts(html) == active_parts(copy) == []
    assert "".join(Html(copy).text.split()) == "".join(Html(html).text.split())


def test_a_copy_keeps_an_embedded_note_inside_its_list_and_quote(vault):
    inner = "## Part\n\ntext[^1]\n\n```\ncode\n```\n\n[^1]: note"
    vault.write({"a.md": "> - [x] ![[b]]\n> - last[^1]\n\n[^1]: own", "b.md": inner}).build()
    copy = (vault.site / "a/index.md").read_text()
    tags = [tag for tag, _ in Html(GFM.render(copy.partition("[^e1-1]:")[0])).elements]
    assert tags == ["h1", "blockquote", "ul", "li", "p", "p", "strong", "a", "h2", "p", "pre", "code"]
    assert ">   [^e1-1]: note\n" in copy and "\n[^1]: own\n" in copy
