"""The content of a file that is to be published. A large one stays on disk, so that memory does not grow with it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from msgspec import Struct

from compiler.engine.hashing import digest_stream
from compiler.errors import SourceChanged

if TYPE_CHECKING:
    from compiler.site.output import Output

_LARGEST_IN_MEMORY = 4 << 20


class LargeFile(Struct, frozen=True):
    """A file of the output folder, with the digest and the size that the build gave it."""

    path: Path
    digest: str
    size: int

    def __len__(self) -> int:
        return self.size


Content = bytes | LargeFile


def content_of(output: "Output", path: str, digest: str) -> Content:
    """Return a file of the site, which the build gave this digest."""
    file = output.file(path)
    size = file.stat().st_size
    return LargeFile(file, digest, size) if size > _LARGEST_IN_MEMORY else output.read(path, digest)


@contextmanager
def opened(content: Content) -> Iterator[BinaryIO]:
    """Yield the content as a stream. Raise `SourceChanged` if a file is no longer as the build left it."""
    if isinstance(content, bytes):
        yield io.BytesIO(content)
        return
    with content.path.open("rb") as file:
        if digest_stream(file) != content.digest:
            raise SourceChanged(f"{content.path} keeps changing during the run; run the command again")
        file.seek(0)
        yield file
