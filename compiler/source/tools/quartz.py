"""Reads what Quartz hides: `ignorePatterns`, and the plugins that filter pages."""

import re
from pathlib import Path
from typing import Any

from compiler.source.patterns import NotUnderstood, is_ignored_by
from compiler.source.tools.scripts import SPREAD, Call, Script, read_script
from compiler.source.tools.settings_files import items, read_table, require_text, table, texts
from compiler.source.tools.tool import Notes, Reader, Rules, Source

_FILTERS = {"RemoveDrafts": "remove-draft", "ExplicitPublish": "explicit-publish"}  # by their names in Quartz 4 and 5


def _read(project: Path, file: Path) -> list[Source]:
    require_text(file)
    return [Source(project / "content", _read_script(file) if file.suffix == ".ts" else read_table(file))]


def _read_script(file: Path) -> dict[str, Any]:
    """Return Quartz 4's settings in the shape of Quartz 5's."""
    script = read_script(file)
    patterns, filters = script.values_of("ignorePatterns"), script.values_of("filters")
    for key, values, parent in (("ignorePatterns", patterns, "configuration"), ("filters", filters, "plugins")):
        if not values and _may_come_from_elsewhere(script, parent):
            raise NotUnderstood(f"it does not spell out {key}")
    plugins = []
    for plugin in (plugin for listed in filters for plugin in items(listed, "filters")):
        if not (isinstance(plugin, Call) and plugin.name in _FILTERS):
            raise NotUnderstood("filters holds a plugin that is not Quartz's own")
        plugins.append({"source": _FILTERS[plugin.name]})
    ignored = [pattern for listed in patterns for pattern in texts(listed, "ignorePatterns")]
    return {"configuration": {"ignorePatterns": ignored}, "plugins": plugins}


def _may_come_from_elsewhere(script: Script, key: str) -> bool:
    if tables := script.values_of(key):
        return any(not isinstance(each, dict) or SPREAD in each for each in tables)
    return any(not path.startswith("./quartz/") for path in script.local_imports())


class QuartzRules(Rules, frozen=True):
    """What Quartz hides in one source folder."""

    ignored: tuple[str, ...]
    needs_mark: bool
    has_unlisted_pages: bool

    def hides_path(self, path: str, is_note: bool) -> str:
        return "ignorePatterns matches it" if is_ignored_by(self.ignored, path) else ""

    def hides_by_front_matter(self, path: str, notes: Notes) -> str:
        if self.needs_mark and not notes.is_marked(path):
            return "ExplicitPublish is on, and it does not say `publish: true`"
        if self.has_unlisted_pages and notes.front_matter(path).values.get("unlisted", False) is not False:
            return "it says `unlisted: true`"
        return ""

    def expects_marks(self) -> bool:
        return self.needs_mark

    def front_matter_keys(self) -> frozenset[str]:
        return frozenset({"unlisted"} if self.has_unlisted_pages else ())


def _rules(source: Source) -> Rules:
    patterns = table(source.settings.get("configuration"), "configuration").get("ignorePatterns")
    patterns = patterns or source.settings.get("ignorePatterns")  # out of place, but plain in its meaning
    # Quartz's glob library drops the `!` of a pattern that it is told to ignore.
    ignored = tuple(re.sub(r"^!(?!\()", "", pattern) for pattern in texts(patterns, "ignorePatterns"))
    listed = items(source.settings.get("plugins"), "plugins")
    plugins = [each if isinstance(each, dict) else {"source": each} for each in listed]
    enabled = " ".join(str(plugin.get("source")) for plugin in plugins if plugin.get("enabled") is not False)
    return QuartzRules(ignored, "explicit-publish" in enabled, "unlisted-pages" in enabled)


QUARTZ = Reader(_read, _rules)
