"""The examples of the CommonMark specification, and that wikic's quicker rule dispatch changes no result."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin
from msgspec.structs import asdict

from compiler.dialects import COMMONMARK
from compiler.markdown.parser import parser

STOCK = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(gfm_autolink_plugin)
DIFFERENCES = {
    "comments are removed, since they are private": [177, 179, 183, 625, 626],
    "a bare URL or e-mail address is a link, as on GitHub": [608, 611, 612],
}


def stock_token(token):
    return Token(**asdict(token) | {"children": token.children and list(map(stock_token, token.children))})


def render(markdown):
    tokens = parser(COMMONMARK).parse(markdown)
    return STOCK.renderer.render(list(map(stock_token, tokens)), STOCK.options, {})


def test_the_specifications_examples():
    if "WIKIC_COMMONMARK_SPEC" not in os.environ:
        pytest.skip("WIKIC_COMMONMARK_SPEC does not name the specification's spec.txt")
    text = Path(os.environ["WIKIC_COMMONMARK_SPEC"]).read_text().replace("→", "\t")
    examples = re.findall(r"(?ms)^`{32} example\n(.*?)^\.\n(.*?)^`{32}$", text)
    # markdown-it's renderer, which wikic does not use, puts no newline into an empty quote.
    given_html = [render(markdown).replace("<blockquote></", "<blockquote>\n</") for markdown, _ in examples]
    different = [number for number, (_, html) in enumerate(examples, 1) if given_html[number - 1] != html]
    assert (len(examples), different) == (652, sorted(number for some in DIFFERENCES.values() for number in some))


PIECES = [*"*_`[]()<>|\\&#!~:-=+.\n\n\n   aéж", "**", "**", "**a**", "~~", "```", "1. ", "- ", "> ", "    ", "\n\n"]
PIECES += ["![", "](u)", "](https://a.bc/d_e?f=g#h)", "`a`", "\n- a\n", "* a\n", "1. a\n", "2. a\n", "\n# a"]
PIECES += ["[a]: u\n", "[a]", "<b>", "<div>", "&amp;", "www.a.bc", "http://a.bc", "a@b.cd", "\n-|-\n", "\n===\n", "---"]
PIECES += ["[a](", "![a](", "![](", ' "t&lt;")', "a%20b&amp;.md", "file:a)", "<https://a.bc/%41>"]
URL_PIECES = [*"aA1./:?#@%&'[ é\n", "https://", "b://", "//", "data:image/", "a.bc", "xn--9ca", "%41", "a" * 62, ":80"]


@settings(max_examples=int(os.environ.get("WIKIC_EXAMPLES", "200")))
@given(st.lists(st.sampled_from(URL_PIECES), max_size=7).map("".join))
def test_urls_are_escaped_and_shown_as_markdown_it_does(url):
    own = parser(COMMONMARK)
    assert (own.normalizeLink(url), own.normalizeLinkText(url)) == (
        STOCK.normalizeLink(url),
        STOCK.normalizeLinkText(url),
    )


@settings(max_examples=int(os.environ.get("WIKIC_EXAMPLES", "400")))
@given(st.lists(st.sampled_from(PIECES), min_size=3, max_size=30).map("".join))
def test_the_parser_agrees_with_markdown_it_as_it_comes(markdown):
    assert render(markdown) == STOCK.render(markdown)
