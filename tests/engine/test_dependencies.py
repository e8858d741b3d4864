import random
from contextlib import suppress

import pytest

from compiler.engine.database import KEYS
from compiler.engine.dependencies import part_key, read_trace
from compiler.engine.step import FORCED, RECHECK, SETTINGS, TAKEN_OVER, Step
from compiler.problems import Problem, Reporting
from tests.engine.toys import BY_WORD, WORDS, build, clean, contents, run, run_steps, store_texts, subjects

TEXTS = {"a": "one @b", "b": "one two", "c": "@nowhere"}
ANSWER = Step("answer", int)


def test_nothing_runs_if_nothing_changed(tmp_path):
    first, _ = build(tmp_path, TEXTS)
    again, ran = build(tmp_path, TEXTS)
    assert (again, subjects(ran)) == (first, {})
    assert first["total"] == {"a": 2, "b": 0, "c": 0}


def test_a_change_reaches_those_who_read_it_and_names_its_cause(tmp_path):
    build(tmp_path, TEXTS)
    results, ran = build(tmp_path, TEXTS | {"b": "one two two"})
    assert results["total"]["a"] == 3
    assert ran["total"] == {"a": (("size", "b"),), "b": (("words", "b"),)}


def test_a_change_of_a_part_reaches_only_those_who_read_it_and_leaves_the_others_recorded(tmp_path):
    reads = {"left": ("x",), "right": ("y",), "both": ("x", "y")}

    def ran_after(name, value):
        with run(tmp_path) as engine:
            table = engine.database.table("parts", int)
            table.put(part_key(name, "whole"), value)
            engine.derive(ANSWER, sorted(reads), lambda each: table.depend_on_parts("whole", reads[each]) or 1)
            return sorted(engine.ran[ANSWER.name])

    assert ran_after("x", 1) == ["both", "left", "right"]
    assert ran_after("z", 1) == []
    assert ran_after("x", 2) == ["both", "left"]
    assert ran_after("y", 1) == ["both", "right"]


def test_a_failed_lookup_is_a_dependency(tmp_path):
    build(tmp_path, TEXTS)
    results, ran = build(tmp_path, TEXTS | {"nowhere": "x y z"})
    assert (results["total"]["c"], ran["total"]["c"]) == (3, (("size", "nowhere"),))


def test_an_equal_result_stops_the_change(tmp_path):
    build(tmp_path, TEXTS)
    assert subjects(build(tmp_path, TEXTS | {"b": " one  two "})[1]) == {"words": ["b"]}
    assert subjects(build(tmp_path, TEXTS | {"b": "two one"})[1]) == {"words": ["b"], "size": ["b"], "total": ["b"]}


def test_work_is_skipped_if_the_gathered_inputs_are_the_same(tmp_path):
    build(tmp_path, TEXTS)
    with run(tmp_path) as engine:
        store_texts(engine, TEXTS | {"b": "changed"})
    assert subjects(build(tmp_path, TEXTS)[1]) == {}


def test_a_step_that_misses_a_run_catches_up(tmp_path):
    build(tmp_path, TEXTS)
    with run(tmp_path) as engine:
        store_texts(engine, TEXTS | {"b": "changed"})
    assert build(tmp_path, TEXTS | {"b": "changed"})[0] == clean(TEXTS | {"b": "changed"})


def test_only_the_readers_of_an_edited_group_run(tmp_path):
    build(tmp_path, TEXTS)
    results, ran = build(tmp_path, TEXTS | {"b": "two two"})
    assert results["users"] == {"one": {"a": 1}, "two": {"b": 2}, "@b": {"a": 1}, "@nowhere": {"c": 1}}
    assert sorted(ran["users"]) == ["one", "two"]


def test_a_large_group_stays_complete_and_sorted_as_it_grows_and_shrinks(tmp_path):
    for size in (60, 61, 59, 90, 89, 40, 50, 0):
        names = [str(number) for number in range(size)]
        with run(tmp_path) as engine:
            run_steps(engine, dict.fromkeys(names, "word"))
            index = engine.step_tables[WORDS.name].index(BY_WORD)
            assert (list(index["word"]), index.is_larger("word", 59)) == (sorted(names), size > 59)


def test_a_step_that_lists_the_keys_runs_only_if_they_change(tmp_path):
    def count(texts):
        with run(tmp_path) as engine:
            table = store_texts(engine, texts)
            return engine.derive(ANSWER, [""], lambda _: len(table.keys()))[""], engine.ran["answer"]

    count({"a": "x"})
    assert count({"a": "y"}) == (1, {})
    assert count({"a": "y", "b": "y"}) == (2, {"": (("text", KEYS),)})


def test_a_renamed_subject_takes_over_its_result(tmp_path):
    build(tmp_path, TEXTS)
    renamed = {"a": TEXTS["a"], "d": TEXTS["b"], "c": TEXTS["c"]}
    with run(tmp_path) as engine:
        assert run_steps(engine, renamed) == clean(renamed)
        assert engine.ran["words"] == {}
        assert (engine.database.removed["words"], engine.database.removed["size"]) == (set(), {"b"})
        assert read_trace(engine.cache, "words", "d").causes == ((TAKEN_OVER, "b"),)


