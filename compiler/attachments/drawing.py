"""Draws an Excalidraw scene plainly, as an SVG image that holds nothing but what is seen."""

import re
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from math import atan2, cos, degrees, dist, sin
from unicodedata import east_asian_width

from msgspec import Struct
from msgspec.structs import replace

from compiler.attachments.images import strip_data_urls
from compiler.attachments.scene import Element, Scene, read_scene

_Point = tuple[float, float]

_MARGIN = 16
_LINES = ("line", "arrow", "freedraw")
_FRAMES = ("frame", "magicframe")
_MONOSPACE = (3, 8)  # of Excalidraw's numbers for fonts
_DASHES = {"dashed": "8 8", "dotted": "1 6"}
_COLOR = re.compile(r"#[0-9a-fA-F]{3,8}|[a-zA-Z]+|(?:rgb|hsl)a?\([0-9 ,.%/]+\)")
_PHOTO = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_NOT_IN_XML = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Picture(Struct):
    """A drawing as SVG, and how many of its elements are missing from that."""

    svg: bytes
    missing: int


def draw(data: bytes) -> Picture:
    """Return the picture of a drawing's file. Raises `Withheld`."""
    scene = read_scene(data)
    painter = _Painter(scene)
    shapes = "\n".join(map(painter.paint, scene.elements))
    xs, ys = zip(*([corner for each in scene.elements for corner in _corners(each)] or [(0, 0)]), strict=True)
    left, top = min(xs) - _MARGIN, min(ys) - _MARGIN
    width, height = max(xs) + _MARGIN - left, max(ys) + _MARGIN - top
    size = f'width="{width:.0f}" height="{height:.0f}"'
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}"'
        ' stroke-linecap="round" stroke-linejoin="round" font-family="sans-serif">\n'
        f'<rect x="{left:.0f}" y="{top:.0f}" {size} fill="{painter.paper}"/>\n{shapes}\n</svg>\n'
    )
    return Picture(_NOT_IN_XML.sub("", svg).encode(), scene.damaged + painter.missing)


class _Painter:
    def __init__(self, scene: Scene) -> None:
        self.missing = 0
        # Dark ink on no background could not be read on a dark page.
        self.paper = "#ffffff" if _color(scene.background) == "none" else _color(scene.background)
        self._images, self._formulas = dict(scene.images), scene.formulas
        self._image_ids: dict[str, int] = {}
        self._arrows = {each.id for each in scene.elements if each.type == "arrow"}

    def paint(self, element: Element) -> str:
        shape = self._shape(element)
        turn = f' transform="rotate({degrees(element.angle):.1f} {_path([_centre(element)])})"' if element.angle else ""
        opacity = f' opacity="{element.opacity / 100:.2f}"' if element.opacity < 100 else ""
        return f"<g{turn}{opacity}>{shape}</g>" if turn or opacity else shape

    def _shape(self, element: Element) -> str:
        x, y, width, height = element.x, element.y, element.width, element.height
        if element.type == "rectangle":
            radius = min(abs(width) / 4, abs(height) / 4, 32) * element.is_round
            return f'<rect {_box(element)} rx="{radius:.1f}"{_style(element)}/>'
        if element.type == "ellipse":
            return f'<rect {_box(element)} rx="{abs(width) / 2:.1f}" ry="{abs(height) / 2:.1f}"{_style(element)}/>'
        if element.type == "diamond":
            corners = [(x + width * dx, y + height * dy) for dx, dy in ((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5))]
            return f'<path d="M{_path(corners)}Z"{_style(element)}/>'
        if element.type in _LINES:
            return _line(element) if element.points else ""
        if element.type == "text":
            is_on_arrow = element.container_id in self._arrows
            background = f'<rect {_box(element)} fill="{self.paper}"/>' if is_on_arrow else ""
            return background + _text(element)
        if element.type in _FRAMES:
            name = f'<text x="{x:.1f}" y="{y - 4:.1f}" font-size="14" fill="#777">{escape(element.name or "")}</text>'
            return f'<rect {_box(element)} rx="8" fill="none" stroke="#bbb"/>{name}'
        if image := self._image(element):
            return image
        self.missing += 1
        if tex := self._formulas.get(element.file_id or ""):
            return _text(replace(element, text=tex.strip(), stroke_color="#777"))
        return f'<rect {_box(element)} fill="#8882" stroke="#888" stroke-dasharray="4 4"/>'

    def _image(self, element: Element) -> str:
        """Return an image that the scene itself holds. One that is cropped is left out, as its file shows more."""
        name, definition = element.file_id or "", ""
        if element.type != "image" or element.crop:
            return ""
        if _PHOTO.fullmatch(url := self._images.pop(name, "")):
            number = self._image_ids[name] = len(self._image_ids)
            image = f'<image width="1" height="1" preserveAspectRatio="none" href="{strip_data_urls(url)}"/>'
            definition = f'<symbol id="i{number}" viewBox="0 0 1 1" preserveAspectRatio="none">{image}</symbol>'
        return f'{definition}<use href="#i{self._image_ids[name]}" {_box(element)}/>' if name in self._image_ids else ""


def _color(color: str) -> str:
    return color if _COLOR.fullmatch(color) and color != "transparent" else "none"


