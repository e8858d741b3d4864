"""Keeps the search index, and emits it as static files. compiler/fulltext/format.py has the format."""

from typing import TYPE_CHECKING

from msgspec import Raw, Struct

from compiler.document.page import unpack_passages
from compiler.engine.database import EVERYTHING, Database, Index, IndexSpec, Input
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.link.addresses import RESERVED, folders_of
from compiler.link.catalog import Catalog
from compiler.markdown.stage import Pages
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.site.sharding import batches_of, page_id, shard_counts
from compiler.source.stage import Sources

if TYPE_CHECKING:
    from compiler.fulltext.index import WordIndex


class SearchDocument(Struct, array_like=True, gc=False):
    """The text of one page, by field."""

    id: str
    names: list[str]  # its title, then its aliases
    tags: tuple[str, ...]
    folder: str
    headings: str
    properties: str  # what is shown of its front matter
    opens_with_title: bool
    passages: Raw

    def text(self) -> str:
        """Return all that a search can find in the page."""
        passages = [passage.text for passage in unpack_passages(self.passages)]
        return "\n".join([*self.names[self.opens_with_title :], *self.tags, self.properties, *passages])


class Postings(Struct, array_like=True, gc=False):
    """The index lines of one batch of pages."""

    lines: dict[str, bytes]  # by shard


SHARDS: IndexSpec[Postings, bytes] = IndexSpec("shards", bytes, lambda _, postings: postings.lines)
MEMBERS: IndexSpec[dict[str, list[str]], list[str]] = IndexSpec("members", list[str], lambda _, batches: batches)

BATCHES = Step("batches", dict[str, list[str]], MEMBERS)
WORDS = Step("words", Postings, SHARDS)
SEARCH = emitting_step("search")


class SearchIndex(Struct, frozen=True):
    """The index of the pages' words. A step that searches it depends on the shards that it reads."""

    database: Database
    sources: Sources
    pages: Pages
    catalog: Catalog
    shards: Index[bytes]
    shard_count: Input[int]

    def words(self) -> "WordIndex":
        """Return a reader of the same shards that the site has."""
        from compiler.fulltext.index import WordIndex

        return WordIndex(self.shard_count.get(), self._read_shard)

    def paths_by_id(self) -> dict[str, list[str]]:
        """Return the pages that each id stands for. Two very rarely share one."""
        paths: dict[str, list[str]] = {}
        for path, address in self.catalog.addresses().items():
            paths.setdefault(page_id(address), []).append(path)
        return paths

    def document(self, path: str) -> SearchDocument:
        """Return what is indexed of a page."""
        return _document(self.sources, self.pages, self.catalog, path)

    def find(self, text: str) -> set[str]:
        """Return the paths of the pages that have every word. A step that asks depends on no other page."""
        from compiler.fulltext.index import UnrankedWordIndex
        from compiler.fulltext.query import has_phrases, parse
        from compiler.fulltext.ranking import rank

        query, index = parse(text), UnrankedWordIndex(self.shard_count.get(), self._read_shard)
        with self.database.untracked():  # a page that comes to have the words changes their shards
            paths = self.paths_by_id()
        found = {path for key in rank(index, query, every_word=True).scores for path in paths[key]}
        for path in found:
            self.catalog.routes.depend_on(path)
        return {path for path in found if not query.phrases or has_phrases(self.document(path).text(), query.phrases)}

    def _read_shard(self, name: str) -> bytes:
        from compiler.fulltext.index import join_lines

        return join_lines(b"".join(self.shards[name].values()))


def start_search_index(
    engine: Engine, language: str, sources: Sources, pages: Pages, catalog: Catalog, *, in_background: bool
) -> None:
    """Have the workers start on the words of the pages. `finish_search_index` waits for them.

    Pages are indexed in batches, so that a shard has few parts to join and the cache holds no index of each page.
    """
    batches = engine.derive(BATCHES, [EVERYTHING], lambda _: batches_of(catalog.routes.keys())).index(MEMBERS)

    def documents(batch: str) -> list[SearchDocument]:
        listed = [path for path in batches[batch][EVERYTHING] if not catalog.meta[path].unlisted]
        return [_document(sources, pages, catalog, path) for path in listed]

    settings = (shard_counts(len(pages.paths)).search, language)
    engine.start(
        WORDS, batches.keys(), documents, _index_batch, settings=settings, in_background=in_background, in_workers=True
    )


def load_word_indexing(language: str) -> None:
    """Load the stemmer and the stop words ahead of time, so that each fork inherits them."""
    from compiler.fulltext.postings import PostingsBatch

    PostingsBatch(language).add("", "", [], "", [])


def finish_search_index(engine: Engine, sources: Sources, pages: Pages, catalog: Catalog) -> SearchIndex:
    """Wait for the index, and return it."""
    count = engine.input("search shards", shard_counts(len(pages.paths)).search)
    return SearchIndex(engine.database, sources, pages, catalog, engine.finish(WORDS).index(SHARDS), count)


def emit_search_index(engine: Engine, output: Output, pages: Pages) -> None:
    """Emit one file for each shard of the search index."""
    shards = engine.finish(WORDS).index(SHARDS)
    names = sorted(map(str, range(shard_counts(len(pages.paths)).search)))
    output.emit(
        SEARCH, names, lambda name: (name, b"".join(shards[name].values())), _shard_file, settings=None, in_workers=True
    )


def _document(sources: Sources, pages: Pages, catalog: Catalog, path: str) -> SearchDocument:
    meta, compiled, metadata = catalog.meta[path], pages.compiled[path], sources.front_matter[path].metadata
    values = [piece.text for each in compiled.properties for value in each.values for piece in value]
    return SearchDocument(
        id=page_id(meta.address),
        names=[meta.title, *metadata.aliases],
        tags=meta.tags,
        folder=path.rpartition("/")[0],
        headings="\n".join(heading.text for heading in compiled.outline.headings),
        properties="\n".join([metadata.description, *values]),
        opens_with_title=compiled.title == meta.title,
        passages=compiled.packed_passages,
    )


def _index_batch(settings: tuple[int, str], documents: list[SearchDocument]) -> Postings:
    from compiler.fulltext.format import filter_term
    from compiler.fulltext.postings import PostingsBatch
    from compiler.fulltext.tokens import words

    shards, language = settings
    batch = PostingsBatch(language)
    for each in documents:
        folders = [*folders_of(each.folder), each.folder, *each.folder.split("/")]
        filters = [filter_term("folder", words(name)) for name in set(folders) if name]
        filters += [filter_term("tag", words(name)) for tag in each.tags for name in (*folders_of(tag), tag)]
        batch.add(each.id, each.text(), each.names, "\n".join([each.headings, *each.tags]), filters)
    return Postings(batch.lines_by_shard(shards))


def _shard_file(_: None, shard: tuple[str, bytes]) -> SiteFiles:
    from compiler.fulltext.index import join_lines

    name, lines = shard
    return {f"{RESERVED}search/{name}.txt": join_lines(lines)}
