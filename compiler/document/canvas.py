"""Renders a canvas's outline as HTML that also says where each card and edge lies.

It reads as nested lists until templates/assets/canvas.js turns it into a board.
"""

from collections.abc import Callable
from html import escape
from math import dist

from compiler.document.tree import Token
from compiler.source.canvas import Canvas, Card, Edge

_Point = tuple[float, float]

_MARGIN = 50  # around the cards, for their labels and for edges that swing out
_ARROW = 16
_OUTWARD = {"top": (0, -1), "right": (1, 0), "bottom": (0, 1), "left": (-1, 0)}


def canvas_html(tokens: list[Token], render: Callable[[list[Token]], str]) -> str:
    """Return the HTML of an outline. `render` gets each card alone, so that its raw HTML is sanitized alone."""
    canvas: Canvas = tokens[0].meta["canvas"]
    left, top = min(card.x for card in canvas.cards) - _MARGIN, min(card.y for card in canvas.cards) - _MARGIN
    width = max(card.x + card.width for card in canvas.cards) + _MARGIN - left
    height = max(card.y + card.height for card in canvas.cards) + _MARGIN - top
    edges = [_edge(edge, canvas.cards, (left, top)) for edge in canvas.edges]
    lines, labels = "".join(line for line, _ in edges), "".join(label for _, label in edges)
    return (
        f'<div class="canvas" style="--width:{width};--height:{height}"><div class="canvas-plane">\n'
        f"{_outline(tokens, canvas.cards, (left, top), render)}"
        f'<div class="canvas-edges" aria-hidden="true" hidden><svg>{lines}</svg>{labels}</div></div></div>\n'
    )


def _outline(tokens: list[Token], cards: list[Card], origin: _Point, render: Callable[[list[Token]], str]) -> str:
    parts: list[str] = []
    content: list[Token] = []
    depth = 0  # within the content
    opening = closing = ""
    for token in tokens:
        is_outline = token.nesting < 0 or not token.meta.keys().isdisjoint(("outline", "card", "edge"))
        if depth or not is_outline:
            content.append(token)
            depth += token.nesting
            continue
        parts.append(opening + render(content) + closing if content or opening else "")
        content, opening, closing = [], "", ""
        if token.nesting < 0:
            parts.append(f"</{token.tag}>\n")
        else:
            parts.append('<li class="canvas-edge">' if "edge" in token.meta else f"<{token.tag}>")
        if (number := token.meta.get("card")) is not None:
            # A browser lets no stray `li` in a `section` close the item around it.
            opening, closing = f"<div{_card_attributes(cards[number], number, origin)}><section>", "</section></div>"
    return "".join(parts)


def _card_attributes(card: Card, number: int, origin: _Point) -> str:
    box = f"--x:{card.x - origin[0]};--y:{card.y - origin[1]};--w:{card.width};--h:{card.height};--z:{number}"
    return f' class="canvas-card canvas-{card.kind}" style="{box};{_color(card.color)}"'


def _color(color: str) -> str:
    return f"--color:var(--canvas-{color})" if color.isdigit() else color and f"--color:{color}"


def _edge(edge: Edge, cards: list[Card], origin: _Point) -> tuple[str, str]:
    """Return an edge's curve, which leaves the middle of each side at a right angle, and its label."""
    first, last = cards[edge.start], cards[edge.end]
    start, out = _joint(first, edge.start_side or _facing(first, last), origin)
    end, back = _joint(last, edge.end_side or _facing(last, first), origin)
    reach = min(max(dist(start, end) / 2, 40), 150)
    tail, head = _moved(start, out, _ARROW * edge.has_start_arrow), _moved(end, back, _ARROW * edge.has_end_arrow)
    curve = [tail, _moved(start, out, reach), _moved(end, back, reach), head]
    shapes = f'<path d="M{_points(curve[:1])}C{_points(curve[1:])}"/>'
    shapes += _arrow(start, out) * edge.has_start_arrow + _arrow(end, back) * edge.has_end_arrow
    x, y = ((a + 3 * b + 3 * c + d) / 8 for a, b, c, d in zip(*curve, strict=True))  # halfway along the curve
    label = f'<span dir="auto" style="--x:{x:.0f};--y:{y:.0f}">{escape(edge.content)}</span>' if edge.content else ""
    return f'<g style="{_color(edge.color)}">{shapes}</g>', label


def _facing(card: Card, other: Card) -> str:
    gaps = {
        "right": other.x - card.x - card.width,
        "left": card.x - other.x - other.width,
        "bottom": other.y - card.y - card.height,
        "top": card.y - other.y - other.height,
    }
    return max(gaps, key=gaps.__getitem__)


def _joint(card: Card, side: str, origin: _Point) -> tuple[_Point, _Point]:
    """Return the middle of a card's side, and the direction that leads away from it."""
    dx, dy = _OUTWARD[side]
    return (card.x - origin[0] + card.width * (1 + dx) / 2, card.y - origin[1] + card.height * (1 + dy) / 2), (dx, dy)


def _moved(point: _Point, direction: _Point, distance: float) -> _Point:
    return point[0] + direction[0] * distance, point[1] + direction[1] * distance


def _arrow(tip: _Point, outward: _Point) -> str:
    base, across = _moved(tip, outward, _ARROW), (outward[1], outward[0])
    corners = [tip, _moved(base, across, _ARROW / 2), _moved(base, across, -_ARROW / 2)]
    return f'<polygon points="{_points(corners)}"/>'


def _points(points: list[_Point]) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
