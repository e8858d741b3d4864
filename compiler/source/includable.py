"""Decides which files a note may include, and tracks them. They may lie outside the content folder.

A file qualifies if it is in the repository, and is not hidden, git-ignored, excluded or marked as private. A symbolic
link qualifies only if its target does too.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from compiler.engine.filesystem import real_path, relative_path
from compiler.engine.hashing import UNSTAMPED, digest_file, stamp_to_keep
from compiler.engine.runner import Engine
from compiler.errors import SourceChanged
from compiler.git import Checkout
from compiler.settings import REHASH, Settings
from compiler.source.copies import is_conflict_copy
from compiler.source.files import MAX_NOTE_BYTES
from compiler.source.formats import MARKDOWN, note_text
from compiler.source.stage import Sources
from compiler.source.switches import gather_evidence, read_switches

MISSING = "there is no such file"
_OUTSIDE = "it is outside the repository"
_PRIVATE = "it is private"
_NEVER_SHOWN = (".base", ".canvas", ".excalidraw", ".excalidraw.md")


class Refused(Exception):
    """A file may not be included. The message says why, as a clause."""


def is_markdown(path: str) -> bool:
    """Tell whether a file is Markdown by its name."""
    return path.lower().endswith((*MARKDOWN.suffixes, ".mdx"))


class IncludableFiles:
    """The files that notes have asked for, by their paths from the content folder.

    `partials_folder` is that of the dialect's `IncludeSyntax`.
    """

    def __init__(
        self, engine: Engine, settings: Settings, sources: Sources, partials_folder: Callable[[str], str | None]
    ) -> None:
        self._settings, self._sources, self._partials_folder = settings, sources, partials_folder
        self._content, self._began = settings.content_folder, time.time_ns()
        self._top = sources.checkout.root or (
            settings.root if self._content.is_relative_to(settings.root) else self._content
        )
        self._own = settings.never_sources
        self._needs_mark = engine.input("includes need a mark", settings.content.publish == "marked")
        # By path, why it is refused, or else its stamp. An outdated entry goes, and comes back if it is still wanted.
        self._table = engine.database.table("included", tuple[str, str])
        is_forced = engine.forces(REHASH)
        outdated = [path for path in self._table.keys() if is_forced or self._table[path] != self._examine(path)]
        self._table.put_all(dict.fromkeys(outdated))
        self._known = set(self._table.keys())

    def locations(self) -> set[Path]:
        """Return each place in the repository where a file was looked for, or that a link there leads to."""
        found = [self._location(path) for path in self._known if self.refusal(path) != _OUTSIDE]
        return {*found, *(Path(os.path.realpath(each)) for each in found if os.path.islink(each))}

    def refusal(self, path: str) -> str:
        """Return why the file at a path may not be included whatever it holds, or nothing."""
        if path not in self._known:
            self._known.add(path)
            self._table.put(path, self._examine(path))
        return self._table[path][0]

    def text(self, path: str) -> str:
        """Return a file's whole text, or raise `Refused`."""
        if reason := self.refusal(path):
            raise Refused(reason)
        built = self._settings.as_built(self._location(path))
        text = _read(built)
        for name in {path, relative_path(self._real(built), self._settings.as_built(self._content))}:
            if is_markdown(name) and self._is_private_note(name, text):
                raise Refused(_PRIVATE)
        return text

    def peek(self, path: str) -> str:
        """Return the text of any file in the repository that can be read. This serves comparisons in memory."""
        with suppress(Refused):
            return "" if self.refusal(path) in (MISSING, _OUTSIDE) else _read(self._location(path))
        return ""

    def text_today(self, path: str) -> str | None:
        """Return the text in the work tree, if an older revision is being built and the file is still there."""
        location = self._location(path)
        return _read(location) if self._settings.revision and location.is_file() else None

    def _location(self, path: str) -> Path:
        return Path(os.path.normpath(self._content / path))

    def _real(self, built: Path) -> Path:
        return real_path(built, self._settings.as_built(self._top))

    def _examine(self, path: str) -> tuple[str, str]:
        location = self._location(path)
        if not location.is_relative_to(self._top):
            return _OUTSIDE, ""  # before it is looked at, since on Windows a path can name another machine
        try:
            built = self._laid_out(location)
            target = self._in_work_tree(self._real(built))
            if not target.is_relative_to(self._top):
                return _OUTSIDE, ""
            if not (self._laid_out(target) if target != location else built).is_file():
                return MISSING, ""
            # On Windows an edit can keep a file's stamp, and one that makes text private must never be missed.
            stamp = digest_file(str(built)) if sys.platform == "win32" else stamp_to_keep(built.stat(), self._began)
        except (OSError, RuntimeError, ValueError):  # a loop of links, or a name that no file can have
            return MISSING, ""
        is_other_name = str(target) != str(location)  # Windows paths that differ in letter case are equal
        reason = self._rule_against(location) or (self._rule_against(target) if is_other_name else "")
        return reason, "" if reason else os.urandom(8).hex() if stamp == UNSTAMPED else f"{stamp} {target.name}"

    def _laid_out(self, location: Path) -> Path:
        """Return where a file is read from. With `--at`, check it out first."""
        revision, built = self._settings.revision, self._settings.as_built(location)
        if revision and built != location and not os.path.lexists(built):
            name, index = relative_path(location, revision.repository), {"GIT_INDEX_FILE": f"{revision.tree}.index"}
            Checkout(revision.repository).ask(
                "checkout-index", f"--prefix={revision.tree}/", "--", name, environment=index
            )
        return built

    def _in_work_tree(self, built: Path) -> Path:
        revision = self._settings.revision
        if revision and built.is_relative_to(revision.tree):
            return revision.repository / built.relative_to(revision.tree)
        return built

    def _rule_against(self, location: Path) -> str:
        rules, path = self._sources.rules, relative_path(location, self._content)
        is_content, from_top = not path.startswith("../"), relative_path(location, self._top)
        partials = self._partials_folder(path)
        names = path.removeprefix(partials or "").split("/")
        if any(name.startswith(".") and name != ".." for name in names) or ".git" in location.parts:
            return "it is hidden, by a dot at the start of its name or a folder's"
        if rules.excludes(path if is_content else from_top) or "_drafts" in from_top.lower().split("/"):
            return "it is excluded"
        if not self._own.isdisjoint((location, *location.parents[: from_top.count("/")])):
            return "it is one of wikic's own files"
        # The private parts of a converted note are cut only from what its format makes of it.
        is_converted = is_content and self._sources.formats.is_note(path) and not is_markdown(path)
        if is_converted or path.lower().endswith(_NEVER_SHOWN) or any(map(is_conflict_copy, names)):
            return "wikic never publishes a file of that kind as it is"
        if is_content and rules.includes(path):
            return ""
        if rules.git and (rules.git.hides(path) if is_content else rules.git.keeps_from_clones(location)):
            return "git ignores it"
        if is_content and partials is None and self._sources.files.scan.excludes(path):
            return "it is excluded"
        return ""

    def _is_private_note(self, path: str, text: str) -> bool:
        if (visibility := self._sources.visibility.get(path)) and not visibility.by_place:
            return bool(visibility.private_because)
        switches = read_switches(self._sources.dialect.heeds_private_tags(), gather_evidence(text))
        is_unmarked = self._needs_mark.get() and not switches.marked
        return bool(switches.private_because or switches.scheduled or is_unmarked or visibility)


def _read(location: Path) -> str:
    try:
        if location.stat().st_size > MAX_NOTE_BYTES:
            raise Refused(f"it is larger than {MAX_NOTE_BYTES // 1_000_000} MB")
        return note_text(MARKDOWN, location.read_bytes()).replace("\0", "\ufffd")
    except FileNotFoundError:
        raise SourceChanged(f"{location.name} went away during the build; run the command again") from None
    except OSError as error:
        raise Refused(f"it cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise Refused("it is not text in UTF-8") from None
