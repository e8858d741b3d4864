"""Read the colour that a command names."""

import re

from compiler.document.tex.macros import Macros
from compiler.document.tex.reader import Reader, TexError, join

_FULL_SCALE = {"rgb": 1, "RGB": 255, "gray": 1}


def read_color(reader: Reader, macros: Macros) -> str:
    """Return a colour as a name or in hexadecimal. Nothing else comes through, so it is safe in a style."""
    model, value = join(reader.option() or []).strip(), reader.word()
    if not model and macros.expand(f"color {value}", reader):
        model, value = join(reader.option() or []).strip(), reader.word()
    if function := re.fullmatch(r"rgb\((.*)\)", value):
        model, value = "RGB", function[1]
    if model in _FULL_SCALE and re.fullmatch(r"(?: ?(?:\d{1,3}\.?\d*|\.\d+) ?(?:,|$)){1,3}", value):
        parts = [min(round(float(part) * 255 / _FULL_SCALE[model]), 255) for part in value.rstrip(",").split(",")]
        return "#" + bytes((parts * 3)[:3]).hex()
    if digits := re.fullmatch(r"\\?#((?:[\da-fA-F]{3}){1,2})" if model != "HTML" else r"#?([\da-fA-F]{6})", value):
        return "#" + digits[1]
    if model in ("", "named") and re.fullmatch("[a-zA-Z]*", value):
        return value or "currentcolor"
    raise TexError(f"{value} is no colour")
