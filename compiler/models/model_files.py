"""Finds a local embedding model's two files, in a folder or on the Hugging Face hub."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from compiler.errors import SettingsError

CURE = "embedding.model takes a model on the Hugging Face hub, or a folder with tokenizer.json and model.onnx"

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class ModelFiles(NamedTuple):
    tokenizer: str
    weights: str


def files_in_folder(root: Path, name: str) -> ModelFiles | None:
    """None if the name is no folder's."""
    folder = root / os.path.expanduser(name)
    if not folder.is_dir():
        return None
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise SettingsError(f"{folder} holds no model; {CURE}")
    return ModelFiles(str(folder / _TOKENIZER), str(weights))


def files_from_hub(name: str) -> ModelFiles:
    return ModelFiles(_fetch(name, [_TOKENIZER]), _fetch(name, _WEIGHTS))


def _fetch(name: str, files: Sequence[str]) -> str:
    """The first of the files that the model has. The hub is asked only for what was never fetched."""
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
