"""Walks the content folder and lists its files. No file is read here."""

import os
import sys
import time
import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path

from msgspec import Struct

from compiler.engine.filesystem import is_link
from compiler.engine.hashing import UNSTAMPED, stamp_to_keep
from compiler.problems import Problem
from compiler.source.copies import is_backup_folder
from compiler.source.formats import Formats
from compiler.source.patterns import composed, folders_above
from compiler.source.vault import template_folders

OWN_FOLDER = ".wikic"  # marks a folder that wikic wrote, whose files are therefore no sources
_IS_WINDOWS = sys.platform == "win32"
_PACKAGES = "node_modules"
_IN_EVERY_SITE = ("-/site.json", "-/assets/style.css")
# What iCloud Drive (with a dot before the name too), Nextcloud, ownCloud, Resilio Sync and odrive add to the name of a
# file that is not downloaded.
_PLACEHOLDER_SUFFIXES = (".icloud", ".nextcloud", ".owncloud", ".rsls", ".rslsc", ".cloud")

# In place of a stamp: the file is known by name only, so that a link to it cannot slide onto a public namesake.
EXCLUDED = 1
OUTSIDE = 2


class Scan(Struct):
    """The files in a folder. Paths are relative to it, with forward slashes and in composed Unicode."""

    folder: Path
    formats: Formats
    is_excluded: Callable[[str], bool]  # about one file, or one folder whose path ends in a slash
    stamps: dict[str, int] = {}
    problems: list[Problem] = []
    placeholders: set[str] = set()  # files that a sync tool has not downloaded
    spellings: dict[str, str] = {}  # the few paths that the disk spells differently
    template_folders: set[str] = set()  # of the vaults that lie further down
    has_inner_vault: bool = False
    has_links: bool = False  # so that one file may have two paths

    def notes(self) -> set[str]:
        """Return the path of every note, including those that are excluded or cannot be read."""
        return set(filter(self.formats.is_note, self.stamps))

    def location(self, path: str) -> Path:
        """Return where a file is on the disk."""
        return Path(self.file_name(path))

    def file_name(self, path: str) -> str:
        """Return where a file is, as text. Making a `Path` for each takes 5% of reading all notes again."""
        return f"{self.folder}/{self.spellings.get(path, path)}"

    def excludes(self, path: str) -> bool:
        """Return whether a file at this path is, or would be, excluded by its name or a folder's."""
        return any(map(self.excludes_folder, folders_above(path)[1:])) or self.is_excluded(path)

    def excludes_folder(self, folder: str) -> bool:
        """Return whether a rule matches this very folder, whose path ends in a slash."""
        return folder.lower() in self.template_folders or self.is_excluded(folder)


def scan_folder(
    folder: Path, formats: Formats, skipped: Collection[Path] = (), is_excluded: Callable[[str], bool] = lambda _: False
) -> Scan:
    """List the files in a folder, each with its stamp. The `skipped` files and folders are not even listed."""
    scan = Scan(folder, formats, is_excluded)
    walker, waiting = _Walker(scan, skipped), [(str(folder), "", False)]
    while waiting:
        waiting += walker.visit(*waiting.pop())
    return scan


