"""Branches, whichever way they are reached, and the git command in particular."""

import subprocess

import pytest

import wikic
from publishers.git import access_to
from tests.destinations.bare import Bare
from tests.destinations.github_server import REPO, TOKEN
from tests.destinations.scenes import outcomes
from tests.support.system import needs_git
from tests.support.vault import codes, files_in, git


def git_table(url, more=""):
    return f'[destinations.mirror]\ntype = "git"\nurl = "{url}"\n{more}\n'


def test_a_folder_is_all_that_is_touched(vault, branch):
    branch.write({"index.html": b"theirs", "docs/own.txt": b"theirs"})
    vault.configure(branch.table + 'folder = "docs/"').write({"index.md": "home"}).publish()
    inside = {path.removeprefix("docs/"): data for path, data in branch.files().items() if path.startswith("docs/")}
    assert inside.pop(".wikic/generation.json")
    assert inside == files_in(vault.site) | {".nojekyll": b"\n", "own.txt": b"theirs"}
    assert branch.files()["index.html"] == b"theirs"


def test_anyones_nojekyll_will_do(vault, branch):
    branch.write({".nojekyll": b""})
    assert vault.write({"a.md": "one"}).publish().problems == []
    before = branch.version()
    assert vault.publish(deep=True).problems == []
    assert (branch.version(), branch.everything()[".nojekyll"]) == (before, b"")


@pytest.mark.parametrize("obstacle", ["a", "a/index.html/inner"])
@pytest.mark.parametrize("place", ["folder", "git", "github"], indirect=True)
def test_a_file_or_folder_in_the_way_is_never_replaced(vault, place, obstacle):
    place.write({obstacle: b"theirs"})
    report = vault.write({"a.md": "one", "b.md": "two"}).publish(adopt=True)
    assert (codes(report), outcomes(report, place)) == (["obstructed"], {"created": 1, "failed": 1})
    assert place.files()[obstacle] == b"theirs"


def test_with_no_branch_named_the_default_one_is_used(vault, tmp_path):
    bare = Bare(tmp_path / "site.git", default_branch="trunk")
    vault.configure(git_table("../site.git"))
    for text in ("one", "two"):
        assert vault.write({"a.md": text}).publish().problems == []
    assert (list(bare.branches()), len(bare.history(bare.head("trunk")))) == (["trunk"], 2)


@pytest.mark.parametrize("given", ["token_env", "url", "workflow"])
def test_the_token_is_in_no_command_line_message_or_log(vault, github, monkeypatch, given):
    url = f"{github.server.url}/{REPO}.git"
    if given == "workflow":
        monkeypatch.setenv("GITHUB_SERVER_URL", github.server.url)
    table = git_table(
        url.replace("//", f"//x-access-token:{TOKEN}@") if given == "url" else url,
        'branch = "gh-pages"\n' + 'token_env = "GITHUB_TOKEN"' * (given == "token_env"),
    )
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda command, **rest: commands.append(command) or run(command, **rest))
    assert vault.configure(table).write({"a.md": "one"}).publish().problems == []
    assert github.files() == files_in(vault.site)

    github.bare.hook("update", f"echo 'not with {TOKEN}'; false")
    (problem,) = vault.write({"a.md": "two"}).publish().problems
    assert "not with" in problem.message
    assert TOKEN not in f"{problem} {commands} {files_in(vault.state / 'log')}"


def test_a_token_typed_in_the_wrong_place_is_not_repeated(vault, github):
    pasted, url = "ghp_SECRET", f"{github.server.url}/{REPO}.git"
    vault.write({"a.md": "one"}).commit()
    git(vault.root, "remote", "add", "origin", url.replace("//", f"//{pasted}@"))
    for tables in (
        git_table(url, f'token_env = "{pasted}"'),
        git_table(url.replace("//", f"//127.0.0.1:{pasted}/x@")),
        github.table + '[state]\nbranch = "state"',
    ):
        with pytest.raises(wikic.WikicError, match="token") as refusal:
            vault.configure(tables).publish()
        assert pasted not in str(refusal.value)


@pytest.mark.parametrize(("login", "token"), [("ghp_x1", "ghp_x1"), ("alice", ""), ("alice:a%2F#[b", "a/#[b")])
def test_a_name_in_an_address_is_not_taken_for_a_token(login, token):
    access = access_to(f"https://{login}@github.com/a/b.git")
    assert (access.url, access.token) == ("https://github.com/a/b.git", token)


def test_githubs_token_goes_to_no_other_host(vault, github):
    report = vault.configure(git_table(f"{github.server.url}/{REPO}.git")).write({"a.md": "one"}).publish()
    assert "give git a token or an SSH key" in report.problems[0].message


@needs_git
def test_a_remote_that_is_not_there_is_no_empty_one(vault):
    report = vault.configure(git_table("../missing.git", 'branch = "pages"')).write({"a.md": "one"}).publish()
    assert (codes(report), report.destinations["mirror"]["stopped"]) == (["publish-failed"], 1)
    assert report.problems[0].message.endswith("check the address, and that the repository exists")


def test_a_refused_push_says_what_to_do_and_counts_no_write(vault, mirror):
    with mirror.failing(0, after=False):
        report = vault.write({"a.md": "one"}).publish()
    assert ("if the branch is protected" in report.problems[0].message, report.destinations["mirror"]["writes"]) == (
        True,
        0,
    )


def test_a_tilde_that_names_no_user_is_part_of_the_folders_name(vault):
    vault.configure('[destinations.website]\nurl = "~no such user"').write({"a.md": "one"}).publish()
    assert files_in(vault.root / "~no such user") == files_in(vault.site)


def test_a_file_in_place_of_the_folder_is_named(vault, folder):
    folder.folder.write_text("mine")
    assert "move it, or correct url" in vault.write({"a.md": "one"}).publish().problems[0].message


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ('[destinations.github]\nrepo = "https://github.com/a/b"', "owner/name"),
        ('[destinations.github]\nrepo = "a/b.wiki"', 'type = "git"'),
        ('[destinations.github]\nrepo = "a/b"\nformat = "markdown"', "`branch`"),
        ('[destinations.github]\nrepo = "a/b"\nfolder = "../up"', "inside the branch"),
        ('[destinations.github]\nrepo = "a/b"\nfoldr = "docs"', "`folder`"),
        ('[destinations.github]\nrepo = "a/b"\nbranch = "my pages"', "plain branch name"),
        ('[destinations.git]\nurl = "--help"', "git clone"),
        ('[destinations.website]\nurl = "https://example.org"', "s3://bucket/prefix"),
        ('[destinations.website]\nurl = "s3:/bucket"', "s3://bucket/prefix"),
        ('[destinations.website]\nurl = "me@example.org:/var/www"', "on this machine"),
        ('[destinations.website]\nurl = "$HOME/public"', "no variable"),
        ('[state]\nbranch = ""', "plain branch name"),
        ('[state]\nbranch = "gh-pages"\n[destinations.github]\nrepo = "a/b"', "give each its own"),
    ],
)
def test_bad_settings_are_refused_with_the_cure(vault, table, advice):
    with pytest.raises(wikic.SettingsError) as refusal:
        vault.configure(table).write({"a.md": "one"}).build()
    assert advice in str(refusal.value)
