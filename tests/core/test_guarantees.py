"""The guarantees, one test each. Other files test them more widely."""

import builtins
import shutil
import threading
from collections import Counter
from datetime import UTC, datetime
from itertools import count

import pytest

from tests.canvas.boards import HIDDEN
from tests.support.loopback import Response
from tests.support.notes import long_note, paragraph
from tests.support.system import CAN_LINK, INTERRUPTIBLE, press_ctrl_c
from tests.support.vault import WEBSITE, Vault, codes, files_in, git, write_marks
from wikic import WikicError

NOW = datetime(2025, 1, 1, tzinfo=UTC)
PAGES = {
    "a.md": "---\ntags: [x, y]\n---\n" + long_note("apples") + "![[b#Bees 1]] [[missing]] ![[p.png]]",
    "b.md": long_note("bees") + "![[c]]",
    "f/c.md": long_note("comets") + "[[a]] #x",
    "p.png": b"png",
}


@pytest.fixture
def live(vault, models):
    vault.write(PAGES).configure(WEBSITE, models.summary_table(more="retries = 0"), models.embedding_table())
    vault.publish()
    models.take_counts()
    return vault


class Gate:
    """Lets some model calls through, and holds the rest until it is opened."""

    def __init__(self, models, let_through=0):
        self.reached, self.opened, self._left = threading.Event(), threading.Event(), let_through
        models.intercept = self._hold

    def _hold(self, _):
        self._left -= 1
        if self._left < 0:
            self.reached.set()
            self.opened.wait(60)


def test_1_incremental_equals_clean(live):
    for edit in (
        {"f/c.md": "Comets, in short."},
        {"missing.md": "Here after all."},
        {"b.md": PAGES["b.md"].replace("Bees 1", "Wasps"), "p.png": b"gif"},
        {"f/c.md": None, "a.md": "No tags, no picture."},
    ):
        live.write(edit).build()
        assert files_in(live.site) == live.clean_build()


def test_2_unchanged_costs_nothing(live, models, tmp_path):
    live.commit()
    live.publish()
    git(live.root, "add", "--all")
    git(live.root, "commit", "-m", "Keep the log")
    git(tmp_path, "clone", live.root, "clone")
    clone = Vault(tmp_path / "clone")
    places = [live.site, live.public, live.state / "log", live.state / "answers", clone.state / "log"]
    before = list(map(write_marks, places))
    assert [name for name, step in live.publish().steps.items() if step.ran] == ["history"]
    assert clone.publish().exit_status() == 0
    assert list(map(write_marks, places)) == before
    assert models.take_counts() == (0, 0)


def test_3_nothing_is_paid_for_twice(live, models, monkeypatch):
    live.write({"b.md": long_note("wasps")}).build()
    models.take_counts()
    live.write({"b.md": PAGES["b.md"], "copy.md": PAGES["b.md"], "a.md": PAGES["a.md"].replace("x, y", "z")})
    live.move("f/c.md", "g/c.md")
    live.build()
    monkeypatch.setattr("compiler.engine.store.code_fingerprint", lambda: "a later wikic")
    assert live.build().steps["compile"].ran == 4
    assert models.take_counts() == (0, 0)


def test_4_private_stays_private(vault, models):
    header = "---\nsalary: SECRET\n---\n"
    hidden = "%% SECRET %%\n\n<!-- ![[SECRET.png]] -->\n\n> [!private]\n> SECRET\n\n![[draft]] ![[internal/b]]"
    vault.write(HIDDEN).write(
        {
            "a.md": header + long_note("apples") + hidden,
            "draft.md": "---\ndraft: true\ntags: SECRET\n---\n[[a]] ![[SECRET.png]]\n\n" + long_note("SECRET"),
            "internal/b.md": "---\npublish: true\n---\n" + long_note("SECRET"),
            "SECRET.png": b"SECRET",
        }
    )
    content = '[content]\npublish = "all"\nexclude = ["internal/"]'
    assert vault.configure(content, WEBSITE, models.summary_table(), models.embedding_table()).publish().pages == 3
    outputs = [files_in(folder) for folder in (vault.site, vault.public, vault.public / ".wikic", vault.state / "log")]
    assert all(outputs) and models.chats and models.chunks
    assert "secret" not in repr([outputs, models.requests]).lower()


