"""Moves, and the reasons to stop."""

import shutil

import pytest

from tests.core.looking import look_json
from tests.support.notes import paragraph
from tests.support.vault import WEBSITE, Vault, codes, files_in, git, write_marks


def note(*topics):
    return "\n\n".join(map(paragraph, topics))


TEMPLATE = ("agenda", "people", "actions", "minutes")


@pytest.fixture
def live(vault):
    pages = {"a.md": note("one", "two", "three"), "b.md": note("four"), "log1.md": note(*TEMPLATE, "monday")}
    vault.write(pages | {"log2.md": note(*TEMPLATE, "tuesday")})
    vault.configure('[content]\nexclude = ["internal/"]', WEBSITE).publish()
    return vault


def outcome(vault, **options):
    counts = vault.publish(**options).destinations["website"]
    return {name: counts[name] for name in ("created", "moved", "deleted") if counts[name]}


MOVED, REPLACED = {"moved": 1}, {"created": 1, "deleted": 1}
MOVES = {
    "equal content": ({"a.md": None, "x/new.md": note("one", "two", "three")}, MOVED),
    "two blocks of three": ({"a.md": None, "new.md": note("one", "two", "other")}, MOVED),
    "just half": ({"a.md": None, "new.md": note("one", "two", "other", "more")}, REPLACED),
    "only a shared template": ({"log1.md": None, "log3.md": note(*TEMPLATE, "friday")}, REPLACED),
    "two equal copies": ({"b.md": None, "x.md": note("four"), "y.md": note("four")}, {"created": 2, "deleted": 1}),
    "turned private": ({"b.md": "---\ndraft: true\n---\n" + note("four"), "new.md": note("four")}, REPLACED),
    "moved into hiding": ({"b.md": None, "internal/b.md": note("four"), "new.md": note("four")}, REPLACED),
    "moved and renamed into hiding": ({"b.md": None, "internal/z.md": note("four"), "new.md": note("four")}, REPLACED),
    "moved into hiding, a copy keeps the name": (
        {"b.md": None, "internal/b.md": note("four"), "x/b.md": note("four")},
        REPLACED,
    ),
}


@pytest.mark.parametrize("case", MOVES)
def test_what_counts_as_a_move(live, case):
    files, expected = MOVES[case]
    assert outcome(live.write(files)) == expected
    for runs, opposite in (("12", {}), ("21", {"created": "deleted", "deleted": "created"})):
        told = look_json(live, "diff", *runs)["destinations"]["website"]
        assert {opposite.get(what, what): len(pages) for what, pages in told.items() if pages} == expected
    story = look_json(live, "log", next(iter(files)))["events"]
    assert story[-1]["what"].split()[0] == ("moved" if expected == MOVED else "deleted")


def test_diff_follows_a_page_through_moves_that_leave_none_of_its_text(live):
    live.write({"a.md": None, "x.md": note("one", "two", "five")}).publish()
    live.write({"x.md": note("six", "seven")}).publish()
    live.move("x.md", "y.md")
    live.publish()
    assert look_json(live, "diff", "1", "4")["destinations"]["website"]["moved"] == {"a.md": "y.md"}


def test_a_move_is_found_beside_an_unrelated_private_namesake(live):
    live.write({"internal/b.md": "Something else."}).publish()
    live.move("b.md", "new.md")
    assert outcome(live) == MOVED


def test_equal_pages_that_move_together_keep_their_names(vault):
    vault.write({"old/a.md": "Same.", "old/b.md": "Same."}).configure(WEBSITE).publish()
    (vault.content / "old").rename(vault.content / "new")
    assert outcome(vault) == {"moved": 2}
    assert "new/b/" in (vault.public / "old/b/index.html").read_text()


def assert_stops(vault, code, **options):
    before = write_marks(vault.public), write_marks(vault.state / "log")
    report = vault.publish(**options)
    assert code in codes(report)
    assert report.exit_status() == 1
    assert (write_marks(vault.public), write_marks(vault.state / "log")) == before


@pytest.mark.parametrize("text", [b"caf\xe9", b"---\ntitle: Re: x draft: false\n---\nText", b"x" * 5_000_001], ids=len)
def test_stops_when_a_live_page_cannot_be_built(live, text):
    assert_stops(live.write({"a.md": text, "b.md": "Edited."}), "live-page-unknown")


def test_goes_on_when_the_faulty_page_was_never_live(live):
    report = live.write({"new.md": b"caf\xe9", "b.md": "Edited."}).publish()
    assert report.exit_status() == 1
    assert "Edited." in (live.public / "b/index.html").read_text()


@pytest.mark.parametrize(("pages", "gone", "stops"), [(11, 6, True), (12, 6, False), (6, 5, False)])
def test_stops_when_most_pages_would_go(vault, pages, gone, stops):
    vault.write({f"{number}.md": f"Page {number}." for number in range(pages)}).configure(WEBSITE).publish()
    vault.write({f"{number}.md": None for number in range(gone)})
    if stops:
        assert_stops(vault, "mass-deletion")
    assert outcome(vault, allow_deletions=stops) == {"deleted": gone}


def test_stops_a_shallow_clone_that_would_strip_dates(live, tmp_path):
    live.commit()
    live.publish()
    live.commit()
    git(tmp_path, "clone", "--depth=1", live.root.as_uri(), "shallow")
    assert_stops(Vault(tmp_path / "shallow"), "shallow-clone")


@pytest.mark.parametrize("keeps_log", [True, False])
def test_stops_a_checkout_that_lacks_the_last_published_commit(live, tmp_path, keeps_log):
    live.commit()
    git(tmp_path, "clone", live.root, "laptop")
    live.write({"b.md": "Newer."}).commit()
    live.publish()
    laptop = Vault(tmp_path / "laptop")
    if not keeps_log:
        shutil.rmtree(laptop.state / "log")
    assert_stops(laptop, "outdated-checkout")
    assert laptop.publish(at="HEAD").exit_status() == 0
    assert files_in(laptop.site).items() <= files_in(live.public).items()


def test_asks_whether_unmarked_notes_are_private_before_any_model_sees_them(vault, models):
    vault.write({"a.md": "---\npublish: true\n---\n" + note("one", "two"), "diary.md": note("three", "four")})
    run = vault.configure(WEBSITE, models.summary_table()).run("publish")
    assert run.returncode == 2
    assert '"marked"' in run.stderr
    assert not models.requests
    assert not vault.public.exists()
    assert codes(vault.configure(WEBSITE).build()) == ["unmarked-notes"]
