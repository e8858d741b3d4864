"""Turns values into the bytes that the cache holds, and back. Large ones are compressed."""

import threading
from typing import TypeVar

import msgspec
import zstandard
from msgspec.msgpack import Decoder

from compiler.engine.hashing import encode
from compiler.errors import DamagedCache

T = TypeVar("T")

MOST_BYTES_IN_BUCKET = 512  # of one value


def damaged(reason: object) -> DamagedCache:
    """Return the error that makes a build start over without the cache."""
    return DamagedCache(f"the cache is damaged ({reason}); delete state/cache")


class _Zstandard(threading.local):
    """A compressor and a decompressor for each thread. Making them anew for each value takes twice as long."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_ZSTANDARD = _Zstandard()


def compact(value: object) -> bytes:
    """Encode a value for the cache, and compress it if it is large."""
    data = encode(value)
    return _ZSTANDARD.compress(data) if len(data) > MOST_BYTES_IN_BUCKET else data


def full_size(data: bytes) -> int:
    """Return the size that a value from the cache has without compression."""
    return zstandard.frame_content_size(data) if data.startswith(zstandard.FRAME_HEADER) else len(data)


def decode(data: bytes | msgspec.Raw, decoder: "Decoder[T]") -> T:
    """Decode a value from the cache, or raise `DamagedCache`. No encoded value starts as compressed data does."""
    try:
        is_compressed = isinstance(data, bytes) and data.startswith(zstandard.FRAME_HEADER)
        return decoder.decode(_ZSTANDARD.decompress(data) if is_compressed else data)
    except (msgspec.DecodeError, zstandard.ZstdError, UnicodeDecodeError, TypeError) as error:
        raise damaged(error) from error
