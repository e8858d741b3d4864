"""Finds the settings of other tools that govern a content folder.

To support another tool, give it a module with a `Reader`, and a row in `TOOLS`.
"""

import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from compiler.engine.filesystem import relative_path
from compiler.errors import SettingsError
from compiler.source.patterns import NotUnderstood, composed
from compiler.source.tools.tool import Reader, Rules


class Tool(NamedTuple):
    """A tool whose settings are read, and where it keeps them."""

    key: str  # as in content.ignore_tools
    name: str
    reader_name: str  # the module in this package and the `Reader` in it
    usual_source: str  # from the tool's project folder
    files: tuple[str, ...]  # the settings file's names, from the same folder; the first that exists counts
    dialect: str = ""  # in which its notes are written, if wikic has one for it

    @property
    def reader(self) -> Reader:
        """Import the tool's module, which a wiki that does not use the tool never waits for."""
        module, _, name = self.reader_name.partition(":")
        reader: Reader = getattr(import_module(f"compiler.source.tools.{module}"), name)
        return reader


def _names(stems: str, suffixes: str) -> tuple[str, ...]:
    return tuple(f"{stem}.{suffix}" for stem in stems.split() for suffix in suffixes.split())


_GARDEN_FILES = (".obsidian/plugins/digitalgarden", ".obsidian/community-plugins.json")
_HUGO_FILES = (*_names("hugo config", "toml yaml yml json"), "config/_default", "config/production")

TOOLS = (
    Tool("obsidian-publish", "Obsidian Publish", "note_apps:OBSIDIAN_PUBLISH", ".", (".obsidian/publish.json",)),
    Tool("digital-garden", "Digital Garden", "note_apps:DIGITAL_GARDEN", ".", _GARDEN_FILES),
    Tool("logseq", "Logseq", "note_apps:LOGSEQ", ".", ("logseq/config.edn",)),
    Tool("quartz", "Quartz", "quartz:QUARTZ", "content", _names("quartz.config", "yaml yml ts default.yaml")),
    Tool("mkdocs", "MkDocs", "mkdocs:MKDOCS", "docs", _names("mkdocs", "yml yaml"), "mkdocs"),
    Tool("zensical", "Zensical", "mkdocs:MKDOCS", "docs", ("zensical.toml",), "mkdocs"),
    Tool("hugo", "Hugo", "hugo:HUGO", "content", _HUGO_FILES, "hugo"),
    Tool("mdbook", "mdBook", "mdbook:MDBOOK", "src", ("book.toml", "src/SUMMARY.md"), "mdbook"),
    Tool(
        "docusaurus",
        "Docusaurus",
        "docusaurus:DOCUSAURUS",
        "docs",
        _names("docusaurus.config", "ts mts cts js mjs cjs"),
        "docusaurus",
    ),
    Tool("jekyll", "Jekyll", "jekyll:JEKYLL", ".", _names("_config", "yml yaml toml")),
)


# How the paths of settings files end. A name with no dot in it is a folder's.
_ENDINGS = tuple(f"/{name}" if "." in name else f"/{name}/" for tool in TOOLS for name in tool.files)


class Site(NamedTuple):
    """One tool's rules for a source folder that holds the content folder, or lies in it."""

    tool: Tool
    project: Path  # the tool's own
    file: Path
    label: str  # the file, as messages name it
    source: Path
    settings: Mapping[str, Any]  # as the tool's `Reader` parsed them
    rules: Rules
    inner: str  # from the content folder down to the source folder; empty, or ending in a slash
    outer: str  # from the source folder down to the content folder, likewise

    def own_path(self, path: str) -> str | None:
        """Return a path as the tool sees it, or None for one outside its source folder."""
        return self.outer + path[len(self.inner) :] if path.startswith(self.inner) else None

    def content_path(self, own_path: str) -> str:
        """Return the reverse. The path of a file above the content folder starts with `../`."""
        if own_path.startswith(self.outer):
            return self.inner + own_path[len(self.outer) :]
        return posixpath.relpath(f"/{own_path}", f"/{self.outer}") + ("/" if own_path[-1:] in ("", "/") else "")

    def selects(self, path: str) -> bool:
        """Return whether the tool's settings choose this note for publishing."""
        own = self.own_path(path)
        return own is not None and self.rules.selects(own)

    def hides_path(self, path: str, is_note: bool) -> str:
        """Return why the tool leaves out a file by its path alone, or nothing."""
        own = self.own_path(path)
        try:
            return "" if own is None else self.explained(self.rules.hides_path(own, is_note))
        except NotUnderstood as error:
            raise not_understood(self.tool, self.label, error) from None

    def explained(self, reason: str) -> str:
        """Return a rule's reason with the tool and its settings file, or nothing if there is no reason."""
        return f"{self.tool.name} leaves it out: {reason} ({self.label})" if reason else ""


