"""Headers as people type them, notes as editors save them, and dates."""

import unicodedata

import pytest

from compiler.source.dates import parse_date
from compiler.source.front_matter import Reading, read_front_matter
from compiler.source.front_matter_syntax import split
from tests.dialect.reading import PNG, Html, article, build_each, faults, header
from tests.support.vault import Vault, files_in, git

# A note's start, whether its page is published, and what is reported.
HEADERS = [
    (header("DRAFT: Yes"), False, None),
    (header('draft: "false"'), True, None),
    (header("draft: maybe"), False, "doubtful-value"),
    (header("draft:"), False, "doubtful-value"),
    (header("draft: [false]"), False, "doubtful-value"),
    (header("draft: true", "draft: false"), False, None),
    (header("private: true", "publish: true"), False, None),
    (header("publish:"), False, None),
    (header("published: false"), False, None),
    (header("published: 2020-01-01", "publish date: 1954"), True, None),
    (header("publish_at: 2999-01-01"), False, None),
    (header("publishDate: 2999-01-01"), False, None),
    (header("publish-at: 2001-01-01"), True, None),
    (header("publish_at: soon"), False, "doubtful-value"),
    (header("base: &b {draft: true}", "<<: *b"), False, None),
    (header('{"draft":true}'), False, None),
    (header("{draft:true}"), False, "doubtful-value"),
    (header("draft:true"), False, "withheld"),
    (header("draft"), False, "withheld"),
    (header("", "private", ""), False, "withheld"),
    (header("title: a", "\tdraft: true"), False, "withheld"),
    ("\n--- \ndraft: true\n---\u00a0\n", False, None),
    ("+++\ndraft = true\n+++\n", False, None),
    ("---\n- a\ndraft: true\n", False, "withheld"),
    ("---\ntitle: a\n\ndraft: true\n", False, "withheld"),
    (header("\u200bdraft: true"), False, None),
    (header("dg-publish: false"), False, None),
    (header("tags:", "  draft: true"), False, "doubtful-value"),
    ("+++\n[extra]\ndraft = true\n+++\n", False, "doubtful-value"),
    (header("repository:", "  private: true", "private: false"), True, None),
    (header("title: a") + "\n" + header("tags:", "  - b", "Draft: true # for now"), False, "withheld"),
    ("%% a\n\nb %%\n" + header("publish: false"), False, "withheld"),
    ("<!-- a -->\n" + header("publish_at: 2999-01-01"), False, "withheld"),
    ("# Title\n\n" + header('private: "yes"'), False, "withheld"),
    ("\u200b" + header("draft: true"), False, "withheld"),
    ("—-\ntitle: a\ndraft: true\n—-\n", False, "withheld"),
    ("--\ndraft: true\n--\n", False, "withheld"),
    ("---draft: true\n---\n", False, "withheld"),
    ("draft: true\n---\n", False, "withheld"),
    ("private:: true\n", False, "withheld"),
    ("---toml\ndraft = true\n---\n", False, "withheld"),
    ('{\n  "title": "a",\n  "draft": true\n}\n', False, "withheld"),
    ("---\ntitle: a\n", True, "bad-front-matter"),
    (header("aliases:", "- @ann", "publish: true"), True, "bad-front-matter"),
    (header("aliases:", "- @ann", "publish: false"), False, None),
    (header("aliases:", "- @ann", "internal: true"), False, None),
    (header("title: a: b", "draft:\u00a0true"), False, "withheld"),
    (header("title: a: b draft: true", "publish: true"), False, "withheld"),
    (header("tags:", "\t- private"), False, "withheld"),
    (header("a:", " b: c: d", "access: restricted"), False, "withheld"),
    (header("title: [unclosed"), True, "bad-front-matter"),
    (header("a: &a [*a]"), True, "bad-front-matter"),
    (header("a: !!python/object/apply:os.getcwd []"), True, None),
    (header("# only a remark"), True, None),
    (header(), True, None),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    texts = [f"{start}The body" for start, _, _ in HEADERS]
    return build_each(tmp_path_factory.mktemp("headers"), texts, settings='publish = "all"')


@pytest.mark.parametrize("number", range(len(HEADERS)), ids=[repr(start) for start, _, _ in HEADERS])
def test_what_a_header_decides(built, number):
    _, is_public, code = HEADERS[number]
    shown = article(built, str(number)).text if (built.site / str(number)).exists() else None
    reported = [problem.code for problem in built.report.problems if problem.path == f"{number}.md"]
    assert (shown, reported) == ("The body" if is_public else None, [code] if code else [])


# Lines that are not valid YAML, the cause that is named, and the title, tags and aliases that are read.
SLIPS = [
    (["title: Soil: it's a guide # a remark"], "needs quotes", ("Soil: it's a guide", (), ())),
    (["aliases:", "- @ann", "", "- b", "tags: [x]"], "needs quotes", ("", ("x",), ("@ann", "b"))),
    (["tags: [#a, #b]", "title: {{title}}"], "needs quotes", ("", ("a", "b"), ())),
    (["title:\u00a0Soil", "tags: a"], "no-break space", ("Soil", ("a",), ())),
    (["tags:", "-\u00a0a", "-\u00a0b"], "no-break space", ("", ("a", "b"), ())),
    (["tags:", "\t- a"], "tab", ("", ("a",), ())),
    (["title：土", "tags:a"], "plain colon", ("土", ("a",), ())),
    (["aliases: a", "- ", "- b"], "a value and a list", ("", (), ("a", "b"))),
]


@pytest.mark.parametrize(("lines", "cause", "meant"), SLIPS)
def test_a_slip_in_the_yaml_is_named_and_read_as_it_was_meant(lines, cause, meant):
    read = read_front_matter(Reading((), True), split(header("date: 2020-01-02", *lines)).front_matter)
    assert (read.metadata.title, read.metadata.tags, read.metadata.aliases) == meant
    assert [(problem.line, cause in problem.message) for problem in read.problems] == [(3, True)]
    assert read.metadata.created == "2020-01-02"


def test_keys_as_note_tools_write_them(vault):
    lines = [
        "tags: soil seeds，beds",
        "date created: Monday, January 2nd 2023, 3:04:05 pm",
        "last-modified: 1700000000000",
    ]
    others = ["tags: [soil life]", "last_update:", "  date: 2021-02-03", "  author: Ann"]
    vault.write({"a.md": header(*lines), "b.md": header(*others)}).configure('[site]\nurl = "https://example.org/"')
    assert vault.build().problems == []
    assert "<published>2023-01-02T15:04:05" in (vault.site / "feed.xml").read_text()
    assert all(part in vault.html("a") for part in ("tags/soil/", "tags/seeds/", "tags/beds/", "2023-11-14"))
    assert "#soil life" in vault.html("b") and "2021-02-03" in vault.html("b") and "Ann" not in vault.html("b")


def test_a_repair_keeps_the_quotes_within_a_title(vault):
    vault.write({"a.md": header('title: "Soil" and "seeds"')}).build()
    assert (vault.site / "a/index.md").read_text().startswith('# "Soil" and "seeds"')


def test_a_damaged_file_is_not_taken_for_another_encoding(vault):
    report = vault.write({"a.md": b"one\ntwo" + bytes(40), "ok.md": "ok"}).build()
    assert faults(report) == [("not-utf-8", "a.md", 2)] and "damaged" in report.problems[0].message


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("a {# x #} b {>> x <<} c {/* x */} d {{/* x */}} e <%* x %>", "a b c d e"),
        ("a {% comment %} x {% comment %} x {% endcomment %} x {% endcomment %} b", "a b"),
        ("a <b hidden>x <b>x</b> x</b> <b>b</b> <I style='display: none'>x</i>", "a <b>b</b>"),
        *(
            (text, text)
            for text in ["The {% comment %} tag", "`{/* a */}` and <b hidden>", "{#id} <b title='hidden'>a</b>"]
        ),
    ],
)
def test_a_value_loses_every_kind_of_comment_and_hidden_elements(typed, shown):
    text = header(*(f'{key}: "{typed}"' for key in ("title", "description", "by")))
    metadata = read_front_matter(Reading(("by",)), split(text).front_matter).metadata
    assert (metadata.title, metadata.description, metadata.properties) == (shown, shown, (("by", (shown,)),))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("a {# SECRET #}", "a"),
        ("a {# SECRET #} # SECRET {# SECRET #}", "a"),
        ("a <b hidden>SECRET #1</b>", "a"),
        ("a: b {# SECRET #} # SECRET", "a: b"),
        ("a <b>b # SECRET</b>", "a <b>b"),
    ],
)
def test_a_private_part_is_cut_though_yaml_takes_its_end_for_a_comment(typed, shown):
    text = header("description: Déjà vu, 東京 🌱", f"title: {typed}", "by:", f"- {typed.replace(':', '')}")
    metadata = read_front_matter(Reading(("by",)), split(text).front_matter).metadata
    assert (metadata.title, metadata.properties) == (shown, (("by", (shown.replace(":", ""),)),))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("[a, b %%SECRET, SECRET%%, c]", ("a", "b", "c")),
        ("[a, %%SECRET, SECRET, SECRET%%]", ("a",)),
        ("[a <!-- SECRET, SECRET -->, b]", ("a", "b")),
        ("[a, <b hidden>SECRET, SECRET</b>]", ("a",)),
        ("[a %%SECRET%%, 50%%, b]", ("a", "50%%", "b")),
        ("[a {# SECRET, [SECRET] #}, b]", ("a", "b")),
        ("[a %%SECRET, [[SECRET]]%%, b]", ("a", "b")),
        ("{/* SECRET */}", ()),
        ("{a %%SECRET%%: b}", ("a: b",)),
    ],
)
def test_a_private_part_is_cut_though_yaml_takes_it_apart_in_brackets(typed, shown):
    metadata = read_front_matter(
        Reading(("by",)), split(header("title: 東京 🌱", f"by: {typed}")).front_matter
    ).metadata
    assert (metadata.title, dict(metadata.properties).get("by", ())) == ("東京 🌱", shown)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("by:\n- a <!-- TODO: SECRET -->\n- b", {"by": ("a", "b")}),
        ("by:\n- a %%note: SECRET%%", {"by": ("a",)}),
        ('by:\n- a <b style="display: none">SECRET</b>', {"by": ("a",)}),
        ("by:\n- a %%SECRET%%: b %%SECRET%%", {"by": ("a: b",)}),
        ("by %%SECRET%%: a", {"by": ("a",)}),
        ("<!-- TODO: SECRET -->\nby: a", {"by": ("a",)}),
    ],
)
def test_a_private_part_is_cut_though_yaml_takes_it_for_a_key(typed, shown):
    assert dict(read_front_matter(Reading("all"), split(header(typed)).front_matter).metadata.properties) == shown


