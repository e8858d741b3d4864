"""Vectors as they are stored and compared.

All arithmetic after storing is on whole numbers small enough for a float32 to hold exactly, so a similarity is
the same on every machine, in whatever order its terms are added.
"""

import math
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from compiler.engine.model import CallFailed
from compiler.errors import WikicError

LENGTH = 4000  # its square is below 2**24


def pack(vector: ArrayLike) -> str:
    """A byte per component. Only the direction is kept."""
    values = np.asarray(vector, np.float64)
    if values.ndim != 1 or not np.isfinite(values).all() or not values.any():
        raise CallFailed("the model returned no usable vector")
    return b64encode(np.rint(values * (127 / np.abs(values).max())).astype(np.int8).tobytes()).decode()


def _scaled(vector: NDArray[np.int64]) -> NDArray[np.int64]:
    scale = LENGTH / (math.sqrt(int(vector @ vector)) or 1)
    return np.array(np.rint(vector * scale), np.int64)


def blend(packed: Sequence[str], weights: Iterable[int]) -> bytes:
    """The weighted mean direction, at the common length."""
    vectors = [_scaled(np.frombuffer(b64decode(text), np.int8).astype(np.int64)) for text in packed]
    _require_one_size(len(vector) for vector in vectors)
    weighted = np.array(list(weights), np.int64)
    return _scaled(weighted @ np.stack(vectors) * 16 // weighted.sum()).astype("<i2").tobytes()


def matrix(blended: Sequence[bytes]) -> NDArray[np.float32]:
    _require_one_size(map(len, blended))
    return np.frombuffer(b"".join(blended), "<i2").reshape(len(blended), -1).astype(np.float32)


def _require_one_size(sizes: Iterable[int]) -> None:
    if len(set(sizes)) > 1:
        cure = "run `wikic build --force-step embedding`"
        raise WikicError(f"the server now has another model under the name in embedding.model; {cure}")
