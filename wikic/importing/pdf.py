"""Reads a PDF's text and pictures, and guesses its paragraphs and headings.

Each page is drawn, and a word counts only if the drawing shows something in its place. That one test drops text that is
white, invisible, off the page or under a box. Pictures are cut from the drawing too, so a box over one stays on it.
"""

import ctypes
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from html import escape

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from msgspec import Struct

from compiler.progress import Progress
from wikic.importing.document import CannotImport, Document, data_url

MAX_PAGES = 2000

_PIXELS_PER_POINT = 2
_MOST_PIXELS = 8_000_000  # of one page's drawing
_LEAST_CONTRAST = 24  # of 255, between the darkest and the lightest pixel in a character's place
_SMALLEST_PICTURE = 48  # pixels, each way
_SHARE_OF_A_SCAN = 0.8  # a picture that covers this much of a page is the page itself
_HEADING_SIZE = 1.15  # times that of the body's text
_LONGEST_HEADING = 120
_HYPHEN_AT_LINE_END = "\x02\ufffe"
_BULLET = re.compile(r"[•◦▪■●‣\uf0a7\uf0b7]\s*")

Box = tuple[float, float, float, float]  # left, bottom, right and top, in points


class _Line(Struct):
    """A line of text, or a picture."""

    text: str
    top: float
    bottom: float
    size: float = 0  # of its font
    is_bold: bool = False
    picture: bytes = b""


def read_pdf(data: bytes, progress: Progress) -> Document:
    """Return the visible text of each page in reading order, with the pictures between."""
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise CannotImport(
            "it is encrypted; save a copy without a password" if is_locked else "it is damaged"
        ) from None
    with closing(pdf):
        if len(pdf) > MAX_PAGES:
            raise CannotImport(f"it has more than {MAX_PAGES:,} pages")
        pages = []
        with progress.track("PDF pages", len(pdf)) as advance:
            for number in range(len(pdf)):
                pages.append(_read_page(pdf, number))
                advance(1)
    scans = [number for number, lines in enumerate(pages, 1) if lines and not any(line.text for line in lines)]
    if not any(line.text for lines in pages for line in lines):
        raise CannotImport("it has no text, so it may be a scan; run OCR on it first")
    numbers = ", ".join(map(str, scans[:10])) + (" and more" if len(scans) > 10 else "")
    warnings = [f"some pages have pictures and no text, and may be scans: {numbers}"] if scans else []
    html = _html(pages)
    if re.search("[\u0590-\u06ff]{3}", html):
        warnings.append("letters and words of right-to-left text may be out of order")
    return Document(html, warnings)


def _read_page(pdf: pdfium.PdfDocument, number: int) -> list[_Line]:
    with closing(pdf[number]) as page:
        page.set_rotation(0)
        left, bottom, right, top = page.get_bbox()
        scale = min(_PIXELS_PER_POINT, (_MOST_PIXELS / max((right - left) * (top - bottom), 1)) ** 0.5)
        drawing = page.render(scale=scale).to_pil()
        grey = np.asarray(drawing.convert("L"))

        def pixels(box: Box) -> tuple[int, int, int, int]:
            """Return the box's edges in the drawing, with a pixel to spare, so that a dash does not fill its box."""
            edges = (box[0] - left) * scale - 1, (top - box[3]) * scale - 1, (box[2] - left) * scale + 2
            x0, y0, x1, y1 = (max(int(edge), 0) for edge in (*edges, (top - box[1]) * scale + 2))
            return min(x0, drawing.width), min(y0, drawing.height), min(x1, drawing.width), min(y1, drawing.height)

        def shows(box: Box) -> bool:
            x0, y0, x1, y1 = pixels(box)
            place = grey[y0:y1, x0:x1]
            return bool(place.size) and int(place.max()) - int(place.min()) >= _LEAST_CONTRAST

        lines = list(_visible_lines(page.get_textpage(), shows))
        has_text = bool(lines)
        for box in _picture_boxes(page):
            picture, encoded = drawing.crop(pixels(box)), io.BytesIO()
            is_page = picture.width * picture.height > _SHARE_OF_A_SCAN * drawing.width * drawing.height
            if min(picture.size) >= _SMALLEST_PICTURE and shows(box) and not (is_page and has_text):
                picture.convert("RGB").save(encoded, "JPEG", quality=90)
                below = next((index for index, line in enumerate(lines) if line.top < box[1]), len(lines))
                lines.insert(below, _Line("", box[3], box[1], picture=encoded.getvalue()))
        return lines


