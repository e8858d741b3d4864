"""A marker in every private position reaches no file, file name, model or destination."""

import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compiler.engine.hashing import encode
from publishers.notion import connection
from tests.destinations.bare import Bare
from tests.destinations.places import GitPlace
from tests.dialect.reading import PNG, attachments, compiled, header
from tests.notion.conftest import Clock
from tests.notion.server import TOKEN, NotionServer
from tests.support.notes import paragraph
from tests.support.system import CAN_LINK

INSIDE = "SECRET #secret [[public]] ![[secret.png]] ^[SECRET] [^aside]"

IN_A_PUBLIC_NOTE = [
    f"a %% {INSIDE} %% b",
    f"a <!-- {INSIDE} --> b",
    f"%%\n{INSIDE}\n\n```\nSECRET\n```\n\n# SECRET\n%%",
    f"<!--\n\n{INSIDE}\n\n-->",
    f"a %% {INSIDE}\n\n{INSIDE} %% b",
    f"- a\n\n<!-- {INSIDE} -->\n\n- b",
    f"> [!private]\n> {INSIDE}\n>\n> - SECRET",
    f"> [!PRIVATE]- SECRET\n{INSIDE}",
    f"> [!note]\n> a\n> > [! private] SECRET\n> > {INSIDE}",
    ">\u00a0[!private]\n> SECRET",
    "> [!private] SECRET | SECRET\n--|--\nSECRET | SECRET",
    "<div>\n> [!private]\n> SECRET\n</div>",
    "a[^p]\n\n[^p]: > [!private]\n  > SECRET",
    "## Heading %%SECRET%%",
    "> [!tip] a ` %%SECRET%%\n> b `",
    "| a %%SECRET%% | ` |\n|-|-|\n| ` <!-- SECRET | SECRET --> | ` |",
    "[[public|a %%SECRET%%]] [a %%SECRET%%](public.md '%%SECRET%%') ![%%SECRET%%](https://a.org/i.png)",
    '<div title="%%SECRET%%"><!-- SECRET --> %%SECRET%%</div>',
    "[a](https://a.org/`) %%SECRET%% `",
    '<b title="`">a</b> %%SECRET%% `',
    "[[public|$a]] %%SECRET$ SECRET%%",
    "$a %%SECRET%% b$",
    "$$\na\n%% SECRET %%\n$$",
    "%%\n<pre>\n%%\n\n```\n%%\n```\n\n%% SECRET %%",
    "%%\n```mermaid\n%%{init: {}}%%\n%% SECRET\nA-->SECRET\n```\nSECRET\n%%",
    "%% a\n~~~r\nn %% SECRET\n~~~\n\n```\nSECRET %% 2\n```\nSECRET %%",
    "<!--\n```mermaid\nA --> SECRET\n```\nSECRET\n-->",
    "<!--\n```html\n<!-- a -->\nSECRET\n```\n-->",
    "> [!private_note]\n> SECRET",
    "> \\[!private\\]\n> SECRET",
    "> **[!private]**\n> SECRET",
    "> ![private]\n> SECRET",
    "- [ ] > [!private] SECRET\n  > SECRET",
    "<!--\n- ```mermaid\n  A-->SECRET\n  ```\n-->",
    "%%\nSECRET %% SECRET %% SECRET\n\n%%SECRET%%\n%%",
    "<!--\nSECRET <!-- SECRET --> SECRET\n\n<!-- SECRET -->\nSECRET\n-->",
    "It costs $5 %% SECRET 4$ SECRET %% a",
    "a `\n%%\nSECRET ` SECRET\n%%",
    "<script>SECRET</script>",
    "$a % SECRET\nb$ $a % SECRET$ ![$a % SECRET$](https://a.org/i.png) ^[$a % SECRET$]",
    "$$% SECRET\na$$",
    "$$\n% SECRET\na \\\\% SECRET\n$$",
    "```math\n% SECRET\na % SECRET\n```",
    f"a <span hidden>{INSIDE} <span>SECRET</span> SECRET</span> b",
    f"<div style='color: red; DISPLAY: none'>\n\n# SECRET\n\n```\n</div>\n```\n\n{INSIDE}\n\n</div>",
    '<p>a <i class="b"\n  style="visibility:hidden">SECRET</i></p>',
    'a <img src="secret.png" alt="SECRET" hidden> <b hidden="">SECRET, to the end of the paragraph',
    "See [a](<my hidden notes.md>)\n%%\nfirst\n\nSECRET\n%%",
    "a <span hidden>x\n%% note\n\nSECRET %%",
    "<div hidden>\nold\n<!-- </div> SECRET -->\n</div>",
    "<div hidden>\n\n> [!private]\n> x </div>\n> SECRET\n\n</div>",
    "<div hidden>\n<script>'</div>'</script> SECRET\n\n`</div>` SECRET\n\n| SECRET |\n|-|\n| SECRET |\n\n</div>",
    "a[^h] ^[b <i hidden>SECRET</i>]\n\n<div hidden>\n\n[^h]: SECRET </div>\n\nSECRET\n\n</div>",
    "<ul><li hidden>SECRET<ul><li>SECRET<li>SECRET</ul>SECRET<li>a</ul>",
    "<p hidden>\n\nSECRET\n\n</p>",
    '<my-note title="a > b" hidden>[SECRET</my-note> a](secret.md)',
    "a\n\n[unused]: https://a.org/SECRET",
]
CONTAINERS = [("", ""), ("> ", "> "), ("- ", "  "), ("1. > ", "   > "), ("> [!note]\n> ", "> ")]
SWITCHES = ["draft: true", "private: yes", "publish: false", "publish_at: 2999-01-01", "draft: perhaps", "draft: : x"]
PRIVATE_FOLDERS = ["internal", ".trash", "Templates", "a/.hidden"]


