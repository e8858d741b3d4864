"""Each piece of the dialect, as typed and as shown."""

import re

import pytest

from tests.dialect.reading import PNG, Html, article, backlinks, build_each, compiled, faults, links

OTHERS = {
    "Note.md": "Intro ^intro\n\n## One\n\nfirst[^n]\n\n### Deep\n\ndeep\n\n## Two\n\n3. x\n4. y ^item\n\n[^n]: note",
    **dict.fromkeys(["p.png", "a.ogg", "v.mp4", "d.pdf", "z.zip"], PNG),
}
CALLOUT = '<div class="callout callout-note" data-callout="note"><p class="callout-title">'

# What is typed, and a part of the HTML that it gives, less newlines and the folders of attachments.
HTML = {
    "[[Note|label]]": '<a href="../note/" class="internal">label</a>',
    "[[Note.md#one#deep]]": 'href="../note/#deep"',
    "[[Note#^INTRO]]": 'href="../note/#%5Eintro"',
    "[[Missing]]": '<a class="unresolved">Missing</a>',
    "[[## x]] [[^^x]]": "<p>[[## x]] [[^^x]]</p>",
    "|a|\n|-|\n|[[Note\\|b]] ![[p.png\\|20]]|": '>b</a> <img src="p.png" alt="p.png" width="20"',
    "[[1]](https://example.org)": 'class="external" href="https://example.org">[1]</a>',
    "![[p.png|100x145]]": 'width="100" height="145"',
    '![a cat|100](p.png "Tom")': 'alt="a cat" title="Tom" width="100"',
    "![250](https://example.org/i.png)": '<img src="https://example.org/i.png" alt="" width="250"',
    "![[p.png#outline]]": '<img src="p.png#outline"',
    "![[a.ogg]]": '<audio src="a.ogg"',
    "![[v.mp4]]": '<video src="v.mp4"',
    "![[d.pdf#page=3]]": '<iframe class="pdf" src="d.pdf#page=3"',
    "![[d.pdf#height=400]]": 'height="400"',
    "![[z.zip]]": '<p><a href="z.zip" class="file">z.zip</a></p>',
    "![](https://youtu.be/abc)": 'src="https://www.youtube-nocookie.com/embed/abc"',
    "![](https://x.com/a/status/1)": '<a href="https://x.com/a/status/1"',
    "![](https://example.org/v.mp4)": '<video src="https://example.org/v.mp4"',
    "![[Note#^item]]": '<ol start="4"><li id="e1:^item">y</li></ol>',
    "> [!NOTE]\n> body": f"{CALLOUT}Note</p><p>body</p></div>",
    "> [!note] A *b*\nlazy": f"{CALLOUT}A <em>b</em></p><p>lazy</p></div>",
    "> [!faq]- T\n> b": '<details class="callout callout-question" data-callout="faq"><summary',
    "> [!tip]+": 'data-callout="tip" open>',
    "> [!odd]": 'class="callout callout-note" data-callout="odd"><p class="callout-title">Odd</p>',
    "> [!note]\n> > [!note] In\n>\n> after": f"{CALLOUT}In</p></div><p>after</p></div>",
    "> [![badge](https://a.org/b.png)](https://a.org)": "<blockquote><p><a ",
    "==a **b**== ~~c~~ x == y": "<mark>a <strong>b</strong></mark> <s>c</s> x == y",
    "#a/b, #3d #é": '<a href="../-/tags/a/b/" class="tag">#a/b</a>, <a href="../-/tags/3d/"',
    "- [ ] a\n\t- [?] b": 'data-task="?"><input type="checkbox" disabled aria-label="Done" checked> b',
    "para ^a-1": '<p id="^a-1">para</p>',
    "> q\n\n^id": '<blockquote id="^id">',
    "> [!note]\n> q\n^id": 'id="^id"><p class="callout-title">Note</p><p>q</p></div>',
    "|a|\n|-|\n|b|\n^id": '<table id="^id"><thead><tr><th>a</th></tr></thead><tbody><tr><td>b</td></tr></tbody>',
    "|a|b|\n|-|-|\n|^x|2 ^y|\nend ^z": "<td>^x</td><td>2 ^y</td>",
    "# A\n# A\n# a-1": '<h1 id="a">A</h1><h1 id="a-1">A</h1><h1 id="a-1-1">',
    "$$\n- a\n$$": '<div class="math"><math alttext="- a" display="block">',
    "$$a $b$$ and $`c`$": '<math alttext="c" display="inline">',
    "\\$a$ $ b $": "<p>$a$ $ b $</p>",
    "```python\nif x: pass\n```": '<code class="language-python"><span class="k">if</span>',
    "- a\n\n<!-- -->\n\n- b": "<ul><li>a</li></ul><ul><li>b</li></ul>",
    '<a href="Note.md#two">n</a> <img src="p.png">': '<a href="../note/#two" class="internal">n</a> <img src="p.png">',
    '<img src="data:image/png;base64,AA==">': '<img src="data:image/png;base64,AA==">',
    '<a href="https://a.org/?x=1&copy=2">a</a>': 'href="https://a.org/?x=1&amp;copy=2"',
    "<div>\n*a*\n\n*b*\n</div>": "<div>*a*<p><em>b</em></p></div>",
    '<iframe src="https://a.org">\n\nb': "</iframe><p>b</p>",
    "<div><![odd[ a": "<div>&lt;![odd[ a</div>",
}

