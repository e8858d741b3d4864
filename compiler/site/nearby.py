"""Lists the pages for the graph beside a page, in a wiki whose whole graph is too heavy to load for that."""

from msgspec import Struct

from compiler.link.stage import Backlink, Links

_MOST_NEIGHBOURS = 40


class Nearby(Struct, gc=False):
    """The pages that one page links to or is linked from."""

    pages: list[tuple[str, str]]  # the title and the address of the first few
    count: int


def nearby_pages(links: Links, path: str, backlinks: list[Backlink]) -> Nearby:
    """Return the pages that a page links to, and then those of the given backlinks."""
    paths = links.listed_targets(path)
    pages = [(links.catalog.title(other), address) for address, other in list(paths.items())[:_MOST_NEIGHBOURS]]
    others = [(each.title, each.address) for each in backlinks if each.address not in paths]
    return Nearby([*pages, *others][:_MOST_NEIGHBOURS], len(paths) + len(others))
