"""Includes reach only public files, are tracked, and keep their own files and lines."""

import pytest

from tests.dialect.reading import article, faults, header
from tests.support.vault import Vault, files_in

MKDOCS = """\
site_name: Docs
docs_dir: content
exclude_docs: |
  /left-out.md
  /parts/
markdown_extensions:
  - pymdownx.snippets:
      base_path: [., content/parts, .snippets]
      auto_append: [links.md]
"""
REFUSED = {
    ".env": "SECRET",
    ".hidden/a.md": "SECRET",
    "ignored.txt": "SECRET",
    "ignored/deep/a.txt": "SECRET",
    "draft.md": header("draft: true") + "SECRET",
    "later.md": header("publish_at: 2999-01-01") + "SECRET",
    "content/draft.md": header("draft: true") + "SECRET",
    "content/excluded/a.txt": "SECRET",
    "content/left-out.md": "SECRET",
    "content/parts/draft.md": header("publish: false") + "SECRET",
    ".snippets/.token": "SECRET",
    "state/notes.txt": "SECRET",
    "../outside.md": "SECRET",
}
PARTLY_PRIVATE = """\
---
owner: SECRET
---
one <!-- SECRET -->
<!--
SECRET
--8<-- "word.txt"
-->
<!-- --8<-- [start:part] -->
two
<!-- --8<-- [end:part] -->

<div hidden>
SECRET
</div>

!!! note private
    SECRET

/// html | div[hidden]
SECRET
///

> <div hidden>
> SECRET
> </div>
"""


def snippet(name):
    return f'--8<-- "{name}"\n'


def project(folder, notes, others):
    vault = Vault(folder / "project").configure('[content]\ndialect = "mkdocs"\nexclude = ["excluded/"]').write(notes)
    others = {"mkdocs.yml": MKDOCS, ".snippets/links.md": "[home]: https://example.org/", "word.txt": "word"} | others
    return vault.write({f"../{path}": text for path, text in others.items()})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    links = {"to-draft.txt": "content/draft.md", "to-env.txt": ".env", "to-outside.txt": "../outside.md"}
    notes = {
        "refused.md": "\n".join(map(snippet, [*REFUSED, *links, "/etc/hostname", ".git/HEAD", "missing.md"])),
        "parts.md": "\n".join(snippet(f"partly.md{part}") for part in ("", ":part", ":6:7", ":2:2", ":14:14")),
        "within.md": "\n".join(snippet(f"partly.md:{line}:{line}") for line in (18, 21, 25)),
        "comment.md": f"a\n<!--\n{snippet('closer.txt')}SECRET\n-->\nb [home]",
        "code.md": f"- x\n\n    ```\n    {snippet('code.py:2:3,-1')}    ;{snippet('kept')}    ```",
        "block.md": "--8<--\nword.txt\n\n; off.md\npartial.md\nto-word.txt\n--8<--\nend",
        "lines.md": f"<!--\n\n-->\n{snippet('faulty.md')}\n[a](nowhere.md)",
        "also.md": snippet("faulty.md"),
        "loop.md": "start\n\n" + snippet("back.md"),
        "huge.md": snippet("many0.md"),
        "parts/partial.md": "partial",
    }
    others = {
        "partly.md": PARTLY_PRIVATE,
        "closer.txt": "-->",
        "code.py": "1\r\n2 <!-- as typed -->\r\n3\r\n4\r\n5\r\n",
        "faulty.md": header("a: b") + "\n[a](gone.md)\n\n" + snippet("nothing.md"),
        "back.md": "again\n\n" + snippet("content/loop.md"),
        **{f"many{level}.md": snippet(f"many{level + 1}.md") * 9 for level in range(3)},
        "many3.md": "x" * 100_000,
    }
    vault = project(tmp_path_factory.mktemp("includes"), notes, others)
    vault.commit()
    vault.write({f"../{path}": text for path, text in (REFUSED | {".gitignore": "/site/\nignored*\n"}).items()})
    for name, target in (links | {"to-word.txt": "word.txt"}).items():
        (vault.root / name).symlink_to(target)
    vault.report = vault.build()
    return vault


def test_nothing_private_is_included(built):
    assert [path for path, data in files_in(built.site).items() if b"secret" in data.lower()] == []
    assert article(built, "refused").text == ""
    assert [fault[0] for fault in faults(built.report) if fault[1] == "refused.md"] == ["bad-include"] * 19


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("parts", "one two two"),
        ("comment", "a b home"),
        ("code", 'x 2 <!-- as typed --> 3 5 --8<-- "kept"'),
        ("block", "word partial word end"),
        ("loop", "start again"),
    ],
)
def test_what_is_included(built, page, text):
    assert article(built, page).text == text


def test_problems_have_their_true_files_and_lines(built):
    assert [fault for fault in faults(built.report) if fault[0] != "orphan" and fault[1] != "refused.md"] == [
        ("include-loop", "../back.md", 3),
        ("broken-link", "../faulty.md", 5),
        ("bad-include", "../faulty.md", 7),
        ("over-limit", "huge.md", 1),
        ("broken-link", "lines.md", 6),
        ("bad-include", "parts.md", 9),
        ("bad-include", "within.md", 1),
        ("bad-include", "within.md", 3),
        ("bad-include", "within.md", 5),
    ]


def test_a_build_follows_included_files(tmp_path):
    vault = project(tmp_path, {"a.md": snippet("new.md"), "b.md": "other"}, {})
    vault.build()
    for change, text in [
        ({"../.snippets/new.md": "second"}, "second"),
        ({"../new.md": snippet("word.txt")}, "word"),
        ({"../word.txt": "changed"}, "changed"),
        ({"../.gitignore": "word.txt"}, ""),
        ({"../new.md": None}, "second"),
    ]:
        assert vault.write(change).build().steps["compile"].ran == 1
        assert article(vault, "a").text == text
    assert vault.build().steps["compile"].ran == 0
    assert files_in(vault.site) == vault.clean_build()


def test_a_revision_has_its_own_files_less_what_is_private_today(tmp_path):
    notes = {"a.md": "".join(map(snippet, ["word.txt", "plan.md", "moved.md"])), "b.md": snippet("kept.md")}
    vault = project(tmp_path, notes, {"plan.md": "SECRET", "moved.md": "SECRET moved", "kept.md": "SECRET kept"})
    then = vault.commit()
    vault.move("../moved.md", "excluded/renamed.md")
    vault.write({"b.md": f"<!--\n{snippet('kept.md')}-->"})
    vault.write({"../word.txt": "today", "../plan.md": "<!-- SECRET -->"}).commit()
    vault.build(at=then)
    assert article(vault, "a").text == "word"
    assert b"SECRET" not in b"".join(files_in(vault.site).values())
