import json
import re
import shutil
import socket
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from compiler.engine.disk import project_lock
from tests.site.awkward import diagram, filler
from tests.site.serving import eventually, served
from tests.support.notes import long_note
from tests.support.system import CAN_LINK, IS_WINDOWS

SUB_PATH = '[site]\nurl = "https://example.org/wiki/"\n'


@pytest.fixture
def get():
    with httpx.Client(trust_env=False, follow_redirects=True) as client:
        yield client.get


def test_the_page_is_updated_at_each_save_and_shows_its_problems(vault, visit):
    vault.write({"index.md": "first"}).configure(SUB_PATH)
    with served(vault) as (url, _):
        assert url.endswith("/wiki/")
        page = visit(url).open()
        vault.write({"index.md": "second [[<nowhere>]]"})
        expect(page.locator("article")).to_contain_text("second")
        expect(page.get_by_text("index.md:1: [[<nowhere>]]")).to_be_visible()

        vault.configure("[sitte]")
        expect(page.get_by_label("Build problems")).to_contain_text("sitte")
        expect(page.locator("article")).to_contain_text("second")

        vault.write({"index.md": "third"}).configure(SUB_PATH)
        expect(page.locator("article")).to_have_text("third")
        expect(page.get_by_label("Build problems")).to_have_count(0)
        page.close()


def interactive(word):
    """One of each thing that a script works on, with a word in it."""
    tab = '<section class="tab"><p class="tab-title">{}</p><p>{}</p></section>'.format
    return (
        f"> [!note]- Folded\n> {word} inside.\n\n"
        + f'<div class="tabs">{tab("One", "First.")}{tab("Two", f"{word} tab.")}</div>\n\n'
        + diagram(f"graph TD\nA --> B --> C --> {word}Node")
        + f'```dataview\nTABLE file.name AS "{word}" FROM "rows"\n```\n\n![[board.canvas]]\n\n'
    )


def test_an_update_keeps_the_readers_place_and_the_scripts_at_work(vault, visit):
    def save(word, above="", name="note.md"):
        card = {"id": "a", "type": "text", "text": f"{word} card", "x": 0, "y": 0, "width": 200, "height": 80}
        note = f"{above}{interactive(word)}{filler('Lower')}"
        vault.write({"board.canvas": json.dumps({"nodes": [card]}), name: note})

    def assert_as_the_reader_left_it(word):
        expect(page.locator(".mermaid svg")).to_contain_text(f"{word}Node", timeout=30_000)
        expect(page.get_by_text(f"{word} inside.")).to_be_visible()
        expect(page.get_by_text(f"{word} tab.")).to_be_visible()
        expect(page.locator(".canvas-board")).to_contain_text(f"{word} card")
        eventually(lambda: abs(landmark.bounding_box()["y"] - top) < 2)

    save("Old")
    vault.write({"rows/a.md": "a", "rows/b.md": "b"})
    with served(vault) as (url, _):
        reader = visit(url)
        page = reader.open("note/")
        assert reader.rankings(["added"], 1) == [[]]
        page.get_by_text("Folded").click()
        page.get_by_role("tab", name="Two").click()
        page.wait_for_selector(".mermaid svg")
        landmark = page.get_by_text("Lower paragraph 3.")
        top = landmark.evaluate("p => (p.scrollIntoView(), window.same = p).getBoundingClientRect().top")

        save("New", above="Added [[nowhere]].\n\n")
        assert_as_the_reader_left_it("New")
        eventually(lambda: reader.rankings(["added"], 1) == [["note/"]])
        assert page.evaluate("same.isConnected")
        page.get_by_text("1 problem, 1 on this page").click()

        vault.move("note.md", "renamed.md")
        expect(page).to_have_url(f"{url}renamed/", timeout=30_000)
        assert_as_the_reader_left_it("New")

        save("Last", above="Added [[nowhere]].\n\n", name="renamed.md")
        vault.write({"rows/c.md": "c"})
        page.get_by_role("button", name="Last").click(click_count=2)
        expect(page.locator("tbody tr").first).to_contain_text("c")
        expect(page.get_by_text("renamed.md:1:")).to_be_hidden()
        expect(page.locator(".tree")).to_contain_text("renamed")
        page.close()


def test_problems_are_listed_where_the_author_looks_and_players_can_seek(vault, get):
    many = {f"a{number}.md": f"[[missing {number}]]" for number in range(40)}
    vault.write(
        {**many, "host.md": "![[z]] ![[a.mp3]]\n\n![[z]]", "z.md": "[[lost]]", "y.md": "y", "a.mp3": "0123456789"}
    )
    with served(vault) as (url, lines):
        assert "41 problems, 1 on this page" in get(f"{url}host/").text
        assert "`wikic check --all` lists them all" in "".join(lines) and "--json" not in "".join(lines)
        vault.write({"zz.md": "[[newest]]", "y.md": "---\ndraft: true\n---\ny"})
        eventually(lambda: "zz.md:1: [[newest]]" in get(f"{url}a0/").text)
        eventually(lambda: re.search("y.md is no longer published: .*draft", get(f"{url}y/").text))

        sound = re.search(r'<audio src="\.\./([^"]*)', get(f"{url}host/").text)[1]
        for asked, status, body in (("2-4", 206, "234"), ("8-", 206, "89"), ("-1", 206, "9"), ("10-", 416, "")):
            part = get(url + sound, headers={"Range": f"bytes={asked}"})
            assert (part.status_code, part.text) == (status, body)


