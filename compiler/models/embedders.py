"""Embeds text with a model on this machine, or with one behind an OpenAI-compatible server."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from compiler.engine.hashing import digest_file
from compiler.engine.model_calls import CallFailed, Limits, Model, Reply
from compiler.errors import SettingsError
from compiler.models.chat import Usage
from compiler.settings import LOCAL_MODEL, EmbeddingSettings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

WINDOW = 256  # tokens; what the small local models were trained on

_MODEL_ADVICE = "embedding.model takes a model on the Hugging Face hub, or a folder with tokenizer.json and model.onnx"
_BYTES_PER_VECTOR = 1_000_000  # as JSON, which is room for 30,000 components
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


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
        self.identity = (settings.provider, [digest_file(file) for file in self._files] if self._files else self._name)
        # Batches are only to save answers by: the model itself is given one text at a time.
        self.limits = Limits("embedding", settings.batch_size, 1, settings.max_calls)

    @contextmanager
    def connect(self) -> Iterator[Callable[[list[str]], Reply]]:
        """Load the model, and yield a function that embeds a batch of texts."""
        from compiler.models.vectors import as_reply

        model = OnnxModel(self._name, self._files)
        yield lambda texts: as_reply([model.embed(text) for text in texts])


class ModelFiles(NamedTuple):
    """The paths of a local model's two files."""

    tokenizer: str
    weights: str


def files_in_folder(root: Path, name: str) -> ModelFiles | None:
    """Find a model's files in a folder. Return None if the name is not that of a folder."""
    folder = root / os.path.expanduser(name)
    if not folder.is_dir():
        return None
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise SettingsError(f"{folder} holds no model; {_MODEL_ADVICE}")
    return ModelFiles(str(folder / _TOKENIZER), str(weights))


def files_from_hub(name: str) -> ModelFiles:
    """Find a model's files on the Hugging Face hub, and download them once."""
    return ModelFiles(_fetch(name, [_TOKENIZER]), _fetch(name, _WEIGHTS))


def _fetch(name: str, files: Sequence[str]) -> str:
    """Return the first of the files that the model has. The hub is asked only for what was never fetched."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    for file in files:
        if isinstance(found := try_to_load_from_cache(name, file), str):
            return found
        try:
            if found is None:  # anything else records that the hub has no such file
                return str(hf_hub_download(name, file))
        except EntryNotFoundError as error:
            if isinstance(error, LocalEntryNotFoundError):  # the hub could not be reached
                raise
    raise FileNotFoundError(f"it has no {files[-1]}")


class OnnxModel:
    """A sentence-transformers model in ONNX form, from a folder or from the Hugging Face hub."""

    def __init__(self, name: str, files: ModelFiles | None) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ModuleNotFoundError as error:
            advice = 'install wikic with its `local` extra: pip install ".[local]" in its folder'
            raise SettingsError(f"local embeddings need {error.name}; {advice}") from None
        try:
            files = files or files_from_hub(name)
            tokenizer = Tokenizer.from_file(files.tokenizer)
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(files.weights, providers=["CPUExecutionProvider"])
        except Exception as error:  # the three libraries' errors have no common base
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise SettingsError(f"cannot load the model {name} ({reason}); {_MODEL_ADVICE}") from None
        self._inputs = {wanted.name for wanted in self._session.get_inputs()}

    def embed(self, text: str) -> "NDArray[np.float32]":
        """Return one text's vector. In a batch, a quantized model's vectors would depend on the other texts."""
        import numpy as np

        first, *ids, last = self._tokenizer.encode(text).ids
        # A text longer than the window is read in several, so none of it is cut off.
        windows = [[first, *ids[start : start + WINDOW - 2], last] for start in range(0, len(ids) or 1, WINDOW - 2)]
        mean: NDArray[np.float32] = np.concatenate([self._token_vectors(window) for window in windows]).mean(axis=0)
        return mean

    def _token_vectors(self, ids: list[int]) -> "NDArray[np.float32]":
        import numpy as np

        row = np.array([ids], np.int64)
        inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        vectors: NDArray[np.float32] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return vectors
