"""Reads a Word document, without its hidden text, comments and tracked deletions."""

import io
import re
import zipfile
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mammoth
from PIL import Image

from wikic.importing.document import CannotImport, Document, data_url

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
# Shapes in the format of Word 2003. Later versions repeat each text box in it, and mammoth reads that copy.
_V = "{urn:schemas-microsoft-com:vml}"
# Word's "strict" format has the same elements under other names.
_STRICT = {
    b"http://purl.oclc.org/ooxml/wordprocessingml/main": _W[1:-1].encode(),
    b"http://purl.oclc.org/ooxml/officeDocument/math": _M[1:-1].encode(),
}
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MAX_UNPACKED_BYTES = 400_000_000
_MAX_TEXT_PART_BYTES = 50_000_000
_ON = ("on", "1", "true")
_NO_COLOURS = {"auto", "ffffff"}
_CROP = re.compile(r"\Awikic-crop (\S+) (\S+) (\S+) (\S+);")
_HIGHLIGHTS = {"black": "000000", "white": "ffffff", "red": "ff0000", "blue": "0000ff", "yellow": "ffff00"}
_STYLE_MAP = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Intense Quote'] => blockquote > p:fresh
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
r[style-name='Verbatim Char'] => code
r[style-name='HTML Code'] => code
"""


def read_docx(data: bytes) -> Document:
    """Return what Word shows of a document's body and its footnotes."""
    if data.startswith(_OLE_SIGNATURE):
        raise CannotImport("it is encrypted, or in Word's old format; save it as .docx without a password")
    visible, warnings = io.BytesIO(), []
    with zipfile.ZipFile(io.BytesIO(data)) as original, zipfile.ZipFile(visible, "w") as copy:
        if sum(part.file_size for part in original.infolist()) > _MAX_UNPACKED_BYTES:
            raise CannotImport(f"it unpacks to more than {_MAX_UNPACKED_BYTES // 1_000_000} MB")
        styles = _Styles(_parse(original, "word/styles.xml") if "word/styles.xml" in original.namelist() else None)
        for name in original.namelist():
            if name.endswith(".xml") and name.rpartition("/")[2].startswith(("document", "footnotes", "endnotes")):
                root = _parse(original, name)
                styles.drop_hidden_runs(root)
                _drop_hidden_shapes(root)
                _mark_crops(root)
                if _drop_cropped_shapes(root):
                    warnings.append("cropped pictures in groups or in Word's old format are left out; add them by hand")
                if _equations_as_text(root):
                    warnings.append("its equations are kept as plain characters; retype them")
                copy.writestr(name, ElementTree.tostring(root))
            else:
                copy.writestr(name, original.read(name))
    images = mammoth.images.img_element(_image_attributes)
    html = mammoth.convert_to_html(
        visible, style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=images
    ).value
    return Document(html, warnings)


def _image_attributes(image: Any) -> dict[str, str]:
    description = image.alt_text or ""
    try:
        with image.open() as file:
            data = file.read()
        if crop := _CROP.match(description):
            data = _cropped(data, [float(share) for share in crop.groups()])
    except KeyError:  # it is linked, and not in the document
        return {"src": "file:"}
    except OSError:  # it is in a format that no note can show
        data = b""
    return {"src": data_url(data), "alt": _CROP.sub("", description)}


def _mark_crops(root: Element) -> None:
    """Start each picture's description, which is all that mammoth passes on, with the shares that are cropped off."""
    for drawing in root.iter(f"{_W}drawing"):
        properties, crop = drawing.find("*/{*}docPr"), drawing.find(".//{*}srcRect")
        if properties is not None and crop is not None:
            edges = [crop.get(edge, "0") for edge in "ltrb"]
            shares = [max(float(edge.rstrip("%")) / (100 if "%" in edge else 100_000), 0) for edge in edges]
            if any(shares):
                description = properties.get("descr") or properties.get("title", "")
                properties.set("descr", f"wikic-crop {' '.join(map(str, shares))};{description}")


def _drop_hidden_shapes(root: Element) -> None:
    """Empty each shape that is hidden, be it a text box, a picture, a group or a member of one."""
    for shape in root.findall(f".//{_V}*[@style]"):
        if re.search(r"visibility: *hidden", shape.attrib["style"]):
            shape.clear()


def _drop_cropped_shapes(root: Element) -> bool:
    """Empty each cropped picture in a shape, of which mammoth passes nothing on. Return whether there was any."""
    edges = ("cropleft", "croptop", "cropright", "cropbottom")
    pictures = root.iter(f"{_V}imagedata")
    cropped = [each for each in pictures if any(re.match(r"[0.]*[1-9]", each.get(edge, "")) for edge in edges)]
    for picture in cropped:
        picture.clear()
    return bool(cropped)


def _cropped(data: bytes, shares: list[float]) -> bytes:
    """Return an image without these shares of its left, top, right and bottom, which Word keeps and does not show."""
    image, encoded, (left, top, right, bottom) = Image.open(io.BytesIO(data)), io.BytesIO(), shares
    x, y = left * image.width, top * image.height
    shown = image.crop((x, y, max((1 - right) * image.width, x + 1), max((1 - bottom) * image.height, y + 1)))
    if image.format == "JPEG":
        shown.save(encoded, "JPEG", quality=90)
    else:
        shown.convert("RGBA").save(encoded, "PNG")
    return encoded.getvalue()


