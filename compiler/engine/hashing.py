"""Digests, which identify content, and stamps, which only spare hashing it again."""

import os
import time
from pathlib import Path
from typing import BinaryIO

from blake3 import blake3
from msgspec.msgpack import Encoder

DIGEST_BYTES = 16
UNSTAMPED = 0

_SECOND = 1_000_000_000
_FINE_TICK = _SECOND // 50
_COARSE_TICK = 2 * _SECOND

encode = Encoder().encode


def digest_bytes(data: bytes) -> str:
    return blake3(data).hexdigest(DIGEST_BYTES)


def digest_stream(source: BinaryIO, copy: BinaryIO | None = None) -> str:
    hasher = blake3()
    while chunk := source.read(1 << 20):
        hasher.update(chunk)
        if copy:
            copy.write(chunk)
    return hasher.hexdigest(DIGEST_BYTES)


def digest_file(path: Path | str) -> str:
    with open(path, "rb") as file:
        return digest_stream(file)


def digest(*values: object) -> str:
    return digest_bytes(encode(values))


def stamp(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def may_change_unseen(status: os.stat_result) -> bool:
    """Git's rule: a file written in this tick of the file system's clock can be written again and keep its stamp."""
    tick = _FINE_TICK if status.st_ctime_ns % _SECOND else _COARSE_TICK
    return max(status.st_ctime_ns, status.st_mtime_ns) > time.time_ns() - tick
