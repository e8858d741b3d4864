"""`--at` brings back nothing that has been put into a private part since."""

import pytest

from tests.support.vault import codes, files_in

REST = "\n\nSome more words that stay just as they are, in both versions."
HIDDEN = {
    "a comment": ("a SECRET plan", "%% a SECRET plan %%"),
    "a reworded sentence": ("call SECRET today", "ring <!-- SECRET --> soon"),
    "a private callout": ("- [ ] _SECRET_", "> [!private]\n> - [ ] _SECRET_"),
    "a hidden element": ("a SECRET plan", "<div hidden>a SECRET plan</div>"),
    "front matter": ("a SECRET plan", "---\nnotes: a SECRET plan\n---\nother"),
    "a description": ("---\ndescription: SECRET\n---\nx", "---\n# description: SECRET\n---\nx"),
    "a footnote": ("x[^1]\n\n[^1]: a SECRET plan", "x\n\n[^1]: a SECRET plan"),
    "a link": ("[go](https://example.org/SECRET)", "go %% [go](https://example.org/SECRET) %%"),
    "an image": ("![](p%20q.svg)", "%% ![](p%20q.svg) %%"),
    "a tag": ("x #SECRET", "x %% #SECRET %%"),
    "a name in Chinese": ("我们的客户是张三先生", "我们的客户是%%张三%%先生"),
}
NOT_HIDDEN = {
    "an edit beside a comment": ("First version. %% a remark %%", "Second try. %% a remark %%"),
    "a new comment": ("[[Plans]] as they were", "What came later %% check the plans %%"),
    "new markup": ("see Alice today", "see #Alice **today**"),
    "a title in the header": ("# Annual Report", "---\ntitle: Annual Report\n---\n"),
    "a date in the header": ("2024-01-05", "---\ndate: 2024-01-05\n---\n"),
}


@pytest.mark.parametrize(("how", "path"), [*((how, "a.md") for how in HIDDEN), ("a comment", "f/renamed.md")])
def test_a_note_whose_text_has_been_hidden_since_is_withheld(vault, how, path):
    before, after = HIDDEN[how]
    image = b'<svg xmlns="http://www.w3.org/2000/svg"><text>SECRET</text></svg>'
    first = vault.write({"a.md": before + REST, "b.md": "Old. ![[a]]", "p q.svg": image}).commit()
    report = vault.write({"a.md": None, "b.md": "New."} | {path: after + REST}).build(at=first)
    assert [problem.path for problem in report.problems if problem.code == "private-today"] == ["a.md"]
    assert not any(b"SECRET" in data for data in files_in(vault.site).values())
    assert "Old." in vault.article("b")


RUST = "```rust\n{}\n```".format
HIDDEN_BY_DIALECT = {
    "a line of Rust": ("mdbook", RUST("let a = SECRET;"), {"a.md": RUST("# let a = SECRET;")}),
    "a line by its own prefix": ("mdbook", "```\nSECRET\n```", {"a.md": "```c,hidelines=~\n~SECRET\n```"}),
    "a line of included code": ("mdbook", RUST("{{#include b.rs}}"), {"b.rs": "# let a = SECRET;"}),
    "a line of an included text": ("mdbook", "{{#include b.txt}}", {"b.txt": "[a]: b 'SECRET'"}),
    "a directive": ("mdbook", "{{#include b.txt}}", {"a.md": "<div hidden>\n{{#include b.txt}}\n</div>"}),
    "an expression": ("docusaurus", "a SECRET plan", {"a.md": "{isStaff() ? 'a SECRET plan' : null}"}),
}


@pytest.mark.parametrize("how", HIDDEN_BY_DIALECT)
def test_what_only_a_dialect_hides_is_not_brought_back(vault, how):
    dialect, before, change = HIDDEN_BY_DIALECT[how]
    vault.configure(f'[content]\ndialect = "{dialect}"')
    first = vault.write({"a.md": before, "b.rs": "let a = SECRET;", "b.txt": "SECRET", "c.md": "Other."}).commit()
    vault.build(at=first)
    assert "SECRET" in vault.article("a")
    vault.write(change).build(at=first)
    assert not any(b"SECRET" in data for data in files_in(vault.site).values())


@pytest.mark.parametrize("how", NOT_HIDDEN)
def test_other_changes_are_rolled_back(vault, how):
    before, after = NOT_HIDDEN[how]
    first = vault.write({"a.md": before + REST, "Plans.md": "Plans."}).commit()
    assert codes(vault.write({"a.md": after + REST}).build(at=first)) == []


PARAGRAPH = "We will buy the SECRET company in spring."
MOVED = {
    "a new private note": {"plans.md": f"---\ndraft: true\n---\n{PARAGRAPH}"},
    "an excluded note": {"hidden/old.md": f"Older.\n\n{PARAGRAPH}"},
    "another note's comment": {"b.md": f"Other. %% {PARAGRAPH} %%"},
}
NOT_MOVED = {
    "deleted": {},
    "moved to a public place": {"b.md": f"Other. %% remark %%\n\n{PARAGRAPH}"},
    "only copied": {"a.md": f"{PARAGRAPH} Edited.", "hidden/new.md": PARAGRAPH},
}


@pytest.mark.parametrize("where", MOVED | NOT_MOVED)
def test_a_note_whose_paragraph_has_moved_to_a_private_place_elsewhere_is_withheld(vault, where):
    vault.configure('[content]\nexclude = ["hidden/"]')
    first = vault.write({"a.md": PARAGRAPH + REST, "b.md": "Other.", "hidden/old.md": "Older."}).commit()
    report = vault.write({"a.md": REST} | (MOVED | NOT_MOVED)[where]).build(at=first)
    withheld = [problem.path for problem in report.problems if problem.code == "private-today"]
    assert withheld == (["a.md"] if where in MOVED else [])
    assert any(b"SECRET" in data for data in files_in(vault.site).values()) == (where in NOT_MOVED)
