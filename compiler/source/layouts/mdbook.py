"""Reads how mdBook arranges a book: by `SUMMARY.md`, with an `.html` file for each chapter."""

import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar
from urllib.parse import urljoin, urlsplit

from compiler.source.layouts.layout import Conventions, Layout, Redirect
from compiler.source.layouts.values import table_at, text_at
from compiler.source.tools.mdbook import BookRules
from compiler.source.tools.sites import Site


class BookConventions(Conventions, frozen=True, kw_only=True):
    """A chapter's address is its path, with `.html` for its suffix."""

    links_by_url: ClassVar[bool] = True

    inner: str

    def address(self, path: str, fields: Mapping[str, str]) -> str | None:
        if not path.startswith(self.inner):
            return None
        folder, name = posixpath.split(posixpath.splitext(path.removeprefix(self.inner))[0])
        return posixpath.join(folder, "index.html" if name.lower() == "readme" else f"{name}.html")


def identity(site: Site) -> dict[str, str]:
    """Return what the settings say of the site, by the keys of [site]."""
    named = {key: text_at(site.settings, "book", key) for key in ("title", "description", "language")}
    return named | {"url": text_at(site.settings, "output", "html", "site-url")}


def layout(sites: list[Site], content: Path) -> Layout:
    """Return how the book is arranged."""
    site = sites[0]
    assert isinstance(site.rules, BookRules)
    base_path = urlsplit(identity(site)["url"]).path.rstrip("/") + "/"
    return Layout(
        conventions=BookConventions(base_path=base_path, inner=site.inner),
        is_ordered=True,
        contents=site.rules.summary,
        nav_origin=f"{site.inner}SUMMARY.md",
        starts_with_first_page=True,
        redirects={
            old: Redirect(urljoin(f"/{old.lstrip('/')}", str(new)), site.label)
            for old, new in table_at(site.settings, "output", "html", "redirect").items()
            if "#" not in old  # only a script could tell one part of a page from another
        },
    )
