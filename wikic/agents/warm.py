"""Keeps a dry run's wiki between calls, for as long as no file that it may have read has changed.

Each call compares the files' stamps. A watcher would be cheaper, but tells of an edit only some time after it, and
until then a note that has just turned private would be served.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from compiler.build import check_request, open_dry_run, refuse_renamed_exclusions, retry_build
from compiler.engine.store import FILE_NAME
from compiler.pipeline import Wiki
from compiler.progress import Progress
from compiler.search.search import Searcher
from compiler.settings import Options
from compiler.site.search import finish_search_index
from compiler.source.vault import vault_root
from wikic.config import read_config
from wikic.stamps import FileStamps, expiry, settings_around

if TYPE_CHECKING:
    from compiler.query.outside import OutsideQueries

T = TypeVar("T")


class Snapshot:
    """A wiki as it was at one moment, with what has been loaded to search and query it."""

    def __init__(self, wiki: Wiki, stack: ExitStack, began_ns: int) -> None:
        self.wiki, self._stack = wiki, stack
        self._stamps, self._expires = FileStamps(_possible_inputs(wiki), began_ns), expiry(began_ns)

    def is_current(self) -> bool:
        """Tell whether a new dry run would give the same wiki."""
        return time.time() < self._expires and not self._stamps.have_changed()

    @cached_property
    def searcher(self) -> Searcher:
        """Return what searches the wiki."""
        return self._stack.enter_context(Searcher(self.wiki))

    @cached_property
    def queries(self) -> "OutsideQueries":
        """Return what runs queries over the wiki."""
        from compiler.query.outside import OutsideQueries  # imports the parsers

        wiki = self.wiki
        find = finish_search_index(wiki.engine, wiki.sources, wiki.pages, wiki.catalog).find
        return OutsideQueries(wiki.sources, wiki.pages, wiki.links, wiki.settings.content.properties, find)


class WarmWiki:
    """A project's wiki, as it is at each call. Between calls it holds no file open, and so delays no build."""

    def __init__(self, root: Path, progress: Progress) -> None:
        self._root, self._progress = root, progress
        self._turn, self._stack = threading.Lock(), ExitStack()
        self._snapshot: Snapshot | None = None

    def use(self, function: Callable[[Snapshot], T]) -> T:
        """Return what `function` makes of the wiki as it is now. Calls from several threads take turns."""

        def attempt(use_cache: bool) -> T:
            if self._snapshot and use_cache and self._snapshot.is_current():
                self._snapshot.wiki.engine.cache.reopen()
            else:
                self.close()
                self._snapshot = self._take_snapshot(use_cache)
            with closing(self._snapshot.wiki.engine.cache):
                return function(self._snapshot)

        with self._turn:
            return retry_build(attempt)

    def close(self) -> None:
        """Drop the wiki, and close its connections to models."""
        self._snapshot = None
        self._stack.close()

    def _take_snapshot(self, use_cache: bool) -> Snapshot:
        began_ns, settings, options = time.time_ns(), read_config(self._root).settings, Options()
        check_request(settings, options)
        with ExitStack() as stack:
            wiki = stack.enter_context(open_dry_run(settings, options, self._progress, use_cache))
            refuse_renamed_exclusions(settings, wiki.sources)
            wiki.engine.close()  # its workers would only wait
            snapshot = Snapshot(wiki, self._stack, began_ns)
            self._stack.push(stack.pop_all())
        return snapshot


def _possible_inputs(wiki: Wiki) -> Iterator[str]:
    """Yield the files that a dry run may have read, and the folders, whose stamps change when a file comes or goes."""
    settings, sources = wiki.settings, wiki.sources
    content, vault, repository = settings.content_folder, vault_root(settings.content_folder), sources.checkout.root
    skipped = {str(path) for path in settings.never_sources}
    for tree in (content, *([vault / ".obsidian"] if vault else [])):
        for folder, inner, names in os.walk(tree):
            inner[:] = [name for name in inner if _may_hold_sources(folder, name, skipped)]
            yield from (folder, *(f"{folder}/{name}" for name in names))

    # Settings lie in the project's folder, and other tools' and git's in any folder above the notes.
    tops = [top for top in (settings.root, vault, repository) if top]
    above = [folder for folder in content.parents if any(map(folder.is_relative_to, tops))]
    files = [settings.answers_folder, settings.cache_folder / FILE_NAME]
    files += settings_around(sources)
    files += wiki.pages.includes.files.locations() if wiki.pages.includes else []
    for each in {settings.root, *above, *(site.file.parent for site in sources.rules.sites)}:
        with suppress(OSError):
            files += [each, *filter(Path.is_file, each.iterdir())]
    yield from (spelling for file in files for spelling in (str(file), os.path.realpath(file)))


def _may_hold_sources(folder: str, name: str, skipped: set[str]) -> bool:
    is_hidden = name == "node_modules" or (name.startswith(".") and name != ".obsidian")
    return not is_hidden and os.path.join(folder, name) not in skipped
