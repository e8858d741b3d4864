"""The dialects of MkDocs and mdBook. benchmarks/docs_sites.py compares whole sites with the real tools."""

import json
import re

import pytest

from compiler.dialects import DialectChoice
from compiler.document.holes import HOLES
from compiler.document.page import Note, Syntax
from compiler.markdown.compile import compile_note
from compiler.markdown.privacy.redaction import may_have_private_parts
from tests.dialect.reading import Html, faults
from tests.support.vault import Vault

TABS = '=== "One"\n    first\n\n===+ "Two"\n    second\n\n===! "Three"\n    third\n'


def page(text, dialect="mkdocs", **options):
    compiled = compile_note(Syntax(DialectChoice(dialect, "", json.dumps(options))), Note(text))
    assert not compiled.refused
    return compiled


def html(text, dialect="mkdocs", **options):
    return re.sub(r"\n|\0i0\0", "", page(text, dialect, **options).body.html)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('!!! tip inline "A *b*"\n\n    c\n\nd', 'tip"><p class="callout-title">A <em>b</em></p><p>c</p></div><p>d'),
        ("a\n???+ warning\n\tb", 'open><summary class="callout-title">Warning</summary><p>b</p></details>'),
        ("/// details | A\n    type: tip\n\n```\n///\n```\n///\nb", "<code>///</code></pre></details><p>b</p>"),
        ("/// tab | A\na\n///\n/// tab | B\nb\n///", '</section><section class="tab" id="__tabbed_1_2">'),
        (TABS, 'data-selected id="__tabbed_1_2"><p class="tab-title">Two</p><p>second</p></section></div><div'),
        ("a\nb\n:   c\n\n    d\n:   e", "<dt>a</dt><dt>b</dt><dd><p>c</p><p>d</p></dd><dd><p>e</p></dd>"),
        ("   1. a\n\n    b", "<li><p>a</p><p>b</p></li>"),
        ("- a\n\n      b", "<li><p>a</p><p>b</p></li>"),
        ("- a\n  - b", "<li>a<ul><li>b</li></ul></li>"),
        ("<div markdown>\n    **a**\n</div>\n*b*", "<div><p><strong>a</strong></p></div><p><em>b</em></p>"),
        ("<div>\n    <p>a</p>\n\n    <p>*b*</p>\n</div>", "<p>*b*</p></div>"),
        ("*{hidden}* **{a}** ^^{b}^^ c_{d}", "<em>{hidden}</em> <strong>{a}</strong> <ins>{b}</ins> c_{d}"),
        ("++a+b++{ #c .d } {++e++}{++f++}", '<span id="c"><kbd>A</kbd>+<kbd>B</kbd></span> <ins>e</ins><ins>f'),
        ("<br>\n**a**", "<strong>a</strong>"),
        ("![a](https://a.org/a.png){ width=30 .b }", 'alt="a" width="30"'),
        (
            "[a](https://a.org){ #b .md-button } {c}",
            '<span id="b"><a class="external" href="https://a.org">a</a></span> {c}',
        ),
        ("[a](https://a.org/b c)", 'href="https://a.org/b%20c"'),
        ("a W3C `W3C`\n*[W3C]: Web", '<p>a <abbr title="Web">W3C</abbr> <code>W3C</code></p>'),
        ('++ctrl+delete+"x y"++', "<kbd>Ctrl</kbd>+<kbd>Del</kbd>+<kbd>x y</kbd>"),
        ("H~2~O x^2^ ^^a^^ ==b== ~~c~~", "H<sub>2</sub>O x<sup>2</sup> <ins>a</ins> <mark>b</mark> <s>c</s>"),
        ("~/a ~/b 2^3 4^5 C++ c++", "<p>~/a ~/b 2^3 4^5 C++ c++</p>"),
        ("{~~a~>*b*~~}", "<del>a</del><ins><em>b</em></ins>"),
        (":material-check:{ .big } :smile: (c)", "<p>✓ 😄 ©</p>"),
        ("```\na # (1)!\n```\n`#!py b`", "a # (1)</code></pre><p><code>b</code>"),
        ("| a | b |\n|-|-|\n| `c|d` | e |", "<td><code>c|d</code></td><td>e</td>"),
        ("a\n[b]: https://a.org\n\n[b]", 'href="https://a.org">b</a>'),
    ],
)
def test_mkdocs(text, expected):
    assert expected in html(text)


