"""Loads the theme: wikic's own files, each replaced by one of the same name in the project's templates folder."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct, msgpack

from compiler.engine.database import Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import SettingsError
from compiler.site.labels import LABELS
from compiler.source.formats import MARKDOWN_ONLY

_IN_WHEEL = Path(__file__).parent / "templates"
DEFAULT_THEME = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "templates"

ENTRY_POINTS = ["404.html", "graph.html", "listing.html", "page.html", "recent.html", "redirect.html"]

# In a vault that is its own project, Obsidian's note templates may share the folder.
_NEVER_ASSETS = (*MARKDOWN_ONLY.suffixes, ".base", ".canvas")

_Compiled = dict[str, tuple[bytes, list[str | None]]]  # what `compile_template` returns, by the template's name


class Template(Struct, frozen=True):
    """A compiled template that a kind of page starts from."""

    name: str
    code: tuple[tuple[str, bytes], ...]  # by name, of this template and all that it uses


TEMPLATES = Step("templates", Template)


class Theme(Struct, frozen=True):
    """The theme's files by name, and its compiled templates."""

    files: Table[bytes]
    names: list[str]  # wikic's own come first, so that the user's styles win
    templates: Table[Template]
    users_names: list[str]  # of the files that come from the project


def start_theme(engine: Engine, overrides: Path, *, in_background: bool) -> Callable[[], Theme]:
    """Read wikic's theme and the files in `overrides`. The function that is returned compiles what has changed.

    With `in_background`, a first build compiles wikic's own templates on another core meanwhile.
    """
    users = _theme_files(overrides)
    found = _theme_files(DEFAULT_THEME) | users
    files = engine.database.table("theme", bytes)
    is_first = not files.keys()
    for name in {*files.keys(), *found}:
        files.put(name, Path(found[name]).read_bytes() if name in found else None)
    ahead = None
    if in_background and is_first:
        own = {name: text_of(files, name) for name in found if _is_template(name) and name not in users}
        ahead = engine.call_ahead(partial(_compile_each, own))

    def finish() -> Theme:
        compiled = msgpack.decode(ahead(), type=_Compiled) if ahead else {}
        templates = engine.derive(TEMPLATES, ENTRY_POINTS, partial(_compile, files, compiled))
        return Theme(files, list(found), templates, list(users))

    return finish


def text_of(files: Table[bytes], name: str) -> str:
    """Return one of the theme's files as text."""
    try:
        return files[name].decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise SettingsError(f"templates/{name} is not UTF-8; save it as UTF-8") from None


def _compile_each(texts: dict[str, str]) -> bytes:
    from compiler.site.rendering import compile_template

    return msgpack.encode({name: compile_template(name, text) for name, text in texts.items()})


def _compile(files: Table[bytes], compiled: _Compiled, entry_point: str) -> Template:
    from compiler.site.rendering import compile_template

    code: dict[str, bytes] = {}
    waiting = [entry_point]
    for name in waiting:
        if name not in code and files.get(name) is not None:
            code[name], names_used = compiled.get(name) or compile_template(name, text_of(files, name))
            for used in names_used:
                waiting += [used] if used else [other for other in files.keys() if _is_template(other)]
    return Template(entry_point, tuple(code.items()))


def _is_template(name: str) -> bool:
    return name.endswith(".html") and not name.startswith("assets/")


def _theme_files(folder: Path) -> dict[str, str]:
    """Return the files' locations by name, in order. A symbolic link that leads out of the folder is not followed."""
    found = {}
    top = os.path.join(os.path.realpath(folder), "")
    for parent, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name[0] != "."]
        for file in files:
            location = os.path.join(parent, file)
            name = location.removeprefix(top).replace(os.sep, "/")
            is_asset = name.startswith("assets/") and not name.lower().endswith(_NEVER_ASSETS)
            leads_out = os.path.islink(location) and not os.path.realpath(location).startswith(top)
            is_labels = name.startswith(LABELS) and name.endswith(".toml")
            if file[0] != "." and (is_asset or is_labels or name.endswith((".html", ".css"))) and not leads_out:
                found[name] = location
    return dict(sorted(found.items()))
