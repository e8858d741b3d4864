"""A sentence-transformers model in ONNX form, from a folder or from the Hugging Face hub."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
from numpy.typing import NDArray
from tokenizers import Tokenizer

from compiler.errors import SettingsError

WINDOW = 256  # tokens; what the small models of this family were trained on

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class OnnxModel:
    def __init__(self, name: str, root: Path) -> None:
        try:
            tokenizer = Tokenizer.from_file(_locate(name, root, ["tokenizer.json"]))
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                _locate(name, root, _WEIGHTS), providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # the three libraries' errors have no common base
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            cure = "embedding.model takes a model on huggingface.co, or a folder with tokenizer.json and model.onnx"
            raise SettingsError(f"cannot load the model {name} ({reason}); {cure}") from None
        self._inputs = {wanted.name for wanted in self._session.get_inputs()}

    def embed(self, text: str) -> NDArray[np.float32]:
        """One text at a time: in a batch, a quantized model's vectors depend on their neighbours."""
        first, *ids, last = self._tokenizer.encode(text).ids
        # A text longer than the window is read in several, so none of it is cut off.
        windows = [[first, *ids[start : start + WINDOW - 2], last] for start in range(0, len(ids) or 1, WINDOW - 2)]
        mean: NDArray[np.float32] = np.concatenate([self._token_vectors(window) for window in windows]).mean(axis=0)
        return mean

    def _token_vectors(self, ids: list[int]) -> NDArray[np.float32]:
        row = np.array([ids], np.int64)
        inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        vectors: NDArray[np.float32] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return vectors


def _locate(name: str, root: Path, files: Sequence[str]) -> str:
    """The first of the files that the model has. The hub is asked only for what was never fetched."""
    folder = root / Path(name).expanduser()
    for file in files:
        found = str(folder / file) if folder.is_dir() else try_to_load_from_cache(name, file)
        if isinstance(found, str) and Path(found).is_file():
            return found
    for file in () if folder.is_dir() else files:
        try:
            return str(hf_hub_download(name, file))
        except EntryNotFoundError as error:
            if isinstance(error, LocalEntryNotFoundError):  # the hub could not be reached
                raise
    raise FileNotFoundError(f"it has no {files[-1]}")
