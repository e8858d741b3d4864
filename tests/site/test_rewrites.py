"""What a change rewrites, in a wiki that is large enough to be cut into shards and parts."""

import random
import re

import pytest
from playwright.sync_api import expect

from compiler.site.sharding import ShardCounts
from tests.site.browsing import hosted
from tests.support.notes import long_note
from tests.support.vault import Vault, files_in

PAGES = 480
LOADED = "performance.getEntriesByType('resource').map((entry) => entry.name)"


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("big")).configure('[site]\nurl = "https://example.org/"')
    vault.write({f"flat/Note {number}.md": f"Text w{number}.\n\nSee [[Hub]]. #many" for number in range(PAGES)})
    vault.write(
        {"Hub.md": "Hub", "index.md": "Home", "few/Long.md": long_note("apples"), "few/index.md": "Few"}
    ).build()
    return vault


def rewritten(vault, notes):
    before = files_in(vault.site)
    report = vault.write(notes).build()
    changed = {path: data for path, data in files_in(vault.site).items() if before.get(path) != data}
    assert report.written == len(changed)
    return changed


def test_a_word_rewrites_its_page_and_a_few_shards(big):
    changed = rewritten(big, {"few/Long.md": long_note("apples").replace("2003", "kumquat")})
    others = {path for path in changed if not path.startswith("-/search/")}
    assert others == {"few/long/index.html", "few/long/index.md"}
    assert 1 <= len(changed.keys() - others) <= 4  # of the old word, the new one and the two before it


@pytest.mark.parametrize("path", ["Newcomer.md", "few/Newcomer.md", "flat/Note 7 Newcomer.md"])
def test_a_new_page_rewrites_only_html_that_names_it(big, path):
    changed = rewritten(big, {path: "New text. #many"})
    html = {path: data for path, data in changed.items() if path.endswith(".html")}
    assert len(html) == 3  # its own, its folder's and its tag's
    assert all(b"Newcomer" in data for data in html.values())


@pytest.mark.parametrize("address", ["flat", "-/backlinks/hub"])
def test_a_long_list_comes_in_parts_that_hold_it_all_in_order(big, address):
    parts = re.findall(r'href="[./]*(-/more/[^"]+)"', big.html(address))
    assert parts
    numbers = [int(n) for part in (address, *parts) for n in re.findall(r">Note (\d+)<", big.html(part))]
    assert numbers == list(range(PAGES))


def test_a_hub_shows_some_backlinks_and_links_to_the_rest(big):
    assert big.html("hub").count("See Hub.") == 200
    assert 'href="../-/backlinks/hub/"' in big.html("hub")


def test_llms_txt_leads_to_every_page(big):
    volumes = re.findall(r"\(https://example.org/(.*?)\)", (big.site / "llms.txt").read_text())
    assert len(volumes) > 1
    assert len(re.findall(r"\[Note \d+\]", "".join((big.site / name).read_text() for name in volumes))) == PAGES


def test_the_graph_around_a_page_loads_no_shard(big, visit):
    with hosted(big.site) as url:
        page = visit(url).open("flat/note-3/")
        expect(page.get_by_role("img", name="This page and 1 that are linked with it")).to_be_visible()
        assert [name for name in page.evaluate(LOADED) if "/-/graph/" in name] == []


def test_a_sitemap_in_shards_names_each_page_once(vault, monkeypatch):
    vault.write({f"{name}.md": "x" for name in "abcdefgh"}).configure('[site]\nurl = "https://example.org/"').build()
    monkeypatch.setattr("compiler.site.index.shard_counts", lambda _: ShardCounts(4, 4, 4, 4))
    vault.build()

    def named(file):
        return re.findall(r"<loc>https://example.org/(.*?)</loc>", (vault.site / file).read_text())

    assert sorted(page for shard in named("sitemap.xml") for page in named(shard)) == [f"{n}/" for n in "abcdefgh"]
    assert files_in(vault.site) == vault.clean_build()


def test_any_changes_end_in_the_site_of_a_clean_build(vault):
    chance = random.Random(6)
    paths = [f"{folder}{name}.md" for folder in ("", "a/", "a/b/") for name in ("index", "a", "b", "c")]
    vault.write({"kept.md": "kept"}).configure('[site]\nurl = "https://example.org/"')
    for _ in range(12):
        for path in chance.sample(paths, 4):
            word, other = chance.choices(["a", "b", "c", "番茄", "a/b"], k=2)
            header = chance.choice(["", f"date: 2024-01-0{chance.randint(1, 3)}", f"aliases: [{word}]", "draft: true"])
            goes = (vault.content / path).exists() and chance.random() < 0.6
            vault.write({path: None if goes else f"---\n{header}\n---\n{word} [[{other}]] #{word}"})
        vault.build()
        assert files_in(vault.site) == vault.clean_build()
