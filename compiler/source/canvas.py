"""Reads a JSON Canvas file, and writes it as the text of a note.

That text has each card's Markdown as it was typed, so whatever looks for private text in a note works on a canvas too.
Its first line says where the cards stand, and a line with `CARD_MARK` starts each of them.
compiler/markdown/canvas.py parses that text.
"""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from compiler.patterns import deferred
from compiler.problems import Problem
from compiler.source.formats import CANVAS_START, CARD_MARK, ConversionError, Converted

MAX_CARDS = 2_000
MAX_EDGES = 5_000
MAX_COORDINATE = 1_000_000

Side = Literal["top", "right", "bottom", "left", ""]

_SIDES = ("top", "right", "bottom", "left")
_CONTENT_KEYS = {"text": "text", "file": "file", "link": "url", "group": "label"}
_COLOR = deferred(r"[1-6]|#(?:[0-9a-fA-F]{3}){1,2}")
_ID = deferred(r'"id"\s*:\s*"([^"\\]*)"')
_NOT_TEXT = deferred(rf"[\0{CARD_MARK}\ud800-\udfff]")


class Card(Struct, array_like=True):
    """One node of a canvas. Its `content` is Markdown, a file's path, a URL or a group's label."""

    kind: Literal["text", "file", "link", "group"]
    line: int
    x: int
    y: int
    width: int
    height: int
    color: str
    content: str = ""


class Edge(Struct, array_like=True):
    """A line between two cards, which it names by their places in the list."""

    line: int
    start: int
    end: int
    start_side: Side
    end_side: Side
    has_start_arrow: bool
    has_end_arrow: bool
    color: str
    content: str = ""  # its label


class Canvas(Struct, array_like=True):
    """The cards in the order in which they are painted, the edges, and what was wrong with the file."""

    problems: list[Problem] = []
    cards: list[Card] = []
    edges: list[Edge] = []


class _CanvasFormat:
    suffixes = (".canvas",)

    def convert(self, data: bytes) -> Converted:
        import json  # a wiki without canvases has no need of it

        try:
            source = data.decode("utf-8-sig")
            document = json.loads(source if source.strip() else "{}", strict=False)
        except (ValueError, RecursionError) as error:
            message = "this canvas is not valid JSON, so it is shown as empty"
            return Converted(_as_text(Canvas([Problem("bad-canvas", message, getattr(error, "lineno", 1))])))
        return Converted(_as_text(_Reader(source).read(document)), _front_matter(document))


CANVAS = _CanvasFormat()


def from_text(text: str) -> Canvas:
    """Return the canvas that `CANVAS.convert` wrote as this text."""
    head, *parts = text.removeprefix(CANVAS_START).split(f"\n{CARD_MARK}")
    canvas = msgspec.json.decode(head, type=Canvas)
    owners: list[Card | Edge] = [*canvas.cards, *canvas.edges]
    for owner, part in zip(owners, parts, strict=True):
        owner.content = part.removeprefix("\n")
    return canvas


def lines_in_file(text: str) -> list[int]:
    """Return, for each line of the text that `CANVAS.convert` wrote, the line of its card or edge in the file."""
    canvas = from_text(text)
    owners: list[Card | Edge] = [*canvas.cards, *canvas.edges]
    return [1, *(owner.line for owner in owners for _ in range(owner.content.count("\n") + 2))]


def _as_text(canvas: Canvas) -> str:
    owners: list[Card | Edge] = [*canvas.cards, *canvas.edges]
    contents = "".join(f"\n{CARD_MARK}\n{owner.content}" for owner in owners)
    for owner in owners:
        owner.content = ""
    return CANVAS_START + msgspec.json.encode(canvas).decode() + contents


def _front_matter(document: object) -> dict[str, object] | None:
    """Return the front matter that the Advanced Canvas plugin stores, which may say that the canvas is private."""
    match document:
        case {"metadata": {"frontmatter": dict(front_matter)}}:
            return front_matter
    return None


class _Reader:
    def __init__(self, source: str) -> None:
        self._canvas = Canvas()
        self._places: dict[str, int] = {}
        self._lines = {id: number for number, line in enumerate(source.split("\n"), 1) for id in _ID.findall(line)}

    def read(self, document: object) -> Canvas:
        for node in self._entries(document, "nodes", MAX_CARDS):
            self._add_card(node)
        for edge in self._entries(document, "edges", MAX_EDGES):
            self._add_edge(edge)
        self._canvas.problems = list(dict.fromkeys(self._canvas.problems))
        return self._canvas

    def _entries(self, document: object, key: str, limit: int) -> Iterator[dict[str, Any]]:
        entries = (document.get(key) or []) if isinstance(document, dict) else None
        if not isinstance(entries, list):
            self._warn({}, f"its `{key}` are not a list, so they are left out")
            return
        if len(entries) > limit:
            raise ConversionError(f"it has more than {limit:,} {key}; split it")
        for entry in entries:
            yield entry if isinstance(entry, dict) else {}

    def _add_card(self, node: dict[str, Any]) -> None:
        kind: Any = _text(node, "type")
        box = [node.get(key) for key in ("x", "y", "width", "height")]
        numbers = [round(each) for each in box if isinstance(each, int | float) and abs(each) <= MAX_COORDINATE]
        if kind not in _CONTENT_KEYS:
            self._warn(node, "a card is left out, because it is not a text, a file, a link or a group")
        elif len(numbers) < len(box):
            self._warn(node, f"a card is left out, because its place or size is no number within {MAX_COORDINATE:,}")
        else:
            x, y, width, height = numbers
            content = _text(node, _CONTENT_KEYS[kind]) + (_text(node, "subpath") if kind == "file" else "")
            card = Card(kind, self._line(node), x, y, max(width, 1), max(height, 1), _color(node), content)
            if name := _text(node, "id"):
                self._places[name] = len(self._canvas.cards)
            self._canvas.cards.append(card)
            if kind == "group" and node.get("background"):
                self._warn(node, "a group's background image is not shown")

    def _add_edge(self, edge: dict[str, Any]) -> None:
        start, end = (self._places.get(_text(edge, key)) for key in ("fromNode", "toNode"))
        if start is None or end is None:
            self._warn(edge, "an edge is left out, because it does not join two cards")
            return
        sides: Any = [edge[key] if edge.get(key) in _SIDES else "" for key in ("fromSide", "toSide")]
        arrows = edge.get("fromEnd") == "arrow", edge.get("toEnd") != "none"
        label = _text(edge, "label")
        self._canvas.edges.append(Edge(self._line(edge), start, end, sides[0], sides[1], *arrows, _color(edge), label))

    def _line(self, entry: dict[str, Any]) -> int:
        return self._lines.get(_text(entry, "id"), 1)

    def _warn(self, entry: dict[str, Any], message: str) -> None:
        self._canvas.problems.append(Problem("bad-canvas", message, self._line(entry)))


def _text(entry: dict[str, Any], key: str) -> str:
    value = entry.get(key)
    return _NOT_TEXT.sub("\ufffd", str(value)) if isinstance(value, str | int | float) else ""


def _color(entry: dict[str, Any]) -> str:
    return color if _COLOR.fullmatch(color := _text(entry, "color")) else ""
