"""Keeps a preview up to date. The project's lock is held during an update only, so other commands can run."""

import gc
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from compiler.build import build, check_request
from compiler.edits import take_edits
from compiler.effects import Effects
from compiler.engine.disk import lock_holder
from compiler.errors import SettingsError, describe
from compiler.pipeline import Wiki
from compiler.problems import Problem
from compiler.settings import Options, Settings
from compiler.site.context import identity_of
from compiler.source.scan import OWN_FOLDER
from wikic.config import read_config
from wikic.console import ConsoleProgress, say, show_problems
from wikic.report import Report, report_on
from wikic.serving.overlay import ALL_PROBLEMS
from wikic.serving.preview import Outcome, Preview, Whereabouts, problems_since
from wikic.serving.server import HOST, Server
from wikic.serving.watching import places_of, watch
from wikic.stamps import FileStamps, expiry, settings_around

_TICKS_BEFORE_TIDYING = 4  # by then the browser has the new page
_SECONDS_TO_FIRST_RETRY = 0.5
_MOST_SECONDS_TO_RETRY = 30
_SECONDS_TO_FETCH = 0.05  # in which the server's threads need not wait for this one
_SECONDS_TO_SETTLE = 2  # so that the lock is not taken between two commands of a script
_NEVER_SHOWN = (".md", ".txt", ".xml")  # no open page changes with such a file of the site


