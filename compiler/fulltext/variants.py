"""Finds what a query's word may stand for in the index. templates/assets/search/variants.js does the same."""

import re

from compiler.fulltext.format import (
    ENDING,
    KEY_LETTERS,
    MISSPELLED,
    POSTINGS,
    START,
    STOP,
    letters_per_shard,
    starts_less_a_letter,
)
from compiler.fulltext.index import WordIndex
from compiler.words import is_unspaced

_SHORTEST_PART = 4
_LONGEST_ENDING = 4
_COMMON_PAGES = 30  # the compounds of a word on so many are not worth the shards that they would load
_MOST_ELSEWHERE = 6  # words from other shards, each of which is a file to load
_LETTERS_FOR_TWO_TYPOS = 8


def same_words(index: WordIndex, word: str) -> list[str]:
    """Return the word if the index has it, or else the words that are as good."""
    if is_unspaced(word) and len(word) == 1:
        return longer_words(index, word, is_last=True)
    if index.terms(word):
        return [word]
    plain = _without_umlauts(word)
    return [other for other in index.words_from(plain[:KEY_LETTERS]) if _without_umlauts(other) == plain]


def longer_words(index: WordIndex, word: str, *, is_last: bool) -> list[str]:
    """Return the words that start with this one, and the compounds that end with it."""
    if len(word) < letters_per_shard(word):
        return [word, word + START] if is_last else []
    if len(word) < _SHORTEST_PART:
        return index.words_from(word) if is_last else []
    if sum(len(index.items(POSTINGS + term)) for term in index.terms(word)) >= _COMMON_PAGES:
        return index.words_from(word)
    compounds = {
        other
        for end in [word, *index.terms(word)]
        if len(end) >= _SHORTEST_PART and not end.endswith(STOP)
        for other in index.items(ENDING + end[-KEY_LETTERS:])
        if other[KEY_LETTERS:].endswith(end)
    }
    return index.words_from(word) + _shortest(compounds)


def likely_stems(index: WordIndex, word: str) -> list[str]:
    """Return the longest word that an unknown one could be with an ending added."""
    shortest = max(KEY_LETTERS, len(word) - _LONGEST_ENDING, len(word) // 2 + 1)
    starts = (word[:size] for size in range(len(word) - 1, shortest - 1, -1))
    return [start for start in starts if _takes_endings(index.terms(start)) and not re.search("[0-9]", word)][:1]


def corrections(index: WordIndex, word: str) -> list[str]:
    """Return the words of which this one could be a typo."""
    if len(word) < KEY_LETTERS or word.isdecimal():
        return []
    starts = [word[:KEY_LETTERS], *starts_less_a_letter(word)]
    candidates = {other for start in starts for other in index.items(MISSPELLED + start)}
    candidates.update(other for start in starts for other in index.words_from(start))
    most = 2 if len(word) >= _LETTERS_FOR_TWO_TYPOS else 1
    near = {other for other in candidates if other != word and _is_within(word, other, most)}
    return _shortest({other for other in near if _is_within(word, other, 1)} or near)


def halves(index: WordIndex, word: str) -> list[str]:
    """Return the two known words that an unknown one is made of, perhaps with a letter between them, or nothing."""
    for size in range(len(word) - 2, 1, -1):
        if index.terms(word[:size]):
            for rest in (word[size:], word[size + 1 :]):
                if len(rest) > 1 and index.terms(rest):
                    return [word[:size], rest]
    return []


def _takes_endings(terms: list[str]) -> bool:
    """Tell whether a word with these terms is known, and is no stop word."""
    return bool(terms) and not any(term.endswith(STOP) for term in terms)


def _without_umlauts(word: str) -> str:
    """Return a word as it is folded when its "ae", "oe" and "ue" are written as umlauts."""
    return re.sub("([aou])e", r"\1", word)


def _shortest(found: set[str]) -> list[str]:
    return sorted(found, key=lambda word: (len(word), word))[:_MOST_ELSEWHERE]


def _is_within(one: str, other: str, typos: int) -> bool:
    """Tell whether so many letters added, dropped, replaced or swapped make one word of the other."""
    if one == other or not typos or abs(len(one) - len(other)) > typos:
        return one == other
    at = 0
    while one[at : at + 1] == other[at : at + 1]:
        at += 1
    one, other = one[at:], other[at:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[:2][::-1]:
        rests.append((one[2:], other[2:]))
    return any(_is_within(*rest, typos - 1) for rest in rests)
