"""Embeds text with a model on this machine, or with one behind an OpenAI-compatible server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from compiler.engine.hashing import digest_file
from compiler.engine.model_calls import CallFailed, Limits, Model, Reply
from compiler.models.chat import Usage
from compiler.models.local_model import Conventions, OnnxModel, conventions_of, files_in_folder
from compiler.settings import LOCAL_MODEL, EmbeddingSettings

_BYTES_PER_VECTOR = 1_000_000  # as JSON, which is room for 30,000 components


def conventions(settings: EmbeddingSettings, root: Path) -> Conventions:
    """Return how the model is used. Nothing is assumed of a server's, which may add the prefixes by itself."""
    known = conventions_of(root, settings.model or LOCAL_MODEL) if settings.provider == "local" else Conventions()
    chosen = {name: value for name in Conventions._fields if (value := getattr(settings, name)) is not None}
    return known._replace(**chosen)


def embedder(settings: EmbeddingSettings, root: Path) -> Model:
    """Return the model that [embedding] names. It is not loaded or called until it is connected."""
    return LocalEmbedder(settings, root) if settings.provider == "local" else RemoteEmbedder(settings)


class _Item(Struct):
    embedding: list[float]
    index: int = 0


class _Embeddings(Struct):
    data: list[_Item]
    usage: Usage | None = None


class RemoteEmbedder:
    """An embedding model behind an OpenAI-compatible server."""

    overhead = 0

    def __init__(self, settings: EmbeddingSettings) -> None:
        self.identity = (settings.provider, settings.model)
        self.limits = Limits("embedding", settings.batch_size, settings.concurrency, settings.max_calls)
        self._settings = settings

    @contextmanager
    def connect(self) -> Iterator[Callable[[list[str]], Reply]]:
        """Open a connection, and yield a function that embeds a batch of texts."""
        from compiler.models.server import Server
        from compiler.models.vectors import as_reply

        def embed(texts: list[str]) -> Reply:
            reply = server.post("embeddings", {"input": texts}, _Embeddings, _BYTES_PER_VECTOR * len(texts))
            if len(reply.data) != len(texts):
                raise CallFailed(f"the server returned {len(reply.data)} vectors for {len(texts)} texts")
            vectors = [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
            return as_reply(vectors, (reply.usage or Usage()).prompt_tokens or 0)

        with Server("embedding", "openai", self._settings.model, self._settings) as server:
            yield embed


class LocalEmbedder:
    """An embedding model that runs in this process."""

    overhead = 0

    def __init__(self, settings: EmbeddingSettings, root: Path) -> None:
        self._name = settings.model or LOCAL_MODEL
        self._files = files_in_folder(root, self._name)
        # A folder is known by its content, since another model can be put in the same place.
        known_by = [digest_file(file) for file in self._files.paths] if self._files else self._name
        self._pooling = conventions(settings, root).pooling
        self.identity = (settings.provider, known_by, *([] if self._pooling == "mean" else [self._pooling]))
        # Batches are only to save answers by: the model itself is given one text at a time.
        self.limits = Limits("embedding", settings.batch_size, 1, settings.max_calls)

    @contextmanager
    def connect(self) -> Iterator[Callable[[list[str]], Reply]]:
        """Load the model, and yield a function that embeds a batch of texts."""
        from compiler.models.vectors import as_reply

        model = OnnxModel(self._name, self._files, self._pooling)
        yield lambda texts: as_reply([model.embed(text) for text in texts])