def _picture_boxes(page: pdfium.PdfPage) -> Iterator[Box]:
    """Yield the place of each picture on the page, which may be nested in forms that move and scale it."""
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        box, holder = picture.get_bounds(), picture.container
        while holder:
            box, holder = holder.get_matrix().on_rect(*box), holder.container
        yield box


def _visible_lines(text: pdfium.PdfTextPage, shows: Callable[[Box], bool]) -> Iterator[_Line]:
    characters = "".join(chr(raw.FPDFText_GetUnicode(text, index)) for index in range(text.count_chars()))
    for line in re.finditer(rf"[^\r\n{_HYPHEN_AT_LINE_END}]+[{_HYPHEN_AT_LINE_END}]?", characters):
        words = [
            word
            for word in re.compile(r"\S+").finditer(characters, *line.span())
            # Most of its characters must show, since the edge of a box gives contrast to those beside it.
            if 2 * sum(shows(text.get_charbox(index)) for index in range(*word.span())) > len(word[0])
        ]
        if words:
            longest = max(words, key=lambda word: len(word[0])).start()
            _, bottom, _, top = text.get_charbox(longest, loose=True)
            joined = " ".join(word[0] for word in words).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            is_bold = all(_is_bold(text, word.start()) for word in words)
            yield _Line(joined, top, bottom, _font_size(text, longest), is_bold)


def _is_bold(text: pdfium.PdfTextPage, index: int) -> bool:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    return re.search(rb"(?i)bold|black|-medi$|cmbx", name.value) is not None


def _font_size(text: pdfium.PdfTextPage, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    size: float = raw.FPDFText_GetFontSize(text, index) * abs(complex(matrix.c, matrix.d))
    return round(size * 2) / 2


def _html(pages: list[list[_Line]]) -> str:
    sizes: Counter[float] = Counter()
    for line in (line for lines in pages for line in lines):
        sizes[line.size] += len(line.text)
    [(usual, _)] = sizes.most_common(1)
    blocks = [block for lines in pages for block in _blocks(lines)]
    heading_sizes = sorted({block[0].size for block in blocks if _is_heading(block, usual)}, reverse=True)
    # The first level is left to the title, which the largest text is not always.
    tags = {size: f"h{min(level, 6)}" for level, size in enumerate(heading_sizes, 2)}
    return "".join(_block(block, tags[block[0].size] if _is_heading(block, usual) else "p") for block in blocks)


def _is_heading(block: list[_Line], usual_size: float) -> bool:
    first = block[0]
    is_bold_line = len(block) == 1 and first.is_bold and first.size >= usual_size and not first.text.endswith(".")
    is_short = sum(len(line.text) for line in block) <= _LONGEST_HEADING
    return is_short and (is_bold_line or first.size >= _HEADING_SIZE * usual_size)


def _blocks(lines: list[_Line]) -> list[list[_Line]]:
    """Group a page's lines. A block ends at a gap, at a change of size, or after a short line that ends a sentence."""
    blocks: list[list[_Line]] = []
    for line in lines:
        last = blocks[-1][-1] if blocks else None
        if (
            last is None
            or (last.size, last.is_bold) != (line.size, line.is_bold)
            or line.picture
            or _BULLET.match(line.text)
        ):
            goes_on = False
        else:
            is_short = len(last.text) < 0.7 * max(len(line.text), len(blocks[-1][0].text))
            goes_on = last.bottom - line.top < 0.6 * line.size and not (is_short and last.text[-1] in ".!?:。")
        if goes_on:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _block(lines: list[_Line], tag: str) -> str:
    if lines[0].picture:
        return f'<p><img src="{data_url(lines[0].picture)}"></p>'
    text = re.sub(f"[{_HYPHEN_AT_LINE_END}] ?", "", " ".join(line.text for line in lines))
    if bullet := _BULLET.match(text):
        return f"<ul><li>{escape(text[bullet.end() :])}</li></ul>"
    return f"<{tag}>{escape(text)}</{tag}>"
