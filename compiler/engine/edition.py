"""The identity of the code that computes free steps."""

import os
import sys
from functools import cache
from pathlib import Path

from compiler.engine.hashing import digest

_LIBRARIES = ("jinja2-", "latex2mathml-", "markdown_it_py-", "mdit_py_plugins-", "nh3-", "pygments-", "pyyaml-")


@cache
def edition() -> str:
    """Changes with any of wikic's source files, with Python, and with each library that shapes the output.

    A version number would miss an upgrade from one git commit to the next. Library versions come from
    folder names because importing importlib.metadata takes longer than checking a small wiki.
    """
    installed = Path(__file__).parents[2]
    sources = sorted(
        str(file) for package in ("compiler", "publishers") for file in (installed / package).rglob("*.py")
    )
    names = {name.lower() for folder in sys.path if os.path.isdir(folder) for name in os.listdir(folder)}
    libraries = sorted(name for name in names if name.startswith(_LIBRARIES))
    return digest(sys.version_info[:2], libraries, [Path(source).read_bytes() for source in sources])
