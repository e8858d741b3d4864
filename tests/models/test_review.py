"""A person decides which concept pages are published."""

import shutil

import pytest

import wikic
from tests.models.test_concepts import concepts, note, reply
from tests.support.loopback import Response
from tests.support.vault import Vault, codes, files_in, git


@pytest.fixture
def wiki(vault, models):
    """Notes that share the concepts copper, zinc and silver."""
    models.reply = reply
    vault.settings = lambda *lines: vault.configure(models.summary_table(), "[concepts]", *lines)
    return vault.write({f"n{number}.md": note(number) for number in range(4)})


def review(vault, page=None, action=None):
    with wikic.open(vault.root) as project:
        return project.review(page, action=action)


def test_skip_always_and_prompt(wiki, models):
    report = wiki.settings('skip = ["ZINC"]', 'always = ["iron", "Mithril"]', 'prompt = "Rhyme."').build()
    assert concepts(wiki.site) == ["copper", "iron", "silver"]
    assert [problem.message for problem in report.problems] == [
        'concepts.always: no public page mentions "Mithril", so it gets no page'
    ]
    assert [request.json["messages"][0]["content"] for request in models.requests].count("Rhyme.") == 3


def test_a_page_waits_until_its_text_is_accepted_and_again_when_that_changes(wiki, models):
    wiki.settings("review = true").build()
    assert concepts(wiki.site) == []
    before = files_in(wiki.root)
    shown = wiki.run("review").stdout
    assert "Zinc (waiting)" in shown and "Note 1 alloys copper with zinc." in shown and "] n2.md" in shown
    assert files_in(wiki.root) == before

    assert wiki.run("review", "zinc", "--accept").returncode == 0
    review(wiki, "concepts/copper-concept/", "reject")
    assert [each.title for each in review(wiki)] == ["Silver"]
    models.take_counts()
    wiki.move("n1.md", "renamed.md")
    with wikic.open(wiki.root) as project:
        project.gc(answers=True)
    wiki.build()
    assert (concepts(wiki.site), models.take_counts(), files_in(wiki.site)) == (["zinc"], (0, 0), wiki.clean_build())

    models.intercept = lambda request: b"Concept:" in request.body and Response(400, {})
    assert codes(wiki.write({"n2.md": note(2).replace("alloys", "mixes")}).build()) == ["model-failed"]
    assert concepts(wiki.site) == ["zinc"]
    models.intercept = lambda _: None
    wiki.build()
    [zinc] = review(wiki, "Zinc (concept)")
    assert (concepts(wiki.site), zinc.status, zinc.changes.sentences_gone) == ([], "waiting", 1)
    assert [sentence[:12] for sentence in zinc.changes.new_sentences] == ["Note 2 mixes"]
    assert [each.title for each in review(wiki, action="accept")] == ["Silver", "Zinc"]
    wiki.build()
    assert concepts(wiki.site) == ["silver", "zinc"]
    assert not any(b"mixes" in data or b"accepted" in data for data in files_in(wiki.state / "answers").values())


def test_one_page_can_be_rejected_or_kept_without_review(wiki, models):
    wiki.settings().build()
    article = wiki.article("concepts/zinc-concept")
    review(wiki, "copper", "reject")
    wiki.build()
    assert concepts(wiki.site) == ["silver", "zinc"]
    review(wiki, "zinc", "keep")
    assert "Note 1 alloys copper with zinc. [" in wiki.read("concepts/Zinc (concept).md")
    wiki.build()
    assert wiki.article("concepts/zinc-concept") == article
    models.take_counts()
    wiki.write({"concepts/Zinc (concept).md": "Mine now.", "n2.md": note(2).replace("alloys", "mixes")}).build()
    assert "Mine now." in wiki.article("concepts/zinc-concept")
    assert not any(question.startswith("Concept: Zinc") for question in models.chats)


def test_a_decision_reaches_a_fresh_clone_through_the_state_branch(wiki, models, tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    wiki.settings("review = true", '[state]\nbranch = "state"', '[destinations.website]\nurl = "../public"').commit()
    git(wiki.root, "remote", "add", "origin", tmp_path / "remote.git")
    git(wiki.root, "push", "origin", "main")
    wiki.publish()
    review(wiki, "zinc", "accept")
    shutil.rmtree(wiki.state)
    git(tmp_path, "clone", "remote.git", "clone")
    models.take_counts()
    Vault(tmp_path / "clone").build()
    assert (concepts(tmp_path / "clone/site"), models.take_counts()) == (["zinc"], (0, 0))


def test_a_models_text_says_so_wherever_it_stands_alone(wiki):
    wiki.settings('[site]\nurl = "https://example.org/"').commit()
    wiki.build()
    listed = [line for line in (wiki.site / "llms.txt").read_text().splitlines() if line.startswith("- ")]
    assert len(listed) == 7 and all(line.replace("\\", "").endswith("(written by a model)") for line in listed)
    assert (wiki.site / "feed.xml").read_text().count("A summary. (written by a model)") == 4
    assert wiki.html("n0").count('description" content="A summary. (written by a model)"') == 2
    assert "zinc-concept" in wiki.html("n1") and "Note 2 alloys" not in wiki.html("n1")  # a backlink
    with wikic.open(wiki.root) as project:
        labelled = {hit.path: hit.snippet.endswith("(written by a model)") for hit in project.search("zinc")}
    assert (labelled["concepts/Zinc (concept).md"], labelled["n1.md"]) == (True, False)
