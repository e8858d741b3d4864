"""One search: what the command line finds, that a browser finds the same, and the dialog around it."""

import random
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

import wikic
from compiler.fulltext.tokens import words
from tests.core.looking import look_json
from tests.site.browsing import hosted
from tests.support.notes import long_note
from tests.support.vault import Vault

FOLDED = "> [!note]- Details\n> Plugins run in a sandboxed environment of their own."
NOTES = {
    "Backlinks.md": "Pages that link here. You can use them at work, and Obsidian shows them.",
    "Graph view.md": "Circles and lines, for each note. #maps/round",
    "Canvas.md": "---\naliases: [Whiteboard]\ndescription: Lay out cards freely.\n---\nAn endless sheet. #maps",
    "Help/Licence.md": f"{long_note('fees')}\n\nPay if you use Obsidian at work.",
    "Help/Old plugins/Plugins.md": f"{long_note('plugins')}## Safety\n\n{FOLDED}\n\n{long_note('themes')}",
    "Tins.md": "A can, a tin can, and what you can do with a can.",
    "Gardens.md": "We were studying the gardens, and using a recipe for the soil during a break.",
    "Yard.md": "One garden, with a gardener. To be or not to be.",
    "Code/C.md": "Call `getHTTPHeader` or `read_file_sync`.",
    "Code/C#.md": "Classes.",
    "Code/C++.md": "Templates.",
    "Code/Files.md": "Sync a file, read it, and get the header.",
    "de.md": "Die Befehlspalette ist nicht das Menü, und die Verschlüsselung der Häuser hat eine Größenänderung.",
    "ru.md": "Это не только большой дом, но и сад, где мы читали книги.",
    "ja.md": "バックリンクを表示します。",
    "zh.md": "番茄喜欢温暖的土壤。",
    "Hidden.md": "---\nunlisted: true\n---\nA garden with a quince.",
    **{f"Seeds/Packet {number}.md": "Radish " * (number % 5 + 1) for number in range(30)},
}
FIRST = {
    "backlnks": "Backlinks.md",
    "acklinks": "Backlinks.md",
    "Grpah view": "Graph view.md",
    "graphview": "Graph view.md",
    "tempaltes": "Code/C++.md",
    "you use Obsidian at work": "Help/Licence.md",
    "to be or not to be": "Yard.md",
    "what do we have to pay, and when?": "Help/Licence.md",
    'do I pay fees if I "use the thing" at work?': "Help/Licence.md",
    "C++": "Code/C++.md",
    "c#": "Code/C#.md",
    "C": "Code/C.md",
    "read_file_sync": "Code/C.md",
    "whiteboard": "Canvas.md",
    "gr": "Graph view.md",
}
ALL = {
    '"you use Obsidian at work"': {"Help/Licence.md"},
    "“use them at”": {"Backlinks.md"},
    '"work at Obsidian"': set(),
    '"one gardens"': set(),
    "canvs": {"Canvas.md"},
    "garde": {"Gardens.md", "Yard.md"},
    "gardens": {"Gardens.md", "Yard.md"},
    "studies": {"Gardens.md"},
    "gethttpheader": {"Code/C.md"},
    "http header": {"Code/C.md"},
    "Verschluesselung": {"de.md"},
    "Groessenaenderung": {"de.md"},
    "Palette": {"de.md"},
    "Haus": {"de.md"},
    "книгами": {"ru.md"},
    "большая": {"ru.md"},
    "ばっくりんく": {"ja.md"},
    "ﾊﾞｯｸﾘﾝｸ": {"ja.md"},
    '"温暖的土壤"': {"zh.md"},
    "番茄喜欢什么样的土壤？": {"zh.md"},
    "哪里的番茄？": {"zh.md"},
    "怎样烤香蕉面包和番茄": set(),
    "tag:maps": {"Canvas.md", "Graph view.md"},
    "tag:#maps/round": {"Graph view.md"},
    "tag:maps sheet": {"Canvas.md"},
    "obsidian folder:help": {"Help/Licence.md"},
    'folder:"Old plugins"': {"Help/Old plugins/Plugins.md"},
    "radish tag:none": set(),
    "recipe for banana bread": set(),
    "quince": set(),
    'tag: "" + #': set(),
}


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("search")).write(NOTES)
    vault.build()
    return vault


