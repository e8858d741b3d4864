"""What sync tools, merges and file managers leave in a folder of notes."""

import shutil

import pytest

from tests.dialect.reading import PNG, header
from tests.support.vault import WEBSITE, codes, files_in

PAY = "Ann earns a SECRET amount, and Bob earns a little less than she does."
CONFLICT_COPIES = [
    "Pay.sync-conflict-20260101-101010-ABCDEFG.md",
    "HR.private (Ann's conflicted copy 2026-01-01).md",
    "Pay (Conflicted copy iPhone (2) 202601011010).md",
    "Pay (In Konflikt stehende Kopie von Ann 2026-01-01).md",
    "Pay (copie en conflit de Ann 2026-01-01).md",
    "Pay (Ann の競合コピー 2026-01-01).md",
    "Pay (conflicted copy 2026-01-01 101010).md",
    "Pay_conflict-20260101-101010.md",
    "Pay (SFConflict ann@example.org 2026-01-01-10-10-10).md",
    "Pay_NAS_Jan-01-101010-2026_Conflict.md",
    "Pay (Case Conflict).md",
    "Pay [conflicted].md",
    "Pay.Conflict.md",
    "Pay (# Edit conflict 2026-01-01 abc123C #).md",
    "Diary_BASE_1234.md",
    "Diary.REMOTE.1234.md",
    "Team (Selective Sync Conflict)/a.md",
]
BACKUPS = ["logseq/bak/", "logseq/version-files/", "$RECYCLE.BIN/", "sub/#recycle/", "__MACOSX/"]
COPIES_OF_PRIVATE_NOTES = [
    "Pay 2.md",
    "Pay (1).md",
    "Pay copy.md",
    "Pay - Kopie (2).md",
    "Pay-DESKTOP-AB12CD3.md",
    "Pay-Ann’s MacBook Pro.md",
    "Pay-DESKTOP-AB12CD3-2.md",
    "Pay-ANNS-PC.md",
    "Copy of Pay.md",
    "Pay (3rd copy).md",
    "Pay (conflict - 2026-01-01 10.10.10).md",
    "Pay_conflict_20260101.md",
    "Pay (ann@example.org).md",
    "Pay~HEAD.md",
    "Pay_BASE_2024.md",
    "Inner.bak/a.md",
    "HR.private 2.md",
    "Gone.private (1).md",
    "Inner copy/a.md",
    "Inner 2/a.md",
]
NOTES_OF_THEIR_OWN = [
    "Conflict resolution.md",
    "Kashmir (conflict, 2019-02-14).md",
    "Carbon copy.md",
    "Hello (1).md",
    "Hello 2.md",
    "Pay 3.md",
    "Inner 2/b.md",
    "data_base_12.md",
    "DB_BACKUP_2024.md",
    "Pay-SCALES.md",
    "Pay conflict.md",
    "Pay (copyright).md",
    "Recycler/a.md",
    "bak/a.md",
]


def leaks(folder):
    return [path for path, data in files_in(folder).items() if b"SECRET" in data]


@pytest.fixture
def notes(vault):
    vault.configure('[content]\nexclude = ["*.private.md", "Inner/"]', WEBSITE)
    private = {"Pay.md": header("private: true") + PAY, "HR.private.md": PAY, "Inner/a.md": PAY}
    return vault.write({"Hello.md": "Hello", **private})


def test_copies_and_backups_are_named_and_never_sources(notes):
    older = header("permalink: hello") + PAY.replace("less", "more")
    notes.write(dict.fromkeys([*CONFLICT_COPIES, *COPIES_OF_PRIVATE_NOTES], older))
    notes.write({f"{folder}pages/{name}.md": older for folder in BACKUPS for name in "ab"})
    report = notes.write(dict.fromkeys(NOTES_OF_THEIR_OWN, "Something else altogether.")).build()
    named = {problem.path for problem in report.problems if problem.code == "stray-copy"}
    assert named == {*CONFLICT_COPIES, *BACKUPS, *COPIES_OF_PRIVATE_NOTES}
    assert (report.pages, leaks(notes.site), notes.article("hello")) == (
        1 + len(NOTES_OF_THEIR_OWN),
        [],
        "<p>Hello</p>",
    )


def test_a_copy_follows_its_original_from_build_to_build(notes):
    notes.write({"Pay.md": PAY, "Pay 2.md": header("publish: true") + PAY})
    notes.configure('[content]\npublish = "all"\nexclude = ["*.private.md", "Inner/"]')
    assert notes.build().pages == 3
    assert notes.write({"Pay.md": header("publish: false") + PAY}).build().pages == 1
    assert notes.write({"Pay.md": header("publish: false") + "Rewritten."}).build().pages == 2
    assert files_in(notes.site) == notes.clean_build()


@pytest.mark.parametrize("copy", ["a/b.sync-conflict-20260101-101010-ABCDEFG.md", "a/b (Ann's conflicted copy).md"])
def test_a_private_mark_counts_although_it_lost_a_sync_conflict(vault, copy):
    assert vault.write({"index.md": "Hello", "a/b.md": PAY, copy: PAY}).build().pages == 2
    assert (vault.write({copy: header("private: true") + PAY}).build().pages, leaks(vault.site)) == (1, [])
    assert vault.write({copy: None}).build().pages == 2


def test_a_copy_of_the_built_site_is_not_read_as_notes(vault):
    vault.configure('[content]\npath = "."').write({"a.md": "Hello", "pay.md": PAY}).build()
    shutil.copytree(vault.site, vault.root / "for upload", ignore=shutil.ignore_patterns(".*"))
    report = vault.write({"pay.md": header("private: true") + PAY}).build()
    assert (report.pages, codes(report), leaks(vault.site)) == (1, ["stray-copy"], [])


@pytest.mark.parametrize(
    "placeholder",
    [
        {".b.md.icloud": b"bplist00", "b.md": None},
        {"b.md.nextcloud": b" ", "b.md": None},
        {".used.png.icloud": b"bplist00", "used.png": None},
        {"b.md": "version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\nsize 5\r\n"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_placeholder_is_unreadable_and_stops_the_publish(vault, placeholder):
    files = {"a.md": "[[b]] ![[used.png]]", "b.md": "Hello", "used.png": PNG}
    vault.configure(WEBSITE).write(files).publish()
    before = files_in(vault.public)
    report = vault.write(placeholder).publish()
    assert {"unreadable", "live-page-unknown"} <= set(codes(report))
    assert files_in(vault.public) == before
    assert vault.write(files).publish().destinations["website"]["writes"] == 0


def test_a_placeholder_for_what_is_not_published_stops_nothing(notes):
    notes.publish()
    stubs = dict.fromkeys([".unused.pdf.icloud", "Inner/.c.md.icloud", ".Old.private.md.icloud"], b"bplist00")
    assert notes.write(stubs).publish().problems == []
