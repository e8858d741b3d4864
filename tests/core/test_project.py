"""`wikic.open`, and the project that it gives."""

import inspect
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import wikic
from tests.support.notes import long_note
from tests.support.vault import REPOSITORY, WEBSITE, files_in

MANUAL = (REPOSITORY / "docs/python-api.md").read_text()


@pytest.fixture
def project(vault):
    notes = {"Bee hives.md": "---\ntags: [garden]\n---\nBees make honey.", "index.md": "# Home\n\n[[Bee hives]]"}
    vault.write(notes | {"secret.md": "---\ndraft: true\n---\nHoney is hidden here."}).configure(WEBSITE)
    with wikic.open(vault.root) as project:
        yield project


def paths(found):
    return [each.path for each in found]


def run_script(folder, code, **variables):
    (folder / "script.py").write_text(code)
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY)} | variables
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_preview_calls_no_model_unless_told_to_and_says_where_the_faulty_pages_are(vault, models, tmp_path):
    notes = {"Bee hives.md": long_note("bees") + "\n\n[[nowhere]]", "fine.md": "Fine.", "unread.md": b"\xff a"}
    vault.write(notes).configure(models.summary_table())
    with wikic.open(vault.root) as project:
        report, addresses = project.preview(out=tmp_path / "out")
        assert {each.path for each in report.problems} >= {"Bee hives.md", "unread.md"}
        assert addresses == {"Bee hives.md": "bee-hives/"}
        assert "bee-hives/index.html" in files_in(tmp_path / "out") and not vault.site.exists()
        assert models.requests == []
        project.preview(call_models=True)
        assert len(models.requests) == 1


def test_each_method_returns_its_type_and_prints_nothing(project, capfd):
    plan = project.plan()
    assert isinstance(plan, wikic.ProjectPlan) and plan.changes["website"].created == ["Bee hives.md", "index.md"]
    assert isinstance(report := project.update(), wikic.Report) and (report.pages, report.private) == (2, 1)
    assert isinstance(status := project.status(), wikic.Status) and status.verdict == "incomplete"
    assert project.publish().destinations["website"]["created"] == 2
    assert isinstance(why := project.explain("secret"), wikic.Explanation) and "draft" in why.private_because
    [hit] = project.search("honey")
    assert isinstance(hit, wikic.Hit) and hit.path == "Bee hives.md"
    assert project.search(" ") == []
    assert project.pages() == [
        wikic.PageEntry("Bee hives.md", "Bee hives", hit.url, ("garden",)),
        wikic.PageEntry("index.md", "Home", "", ()),
    ]
    assert project.status(deep=True).verdict == "complete"
    assert capfd.readouterr() == ("", "")


def test_an_open_project_sees_what_another_process_builds_and_publishes(project, vault):
    project.publish()
    assert paths(project.search("wasps")) == []
    vault.write({"wasps.md": "Wasps."})
    assert project.status().verdict == "incomplete"
    assert vault.run("publish").returncode == 0
    assert (project.status().verdict, paths(project.search("wasps"))) == ("complete", ["wasps.md"])
    report = project.update()
    assert (report.steps["compile"].ran, report.written) == (0, 0)


def test_a_project_that_reads_without_pause_does_not_block_another_process(project, vault):
    project.update()
    vault.write({f"{number}.md": long_note(f"topic {number}") for number in range(30)})
    with vault.start("build") as process:
        while process.poll() is None:
            assert len(project.pages()) == 32
        assert process.returncode == 0, process.stderr.read()
    assert project.update().steps["compile"].ran == 0


def test_an_open_project_follows_its_settings_file(project, vault):
    project.update()
    vault.configure('[site]\ntitle = "Apiary"\n[content]\nexclude = ["Bee*"]')
    assert (paths(project.pages()), project.search("honey"), project.status().destinations) == (["index.md"], [], {})
    project.update()
    assert "Apiary" in vault.html("") and files_in(vault.site) == vault.clean_build()
    vault.configure("[site")
    with pytest.raises(wikic.SettingsError, match=r"wikic\.toml"):
        project.pages()
    assert project.status().verdict == "failed"
    vault.configure("")
    assert len(project.pages()) == 2


def test_calls_from_several_threads_take_turns(project):
    calls = [project.update, project.publish, project.pages, project.plan, project.status] * 2
    with ThreadPoolExecutor(len(calls)) as threads:
        results = list(threads.map(lambda call: call(), calls))
    assert sum(each.steps["compile"].ran for each in results if isinstance(each, wikic.Report)) == 2
    assert project.status(deep=True).verdict == "complete"


def test_a_script_builds_with_workers_from_another_thread(vault):
    vault.write({f"{number}.md": "- A *list* of [[0]].\n" * 100 for number in range(60)})
    code = """
import concurrent.futures, sys, wikic
from compiler.engine import workers
if __name__ == "__main__":
    workers._SECONDS_WORTH_STARTING = 0
    with wikic.open() as project, concurrent.futures.ThreadPoolExecutor() as threads:
        pages = threads.submit(project.update).result().pages
    print(pages, "concurrent.futures.process" in sys.modules)
"""
    assert run_script(vault.root, code, WIKIC_WORKERS="2") == "60 True\n"
    assert files_in(vault.site) == vault.clean_build()


def test_a_project_keeps_its_folder_when_the_process_moves(vault, monkeypatch):
    monkeypatch.chdir(vault.write({"a.md": "A."}).root)
    with wikic.open() as project:
        monkeypatch.chdir(vault.root.parent)
        assert paths(project.pages()) == ["a.md"]


def test_a_missing_folder_and_a_closed_project_are_refused(vault):
    with pytest.raises(wikic.SettingsError, match="is not a folder"), wikic.open(vault.root / "missing"):
        pass
    with wikic.open(vault.root) as project:
        pass
    for call in (project.update, project.status, project.pages):
        with pytest.raises(wikic.WikicError, match="is closed"):
            call()


@pytest.mark.parametrize(
    ("function", "method"), [(wikic.build, wikic.Project.update), (wikic.publish, wikic.Project.publish)]
)
def test_a_function_has_the_keywords_of_the_method_that_it_wraps(function, method):
    _directory, *outer = inspect.signature(function).parameters.values()
    _self, *inner = inspect.signature(method).parameters.values()
    assert outer == inner


def test_the_manual_names_every_export_method_and_keyword():
    assert [name for name in wikic.__all__ if getattr(wikic, name) and f"wikic.{name}" not in MANUAL] == []
    for name, method in inspect.getmembers(wikic.Project, inspect.isfunction):
        if not name.startswith("_"):
            [row] = re.findall(rf"^\| `{name}\(.*", MANUAL, re.MULTILINE)
            assert [each for each in [*inspect.signature(method).parameters][1:] if each not in row] == []


def test_the_examples_in_the_manual_run(vault):
    vault.write({"bees.md": "Bees make honey."}).configure(WEBSITE)
    vault.root.rename(vault.root.with_name("my-wiki"))
    outputs = [run_script(vault.root.parent, code) for code in re.findall(r"(?s)```python\n(.*?)```", MANUAL)]
    assert outputs == ["1 pages\nbees.md bees/ Bees make honey.\nincomplete\n", "1 pages created\n"]
