"""Serve the output folder to this machine, adding to each page the build's problems and a script that updates it."""

import os
import re
import time
from contextlib import suppress
from functools import lru_cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import unquote

from msgspec import Struct

from compiler.errors import SettingsError
from compiler.link.addresses import FILES, as_url, page_file
from compiler.site.output_folder import OWNED_FILE, read_owned
from publishers.files.bucket import content_type
from wikic.serving.overlay import problems_html
from wikic.serving.preview import Outcome, Preview

HOST = "127.0.0.1"

_LIVE = "-/live/"
_OWN_FILES = {_LIVE + file.name: file for file in Path(__file__).with_name("assets").iterdir()}
_ASKED_FOR_AGAIN = (".json", ".md", ".txt", ".xml")  # data, which an updated page loads afresh

_NOT_FOUND = "404.html"
_NO_SITE_YET = b"<!doctype html><html lang=en><title>wikic</title><body>"
_SECONDS_BETWEEN_SIGNS_OF_LIFE = 10
_SECONDS_BETWEEN_TRIES = (0.01, 0.1)
_COMMON_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-site",  # or any open website could embed the wiki's images and scripts
}


class Server(ThreadingTCPServer):
    """An HTTP server for a preview, which listens on the loopback address only."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # on Windows it would let two servers share a port
    request_queue_size = 128

    def __init__(self, port: int, preview: Preview) -> None:
        self.preview = preview
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise SettingsError(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from None


class _Seen(Struct):
    """The preview as one request saw it."""

    version: str
    assets: str
    outcome: Outcome


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, since the terminal is for builds."""

    def do_GET(self) -> None:
        # A build may remove a file just as it is opened, and Windows will not open one that is being replaced.
        for seconds in _SECONDS_BETWEEN_TRIES:
            with suppress(FileNotFoundError, PermissionError):
                return self._answer()
            time.sleep(seconds)
        return self._answer()

    do_HEAD = do_GET

    def _answer(self) -> None:
        # In this order, a build that ends meanwhile costs one update too many, and not one too few.
        preview = self.server.preview
        seen = _Seen(preview.version, preview.assets_version, outcome := preview.outcome)
        path = self.path.partition("?")[0]
        address = unquote(path.removeprefix(outcome.base_path))
        file = _OWN_FILES.get(address) or _built_file(outcome.folder, address)
        if not self._is_addressed_to_this_machine():
            self.send_error(HTTPStatus.FORBIDDEN, f"This server answers only to {HOST} and localhost")
        elif not f"{path}/".startswith(outcome.base_path):
            self._redirect(outcome.base_path + path.lstrip("/"))
        elif address == f"{_LIVE}versions":
            self._send_versions()
        elif f"{path}/" == outcome.base_path or _built_file(outcome.folder, f"{address}/"):
            self._redirect(f"/{path.strip('/')}/")
        elif file is None and (moved := outcome.whereabouts.moved_to(address)) is not None:
            self._redirect(outcome.base_path + as_url(moved))
        elif file is None:
            self._send_page(HTTPStatus.NOT_FOUND, _built_file(outcome.folder, _NOT_FOUND), address, seen)
        elif file.suffix == ".html" and not address.startswith(FILES):
            self._send_page(HTTPStatus.OK, file, address.removesuffix(page_file("")), seen)
        else:
            self._send_file(file)

    def _is_addressed_to_this_machine(self) -> bool:
        """Check the Host header, since another site can point its own name at this address to read the wiki."""
        name = self.headers.get("Host", HOST).partition(":")[0].lower()
        return name in (HOST, "localhost") or name.endswith(".localhost")

    def _begin(self, status: HTTPStatus, headers: dict[str, object]) -> bool:
        """Send the status and the headers, and return whether a body is to follow."""
        self.send_response(status)
        for name, value in (headers | _COMMON_HEADERS).items():
            self.send_header(name, str(value))
        self.end_headers()
        return self.command == "GET"

    def _redirect(self, path: str) -> None:
        self._begin(HTTPStatus.FOUND, {"Location": path, "Content-Length": 0})

    def _send_page(self, status: HTTPStatus, file: Path | None, address: str, seen: _Seen) -> None:
        """Send a page with the problems and the script that updates it. Neither is in the output folder."""
        page = file.read_bytes() if file else _NO_SITE_YET
        live = seen.outcome.base_path + _LIVE
        addition = (
            f'<link rel="stylesheet" href="{live}problems.css">'
            + problems_html(seen.outcome, address, page.decode(errors="replace"))
            + f'<script src="{live}start.js" data-version="{seen.version}" data-assets="{seen.assets}"></script>'
        )
        end = page.rfind(b"</body>") if b"</body>" in page else len(page)
        page = page[:end] + addition.encode(errors="replace") + page[end:]
        if self._begin(status, {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(page)}):
            self.wfile.write(page)

    def _send_file(self, file: Path) -> None:
        """Send a file, or the part of it that a player asks for when the reader seeks."""
        if file.suffix not in _ASKED_FOR_AGAIN:
            self.server.preview.note_loaded(file)
        with file.open("rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            wanted = _byte_range(self.headers.get("Range", ""), size)
            headers: dict[str, object] = {"Content-Type": _type_of(file), "Accept-Ranges": "bytes"}
            if wanted is None:
                status, wanted = HTTPStatus.OK, range(size)
            elif wanted:
                status = HTTPStatus.PARTIAL_CONTENT
                headers["Content-Range"] = f"bytes {wanted[0]}-{wanted[-1]}/{size}"
            else:
                status = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
                headers["Content-Range"] = f"bytes */{size}"
            if self._begin(status, headers | {"Content-Length": len(wanted)}) and wanted:
                self.connection.sendfile(opened, wanted.start, len(wanted))

    def _send_versions(self) -> None:
        """Send each new version as an event, until a failing write tells that the tab is gone."""
        version = ""
        if self._begin(HTTPStatus.OK, {"Content-Type": "text/event-stream", "Connection": "close"}):
            while version := self.server.preview.version_after(version, _SECONDS_BETWEEN_SIGNS_OF_LIFE):
                self.wfile.write(f"retry: 500\ndata: {version}\n\n".encode())


def _type_of(file: Path) -> str:
    """Return the content type that a bucket would serve, but for Markdown, which browsers would download."""
    return content_type(".txt" if file.suffix == ".md" else file.suffix.lower())


def _built_file(folder: Path, address: str) -> Path | None:
    """Return the file at this address if a build made it. Nothing else in the output folder is given out."""
    name = page_file(address) if f"/{address}".endswith("/") else address
    try:
        listed = (folder / OWNED_FILE).stat()
    except OSError:  # nothing was built yet
        return None
    if name not in _owned(folder, (listed.st_ino, listed.st_size, listed.st_mtime_ns)):
        return None
    file = folder / name
    return file if file.is_file() and file.resolve().is_relative_to(folder) else None


@lru_cache(maxsize=1)
def _owned(folder: Path, _version: tuple[int, int, int]) -> dict[str, str]:
    return read_owned(folder)


def _byte_range(header: str, size: int) -> range | None:
    """Return the bytes that a Range header asks for, or None to send the whole file, as is allowed for several."""
    match = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", header)
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)
