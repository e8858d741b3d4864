"""The question that a concept page is written from, and the page as Markdown."""

import json
import re
from collections.abc import Callable, Mapping
from urllib.parse import quote

from compiler.models.chunks import PART_BYTES
from compiler.models.concepts.evidence import Evidence, shortest_name

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_CITATION = re.compile(r"\s?\[(\d{1,3}(?:, ?\d{1,3})*)\]")
_WRITTEN = "> [!note]\n> A model wrote this page from passages of the pages that it cites. It may be wrong."
_UNWRITTEN = "> [!note]\n> A model found this concept in the pages below, and has yet to write about it."


class Dossier:
    """A concept's passages, in an order that depends on them alone, so that a rename or a copy asks nothing new."""

    def __init__(self, evidence: Mapping[str, Evidence]) -> None:
        self._name = shortest_name(evidence)
        paths: dict[str, list[str]] = {}
        for path, each in evidence.items():
            paths.setdefault(each.text, []).append(path)
        self.question = f"Concept: {self._name}"
        self._cited: list[list[str]] = []  # for each passage in the question, the pages that have it
        self._others: list[str] = []
        for text in sorted(paths, key=lambda text: (-len(text), text)):
            longer = f"{self.question}\n\n[{len(self._cited) + 1}] {text}"
            if len(longer.encode()) <= PART_BYTES:
                self.question = longer
                self._cited.append(paths[text])
            else:
                self._others += paths[text]

    def markdown(self, answer: str | None, title_of: Callable[[str], str]) -> str:
        def links(paths: list[str]) -> str:
            return ", ".join(_link(title_of(path), path) for path in paths)

        blocks = [f"---\ntitle: {json.dumps(self._name, ensure_ascii=False)}\n---", _WRITTEN if answer else _UNWRITTEN]
        blocks += [self._paragraph(line) for line in (answer or "").splitlines() if line.strip()]
        blocks += ["## Sources", "\n".join(f"{number}. {links(paths)}" for number, paths in enumerate(self._cited, 1))]
        if self._others:
            blocks += ["## Also mentioned in", "\n".join(f"- {links([path])}" for path in sorted(self._others))]
        return "\n\n".join(blocks) + "\n"

    def _paragraph(self, line: str) -> str:
        """Citations become links, or go if they name no passage. All else stays text."""
        pieces = _CITATION.split(" ".join(line.split()))
        for at, piece in enumerate(pieces):
            if at % 2 == 0:
                pieces[at] = _escape(piece)
            else:
                numbers = [number for number in map(int, piece.split(",")) if 0 < number <= len(self._cited)]
                pieces[at] = "".join(f" {_link(f'[{number}]', self._cited[number - 1][0])}" for number in numbers)
        return "".join(pieces).strip()


def _escape(text: str) -> str:
    """As character references, which no rule of any dialect takes for syntax."""
    return _PUNCTUATION.sub(lambda mark: f"&#{ord(mark[0])};", text)


def _link(label: str, path: str) -> str:
    return f"[{_escape(' '.join(label.split()))}](/{quote(path)})"
