"""A sentence-transformers model in ONNX form, from a folder or from the Hugging Face hub."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from compiler.errors import SettingsError
from compiler.models.model_files import CURE, ModelFiles, files_from_hub

WINDOW = 256  # tokens; what the small models of this family were trained on


class OnnxModel:
    def __init__(self, name: str, files: ModelFiles | None) -> None:
        try:
            files = files or files_from_hub(name)
            tokenizer = Tokenizer.from_file(files.tokenizer)
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(files.weights, providers=["CPUExecutionProvider"])
        except Exception as error:  # the three libraries' errors have no common base
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise SettingsError(f"cannot load the model {name} ({reason}); {CURE}") from None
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
