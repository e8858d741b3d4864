"""Splits text into words, and into terms, which are words in the singular. Search builds on this in fulltext/."""

import re
import unicodedata
from functools import cache

# These patterns take 7 ms to compile, so `re` is left to compile each when it is first used.

# Accents, Hebrew points, Arabic vowel signs and stretching, and characters that cannot be seen.
_IGNORED = r"[\xad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\u200c\u200d\ufe0f]+"
# Letters that Unicode does not split into a base and an accent.
_PLAINER = dict(zip("ßæœøđðłıςىیکة", "ss ae oe o d d l i σ ي ي ك ه".split(), strict=True))
_NOT_PLAIN = f"[{''.join(_PLAINER)}]"

# Thai, Lao, Burmese, Khmer, kana and Han have no spaces, and Korean joins its particles to their words.
_UNSPACED = (
    r"\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
    r"\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
_INDIC = r"[\u0900-\u0963\u0966-\u0dff]"  # their vowel signs are no letters to a regular expression

_VOICING = r"\u3099\u309a"  # half-width kana have these apart, until they are composed

_NOT_IN_WORD = rf"(?![^\W_]|{_INDIC}|[{_UNSPACED}{_VOICING}])(?s:.)"
_MAY_BE_UNSPACED = r"[^\0-\u0dff\u1e00-\u3004]"
_ONE_UNSPACED = f"[{_UNSPACED}]"
_ANY_WORD = rf"(?=([{_UNSPACED}]{{1,2}}|(?:[^\W_{_UNSPACED}]+|{_INDIC})+))(?:[{_UNSPACED}]|\1)"


def lower(text: str) -> str:
    """Return the text in lower case. The İ of a Turkish keyboard becomes i, where `str.lower` adds a second dot."""
    return text.replace("İ", "i").lower()


def fold(text: str) -> str:
    """Return the text without letter case and accents."""
    bare = re.sub(_IGNORED, "", unicodedata.normalize("NFKD", text).lower())
    return unicodedata.normalize("NFC", re.sub(_NOT_PLAIN, lambda letter: _PLAINER[letter[0]], bare))


def words(text: str) -> list[str]:
    """Return the text's words, folded and in order.

    Where a script has no spaces, each character starts a word, made of itself and the character after it.
    """
    return split_spaced(spaced_and_folded(text))


def spaced_and_folded(text: str) -> str:
    """Return the text folded, with a space for each character that is no part of a word."""
    return text.translate(_FOLDED)


def split_spaced(text: str) -> list[str]:
    """Return the words of a text that has only words and spaces."""
    spaced = unicodedata.normalize("NFC", text)
    if spaced.isascii() or not re.search(_MAY_BE_UNSPACED, spaced):
        return spaced.split()
    return re.findall(_ANY_WORD, spaced)


class _FoldedCharacters(dict[int, str]):
    """A table for `str.translate` that folds each character, and turns what is no part of a word into a space."""

    def __missing__(self, code: int) -> str:
        folded = self[code] = re.sub(_NOT_IN_WORD, " ", fold(chr(code)))
        return folded


_FOLDED = _FoldedCharacters()


def is_unspaced(word: str) -> bool:
    """Tell whether a word begins in a script that has no spaces."""
    return not word.isascii() and _is_unspaced_character(word[0])


@cache
def _is_unspaced_character(character: str) -> bool:
    return bool(re.match(_MAY_BE_UNSPACED, character) and re.match(_ONE_UNSPACED, character))


def singular(word: str) -> str:
    """Remove an English plural ending. It is rough, but both sides of a comparison come out alike."""
    if len(word) < 4 or word[-1] != "s" or word[-2] == "s":
        return word
    return f"{word[:-3]}y" if word.endswith("ies") else word[:-1]


def terms(text: str) -> list[str]:
    """Return the text's words, each in the singular."""
    return list(map(singular, words(text)))


def phrase(text: str) -> str:
    """Return the text's terms, joined by spaces."""
    return " ".join(terms(text))


def mentions(text: str, name: str) -> bool:
    """Tell whether a text holds a name. Both must be results of `phrase`."""
    wanted = f" {name}" if ends_openly(name) else f" {name} "
    return wanted in f" {text} "


def ends_openly(name: str) -> bool:
    """Tell whether a name ends in a script without spaces, where a text joins the next character to its last term."""
    return len(words(name[-1:] * 2)) > 1
