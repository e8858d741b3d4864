"""Ranks pages for a query, by its words and by its vector. docs/search.md measures each way."""

from contextlib import ExitStack
from functools import cached_property
from heapq import nsmallest
from itertools import islice
from typing import TYPE_CHECKING, Literal, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from compiler.engine.model_calls import CallFailed, Model
from compiler.errors import SettingsError, WikicError
from compiler.fulltext.matches import Match
from compiler.fulltext.query import has_phrases, parse
from compiler.fulltext.ranking import rank
from compiler.link.addresses import as_url
from compiler.models.chunks import Chunk, chunks
from compiler.models.stage import Description
from compiler.pipeline import Wiki
from compiler.search.formulas import with_drawn_formulas
from compiler.search.snippets import closeness, heading_of, snippet_around
from compiler.site.search import finish_search_index

if TYPE_CHECKING:
    from compiler.search.meaning import Vector, Vectors

K = TypeVar("K")

Method = Literal["words", "vectors", "both"]

_VECTOR_WEIGHTS = {"words": 0, "both": 0.5, "vectors": 1}
_CANDIDATES = 50  # pages whose chunks are looked at, from each of the two rankings
_TITLES = 30  # of the best of those, whose titles are embedded
_CHUNK_BYTES = 1000
# The least cosine of a page that has none of the words, if some other page has them and if none has.
_LEAST_COSINE, _LEAST_COSINE_ALONE = 0.2, 0.3


class Hit(Struct):
    """A page that matches a query, with the part of it that matches best."""

    path: str
    title: str
    section: str
    url: str  # from the site's root, with the section's anchor
    snippet: str
    score: float


class Results(Struct, frozen=True):
    """The pages that match a query, and what is needed to tell which of their chunks do."""

    scores: dict[str, float]  # by path, the best first
    matches: list[Match]
    vector: "Vector | None" = None
    vector_weight: float = 0


