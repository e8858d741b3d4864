"""The two kinds of embedding model: on this machine, or behind an OpenAI-compatible server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from compiler.engine.paid import CallFailed, Model, Reply
from compiler.errors import SettingsError
from compiler.models.chat import Usage
from compiler.models.settings import LOCAL_MODEL, EmbeddingSettings


class _Item(Struct):
    embedding: list[float]
    index: int = 0


class _Embeddings(Struct):
    data: list[_Item]
    usage: Usage | None = None


class RemoteEmbedder:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self.identity = (settings.provider, settings.model)
        self.batch_size, self.concurrency = settings.batch_size, settings.concurrency
        self._settings = settings

    @contextmanager
    def connect(self) -> Iterator[Callable[[list[str]], Reply]]:
        from compiler.models.server import Server
        from compiler.models.vectors import pack

        def embed(texts: list[str]) -> Reply:
            reply = server.post("embeddings", {"input": texts}, _Embeddings)
            if len(reply.data) != len(texts):
                raise CallFailed(f"the server returned {len(reply.data)} vectors for {len(texts)} texts")
            vectors = [pack(item.embedding) for item in sorted(reply.data, key=lambda item: item.index)]
            return Reply(vectors, (reply.usage or Usage()).prompt_tokens)

        with Server("embedding", "openai", self._settings.model, self._settings) as server:
            yield embed


class LocalEmbedder:
    batch_size = 16  # to save answers by; the model itself is given one text at a time
    concurrency = 1

    def __init__(self, settings: EmbeddingSettings, root: Path) -> None:
        self._name, self._root = settings.model or LOCAL_MODEL, root
        self.identity = (settings.provider, self._name)

    @contextmanager
    def connect(self) -> Iterator[Callable[[list[str]], Reply]]:
        try:
            from compiler.models.onnx_model import OnnxModel
        except ModuleNotFoundError as error:
            cure = 'install wikic with its `local` extra: pip install ".[local]" in its folder'
            raise SettingsError(f"local embeddings need {error.name}; {cure}") from None
        from compiler.models.vectors import pack

        model = OnnxModel(self._name, self._root)
        yield lambda texts: Reply([pack(model.embed(text)) for text in texts])


def embedder(settings: EmbeddingSettings, root: Path) -> Model:
    return LocalEmbedder(settings, root) if settings.provider == "local" else RemoteEmbedder(settings)
