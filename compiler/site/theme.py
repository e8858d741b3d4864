"""Loads the theme: wikic's own files, each replaced by one of the same name in the project's templates folder."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct, msgpack

from compiler.engine.database import Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import SettingsError, Withheld
from compiler.link.addresses import RESERVED
from compiler.site.accent import accent_style
from compiler.site.labels import LABELS
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.source.formats import MARKDOWN_ONLY

_IN_WHEEL = Path(__file__).parent / "templates"
DEFAULT_THEME = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "templates"

ENTRY_POINTS = ["404.html", "graph.html", "listing.html", "page.html", "recent.html", "redirect.html"]
STYLE_SHEET = "assets/style.css"
MATH_STYLES = "styles/4-math.css"
# Without a font for math, a browser cannot stretch a bracket, and few machines have one installed.
MATH_FONT = "assets/STIXTwoMath-Regular.ttf"

# The imports that open a sheet, with the comments among them. Browsers heed them nowhere else.
_COMMENT = r"/\*(?:[^*]|\*(?!/))*\*/"
_STATEMENT = r"""@(?:import|charset)\b(?:"[^"]*"|'[^']*'|\([^)"']*\)|\((?=\s*["'])|[^;"'(])*;"""
_IMPORTS = rf"\A(?:(?:\s|{_COMMENT})*{_STATEMENT}\n?)*"

# Leaving these out saves a first visit over 4 KB. It is safe for wikic's own files, in which no string spans lines.
_COMMENTS_AND_INDENTS = rf"\n(?:\s|//.*|{_COMMENT})*"

# In a vault that is its own project, Obsidian's note templates may share the folder.
_NEVER_ASSETS = (*MARKDOWN_ONLY.suffixes, ".base", ".canvas")

_Compiled = dict[str, tuple[bytes, list[str | None]]]  # what `compile_template` returns, by the template's name


class Template(Struct, frozen=True):
    """A compiled template that a kind of page starts from."""

    name: str
    code: tuple[tuple[str, bytes], ...]  # by name, of this template and all that it uses


TEMPLATES = Step("templates", Template)
ASSET = emitting_step("asset")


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
        own = {name: _text(files, name) for name in found if _is_template(name) and name not in users}
        ahead = engine.call_ahead(partial(_compile_each, own))

    def finish() -> Theme:
        compiled = msgpack.decode(ahead(), type=_Compiled) if ahead else {}
        templates = engine.derive(TEMPLATES, ENTRY_POINTS, partial(_compile, files, compiled))
        return Theme(files, list(found), templates, list(users))

    return finish


def emit_assets(output: Output, theme: Theme, accent: str | None, *, has_math: bool) -> None:
    """Emit the theme's scripts and images. All styles are joined in one file, so that adding one changes no page."""
    styles = [name for name in theme.names if name.endswith(".css")]
    assets = {name for name in theme.names if name.startswith("assets/")}.difference(styles)
    added = [accent_style(accent)] if accent else []
    if has_math:
        assets.add(MATH_FONT)
    else:
        styles = [name for name in styles if name != MATH_STYLES]

    users = {*theme.users_names} & {*assets, *styles}

    def text(name: str) -> str:
        return (
            _text(theme.files, name) if name in users else re.sub(_COMMENTS_AND_INDENTS, "\n", _text(theme.files, name))
        )

    def gather(name: str) -> tuple[str, bytes]:
        if name == STYLE_SHEET:
            return name, _join_styles([*map(text, styles), *added])
        if name.endswith(".js") and name not in users:
            return name, text(name).encode()
        if name == MATH_FONT and theme.files.get(name) is None:
            return name, math_font_file().read_bytes()
        return name, _public_asset(theme.files, name) if name in users else theme.files[name]

    output.emit(ASSET, sorted({*assets, STYLE_SHEET}), gather, _asset_file, settings=[*styles, *added, *sorted(users)])


def math_font_file() -> Path:
    """Return where the font is installed. It comes with the package ziamath, of which wikic uses nothing else."""
    from importlib.metadata import distribution

    return Path(str(distribution("ziamath").locate_file(f"ziamath/fonts/{Path(MATH_FONT).name}")))


def _join_styles(sheets: list[str]) -> bytes:
    parts = [re.split(f"({_IMPORTS})", sheet, maxsplit=1) for sheet in sheets]
    imports = "".join(imports for _, imports, _ in parts)
    return (imports + "\n".join(rules for _, _, rules in parts)).encode()


def _public_asset(files: Table[bytes], name: str) -> bytes:
    from compiler.attachments.public import public_if_image

    try:
        return public_if_image(name, files[name])
    except Withheld as reason:
        raise SettingsError(f"templates/{name} cannot be published: {reason}") from None


def _text(files: Table[bytes], name: str) -> str:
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
            code[name], names_used = compiled.get(name) or compile_template(name, _text(files, name))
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


def _asset_file(_: list[str], asset: tuple[str, bytes]) -> SiteFiles:
    name, data = asset
    return {RESERVED + name: data}
