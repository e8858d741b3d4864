"""Where things are on the site.

A page's address is a folder, such as `guide/start/`, and the front page's is empty. Addresses are folded to one
letter case, so that none collide on a file system that ignores it. All that is not a page lies under `-/`,
which no page's address can begin with.
"""

import posixpath
import re
import unicodedata
from functools import lru_cache
from urllib.parse import quote

from compiler.engine.hashing import digest

RESERVED = "-/"
TAGS = f"{RESERVED}tags/"

_MAX_SEGMENT_BYTES = 150
_DROPPED = re.compile(r"""[\0-\x1f\x7f?*"<>'’`^%!,;()\[\]{}\u200b\u200e\u200f\ufeff]""")
_SEPARATORS = re.compile(r"[\s\-/\\:|#&=]+")
_LIKE_A_SITE_FILE = re.compile(r"\.(html|md|xml|txt)$")
_WINDOWS_DEVICE = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)
_UNSAFE_IN_FILE_NAME = re.compile(r'[\0-\x1f\x7f?*"<>\\:|#%]')
_UNSAFE_IN_TAG = re.compile(r"[^\w\-\x80-\U0010ffff]")


def mark(text: str) -> str:
    """Short, and the same for this text in every build."""
    return digest(text)[:8]


@lru_cache(maxsize=4096)
def _segment(name: str) -> str:
    folded = unicodedata.normalize("NFC", name.casefold())
    slug = _SEPARATORS.sub("-", _DROPPED.sub("", folded)).strip("-.")
    return _portable(_LIKE_A_SITE_FILE.sub(r"-\1", slug)) or mark(name)


def _portable(segment: str) -> str:
    if len(encoded := segment.encode()) > _MAX_SEGMENT_BYTES:
        segment = f"{encoded[:_MAX_SEGMENT_BYTES].decode(errors='ignore')}-{mark(segment)}"
    return _WINDOWS_DEVICE.sub(r"\1_", segment)


def address_of(path: str) -> str:
    """For a folder, a permalink or a note's path without its suffix. It cannot lead out of the site."""
    return "".join(f"{_segment(name)}/" for name in path.split("/") if name.strip(". "))


def file_address(path: str) -> str:
    """The file keeps its name. The names of its folders, which no public page need mention, do not get out."""
    name = _WINDOWS_DEVICE.sub(r"\1_", _UNSAFE_IN_FILE_NAME.sub("_", posixpath.basename(path)))
    return f"{RESERVED}files/{mark(path)}/{name}"


def tag_address(tag: str) -> str:
    """Tags that differ in more than letter case, such as `C#` and `C++`, get different addresses."""
    names = filter(None, unicodedata.normalize("NFC", tag.casefold()).split("/"))
    return TAGS + "".join(f"{_portable(_UNSAFE_IN_TAG.sub(lambda m: f'~{ord(m[0]):02x}', name))}/" for name in names)


def folders_of(path: str) -> list[str]:
    """The folders that a path lies in, outermost first, without the content folder itself."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names))]


def page_file(address: str) -> str:
    return f"{address}index.html"


def root_from(address: str) -> str:
    """The relative URL of the site's root, seen from a page."""
    return "../" * address.count("/") or "./"


@lru_cache(maxsize=65536)
def as_url(address: str, anchor: str = "") -> str:
    """To be put after the root's URL. Safe as it stands inside an attribute or a Markdown link."""
    return quote(address) + (f"#{quote(anchor, safe='=')}" if anchor else "")
