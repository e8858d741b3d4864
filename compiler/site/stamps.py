"""Tells which files of the output folder someone may have altered since the last build."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from msgspec.msgpack import Decoder

from compiler.engine.encoding import compact, decode, full_size
from compiler.engine.filesystem import FolderOnDisk
from compiler.engine.forks import ForkedCall
from compiler.engine.hashing import encode, stamps_of
from compiler.engine.store import Cache

_BYTES_WORTH_A_FORK = 100_000
_PATHS_AND_STAMPS = Decoder(tuple[list[str], list[int]])


class Stamps:
    """The stamp of each output file that is known to be right. A stamp changes whenever its file is written."""

    def __init__(self, cache: Cache, folder: Path, encoded: bytes, find_changed: Callable[[], bytes]) -> None:
        self.folder = folder
        self.checked: dict[str, int] = {}  # of the files that this run has found or made right
        self._cache, self._encoded, self._find_changed = cache, encoded, find_changed

    @cached_property
    def saved(self) -> dict[str, int]:
        """Return the stamps of the files that were right at the end of the last build."""
        return dict(zip(*decode(self._encoded, _PATHS_AND_STAMPS), strict=True))

    def doubtful(self) -> set[str]:
        """Return the files that someone may have altered since the last build."""
        return Decoder(set[str]).decode(self._find_changed()).difference(self.checked)

    def accept(self, path: str) -> None:
        """Take a file to be right as it is now."""
        [self.checked[path]] = _stamps_now(self.folder, [path])

    def save(self) -> None:
        """Put the stamps into the cache for the next build."""
        if self.checked:
            self.saved.update(self.checked)
            self._cache.put("output", "stamps", compact((list(self.saved), list(self.saved.values()))))
            self.checked.clear()


@contextmanager
def check_stamps(cache: Cache, folder: Path, *, trusted: bool) -> Iterator[Stamps]:
    """Start comparing the folder with the saved stamps. Unless they are `trusted`, every file is doubtful.

    Looking at every file takes half as long as an unchanged build, so another core does it meanwhile.
    """
    if cache.load("output", "folder", str) != str(folder):
        cache.put("output", "stamps", None)
        cache.put("output", "paths", None)
        cache.store("output", "folder", str(folder))
    encoded = cache.get("output", "stamps") or encode(([], []))

    def find_changed() -> bytes:
        paths, saved = decode(encoded, _PATHS_AND_STAMPS)
        if not trusted:
            return encode(paths)
        compared = zip(paths, saved, _stamps_now(folder, paths), strict=True)
        return encode([path for path, then, now in compared if then != now])

    with closing(ForkedCall(find_changed, worth_a_fork=trusted and full_size(encoded) > _BYTES_WORTH_A_FORK)) as call:
        yield Stamps(cache, folder, encoded, call.result)


def _stamps_now(folder: Path, paths: Iterable[str]) -> list[int]:
    return stamps_of(map(FolderOnDisk(folder).file, paths))
