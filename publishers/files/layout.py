"""The files that a wiki comes to at a destination."""

from typing import Protocol

from compiler.link.addresses import page_file
from compiler.pipeline import Wiki


class Layout(Protocol):
    files: dict[str, str]  # digests by path
    page_files: dict[str, str]  # by source path, the file that readers link to

    def read(self, path: str) -> bytes: ...

    def redirects(self, pages: dict[str, str]) -> dict[str, bytes]:
        """For each file that a page once had, one that leads to the page with this source path."""


class SiteLayout:
    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki
        self.files = wiki.output.manifest()
        self.page_files = {path: page_file(address) for path, address in wiki.links.addresses().items()}

    def read(self, path: str) -> bytes:
        return self._wiki.output.read(path, self.files[path])

    def redirects(self, pages: dict[str, str]) -> dict[str, bytes]:
        places = self._wiki.links.places
        moved = {old.removesuffix(page_file("")): places[path].address for old, path in pages.items()}
        return self._wiki.site.redirect_files(moved)
