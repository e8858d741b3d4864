"""The base of the tests' HTTP servers."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    status: int
    body: object  # bytes, an iterator of bytes whose length is in `headers`, or anything to be sent as JSON
    headers: dict = field(default_factory=dict)


def _chunks(stream):
    while size := int(stream.readline(), 16):
        yield stream.read(size)
        stream.readline()
    stream.readline()


class LoopbackServer:
    """A subclass's `answer(request)` returns a `Response`, or None to drop the connection."""

    def __enter__(self):
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def respond(self):
                length = int(self.headers.get("content-length", 0))
                is_chunked = self.headers["transfer-encoding"] == "chunked"  # as git sends a push of over 1 MiB
                content = b"".join(_chunks(self.rfile)) if is_chunked else self.rfile.read(length)
                request = Request(self.command, self.path, self.headers, content)
                response = answer(request) if len(content) >= length else None
                if response is None:
                    self.close_connection = True
                    return
                is_raw = isinstance(response.body, bytes | Iterator)
                body = response.body if is_raw else json.dumps(response.body).encode()
                pieces, length = (body, None) if isinstance(body, Iterator) else ([body], len(body))
                self.send_response(response.status)
                usual = {"content-type": "application/json", "content-length": length}
                for name, value in (usual | response.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.writelines(pieces)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

            def handle(self):
                try:
                    super().handle()
                except ConnectionError:  # tests kill their clients
                    return

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
