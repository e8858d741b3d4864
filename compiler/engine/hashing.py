"""Digests, which identify content, and stamps, which only spare hashing it again."""

import os
from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from blake3 import blake3
from msgspec.msgpack import Encoder

DIGEST_BYTES = 16
UNSTAMPED = 0
MISSING = -1  # no stamp is this, since no hash in Python is

_STAMPED = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
_SECOND = 1_000_000_000
_FINE_TICK = _SECOND // 50
_COARSE_TICK = 2 * _SECOND

encode = Encoder().encode


def digest_bytes(data: bytes) -> str:
    return blake3(data).hexdigest(DIGEST_BYTES)


def digest_stream(source: BinaryIO, copy: BinaryIO | None = None) -> str:
    hasher = blake3()
    while chunk := source.read(1 << 16):
        hasher.update(chunk)
        if copy:
            copy.write(chunk)
    return hasher.hexdigest(DIGEST_BYTES)


def digest_file(path: Path | str) -> str:
    with open(path, "rb", buffering=0) as file:
        return digest_stream(file)


def digest(*values: object) -> str:
    return digest_bytes(encode(values))


def shard_of(key: str, count: int) -> str:
    """templates/assets/site.js has the same function."""
    return str(crc32(key.encode()) % count)


def stamp(status: os.stat_result) -> int:
    return hash(_STAMPED(status))


def stamps_of(files: Iterable[str]) -> list[int]:
    """`MISSING` for a file that is not there. No line here runs once per file that is."""
    found: list[int] = []
    each = map(hash, map(_STAMPED, map(os.lstat, files)))
    while True:
        try:
            found.extend(each)
        except OSError:
            found.append(MISSING)
        else:
            return found


def stamp_to_keep(status: os.stat_result, now_ns: int) -> int:
    """Git's rule: a file written in this tick of the file system's clock can be written again and keep its stamp."""
    changed = status.st_ctime_ns if status.st_ctime_ns > status.st_mtime_ns else status.st_mtime_ns
    if changed > now_ns - _COARSE_TICK and (changed > now_ns - _FINE_TICK or not changed % _SECOND):
        return UNSTAMPED
    return hash(_STAMPED(status))
