"""Finds a sentence-transformers model in ONNX form, learns how it is meant to be used, and runs it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from compiler.engine.filesystem import expand_home
from compiler.errors import SettingsError, needing_extra
from compiler.settings import Pooling

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

WINDOW = 256  # tokens; what the small local models were trained on

_MODEL_ADVICE = "embedding.model takes a model on the Hugging Face hub, or a folder with tokenizer.json and model.onnx"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_BYTES_OF_A_GRAPH = 20_000_000  # a larger file holds its own weights
_LOCATION = rb"(?s)\n\x08location\x12(.)"  # in ONNX's protocol buffer, this and a length come before a file's name
_POOLING_KEYS: dict[str, Pooling] = {"pooling_mode_cls_token": "cls", "pooling_mode_lasttoken": "last"}


class Conventions(NamedTuple):
    """How a model was trained to be used. Its vectors are worse, though never plainly wrong, if this is ignored."""

    pooling: Pooling = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""


_SEARCHING = "Represent this sentence for searching relevant passages: "
# By a pattern for the name, since the hub's ONNX copies lack the files that say so. The first that fits counts.
_FAMILIES = {
    r"bge-\w+-en|mxbai-embed-large|arctic-embed-(xs|s|m|l)(?!-v2)": Conventions("cls", _SEARCHING),
    r"arctic-embed": Conventions("cls", "query: "),
    r"bge-|gte-(multilingual|modernbert|\w+-en-v1\.5)|granite-embedding|mpnet-base-dot": Conventions("cls"),
    r"e5-(small|base|large)(?!-instruct)": Conventions("mean", "query: ", "passage: "),
    r"nomic-embed-text|modernbert-embed": Conventions("mean", "search_query: ", "search_document: "),
}


def conventions_of(root: Path, name: str) -> Conventions:
    """Return what the settings files in a model's folder say of its conventions, and otherwise what its name tells."""
    folder = root / expand_home(name)
    found = next((found for pattern, found in _FAMILIES.items() if re.search(pattern, name.lower())), Conventions())
    if pooling := _read_json(folder / "1_Pooling/config.json"):
        found = found._replace(pooling=next((mode for key, mode in _POOLING_KEYS.items() if pooling.get(key)), "mean"))
    if prompts := _read_json(folder / "config_sentence_transformers.json").get("prompts"):
        found = Conventions(
            found.pooling, prompts.get("query", ""), prompts.get("passage") or prompts.get("document", "")
        )
    return found


def _read_json(file: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(file.read_bytes(), type=dict[str, Any]) if file.is_file() else {}
    except msgspec.DecodeError as error:
        raise SettingsError(f"{file} cannot be read: {error}") from None


class ModelFiles(NamedTuple):
    """The paths of a local model's files."""

    tokenizer: str
    weights: str
    external_weights: tuple[str, ...] = ()  # a large model keeps most of them in files beside that one

    @property
    def paths(self) -> list[str]:
        """Return the path of each file."""
        return [self.tokenizer, self.weights, *self.external_weights]


def files_in_folder(root: Path, name: str) -> ModelFiles | None:
    """Find a model's files in a folder. Return None if the name is not that of a folder."""
    folder = root / expand_home(name)
    if not folder.is_dir():
        return None
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise SettingsError(f"{folder} holds no model; {_MODEL_ADVICE}")
    external = [weights.with_name(name) for name in _external_weights(weights)]
    if missing := [file for file in external if not file.is_file()]:
        raise SettingsError(f"{missing[0]} is missing; it holds the weights of {weights.name}")
    return ModelFiles(str(folder / _TOKENIZER), str(weights), tuple(map(str, external)))


def files_from_hub(name: str) -> ModelFiles:
    """Find a model's files on the Hugging Face hub, and download them once."""
    tokenizer, weights = Path(_fetch(name, [_TOKENIZER])), Path(_fetch(name, _WEIGHTS))
    beside = [weights.with_name(file).relative_to(tokenizer.parent) for file in _external_weights(weights)]
    return ModelFiles(str(tokenizer), str(weights), tuple(_fetch(name, [file.as_posix()]) for file in beside))


def files_on_this_machine(name: str) -> ModelFiles | None:
    """Find the files of a model from the hub, if it has been downloaded."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # for what can be no model's name
        is_here = [isinstance(try_to_load_from_cache(name, file), str) for file in (_TOKENIZER, *_WEIGHTS)]
        return files_from_hub(name) if is_here[0] and any(is_here[1:]) else None
    return None


def _external_weights(weights: Path) -> list[str]:
    """Return the names of the files that a model's graph takes its weights from."""
    graph = weights.read_bytes() if weights.stat().st_size < _MOST_BYTES_OF_A_GRAPH else b""
    names = {graph[key.end() : key.end() + ord(key[1])] for key in re.finditer(_LOCATION, graph)}
    return sorted(os.path.basename(name.decode(errors="replace")) for name in names)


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

    def __init__(self, name: str, files: ModelFiles | None, pooling: Pooling = "mean") -> None:
        with needing_extra("local"):
            import onnxruntime
            from tokenizers import Tokenizer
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
        self._tokens_pooled = {"mean": slice(None), "cls": slice(1), "last": slice(-1, None)}[pooling]
        if unknown := self._inputs - _inputs_for([]).keys():
            raise SettingsError(f"the model {name} needs an input `{min(unknown)}`, which wikic cannot give it")

    def embed(self, text: str) -> "NDArray[np.float32]":
        """Return one text's vector. In a batch, a quantized model's vectors would depend on the other texts."""
        import numpy as np

        first, *ids, last = self._tokenizer.encode(text).ids
        # A text longer than the window is read in several, so none of it is cut off.
        windows = [[first, *ids[start : start + WINDOW - 2], last] for start in range(0, len(ids) or 1, WINDOW - 2)]
        mean: NDArray[np.float32] = np.concatenate([self._pooled_vectors(window) for window in windows]).mean(axis=0)
        return mean

    def _pooled_vectors(self, ids: list[int]) -> "NDArray[np.float32]":
        """Return the vectors of those tokens that stand for the text, or the one that the model pooled by itself."""
        inputs = _inputs_for(ids)
        vectors: NDArray[np.float32] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return vectors if vectors.ndim == 2 else vectors[0, self._tokens_pooled]


def _inputs_for(ids: list[int]) -> "dict[str, NDArray[np.int64]]":
    import numpy as np

    row = np.array([ids], np.int64)
    return {
        "input_ids": row,
        "attention_mask": np.ones_like(row),
        "token_type_ids": np.zeros_like(row),
        "position_ids": np.arange(len(ids), dtype=np.int64)[None],
    }
