"""Identifies the code that is installed, since a cache that other code wrote must not be used."""

import os
import sys
from functools import cache

from compiler.engine.hashing import digest, digest_bytes

_PACKAGES = ("compiler", "publishers")
# The libraries that shape a step's result, as the names of their folders of metadata start.
_LIBRARIES = tuple(
    f"{name}-"
    for name in """
        babel bracex emoji jinja2 markdown_it_py markupsafe math_core mdit_py_plugins mdurl msgspec nh3 numpy parsy
        pathspec pillow pygments pystemmer pyyaml selectolax stopwords tinycss2 tree_sitter tree_sitter_typescript
        tzdata wcmatch webencodings ziafont ziamath zstandard
    """.split()
)


@cache
def code_fingerprint() -> str:
    """Return a digest of wikic's source files, Python's version, and that of each library that shapes the output.

    A version number would miss an upgrade from one git commit to the next. Library versions come from folder names,
    because importing importlib.metadata takes longer than checking a small wiki. The digest is taken once, since a
    process goes on running the code that it has imported.
    """
    installed = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    names = {name.lower() for folder in sys.path if os.path.isdir(folder) for name in os.listdir(folder)}
    libraries = sorted(name for name in names if name.startswith(_LIBRARIES) and name.endswith("-info"))
    return digest(sys.version_info[:2], libraries, [_code(os.path.join(installed, name)) for name in _PACKAGES])


def _code(folder: str) -> list[object]:
    """Hash the Python files below a folder. Every build pays for this, and pathlib would take three times as long."""
    code: list[object] = []
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:
                code.append(digest_bytes(file.read()))
        elif name not in ("__pycache__", "templates") and os.path.isdir(f"{folder}/{name}"):
            code.append(_code(f"{folder}/{name}"))
    return code
