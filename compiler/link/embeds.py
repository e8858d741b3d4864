"""Expands a page with the results of its queries, the notes that it embeds, and what those embed."""

from collections.abc import Callable

from msgspec import Raw, Struct

from compiler.document.holes import Hole, pieces
from compiler.document.page import Body, pack
from compiler.link.resolver import Target
from compiler.problems import OverLimit, Problem

MAX_EMBEDS = 2_000
MAX_EMBED_DEPTH = 30
MAX_EMBEDDED_BYTES = 10_000_000

_BYTES_PER_TARGET = 30  # even a short part brings all of its page's targets along

Part = tuple[str, str]  # a page's path, and the id of a section or block of it, or nothing for all of it


class ExpandedPage(Struct, array_like=True, omit_defaults=True):
    """All that filling the holes of a page, of an embedded part of one, or of a query's result reads."""

    path: str
    anchor: str
    body: Body
    targets: list[Target]
    embeds: dict[int, "ExpandedPage"]  # by reference; an embed of a note that is missing here is shown as a link
    packed_tokens: Raw = pack([])  # of a result, which has no note to parse again

    def features(self) -> set[str]:
        """Return the features that the page or any of its embeds uses, such as math or diagrams."""
        return set(self.body.features).union(*(embed.features() for embed in self.embeds.values()))

    def size(self) -> int:
        """Return about how many bytes the page and its embeds add to a page that embeds it."""
        own = len(self.body.packed_html) + _BYTES_PER_TARGET * len(self.targets)
        return own + sum(embed.size() for embed in self.embeds.values())


class Expansion(Struct):
    """An expanded page, and what had to be shown as a link instead."""

    page: ExpandedPage
    loops: dict[int, list[Part]]  # by the page's own reference that leads into each
    over_limit: Problem | None = None


FindResult = Callable[[str, Target], ExpandedPage | None]  # takes a page's path and one of its queries


def expand(
    path: str, body: Callable[[Part], Body], targets: Callable[[str], list[Target]], result: FindResult
) -> Expansion:
    """Expand a page's embeds. `body`, `targets` and `result` look up those of any page."""
    expander = _Expander(body, targets, result)
    try:
        return Expansion(expander.expand([(path, "")], None), expander.loops)
    except OverLimit as limit:
        return Expansion(expander.with_results((path, "")), {}, limit.problem)


class _Expander:
    def __init__(
        self, body: Callable[[Part], Body], targets: Callable[[str], list[Target]], result: FindResult
    ) -> None:
        self._body, self._targets, self._result = body, targets, result
        self._embeds = self._bytes = 0
        self.loops: dict[int, list[Part]] = {}

    def with_results(self, part: Part) -> ExpandedPage:
        """Return a part with the results of its queries, and no note embedded."""
        path, anchor = part
        page = ExpandedPage(path, anchor, self._body(part), self._targets(path), {})
        if any(target.kind == "query" for target in page.targets):
            for _, kind, number in pieces(page.body.html):
                is_query = kind == Hole.EMBED and page.targets[number].kind == "query"
                if is_query and (result := self._result(path, page.targets[number])):
                    page.embeds[number] = result
        return page

    def expand(self, trail: list[Part], entry: int | None) -> ExpandedPage:
        """Expand the last part of the trail. `entry` is the outermost page's reference that led to it."""
        page = self.with_results(trail[-1])
        if entry is not None:
            self._count(page.size(), len(trail))
        if not any(target.shows_note for target in page.targets):
            return page
        for _, kind, number in pieces(page.body.html):
            if kind == Hole.EMBED and (target := page.targets[number]).shows_note:
                part, first = (target.path, target.anchor), number if entry is None else entry
                if part in trail:
                    self.loops.setdefault(first, [*trail, part])
                    self._count(0, 0)
                else:
                    page.embeds[number] = self.expand([*trail, part], first)
        return page

    def _count(self, size: int, depth: int) -> None:
        self._embeds += 1
        self._bytes += size
        if depth > MAX_EMBED_DEPTH + 1:
            raise OverLimit(f"its embeds nest deeper than {MAX_EMBED_DEPTH} levels, so they are shown as links")
        if self._embeds > MAX_EMBEDS or self._bytes > MAX_EMBEDDED_BYTES:
            limit = f"{MAX_EMBEDS:,} notes or {MAX_EMBEDDED_BYTES // 1_000_000} MB"
            raise OverLimit(f"its embeds expand to more than {limit}, so they are shown as links")
