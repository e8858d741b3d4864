"""Makes small PDF, Word and notebook files."""

import io
import json
import zipfile

from PIL import Image


def png(colour="red"):
    encoded = io.BytesIO()
    Image.new("RGB", (4, 4), colour).save(encoded, "PNG")
    return encoded.getvalue()


def pdf(*pages, trailer=""):
    """Each page is a content stream, in which /F1 is a font and /Im a checkered picture."""
    picture = (
        "<</Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/ASCIIHexDecode/Length 9>>"
    )
    resources = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<</Im 3 0 R>>>>"
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects.append(f"{picture}stream\n00ffff00>\nendstream")
    for content in pages:
        page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 400]/Resources{resources}/Contents {len(objects) + 2} 0 R>>"
        objects += [page, f"<</Length {len(content)}>>stream\n{content}\nendstream"]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def pdf_text(text, y, size=12, x=20, style=""):
    return f"q BT {style} /F1 {size} Tf {x} {y} Td ({text}) Tj ET Q "


def docx(body, styles="", image=b""):
    names = (
        'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
        'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {names}><w:body>{body}</w:body></w:document>")
        archive.writestr("word/styles.xml", f"<w:styles {names}>{styles}</w:styles>")
        archive.writestr("word/i.png", image)
        archive.writestr(
            "word/_rels/document.xml.rels",
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            '<Relationship Id="i" Type="image" Target="i.png"/></Relationships>',
        )
    return packed.getvalue()


def picture(properties, crop):
    """A run that shows the document's image."""
    base = "http://schemas.openxmlformats.org/drawingml/2006"
    return (
        f'<w:r><w:drawing><inline xmlns="{base}/wordprocessingDrawing" xmlns:a="{base}/main" xmlns:p="{base}/picture" '
        f'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><docPr {properties}/>'
        f'<a:graphic><a:graphicData><p:pic><p:blipFill><a:blip r:embed="i"/><a:srcRect {crop}/></p:blipFill></p:pic>'
        "</a:graphicData></a:graphic></inline></w:drawing></w:r>"
    )


def old_shape(style, content, kind="shape"):
    """A shape in the format of Word 2003, in which later versions still repeat each text box."""
    return (
        '<w:pict xmlns:v="urn:schemas-microsoft-com:vml" '
        'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">'
        f'<v:{kind} style="{style}">{content}</v:{kind}></w:pict>'
    )


def in_box(text):
    return f"<v:textbox><w:txbxContent><w:p>{run(text)}</w:p></w:txbxContent></v:textbox>"


def text_box(text, style):
    """A run with a text box, as Word writes it."""
    shape = old_shape(style, in_box(text))
    return (
        '<w:r><mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">'
        f"<mc:Choice/><mc:Fallback>{shape}</mc:Fallback></mc:AlternateContent></w:r>"
    )


def run(text, formatting=""):
    return f'<w:r><w:rPr>{formatting}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def notebook(*cells):
    return json.dumps({"nbformat": 4, "metadata": {"author": "SECRET"}, "cells": cells}).encode()
