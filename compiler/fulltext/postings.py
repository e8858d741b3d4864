"""Writes the search index's lines for a batch of pages. format.py describes them."""

import math
from collections import defaultdict
from functools import lru_cache

from compiler.fulltext.format import (
    ENDING,
    FIRST_HASH,
    IN_HEADING,
    KEY_LETTERS,
    LENGTH_STEP,
    LENGTHS,
    LONGEST_NAME,
    MISSPELLED,
    POSTINGS,
    START,
    STOP,
    hash_of,
    letters_per_shard,
    shard_for,
    starts_less_a_letter,
)
from compiler.fulltext.languages import Language, language_named, language_of
from compiler.fulltext.tokens import parts_of, tokens, word_of
from compiler.words import is_unspaced

_SHORTEST_COMPOUND = 8


@lru_cache(maxsize=65536)  # the next batch is likely to have many of the same words
def _analyse(language: Language, token: str) -> tuple[str, str, int, list[str]]:
    """Return a token's word, its term, its hash and its parts."""
    if is_unspaced(token):
        return token, token, hash_of(token), []
    word, lower = word_of(token), token.lower()
    stem = language.stem(lower)
    term = word if stem == lower or not stem else word_of(stem)
    return word, term + STOP if lower in language.stop_words else term, hash_of(word), parts_of(token)


class _Vocabulary(dict[str, str]):
    """The term of each token of one language, which is worked out when the token is first met."""

    def __init__(self, language: Language, pointers: defaultdict[str, set[str]]) -> None:
        self.hashes: dict[str, int] = {}
        self.parts: dict[str, list[str]] = {}
        self._language, self._pointers = language, pointers

    def __missing__(self, token: str) -> str:
        word, term, self.hashes[token], parts = _analyse(self._language, token)
        if term != word:
            self._pointers[word].add(term)
        if self._language.joins_words:
            _point_from_ending(self._pointers, word)
        if parts:
            self.parts[token] = parts
        self[token] = term
        return term

    def parts_among(self, some: list[str]) -> list[str]:
        """Return the parts of those tokens that are names in code, each name once."""
        return [part for name in sorted(self.parts.keys() & some) for part in self.parts[name]]


class PostingsBatch:
    """Collects the lines of several pages."""

    def __init__(self, site_language: str) -> None:
        self._language = language_named(site_language)
        self._postings: defaultdict[str, bytearray] = defaultdict(bytearray)  # by term
        self._pointers: defaultdict[str, set[str]] = defaultdict(set)  # the items of all other lines, by key
        self._vocabularies: dict[Language, _Vocabulary] = {}
        # A question has stop words that a small wiki may lack, and they must not pass for words that it is about.
        for token in self._language.stop_words:
            word, term, _, _ = _analyse(self._language, token)
            if term != word:
                self._pointers[word].add(term)

    def add(self, page_id: str, text: str, names: list[str], headings: str, filters: list[str]) -> None:
        """Add one page. `text` includes its headings and its names, of which the first is the title."""
        found = tokens(text)
        vocabulary = self._vocabulary(language_of(found, self._language))
        terms = list(map(vocabulary.__getitem__, found))
        parts = vocabulary.parts_among(found)
        terms += map(vocabulary.__getitem__, parts)
        hashes = [*map(vocabulary.hashes.__getitem__, found + parts), FIRST_HASH, FIRST_HASH]

        marks = dict.fromkeys(map(vocabulary.__getitem__, tokens(headings)), IN_HEADING)
        for number, name in reversed(list(enumerate(names))):
            marks |= self._name_marks(vocabulary, tokens(name), is_alias=number > 0)
        marks[LENGTHS] = FIRST_HASH + round(math.log(len(found) + 1, LENGTH_STEP))

        postings, start = self._postings, f" {page_id}".encode()
        for term in {*terms, *marks, *filters}:
            postings[term].extend(start)
        for term, mark in marks.items():
            postings[term].append(mark)
        for posting, second, third in zip(map(postings.__getitem__, terms), hashes[1:], hashes[2:], strict=False):
            posting.append(second)
            posting.append(third)

    def lines_by_shard(self, shards: int) -> dict[str, bytes]:
        """Return all lines so far, by the shard that each belongs in."""
        lines: defaultdict[str, list[bytes]] = defaultdict(list)
        for term, postings in self._postings.items():
            lines[shard_for(term, shards)].append(f"{POSTINGS}{term}\t".encode() + postings + b"\n")
        for key, items in self._pointers.items():
            lines[shard_for(key, shards)].append(f"{key}\t {' '.join(sorted(items))}\n".encode())
        return {shard: b"".join(sorted(lines[shard])) for shard in sorted(lines)}

    def _vocabulary(self, language: Language) -> _Vocabulary:
        if language not in self._vocabularies:
            self._vocabularies[language] = _Vocabulary(language, self._pointers)
        return self._vocabularies[language]

    def _name_marks(self, vocabulary: _Vocabulary, name: list[str], *, is_alias: bool) -> dict[str, int]:
        """Return the mark for each term of a name, and add the lines that lead to its words from a part or a typo."""
        terms = [vocabulary[token] for token in name]
        terms += [vocabulary[part] for part in vocabulary.parts_among(name)]
        for word in map(word_of, name):
            terms += [word[:size] + START for size in range(1, min(len(word), letters_per_shard(word)))]
            if len(word) >= KEY_LETTERS:
                _point_from_ending(self._pointers, word)
                for start in starts_less_a_letter(word):
                    self._pointers[MISSPELLED + start].add(word)
        return dict.fromkeys(terms, IN_HEADING + min(len(name) + is_alias, LONGEST_NAME))


def _point_from_ending(pointers: defaultdict[str, set[str]], word: str) -> None:
    if len(word) >= _SHORTEST_COMPOUND:
        pointers[ENDING + word[-KEY_LETTERS:]].add(word)
