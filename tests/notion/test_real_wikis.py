"""Real wikis arrive whole. The text to find is taken from the built site, which another lowering made."""

import html
import re

import pytest

from compiler.build import build
from compiler.progress import Progress
from compiler.settings import Options
from tests.notion.workspace import plain
from wikic.config import read_config

_NOT_PROSE = re.compile(r"<math.*?</math>|<svg.*?</svg>", re.DOTALL)


def letters(text):
    return re.sub(r"[\W_]", "", text)


def missing(article, notion_text):
    """The first piece of the article's text that does not follow the ones before it."""
    position = 0
    for piece in re.split(r"<[^>]*>", _NOT_PROSE.sub("<>", article)):
        position = notion_text.find(letters(html.unescape(piece)), position)
        if position < 0:
            return piece
        position += len(letters(html.unescape(piece)))
    return None


@pytest.mark.parametrize(("name", "layout", "most_requests"), [("help-en", "tree", 710), ("kepano", "database", 75)])
def test_all_text_arrives_in_order(publish, notion, vault, corpus, name, layout, most_requests):
    vault.configure(f'[content]\npath = "{corpus(name).as_posix()}"\npublish = "all"', notion.settings(layout))
    report = publish()
    assert len(notion.page_requests) <= most_requests

    def source_path(page):
        marker = next((block.text for block in page.live if block.text.startswith("wikic · ")), "")
        return marker.split(" · ")[-1] or plain(page.fields["Path"])

    pages = {path: page for page in notion.pages() if not (path := source_path(page)).endswith("/")}
    assert len(pages) == report.pages
    addresses = built_addresses(vault)
    for path, page in pages.items():
        assert missing(vault.article(addresses[path]), letters("".join([page.text, *page.texts]))) is None, path
    publish()
    assert not notion.page_requests


def built_addresses(vault):
    config = read_config(vault.root)
    return build(config.settings, Options(), Progress(), lambda wiki: wiki.catalog.addresses())
