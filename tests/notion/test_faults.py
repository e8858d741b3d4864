"""Notion fails, or the process dies, at each write in turn."""

import itertools
import pickle

import pytest

from tests.notion.helpers import (
    IS_LONG_RUN,
    both_layouts,
    counts,
    errors,
    in_either_layout,
    long_run_only,
    published_afresh,
)
from tests.notion.server import NotionServer, error, is_write
from tests.support.system import KILLED
from tests.support.vault import Vault, codes, files_in

FIRST = {
    "a.md": "## A\n\n[[b#B]]\n\n- 1\n  - 2\n    - 3\n      - 4\n\ngone",
    "f/b.md": "[[a#A]]\n\n## B\n\nbody",
    "c.md": "![[p.png]] #tag",
    "p.png": b"png",
}
SECOND = {
    "a.md": "---\ntitle: T\n---\nnew\n\n## A\n\n[[m#B]]\n\n- 1\n  - two",
    "f/b.md": None,
    "m.md": FIRST["f/b.md"],
    "c.md": None,
    "g/d.md": "d",
}


class Killed(BaseException):
    """Ends a publish on the spot, between a write and its outcome."""


def after_saving(response):
    return lambda carry_out: (carry_out(), response)[1]


FAULTS = {
    "refused": lambda _: error(400, "validation_error"),
    "saved but answered 503": after_saving(error(503, "service_unavailable")),
    "dropped before saving": lambda _: None,
    "dropped after saving": after_saving(None),
}


def at_write(notion, number, fault):
    """Returns a list that is no longer empty once the fault has struck."""
    struck, writes = [], itertools.count()

    def intercept(request, carry_out):
        if is_write(request) and next(writes) == number:
            struck.append(request)
            return fault(carry_out)
        return carry_out()

    notion.intercept = intercept
    return struck


def each_write(tmp_path, layout, disturb):
    """`disturb(vault, notion, number)` publishes with a fault at that write, and says whether there was one."""
    with NotionServer() as notion:
        vault = Vault(tmp_path / "wiki").configure(notion.settings(layout))
        for files in (FIRST, SECOND):
            expected = published_afresh(vault.write(files), layout)
            rewind = checkpoint(vault, notion)
            for number in itertools.count():
                rewind()
                if not disturb(vault, notion, number):
                    assert number > 8
                    break
                report = vault.publish()
                assert (report.exit_status(), notion.refused) == (0, []), (number, report.problems)
                assert notion.snapshot() == expected, number


def checkpoint(vault, notion):
    """Returns a function that puts Notion and the log back as they are now. The cache stays, to spare the build."""
    workspace, log = pickle.dumps((notion.root, notion.items, notion.uploads)), files_in(vault.state / "log")

    def rewind():
        notion.root, notion.items, notion.uploads = pickle.loads(workspace)
        for path in files_in(vault.state / "log").keys() - log.keys():
            (vault.state / "log" / path).unlink()

    return rewind


@pytest.mark.parametrize(("fault", "layout"), in_either_layout(zip(FAULTS if IS_LONG_RUN else list(FAULTS)[:2])))
def test_a_rerun_after_a_fault_ends_like_an_undisturbed_publish(tmp_path, layout, fault):
    def disturb(vault, notion, number):
        struck = at_write(notion, number, FAULTS[fault])
        report = vault.publish()
        assert report.exit_status() == 0 or (fault == "refused" and struck)
        assert "not-in-notion" not in codes(report)  # one refusal is not enough for a stand-in
        return struck

    each_write(tmp_path, layout, disturb)


@pytest.mark.parametrize("layout", in_either_layout([()]))
def test_a_rerun_after_an_interruption_ends_like_an_undisturbed_publish(tmp_path, layout, monkeypatch):
    def die(*_, **__):
        raise Killed

    def disturb(vault, notion, number):
        at_write(notion, number, FAULTS["dropped after saving"])
        with monkeypatch.context() as patch:
            patch.setattr("publishers.notion.connection.Unanswered.__init__", die)
            try:
                vault.publish()
            except Killed:
                return True
        return False

    each_write(tmp_path, layout, disturb)


