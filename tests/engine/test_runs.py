"""What a run leaves behind, in the cache and in its process."""

import re
import signal
import sqlite3
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from compiler.engine import code_fingerprint, rebuilder
from compiler.engine.store import FILE_NAME, Cache, SavedCache
from compiler.engine.sweeping import compact
from compiler.errors import DamagedCache
from tests.engine.toys import build, clean, run, run_steps, store_texts, subjects
from tests.support.vault import files_in

TEXTS = {"a": "one @b", "b": "one two", "c": "@nowhere"}


def test_an_interrupted_run_keeps_what_it_finished(tmp_path, monkeypatch):
    def interrupt(name):
        if name == "b":
            raise KeyboardInterrupt

    monkeypatch.setattr(rebuilder, "_SECONDS_PER_TURN", -1)
    with pytest.raises(KeyboardInterrupt):
        build(tmp_path, TEXTS, before_total=interrupt)
    results, ran = build(tmp_path, TEXTS)
    assert results == clean(TEXTS)
    assert (ran["words"], ran["size"], sorted(ran["total"])) == ({}, {}, ["b", "c"])


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_waits_for_the_end_of_a_change(tmp_path, interrupt):
    before = signal.signal(interrupt, signal.default_int_handler)  # as the command line does
    with pytest.raises(KeyboardInterrupt), run(tmp_path) as engine:
        guard = engine.database.changing
        with guard.deferring_interrupts(), guard:
            signal.raise_signal(interrupt)
            store_texts(engine, {"a": "stored"})
    assert signal.signal(interrupt, before) is signal.default_int_handler
    with run(tmp_path) as engine:
        assert engine.database.table("text", str).get("a") == "stored"


def test_a_change_that_fails_part_way_is_not_saved(tmp_path):
    build(tmp_path, TEXTS)
    with pytest.raises(TypeError), run(tmp_path) as engine:
        store_texts(engine, {"a": "stored", "b": object()})
    assert subjects(build(tmp_path, TEXTS)[1]) == {}


def test_an_engine_sets_no_signal_handler_and_runs_in_any_thread(tmp_path):
    def in_thread():
        with run(tmp_path) as engine, engine.database.changing.deferring_interrupts():
            return run_steps(engine, TEXTS)

    with run(None, dry=True):
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    with ThreadPoolExecutor() as threads:
        assert threads.submit(in_thread).result() == clean(TEXTS)


def test_two_engines_in_one_process_share_nothing(tmp_path):
    folders = [tmp_path / "one", tmp_path / "two"]
    for folder in folders:
        folder.mkdir()
    build(folders[0], TEXTS, before_total=lambda _: build(folders[1], {"a": "@c"}, bonus=5))
    assert build(folders[0], TEXTS | {"b": "x"})[0] == clean(TEXTS | {"b": "x"})
    assert subjects(build(folders[1], {"a": "@c"}, bonus=5)[1]) == {}


def test_a_dry_run_changes_no_byte_and_holds_no_lock_afterwards(tmp_path):
    build(tmp_path, TEXTS)
    before = (tmp_path / FILE_NAME).read_bytes()
    with run(tmp_path, dry=True) as engine:
        assert run_steps(engine, {"a": "other"}) == clean({"a": "other"})
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
    with closing(sqlite3.connect(tmp_path / FILE_NAME, timeout=0)) as writer:
        writer.execute("BEGIN EXCLUSIVE")


def test_an_altered_row_is_noticed(tmp_path):
    build(tmp_path, TEXTS)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection, connection:
        connection.execute("UPDATE entry SET value = x'80' WHERE namespace = 'size'")
    with pytest.raises(DamagedCache):
        build(tmp_path, TEXTS)


def test_compacting_drops_unused_tables_and_they_come_back_right(tmp_path):
    build(tmp_path, {"a": "zqword " * 100})  # enough to be compressed
    with run(tmp_path) as engine:
        store_texts(engine, TEXTS)
    assert b"zqword" in files_in(tmp_path)[FILE_NAME]
    with closing(SavedCache(tmp_path)) as cache:
        compact(cache, (), lambda _: False)
    assert b"zqword" not in files_in(tmp_path)[FILE_NAME]
    assert build(tmp_path, TEXTS)[0] == clean(TEXTS)


def test_another_version_of_a_plugin_empties_the_cache(tmp_path):
    build(tmp_path, TEXTS, plugins={"toy": "1"})
    assert subjects(build(tmp_path, TEXTS, plugins={"toy": "1"}, dry=True)[1]) == {}
    for version, is_empty in [("1", False), ("2", True)]:
        with closing(Cache(tmp_path, {"toy": version})) as cache:
            assert cache.is_empty() == is_empty
    for dry in (True, False):
        assert subjects(build(tmp_path, TEXTS, plugins={"toy": "2"}, dry=dry)[1])["words"] == ["a", "b", "c"]


def test_the_fingerprint_covers_every_dependency_that_shapes_a_result():
    shape_none = {"blake3", "click", "httpx", "notion_client", "pygithub", "pynacl", "requests", "rich", "watchfiles"}
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    names = {re.match(r"[\w-]+", each)[0].lower().replace("-", "_") for each in project["dependencies"]}
    assert {f"{name}-" for name in names - shape_none} <= set(code_fingerprint._LIBRARIES)