class _Walker:
    """Fills in a `Scan`, one folder at a time."""

    def __init__(self, scan: Scan, skipped: Collection[Path]) -> None:
        self._scan, self._stamps = scan, scan.stamps
        self._skipped = {os.path.normcase(path) for path in skipped}
        self._skipped_names = {_PACKAGES, *(path.name for path in skipped)}
        self._began = time.time_ns()

    def visit(self, location: str, prefix: str, excluded: bool) -> list[tuple[str, str, bool]]:
        """List one folder's files, and return its folders, each with its path and whether it is excluded."""
        try:
            with os.scandir(location) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            if not excluded:
                self._report("unreadable", prefix or ".", f"cannot list this folder: {error.strerror}")
            return []
        if prefix and self._holds_no_sources(location, prefix, entries, quiet=excluded):
            return []
        if prefix and ".obsidian" in entries and not excluded:
            self._scan.has_inner_vault = True
            self._scan.template_folders.update(template_folders(Path(location), self._scan.folder))
        folders, is_excluded = [], self._scan.is_excluded
        for name, entry in entries.items():
            if name.endswith(_PLACEHOLDER_SUFFIXES) and entry.is_file():
                self._add_placeholder(prefix, name, entries, excluded)
                continue
            if name[0] == "." or (name in self._skipped_names and self._is_skipped(entry)):
                continue
            path = prefix + name
            if not path.isascii() and not (path := self._composed(prefix, entry, entries, excluded)):
                continue
            if entry.is_dir(follow_symlinks=False) and not (_IS_WINDOWS and is_link(entry.path)):
                folders.append((entry.path, f"{path}/", excluded or self._scan.excludes_folder(f"{path}/")))
            elif excluded or is_excluded(path):
                self._stamps[path] = EXCLUDED
            else:
                self._stamp(path, entry)
        return folders

    def _holds_no_sources(self, location: str, prefix: str, names: Collection[str], *, quiet: bool) -> bool:
        """Recognise what wikic wrote, and a tool's backups. Either may hold a page that has since turned private."""
        if OWN_FOLDER in names:
            return True
        if "-" in names and all(os.path.isfile(f"{location}/{file}") for file in _IN_EVERY_SITE):
            what = "a copy of a site that wikic built"
        elif is_backup_folder(prefix):
            what = "where another program keeps deleted or older files"
        else:
            return False
        is_note = self._scan.formats.is_note
        if not quiet and any(is_note(name) for _, _, files in os.walk(location) for name in files):
            message = f"left out, because it is {what}; delete it, or list it in content.exclude"
            self._scan.problems.append(Problem("stray-copy", message, path=prefix))
        return True

    def _add_placeholder(self, prefix: str, name: str, siblings: Collection[str], excluded: bool) -> None:
        """List the file that a placeholder stands for, so that it counts as unreadable and not as deleted."""
        real = name.rpartition(".")[0].removeprefix("." if name.endswith(".icloud") else "")
        path = prefix + composed(real.encode(errors="replace").decode())
        if real and real not in siblings and not real.startswith("."):
            self._scan.placeholders.add(path)
            self._stamps[path] = EXCLUDED if excluded or self._scan.is_excluded(path) else UNSTAMPED

    def _is_skipped(self, entry: os.DirEntry[str]) -> bool:
        return entry.name == _PACKAGES or os.path.normcase(entry.path) in self._skipped

    def _composed(
        self, prefix: str, entry: os.DirEntry[str], siblings: dict[str, os.DirEntry[str]], quiet: bool
    ) -> str:
        """Return an entry's path in composed Unicode, or nothing if its name cannot be used."""
        if entry.name.isprintable() and unicodedata.is_normalized("NFC", entry.path):
            return prefix + entry.name
        name = composed(entry.name)
        readable = name.encode(errors="replace").decode()
        if readable != name or (name != entry.name and name in siblings):
            cause = "is not UTF-8" if readable != name else "differs from a sibling's only in how accents are stored"
            if not quiet:
                self._report("bad-name", prefix + readable, f"left out, because its name {cause}; rename it")
            return ""
        if not entry.path.endswith(prefix + name):
            self._scan.spellings[prefix + name] = os.path.relpath(entry.path, self._scan.folder)
        return prefix + name

    def _stamp(self, path: str, entry: os.DirEntry[str]) -> None:
        try:
            if entry.is_file(follow_symlinks=False) or (is_link(entry.path) and self._leads_to_source(path, entry)):
                # Where Linux has a file's time of change, Windows has that of its creation. There an edit can keep
                # the stamp, and one that makes a note private must never be missed.
                is_doubtful = _IS_WINDOWS and self._scan.formats.is_note(path)
                self._stamps[path] = UNSTAMPED if is_doubtful else stamp_to_keep(entry.stat(), self._began)
            elif is_link(entry.path):
                self._stamps[path] = OUTSIDE
        except FileNotFoundError:
            pass
        except OSError as error:
            self._report("unreadable", path, f"cannot read this file: {error.strerror}")

    def _leads_to_source(self, path: str, link: os.DirEntry[str]) -> bool:
        target, self._scan.has_links = Path(os.path.realpath(link.path)), True
        if not target.is_relative_to(self._scan.folder) or target.is_dir():
            message = "left out: symbolic links are followed only to files inside the content folder"
            self._scan.problems.append(Problem("symlink", message, path=path))
            return False
        if not target.exists():
            raise OSError(0, "it is a symbolic link to nothing")
        inside = target.relative_to(self._scan.folder)
        names = [composed(name) for name in inside.parts]
        format_of = self._scan.formats.of
        return target.is_file() and not (
            format_of(path) is not format_of(target.name)  # or a draft could go out whole, its marks unread
            or any(name.startswith(".") for name in names)
            or self._scan.excludes("/".join(names))
            or any(os.path.normcase(place) in self._skipped for place in (target, *target.parents))
        )

    def _report(self, code: str, path: str, message: str) -> None:
        self._scan.problems.append(Problem(code, message, path=path, severity="error"))
