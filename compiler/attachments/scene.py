"""Reads the elements that an Excalidraw drawing shows, from its JSON or from the Obsidian plugin's note around that."""

import json
import re

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from compiler.attachments.lz_string import decompress
from compiler.errors import Withheld

MAX_SCENE_CHARACTERS = 20_000_000
MAX_ELEMENTS = 20_000
MAX_COORDINATE = 10_000_000

_FENCE = re.compile(r"^```(compressed-json|json)[ \t]*\r?\n([^`]*+(?:(?<!\n)`[^`]*+)*+)", re.MULTILINE)
# The plugin lists these above the scene. One with a percent sign may hold a comment.
_FORMULA = re.compile(r"^([0-9a-f]{40}): \$\$([^$%]{1,500})\$\$", re.MULTILINE)


class Element(Struct, rename="camel"):
    """The fields of one shape that bear on how it looks."""

    type: str
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    angle: float = 0
    opacity: float = 100
    stroke_color: str = "#1e1e1e"
    stroke_width: float = 1
    stroke_style: str = "solid"
    background_color: str = "transparent"
    fill_style: str = "solid"
    roundness: object = None
    stroke_sharpness: str = ""  # what older files have in place of `roundness`
    points: list[list[float]] = []
    start_arrowhead: str | None = None
    end_arrowhead: str | None = None
    text: str = ""
    raw_text: str | None = None  # as it was typed in Obsidian
    font_size: float = 20
    font_family: int = 1
    text_align: str = "left"
    container_id: str | None = None
    id: str = ""
    name: str | None = None  # of a frame
    file_id: str | None = None
    crop: object = None

    @property
    def is_round(self) -> bool:
        """Return whether its corners are rounded."""
        return bool(self.roundness) or self.stroke_sharpness == "round"


class Scene(Struct):
    """The visible elements of a drawing in the order in which they are painted, and what they need."""

    elements: list[Element]
    damaged: int  # how many others could not be read
    background: str
    images: dict[str, str]  # `data:` URLs, by `file_id`
    formulas: dict[str, str]  # the TeX of the images that are formulas, by `file_id`


class _Stored(Struct, rename="camel"):
    elements: list[object]
    app_state: dict[str, object] | None = None
    files: dict[str, dict[str, object]] | None = None


def read_scene(data: bytes) -> Scene:
    """Return the scene in a drawing's file. Raises `Withheld`."""
    try:
        text = data.decode("utf-8-sig")
        stored = msgspec.convert(json.loads(_scene_text(text), strict=False), _Stored)
    except (ValueError, RecursionError):
        limit = f"{MAX_SCENE_CHARACTERS // 1_000_000} MB"
        raise Withheld(f"its scene is damaged, or larger than {limit}; export it as SVG or PNG") from None
    kept = [each for each in stored.elements if not (isinstance(each, dict) and each.get("isDeleted"))]
    if len(kept) > MAX_ELEMENTS:
        raise Withheld(f"it has more than {MAX_ELEMENTS:,} elements; export it as SVG or PNG")
    elements = [element for element in map(_element, kept) if element]
    visible = [each for each in elements if each.opacity > 0 and not _is_invisible_text(each)]
    background = str((stored.app_state or {}).get("viewBackgroundColor", "#ffffff"))
    images = {name: str(file.get("dataURL")) for name, file in (stored.files or {}).items()}
    return Scene(visible, len(kept) - len(elements), background, images, dict(_FORMULA.findall(text)))


def _scene_text(text: str) -> str:
    if len(text) > MAX_SCENE_CHARACTERS:
        raise ValueError
    if text.lstrip().startswith("{"):
        return text
    *_, (language, scene) = _FENCE.findall(text)  # the author's own notes, which may have fences too, come first
    return decompress(scene, MAX_SCENE_CHARACTERS) if language == "compressed-json" else str(scene)


def _element(stored: object) -> Element | None:
    try:
        element = msgspec.convert(stored, Element)
    except ValueError:
        return None
    if "![[" in (element.raw_text or ""):  # the plugin has copied a note's text here, and that note may be private
        element = replace(element, type="embeddable", text="")
    numbers = [element.x, element.y, element.width, element.height, element.angle, element.font_size]
    numbers += [element.stroke_width, element.opacity, *(number for point in element.points for number in point)]
    is_sound = all(abs(each) <= MAX_COORDINATE for each in numbers) and all(len(each) > 1 for each in element.points)
    return element if is_sound else None


def _is_invisible_text(element: Element) -> bool:
    return element.type == "text" and element.stroke_color == "transparent"
