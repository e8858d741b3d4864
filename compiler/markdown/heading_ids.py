"""Say how a dialect makes the ids of headings."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple

from compiler.dialects import Dialect
from compiler.document.anchors import slug


class HeadingIds(NamedTuple):
    """An id is the slug of the heading's text. One that is taken or empty gets the separator and a number."""

    slug: Callable[[str], str]
    separator: str = "-"
    tab_slug: Callable[[str], str] | None = None  # for a tab's title, if that has another
    keeps_spaces: bool = False  # the slug is made of the text with its runs of spaces, as it was typed
    names_terms: bool = False  # each term of a definition list gets an id too


GITHUB_IDS = HeadingIds(lambda text: slug(text) or "section")


@cache
def heading_ids(dialect: Dialect) -> HeadingIds:
    """Return the dialect's own way to make ids, or else GitHub's."""
    ids: HeadingIds = resolve_name(dialect.heading_ids)(dialect) if dialect.heading_ids else GITHUB_IDS
    return ids
