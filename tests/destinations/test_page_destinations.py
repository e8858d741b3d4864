"""What wikic does on behalf of a plugin that stores whole pages."""

import json
import math
import re

import pytest
from msgspec.structs import replace

from compiler.errors import SettingsError, WikicError
from publishers.destination import PageDestination
from tests.destinations import json_file
from tests.destinations.json_file import JsonFile
from tests.destinations.scenes import BeforeSending, copy_of, forget
from tests.support.vault import WEBSITE, codes


class Store:
    """The plugin's file, and the updates that the plugin was given."""

    def __init__(self, file):
        self.file, self.table, self.updates, self.edited = file, f"[destinations.json]\nfile = '{file}'", [], []

    def pages(self):
        return {path: page["markdown"] for path, page in json.loads(self.file.read_text())["pages"].items()}

    def change(self, **fields):
        self.file.write_text(json.dumps(json.loads(self.file.read_text()) | fields))


@pytest.fixture
def store(vault, tmp_path, monkeypatch):
    json_file.install(tmp_path, monkeypatch)
    store, read, write = Store(tmp_path / "wiki.json"), JsonFile.read, JsonFile.write

    def spy(self, root, update):
        store.updates.append(update)
        write(self, root, update)

    monkeypatch.setattr(JsonFile, "write", spy)
    monkeypatch.setattr(JsonFile, "read", lambda self, root: replace(read(self, root), edited=store.edited))
    vault.configure(store.table)
    return store


def test_a_plugin_sees_each_public_page_with_its_links_resolved(vault, store):
    vault.write({"x/Bread.md": "---\ntags: [food]\ndescription: A loaf.\n---\n## Flour\n\nSee [[b]].", "b.md": "Bee."})
    vault.publish()
    page = store.updates[0].pages[1]
    assert (page.path, page.title, page.address) == ("x/Bread.md", "Bread", "x/bread/")
    assert (page.tags, page.summary) == (("food",), "A loaf.")
    assert page.markdown == "# Bread\n\n## Flour\n\nSee [b](../b.md).\n"
    assert [(chunk.heading, chunk.text, chunk.vector) for chunk in page.chunks] == [("Flour", "See b.", None)]

    vault.move("b.md", "x/b.md")
    vault.publish()
    update = store.updates[1]
    assert (update.moved, update.deleted) == ({"b.md": "x/b.md"}, ["b.md"])
    assert [page.path for page in update.pages] == ["x/Bread.md", "x/b.md"]


def test_pages_are_sent_again_when_they_gain_vectors(vault, store, models):
    vault.write({"a.md": "One paragraph.\n\nAnother one."}).publish()
    vault.configure(store.table, models.embedding_table()).publish()
    [page] = store.updates[1].pages
    assert [math.hypot(*chunk.vector) for chunk in page.chunks] == pytest.approx([1, 1])
    vault.publish()
    assert len(store.updates) == 2


def test_a_foreign_page_survives_and_its_path_needs_adopt(vault, store):
    theirs = {"fingerprint": "", "markdown": "mine"}
    store.file.write_text(json.dumps({"record": None, "pages": {"a.md": theirs, "other.md": theirs}}))
    assert codes(vault.write({"a.md": "one", "b.md": "two"}).publish(overwrite=True)) == ["occupied"]
    assert store.pages() == {"a.md": "mine", "other.md": "mine", "b.md": "# b\n\ntwo\n"}
    assert codes(vault.publish(adopt=True)) == []
    assert store.pages() == {"a.md": "# a\n\none\n", "other.md": "mine", "b.md": "# b\n\ntwo\n"}


def test_an_edit_made_there_needs_overwrite_unless_the_page_turns_private(vault, store):
    vault.write({"a.md": "one", "b.md": "two", "c.md": "three"}).publish()
    store.edited += ["a.md", "b.md", "c.md"]
    report = vault.write({"a.md": "uno", "b.md": None, "c.md": "---\nprivate: true\n---\n"}).publish()
    assert {problem.path: problem.code for problem in report.problems} == {
        "a.md": "edited-there",
        "b.md": "edited-there",
        "c.md": "removed-edit",
    }
    assert store.pages() == {"a.md": "# a\n\none\n", "b.md": "# b\n\ntwo\n"}
    vault.publish(overwrite=True)
    assert store.pages() == {"a.md": "# a\n\nuno\n"}


