"""Which paths `content.exclude` and the vault's template folders rule out."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property

from compiler.engine.cache import Cache
from compiler.engine.hashing import digest
from compiler.errors import SettingsError


class Exclusions(dict[str, bool]):
    """Verdicts by path; a folder's ends in a slash. Letter case is ignored, as git does on most laptops.

    They are cached, because importing pathspec and matching every path takes half as long as an unchanged build.
    """

    def __init__(self, cache: Cache, patterns: Sequence[str], folders: Sequence[str]) -> None:
        self._cache, self._patterns, self._folders = cache, patterns, folders
        self._rules = digest(patterns, folders)
        saved = cache.load("scan", "exclusions", tuple[str, dict[str, bool]]) if patterns or folders else None
        super().__init__(saved[1] if saved and saved[0] == self._rules else {})
        self._known = len(self)

    @property
    def test(self) -> Callable[[str], bool]:
        return self.__getitem__ if self._patterns or self._folders else self.__contains__

    def save(self) -> None:
        if len(self) > self._known:
            self._cache.store("scan", "exclusions", (self._rules, dict(self)))

    def __missing__(self, path: str) -> bool:
        lowered = path.lower()
        self[path] = lowered in self._folders or (bool(self._patterns) and self._matches(lowered))
        return self[path]

    @cached_property
    def _matches(self) -> Callable[[str], bool]:
        from pathspec import GitIgnoreSpec

        lines = [unicodedata.normalize("NFC", pattern).lower() for pattern in self._patterns]
        if windows_path := next((line for line in lines if re.search(r"\\(\w|$)", line)), None):
            raise SettingsError(f"wikic.toml: content.exclude: write `{windows_path}` with / between folders")
        try:
            spec = GitIgnoreSpec.from_lines(line[1:] if line.startswith("./") else line for line in lines)
        except ValueError as error:
            raise SettingsError(f"wikic.toml: content.exclude: {error}") from None
        return spec.match_file