def contained(text, container):
    first, rest = container
    return first + text.replace("\n", f"\n{rest}")


def private_note(*lines):
    fields = ["title: SECRET", "tags: secret", "aliases: secret alias", "cover: secret.png", "description: SECRET"]
    return header(*fields, *lines) + f"# SECRET\n\n{paragraph('SECRET')} {INSIDE} ^block"


@settings(max_examples=int(os.environ.get("WIKIC_EXAMPLES", "300")))
@given(st.lists(st.builds(contained, st.sampled_from(IN_A_PUBLIC_NOTE), st.sampled_from(CONTAINERS)), max_size=4))
def test_nothing_private_is_left_in_a_compiled_page(passages):
    page = compiled("\n\nshown\n\n".join([*passages, "end\n\n[^aside]: SECRET ^[SECRET]"]))
    assert b"secret" not in encode(page).lower()
    assert page.passages and "end" in page.body.html


@pytest.mark.parametrize(
    "text",
    [
        "    %% shown %%",
        "- a\n\n\t\t%% shown %%",
        "$5\\% \\text{5% shown}$",
        "`<b hidden>` shown `</b>`",
        "\\<b hidden> shown",
        '<p class="hidden" aria-hidden="true" title="a hidden b">shown</p>',
        '<div hidden="until-found">shown</div>',
        "<b hidden>a</b> shown <b>b</b>",
        "a <b hidden>b\n\nshown",
    ],
)
def test_what_its_author_sees_is_not_private(text):
    assert "shown" in compiled(text).body.html


@pytest.fixture
def notion(monkeypatch):
    monkeypatch.setenv("NOTION_TOKEN", TOKEN)
    monkeypatch.setattr(connection, "time", Clock())
    with NotionServer() as server:
        yield server


@pytest.mark.parametrize("seed", range(int(os.environ.get("WIKIC_SEEDS", "1"))))
def test_nothing_private_gets_out(watched, vault, models, notion, tmp_path, seed):
    chance = random.Random(seed)
    copies = GitPlace(Bare(tmp_path / "copies.git"))
    watched.tables += [copies.table + 'format = "markdown"', notion.settings("tree")]
    hidden = [f"n{number}" for number in range(len(SWITCHES) + len(PRIVATE_FOLDERS))]
    files = {f"secret folder/{name}.md": private_note(switch) for name, switch in zip(hidden, SWITCHES, strict=False)}
    files |= {
        f"{folder}/{name}.md": private_note("publish: true")
        for name, folder in zip(hidden[::-1], PRIVATE_FOLDERS, strict=False)
    }
    for number, text in enumerate(IN_A_PUBLIC_NOTE):
        body = f"{paragraph('bees', number)}\n\n{contained(text, chance.choice(CONTAINERS))}\n\n[^aside]: SECRET"
        files[f"p{number}.md"] = header("salary: SECRET", "# SECRET", "author: Ann %%SECRET%%") + body
    uses = [f"[[{name}]] ![[{name}]] ![[{name}#^block]] <img src='{name}.md'>" for name in [*hidden, "turns", "linked"]]
    uses += ["![](../out.png) ![[linked.png]] ![[internal/i.png]] ![[p0]] ![[p6]]", "%%\nSECRET, never closed"]
    files |= {"public.md": "\n\n".join(uses), "secret.png": PNG, "secret-unused.pdf": PNG, "internal/i.png": b"SECRET"}
    vault.write(files | {".obsidian/templates.json": '{"folder": "Templates"}'})
    for outside, link in (("out.md", "linked.md"), ("out.png", "linked.png")):
        (vault.root / outside).write_text("SECRET")
        if CAN_LINK:
            (vault.content / link).symlink_to(vault.root / outside)
    content = 'publish = "all"\nexclude = ["internal/"]\nproperties = ["author"]'

    def leaks(marker):
        sent = copies.files() | {f"notion {n}": request.body for n, request in enumerate(notion.requests)}
        return watched.leaks(marker) + [name for name, data in sent.items() if marker in f"{name}{data}".lower()]

    once_public = private_note().replace("SECRET", "FORMERLY").replace("secret", "formerly")
    watched.publish({"turns.md": once_public, "formerly.png": PNG}, content)
    assert (leaks("secret"), attachments(vault.public)) == ([], ["formerly.png"])
    reached = {name.partition("/")[0].partition(" ")[0] for name in leaks("formerly")}
    assert reached > {
        "request",
        "site",
        "public",
        "notion",
    }

    models.requests.clear()
    notion.requests.clear()
    watched.publish({"turns.md": once_public.replace("---", f"---\n{chance.choice(SWITCHES[:-1])}", 1)}, content)
    assert leaks("secret") == leaks("formerly") == []