def test_listed_properties_are_shown_with_their_links(vault):
    lines = [
        'Author: "[[Ann|A. N.]] %%whisper%%"',
        "see: [[Ann]]",
        "url: https://a.org/x",
        "rating: 010",
        "salary: 12345",
    ]
    vault.write({"a.md": header(*lines), "Ann.md": "x"})
    vault.configure('[content]\nproperties = ["author", "see", "url", "rating"]').build()
    shown = Html(vault.html("a").partition("<dl")[2].partition("</dl>")[0])
    assert shown.values("href") == ["../ann/", "../ann/", "https://a.org/x"]
    assert "A. N." in shown.text and "010" in shown.text
    assert not any(word in vault.html("a") for word in ("whisper", "12345", "salary"))


@pytest.mark.parametrize(
    "typed",
    [
        "2024-08-21",
        "2024/8/21",
        "20240821",
        "21.08.2024",
        "21 Aug 2024",
        "August 21st, 2024",
        "8/21/2024",
        "2024年8月21日",
        "2024년 8월 21일",
        "2024-08-21 Wednesday",
        "2024-08-21 (Wed)",
        "Mittwoch, 21. August 2024",
        "21 de agosto de 2024",
        "21 августа 2024",
    ],
)
def test_spellings_of_a_day(typed):
    assert parse_date(typed) == "2024-08-21"