def _box(element: Element) -> str:
    x, y = element.x + min(element.width, 0), element.y + min(element.height, 0)
    return f'x="{x:.1f}" y="{y:.1f}" width="{abs(element.width):.1f}" height="{abs(element.height):.1f}"'


def _style(element: Element, *, is_closed: bool = True) -> str:
    fill = _color(element.background_color) if is_closed else "none"
    hatching = ' fill-opacity="0.35"' if fill != "none" and element.fill_style != "solid" else ""
    dashes = f' stroke-dasharray="{_DASHES[element.stroke_style]}"' if element.stroke_style in _DASHES else ""
    return f' fill="{fill}"{hatching}{_stroke(element)}{dashes}'


def _stroke(element: Element) -> str:
    width = element.stroke_width * (3 if element.type == "freedraw" else 1)
    return f' stroke="{_color(element.stroke_color)}" stroke-width="{width:g}"'


def _points(element: Element) -> list[_Point]:
    return [(element.x + point[0], element.y + point[1]) for point in element.points]


def _path(points: list[_Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _line(element: Element) -> str:
    points = _points(element)
    is_curved = element.is_round and element.type != "freedraw" and len(points) > 2
    rest = f"C{_path(list(_curve(points)))}" if is_curved else f"L{_path(points[1:] or points)}"
    is_closed = element.type != "arrow" and dist(points[0], points[-1]) <= 8
    line = f'<path d="M{_path(points[:1])}{rest}"{_style(element, is_closed=is_closed)}/>'
    if element.type != "arrow" or len(points) < 2:
        return line
    ends = ((element.start_arrowhead, points[0], points[1]), (element.end_arrowhead, points[-1], points[-2]))
    return line + "".join(_arrowhead(element, kind, tip, before) for kind, tip, before in ends if kind)


def _curve(points: list[_Point]) -> Iterator[_Point]:
    """Yield the Bézier points of a Catmull-Rom spline through the points."""
    padded = [points[0], *points, points[-1]]
    slopes = [((b[0] - a[0]) / 6, (b[1] - a[1]) / 6) for a, b in zip(padded, padded[2:], strict=False)]
    for (start, out), (end, into) in pairwise(zip(points, slopes, strict=True)):
        yield from ((start[0] + out[0], start[1] + out[1]), (end[0] - into[0], end[1] - into[1]), end)


def _arrowhead(element: Element, kind: str, tip: _Point, before: _Point) -> str:
    is_filled = kind in ("triangle", "dot", "circle", "diamond")
    style = f' fill="{_color(element.stroke_color) if is_filled else "none"}"{_stroke(element)}'
    if kind.startswith(("dot", "circle")):
        return f'<circle cx="{tip[0]:.1f}" cy="{tip[1]:.1f}" r="6"{style}/>'
    angle, length = atan2(before[1] - tip[1], before[0] - tip[0]), min(dist(tip, before) / 2, 20)
    spread = 1.57 if kind == "bar" else 0.4
    left, right = (
        (tip[0] + length * cos(each), tip[1] + length * sin(each)) for each in (angle - spread, angle + spread)
    )
    closing = "Z" if kind.startswith(("triangle", "diamond")) else ""
    return f'<path d="M{_path([left, tip, right])}{closing}"{style}/>'


def _text(element: Element) -> str:
    lines = element.text.split("\n")
    anchor, share = {"center": ("middle", 0.5), "right": ("end", 1)}.get(element.text_align, ("start", 0))
    x, step = element.x + element.width * share, (element.height or 1.25 * element.font_size * len(lines)) / len(lines)
    font = ' font-family="monospace"' if element.font_family in _MONOSPACE else ""
    # Excalidraw's fonts are not at hand, so the text is made smaller where it would outgrow its box.
    widest = max(sum(1 if east_asian_width(each) in ("W", "F") else 0.56 for each in line) for line in lines)
    size = min(element.font_size, element.width / widest) if widest and element.width > 0 else element.font_size
    spans = (
        f'<text x="{x:.1f}" y="{element.y + step * (number + 0.5) + size * 0.35:.1f}">{escape(line)}</text>'
        for number, line in enumerate(lines)
    )
    style = f'font-size="{size:.1f}" text-anchor="{anchor}" fill="{_color(element.stroke_color)}"{font}'
    return f'<g {style} xml:space="preserve">{"".join(spans)}</g>'


def _bounds(element: Element) -> tuple[_Point, _Point]:
    box = [(element.x, element.y), (element.x + element.width, element.y + element.height)]
    xs, ys = zip(*(_points(element) or box), strict=True)
    return (min(xs), min(ys)), (max(xs), max(ys))


def _centre(element: Element) -> _Point:
    (left, top), (right, bottom) = _bounds(element)
    return (left + right) / 2, (top + bottom) / 2


def _corners(element: Element) -> Iterator[_Point]:
    (cx, cy), bounds, angle = _centre(element), _bounds(element), element.angle
    for dx, dy in ((x - cx, y - cy) for x, _ in bounds for _, y in bounds):
        yield cx + dx * cos(angle) - dy * sin(angle), cy + dx * sin(angle) + dy * cos(angle)
