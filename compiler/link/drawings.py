"""Finds the image that stands for an Excalidraw drawing, whose own file is never published."""

import posixpath
import re
from collections.abc import Callable

from compiler.errors import Withheld
from compiler.source.files import PICTURE_MARK, Files

_EXPORTS = (".svg", ".png", ".light.svg", ".light.png", ".dark.svg", ".dark.png")
# Above the scene, the plugin lists each text with its embeds, and each embedded file or page after an element's id.
_EMBED = r"(?m)(?:!|^\w++: )\[\[([^\[\]|#\n]++)"


def picture_of(files: Files, drawing: str, is_picture: Callable[[str], bool]) -> str:
    """Return the path of the image that was exported beside a drawing, or else of the one that wikic draws.

    An export shows all that the drawing embeds, private or not. So it is taken only if each name `is_picture`.
    """
    stem = posixpath.splitext(drawing)[0]
    stems = [drawing, stem] if drawing.lower().endswith(".excalidraw") else [stem]
    for export in (each + suffix for each in stems for suffix in _EXPORTS):
        file = files.table.get(export)
        if file and file.kind == "attachment" and all(map(is_picture, _embedded_names(files, drawing))):
            return export
    return f"{drawing}{PICTURE_MARK}{posixpath.basename(stem).removesuffix('.excalidraw')}.svg"


def _embedded_names(files: Files, drawing: str) -> list[str]:
    return re.findall(_EMBED, files.text(drawing)) if files.table[drawing].kind == "note" else []


def count_missing(files: Files, picture: str) -> int:
    """Return how many elements are missing from an image that wikic draws."""
    from compiler.attachments.drawing import draw

    try:
        return draw(files.locate(picture).read_bytes()).missing
    except (OSError, Withheld):  # the step that copies the file reports these
        return 0
