"""Reads a PDF's text and pictures, and guesses its paragraphs and headings."""

import ctypes
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from html import escape

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from msgspec import Struct

from compiler.progress import Progress
from wikic.importing.document import CannotImport, Document, data_url
from wikic.importing.pdf_drawing import Drawing

MAX_PAGES = 2000

_HEADING_SIZE = 1.15  # times that of the body's text
_LONGEST_HEADING = 120
_HYPHEN_AT_LINE_END = "\x02\ufffe"
_BULLET = re.compile(r"[•◦▪■●‣\uf0a7\uf0b7]\s*")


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
        text = page.get_textpage()
        drawing = Drawing(page, text)
        lines = list(_visible_lines(text, drawing.shows_character))
        for box in drawing.figures if lines else drawing.pictures:
            if picture := drawing.cut_out(box):
                below = next((index for index, line in enumerate(lines) if line.top < box[1]), len(lines))
                lines.insert(below, _Line("", box[3], box[1], picture=picture))
        return lines


def _visible_lines(text: pdfium.PdfTextPage, shows: Callable[[int], bool]) -> Iterator[_Line]:
    characters = "".join(chr(raw.FPDFText_GetUnicode(text, index)) for index in range(text.count_chars()))
    for line in re.finditer(rf"[^\r\n{_HYPHEN_AT_LINE_END}]+[{_HYPHEN_AT_LINE_END}]?", characters):
        shown = "".join(characters[index] if shows(index) else " " for index in range(*line.span()))
        words = list(re.finditer(r"\S+", shown))
        if words:
            longest = max(words, key=lambda word: len(word[0])).start() + line.start()
            _, bottom, _, top = text.get_charbox(longest, loose=True)
            joined = " ".join(word[0] for word in words).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            is_bold = all(_is_bold(text, line.start() + word.start()) for word in words)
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
