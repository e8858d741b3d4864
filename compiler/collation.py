"""Sorts names as readers of a language expect, in the same way on every machine.

The order follows Unicode's collation algorithm: letters decide first, then accents, then letter case. The system's
locales differ from one machine to the next, and ICU's Python binding has to be compiled, so neither is used.
"""

import re
import unicodedata
from functools import cache

# For each language, the letters that have a place of their own in its alphabet. In each group, the others follow the
# first. A letter after `=` is a variant of the one before it.
_ALPHABETS = {
    "az": "c ç, g ğ, e ə, h x ı, k q, o ö, s ş, u ü",
    "bs hr": "c č ć, d dž đ, l lj, n nj, s š, z ž",
    "cs": "c č, h ch, r ř, s š, z ž",
    "da nb nn no": "y =ü, z æ =ä ø =ö å =aa",
    "es gl": "n ñ",
    "et": "s š z ž, w õ ä ö ü",
    "fa": "ن و ه",
    "fi": "y =ü, z å ä =æ ö =ø",
    "hu": "c cs, d dz dzs, g gy, l ly, n ny, o ö =ő, s sz, t ty, u ü =ű, z zs",
    "is": "a á, d ð, e é, i í, o ó, u ú, y ý, z þ æ ö",
    "lt": "c č, i =y, s š, z ž",
    "lv": "c č, g ģ, k ķ, l ļ, n ņ, s š, z ž",
    "pl": "a ą, c ć, e ę, l ł, n ń, o ó, s ś, z ź ż",
    "ro": "a ă â, i î, s ș =ş, t ț =ţ",
    "sk": "a ä, c č, h ch, o ô, r ř, s š, z ž",
    "sl": "c č ć, s š, z ž",
    "sv": "y =ü, z å ä =æ ö =ø",
    "tr": "c ç, g ğ, h ı, o ö, s ş, u ü",
    "uk": "г ґ, и і ї й",
    "vi": "a ă â, d đ, e ê, o ô ơ, u ư",
}
# These hold in every language. Unicode's own order of them is not the alphabet's.
_EVERYWHERE = (
    "d =đ =ð, l =ł, o =ø, i ı",
    "г =ґ, д ђ, е є, з ѕ, и й і ј, л љ, н њ, т ћ, у ў, ч џ",
    "ا ب پ ة, ج چ, ز ژ, ك ک گ, ى ي ی",
)
_LIGATURES = str.maketrans({"æ": "ae", "œ": "oe"})
_PUNCTUATION = " _-–—,;:!?.…'‘’\"“”()[]{}@*/\\&#%`^+<=>|~$"
# These legacy encodings list the common Han characters by reading or, for traditional Chinese, by strokes.
_HAN_ENCODINGS = {"ja": "euc_jp", "zh": "gb2312", "zh-tw": "big5", "zh-hk": "big5", "zh-hant": "big5"}
_SMALL_KANA = "ぁぃぅぇぉっゃゅょゎ"

# Readers of these languages expect their own script before the Latin one.
_NOT_LATIN = "am ar be bg bn el fa gu he hi hy ka kk km kn ko lo mk ml mn mr my ne ru sr ta te th uk ur zh".split()
# In Thai and Lao some vowels are written before the consonant that they follow. Unicode puts Vietnamese's dot, a tone,
# before the accent that makes the letter.
_OUT_OF_ORDER = "([เ-ไເ-ໄ]|\u0323(?=[\u0302\u0306]))(.)"
_LONG_VOWEL = "([ぁ-ヶ])([\u3099\u309a]?)ー"
_VIRAMA = 9  # the one combining class whose marks count as letters

_SYMBOL, _NUMBER, _LETTER, _HAN, _FOREIGN_LETTER = "12345"

SortKey = tuple[list[str], str, str, str]


def sort_key(text: str, language: str = "en", *, numeric: bool = True) -> SortKey:
    """Return a key under which texts sort in the language's order. With `numeric`, 9 comes before 10."""
    alphabet = _alphabet(language.lower())
    cased = text.replace("I", "ı").replace("İ", "i") if alphabet.has_dotless_i else text
    folded = unicodedata.normalize("NFKD", cased.casefold())
    if not folded.isascii():
        folded = re.sub(_LONG_VOWEL, _with_vowel, re.sub(_OUT_OF_ORDER, r"\2\1", folded))
    letters = []
    for unit in alphabet.units.findall(folded):
        if numeric and unit.isdecimal():
            digits = "".join(str(int(digit)) for digit in unit).lstrip("0")
            letters.append(f"{_NUMBER}{len(digits):09}{digits}")
        else:
            letters += alphabet[unit]
    return letters, folded, text.swapcase(), text


def _with_vowel(long_syllable: re.Match[str]) -> str:
    """Spell out the vowel for which a kana's length mark stands."""
    vowel = unicodedata.name(long_syllable[1], "")[-1:]
    return long_syllable[1] + long_syllable[2] + dict(zip("AIUEO", "あいうえお", strict=True)).get(vowel, "")


class _Alphabet(dict[str, list[str]]):
    """Gives the weights of each unit of folded text, which is a letter of the language or any other character."""

    def __init__(self, language: str) -> None:
        primary = language.partition("-")[0]
        with_region = "-".join(language.split("-")[:2])
        self._han_encoding = _HAN_ENCODINGS.get(with_region) or _HAN_ENCODINGS.get(primary, "utf-16-be")
        self._latin = _FOREIGN_LETTER if primary in _NOT_LATIN else _LETTER
        self.has_dotless_i = primary in ("tr", "az")
        own = [groups for languages, groups in _ALPHABETS.items() if primary in languages.split()]
        for group in unicodedata.normalize("NFKD", ", ".join([*_EVERYWHERE, *own])).split(", "):
            first, *others = group.split()
            weight = self[first][0]
            for letter in others:
                if not letter.startswith("="):
                    weight += "+"
                self[letter.removeprefix("=")] = [weight]
        longer = sorted((unit for unit in self if len(unit) > 1), key=len, reverse=True)
        self.units = re.compile("|".join([*longer, r"\d+", "."]), re.DOTALL)

    def __missing__(self, unit: str) -> list[str]:
        if len(spelled := unit.translate(_LIGATURES)) > 1:
            return [weight for character in spelled for weight in self[character]]
        is_accent = unicodedata.combining(unit) not in (0, _VIRAMA) or unicodedata.category(unit) == "Cf"
        self[unit] = [] if is_accent else [self._weight(unit)]
        return self[unit]

    def _weight(self, character: str) -> str:
        if character.isdecimal():
            return f"{_NUMBER}{int(character)}"
        if unicodedata.category(character)[0] not in "LM":
            return _SYMBOL + (chr(_PUNCTUATION.index(character)) if character in _PUNCTUATION else "\x7f" + character)
        if "\u3400" <= character <= "\u9fff":
            return _HAN + (character.encode(self._han_encoding, "ignore").hex() or f"g{character}")
        if character <= "\u024f":
            return self._latin + character
        if "ァ" <= character <= "ヶ":
            character = chr(ord(character) - ord("ァ") + ord("ぁ"))
        return _LETTER + (chr(ord(character) + 1) if character in _SMALL_KANA else character)


_alphabet = cache(_Alphabet)
