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
    """A vault with models and destinations, and all that left it."""

    def __init__(self, vault, models):
        self.vault, self.models = vault, models
        self.tables = [f'[site]\nurl = "{BASE}"', models.summary_table(), models.embedding_table(), WEBSITE]

    def publish(self, files, content='publish = "all"', **options):
        return self.vault.write(files).configure(*self.tables, f"[content]\n{content}").publish(**options)

    def leaks(self, marker="secret"):
        """The requests and the files, by name or by content, that have the marker in any letter case."""
        sent = {f"request {n}": str(request.json).encode() for n, request in enumerate(self.models.requests)}
        for folder in (self.vault.site, self.vault.public):
            assert files_in(folder), f"nothing was published to {folder}"
            sent |= {str(file.relative_to(folder.parent)): _unpacked(file) for file in folder.rglob("*")}
        return [name for name, data in sent.items() if marker.encode() in (name.encode() + data).lower()]


def _unpacked(file):
    data = file.read_bytes() if file.is_file() else b""
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


@pytest.fixture
def watched(vault, models):
    return Watched(vault, models)