def test_times_and_doubtful_dates():
    assert parse_date("Wed, 21 Aug 2024 3:05 pm") == "2024-08-21T15:05:00+00:00"
    assert parse_date("2024-08-21T10:30:00.5+0200") == "2024-08-21T10:30:00+02:00"
    assert parse_date("2024-08-21 10:30-05") == "2024-08-21T10:30:00-05:00"
    assert parse_date("Wed Aug 21 2024 10:30:07 GMT+0200 (CEST)") == "2024-08-21T10:30:07+02:00"
    assert {parse_date(typed) for typed in ("202408211500", "2024-08-21 3pm", "2024-08-21_15-00", "1724252400")} == {
        "2024-08-21T15:00:00+00:00"
    }
    with pytest.raises(ValueError, match="day or the month first"):
        parse_date("01/02/2024")


def test_renaming_a_note_or_the_content_folder_changes_no_date(vault):
    vault.write({"a.md": "one two three", "b.md": "four"}).commit("2020-01-01T12:00:00+00:00")
    vault.move("a.md", "new.md")
    vault.write({"b.md": "five"}).commit("2021-01-01T12:00:00+00:00")
    git(vault.root, "mv", "content", "notes")
    vault.configure('[content]\npath = "notes"').commit("2022-01-01T12:00:00+00:00")
    vault.build()
    assert "2020-01-01" in vault.html("new") and "2021-01-01" not in vault.html("new")
    assert "2021-01-01" in vault.html("b") and "2022-01-01" not in vault.html("b")


