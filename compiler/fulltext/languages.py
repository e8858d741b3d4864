"""Tells a page's language by its stop words, and gives that language's stems. Only indexing needs this."""

from collections import Counter, defaultdict
from functools import cache
from itertools import chain

import Stemmer
import stopwords

from compiler.fulltext.tokens import tokens

_TOKENS_SAMPLED = 200
_LEAST_STOP_WORDS = 3  # to tell a language by
_LEAD = 1.5  # that another language needs over the expected one
_JOINING_WORDS = {"da", "de", "et", "fi", "hu", "is", "nl", "no", "sv"}
_OTHER_CODES = {"nb": "no", "nn": "no"}


class Language:
    """The stop words and the stemmer of one language. Either may be missing."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.joins_words = code in _JOINING_WORDS
        self.stop_words = _stop_words(code)
        try:
            self.stem = Stemmer.Stemmer(code, maxCacheSize=0).stemWord
        except KeyError:
            self.stem = str


_language = cache(Language)


def language_named(tag: str) -> Language:
    """Return the language of a tag such as `pt-BR`."""
    code = tag.lower().partition("-")[0]
    return _language(_OTHER_CODES.get(code, code))


def language_of(page_tokens: list[str], expected: Language) -> Language:
    """Return the language that is expected, unless the page clearly has the stop words of another."""
    code = expected.code
    codes_by_word = _codes_by_stop_word()
    found = codes_by_word.keys() & map(str.lower, page_tokens[:_TOKENS_SAMPLED])
    votes = Counter(chain.from_iterable(codes_by_word[word] for word in found))
    best = max(sorted(votes), key=votes.__getitem__, default=code)
    return _language(best if votes[best] >= max(_LEAST_STOP_WORDS, _LEAD * votes[code]) else code)


def _stop_words(code: str) -> frozenset[str]:
    """Return a language's stop words, split as text is: "don't" gives "don" and "t"."""
    return frozenset(tokens(" ".join(stopwords.safe_get_stopwords(code)).lower()))


@cache
def _codes_by_stop_word() -> dict[str, list[str]]:
    codes: defaultdict[str, list[str]] = defaultdict(list)
    for code in filter(str.isalpha, stopwords.LANGUAGE_MAPPING):  # and not "pt-BR" beside "pt"
        for word in set(stopwords.safe_get_stopwords(code)):
            if len(word) > 1:  # a single letter is as often a variable or an initial
                codes[word].append(code)
    return dict(codes)
