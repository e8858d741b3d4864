"""What each format's reader is given, and what it yields."""

from base64 import b64encode

from msgspec import Struct

MAX_FILE_BYTES = 200_000_000


class CannotImport(Exception):
    """One source cannot be imported, and the others go on. The message says why."""


class Document(Struct):
    """What a reader sees of a source, as HTML. A formula is its TeX, in an element of the class `wikic-math`."""

    html: str | bytes  # bytes if the page itself says what its encoding is
    warnings: list[str] = []


def data_url(image: bytes) -> str:
    """Return an image as the `src` of an element. Its type is found from its content later."""
    return f"data:image/*;base64,{b64encode(image).decode()}"
