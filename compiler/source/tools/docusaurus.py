"""Reads what Docusaurus hides: names with a leading underscore, a plugin's `include` and `exclude`, and `unlisted`."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compiler.source.patterns import NotUnderstood, is_ignored_by, node_globs
from compiler.source.tools.scripts import SPREAD, Script, read_script
from compiler.source.tools.settings_files import Computed, plain, read_data, read_text, table, text, texts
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
    sources, markdown = [], plain(script.object_with("baseUrl").get("markdown"))
    syntax = {
        "features": {"math": "remark-math" in read_text(file)},
        "format": markdown.get("format") if isinstance(markdown, dict) else None,
    }
    for kind, options in plugins:
        if options is False:
            continue
        options = {SPREAD: options} if isinstance(options, Computed) else table(options, kind)
        folders = [project / text(options.get("path"), f"{kind}.path", _USUAL_FOLDERS[kind])]
        # The versions of a further instance of the plugin have its id before their folders' names.
        own = "" if options.get("id", "default") == "default" else f"{plain(options['id'])}_"
        if kind == "docs":
            folders += sorted(project.glob(f"{glob.escape(own)}versioned_docs/*/"))
        versions = _versions(project / f"{own}versions.json", options) if kind == "docs" else ["current"]
        options |= {"kind": kind, "syntax": syntax, "built_versions": versions}
        sources += [Source(folder, options | {"version": _version(folder)}) for folder in folders]
    return sources


def _version(folder: Path) -> str:
    return folder.name.removeprefix("version-") if folder.parent.name.endswith("versioned_docs") else "current"


def _versions(file: Path, options: dict[str, Any]) -> list[str]:
    """Return the versions of the docs that are built. The first is the one that is shown by default."""
    listed = (
        texts(read_data(file), file.name) if file.is_file() and options.get("disableVersioning") is not True else ()
    )
    versions = [*listed, *([] if options.get("includeCurrentVersion") is False else ["current"])]
    only = plain(options.get("onlyIncludeVersions"))
    return [each for each in versions if not isinstance(only, list) or None in only or each in only]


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
    is_built: bool

    def hides_path(self, path: str, is_note: bool) -> str:
        if not is_note:  # a page may use an image from any folder
            return ""
        if not self.is_built:
            return "its version of the docs is not built"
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
    is_built = options["version"] in options["built_versions"]
    return DocusaurusRules(included, texts(options.get("exclude"), "exclude") + negated, is_built)


DOCUSAURUS = Reader(_read, _rules, lambda settings: settings["syntax"])
