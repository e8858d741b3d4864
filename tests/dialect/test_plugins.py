"""A dialect from a plugin, made of stock mdit-py-plugins rules."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pytest
from mdit_py_plugins.attrs import attrs_plugin
from mdit_py_plugins.container import container_plugin

from compiler.dialects import OBSIDIAN
from compiler.errors import SettingsError
from tests.dialect.reading import article, compiled, links
from tests.dialect.test_node_kinds import EVERY_KIND
from tests.notion.server import TOKEN, NotionServer

STOCK = OBSIDIAN.derive(
    "mdit_py_plugins.admon:admon_plugin",
    "mdit_py_plugins.amsmath:amsmath_plugin",
    "mdit_py_plugins.attrs:attrs_block_plugin",
    "mdit_py_plugins.deflist:deflist_plugin",
    "mdit_py_plugins.field_list:fieldlist_plugin",
    "mdit_py_plugins.footnote:footnote_plugin",
    "mdit_py_plugins.subscript:sub_plugin",
    "mdit_py_plugins.substitution:substitution_plugin",
    "mdit_py_plugins.superscript:superscript_plugin",
    partial(attrs_plugin, spans=True),
    partial(container_plugin, name="tip"),
    partial(container_plugin, name="any", marker="+", validate=lambda *_: True),
)
MAPPED = STOCK.derive(
    kinds={
        "admonition": "callout",
        "admonition_title": "callout_title",
        "container_tip": "callout",
        "container_any": "callout",
        "amsmath": "math_block",
        "sub": "em",
    },
    tags=False,
)
GFM = OBSIDIAN.derive("mdit_py_plugins.gfm:gfm_plugin")
MISTYPED = OBSIDIAN.derive("mdit_py_plugins.admon:admonition_plugin")


def faulty_plugin(markdown):
    def block(state, line, end, silent):
        return state.src.startswith("block") and int(state.src)

    def inline(state, silent):
        return state.src.startswith("inline") and int(state.src)

    markdown.block.ruler.before("fence", "faulty", block)
    markdown.inline.ruler.push("faulty", partial(inline))
    markdown.add_render_rule("dl_open", lambda *_: int("SECRET"))


FAULTY = STOCK.derive(faulty_plugin)
ENTRY_POINTS = f"""
[wikic.dialects]
gfm = {__name__}:GFM
stock = {__name__}:STOCK
mapped = {__name__}:MAPPED
faulty = {__name__}:FAULTY
mistyped = {__name__}:MISTYPED
no-dialect = {__name__}:ENTRY_POINTS
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    package = tmp_path / "packages" / "dialects-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: dialects\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(package.parent)


def html_of(text, dialect="stock"):
    page = compiled(text, dialect)
    assert page.problems == []
    return page.body.html.replace("\0i0\0", "").replace("\n", "")


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("H~2~O, x^2^ and ~~struck~~", "<p>H<sub>2</sub>O, x<sup>2</sup> and <s>struck</s></p>"),
        ("Term\n: Its *meaning*", "<dl><dt>Term</dt><dd>Its <em>meaning</em></dd></dl>"),
        ("Before\n::: tip\nInside\n:::", '<p>Before</p><div class="tip"><p>Inside</p></div>'),
        (
            '!!! note "Title"\n    Inside',
            '<div class="admonition note"><div class="admonition-title"><p>Title</p></div><p>Inside</p></div>',
        ),
        ("[a]{.big} `b`{lang=de}", '<p><span class="big">a</span> <span lang="de"><code>b</code></span></p>'),
        ("{#own}\n# Title", '<h1 id="title"><span id="own"></span>Title</h1>'),
        ("{#title}\n# Title", '<h1 id="title">Title</h1>'),
        (
            "![a](https://example.org/a.png){width=10}",
            '<p><img src="https://example.org/a.png" alt="a" width="10" loading="lazy"></p>',
        ),
    ],
)
def test_a_token_is_shown_as_the_html_that_it_stands_for(text, html):
    assert html_of(text) == html


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ('!!! warning "A *title*"\n    Inside', "> [!warning] A *title*\n> Inside"),
        ("???+ tip\n    Inside", "> [!tip]+\n> Inside"),
        ("::: tip A *title*\n- item\n:::", "> [!tip] A *title*\n> - item"),
        ("\\begin{equation}\nx % SECRET\n\\end{equation}", "$$\\begin{equation}\nx\n\\end{equation}$$"),
        ("a ~b~ #c", "a *b* \\#c"),
    ],
)
def test_a_mapped_token_is_the_same_as_wikics_own_syntax(text, same_as):
    assert compiled(text, "mapped") == compiled(same_as)


@pytest.mark.parametrize("dialect", ["stock", "gfm"])
def test_plugins_leave_the_syntax_of_the_dialect_that_they_extend_as_it_is(dialect):
    text = f"{EVERY_KIND}\nA footnote^[in place]\n\n- [x] task\n\n> [!tip]\n> alert"
    assert compiled(text, dialect) == compiled(text)


