"""Whatever changes under `wikic serve`, what it serves equals a build from nothing."""

import os
import random
import shutil
import tempfile
from pathlib import Path

import httpx
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from compiler.build import build
from compiler.edits import take_edits
from compiler.effects import Effects
from compiler.pipeline import Wiki
from compiler.progress import Progress
from compiler.settings import Options
from tests.core.test_any_edits import EXAMPLES, PATHS, Author, blocks, headers, paths
from tests.site.serving import eventually, served
from tests.support.vault import Vault, files_in, git
from wikic.config import read_config

QUERY = "```dataview\nTABLE mood, file.inlinks\n```\n\n```query\nword\n```"


def built(vault):
    return build(read_config(vault.root).settings, Options(), Progress(), lambda wiki: wiki, Effects())


def takes(wiki, path, on_pages=lambda: True):
    """The problems after the edit, or None if it needs a build."""
    return take_edits(wiki, [str(wiki.settings.content_folder / path)], Wiki.problems, Effects(), on_pages)


@settings(max_examples=EXAMPLES // 2)
@given(
    start=st.dictionaries(paths, st.tuples(headers, st.lists(blocks, min_size=1, max_size=4)), min_size=4),
    edits=st.lists(
        st.tuples(st.just("append"), paths, blocks) | st.tuples(st.just("set_header"), paths, headers),
        min_size=6,
        max_size=12,
    ),
)
def test_edits_that_are_taken_without_a_build_give_the_same_site(start, edits):
    with tempfile.TemporaryDirectory() as folder:
        vault = Vault(Path(folder, "wiki"))
        author = Author(vault, None, {"models", "steps", "markdown"})
        for path in PATHS:
            author.write(path, *start.get(path, ([], ["Text."])))
        wiki = built(vault)
        for action, path, value in edits:
            getattr(author, action)(path, value)
            is_taken = takes(wiki, path) is not None
            event(f"taken: {is_taken}")
            wiki = wiki if is_taken else built(vault)
        assert files_in(vault.site) == vault.clean_build()
        assert vault.build().written == 0


def test_an_edit_reaches_its_page_first_and_then_all_else_that_shows_it(vault):
    vault.write({"n1.md": "Text.", "q.md": "```dataview\nTABLE mood\n```", "search.md": "```query\nthird\n```"})
    wiki = built(vault.write({"a.md": "mood:: first", "b.md": "![[a]]"}))

    def on_pages():
        assert mood in vault.article("a") and mood in vault.article("b") and mood in vault.article("q")
        assert not any(path.startswith("-/search/") for path in wiki.output.written)
        return True

    for mood in ("second", "third"):
        vault.write({"a.md": f"mood:: {mood}\n\n[[n1]] [[{mood}]]"})
        problems = takes(wiki, "a.md", on_pages)
        assert files_in(vault.site) == vault.clean_build()
        assert problems == vault.clean_problems
    assert vault.build().steps["compile"].ran == 0


@pytest.mark.parametrize("hiding", ["---\ndraft: true\n---\nsecret", "---\npublish_at: 2999-01-01\n---\nsecret"])
def test_an_edit_that_makes_a_note_private_writes_nothing(vault, hiding):
    wiki = built(vault.write({"a.md": "open", "b.md": "![[a]]"}))
    vault.write({"a.md": hiding})
    assert takes(wiki, "a.md") is None
    assert not any(b"secret" in data for data in files_in(vault.site).values())


def test_a_note_that_a_sync_tool_has_downloaded_needs_a_build(vault):
    wiki = built(vault.write({"a.md": "a", ".b.md.icloud": ""}))
    vault.write({"b.md": "b", ".b.md.icloud": None})
    assert takes(wiki, "b.md") is None


def test_a_conflict_copy_that_turns_private_needs_a_build(vault):
    wiki = built(vault.write({"a.md": "a", "b.md": "b", "b [conflicted].md": "b"}))
    vault.write({"b [conflicted].md": "---\ndraft: true\n---\nb"})
    assert takes(wiki, "b [conflicted].md") is None
    assert vault.build().pages == 1


def changes(vault, chance):
    """Each kind of change once, in any order, with edits between them."""

    def note():
        return chance.choice(sorted(file.relative_to(vault.content) for file in vault.content.rglob("n*.md")))

    def edit():
        vault.write({note(): f"mood:: {chance.random()}\n\nA word on [[n{chance.randrange(9)}]] %% secret %%"})

    def replace():
        vault.write({".saving": f"Replaced {chance.random()}"}).move(".saving", note())

    def link_and_edit():
        os.link(vault.content / note(), vault.root / "unwatched")  # the system reports no write through this name
        (vault.root / "unwatched").write_text("Written unseen.")

    def hide_unwatched_and_edit():
        (vault.root / ".git/info/exclude").write_text("own.md\n")
        vault.write({"own.md": "secret"})

    kinds = [
        replace,
        link_and_edit,
        hide_unwatched_and_edit,
        lambda: vault.write({note(): "---\ndraft: true\n---\nsecret"}),
        lambda: vault.write({note(): None}),
        lambda: vault.move(note(), "f/n-renamed.md"),
        lambda: shutil.move(vault.content / "g", vault.content / "f/g"),
        lambda: vault.write({"h/.gitignore": "*.md"}),
        lambda: vault.write({"../templates/footer.html": "My footer"}),
        lambda: vault.configure('[site]\ntitle = "Another"'),
        lambda: eventually(lambda: vault.run("build", "--now", "2999-01-02").returncode == 0),
    ]
    chance.shuffle(kinds)
    return [change for kind in kinds for change in (kind, edit)]


def test_any_changes_under_a_running_server(vault):
    vault.write({f"{'fgh'[number % 3]}/n{number}.md": f"Text {number}" for number in range(9)})
    vault.write({"q.md": QUERY, "own.md": "Mine.", "later.md": "---\npublish_at: 2999-01-01\n---\nLater."})
    git(vault.root, "init")

    def site():
        try:
            return files_in(vault.site)
        except FileNotFoundError:
            return {}

    def is_served(clean):
        assert not any(b"secret" in data for data in site().values())
        return site() == clean

    with served(vault) as (url, _), httpx.Client(trust_env=False) as client:
        for change in changes(vault, random.Random(int(os.environ.get("WIKIC_SEED", "1")))):
            change()
            clean = vault.clean_build()
            eventually(lambda clean=clean: is_served(clean))
            assert clean["q/index.html"].partition(b"</body>")[0] in client.get(f"{url}q/").content
