"""A file in a plugin's source format is a note like any other."""

import json
import os

import httpx
import pytest

from compiler.engine.disk import lock_holder
from tests.notion.server import TOKEN, NotionServer
from tests.site.serving import eventually, served
from tests.support.system import CAN_LINK
from tests.support.vault import REPOSITORY, files_in, git

PLUGIN = """
import json
from pathlib import Path

from compiler.source.formats import ConversionError, Converted

HERE = Path(__file__).parent


class Cards:
    suffixes = (".card",)

    def convert(self, data):
        with open(HERE / "conversions", "a") as log:
            log.write("one\\n")
        if data == b"locked":
            raise ConversionError("it has a password; remove that")
        fields = json.loads(data)
        return Converted(fields.pop("text")[::-1], fields)


class AlsoMarkdown(Cards):
    suffixes = (".MD",)


cards, also_markdown = Cards(), AlsoMarkdown()
"""
ENTRY_POINTS = "[wikic.formats]\ncards = cards:cards\ngreedy = cards:also_markdown\nwrong = cards:HERE\n"
CARDS = '[content]\nformats = ["cards"]'


def card(text, **front_matter):
    """The text is stored backwards, so that only the converter can give it."""
    return json.dumps({"text": text[::-1], **front_matter})


class Project:
    def __init__(self, vault, folder):
        self.vault, self.folder = vault, folder
        self.environment = {"PYTHONPATH": f"{REPOSITORY}{os.pathsep}{folder}"}

    def run(self, *arguments):
        return self.vault.run(*arguments, environment=self.environment)

    def problems(self, *arguments):
        report = json.loads(self.run(*arguments, "--json").stdout)
        return {(problem["path"], problem["code"]): problem["message"] for problem in report["problems"]}

    def conversions(self):
        return len((self.folder / "conversions").read_text().splitlines())


@pytest.fixture
def project(vault, tmp_path):
    info = tmp_path / "plugin/cards-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: cards\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (info.parent / "cards.py").write_text(PLUGIN)
    return Project(vault.configure(CARDS), info.parent)


def everything_in(folder):
    return b"".join(files_in(folder).values())


def test_a_converted_file_is_a_page_with_links_front_matter_and_git_dates(project, vault):
    links = "[[Plan]] [[f/Plan]] [[Plan.card]] [go](work/f/Plan.card) [[Scheme]]\n\n![[Plan#Part]]"
    plan = card("Back to [[index]].\n\n## Part\n\nThe steps.", title="1.10", aliases=["Scheme"])
    vault.write({"index.md": links, "work/f/Plan.card": plan}).commit(date="2021-03-04T12:00:00+00:00")
    assert project.problems("build") == {}
    assert vault.article("").count('href="./work/f/plan/"') == 5
    assert "The steps." in vault.article("")
    assert "1.10" in vault.html("work/f/plan") and "2021-03-04" in vault.html("work/f/plan")
    assert not [path for path in files_in(vault.site) if path.endswith(".card")]
    assert "work/f/Plan.card" in project.run("explain", "Plan").stdout


def test_every_way_to_keep_a_note_private_holds_for_a_converted_file(project, vault):
    private = {
        "draft.card": card("SECRET", draft=True),
        "tagged.card": card("SECRET #private"),
        "hidden/away.card": card("SECRET"),
        "draft copy.card": card("SECRET"),
        "both.card": card("SECRET"),
        "both.sync-conflict-20240101-120000.card": card("SECRET", private=True),
    }
    index = " ".join(f"![[{path}]] [[{path.removesuffix('.card')}]]" for path in private)
    vault.configure(CARDS, 'exclude = ["hidden/"]')
    vault.write(private | {"index.md": index, "open.card": card("Shown. %% SECRET %%", salary="SECRET")})
    if CAN_LINK:
        (vault.content / "alias.md").symlink_to("draft.card")
    project.run("build")
    assert "Shown." in vault.article("open")
    for folder in (vault.site, vault.state):
        assert b"SECRET" not in everything_in(folder) and b"TERCES" not in everything_in(folder)


def test_only_a_changed_file_is_converted_again(project, vault):
    vault.write({"index.md": "Home.", "a.card": card("## Part\n\nOne."), "b.card": card("Two.", draft=True)})
    project.run("build")
    (vault.content / "a.card").touch()
    vault.write({"index.md": "![[a#Part]]"})
    project.run("build")
    assert "One." in vault.article("") and project.conversions() == 2
    vault.write({"a.card": card("## Part\n\nThree.")})
    project.run("build")
    assert "Three." in vault.article("") and project.conversions() == 3


