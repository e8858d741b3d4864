"""The search index: static files, each with the terms that start with certain letters. postings.py has the format."""

from collections import defaultdict

from msgspec import Struct

from compiler.engine.ledger import EVERYTHING, Grouping
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import RESERVED
from compiler.link.stage import Links
from compiler.markdown.stage import Pages
from compiler.site.index import Index
from compiler.site.output import Files, Output, emitting_step
from compiler.site.sharding import page_id
from compiler.source.stage import Sources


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
    """Pages are indexed in batches, so that a shard has few parts to join and the cache holds no index of each page."""

    def document(path: str) -> Document:
        card, compiled, metadata = links.cards[path], pages.compiled[path], sources.headers[path].metadata
        headings = [*metadata.aliases, *card.tags, *(heading.text for heading in compiled.outline.headings)]
        values = [piece.text for each in compiled.properties for value in each.values for piece in value]
        text = [metadata.description, *values, *[passage.text for passage in compiled.passages]]
        return Document(page_id(card.address), card.title, "\n".join(headings), "\n".join(text))

    def batch(name: str) -> list[Document]:
        return [document(path) for path in index.batches[name][EVERYTHING]]

    count = index.counts.search
    shards = engine.run(WORDS, index.batches.keys(), batch, _index_batch, settings=count).groups(SHARDS)
    names = sorted(map(str, range(count)))
    output.emit(SEARCH, names, lambda name: (name, list(shards[name].values())), _shard_file, settings=None)


def _index_batch(shards: int, documents: list[Document]) -> Postings:
    from compiler.site.postings import Batch

    batch = Batch()
    for each in documents:
        batch.add(each.id, each.title, each.headings, each.text)
    return Postings(batch.lines_by_shard(shards))


def _shard_file(_: None, shard: tuple[str, list[str]]) -> Files:
    name, batches = shard
    fields = "".join(batches).split()
    postings: defaultdict[str, list[str]] = defaultdict(list)
    for term, some in zip(fields[::2], fields[1::2], strict=True):
        postings[term].append(some)
    text = "".join([f"{term}\t{''.join(postings[term])}\n" for term in sorted(postings)])
    return {f"{RESERVED}search/{name}.txt": text.encode()}
