"""Kills, full disks and races, at every kind of destination at once. WIKIC_KILLS sets how many kills."""

import json
import math
import os
import random
import shutil
from contextlib import ExitStack

import pytest

from tests.core.killing import BUILD_PHASES, PUBLISH_PHASES, run_until
from tests.destinations.places import KINDS, RECORD, open_place
from tests.notion.server import NotionServer
from tests.support.notes import paragraph
from tests.support.system import HAS_GIT, IS_WINDOWS, KILLED
from tests.support.vault import Vault, files_in

KILLS = int(os.environ.get("WIKIC_KILLS", "1"))  # rounded up to one for each phase
AVAILABLE = {"s3": "WIKIC_S3_ENDPOINT" in os.environ, "git": HAS_GIT, "github": HAS_GIT}
PHASES = {name: phase for name, phase in (BUILD_PHASES | PUBLISH_PHASES).items() if AVAILABLE.get(name, True)}
NAMES = ["a", "b", "c", "f/d", "f/e"]


class World:
    """A project that publishes to one destination of each kind."""

    def __init__(self, folder, models, stack, monkeypatch):
        self.models, self.vault = models, Vault(folder / "wiki")
        kinds = [kind for kind in KINDS if AVAILABLE.get(kind, True)]
        self.places = {kind: stack.enter_context(open_place(kind, folder, monkeypatch)) for kind in kinds}
        self.notion = stack.enter_context(NotionServer())
        monkeypatch.setenv("NOTION_TOKEN", self.notion.environment["NOTION_TOKEN"])
        tables = [place.table for kind, place in self.places.items() if kind != "s3"]
        if "s3" in kinds:
            tables.append(self.places["s3"].table.replace(".website]", '.bucket]\ntype = "website"'))
        self.vault.configure(models.summary_table(), models.embedding_table(), *tables, self.notion.settings())
        self.vault.write({f"{name}.md": note(name, 0) for name in NAMES} | {"p.png": b"png"})

    def saved_answers(self):
        lines = [line for file in self.vault.state.glob("answers/*") for line in file.read_text().split("\n")[1:-1]]
        return [json.loads(line)["key"] for line in lines]

    def assert_a_rerun_equals_a_clean_publish(self):
        saved = self.saved_answers()
        report = self.vault.publish()
        assert report.exit_status() == 0, report.problems
        bought = self.saved_answers()
        assert len(bought) == len(set(bought)) >= len(saved)

        clean = self.vault.clean_build()
        assert files_in(self.vault.site) == clean
        for kind, place in self.places.items():
            everything = place.everything()
            left_out = {*json.loads(everything[RECORD])["redirects"], ".nojekyll", RECORD, ".wikic/lock"}
            assert {path: data for path, data in everything.items() if path not in left_out} == clean, kind
        with NotionServer() as fresh:
            copy = Vault(self.vault.root.with_name("copy") / "wiki")
            shutil.copytree(self.vault.root, copy.root, ignore=shutil.ignore_patterns("log"), dirs_exist_ok=True)
            copy.configure(self.models.summary_table(), self.models.embedding_table(), fresh.settings()).publish()
            shutil.rmtree(copy.root)
            assert self.notion.snapshot() == fresh.snapshot()


@pytest.fixture
def world(tmp_path, models, monkeypatch):
    with ExitStack() as stack:
        yield World(tmp_path, models, stack, monkeypatch)


def note(name, version):
    blocks = [paragraph(name, 0), paragraph(name, 1), paragraph(name, 2), paragraph(name, 10 + version)]
    return "\n\n".join(blocks + ["See [[a]].", "![[p.png]]", "- one\n  - two"][: version % 4])


def edit(vault, chance):
    """There are few versions of each page, so many edits are reverts. One edit is always new to the models."""
    vault.write({"a.md": note("a", chance.randrange(1000))})
    for name in chance.sample(NAMES[1:], 2):
        here, there = f"{name}.md", f"moved/{name}.md"
        path = there if (vault.content / there).exists() else here
        action = chance.choice(["write", "write", "draft", "move", "delete"])
        if action == "move" and (vault.content / path).exists():
            vault.move(path, here if path == there else there)
        elif action == "delete":
            (vault.content / path).unlink(missing_ok=True)
        else:
            vault.write({path: "---\ndraft: true\n---\n" * (action == "draft") + note(name, chance.randrange(6))})


@pytest.mark.parametrize("seed", range(math.ceil(KILLS / len(PHASES))))
def test_a_killed_run_is_finished_by_the_next(world, seed):
    """One kill in each phase, beginning with a project that was never published."""
    chance, vault = random.Random(seed), world.vault
    for name, phase in chance.sample(list(PHASES.items()), len(PHASES)):
        command = chance.choice(["build", "publish"]) if name in BUILD_PHASES else "publish"
        points = phase.points
        for _ in range(10):
            edit(vault, chance)
            status, points = run_until(vault, command, phase, chance.randint(1, points))
            if status:
                break
            assert points, f"a whole run never came to {phase.module}"
        assert status == KILLED
        if chance.random() < 0.5:
            edit(vault, chance)
        if chance.random() < 0.7:  # or else the run that would finish the job is killed too
            world.assert_a_rerun_equals_a_clean_publish()
    world.assert_a_rerun_equals_a_clean_publish()


@pytest.mark.skipif(not shutil.which("prlimit"), reason="needs util-linux")
def test_a_run_that_cannot_write_is_finished_by_the_next(world):
    """A limit on file size fails writes part-way, as a full disk does: first the output's, then the cache's."""
    for limit in (300, 6_000, 60_000):
        # Python would cut its own bytecode short too, and every later test would fail to import it.
        run = world.vault.run(
            "publish", under=["prlimit", f"--fsize={limit}"], environment={"PYTHONDONTWRITEBYTECODE": "1"}
        )
        assert (run.returncode, run.stderr.splitlines()[-1][:7]) == (1, "error: ")
    world.assert_a_rerun_equals_a_clean_publish()


@pytest.mark.skipif(IS_WINDOWS, reason="Windows has no mode that forbids reading")
def test_an_unreadable_source_changes_no_destination(world):
    vault = world.vault
    vault.publish()
    before = [place.version() for place in world.places.values()], len(world.notion.writes)
    # Root reads any file, unless it gives up the right to.
    under = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    for locked in (vault.content / "b.md", vault.content / "f"):
        locked.chmod(0)
        run = vault.run("publish", under=under)
        locked.chmod(0o755)
        assert run.returncode == 1
        assert "Permission denied" in run.stderr
        assert ([place.version() for place in world.places.values()], len(world.notion.writes)) == before
        assert (vault.site / "b/index.html").exists() and (vault.site / "f/d/index.html").exists()
    world.assert_a_rerun_equals_a_clean_publish()


def test_of_two_publishes_started_at_once_one_does_the_work(world):
    with world.vault.start("publish") as first, world.vault.start("publish") as second:
        said = [process.communicate()[1] for process in (first, second)]
    assert 0 in (first.returncode, second.returncode)
    assert sum("5 created" in text for text in said) == 1
    assert world.models.take_counts()[0] == len(NAMES)
    world.assert_a_rerun_equals_a_clean_publish()