NOTE = (
    header("title: Café", "tags: [été]")
    + "# Crème\n\na\nb [[Café#Crème]] ![[é.png]]\n\n$$\nx\ny\n$$\n\n<div>\nc\n</div>\n"
)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


SAVED = {
    "CRLF": {"Café.md": NOTE.replace("\n", "\r\n"), "é.png": PNG},
    "CR": {"Café.md": NOTE.replace("\n", "\r"), "é.png": PNG},
    "BOM": {"Café.md": f"\ufeff{NOTE}", "é.png": PNG},
    "decomposed": {decomposed("Café.md"): decomposed(NOTE), decomposed("é.png"): PNG},
    "upper-case extension": {"Café.MD": NOTE, "é.png": PNG},
    "no final newline": {"Café.md": NOTE.rstrip(), "é.png": PNG},
    "trailing space": {"Café.md": NOTE.replace("\n", " \t\n"), "é.png": PNG},
}


@pytest.mark.parametrize("form", SAVED)
def test_a_note_gives_the_same_site_however_it_was_saved(tmp_path, form):
    clean, saved = Vault(tmp_path / "a/wiki"), Vault(tmp_path / "b/wiki")
    assert (
        clean.write({"Café.md": NOTE, "é.png": PNG}).build().problems == saved.write(SAVED[form]).build().problems == []
    )
    assert files_in(saved.site) == files_in(clean.site)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_text_that_is_not_utf_8_is_named_and_never_garbled(vault, encoding):
    report = vault.write({"a.md": "café".encode(encoding), "ok.md": "ok"}).build()
    assert (faults(report), report.pages) == ([("not-utf-8", "a.md", 1)], 1)
    assert "save it as UTF-8" in report.problems[0].message