class Session:
    """One run of `wikic serve`. `on_report` is called after each update that changed something."""

    def __init__(
        self, root: Path, on_report: Callable[[Report], object], *, content: str | None, out: str | None, spend: bool
    ) -> None:
        self._root, self._on_report, self._content, self._out = root, on_report, content, out
        self._effects = Effects(calls_models=spend)
        self._settings = self._read_settings()
        self._included: set[Path] = set()
        self._whereabouts, self._has_built = Whereabouts(), False
        self._preview = Preview(self._outcome([], []))
        self._retry_at, self._retry_delay = math.inf, _SECONDS_TO_FIRST_RETRY
        self._wiki: Wiki | None = None  # the last build's, for as long as it can take edits
        self._expires = 0.0
        self._unshown: list[str] = []  # files that an edit wrote, and that the build after it will find right
        self._is_tidy = self._is_reported = True
        # Other commands change these, so a change starts no build until they are done.
        self._other_settings = self._output = FileStamps([])
        self._unsettled_at = 0.0

    def run(self, port: int, announce: Callable[[str], object]) -> None:
        """Serve until interrupted, and call `announce` with the URL once the site is there."""
        check_request(self._settings, Options())
        with Server(port, self._preview) as server:
            self._build()  # before any thread starts, so that workers can be forked
            saves = watch(lambda: places_of(self._settings, self._included))
            next(saves)  # the watch has begun
            self._build()  # for what was saved before it did
            self._tidy()
            threading.Thread(target=server.serve_forever, daemon=True).start()
            announce(f"http://{HOST}:{server.server_address[1]}{self._preview.outcome.base_path}")
            quiet_ticks = 0
            for files in saves:
                quiet_ticks = 0 if files else quiet_ticks + 1
                if not self._take_edits(files) if files else self._is_build_due():
                    self._build()
                    quiet_ticks = 0
                elif quiet_ticks >= _TICKS_BEFORE_TIDYING and not self._is_tidy:
                    self._tidy()

    def _take_edits(self, files: set[str]) -> bool:
        """Update the wiki that is in memory, and return whether that has spared a build."""
        wiki, self._wiki, started = self._wiki, None, time.perf_counter()
        if wiki is None or self._is_changed_by_others():
            return False

        shown = 0  # of the files that were written

        def show_pages() -> bool:
            nonlocal shown
            if wiki.output.written:
                self._preview.show(self._preview.outcome)
                self._is_reported = False
                time.sleep(_SECONDS_TO_FETCH)
            shown = len(wiki.output.written)
            return time.time() < self._expires

        conclude = partial(report_on, plans=(), started=started)
        with suppress(Exception):  # the build will tell of it, if it lasts
            if report := take_edits(wiki, files, conclude, self._effects, show_pages):
                self._note_output()
                self._show(report, wiki.output.written[shown:])
                self._wiki = wiki
                return True
        self._unshown += wiki.output.written[shown:]
        return False

    def _is_changed_by_others(self) -> bool:
        return self._other_settings.have_changed() or self._output.have_changed()

    def _is_build_due(self) -> bool:
        now = time.monotonic()
        if not self._is_changed_by_others() or lock_holder(self._settings.cache_folder):
            self._unsettled_at = now
        return now > min(self._retry_at, self._unsettled_at + _SECONDS_TO_SETTLE)

    def _build(self) -> None:
        self._wiki, self._retry_at, self._is_tidy = None, math.inf, False
        started, began_ns = time.perf_counter(), time.time_ns()
        self._other_settings = FileStamps(self._other_settings.files)

        def conclude(wiki: Wiki) -> tuple[Wiki, Report]:
            self._included = wiki.pages.includes.files.locations() if wiki.pages.includes else set()
            self._whereabouts = self._whereabouts.after(wiki.catalog.addresses(), wiki.sources.private_because)
            return wiki, report_on(wiki, (), started)

        try:
            self._settings = self._read_settings()
            wiki, report = build(self._settings, Options(), ConsoleProgress(), conclude, self._effects)
        except Exception as error:  # whatever went wrong, the next save may fix it
            self._fail(error)
        else:
            if (read := FileStamps(settings_around(wiki.sources), began_ns)).files != self._other_settings.files:
                self._other_settings = read
            self._wiki, self._expires, self._retry_delay = wiki, expiry(began_ns), _SECONDS_TO_FIRST_RETRY
            self._show(report, [*self._unshown, *wiki.output.written, *wiki.output.deleted])
            self._unshown = []
        self._note_output()

    def _note_output(self) -> None:
        """Remember the stamp of the folder through which every build passes the files that it replaces."""
        self._output, self._unsettled_at = FileStamps([self._settings.output_folder / OWN_FOLDER]), time.monotonic()

    def _tidy(self) -> None:
        """Do now what would delay the next save."""
        gc.collect()  # a former build's tables refer to each other
        for module in ("compiler.markdown.compile", "compiler.site.rendering"):  # an unchanged build needs neither
            import_module(module)
        if self._wiki:
            self._wiki.output.stamps.saved  # noqa: B018 (reading it loads them)
        self._is_tidy = True

    def _show(self, report: Report, changed_files: list[str]) -> None:
        before = self._preview.outcome
        latest = problems_since(before.problems, report.problems)
        old = problems_since(before.new_problems, before.problems)
        new = list(dict.fromkeys([*latest, *problems_since(old, report.problems)])) if self._has_built else []
        outcome = self._outcome(report.problems, new)
        is_new = not self._has_built or outcome != before
        if is_new or report.deleted or not all(file.endswith(_NEVER_SHOWN) for file in changed_files):
            self._preview.show(outcome if is_new else before)
        if is_new or changed_files or not self._is_reported:
            show_problems(latest, ALL_PROBLEMS)
            self._on_report(report)
        self._has_built = self._is_reported = True

    def _fail(self, error: Exception) -> None:
        reason = describe(error)
        if reason != self._preview.outcome.failure:
            say(f"error: {reason}", "red")
            self._preview.fail(reason)
        if not isinstance(error, SettingsError):  # it may pass with no save, as when another run holds the lock
            self._retry_at = time.monotonic() + self._retry_delay
            self._retry_delay = min(2 * self._retry_delay, _MOST_SECONDS_TO_RETRY)

    def _read_settings(self) -> Settings:
        return read_config(self._root, content=self._content, out=self._out).settings

    def _outcome(self, problems: list[Problem], new: list[Problem]) -> Outcome:
        base_path = identity_of(self._settings.site).base_path
        return Outcome(self._settings.output_folder, base_path, problems, new, self._whereabouts)
