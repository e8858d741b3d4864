"""Tell where the list item or the quote around a line ends. This must not import the parser."""

import re

_ITEM_MARK = re.compile(r" *+(?:[-*+]|\d{1,9}[.)]) {1,4}(?=\S)")


class Containers:
    """Follows a text's list items line by line. It must be asked about positions in their order."""

    def __init__(self, text: str) -> None:
        self._text, self._position = text, 0
        self._columns: list[int] = []  # at which the content of each open item starts

    def end(self, position: int, limit: int) -> int:
        """Return the end of the last line of the innermost container around a position, but at most `limit`."""
        line_start = self._text.rfind("\n", 0, position) + 1
        while self._position <= position:
            self._read_line()
        if quotes := self._text.count(">", line_start, position):
            outside = rf"\n(?!(?:[ \t]*+>){{{quotes}}})"
        elif self._columns:
            outside = rf"\n {{,{self._columns[-1] - 1}}}\S"
        else:
            return limit
        found = re.compile(outside).search(self._text, position, limit)
        return found.start() if found else limit

    def _read_line(self) -> None:
        end = self._text.find("\n", self._position) % (len(self._text) + 1)
        line, self._position = self._text[self._position : end].expandtabs(4), end + 1
        while self._columns and line.strip() and line[: self._columns[-1]].strip():
            self._columns.pop()
        column = 0
        while mark := _ITEM_MARK.match(line, column):
            self._columns.append(column := mark.end())
