"""Asks the model for a vector of each chunk, once for each text, and derives the pages' vectors from them."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from compiler.engine.database import EVERYTHING, IndexSpec, Table
from compiler.engine.hashing import digest, digest_bytes, shard_of
from compiler.engine.model_calls import Model
from compiler.engine.model_steps import Answered, ModelRequests, ModelStep, ModelStepRunner
from compiler.link.stage import Links
from compiler.markdown.stage import Pages
from compiler.models.chunks import Chunk, chunks
from compiler.models.embedders import conventions, embedder
from compiler.models.related import Neighbours, find_neighbours, relate
from compiler.settings import EmbeddingSettings

_SHARDS = 64  # so that an edit does not write every page's vector again
_PAGES_SAMPLED = 16  # to learn how long the stored vectors are

VECTORS: IndexSpec[Answered[bytes], bytes] = IndexSpec(
    "vectors", bytes, lambda path, page: {shard_of(path, _SHARDS): page.value} if page.value else {}
)
DIGESTS: IndexSpec[Answered[bytes], str] = IndexSpec(
    "digests", str, lambda _, page: {EVERYTHING: digest_bytes(page.value)} if page.value else {}
)

EMBEDDING = ModelStep("embedding", Answered[bytes], VECTORS, DIGESTS, version="1")


class Embeddings(Struct, frozen=True):
    """The vectors of the pages and of their chunks, and the related pages that follow from them."""

    model: Model
    query_prefix: str  # what the model expects before a query
    related: Table[list[str]]
    neighbours: Table[Neighbours]
    page_vectors: Callable[[], dict[str, bytes]]  # by path; a page with no text, or no answer yet, has none
    chunk_vectors: Callable[[str], dict[Chunk, str]]  # of a page's chunks that have one, packed
    pages_waiting: int  # for the model's answer


def embed(
    model_steps: ModelStepRunner, settings: EmbeddingSettings, root: Path, paths: list[str], pages: Pages, links: Links
) -> Embeddings:
    """Embed each chunk of the pages, blend those into one vector for each page, and find the related pages."""
    engine, model = model_steps.engine, embedder(settings, root)
    chunk_bytes = engine.input("embedding.chunk_bytes", settings.chunk_bytes)
    used_with = conventions(settings, root)
    prefix = engine.input("embedding.passage_prefix", used_with.passage_prefix)

    def chunks_of(path: str) -> Iterator[Chunk]:
        return chunks(pages.compiled[path], chunk_bytes.get())

    def chunk_vectors(path: str) -> dict[Chunk, str]:
        questions = {chunk: EMBEDDING.question(model, prefix.get() + chunk.text) for chunk in chunks_of(path)}
        stored = {chunk: model_steps.answers.get(question) for chunk, question in questions.items()}
        return {chunk: vector for chunk, vector in stored.items() if vector}

    table = model_steps.derive(
        EMBEDDING,
        paths,
        lambda path, requests: _page_vector(chunks_of(path), prefix.get(), requests),
        model,
        stored_size=lambda: _usual_size(paths, chunk_vectors),
    )

    def page_vectors() -> dict[str, bytes]:
        shards = table.index(VECTORS)
        return {path: vector for shard in shards.keys() for path, vector in shards[shard].items()}

    neighbours = find_neighbours(engine, table.index(DIGESTS), page_vectors)
    related = relate(engine, paths, pages, links, neighbours)
    waiting = model_steps.requests_by_step[EMBEDDING.name].waiting
    return Embeddings(model, used_with.query_prefix, related, neighbours, page_vectors, chunk_vectors, len(waiting))


def _page_vector(page_chunks: Iterator[Chunk], prefix: str, requests: ModelRequests) -> bytes:
    from compiler.models.vectors import blend

    vectors, weights = [], []
    for chunk in page_chunks:
        if vector := requests.ask(prefix + chunk.text):
            vectors.append(vector)
            weights.append(len(chunk.text))
    return blend(vectors, weights) if vectors and not requests.will_run_again else b""


def _usual_size(paths: list[str], chunk_vectors: Callable[[str], dict[Chunk, str]]) -> int:
    """Return the usual length of the stored vectors in a sample of the pages, or 0 if no page has one."""
    from compiler.models.vectors import size_of

    embedded_pages = filter(None, map(chunk_vectors, sorted(paths, key=digest)))
    sizes = Counter(size_of(vector) for page in islice(embedded_pages, _PAGES_SAMPLED) for vector in page.values())
    return max(sizes, key=sizes.__getitem__, default=0)
