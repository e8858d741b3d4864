"""Workers give the same results, and leave the same dependencies, as the main process."""

import multiprocessing
import os
import signal
import sqlite3
import sys
import threading
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from compiler.engine import forks, process_pool, rebuilder, store, workers
from compiler.engine.step import Step
from compiler.engine.store import FILE_NAME
from compiler.errors import SourceChanged, WikicError
from tests.engine.toys import build, clean, contents, run, subjects
from tests.support.vault import files_in

NAMES = [f"n{number:02}" for number in range(40)]
TEXTS = {name: f"word @{NAMES[number * 7 % 40]} @gone{number}" for number, name in enumerate(NAMES)}
PROCESS = Step("process", int)


def process_id(_: None, name: str) -> int:
    return os.getpid()


def gathered(_: None, value: int) -> int:
    return value


@pytest.fixture(autouse=True)
def _eager_workers(monkeypatch):
    """Hand each step to two workers after its first few subjects, in small batches, with no write held back."""
    monkeypatch.setenv("WIKIC_WORKERS", "2")
    for name in ("TO_MEASURE", "TO_RECORD", "WORTH_STARTING", "WORTH_SENDING", "WORTH_A_SNAPSHOT"):
        monkeypatch.setattr(workers, f"_SECONDS_{name}", 0)
    monkeypatch.setattr(workers, "_SECONDS_WORTH_A_SNAPSHOT_FOR_FEW", 0)
    monkeypatch.setattr(workers, "_MOST_PER_BATCH", 3)
    monkeypatch.setattr(rebuilder, "_SECONDS_PER_TURN", -1)
    monkeypatch.setattr(store, "_BYTES_PER_BATCH", 0)


@pytest.fixture
def forking(monkeypatch):
    """Fork although the test runner, or an earlier test, may have left an idle thread."""
    if sys.platform != "linux":
        pytest.skip("only Linux forks")
    others = threading.active_count()
    for module in (forks, process_pool, workers):
        monkeypatch.setattr(module, "can_fork", lambda: threading.active_count() <= others)


def processes(table):
    return set(contents(table).values())


def rows(folder):
    with closing(sqlite3.connect(folder / FILE_NAME)) as connection:
        return {(name, key): value for name, key, value in connection.execute("SELECT * FROM entry") if name}


def test_lookups_run_in_workers_which_end_with_the_run(tmp_path, forking):
    with run(tmp_path) as engine:
        found = processes(engine.derive(PROCESS, NAMES, lambda _: os.getpid(), in_workers=True))
    assert found > {os.getpid()}
    assert [process for process in found if os.path.exists(f"/proc/{process}")] == [os.getpid()]


def test_two_steps_gather_in_workers_at_once(tmp_path, forking):
    steps = [Step(name, int) for name in "ab"]
    with run(tmp_path) as engine:
        for step in steps:
            engine.start(step, NAMES, lambda _: os.getpid(), gathered, settings=None, in_workers=True)
        first, second = (processes(engine.finish(step)) - {os.getpid()} for step in steps)
    assert first and second and not first & second
    with run(tmp_path) as engine:
        assert engine.run(steps[0], NAMES, lambda _: 0, gathered, settings=None).keys() == NAMES
        assert not engine.ran["a"]


def test_workers_leave_the_same_results_and_dependencies_in_the_cache(tmp_path, forking):
    def saved(name, *, in_workers):
        (folder := tmp_path / name).mkdir()
        outcomes = [
            build(folder, texts, bonus=bonus, in_workers=in_workers)
            for texts, bonus in [(TEXTS, 0), (TEXTS, 1), (TEXTS | {"n14": "x", "gone30": "y"}, 1)]
        ]
        with run(folder) as engine:
            cache, database = engine.cache, engine.database
            names = {name for name, _ in rows(folder)} - {"database"}
            stored = {(name, key): cache.get(name, key) for name in names for key in cache.namespace(name).keys()}
            return outcomes, stored, database.inputs_read, database.dirty

    there = saved("workers", in_workers=True)
    assert there == saved("main", in_workers=False)
    assert subjects(there[0][2][1])["total"] == ["gone30", "n02", "n14", "n30"]


def test_an_input_or_an_untracked_value_that_only_a_worker_reads_is_a_dependency(tmp_path, forking):
    def ran(number):
        def compute(name):
            if name == NAMES[-2]:
                engine.report_untracked_read()
            return tracked.get() if name == NAMES[-1] else 0

        with run(tmp_path) as engine:
            tracked = engine.input("number", number)
            assert engine.derive(PROCESS, NAMES, compute, in_workers=True)[NAMES[-1]] == number
            return sorted(engine.ran["process"])

    assert [ran(1), ran(1), ran(2)] == [NAMES, [NAMES[-2]], NAMES]


def test_the_workers_of_a_dry_run_see_the_file_and_the_unsaved_changes(tmp_path, forking):
    build(tmp_path, TEXTS)
    before, texts = rows(tmp_path), TEXTS | {"n33": "changed"}
    assert build(tmp_path, texts, bonus=1, dry=True, in_workers=True)[0] == clean(texts, bonus=1)
    assert rows(tmp_path) == before


@pytest.mark.parametrize("has_workers", [False, True])
def test_a_few_jobs_in_the_background_are_left_to_one_other_process(tmp_path, forking, has_workers):
    with run(tmp_path) as engine:
        if has_workers:
            engine.run(Step("other", int), NAMES, str, process_id, settings=None)
        engine.start(PROCESS, NAMES[:2], str, process_id, settings=None, in_background=True)
        (process,) = processes(engine.finish(PROCESS))
        assert process != os.getpid()
        assert (process in {child.pid for child in multiprocessing.active_children()}) == has_workers


