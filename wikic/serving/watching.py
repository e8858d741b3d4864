"""Tells which of a project's files have changed.

The system reports most changes at once, but may lose some, as on a network drive or when too many come together. So
while nothing is reported, the files are compared with their stamps, a few at a time.
"""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import watchfiles

from compiler.engine.hashing import stamp
from compiler.settings import SETTINGS_FILE, Settings
from compiler.source.preamble import PREAMBLE
from compiler.source.tools.sites import TOOLS

_VAULT_SETTINGS = ".obsidian"
_NAVIGATION_FILES = (".pages", ".nav.yml", "sidebars.js", "sidebars.ts", "sidebars.json", "versions.json")
_RULE_FILES = {".gitignore", PREAMBLE, *_NAVIGATION_FILES, *(name for tool in TOOLS for name in tool.files)}
_MILLISECONDS_OF_QUIET = 10  # that end a save, which an editor may make in several writes
_MILLISECONDS_BETWEEN_TICKS = 200
_FILES_COMPARED_PER_TICK = 200


class Places(NamedTuple):
    """All that decides what is watched."""

    root: Path
    content: Path
    trees: set[Path]  # the folders that count with all that is below them
    products: set[str]  # what wikic writes, which may lie in those
    modules: list[Path]
    files: set[Path]  # these may lie anywhere in the repository, and they or their folders may not be there yet


def places_of(settings: Settings, included: set[Path]) -> Places:
    """Return the places that a build with these settings reads, given the paths that its includes looked at."""
    root, site = settings.root, settings.site
    trees = {settings.content_folder, settings.templates_folder, root / (site.static or "static")}
    products = {str(path) for path in settings.never_sources - trees - {root / SETTINGS_FILE}}
    modules = [root / name for name in settings.models.steps.modules]
    named = {root / name.lstrip("/") for name in (site.logo, site.icon, site.image, site.card_font) if name}
    return Places(root, settings.content_folder, trees, products, modules, included | named)


def watch(current_places: Callable[[], Places]) -> Iterator[set[str]]:
    """Yield the paths that have changed, and an empty set several times a second while none does, without end.

    The watch begins anew when the places change, or a folder comes or goes. Each beginning yields the content folder,
    since anything may have been saved in the gap.
    """
    while True:
        places = current_places()
        with suppress(FileNotFoundError):  # a folder went between being listed and being watched
            for paths in _Watch(places).until_folders_change():
                yield paths
                if current_places() != places:
                    break


class _Watch:
    """Watches folders one by one, so that the output and the likes of .venv cost nothing."""

    def __init__(self, places: Places) -> None:
        self._places, self._trees = places, set(map(str, places.trees))
        self._sources = {folder for tree in places.trees for folder in _folders(tree, places.products)}
        # Other tools keep their settings in the notes' folder, or in one above it.
        self._above = {str(folder) for folder in places.content.parents if folder.is_relative_to(places.root)}
        self._ways = {str(each) for file in places.files for each in (file, *file.parents)}
        parents = {places.root, *(path.parent for path in (*places.modules, *places.trees))}
        self._folders = self._sources | self._above | {str(parent) for parent in parents if parent.is_dir()}
        self._folders |= {str(next(filter(os.path.isdir, file.parents))) for file in places.files}
        self._stamps = {path: _stamp(path) for path in self._listed()}

    def until_folders_change(self) -> Iterator[set[str]]:
        batches = watchfiles.watch(
            *self._folders,
            watch_filter=None,
            recursive=False,
            step=_MILLISECONDS_OF_QUIET,
            rust_timeout=_MILLISECONDS_BETWEEN_TICKS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        to_compare: Iterator[str] = iter(())
        for number, events in enumerate(batches):
            if reported := self._reported(events):
                # An editor's temporary file is gone again by now, and was never known.
                paths = self._restamp(reported) | (reported & self._stamps.keys())
            elif some := list(islice(to_compare, _FILES_COMPARED_PER_TICK)):
                paths = self._restamp(some)
            else:
                paths, to_compare = set(), self._present_and_former()
            yield paths if number else {str(self._places.content)}
            if any(path in self._folders or os.path.isdir(path) for path in paths):
                return

    def _reported(self, events: set[tuple[watchfiles.Change, str]]) -> set[str]:
        # Some systems report a folder as modified whenever a file in it is.
        modified = watchfiles.Change.modified
        return {path for kind, path in events if self._matters(path) and not (kind == modified and os.path.isdir(path))}

    def _restamp(self, paths: Iterable[str]) -> set[str]:
        """Record the stamps that these paths have now, and return those that had another."""
        changed = {path: now for path in paths if (now := _stamp(path)) != self._stamps.get(path)}
        for path, now in changed.items():
            if now is None:
                del self._stamps[path]
            else:
                self._stamps[path] = now
        return set(changed)

    def _present_and_former(self) -> Iterator[str]:
        unseen = set(self._stamps)
        for path in self._listed():
            unseen.discard(path)
            yield path
        yield from unseen

    def _listed(self) -> Iterator[str]:
        for folder in self._folders:
            with suppress(OSError):
                yield from filter(self._matters, (os.path.join(folder, name) for name in os.listdir(folder)))

    def _matters(self, path: str) -> bool:
        folder, _, name = path.rpartition(os.sep)
        is_near_notes = folder in self._sources or folder in self._above or folder in self._ways
        if path in self._ways or (name in _RULE_FILES and is_near_notes):
            return True
        is_workspace = folder.endswith(_VAULT_SETTINGS) and name.startswith("workspace")
        if path in self._places.products or _is_hidden(name) or is_workspace:
            return False
        return folder in self._sources or path in self._trees or name == SETTINGS_FILE or name.endswith(".py")


def _stamp(path: str) -> int | None:
    """Return a stamp that, for a folder, stays the same while files come and go in it."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return hash((status.st_ino, status.st_mode)) if stat.S_ISDIR(status.st_mode) else stamp(status)


def _is_hidden(name: str) -> bool:
    return name == "node_modules" or (name.startswith(".") and name != _VAULT_SETTINGS)


def _folders(top: Path, products: set[str]) -> Iterator[str]:
    for folder, inner, _ in os.walk(top):
        skipped = folder.endswith(_VAULT_SETTINGS)
        inner[:] = [
            name for name in inner if not (skipped or _is_hidden(name) or os.path.join(folder, name) in products)
        ]
        yield folder