class Searcher:
    """Searches one built wiki. Within its `with` block, it keeps the shards, vectors and model that it has loaded.

    `embedder` is asked for vectors in place of the wiki's own model: those of each query, and of some titles if
    both `with_titles` and the settings allow.
    """

    def __init__(self, wiki: Wiki, embedder: Model | None = None, *, with_titles: bool = True) -> None:
        embedding = wiki.settings.models.embedding
        self._titles = _TITLES if with_titles and embedding and embedding.embeds_titles else 0
        self._wiki, self._embedder, self._connections = wiki, embedder, ExitStack()
        self._index = finish_search_index(wiki.engine, wiki.sources, wiki.pages, wiki.catalog)
        self._words, self._paths = self._index.words(), self._index.paths_by_id()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connections.close()

    def search(self, text: str, limit: int = 10, method: Method = "both") -> list[Hit]:
        """Return the pages that match the query, the best first."""
        results = self.rank(text, limit, method)
        return [self._hit(path, results) for path in results.scores]

    def rank(self, text: str, limit: int = 10, method: Method = "both") -> Results:
        """Score the pages that match the query, without looking for snippets."""
        query = parse(text)
        ranking = rank(self._words, query)
        by_words = _scaled_to_best({path: score for key, score in ranking.scores.items() for path in self._paths[key]})
        results = Results(by_words, ranking.matches)
        if method != "words" and query.runs:
            allowed = None if ranking.allowed is None else [p for key in ranking.allowed for p in self._paths[key]]
            results = self._with_meaning(query.text, results, allowed, limit, method)
        phrases = query.phrases
        paths = (p for p in results.scores if not phrases or has_phrases(self._index.document(p).text(), phrases))
        scores = {path: results.scores[path] for path in islice(paths, limit)}
        return Results(scores, results.matches, results.vector, results.vector_weight)

    def chunk_scores(self, path: str, results: Results) -> dict[Chunk, float]:
        """Return how well each chunk of a page matches, against the others of that page."""
        cosines = self.chunk_cosines(path, results)
        by_words = _scaled_to_best({chunk: float(closeness(chunk.text, results.matches)) for chunk in cosines})
        weight = results.vector_weight
        return {chunk: (1 - weight) * by_words[chunk] + weight * cosine for chunk, cosine in cosines.items()}

    def chunk_cosines(self, path: str, results: Results) -> dict[Chunk, float]:
        """Return a page's chunks in order, each with its cosine to the query, which is 0 if either has no vector."""
        cosines: dict[Chunk, float] = {}
        if results.vector is not None and self._vectors:
            cosines = self._vectors.chunk_cosines(path, results.vector)
        return cosines or dict.fromkeys(chunks(self._wiki.pages.compiled[path], _CHUNK_BYTES), 0.0)

    def page_cosines(self, results: Results) -> dict[str, float]:
        """Return the query's cosine with each page that has a vector, or nothing if the query has none."""
        return self._vectors.page_cosines(results.vector) if results.vector is not None and self._vectors else {}

    @cached_property
    def _vectors(self) -> "Vectors | None":
        if not (embeddings := self._wiki.enrichment.embeddings):
            return None
        from compiler.search.meaning import Vectors, page_vectors

        listed = set(self._wiki.catalog.listed)
        by_path = {path: vector for path, vector in page_vectors(self._wiki).items() if path in listed}
        embeddings = replace(embeddings, model=self._embedder or embeddings.model)
        return Vectors(embeddings, by_path, self._connections) if by_path else None

    def _with_meaning(
        self, text: str, words: Results, allowed: list[str] | None, limit: int, method: Method
    ) -> Results:
        """Mix the scores by words with those by vectors. If there are none, words decide where `method` lets them."""
        if not (vectors := self._vectors):
            if method == "vectors":
                raise SettingsError("no page has a vector; add [embedding] to wikic.toml, and run `wikic build`")
            return words
        weight = _VECTOR_WEIGHTS[method]
        by_words = words.scores if weight < 1 else {}
        try:
            vector = vectors.embed(text)
            least = _LEAST_COSINE if words.scores else _LEAST_COSINE_ALONE
            by_vector = self._by_vector(vectors, vector, by_words, allowed, limit, least)
        except (CallFailed, WikicError) as error:
            if method == "vectors":
                raise WikicError(f"the query has no vector: {error}") from None
            self._wiki.engine.progress.say(f"searching by words alone, since the query has no vector: {error}")
            return words
        mixed = {p: (1 - weight) * by_words.get(p, 0) + weight * by_vector.get(p, 0) for p in by_words | by_vector}
        return Results({path: mixed[path] for path in _best(mixed, len(mixed))}, words.matches, vector, weight)

    def _by_vector(
        self,
        vectors: "Vectors",
        vector: "Vector",
        by_words: dict[str, float],
        allowed: list[str] | None,
        limit: int,
        least: float,
    ) -> dict[str, float]:
        """Score each page as a whole and by its nearest chunk. A far page with none of the words is no hit."""
        whole = vectors.page_cosines(vector)
        if allowed is not None:
            whole = {path: whole[path] for path in allowed if path in whole}
        candidates = {*_best(whole, limit + _CANDIDATES), *islice(by_words, limit + _CANDIDATES)}
        nearest = {path: max(vectors.chunk_cosines(path, vector).values(), default=0) for path in candidates}

        likely = {path: by_words.get(path, 0) + whole.get(path, 0) + nearest[path] for path in candidates}
        titles = {path: self._wiki.catalog.meta[path].title for path in _best(likely, self._titles)}
        titles = {path: title for path, title in titles.items() if title != self._wiki.pages.compiled[path].title}
        vectors.embed_titles(titles.values())
        for path, title in titles.items():
            page, chunk = vectors.titled_cosines(path, title, vector)
            whole[path], nearest[path] = max(whole.get(path, 0), page), max(nearest[path], chunk)

        near = [path for path in candidates if nearest[path] >= least or path in by_words]
        return _scaled_to_best({path: max(0, nearest[path] + whole.get(path, 0)) for path in near})

    def _hit(self, path: str, results: Results) -> Hit:
        wiki, matches = self._wiki, results.matches
        meta, document = wiki.catalog.meta[path], self._index.document(path)
        scores = self.chunk_scores(path, results)
        best = max(scores, key=scores.__getitem__, default=Chunk(-1, "", ""))
        above = [Chunk(-1, "", text) for text in (*document.names[1:], *document.properties.split("\n"))]
        best = max([best, *above], key=lambda chunk: closeness(chunk.text, matches))
        heading = heading_of(wiki.pages.compiled[path], best.section)
        url = as_url(meta.address, heading.id)
        shown = snippet_around(with_drawn_formulas(best.body, wiki.pages, path), matches)
        shown = Description(shown, is_by_model=wiki.sources.is_generated(path)).labelled
        return Hit(path, meta.title, heading.label or heading.text, url, shown, round(results.scores[path], 3))


def _scaled_to_best(scores: dict[K, float]) -> dict[K, float]:
    best = max(scores.values(), default=0) or 1
    return {key: score / best for key, score in scores.items()}


def _best(scores: dict[str, float], most: int) -> list[str]:
    return nsmallest(most, scores, key=lambda path: (-scores[path], path))
