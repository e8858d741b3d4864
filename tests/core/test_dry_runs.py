"""Each command that the registry does not mark as writing changes no byte, and sends no write."""

import shutil
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from tests.destinations.places import open_place
from tests.notion.server import TOKEN, NotionServer
from tests.support.notes import long_note
from tests.support.vault import git
from wikic.cli import COMMANDS, wikic

QUERY = "bees"
ARGUMENTS = {
    "diff": ["1 2"],
    "explain": ["a", "new", "gone"],
    "log": ["", "a"],
    "mcp": [],  # it needs a client, and tests/agents has one
    "plan": ["", "--at HEAD"],
    "search": [QUERY],
    "status": ["", "--deep"],
    "suggest": ["", "a"],
}
READING = [f"{name} {words}" for name in COMMANDS if not COMMANDS[name].writes for words in ARGUMENTS.get(name, [""])]
STEPS = 'import wikic\n@wikic.step(version="1")\ndef teaser(page): return page.ask(page.text)'


def everything_in(folder):
    """Every file and folder, with its time of change, and each file's bytes."""
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.fixture
def remotes(vault, models, tmp_path, monkeypatch):
    """Yield a function that tells what was written to servers, for a wiki with work due everywhere."""
    monkeypatch.setenv("NOTION_TOKEN", TOKEN)
    with ExitStack() as stack:
        notion = stack.enter_context(NotionServer())
        folder, mirror, github, bucket = (
            stack.enter_context(open_place(kind, tmp_path, monkeypatch))
            for kind in ("folder", "git", "github", "mock-s3")
        )
        (vault.root / "steps.py").write_text(STEPS)
        vault.configure(
            *(folder.table, mirror.table, github.table, notion.settings()),
            bucket.table.replace("[destinations.website]", '[destinations.bucket]\ntype = "website"'),
            *(models.summary_table(), models.embedding_table(), '[steps]\nmodules = ["steps.py"]'),
            '[state]\nbranch = "wikic-state"',
        )
        vault.write({f"{name}.md": long_note(name) for name in ("a", "bees", "gone", "kept")}).commit()
        git(tmp_path, "init", "--bare", "origin.git")
        git(vault.root, "remote", "add", "origin", tmp_path / "origin.git")
        for text in ("First.", "Second."):
            assert vault.write({"kept.md": text}).publish().exit_status() == 0
        vault.write({"a.md": long_note("edited"), "new.md": long_note("new"), "gone.md": None})
        models.take_counts()
        yield lambda: (
            len(notion.writes),
            sum(not request.startswith("GET") for request in github.server.requests),
            bucket.version(),
        )


@pytest.mark.parametrize("lost", [[], ["state/cache", "state/answers", "site"]], ids=["warm", "cold"])
def test_no_reading_command_changes_a_byte_or_sends_a_write(vault, models, remotes, tmp_path, lost):
    for folder in lost:
        shutil.rmtree(vault.root / folder)
    files, writes = everything_in(tmp_path), remotes()

    for line in [*READING, "publish --dry-run", "pull"]:
        result = CliRunner().invoke(wikic, ["-C", str(vault.root), *line.split()], catch_exceptions=False)
        assert result.exit_code == line.startswith("status") and "error" not in result.output, (line, result.output)
        assert everything_in(tmp_path) == files, line
        assert remotes() == writes, line
        # A search asks for its query's vector, which is the one thing that a model is ever sent.
        assert (models.chats, models.chunks) == ([], [QUERY] if line.startswith("search") and not lost else []), line
        models.take_counts()

    assert vault.publish().exit_status() == 0
    assert all(after > before for before, after in zip(writes, remotes(), strict=True)) and all(models.take_counts())
