"""The site in Chromium, under a sub-path."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from compiler.fulltext.tokens import words
from tests.models.test_concepts import note, reply
from tests.site.browsing import hosted, serious_violations, web_tool
from tests.support.notes import long_note
from tests.support.vault import Vault

PHONE = {"width": 390, "height": 800}
CALLOUTS = "".join(
    f"> [!{kind}]\n> A [[Soil]] `note`.\n\n" for kind in "note tip success warning bug example quote".split()
)
NOTES = {
    "index.md": "# Garden\n\nSee [[Tomatoes]], [[Soil#Worms|the worms]] and [[Missing]].[^1] #plants\n\n[^1]: Aside.",
    "Plants/Tomatoes.md": (
        "---\ndate: 2024-05-01\ntags: [plants/red]\n---\nThey like warm [[Soil]] and ==crème brûlée==.\n\n## Care\n\n"
        f'```python\ndef water(litres=2):  # daily\n    return "{"wet " * 60}"\n```\n\n- [x] stake\n\n'
        f"| a | b |\n|---|---|\n| 1 | $x^2$ |\n\n{CALLOUTS}"
    ),
    "Plants/Deep/Green tomatoes in winter.md": "Tomatoes, tomatoes, tomatoes. Back to [[Tomatoes]].",
    "Soil.md": f"Dark and crumbly.\n\n{long_note('compost')}## Worms\n\nThey aerate the ground. ![[worm.svg]]",
    "worm.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
    "Diagram.md": "```mermaid\ngraph LR\n  Seed --> Sprout\n```\n\n```mermaid\nno such diagram\n```",
    "番茄种植.md": "番茄喜欢温暖的土壤和充足的阳光。",
    "トマト.md": "水やりはあさにします。",
    "حديقة.md": "Obsidian هو تطبيق لتدوين الملاحظات عن الحَدِيقَة.",
    "Markup.md": "---\ntitle: <img src=x onerror=alert(1)> odd\n---\n`<img src=y>` odd",
    **{f"Seeds/Packet {number}.md": "Radish." for number in range(30)},
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("garden")).write(NOTES)
    vault.build()
    with hosted(vault.site) as address:
        yield address


def test_search_ranks_titles_first_by_prefix_and_without_accents(url, visit):
    reader = visit(url)
    reader.open("soil/")
    assert reader.search("tomatoes") == ["Tomatoes", "Green tomatoes in winter", "Garden"]
    assert reader.search("TOM")[0] == "Tomatoes"
    assert reader.search("so") == ["Soil"]
    assert reader.search("tomatoes winter") == ["Green tomatoes in winter"]
    assert reader.search("creme brul") == ["Tomatoes"]
    expect(reader.page.locator("[role=option] p mark")).to_have_text(["crème", "brûl"])
    assert reader.search("zebra") == reader.search("?!") == []
    assert reader.search("odd") == ["<img src=x onerror=alert(1)> odd"]
    expect(reader.page.locator("[role=option] p")).to_have_text("<img src=y> odd")
    assert reader.foreign_requests == []


def test_search_in_chinese_japanese_and_arabic(url, visit):
    reader = visit(url)
    reader.open()
    assert reader.search("光") == reader.search("种植") == reader.search("温暖的土壤") == ["番茄种植"]
    expect(reader.page.locator("[role=option] p mark")).to_have_text("温暖的土壤")
    assert reader.search("ト") == reader.search("やり") == reader.search("あさにし") == ["トマト"]
    assert reader.search("الحديقة") == ["حديقة"]


def test_search_from_the_keyboard(url, visit):
    page = visit(url).open()
    page.keyboard.press("Control+k")
    page.keyboard.type("radish")
    expect(page.get_by_role("status")).to_have_text("30 pages")
    for count in (16, 24, 30):
        page.get_by_role("option").last.scroll_into_view_if_needed()
        expect(page.get_by_role("option").nth(count - 1)).to_be_attached()
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    page.keyboard.type("tomatoes")
    expect(page.get_by_role("status")).to_have_text("3 pages")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{url}plants/deep/green-tomatoes-in-winter/")


def test_typing_loads_nothing_until_a_pause_and_then_only_the_snippets_in_view(url, visit):
    page = visit(url, viewport={"width": 390, "height": 400}).open()
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.keyboard.press("/")
    asked = []
    page.on("request", lambda request: asked.append(request.url.removeprefix(url)))

    def type_slowly(text, milliseconds):
        for letter in text:
            page.keyboard.type(letter)
            page.clock.run_for(milliseconds)

    type_slowly("radi", 190)
    assert not [address for address in asked if address.startswith("-/search/")]
    page.clock.run_for(10)
    expect(page.get_by_role("status")).to_have_text("30 pages")
    page.clock.run_for(490)
    type_slowly("sh", 190)
    assert not [address for address in asked if address.startswith("seeds/")]
    page.clock.resume()
    expect(page.locator("[role=option] p mark").first).to_have_text("Radish")
    assert 0 < sum(address.startswith("seeds/") for address in asked) <= 4


def test_search_after_an_edit_finds_the_new_word_and_not_the_old(vault, visit):
    vault.write({"a.md": "apple", "b.md": "banana"}).build()
    assert vault.build().written == 0
    vault.write({"a.md": "cherry"}).build()
    with hosted(vault.site) as url:
        reader = visit(url)
        reader.open()
        assert [reader.search(word) for word in ("banana", "cherry", "apple")] == [["b"], ["a"], []]


def test_scripts_split_words_as_the_index_does(url, visit):
    blocks = [(0x20, 0x24F), (0x370, 0x6FF), (0x900, 0x9FF), (0xE00, 0xE7F), (0x1780, 0x17FF), (0x3000, 0x30FF)]
    blocks += [(0x1E00, 0x1EFF), (0x2000, 0x206F), (0xFF00, 0xFF9F), (0xAC00, 0xAC10), (0x20000, 0x20002)]
    texts = [f"a{chr(code)}b {chr(code) * 3}" for first, last in blocks for code in range(first, last + 1)]
    script = "async (texts) => texts.map((await import('./-/assets/search/words.js')).words)"
    assert visit(url).open().evaluate(script, texts) == [words(text) for text in texts]


def test_tree_breadcrumbs_and_contents(url, visit):
    page = visit(url).open("soil/")
    page.locator(".tree summary", has_text="Plants").click()
    page.locator(".tree summary", has_text="Deep").click()
    page.locator(".tree").get_by_text("Green tomatoes").click()
    expect(page.locator(".tree [aria-current]")).to_have_text("Green tomatoes in winter")
    page.get_by_label("Breadcrumbs").get_by_text("Plants").click()
    page.locator("main").get_by_text("Tomatoes").click()
    expect(page.get_by_label("Backlinks")).to_contain_text("Back to Tomatoes.")
    page.locator(".page-contents").get_by_text("Care").click()
    expect(page.locator(".page-contents [aria-current]")).to_have_text("Care")


def test_a_phone_without_scripts_can_reach_every_page(url, visit):
    page = visit(url, viewport=PHONE, java_script_enabled=False).open("soil/")
    expect(page.get_by_role("button", name="Search")).to_have_count(0)
    page.get_by_label("Menu").click()
    for name in ("All pages", "Plants", "Tomatoes"):
        page.get_by_role("link", name=name, exact=True).last.click()
    expect(page.locator("article")).to_contain_text("They like warm")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_previews_show_the_linked_section(url, visit):
    page = visit(url).open()
    page.locator("article").get_by_text("the worms").hover()
    preview = page.get_by_role("tooltip")
    expect(preview).to_have_text("Worms They aerate the ground.", use_inner_text=True)
    expect(preview.locator("img")).to_have_js_property("naturalWidth", 9)
    page.locator(".footnote-ref a").hover()
    expect(preview).to_have_text("Aside.")
    page.keyboard.press("Escape")
    expect(preview).to_have_count(0)


def point_at(page, title):
    """Sweeps the pointer over the graph until it names this page."""
    canvas = page.locator("canvas[aria-busy=false]")
    sweep = """(canvas, title) => {
        const box = canvas.getBoundingClientRect();
        for (let x = 0; x < box.width; x += 7) for (let y = 0; y < box.height; y += 7) {
            canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: box.x + x, clientY: box.y + y}));
            if (canvas.title === title) return [box.x + x + 3, box.y + y];
        }
    }"""
    return canvas.evaluate(sweep, title)


def test_both_graphs_lead_to_pages(url, visit):
    page = visit(url).open("soil/")
    expect(page.get_by_role("img", name="This page and 2 that are linked with it")).to_be_visible()
    page.mouse.click(*point_at(page, "Tomatoes"))
    expect(page).to_have_url(f"{url}plants/tomatoes/")
    page.locator(".site-menu").get_by_text("Graph").click()
    expect(page.get_by_role("status")).to_contain_text("39 pages, 4 links")
    page.mouse.click(*point_at(page, "Soil"))
    expect(page).to_have_url(f"{url}soil/")


def test_a_diagram_is_drawn_by_the_pinned_mermaid(url, visit):
    reader = visit(url)
    page = reader.open("diagram/")
    expect(page.locator(".mermaid svg")).to_contain_text("Sprout")
    expect(page.locator(".mermaid:has(.diagram-error)")).to_contain_text("no such diagram")
    [source] = reader.foreign_requests
    assert re.search(r"mermaid@\d+\.\d+\.\d+/", source)
    expect(page.locator(f"script[src='{source}']")).to_have_attribute("integrity", re.compile("^sha384-"))


def test_a_local_mermaid_spares_the_request(vault, visit):
    (vault.root / "templates/assets").mkdir(parents=True)
    shutil.copy(web_tool("mermaid/mermaid.min.js"), vault.root / "templates/assets")
    vault.write({"index.md": NOTES["Diagram.md"]}).build()
    with hosted(vault.site) as url:
        reader = visit(url)
        expect(reader.open().locator(".mermaid svg")).to_contain_text("Sprout")
        assert reader.foreign_requests == []


def test_the_theme_follows_the_system_until_it_is_switched(url, visit):
    reader = visit(url, color_scheme="dark")
    body = reader.open().locator("body")
    expect(body).to_have_css("background-color", "rgb(22, 24, 27)")
    reader.page.get_by_label("Switch between light and dark").click()
    reader.open("soil/")
    expect(body).to_have_css("background-color", "rgb(254, 253, 251)")


def test_code_is_copied_and_print_shows_the_page_alone(url, visit):
    page = visit(url, permissions=["clipboard-read", "clipboard-write"]).open("plants/tomatoes/")
    page.get_by_label("Copy the code").click()
    assert page.evaluate("navigator.clipboard.readText()").startswith("def water(litres=2):  # daily\n")
    page.emulate_media(media="print")
    expect(page.locator("article")).to_be_visible()
    expect(page.locator(".site-bar:visible, .site-menu:visible, .page-rail:visible")).to_have_count(0)


def test_the_404_page_finds_the_site_from_any_depth(url, visit):
    reader = visit(url)
    page = reader.open("no/such/page/")
    expect(page.locator(".tree")).to_contain_text("Soil")
    page.get_by_text("Go to the front page").click()
    expect(page).to_have_url(url)
    reader.errors[:] = [error for error in reader.errors if "404" not in error]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(url, visit, theme):
    reader = visit(url, color_scheme=theme)
    for address in ("plants/", "plants/tomatoes/"):
        expect(reader.open(address).locator(".tree")).to_be_visible()
        assert serious_violations(reader.page) == []
    reader.search("tomatoes")
    expect(reader.page.locator("[role=option] p mark").first).to_be_visible()
    assert serious_violations(reader.page) == []


def test_a_snippet_of_a_concept_page_says_that_a_model_wrote_it(vault, models, visit):
    models.reply = reply
    vault.write({f"n{number}.md": note(number) for number in range(4)})
    vault.configure(models.summary_table(), "[concepts]").build()
    with hosted(vault.site) as url:
        reader = visit(url)
        reader.open()
        reader.search("zinc")
        labelled = reader.page.locator("[role=option]", has_text="(written by a model)")
        expect(labelled.locator("strong").filter(has_text="Zinc")).to_have_count(1)
