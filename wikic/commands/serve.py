"""`wikic serve` builds the site, serves it, and builds it again at each save."""

import gc
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import click
import watchfiles

from compiler.build import check_request
from compiler.errors import SettingsError, describe
from compiler.problems import Problem
from compiler.settings import SETTINGS_FILE, Options, Settings
from compiler.site.context import identity_of
from compiler.source.preamble import PREAMBLE
from compiler.source.tools.sites import TOOLS
from wikic.api import Project
from wikic.commands import content_option, for_writing, out_option
from wikic.commands.build import summary_lines
from wikic.config import read_config
from wikic.console import say, show_problems
from wikic.serving.overlay import ALL_PROBLEMS
from wikic.serving.preview import Outcome, Preview, Whereabouts, problems_since
from wikic.serving.server import HOST, Server

_TICKS_BEFORE_TIDYING = 4  # by then the browser has the new page
_SECONDS_TO_FIRST_RETRY = 0.5
_MOST_SECONDS_TO_RETRY = 30

_VAULT_SETTINGS = ".obsidian"
_NAVIGATION_FILES = (".pages", ".nav.yml", "sidebars.js", "sidebars.ts", "sidebars.json", "versions.json")
_RULE_FILES = {".gitignore", PREAMBLE, *_NAVIGATION_FILES, *(name for tool in TOOLS for name in tool.files)}
_MILLISECONDS_OF_QUIET = 15  # that end a save, which an editor may make in several writes
_MILLISECONDS_BETWEEN_TICKS = 200


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
@content_option
@out_option
@click.option("--open", "opens", is_flag=True, help="Open the site in a browser.")
@click.option("--spend", is_flag=True, help="Ask the models at each save, as a build would.")
@click.pass_obj
def command(directory: Path, /, port: int, content: str | None, out: str | None, opens: bool, spend: bool) -> None:
    """Show the site on this machine, and update it at each save.

    Example: wikic serve --open
    """

    def announce(url: str) -> None:
        say(f"Serving at {url} until Ctrl+C", "green")
        if opens:
            click.launch(url)

    with suppress(KeyboardInterrupt):
        _Session(for_writing(directory), content=content, out=out, spend=spend).run(port, announce)


class _Session:
    """Keeps a preview up to date. The project's lock is held during a build only, so other commands can run."""

    def __init__(self, project: Project, *, content: str | None, out: str | None, spend: bool) -> None:
        self._project, self._content, self._out, self._spend = project, content, out, spend
        self._settings = self._read_settings()
        self._included: set[Path] = set()
        self._whereabouts, self._has_built = Whereabouts(), False
        self._preview = Preview(self._outcome([], []))
        self._retry_at, self._retry_delay = math.inf, _SECONDS_TO_FIRST_RETRY

    def run(self, port: int, announce: Callable[[str], object]) -> None:
        """Serve until interrupted, and call `announce` with the URL once the site is there."""
        check_request(self._settings, Options())
        with Server(port, self._preview) as server:
            self._rebuild()  # before any thread starts, so that workers can be forked
            saves = _ticks(lambda: self._settings, lambda: self._included)
            next(saves)  # the watch has begun
            self._rebuild()  # for what was saved before it did
            threading.Thread(target=server.serve_forever, daemon=True).start()
            announce(f"http://{HOST}:{server.server_address[1]}{self._preview.outcome.base_path}")
            quiet_ticks = 0
            for was_saved in saves:
                quiet_ticks += 1
                if was_saved or time.monotonic() > self._retry_at:
                    self._rebuild()
                    quiet_ticks = 0
                elif quiet_ticks == _TICKS_BEFORE_TIDYING:
                    gc.collect()  # a build's tables refer to each other

    def _rebuild(self) -> None:
        self._retry_at = math.inf
        try:
            self._settings = self._read_settings()
            report, _ = self._project.preview(
                content=self._content,
                out=self._out,
                call_models=self._spend,
                on_included=self._watch,
                on_pages=self._follow,
            )
        except Exception as error:  # whatever went wrong, the next save may fix it
            self._fail(error)
            return
        self._retry_delay = _SECONDS_TO_FIRST_RETRY
        before = self._preview.outcome
        latest = problems_since(before.problems, report.problems)
        old = problems_since(before.new_problems, before.problems)
        new = list(dict.fromkeys([*latest, *problems_since(old, report.problems)])) if self._has_built else []
        outcome = self._outcome(report.problems, new)
        if not self._has_built or report.written or report.deleted or outcome != before:
            self._preview.show(outcome)
            show_problems(latest, ALL_PROBLEMS)
            say(summary_lines(report)[0])
        self._has_built = True

    def _watch(self, included: set[Path]) -> None:
        self._included = included

    def _follow(self, addresses: dict[str, str], private_because: Callable[[str], str]) -> None:
        self._whereabouts = self._whereabouts.after(addresses, private_because)

    def _fail(self, error: Exception) -> None:
        reason = describe(error)
        if reason != self._preview.outcome.failure:
            say(f"error: {reason}", "red")
            self._preview.fail(reason)
        if not isinstance(error, SettingsError):  # it may pass with no save, as when another run holds the lock
            self._retry_at = time.monotonic() + self._retry_delay
            self._retry_delay = min(2 * self._retry_delay, _MOST_SECONDS_TO_RETRY)

    def _read_settings(self) -> Settings:
        return read_config(self._project.root, content=self._content, out=self._out).settings

    def _outcome(self, problems: list[Problem], new: list[Problem]) -> Outcome:
        base_path = identity_of(self._settings.site).base_path
        return Outcome(self._settings.output_folder, base_path, problems, new, self._whereabouts)


