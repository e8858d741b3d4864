"""What the log keeps of a live page: enough to recognise it under another name, and none of its text."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from compiler.document.page import Compiled
from compiler.engine.database import EVERYTHING, IndexSpec
from compiler.engine.hashing import digest
from compiler.engine.step import Step
from compiler.pipeline import Wiki
from publishers.log import Live

PAGE = "page"  # the kind of entity, named by its source path, under which every destination logs these
MOVE = "move"  # a kind that has, by the path that a page left, the one that it went to
ALTERED = "altered"  # a kind that has what was last found edited there, although its source had not changed

# The digest of a shorter block, such as a name or a sum, would let a reader of the log confirm a guess at it.
_LONG_BLOCK_BYTES = 48
_BLOCKS_ENOUGH = 3  # to recognise a page by after one of them is edited
GUESSES_PER_MATCH = 64  # one wrong guess in this many matches a page's hints


class PageFingerprint(Struct, frozen=True, omit_defaults=True, gc=False):
    """Digests of one version of a page."""

    content: str  # a digest of all its blocks; empty for a page that has none
    blocks: str = ""  # a short digest of each long one, with spaces between; in a log of format 1, of every one
    version: str = ""  # a digest of all that the page itself shows, its links and its title among it
    git_dated: bool = False
    source: str = ""  # a digest of its note's public text and front matter; empty in a log of format 1
    all_but_one: str = ""  # if it has few long blocks, the keys of `all_but_one`, with spaces between
    hints: str = ""  # the `hint` of each short block, sorted, with spaces between


ALL_FINGERPRINTS: IndexSpec[PageFingerprint, PageFingerprint] = IndexSpec(
    "all", PageFingerprint, lambda _, fingerprint: {EVERYTHING: fingerprint}
)
FINGERPRINT = Step("mark", PageFingerprint, ALL_FINGERPRINTS)


def content_digest(blocks: list[str]) -> str:
    """Return the digest of all of a page's blocks, or "" if it has none."""
    return digest(blocks)[:16] if blocks else ""


def stored_fingerprint(compiled: Compiled) -> PageFingerprint:
    """Return the part of a page's fingerprint that follows from its blocks, in the form that is safe to store."""
    blocks = compiled.blocks
    # The passages come first among the blocks, and what is embedded follows them.
    passages = zip(blocks, compiled.passages, strict=False)
    long = dict.fromkeys(block for block, passage in passages if len(passage.text.encode()) >= _LONG_BLOCK_BYTES)
    near = all_but_one(blocks) if len(long) < _BLOCKS_ENOUGH else {}
    short = set(blocks) - long.keys()
    hints = " ".join(sorted(hint(block, len(short)) for block in short))
    return PageFingerprint(content_digest(blocks), " ".join(long), all_but_one=" ".join(sorted(near)), hints=hints)


def hint(block: str, short_blocks: int) -> str:
    """Return so few bits of a block's digest that they confirm no guess. Several together still identify a page."""
    return f"{int(block, 16) % (GUESSES_PER_MATCH * short_blocks):x}"


def exact_fingerprint(compiled: Compiled) -> PageFingerprint:
    """Return a fingerprint that serves to compare pages in memory, and must not be stored."""
    blocks = compiled.blocks
    return PageFingerprint(content_digest(blocks), " ".join(dict.fromkeys(blocks)))


def all_but_one(blocks: list[str]) -> dict[str, str]:
    """Return a digest of the blocks together and one of all but each in turn, with the block that it leaves out.

    Two pages that differ in one block share a digest, and no digest can be checked without nearly the whole page.
    """
    numbers = {block: int(block, 16) for block in blocks}
    total = sum(numbers.values())
    left_out = numbers if len(numbers) >= _BLOCKS_ENOUGH else {}
    sums = {total - number: block for block, number in left_out.items()} | ({total: ""} if len(numbers) > 1 else {})
    return {digest(value)[:10]: block for value, block in sums.items()}


def shows_the_same(first: bytes, second: bytes) -> bool:
    """Return whether two fingerprints from the log, of whichever formats, are those of one version of a page."""
    if first == second:
        return True
    one, other = (msgspec.json.decode(fingerprint, type=PageFingerprint) for fingerprint in (first, second))
    # The version covers the page's HTML, which a new version of wikic may write differently for the same note.
    is_upgrade = bool(one.source) != bool(other.source)
    return one.content == other.content and (is_upgrade or one.version == other.version)


def page_fingerprints(wiki: Wiki) -> dict[str, PageFingerprint]:
    """Return the fingerprint of each public page, by source path."""

    def fingerprint(path: str) -> PageFingerprint:
        compiled, description = wiki.pages.compiled[path], wiki.enrichment.descriptions[path]
        metadata, targets = wiki.sources.front_matter[path].metadata, [each.name for each in compiled.references]
        version = digest(wiki.links.expanded(path), wiki.catalog.meta[path], compiled.properties, description.text)
        return replace(
            stored_fingerprint(compiled),
            version=version[:10],
            git_dated=bool(wiki.catalog.history.dates(path)) and not metadata.created,
            source=digest(compiled.body.packed_markdown, targets, metadata)[:10],
        )

    return wiki.engine.derive(FINGERPRINT, wiki.pages.paths, fingerprint).index(ALL_FINGERPRINTS)[EVERYTHING]


def logged_fingerprints(live: Live, contents: Mapping[str, str]) -> dict[str, PageFingerprint]:
    """Return the log's fingerprint for each page, given the content digests that a destination has stored.

    A page that the log lacks gets a fingerprint with that digest alone, and so is recognised only as a whole.
    """
    logged = live.possible(PAGE, PageFingerprint)
    return {
        path: next((page for page in logged.get(path, ()) if page.content == content), None) or PageFingerprint(content)
        for path, content in contents.items()
    }
