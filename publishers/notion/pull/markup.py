"""Writes what a person typed in Notion as Markdown, in which it is text and nothing more."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import quote

from compiler.document.escaping import backticks_around, escape_block_starts, escape_text
from publishers.notion.pull.words import CELL, Style, Word, Words, text_of, trimmed, words_of
from publishers.notion.wire import BlockNode, HumanEdit

_MARKS = {"bold": "**", "italic": "*", "strikethrough": "~~", "yellow_background": "=="}
_TAGS = {"bold": "strong", "italic": "em", "strikethrough": "s", "yellow_background": "mark", "underline": "u"}
_STARTS = {"bulleted_list_item": "- ", "numbered_list_item": "1. ", "quote": "> ", "paragraph": ""}
_STARTS |= {f"heading_{level}": "#" * level + " " for level in range(1, 5)}
# What wikic's dialects and their own tools act on: tags, comments, fields, highlights, block ids and templates.
_ACTIVE = re.compile(r"[|^{}]|#(?=\S)|(?<=:):|(?<=%)%|%(?=%)|(?<==)=|=(?==)")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_SAFE_IN_URL = "%/:?#@!$&'*+,;=~"


@dataclass(frozen=True)
class Spelling:
    """One way to write Markdown. Each level is less readable than the one before, and works in more places."""

    level: int
    path: str  # of the note that is written in
    pages: Mapping[str, str]  # the path of each note, by the id of its page in Notion
    has_wikilinks: bool

    def inline(self, words: Words, around: Style | None = None, *, line_break: str = "\n") -> str:
        """Write words for a place where the style `around` holds already."""
        around, written = around or Style(), ""
        for link, group in groupby(words, lambda word: word.style.link):
            linked = tuple(group)
            text = self._styled(linked, around.marks, line_break)
            written += self._link(text, linked[0].style) if link and link != around.link else text
        return written

    def marked(self, markdown: str, mark: str) -> str:
        """Put Markdown between the marks of one of Notion's styles."""
        tag, is_tag = _TAGS.get(mark, "span"), self.level == 2 or mark not in _MARKS
        return f"<{tag}>{markdown}</{tag}>" if is_tag else f"{_MARKS[mark]}{markdown}{_MARKS[mark]}"

    def block(self, node: BlockNode, start: str = "") -> list[str] | None:
        """Return the lines of a block that a person added, or None if Markdown has no such block.

        `start` is the marker of its neighbour in a list, which it must share to stay in that list.
        """
        words = tuple(word for word in words_of(node) if word.kind != "option")
        if node.type == "divider":
            return ["***" if self.level else "---"]
        if node.type == "equation":
            return ["$$", *node.fields["expression"].split("\n"), "$$"]
        if node.type == "code":
            fence = backticks_around(text_of(words), at_least=3)
            language = node.fields["language"].replace("plain text", "")
            return [fence + language, *text_of(words).split("\n"), fence]
        if node.type == "table_row":
            cells = (self.inline(trimmed(cell), line_break="<br>") for cell in _cells(words))
            return [f"| {' | '.join(cells)} |"]
        if node.type == "table":
            rows = [line for row in node.children for line in self.block(row) or ()]
            return [*rows[:1], "|" + " --- |" * node.fields["table_width"], *rows[1:]]
        if node.type not in (*_STARTS, "to_do"):
            return None
        start = start or _STARTS.get(node.type, "- ")
        box = ("[x] " if node.fields["checked"] else "[ ] ") if node.type == "to_do" else ""
        first, *rest = (box + escape_block_starts(self.inline(trimmed(words)))).split("\n")
        for child in filter(is_added, node.children):
            if (lines := self.block(child)) is None:
                return None
            rest += lines if is_item(child) else ["", *lines]
        indent = start if node.type == "quote" else " " * len(start)
        return [start + first, *((indent + line).rstrip(" ") if not line else indent + line for line in rest)]

    def _styled(self, words: Words, around: frozenset[str], line_break: str) -> str:
        """Write the words with the mark that reaches furthest as the outermost."""
        written, start = "", 0
        while start < len(words):
            ends = {mark: _end_of(mark, words, start) for mark in sorted(words[start].style.marks - around - {"code"})}
            if not ends or words[start].is_space:
                end = next((i for i in range(start + 1, len(words)) if words[i].style != words[start].style), None)
                end = start + 1 if ends else end or len(words)
                written += self._plain(words[start:end], "code" in around, line_break)
            else:
                mark = max(ends, key=ends.__getitem__)
                end = ends[mark]
                written += self.marked(self._styled(words[start:end], around | {mark}, line_break), mark)
            start = end
        return written

    def _plain(self, words: Words, is_in_code: bool, line_break: str) -> str:
        if is_in_code:
            return text_of(words).replace("\n", line_break)
        if "code" in words[0].style.marks:
            text = text_of(words)
            ticks = backticks_around(text)
            return f"{ticks} {text} {ticks}" if "`" in text else f"{ticks}{text}{ticks}"
        written = ""
        for is_math, group in groupby(words, lambda word: word.kind == "math"):
            run = tuple(group)
            written += "".join(f"${word.text}$" for word in run) if is_math else self._escaped(text_of(run))
        return written.replace("\n", "<br>" if self.level else line_break)

    def _escaped(self, text: str) -> str:
        if self.level == 0:
            return _ACTIVE.sub(r"\\\g<0>", escape_text(f"{text} ")[:-1])  # a last `!` needs no escape
        if self.level == 1:  # a sentence's own punctuation stays readable
            return re.sub(r"(?![.,;:?!](?:\s|$))" + _PUNCTUATION.pattern, r"\\\g<0>", text)
        return _PUNCTUATION.sub(lambda mark: f"&#{ord(mark[0])};", text)

    def _link(self, label: str, style: Style) -> str:
        target = self.pages.get(style.link.partition(" ")[0])
        if target is None:
            is_bare = self.level == 0 and label == style.url
            return label if is_bare else f"[{label}]({quote(style.url, safe=_SAFE_IN_URL)})"
        if self.has_wikilinks and self.level == 0:
            name = posixpath.splitext(posixpath.basename(target))[0]
            return f"[[{name}]]" if label == name else f"[[{name}|{label}]]"
        return f"[{label}]({quote(posixpath.relpath(f'/{target}', posixpath.dirname(f'/{self.path}')))})"


def is_item(node: BlockNode) -> bool:
    """Tell whether a block is an item of a list."""
    return node.type in ("bulleted_list_item", "numbered_list_item", "to_do")


def is_blank(node: BlockNode) -> bool:
    """Tell whether a block is an empty line, such as a stray click leaves."""
    return "rich_text" in node.fields and not node.text.strip() and not node.children


def is_added(node: BlockNode) -> bool:
    """Tell whether a person added this block, and it holds anything."""
    return node.human_edit is HumanEdit.ADDED and not is_blank(node)


def _end_of(mark: str, words: Words, start: int) -> int:
    """Return the end of the last word that is no space, among those from `start` on that all have the mark."""
    end = next((index for index in range(start, len(words)) if mark not in words[index].style.marks), len(words))
    return start + len(trimmed(words[start:end])) if not words[start].is_space else start + 1


def _cells(words: Words) -> list[Words]:
    cells: list[list[Word]] = []
    for word in words:
        if word == CELL:
            cells.append([])
        else:
            cells[-1].append(word)
    return list(map(tuple, cells))
