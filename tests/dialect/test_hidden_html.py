"""Raw HTML hides what it would hide in a browser. test_hiding_like_a_browser.py tries random notes."""

import pytest

from compiler.engine.hashing import encode
from compiler.markdown.privacy.redaction import may_have_private_parts
from tests.dialect.reading import Html, compiled
from tests.dialect.test_hiding import seen, warnings


@pytest.mark.parametrize(
    "hidden",
    [
        "<div><script>\n\nSECRET\n\n</script></div>",
        "<div>\n<template>\n\n# SECRET\n\n</template>\n</div>",
        "<template><template>SECRET</template>SECRET</template>",
        "<div hidden/>SECRET</div>",
        "<div a<b hidden>SECRET</div>",
        "<b hidden>SECRET\n\nSECRET</b>",
        "<span hidden>SECRET\n\nSECRET</span>",
        "<my-note hidden><my-note>SECRET</my-note>SECRET</my-note>",
        '<p style="display:/**/n\\6f ne">SECRET</p>',
        '<p style="display&#58none">SECRET</p>',
        '<p style="opacity: 0">SECRET</p> <p style="font-size:0px">SECRET</p>',
        '<style>p::after, .a > i { display: none }</style>\n\n<span class="a"><i>SECRET</i></span>',
        "<dialog>SECRET</dialog>",
        '<video src="https://a.org/v.mp4">SECRET <img src="secret.png"></video>',
        '<iframe src="https://a.org">SECRET</iframe>',
        "<svg><desc>SECRET</desc><metadata>SECRET</metadata></svg>",
        "<div></ SECRET><?SECRET?></div>",
    ],
)
def test_what_a_browser_hides_is_cut(hidden):
    page = compiled(f"a\n\n{hidden}\n\nb")
    assert (seen(page), warnings(page)) == ("a b", [])
    assert b"secret" not in encode(page).lower() and may_have_private_parts(hidden)


@pytest.mark.parametrize(
    "typed",
    [
        '<iframe src="https://a.org" />\n\na\n\n<iframe src="https://a.org"></iframe>\n\nb',
        '<iframe src="https://a.org">\n\na\n\n<iframe src="https://a.org"></iframe>\n\nb',
        '<video src="https://a.org/v.mp4">\n\na b',
        '<script src="a.js" />\n\n</script>\n\na b',
        '<p style="opacity: 0.5; font-size: 0.8em">a</p><dialog open>b</dialog>',
        '<p style="font-size: 0"><i style="font-size: 9px">a b</i></p>',
        "<style>p:hover, a::after { display: none } @media print { p { display: none } }</style>\n\na b",
        "a <plaintext> <b hidden>x</b> b",
    ],
)
def test_what_its_author_sees_stays(typed):
    page = compiled(typed)
    assert (seen(page), " ".join(passage.text for passage in page.passages), warnings(page)) == ("a b", "a b", [])


def test_a_tag_in_backticks_within_a_block_of_html_is_text():
    page = compiled("<Note>\nUse `<script>` here.\n</Note>\n\nb")
    assert (seen(page), warnings(page)) == ("<Note> Use `<script>` here. </Note> b", [])


def test_a_player_keeps_its_sources():
    page = compiled('<video controls>\n<source src="https://a.org/v.mp4">\nNo video\n</video>')
    assert (Html(page.body.html).values("src"), page.passages) == (["https://a.org/v.mp4"], [])


@pytest.mark.parametrize(
    "typed",
    [
        "<div><script>\n\nSECRET",
        "<div hidden\n\nSECRET",
        "<div hidden>\n<table><td></div>SECRET</td></table>\n</div>",
        '<div title="SECRET>\nSECRET',
        "<span hidden>\n\nSECRET</span>\n\nSECRET",
        "<template id=a> SECRET",
        "<b></b><script> SECRET\n\nSECRET\n\n<script>SECRET</script>",
    ],
)
def test_a_tag_that_hides_more_than_was_meant_gets_a_warning(typed):
    page = compiled(f"a\n\n{typed}")
    assert (seen(page), set(warnings(page))) == ("a", {("unclosed-html", 3)})
