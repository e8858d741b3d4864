"""Says what the keys of a public note's front matter mean, and drops those that wikic does not use."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec import Struct

from compiler.patterns import deferred
from compiler.problems import Problem, Reporting
from compiler.settings import PropertyKeys
from compiler.source.front_matter_repair import read_with_repairs
from compiler.source.front_matter_syntax import BadFrontMatter, Pairs, RawFrontMatter, fold_key
from compiler.source.front_matter_values import ValueReader
from compiler.source.public_text import public_text
from compiler.source.switches import is_switch


class Metadata(Struct, frozen=True, gc=False, omit_defaults=True):
    """The values in front matter that a page may show."""

    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    permalink: str = ""
    cover: str = ""
    css_classes: tuple[str, ...] = ()
    created: str = ""  # an ISO date, or date and time
    updated: str = ""
    properties: tuple[tuple[str, tuple[str, ...]], ...] = ()  # those listed in the settings, in that order
    order: float | None = None  # among the pages of its folder
    unlisted: bool = False  # only its address and links lead to the page
    language: str = ""  # as typed, so it need not be a language's tag


class FrontMatter(Reporting, gc=False, omit_defaults=True):
    """What wikic keeps of a public note's front matter."""

    metadata: Metadata = Metadata()
    unused_keys: tuple[str, ...] = ()
    lines: dict[str, int] = {}  # for messages: where each value that can name a page or file stands
    tool_fields: dict[str, str] = {}  # by folded key, what another tool makes an address or a label from


_CREATED = (
    *"date created datecreated createddate createdat createdon createdtime creationdate creationtime".split(),
    *"pubdate ctime".split(),
)
_UPDATED = (
    *"updated modified lastmod datemodified modifieddate modifiedat modifiedon modifiedtime modificationdate".split(),
    *"lastmodified lastmodifiedat lastmodifieddate lastupdated lastupdate lastedited lasteditedtime".split(),
    *"dateupdated updateddate updatedat updatedon updatedtime revisiondate mtime".split(),
)

# Each field of `Metadata`, with how it is read and from which keys. An earlier key wins.
_FIELDS: dict[str, tuple[Callable[[ValueReader, list[object]], Any], tuple[str, ...]]] = {
    "title": (ValueReader.text, ("title",)),
    "description": (ValueReader.text, ("description",)),
    "tags": (ValueReader.tags, ("tags", "tag")),
    "aliases": (ValueReader.items, ("aliases", "alias")),
    "permalink": (ValueReader.text, ("permalink",)),
    "cover": (ValueReader.text, ("cover", "image")),
    "css_classes": (ValueReader.words, ("cssclasses", "cssclass")),
    "created": (ValueReader.date, _CREATED),
    "updated": (ValueReader.date, _UPDATED),
    "order": (ValueReader.number, ("order", "navorder", "sidebarposition", "weight")),
    "unlisted": (ValueReader.flag, ("unlisted",)),
    "language": (ValueReader.text, ("lang",)),
}
_FIELD_OF = {key: field for field, (_, keys) in _FIELDS.items() for key in keys}
# A page's order is used but never shown, and `weight` may as well be a person's.
_SHOWN_KEYS = {key for key, field in _FIELD_OF.items() if field != "order"}
_IMPORT_STAMP = deferred(r"[0-9a-f]{12}-[0-9a-f]{12}")


@lru_cache(maxsize=4096)
def is_public_key(key: str, properties: PropertyKeys) -> bool:
    """Return whether a key's values may be shown, given `content.properties`."""
    return properties == "all" or fold_key(key) in _SHOWN_KEYS or fold_key(key) in map(fold_key, properties)


def without_origin(pairs: Pairs, properties: PropertyKeys) -> Pairs:
    """Keep "all" from showing where `wikic import` took a note from, which may be a private path or URL."""
    if properties == "all" and any(key == "imported" and _IMPORT_STAMP.fullmatch(str(value)) for key, value in pairs):
        return Pairs(pair for pair in pairs if pair[0] not in ("source", "imported"))
    return pairs


class Reading(Struct, frozen=True):
    """The settings that decide how front matter is read."""

    properties: PropertyKeys = ()  # the other keys to keep
    tags_are_words: bool = False  # a tag cannot hold a space, as in a vault
    tool_keys: tuple[str, ...] = ()  # folded


def read_front_matter(reading: Reading, raw: RawFrontMatter) -> FrontMatter:
    """Return what wikic keeps of some front matter."""
    if not raw.text:
        return FrontMatter()
    try:
        pairs, repaired = read_with_repairs(raw)
    except BadFrontMatter as error:
        message = f"the front matter cannot be read: {error}; the page is built without it"
        return FrontMatter(problems=[Problem("bad-front-matter", message, raw.first_line + error.line)])
    reader = ValueReader(raw.first_line, tags_are_words=reading.tags_are_words)
    if repaired:
        message = f"the front matter is not valid YAML: {repaired}; wikic reads it as typed, but other tools may not"
        reader.problems.append(Problem("bad-front-matter", message, raw.first_line + repaired.line))
    return _from_pairs(reading, without_origin(pairs, reading.properties), reader)


def _from_pairs(reading: Reading, pairs: Pairs, reader: ValueReader) -> FrontMatter:
    values: dict[str, list[object]] = {}  # by folded key
    spellings: dict[str, str] = {}
    for typed, value in pairs:
        values.setdefault(key := fold_key(typed), []).append(value)
        spellings.setdefault(key, str(typed))

    fields = {}
    for field in dict.fromkeys(map(_FIELD_OF.get, values)):
        if field:
            read, keys = _FIELDS[field]
            fields[field] = read(reader, [value for key in keys if key in values for value in values[key]])
    listed = reading.properties
    if listed == "all":
        listed = tuple(typed for key, typed in spellings.items() if _is_worth_showing(key, reader.text(values[key])))
    shown = {public_text(name): texts for name in listed if (texts := reader.texts(values.get(fold_key(name), [])))}
    shown.pop("", None)
    metadata = Metadata(**fields, properties=tuple(shown.items()))
    tool_fields = {key: text for key in reading.tool_keys if (text := reader.text(values.get(key, [])))}

    front_matter = FrontMatter(metadata, tool_fields=tool_fields, problems=reader.problems)
    for texts in (metadata.aliases, (metadata.permalink, metadata.cover), *shown.values()):
        for text in texts:
            if text in reader.lines:
                front_matter.lines[text] = reader.lines[text]
    properties = {*map(fold_key, listed), *tool_fields}
    front_matter.unused_keys = tuple(
        [typed for key, typed in spellings.items() if not (key in _FIELD_OF or key in properties or is_switch(key))]
    )
    return front_matter


def _is_worth_showing(key: str, text: str) -> bool:
    """Return False for a key that a page shows in another way, and for a mere mark such as `publish: true`."""
    return key not in _SHOWN_KEYS and not (is_switch(key) and text.lower() in ("true", "false"))
