"""A block as a sequence of styled words, and the three-way merge of such sequences."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import combinations, groupby, islice, pairwise
from typing import Literal, NamedTuple

from compiler.private_text import UNSPACED
from publishers.notion.diff import matching_ranges
from publishers.notion.wire import (
    OPTIONS,
    STYLES,
    BlockNode,
    Json,
    column_hash,
    content_hash,
    item_url,
    plain_text,
    url_identity,
)

COLUMN = "column"  # the type of a node that stands for a page's title, or for one of its properties
WORD = rf"(?:[^\W_{UNSPACED}][\u0300-\u036f]*)+|[\s\S][\u0300-\u036f\u3099\u309a]*"

_MAX_GUESSES = 4096  # a hash has 40 bits, so a wrong guess matches once in 250 million searches
_MAX_WORDS_HASHED = 400_000  # in one search
_MAX_DIFFERENCES = 10  # among which one is searched for that both sides share
_LONG_TEXT = 2000  # words and marks; beyond this, the most common ones start no match
_DEFAULTS = {"color=default", *(f"{name}=" for name in OPTIONS)}


@dataclass(frozen=True)
class Style:
    """How a word is shown. Two links are equal if they differ only as Notion respells URLs."""

    marks: frozenset[str] = frozenset()  # Notion's names of styles, and of a colour
    link: str = ""
    url: str = field(default="", compare=False)


class Word(NamedTuple):
    """A word, a space or a punctuation mark, or else a formula, the start of a cell, or one of the block's options."""

    text: str
    style: Style = Style()
    kind: Literal["text", "math", "cell", "option"] = "text"

    @property
    def is_space(self) -> bool:
        """Tell whether this is white space."""
        return self.kind == "text" and self.text.isspace()


Words = tuple[Word, ...]
CELL = Word("|", kind="cell")


class Change(NamedTuple):
    """The words that take the place of those from `start` up to `end`."""

    start: int
    end: int
    words: Words


def words_of(node: BlockNode) -> Words:
    """Return the options and the text of a block, without its children."""
    fields = node.fields
    words = [Word(f"{name}={fields.get(name) or ''}", kind="option") for name in OPTIONS if name in fields]
    for cell in fields.get("cells", ()):
        words += [CELL, *_split(cell)]
    return (*words, *_split(fields.get(_text_field(node)) or []))


def text_of(words: Sequence[Word]) -> str:
    """Return the words as plain text."""
    return "".join(word.text for word in words if word.kind != "option")


def trimmed(words: Words) -> Words:
    """Return the words without the spaces at the ends of the text, or of each cell."""
    kept: list[Word] = []
    for _, group in groupby(words, lambda word: word.kind in ("text", "math")):
        part = list(group)
        shown = [index for index, word in enumerate(part) if not word.is_space]
        kept += part[shown[0] : shown[-1] + 1] if shown else ()
    return tuple(kept)


def reading(node: BlockNode, words: Words | None = None) -> tuple[object, ...]:
    """Return how a block reads, or would with these words, leaving out what Markdown does not keep.

    That is the space at its ends and the style of spaces. A link counts by its page, since a heading's id may change.
    """
    read: list[object] = [node.type_key]
    for word in trimmed(words_of(node) if words is None else words):
        looks = None if word.is_space else (word.kind, word.style.marks, word.style.link.partition(" ")[0])
        if word.kind == "text":
            read += [(character, looks) for character in unicodedata.normalize("NFC", word.text)]
        elif word.text not in _DEFAULTS:
            read.append((word.text, looks))
    return tuple(read)


def hash_of(node: BlockNode, words: Words) -> str:
    """Return the hash that the log would keep of a block like this one, if it had these words."""
    fields: Json = {name: value for name, value in node.fields.items() if name not in ("cells", "caption")}
    items: list[Json] = []
    fields[_text_field(node)] = items
    for word in words:
        if word.kind == "option":
            name, _, value = word.text.partition("=")
            fields[name] = True if value == "True" else value or None
        elif word.kind == "cell":
            fields.setdefault("cells", []).append(items := [])
        else:
            items.append(_item(word))
    return column_hash(fields) if node.type == COLUMN else content_hash(node.type, fields)


def changes(old: Words, new: Words) -> list[Change]:
    """Return the fewest changes, in order, that turn the old words into the new ones."""
    found, i, j = [], 0, 0
    for old_start, new_start, size in shared_ranges(old, new):
        if (i, j) != (old_start, new_start):
            found.append(Change(i, old_start, new[j:new_start]))
        i, j = old_start + size, new_start + size
    return found


def shared_ranges(old: Sequence[object], new: Sequence[object]) -> list[tuple[int, int, int]]:
    """Return the start in each sequence and the length of the ranges that they share. The last is at their ends."""
    return matching_ranges(old, new, skips_common=len(new) > _LONG_TEXT)