def test_a_forced_step_runs_for_every_subject(tmp_path):
    build(tmp_path, TEXTS)
    _, ran = build(tmp_path, TEXTS, force=["words"])
    assert (subjects(ran), ran["words"]["a"]) == ({"words": ["a", "b", "c"]}, ((FORCED, ""),))


def test_a_changed_input_reruns_only_the_steps_that_read_it(tmp_path):
    build(tmp_path, TEXTS)
    results, ran = build(tmp_path, TEXTS, bonus=7)
    assert (results["total"]["c"], subjects(ran)) == (7, {"total": ["a", "b", "c"]})


def test_an_input_that_no_subject_read_is_no_dependency(tmp_path):
    build(tmp_path, {"a": "one"})
    assert subjects(build(tmp_path, {"a": "one"}, bonus=7)[1]) == {}


def test_an_input_stays_a_dependency_while_other_subjects_run(tmp_path):
    build(tmp_path, TEXTS)
    build(tmp_path, TEXTS | {"b": "other"})
    assert build(tmp_path, TEXTS | {"b": "other"}, bonus=7)[0]["total"]["c"] == 7


def test_a_changed_input_is_explained_by_the_settings_that_changed(tmp_path):
    for bonus in (0, 7):
        with run(tmp_path) as engine:
            engine.note_settings({"toy.bonus": str(bonus), "toy.name": "same"})
            run_steps(engine, TEXTS, bonus=bonus)
    assert engine.ran["total"]["c"] == ((SETTINGS, "toy.bonus"),)


def test_a_changed_argument_reruns_the_work(tmp_path):
    build(tmp_path, {"a": "One"})
    assert build(tmp_path, {"a": "One"}, lower_case=True)[0]["words"] == {"a": ["one"]}


def test_a_step_that_read_an_input_runs_again_if_it_is_no_longer_declared(tmp_path):
    with run(tmp_path) as engine:
        number = engine.input("number", 1)
        engine.derive(ANSWER, [""], lambda _: number.get())
    with run(tmp_path) as engine:
        assert engine.derive(ANSWER, [""], lambda _: 2)[""] == 2


def test_a_fingerprint_stands_for_a_value_that_cannot_be_encoded(tmp_path):
    def answer(function, fingerprint):
        with run(tmp_path) as engine:
            tracked = engine.input("function", function, fingerprint=fingerprint)
            return engine.derive(ANSWER, [""], lambda _: tracked.get()())[""]

    assert [answer(lambda: 1, "old"), answer(lambda: 2, "old"), answer(lambda: 3, "new")] == [1, 1, 3]


def test_an_untracked_read_keeps_only_its_subject_dirty(tmp_path):
    def at(time):
        def compute(subject):
            if subject == "fixed" or time >= 2:
                return -1
            engine.report_untracked_read()
            return time

        with run(tmp_path) as engine:
            return contents(engine.derive(ANSWER, ["clock", "fixed"], compute)), engine.ran["answer"]

    at(0)
    assert at(1) == ({"clock": 1, "fixed": -1}, {"clock": ((RECHECK, ""),)})
    at(2)
    assert at(3)[1] == {}


def test_a_skipped_subject_still_reports_its_problems(tmp_path):
    failure = Reporting(problems=[Problem("toy", "it failed", severity="error")])
    for failed in (1, 0):
        with run(tmp_path) as engine:
            engine.derive(Step("check", Reporting), ["a"], lambda _: failure)
            assert [(problem.path, problem.code) for problem in engine.problems()] == [("a", "toy")]
            assert engine.stats["check"].failed == failed


@pytest.mark.parametrize("seed", range(8))
def test_incremental_equals_clean(tmp_path, seed):
    chance, names = random.Random(seed), [f"n{number}" for number in range(80)]

    def text():
        words = ["common", "Common", "rare", *(f"@{name}" for name in chance.sample(names, 3))]
        return " ".join(chance.choices(words, weights=[8, 3, 1, 2, 2, 2], k=chance.randrange(7)))

    def interrupt(_):
        if chance.random() < 0.2:
            raise KeyboardInterrupt

    texts, options = {name: text() for name in names[:70]}, {"bonus": 0, "lower_case": False}
    for _ in range(30):
        for name in chance.sample(names, chance.choice([1, 2, 30])):
            change = chance.choice(["write", "write", "write", "write", "delete", "rename"])
            if change == "write":
                texts[name] = text()
            elif name in texts:
                old = texts.pop(name)
                if change == "rename":
                    texts[chance.choice(names)] = old
        if chance.random() < 0.25:
            options = {"bonus": chance.randrange(2), "lower_case": chance.random() < 0.2}
        if chance.random() < 0.3:
            with suppress(KeyboardInterrupt):
                build(tmp_path, texts, before_total=interrupt, **options)
        else:
            assert build(tmp_path, texts, dry=chance.random() < 0.2, **options)[0] == clean(texts, **options)
