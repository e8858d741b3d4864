"""`wikic init --action`: a workflow, and a state branch for it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from compiler.errors import SettingsError
from compiler.git import Checkout
from compiler.settings import SETTINGS_FILE
from wikic.action.origin import Origin
from wikic.action.workflow import workflow
from wikic.project import Project
from wikic.settings_file import read_toml

STATE_BRANCH = "wikic-state"


def add_action(root: Path, origin: Origin | None) -> Iterator[str]:
    """Yields a line about each thing done, and each left to do."""
    project, checkout = Project(root), Checkout(root)
    if not project.state.branch:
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
    text = workflow(project, name=name, directory=directory.as_posix(), branch=branch, origin=origin, **needs)
    file.write_text(text, "utf-8")
    yield f"wrote {os.path.relpath(file, root)}, which publishes each push to {branch}"
    if origin is None:
        yield "next: set the repository's Actions variable WIKIC_SOURCE to the address that wikic is cloned from"
        yield "  if it has none, copy its source to .github/wikic, delete the workflow, and run"
        yield "  wikic init --action-from ./.github/wikic"
    if checkout.ask("remote", "get-url", "origin") is None:
        yield "next: make this a git repository with a remote named origin, where the state branch will be"
    if not project.destinations:
        yield f"next: name a destination in {SETTINGS_FILE}"
    yield "next: add the secrets that your settings need to the repository, then commit and push"


def _set_state_branch(file: Path) -> None:
    if "state" in read_toml(file):
        raise SettingsError(f'{SETTINGS_FILE}: add branch = "{STATE_BRANCH}" under [state], and run this again')
    newline = "\r\n" if b"\r\n" in file.read_bytes() else "\n"
    with file.open("a", encoding="utf-8", newline=newline) as settings:
        settings.write(f'\n[state]\nbranch = "{STATE_BRANCH}"\n')