# What is typed, and all the text that it shows.
TEXT = {
    "![[Note#One]]": "One first1 Deep deep note ↩\ufe0e",
    "a ![[Note#^intro]] b": "a Intro b",
    "![[Note#Nowhere]]": "Note#Nowhere",
    "a[^X] b[^x]\n\n[^x]: one\n\n  two\n\nafter": "a1 b1 after one two ↩\ufe0e ↩\ufe0e",
    "a[^b] c[^a]\n\n[^a]: A\n[^b]: B\n\n    more\n\n[^unused]: U[^c]\n[^c]: C": "a1 c2 B more ↩\ufe0e A ↩\ufe0e",
    "a^[see [[Note]]] [^none]": "a1 [^none] see Note ↩\ufe0e",
    "a %%x%% b %%%% c": "a b c",
    "`%%` a `%%`": "%% a %%",
    "\\%% a \\%% b": "%% a %% b",
    "50%% up\n\n60%% down": "50%% up 60%% down",
    "%%\n```\n%%\nshown\n\n```\n%% code\n```": "shown %% code",
    "- a\n%% x %% %% y %%\n- b": "a b",
    "```\n---\ndraft: true\n---\n```": "--- draft: true ---",
    "Usage:\n\n    draft: true": "Usage: draft: true",
    "Type this.\n\ndraft: true": "Type this. draft: true",
    "Private: no entry\nDraft: on Monday": "Private: no entry Draft: on Monday",
    "> ![private jet](p.png) a": "a",
    "<!--\n```mermaid\nA-->B\n```\n-->\na\n\n```\nb-->c\n```": "a b-->c",
    "<!--\n```\nx\n``` -->\na\n\n```\nb\n```\n<!-- c -->": "a b",
    "The <title> and <script> tags, or an <iframe>.\n\nb": "The <title> and <script> tags, or an <iframe>. b",
    "%%\nx %% a\n\n%%\ny\n%%\nb": "a b",
    "<!--\nx <!-- y --> a\n\nb --> c": "a b --> c",
    "a <script>b</script> c": "a c",
    "---\n\nA rule opens this.\n\n---\n\nb": "A rule opens this. b",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_each(tmp_path_factory.mktemp("syntax"), [*HTML, *TEXT], OTHERS)


@pytest.mark.parametrize(("number", "typed"), list(enumerate(HTML)))
def test_html(built, number, typed):
    assert HTML[typed] in re.sub(r"\n|\.\./-/files/\w+/", "", built.article(str(number)))


@pytest.mark.parametrize(("number", "typed"), list(enumerate(TEXT, len(HTML))))
def test_text(built, number, typed):
    assert article(built, str(number)).text == TEXT[typed]


def test_ids_stay_unique_when_a_note_is_embedded_twice(show):
    page = show("## One\n\nmine[^n]\n\n![[Note]]\n\n![[Note]]\n\n[^n]: own", OTHERS)
    ids = page.values("id")
    assert len(ids) == len(set(ids)) == 17
    assert all(url[1:] in ids for url in page.values("href") if url.startswith("#"))


def test_links_in_an_embedded_note_start_from_that_note(show, vault):
    show("![[a/inner]]", {"a/inner.md": "[x](x.md)", "a/x.md": "near", "x.md": "far"})
    assert links(vault, "page") == ["a/inner/", "a/x/"]


def test_an_embed_loop_is_cut_and_reported_with_its_path(show, vault):
    page = show("start\n\n![[b]]", {"b.md": "middle ![[page]]"})
    assert page.text == "start b middle page"
    assert faults(vault.report) == [("embed-loop", "b.md", 1), ("embed-loop", "page.md", 3)]
    assert vault.report.problems[1].message.endswith("page.md → b.md → page.md")


def test_a_diagrams_nodes_link_but_stay_out_of_the_graph(show, vault):
    diagram = 'graph TD\nA["My note"] --> Other --> C(Gone):::internal-link --> D\nclass A,Other internal-link;'
    page = show(f"```mermaid\n{diagram}\n```", {"My note.md": "x", "Other.md": "y"})
    assert page.text.endswith('internal-link; click A "../my-note/" click Other "../other/"')
    assert (faults(vault.report), backlinks(vault, "other")) == ([("broken-link", "page.md", 1)], [])


def test_the_settings_can_overrule_the_vault_on_line_breaks(show, vault):
    assert not show("a\nb").all("br")
    vault.configure("[content]\nstrict_line_breaks = false")
    assert len(show("a\nb").all("br")) == 1


def test_the_commonmark_dialect_leaves_obsidians_syntax_as_text(show, vault):
    vault.configure('[content]\ndialect = "commonmark"')
    typed = "[[a]] ==b== #c $d$ %%e%% ^[f] ^g"
    assert show(f"{typed} <!-- h -->").text == typed


def test_a_github_wiki(show, vault):
    vault.configure('[content]\ndialect = "github-wiki"')
    others = {"My-Page.md": "mine", "_Sidebar.md": "side", "img/p.png": PNG}
    page = show(
        "[[my page]] [[out|https://a.org]] [[/img/p.png|alt=cat|width=20px]] [[_TOC_]]\n\n[[include:My Page]]", others
    )
    assert (page.text, links(vault, "page"), vault.report.pages) == (
        "my page out mine",
        ["my-page/", "https://a.org"],
        2,
    )
    assert [(image["alt"], image["width"]) for image in page.all("img")] == [("cat", "20")]
    assert ">My Page</h1>" in vault.html("my-page")


def test_alternative_texts_and_titles_are_read_apart_from_prose():
    page = compiled('![a cat](p.png) See [this](https://a.org "the source").\n\n| | b |\n|-|-|\n| | d |\n| e | f |')
    assert [(passage.kind, passage.text) for passage in page.passages] == [
        ("prose", "See this."),
        ("other", "a cat\nthe source"),
        ("other", "b\nd\ne | f"),
    ]
    assert compiled("![a](p.png)").blocks != compiled("![b](p.png)").blocks


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("a\n\nLIKE '%%b'\n\nor '%%c'", "unclosed-comment"),
        ("a\n\nType <!-- first.\n\nb --> c", "unclosed-comment"),
        ("a\n\n<style> is a tag\n\nb", "unclosed-html"),
        ("> |a|b|\n> |-|-|\n> |[[Note|label]]|c|\n> |d\\|e|f||", "extra-cells"),
    ],
)
def test_text_that_is_hidden_by_a_likely_slip_gets_a_warning(typed, code):
    assert [(problem.code, problem.line) for problem in compiled(typed).problems] == [(code, 3)]


def test_the_id_of_a_private_callout_goes_with_it():
    assert compiled("a\n\n> [!private]\n> b\n\n^id\n\nc").body.html == "<p>a</p>\n<p>c</p>\n"


def test_tex_that_cannot_be_converted_is_shown_as_typed(show, vault):
    assert Html(show("a\n\n$x^2^3 \\left($").source).text == "a x^2^3 \\left("
    assert faults(vault.report) == [("bad-math", "page.md", 3)]


def test_private_in_turkish_capitals_hides_a_callout():
    assert compiled("a\n\n> [!PRİVATE]\n> b").body.html == "<p>a</p>\n"