def _ticks(current_settings: Callable[[], Settings], current_included: Callable[[], set[Path]]) -> Iterator[bool]:
    """Yield True when a source may have changed, and False several times a second otherwise, without end.

    Folders are watched one by one, so that the output and the likes of .venv cost nothing. The list is made anew
    when a folder comes or goes, and the first tick after that is true, for what was saved in the gap.
    """
    while True:
        settings = current_settings()
        with suppress(FileNotFoundError):  # a folder went between being listed and being watched
            yield from _ticks_until_folders_change(settings, current_settings, current_included)


def _ticks_until_folders_change(
    settings: Settings, current_settings: Callable[[], Settings], current_included: Callable[[], set[Path]]
) -> Iterator[bool]:
    trees = {settings.content_folder, settings.templates_folder, settings.root / (settings.site.static or "static")}
    products = {str(path) for path in settings.never_sources - trees - {settings.root / SETTINGS_FILE}}
    sources = {folder for tree in trees for folder in _folders(tree, products)}
    files = [settings.root / name for name in (SETTINGS_FILE, *settings.models.steps.modules)]
    # Other tools keep their settings in the notes' folder, or in one above it.
    above = {str(folder) for folder in settings.content_folder.parents if folder.is_relative_to(settings.root)}
    folders = sources | above | {str(path.parent) for path in (*files, *trees) if path.parent.is_dir()}
    # An included file may lie anywhere in the repository, and it or its folder may not be there yet.
    included = current_included() | {settings.root / name for name in _named_files(settings)}
    ways = {str(each) for file in included for each in (file, *file.parents)}
    folders |= {str(next(filter(os.path.isdir, file.parents))) for file in included}

    def matters(_: watchfiles.Change, path: str) -> bool:
        folder, name = os.path.split(path)
        if path in ways or (name in _RULE_FILES and (folder in sources or folder in above or folder in ways)):
            return True
        if path in products or _is_hidden(name) or (folder.endswith(_VAULT_SETTINGS) and name.startswith("workspace")):
            return False
        return folder in sources or Path(path) in trees or name == SETTINGS_FILE or name.endswith(".py")

    batches = watchfiles.watch(
        *folders,
        watch_filter=matters,
        recursive=False,
        step=_MILLISECONDS_OF_QUIET,
        rust_timeout=_MILLISECONDS_BETWEEN_TICKS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for number, changes in enumerate(batches):
        yield bool(changes) or number == 0
        came_or_went = [path for change, path in changes if change != watchfiles.Change.modified]
        if any(path in folders or os.path.isdir(path) for path in came_or_went):
            return
        if _watch_settings(current_settings()) != _watch_settings(settings) or current_included() != included:
            return


def _watch_settings(settings: Settings) -> object:
    """Return what decides which folders are watched. Whole settings hold functions, and so are never equal."""
    modules = settings.models.steps.modules
    return settings.content_folder, settings.never_sources, modules, settings.site.static, _named_files(settings)


def _named_files(settings: Settings) -> list[str]:
    site = settings.site
    return [name.lstrip("/") for name in (site.logo, site.icon, site.image, site.card_font) if name]


def _is_hidden(name: str) -> bool:
    return name == "node_modules" or (name.startswith(".") and name != _VAULT_SETTINGS)


def _folders(top: Path, products: set[str]) -> Iterator[str]:
    for folder, inner, _ in os.walk(top):
        skipped = folder.endswith(_VAULT_SETTINGS)
        inner[:] = [
            name for name in inner if not (skipped or _is_hidden(name) or os.path.join(folder, name) in products)
        ]
        yield folder
