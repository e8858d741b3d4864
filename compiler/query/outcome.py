"""What is stored of a query that has run."""

from msgspec import Struct

from compiler.link.embeds import ExpandedPage
from compiler.query.batches import Order
from compiler.query.facts import Wanted
from compiler.query.parts import Part


class Outcome(Struct, array_like=True, gc=False):
    """What a query shows, which is None if its base is not public, and what its author must be told."""

    result: ExpandedPage | None
    warnings: list[tuple[str, str]] = []  # each with its code
    shown_keys: list[str] = []  # of front matter
    hidden_keys: list[str] = []
    parts: dict[int, Part] = {}  # by the reference in the result that each one fills
    orders: dict[int, Order] = {}  # by long view
    wanted: Wanted | None = None  # unless this is None, the run was incomplete and must be repeated
