"""docs/state.md and docs/status.md say what real runs do."""

import json
import re
from fnmatch import fnmatchcase

import msgspec
import pytest

import wikic
from publishers.log import Event
from tests.core.looking import look
from tests.destinations.bare import Bare
from tests.notion.server import TOKEN, NotionServer
from tests.support.model_server import ModelServer
from tests.support.notes import long_note
from tests.support.vault import REPOSITORY, Vault, git

STATE = (REPOSITORY / "docs/state.md").read_text()
STATUS = (REPOSITORY / "docs/status.md").read_text()
WEBSITE = '[destinations.website]\nurl = "public"'


def first_column(heading):
    rows = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", STATE, re.MULTILINE)[1]
    return set(re.findall(r"^\| `([^`]+)`", rows, re.MULTILINE))


class Observed:
    """What a publish to each family of destinations, with models and a state branch, has on disk as it goes."""

    def __init__(self, folder, models, notion):
        self.vault, self.origin = Vault(folder / "wiki"), Bare(folder / "origin.git")
        self.here, self.on_the_branch = set(), set()
        tables = models.summary_table(), WEBSITE, notion.settings("database"), '[state]\nbranch = "state"'
        self.vault.write({"a.md": long_note("apples"), "b.md": "#tag ![[p.png]]", "p.png": b"png"}).configure(*tables)
        self.vault.write({"d.md": "One two."})
        git(self.vault.root, "init")
        git(self.vault.root, "remote", "add", "origin", self.origin.folder)
        models.intercept = lambda _: self.look()
        assert self.vault.publish().problems == []
        assert self.vault.json("ask", "apples")["answered"]
        self.look()
        self.vault.move("a.md", "c.md")
        (self.vault.root / "public/b/index.html").write_text("Edited there.")
        notion.person_edits(notion.page("d").blocks[0], "One 2.")
        self.vault.write({"d.md": "1 two."}).publish(deep=True)
        with wikic.open(self.vault.root) as project:
            project.pull(apply=True)
        files = sorted(self.vault.state.glob("*/*.jsonl"))
        self.lines = [json.loads(line) for file in files for line in file.read_text().splitlines()]

    def look(self):
        state = self.vault.state
        self.here |= {file.relative_to(state).as_posix() for file in state.rglob("*") if file.is_file()}
        self.on_the_branch |= self.origin.files("state").keys()


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    with ModelServer() as models, NotionServer() as notion, pytest.MonkeyPatch.context() as patch:
        patch.setenv("NOTION_TOKEN", TOKEN)
        return Observed(tmp_path_factory.mktemp("manual"), models, notion)


def rows_for(paths, rows):
    """A path that has no row stands for itself."""
    return {next((row for row in rows if fnmatchcase(path, row)), path) for path in paths}


def test_the_tables_list_every_file(observed):
    rows, too_brief_to_see = first_column("File"), {"cache/staged"}
    assert rows_for(observed.here, rows) | too_brief_to_see == rows
    rows = first_column("On the branch") | {"log/*.jsonl", "answers/*.jsonl"}
    assert rows_for(observed.on_the_branch, rows) == rows


def test_the_tables_list_every_field_and_kind_in_the_log(observed):
    assert first_column("Field") | {"at", "kind"} == {field.encode_name for field in msgspec.structs.fields(Event)}
    assert first_column("Kind") == {line["kind"].split()[0] for line in observed.lines if "kind" in line}


def resembles(shown, real):
    """An example may leave out inner keys. Its digests have the real lengths."""
    if isinstance(shown, dict):
        return isinstance(real, dict) and all(key in real and resembles(shown[key], real[key]) for key in shown)
    if isinstance(shown, str) and (digest := re.match(r"[0-9a-f]{6,}\b", shown)):
        return isinstance(real, str) and len(real.split()[0]) == len(digest[0])
    return type(shown) is type(real)


@pytest.mark.parametrize("example", re.findall(r"^\{.*\}$", STATE, re.MULTILINE), ids=lambda line: line[:40])
def test_each_example_is_like_a_real_line(observed, example):
    shown = json.loads(example)
    alike = (line for line in observed.lines if list(line) == list(shown) and line.get("kind") == shown.get("kind"))
    assert any(resembles(shown, line) for line in alike)


def assert_prints_as_shown(vault, command):
    """Counts of files and tokens depend on the theme and the prompt, and `…` stands for any lines."""
    shown = re.search(rf"\$ wikic {command}\n(.*?)```", STATUS, re.DOTALL)[1]
    pattern = re.sub(r"\d+(?=\\ (file|write|token))|(?<=writes:\\ )\d+", r"\\d+", re.escape(shown))
    printed = look(vault, *command.split()).stdout
    assert re.fullmatch(pattern.replace(re.escape("  …\n"), r"(.*\n)+"), printed), printed


def test_the_reading_commands_print_what_is_shown(vault, models):
    vault.write({"a.md": "![[b]]\n\nSee [[c]].", "b.md": long_note("bees"), "z.md": "Zebras."})
    vault.configure(WEBSITE, models.summary_table()).publish()
    assert_prints_as_shown(vault.write({"b.md": long_note("bees") + "More."}), "plan")
    vault.publish()
    vault.write({"z.md": "Edited."}).build()
    assert_prints_as_shown(vault, "status")
    assert_prints_as_shown(vault.write({"c.md": "New."}), "explain a")