def test_a_fork_whose_result_is_not_needed_ends_with_the_run(tmp_path, forking):
    reading, writing = os.pipe()
    with run(tmp_path) as engine:
        assert int(engine.call_ahead(lambda: b"%d" % os.getpid())()) != os.getpid()
        engine.call_ahead(lambda: os.read(reading, 1))
    os.close(reading)
    with pytest.raises(BrokenPipeError):  # as nobody is left to read
        os.write(writing, b"x")
    os.close(writing)


def test_a_step_under_way_goes_on_in_the_new_workers(tmp_path, forking):
    other = Step("other", int)
    with run(tmp_path) as engine:
        engine.start(other, NAMES, str, process_id, settings=None)
        assert processes(engine.derive(PROCESS, NAMES, lambda _: os.getpid(), in_workers=True)) > {os.getpid()}
        assert engine.finish(other).keys() == NAMES


def test_without_a_fork_work_is_spawned_and_lookups_stay_here(tmp_path, monkeypatch):
    for module in (process_pool, workers):
        monkeypatch.setattr(module, "can_fork", lambda: False)
    with run(tmp_path) as engine:
        assert processes(engine.run(Step("work", int), NAMES, str, process_id, settings=None)) > {os.getpid()}
        assert processes(engine.derive(PROCESS, NAMES, lambda _: os.getpid(), in_workers=True)) == {os.getpid()}


def raise_error():
    raise SourceChanged("in a worker")


class ErrorWithArguments(Exception):
    def __init__(self, path, line):
        super().__init__(f"{path}, line {line}")


def raise_error_that_pickle_cannot_load():
    raise ErrorWithArguments("a", 1)


FAULTS = {"in a worker": raise_error, "a, line 1": raise_error_that_pickle_cannot_load, "died": lambda: os._exit(1)}


@pytest.mark.parametrize(("message", "fail"), FAULTS.items())
def test_a_fault_in_a_worker_ends_the_run_and_the_next_one_finishes(tmp_path, forking, fail, message):
    main = os.getpid()

    def before_total(name):
        if name == "n30" and os.getpid() != main:
            fail()

    with pytest.raises(WikicError, match=message):
        build(tmp_path, TEXTS, before_total=before_total, in_workers=True)
    assert build(tmp_path, TEXTS)[0] == clean(TEXTS)


def children():
    return Path(f"/proc/self/task/{threading.get_native_id()}/children").read_text().split()


def refuse_fork():
    raise BlockingIOError


@pytest.mark.parametrize("fault", [refuse_fork, lambda: signal.raise_signal(signal.SIGINT)])
def test_a_fault_between_two_forks_leaves_no_process_and_no_pipe(forking, monkeypatch, fault):
    def fork():
        faults.pop()()
        return real_fork()

    real_fork, faults, before = os.fork, [fault, int], (children(), os.listdir("/proc/self/fd"))
    monkeypatch.setattr(os, "fork", fork)
    with pytest.raises((BlockingIOError, KeyboardInterrupt)):
        forks.Forks([bytes] * 4, 2)
    assert (children(), os.listdir("/proc/self/fd")) == before


def test_forks_work_in_a_process_that_ignores_the_end_of_its_children(tmp_path, forking):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # which a program inherits from the one that starts it
    try:
        assert build(tmp_path, TEXTS, in_workers=True)[0] == clean(TEXTS)
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_an_untracked_read_is_remembered_while_the_job_is_with_a_worker(tmp_path, forking):
    def gather(name):
        engine.report_untracked_read()
        return number

    for number in (1, 2):
        with run(tmp_path) as engine:
            assert set(contents(engine.run(PROCESS, NAMES, gather, gathered, settings=None)).values()) == {number}


def test_a_wiki_that_forks_have_built_follows_edits_as_any_other(vault, forking, monkeypatch):
    def record_reply(self, *arguments, **options):
        forked.add(self.table.name)
        real_record_reply(self, *arguments, **options)

    def write(mood, draft):
        for number, name in enumerate(NAMES[:6]):
            other, header = NAMES[(number + 1) % 6], f"tags: [t{number}]\ndraft: {number == draft}"
            query = f"```dataview\nTABLE mood WHERE mood != {number}\n```"
            vault.write({f"{name}.md": f"---\n{header}\n---\n# {mood}\n\nmood:: {mood}\n\n![[{other}#One]]\n\n{query}"})

    forked, real_record_reply = set(), rebuilder.Rebuilder.record_reply
    monkeypatch.setattr(rebuilder.Rebuilder, "record_reply", record_reply)
    import_module("markdown_it")  # or else a few pages are compiled in the background
    write("One", draft=None)
    vault.build()
    assert forked >= {"switches", "header", "compile", "link", "query-fields", "index", "render", "listing"}
    for edit in (lambda: vault.write({"n04.md": "# Renamed\n\nmood:: other"}), lambda: write("Two", draft=4)):
        edit()
        problems = vault.build().problems
        with monkeypatch.context() as alone:
            alone.setenv("WIKIC_WORKERS", "1")
            assert (files_in(vault.site), problems) == (vault.clean_build(), vault.clean_problems)


def test_an_untracked_read_is_forgotten_once_a_worker_has_run_the_subject_without_one(tmp_path, forking):
    def untracked(name):
        engine.report_untracked_read()
        return 1

    with run(tmp_path) as engine:
        engine.derive(PROCESS, NAMES, untracked, in_workers=True)
        engine.derive(PROCESS, NAMES, lambda _: 2, in_workers=True)
        assert set(contents(engine.derive(PROCESS, NAMES, lambda _: 3, in_workers=True)).values()) == {2}
