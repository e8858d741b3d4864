import gzip

import pytest

from tests.dialect.reading import BASE, article
from tests.support.vault import WEBSITE, files_in


@pytest.fixture
def show(vault):
    """Builds a page from its text, among other files, and gives its own content."""

    def build(text, others=None):
        vault.write({"page.md": text, **(others or {})})
        vault.report = vault.build()
        return article(vault, "page")

    return build


class Watched:
    """A vault with models and with a destination of each format, and all that left it."""

    def __init__(self, vault, models):
        self.vault, self.models = vault, models
        self.copies = vault.root.parent / "copies"

    def publish(self, files, content="", **options):
        self.vault.write(files).configure(
            f'[site]\nurl = "{BASE}"',
            f"[content]\n{content if 'publish =' in content else content + chr(10) + 'publish = ' + repr('all')}",
            self.models.summary_table(),
            self.models.embedding_table(),
            WEBSITE,
            '[destinations.copies]\ntype = "website"\nurl = "../copies"\nformat = "markdown"',
        )
        return self.vault.publish(**options)

    def leaks(self, marker="secret"):
        """Where the marker is, in any letter case."""
        sent = {f"request {n}": str(request.json).encode() for n, request in enumerate(self.models.requests)}
        for folder in (self.vault.site, self.vault.public, self.copies):
            assert files_in(folder), f"nothing was published to {folder}"
            sent |= {str(file.relative_to(folder.parent)): _unpacked(file) for file in folder.rglob("*")}
        own_code = {name for name in sent if "/-/assets/" in name}
        return [n for n, data in sent.items() if marker.encode() in (n.encode() + data).lower() and n not in own_code]


def _unpacked(file):
    data = file.read_bytes() if file.is_file() else b""
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


@pytest.fixture
def watched(vault, models):
    return Watched(vault, models)
