"""Splits text into the words that are indexed and searched for. templates/assets/search/words.js does the same.

A token is a word as it was written. A stemmer needs its accents, and a name in code its capitals.
"""

import re
import unicodedata

from compiler.words import is_unspaced, spaced_and_folded, split_spaced

_LONGEST_WORD = 40
_HIRAGANA = {code: code - 0x60 for code in range(0x30A1, 0x30F7)}  # by katakana

# As in C++ and C#.
_SIGN_AFTER_NAME = r"(?:\+\+(?<=[A-Za-z]..)|#(?<=[A-Za-z].))(?![A-Za-z0-9+#])"


class _Characters(dict[int, str]):
    """A table for `str.translate` that keeps plain letters as they are, and folds everything else."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = spaced_and_folded(character)
        is_kept = folded.isalpha() and not is_unspaced(folded) and unicodedata.is_normalized("NFKC", character)
        self[code] = character if is_kept else folded.translate(_HIRAGANA)
        return self[code]


_CHARACTERS = _Characters()


def tokens(text: str) -> list[str]:
    """Return the text's tokens, in order. In a script without spaces, each is a character with the one after it."""
    text = unicodedata.normalize("NFC", text)
    if "#" not in text and "++" not in text:
        return _split(text)
    found: list[str] = []
    pieces = re.split(f"({_SIGN_AFTER_NAME})", text)
    for piece, sign in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        found += _split(piece)
        if sign:
            found[-1] += sign
    return found


def _split(text: str) -> list[str]:
    # `translate` is several times as fast on text that is all ASCII, which most lines are even where a page is not.
    return split_spaced(" ".join([line.translate(_CHARACTERS) for line in text.split("\n")]))


def word_of(token: str) -> str:
    """Return a token without its letter case and accents."""
    if token.isascii():
        return token[:_LONGEST_WORD].lower()
    name = token.rstrip("+#")
    return token if is_unspaced(token) else (spaced_and_folded(name) + token[len(name) :])[:_LONGEST_WORD]


def words(text: str) -> list[str]:
    """Return the text's words, in order."""
    return list(map(word_of, tokens(text)))


def parts_of(token: str) -> list[str]:
    """Return the parts of a name such as `getHTTPHeader`, or nothing if the token is no such name."""
    if token[1:].islower() or not token.isascii():
        return []
    parts = re.findall(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+", token)
    return parts if len(parts) > 1 and not token.isupper() else []