@both_layouts
@long_run_only
def test_a_rerun_after_a_kill_ends_like_an_undisturbed_publish(tmp_path, layout):
    def disturb(vault, notion, number):
        struck = at_write(notion, number, lambda carry_out: (carry_out(), process.kill(), None)[2])
        with vault.start("publish") as process:
            process.communicate()
        assert process.returncode == (KILLED if struck else 0)
        return struck

    each_write(tmp_path, layout, disturb)


def test_a_revert_after_a_write_in_doubt_is_not_skipped(publish, notion):
    publish({"a.md": "A", "b.md": "b"})

    def save_and_go_down(request, carry_out):
        if is_write(request) and len(notion.page_writes) == 1:
            carry_out()
        return error(503, "service_unavailable") if notion.page_writes else carry_out()

    for change in ({"a.md": "B"}, {"a.md": None}, {"c.md": "c"}):
        notion.intercept = save_and_go_down
        publish(change, status=1)
        notion.intercept = lambda _, carry_out: carry_out()
        publish({"a.md": "A"} | ({"c.md": None} if "c.md" in change else {}))
        assert [(page.text, page.texts) for page in notion.pages()] == [("a", ["A"]), ("b", ["b"])]


def test_a_move_in_doubt_is_undone_with_its_source(publish, notion, vault):
    publish({"a.md": "a", "f/b.md": "b"})
    vault.move("a.md", "f/a.md")
    at_write(notion, 1, lambda carry_out: (carry_out(), error(401, "unauthorized"))[1])
    publish(status=2)
    vault.move("f/a.md", "a.md")
    publish()
    assert notion.page("a").parent is notion.root


@pytest.mark.parametrize("layout", ["database"])
@pytest.mark.parametrize("lag", [2, 4])
def test_a_row_that_queries_miss_for_a_while_is_not_left_twice(publish, notion, lag):
    notion.query_lag = lag
    at_write(notion, 2, FAULTS["dropped after saving"])
    publish({"a.md": "a"})
    assert notion.titles() == ["a"]


@pytest.mark.parametrize("layout", ["database"])
def test_the_id_in_a_failed_reply_is_used(publish, notion):
    notion.query_lag = 1000
    at_write(notion, 2, lambda save: error(503, "service_unavailable", committed_resource_id=save().body["id"]))
    publish({"a.md": "a"})
    assert (notion.titles(), len(notion.page_writes)) == (["a"], 2)


@pytest.mark.parametrize("response", [error(403, "restricted_resource"), error(500, "internal_server_error")])
def test_one_bad_page_does_not_stop_the_others_and_is_tried_again(publish, notion, response):
    notion.intercept = lambda request, carry_out: response if b"POISON" in request.body else carry_out()
    report = publish({"a.md": "[[b]]", "b.md": "POISON", "c.md": "c"}, status=1)
    assert (counts(report), [path for _, path in errors(report)]) == ({"created": 2, "failed": 1}, ["b.md"])
    assert notion.page("a").texts == ["b"]
    notion.intercept = lambda _, carry_out: carry_out()
    assert counts(publish()) == {"created": 1, "updated": 1, "unchanged": 1}


def test_an_upload_that_has_lapsed_is_made_again(publish, notion, vault):
    publish({"a.md": "![[p.png]]", "p.png": b"png"})
    next(iter(notion.uploads.values()))["status"] = "expired"
    assert vault.write({"b.md": "![[p.png]]"}).publish().exit_status() == 0
    assert [block.type for block in notion.page("b").blocks] == ["image"]


def test_a_file_whose_sending_was_saved_but_not_confirmed_is_not_sent_again(publish, notion):
    struck = at_write(notion, 2, FAULTS["saved but answered 503"])
    publish({"a.md": "![[p.png]]", "p.png": b"png"})
    assert (struck[0].path.endswith("/send"), len(notion.uploads)) == (True, 1)


def test_a_refused_file_costs_its_page_nothing_else(vault, notion):
    notion.intercept = lambda request, go: error(400, "validation_error") if "uploads" in request.path else go()
    assert codes(vault.write({"a.md": "x\n\n![[p.png]]", "p.png": b"png"}).publish()) == ["not-in-notion"]
    assert notion.page("a").texts == ["x", "p.png"]
