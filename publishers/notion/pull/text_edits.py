"""Proposes ways to change some words of a block in the lines that it came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import pairwise

from compiler.markdown.privacy.redaction import may_have_private_parts
from compiler.markdown.rules.links import link_text
from publishers.notion.pull.markup import Spelling
from publishers.notion.pull.source import Source
from publishers.notion.pull.words import WORD, Change, Style, Word, Words, changed, shared_ranges, text_of

Span = tuple[int, int]

CODE_SPAN = r"(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
# What a page does not show as text: targets of links, images, tags, comments and the marks of blocks.
_UNSHOWN = re.compile(
    rf"{CODE_SPAN}|(?P<unshown>!\[\[.*?\]\]|!\[[^\]]*\]\([^)]*\)|\[\[[^\]|]*\||\]\((?:[^()]|\([^()]*\))*\)|\]\[[^\]]*\]"
    r"|</?[a-zA-Z][\w-]*(?:\s[^<>]*)?/?>|%%.*?%%|<!--.*?-->|\[![\w-]+\][-+]?"
    r"|\A[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+(?:\[.\] )?|#+ )?)",
    re.DOTALL,
)
_OPENERS = re.compile(r"(?:[*_~=`$<]|\[\[[^\[\]|]*\||\[|<\w+(?:\s[^<>]*)?>)+\Z")
_CLOSERS = re.compile(r"(?:[*_~=`$>]|\]\]|\]\((?:[^()]|\([^()]*\))*\)|\]\[[^\]]*\]|\]|</\w+>)*")
_WIKILINK = re.compile(r"(?<!!)\[\[([^\[\]|\n]+)\]\]")
# Each kind of link that shows its target, with its form given that target and a label.
_UNLABELLED = (
    (_WIKILINK, "[[{0}|{1}]]"),
    (_WIKILINK, "[[{0}\\|{1}]]"),  # in a table
    (_WIKILINK, "[[{1}|{0}]]"),  # in a GitHub wiki
    (re.compile(r"(?<![\[\]\\!])\[([^\[\]!^][^\[\]]+)\](?:\[\])?(?![\[\](])"), "[{0}][{0}]"),
    (re.compile(r"(?<![\w(/\[\"=])<?(https?://[^\s<>()\[\]]*[\w/])>?"), "[{0}]({0})"),
)
# What says more than Notion shows of it, and so cannot be written anew: links, fields, tags and most of HTML.
_CONSTRUCT = re.compile(
    r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])|[(\[][^()\[\]:]*::[^()\[\]]*[)\]]"
    r"|(?<![\\&\w])#\w[\w/-]*|<(?!(?:strong|em|mark|code|del|[bisu])>)(\w+)[^<>]*>[^<>]*</\1>"
)
_STYLE_MARKS = re.compile(r"[*_~=]")
_LONGEST_OPENER = 300


class TextEditor:
    """Knows where in a block's lines each of its words stands, as far as that can be told from the text."""

    def __init__(self, source: Source, lines: Span, words: Words, *, is_code: bool) -> None:
        self._source, self._lines, self._words, self._is_code = source, lines, words, is_code
        first, last = lines
        is_fenced = is_code and bool(re.search("```|~~~", source.line(first)))
        self._start, self._end = source.start(first + is_fenced), source.end(last)
        self._line_break = source.continuation(first) if is_fenced or not is_code else source.newline + "    "

    def proposals(self, change: Change, spellings: list[Spelling]) -> Iterator[str]:
        """Yield texts of the whole note that may have the change, the least invasive first.

        Each still has every link, field, tag and element whose words were at most restyled.
        """
        needed, length_after = self._constructs_that_stay(change), len(self._source.text) - self._end
        for text in self._candidates(change, spellings):
            if needed <= Counter(map(_unstyled, _CONSTRUCT.finditer(text, self._start, len(text) - length_after))):
                yield text

    def _constructs_that_stay(self, change: Change) -> Counter[str]:
        found = [] if self._is_code else list(_CONSTRUCT.finditer(self._source.text, self._start, self._end))
        spans = self._spans(skips_unshown=True) if found else []
        old, new = (
            [(word.text, word.style.link) for word in words] for words in (self._words, changed(self._words, [change]))
        )
        kept = [range(start, start + size) for start, _, size in shared_ranges(old, new)]
        staying = Counter[str]()
        for each in found:
            inside = [n for n, span in enumerate(spans) if span and each.start() <= span[0] < each.end()]
            if inside and any(inside[0] in part and inside[-1] in part for part in kept):
                is_extended = change.start == change.end and inside[0] <= change.start <= inside[-1] + 1
                staying[_unstyled(each)] += not is_extended
        return staying

    def _candidates(self, change: Change, spellings: list[Spelling]) -> Iterator[str]:
        if change.words[:1] and change.words[0].kind == "option":
            yield from self._ticked(change)
            return
        for skips_unshown in (False,) if self._is_code else (True, False):
            spans = self._spans(skips_unshown=skips_unshown)
            touched = [span for span in spans[max(change.start - 1, 0) : change.end + 1] if span]
            removed = [span for span in spans[change.start : change.end] if span]
            for editor in self._with_labels(removed or touched):
                yield from editor._splices(change, editor._spans(skips_unshown=skips_unshown), spellings)
            yield from self._splices(change, spans, spellings)
        if not self._is_code and text_of(self._words) not in self._source.text[self._start : self._end]:
            # A callout without a title shows its kind.
            end, words = self._source.end(self._lines[0]), changed(self._words, [change])
            around = self._words[-1].style if self._words else None
            yield from (self._source.spliced(end, end, " " + each.inline(words, around)) for each in spellings)

    def _ticked(self, change: Change) -> Iterator[str]:
        box = re.compile(r"\[.\]").search(self._source.text, self._start, self._source.end(self._lines[0]))
        if box and change.words[0].text.startswith("checked="):
            yield self._source.spliced(*box.span(), "[x]" if change.words[0].text.endswith("True") else "[ ]")

    def _spans(self, *, skips_unshown: bool) -> list[Span | None]:
        """Return the place of each word in the note, or None for one that is not there as it reads."""
        text = self._source.text[self._start : self._end]
        if skips_unshown:
            text = _UNSHOWN.sub(lambda found: "\0" * len(found[0]) if found["unshown"] else found[0], text)
        prefix = re.escape(self._line_break.lstrip("\r\n"))
        pattern = rf"(?:\r\n|\r|\n)(?:{prefix})?|{WORD}"
        if not self._is_code:
            formula = r"\$[^\s$][^$]*\$|" if any(word.kind == "math" for word in self._words) else ""
            pattern = rf"[ \t]*\\?(?:\r\n|\r|\n)[ \t>]*|{formula}\\[^\w\s]|&#?\w+;|{WORD}"
        found = list(re.finditer(pattern, text))
        typed = [self._as_shown(each[0]) for each in found]
        shown = [" " if word.is_space and not self._is_code else word.text for word in self._words]
        spans: list[Span | None] = [None] * len(shown)
        for index, typed_index in _matches(shown, typed):
            first, last = found[typed_index].span()
            spans[index] = self._start + first, self._start + last
        return spans

    def _as_shown(self, typed: str) -> str:
        if self._is_code:
            return "\n" if typed[0] in "\r\n" else unicodedata.normalize("NFC", typed)
        if unescape(typed).isspace() or "\n" in typed or "\r" in typed:
            return " "
        if len(typed) > 1 and typed[0] in "\\$&":
            return unescape(typed) if typed[0] == "&" else typed[1:].removesuffix("$") or "$"
        return unicodedata.normalize("NFC", typed)

    def _with_labels(self, spans: list[Span]) -> Iterator["TextEditor"]:
        """Yield the note with a label in each changed link whose text is its target, so that the target stays."""
        for link_pattern, labelled in _UNLABELLED if spans and not self._is_code else ():
            text = self._source.text
            for link in reversed(list(link_pattern.finditer(text, self._start, self._end))):
                if link.start() < spans[-1][1] and spans[0][0] < link.end():
                    text = text[: link.start()] + labelled.format(link[1], link_text(link[1])) + text[link.end() :]
            if text != self._source.text:
                yield TextEditor(Source(text), self._lines, self._words, is_code=False)

    def _splices(self, change: Change, spans: list[Span | None], spellings: list[Spelling]) -> Iterator[str]:
        words, (start, end, new) = self._words, change
        removed = [span for span in spans[start:end] if span]
        before, after = spans[start - 1] if start else None, spans[end] if end < len(spans) else None
        places = [(span[0], word.style) for span, word in zip(spans[start:end], words[start:end], strict=True) if span]
        places = places[:1] + places[1:][-1:]
        places += [(before[1], words[start - 1].style)] if before else []
        places += [(after[0], words[end].style)] if after else []
        if self._is_code:
            typed = text_of(new).replace("\n", self._line_break)
            yield from (self._cut(removed, position, typed) for position, _ in places)
            return
        places += [(self._past_closers(before[1]), Style())] if before else []
        places += [(self._before_openers(after[0]), Style())] if after else []
        fitting = [place for place in places if all(_holds(place[1], word.style) for word in new if not word.is_space)]
        staying = {word.style for word in (*words[max(start - 1, 0) : start], *new, *words[end : end + 1])}
        ends_a_phrase = any(word.style not in {*staying, Style()} for word in words[start:end])
        for spelling in spellings:
            yield from self._restyled(change, removed, spelling)
            if ends_a_phrase:  # cutting only its words would leave its marks, which may show as nothing
                yield from self._rewritten(change, spans, spelling)
            for position, around in fitting:
                yield self._cut(removed, position, spelling.inline(new, around, line_break=self._line_break))
            yield from self._rewritten(change, spans, spelling)

    def _restyled(self, change: Change, spans: list[Span], spelling: Spelling) -> Iterator[str]:
        """Yield the note with one pair of marks put around the words or taken away, if they only change their style."""
        old = self._words[change.start : change.end]
        if not spans or text_of(old) != text_of(change.words):
            return
        before, after = (frozenset().union(*(word.style.marks for word in words)) for words in (old, change.words))
        left, right = self._before_openers(spans[0][0]), self._past_closers(spans[-1][1])
        typed = self._source.text[left:right]
        for mark in sorted(after - before - {"code"}):
            yield self._source.spliced(left, right, spelling.marked(typed, mark))
        if before - after and (marked := re.fullmatch(r"(\*\*|__|~~|==|[*_])(.*)\1", typed, re.DOTALL)):
            yield self._source.spliced(left, right, marked[2])

    def _rewritten(self, change: Change, spans: list[Span | None], spelling: Spelling) -> Iterator[str]:
        """Yield the note with the styled phrases that the change touches written anew, marks and all."""
        words, (start, end, new) = self._words, change
        wide_start, wide_end = start, end
        while wide_start and not _is_plain(words[wide_start - 1]):
            wide_start -= 1
        while wide_end < len(words) and not _is_plain(words[wide_end]):
            wide_end += 1
        for first, last in dict.fromkeys([(start, end), (wide_start, wide_end)]):
            if found := [span for span in spans[first:last] if span]:
                left, right = found[0][0], found[-1][1]
                cut = (
                    left if _is_plain(words[first]) else self._before_openers(left),
                    right if _is_plain(words[last - 1]) else self._past_closers(right),
                )
                phrase = (*words[first:start], *new, *words[end:last])
                if not may_have_private_parts(self._source.text[cut[0] : cut[1]]):
                    yield self._source.spliced(*cut, spelling.inline(phrase, line_break=self._line_break))

    def _cut(self, removed: list[Span], position: int, typed: str) -> str:
        """Return the note without these spans, and with the text at this position. What lies between them stays."""
        text = self._source.text
        for start, end, new in sorted([*((*span, "") for span in removed), (position, position, typed)], reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def _before_openers(self, position: int) -> int:
        found = _OPENERS.search(self._source.text, max(self._start, position - _LONGEST_OPENER), position)
        return found.start() if found else position

    def _past_closers(self, position: int) -> int:
        found = _CLOSERS.match(self._source.text, position, self._end)
        return found.end() if found else position


def _matches(shown: list[str], typed: list[str]) -> Iterator[tuple[int, int]]:
    """Pair the positions of equal words. Spaces are all alike, so they are paired only between the others."""

    def pairs(first: Sequence[int], second: Sequence[int]) -> list[tuple[int, int]]:
        ranges = shared_ranges([shown[index] for index in first], [typed[index] for index in second])
        return [(first[i + offset], second[j + offset]) for i, j, size in ranges for offset in range(size)]

    solid = pairs(*([index for index, word in enumerate(words) if word.strip(" \0")] for words in (shown, typed)))
    yield from solid
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *solid, (len(shown), len(typed))]):
        yield from pairs(range(i + 1, next_i), range(j + 1, next_j)) if next_i > i + 1 else ()


def _unstyled(construct: re.Match[str]) -> str:
    return _STYLE_MARKS.sub("", construct[0])


def _is_plain(word: Word) -> bool:
    return word.style == Style()


def _holds(around: Style, style: Style) -> bool:
    """Tell whether text of one style can stand inside the marks of another."""
    return around.marks <= style.marks and around.link in ("", style.link)
