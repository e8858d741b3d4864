"""Finds the image that stands for an Excalidraw drawing, whose own file is never published."""

import posixpath

from compiler.errors import Withheld
from compiler.source.files import PICTURE_MARK, Files

_EXPORTS = (".svg", ".png", ".light.svg", ".light.png", ".dark.svg", ".dark.png")


def picture_of(files: Files, drawing: str) -> str:
    """Return the path of the image that was exported beside a drawing, or else of the one that wikic draws."""
    stem = posixpath.splitext(drawing)[0]
    stems = [drawing, stem] if drawing.lower().endswith(".excalidraw") else [stem]
    for export in (each + suffix for each in stems for suffix in _EXPORTS):
        if (file := files.table.get(export)) and file.kind == "attachment":
            return export
    return f"{drawing}{PICTURE_MARK}{posixpath.basename(stem).removesuffix('.excalidraw')}.svg"


def count_missing(files: Files, picture: str) -> int:
    """Return how many elements are missing from an image that wikic draws."""
    from compiler.attachments.drawing import draw

    try:
        return draw(files.locate(picture).read_bytes()).missing
    except (OSError, Withheld):  # the step that copies the file reports these
        return 0
