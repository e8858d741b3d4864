"""Real wikis, unedited. WIKIC_LONG_TESTS adds the largest."""

import os
import re
from collections import Counter
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from selectolax.lexbor import LexborHTMLParser

import wikic
from tests.dialect.reading import BASE, Html, crawl
from tests.support.vault import Vault

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
LONG = pytest.mark.skipif("WIKIC_LONG_TESTS" not in os.environ, reason="WIKIC_LONG_TESTS is not set")

# What a copy spells in its own way: math, the titles of callouts, footnotes, diagrams' links, and players.
RESPELLED = re.compile(r'<math|class="(callout|footnote|mermaid|task)|<(audio|video|iframe)')

# Each mark that no reader should meet, and how an author escapes it.
MARKS = {
    r"\*\*": r"\\\*",
    r"==\w|\w==(?!\S)": r"\\=",
    r"\[\[": r"\\\[",
    r"\s\^[a-z0-9-]{4,}\s*$": r"\\\^",
    r"\$\$": r"\\\$",
    r"(?m)^:::": r"\\:",
    r"\\(frac|begin|alpha|sum|text|math[a-z]+)\b": r"\\\\",
}
WIKIS = ["help-en", "kepano", pytest.param("help-all", marks=LONG)]


@pytest.fixture(scope="module", params=WIKIS)
def built(request, corpus, tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp(request.param))
    vault.configure(
        f'[site]\nurl = "{BASE}"', f'[content]\npath = "{corpus(request.param).as_posix()}"\npublish = "all"'
    )
    vault.content = corpus(request.param)
    vault.name, vault.report = request.param, vault.build()
    return vault


def test_no_page_fails_and_no_link_is_dead(built):
    assert [problem for problem in built.report.problems if problem.severity == "error"] == []
    assert crawl(built.site)[1] == []
    if built.name == "help-en":
        codes = Counter(problem.code for problem in built.report.problems)
        assert codes == {"broken-link": 8, "missing-attachment": 1, "address-clash": 1}


def prose(html):
    """The text of each block, less code, formulas and embedded notes, which are judged on their own pages."""
    page = LexborHTMLParser(html)
    page.strip_tags(["code", "pre", "kbd", "math"], recursive=True)
    for node in reversed(page.css(".embed, [data-query], a")):
        node.replace_with("link")
    return [block.text() for block in page.css("p, li, td, th, h1, h2, h3, h4, h5, h6, summary, div")]


@pytest.mark.parametrize("built", [*WIKIS, "dv-example", pytest.param("hub", marks=LONG)], indirect=True)
def test_no_mark_is_left_in_prose_unless_it_is_escaped_or_named(built):
    named = {problem.path for problem in built.report.problems if problem.code in ("unread-syntax", "extra-cells")}
    left = []
    with wikic.open(built.root) as project:
        pages = project.pages()
    for page in pages:
        texts = [] if page.path in named else prose(built.article(unquote(page.url).lstrip("/")))
        for mark, escaped in MARKS.items():
            found = [text for text in texts if re.search(mark, text)]
            if found and not re.search(escaped, built.read(page.path)):
                left.append((page.path, mark, found[-1][:100]))
    assert left == []
    if built.name in ("help-en", "kepano"):  # which are healthy
        assert named == set()


def test_the_markdown_copies_show_the_same_text(built):
    compared = 0
    for copy in built.site.rglob("index.md"):
        html = built.article(copy.parent)
        shown, copied = ("".join(Html(each).text.split()) for each in (html, GFM.render(copy.read_text())))
        if not RESPELLED.search(html):
            assert copied.endswith(shown), copy
        else:
            words = Html(re.sub(r'(?s)<math.*?</math>|<(p|summary) class="callout-title">\w+<', "<", html)).text.split()
            assert [word for word in words if word.isalpha() and word != "click" and word not in copied] == [], copy
        compared += 1
    assert compared == built.report.pages
