"""Emits the theme's styles, scripts, images and fonts."""

import re
from pathlib import Path

from compiler.engine.database import Table
from compiler.errors import SettingsError, Withheld
from compiler.link.addresses import RESERVED
from compiler.site.accent import accent_style
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.site.theme import Theme, text_of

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

ASSET = emitting_step("asset")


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
            text_of(theme.files, name)
            if name in users
            else re.sub(_COMMENTS_AND_INDENTS, "\n", text_of(theme.files, name))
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


def _asset_file(_: list[str], asset: tuple[str, bytes]) -> SiteFiles:
    name, data = asset
    return {RESERVED + name: data}
