import json
import os
import re
import select
import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from tests.support.notes import long_note
from tests.support.system import needs_any_name, needs_terminal
from tests.support.vault import REPOSITORY, WEBSITE, Vault, codes, write_marks
from wikic.cli import COMMANDS, wikic
from wikic.console import ConsoleProgress


def test_a_newcomer_gets_a_site_and_a_closing_line(tmp_path):
    vault = Vault(tmp_path)
    assert vault.run("init").returncode == 0
    run = vault.run("build", "--strict")
    assert run.returncode == 0
    assert re.fullmatch(r"(.* left\n)*1 page: 1 compiled, \d+ files written in \d+\.\d s\n", run.stderr)
    assert run.stdout == ""
    assert "Welcome" in vault.html("")


def test_json_is_one_object_and_warnings_fail_only_when_strict(vault):
    vault.write({"a.md": "One.\n\n[[nowhere]]"}).configure(WEBSITE)
    run = vault.run("publish", "--destination", "website", "--json")
    report = json.loads(run.stdout)
    assert run.returncode == 0
    assert "a.md:3: [[nowhere]] leads to no page" in run.stderr.splitlines()
    assert report["problems"][0].items() >= {"code": "broken-link", "path": "a.md", "line": 3}.items()
    assert report["steps"]["compile"].items() >= {"ran": 1, "skipped": 0, "failed": 0}.items()
    assert report["destinations"]["website"].items() >= {"created": 1, "unchanged": 0, "failed": 0}.items()
    run = vault.run("build", "--strict")
    assert (run.returncode, run.stderr.splitlines()[-1]) == (1, "--strict: failed for 1 warning")


def test_force_reruns_steps_and_rewrites_no_equal_file(vault):
    vault.write({"a.md": "One.", "b.md": "Two."}).build()
    report = vault.json("build", "--force-step", "render")
    assert (report["steps"]["compile"]["ran"], report["steps"]["render"]["ran"], report["written"]) == (0, 2, 0)
    report = vault.json("build", "--force")
    assert not any(step["skipped"] for step in report["steps"].values())
    assert report["written"] == 0


def test_dry_run_buys_and_writes_nothing(vault, models, tmp_path):
    vault.write({"a.md": long_note("apples")}).configure(WEBSITE, models.summary_table())
    before = write_marks(tmp_path)
    assert vault.json("publish", "--dry-run")["destinations"]["website"]["created"] == 1
    assert write_marks(tmp_path) == before
    assert not models.requests


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["biuld"], "did you mean `build`"),
        (["build", "--force-step", "rendre"], "no step is named rendre"),
        (["build", "-C", "."], "as in `wikic -C DIR build`"),
        (["build", "--now", "soon"], "`soon` is not a date"),
        (["publish", "--destination", "webiste"], "did you mean `website`"),
        (["publish", "--destination", "notion"], "add [destinations.notion] with parent = "),
    ],
)
def test_bad_usage_exits_2(vault, arguments, said):
    run = vault.write({"a.md": "One."}).configure(WEBSITE).run(*arguments)
    assert run.returncode == 2
    assert said in run.stderr


def test_help_is_a_command_too():
    assert "--force-step" in CliRunner().invoke(wikic, ["help", "build"]).stdout


def test_a_fatal_error_is_one_line_and_still_json(vault):
    run = vault.run("build", "--json")
    assert run.returncode == 1
    assert run.stderr == f"error: {json.loads(run.stdout)['error']}\n"


@needs_any_name
def test_a_file_name_cannot_steer_the_terminal(vault):
    run = vault.write({"\x1b[2J\n::error::x.md": "[[nowhere]]"}).run("build")
    assert "\x1b" not in run.stderr
    assert "\n::error" not in run.stderr


@pytest.fixture
def slow(vault, models):
    models.intercept = lambda _: time.sleep(0.45)
    return vault.write({"a.md": long_note("apples")}).configure(models.summary_table(more="concurrency = 8"))


def test_progress_without_a_terminal_is_a_line_when_there_is_long_to_wait(slow):
    assert "summary:" not in slow.run("build").stderr
    slow.write({f"{number}.md": long_note(f"topic {number}") for number in range(8)})
    assert re.search(r"^summary: 1 of 8, about \d+ s left$", slow.run("build").stderr, re.MULTILINE)


def test_progress_makes_no_estimate_from_the_first_few_items(capsys, monkeypatch):
    clock = iter([0, 1, 2])
    monkeypatch.setattr("wikic.console.time", SimpleNamespace(monotonic=lambda: next(clock)))
    with ConsoleProgress().track("compile", 300) as advance:
        advance(1)
        advance(59)
    assert capsys.readouterr().err == "compile: 60 of 300, about 8 s left\n"


@needs_terminal
def test_progress_is_a_bar_on_a_terminal(slow):
    ours, theirs = os.openpty()
    screen = b""
    with slow.start("build", stderr=theirs, environment={"TERM": "xterm", "PYTHONUTF8": "1"}) as process:
        # It is read as it comes, since a terminal on macOS holds little and then makes the writer wait.
        while process.poll() is None or select.select([ours], [], [], 0)[0]:
            if select.select([ours], [], [], 0.1)[0]:
                screen += os.read(ours, 65536)
    shown = screen.decode()
    os.close(ours), os.close(theirs)
    assert "━" in shown
    assert "1 summarized" in shown


def test_help_lists_every_command_by_its_first_sentence_and_imports_none(vault):
    modules = {file.stem for file in (REPOSITORY / "wikic/commands").glob("[!_]*.py")}
    summaries = {name: wikic.get_command(None, name).help.splitlines()[0] for name in modules}
    assert summaries == {name: entry.summary for name, entry in COMMANDS.items()}
    assert not vault.modules_imported_by("--help") & {"wikic.commands", "msgspec"}


def test_the_api_takes_one_name_as_it_takes_several(vault):
    vault.write({"a.md": "A"}).configure(WEBSITE).build()
    assert vault.build(force_steps="render").steps["render"].ran == 1
    assert codes(vault.publish(destinations="website", overwrite="a.md")) == []
