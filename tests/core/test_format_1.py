"""`format_1/` is a project as the first wikic left it, with what it had published. Never make it anew.

Its destinations take Markdown and Notion blocks, so no change of the theme gives cause to send anything.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.core.looking import look_json
from tests.destinations.bare import Bare
from tests.notion.server import TOKEN, NotionServer
from tests.notion.workspace import Item
from tests.support.vault import files_in
from wikic.config import read_config

FIXTURE = Path(__file__).with_name("format_1")


@pytest.fixture
def notion(monkeypatch):
    monkeypatch.setenv("NOTION_TOKEN", TOKEN)
    with NotionServer() as server:
        for saved in json.loads((FIXTURE / "notion.json").read_text()):
            item = server.items[saved["id"]] = Item(**saved | {"parent": server.items.get(saved["parent"])})
            if item.parent:
                item.parent.children.append(item)
            else:
                server.root = item
        yield server


@pytest.fixture
def mirror(tmp_path):
    bare, folder = Bare(tmp_path / "mirror.git"), FIXTURE / "mirror"
    bare.write("wiki", {f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*") if f.is_file()})
    return bare


@pytest.fixture
def old(vault, models, notion, mirror):
    shutil.copytree(FIXTURE / "wiki", vault.root, dirs_exist_ok=True)
    for file in (vault.root / "wikic.toml", *vault.state.glob("log/*")):
        text = file.read_text().replace("http://models.invalid", models.url)
        file.write_text(text.replace("http://notion.invalid", notion.url))
    return vault


def test_it_is_complete_as_it_stands(old, models, notion, mirror):
    before = mirror.head("wiki"), files_in(old.state / "answers")
    assert old.publish().problems == []
    # The two summaries are now labelled, and the parent page gets its record.
    labels = [write for write in notion.writes if b"(written by a model)" in write.body]
    assert len(labels) == 2 and all(notion.root.id in write.path for write in notion.writes if write not in labels)
    notion.requests.clear()
    for deep in (False, True):
        assert old.publish(deep=deep).problems == []
    assert (models.requests, notion.writes) == ([], [])
    assert (mirror.head("wiki"), files_in(old.state / "answers")) == before
    assert look_json(old, "status")["verdict"] == "complete"
    assert "Forced summary." in old.html("apples")


def test_its_history_can_be_read(old):
    assert len(look_json(old, "log")["runs"]) == 3
    story = [event["what"] for event in look_json(old, "log", "hives")["events"] if event["destination"] == "notion"]
    assert story == ["created", "moved from bees.md", "updated"]
    assert look_json(old, "diff", "1", "3")["destinations"]["mirror"]["deleted"] == ["gone.md"]


def test_its_settings_have_the_digests_that_the_first_wikic_gives_them():
    assert read_config(FIXTURE / "wiki").settings.table_digests() == {
        "site": "acc8e4833111",
        "content": "87e9cbe4558a",
        "summary": "cc3939cf10b0",
        "embedding": "7d209c9fa021",
        "steps": "b8aef1a34425",
    }


def test_a_key_that_it_lacked_counts_as_a_change_only_once_it_is_set(old):
    settings = (old.root / "wikic.toml").read_text()
    old.write({"new.md": "One."}).publish()
    old.write({"new.md": "Two."}).configure(settings, '[content]\ninclude = ["new.md"]').publish()
    assert not {"content", "steps"} & look_json(old, "diff", "3", "4")["changed"].keys()
    assert list(look_json(old, "diff", "4", "5")["changed"]) == ["content"]


def test_the_next_edit_costs_only_its_worth(old, models, notion, mirror):
    page = notion.page("hives")
    old.write({"hives.md": old.read("hives.md") + "One more paragraph."}).move("hives.md", "swarms.md")
    report = old.publish()
    assert {name: (counts["moved"], counts["created"]) for name, counts in report.destinations.items()} == {
        "mirror": (1, 0),
        "notion": (1, 0),
    }
    assert models.take_counts() == (1, 1)
    assert (notion.page("swarms"), page.texts[-1]) == (page, "One more paragraph.")
    assert b"swarms.md" in mirror.files("wiki")["bees.md"]
