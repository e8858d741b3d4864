"""Hidden elements and comments in formulas take what their author hid, and no more."""

import re

import pytest

from compiler.markdown.privacy.redaction import may_have_private_parts
from tests.dialect.reading import Html, article, compiled, faults, links


def seen(page):
    return Html(re.sub("\0.*?\0", "", page.body.html)).text


def warnings(page):
    """The warnings about what is hidden. Many of the samples also use another tool's syntax, or a script."""
    return [(each.code, each.line) for each in page.problems if each.code not in ("unread-syntax", "removed-html")]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("[a](<my hidden notes.md>) and text", "a and text"),
        ("![a](<my hidden file.png>) and text", "and text"),
        ("[[a <b hidden> c]] d", "a <b hidden> c d"),
        ('<img src="a.png" alt="<b hidden>"> a', "a"),
        ("Shape <batch hidden> ok", "Shape <batch hidden> ok"),
        ("[r]: <my hidden file.md>\n\n[a][r] b", "a b"),
        ('<embed src="a.mp3" hidden>\n\na', "a"),
        ('<link rel="x" hidden>\n\na', "a"),
        ("<span hidden>`x`</span> after", "after"),
        ("<div hidden>x\\</div>\n\na", "a"),
        ('<script>\n"<div hidden>"\n</script>\n\na', "a"),
        ("<ul>\n<li hidden>x\n<li>a\n<li hidden>x\n</ul>\n\nb", "a b"),
        ("<dl><dt hidden>x<dd>a</dl>", "a"),
        ("<p hidden>x\n<p>a\n<p hidden>x\n\nb", "a b"),
        ("<table><tr><td hidden>x<td>a<tr hidden><td>x<td>x<tr><td>b</table>", "a b"),
        ("**a <i hidden>x** x</i> b", "a b"),
        ("<div hidden>\n\n- x\n- x </div> a\n- b", "a b"),
    ],
)
def test_the_text_around_a_hidden_element_stays(typed, shown):
    page = compiled(typed)
    assert (seen(page), warnings(page)) == (shown, [])


def test_a_hidden_element_leaves_no_empty_blocks_but_keeps_a_table_whole():
    assert compiled("<b hidden>x</b>\n\n<div hidden>\n\n# x\n\n- x\n\n</div>\n\na").body.html == "<p>a</p>\n"
    assert len(Html(compiled("| a | b |\n|-|-|\n| <b hidden>x</b> | c |").body.html).all("td")) == 2


@pytest.mark.parametrize("typed", ["a\n\nb\nc <b hidden>x", "a\n\n<div>\n<div hidden>\n\nx"])
def test_a_hidden_element_that_is_not_closed_gets_a_warning(typed):
    assert warnings(compiled(typed)) == [("unclosed-html", 4)]


def test_a_hidden_anchor_can_be_linked_to_and_later_lines_keep_their_numbers(show, vault):
    show('<a id="x" style="display:none"></a> [a](#x) <b hidden>\nx\n</b> [[gone]]')
    assert links(vault, "page")[1] == "page/#x" and "x" in article(vault, "page").values("id")
    assert faults(vault.report) == [("broken-link", "page.md", 3)]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("Costs 5$/month (20% off), or 50$/year.", "Costs 5/month(20%off),or50/year."),
        ("$50%$ $%$", "50% %"),
        ("$95% \\pm 2$", "95%±2"),
        ("$HOME/%USERPROFILE%/$USER", "HOME/%USERPROFILE%/USER"),
        ("$20\u202f% a$", "20%a"),
        ("$\\text{5 % a} 6\\%$", "5 % a6%"),
        ("$$\n5% a % x\n% x\nb\n$$", "5%ab"),
        ("```math\n% x\n```", ""),
    ],
)
def test_a_percent_sign_in_a_formula_is_shown(typed, shown):
    page = compiled(typed)
    assert (seen(page), warnings(page)) == (shown, [])


def test_a_cut_in_a_formula_of_one_line_gets_a_warning():
    assert warnings(compiled("a\n\nb\n5$/mois (20 % de remise), ou 50$/an")) == [("unclosed-comment", 4)]


def test_whether_a_note_may_have_private_parts():
    private = ["%% a", "$a % b$", "<!-- a", "> [!private]", '<b title=">" hidden>', "> <p\n> style='display: none'>"]
    assert all(map(may_have_private_parts, private))
    assert not any(map(may_have_private_parts, ["5% a", "> [!note]", "<b>a hidden gem</b>"]))
