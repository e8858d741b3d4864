"""Reading a built site as a browser or a crawler would."""

import re
from functools import cache
from html.parser import HTMLParser
from urllib.parse import quote, unquote, urldefrag, urljoin

import httpx

from compiler.dialects import DialectChoice
from compiler.document.page import Note, Syntax
from compiler.markdown.compile import compile_note
from tests.site.browsing import hosted
from tests.support.vault import Vault, files_in

BASE = "https://example.com/wiki/"
PNG = b"\x89PNG\r\n\x1a\n"

_BREAKS_WORDS = {*"p div li td th br pre summary h1 h2 h3 h4 h5 h6 blockquote ul ol hr details".split()}


def header(*lines):
    return "\n".join(["---", *lines, "---", ""])


def compiled(text, dialect="obsidian"):
    return compile_note(Syntax(DialectChoice(dialect)), Note(text))


class Html(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.elements, self._texts = source, [], []
        self.feed(source)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self.handle_endtag(tag)

    def handle_endtag(self, tag):
        self._texts.append(" " * (tag in _BREAKS_WORDS))

    def handle_data(self, data):
        self._texts.append(data)

    @property
    def text(self):
        return " ".join("".join(self._texts).split())

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def values(self, *names):
        return [attributes[name] for _, attributes in self.elements for name in names if attributes.get(name)]


def article(vault, address):
    """A page's own content, or a listing's list."""
    html = vault.html(address)
    return Html(vault.article(address) if "<article" in html else re.search(r"(?s)</h1>(.*)</main>", html)[1])


def links(vault, address):
    """Where each link in a page's own content leads, from the site's root; None for one that is unresolved."""
    page = f"{BASE}{address}/" if address else BASE
    urls = [link.get("href") for link in article(vault, address).all("a") if "aria-label" not in link]
    return [url and unquote(urljoin(page, url).removeprefix(BASE)) for url in urls]


def backlinks(vault, address):
    """The addresses in the section of a page that lists its backlinks."""
    section = re.search(r'<(\w+)[^>]*class="[^"]*\bbacklinks\b.*?</\1>', vault.html(address), re.DOTALL)
    urls = Html(section[0]).values("href") if section else []
    return [unquote(urljoin(f"{BASE}{address}/", url).removeprefix(BASE)) for url in urls]


def attachments(folder):
    return sorted(path.rpartition("/")[2] for path in files_in(folder) if path.startswith("-/files/"))


def build_each(folder, texts, others=None, settings=""):
    """One build for a whole table of cases, which is much quicker than one each. Page `n` has the nth text."""
    vault = Vault(folder).write({f"{number}.md": text for number, text in enumerate(texts)} | (others or {}))
    vault.report = vault.configure(f"[content]\n{settings}").build()
    return vault


def faults(report):
    return [(problem.code, problem.path, problem.line) for problem in report.problems]


def crawl(site):
    """The pages reached from the front page, and each dead link or anchor on any page, over HTTP under a sub-path."""
    paths = [file.relative_to(site).as_posix().removesuffix("index.html") for file in site.rglob("*.html")]
    with hosted(site) as root, httpx.Client(trust_env=False) as client:
        pages = {path: Html(client.get(root + quote(path)).raise_for_status().text) for path in paths}
        ids = {path: {"", "top", *page.values("id", "name")} for path, page in pages.items()}
        answers = cache(lambda url: url.startswith(root) and client.head(url).status_code == 200)
        dead, leads = [], {path: set() for path in pages}
        for path, page in pages.items():
            for url in set(page.values("href", "src", "poster")):
                if url.startswith(BASE) or not re.match(r"[a-zA-Z][\w+.-]*:|//", url):
                    target, anchor = urldefrag(urljoin(root + quote(path), url.replace(BASE, root)))
                    found = unquote(target.partition("?")[0]).removeprefix(root).removesuffix("index.html")
                    if found in pages and unquote(anchor) in ids[found]:
                        leads[path].add(found)
                    elif found in pages or not answers(target):
                        dead.append((path, url))
    reached, new = set(), {""}
    while new:
        reached |= new
        new = set().union(*(leads[path] for path in new)) - reached
    return reached, dead
