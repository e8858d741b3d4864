"""What kind of thing a file is, by its name."""

import posixpath
from typing import Literal

Medium = Literal["image", "audio", "video", "pdf"]

_SUFFIXES: dict[Medium, str] = {
    "image": "avif bmp gif jpeg jpg png svg webp",
    "audio": "flac m4a mp3 ogg wav 3gp",
    "video": "mkv mov mp4 ogv webm",
    "pdf": "pdf",
}
_MEDIA = {f".{suffix}": medium for medium, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def medium(name: str) -> Medium | None:
    return _MEDIA.get(posixpath.splitext(name)[1].lower())
