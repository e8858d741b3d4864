"""Takes values from a tool's settings leniently. No privacy depends on them, so an odd one is merely not followed."""

import os
from pathlib import Path
from typing import Any

from compiler.engine.filesystem import relative_path
from compiler.source.patterns import NotUnderstood, composed
from compiler.source.tools.settings_files import plain, read_data


def at(settings: object, *keys: str) -> Any:
    """Return the value that lies under these keys as plain data, or None."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return plain(settings)


def text_at(settings: object, *keys: str, default: str = "") -> str:
    """Return the text that lies under these keys, or the default."""
    value = at(settings, *keys)
    return str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else default


def table_at(settings: object, *keys: str) -> dict[str, Any]:
    """Return the table that lies under these keys, or an empty one."""
    value = at(settings, *keys)
    return value if isinstance(value, dict) else {}


def list_at(settings: object, *keys: str) -> list[Any]:
    """Return the list that lies under these keys. A single value counts as a list of one."""
    value = at(settings, *keys)
    return value if isinstance(value, list) else [] if value is None else [value]


def data_in(file: Path, remarks: list[str]) -> Any:
    """Return what a file holds. If it cannot be read, add a remark and return None."""
    try:
        return read_data(file)
    except NotUnderstood as error:
        remarks.append(f"in {file.parent.name}/, {error}")
        return None


def way(start: Path, end: Path) -> str:
    """Return the relative path from one folder to another, which is empty or ends in a slash."""
    return f"{composed(relative_path(end, start))}/".removeprefix("./")


def folder_files(source: Path, names: tuple[str, ...]) -> dict[str, Path]:
    """Return the first of these files in each folder that has one, by the folder's path with a final slash."""
    found = {}
    for folder, inner, files in os.walk(source):
        inner[:] = sorted(name for name in inner if name[0] != "." and name != "node_modules")
        if name := next((name for name in names if name in files), None):
            found[way(source, Path(folder))] = Path(folder, name)
    return found