def test_syntax_that_may_be_text_needs_its_extension():
    text = "H~2~O x^2^ ++a++ (c) *b*{c}"
    assert Html(html(text, markdown_extensions={})).text == "H~2~O x^2^ ++a++ (c) b{c}"


@pytest.mark.parametrize(
    "text",
    [
        "!!! note\n    a <!-- SECRET -->\n\n    <!--\n\n    SECRET\n    -->",
        '- a\n\n    === "b <!-- SECRET -->"\n\n        ??? c\n\n            d {>> SECRET <<}',
        "<!-- SECRET -->\n\n:   <!-- SECRET -->\n    a\n\n    b <!-- SECRET -->",
        "   1. a\n\n    b <!-- SECRET -->",
        "<div markdown>\n\n    a <!-- SECRET -->\n\n</div>",
        "a\n<div hidden markdown>\n## SECRET\n</div>",
        '=== "a"\n    !!! private\n        SECRET',
        "a\n!!! note private\n    SECRET",
        "a\n/// admonition | SECRET\n    type: private\n\nSECRET\n///",
        "a\n!!! note PRİVATE\n    SECRET\n\n/// note\n    type: Private\nSECRET\n///",
        "a\n/// html | div[hidden]\nSECRET\n///",
        'a *SECRET*{ style="display: none" }\n\nSECRET\n{: hidden }\n\n## SECRET { hidden }',
        "a **SECRET**{ hidden } ***SECRET***{ hidden } ^^SECRET^^{ hidden } ~~SECRET~~{ hidden }",
        "a ++secret+a++{hidden} {~~SECRET~>b~~}{hidden} ^^SECRET <ins>b</ins>^^{hidden} ~SECRET~{hidden}",
        "## a <span hidden>SECRET</span>",
    ],
)
def test_private_text_stays_cut_in_every_container(text):
    assert may_have_private_parts(text)  # or `wikic pull` would delete it with its block
    compiled = page(text)
    shown = f"{compiled.body.html} {compiled.body.markdown} {compiled.outline} {compiled.passages}"
    assert compiled.passages and "secret" not in shown.lower()


LOWER = {"tag": "python/object/apply:pymdownx.slugs.slugify", "value": {"kwds": {"case": "lower"}}}


@pytest.mark.parametrize(
    ("dialect", "extensions", "ids"),
    [
        ("mkdocs", {"attr_list": {}}, ["e-b_1", "e-b_2", "_1", "e-b", "Own"]),
        ("mkdocs", {"attr_list": {}, "toc": {"slugify": LOWER}}, ["é----b", "é----b_1", "中", "e-b", "Own"]),
        ("mdbook", {}, ["é--b", "é--b-1", "中", "e-b", "Own"]),
    ],
)
def test_heading_ids(dialect, extensions, ids):
    compiled = page("# É -- `b`\n# É -- b\n# 中\n# c {#e-b}\n# d { #Own .e }", dialect, markdown_extensions=extensions)
    assert [heading.id for heading in compiled.outline.headings] == ids


def test_the_copy_is_readable_and_has_the_ids_that_github_would_not_make():
    copy = re.sub(HOLES, "", page("# a {#b}\n\nc\n:   d\n\n" + TABS.partition("\n\n")[0]).body.markdown)
    assert copy == '<a id="b"></a>\n\n# a\n\n**c**\n\n> d\n\n<a id="__tabbed_1_1"></a>\n\n**One**\n\nfirst'


