"""The pages that every site has one of."""

from compiler.link.addresses import RESERVED, page_file
from compiler.link.catalog import Card
from compiler.site.look import Look
from compiler.site.output import Files

RECENT = f"{RESERVED}recent/"
GRAPH = f"{RESERVED}graph/"


def render_recent(look: Look, latest: list[Card]) -> Files:
    days: dict[str, list[Card]] = {}
    for card in latest:
        days.setdefault(card.updated[:10], []).append(card)
    return {page_file(RECENT): look.render(RECENT, "Recent changes", days=sorted(days.items(), reverse=True))}


def render_graph(look: Look, _: str) -> Files:
    return {page_file(GRAPH): look.render(GRAPH, "Graph")}


def render_not_found(look: Look, _: str) -> Files:
    """Hosts show it at any depth, so its links start from the site's own path where that is known."""
    return {"404.html": look.render("404.html", "Page not found", root=look.site.base_path if look.site.url else "./")}
