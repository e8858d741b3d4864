"""Getting around the site in Chromium, on a phone, in other scripts and in the dark."""

import pytest
from playwright.sync_api import expect

from tests.site.awkward import NOTES
from tests.site.browsing import hosted, serious_violations
from tests.support.vault import Vault

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
WIDE = f"{'unbroken' * 8}/wide/"
# Notes where the graph paints each name.
NAMES = """{
  const { fillText } = CanvasRenderingContext2D.prototype;
  window.names = {};
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    const box = this.canvas.getBoundingClientRect();
    names[text] = [box.x + x + this.measureText(text).width / 2 - 2, box.y + y + 8];
    fillText.call(this, text, x, y);
  };
}"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("awkward")).write(NOTES)
    vault.configure('[site.footer_links]\nSource = "https://example.org/"')
    vault.write({"../templates/site.css": ":root { --accent: light-dark(#a03e1c, #f2a184); }"}).build()
    with hosted(vault.site) as address:
        yield address


def left_of(locator):
    return locator.bounding_box()["x"]


def test_links_show_and_lead_to_the_very_place(url, visit):
    page = visit(url).open()
    preview = page.get_by_role("tooltip")
    page.get_by_role("link", name="item").hover()
    expect(preview.locator("ol[start='25'] > li").first).to_have_text("Item 25")
    page.get_by_role("link", name="folded").hover()
    expect(preview.get_by_text("Within the fold.")).to_be_in_viewport()
    page.get_by_role("link", name="section", exact=True).hover()
    expect(preview).to_have_text("Below On this page.", use_inner_text=True)

    page.goto(f"{url}target/")
    page.get_by_label("Backlinks").get_by_role("link", name="Long").click()
    expect(page.locator("article").get_by_role("link", name="Target")).to_be_in_viewport()

    marked = page.locator(".page-contents [aria-current]")
    for entry in ("Embedded heading", "Last but one", "Last"):
        page.locator(".page-contents").get_by_text(entry, exact=True).click()
        expect(marked).to_have_text(entry)
    page.locator("#section-2").evaluate("heading => heading.scrollIntoView()")
    expect(marked).to_have_text("Section 2")
    expect(marked).to_be_in_viewport()

    before = page.evaluate("scrollY")
    page.locator(".skip-link").focus()
    for _ in range(3):
        page.keyboard.press("Tab")
    assert page.evaluate("scrollY") == before


def test_the_tree_keeps_its_place_recovers_and_is_fresh(url, visit):
    reader = visit(url, viewport={"width": 1400, "height": 600})
    page = reader.page
    page.route("**/tree/top.json", lambda route: route.abort(), times=1)
    tree = reader.open("one/second-level/third/").locator(".tree")
    levels = [left_of(tree.get_by_text(name, exact=True)) for name in ("One", "Second level", "Third")]
    assert levels[0] + 10 < levels[1] < levels[2] - 10

    page.route("**/tree/*.json", lambda route: route.abort(), times=1)
    tree.get_by_text("Many").click()
    entry = tree.get_by_text("Page 30")
    entry.evaluate("entry => entry.scrollIntoView({block: 'end'})")
    before = entry.bounding_box()
    page.mouse.click(before["x"] + 5, before["y"] + 5)
    expect(tree.locator("[aria-current]")).to_have_text("Page 30")
    assert entry.bounding_box()["y"] == pytest.approx(before["y"], abs=1)

    page.route("**/tree/top.json", lambda route: route.fulfill(json={"items": [], "more": None}), times=1)
    page.get_by_label("Breadcrumbs").get_by_text("Many").click()
    expect(tree.locator("[aria-current]")).to_have_text("Many")
    reader.errors[:] = [error for error in reader.errors if "ERR_FAILED" not in error]


def test_the_graph_by_name_by_keyboard_and_after_back(url, visit):
    reader = visit(url)
    page = reader.page
    page.add_init_script(NAMES)
    page.route("**/graph/0.json", lambda route: route.abort(), times=1)
    reader.open("-/graph/").get_by_role("button", name="Try again").click()
    expect(page.locator("canvas[aria-busy=false]")).to_be_visible()
    expect(page.get_by_role("link", name="Source", exact=True)).not_to_be_in_viewport()  # and so not over the graph
    page.get_by_label("Find a page").fill("targ")
    page.wait_for_function("Math.abs(names.Target?.[1] - 490) < 20")
    zoomed = page.evaluate("names.Long")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{url}target/")
    page.go_back()
    expect(page.locator("canvas[aria-busy=false]")).to_be_visible()
    assert page.evaluate("names.Long") == pytest.approx(zoomed, abs=1)
    assert serious_violations(page) == []
    page.mouse.click(*zoomed)
    expect(page).to_have_url(f"{url}long/")
    reader.errors[:] = [error for error in reader.errors if "ERR_FAILED" not in error]


def test_a_phone_shows_all_of_what_is_wide_and_closes_its_drawers(url, visit):
    page = visit(url, **PHONE).open(WIDE)
    page.wait_for_function("document.documentElement.scrollWidth === 375")
    line_end = """pre => {
      pre.scrollLeft = pre.scrollWidth;
      const range = new Range();
      range.selectNodeContents(pre.firstChild);
      return range.getBoundingClientRect().right;
    }"""
    assert page.locator("pre").evaluate(line_end) <= left_of(page.get_by_label("Copy the code"))
    cells = [cell.bounding_box()["width"] for cell in page.locator("td").all()]
    assert min(cells[:4]) > 130 > 2 * cells[4]

    menu = page.locator(".site-menu")
    page.get_by_label("Menu").click()
    assert serious_violations(page) == []
    menu.get_by_label("Close").click()
    expect(menu).to_be_hidden()
    page.get_by_label("Menu").click()
    page.evaluate("addEventListener('click', (event) => event.preventDefault())")  # as the page is kept for Back
    menu.get_by_text("Tags").click()
    expect(menu).to_be_hidden()


def test_authors_colours_can_be_read_in_the_dark(url, visit):
    page = visit(url, color_scheme="dark").open("colours/")
    expect(page.get_by_text("marked")).to_have_css("color", "rgb(22, 24, 26)")
    expect(page.get_by_text("black")).not_to_have_css("color", "rgb(0, 0, 0)")
    expect(page.locator("article img")).to_have_css("background-color", "rgb(228, 229, 231)")
    expect(page.locator(".callout-title")).to_have_css("color", "rgb(111, 199, 207)")
    expect(page.locator(".tree").get_by_text("Obsidian")).to_have_css("direction", "rtl")
    expect(page.locator(".tree").get_by_text("検索")).to_have_attribute("lang", "ja")
    assert serious_violations(page) == []


def test_diagrams_are_legible_print_light_and_say_what_is_wrong(url, visit):
    page = visit(url, color_scheme="dark", **PHONE).open("diagrams/")
    expect(page.locator(".diagram-error")).to_contain_text("Parse error on line")
    for label in ("Step0", "Reap"):
        assert page.get_by_text(label).bounding_box()["height"] >= 10
    fills = page.locator(".pieCircle").evaluate_all("slices => slices.map((each) => getComputedStyle(each).fill)")
    assert len(set(fills)) == 3
    expect(page.get_by_text("Step0")).to_have_css("color", "rgb(232, 234, 236)")
    page.emulate_media(media="print")
    expect(page.get_by_text("Step0")).to_have_css("color", "rgb(31, 33, 36)")


def test_a_wrong_address_shows_nothing_until_it_has_its_styles(url, visit):
    reader = visit(url)
    waiting = []
    reader.page.route(f"{url}-/assets/style.css", lambda route: waiting.append(route))
    with reader.page.expect_request(f"{url}-/assets/style.css"):
        reader.page.goto(f"{url}no/such/", wait_until="domcontentloaded")
    expect(reader.page.locator("h1")).to_be_hidden()
    waiting[0].continue_()
    expect(reader.page.locator("h1")).to_be_visible()
    reader.errors[:] = [error for error in reader.errors if "404" not in error]
