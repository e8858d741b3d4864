"""Finds the patterns in `content.exclude` that match nothing. A mistyped one publishes what it was meant to hide."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import msgspec

from compiler.engine.filesystem import expand_home
from compiler.engine.hashing import digest
from compiler.engine.store import Cache
from compiler.errors import SettingsError
from compiler.problems import Problem
from compiler.settings import SETTINGS_FILE, Settings
from compiler.source.path_rules import PathRules
from compiler.source.patterns import Patterns, composed, folders_above, literal_pattern, longest_literal
from compiler.source.scan import Scan


def find_idle_exclusions(cache: Cache, settings: Settings, scan: Scan, rules: PathRules) -> list[str]:
    """Return the patterns that match nothing. Refuse one that plainly means something that exists."""
    patterns = settings.content.exclude
    if not patterns or settings.revision:  # an old revision may lack what today's patterns name
        return []
    inputs = digest(patterns, scan.formats.suffixes, list(scan.stamps))
    saved = cache.load("scan", "idle-patterns", tuple[str, list[str]])
    if saved is None or saved[0] != inputs:
        paths = _Paths(scan, rules.excludes)
        for pattern in patterns:
            _refuse_misspelling(pattern, paths, settings.content_folder)
        saved = inputs, list(filter(paths.is_idle, patterns))
        cache.store("scan", "idle-patterns", saved)
    return [pattern for pattern in saved[1] if not _is_expected_to_be_idle(pattern, settings, rules)]


def idle_warning(pattern: str) -> Problem:
    """Return the warning about a pattern that matches nothing."""
    message = f"content.exclude: `{pattern}` matches no file. Check its spelling; paths start at the content folder."
    return Problem("idle-pattern", message, path=".")


def _is_expected_to_be_idle(pattern: str, settings: Settings, rules: PathRules) -> bool:
    """Return whether a pattern names what is never scanned, an empty folder, or what git keeps out of a clone."""
    path = composed(pattern).removeprefix("./").removeprefix("**/").removesuffix("/**").strip("/")
    if re.search(r"(^|/)(\.[^./]|node_modules)", path):
        return True
    place = settings.content_folder / path
    with suppress(OSError, ValueError):
        if place.exists() or place in settings.never_sources:
            return ".." not in path
    return bool(path) and rules.git is not None and any(map(rules.git.would_ignore, (path, f"{path}/")))


class _Paths:
    """Holds the scanned files and their folders, as the patterns see them."""

    def __init__(self, scan: Scan, is_excluded: Callable[[str], bool]) -> None:
        self._scan, self._is_excluded = scan, is_excluded
        self.formats = scan.formats

    def without_suffix(self, path: str) -> str:
        """Return a path or a pattern without the suffix of a note, if it ends in one."""
        name = path.removesuffix("/")
        return name.rpartition(".")[0] if self.formats.is_note(name) else path

    @cached_property
    def entries(self) -> dict[str, str]:
        """Return each file and folder with its path in lower case. A folder's ends in a slash."""
        folders = {path[: path.rfind("/") + 1] for path in self._scan.stamps}
        folders.update([above for folder in folders for above in folders_above(folder)])
        return {path: path.lower() for path in (*sorted(folders - {""}), *sorted(self._scan.stamps))}

    def matching(self, pattern: str) -> Iterator[str]:
        """Yield the files and folders that a pattern matches."""
        literal = longest_literal(composed(pattern).lower().strip().removeprefix("./"))
        matches = Patterns("exclude", [pattern]).matches
        return (path for path, lowered in self.entries.items() if literal in lowered and matches(path))

    def is_idle(self, pattern: str) -> bool:
        """Return whether a pattern should exclude something, being no comment or negation, and matches nothing."""
        return bool(pattern.strip()) and pattern[0] not in "!#" and not any(self.matching(pattern))

    def exposed_by(self, pattern: str) -> str | None:
        """Return something that the pattern would exclude, and that the present ones do not."""
        with suppress(SettingsError):
            files = (path for path in self.matching(pattern) if not path.endswith("/"))
            return next((path for path in files if not self._is_excluded(path)), None)
        return None