def _parse(archive: zipfile.ZipFile, name: str) -> Element:
    if archive.getinfo(name).file_size > _MAX_TEXT_PART_BYTES:
        raise CannotImport(f"its text takes more than {_MAX_TEXT_PART_BYTES // 1_000_000} MB")
    xml = archive.read(name)
    for strict, usual in _STRICT.items():
        xml = xml.replace(strict, usual)
    return ElementTree.fromstring(xml)


def _equations_as_text(root: Element) -> bool:
    """Turn each equation, which mammoth would drop, into a run of its characters. Return whether there was any."""
    equations = [*root.iter(f"{_M}oMathPara"), *root.iter(f"{_M}oMath")]
    for equation in equations:
        characters = "".join(run.findtext(f"{_M}t", "") for run in equation.iter(f"{_M}r"))
        equation.clear()
        equation.tag = f"{_W}r"
        ElementTree.SubElement(equation, f"{_W}t").text = characters
    return bool(equations)


class _Styles:
    """Works out how a run of text looks, from its own formatting and from the styles that it inherits."""

    def __init__(self, root: Element | None) -> None:
        self._by_id = {} if root is None else {each.get(f"{_W}styleId"): each for each in root.iter(f"{_W}style")}

    def drop_hidden_runs(self, root: Element) -> None:
        """Empty each run that is marked as hidden, is a tracked deletion, or has its background's colour."""
        for run in [run for tag in ("del", "moveFrom") for gone in root.iter(_W + tag) for run in _runs(gone)]:
            run.clear()
        # A table's or a text box's background can come from too many places to tell.
        on_backgrounds = {run for tag in ("tbl", "txbxContent") for box in root.iter(_W + tag) for run in _runs(box)}
        page_colours = {each.get(f"{_W}color", "auto").lower() for each in root.findall(f"{_W}background")}
        for paragraph in root.iter(f"{_W}p"):
            inherited = self._chain(paragraph.find(f"{_W}pPr/{_W}pStyle"))
            is_shaded = bool(page_colours - _NO_COLOURS) or any(map(_has_background, [paragraph, *inherited]))
            for run in _runs(paragraph):
                formats = [run, *self._chain(run.find(f"{_W}rPr/{_W}rStyle")), *inherited]
                is_white = _value(formats, "color") == "ffffff" and not any(map(_has_background, formats))
                is_bare = not is_shaded and run not in on_backgrounds
                is_hidden = _value(formats, "vanish") in _ON or _has_hidden_drawing(run)
                if is_hidden or (is_white and is_bare) or _is_blacked_out(formats, [paragraph, *inherited]):
                    run.clear()

    def _chain(self, reference: Element | None) -> list[Element]:
        """Return the style that is referred to, and those that it is based on."""
        chain: list[Element] = []
        while reference is not None:
            style = self._by_id.get(reference.get(f"{_W}val"))
            if style is None or style in chain:
                break
            chain.append(style)
            reference = style.find(f"{_W}basedOn")
        return chain


def _runs(holder: Element) -> list[Element]:
    """Return the runs of text in an element, with those of its equations."""
    return [*holder.iter(f"{_W}r"), *holder.iter(f"{_M}r")]


def _value(formats: list[Element], name: str) -> str:
    """Return a run's property from the first of the run and its styles that sets it."""
    found = (each.find(f"{_W}rPr/{_W}{name}") for each in formats)
    return next((element.get(f"{_W}val", "on").lower() for element in found if element is not None), "")


def _has_hidden_drawing(run: Element) -> bool:
    return any(each.get("hidden") in _ON for each in run.iterfind(f"{_W}drawing/*/{{*}}docPr"))


def _is_blacked_out(formats: list[Element], paragraph_formats: list[Element]) -> bool:
    """Tell whether a run has the colour of its highlight or its shading, as when a black marker stands for erasing."""
    colour, highlight = _value(formats, "color") or "auto", _value(formats, "highlight")
    shading = _fill(formats, "rPr") or _fill(paragraph_formats, "pPr")
    if highlight not in ("", "none"):
        # The automatic colour gives way to shading, but not to a highlight.
        return _HIGHLIGHTS.get(highlight) == ("000000" if colour == "auto" and not shading else colour)
    return colour == shading


def _fill(formats: list[Element], properties: str) -> str:
    """Return the colour of the first shading in these properties, if it is neither white nor a pattern."""
    for shading in (found for each in formats for found in each.iterfind(f"{_W}{properties}/{_W}shd")):
        fill = shading.get(f"{_W}fill", "auto").lower()
        return "" if fill in _NO_COLOURS or shading.get(f"{_W}val", "clear") != "clear" else fill
    return ""


def _has_background(element: Element) -> bool:
    fills = [shading.get(f"{_W}fill", "auto").lower() for shading in element.findall(f"./*/{_W}shd")]
    return bool(set(fills) - _NO_COLOURS) or _value([element], "highlight") not in ("", "none", "white")