def changed(words: Words, some: Sequence[Change]) -> Words:
    """Return the words with these changes made, which must be in order."""
    result, position = [], 0
    for change in some:
        result += [*words[position : change.start], *change.words]
        position = change.end
    return (*result, *words[position:])


def find_base(node: BlockNode, ours: Words, theirs: Words, hashes: Container[str]) -> Words | None:
    """Return the text that both sides started from, of which only the hash is known.

    Wherever the two differ, one of them still has the original words, unless both changed the same ones. So this tries
    each mix of the two, beginning with those that switch sides least often.
    """
    return _first_with_hash(node, ours, _selections(changes(ours, theirs)), hashes)


def find_base_of_neighbours(node: BlockNode, ours: Words, theirs: Words, hashes: Container[str]) -> Words | None:
    """Do as `find_base`, where one side added words right beside those that the other side changed."""
    differences = changes(ours, theirs)

    def selections() -> Iterator[list[Change]]:
        for selection in _selections(differences):
            for shared in differences:
                others = [change for change in selection if change != shared]
                for side in (shared.words, ours[shared.start : shared.end]):
                    for part in (part for cut in range(1, len(side)) for part in (side[:cut], side[cut:])):
                        yield sorted([*others, shared._replace(words=part)], key=_range)

    return _first_with_hash(node, ours, selections(), hashes) if len(differences) <= _MAX_DIFFERENCES else None


def merge(base: Words, ours: Words, theirs: Words) -> Words | None:
    """Return the base with the changes of both sides, or None if they changed the same words in different ways."""
    own = changes(base, ours)
    missing = [change for change in changes(base, theirs) if not any(_includes(each, change) for each in own)]
    both = sorted([*own, *missing], key=_range)
    if any(second.start <= first.end and _clash(base, first, second) for first, second in pairwise(both)):
        return None
    return changed(base, both)


def likeness(first: Words, second: Words) -> float:
    """Return the share of their words that two texts have in common."""
    texts = [[word.text for word in words if word.kind == "text" and not word.is_space] for words in (first, second)]
    return SequenceMatcher(None, texts[0], texts[1]).quick_ratio() if all(texts) else 0


def _first_with_hash(
    node: BlockNode, words: Words, selections: Iterator[list[Change]], hashes: Container[str]
) -> Words | None:
    guesses = max(8, min(_MAX_GUESSES, _MAX_WORDS_HASHED // (len(words) + 1)))
    mixes = (changed(words, some) for some in islice(selections, guesses))
    return next((mix for mix in mixes if hash_of(node, mix) in hashes), None)


def _range(change: Change) -> tuple[int, int]:
    return change.start, change.end


def _includes(outer: Change, inner: Change) -> bool:
    """Tell whether a change is the other one, or is that one joined to a change right beside it."""
    if not inner.words or _range(outer) == _range(inner) or inner.start < outer.start or outer.end < inner.end:
        return outer == inner
    size = len(inner.words)
    at_start = inner.start == outer.start and outer.words[:size] == inner.words
    return at_start or (inner.end == outer.end and outer.words[-size:] == inner.words)


def _clash(base: Words, first: Change, second: Change) -> bool:
    """Tell whether two changes that meet have no sure order, or would run two words together."""
    if second.start < first.end or first[:2] == second[:2]:
        return True
    before, after = (*base[: first.start], *first.words), (*second.words, *base[second.end :])
    return bool(re.fullmatch(WORD, text_of(before[-1:]) + text_of(after[:1]))) and bool(before and after)


def _selections(differences: list[Change]) -> Iterator[list[Change]]:
    for switches in range(max(len(differences), 1)):
        for cuts in combinations(range(1, len(differences)), switches):
            runs = [differences[start:end] for start, end in pairwise((0, *cuts, len(differences)))]
            for first in (1, 0):
                yield [change for run in runs[first::2] for change in run]


def _text_field(node: BlockNode) -> str:
    return "rich_text" if "rich_text" in node.fields else "caption"


def _split(items: list[Json]) -> Iterator[Word]:
    for (style, is_math), alike in groupby(items, lambda item: (_style(item), "equation" in item)):
        if is_math:
            yield from (Word(plain_text([item]), style, "math") for item in alike)
        else:
            yield from (Word(text, style) for text in re.findall(WORD, plain_text(list(alike))))


def _style(item: Json) -> Style:
    annotations, url = item.get("annotations", {}), item_url(item)
    marks = {name for name in STYLES if annotations.get(name)} | {annotations.get("color", "default")} - {"default"}
    identity = url_identity(url)
    return Style(frozenset(marks), " ".join(identity) if isinstance(identity, list) else identity, url)


def _item(word: Word) -> Json:
    marks = word.style.marks
    annotations = dict.fromkeys(marks, True) | {"color": next(iter(marks.difference(STYLES)), "default")}
    if word.kind == "math":
        return {"equation": {"expression": word.text}, "annotations": annotations}
    return {"text": {"content": word.text, "link": {"url": word.style.url}}, "annotations": annotations}
