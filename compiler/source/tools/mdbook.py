"""Reads what mdBook hides: every note that `SUMMARY.md` does not list as a chapter."""

import posixpath
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import unquote

from compiler.source.patterns import composed
from compiler.source.tools.settings_files import read_table, read_text, table, text
from compiler.source.tools.tool import Reader, Rules, Source

_SUMMARY = "SUMMARY.md"
_SWITCHES = ("smart-punctuation", "mathjax-support", "definition-lists")
_UNDERSTOOD_PREPROCESSORS = {"links", "index", "mermaid", "katex", "alerts"}


def _read(project: Path, file: Path) -> list[Source]:
    settings = {} if file.name == _SUMMARY else read_table(file)
    return [Source(project / text(table(settings.get("book"), "book").get("src"), "book.src", "src"), settings)]


class BookRules(Rules, frozen=True):
    """What mdBook hides in one source folder."""

    lists_every_page: ClassVar[bool] = True

    summary: str

    def hides_path(self, path: str, is_note: bool) -> str:
        if not is_note or path in self._chapters:
            return ""
        return "it is the table of contents, not a chapter" if path == _SUMMARY else f"{_SUMMARY} does not list it"

    @cached_property
    def _chapters(self) -> set[str]:
        """Return the first link of each list item, and every link that stands outside lists and headings."""
        from markdown_it import MarkdownIt

        chapters = set()
        for opening, inline in pairwise(MarkdownIt("commonmark").parse(self.summary)):
            if opening.type == "paragraph_open":
                links = [str(token.attrs["href"]) for token in inline.children or () if token.type == "link_open"]
                chapters.update(links[:1] if opening.level else links)
        return {posixpath.normpath(composed(unquote(link))) for link in chapters}


def _rules(source: Source) -> Rules:
    return BookRules(read_text(source.folder / _SUMMARY))


def _markdown(settings: Mapping[str, Any]) -> dict[str, Any]:
    html = table(table(settings.get("output"), "output").get("html"), "output.html")
    prefixes = table(table(html.get("code"), "output.html.code").get("hidelines"), "output.html.code.hidelines")
    preprocessors = table(settings.get("preprocessor"), "preprocessor").keys() - _UNDERSTOOD_PREPROCESSORS
    return {name: bool(html[name]) for name in _SWITCHES if name in html} | {
        "hidelines": {language: text(prefix, f"hidelines.{language}") for language, prefix in prefixes.items()},
        "has_preprocessors": bool(preprocessors),
        "features": {"math": "katex" in settings.get("preprocessor", {})},
    }


MDBOOK = Reader(_read, _rules, _markdown)
