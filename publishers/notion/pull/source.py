"""A note's text as it is in its file, which is only cut and joined, so that all else keeps its bytes."""

import re
from functools import cached_property

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LIST_MARKER = r"(?:[-*+]|\d{1,9}[.)])[ \t]+"
_PREFIX = re.compile(
    rf"(?P<outer>(?:[ \t>]*{_LIST_MARKER}(?=[ \t>]*{_LIST_MARKER}))*[ \t>]*)(?P<marker>{_LIST_MARKER})?"
)


class Source:
    """A note's text, with its lines counted from 1. A byte order mark belongs to no line."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._top = len(text) - len(text.lstrip("\ufeff"))
        self.newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"

    @cached_property
    def _lines(self) -> list[re.Match[str]]:
        return list(_LINE.finditer(self.text, self._top))

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, number: int) -> str:
        """Return a line without its ending, or "" if there is no such line."""
        return self._lines[number - 1][0].rstrip("\r\n") if 1 <= number <= len(self) else ""

    def start(self, number: int) -> int:
        """Return where in the text a line starts."""
        return self._lines[number - 1].start() if number <= len(self) else len(self.text)

    def end(self, number: int) -> int:
        """Return where in the text a line's ending starts."""
        return self.start(number) + len(self.line(number))

    def is_blank(self, number: int) -> bool:
        """Tell whether a line holds nothing, or only the marks of the quotes around it."""
        return not self.line(number).strip(" \t>")

    def last_filled(self, first: int, last: int) -> int:
        """Return the last of these lines that is not blank."""
        return next((number for number in range(last, first, -1) if not self.is_blank(number)), first)

    def prefix(self, number: int) -> tuple[str, str]:
        """Return what a line would need to stand in the same quotes and lists as this one, and its own list marker."""
        found = _PREFIX.match(self.line(number))
        assert found
        return re.sub(r"[^\t>]", " ", found["outer"]), found["marker"] or ""

    def continuation(self, number: int) -> str:
        """Return the line ending and the prefix with which the text on this line goes on in the next."""
        outer, marker = self.prefix(number)
        return self.newline + outer + " " * len(marker)

    def spliced(self, start: int, end: int, text: str) -> str:
        """Return the whole text, with one range replaced."""
        return self.text[:start] + text + self.text[end:]

    def with_lines(self, start: int, end: int, lines: list[str]) -> str:
        """Return the whole text, with these lines in place of those from `start` up to `end`."""
        text, lacks_ending = "".join(line + self.newline for line in lines), not self.text.endswith(("\n", "\r"))
        if end <= len(self) or not (lacks_ending and self._lines):
            return self.spliced(self.start(start), self.start(end), text)
        kept = self.text[: self.start(start)] + (self.newline if start > len(self) else "")
        return (kept + text).removesuffix(self.newline)
