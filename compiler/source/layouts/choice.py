"""Follows the tool that a wiki's dialect belongs to, wherever wikic.toml says nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Protocol

from msgspec.structs import asdict, replace

from compiler.errors import SettingsError
from compiler.settings import SETTINGS_FILE, Settings, SiteSettings
from compiler.source.layouts.layout import Layout, Redirect, nav_entries
from compiler.source.patterns import NotUnderstood
from compiler.source.tools.choice import guess_dialect
from compiler.source.tools.sites import TOOLS, Site, find_sites, folders_around

REPOSITORY_FILES = ("readme", "license", "changelog", "contributing", "security", "code_of_conduct", "agents", "claude")


class LayoutReader(Protocol):
    """What the module of each tool provides."""

    def identity(self, site: Site) -> dict[str, str]:
        """Return what the settings say of the site, by the keys of [site]."""

    def layout(self, sites: list[Site], content: Path) -> Layout:
        """Return how the site is arranged. `sites` has each folder of pages that one settings file names."""


def followed_sites(dialect: str, content: Path, sites: Sequence[Site]) -> list[Site]:
    """Return the tool's folders of pages that lie wholly in the content folder, all from one settings file."""
    own = [site for site in sites if site.tool.dialect == dialect and site.source.is_relative_to(content)]
    return [site for site in own if site.file == own[0].file]


def read_layout(settings: Settings, dialect: str, sites: Sequence[Site]) -> Layout:
    """Return how the site is arranged, by the tool's settings and by those under [site], which win."""
    content, own = settings.as_built(settings.content_folder), settings.site
    layout = Layout()
    if followed := followed_sites(dialect, content, sites):
        try:
            layout = _reader(dialect).layout(followed, content)
        except (NotUnderstood, RecursionError) as error:
            cause = error if isinstance(error, NotUnderstood) else "a setting holds itself"
            layout = Layout(remarks=(f"its addresses and navigation are not followed, since {cause}",))
        layout = replace(
            layout, remarks=tuple(f"{followed[0].label}: {each}" for each in dict.fromkeys(layout.remarks))
        )
    if own.nav:
        layout = replace(layout, is_ordered=True, nav=nav_entries(own.nav), contents="", nav_origin=SETTINGS_FILE)
    if own.static is not None:
        layout = replace(layout, static=(settings.as_built(settings.root / own.static),) if own.static else ())
    redirects = {old: Redirect(target, SETTINGS_FILE) for old, target in own.redirects.items()}
    return replace(layout, redirects=layout.redirects | redirects)


def site_with_tools_identity(settings: Settings, written: set[str]) -> SiteSettings:
    """Return the [site] table, with the tool's title, description, URL and language for the keys not `written`."""
    content, named, site = settings.content_folder, settings.content.dialect, settings.site
    if named and not any(tool.dialect == named for tool in TOOLS):
        return site
    folders = folders_around(content, settings.root, None)
    if named == "docusaurus":  # its project may lie beside its docs, and so within the content folder
        folders += _subfolders(content)
    try:
        sites = find_sites(content, folders, settings.content.ignore_tools, settings.root)
    except SettingsError:
        return site  # a build reports it, and the commands that build nothing need not fail
    dialect = named or guess_dialect(content, sites)
    for followed in followed_sites(dialect, content, sites)[:1]:
        identity = {}
        with suppress(NotUnderstood, RecursionError):  # a build says so
            identity = _reader(dialect).identity(followed)
        for key, value in identity.items():
            if value and key not in written:
                with suppress(ValueError):  # such as a URL that is only a path
                    site = SiteSettings(
                        **{**asdict(site), key: value.replace("_", "-") if key == "language" else value}
                    )
    return site


def sites_in_project(root: Path) -> list[Site]:
    """Return the folders of pages of the first tool with a dialect whose settings lie in the project's folder.

    Where no notes lie at the top, the settings may also be one level below it, as in `website/`.
    """
    has_notes = any(file.stem.lower() not in REPOSITORY_FILES for file in root.glob("*.md"))
    below = [] if has_notes else _subfolders(root)
    try:
        sites = [site for site in find_sites(root, [root, *below], (), root) if site.tool.dialect and site.inner]
    except SettingsError:
        return []  # a build reports it, if it bears on the notes
    return [site for site in sites if site.file == sites[0].file]


def _subfolders(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.]*/") if not each.is_symlink())


def _reader(dialect: str) -> LayoutReader:
    reader: LayoutReader = import_module(f"compiler.source.layouts.{dialect}")
    return reader
