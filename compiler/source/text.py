"""From a note's bytes to its text, and from its text to header and body."""

import re
import unicodedata

from msgspec import Struct

MAX_NOTE_BYTES = 5_000_000

_OPENING = re.compile(r"\s*(-{3,}|\+\+\+)[ \t]*\n")
_CLOSING = {
    "-": re.compile(r"^(?:-{3,}|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE),
    "+": re.compile(r"^\+\+\+[ \t]*(?:\n|\Z)", re.MULTILINE),
}
_KEY = re.compile(r"""\s*(?:#.*\n\s*)*(?:\{|["']?\w[\w -]{0,40}["']?[ \t]*[:=](?!//))""")
_ANY_KEY = re.compile(r"^[ \t]*\w[\w-]*[ \t]*:(?!//)", re.MULTILINE)


class RawHeader(Struct, frozen=True, gc=False):
    text: str = ""
    toml: bool = False
    closed: bool = True
    first_line: int = 2


class Parts(Struct, frozen=True, gc=False):
    header: RawHeader
    body: str
    lines_above_body: int = 0


def normalize(data: bytes) -> str:
    """Removes the differences that only an editor or a file system makes. Raises `UnicodeDecodeError`."""
    text = data.decode("utf-8-sig")
    if (nul := data.find(b"\0")) >= 0:
        raise UnicodeDecodeError("utf-8", data, nul, nul + 1, "a NUL byte, as in UTF-16")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.lstrip("\ufeff"))


def split(text: str) -> Parts:
    """A note that merely opens with a horizontal rule keeps all its text."""
    opening = _OPENING.match(text)
    if not opening:
        return Parts(RawHeader(), text)
    start, marker = opening.end(), opening[1][0]
    first_line = text.count("\n", 0, start) + 1
    closing = _CLOSING[marker].search(text, start)
    if closing:
        header = text[start : closing.start()]
        if header.strip() and not (_KEY.match(header) or _ANY_KEY.search(header)):
            return Parts(RawHeader(), text)
        end = closing.end()
    elif _KEY.match(text, start):
        # Nothing says where this header ends, so all that follows may speak for it.
        header = text[start:]
        blank_line = text.find("\n\n", start + len(header) - len(header.lstrip()))
        end = len(text) if blank_line < 0 else blank_line + 1
    else:
        return Parts(RawHeader(), text)
    return Parts(RawHeader(header, marker == "+", bool(closing), first_line), text[end:], text.count("\n", 0, end))
