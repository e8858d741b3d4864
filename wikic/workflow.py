"""Write the GitHub workflow of `wikic init --action`, which gets wikic from where this copy came."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from string import Template
from textwrap import indent
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec

from compiler.errors import SettingsError
from compiler.git import Checkout
from compiler.settings import SETTINGS_FILE
from publishers.git import public_url
from publishers.settings import GitHubSettings
from wikic.config import Config, read_config, read_toml

STATE_BRANCH = "wikic-state"

_ON_GITHUB = re.compile(r"(?:https://|ssh://git@|git@)github\.com[/:]([\w-]+/[\w.-]+?)(?:\.git)?/?")
_REFERENCE = re.compile(r"([\w-]+/[\w.-]+|https://[^\s@]+)@([\w./-]+)")
_FOLDER = re.compile(r"\./[\w./-]*")

_WORKFLOW = Template("""\
name: $name

on:
  push:
    branches: [$branch]
  pull_request:
  workflow_dispatch:
    inputs:
      allow-deletions:
        description: Go on even if most live pages would be deleted
        type: boolean
      allow-additions:
        description: Go on even if many or formerly private pages would turn public
        type: boolean
      overwrite:
        description: Replace what people edited at a destination
        type: boolean
      adopt:
        description: Take over files or pages that wikic did not make
        type: boolean
      at:
        description: A revision to publish, such as HEAD after a force-push
        type: string

permissions: {}

jobs:
  plan:
    name: Plan
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
$plan
  publish:
    name: Publish
    if: github.event_name != 'pull_request' && github.ref == $ref
    runs-on: ubuntu-latest
    concurrency:
      group: $name
      cancel-in-progress: false
    permissions:
      contents: write # for the state branch, and to publish to a branch of this repository
$pages    steps:
$publish""")
_PAGES = "      pages: write # to ask for a GitHub Pages build; remove it if you do not use Pages\n"
_CHECKOUT = """\
- uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
  with:
    fetch-depth: 0 # pages take their dates from the whole history
    persist-credentials: false
    lfs: $lfs
    submodules: $submodules
"""
_FETCH = """\
- name: Fetch wikic
  env:
    SOURCE: $source
    REVISION: $revision
  run: |
    git init --quiet .wikic-action
    git -C .wikic-action fetch --quiet --depth 1 -- "$${SOURCE:?set the variable WIKIC_SOURCE}" "$$REVISION"
    git -C .wikic-action checkout --quiet FETCH_HEAD