def test_a_new_release_of_the_plugin_converts_every_file_again(project, vault):
    vault.write({"a.card": card("Quiet.")})
    project.run("build")
    (project.folder / "cards.py").write_text(PLUGIN.replace("[::-1]", "[::-1].upper()"))
    (project.folder / "cards-1.0.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: cards\nVersion: 2.0\n")
    project.run("build")
    assert "QUIET." in vault.article("a")


def test_notion_gets_a_converted_page_and_loses_it_once_it_is_private(project, vault, monkeypatch):
    monkeypatch.setenv("NOTION_TOKEN", TOKEN)
    with NotionServer() as notion:
        vault.configure(CARDS, 'exclude = ["hidden/"]', notion.settings("tree"))
        vault.write({"index.md": "Home.", "a.card": card("Shown. %% SECRET %%"), "hidden/b.card": card("SECRET")})
        assert project.run("publish").returncode == 0
        sent = str([request.body for request in notion.requests])
        assert "Shown." in sent and "SECRET" not in sent and project.conversions() == 1

        notion.requests.clear()
        vault.write({"a.card": card("Shown.", private=True)})
        assert project.run("publish").returncode == 0
        assert "in_trash" in str([request.body for request in notion.requests])


def test_serve_follows_a_converted_file_until_it_is_private(project, vault):
    vault.write({"index.md": "![](a.card)", "a.card": card("First.")})
    with served(vault, environment=project.environment) as (url, _), httpx.Client(trust_env=False) as client:
        assert "First." in client.get(f"{url}a/").text
        vault.write({"a.card": card("Second. %% SECRET %%")})
        eventually(lambda: "Second." in client.get(f"{url}a/").text)
        assert b"SECRET" not in everything_in(vault.site) and not list(vault.site.rglob("*.card"))

        vault.write({"a.card": card("Second.", private=True)})
        eventually(lambda: client.get(f"{url}a/").status_code == 404)
        eventually(lambda: lock_holder(vault.state / "cache") is None)  # or Ctrl-C may cut that build short
    assert b"Second." not in everything_in(vault.site)


@pytest.mark.parametrize(("data", "reason"), [("locked", "it has a password"), ('{"SECRET": 1}', "KeyError")])
def test_a_file_that_cannot_be_converted_is_unreadable_and_not_deleted(project, vault, data, reason):
    vault.write({"index.md": "Old.", "a.card": card("Kept.")})
    project.run("build")
    vault.write({"index.md": "New.", "a.card": data})
    assert reason in project.problems("build")["a.card", "unreadable"]
    assert "Kept." in vault.article("a") and "New." in vault.article("")


def test_naming_a_format_turns_attachments_into_notes(project, vault):
    vault.configure("").write({"index.md": "[[a.card]]", "a.card": card("SECRET", draft=True)})
    project.run("build")
    assert b"TERCES" in everything_in(vault.site)
    vault.configure(CARDS)
    project.run("build")
    assert b"TERCES" not in everything_in(vault.site)


def test_an_older_revision_is_converted_but_keeps_back_what_is_private_today(project, vault):
    rest = "\n\nSome more words that stay just as they are."
    first = vault.write(
        {"a.card": card("Old."), "b.card": card("SECRET"), "c.card": card("a SECRET plan" + rest)}
    ).commit()
    vault.write({"a.card": card("New."), "b.card": card("SECRET", draft=True)})
    vault.write({"c.card": card("%% a SECRET plan %%" + rest)})
    project.run("build", "--at", first)
    assert "Old." in vault.article("a") and b"SECRET" not in everything_in(vault.site)


def test_a_markdown_destination_gets_markdown_files(project, vault, tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    url = (tmp_path / "remote.git").as_posix()
    destination = f'[destinations.notes]\ntype = "git"\nbranch = "wiki"\nurl = "{url}"\nformat = "markdown"'
    vault.configure(CARDS, destination)
    vault.write({"index.md": "[[a]]", "a.card": card("Alone."), "b.card": card("Card."), "b.md": "Note."})
    published = project.run("publish")
    assert published.returncode == 0, published.stderr
    git(tmp_path, "clone", "--branch", "wiki", "remote.git", "clone")
    files = {file.name: file.read_text() for file in (tmp_path / "clone").glob("*.*") if file.is_file()}
    assert "Alone." in files["a.md"] and "(a.md)" in files["index.md"] and "Note." in files["b.md"]
    assert [name.endswith(".md") for name, text in files.items() if "Card." in text] == [True]


@pytest.mark.parametrize(
    ("name", "message"),
    [("card", "did you mean `cards`"), ("greedy", "both read .md"), ("wrong", "must have `suffixes`")],
)
def test_a_format_that_cannot_be_used_is_a_settings_error(project, vault, name, message):
    vault.configure(f'[content]\nformats = ["{name}"]').write({"index.md": "Home."})
    done = project.run("build")
    assert done.returncode == 2 and message in done.stderr
