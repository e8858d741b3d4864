"""Tells the repository that a GitHub wiki belongs to from the wiki's own URL."""

from compiler.patterns import deferred

_WIKI_URL = deferred(r"(https?://[^/]+/[^/]+/[^/]+?)(?:\.wiki(?:\.git)?|/wiki)/*")


def repository_of_wiki(url: str) -> str | None:
    """Return the repository's URL if this is its wiki's web or clone URL, and otherwise None."""
    match = _WIKI_URL.fullmatch(url)
    return match[1] if match else None
