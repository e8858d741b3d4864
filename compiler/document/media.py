"""Tell what kind of thing a file or a URL is, by its name."""

import posixpath
import re
from functools import lru_cache
from html import escape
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
    """Return what a file with this name is shown as, or None if it can only be linked to."""
    return _MEDIA.get(posixpath.splitext(name)[1].lower())


def size_attributes(size: str) -> dict[str, str]:
    """Return the HTML attributes for a size such as "100" or "100x145", which may be empty."""
    width, _, height = size.partition("x")
    if height:  # the style sheet lets an image shrink with the page, and so overrules `height`
        return {"width": width, "height": height, "style": f"aspect-ratio:{width}/{height}"}
    return {"width": width} if width else {}


def stretched_image(url: str, label: str, width: object, height: object) -> str:
    """Return an image of a given shape for a Markdown copy. A lone `<img>` would take the next lines for HTML."""
    alt = escape(label).replace("|", "&#124;")
    return f'<picture><img src="{escape(url)}" alt="{alt}" width="{width}" height="{height}"></picture>'


def youtube_id(url: str) -> str | None:
    """Return the id of the YouTube video at this URL, if it is one."""
    video = re.match(r"https?://(?:(?:www\.|m\.)?youtube\.com/(?:watch\?(?:.*&)?v=|shorts/)|youtu\.be/)([\w-]+)", url)
    return video[1] if video else None


@lru_cache(maxsize=256)  # each renderer asks
def remote_medium(url: str) -> Medium | Literal["youtube", "post"]:
    """Return what `![](url)` shows. An unknown URL is taken for an image, since many have no suffix."""
    if youtube_id(url):
        return "youtube"
    if re.match(r"https?://(?:www\.|mobile\.)?(?:twitter|x)\.com/\w+/status/", url):
        return "post"
    return medium(url.partition("#")[0].partition("?")[0]) or "image"