@pytest.fixture(scope="module")
def search(wiki):
    with wikic.open(wiki.root) as project:
        yield project.search


@pytest.fixture(scope="module")
def url(wiki):
    with hosted(wiki.site) as address:
        yield address


def test_the_page_that_is_meant_comes_first(search):
    assert {query: "".join(hit.path for hit in search(query, limit=1)) for query in FIRST} == FIRST


def test_these_pages_and_no_others_are_found(search):
    assert {query: {hit.path for hit in search(query)} for query in ALL} == ALL


def test_a_snippet_shows_the_match(search):
    assert [search(query)[0].snippet for query in ("whiteboard", "cards")] == ["Whiteboard", "Lay out cards freely."]
    assert search("plugins sandboxed")[0].url == "help/old-plugins/plugins/#safety"


def test_the_sites_language_gives_stems_to_a_page_that_is_too_short_to_tell(vault):
    vault.write({"a.md": "Chevaux"})
    assert not look_json(vault, "search", "cheval")["results"]
    assert look_json(vault.configure('[site]\nlanguage = "fr-CA"'), "search", "cheval")["results"]


def test_the_browser_ranks_as_the_command_line_does(wiki, search, url, visit):
    chance, text = random.Random(1), words(" ".join([*NOTES, *NOTES.values()]))
    vocabulary, queries = sorted(set(text)), [*FIRST, *ALL]
    for _ in range(40):
        query = " ".join(chance.sample(vocabulary, chance.randint(1, 5)))
        at = chance.randrange(len(query))
        queries.append(query[:at] + chance.choice(["", "e", query[at]]) + query[at + 1 :])
    reader = visit(url)
    reader.open("yard/")
    expected = {query: [unquote(hit.url.partition("#")[0]) for hit in search(query)] for query in queries}
    assert dict(zip(queries, reader.rankings(queries, 10), strict=True)) == expected


def test_a_result_opens_at_the_match_and_back_returns_to_the_results(url, visit):
    page = visit(url).open("yard/")
    page.keyboard.press("/")
    page.keyboard.type("plugins sandboxed environment")
    page.keyboard.press("Enter")
    expect(page.locator("mark.found")).to_have_text(["Plugins", "sandboxed", "environment"])
    expect(page.locator("mark.found").last).to_be_in_viewport()
    expect(page).to_have_url(f"{url}help/old-plugins/plugins/")
    page.go_back()
    expect(page.get_by_role("combobox")).to_have_value("plugins sandboxed environment")
    expect(page.get_by_role("option")).to_have_count(1)


def test_the_dialog_shows_an_alias_and_stays_for_a_drag_and_a_new_tab(url, visit):
    reader = visit(url)
    page = reader.open("yard/")
    reader.search("whiteboard")
    expect(page.locator("[role=option] p mark")).to_have_text("Whiteboard")
    page.get_by_role("combobox").hover()
    page.mouse.down()
    page.mouse.move(5, 5)
    page.mouse.up()
    page.get_by_role("option").click(modifiers=["ControlOrMeta"])
    expect(page.get_by_role("combobox")).to_have_value("whiteboard")
    page.mouse.click(5, 5)
    expect(page.locator("dialog[open]")).to_have_count(0)


def test_in_a_large_index_slow_typing_does_not_search_and_enter_does(url, visit):
    page = visit(url).page
    page.route("**/-/site.json", lambda route: route.fulfill(json=route.fetch().json() | {"search": 4096}))
    page.route("**/-/search/*", lambda route: route.fulfill(body=""))
    page.goto(f"{url}yard/")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.keyboard.press("/")
    page.wait_for_load_state("networkidle")
    for key in "canvas":
        page.keyboard.type(key)
        page.clock.run_for(500)
        assert "Enter to open" in page.get_by_role("status").text_content()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("No page matches")


def test_an_index_that_hangs_gives_a_sign_of_waiting_and_then_an_error(url, visit):
    reader = visit(url)
    page = reader.open("yard/")
    assert reader.search("radish")
    page.clock.install()
    page.evaluate("() => { window.fetch = () => new Promise(() => {}); }")
    page.get_by_role("combobox").fill("circles and lines of an endless sheet")
    expect(page.get_by_role("status")).to_have_text("Searching…")
    expect(page.get_by_role("option")).to_have_count(0)
    page.clock.run_for(10_000)
    expect(page.get_by_role("status")).to_have_text("The search index could not be loaded")
