"""Draws a PDF's page, to tell what a reader sees of it.

The page is drawn with its text and without, and a character counts only if the two differ in its place. That one test
drops text that has its background's colour, is invisible, is off the page or is under a box or a picture. Pictures are
cut from the drawing too, so a box over one stays on it.
"""

import ctypes
import io
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray
from PIL import Image

Box = tuple[float, float, float, float]  # left, bottom, right and top, in points

_PIXELS_PER_POINT = 2
_MOST_PIXELS = 8_000_000
_LEAST_CONTRAST = 24  # of 255
_SMALLEST_PICTURE = 48  # pixels, each way
_SHARE_OF_A_SCAN = 0.8  # a picture that covers this much of a page is the page itself
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


class Drawing:
    """A page as a viewer shows it. Making one leaves the page's text invisible."""

    def __init__(self, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> None:
        self._text = text
        self._left, bottom, right, self._top = page.get_bbox()
        area = max((right - self._left) * (self._top - bottom), 1)
        self._scale = min(_PIXELS_PER_POINT, (_MOST_PIXELS / area) ** 0.5)
        self._whole = self._draw(page)
        self._height: int = self._whole.shape[0]
        self._width: int = self._whole.shape[1]
        self._unpainted = set(_hide_text(page))
        self._bare = self._draw(page)
        self._ink = np.maximum(self._whole, self._bare)
        self._ink -= np.minimum(self._whole, self._bare)
        self.pictures = list(_picture_boxes(page))
        self.figures = [box for box in self.pictures if not self._fills_page(box)]

    def shows_character(self, index: int) -> bool:
        """Tell whether a reader sees the character with this index in the page's text."""
        box = self._text.get_charbox(index)
        # OCR puts its text over or under the scan, so there the scan has to show the character.
        is_on_scan = len(self.figures) < len(self.pictures)
        if is_on_scan and self._has_background(box):
            return True
        if self._unpainted and _address(raw.FPDFText_GetTextObject(self._text, index)) in self._unpainted:
            return self._has_background(box)
        # A dash or a dot may be drawn just beside its box, on a whole pixel.
        x0, y0, x1, y1 = self._pixels(box, spare=0 if chr(raw.FPDFText_GetUnicode(self._text, index)).isalnum() else 1)
        return bool(self._ink[y0:y1, x0:x1].max(initial=0) >= _LEAST_CONTRAST)

    def cut_out(self, box: Box) -> bytes:
        """Return the picture in a box as a JPEG, or nothing if it is small or blank."""
        picture, encoded = Image.fromarray(self._whole).crop(self._pixels(box, spare=1)), io.BytesIO()
        if min(picture.size) >= _SMALLEST_PICTURE and self._has_background(box):
            picture.save(encoded, "JPEG", quality=90)
        return encoded.getvalue()

    def _draw(self, page: pdfium.PdfPage) -> NDArray[np.uint8]:
        """Return the page's pixels in RGB."""
        pixels: NDArray[np.uint8] = page.render(scale=self._scale, rev_byteorder=True).to_numpy()
        return pixels

    @cached_property
    def _background(self) -> NDArray[np.uint8]:
        return np.asarray(Image.fromarray(self._bare).convert("L"))

    def _has_background(self, box: Box) -> bool:
        """Tell whether something other than text shows in a box."""
        x0, y0, x1, y1 = self._pixels(box, spare=1)  # or a dash would fill its box
        place = self._background[y0:y1, x0:x1]
        return bool(place.size) and int(place.max()) - int(place.min()) >= _LEAST_CONTRAST

    def _fills_page(self, box: Box) -> bool:
        x0, y0, x1, y1 = self._pixels(box, spare=1)
        return (x1 - x0) * (y1 - y0) > _SHARE_OF_A_SCAN * self._width * self._height

    def _pixels(self, box: Box, spare: int) -> tuple[int, int, int, int]:
        """Return a box's left, top, right and bottom edge in the drawing."""
        left, bottom, right, top = box
        return (
            _within((left - self._left) * self._scale - spare, self._width),
            _within((self._top - top) * self._scale - spare, self._height),
            _within((right - self._left) * self._scale + 1 + spare, self._width),
            _within((self._top - bottom) * self._scale + 1 + spare, self._height),
        )


def _within(edge: float, size: int) -> int:
    return 0 if edge < 0 else size if edge > size else int(edge)


def _hide_text(page: pdfium.PdfPage) -> Iterator[int | None]:
    """Make each piece of text invisible, and yield the addresses of those that painted nothing before."""
    for piece in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        if raw.FPDFTextObj_GetTextRenderMode(piece) in _UNPAINTED:
            yield _address(piece.raw)
        raw.FPDFTextObj_SetTextRenderMode(piece, raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _address(piece: ctypes.c_void_p) -> int | None:
    return ctypes.cast(piece, ctypes.c_void_p).value


def _picture_boxes(page: pdfium.PdfPage) -> Iterator[Box]:
    """Yield the place of each picture on the page, which may be nested in forms that move and scale it."""
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        box, holder = picture.get_bounds(), picture.container
        while holder:
            box, holder = holder.get_matrix().on_rect(*box), holder.container
        yield box
