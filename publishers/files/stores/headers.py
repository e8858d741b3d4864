"""The headers that a bucket serves each file with. They are the same from every machine."""

from functools import cache
from mimetypes import MimeTypes

from compiler.link.addresses import RESERVED

# What Python's own table lacks in some version that wikic runs on, or has under an outdated name.
_TYPES = {
    ".avif": "image/avif",
    ".flac": "audio/flac",
    ".gz": "application/gzip",
    ".js": "text/javascript",
    ".m4a": "audio/mp4",
    ".md": "text/markdown",
    ".mjs": "text/javascript",
    ".mkv": "video/x-matroska",
    ".ogg": "audio/ogg",
    ".ogv": "video/ogg",
    ".ttf": "font/ttf",
    ".webp": "image/webp",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".xml": "application/xml",
}


@cache
def content_type(suffix: str) -> str:
    kind = _TYPES.get(suffix) or MimeTypes().types_map[True].get(suffix, "application/octet-stream")
    return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind


def cache_control(path: str) -> str:
    """A file keeps its address when it changes, so only attachments, which are large and rarely do, may be stale."""
    return "public, max-age=3600" if path.startswith(f"{RESERVED}files/") else "public, max-age=0, must-revalidate"
