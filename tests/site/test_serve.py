import shutil
import socket
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from compiler.engine.disk import project_lock
from tests.site.serving import eventually, served
from tests.support.notes import long_note

SUB_PATH = '[site]\nurl = "https://example.org/wiki/"\n'


@pytest.fixture
def get():
    with httpx.Client(trust_env=False, follow_redirects=True) as client:
        yield client.get


def test_the_page_reloads_at_each_save_and_shows_its_problems(vault, visit):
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


def test_it_follows_included_files_outside_the_content_folder(vault, get):
    vault.write({"index.md": "{{#include ../code/deep/a.rs}}"}).configure('[content]\ndialect = "mdbook"')
    with served(vault) as (url, _):
        for text in ("one", "two"):
            vault.write({"../code/deep/a.rs": f"text {text}"})
            eventually(lambda text=text: f"text {text}" in get(url).text)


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
            shutil.rmtree(vault.content / "new")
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
        (vault.site / "a/index.md").symlink_to(vault.root / "wikic.toml")
        outside = ("/mine.txt", "/a/index.md", "/.wikic/files", "/../wikic.toml", "/%2e%2e/content/a.md")
        for path in (*outside, "/a%00", f"/{'long' * 999}"):
            connection = HTTPConnection(urlsplit(url).netloc)
            connection.request("GET", path)
            assert connection.getresponse().status == 404, path
            connection.close()
        (vault.site / "a/index.md").unlink()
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
