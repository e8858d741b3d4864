"""Finds and reads what is to be imported: files, the files in folders, and URLs."""

import ipaddress
import os
import re
import socket
import time
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit, urlunsplit

from msgspec import Struct

from compiler.engine.filesystem import expand_home, relative_path
from compiler.errors import SettingsError
from wikic.importing.document import MAX_FILE_BYTES, CannotImport

SUFFIXES = (".pdf", ".docx", ".html", ".htm", ".xhtml", ".ipynb", ".txt", ".text")
MAX_DOWNLOAD_BYTES = 50_000_000  # of a URL and its images together
MAX_SECONDS = 60  # likewise
MAX_REDIRECTS = 5

_SUFFIX_OF_TYPE = {
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/x-ipynb+json": ".ipynb",
}


class Content(Struct):
    """The bytes of a source, and the suffix that says what their format is."""

    data: bytes
    suffix: str
    base_url: str = ""  # what its relative links start from


class File:
    """A file on this machine."""

    def __init__(self, path: Path, root: Path, folder: str = "") -> None:
        self._path, self.folder, self.name = path, _as_text(folder), _as_text(path.stem)
        self.origin = _as_text(relative_path(path.resolve(), root))

    def read(self) -> Content:
        """Return the file's content, or raise `CannotImport`."""
        suffix = self._path.suffix.lower()
        if suffix not in SUFFIXES and self._path.exists():
            advice = "copy it into the content folder" if suffix == ".md" else f"wikic reads {', '.join(SUFFIXES)}"
            raise CannotImport(f"its format is not one to import; {advice}")
        return Content(_read_file(self._path), suffix)

    def load_image(self, source: str) -> bytes:
        """Return an image that lies in the file's folder or below it."""
        folder = self._path.parent.resolve()
        image = folder / unquote(urlsplit(source).path)
        # The drive is checked first, since on Windows a path can name another machine, which `resolve` would call.
        if urlsplit(source).scheme or image.drive != folder.drive or not image.resolve().is_relative_to(folder):
            raise CannotImport("it is not in the document's folder")
        return _read_file(image.resolve())


def _as_text(name: str) -> str:
    """Return a file's name with each byte that is not UTF-8 spelled out, so that a note can hold it."""
    return name.encode(errors="backslashreplace").decode().replace("\\udc", "x")


def _read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise CannotImport(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB")
        if not path.is_file():
            raise CannotImport("it is no ordinary file")
        return path.read_bytes()
    except OSError as error:
        raise CannotImport(f"it cannot be read: {error.strerror}") from None


class Url:
    """A page or a file on the web. Its images count toward its limits."""

    folder = ""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._url = self._final_url = url
        self.origin = urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment=""))
        self.name = unquote(PurePosixPath(parts.path).stem) or parts.hostname or ""
        self._bytes_left, self._deadline = MAX_DOWNLOAD_BYTES, 0.0

    def read(self) -> Content:
        """Download the URL, or raise `CannotImport`."""
        self._deadline = time.monotonic() + MAX_SECONDS
        data, content_type, self._final_url = self._download(self._url)
        media_type, charset = content_type.partition(";")[0].strip(), re.search(r"charset=\W?([\w-]+)", content_type)
        suffix = _SUFFIX_OF_TYPE.get(media_type) or PurePosixPath(urlsplit(self._final_url).path).suffix.lower()
        if suffix not in SUFFIXES and media_type != "text/plain":
            raise CannotImport(f"its type, {media_type or 'unknown'}, is not one to import")
        if charset and media_type.startswith("text/"):
            try:
                data = data.decode(charset[1], "replace").removeprefix("\ufeff").encode("utf-8-sig")
            except LookupError:
                raise CannotImport(f"its encoding, {charset[1]}, is unknown") from None
        return Content(data, suffix if suffix in SUFFIXES else ".txt", Url(self._final_url).origin)

    def load_image(self, source: str) -> bytes:
        """Download one of the page's images."""
        return self._download(urljoin(self._final_url, source))[0]

    def _download(self, url: str) -> tuple[bytes, str, str]:
        """Return the bytes at a URL, their type, and the URL to which its redirects led."""
        import httpx

        for _ in range(MAX_REDIRECTS + 1):
            if url != self._url and _is_on_a_private_network(url) and not _is_on_a_private_network(self._url):
                raise CannotImport("it leads from the web to a private network")
            try:
                with httpx.stream("GET", url, timeout=self._seconds_left(), headers={"user-agent": "wikic"}) as reply:
                    if reply.next_request is None:
                        if not reply.is_success:
                            raise CannotImport(f"the server answered {reply.status_code}")
                        return self._body(reply.iter_bytes()), reply.headers.get("content-type", "").lower(), url
                    url = str(reply.next_request.url)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                self._seconds_left()
                raise CannotImport(f"it cannot be downloaded ({type(error).__name__})") from None
        raise CannotImport(f"it redirects more than {MAX_REDIRECTS} times")

    def _body(self, pieces: Iterator[bytes]) -> bytes:
        body = bytearray()
        for piece in pieces:
            body += piece
            self._bytes_left -= len(piece)
            self._seconds_left()
            if self._bytes_left < 0:
                raise CannotImport(f"the download is larger than {MAX_DOWNLOAD_BYTES // 1_000_000} MB")
        return bytes(body)

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise CannotImport(f"the download takes longer than {MAX_SECONDS} s")
        return left


def _is_on_a_private_network(url: str) -> bool:
    try:
        addresses = socket.getaddrinfo(urlsplit(url).hostname, None)
    except (OSError, ValueError):  # only a proxy can reach it, if anything can
        return False
    return not all(ipaddress.ip_address(address[4][0]).is_global for address in addresses)


Source = File | Url


def find_sources(typed: str, root: Path, skipped: set[Path]) -> list[Source]:
    """Return the URL, the file, or the files of known formats in the folder, but for hidden and skipped ones."""
    if re.match(r"(?i)https?://", typed):
        try:
            return [Url(typed)]
        except ValueError as error:
            raise SettingsError(f"a URL cannot be read: {error}") from None
    top = Path(expand_home(typed))
    if not top.is_dir():
        return [File(top, root)]
    found: list[Source] = []
    for folder, folders, files in os.walk(top):
        # A browser saves a page's frames in `NAME_files`, and Word names its lock files `~$NAME`.
        folders[:] = sorted(name for name in folders if not name.startswith(".") and not name.endswith("_files"))
        folders[:] = [name for name in folders if Path(folder, name).resolve() not in skipped]
        paths = [Path(folder, name) for name in sorted(files) if not name.startswith((".", "~$"))]
        inner = Path(folder).relative_to(top).as_posix()
        known = (path for path in paths if path.suffix.lower() in SUFFIXES)
        found += [File(path, root, inner) for path in known if not path.is_symlink()]
    return found
