"""Checks the citations in a model's answer, whole or while it arrives."""

import re
from collections.abc import Callable

_CODE = r"```.*?(?:```|\Z)|`[^`\n]*+`?"  # in which `[0]` is an index
_ONE = r"(?:\^|(?i:passage|source)s? ?)?\d{1,9}(?: ?[-–] ?\d{1,9})?"
CITATION = re.compile(rf"(?s){_CODE}|(?P<space> ?)[\[【] ?(?P<numbers>{_ONE}(?: ?[,;，、] ?{_ONE})*+) ?[\]】]")
_PART_OF_CITATION = re.compile(r"\s*+(?:[\[【][^\[\]【】\n]{0,200})?\Z")
_CHARACTERS_HELD = 200


def renumber(text: str, passages: int) -> tuple[str, list[int]]:
    """Number the citations in the order of their first use, and remove those that name no passage.

    Return the text, and the index of the passage that each new number stands for.
    """
    cited: dict[int, int] = {}

    def renumbered(citation: re.Match[str]) -> str:
        if not citation["numbers"]:
            return citation[0]
        ranges = re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", citation["numbers"])
        named = [n for first, last in ranges for n in range(max(int(first), 1), min(int(last or first), passages) + 1)]
        marks = "".join(f"[{cited.setdefault(number, len(cited) + 1)}]" for number in dict.fromkeys(named))
        return marks and citation["space"] + marks

    return CITATION.sub(renumbered, text).strip(), [number - 1 for number in cited]


class Streamer:
    """Passes on an answer piece by piece, with its citations as `renumber` will leave them."""

    def __init__(self, passages: int, write: Callable[[str], object]) -> None:
        self._passages, self._write, self._written = passages, write, ""

    def update(self, so_far: str) -> None:
        """Write what is new. The opening is held until its first citation, in case a mark ends it as reasoning."""
        text, cited = renumber(_PART_OF_CITATION.sub("", so_far, count=1), self._passages)
        if (cited or len(text) > _CHARACTERS_HELD) and not self._written.startswith(text):
            self.finish(text)

    def finish(self, text: str) -> None:
        """Write the rest of a text, or all of it after a blank line if it does not start with what was written."""
        if piece := text[len(self._written) :] if text.startswith(self._written) else f"\n\n{text}":
            self._write(piece)
        self._written = text
