"""Removing files from a folder that others may use too."""

from contextlib import suppress
from pathlib import Path


def remove_and_prune(folder: Path, path: str) -> None:
    """Also removes the folders that this leaves empty, but never `folder` itself."""
    (folder / path).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(path).parents[:-1]:
            (folder / parent).rmdir()
