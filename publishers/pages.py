"""The values that pass between wikic and a `PageDestination`. Plugins rely on them, so fields are only ever added."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct


class Chunk(Struct, frozen=True):
    """A piece of a page that is small enough to embed: one block of text under its heading."""

    heading: str
    text: str
    vector: tuple[float, ...] | None  # of length 1; None if no embedding model is set, or it has not answered yet


class PublishedPage(Struct, frozen=True, kw_only=True):
    """A public page, with its private parts already removed."""

    path: str  # of its note in the content folder, such as "guides/Bread.md"; this identifies the page
    title: str
    address: str  # on the website, such as "guides/bread/"
    tags: tuple[str, ...]
    summary: str  # a model's summary, which says so, or else the note's description or opening words
    markdown: str  # with embeds expanded, and links that lead to other pages' paths
    chunks: tuple[Chunk, ...]
    fingerprint: str  # changes whenever anything above does; store it with the page


class Stored(Struct, frozen=True):
    """What a destination holds now."""

    record: str | None = None  # the last `Update.record`
    fingerprints: Mapping[str, str] = {}  # of each page by its path; empty for a page that wikic did not write
    edited: Collection[str] = ()  # the pages that a person has changed there, if the destination can tell


class Update(Struct, frozen=True, kw_only=True):
    """What a destination is to change."""

    record: str  # wikic's note about this publish, which its guards need back; about 4 KB at most
    deleted: Sequence[str]  # paths
    pages: Sequence[PublishedPage]  # each is new, or replaces the page at its path
    # The new path of each page that moved, by its old one. It is safe to ignore this, since the old path is in
    # `deleted` and the new one in `pages`. Use it to keep a page's id or comments.
    moved: Mapping[str, str]
