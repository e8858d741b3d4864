"""Describes an image's size, and reads that of a drawing. Unlike pixels.py, this needs no Pillow."""

import re
from typing import NamedTuple

from compiler.attachments.markup import encoding_of

_SVG_TAG = r"""<svg\b((?:[^>"']|"[^"]*"|'[^']*')*)>"""
_PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
_WIDER_THAN_A_PAGE = 1408


class BadImage(Exception):
    """An image cannot be decoded."""


class TooManyPixels(BadImage):
    """An image has more pixels than wikic decodes."""


class Shape(NamedTuple):
    """An image's size as a browser shows it."""

    width: int
    height: int
    can_be_copied: bool = False  # a still picture in sRGB can stand for it


def svg_shape(data: bytes) -> Shape | None:
    """Return a drawing's shape, if it states one. With only a `viewBox`, it fills the width that it is given."""
    tag = re.search(_SVG_TAG, data.decode(encoding_of(data), "replace"))
    found = re.findall(r"""\s([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""", tag[1] if tag else "")
    attributes = {name: double or single for name, double, single in found}
    width, height = (_length(attributes.get(side, "")) for side in ("width", "height"))
    box = [_length(number) for number in attributes.get("viewBox", "").replace(",", " ").split()[2:]]
    if not (width and height) and len(box) == 2 and all(box):
        width = width or height * box[0] / box[1] or _WIDER_THAN_A_PAGE
        height = width * box[1] / box[0]
    return Shape(max(round(width), 1), max(round(height), 1)) if width and height else None


def _length(text: str) -> float:
    length = re.fullmatch(r"\s*([0-9]{1,9}\.?[0-9]{0,20}|\.[0-9]{1,20})([a-z]*)\s*", text)
    return float(length[1]) * _PIXELS_PER_UNIT.get(length[2], 0) if length else 0
