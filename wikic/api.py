"""The Python API is a `Project`, of which `build`, `publish` and the commands are thin layers.

Methods import what only they need. The destinations and numpy take longer to import than an unchanged build to run.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from compiler.build import build as run_build
from compiler.effects import Effects
from compiler.errors import WikicError, needing_extra
from compiler.link.addresses import as_url
from compiler.models.stage import authored
from compiler.pipeline import Wiki
from compiler.progress import Progress
from compiler.settings import REHASH, Options
from wikic.config import Config, Folder, project_root, read_config
from wikic.report import Report, report_on

if TYPE_CHECKING:
    from compiler.search.search import Hit, Method
    from compiler.search.suggest import Suggestions
    from publishers.gc import Freed
    from publishers.history import PageEvent
    from wikic.agents.server import WikiServer
    from wikic.asking.run import Answer
    from wikic.check import CheckReport
    from wikic.doctor import Diagnosis
    from wikic.explain import Explanation
    from wikic.importing.run import Imported
    from wikic.log import LoggedPublish, PublishDiff
    from wikic.plan import ProjectPlan
    from wikic.pull import Pulled
    from wikic.review import Action, ConceptReview
    from wikic.status import Status

T = TypeVar("T")


class PageEntry(Struct, frozen=True):
    """One public page, as `Project.pages` lists it."""

    path: str  # of its source, in the content folder
    title: str
    url: str  # from the site's root
    tags: tuple[str, ...]


class Project:
    """A folder with its notes, settings and state, on which any number of calls can be made.

    It holds no lock, file or cached value between calls. So it blocks no other process, and each call sees the
    notes, wikic.toml and the state as they are then. Calls from several threads take turns.
    """

    def __init__(self, directory: Folder = ".", progress: Progress | None = None) -> None:
        self.root = Path(directory).resolve()
        self._progress = progress or Progress()
        self._turn = threading.RLock()
        self._is_closed = False

    def close(self) -> None:
        """Wait for the call that is under way, if any, and refuse further ones."""
        with self._turn:
            self._is_closed = True

    def update(
        self,
        *,
        content: Folder | None = None,
        out: Folder | None = None,
        force: bool = False,
        force_steps: Iterable[str] = (),
        now: datetime | None = None,
        at: str | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Build the site. A page's problems are in the report, and a `WikicError` means that the run stopped."""
        with self._call() as started:
            config, progress = read_config(self.root, content=content, out=out), progress or self._progress
            options = Options(now=_in_utc(now), force=force, force_steps=frozenset(_names(force_steps)))
            effects = Effects()
            if config.state.branch:
                from publishers.state_sync import Fetching

                effects = Effects(Fetching(config.settings, config.state.branch, progress))
            with config.at(at, options) as settings:
                return run_build(settings, options, progress, partial(report_on, plans=(), started=started), effects)

    def preview(
        self, *, content: Folder | None = None, out: Folder | None = None, call_models: bool = False
    ) -> tuple[Report, dict[str, str]]:
        """Build as `wikic serve` does, without the state branch, and also return the address of each faulty page."""

        def conclude(wiki: Wiki) -> tuple[Report, dict[str, str]]:
            report, addresses = report_on(wiki, (), started), wiki.catalog.addresses()
            return report, {each.path: addresses[each.path] for each in report.problems if each.path in addresses}

        with self._call() as started:
            settings = read_config(self.root, content=content, out=out).settings
            return run_build(settings, Options(), self._progress, conclude, Effects(calls_models=call_models))

    def publish(
        self,
        *,
        destinations: Sequence[str] = (),
        dry_run: bool = False,
        force: bool = False,
        deep: bool = False,
        overwrite: bool | Iterable[str] = False,
        adopt: bool = False,
        allow_deletions: bool = False,
        allow_additions: bool = False,
        now: datetime | None = None,
        at: str | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Build, then send the difference to the named destinations, or to all. A dry run changes nothing."""
        from publishers.planner.plan import PublishOptions
        from wikic.publication import Publication

        how = PublishOptions(
            force=force,
            deep=deep,
            overwrite=overwrite if isinstance(overwrite, bool) else frozenset(_names(overwrite)),
            adopt=adopt,
            allow_deletions=allow_deletions,
            allow_additions=allow_additions,
        )
        options = replace(_options(now, deep), refuse_unmarked=True)
        with self._call():
            config = read_config(self.root)
            publication = Publication(config, config.chosen(_names(destinations)), how, progress or self._progress)
            with config.at(at, options) as settings:
                return publication.dry_run(settings, options) if dry_run else publication.run(settings, options)

    def gc(self, *, answers: bool = False) -> "Freed":
        """Drop the cache that is unused and, with `answers`, unused answers and names in the log."""
        from publishers.gc import collect_garbage

        with self._call():
            config = read_config(self.root)
            return collect_garbage(config.settings, config.state.branch, self._progress, answers=answers)

    def import_documents(
        self, sources: Iterable[Folder] | Folder, *, to: Folder = "imported", public: bool = False
    ) -> "list[Imported]":
        """Turn files, folders of them and URLs into notes, which are drafts unless `public`."""
        typed: Iterable[Folder] = [sources] if isinstance(sources, str | os.PathLike) else sources
        with self._call(), needing_extra("import"):
            from wikic.importing.run import import_sources

            settings = read_config(self.root).settings
            return import_sources(settings, [os.fspath(each) for each in typed], os.fspath(to), public, self._progress)

    def review(self, page: str | None = None, *, action: "Action | None" = None) -> "list[ConceptReview]":
        """Return the concept pages that wait for a decision, or the named one. With `action`, decide on them."""
        from wikic.review import decide, reviews

        if action is None:
            return self._dry_run(lambda _, wiki: reviews(wiki, page))
        with self._call():
            return decide(read_config(self.root), page, action, self._progress)

    def pull(self, *, destinations: Sequence[str] = (), pages: Iterable[str] = (), apply: bool = False) -> "Pulled":
        """Return what people changed in Notion as a patch to the notes. Only with `apply` is anything written."""
        from wikic.pull import pull

        with self._call():
            return pull(read_config(self.root), _names(destinations), _names(pages), self._progress, apply=apply)

    def ask(self, question: str, *, save: bool = False, on_text: Callable[[str], object] | None = None) -> "Answer":
        """Answer a question from the public pages. `on_text` gets the answer piece by piece, as the model writes it."""
        from wikic.asking.run import ask

        with self._call():
            return ask(read_config(self.root).settings, question, save, on_text, self._progress)

    # The methods from here on change nothing.

    def plan(
        self, *, destinations: Sequence[str] = (), now: datetime | None = None, at: str | None = None
    ) -> "ProjectPlan":
        """Return what a build and a publish would do, and why."""
        from wikic.plan import plan

        with self._call() as started:
            names = _names(destinations)
            return self._dry_run(lambda config, wiki: plan(config, wiki, names, started), now=now, at=at)

    def status(self, *, deep: bool = False) -> "Status":
        """Return whether the build and each destination are complete. A fault is part of the answer, not raised."""
        from wikic.status import status

        with self._call():
            return status(self.root, partial(self._dry_run, deep=deep), deep=deep)

    def doctor(self) -> "Diagnosis":
        """Return whether each model and destination can be used. A fault is part of the answer, not raised."""
        from wikic.doctor import diagnose

        with self._call():
            return diagnose(read_config(self.root))

    def explain(self, page: str, *, now: datetime | None = None) -> "Explanation":
        """Return why a page is rebuilt or private, and where it is live. `page` is a path or a note's name."""
        from wikic.explain import explain

        return self._dry_run(lambda config, wiki: explain(config, wiki, page), now=now)

    def search(self, query: str, *, limit: int = 10, by: "Method" = "both") -> "list[Hit]":
        """Return the public pages that match the query, the best first."""
        from compiler.search.search import Searcher

        def hits(_: Config, wiki: Wiki) -> "list[Hit]":
            with Searcher(wiki) as searcher:
                return searcher.search(query, limit, by)

        return self._dry_run(hits)

    def mcp_server(self) -> "WikiServer":
        """Return a server of the official MCP SDK for the public pages. Its `run` method serves over stdio."""
        with self._call(), needing_extra("mcp"):
            from wikic.agents.server import WikiServer

            return WikiServer(self.root, self._progress, Project(self.root, self._progress).status)

    def pages(self, *, now: datetime | None = None) -> list[PageEntry]:
        """Return the public pages, in the order of their paths."""
        return self._dry_run(lambda _, wiki: _page_entries(wiki), now=now)

    def check(self, *, now: datetime | None = None) -> "CheckReport":
        """Return the problems that a build would find, the orphans, and the notes that are kept private."""
        from wikic.check import check

        return self._dry_run(lambda _, wiki: check(wiki), now=now)

    def suggest(self, page: str | None = None, *, limit: int = 5) -> "Suggestions":
        """Return the missing links and the near-duplicates of one page, or of all."""
        from compiler.search.suggest import suggest
        from wikic.names import find_page

        def suggestions(config: Config, wiki: Wiki) -> "Suggestions":
            public = authored(wiki.sources, wiki.pages)
            path = find_page(page, public, config.settings, among=" among the public ones") if page else None
            return suggest(wiki, path, limit)

        return self._dry_run(suggestions)

    def log(self) -> "list[LoggedPublish]":
        """Return the publishes that changed something, the oldest first."""
        from wikic.log import publishes

        with self._call():
            return publishes(read_config(self.root))

    def page_log(self, page: str) -> "list[PageEvent]":
        """Return what each publish did to a page, the oldest first, following its moves."""
        from wikic.log import page_events

        with self._call():
            return page_events(read_config(self.root), page)

    def diff(self, first: str, second: str) -> "PublishDiff":
        """Return how two publishes differ. Each is given by its number or its id."""
        from wikic.log import diff

        with self._call():
            return diff(read_config(self.root), first, second)

    @contextmanager
    def _call(self) -> Iterator[float]:
        """Wait for this thread's turn, and yield the performance counter at its start."""
        with self._turn:
            if self._is_closed:
                raise WikicError(f"the project in {self.root} is closed; open it again")
            yield time.perf_counter()

    def _dry_run(
        self,
        use: Callable[[Config, Wiki], T],
        *,
        deep: bool = False,
        now: datetime | None = None,
        at: str | None = None,
    ) -> T:
        """Call `use` with the wiki as a build would leave it. With no `Effects`, the build can change nothing."""
        with self._call():
            config, options = read_config(self.root), _options(now, deep)
            with config.at(at, replace(options, refuse_unmarked=bool(config.destinations))) as settings:
                return run_build(settings, options, self._progress, partial(use, config))


@contextmanager
def open(directory: Folder = ".", *, progress: Progress | None = None) -> Iterator[Project]:
    """Yield the project in `directory`, and close it afterwards. It prints nothing, but tells `progress`."""
    project = Project(project_root(directory), progress)
    try:
        yield project
    finally:
        project.close()


def build(
    directory: Folder = ".",
    *,
    content: Folder | None = None,
    out: Folder | None = None,
    force: bool = False,
    force_steps: Iterable[str] = (),
    now: datetime | None = None,
    at: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Open the project in `directory`, and call `Project.update` once."""
    with open(directory, progress=progress) as project:
        return project.update(content=content, out=out, force=force, force_steps=force_steps, now=now, at=at)


def publish(
    directory: Folder = ".",
    *,
    destinations: Sequence[str] = (),
    dry_run: bool = False,
    force: bool = False,
    deep: bool = False,
    overwrite: bool | Iterable[str] = False,
    adopt: bool = False,
    allow_deletions: bool = False,
    allow_additions: bool = False,
    now: datetime | None = None,
    at: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Open the project in `directory`, and call `Project.publish` once."""
    with open(directory, progress=progress) as project:
        return project.publish(
            destinations=destinations,
            dry_run=dry_run,
            force=force,
            deep=deep,
            overwrite=overwrite,
            adopt=adopt,
            allow_deletions=allow_deletions,
            allow_additions=allow_additions,
            now=now,
            at=at,
        )


def _page_entries(wiki: Wiki) -> list[PageEntry]:
    metas = ((path, wiki.catalog.meta[path]) for path in sorted(wiki.pages.paths))
    return [PageEntry(path, meta.title, as_url(meta.address), meta.tags) for path, meta in metas]


def _options(now: datetime | None, deep: bool) -> Options:
    return Options(now=_in_utc(now), force_steps=frozenset([REHASH] if deep else []))


def _names(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _in_utc(now: datetime | None) -> datetime:
    if now is None:
        return datetime.now(UTC)
    return now if now.tzinfo else now.replace(tzinfo=UTC)
