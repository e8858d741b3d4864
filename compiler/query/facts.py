"""The facts of the public files, stored so that a query can depend on each of them alone.

A fact has a name, such as "tags" or "field rating". Some also have terms, by which files are looked up. Each kind of
fact has a step of its own. Of a fact that holds unlisted front matter, the cache keeps only digests, and the note is
read again when a query asks for it.
"""

from functools import lru_cache
from typing import Any
from zlib import crc32

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder

from compiler.document.page import pack
from compiler.engine.database import IndexSpec, Input, Table
from compiler.engine.dependencies import part_key
from compiler.engine.encoding import decode
from compiler.engine.hashing import digest_bytes, encode
from compiler.engine.step import Step
from compiler.link.stage import Links
from compiler.markdown.stage import Pages
from compiler.settings import PropertyKeys
from compiler.source.stage import Sources

FIELD = "field "  # and the field's name
LINK_MARK = b"[["  # is in the stored form of each value that may hold a link
SHARDS = 256
_TERM_DIGITS = 12
_TERMS = Decoder(dict[str, str])

Wanted = dict[str, list[str]]
"""By kind, the files whose facts a query needs and lacks. A lookup needs those of all, which is `[EVERYTHING]`."""


class Facts(Struct, array_like=True, gc=False):
    """What is stored of one kind of a file's facts. Each of these is keyed by a fact's name."""

    values: dict[str, bytes] = {}  # encoded
    digests: dict[str, bytes] = {}  # of the values that are not public
    packed_terms: Raw = pack({})  # only the indexes read these

    @property
    def terms(self) -> dict[str, str]:
        """The terms of each fact, as `term_digest` gives them, with spaces between."""
        return decode(self.packed_terms, _TERMS)


@lru_cache(maxsize=4096)
def term_digest(term: str) -> str:
    """Return the form in which a term is stored and looked up."""
    return digest_bytes(term.encode(errors="replace"))[:_TERM_DIGITS]


def folder_of(path: str) -> str:
    """Return the place that stands for a file and all the others beside it."""
    return path[: path.rfind("/") + 1] or "/"


def shard_of(path: str) -> int:
    """Return the number of a file's shard. The shards divide all files evenly."""
    return crc32(path.encode(errors="replace")) % SHARDS


def _parts(path: str, facts: Facts) -> dict[str, bytes]:
    """Return what a query can depend on: a fact of a file, of a folder or of a shard, and the lookup of a term."""
    values, places = facts.values | facts.digests, (path, folder_of(path), shard_of(path))
    parts = {part_key(name, place): data for name, data in values.items() for place in places}
    return parts | {part_key(name, term): b"" for name, terms in facts.terms.items() for term in terms.split()}


TERMS: IndexSpec[Facts, str] = IndexSpec("terms", str, lambda _, facts: facts.terms)
PARTS: IndexSpec[Facts, bytes] = IndexSpec("parts", bytes, _parts, is_stored=False)

# The kinds of fact, by the names of their steps.
BASICS = "query-facts"  # that a file exists, its folders and its times, which are read of every file
TAGS = "query-tags"
FIELDS = "query-fields"
LINKS = "query-links"
TARGETS = "query-targets"  # of links, as terms only
ITEMS = "query-items"
SIZES = "query-sizes"
STEPS = {kind: Step(kind, Facts, TERMS, PARTS) for kind in (BASICS, TAGS, FIELDS, LINKS, TARGETS, ITEMS, SIZES)}


class FileFacts(Struct):
    """One kind of a file's facts, as they are read."""

    values: dict[str, Any] = {}
    terms: dict[str, set[str]] = {}
    hidden: set[str] = set()  # the names of the values that are not public

    def stored(self) -> Facts:
        """Return what the cache may keep of the facts."""
        values = {name: encode(value) for name, value in self.values.items() if value}
        digests = {name: _hidden_form(values.pop(name)) for name in sorted(self.hidden) if name in values}
        terms = {name: _stored_terms(frozenset(terms)) for name, terms in self.terms.items() if terms}
        return Facts(values, digests, pack(terms))


@lru_cache(maxsize=16_384)  # most values of fields stand in many notes
def _stored_terms(terms: frozenset[str]) -> str:
    return " ".join(sorted(map(term_digest, terms)))


def _hidden_form(encoded: bytes) -> bytes:
    return digest_bytes(encoded).encode() + (LINK_MARK if LINK_MARK in encoded else b"")


class FactSources(Struct, frozen=True):
    """All that facts are read from."""

    sources: Sources
    pages: Pages
    links: Links
    properties: Input[PropertyKeys]
    reads_unlisted_keys: bool = True  # for filters and sorts


LoadedFacts = dict[str, dict[str, Facts | None]]  # by kind and file


class KnownFacts(Struct, frozen=True):
    """The facts that have been read so far."""

    tables: dict[str, Table[Facts]]  # by kind
    complete: set[str]  # the kinds that have been read of every file
    loaded: LoadedFacts = {}  # those that are decoded already
