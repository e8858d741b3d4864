"""The resolver, and the addresses that it leads to."""

import pytest

from tests.dialect.reading import PNG, article, attachments, build_each, crawl, faults, header, links
from tests.support.system import IS_WINDOWS, TELLS_CASE_APART
from tests.support.vault import files_in

FILES = {
    **dict.fromkeys(["Note.md", "here/Note.md", "here/below/Twin.md", "x/Twin.md", "far/Solo.md", "v1.2.md"], "text"),
    **dict.fromkeys(["ab/Tie.md", "aa/Tie.md", "docs/README.md", "bare/a.md", "a+b 100%.md", "Old.markdown"], "text"),
    "Named.md": header("aliases: [Nickname, Solo]", "permalink: /guide/start/"),
    "Hidden.md": header("draft: true", "aliases: Cover name"),
    "pub/Hidden.md": "namesake",
    "pub/Other name.md": header("aliases: Cover name"),
    "Heads.md": "# A\n## Set-up: *now*!\n# B\n## Same\n# C\n## Same\n<a name=raw></a>",
    "keys": "not for the site",
    "Board.base": "{}",
}

# What a note in the folder `here` types, where that leads, and what is reported.
CASES = [
    ("[[Note]]", "note/", None),
    ("[t](Note.md)", "here/note/", None),
    ("[[./Note]]", "here/note/", None),
    ("[t](../Note)", "note/", None),
    ("[t](/Note.md?plain=1)", "note/", None),
    ("[[solo]]", "far/solo/", None),
    ("[[/Twin]]", None, "broken-link"),
    ("[[ar/Solo]]", None, "broken-link"),
    ("[[Twin]]", "here/below/twin/", None),
    ("[[Tie]]", "aa/tie/", "ambiguous-link"),
    ("[[v1.2]]", "v1.2/", None),
    ("[[Old]]", "old/", None),
    ("[t](<../a+b 100%.md>)", "a+b-100/", None),
    ("[[nickname]]", "guide/start/", None),
    ("[t](/guide/start)", "guide/start/", None),
    ("[t](../docs/)", "docs/", None),
    ("[t](../bare)", "bare/", None),
    ("[t](www.example.org)", "https://www.example.org", None),
    ("[t](obsidian://open)", "obsidian://open", None),
    ("[[Hidden]]", None, "private-link"),
    ("[[keys]]", None, "broken-link"),
    ("[[Board.base]]", "board-base/", None),
    ("[t](../../outside.md)", None, "outside-link"),
    ("[[Heads#set up now]]", "heads/#set-up-now", None),
    ("[t](../Heads.md#same-1)", "heads/#same-1", None),
    ("[[Heads#Same]]", "heads/#same", None),
    ("[[Heads#C#Same]]", "heads/#same-1", None),
    ("[[Heads#A#Same]]", "heads/", "broken-anchor"),
    ("[[Heads#raw]]", "heads/#raw", None),
    ("![[Heads#raw]]", "heads/#raw", None),
    ("![[gone.png]]", None, "missing-attachment"),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    page = "\n\n".join(typed for typed, _, _ in CASES)
    return build_each(tmp_path_factory.mktemp("links"), [], FILES | {"here/page.md": page})


@pytest.mark.parametrize("number", range(len(CASES)), ids=[typed for typed, _, _ in CASES])
def test_where_a_link_leads(built, number):
    reported = [code for code, path, line in faults(built.report) if (path, line) == ("here/page.md", 2 * number + 1)]
    assert (links(built, "here/page")[number], next(iter(reported), None)) == CASES[number][1:]


def test_no_link_is_dead_and_no_stray_file_is_published(built):
    assert (crawl(built.site)[1], attachments(built.site)) == ([], [])
    assert "url=../guide/start/" in built.html("named")


def test_an_alias_of_a_private_note_does_not_slide_onto_a_public_one(vault):
    files = {
        "a/s.md": header("draft: true", "aliases: Plan"),
        "b/other.md": header("aliases: Plan"),
        "a/i.md": "[[Plan]]",
    }
    assert (faults(vault.write(files).build()), links(vault, "a/i")) == ([("private-link", "a/i.md", 1)], [None])


def test_pages_in_different_folders_may_share_a_nickname_until_a_link_uses_it(vault):
    vault.write(dict.fromkeys(["a/one.md", "b/two.md"], header("aliases: Intro")))
    assert vault.build().problems == []
    assert faults(vault.write({"i.md": "[[Intro]]"}).build()) == [("ambiguous-link", "i.md", 1)]


def test_awkward_names_never_collide_or_leave_the_site(vault):
    names = [
        "A",
        "a",
        "ß",
        "ss",
        "con",
        "-",
        "---",
        "index.html",
        "404.html",
        "?",
        "??",
        "é" * 120,
        "a/index.md",
        "-/tags",
    ]
    impossible = ["con", "?", "??"] if IS_WINDOWS else []
    impossible += [] if TELLS_CASE_APART else ["A", "ß"]  # macOS takes the latter for ss
    names = [name for name in names if name not in impossible]
    files = {f"{name}.md": f"page {number}" for number, name in enumerate(names)}
    deep = "/".join(["word"] * 2000)
    files["up.md"] = header("permalink: ../../up", f"aliases: [{deep}]") + f"page up #{deep} ![[A.png]] ![[a.png]]"
    vault.write(files | {"A.png": PNG, "a.png": PNG}).build()
    written = files_in(vault.site)
    assert len({path.casefold() for path in written}) == len(written)
    assert max(len(path.encode()) for path in written) < 700
    reached, dead = crawl(vault.site)
    texts = {article(vault, address).text for address in reached if "<article" in vault.html(address)}
    images = ["A.png", "a.png"] if TELLS_CASE_APART else ["A.png"]
    assert (len(texts), dead, attachments(vault.site)) == (len(files), [], images)


def test_problems_name_the_line_of_the_file(vault):
    lines = ["---", "title: x", "up:", '  - "[[4]]"', "cover: 5.png", "---", "%%", "x", "%%", "[[10]] <!-- a", "b -->"]
    lines += ["[[12]]", "", "> [!private]", "> x", "", "> [!note] [[17]]", "> a^[[[18]]]", "", "<div", "  id=a>"]
    lines += ['<img src="22.png">', "", "|a|", "|-|", "|[[26]]|", "", "a[^1]", "![[29]]", "", "[^1]: [[31]]"]
    report = vault.write({"a.md": "\n".join(lines)}).configure('[content]\nproperties = ["up"]').build()
    assert [problem.line for problem in report.problems] == [4, 5, 10, 12, 17, 18, 22, 26, 29, 31]
    assert all(problem.target.removesuffix(".png") == str(problem.line) for problem in report.problems)