def test_it_follows_included_files_and_the_logo_outside_the_content_folder(vault, get):
    vault.write({"index.md": "{{#include ../code/deep/a.rs}}"})
    vault.configure('[content]\ndialect = "mdbook"', '[site]\nlogo = "art/logo.svg"')
    with served(vault) as (url, _):
        for text in ("one", "two"):
            vault.write({"../code/deep/a.rs": f"text {text}"})
            eventually(lambda text=text: f"text {text}" in get(url).text)
            vault.write({"../art/logo.svg": f'<svg xmlns="http://www.w3.org/2000/svg" id="{text}"/>'})
            eventually(lambda text=text: f'id="{text}"' in get(f"{url}-/site/logo.svg").text)


def test_it_follows_new_folders_templates_and_other_runs(vault, get):
    vault.write({"index.md": "x"}).configure('[content]\npath = "."')
    with served(vault) as (url, _):
        for text in ("one", "two"):
            vault.write({"new/deep/a.md": f"text {text}"})
            eventually(lambda text=text: f"text {text}" in get(f"{url}content/new/deep/a").text)

        (vault.root / "templates").mkdir()
        (vault.root / "templates/footer.html").write_text("{% if %}")
        eventually(lambda: "templates/footer.html:1" in get(url).text)
        (vault.root / "templates/footer.html").write_text("my footer")
        eventually(lambda: "my footer" in get(url).text and "Build problems" not in get(url).text)

        def lock_is_free():
            return vault.run("build").returncode == 0

        eventually(lock_is_free)
        with project_lock(vault.state / "cache"):
            shutil.rmtree(vault.content / "new", ignore_errors=IS_WINDOWS)  # where a watched folder may stay, empty
            eventually(lambda: "another run holds" in get(url).text)
        eventually(lambda: get(f"{url}content/new/deep/a/").status_code == 404)
    assert vault.build().written == 0  # so nothing of the server's is in the files


def test_it_builds_nothing_until_a_save_and_then_follows_a_new_content_folder(vault, get):
    def is_idle():
        locked_last = (vault.state / "cache").stat().st_mtime_ns
        time.sleep(1)
        return (vault.state / "cache").stat().st_mtime_ns == locked_last

    vault.write({"index.md": "outer", "../other/index.md": "inner"})
    with served(vault) as (url, _):
        eventually(is_idle)
        vault.configure('[content]\npath = "other"')
        eventually(lambda: "inner" in get(url).text)
        eventually(is_idle)
        vault.write({"../other/index.md": "edited"})
        eventually(lambda: "edited" in get(url).text)


def test_it_gives_out_the_site_alone_and_spends_nothing(vault, models, get):
    vault.write({"a.md": long_note("apples")}).configure(models.summary_table(), models.embedding_table())
    with served(vault) as (url, _):
        assert "apples" in get(f"{url}a/").text
        assert "Page not found" in get(f"{url}no/such/").text
        assert get(url, headers={"Host": "wiki.example"}).status_code == 403
        assert get(url).headers["Cross-Origin-Resource-Policy"] == "same-site"
        (vault.site / "mine.txt").write_text("not wikic's")
        (vault.site / "a/index.md").unlink()
        if CAN_LINK:
            (vault.site / "a/index.md").symlink_to(vault.root / "wikic.toml")
        outside = ("/mine.txt", "/a/index.md", "/.wikic/files", "/../wikic.toml", "/%2e%2e/content/a.md")
        for path in (*outside, "/a%00", f"/{'long' * 999}"):
            connection = HTTPConnection(urlsplit(url).netloc)
            connection.request("GET", path)
            assert connection.getresponse().status == 404, path
            connection.close()
        (vault.site / "a/index.md").unlink(missing_ok=True)
    assert models.take_counts() == (0, 0)
    with served(vault, "--spend") as (url, _):
        assert "model’s summary" in get(f"{url}a/").text
    assert models.take_counts()[0] == 1


def test_an_output_folder_that_the_build_refuses_is_not_given_out(vault, get):
    vault.write({"index.md": "x"}).site.mkdir()
    (vault.site / "index.html").write_text("not wikic's")
    with served(vault) as (url, _):
        page = get(url)
    assert page.status_code == 404 and "was not made by wikic" in page.text


def test_a_taken_port_is_one_line(vault):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = vault.write({"a.md": "a"}).run("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "choose another with --port" in done.stderr
