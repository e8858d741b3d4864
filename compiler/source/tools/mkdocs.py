"""Reads what MkDocs and Zensical hide: `exclude_docs`, `draft_docs`, and the plugins that leave files out."""

import posixpath
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from msgspec import Struct

from compiler.source.patterns import NotUnderstood, composed, gitignore_lines, regex
from compiler.source.tools.settings_files import (
    items,
    merged,
    plain,
    read_table,
    read_text,
    require_text,
    table,
    text,
    texts,
)
from compiler.source.tools.tool import Notes, Reader, Rules, Source

_ALWAYS_EXCLUDED = "/templates/"  # unless exclude_docs takes it back
_EXTENSIONS_BY_FEATURE = {"math": "arithmatex", "highlights": "mark", "emoji": "emoji"}
_OTHER_INCLUDES = ("markdown_include.include", "mdx_include")
_UNSUPPORTED_FILTERS = ("config", "exclude_tag")


def _read(project: Path, file: Path) -> list[Source]:
    settings = table(read_table(file).get("project"), "project") if file.suffix == ".toml" else _inherited(file, ())
    folder = project / text(settings.get("docs_dir"), "docs_dir", "docs")
    return [Source(folder, settings | {"project_dir": project, "is_zensical": file.suffix == ".toml"})]


def _inherited(file: Path, heirs: tuple[Path, ...]) -> dict[str, Any]:
    if file in heirs:
        raise NotUnderstood("INHERIT leads in a circle")
    require_text(file)
    settings = read_table(file)
    parent = text(settings.get("INHERIT"), "INHERIT")
    return merged(_inherited((file.parent / parent).resolve(), (*heirs, file)), settings) if parent else settings


class Selection(Struct, frozen=True):
    """The patterns by which a plugin picks files."""

    globs: tuple[str, ...] = ()
    regexes: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()  # as in .gitignore

    def matches(self, path: str) -> bool:
        """Return whether any of the patterns matches the path."""
        return (
            any(fnmatchcase(path, composed(glob)) for glob in self.globs)
            or any(regex(pattern).match(path) for pattern in self.regexes)
            or bool(self.lines and gitignore_lines(self.lines)(path))
        )


class MkDocsRules(Rules, frozen=True):
    """What MkDocs or Zensical hides in one source folder."""

    excluded: tuple[str, ...]
    drafts: tuple[str, ...]
    plugins: dict[str, tuple[Selection, Selection]]  # what each leaves out, and what it keeps all the same
    draft_folders: tuple[str, ...]

    def hides_path(self, path: str, is_note: bool) -> str:
        may_be_excluded = self.excluded or f"/{path}".startswith(_ALWAYS_EXCLUDED)  # spares most sites an import
        if may_be_excluded and gitignore_lines((_ALWAYS_EXCLUDED, *self.excluded))(path):
            is_listed = gitignore_lines(self.excluded)(path)
            return "exclude_docs matches it" if is_listed else "it is in templates/, which is excluded by default"
        if self.drafts and gitignore_lines(self.drafts)(path):
            return "draft_docs matches it"
        for name, (left_out, kept) in self.plugins.items():
            if left_out.matches(path) and not kept.matches(path):
                return f"the {name} plugin matches it"
        return ""

    def hides_by_place(self, path: str, notes: Notes) -> str:
        folder, name = posixpath.split(path)
        if name == "README.md" and notes.exists(posixpath.join(folder, "index.md")):
            return "the index.md beside it takes its place"
        return ""

    def hides_by_front_matter(self, path: str, notes: Notes) -> str:
        if path.startswith(self.draft_folders) and notes.front_matter(path).values.get("draft") is not False:
            return "a .meta.yml above it says `draft: true`"
        return ""

    def front_matter_keys(self) -> frozenset[str]:
        return frozenset({"draft"} if self.draft_folders else ())


def _rules(source: Source) -> Rules:
    def lines(key: str) -> tuple[str, ...]:
        # The examples in MkDocs' manual have remarks after their patterns, so a pattern counts without its remark too.
        typed = "\n".join(texts(source.settings.get(key), key))
        return tuple(re.sub(r"(?m)^([^!#\s].*?) +# .*", r"\g<0>\n\1", typed).splitlines())

    plugins = enabled_by_name(source.settings, "plugins")
    filters = {}
    if "exclude" in plugins:
        filters["exclude"] = _selection(table(plugins["exclude"], "the exclude plugin"), ""), Selection()
    if "file-filter" in plugins:
        filters["file-filter"] = _file_filter(table(plugins["file-filter"], "the file-filter plugin"), source)
    drafts = _draft_folders(source.folder, table(plugins["meta"], "the meta plugin")) if "meta" in plugins else ()
    return MkDocsRules(lines("exclude_docs"), lines("draft_docs"), filters, drafts)


