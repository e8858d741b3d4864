"""Names and changes files in ways that work on Windows and macOS as they do on Linux."""

import os
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

_JUNCTION = 0xA0000003  # the tag of a link to a folder on Windows, which Python does not count as a symbolic link
_SECONDS_BETWEEN_TRIES = (0.01, 0.05, 0.2, 0.5, 1, 2)


class FolderOnDisk:
    """A folder whose files are named by relative paths with forward slashes."""

    def __init__(self, folder: Path) -> None:
        self._prefix = os.path.join(folder, "")
        self.is_linked: Callable[[str], bool] = cache(self._is_linked)
        if sys.platform == "win32" and not self._prefix.startswith("\\\\?\\"):
            # Only a path in this form may be longer than 260 characters.
            is_share = self._prefix.startswith("\\\\")
            self._prefix = f"\\\\?\\UNC{self._prefix[1:]}" if is_share else f"\\\\?\\{self._prefix}"

    def file(self, path: str) -> str:
        """Return the name by which the system knows a path."""
        return self._prefix + path.replace("/", os.sep)

    def is_vacant(self, path: str) -> bool:
        """Return whether nothing is at a path, and no file stands where one of its folders would be."""
        try:
            os.lstat(self.file(path))
        except FileNotFoundError:
            parent = path.rpartition("/")[0]
            # Windows gives the same error for a file that is in the way.
            return sys.platform != "win32" or not parent or os.path.isdir(self.file(parent)) or self.is_vacant(parent)
        except OSError:
            return False
        return False

    def make_folder(self, path: str) -> None:
        """Make a folder, and those above it."""
        # Most folders are new and their parents are not, so trying is quicker than asking first.
        try:
            os.mkdir(self.file(path))
        except OSError:
            os.makedirs(self.file(path), exist_ok=True)

    def move(self, old: str, new: str) -> None:
        """Put one file in the place of another in one step, as a server may be reading that."""
        self.make_folder(new.rpartition("/")[0])
        _when_free(lambda: os.replace(self.file(old), self.file(new)))

    def remove(self, path: str, staying: "OtherSpellings") -> None:
        """Remove a file and the folders that this leaves empty. If it is one that stays, only correct its spelling."""
        if spelling := staying.of(path):
            self.move(path, spelling)
            return
        with suppress(FileNotFoundError):
            _when_free(lambda: os.unlink(self.file(path)))
        with suppress(OSError):
            while path := path.rpartition("/")[0]:
                os.rmdir(self.file(path))

    def _is_linked(self, path: str) -> bool:
        """Return whether a path is, or lies under, a link, which may lead anywhere."""
        return bool(path) and (self.is_linked(path.rpartition("/")[0]) or is_link(self.file(path)))


class OtherSpellings:
    """Finds which of some paths is the same file as another path, on a disk that ignores letter case."""

    def __init__(self, folder: FolderOnDisk, paths: Iterable[str]) -> None:
        self._folder, self._paths = folder, paths

    def of(self, path: str) -> str | None:
        """Return the one of the paths that differs from this only in letter case and leads to its file, if any."""
        other = self._by_folded.get(path.casefold())
        with suppress(OSError):
            if other and other != path and os.path.samefile(self._folder.file(path), self._folder.file(other)):
                return other
        return None

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {path.casefold(): path for path in self._paths}


def write_whole(file: Path, data: bytes) -> None:
    """Write a file in one step, so that no reader sees a part of it. Its folder is made if need be."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.partial")
    partial.write_bytes(data)
    _when_free(lambda: os.replace(partial, file))


def is_link(file: str) -> bool:
    """Return whether a file is a symbolic link or, on Windows, a junction."""
    if sys.platform == "win32":
        with suppress(OSError):
            if os.lstat(file).st_reparse_tag == _JUNCTION:
                return True
    return os.path.islink(file)


def expand_home(path: str) -> str:
    """Replace a leading `~` or `~user` with that home folder. A name that is no user's stays as it is."""
    first = path.replace(os.sep, "/").partition("/")[0]
    if sys.platform == "win32" and first != "~" and not os.path.isdir(os.path.expanduser(first)):
        return path  # Python there makes up a home folder for any name
    return os.path.expanduser(path)


def relative_path(location: Path, folder: Path) -> str:
    """Return the way from a folder to a file or another folder, with forward slashes.

    On Windows no way leads to another drive, so a path there is returned whole.
    """
    try:
        return Path(os.path.relpath(location, folder)).as_posix()
    except ValueError:
        return location.as_posix()


def real_path(location: Path, top: Path) -> Path:
    """Follow the links in a path, and give the names below `top` the letter case that they have on the disk."""
    real = location.resolve()
    if sys.platform != "darwin" or not real.is_relative_to(top) or not real.exists():
        return real  # only on macOS does `resolve` accept a name in another case and leave it so
    found = top
    for name in real.relative_to(top).parts:
        names = [unicodedata.normalize("NFC", each) for each in os.listdir(found)]
        found /= name if name in names else next((each for each in names if each.casefold() == name.casefold()), name)
    return found


def _when_free(change: Callable[[], None]) -> None:
    """Make a change, which Windows refuses while a server, an indexer or a virus scanner has the file open."""
    for seconds in _SECONDS_BETWEEN_TRIES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return change()
        time.sleep(seconds)
    return change()
