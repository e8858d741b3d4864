"""Those of Dataview's functions on text that Python's own methods do not match."""

import math
import re

from compiler.query.javascript import from_units, repeat, to_integer, to_units

_WORD = 2**32


def contains_word(text: str, word: str) -> bool:
    """Return whether a text has a word, in any letter case. As in JavaScript, only ASCII letters make up words."""
    return f"\0{_mark_words(word).strip(chr(0))}\0" in _mark_words(text) if word else "\0" in _mark_words(text)


def _mark_words(text: str) -> str:
    return re.sub(r"\b", "\0", text.lower(), flags=re.ASCII)


def _padding(text: str, length: float, filler: str) -> str:
    missing, units = to_integer(length) - len(to_units(text)), to_units(filler)
    return from_units(repeat(units, missing // len(units) + 1)[:missing]) if units and missing > 0 else ""


def pad_left(text: str, length: float, filler: str = " ") -> str:
    """Fill a text up to a length, at its start."""
    return _padding(text, length, filler) + text


def pad_right(text: str, length: float, filler: str = " ") -> str:
    """Fill a text up to a length, at its end."""
    return text + _padding(text, length, filler)


def substring(text: str, start: float, end: float = math.inf) -> str:
    """Return the text between two positions, which may come in either order."""
    first, last = sorted(max(0, to_integer(position)) for position in (start, end))
    return from_units(to_units(text)[first:last])


def truncate(text: str, length: float, suffix: str = "...") -> str:
    """Cut a text so that it has this length with the suffix."""
    room = length - len(to_units(suffix))
    return substring(text, 0, room) + suffix if len(to_units(text)) > room else text


def hash_of(text: str, seed: float) -> float:
    """Return the cyrb53 hash of a text, so that a query that sorts by `hash()` has the same order as in Obsidian."""
    low, high = 0xDEADBEEF ^ to_integer(seed) % _WORD, 0x41C6CE57 ^ to_integer(seed) % _WORD
    for unit in map(ord, to_units(text)):
        low, high = (low ^ unit) * 2654435761 % _WORD, (high ^ unit) * 1597334677 % _WORD
    low = _mix(low, high)
    return float(_mix(high, low) % 2**21 * _WORD + low)


def _mix(first: int, second: int) -> int:
    return ((first ^ first >> 16) * 2246822507 ^ (second ^ second >> 13) * 3266489909) % _WORD
