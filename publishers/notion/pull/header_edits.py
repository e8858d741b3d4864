"""Proposes ways to give a note another title, or another value of a property."""

import json
import re
from collections.abc import Iterator
from itertools import groupby

from compiler.markdown.privacy.redaction import may_have_private_parts
from compiler.source.formats import normalize
from compiler.source.front_matter_syntax import fold_key, split
from publishers.notion.pull.source import Source
from publishers.notion.pull.text_edits import TextEditor
from publishers.notion.pull.words import Words, changed, changes, text_of

_KEY = re.compile(r"""["']?([^\s:="'][^:="']*)["']?[ \t]*[:=][ \t]*""")
# YAML reads such a value as the same text with or without quotes, and wikic reads any number or word as typed.
_NEEDS_NO_QUOTES = re.compile(r"(?!(?i:null)$)\w[\w .()/-]*(?<! )")
_NO_SYNTAX = re.compile(r"[\w .()/-]*")  # wherever in a value of YAML or TOML it stands
_UP_TO_COMMENT = re.compile(r"""(?:(?<![^\s\[,:=])(?:"(?:\\.|[^"\\])*"|'(?:''|[^'])*')|(?![ \t]+#).)*""")


def key_lines(source: Source, key: str) -> tuple[int, int] | None:
    """Return the first and the last line on which the front matter sets this key, if it does."""
    header = split(normalize(source.text)).front_matter
    end = header.first_line + header.text.count("\n")
    for first in range(header.first_line, end):
        if (found := _KEY.match(source.line(first))) and fold_key(found[1]) == fold_key(key):
            following = (n for n in range(first + 1, end) if not source.line(n).startswith((" ", "\t", "- ", "]")))
            return first, next(following, end) - 1
    return None


def with_words(source: Source, key: str, old: Words, new: Words) -> Iterator[str]:
    """Yield the whole note with only those words of the key's value changed that differ, if they can be found."""
    lines = key_lines(source, key)
    if lines is None or len(as_shown(old)) != len(as_shown(new)) or not text_of(new).strip():
        return
    for change in reversed(changes(old, new)):
        text = next(TextEditor(source, lines, old, is_code=True).proposals(change, []), None)
        if text is None or not _NO_SYNTAX.fullmatch(text_of(change.words)):
            return
        source, old = Source(text), changed(old, [change])
    yield source.text


def with_value(source: Source, key: str, words: Words, typed: dict[str, str]) -> Iterator[str]:
    """Yield texts of the whole note in which the key may have this value, each part of it written as text.

    `typed` has the values that the key has now, by how they are shown. Those that stay are kept as they were typed.
    """
    header, lines = split(normalize(source.text)).front_matter, key_lines(source, key)
    values = [typed.get(value, value) for value in as_shown(words) if value]
    whole = _quoted(", ".join(values), header.toml)
    if lines is None:
        line = f"{_quoted(key, False)}{' =' if header.toml else ':'} {whole}"
        is_there = split(normalize(source.text)).lines_above_body > 0
        position = header.first_line if is_there else 1
        yield source.with_lines(position, position, [line] if is_there else ["---", line, "---"])
        return
    first, last = lines
    old = [source.line(number) for number in range(first, last + 1)]
    start = _KEY.match(old[0])
    assert start
    comment = _UP_TO_COMMENT.sub("", old[0], count=1)
    if may_have_private_parts("\n".join(old)) or any("#" in line.partition("[[")[0] for line in old[1:]):
        return  # a comment among the values would be lost
    rewritten = "\n".join(old)
    for value in values:
        rewritten = rewritten.replace(value, "")
    if "[[" in rewritten and not set(values) <= set(typed.values()):
        return  # a wikilink would be written anew from what Notion shows of it
    head = start[0] if start[0].endswith(" ") else f"{start[0]} "
    if item := re.match(r"[ \t]*- ", old[-1]) if last > first else None:
        kept = {line[item.end() :].strip("\"'"): line for line in old[1:]}
        items = [kept.get(value, item[0] + _quoted(value, False)) for value in values]
        yield source.with_lines(first + 1, last + 1, items)
    elif re.match(r"\[(?!\[)", old[0][start.end() :]):
        listed = ", ".join(_quoted(value, header.toml) for value in values)
        yield source.with_lines(first, last + 1, [f"{head}[{listed}]{comment}"])
    yield source.with_lines(first, last + 1, [f"{head}{whole}{comment}"])


def as_shown(words: Words) -> list[str]:
    """Return the values in a property's text, in the form by which `with_value` knows them."""
    return "".join(_linked(tuple(run)) for _, run in groupby(words, lambda word: word.style.link)).strip().split(", ")


def _linked(words: Words) -> str:
    text, url = text_of(words), words[0].style.url
    return f"[{text}]({url})" if url and url != text else text


def _quoted(value: str, is_toml: bool) -> str:
    return value if _NEEDS_NO_QUOTES.fullmatch(value) and not is_toml else json.dumps(value, ensure_ascii=False)
