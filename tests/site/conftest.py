import os

import pytest

from tests.site.browsing import Reader, chromium


@pytest.fixture(scope="module")
def browser():
    """For a module only: Playwright runs an event loop and a thread, which other tests must not find."""
    if "WIKIC_WEB_TOOLS" not in os.environ:
        pytest.skip("WIKIC_WEB_TOOLS is not set; see .ci/setup/browser.sh")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """A function from a site's URL to a reader. An error in any reader's console fails the test."""
    readers = []

    def new_reader(url, **options):
        readers.append(Reader(browser, url, **options))
        return readers[-1]

    yield new_reader
    for reader in readers:
        reader.context.close()
    assert [error for reader in readers for error in reader.errors] == []
