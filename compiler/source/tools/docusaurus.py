"""Reads what Docusaurus hides: names with a leading underscore, a plugin's `include` and `exclude`, and `unlisted`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compiler.source.patterns import NotUnderstood, is_ignored_by, node_globs
from compiler.source.tools.settings_files import SPREAD, Computed, Script, read_script, read_text, table, text, texts
from compiler.source.tools.tool import Notes, Reader, Rules, Source

_USUAL_FOLDERS = {"docs": "docs", "blog": "blog", "pages": "src/pages"}  # by content plugin
_PLUGIN_NAME = r"(?:^|plugin-)content-(docs|blog|pages)$"


def _read(project: Path, file: Path) -> list[Source]:
    """Return the folder of each content plugin. One that the file does not mention has its usual options."""
    script = read_script(file)
    plugins = list(_content_plugins(script))
    presets = script.values_of("presets")
    is_set_up_by_code = any(isinstance(entry, Computed) for entry in _entries(presets)) or (
        not presets and (script.local_imports() or script.values_of("exclude"))
    )
    usual = Computed() if is_set_up_by_code and not plugins else None
    plugins += [(kind, usual) for kind in _USUAL_FOLDERS if kind not in dict(plugins)]
    sources, has_math = [], "remark-math" in read_text(file)
    for kind, options in plugins:
        if options is False:
            continue
        options = {SPREAD: options} if isinstance(options, Computed) else table(options, kind)
        folders = [project / text(options.get("path"), f"{kind}.path", _USUAL_FOLDERS[kind])]
        if kind == "docs" and "id" not in options:
            folders += sorted(project.glob("versioned_docs/*/"))
        sources += [Source(folder, options | {"kind": kind, "has_math": has_math}) for folder in folders]
    return sources


def _entries(lists: list[Any]) -> list[Any]:
    """Return the entries of `presets` or `plugins`. Each is a name, or a name with options."""
    return [entry for listed in lists for entry in (listed if isinstance(listed, list) else [listed])]


def _content_plugins(script: Script) -> Iterator[tuple[str, Any]]:
    for entry in _entries([*script.values_of("presets"), *script.values_of("plugins")]):
        match entry:
            case [str(name), options] if plugin := re.search(_PLUGIN_NAME, name):
                yield plugin[1], options
            case [str(name), dict(options)] if "classic" in name or "preset" in name:
                rest = options.get(SPREAD)
                yield from ((kind, options.get(kind, rest)) for kind in _USUAL_FOLDERS)
            case [str(name), Computed() as options] if "classic" in name:
                yield from ((kind, options) for kind in _USUAL_FOLDERS)


class DocusaurusRules(Rules, frozen=True):
    """What Docusaurus hides in one source folder."""

    included: tuple[str, ...]
    excluded: tuple[str, ...]

    def hides_path(self, path: str, is_note: bool) -> str:
        if not is_note:  # a page may use an image from any folder
            return ""
        if "/_" in f"/{path}":
            return "its name, or a folder's, starts with an underscore"
        if self.excluded and is_ignored_by(self.excluded, path):
            return "`exclude` matches it"
        return "`include` does not match it" if self.included and not node_globs(self.included)(path) else ""

    def hides_by_front_matter(self, path: str, notes: Notes) -> str:
        front_matter = notes.front_matter(path)
        # Such a page gets its address only once the user has asked for the tool's own behaviour.
        is_unlisted = front_matter.values.get("unlisted", False) is not False and notes.dialect != "docusaurus"
        return "it says `unlisted: true`" if is_unlisted or front_matter.is_unreadable else ""

    def front_matter_keys(self) -> frozenset[str]:
        return frozenset({"unlisted"})


def _rules(source: Source) -> Rules:
    options = source.settings
    if SPREAD in options and "exclude" not in options:
        raise NotUnderstood("a content plugin's options are computed when the tool runs")
    patterns = texts(options.get("include"), "include")
    negated = tuple(pattern[1:] for pattern in patterns if re.match(r"!(?!\()", pattern))
    included = tuple(pattern for pattern in patterns if pattern[1:] not in negated)
    return DocusaurusRules(included, texts(options.get("exclude"), "exclude") + negated)


DOCUSAURUS = Reader(_read, _rules, lambda settings: {"features": {"math": settings["has_math"]}})
