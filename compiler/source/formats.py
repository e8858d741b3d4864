"""Source formats say which files are notes, and turn a file's bytes into a note's text.

A note's text is always front matter and Markdown. So nothing after this module needs to know a note's format.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pkgutil import resolve_name
from typing import NamedTuple, Protocol

import msgspec

from compiler import plugins
from compiler.errors import SettingsError

BUILT_IN_FORMATS = {"markdown": "compiler.source.formats:MARKDOWN", "mdx": "compiler.source.formats:MDX"}
# A file in one of these formats is an attachment, and is not read, until a public page links to it. Then it is a note.
LINKED_FORMATS = {".base": "compiler.query.base_files:BASE", ".canvas": "compiler.source.canvas:CANVAS"}
CARD_MARK = "\x1e"  # in the text of a canvas, a line with only this starts each card
CANVAS_START = f"{CARD_MARK}canvas"  # how the text of a canvas begins


class Converted(NamedTuple):
    """A file as a note. If `front_matter` is not given, the Markdown may begin with its own."""

    markdown: str
    front_matter: Mapping[str, object] | None = None  # with the keys and values that YAML front matter would have


class ConversionError(Exception):
    """A file cannot be converted. The message is shown and cached, so it must not quote the file."""


class SourceFormat(Protocol):
    """A kind of file that wikic reads as a note."""

    @property
    def suffixes(self) -> Iterable[str]:
        """Return the endings of such files' names, such as `(".rst",)`. Letter case is ignored."""

    def convert(self, data: bytes) -> Converted:
        """Return the note that these bytes hold, or raise `ConversionError`. Equal bytes must give an equal note."""


class _Markdown:
    suffixes = (".md", ".markdown")

    def convert(self, data: bytes) -> Converted:
        text = data.decode("utf-8")
        if (nul := data.find(b"\0")) >= 0:
            raise UnicodeDecodeError("utf-8", data, nul, nul + 1, "a NUL byte, as in UTF-16")
        return Converted(text)


class _Mdx:
    suffixes = (".mdx",)

    def convert(self, data: bytes) -> Converted:
        """Return the text as it is. Reading its components is the dialect's job."""
        try:
            return MARKDOWN.convert(data)
        except UnicodeDecodeError:
            raise ConversionError("the text is not UTF-8; save it as UTF-8") from None


MARKDOWN = _Markdown()
MDX = _Mdx()


class Formats:
    """The source formats that one wiki uses, by suffix."""

    def __init__(self, by_suffix: Mapping[str, SourceFormat]) -> None:
        self._by_suffix = by_suffix
        self.suffixes = tuple(by_suffix)

    def is_note(self, path: str) -> bool:
        """Return whether a file of this name is a note, as opposed to an attachment."""
        return path.lower().endswith(self.suffixes)

    def is_converted(self, path: str) -> bool:
        """Return whether a file of this name is a note that is not written in Markdown."""
        return self.of(path) not in (MARKDOWN, None)

    def of(self, path: str) -> SourceFormat | None:
        """Return the format of a note, or None for any other file."""
        return self._by_suffix.get(path[path.rfind(".") :].lower())

    def link_name(self, path: str) -> str:
        """Return what a wikilink calls a file, which for a note is its name without the suffix."""
        name = path.rpartition("/")[2]
        return posixpath.splitext(name)[0] if self.is_note(name) else name


MARKDOWN_ONLY = Formats(dict.fromkeys(MARKDOWN.suffixes, MARKDOWN))


def needs_link(path: str) -> bool:
    """Return whether a file of this name is a note only while a public page links to it."""
    return path[path.rfind(".") :].lower() in LINKED_FORMATS


def linked_format(path: str) -> SourceFormat:
    """Return the format of a file that `needs_link`."""
    source_format: SourceFormat = resolve_name(LINKED_FORMATS[path[path.rfind(".") :].lower()])
    return source_format


def load_formats(names: Iterable[str]) -> Formats:
    """Return Markdown and the formats that `content.formats` names."""
    by_suffix: dict[str, SourceFormat] = {}
    owners: dict[str, str] = {}
    for name in dict.fromkeys(["markdown", *names]):
        source_format = plugins.load("wikic.formats", name, BUILT_IN_FORMATS)
        for suffix in _checked_suffixes(name, source_format):
            if owners.setdefault(suffix, name) != name:
                raise SettingsError(
                    f"wikic.toml: content.formats: `{owners[suffix]}` and `{name}` both read {suffix}; remove `{name}`"
                )
            by_suffix[suffix] = source_format
    return Formats(by_suffix)


def _checked_suffixes(name: str, source_format: object) -> list[str]:
    suffixes = [str(suffix).lower() for suffix in getattr(source_format, "suffixes", ())]
    are_plain = all(re.fullmatch(r"\.[a-z0-9]+", suffix) for suffix in suffixes)
    if not (suffixes and are_plain and hasattr(source_format, "convert")):
        raise SettingsError(f'the source format `{name}` must have `suffixes`, such as (".rst",), and `convert`')
    return suffixes


def note_text(source_format: SourceFormat, data: bytes) -> str:
    """Convert a file to the text of a note."""
    markdown, front_matter = source_format.convert(data)
    text = normalize(markdown)
    return normalize(f"---\n{_as_yaml(front_matter)}---\n") + text if front_matter else text


def normalize(text: str) -> str:
    """Remove the differences that only an editor or a file system makes."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.lstrip("\ufeff"))


def _as_yaml(front_matter: Mapping[str, object]) -> str:
    import yaml

    return yaml.safe_dump(msgspec.to_builtins(dict(front_matter)), allow_unicode=True, sort_keys=False)
