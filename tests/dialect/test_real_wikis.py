"""Real wikis, unedited. WIKIC_LONG_TESTS adds the largest."""

import os
import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from tests.dialect.reading import BASE, Html, crawl
from tests.support.vault import Vault

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
LONG = pytest.mark.skipif("WIKIC_LONG_TESTS" not in os.environ, reason="WIKIC_LONG_TESTS is not set")

# What a copy spells in its own way: math, the titles of callouts, footnotes, diagrams' links, and players.
RESPELLED = re.compile(r'<math|class="(callout|footnote|mermaid|task)|<(audio|video|iframe)')


@pytest.fixture(scope="module", params=["help-en", "kepano", pytest.param("help-all", marks=LONG)])
def built(request, corpus, tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp(request.param))
    vault.configure(f'[site]\nurl = "{BASE}"', f'[content]\npath = "{corpus(request.param)}"\npublish = "all"')
    vault.name, vault.report = request.param, vault.build()
    return vault


def test_no_page_fails_and_no_link_is_dead(built):
    assert [problem for problem in built.report.problems if problem.severity == "error"] == []
    assert crawl(built.site)[1] == []
    if built.name == "help-en":
        codes = Counter(problem.code for problem in built.report.problems)
        assert codes == {"broken-link": 8, "missing-attachment": 1, "address-clash": 1}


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
