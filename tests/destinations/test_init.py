"""`wikic init`."""

import json
import tomllib

import pytest
import yaml

import wikic
from tests.destinations.scenes import init
from tests.support.system import IS_WINDOWS, needs_git
from tests.support.vault import files_in, git

COMMIT = "0123456789abcdef0123456789abcdef01234567"


def settings(root):
    return tomllib.loads((root / "wikic.toml").read_text())


def workflow(root, name="wikic"):
    return yaml.safe_load((root / f".github/workflows/{name}.yml").read_text())


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    def install(url):
        (folder := tmp_path / "packages/wikic-1.dist-info").mkdir(parents=True)
        (folder / "direct_url.json").write_text(json.dumps({"url": url, "vcs_info": {"commit_id": COMMIT}}))
        (folder / "METADATA").write_text("Name: wikic\nVersion: 1\n")
        monkeypatch.syspath_prepend(folder.parent)

    return install


@needs_git
def test_an_empty_folder_builds_at_once_and_a_second_init_changes_nothing(tmp_path):
    root = tmp_path / ("My 'wiki'" if IS_WINDOWS else 'My "wiki"')
    init(root, "--action")
    before = files_in(root)
    assert init(root, "--action").exit_code == 0
    assert files_in(root) == before
    report = wikic.build(root)
    assert (report.pages, report.problems, settings(root)["site"]["title"]) == (1, [], root.name)
    assert "destinations" not in settings(root)


@pytest.mark.parametrize(
    ("files", "path", "publish"),
    [
        ({"README.md": "code", "docs/a.md": "x"}, "docs", "all"),
        ({"README.md": "code"}, "content", "all"),
        ({".obsidian/app.json": "{}", "docs/a.md": "x", "b.md": "---\npublish: true\n---\n"}, ".", "marked"),
    ],
)
def test_existing_notes_decide_the_settings(tmp_path, files, path, publish):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    init(tmp_path)
    assert settings(tmp_path)["content"] == {"path": path, "publish": publish}


def test_the_workflow_follows_the_repository_and_the_settings(tmp_path):
    git(tmp_path, "init", "--initial-branch=trunk")
    (tmp_path / ".gitattributes").write_text("*.png filter=lfs\n")
    (tmp_path / ".gitmodules").touch()
    (tmp_path / "p.png").write_text("x")
    git(tmp_path, "add", "p.png")
    (root := tmp_path / "team").mkdir()
    own = '# Ours\n[summary]\nmodel = "m"\nprovider = "openai"\napi_key_env = "MY_KEY"\n[destinations.website]\nurl = "s3://b"'
    (root / "wikic.toml").write_text(own)
    init(root, "--action-from", f"https://github.com/owner/name.git@{COMMIT}")
    assert (root / "wikic.toml").read_text().startswith(own)
    assert settings(root)["state"] == {"branch": "wikic-state"}
    plan, publish = workflow(tmp_path, "wikic-team")["jobs"].values()
    checkout, call = publish["steps"]
    assert (call["uses"], call["with"]["directory"]) == (f"owner/name@{COMMIT}", "team")
    assert checkout["with"] == {"fetch-depth": 0, "persist-credentials": False, "lfs": True, "submodules": "recursive"}
    assert ("refs/heads/trunk" in publish["if"], publish["permissions"]) == (True, {"contents": "write"})
    assert {"MY_KEY", "AWS_ACCESS_KEY_ID"} <= call["env"].keys()
    assert "MY_KEY" not in plan["steps"][1]["env"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("ssh://git@github.com/owner/name.git", f"uses: owner/name@{COMMIT}"),
        ("https://user:secret@example.org/wikic.git", 'SOURCE: "https://example.org/wikic.git"'),
        ("file:///home/someone/wikic", "SOURCE: ${{ vars.WIKIC_SOURCE }}"),
    ],
)
def test_the_workflow_gets_wikic_from_where_it_was_installed(tmp_path, installed_from, url, expected):
    installed_from(url)
    said = init(tmp_path / "wiki", "--action").stderr
    assert expected in (tmp_path / "wiki/.github/workflows/wikic.yml").read_text()
    assert ("WIKIC_SOURCE" in said) == url.startswith("file:")


def test_a_copy_of_wikic_in_the_repository_needs_no_address(tmp_path):
    init(tmp_path, "--action-from", "./.github/wikic")
    assert [job["steps"][1]["uses"] for job in workflow(tmp_path)["jobs"].values()] == ["./.github/wikic"] * 2


def test_a_bad_source_is_refused_before_anything_is_written(tmp_path):
    assert (init(tmp_path, "--action-from", "wikic").exit_code, files_in(tmp_path)) == (2, {})


@needs_git
@pytest.mark.parametrize(
    ("own", "site"),
    [
        ("", {"output_on_publish": False}),
        ('\ufeff[site] # ours\r\ntitle = "T"\r\n', {"title": "T", "output_on_publish": False}),
        ("[site]\noutput_on_publish = true\n", {"output_on_publish": True}),
        ('site.title = "T"\n', {"title": "T"}),
    ],
)
def test_a_new_workflow_does_without_the_output_folder(tmp_path, own, site):
    (tmp_path / "wikic.toml").write_bytes(own.encode())
    assert init(tmp_path, "--action").exit_code == 0
    assert tomllib.loads((tmp_path / "wikic.toml").read_text("utf-8-sig"))["site"] == site