@pytest.mark.parametrize(
    ("text", "name"), [("a\n\nb {{ name }}", "substitution_inline"), ("a\n\n`b`{target=top}", "target")]
)
def test_what_cannot_be_shown_is_reported(text, name):
    (problem,) = compiled(text, "stock").problems
    assert (problem.code, problem.line) == ("unsupported", 3) and f"`{name}`" in problem.message


CONTAINERS = {
    "admonition": ("!!! note\n    ", "    ", ""),
    "container": ("::: tip\n", "", "\n:::"),
    "definition": ("Term\n:   ", "    ", ""),
    "field": (":name: ", "       ", ""),
}


@pytest.mark.parametrize("dialect", ["stock", "mapped"])
@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "private",
    [
        "a %% SECRET %% b",
        "<!--\nSECRET\n\nSECRET\n-->",
        "> [!private]\n> SECRET",
        "!!! private\n    SECRET",
        "```ad-private\nSECRET\n```",
        "[//]: # SECRET, and more",
        "```dataview\nSECRET\n```",
        "<div hidden>\n\nSECRET\n\n</div>",
        '[SECRET]{style="display:none"}',
        "{hidden=hidden}\nSECRET",
    ],
)
def test_what_is_private_in_a_plugins_block_is_cut(dialect, container, private):
    start, indent, end = CONTAINERS[container]
    text = start + f"{private}\n\nshown".replace("\n", f"\n{indent}") + end
    page = compiled(text, dialect)
    assert "shown" in page.body.html and "shown" in page.body.markdown
    assert "SECRET" not in repr([page.body.html, page.body.markdown, page.passages, page.references])


def test_a_plugins_block_that_becomes_a_private_callout_is_cut():
    assert html_of("+++ private\nSECRET\n+++\n\nshown", "mapped") == "<p>shown</p>"


def test_a_fresh_worker_process_loads_the_dialect_by_its_name():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as workers:
        assert workers.submit(html_of, "x^2^").result() == "<p>x<sup>2</sup></p>"


def test_a_wiki_is_built_in_the_dialect_that_its_settings_name(vault):
    vault.write({"a.md": "Term\n: See [[b]] and [[b#own]]", "b.md": "{#own}\nText"})
    assert vault.configure('[content]\ndialect = "stock"').build().problems == []
    assert len(article(vault, "a").all("dd")) == 1 and links(vault, "a") == ["b/", "b/#own"]
    assert "<dt>\n\nTerm\n\n</dt>" in (vault.site / "a/index.md").read_text()


@pytest.mark.parametrize(("dialect", "kind"), [("stock", "paragraph"), ("mapped", "callout")])
def test_notion_gets_a_plugins_syntax_without_its_private_parts(vault, monkeypatch, dialect, kind):
    monkeypatch.setenv("NOTION_TOKEN", TOKEN)
    text = (
        'Start.\n\n!!! note "Title"\n    Body %% SECRET %%\n\n'
        'Term\n: Meaning <b hidden>SECRET</b>\n\n[SECRET]{hidden=""}'
    )
    with NotionServer() as notion:
        vault.write({"a.md": text}).configure(f'[content]\ndialect = "{dialect}"', notion.settings("tree"))
        assert vault.publish().exit_status() == 0 and not notion.refused
        blocks = notion.page("a").blocks
        assert [block.text for block in blocks] == ["Start.", "Title", "Body", "Term", "Meaning"]
        assert blocks[1].type == kind
        assert "SECRET" not in str([request.body for request in notion.requests])


@pytest.mark.parametrize(("name", "message"), [("stok", "stock"), ("no-dialect", "must name a `Dialect`")])
def test_a_dialect_that_cannot_be_loaded_stops_the_build(vault, name, message):
    with pytest.raises(SettingsError, match=message):
        vault.write({"a.md": "a"}).configure(f'[content]\ndialect = "{name}"').build()


def test_a_plugin_that_cannot_be_set_up_is_named_as_the_cause():
    [problem] = compiled("a", "mistyped").problems
    assert "the dialect's plugin mdit_py_plugins.admon:admonition_plugin failed" in problem.message


@pytest.mark.parametrize(
    "text", ["block %% SECRET %%", "inline % SECRET", "!!! note\n    inline % SECRET", "Term\n: Meaning"]
)
def test_a_plugin_that_raises_on_a_page_is_named_without_the_text(text):
    page = compiled(text, "faulty")
    [problem] = page.problems
    assert page.refused and "SECRET" not in problem.message
    assert f"plugin {__name__}:faulty_plugin failed with ValueError at {__file__}:" in problem.message


def test_a_limit_that_is_met_inside_a_plugins_block_is_not_blamed_on_it():
    assert [problem.code for problem in compiled(f"::: tip\n{'>' * 200} a\n:::", "stock").problems] == ["over-limit"]


def test_a_token_cannot_be_mapped_to_an_unknown_kind():
    with pytest.raises(ValueError, match="cannot become `tab`"):
        OBSIDIAN.derive(kinds={"container_tab": "tab"})


def test_a_dialects_features_are_read_without_the_parser():
    code = (
        "import sys; from compiler.dialects import load_dialect;"
        "assert load_dialect('obsidian').derive('mdit_py_plugins.admon:admon_plugin').tags;"
        "assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
