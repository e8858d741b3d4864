"""Which way a page reads, and in what language, as far as its script tells."""

import re
from unicodedata import bidirectional

_RIGHT_TO_LEFT_LANGUAGES = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}

# As UTF-8, where the first byte or two name the script. Patterns over ranges of characters are slow to compile.
_MAYBE_RIGHT_TO_LEFT = rb"[\xd6-\xde]"  # with the end of the Armenian alphabet
_SHARING_HAN = {"ja": rb"\xe3[\x81-\x83]", "ko": rb"[\xea-\xed]", "zh": rb"[\xe4-\xe9]"}


def direction_of_language(tag: str) -> str:
    return "rtl" if tag.lower().partition("-")[0] in _RIGHT_TO_LEFT_LANGUAGES else "ltr"


def direction_of(sample: str, otherwise: str) -> str:
    """By weight of letters. A browser's own guess goes by the first, which is often that of a product's name."""
    if re.search(_MAYBE_RIGHT_TO_LEFT, sample.encode()):
        kinds = list(map(bidirectional, sample))
        return "rtl" if 2 * (kinds.count("R") + kinds.count("AL")) > kinds.count("L") else "ltr"
    return "ltr" if otherwise == "ltr" or any(map(str.isalpha, sample)) else otherwise


def language_of(sample: str, otherwise: str) -> str:
    """Chinese, Japanese and Korean draw the same characters differently, so a browser must be told which it is."""
    data = sample.encode()
    for language, script in _SHARING_HAN.items():
        if 8 * len(re.findall(script, data)) > len(sample):
            is_the_sites = otherwise.startswith(tuple(_SHARING_HAN) if language == "zh" else language)
            return otherwise if is_the_sites else language
    return otherwise
