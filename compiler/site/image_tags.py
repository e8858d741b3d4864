"""Completes the `img` elements of a page with each image's size, its smaller copies and a link to the original."""

import re
from html import escape, unescape

from compiler.site.images import Picture

_COLUMN = 704  # the theme's --measure, in pixels
# The HTML is wikic's own or sanitized, so each value stands in double quotes, and no text has a `<`.
_TAG = r'<(/?)(img|a|picture|summary)((?: [^\s=>]+(?:="[^"]*")?)*)>'
_ATTRIBUTE = r' ([^\s=>]+)(?:="([^"]*)")?'


def complete_images(html: str, pictures: dict[str, Picture], root: str, link_label: str) -> str:
    """Return the HTML with its images completed. `link_label` names the link around one that has no description."""
    if not pictures:
        return html
    depth = 0  # in elements that have their own use for a click, or their own choice of files

    def complete(tag: re.Match[str]) -> str:
        nonlocal depth
        if tag[2] != "img":
            depth += -1 if tag[1] else 1
            return tag[0]
        attributes: dict[str, str] = dict(re.findall(_ATTRIBUTE, tag[3]))
        url, link = attributes.get("src", ""), ""
        if not (picture := pictures.get(unescape(url).removeprefix(root).partition("#")[0])):
            return tag[0]
        attributes |= _size(attributes, picture)
        attributes.setdefault("loading", "lazy")
        if picture.copies and "srcset" not in attributes:
            attributes |= _responsive_attributes(picture, root, _pixels(attributes.get("width", "")))
            name = "" if attributes.get("alt") else f' aria-label="{escape(link_label)}"'
            link = "" if depth else f'<a class="original" href="{url}"{name}>'
        image = "<img" + "".join(f' {name}="{value}"' for name, value in attributes.items()) + ">"
        return f"{link}{image}</a>" if link else image

    return re.sub(_TAG, complete, html)


def cover_attributes(picture: Picture, root: str) -> dict[str, str]:
    """Return the attributes that give a page's cover its size and its copies."""
    return _size({}, picture) | (_responsive_attributes(picture, root, 0) if picture.copies else {})


def _responsive_attributes(picture: Picture, root: str, width: int) -> dict[str, str]:
    """Return `srcset` and `sizes` for an image that is shown at most `width` wide, or as wide as the column."""
    shown = min(width or _COLUMN, _COLUMN)
    # A screen with three pixels for one is sent two: few eyes see more, and it would weigh twice as much.
    sizes = f"(min-resolution: 2.5dppx) min(58vw, {shown * 2 // 3}px), min(92vw, {shown}px)"
    return {"srcset": ", ".join(f"{root}{copy} {each}w" for each, copy in picture.copies.items()), "sizes": sizes}


def _size(attributes: dict[str, str], picture: Picture) -> dict[str, str]:
    """Return the attributes that reserve an image's space, keeping to any side that its author gave."""
    stated = {side: _pixels(attributes[side]) for side in ("width", "height") if side in attributes}
    style = attributes.get("style", "")
    if len(stated) == 2:
        return {}
    if not all(stated.values()):  # such as 50%
        return {"style": f"aspect-ratio:auto {picture.width}/{picture.height};{style}"}
    scale = stated.get("width", 0) / picture.width or stated.get("height", 0) / picture.height or 1
    size = {"width": str(max(round(picture.width * scale), 1)), "height": str(max(round(picture.height * scale), 1))}
    follows_height = not stated and re.search(r"(?<!line-)height\s*:", style)
    return size | {"style": f"width:auto;{style}"} if follows_height else size


def _pixels(value: str) -> int:
    number = re.fullmatch(r"\s*([0-9]{1,6})(?:\.[0-9]*)?(?:px)?\s*", value)
    return int(number[1]) if number else 0
