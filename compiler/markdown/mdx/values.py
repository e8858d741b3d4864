"""Tell the value of a JavaScript expression where it is spelled out, with nothing to run."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from compiler.source.tools.scripts import Script, parse_jsx
from compiler.source.tools.settings_files import plain

_PATH = re.compile(r"""(?:useBaseUrl\(\s*+["'`]/?|require\(\s*+["'`])([^"'`$]++)["'`]\s*+\)(?:\.default)?""")
_FILE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif|mp4|webm|mp3|pdf)\Z")
_BARE_TAG = re.compile(r"</?(?:summary|b|i|em|strong|code|span|p|div|)>")
_WORD = re.compile(r"[\w$]++")
_GIVEN_NAMES = ("props", "frontMatter", "contentTitle", "toc", "metadata", "assets")


class Values:
    """The names that one page's imports, exports and front matter give a value."""

    def __init__(self, statements: str, imports: Mapping[str, str], fields: Mapping[str, str]) -> None:
        self._statements, self._imports, self._fields = statements, imports, fields
        self.props: list[Mapping[str, Any]] = [{}]  # of each partial that is open

    def of(self, source: str) -> Any:
        """Return an expression's value as plain data, or None if only running it would tell."""
        source = source.strip()
        owner, _, key = source.partition(".")
        if owner in ("props", "frontMatter"):
            return self.props[-1].get(key) if owner == "props" else self._fields.get(key.lower())
        if path := _PATH.fullmatch(source):
            return f"/{path[1]}" if source.startswith("useBaseUrl") and "://" not in path[1] else path[1]
        if source.startswith("<") and not re.search("[<>{}]", text := _BARE_TAG.sub("", source)):
            return text
        if _FILE.search(self._imports.get(source, "")):
            return self._imports[source]
        return plain(self._script.value_of(source))

    def is_prose(self, source: str) -> bool:
        """Tell whether MDX would fail on these braces, so that the page was written for a tool that shows them."""
        if _WORD.fullmatch(source.strip()):
            return source.strip() not in self._names
        return "\n" not in source and not source.lstrip().startswith("/") and parse_jsx(f"({source})").has_error

    @cached_property
    def _names(self) -> set[str]:
        return {*_WORD.findall(self._statements), *_GIVEN_NAMES, "true", "false", "null", "undefined"}

    @cached_property
    def _script(self) -> Script:
        return Script(parse_jsx(self._statements))
