"""Answers the question "is this text private now?" for text that was published, or that an older revision has.

The answers come from comparing it with the notes' raw text. That text stays in here: callers get a yes or a no, a
fingerprint, or a page whose private parts have been cut.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

from compiler.document.page import Compiled, Note
from compiler.engine.hashing import digest
from compiler.markdown.stage import Pages
from compiler.source.copies import is_mostly_in
from compiler.source.files import link_key
from compiler.source.front_matter import FrontMatter, Reading, read_front_matter
from compiler.source.front_matter_syntax import split
from compiler.source.stage import Sources

_PHRASE = 3  # words
_LONG_WORD = 7  # letters
_LINK_TARGET = r"\]\([^()\s]*\)|\[\[[^\[\]|]*\|"
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # in these scripts each character counts as a word
_WORD = rf"[{UNSPACED}]|[^\W_{UNSPACED}]+"
_FINGERPRINT_LENGTH = 7

Phrases = set[tuple[str, ...]]


def phrases(text: str) -> Phrases:
    """Return the runs of three words, or all the words of a text that has fewer."""
    words = _words(text)
    return _runs(words, min(_PHRASE, len(words))) if words else set()


def phrases_in_source(markdown: str) -> Phrases:
    """Return each phrase that a block made from this Markdown could have."""
    return _all_phrases(re.sub(_LINK_TARGET, " ", markdown))


def _all_phrases(text: str) -> Phrases:
    words = _words(text)
    return set().union(*(_runs(words, length) for length in range(1, _PHRASE + 1)))


def _runs(words: list[str], length: int) -> Phrases:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


def _words(text: str) -> list[str]:
    return re.findall(_WORD, text)


class HiddenText:
    """The words that a page's sources have and the page lacks.

    `shown` is the page's text. `redacted` are the sources that may have comments or the like, and `others` are any
    further ones.
    """

    def __init__(self, shown: str, redacted: list[str], others: Iterable[str] = ()) -> None:
        self._shown, self._redacted, self._others = shown, redacted, others

    @property
    def may_have_private_parts(self) -> bool:
        """Return whether any source may have a comment or the like."""
        return bool(self._redacted)

    def has_some_of(self, text: str) -> bool:
        """Return whether the sources still have some of this text, while the page no longer shows it."""
        return not (self._phrases.isdisjoint(phrases(text)) and self._telling_words.isdisjoint(_words(text)))

    def has_url(self, url: str) -> bool:
        """Return whether a URL, which the page no longer has, may stand in a private part of a source."""
        return any(url in text for text in self._redacted)

    @cached_property
    def _phrases(self) -> Phrases:
        return set().union(*map(phrases_in_source, {*self._redacted, *self._others})) - _all_phrases(self._shown)

    @cached_property
    def _telling_words(self) -> set[str]:
        # Names, numbers and long words give away a sentence even after it was reworded.
        words = {word for text in self._redacted for word in _words(re.sub(_LINK_TARGET, " ", text))}
        telling = (word for word in words if len(word) >= _LONG_WORD or (len(word) > 2 and not word.islower()))
        shown_words = set(_words(self._shown.lower()))
        return {word for word in telling if word.lower() not in shown_words}


class PrivateText:
    """What a publisher may ask about the raw text of the notes, including those that are private or excluded."""

    def __init__(self, sources: Sources, pages: Pages) -> None:
        self._files, self._pages = sources.files, pages

    def unpublished_notes(self) -> list[str]:
        """Return the notes that are no pages, because they are private, excluded or unreadable."""
        return sorted(self._files.scan.notes().difference(self._pages.paths))

    def hidden_in(self, page: str, notes: Collection[str], shown: str) -> HiddenText:
        """Return what is hidden in a page that is made of these public notes, and that has the text `shown`."""
        from compiler.markdown.privacy.unshown import may_hide_some_of

        bodies = {path: split(self._files.text(path)).body for path in notes}
        redacted = [body for path, body in bodies.items() if may_hide_some_of(body, self._pages.compiled[path])]
        included = self._pages.includes.texts_behind(notes) if self._pages.includes else []
        # The page's own note counts whole, for its front matter, its uncited footnotes and the like.
        return HiddenText(shown, redacted + included, [self._files.text(page)])

    def has_most_of(self, note: str, shown: Phrases) -> bool:
        """Return whether a note has most of these phrases."""
        return is_mostly_in(shown, phrases_in_source(self._files.peek(note)))

    def has_title(self, note: str, title: str) -> bool:
        """Return whether a note has this title as its file's name, in its front matter or as a heading."""
        if link_key(posixpath.basename(note).rpartition(".")[0]) == link_key(title):
            return True
        return bool(re.search(rf"(?im)^(?:title\s*[:=]|#)\W*{re.escape(title)}\W*$", self._files.peek(note)))

    def has_key(self, note: str, key: str) -> bool:
        """Return whether a note has a line that sets this key, as front matter does."""
        return bool(re.search(rf"(?im)^\W*{re.escape(key)}\W*[:=]", self._files.peek(note)))

    def is_blank(self, page: str) -> bool:
        """Return whether a public note has no text at all, not even front matter or a comment."""
        return _is_blank(self._files.text(page))

    def fingerprint(self, note: str) -> str:
        """Return a fingerprint of a note's whole text, or nothing if it is blank or cannot be read."""
        scan = self._files.scan
        if not scan.formats.is_converted(note):
            text = self._files.peek(note)
            return "" if _is_blank(text) else digest(text)[:_FINGERPRINT_LENGTH]
        # Every publish asks about some excluded notes, and a converter should not be given those without need.
        with suppress(OSError):
            if scan.location(note).is_file() and (data := scan.location(note).read_bytes()).strip(b"\0"):
                return digest(data)[:_FINGERPRINT_LENGTH]
        return ""

    def front_matter_if_public(self, note: str) -> FrontMatter:
        """Return the front matter that a private note's page would have. It must be kept nowhere."""
        return read_front_matter(Reading((), self._pages.dialect.tags), split(self._files.peek(note)).front_matter)

    def page_if_public(self, note: str) -> Compiled:
        """Return the page that a private note would make. It must be kept nowhere."""
        from compiler.markdown.compile import compile_note

        return compile_note(self._pages.syntax.get(), Note(split(self._files.peek(note)).body))

    def notes_resembling(self, pages: Iterable[str]) -> list[str]:
        """Return the unpublished notes that have many of the longest words of one of these pages."""
        longest = {page: self._longest_words(page) for page in pages}
        pages_by_word = defaultdict(list)
        for page, words in longest.items():
            for word in words:
                pages_by_word[word].append(page)

        def resembles_a_page(note: str) -> bool:
            text = self._files.peek(note)
            shared = {"", *re.findall(r"\w+", text)} & pages_by_word.keys() if text else set()
            counts = Counter(page for word in shared for page in pages_by_word[word])
            return any(3 * count > len(longest[page]) for page, count in counts.items())

        return list(filter(resembles_a_page, self.unpublished_notes()))

    def _longest_words(self, page: str) -> set[str]:
        """Return the longest word of each passage, and an empty one for a passage without words."""
        passages = self._pages.compiled[page].passages
        return {max(re.findall(r"\w+", passage.text), key=len, default="") for passage in passages}


def _is_blank(text: str) -> bool:
    return not text.strip("\0 \t\n")  # some sync tools fill a file with zeros until its text arrives
