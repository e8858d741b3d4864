"""Finds the files that git ignores and does not track, which are the files that a clone lacks.

The patterns are matched here and not by git, since they also count in a copy that has no `.git` folder, and inside
a content folder that git ignores as a whole.
"""

import os
import posixpath
import re
import unicodedata
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from compiler.engine.filesystem import expand_home
from compiler.engine.hashing import digest
from compiler.engine.store import Cache
from compiler.errors import SettingsError
from compiler.git import Checkout
from compiler.source.formats import Formats
from compiler.source.patterns import CachedReasons, Matcher, composed, entries_down_to, folders_above, longest_literal

KEY = "git"  # as in content.ignore_tools

_ANY_NOTE = "\0.md"  # only a pattern that matches every note matches this name
_IS_ALL_IGNORED = "\0"  # the key under which that answer is remembered


class _Pattern(NamedTuple):
    file: str  # for messages
    base: str  # the folder from which it is matched
    line: str
    glob: str
    literal: str  # a part of every path that it matches, in lower case

    @property
    def is_negated(self) -> bool:
        return self.line.startswith("!")

    def matches(self, entry: str, ignores_case: bool) -> bool:
        """Return whether the pattern matches this very file or folder. A folder's path ends in a slash."""
        if self.literal not in entry.lower() or (self.line.endswith("/") and not entry.endswith("/")):
            return False
        return bool(_compiled(self.glob, ignores_case)(entry.removeprefix(self.base).removesuffix("/")))


class _LocalSettings(NamedTuple):
    """What git is told on this machine only."""

    ignores_case: bool
    texts: dict[str, str]  # each list of patterns that a clone does not get, by its name
    files: tuple[Path, ...] = ()  # where those lists are


def read_gitignore(cache: Cache, checkout: Checkout, top: Path, formats: Formats) -> "GitIgnore":
    """Read the ignore rules for a checkout's folder. Without a repository, `.gitignore` files count from `top` down."""
    top = checkout.root or top
    inside = composed(checkout.folder.relative_to(top).as_posix())
    prefix = "" if inside == "." else f"{inside}/"
    local = _read_local_settings(checkout)
    # Every .gitignore that the saved reasons rest on is read again, and so is every place that had none.
    known = cache.load("scan", "gitignore-folders", list[str]) or []
    texts = {folder: _read_in(top, folder) for folder in (*folders_above(prefix + _ANY_NOTE), *known)}
    rules = GitIgnore(cache, checkout, top, prefix, local, texts)
    rules.look_inside_if_all_ignored(formats)
    return rules


class GitIgnore:
    """Git's ignore rules, for paths that start at the checkout's folder."""

    def __init__(
        self, cache: Cache, checkout: Checkout, top: Path, prefix: str, local: _LocalSettings, texts: dict[str, str]
    ) -> None:
        self._cache, self._checkout, self._top = cache, checkout, top
        self._prefix = prefix  # the checkout's folder, since patterns are matched against paths from the top
        self._ignores_case, self._shared, _ = local
        # The files of patterns that lie outside the checkout's folder, or would.
        self.outer_files = [*local.files, *(top / folder / ".gitignore" for folder in folders_above(prefix))]
        self._texts = texts  # of the .gitignore in each folder; more are read as the scan goes down
        self._parsed: dict[str, list[_Pattern]] = {}
        self._dropped: set[_Pattern] = set()
        self._reasons = CachedReasons(cache, "gitignore", self._fingerprint(), self._find_reason)
        self.tracked_anyway: set[str] = set()  # those of the paths asked about that match a pattern, but are tracked

    def look_inside_if_all_ignored(self, formats: Formats) -> None:
        """Drop the patterns that ignore the content folder as a whole, unless git tracks some note in it."""
        if self._reasons[_IS_ALL_IGNORED] and not any(map(formats.is_note, self._tracked)):
            self._reasons.save()
            self._dropped = self._patterns_for_everything()
            self._reasons = CachedReasons(self._cache, "gitignore-inside", self._fingerprint(), self._find_reason)

    def hides(self, path: str) -> str:
        """Return why git leaves out a file, or all of a folder whose path ends in a slash."""
        if (reason := self._reasons[path]) and path in self._tracked:
            if not self._reasons[_IS_ALL_IGNORED]:  # or else adding files by force is how the author picks them
                self.tracked_anyway.add(path)
            return ""
        return reason

    def would_ignore(self, path: str) -> bool:
        """Return whether a pattern matches the path, even if git tracks it."""
        return bool(self._reasons[path])

    def keeps_from_clones(self, file: Path) -> bool:
        """Return whether git ignores a file that may lie outside the checkout's folder, and does not track it."""
        if not file.is_relative_to(self._top) or not self._reasons[f"/{file.relative_to(self._top).as_posix()}"]:
            return False
        return not self._checkout.ask("ls-files", "--", f":(literal){file}")

    def save(self) -> None:
        """Keep the reasons that were worked out for the next build."""
        self._reasons.fingerprint = self._fingerprint()
        self._reasons.save()
        self._cache.store("scan", "gitignore-folders", list(self._texts))

    def _fingerprint(self) -> str:
        texts = sorted((folder, text) for folder, text in self._texts.items() if text)
        return digest(self._prefix, self._ignores_case, self._shared, texts)

    def _find_reason(self, path: str) -> str:
        if path == _IS_ALL_IGNORED:
            return "all" if self._patterns_for_everything() else ""
        # Git does not look into a folder that it ignores, so no pattern can take back a file in one.
        parent = "" if path.startswith("/") else folders_above(path)[-1]
        if parent and (reason := self._reasons[parent]):
            return reason
        from_top = path[1:] if path.startswith("/") else self._prefix + path
        for entry in [from_top] if parent else entries_down_to(from_top):
            if pattern := self._ignoring(entry):
                return f"git ignores it (`{pattern.line}` in {pattern.file})"
        return ""

    def _ignoring(self, entry: str) -> _Pattern | None:
        for pattern in reversed(self._patterns(folders_above(entry)[-1])):
            if pattern.matches(entry, self._ignores_case) and pattern not in self._dropped:
                return None if pattern.is_negated else pattern
        return None

    def _patterns_for_everything(self) -> set[_Pattern]:
        """Return the patterns that ignore the content folder as a whole, as is usual for one that is generated."""
        folders, any_note = folders_above(self._prefix + _ANY_NOTE)[1:], self._prefix + _ANY_NOTE
        patterns = self._patterns(self._prefix)
        if not any(map(self._ignoring, folders)):
            last = self._ignoring(any_note)
            later = patterns[patterns.index(last) :] if last else []
            # A `!` for anything but the likes of .gitkeep makes a list of what is wanted, and the rest is private.
            if not last or any(each.is_negated and not posixpath.basename(each.glob).startswith(".") for each in later):
                return set()
        entries = [*folders, any_note]
        return {
            pattern
            for pattern in patterns
            if any(entry.startswith(pattern.base) and pattern.matches(entry, self._ignores_case) for entry in entries)
        }

    def _patterns(self, folder: str) -> list[_Pattern]:
        """Return the patterns that hold in a folder, with the strongest last."""
        if folder not in self._parsed:
            if folder not in self._texts:
                self._texts[folder] = _read_in(self._top, folder)
            shared = (pattern for file, text in self._shared.items() for pattern in _parse(text, file, ""))
            outer = self._patterns(folders_above(folder)[-1]) if folder else list(shared)
            own = _parse(self._texts[folder], f"{folder}.gitignore", folder)
            self._parsed[folder] = outer + own if own else outer
        return self._parsed[folder]

    @cached_property
    def _tracked(self) -> set[str]:
        """Return the files that git tracks, and the folders that hold them."""
        listed = self._checkout.folder.is_dir() and self._checkout.ask("ls-files", "-z", "--recurse-submodules")
        files = composed(listed or "").split("\0")
        folders = {path[: path.rfind("/") + 1] for path in files}
        return {*files, *folders, *(above for folder in folders for above in folders_above(folder))}


