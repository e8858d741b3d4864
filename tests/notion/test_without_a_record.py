"""A wiki that the first wikic published has no generation record, and a log with nothing sealed."""

import pytest

from publishers.gc import prune_log
from publishers.notion.wire import content_hash
from tests.core import test_format_1
from tests.notion.helpers import errors
from tests.notion.workspace import BOT, typed
from tests.support.vault import files_in

mirror, notion, old = test_format_1.mirror, test_format_1.notion, test_format_1.old


def publish(vault, notion, **options):
    notion.requests.clear()
    return vault.publish(destinations=["notion"], **options)


def test_it_is_read_back_once_and_gets_its_record_with_the_first_change(old, notion, monkeypatch):
    # The first wikic did not label its summaries, and adding the label would be a change.
    monkeypatch.setattr("compiler.models.stage.Description.labelled", property(lambda description: description.text))
    notion.person_edits(notion.page("apples"), "My title")
    notion.person_trashes(notion.page("cider").block("Pressed in October."))
    pages = notion.pages()
    assert (publish(old, notion).problems, notion.writes) == ([], [])
    publish(old, notion)
    assert len(notion.requests) == 2  # the parent's blocks, and the parent itself for the log's key
    publish(old.write({"hives.md": old.read("hives.md") + "\n\nMore."}), notion)
    assert (notion.pages(), len(notion.records())) == (pages, 1)


def test_a_page_that_its_log_lacks_goes_when_it_is_private(old, notion):
    page = notion.make("child_page", {"title": typed("s")}, notion.root, BOT)
    marker = notion.page("apples").live[-1]
    text = typed(marker.text.replace("apples.md", "s.md"))
    notion.make("paragraph", marker.fields | {"rich_text": text}, page, BOT)
    publish(old.write({"s.md": "---\ndraft: true\n---\n"}), notion)
    assert page.trashed


@pytest.mark.parametrize("withdrawn", ["page", "text"])
def test_an_older_copy_does_not_undo_what_the_first_wikic_withdrew(old, notion, withdrawn):
    page = notion.page("cider")
    if withdrawn == "page":
        page.trashed = True
    else:
        page.blocks[0].fields["rich_text"] = typed("Pressed.")
    assert (errors(publish(old, notion)), notion.writes) == ([("outdated-copy", "wikic.toml")], [])
    publish(old, notion, allow_additions=True)
    assert notion.page("cider").texts == ["Pressed in October."]


def test_pruning_drops_the_digests_that_it_logged_in_the_open(old, notion):
    heading = notion.page("hives").block("Bees 0")
    guess = content_hash(heading.type, heading.fields).encode()
    assert guess in b"".join(files_in(old.state / "log").values())
    publish(old.write({"hives.md": "---\ndraft: true\n---\n"}), notion)
    prune_log(old.state / "log")
    assert guess not in b"".join(files_in(old.state / "log").values())
    assert (publish(old, notion).problems, len(notion.requests)) == ([], 1)