def enabled_by_name(settings: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Return the options of each plugin or extension by its name. They are a table, or a list of names and tables."""
    listed = settings.get(key)
    plugins: dict[str, Any] = {}
    for entry in [listed] if isinstance(listed, dict) else items(listed, key):
        for name, options in ({entry: None} if isinstance(entry, str) else table(entry, f"an entry of {key}")).items():
            if not (isinstance(options, dict) and options.get("enabled") is False):
                plugins[name.removeprefix("material/")] = options
    return plugins


def _selection(options: dict[str, Any], prefix: str, lines: tuple[str, ...] = ()) -> Selection:
    globs, regexes = f"{prefix}glob", f"{prefix}regex"
    return Selection(texts(options.get(globs), globs), texts(options.get(regexes), regexes), lines)


def _file_filter(options: dict[str, Any], source: Source) -> tuple[Selection, Selection]:
    if key := next((key for key in _UNSUPPORTED_FILTERS if options.get(key)), None):
        raise NotUnderstood(f"wikic does not follow the file-filter plugin's `{key}`")
    lines: tuple[str, ...] = ()
    if options.get("mkdocsignore"):
        name = text(options.get("mkdocsignore_file"), "mkdocsignore_file", ".mkdocsignore")
        lines = tuple(read_text(source.settings["project_dir"] / name).splitlines())
    return _selection(options, "exclude_", lines), _selection(options, "include_")


def _draft_folders(docs: Path, options: dict[str, Any]) -> tuple[str, ...]:
    """Return the folders to whose pages Material's meta plugin gives `draft: true`."""
    name = posixpath.basename(text(options.get("meta_file"), "meta_file", ".meta.yml"))
    files = [file for file in sorted(docs.rglob(name)) if read_table(file).get("draft")]
    return tuple(composed(file.relative_to(docs).as_posix()).removesuffix(file.name) for file in files)


def _markdown(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of each Markdown extension by its short name, and what else may rewrite a page."""
    key, plugins = "markdown_extensions", enabled_by_name(settings, "plugins")
    if settings.get("is_zensical") and key not in settings:  # its defaults are nearly all the extensions
        return {}
    extensions = _by_short_name(enabled_by_name({key: plain(settings.get(key))}, key))
    if "extra" in extensions:
        extensions = {name: {} for name in ("abbr", "attr_list", "def_list")} | extensions
    return {
        key: extensions,
        "features": {feature: name in extensions for feature, name in _EXTENSIONS_BY_FEATURE.items()},
        "has_hooks": bool(settings.get("hooks")) or not extensions.keys().isdisjoint(_OTHER_INCLUDES),
        "macros": next((_jinja(plugins[name]) for name in ("macros", "markdownextradata") if name in plugins), None),
        "has_autorefs": not plugins.keys().isdisjoint(("autorefs", "mkdocstrings")),
        "has_include_markdown": "include-markdown" in plugins,
    }


def _jinja(options: object) -> dict[str, Any]:
    """Return the marks around a statement, and whether a page that says nothing about it is a template."""
    given = plain(options) if isinstance(options, dict) else {}
    return {
        "start": str(given.get("j2_block_start_string") or "{%"),
        "end": str(given.get("j2_block_end_string") or "%}"),
        "by_default": given.get("render_by_default") is not False,
    }


def _by_short_name(extensions: dict[str, Any], prefix: str = "") -> dict[str, dict[str, Any]]:
    """Take the package off each name. In TOML, the parts of a dotted name are tables within tables."""
    found: dict[str, dict[str, Any]] = {}
    for name, options in extensions.items():
        settings = options if isinstance(options, dict) else {}
        if prefix + name in ("pymdownx", "pymdownx.blocks"):
            found |= _by_short_name(settings, f"{prefix}{name}.")
        else:
            found[(prefix + name).removeprefix("pymdownx.").removeprefix("markdown.extensions.")] = settings
    return found


MKDOCS = Reader(_read, _rules, _markdown)
