"""Gives each page, file and tag its address, which is its path below the root of the site.

A page's address is a folder, such as `guide/start/`, and the front page's is empty. One that wikic makes is
folded to one letter case. One that an author wrote keeps its capitals, and may be an `.html` file. Addresses are
compared by their `casefold`, so that none collide on a file system that ignores letter case.

All that is not a page lies under `-/`, which no page's address can begin with.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote

from compiler.engine.hashing import digest
from compiler.source.files import is_static

RESERVED = "-/"
FILES = f"{RESERVED}files/"
MADE_IMAGES = f"{RESERVED}images/"  # each is named after all that it is made from, whichever encoder makes it
TAGS = f"{RESERVED}tags/"
MOVED = f"{RESERVED}moved/"  # for a redirect from an address that differs from its page's only in letter case

_MAX_SEGMENT_BYTES = 150
_MAX_ADDRESS_BYTES = 600  # object stores and macOS allow 1,024 for a whole path
_SITE_FILE_SUFFIXES = (".html", ".md", ".xml", ".txt")

_DROPPED = re.compile(r"""[\0-\x1f\x7f?*"<>'’`^%!,;()\[\]{}\u200b\u200e\u200f\ufeff]""")
_SEPARATORS = re.compile(r"[\s\-/\\:|#&=]+")
_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
_UNSAFE_IN_FILE_NAME = re.compile(r'[\0-\x1f\x7f?*"<>\\:|#%]')
_UNSAFE_IN_TAG = re.compile(r"[\0-,./:-@\[-^`{-\x7f]")
_needs_no_quoting = re.compile(r"[a-z0-9/._-]*").fullmatch


def short_digest(text: str) -> str:
    """Return eight characters that are the same for this text in every build."""
    return digest(text)[:8]


@lru_cache(maxsize=4096)
def _segment(name: str) -> str:
    folded = unicodedata.normalize("NFC", name.casefold())
    slug = _SEPARATORS.sub("-", _DROPPED.sub("", folded)).strip("-.")
    if slug.endswith(_SITE_FILE_SUFFIXES):
        slug = "-".join(slug.rsplit(".", 1))
    return _portable(slug) or short_digest(name)


def _portable(segment: str) -> str:
    if len(encoded := segment.encode()) > _MAX_SEGMENT_BYTES:
        segment = f"{encoded[:_MAX_SEGMENT_BYTES].decode(errors='ignore')}-{short_digest(segment)}"
    return unlike_a_device(segment)


def unlike_a_device(name: str) -> str:
    """Return a file's name, changed if Windows would take it for a device, as it does `con` and `aux.notes.md`."""
    return f"{device[0]}_{name[device.end() :]}" if (device := _WINDOWS_DEVICE.match(name)) else name


def _folder(segments: Iterable[str]) -> str:
    address = "".join(f"{segment}/" for segment in segments)
    if len(encoded := address.encode()) <= _MAX_ADDRESS_BYTES:
        return address
    return f"{encoded[:_MAX_ADDRESS_BYTES].rpartition(b'/')[0].decode()}/{short_digest(address)}/"


@lru_cache(maxsize=4096)
def address_of(path: str) -> str:
    """Return the address of a folder, a permalink or a note's path without its suffix. It stays inside the site."""
    return _folder(_segment(name) for name in path.split("/") if name.strip(". "))


def spare_address(taken: str, path: str) -> str:
    """Return an address beside one that is taken, which only the page or folder at this path gets."""
    return f"{taken.removesuffix('/')}-{short_digest(path)}/".removeprefix("-")


def written_address(url: str) -> str:
    """Return the address of a path that an author or a tool wrote. Only what no file system could hold is changed."""
    names = [name for name in unicodedata.normalize("NFC", url).split("/") if name.strip(". ")]
    is_file = bool(names) and url.endswith(".html") and [name.lower() for name in names] != ["404.html"]
    if is_file:
        names[-1] = names[-1].removesuffix(".html")
        if names[-1].lower() == "index":
            return _folder(map(_written_segment, names[:-1]))
    address = _folder(map(_written_segment, names))
    return f"{address[:-1]}.html" if is_file else address


def _written_segment(name: str) -> str:
    is_odd = name in ("", "-") or name[0] == "." or name[-1] in ". " or name.lower().endswith(_SITE_FILE_SUFFIXES)
    return _segment(name) if is_odd or _UNSAFE_IN_FILE_NAME.search(name) else _portable(name)


def is_web_url(target: str) -> bool:
    """Return whether a target in the settings leads to another site. No address looks like that."""
    return target.lower().startswith(("http://", "https://", "mailto:"))


@lru_cache(maxsize=4096)
def file_address(path: str) -> str:
    """Return an attachment's address. It has the file's name but not its folders', which may be private."""
    if is_static(path):
        return path[1:]
    name = unlike_a_device(_UNSAFE_IN_FILE_NAME.sub("_", posixpath.basename(path)))
    return f"{FILES}{short_digest(path)}/{name}"


@lru_cache(maxsize=4096)
def tag_address(tag: str) -> str:
    """Return a tag's address. Tags that differ in more than letter case, such as `C#` and `C++`, do not share one."""
    names = filter(None, unicodedata.normalize("NFC", tag.casefold()).split("/"))
    return TAGS + _folder(_portable(_UNSAFE_IN_TAG.sub(lambda m: f"~{ord(m[0]):02x}", name)) for name in names)


def folders_of(path: str) -> list[str]:
    """Return the folders that a path lies in, outermost first, without the content folder itself."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names))]


def page_file(address: str) -> str:
    """Return the path of the HTML file that is served at an address."""
    return address if address.endswith(".html") else f"{address}index.html"


def markdown_file(address: str) -> str:
    """Return the path of the Markdown copy of the page at an address."""
    return page_file(address).removesuffix(".html") + ".md"


def root_from(address: str) -> str:
    """Return the relative URL of the site's root, as seen from an address."""
    depth = address.count("/")
    return "../" * depth if depth else "./"


_quoted = lru_cache(maxsize=65536)(quote)


def as_url(address: str, anchor: str = "") -> str:
    """Return an address as a URL relative to the root. It is safe as it stands in an attribute or a Markdown link."""
    url = address if _needs_no_quoting(address) else _quoted(address)
    return f"{url}#{_quoted(anchor, '=')}" if anchor else url