def test_a_private_page_goes_although_log_and_record_are_lost(vault, store):
    vault.write({"a.md": "one", "b.md": "two"}).publish()
    store.change(record=None)
    forget(vault)
    vault.write({"a.md": "---\nprivate: true\n---\n"}).publish()
    assert (list(store.pages()), store.updates[1].pages) == (["b.md"], [])


def test_another_project_and_an_overtaken_run_change_nothing(vault, store):
    vault.write({"a.md": "one"}).publish()
    other = copy_of(vault).write({"a.md": "newer"})
    report = vault.write({"a.md": "older"}).publish(progress=BeforeSending(other.publish))
    assert "another run published there" in report.problems[0].message
    assert codes(vault.configure('[site]\nproject = "theirs"', store.table).publish()) == ["other-project"]
    assert store.pages() == {"a.md": "# a\n\nnewer\n"}


def test_after_a_failed_write_the_next_publish_finishes(vault, store, monkeypatch):
    def fail(self, root, update):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(JsonFile, "write", fail)
        report = vault.write({"a.md": "one"}).publish()
    assert (codes(report), report.destinations["json"]["failed"]) == (["publish-failed"], 1)
    assert vault.publish().destinations["json"]["created"] == 1


def faulty(*_):
    raise KeyError("row")


PLACE_OF_FAULT = rf"failed with KeyError\('row'\) at .*test_page_destinations.py:{faulty.__code__.co_firstlineno + 1}$"


@pytest.mark.parametrize("method", ["read", "write"])
def test_any_exception_of_a_plugin_is_one_line_and_holds_up_no_other_destination(vault, store, monkeypatch, method):
    vault.write({"a.md": "one"}).configure(store.table, WEBSITE)
    with monkeypatch.context() as patch:
        patch.setattr(JsonFile, method, faulty)
        report = vault.publish()
    assert (codes(report), report.destinations["website"]["created"]) == (["publish-failed"], 1)
    assert re.search(PLACE_OF_FAULT, report.problems[0].message)
    assert vault.publish().destinations["json"]["created"] == 1


@pytest.mark.parametrize("method", ["address", "local_folder"])
def test_an_exception_while_a_plugins_settings_are_read_is_one_line(vault, store, monkeypatch, method):
    monkeypatch.setattr(JsonFile, method, faulty)
    with pytest.raises(WikicError, match=PLACE_OF_FAULT):
        vault.write({"a.md": "one"}).build()


def test_a_plugin_must_be_a_page_destination(vault, tmp_path, monkeypatch):
    json_file.install(tmp_path, monkeypatch, "json:loads")
    with pytest.raises(SettingsError, match="not a subclass"):
        vault.configure("[destinations.json]").build()


class WithoutWrite(PageDestination, frozen=True, kw_only=True):
    address, read = JsonFile.address, JsonFile.read


class WithAddressField(JsonFile, frozen=True, kw_only=True):
    address: str


class WithFolderField(JsonFile, frozen=True, kw_only=True):
    folder: str = "pages"


@pytest.mark.parametrize(
    ("name", "fault"), [("WithoutWrite", "no method `write`"), ("WithAddressField", "a field `address`")]
)
def test_a_plugin_that_lacks_or_hides_a_method_is_told_which(vault, tmp_path, monkeypatch, name, fault):
    json_file.install(tmp_path, monkeypatch, f"{__name__}:{name}")
    with pytest.raises(SettingsError, match=fault):
        vault.configure("[destinations.json]").build()


def test_a_plugin_may_have_a_field_named_folder(vault, tmp_path, monkeypatch):
    json_file.install(tmp_path, monkeypatch, f"{__name__}:WithFolderField")
    vault.configure(Store(tmp_path / "wiki.json").table)
    assert vault.write({"a.md": "one"}).publish().destinations["json"]["created"] == 1
