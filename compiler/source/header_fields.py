"""What a header's keys mean: from the pairs that people type to a `Header`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from compiler.problems import Problem
from compiler.source.header import Header, Metadata
from compiler.source.header_syntax import BadHeader, Pairs, read_pairs
from compiler.source.header_values import ValueReader
from compiler.source.refusal import refusal
from compiler.source.text import PRIVACY_WORDS, RawHeader

# Each field of `Metadata`, with how it is read and from which keys. An earlier key wins.
_FIELDS: dict[str, tuple[Callable[[ValueReader, list[object]], Any], tuple[str, ...]]] = {
    "title": (ValueReader.text, ("title",)),
    "description": (ValueReader.text, ("description",)),
    "tags": (ValueReader.tags, ("tags", "tag")),
    "aliases": (ValueReader.items, ("aliases", "alias")),
    "permalink": (ValueReader.text, ("permalink",)),
    "cover": (ValueReader.text, ("cover", "image")),
    "css_classes": (ValueReader.words, ("cssclasses", "cssclass")),
    "created": (ValueReader.date, ("date", "created")),
    "updated": (ValueReader.date, ("updated", "modified", "lastmod")),
}
_FIELD_OF = {key: field for field, (_, keys) in _FIELDS.items() for key in keys}
_SWITCHES = {
    name.replace("_", ""): name for name in "draft private publish published dg_publish publish_at publish_date".split()
}
_SWITCHED_OFF = {("draft", "true"), ("private", "true"), ("publish", "false")}


def read_header(listed: tuple[str, ...], raw: RawHeader) -> Header:
    """`listed` names the other keys to keep, as properties."""
    try:
        return _header(listed, read_pairs(raw), ValueReader(raw.first_line))
    except BadHeader as error:
        return _broken(raw, error)
    except Exception as error:  # whatever it is, it costs only this page
        problem = refusal(error)
        return Header(withheld=problem.message.partition(": ")[2], problems=[problem])


def _header(listed: tuple[str, ...], pairs: Pairs, reader: ValueReader) -> Header:
    values: dict[str, list[object]] = {}  # by folded key
    spellings: dict[str, str] = {}
    for typed, value in pairs:
        values.setdefault(key := _fold(typed), []).append(value)
        spellings.setdefault(key, str(typed))

    fields = {}
    for field in dict.fromkeys(map(_FIELD_OF.get, values)):
        if field:
            read, keys = _FIELDS[field]
            fields[field] = read(reader, [value for key in keys if key in values for value in values[key]])
    shown = {name: texts for name in listed if (texts := reader.texts(values.get(_fold(name), [])))}
    metadata = Metadata(**fields, properties=tuple(shown.items()))

    header = Header(metadata, problems=reader.problems)
    for texts in (metadata.aliases, (metadata.permalink, metadata.cover), *shown.values()):
        for text in texts:
            if text in reader.lines:
                header.lines[text] = reader.lines[text]
    _add_switches(header, pairs, reader)
    properties = {*map(_fold, listed)}
    header.unused_keys = tuple(
        [typed for key, typed in spellings.items() if not (key in _FIELD_OF or key in properties or _switch(key))]
    )
    return header


def _add_switches(header: Header, pairs: Pairs, reader: ValueReader) -> None:
    for key, value in pairs:
        if name := _switch(_fold(key)):
            said = value.strip() if isinstance(value, str) else "(a list or table)"
            header.switches.setdefault(name, []).append(said)
            header.lines[name] = reader.line(value)
    for parent, table in pairs:
        for key, value in table if isinstance(table, Pairs) else ():  # indented by a slip, perhaps
            name = _fold(key)
            if isinstance(value, str) and (name, value.lower()) in _SWITCHED_OFF and name not in header.switches:
                header.switches[name], header.lines[name] = [f"{value} (under {parent})"], reader.line(value)


@lru_cache(maxsize=1024)
def _switch(key: str) -> str | None:
    """In braces, `draft:true` without its space is a key with no value. It counts all the same."""
    return _SWITCHES.get(key.partition(":")[0])


@lru_cache(maxsize=1024)
def _fold(key: str) -> str:
    return (key if key.isalnum() else re.sub(r"[-_\s\u200b-\u200f\u2060\ufeff]", "", key)).casefold()


def _broken(raw: RawHeader, error: BadHeader) -> Header:
    fault, line = f"the front matter cannot be read: {error}", raw.first_line + error.line
    if mention := re.search(PRIVACY_WORDS, raw.text):
        message = f"withheld: {fault}, and it mentions `{mention[0].lower()}`"
        return Header(withheld=fault, problems=[Problem("withheld", message, line)])
    return Header(problems=[Problem("bad-front-matter", f"{fault}; the page is built without it", line)])
