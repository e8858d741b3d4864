"""The search index's format. templates/assets/search/format.js has the same.

A shard is lines of a key, a tab and a list of items, each after a space:

    gardens   the terms of this word: its stem in each language that has it. A word that is its own term has no line.
    =garden   the postings of this term. A stop word's term ends in `!`.
    =ga*      the postings of the titles with a word that starts so, as too few letters name no shard of words
    =tag:a    the postings of a filter; and `=#` has one for each page, with its length
    ~rde      the words of titles that start so once one of their first letters is left out
    <den      the long words that end so

A posting is a page's id, then perhaps one character that marks the term as part of a heading or of a name, then two
for each use of the term: the hashes of the two words that follow. Those find phrases without positions, so an edit
changes only the lines of the words that it touches and of the two before them.

The index itself says which words share a stem and which are stop words, so its readers need to know no language.
"""

from functools import lru_cache
from zlib import crc32

from compiler.engine.hashing import shard_of
from compiler.words import is_unspaced

POSTINGS, MISSPELLED, ENDING = "=", "~", "<"
STOP, START, LENGTHS = "!", "*", "#"
ID_LENGTH = 6
KEY_LETTERS = 3

IN_HEADING = 33  # a name's mark is this plus the number of its words
LONGEST_NAME = 12
FIRST_HASH, _HASHES = 48, 79
_LETTERS_HASHED = 5  # so that most endings make no difference

LENGTH_STEP = 1.25  # lengths are rounded to its powers, so that most edits leave them as they are

_FIRST_HAN = "\u3400"


def hash_of(word: str) -> int:
    """Return the code of the character that stands for a word in the postings of the words before it."""
    return FIRST_HASH + crc32(word[:_LETTERS_HASHED].encode()) % _HASHES


def is_han(word: str) -> bool:
    """Tell whether a word starts in Han or Hangul, where one character says as much as several letters."""
    return word >= _FIRST_HAN


def letters_per_shard(word: str) -> int:
    """Return how many letters choose a word's shard. The fewer a script has, the more it takes to spread its words."""
    if is_han(word):
        return 1
    return 2 if is_unspaced(word) else KEY_LETTERS


def shard_for(key: str, shards: int) -> str:
    """Return the shard of a key. Words that start alike share one, so that a search by prefix loads one file."""
    text = key.lstrip(POSTINGS + MISSPELLED + ENDING).rstrip(STOP)
    return shard_of(text, shards) if ":" in text else _shard_of_start(text[:KEY_LETTERS], shards)


@lru_cache(maxsize=65536)
def _shard_of_start(start: str, shards: int) -> str:
    return shard_of(start[: letters_per_shard(start)], shards)


def filter_term(kind: str, words_of_value: list[str]) -> str:
    """Return the term of a filter, such as that for a tag."""
    return f"{kind}:{'-'.join(words_of_value)}"


def starts_less_a_letter(word: str) -> list[str]:
    """Return how the word starts with each of its first letters left out. A word and its typo have one in common."""
    return [(word[:at] + word[at + 1 :])[:KEY_LETTERS] for at in range(KEY_LETTERS)]
