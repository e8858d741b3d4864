"""Reads plain text and web pages."""

import re
from html import escape

from wikic.importing.document import CannotImport, Document


def read_text(data: bytes) -> Document:
    """Make a paragraph of each run of lines. A run that is laid out with spaces or tabs keeps them, as code."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise CannotImport("the text is not UTF-8; save it as UTF-8")
    runs = re.split(r"\n\s*\n", "\n".join(text.splitlines()).strip("\n"))
    return Document("".join(map(_block, runs)))


def _block(run: str) -> str:
    if "\n" in run and re.search(r"\t|\S {3,}\S|\n {2,}\S", run):
        return f"<pre><code>{escape(run)}</code></pre>"
    return "<p>" + escape(run).replace("\n", "<br>") + "</p>"


def read_html(data: bytes) -> Document:
    """Return a web page as it stands. One that names no encoding and is not UTF-8 is read as browsers read it."""
    try:
        data.decode()
    except UnicodeDecodeError:
        if not re.search(rb"(?i)\A(?:\xff\xfe|\xfe\xff|\xef\xbb\xbf)|charset\s*=", data):
            return Document(data.decode("cp1252", "replace"), ["it names no encoding, so it is read as Windows-1252"])
    return Document(data)
