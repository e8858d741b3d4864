"""Gathers the pages that have one word of a query. templates/assets/search/matches.js does the same."""

import math

from msgspec import Struct

from compiler.fulltext.format import FIRST_HASH, IN_HEADING, KEY_LETTERS, STOP, hash_of
from compiler.fulltext.index import WordIndex
from compiler.fulltext.variants import corrections, likely_stems, longer_words, same_words
from compiler.words import is_unspaced

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # k1 and b of BM25
_HEADING_COUNTS_AS, _NAME_COUNTS_AS = 1, 2  # further uses
_WORTH_OF_STEM, _WORTH_OF_TYPO, _WORTH_OF_LONGER = 0.9, 0.7, 0.6


class Use(Struct, gc=False):
    """How one page uses a word."""

    followers: str = ""  # the hashes of the next two words, for each time
    mark: int = 0  # for a heading or a name
    worth: float = 1  # less if the page has only a longer word or a guess
    score: float = 0

    @property
    def share_of_name(self) -> float:
        """Return how much of the page's title, or of an alias, the word is."""
        return self.worth / (self.mark - IN_HEADING) if self.mark > IN_HEADING else 0

    def is_followed_by(self, second: str, third: str | None) -> bool:
        """Tell whether the next word ever has one of some hashes, and the word after it one of the others, if given."""
        pairs = zip(self.followers[::2], self.followers[1::2], strict=True)
        return any(one in second and (third is None or other in third) for one, other in pairs)


class Match(Struct):
    """One word of a query, with the pages that have it."""

    word: str
    uses: dict[str, Use]  # by the page's id
    forms: list[str]  # the words that count as this one
    hashes: str  # by which the postings of the words before may name it
    is_stop_word: bool
    is_known: bool  # the index has it, and it is no guess


def match(index: WordIndex, word: str, *, is_last: bool = False, exact: bool = False, doubt: bool = False) -> Match:
    """Find a word and what else it may stand for. With `doubt`, even a word that the index has may be a typo."""
    same = same_words(index, word)
    stems = [] if same or exact or is_unspaced(word) else likely_stems(index, word)
    others = [] if exact or is_unspaced(word) else longer_words(index, word, is_last=is_last)
    typos = [] if exact or is_unspaced(word) or (same and not doubt) else corrections(index, word)

    uses: dict[str, Use] = {}
    terms: list[str] = []
    for worth, some in ((1, same), (_WORTH_OF_STEM, stems), (_WORTH_OF_TYPO, typos), (_WORTH_OF_LONGER, others)):
        if more := [term for term in _terms(index, some) if term not in terms]:
            terms += more
            for page, use in _uses(index, terms, worth).items():
                if page not in uses or use.score > uses[page].score:
                    uses[page] = use

    own_terms = _terms(index, same)
    stop_pages = sum(len(index.postings(term)) * (1 if term.endswith(STOP) else -1) for term in own_terms)
    inflected = [other for other in index.words_from(word[:KEY_LETTERS]) if set(index.terms(other)) & set(terms)]
    forms = sorted({*same, *stems, *typos, *others, *inflected})
    meant = same if same and not doubt else [*same, *stems, *typos, *others]
    hashes = "".join(chr(hash_of(each)) for each in [word, *meant])
    is_stop_word = stop_pages >= 0 and any(term.endswith(STOP) for term in own_terms)
    return Match(word, uses, forms, hashes, is_stop_word, bool(same or stems))


def _terms(index: WordIndex, some: list[str]) -> list[str]:
    return sorted({term for word in some for term in index.terms(word)})


def _uses(index: WordIndex, terms: list[str], worth: float) -> dict[str, Use]:
    """Score each page by BM25, as if the terms were one."""
    uses: dict[str, Use] = {}
    for term in terms:
        for page, posting in index.postings(term).items():
            use = uses.get(page) or uses.setdefault(page, Use(worth=worth))
            if ord(posting[0]) < FIRST_HASH:
                mark, posting = ord(posting[0]), posting[1:]
                use.mark = min(use.mark, mark) if min(use.mark, mark) > IN_HEADING else max(use.mark, mark)
            use.followers += posting
    lengths = index.lengths
    rarity = math.log(1 + (len(lengths) - len(uses) + 0.5) / (len(uses) + 0.5))
    for page, use in uses.items():
        marked = _NAME_COUNTS_AS if use.mark > IN_HEADING else _HEADING_COUNTS_AS
        count = len(use.followers) / 2 + (marked if use.mark else 0)
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths.get(page, 1))
        use.score = worth * rarity * count / (count + damping)
    return uses
