"""`wikic doctor` against each kind of service. tests/core/test_dry_runs.py shows that it changes nothing."""

import json
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import wikic
from tests.destinations.github_server import error
from tests.destinations.json_file import JsonFile
from tests.destinations.places import open_place
from tests.destinations.s3_server import s3_error
from tests.support.loopback import Response
from wikic.cli import wikic as command_line


@pytest.fixture
def services(vault, models, tmp_path, monkeypatch):
    with ExitStack() as stack:
        kinds = {"folder": "folder", "mirror": "git", "github": "github", "bucket": "mock-s3", "notion": "notion-tree"}
        places = {name: stack.enter_context(open_place(kind, tmp_path, monkeypatch)) for name, kind in kinds.items()}
        places["bucket"].table = places["bucket"].table.replace("website]", 'bucket]\ntype = "website"')
        vault.configure(models.summary_table(), models.embedding_table(), *(place.table for place in places.values()))
        yield SimpleNamespace(**places)


def failures(vault):
    with wikic.open(vault.root) as project:
        return {check.name: check.message for check in project.doctor().checks if not check.ok}


def assert_advice(vault, **expected):
    found = failures(vault)
    assert {name: expected.get(name, "") in found[name] for name in found} == dict.fromkeys(expected, True), found


def test_all_is_well(vault, services):
    result = CliRunner().invoke(command_line, ["-C", str(vault.root), "doctor", "--json"])
    names = [check["name"] for check in json.loads(result.stdout)["checks"] if check["ok"]]
    assert (result.exit_code, names) == (0, ["summary", "embedding", "website", "mirror", "github", "bucket", "notion"])


def test_each_fault_comes_with_its_fix(vault, services, models, monkeypatch):
    notion, github = services.notion.server, services.github.server
    services.folder.folder.write_text("a file")
    services.mirror.bare.folder.rename(services.mirror.bare.folder.with_name("elsewhere"))
    services.bucket.server.intercept = lambda *_: s3_error(403, "AccessDenied")
    notion.token_is_personal, github.may_push, models.names = True, False, ["chat-11", "embed-1:latest"]
    usual = {"website": "in the way", "mirror": "check the address", "bucket": "check that the credentials"}
    assert_advice(vault, **usual, summary="`chat-11`", github="`contents: write`", notion="an integration's token")

    notion.token_is_personal = False
    del notion.items[notion.root.id]
    github.intercept = lambda *_: error(404, "Not Found")
    models.intercept = lambda _: Response(401, {"error": "no"})
    keys = dict.fromkeys(["summary", "embedding"], "api_key_env")
    assert_advice(vault, **usual, **keys, github="check that team/wiki exists", notion="Connections")

    for variable in ("NOTION_TOKEN", "GITHUB_TOKEN"):
        monkeypatch.delenv(variable)
    models.intercept = lambda _: Response(404, {"error": "no"})
    assert_advice(vault, **usual, github="GITHUB_TOKEN holds no token", notion="set NOTION_TOKEN")
    result = CliRunner().invoke(command_line, ["-C", str(vault.root), "doctor"])
    assert (result.exit_code, result.stdout.count("FAILED")) == (1, 5)


def test_a_public_list_of_models_does_not_vouch_for_the_key(vault, models, monkeypatch):
    def as_openrouter(request):
        is_refused = request.path == "/v1/key" and request.headers.get("authorization") != "Bearer good"
        return Response(401, {"error": {"code": 401}}) if is_refused else None

    def message():
        with wikic.open(vault.root) as project:
            return project.doctor().checks[0].message

    models.intercept = as_openrouter
    assert_advice(vault.configure(models.summary_table()), summary="set summary.api_key_env")
    monkeypatch.setenv("KEY", "bad")
    assert_advice(vault.configure(models.summary_table(more='api_key_env = "KEY"')), summary="check the key in KEY")
    monkeypatch.setenv("KEY", "good")
    assert message() == "the server answers, and has chat-1"
    models.intercept = lambda request: Response(403, {}) if request.path == "/v1/key" else None
    assert message() == "the server answers, and has chat-1; it gives no way to check the key"
    models.intercept = lambda request: None if "authorization" in request.headers else Response(401, {})
    assert message() == "the server answers, and has chat-1"


def test_the_checks_run_at_once_and_a_silent_server_holds_up_none(vault, models, monkeypatch):
    both = threading.Barrier(2, timeout=5)
    models.intercept = lambda _: (both.wait(), None)[1]
    assert failures(vault.configure(models.summary_table(), models.embedding_table())) == {}

    monkeypatch.setattr("wikic.doctor._SECONDS_ALLOWED", 0.1)
    assert_advice(vault.configure(models.summary_table()), summary="no answer")
    both.wait()


def test_a_plugin_is_checked_by_reading_it(vault, monkeypatch):
    monkeypatch.setattr("wikic.config.DESTINATION_TYPES", {"json": ""})
    monkeypatch.setattr("wikic.config.destination_type", lambda _: JsonFile)
    assert failures(vault.configure('[destinations.json]\nfile = "pages.json"')) == {}
    (vault.root / "pages.json").mkdir()
    assert_advice(vault, json="pages.json")


def test_a_folder_without_a_model_is_named(vault):
    (vault.root / "model").mkdir()
    assert_advice(vault.configure('[embedding]\nprovider = "local"\nmodel = "model"'), embedding="holds no model")
