"""Tabs in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.site.browsing import hosted, web_tool
from tests.support.vault import Vault

TABS = '=== "Linux"\n    apt\n\n=== "Windows"\n    ## Deep\n    winget\n\nbetween\n\n'


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    notes = {"index.md": "# Home\n\n[link](#deep)\n\n" + TABS * 2, "other.md": "nothing"}
    vault = Vault(tmp_path_factory.mktemp("tabs")).write(notes).configure('[content]\ndialect = "mkdocs"')
    vault.build()
    with hosted(vault.site) as address:
        yield address


def shown(page):
    return [
        text for text in ("apt", "winget") for each in page.get_by_text(text, exact=True).all() if each.is_visible()
    ]


def test_tabs_follow_the_keyboard_and_links_and_are_all_printed(url, visit):
    page = visit(url).open()
    page.get_by_role("tab", name="Linux").first.press("ArrowRight")
    assert shown(page) == ["winget", "winget"]
    page.keyboard.press("Home")
    assert shown(page) == ["apt", "apt"]
    page.get_by_role("link", name="link", exact=True).click()
    expect(page.get_by_text("winget").first).to_be_visible()

    page.add_script_tag(path=web_tool("node_modules/axe-core/axe.min.js"))
    assert page.evaluate("axe.run('article')")["violations"] == []
    page.emulate_media(media="print")
    assert len(shown(page)) == 4


def test_a_search_hit_opens_its_tab(url, visit):
    reader = visit(url)
    reader.open("other/")
    reader.search("winget")
    reader.page.keyboard.press("Enter")
    expect(reader.page.get_by_role("tab", name="Windows").first).to_have_attribute("aria-selected", "true")


def test_without_scripts_every_tab_is_shown(url, visit):
    assert len(shown(visit(url, java_script_enabled=False).open())) == 4