def _read_local_settings(checkout: Checkout) -> _LocalSettings:
    if checkout.root is None or not checkout.folder.is_dir():
        return _LocalSettings(ignores_case=True, texts={})
    listed = checkout.ask("config", "-z", "--get-regexp", r"^core\.(ignorecase|excludesfile)$") or ""
    values = {key: value for key, _, value in (entry.partition("\n") for entry in listed.split("\0"))}
    usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    personal = checkout.root / expand_home(values.get("core.excludesfile", usual))
    local = checkout.root / ".git/info/exclude"
    if (checkout.root / ".git").is_file():  # a linked work tree or a submodule
        local = checkout.folder / (checkout.ask("rev-parse", "--git-path", "info/exclude") or local)
    ignores_case = values.get("core.ignorecase", "false").lower() in ("true", "yes", "on", "1", "")
    texts = {"core.excludesFile": _read(str(personal)), ".git/info/exclude": _read(str(local))}
    return _LocalSettings(ignores_case, texts, (personal, local))


def _read_in(top: Path, folder: str) -> str:
    if folder.isascii():
        return _read(f"{top}/{folder}.gitignore")
    spellings = {folder, unicodedata.normalize("NFD", folder)}  # the disk may store accents either way
    return max(_read(f"{top}/{each}.gitignore") for each in spellings)


def _read(file: str) -> str:
    if not os.access(file, os.F_OK) or os.path.isdir(file):
        return ""
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as opened:
            text = opened.read()
    except OSError as error:
        raise _not_understood(file, f"it cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise _not_understood(file, "it is in UTF-16, which git cannot read either")
    return composed(text)


def _not_understood(file: str, why: str) -> SettingsError:
    return SettingsError(
        f"{file}: cannot tell what git ignores, since {why}. Repair it, or list the private notes in `exclude`"
        f' and add ignore_tools = ["{KEY}"], both under [content] in wikic.toml'
    )


def _parse(text: str, file: str, base: str) -> list[_Pattern]:
    patterns = []
    for typed in text.split("\n"):
        line = re.sub(r"(\\.)| +$", r"\1", typed)
        glob = line.removeprefix("!").removesuffix("/")
        if glob and not line.startswith("#"):
            from_base = glob.lstrip("/") if "/" in glob else f"**/{glob}"
            patterns.append(_Pattern(file, base, line, from_base, longest_literal(glob)))
    return patterns


@lru_cache(maxsize=4096)
def _compiled(pattern: str, ignores_case: bool) -> Matcher:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | (glob.IGNORECASE if ignores_case else 0)
    return glob.compile(pattern, flags=flags).match