def test_5_same_input_same_bytes(live, models, tmp_path, monkeypatch):
    # Enough pages for the workers to start.
    live.write({f"many/Ünï {n}.md": f"[[a]] #t{n % 7} [[Ünï {n // 2}]]\n\n" + "- *x* `y`\n" * 120 for n in range(90)})
    live.write({"dated.md": "---\ndate: 1 March 2020 23:30\n---\n```python\nx = 1\n```"}).commit(
        "2021-12-31T23:30:00-08:00"
    )
    opened, real_open = Counter(), builtins.open
    with monkeypatch.context() as patch:
        patch.setattr(
            "builtins.open", lambda file, *more, **how: (opened.update([str(file)]), real_open(file, *more, **how))[1]
        )
        live.build(now=NOW, force_steps=["rehash"])
    assert {times for file, times in opened.items() if file.startswith(str(live.content))} == {1}

    elsewhere = [
        {"TZ": "Pacific/Kiritimati", "LC_ALL": "C", "PYTHONHASHSEED": "1", "WIKIC_WORKERS": "1"},
        {"TZ": "America/Adak", "LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "2", "WIKIC_WORKERS": "3"},
    ]
    for number, environment in enumerate(elsewhere):
        copy = Vault(
            shutil.copytree(live.root, tmp_path / f"deep/{number}/é", ignore=shutil.ignore_patterns("site", "cache"))
        )
        assert copy.run("build", "--now", "2025-01-01", environment=environment).returncode == 0
        assert files_in(copy.site) == files_in(live.site)


def test_6_behind_never_wrong(live, models, monkeypatch):
    """Publish A, die while writing B, revert to A: the last success says that there is nothing to do."""
    published = files_in(live.public)
    live.write({"b.md": long_note("wasps"), "new.md": "New."}).build()
    reads = count()
    last = live.publish(dry_run=True).destinations["website"]["writes"] - 1

    def read_then_die(output, path, expected):
        if next(reads) == last:
            raise SystemExit
        return (output.folder / path).read_bytes()

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("compiler.site.output.Output.read", read_then_die)
        live.publish()
    assert files_in(live.public) != published
    live.write({"b.md": PAGES["b.md"], "new.md": None}).publish()
    assert files_in(live.public) == published


def test_7_missing_evidence_is_not_an_answer(live, models):
    published = files_in(live.public)
    if CAN_LINK:
        live.move("b.md", "../b.md")
        (live.content / "b.md").symlink_to("lost.md")
        assert "unreadable" in codes(live.publish())
        assert (live.site / "b/index.html").exists()

    shutil.rmtree(live.content)
    live.content.mkdir()
    with pytest.raises(WikicError, match="no Markdown file"):
        live.publish(allow_deletions=True)
    assert files_in(live.public) == published

    models.intercept = lambda request: "chat" in request.path and Response(500, {})
    assert live.write(PAGES | {"b.md": PAGES["b.md"] + "\n\n" + paragraph("hives")}).publish().exit_status() == 1
    assert 'name="description" content="Part 0 about bees' in (live.public / "b/index.html").read_text()
    models.intercept = lambda _: None
    assert live.publish().steps["summary"].ran == 1


def test_8_only_what_wikic_made(live):
    theirs = {"CNAME": b"example.org", "f/c/photo.jpg": b"jpg", "b/index.html": b"Edited by hand."}
    for path, data in theirs.items():
        (live.public / path).write_bytes(data)
    (live.site / "CNAME").write_bytes(b"example.org")
    assert live.write({"f/c.md": None, "b.md": "Changed."}).publish().exit_status() == 1
    assert theirs.items() <= files_in(live.public).items()
    assert not (live.public / "f/c/index.html").exists()
    assert (live.site / "CNAME").exists()
    assert live.publish(overwrite=True).exit_status() == 0
    assert "Changed." in (live.public / "b/index.html").read_text()


def test_9_one_writer(live, models):
    gate = Gate(models)
    with live.write({"b.md": long_note("wasps")}).start("publish") as first:
        assert gate.reached.wait(60)
        before = write_marks(live.root.parent)
        second = live.run("publish")
        assert write_marks(live.root.parent) == before
        first.kill()
        first.communicate()
    gate.opened.set()
    assert second.returncode == 1
    assert f"process {first.pid}" in second.stderr
    assert live.publish().exit_status() == 0


def test_10_checked_not_tracked(live):
    live.write({"f/c.md": None, "b.md": "Changed."})
    (live.site / "a/index.html").write_text("Altered.")
    with_cache = live.publish(dry_run=True)
    shutil.rmtree(live.state / "cache")
    assert live.json("status")["verdict"] == "incomplete"
    without = live.publish()
    assert (without.destinations, without.deleted) == (with_cache.destinations, with_cache.deleted)
    assert files_in(live.site) == live.clean_build()


def test_11_understood_or_said(vault):
    # What is typed, the warning that it gets, and its stand-in.
    cases = [
        (r"$\nosuch{x}$", "bad-math", r"\nosuch{x}"),
        ("**half bold", "unread-syntax", "**half bold"),
        ("<form>Ask</form>", "removed-html", "Ask"),
        ("[[Nowhere]]", "broken-link", "Nowhere"),
    ]
    unclear = "---\nprivate: [SECRET\n---\nSECRET"
    report = vault.write({"a.md": "\n\n".join(typed for typed, _, _ in cases), "b.md": unclear}).build()
    said = {(problem.code, problem.line) for problem in report.problems if problem.path == "a.md"}
    assert said == {(code, 2 * number + 1) for number, (_, code, _) in enumerate(cases)}
    assert [stand_in for _, _, stand_in in cases if stand_in not in vault.article("a")] == []
    assert "withheld" in codes(report) and not any(b"SECRET" in data for data in files_in(vault.site).values())


def test_12_no_accident_publishes(vault):
    vault.configure('[content]\nexclude = ["Private/"]', WEBSITE)
    vault.write({"a.md": "Hello", "b.md": "---\nprivate: true\n---\nSECRET", "Private/c.md": "SECRET"}).publish()
    published = files_in(vault.public)

    vault.write({"b.md": "x\n" + vault.read("b.md"), "b (conflicted copy 2026-01-01).md": "SECRET"})
    assert codes(vault.publish()) == ["stray-copy", "withheld"]
    (vault.content / "Private").rename(vault.content / "90 Private")
    assert "formerly-private" in codes(vault.publish())
    shutil.rmtree(vault.state)
    assert "formerly-private" in codes(vault.publish())
    assert files_in(vault.public) == published


def test_ctrl_c_does_not_wait_for_the_model_and_keeps_what_was_done(vault, models):
    vault.write({f"{topic}.md": long_note(topic) for topic in ("apples", "bees", "comets")})
    gate = Gate(models, let_through=2)
    with vault.configure(models.summary_table(more="concurrency = 1")).start("build", **INTERRUPTIBLE) as process:
        assert gate.reached.wait(60)
        press_ctrl_c(process)
        _, stderr = process.communicate(timeout=30)
    gate.opened.set()
    assert (process.returncode, stderr.splitlines()[-1]) == (
        130,
        "error: interrupted; the same command will finish the job",
    )
    report = vault.build()
    assert (report.steps["compile"].ran, report.steps["summary"].ran) == (0, 1)
