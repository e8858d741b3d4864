"""The action's own steps, called by the workflow that `wikic init --action` writes."""

import re
from uuid import UUID

import pytest
from click.testing import CliRunner

from tests.destinations.github_server import REPO
from tests.destinations.runner import run_workflow
from tests.destinations.scenes import init
from tests.notion.server import NotionServer
from tests.support.notes import long_note
from tests.support.vault import git
from wikic.cli import wikic as command_line


@pytest.fixture
def notion():
    with NotionServer() as server:
        yield server


@pytest.fixture
def push(vault, github, models, notion):
    """Commits what is in the vault, and returns the commit."""
    vault.configure(models.summary_table(), f'[destinations.github]\nrepo = "{REPO}"\n', notion.settings())
    vault.write({"a.md": long_note("apples"), "b.md": long_note("bees") + "[[a]]"})
    assert init(vault.root, "--action-from", "owner/name@v1").exit_code == 0
    (github.bare.folder / "refs/heads/main").unlink()

    def push():
        commit = vault.commit()
        git(vault.root, "push", github.bare.folder, "main")
        return commit

    return push


def _texts(notion):
    return {name: item.text for name, item in notion.items.items() if not item.is_record}


def test_three_pushes_and_a_rerun(vault, github, models, notion, push, tmp_path):
    def run(commit, **how):
        """The job, then the summaries that it bought, its commits to the site and its writes to Notion."""
        commits = len(github.commits())
        notion.requests.clear()
        job = run_workflow(github.server, commit, "push", notion.environment, tmp_path, **how)
        return job, models.take_counts()[0], len(github.commits()) - commits, notion.page_writes

    job, *cost, _ = run(first := push())
    assert (job.status, cost, job.outputs) == (0, [2, 1], "extras=\nchanged=true\n"), job.log
    assert "| github | 2 | 0 | 0 | 0 | 0 | 0 |" in job.summary
    assert "POST pages/builds" in github.server.requests
    assert job.permissions == {"contents": "write", "pages": "write"}

    vault.write({"a.md": vault.read("a.md").replace("Part 3", "Chapter 3")})
    blocks = _texts(notion)
    job, *cost, writes = run(push(), frugal=True)
    assert (job.status, cost) == (0, [1, 1]), job.log
    assert _texts(notion).keys() == blocks.keys()
    changed = {block: text for block, text in _texts(notion).items() if text != blocks[block]}
    assert sorted(text.split()[0] for text in changed.values()) == ["Chapter", "Summary:"]
    written = sorted((request.method, UUID(request.path.removeprefix("/v1/blocks/"))) for request in writes)
    assert written == sorted(("PATCH", UUID(block)) for block in changed)
    assert b"Chapter 3" in github.files()["a/index.html"]

    (vault.root / "README.md").write_text("No part of the wiki.")
    third, before = push(), github.bare.branches()
    job, *cost = run(third)
    assert (job.status, cost, job.outputs) == (0, [0, 0, []], "extras=\nchanged=false\n"), job.log

    job, *cost = run(first)
    assert (job.status, cost, github.bare.branches()) == (1, [0, 0, []], before)
    assert "::error file=wikic.toml,line=1,title=outdated-checkout::" in job.log


def test_after_a_force_push_the_input_at_publishes(vault, folder):
    def run(at):
        variables = {"GITHUB_EVENT_NAME": "workflow_dispatch", "WIKIC_AT": at, "WIKIC_ADOPT": ""}
        return CliRunner().invoke(command_line, ["-C", str(vault.root), "action"], env=variables).exit_code

    vault.write({"a.md": "one"}).commit()
    assert run("") == 0
    git(vault.write({"a.md": "amended"}).root, "commit", "--amend", "--message=Amended", "content")
    assert (run(""), run("HEAD"), b"amended" in folder.files()["a/index.html"]) == (1, 0, True)


def test_a_missing_token_is_traced_to_the_workflows_secrets(vault, notion):
    vault.write({"a.md": "one"}).configure(notion.settings())
    job = CliRunner().invoke(command_line, ["-C", str(vault.root), "action"], env={"GITHUB_EVENT_NAME": "push"})
    assert (job.exit_code, "repository's Actions secrets" in job.stdout) == (2, True)


def test_a_pull_request_only_plans_and_points_at_broken_links(
    vault, github, models, notion, push, tmp_path, monkeypatch
):
    push()
    git(vault.root, "remote", "add", "origin", github.bare.folder)
    with monkeypatch.context() as laptop:
        for name, value in (notion.environment | {"GITHUB_API_URL": github.server.url}).items():
            laptop.setenv(name, value)
        assert vault.publish().problems == []
    models.take_counts()
    notion.requests.clear()
    vault.write({"a.md": long_note("apricots"), "::new, 100%.md": "\n[[<b>nowhere]]"})
    commit, before = push(), github.bare.branches()
    job = run_workflow(github.server, commit, "pull_request", {}, tmp_path)
    assert (job.status, job.permissions) == (0, {"contents": "read"}), job.log
    assert (models.take_counts()[0], notion.requests, github.bare.branches()) == (0, [], before)
    assert "::warning file=content/%3A%3Anew%2C 100%25.md,line=2,title=broken-link::" in job.log
    assert "\n::new" not in job.log
    assert "planned, and sent nothing" in job.summary
    assert "1 to be summarized" in job.summary
    assert "\\<b\\>nowhere" in job.summary


def test_the_ten_warnings_that_github_shows_start_with_the_changes(vault, folder):
    vault.write({f"{number:02}.md": f"[[nowhere {number}]]" for number in range(12)} | {"y.md": "[[x]]", "x.md": "x"})
    vault.commit()
    vault.write({"z.md": "[[nowhere 3]]", "x.md": None}).commit()
    job = CliRunner().invoke(command_line, ["-C", str(vault.root), "action"], env={"GITHUB_EVENT_NAME": "pull_request"})
    assert re.findall(r"::warning file=.*?(\w+\.md)", job.stdout)[:3] == ["z.md", "y.md", "00.md"]


def test_no_secret_has_a_name_that_github_forbids(vault):
    vault.configure(f'[destinations.github]\nrepo = "{REPO}"\ntoken_env = "GITHUB_PAT"').write({"a.md": "a"}).commit()
    assert "WIKIC_GITHUB_PAT" in init(vault.root, "--action-from", "owner/name@v1").output
    assert "GITHUB_PAT: ${{ secrets.WIKIC_GITHUB_PAT }}" in (vault.root / ".github/workflows/wikic.yml").read_text()


@pytest.mark.parametrize(
    ("settings", "extras"),
    [
        ('[destinations.website]\nurl = "../public"', ""),
        ('[embedding]\nprovider = "openai"\nmodel = "m"\n[destinations.website]\nurl = "s3://b"', "s3"),
        ('[embedding]\nprovider = "local"\n[destinations.website]\nurl = "s3://b"', "local,s3"),
        ("not TOML", ""),
    ],
)
def test_only_the_extras_that_the_settings_need_are_listed(vault, settings, extras):
    listed = CliRunner().invoke(command_line, ["-C", vault.configure(settings).root, "action", "--list-extras"])
    assert (listed.exit_code, listed.output.strip()) == (0, extras)