"""
_USE_FOLDER = "- uses: {} # zizmor: ignore[self-repository] it may have been fetched, or be a submodule\n"
_ASKED_BY_HAND = {
    name: f"${{{{ inputs.{name} }}}}" for name in ("allow-deletions", "allow-additions", "overwrite", "adopt", "at")
}
_FROM_VARIABLES = ("${{ vars.WIKIC_SOURCE }}", "${{ vars.WIKIC_REVISION || 'HEAD' }}")
_USUAL_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")
_S3_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")


class Origin(NamedTuple):
    """A place from which a workflow can get wikic."""

    repository: str  # `owner/name` on GitHub, an https address, or `./folder` in the workflow's own repository
    revision: str = ""  # a folder has none


def parse_origin(reference: str) -> Origin:
    """Return the origin that `--action-from` names."""
    if _FOLDER.fullmatch(reference):
        return Origin(reference)
    origin = None
    if match := _REFERENCE.fullmatch(reference):
        origin = _origin(match[1], match[2]) if "://" in match[1] else Origin(match[1], match[2])
    if origin is None:
        raise SettingsError("--action-from takes OWNER/NAME@REVISION, https://HOST/PATH@REVISION or ./FOLDER")
    return origin


def own_origin() -> Origin | None:
    """Return the URL that pip installed this copy from, or else the remote of the clone that it lies in."""
    folder = Path(__file__).parents[1]
    with suppress(PackageNotFoundError):
        record = json.loads(distribution("wikic").read_text("direct_url.json") or "{}")
        if "vcs_info" in record:
            return _origin(record["url"], record["vcs_info"]["commit_id"])
        if "dir_info" in record:
            folder = Path(url2pathname(urlsplit(record["url"]).path))
    clone = Checkout(folder)
    if clone.root != clone.folder:
        return None
    # The latest commit that the remote is known to have.
    return _origin(clone.ask("remote", "get-url", "origin") or "", clone.ask("merge-base", "HEAD", "origin/HEAD") or "")


def _origin(url: str, revision: str) -> Origin | None:
    url = public_url(url)
    on_github = _ON_GITHUB.fullmatch(url)
    if not revision or not (on_github or re.fullmatch(r"https://[\w.:/~%+-]+", url)):
        return None
    return Origin(on_github[1] if on_github else url, revision)


def add_action(root: Path, origin: Origin | None) -> Iterator[str]:
    """Write the workflow and set a state branch. Yield a line about each thing done, and each left to do."""
    config, checkout = read_config(root), Checkout(root)
    if not config.state.branch:
        _set_state_branch(root / SETTINGS_FILE)
        yield f'set state.branch = "{STATE_BRANCH}" in {SETTINGS_FILE}'
    top = checkout.root or root
    directory = root.relative_to(top)
    name = re.sub(r"\W+", "-", " ".join(["wikic", *directory.parts]))
    file = top / ".github" / "workflows" / f"{name}.yml"
    if file.exists():
        yield f"{os.path.relpath(file, root)} is there already, and stays as it is"
        return
    default = checkout.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    branch = default.removeprefix("origin/") or checkout.ask("symbolic-ref", "--short", "HEAD") or "main"
    lfs = bool(checkout.ask("ls-files", "--", ":(attr:filter=lfs,top)"))
    file.parent.mkdir(parents=True, exist_ok=True)
    needs = {"lfs": lfs, "submodules": (top / ".gitmodules").exists()}  # without which notes would seem deleted
    text = _workflow(config, name=name, directory=directory.as_posix(), branch=branch, origin=origin, **needs)
    file.write_text(text, "utf-8")
    yield f"wrote {os.path.relpath(file, root)}, which publishes each push to {branch}"
    if _do_without_output_folder(root / SETTINGS_FILE):
        yield f"set site.output_on_publish = false in {SETTINGS_FILE}, since that workflow uses no output folder"
    if origin is None:
        yield "next: set the repository's Actions variable WIKIC_SOURCE to the address that wikic is cloned from"
        yield "  if it has none, copy its source to .github/wikic, delete the workflow, and run"
        yield "  wikic init --action-from ./.github/wikic"
    if checkout.ask("remote", "get-url", "origin") is None:
        yield "next: make this a git repository with a remote named origin, where the state branch will be"
    if not config.destinations:
        yield f"next: name a destination in {SETTINGS_FILE}"
    for variable in sorted(set(_variables([config.destinations, config.settings.models]))):
        if _secret_name(variable) != variable:
            yield f"next: name the secret for {variable} {_secret_name(variable)}, since none may start with GITHUB_"
    yield "next: add the secrets that your settings need to the repository, then commit and push"


def _set_state_branch(file: Path) -> None:
    if "state" in read_toml(file):
        raise SettingsError(f'{SETTINGS_FILE}: add branch = "{STATE_BRANCH}" under [state], and run this again')
    _add_setting(file, "state", f'branch = "{STATE_BRANCH}"')


def _do_without_output_folder(file: Path) -> bool:
    """Spare a publish the output folder, unless the settings decide that already. Return whether that was done."""
    is_decided = "output_on_publish" in read_toml(file).get("site", {})
    return not is_decided and _add_setting(file, "site", "output_on_publish = false")


def _add_setting(file: Path, table: str, line: str) -> bool:
    """Add a line at the top of a table, or in a new one. Return False if the table is there without a plain heading."""
    text = file.read_bytes().decode()
    newline = "\r\n" if "\r\n" in text else "\n"
    if table not in read_toml(file):
        text += f"{newline}[{table}]{newline}"
    text, count = re.subn(rf"(?m)^\ufeff?\[{table}\].*\n", lambda heading: heading[0] + line + newline, text, count=1)
    file.write_bytes(text.encode())
    return bool(count)


def _workflow(
    config: Config, *, name: str, directory: str, branch: str, origin: Origin | None, lfs: bool, submodules: bool
) -> str:
    destinations = list(config.destinations.values())
    has_s3 = "s3" in config.extras()
    has_pages = any(isinstance(each, GitHubSettings) and each.actual_format == "site" for each in destinations)
    tokens = {"NOTION_TOKEN", *_variables(destinations), *(_S3_KEYS if has_s3 else ())} - {"GITHUB_TOKEN"}
    keys = {*_USUAL_KEYS, *_variables(config.settings.models)}
    start = Template(_CHECKOUT).substitute(lfs=json.dumps(lfs), submodules="recursive" if submodules else "false")
    start += _get_action(origin)
    inputs = {"directory": json.dumps(directory, ensure_ascii=False)}

    def steps(inputs: dict[str, str], secrets: set[str]) -> str:
        variables = {name: f"${{{{ secrets.{_secret_name(name)} }}}}" for name in sorted(secrets)}
        return indent(start + _mapping("with", inputs) + _mapping("env", variables), " " * 6)

    return _WORKFLOW.substitute(
        name=name,
        branch=json.dumps(branch, ensure_ascii=False),
        ref="'refs/heads/{}'".format(branch.replace("'", "''")),
        pages=_PAGES if has_pages or not destinations else "",
        plan=steps(inputs, tokens),  # a plan asks no model
        publish=steps(inputs | _ASKED_BY_HAND, tokens | keys),
    )


def _secret_name(variable: str) -> str:
    """Return the name of the secret that fills a variable. GitHub keeps the names that start with GITHUB_ to itself."""
    return f"WIKIC_{variable}" if variable.upper().startswith("GITHUB_") and variable != "GITHUB_TOKEN" else variable


def _get_action(origin: Origin | None) -> str:
    if origin and not origin.revision:
        return _USE_FOLDER.format(origin.repository)
    if origin and "://" not in origin.repository:
        return f"- uses: {origin.repository}@{origin.revision}\n"
    source, revision = map(json.dumps, origin) if origin else _FROM_VARIABLES
    return Template(_FETCH).substitute(source=source, revision=revision) + _USE_FOLDER.format("./.wikic-action")


def _mapping(key: str, values: dict[str, str]) -> str:
    return f"  {key}:\n" + "".join(f"    {name}: {value}\n" for name, value in values.items())


def _variables(settings: object) -> Iterator[str]:
    """Yield the environment variables that the settings name, under keys such as `api_key_env`."""
    plain = msgspec.to_builtins(settings)
    for key, value in plain.items() if isinstance(plain, dict) else enumerate(plain):
        if isinstance(value, dict | list):
            yield from _variables(value)
        elif str(key).endswith("_env") and value:
            yield value