def test_what_mkdocs_would_generate_gets_a_warning(vault):
    settings = (
        "site_name: a\ndocs_dir: content\nplugins: [macros]\nhooks: [a.py]\nmarkdown_extensions: [pymdownx.emoji]"
    )
    notes = {"index.md": "::: a.b\n    option: 1\n\n{{ c }}\n\n<!-- md:flag d -->\n\n:material-cat: e"}
    report = vault.write(notes | {"../mkdocs.yml": settings}).configure('[content]\ndialect = "mkdocs"').build()
    assert Html(vault.article("")).text == "a.b {{ c }} e"
    assert [fault[2] for fault in faults(report) if fault[:2] == ("unsupported", "index.md")] == [1, 4, 6, 8]


def test_no_jinja_statement_shows_what_it_may_hide(vault):
    notes = {
        "a.md": """\
a {% if b %}SECRET{% if c %}{% set d = 1 %}{% endif %}{% raw %}{% endif %}{% endraw %}SECRET{% else %}SECRET{% endif %}
{% set e = "SECRET" %}{% set f %}SECRET{% endset %}{%- macro g() -%}SECRET{%- endmacro -%}{# {% if h %} #}

<!-- {% if i %} -->
SECRET
<!-- {% endif %} -->

{% raw %}`{% if j %}`{% endraw %}

{% for k in l %}
SECRET""",
        "b.md": "---\nrender_macros: false\n---\n`{% if a %}` b",
        "c.md": '{% include-markdown "../part.md" %}',
        "../part.md": "c {% if a %}SECRET{% endif %}",
        "../mkdocs.yml": "site_name: a\ndocs_dir: content\nplugins: [macros, include-markdown]",
    }
    report = vault.write(notes).build()
    assert [Html(vault.article(name)).text for name in "abc"] == ["a {% if j %}", "{% if a %} b", "c"]
    assert {1, 2, 10} <= {fault[2] for fault in faults(report) if fault[:2] == ("unsupported", "a.md")}


def test_a_cross_reference_keeps_its_label():
    compiled = page("# ::: a.B\n\n[`c[d]`][a.B] [*e*][] f[i][j] [g][h]\n\n[h]: https://a.org", has_autorefs=True)
    assert Html(compiled.body.html).text == "a.B c[d] e f[i][j] g"
    assert 'id="a.B"' in html("::: a.B")
    assert [problem.line for problem in compiled.problems] == [1, 3]


def test_a_comment_that_the_dialect_shows_gets_a_warning():
    compiled = page("%%time or %%timeit, 5 %% 2\n\na %% b %%\n\n%%c%%\n\n%%\nd\n%%")
    assert [problem.line for problem in compiled.problems] == [3, 5, 7]


def test_mdbook(tmp_path):
    chapter = """\
{{#title Ignored}}
```rust,ignore
# hidden
#[kept]
## shown
{{#include ../a.rs:2}} {{#rustdoc_include ../a.rs:part}}
{{#include ../a.rs:5:}}
```
```text
~hidden
\\{{#include as-typed}}
```
{{#include partial.md}}

-- "it" {{#quiz a}}
"""
    book = '[book]\nsrc = "content"\n[output.html.code.hidelines]\ntext = "~"\n[preprocessor.quiz]'
    code = "// ANCHOR: part\ntwo\n// ANCHOR: inner\n// ANCHOR_END: part\nfive\n"
    files = {"SUMMARY.md": "[A](README.md)", "README.md": chapter, "partial.md": "partial"}
    vault = Vault(tmp_path).write(files | {"../book.toml": book, "../a.rs": code})
    report = vault.configure('[content]\ndialect = "mdbook"').build()
    text = "#[kept] # shown two two five {{#include as-typed}} partial \u2013 “it” {{#quiz a}}"
    assert Html(vault.article("")).text == text
    assert faults(report) == [("unsupported", "README.md", 15)]
