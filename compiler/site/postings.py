"""The search index's lines: a term, a tab, and a posting for each page that has the term.

A posting is a page's id and one character for how the page uses the term. Counts are rounded, and a page's length
is kept apart under a term of its own, so an edit changes only the lines of the words that it touches.
templates/assets/search/ranking.js reads this format.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from compiler.site.sharding import shard_of
from compiler.words import is_unspaced, words

_LENGTHS = "#"
_LONGEST_TERM = 40
_MOST_LETTERS_PER_SHARD = 3
_FIRST_HAN = "\u3400"
_PIECES_REMEMBERED = 30_000

# The character is _FIRST_MARK + 8 * place + level.
_FIRST_MARK = 40
_IN_HEADING = 1  # a place; the title's is this plus the number of its words
_LONGEST_TITLE = 8
_COUNT_AT_LEVEL = (0, 1, 2, 3, 5, 8, 16, 32)
_LEVELS = [sum(count >= least for least in _COUNT_AT_LEVEL) - 1 for count in range(_COUNT_AT_LEVEL[-1] + 1)]


class _TermsByPiece(dict[str, list[str]]):
    """Most of what stands between two spaces came before, and looking it up is quicker than folding it again."""

    def __missing__(self, piece: str) -> list[str]:
        terms = words(piece)
        if len(piece) > _LONGEST_TERM // 2:  # too long to come again
            return [term[:_LONGEST_TERM] for term in terms]
        if len(self) > _PIECES_REMEMBERED:
            self.clear()
        self[piece] = terms
        return terms


_terms_of_piece = _TermsByPiece().__getitem__


def _terms(text: str) -> Iterable[str]:
    return chain.from_iterable(map(_terms_of_piece, text.split()))


def postings_of(page_id: str, title: str, headings: str, text: str) -> dict[str, str]:
    def posting(place: int, count: int) -> str:
        return page_id + chr(_FIRST_MARK + 8 * place + _LEVELS[min(count, len(_LEVELS) - 1)])

    counts = Counter(_terms(text))
    plain = {count: posting(0, count) for count in set(counts.values())}
    found = dict(zip(counts, map(plain.__getitem__, counts.values()), strict=True))
    named = set(_terms(title))
    # Too few letters name no shard of whole words, so until more are typed they find titles only.
    starts = {f"{term[:size]}*" for term in named for size in range(1, min(len(term), _letters_per_shard(term)))}
    in_title = _IN_HEADING + min(len(named), _LONGEST_TITLE)
    found |= {term: posting(_IN_HEADING, counts.get(term, 0)) for term in set(_terms(headings))}
    found |= {term: posting(in_title, counts.get(term, 0)) for term in named | starts}
    found[_LENGTHS] = page_id + chr(_FIRST_MARK + counts.total().bit_length())
    return found


def _letters_per_shard(term: str) -> int:
    """The fewer letters a script has, the more it takes to spread its terms."""
    return 1 if term[0] >= _FIRST_HAN else 2 if is_unspaced(term) else _MOST_LETTERS_PER_SHARD


@lru_cache(maxsize=1 << 15)
def _shard(start: str, shards: int) -> str:
    """Terms that start alike share a shard, so that a search by prefix loads one."""
    letters = _letters_per_shard(start)
    return shard_of(start[: letters if len(start.rstrip("*")) >= letters else 1], shards)


def lines_by_shard(pages: Iterable[dict[str, str]], shards: int) -> dict[str, str]:
    postings: defaultdict[str, str] = defaultdict(str)
    for page in pages:
        for term, posting in page.items():
            postings[term] += posting
    lines: defaultdict[str, str] = defaultdict(str)
    for term in sorted(postings):
        lines[_shard(term[:_MOST_LETTERS_PER_SHARD], shards)] += f"{term}\t{postings[term]}\n"
    return dict(lines)