def folders_around(content: Path, project: Path, repository: Path | None) -> list[Path]:
    """Return the folders that may hold a tool's settings: those above the notes, and those beside them."""
    above = dict.fromkeys([content, *content.parents, project, *project.parents])
    tops = [top for top in (project, repository) if top]
    if any(content.parent.is_relative_to(top) for top in tops):
        tops.append(content.parent)
    beside: list[Path] = []
    for top in dict.fromkeys(tops):
        if not top.is_relative_to(content):  # the scan finds the settings that are in there
            with suppress(OSError), os.scandir(top) as entries:
                beside += sorted(Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False))
    return list(above | dict.fromkeys(beside))


def folders_within(content: Path, folders: Collection[str], files: Iterable[str]) -> list[Path]:
    """Return those of the scanned folders that hold a tool's settings."""
    found = {folder for folder in folders if os.access(f"{content}/{folder}.obsidian", os.F_OK)}
    for path in [path for paths in (files, folders) for path in paths if path.endswith(_ENDINGS)]:
        found.update(f"{path.removesuffix(ending)}/" for ending in _ENDINGS if path.endswith(ending))
    return [content / folder for folder in sorted(found.intersection(folders))]


def find_sites(content: Path, folders: Iterable[Path], skipped_tools: Collection[str], project: Path) -> list[Site]:
    """Read the settings in these folders, and return the rules that bear on the content folder."""
    sites: list[Site] = []
    for folder in folders:
        for tool in TOOLS:
            name = next((name for name in tool.files if os.access(f"{folder}/{name}", os.F_OK)), None)
            if name and tool.key not in skipped_tools:
                sites += _read_sites(tool, folder, folder / name, content, project)
    return sites


def not_understood(tool: Tool, label: str, error: NotUnderstood) -> SettingsError:
    """Return the error that stops a build when it cannot be told what a tool hides."""
    return SettingsError(
        f"{label}: cannot tell what {tool.name} keeps private, since {error}. Repair it, or list the private notes"
        f' in `exclude` and add ignore_tools = ["{tool.key}"], both under [content] in wikic.toml'
    )


def _read_sites(tool: Tool, folder: Path, file: Path, content: Path, project: Path) -> Iterator[Site]:
    label = relative_path(file, project)
    try:
        sources = tool.reader.read(folder, file)
    except NotUnderstood as error:
        if _may_govern(tool, folder, file, content):
            raise not_understood(tool, label, error) from None
        return
    if content.parent == folder and not any(source.folder.exists() for source in sources):
        # The tool's usual folder is gone, and the notes lie in its place: it has been renamed.
        usual = [source for source in sources if source.folder == folder / tool.usual_source]
        sources = [source._replace(folder=content) for source in usual]
    for source in sources:
        if _overlaps(top := Path(os.path.realpath(source.folder)), content):
            try:
                rules = tool.reader.rules(source)
                site = Site(
                    tool, folder, file, label, top, source.settings, rules, _way(content, top), _way(top, content)
                )
                if not site.outer or site.rules.governs(site.outer):
                    yield site
            except NotUnderstood as error:
                raise not_understood(tool, label, error) from None


def _may_govern(tool: Tool, folder: Path, file: Path, content: Path) -> bool:
    """Return whether a file that cannot be read may be meant for the content folder."""
    usual = Path(os.path.realpath(folder / tool.usual_source))
    if _overlaps(usual, content) or folder == content or (folder == content.parent and not usual.exists()):
        return True
    names = [name for name in Path(relative_path(content, folder)).parts if name != ".."]
    with suppress(OSError):
        texts = [each.read_bytes() for each in (file.glob("*.*") if file.is_dir() else [file])]
        return bool(names) and any(os.fsencode(names[0]) in text.replace(b"\0", b"") for text in texts)
    return False


def _overlaps(source: Path, content: Path) -> bool:
    return content.is_relative_to(source) or (source.is_relative_to(content) and source.is_dir())


def _way(upper: Path, lower: Path) -> str:
    is_below = lower != upper and lower.is_relative_to(upper)
    return f"{composed(lower.relative_to(upper).as_posix())}/" if is_below else ""
