import re

import pytest

from compiler.errors import SettingsError
from tests.support.system import CAN_LINK
from tests.support.vault import files_in


@pytest.fixture
def built(vault):
    vault.write({"f/a.md": "---\naliases: [old]\n---\nA", "f/b.md": "```mermaid\ngraph LR\n```"}).build()
    return vault


def override(vault, files):
    for name, text in files.items():
        (vault.root / "templates" / name).parent.mkdir(parents=True, exist_ok=True)
        (vault.root / "templates" / name).write_text(text)
    return vault.build()


@pytest.mark.parametrize(
    ("name", "ran"),
    [
        ("about.html", {"render": 2}),
        ("listing.html", {"listing": 3}),
        ("redirect.html", {"redirect": 1}),
        ("unused.html", {}),
        ("mine.css", {}),
        ("assets/mermaid.min.js", {"render": 1}),
    ],
)
def test_only_what_used_a_file_is_rendered_again(built, name, ran):
    steps = override(built, {name: "mine"}).steps
    assert {step: steps[step].ran for step in ("render", "listing", "redirect", "recent") if steps[step].ran} == ran
    assert files_in(built.site) == built.clean_build()


def test_css_is_added_after_the_themes_own(built):
    before = files_in(built.site)
    assert override(built, {"0.css": "\ufeffp { color: red }"}).written == 1
    assert (built.site / "-/assets/style.css").read_bytes() == before["-/assets/style.css"] + b"\np { color: red }"
    (built.root / "templates/0.css").unlink()
    built.build()
    assert files_in(built.site) == before


def test_an_import_goes_to_the_top_of_the_style_sheet(built):
    override(built, {"fonts.css": '@import url("fonts?w=1;2");\np { color: red }'})
    assert (built.site / "-/assets/style.css").read_text().startswith('@import url("fonts?w=1;2");\n/*')


def test_a_minified_sheet_stays_whole_and_an_import_in_a_comment_stays_there(built):
    rules = 'p{color:red;margin:0}\n/*\n@import "unwanted.css";\n*/'
    override(built, {"mine.css": f"/* a; */@import url(a;b);@import'c';{rules}"})
    sheet = (built.site / "-/assets/style.css").read_text()
    assert sheet.startswith("/* a; */@import url(a;b);@import'c';/*") and sheet.endswith(rules)


def test_a_template_reads_properties_and_uses_templates_of_its_own(vault):
    vault.write({"a.md": "---\nauthor: Ann & Bo\n---\nA"}).configure('[content]\nproperties = ["author"]')
    override(
        vault,
        {"page.html": '{% include "parts/" ~ page.title ~ ".html" %}', "parts/a.html": "{{ properties.author[0] }}"},
    )
    assert vault.html("a") == "Ann &amp; Bo"


def test_note_templates_and_files_elsewhere_are_never_published(vault, tmp_path):
    (tmp_path / "elsewhere.txt").write_text("SECRET")
    (vault.root / "templates/assets").mkdir(parents=True)
    if CAN_LINK:
        (vault.root / "templates/assets/link.txt").symlink_to(tmp_path / "elsewhere.txt")
    vault.write({"a.md": "A"}).configure('[content]\npath = "."')
    names = ["Daily.md", "assets/Weekly.md", "assets/Books.base", "assets/.env", "clip.html", "scan.png"]
    override(vault, dict.fromkeys(names, "SECRET {{date:YYYY}}"))
    assert not any(b"SECRET" in data for data in files_in(vault.site).values())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n{% if %}", "templates/about.html:2: Expected an expression"),
        ("\n\n{{ page.titel }}", "templates/about.html:3: UndefinedError"),
        ("{{ title | nosuch }}", "templates/about.html:1: No filter named"),
        ('{% include "gone.html" %}', "templates/about.html:1: TemplateNotFound: gone.html"),
    ],
)
def test_a_fault_names_its_line(built, source, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        override(built, {"about.html": source})
