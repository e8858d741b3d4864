"""Reads a query: its words, quoted phrases and filters. templates/assets/search/query.js does the same."""

import re

from msgspec import Struct

from compiler.fulltext.format import filter_term
from compiler.fulltext.tokens import words
from compiler.words import is_unspaced

MOST_KEYWORDS = 3  # a longer query is taken for a question, which a page may answer without having every word

_MOST_WORDS = 200
_QUOTES = "[“”„«»「」＂]"
_FILTER = r'(?<![^ ])(tag|folder):(?:"([^"]*)"?|([^ ]*))'


class Query(Struct, frozen=True):
    """What a reader asked for."""

    text: str  # without the filters
    runs: list[list[str]]  # the words, split where one need not follow another in a page
    phrases: list[list[str]]  # the runs that were in quotes
    filters: list[str]  # as terms


def parse(text: str) -> Query:
    """Return what a query's text asks for."""
    text = re.sub(_QUOTES, '"', " ".join(text.split()))
    values = [(kind, words(quoted or bare)) for kind, quoted, bare in re.findall(_FILTER, text)]
    runs: list[list[str]] = []
    phrases: list[list[str]] = []
    text = re.sub(_FILTER, "", text).strip()
    pieces = text.split('"')
    for number, piece in enumerate(pieces):
        some = _runs_of(words(piece)[: _MOST_WORDS - sum(map(len, runs))])
        runs += some
        if number % 2 and number + 1 < len(pieces):
            phrases += some
    if sum(map(len, runs)) - sum(map(len, phrases)) > MOST_KEYWORDS:
        phrases = []  # in a question, quotes set off a name, which the answer may put another way
    return Query(text, runs, phrases, [filter_term(kind, value) for kind, value in values if value])


def _runs_of(found: list[str]) -> list[list[str]]:
    """Split words where text without spaces ends. Its last character stands alone, and the pair before has it too."""
    runs: list[list[str]] = [[]]
    for before, word in zip(["", *found], found, strict=False):
        if is_unspaced(word) and before[1:] == word:
            runs.append([])
        else:
            runs[-1].append(word)
    return [run for run in runs if run]


def has_phrases(text: str, phrases: list[list[str]]) -> bool:
    """Tell whether a text has each phrase, word for word. The index has only hashes, which now and then agree."""
    joined = f" {' '.join(words(text))} " if phrases else ""
    return all(f" {' '.join(phrase)}{'' if is_unspaced(phrase[-1]) else ' '}" in joined for phrase in phrases)
