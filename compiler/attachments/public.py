"""Turns an attachment's file into the bytes that are published. There is no other way to them.

A note in a format that wikic does not read is withheld, since a copy would show its front matter and its comments.
"""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from compiler.attachments import exif, images, markup
from compiler.document.media import medium
from compiler.errors import Incomplete, Withheld
from compiler.git import LFS_POINTER
from compiler.source.formats import MARKDOWN_ONLY

_HEAD_BYTES = 1 << 16
_DISK_BLOCK_BYTES = 4096  # a download that has only reserved its space leaves blocks of zeros
_ANNEX_POINTER = b"/annex/objects/"
_OTHER_MEDIA = tuple(".heic .heif .tif .tiff .dng .jxl .ico .apng .aac .opus .aiff .avi .m4v .mpg .wmv".split())
_STRIPPED_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".gif")
_SCENE_SUFFIXES = (".excalidraw", *MARKDOWN_ONLY.suffixes)  # the only note that a page uses as a file is a drawing
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
# An image that was saved under the suffix of another format is not damaged.
_OTHER_IMAGE = re.compile(rb"....(?:ftyp|JXL )|II[*+]|MM\0|BM|\xff\x0a|\0\0\x01\0|%PDF", re.DOTALL)
_NOTE = "it is a note or a drawing's source, which would show its hidden parts; make it a .md page, or export it"

_MARKDOWN = "md markdown mdx mdown mdwn mkd mkdn mkdown mdtxt mdtext qmd rmd rmarkdown"
_OTHERS = (
    "mdoc markdoc mdc svx myst livemd jmd rnw org norg rst adoc asciidoc textile wiki mediawiki creole dj tid"
    " tex typ njk liquid"
)
_DRAWINGS = "excalidraw tldr canvas base mmd drawio"

_BACKUP = r"(?:[~#]|[._-](?:bak|backup|bkp?|old|orig|rej|save|swp|te?mp|~?\d[\w.~-]*))"

_YAML_NAME = re.compile(r"\.ya?ml\b")
_FRONT_MATTER = re.compile(r"""\s*+(---|\+\+\+)[ \t\r]*+\n(?:#.*+\n|\r?\n)*+["']?[\w -]++["']?[:=](?s:.*?)\n\1\s""")
_DRAWING = re.compile(r'\s*\{\s*"type":\s*"excalidraw"')


@contextmanager
def open_public(location: Path) -> Iterator[BinaryIO]:
    """Open what may be published of the file. Raises `Withheld`, `Incomplete` or `OSError`."""
    with location.open("rb") as file:
        head, name = file.read(_HEAD_BYTES), location.name.lower()
        _refuse_placeholder(name, head)
        file.seek(0)
        stripped = _picture(file) if name.endswith(_SCENE_SUFFIXES) else _stripped(name, head, file)
        file.seek(0)
        yield file if stripped is None else io.BytesIO(stripped)


def public_if_image(name: str, data: bytes) -> bytes:
    """Return what may be published of an image that is in memory, and any other file as it is. Raises `Withheld`."""
    head = data[:_HEAD_BYTES]
    is_image = medium(name) == "image" or images.stripper_for(head) or markup.is_svg(_as_text(head) or "")
    stripped = _stripped(name.lower(), head, io.BytesIO(data)) if is_image else None
    return data if stripped is None else stripped


def _refuse_placeholder(name: str, head: bytes) -> None:
    if LFS_POINTER.match(head):
        raise Incomplete("it is a git LFS pointer; run `git lfs pull`, or set `lfs: true` in the workflow's checkout")
    if head.startswith(_ANNEX_POINTER):
        raise Incomplete("it is a git-annex pointer; run `git annex get`")
    is_empty = not head or head.count(0) == len(head) >= _DISK_BLOCK_BYTES
    if is_empty and (medium(name) or name.endswith(_OTHER_MEDIA)):
        raise Incomplete("it is empty; let the sync finish, or restore it")


def _picture(file: BinaryIO) -> bytes:
    from compiler.attachments.drawing import draw

    return draw(file.read()).svg


def _stripped(name: str, head: bytes, file: BinaryIO) -> bytes | None:
    """Return the file's public content, or None if that is the file as it stands."""
    if images.stripper_for(head):
        return images.without_metadata(file.read())
    text = _as_text(head)
    if text is not None and _has_front_matter(name, text):
        raise Withheld(_NOTE)
    if text is not None and (name.endswith((".svg", *_HTML_SUFFIXES)) or markup.is_svg(text)):
        strip = markup.strip_html if name.endswith(_HTML_SUFFIXES) else markup.strip_svg
        encoding = markup.encoding_of(head)
        return strip(file.read().decode(encoding, "replace")).encode(encoding)
    if _is_note(name, text) or (name.endswith(".ipynb") and _notebook_hides_text(file.read())):
        raise Withheld(_NOTE)
    if text is None:
        if name.endswith(_STRIPPED_SUFFIXES) and not _OTHER_IMAGE.match(head):
            images.refuse_signs_of_metadata(file.read())
        exif.refuse_position(file)
        if exif.is_other_photo(head):
            file.seek(0)
            return exif.without_owner(file.read())
    return None


def _as_text(head: bytes) -> str | None:
    """Return the start of a text file without its byte order mark, or None for a binary file."""
    text = head.removeprefix(codecs.BOM_UTF8).decode(markup.encoding_of(head), "replace").removeprefix("\ufeff")
    return None if "\0" in text or text.startswith("%PDF") else text


def _any_of(*lists: str) -> str:
    return f"(?:{'|'.join(' '.join(lists).split())})"


_BACKUP_NAME = re.compile(rf"\.{_any_of(_MARKDOWN, _OTHERS, _DRAWINGS)}{_BACKUP}+$|^[^.]+(?:~|\.bak|\.orig)$")
# Only Markdown's suffixes count in the middle of a name: `example.org.csv` and `tsconfig.base.json` are no notes.
_NOTE_NAME = re.compile(rf"\.{_any_of(_OTHERS, _DRAWINGS)}$|\.{_any_of(_MARKDOWN)}(?![a-z0-9])")


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell] = []


def _is_note(name: str, text: str | None) -> bool:
    """Return whether the file is a note, a drawing's source or a backup. `text` is its start, or None if binary."""
    name = name.lower()
    if _BACKUP_NAME.search(name):
        return True
    return text is not None and bool(_NOTE_NAME.search(name) or _DRAWING.match(text))


def _has_front_matter(name: str, text: str) -> bool:
    """Return whether the text starts with front matter. In a YAML file, the same lines only separate documents."""
    return bool(_FRONT_MATTER.match(f"{text}\n")) and not _YAML_NAME.search(name.lower())


def _notebook_hides_text(data: bytes) -> bool:
    """Return whether a Jupyter notebook has front matter or a comment in one of its cells of prose."""
    try:
        cells = msgspec.json.decode(data, type=_Notebook).cells
    except ValueError:  # then it is a file like any other
        return False
    texts = ("".join(cell.source) for cell in cells if cell.cell_type != "code")
    return any("<!--" in text or _has_front_matter("", text) for text in texts)
