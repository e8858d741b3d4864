"""Find the sentence around each link, which the linked page shows among its backlinks."""

import re

from compiler.document.page import Reference
from compiler.document.tree import one_line

_REACH = 120  # characters on each side of a link that may belong to its sentence
_STOP = re.compile(r"""[.!?؟۔।][)"'”’»]*\s|[。！？][」』）]*""")
_LAST_WORD = re.compile(r"[^\W_]*\Z")
# These often stand before a name or a number. Any abbreviation before a word in lower case is recognised by that.
_ABBREVIATIONS = frozenset(
    "mr mrs ms dr prof st mt jr sr sra mme vs cf eg ie etc al approx incl ca no nr vol ch sec fig eq pp ed "
    "jan feb apr aug sep sept oct nov dec bzw vgl ggf evtl inkl usw abb ex см напр рис стр".split()
)
_LONGEST_ABBREVIATION = max(map(len, _ABBREVIATIONS))


def _ends_sentence(stop: re.Match[str]) -> bool:
    text, at, following = stop.string, stop.start(), stop.string[stop.end() : stop.end() + 1]
    if stop[0][-1].isspace() and (following.islower() or following in ("=", "+")):  # as in `Yahoo! mail` and `n! = 1`
        return False
    if text[at] != ".":
        return True
    last = _LAST_WORD.search(text, max(at - _LONGEST_ABBREVIATION - 1, 0), at)
    word = last[0].lower() if last else ""
    is_initial = len(word) == 1 and word != word.upper()  # as in `e.g.`, `z. B.` and `J. Smith`
    return not (is_initial or word in _ABBREVIATIONS)


def add_sentences(text: str, links: list[tuple[Reference, int]], *, is_tidy: bool) -> None:
    """Give each link the sentence around it.

    The links come in order, each with its position in the text. A tidy text has only single spaces.
    """
    stops = filter(_ends_sentence, _STOP.finditer(text))
    before, after = None, next(stops, None)
    for link, position in links:
        while after and after.start() < position:
            before, after = after, next(stops, None)
        start, end = position - _REACH, position + _REACH
        if before and before.start() >= start:
            opening = text[before.end() : position]
        else:
            opening = "…" + text[start:position].split(" ", 1)[-1] if start > 0 else text[:position]
        if after and after.end() <= end:
            rest = text[position : after.end()]
        else:
            rest = text[position:end].rsplit(" ", 1)[0] + "…" if end < len(text) else text[position:]
        link.sentence = (opening + rest).strip() if is_tidy else one_line(opening + rest)
