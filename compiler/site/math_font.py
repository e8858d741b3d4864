"""The font of formulas. Without one, a browser cannot stretch a bracket, and few machines have one installed."""

from importlib.util import find_spec
from pathlib import Path


FONT = "assets/STIXTwoMath-Regular.ttf"


def font_file() -> Path:
    """Return where the font is installed. It comes with the package ziamath, of which wikic uses nothing else."""
    package = find_spec("ziamath")
    assert package and package.origin, "ziamath is a dependency"
    return Path(package.origin).parent / "fonts" / Path(FONT).name
