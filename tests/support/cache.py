"""Reads a cache file as someone would who looks for text in it."""

import re
import sqlite3
from contextlib import closing, suppress

import zstandard


def with_plain_values(file):
    """Return the bytes of a cache file, followed by all that is compressed in its rows or left over between them."""
    with closing(sqlite3.connect(":memory:")) as database, suppress(sqlite3.DatabaseError):
        database.deserialize(file)
        file += b"".join(value for (value,) in database.execute("SELECT value FROM entry"))
    return _expanded(file)


def _expanded(data):
    parts = [data]
    for start in re.finditer(re.escape(zstandard.FRAME_HEADER), data):
        with suppress(zstandard.ZstdError):
            reader = zstandard.ZstdDecompressor().decompressobj()
            parts.append(_expanded(reader.decompress(memoryview(data)[start.start() :])))
    return b"".join(parts)
