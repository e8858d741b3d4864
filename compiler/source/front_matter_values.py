"""Reads the values of front matter as texts, lists, numbers or dates."""

import re

from compiler.problems import Problem
from compiler.source.dates import parse_date
from compiler.source.front_matter_syntax import Pairs, Scalar
from compiler.source.public_text import public_text

MAX_TAG_CHARACTERS = 200  # each level of a nested tag gets a page

# Left for `re` to compile when first needed, which for most notes is never.
_LIST_ITEM = r"(?:\[\[[^\[\]]*\]\]|[^,])+"


class ValueReader:
    """Reads values as texts, lists or dates, however they were typed.

    Each method takes all that was typed for one thing, under any of its keys, in order.
    """

    def __init__(self, first_line: int, *, tags_are_words: bool = False) -> None:
        self._tags_are_words = tags_are_words  # in a text, a space separates tags as a comma does
        self.problems: list[Problem] = []
        self.lines: dict[str, int] = {}  # of each text that was read
        self._first_line = first_line

    def line(self, value: object) -> int:
        """Return the line of the note on which a value stands."""
        return self._first_line + (value.line if isinstance(value, Scalar) else 0)

    def texts(self, values: list[object]) -> tuple[str, ...]:
        """Return every text in the values, with lists and tables flattened."""
        return tuple(text for value in values for text in self._scalars(value))

    def text(self, values: list[object]) -> str:
        """Return the first value that is not empty, as one line."""
        for value in values:
            if texts := self._scalars(value):
                return " ".join(", ".join(texts).split())
        return ""

    def items(self, values: list[object], *, other_separator: str = "") -> tuple[str, ...]:
        """Return a list's items, or the parts of a text between its commas and matches of the other separator."""
        found: list[str] = []
        for value in values:
            texts = self._scalars(value)
            if isinstance(value, str) and texts:
                parts = re.findall(_LIST_ITEM, re.sub(other_separator, ",", texts[0]) if other_separator else texts[0])
                texts = [part.strip() for part in parts]
                self.lines |= dict.fromkeys(texts, self.line(value))
            found += filter(None, texts)
        return tuple(dict.fromkeys(found))

    def tags(self, values: list[object]) -> tuple[str, ...]:
        """Return the items as tags, without their `#`."""
        items = self.items(values, other_separator=r"\s|，" if self._tags_are_words else r"\s#|，")
        tags = [tag.lstrip("#").strip("/ ") for tag in items]
        return tuple([tag for tag in tags if 0 < len(tag) <= MAX_TAG_CHARACTERS])

    def words(self, values: list[object]) -> tuple[str, ...]:
        """Return the words of all items."""
        return tuple(" ".join(self.items(values)).split())

    def flag(self, values: list[object]) -> bool:
        """Return whether the first value is there, and is anything but a plain no."""
        return self.text(values).lower() not in ("", "false", "no", "off", "n", "0", "null", "~")

    def number(self, values: list[object]) -> float | None:
        """Return the first value as a number, or None if it is something else."""
        typed = self.text(values)
        return float(typed) if re.fullmatch(r"[-+]?[0-9]{0,15}\.?[0-9]{1,15}", typed) else None

    def date(self, values: list[object]) -> str:
        """Return the first value as an ISO date. If it is no date, record a problem and return nothing."""
        # Docusaurus has the date in a table, beside the author, and so has Material's blog, beside that of an update.
        tables = [dict(value) if isinstance(value, Pairs) else {"date": value} for value in values]
        typed = self.text([table.get("date", table.get("created", "")) for table in tables])
        try:
            return parse_date(re.sub(r"[\[\]]", "", typed)) if typed else ""
        except ValueError as error:
            line = self.lines.get(typed, self._first_line)
            self.problems.append(Problem("bad-date", f"{error}; the page is built without this date", line))
            return ""

    def _scalars(self, value: object) -> list[str]:
        match value:
            case str():
                return self._cleaned(str(value), value)
            case Pairs():
                return [f"{public_text(key)}: {', '.join(self._scalars(item))}" for key, item in value]
            case [[str(name)]]:  # how YAML reads a wikilink without quotes
                return self._cleaned(f"[[{name}]]", name)
        assert isinstance(value, list)
        return [text for item in value for text in self._scalars(item)]

    def _cleaned(self, text: str, value: object) -> list[str]:
        """Return the public text of a value, in a list that is empty if nothing is left."""
        if text := public_text(text):
            self.lines[text] = self.line(value)
        return [text] if text else []
