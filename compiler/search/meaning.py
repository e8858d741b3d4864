"""Compares a query with the pages' stored vectors."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from compiler.engine.model_calls import Reply
from compiler.models.chunks import Chunk
from compiler.models.embeddings import Embeddings
from compiler.models.vectors import LENGTH, cosines, matrix, unpack
from compiler.pipeline import Wiki

Vector = NDArray[np.int64]

_TITLE_WEIGHT = 0.6  # against that of the text which it stands above


def page_vectors(wiki: Wiki) -> dict[str, bytes]:
    """Return the vector of each page that has one, and tell the wiki's `Progress` if some are still missing."""
    embeddings = wiki.enrichment.embeddings
    if not embeddings:
        return {}
    if embeddings.pages_waiting:
        wiki.engine.progress.say(f"not yet embedded: {embeddings.pages_waiting:,} of the pages; run `wikic build`")
    return embeddings.page_vectors()


class Vectors:
    """The pages' vectors, and the model that made them. Each is loaded once, however many queries follow."""

    def __init__(self, embeddings: Embeddings, by_path: dict[str, bytes], connections: ExitStack) -> None:
        self._embeddings, self._by_path, self._connections = embeddings, by_path, connections
        self._chunks: dict[str, tuple[list[Chunk], Vector]] = {}
        self._titles: dict[str, Vector] = {}

    def embed(self, text: str) -> Vector:
        """Ask the model for a query's vector."""
        vector: Vector = unpack(self._call([self._embeddings.query_prefix + text]).answers)[0]
        return vector

    def embed_titles(self, titles: Iterable[str]) -> None:
        """Ask the model for those of the titles' vectors that this search has not needed before.

        A build does not store them, since a title is often the file's name, and a rename must call no model.
        """
        missing, size = sorted(set(titles) - self._titles.keys()), self._embeddings.model.limits.batch_size
        for start in range(0, len(missing), size):
            some = missing[start : start + size]
            self._titles.update(zip(some, unpack(self._call(some).answers), strict=True))

    def page_cosines(self, query: Vector) -> dict[str, float]:
        """Return the query's cosine with each page as a whole."""
        return dict(zip(self._by_path, cosines(self._matrix, query), strict=True))

    def chunk_cosines(self, path: str, query: Vector) -> dict[Chunk, float]:
        """Return the query's cosine with each chunk of the page that has a vector."""
        if path not in self._by_path:
            return {}
        chunks, rows = self._chunks_of(path)
        return dict(zip(chunks, cosines(rows, query), strict=True))

    def titled_cosines(self, path: str, title: str, query: Vector) -> tuple[float, float]:
        """Return the query's cosine with a page and with its nearest chunk, as if each began with the title."""
        rows = self._titles[title][None] * _TITLE_WEIGHT
        if path in self._by_path:
            rows = rows + np.vstack([matrix([self._by_path[path]]), self._chunks_of(path)[1]])
        found = rows @ query / np.maximum(np.linalg.norm(rows, axis=1), 1) / LENGTH
        return float(found[0]), float(found[1:].max() if len(found) > 1 else found[0])

    @cached_property
    def _call(self) -> Callable[[list[str]], Reply]:
        return self._connections.enter_context(self._embeddings.model.connect())

    @cached_property
    def _matrix(self) -> NDArray[np.float32]:
        return matrix(list(self._by_path.values()))

    def _chunks_of(self, path: str) -> tuple[list[Chunk], Vector]:
        if path not in self._chunks:
            stored = self._embeddings.chunk_vectors(path)
            self._chunks[path] = list(stored), unpack(list(stored.values()))
        return self._chunks[path]
