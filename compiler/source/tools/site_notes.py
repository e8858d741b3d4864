"""Applies other tools' rules to the notes, and answers what those rules ask about front matter, files and the time."""

import posixpath
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from compiler.engine.database import EVERYTHING, IndexSpec, Table
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.source.files import NOT_NOTES, Files
from compiler.source.patterns import NotUnderstood, folders_above
from compiler.source.switches import Switches
from compiler.source.tools.sites import Site, not_understood
from compiler.source.tools.tool import ToolFrontMatter, parse_tool_front_matter

_INDEX_FILE = r"(?i)(?:.*/)?_?index(\.[\w-]+)?\.(md|markdown|mdown|html?|adoc|asciidoc|ad|pdc|pandoc|org|rst)"


def _by_folder(path: str, front_matter: ToolFrontMatter) -> dict[str, ToolFrontMatter]:
    return {path[: path.rfind("/") + 1]: front_matter} if re.fullmatch(_INDEX_FILE, path) else {}


_INDEXES: IndexSpec[ToolFrontMatter, ToolFrontMatter] = IndexSpec("indexes", ToolFrontMatter, _by_folder)
TOOL_HEADER = Step("tool-header", ToolFrontMatter, _INDEXES)


class Clock:
    """Tells whether a moment has come, without deciding on every dated post again in each build.

    The asking step depends on the month, so only a moment within that month needs the exact time.
    """

    def __init__(self, now: datetime, engine: Engine) -> None:
        self._now, self._report_untracked_read = now, engine.report_untracked_read
        month = now.astimezone(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        self._month = engine.input("month", month)

    def is_future(self, moment: datetime) -> bool:
        """Return whether a moment has yet to come."""
        month = self._month.get()
        if month <= moment <= month + timedelta(days=31):
            self._report_untracked_read()
        return moment > self._now

    def now(self) -> datetime:
        """Return the time of the build. The asking step then runs again in the next build."""
        self._report_untracked_read()
        return self._now


class SiteNotes(Struct, frozen=True):
    """Applies one site's rules to the notes, and is the `Notes` that those rules ask.

    Each lookup is in a table, so the asking step depends on it.
    """

    site: Site
    files: Files
    tool_front_matter: Table[ToolFrontMatter] | None
    switches: Table[Switches]
    clock: Clock
    publishes_all: bool
    dialect: str | None  # as wikic.toml names it

    def hides_by_place(self, path: str) -> str:
        """Return why the tool leaves out a note because of where it lies, or nothing."""
        own = self.site.own_path(path)
        return "" if own is None else self.site.explained(self.site.rules.hides_by_place(own, self))

    def hides_by_front_matter(self, path: str) -> str:
        """Return why the tool leaves out a note because of front matter, or nothing."""
        own = self.site.own_path(path)
        try:
            return "" if own is None else self.site.explained(self.site.rules.hides_by_front_matter(own, self))
        except NotUnderstood as error:
            raise not_understood(self.site.tool, self.site.label, error) from None

    def exists(self, path: str) -> bool:
        """Return whether the tool's path names a file that is not excluded."""
        file = self.files.table.get(self.site.content_path(path))
        return file is not None and file.kind != "excluded"

    def is_marked(self, path: str) -> bool:
        """Return whether the note at the tool's path is marked for publishing."""
        return self.switches[self.site.content_path(path)].marked

    def front_matter(self, path: str) -> ToolFrontMatter:
        """Return the front matter that the rules need of the note at the tool's path."""
        return (
            ToolFrontMatter()
            if self.tool_front_matter is None
            else self.tool_front_matter[self.site.content_path(path)]
        )

    def index_files(self, folder: str) -> dict[str, ToolFrontMatter]:
        """Return the front matter of each index file in a folder, by its name in lower case."""
        found = (
            {}
            if self.tool_front_matter is None
            else self.tool_front_matter.index(_INDEXES)[self.site.content_path(folder)]
        )
        return {posixpath.basename(path).lower(): front_matter for path, front_matter in found.items()}

    def is_future(self, moment: datetime) -> bool:
        """Return whether a moment has yet to come."""
        return self.clock.is_future(moment)


def read_tool_front_matter(engine: Engine, files: Files, sites: list[Site]) -> Table[ToolFrontMatter] | None:
    """Run the step that reads the front matter which these sites' rules need, if they need any."""
    keys = frozenset[str]().union(*(site.rules.front_matter_keys() for site in sites))
    if not keys:
        return None
    # An index file speaks for the notes below it even if it is no source itself. No table holds the text of those.
    others = set(_other_index_files(files, sites)) if "cascade" in keys else set()

    wanted = engine.input("tool header keys", keys, fingerprint=sorted(keys))

    def front_matter(path: str) -> ToolFrontMatter:
        if path not in others:
            return parse_tool_front_matter(files.text(path), wanted.get())
        if (file := files.table.get(path)) and file.kind == "faulty":
            return ToolFrontMatter(is_unreadable=True)
        return parse_tool_front_matter(files.peek(path), wanted.get())

    subjects = sorted([*files.notes(), *others])
    table = engine.derive(TOOL_HEADER, subjects, front_matter, redo=others)
    table.index(_INDEXES)  # brings them up to date before a step asks
    return table


def _other_index_files(files: Files, sites: list[Site]) -> Iterator[str]:
    """Yield the index files that are excluded, unreadable, not in Markdown, or above the content folder."""
    for path in files.table.index(NOT_NOTES)[EVERYTHING]:
        if re.fullmatch(_INDEX_FILE, path):
            yield path
    for site in sites:
        for folder in folders_above(site.outer) if site.outer else ():
            for file in (site.source / folder).glob("*index.*"):
                if re.fullmatch(_INDEX_FILE, file.name):
                    yield site.content_path(folder + file.name)
