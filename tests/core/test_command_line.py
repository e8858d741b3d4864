import json
import os
import pty
import re
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from tests.core.looking import look, look_json
from tests.support.notes import long_note
from tests.support.vault import REPOSITORY, WEBSITE, Vault, write_marks
from wikic import SettingsError, build
from wikic.cli import wikic


def test_a_newcomer_gets_a_site_and_a_closing_line(tmp_path):
    vault = Vault(tmp_path)
    assert vault.run("init").returncode == 0
    run = vault.run("build", "--strict")
    assert run.returncode == 0
    assert re.fullmatch(r"1 page: 1 compiled, \d+ files written in \d+\.\d s\n", run.stderr)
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


BAD_SETTINGS = {
    '[content]\nexlude = ["a"]': r"unknown key `content\.exlude`; did you mean `exclude`",
    "[sumary]": r"unknown key `sumary`; did you mean `summary`",
    'exclude = ["a"]': r"`exclude` belongs under \[content\]",
    '[content]\ntitle = "a"': r"`title` belongs under \[site\]",
    '[site]\nbase_url = "a"': r"unknown key `site\.base_url`; did you mean `url`",
    '[site]\ntheme_colour = "a"': r"unknown key `site\.theme_colour`; use one of: title, ",
    "```toml\n[site]\n```": r"line 1.*remove the lines of ```",
    '[site]\ntitle =\xa0"a"': r"line 2.*no-break space",
    "[site]\ntitle: a": r'line 2.*key = "value"',
    "[site]\n[site]": r"line 2.*merge the two",
    "[content]\nstrict_line_breaks = True": r"line 2.*write true or false",
    '[content]\nexclude = ["a" "b"]': r"line 2.*a list looks like",
    '[destinations]\nurl = "a"': r"each destination is a table with a name",
    "[embedding]": r'embedding\.provider is missing; use "local" or "openai"',
    '[summary]\nprovider = "ollama"': r'"openai" is for any compatible server',
    '[content]\nexclude = "a"': r"content\.exclude: Expected a list in brackets, got text",
    "[content]\nexclude = ['team\\hr']": r"write `team\\hr` with /",
    '[content]\npublish = "some"': r'content\.publish cannot be "some"; use "all" or "marked"',
    "[site]\ntitle = Team": r'wikic\.toml: .*line 2.*text goes in "quotes"',
    "[site]\ntitle = “Team”": r"line 2.*use straight quotes",
    '[content]\npath = "C:\\Users\\me"': r"Windows path",
    '[summary]\nprovider = "openai"': r"summary: missing key `model`",
    "[destinations.web]": r"destinations\.web needs a `type`.*did you mean `website`",
    '[destinations.website]\nurl = "site"': r"destinations\.website cannot be the folder",
    '[destinations.website]\nurl = "."': r"destinations\.website cannot be the folder",
    '[destinations.website]\nurl = ".."': r"destinations\.website cannot be the folder",
    '[content]\npath = "nowhere"': r"nowhere is not a folder",
}


@pytest.mark.parametrize("text", BAD_SETTINGS)
def test_bad_settings_name_the_cause(vault, text):
    with pytest.raises(SettingsError, match=BAD_SETTINGS[text]):
        vault.write({"a.md": "One."}).configure(text).build()


def test_settings_saved_on_windows_are_read(vault):
    (vault.root / "wikic.toml").write_bytes('\ufeff[site]\r\ntitle = "Café"\r\n'.encode())
    vault.write({"a.md": "One."}).build()
    assert "Café" in vault.html("a")


@pytest.mark.parametrize("name", ["wikic.toml.txt", "wikic.yml", ".wikic.toml"])
def test_settings_under_another_name_are_not_ignored(vault, name):
    (vault.root / name).write_text('[content]\nexclude = ["a.md"]')
    with pytest.raises(SettingsError, match=f"{name} is not read"):
        vault.write({"a.md": "Private."}).build()


def test_a_command_in_a_subfolder_names_the_project(vault):
    with pytest.raises(SettingsError, match=f"wikic.toml is in {vault.root}, "):
        build(vault.write({"a.md": "One."}).configure().content)


def test_a_tilde_is_the_home_folder(vault, monkeypatch):
    monkeypatch.setenv("HOME", str(vault.root))
    vault.write({"a.md": "One."}).configure('[content]\npath = "~/content"\n[site]\noutput = "~/site"').build()
    assert vault.article("a") == "<p>One.</p>"


def test_check_names_an_exclusion_that_hides_nothing(vault):
    vault.write({"a.md": "One.", "Team/Pay/b.md": "Two.", "c.md": "Three."})
    vault.configure('[content]\nexclude = ["team/pay/", "Pay", "./c.md", "!a.md", "Taem/"]')
    assert look_json(vault, "check")["idle_exclusions"] == ["Taem/"]
    assert "`Taem/` matches no file" in look(vault, "check").stderr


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


def test_progress_is_a_bar_on_a_terminal(slow):
    ours, theirs = pty.openpty()
    with slow.start("build", stderr=theirs, environment={"TERM": "xterm", "LANG": "C.UTF-8"}) as process:
        process.wait(60)
    shown = os.read(ours, 65536).decode()
    os.close(ours), os.close(theirs)
    assert "━" in shown
    assert "1 summarized" in shown


HEAVY = {"markdown_it", "jinja2", "yaml", "numpy", "httpx", "rich", "pygments", "notion_client", "github", "boto3"}
WRITERS = re.compile(r"\.(send|journal|buying|saved_cache|output_folder|jsonl_writer|publishing|\w+_writes)$")


def modules_loaded_by(vault, *arguments):
    script = "import atexit, sys, wikic.cli; atexit.register(lambda: print(*sys.modules)); wikic.cli.main()"
    command = [sys.executable, "-c", script, "-C", vault.root, *arguments]
    run = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return set(run.stdout.splitlines()[-1].split())


def test_an_unchanged_build_imports_nothing_heavy(vault, models):
    vault.write({"a.md": "---\ntags: x\n---\n" + long_note("apples")})
    vault.configure(models.summary_table(), models.embedding_table()).build()
    assert not modules_loaded_by(vault, "build") & HEAVY


@pytest.mark.parametrize("command", ["status --deep", "plan", "explain a", "log"])
def test_reading_commands_import_no_code_that_writes(vault, command):
    vault.write({"a.md": "One."}).configure(WEBSITE).publish()
    assert not list(filter(WRITERS.search, modules_loaded_by(vault, *command.split())))
