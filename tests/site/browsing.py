"""A plain static host, and a reader with a real browser. The benchmarks use these too."""

import os
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from playwright.sync_api import expect, sync_playwright

SUB_PATH = "/wiki/"


@contextmanager
def hosted(folder, before=lambda path: None):
    """The URL of a server that has the folder under a sub-path and nothing outside it, much like GitHub Pages.

    `before` is called with the path of each request, and may hold it up.
    """

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            before(path)
            inside = f"{path}/".startswith(SUB_PATH)
            return super().translate_path(path.removeprefix(SUB_PATH[:-1]) if inside else "/outside")

        def list_directory(self, _):
            self.send_error(404)

        def send_error(self, code, *_):
            self.send_response(code)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            if self.command == "GET":
                self.wfile.write((folder / "404.html").read_bytes())

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_):
            """Browsers hang up when they leave a page."""

    with Server(("127.0.0.1", 0), lambda *arguments: Handler(*arguments, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # No name resolves, so neither a page nor the browser itself reaches another machine.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        path = os.environ.get("WIKIC_CHROMIUM", "/usr/bin/chromium")
        yield playwright.chromium.launch(executable_path=path, args=[offline, "--no-proxy-server"])


def web_tool(path):
    return Path(os.environ["WIKIC_WEB_TOOLS"], path)


def serious_violations(page):
    """What axe finds wrong with the page as it is now."""
    page.add_script_tag(path=web_tool("node_modules/axe-core/axe.min.js"))
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [(each["id"], node["html"], node["failureSummary"]) for each in serious for node in each["nodes"]]


class Reader:
    """One tab. It notes each error, and each request to another server, which it blocks."""

    def __init__(self, browser, url, **options):
        self.url, self.errors, self.foreign_requests = url, [], []
        self.context = browser.new_context(**({"viewport": {"width": 1400, "height": 900}} | options))
        self.page = self.context.new_page()
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        origin = url[: url.index("/", len("http://")) + 1]
        self.page.route(lambda other: not other.startswith(origin), self._intercept)

    def _intercept(self, route):
        self.foreign_requests.append(route.request.url)
        if route.request.url.endswith("/mermaid.min.js"):
            route.fulfill(path=web_tool("mermaid/mermaid.min.js"), headers={"access-control-allow-origin": "*"})
        else:
            route.abort()

    def open(self, address=""):
        self.page.goto(self.url + address)
        return self.page

    def search(self, query):
        """The titles of the first results."""
        if not self.page.locator("dialog[open]").count():
            self.page.keyboard.press("/")
        self.page.get_by_role("combobox").fill(query)
        expect(self.page.locator("[role=listbox][aria-busy]")).to_have_count(0)
        return self.page.locator("[role=option] strong").all_text_contents()

    def rankings(self, queries, most):
        """For each query, the addresses of the first pages, from the dialog's own code but without its pauses."""
        script = """async ([url, queries, most]) => {
          const { findPages } = await import(`${url}-/assets/search/results.js`);
          const found = [];
          for (const query of queries) found.push((await (await findPages(query)).next(most)).map((p) => p.address));
          return found;
        }"""
        return self.page.evaluate(script, [self.url, queries, most])
