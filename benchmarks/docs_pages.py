"""Reads a built site as its readers see it: each page's address, heading ids, words and next page."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urljoin
from xml.etree.ElementTree import Element

import html5lib

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NEVER_SEEN = ("script", "style", "template", "svg", "math")
_WITHIN_A_WORD = {*"a abbr b code del em i ins kbd mark s small span strong sub sup u".split()}


@dataclass
class Page:
    """What is compared of one page."""

    heading_ids: list[str]
    words: Counter[str]  # without the title, which one theme puts into the content and another above it
    next: str | None
    is_redirect: bool
    has_content: bool  # a template that was copied as it is has none

    def likeness(self, other: "Page") -> float:
        """Return the share of the longer page's words that both have."""
        most = max(self.words.total(), other.words.total())
        return (self.words & other.words).total() / most if most else 1.0


def read_site(folder: Path, is_content: Callable[[Element], bool], unseen_classes: Collection[str]) -> dict[str, Page]:
    """Return each page by its file's path."""
    files = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.html"))
    return {file: _read_page(folder, file, is_content, set(unseen_classes)) for file in files}


def _read_page(folder: Path, file: str, is_content: Callable[[Element], bool], unseen: set[str]) -> Page:
    root = html5lib.parse((folder / file).read_text(), namespaceHTMLElements=False)
    found = next(filter(is_content, root.iter()), None)
    content = Element("article") if found is None else found
    headings = [each for each in content.iter() if each.tag in _HEADINGS]
    ids = [each.get("id") for each in headings if each.get("id")]
    for title in [each for each in headings if each.tag == "h1"][:1]:
        title.set("hidden", "")
    link = next((each.get("href") for each in root.iter() if _leads_to_next(each)), None)
    following = None if link is None else _file_at(unquote(urljoin(f"/{file}", link)))
    is_redirect = any(each.get("http-equiv") == "refresh" for each in root.iter("meta"))
    return Page(
        ids, Counter(re.findall(r"\w+", "".join(_texts(content, unseen)))), following, is_redirect, found is not None
    )


def _leads_to_next(link: Element) -> bool:
    return "next" in link.get("rel", "").split() or "pagination-nav__link--next" in link.get("class", "")


def _file_at(path: str) -> str:
    return (path if path.endswith(".html") else f"{path.rstrip('/')}/index.html")[1:]


def _texts(element: Element, unseen: set[str]) -> Iterator[str]:
    if not isinstance(element.tag, str):  # a comment
        return
    name = element.tag.rpartition("}")[2]
    is_hidden = "hidden" in element.attrib and element.get("role") != "tabpanel"
    if name in _NEVER_SEEN or is_hidden or not unseen.isdisjoint(element.get("class", "").split()):
        return
    if "admonitionHeading" in element.get("class", ""):  # Docusaurus writes `tip`, and its style sheet capitalizes it
        title = "".join(text for child in element for text in (*_texts(child, unseen), child.tail or "")).strip()
        yield f" {title[:1].upper()}{title[1:]} "
        return
    gap = "" if name in _WITHIN_A_WORD else " "
    yield gap + (element.text or "")
    for child in element:
        yield from _texts(child, unseen)
        yield child.tail or ""
    yield gap
