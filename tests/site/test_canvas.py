"""A canvas in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.canvas.boards import PLAN
from tests.site.browsing import hosted, web_tool
from tests.support.vault import Vault


@pytest.fixture(scope="module")
def url(browser, tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("boards")).write(PLAN)
    vault.build()
    with hosted(vault.site) as address:
        yield address


def test_a_canvas_is_panned_and_zoomed_and_axe_finds_nothing(url, visit):
    reader = visit(url, color_scheme="dark", has_touch=True)
    page = reader.open("plan-canvas/")
    view, card = page.locator(".canvas-board > .canvas-view"), page.locator(".canvas-text").first
    expect(view).to_be_visible()
    expect(card).to_have_css("border-top-color", "rgb(251, 70, 76)")
    expect(page.locator(".canvas-card > section[tabindex]").first).to_contain_text("Reap")
    fitted, frame = card.bounding_box(), view.bounding_box()
    x, y = frame["x"] + 20, frame["y"] + 20

    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y)
    page.mouse.up()
    page.keyboard.press("ArrowLeft")
    assert card.bounding_box()["x"] == pytest.approx(fitted["x"] + 130, abs=1)
    page.keyboard.press("+")
    assert card.bounding_box()["width"] == pytest.approx(fitted["width"] * 1.3, abs=1)
    page.keyboard.press("0")
    assert card.bounding_box() == fitted

    screen = reader.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 100), ("touchMove", 200)):
        fingers = [{"x": x, "y": y}, {"x": x, "y": y + gap}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert card.bounding_box()["width"] == pytest.approx(fitted["width"] * 2, abs=1)

    page.get_by_role("button", name="Fit the canvas").click()
    page.add_script_tag(path=web_tool("node_modules/axe-core/axe.min.js"))
    found = page.evaluate("axe.run('main', {resultTypes: ['violations']})")["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []

    page.get_by_role("button", name="Show as an outline").click()
    expect(page.locator(".canvas-edges")).to_be_hidden()
    assert page.locator(".canvas-edge").first.bounding_box()["width"] > 100
