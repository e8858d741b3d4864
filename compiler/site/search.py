"""The search index: lines of a term and its postings, spread over shards by the term's first letters.

A posting is a page's id and one character for how the page uses the term. Counts are rounded, and a page's length
is kept apart under a term of its own, so an edit changes only the lines of the words that it touches.
templates/assets/search/ranking.js reads this format.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from msgspec import Struct

from compiler.engine.ledger import EVERYTHING, Grouping
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import RESERVED
from compiler.link.stage import Links
from compiler.markdown.stage import Pages
from compiler.site.index import Index
from compiler.site.output import Files, Output, emitting_step
from compiler.site.sharding import page_id, shard_of
from compiler.source.stage import Sources

_LENGTHS = "#"
_LONGEST_TERM = 40
_LETTERS_PER_SHARD = 3

# The character is _FIRST_MARK + 8 * place + level.
_FIRST_MARK = 40
_IN_HEADING = 1  # a place; the title's is this plus the number of its words
_LONGEST_TITLE = 8
_COUNT_AT_LEVEL = (0, 1, 2, 3, 5, 8, 16, 32)
_LEVELS = [sum(count >= least for least in _COUNT_AT_LEVEL) - 1 for count in range(_COUNT_AT_LEVEL[-1] + 1)]


class Document(Struct, array_like=True, gc=False):
    id: str
    title: str
    headings: str  # with its aliases and tags
    text: str


class Postings(Struct, array_like=True, gc=False):
    lines: dict[str, str]  # by shard


SHARDS: Grouping[Postings, str] = Grouping("shards", str, lambda _, postings: postings.lines)

WORDS = Step("words", Postings, SHARDS)
SEARCH = emitting_step("search")


def emit_search_index(
    engine: Engine, output: Output, index: Index, sources: Sources, pages: Pages, links: Links
) -> None:
    """Pages are indexed in batches of neighbours, which share most of their words, so a shard has few parts to join."""

    def document(path: str) -> Document:
        card, compiled, metadata = links.cards[path], pages.compiled[path], sources.headers[path].metadata
        headings = [*metadata.aliases, *card.tags, *(heading.text for heading in compiled.outline.headings)]
        values = [piece.text for each in compiled.properties for value in each.values for piece in value]
        text = [metadata.description, *values, *[passage.text for passage in compiled.passages]]
        return Document(page_id(card.address), card.title, "\n".join(headings), "\n".join(text))

    def batch(first: str) -> list[Document]:
        return [document(path) for path in index.batches[first][EVERYTHING]]

    count = index.counts.search
    shards = engine.run(WORDS, index.batches.keys(), batch, _index_batch, settings=count).groups(SHARDS)
    names = sorted(map(str, range(count)))
    output.emit(SEARCH, names, lambda name: (name, list(shards[name].values())), _shard_file, settings=None)


@lru_cache(maxsize=1 << 16)
def _terms_between_spaces(piece: str) -> tuple[str, ...]:
    from compiler.words import words

    return tuple([word[:_LONGEST_TERM] for word in words(piece)])


def _terms(text: str) -> Iterable[str]:
    """Most of a text is words that came before, and looking one up is quicker than folding it again."""
    return chain.from_iterable(map(_terms_between_spaces, text.split()))


def _index_batch(shards: int, documents: list[Document]) -> Postings:
    from compiler.words import is_unspaced

    postings: defaultdict[str, str] = defaultdict(str)
    for document in documents:
        for term, posting in _postings(document).items():
            postings[term] += posting
    by_start: defaultdict[str, str] = defaultdict(str)
    for term in sorted(postings):
        by_start[term[:_LETTERS_PER_SHARD]] += f"{term}\t{postings[term]}\n"
    lines: defaultdict[str, str] = defaultdict(str)
    for start, some in by_start.items():
        lines[shard_of(start[0] if is_unspaced(start) else start, shards)] += some
    return Postings(dict(lines))


def _postings(document: Document) -> dict[str, str]:
    def posting(place: int, count: int) -> str:
        return document.id + chr(_FIRST_MARK + 8 * place + _LEVELS[min(count, len(_LEVELS) - 1)])

    counts = Counter(_terms(document.text))
    plain = {count: posting(0, count) for count in set(counts.values())}
    found = dict(zip(counts, map(plain.__getitem__, counts.values()), strict=True))
    title = set(_terms(document.title))
    # One or two letters name no shard of whole words, so until the third is typed they find titles only.
    starts = {f"{term[:length]}*" for term in title for length in range(1, min(len(term), _LETTERS_PER_SHARD))}
    in_title = _IN_HEADING + min(len(title), _LONGEST_TITLE)
    found |= {term: posting(_IN_HEADING, counts[term]) for term in set(_terms(document.headings))}
    found |= {term: posting(in_title, counts[term]) for term in title | starts}
    found[_LENGTHS] = document.id + chr(_FIRST_MARK + counts.total().bit_length())
    return found


def _shard_file(_: None, shard: tuple[str, list[str]]) -> Files:
    name, batches = shard
    fields = "".join(batches).split()
    postings: defaultdict[str, list[str]] = defaultdict(list)
    for term, some in zip(fields[::2], fields[1::2], strict=True):
        postings[term].append(some)
    text = "".join([f"{term}\t{''.join(postings[term])}\n" for term in sorted(postings)])
    return {f"{RESERVED}search/{name}.txt": text.encode()}
