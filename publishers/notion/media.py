"""The kinds of file that Notion takes. The table is wikic's own, since the machine's would differ between machines."""

import posixpath
import re

_OFFICE, _OPEN = "application/vnd.openxmlformats-officedocument", "application/vnd.oasis.opendocument"
_CONTENT_TYPES = {
    **{suffix: f"image/{suffix}" for suffix in "apng avif bmp gif heic jpeg png tiff webp".split()},
    **{suffix: f"audio/{suffix}" for suffix in "aac ogg wav".split()},
    **{suffix: f"video/{suffix}" for suffix in "mp4 webm".split()},
    **{suffix: f"text/{suffix}" for suffix in "css csv html yaml".split()},
    **{suffix: f"application/{suffix}" for suffix in "json pdf xml zip".split()},
    "jpg": "image/jpeg",
    "tif": "image/tiff",
    "svg": "image/svg+xml",
    "ico": "image/vnd.microsoft.icon",
    "mp3": "audio/mpeg",
    "m4a": "audio/mp4",
    "avi": "video/x-msvideo",
    "mkv": "video/x-matroska",
    "mov": "video/quicktime",
    "txt": "text/plain",
    "tsv": "text/tab-separated-values",
    "epub": "application/epub+zip",
    "gz": "application/gzip",
    "tar": "application/x-tar",
    "7z": "application/x-7z-compressed",
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "ppt": "application/vnd.ms-powerpoint",
    "docx": f"{_OFFICE}.wordprocessingml.document",
    "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    "pptx": f"{_OFFICE}.presentationml.presentation",
    "odt": f"{_OPEN}.text",
    "ods": f"{_OPEN}.spreadsheet",
    "odp": f"{_OPEN}.presentation",
}
MEDIA_BLOCKS = ("image", "audio", "video", "pdf", "file")
_STEM_CHARACTERS = 200  # keeps a name inside the 900 bytes that it may have


def content_type(name: str) -> str | None:
    return _CONTENT_TYPES.get(posixpath.splitext(name)[1][1:].lower())


def upload_name(path: str, key: str) -> str:
    """Notion does not reveal an upload's content, so the name ends in its key: the content's digest and the ending."""
    return f"{posixpath.splitext(posixpath.basename(path))[0][:_STEM_CHARACTERS]}.{key}"


def key_in(name: str) -> str:
    """Of a text that ends in an `upload_name`. Otherwise nothing."""
    found = re.search(r"\.([0-9a-f]{32}\.\w+)$", name)
    return found[1] if found else ""


def block_type(name: str) -> str | None:
    """Of the block that shows this file, if one can."""
    kind = content_type(name)
    return kind and next((part for part in kind.split("/") if part in MEDIA_BLOCKS), "file")
