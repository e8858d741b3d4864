"""Matches paths against the patterns of wikic.toml and of other tools, and remembers the results."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from compiler.engine.store import Cache
from compiler.errors import SettingsError


class NotUnderstood(Exception):
    """A settings file cannot be read, or leaves to code what it hides. The message says which."""


Matcher = Callable[[str], object]


def composed(text: str) -> str:
    """Return the text in the form of Unicode that the scan gives to paths."""
    return unicodedata.normalize("NFC", text)


def folders_above(path: str) -> list[str]:
    """Return each folder that holds the path, from the top one (""), with a slash at the end of the others."""
    return ["", *(path[: index + 1] for index, character in enumerate(path[:-1]) if character == "/")]


def entries_down_to(path: str) -> list[str]:
    """Return each folder that holds the path, with a slash at its end, and then the path."""
    return [*folders_above(path)[1:], path]


def with_folders(path: str) -> list[str]:
    """Return each folder that holds the path, without a slash, and then the path."""
    return [*(folder[:-1] for folder in folders_above(path)[1:]), path]


@lru_cache(maxsize=256)
def gitignore_lines(lines: tuple[str, ...]) -> Matcher:
    """Match as the lines of a `.gitignore` file do."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(map(composed, lines)).match_file
    except (ValueError, re.error) as error:
        raise NotUnderstood(str(error)) from None


@lru_cache(maxsize=256)
def node_globs(patterns: tuple[str, ...]) -> Matcher:
    """Match as Node's glob libraries do: from the top, with `**`, braces and groups such as `!(a|b)`."""
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.DOTGLOB | glob.FORCEUNIX
    cleaned = [composed(pattern).removeprefix("./").strip("/") for pattern in patterns]
    # There, `!(a)**` is any name that does not start with `a`, and a pattern also matches its own text.
    translated = [re.sub(r"!\(([^()]*)\)\*+", r"!(@(\1)*)", pattern) for pattern in cleaned]
    return glob.compile([*translated, *map(glob.escape, cleaned)], flags=flags, limit=0).match


def is_ignored_by(patterns: tuple[str, ...], path: str) -> bool:
    """Return whether a list of Node's globs matches a file, or names a folder that holds it."""
    naming = tuple(pattern for pattern in patterns if "!(" not in pattern)  # `!(*.md)` matches every folder
    return bool(node_globs(patterns)(path)) or any(map(node_globs(naming), with_folders(path)[:-1]))


@lru_cache(maxsize=256)
def hugo_glob(pattern: str) -> Matcher:
    """Match as Hugo does: in any letter case, and with a `**` that crosses folders wherever it stands."""
    from bracex import expand

    wildcards = {"**": ".*", "*": "[^/]*", "?": "[^/]"}

    def translate(part: re.Match[str]) -> str:
        if part[0].startswith("[") and len(part[0]) > 1:
            return part[0].replace("[!", "[^", 1)
        return wildcards.get(part[0]) or re.escape(part[0][-1])

    choices = [re.sub(r"\*\*|\[[^\[\]]+\]|\\?.", translate, each) for each in expand(composed(pattern), True, 0)]
    return regex("(?is)" + "|".join(choices)).fullmatch


def regex(pattern: str) -> re.Pattern[str]:
    """Compile a regular expression from a tool's settings, or raise `NotUnderstood`."""
    try:
        if "[:" in pattern:  # Go reads [[:alpha:]] as a class, and Python as something else
            raise re.error("it has a named class of characters")
        return re.compile(composed(pattern))
    except re.error as error:
        raise NotUnderstood(f"the pattern `{pattern}` cannot be read: {error}") from None


class Patterns:
    """Holds patterns as in `.gitignore`. Letter case is ignored, as git does on most laptops."""

    def __init__(self, key: str, patterns: Sequence[str]) -> None:
        self._key, self._patterns = key, patterns

    def matches(self, path: str) -> bool:
        """Return whether the patterns cover a file, or a folder whose path ends in a slash."""
        return bool(self._patterns) and self._matches(path.lower())

    @cached_property
    def _matches(self) -> Callable[[str], bool]:
        from pathspec import GitIgnoreSpec

        lines = [composed(pattern).lower() for pattern in self._patterns]
        if windows_path := next((line for line in lines if re.search(r"\\(\w|$)", line)), None):
            raise SettingsError(f"wikic.toml: content.{self._key}: write `{windows_path}` with / between folders")
        try:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of `re`, about a `[[`
                spec = GitIgnoreSpec.from_lines(line[1:] if line.startswith("./") else line for line in lines)
        except (ValueError, re.error) as error:
            raise SettingsError(f"wikic.toml: content.{self._key}: {error}") from None
        return spec.match_file


def longest_literal(glob: str) -> str:
    """Return the longest text that is part of every path which the pattern matches, in lower case."""
    return max(re.split(r"\[.*\]|[*?/\\]", glob), key=len).lower()


def literal_pattern(path: str) -> str:
    """Return a pattern in which each character of the path stands for itself."""
    return re.sub(r"[\[\]*?\\]|^[!# ]| $", r"\\\g<0>", path)


class CachedReasons(dict[str, str]):
    """Holds the reason for which each path is hidden, or nothing for one that is not.

    Importing a pattern library and matching every path would take half as long as an unchanged build.
    `fingerprint` covers all that `find_reason` reads. Saved reasons are used only while it stays the same.
    """

    def __init__(self, cache: Cache, name: str, fingerprint: str, find_reason: Callable[[str], str]) -> None:
        self._cache, self._name, self._find_reason = cache, name, find_reason
        self.fingerprint = fingerprint
        saved = cache.load("scan", name, tuple[str, dict[str, str]])
        super().__init__(saved[1] if saved and saved[0] == fingerprint else {})
        self._known = len(self)

    def save(self) -> None:
        """Store the reasons in the cache, if any is new."""
        if len(self) > self._known:
            self._cache.store("scan", self._name, (self.fingerprint, dict(self)))
            self._known = len(self)

    def __missing__(self, path: str) -> str:
        self[path] = self._find_reason(path)
        return self[path]
