"""The files that a wiki comes to at a destination."""

from compiler.engine.hashing import digest_bytes
from compiler.link.addresses import page_file
from compiler.pipeline import Wiki


class Layout:
    name: str
    page_files: dict[str, str]  # by source path, the file that readers link to

    def __init__(self, wiki: Wiki, files: dict[str, str]) -> None:
        self.wiki = wiki
        self.files = files  # digests by path
        self.optional: dict[str, bytes] = {}  # those of the files that give way to anyone else's

    def offer(self, path: str, data: bytes) -> None:
        if path not in self.files:
            self.files[path], self.optional[path] = digest_bytes(data), data

    def read(self, path: str) -> bytes:
        return self.optional[path] if path in self.optional else self.wiki.output.read(path, self.files[path])

    def main_file(self, file: str) -> str:
        """For a second form of a page, the page's own file."""
        return file

    def redirects(self, pages: dict[str, str]) -> dict[str, bytes]:
        """For each file that a page once had, one that leads to the page with this source path."""
        raise NotImplementedError


class SiteLayout(Layout):
    name = "site"

    def __init__(self, wiki: Wiki) -> None:
        super().__init__(wiki, wiki.output.manifest())
        self.page_files = {path: page_file(address) for path, address in wiki.catalog.addresses().items()}

    def main_file(self, file: str) -> str:
        return f"{file.removesuffix('.md')}.html" if file.endswith(".md") else file

    def redirects(self, pages: dict[str, str]) -> dict[str, bytes]:
        places = self.wiki.catalog.places
        moved = {old.removesuffix(page_file("")): places[path].address for old, path in pages.items()}
        return self.wiki.site.redirect_files(moved)


class PagesLayout(SiteLayout):
    """The site on a git branch, which GitHub Pages would otherwise run through Jekyll."""

    def __init__(self, wiki: Wiki) -> None:
        super().__init__(wiki)
        self.offer(".nojekyll", b"\n")