def _refuse_misspelling(pattern: str, paths: _Paths, content: Path) -> None:
    """Raise `SettingsError`, with the right spelling, if another reading of the pattern would hide a public file."""
    # `[Private]/` may well match a folder named `e`, so a real name is looked for even if the pattern is not idle.
    may_be_a_name = re.search(r"^[!#]|\[", pattern)
    readings = [[_with_literal_names(pattern)]] if may_be_a_name else []
    if paths.is_idle(pattern):
        readings += _other_readings(pattern, paths, content)
    for meant in readings:
        if example := next(filter(None, map(paths.exposed_by, meant)), None):
            spelling = ", ".join(map(_as_toml, meant))
            raise SettingsError(
                f"{SETTINGS_FILE}: content.exclude: `{pattern}` does not match {example}; write {spelling}"
            )


def _other_readings(pattern: str, paths: _Paths, content: Path) -> Iterator[list[str]]:
    """Yield the lists of patterns that may have been meant, with the likeliest first."""
    from bracex import expand

    tidy = _tidied(pattern)
    for stem in dict.fromkeys([tidy, _with_literal_names(tidy), *_from_content_folder(tidy, content)]):
        yield [stem]
        if (bare := paths.without_suffix(stem)) != stem:
            yield from ([bare + suffix] for suffix in paths.formats.suffixes)
        elif not stem.endswith(("/", "*")):  # with a slash, it asks for a folder, and a note of that name is no slip
            yield from ([stem + suffix] for suffix in paths.formats.suffixes)
        if "/" in stem.strip("/") and not stem.startswith(("/", "./")):
            yield [f"**/{stem}"]
    yield [each for each in expand(tidy, True, 0) if each] if tidy.count("{") < 4 else []
    yield [_tidied(each) for each in re.split(r"[,;|\n]", pattern) if each.strip()]
    yield from ([literal_pattern(path)] for path in _spelled_alike(tidy, paths))
    yield from ([literal_pattern(folder)] for folder in _folders_one_slip_away(tidy, paths))


def _tidied(pattern: str) -> str:
    """Return a pattern without quotes, a comment, a wikilink's brackets or a regular expression's marks."""
    tidy = re.sub(r"\s+#\s.*", "", unquote(pattern)).strip().strip("'\"`“”‘’")
    tidy = re.sub(r"^\[\[(.*)\]\]$", r"\1", tidy)
    tidy = re.sub(r"^\^", "/", re.sub(r"(?<=/)\.[*+]\$?$|\$$", "", tidy))
    return re.sub(r"/(\.?/)+", "/", tidy)


def _with_literal_names(pattern: str) -> str:
    """Return a pattern in which only `*` is special."""
    return "*".join(map(literal_pattern, pattern.split("*")))


def _from_content_folder(pattern: str, content: Path) -> Iterator[str]:
    """Yield what is left of a pattern that starts above the content folder, such as at the project's."""
    names = expand_home(pattern).split("/")
    for index, name in enumerate(names[:-1]):
        rest = "/".join(names[index + 1 :])
        if name.lower() == content.name.lower() and rest.strip("*/"):
            yield from (f"/{rest}", f"/{_with_literal_names(rest)}")


def _spelled_alike(pattern: str, paths: _Paths) -> Iterator[str]:
    """Yield the paths that differ only in accents, or in what stands between words, as a page's address does."""
    wanted = _loosely(pattern.strip("/"), paths)
    for path in paths.entries:
        if path.endswith("/") or (paths.formats.is_note(path) and not pattern.endswith("/")):
            name = _loosely(path.rstrip("/"), paths)
            if name == wanted or (not pattern.startswith("/") and name.endswith(f"/{wanted}")):
                yield path


def _folders_one_slip_away(pattern: str, paths: _Paths) -> Iterator[str]:
    """Yield the folders whose path differs by about a letter. Another number, as in `2025/`, is no slip."""
    above, _, wanted = _loosely(pattern.strip("/"), paths).rpartition("/")
    is_anchored = "/" in pattern.rstrip("/")
    for path in (path for path in paths.entries if path.endswith("/")):
        parent, _, name = _loosely(path.rstrip("/"), paths).rpartition("/")
        has_same_digits = re.findall(r"\d", name) == re.findall(r"\d", wanted)
        if (parent == above or not is_anchored) and has_same_digits and get_close_matches(wanted, [name], cutoff=0.85):
            yield path


def _loosely(path: str, paths: _Paths) -> str:
    letters = paths.without_suffix(unicodedata.normalize("NFKD", path).casefold())
    return re.sub(r"(?<=[^\W_])[-_\s]+(?=[^\W_])", "", re.sub("[\u0300-\u036f]", "", letters))


def _as_toml(pattern: str) -> str:
    return f"'{pattern}'" if "\\" in pattern and "'" not in pattern else msgspec.json.encode(pattern).decode()
