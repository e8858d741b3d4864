"""Reads how Docusaurus arranges a site: its docs with their sidebars and versions, its blog and its plain pages."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from compiler.source.layouts.docusaurus_sidebars import Sidebars
from compiler.source.layouts.layout import Conventions, FolderSettings, Layout, NavEntry, Redirect, Sibling, by_order
from compiler.source.layouts.values import at, list_at, text_at, way
from compiler.source.tools.scripts import read_script
from compiler.source.tools.sites import Site

# A name that begins like a date or a version keeps its numbers.
_NUMBER_PREFIX = r"(?!\d+[-_.]\d+)(\d+)\s*[-_.]+\s*(?=[^-_.\s])"
_DATED_POST = r"(.*?)(\d{4})[-/](\d\d?)[-/](\d\d?)[-/]?(.*?)(?:/index)?"
_USUAL_ROUTES = {"docs": "docs", "blog": "blog", "pages": ""}


class Plugin(Struct, frozen=True):
    """One folder of pages, with the kind of plugin that reads it and the address below which they lie."""

    inner: str
    kind: str
    route: str
    drops_numbers: bool

    def unnumbered(self, path: str) -> str:
        """Return a path without the number that may stand before each of its names."""
        return re.sub(f"(?:^|(?<=/)){_NUMBER_PREFIX}", "", path) if self.drops_numbers else path


class DocusaurusConventions(Conventions, frozen=True, kw_only=True):
    """A page's address follows from its `slug`, its `id` or its path, without the numbers that only order it."""

    keys: ClassVar[tuple[str, ...]] = ("id", "slug", "sidebarlabel")
    label_key: ClassVar[str] = "sidebarlabel"
    links_by_url: ClassVar[bool] = True
    links_from_partials: ClassVar[bool] = True
    orders_index: ClassVar[bool] = True

    plugins: tuple[Plugin, ...]  # the deepest first
    trailing_slash: bool | None

    def address(self, path: str, fields: Mapping[str, str]) -> str | None:
        if (plugin := self._plugin(path)) is None:
            return None
        stem, slug = posixpath.splitext(path.removeprefix(plugin.inner))[0], fields.get("slug", "")
        if plugin.kind != "docs":
            dated = re.fullmatch(_DATED_POST, stem) if plugin.kind == "blog" else None
            by_name = dated.expand(r"\2/\3/\4/\1\5") if dated else re.sub(r"(^|/)index$", "", stem)
            return self.route(posixpath.join(plugin.route, (slug or by_name).lstrip("/")))
        folder, name = posixpath.split(plugin.unnumbered(stem))
        own = slug or ("" if self.is_index(path) else fields.get("id") or name)
        return self.route(plugin.route + posixpath.normpath(posixpath.join("/", folder, own)))

    def route(self, url: str, below: str = "") -> str:
        """Return the address of the file that serves a route."""
        url = f"{below}/{url}".strip("/")
        return f"{url}.html" if url and self.trailing_slash is False and not url.endswith(".html") else url

    def link_base(self, address: str) -> str:
        return super().link_base(address if self.trailing_slash else address.removesuffix("/"))

    def page_id(self, path: str, fields: Mapping[str, str]) -> str:
        if (plugin := self._plugin(path)) is None:
            return path
        folder, name = posixpath.split(plugin.unnumbered(posixpath.splitext(path.removeprefix(plugin.inner))[0]))
        return plugin.inner + posixpath.join(folder, fields.get("id") or name)

    def is_index(self, path: str) -> bool:
        folder, name = posixpath.split(posixpath.splitext(path)[0].lower())
        return name in ("index", "readme", posixpath.basename(folder))

    def title(self, name: str) -> str:
        return self.plugins[0].unnumbered(name)

    def sort_key(self, sibling: Sibling, language: str) -> tuple[Any, ...]:
        if (plugin := self._plugin(sibling.path)) and plugin.kind == "blog":
            day = re.match(r"\d{4}-\d\d-\d\d", sibling.created or sibling.name)
            return (*by_order(-int(day[0].replace("-", "")) if day else None), sibling.name)  # the newest first
        number = re.match(_NUMBER_PREFIX, sibling.name)
        return (*by_order(float(number[1]) if number and sibling.order is None else sibling.order), sibling.name)

    def _plugin(self, path: str) -> Plugin | None:
        return next((plugin for plugin in self.plugins if path.startswith(plugin.inner)), None)


def identity(site: Site) -> dict[str, str]:
    """Return what the settings say of the site, by the keys of [site]."""
    config = read_script(site.file).object_with("baseUrl")
    host, base_path = text_at(config, "url"), text_at(config, "baseUrl")
    return {
        "title": text_at(config, "title"),
        "description": text_at(config, "tagline"),
        "url": host.rstrip("/") + base_path if host and base_path else "",
        "language": text_at(config, "i18n", "defaultLocale"),
    }


def layout(sites: list[Site], content: Path) -> Layout:
    """Return how the site is arranged."""
    project, label, remarks = sites[0].project, sites[0].label, list[str]()
    config = read_script(sites[0].file).object_with("baseUrl")
    plugins = [_plugin(site) for site in sites]
    static = tuple(project / str(each) for each in list_at(config, "staticDirectories") or ["static"] if each)
    ways_in = [way(content, project) + way(project, content), *(way(content, folder) for folder in static)]
    slash = at(config, "trailingSlash")
    conventions = DocusaurusConventions(
        base_path=text_at(config, "baseUrl", default="/"),
        prefixes={"@site/": way(content, project)} | dict.fromkeys(filter(None, ways_in), "/"),
        plugins=tuple(sorted(plugins, key=lambda plugin: -len(plugin.inner))),
        trailing_slash=slash if isinstance(slash, bool) else None,
    )
    sections: list[NavEntry] = []
    folders: dict[str, FolderSettings] = {}
    for site, plugin in zip(sites, plugins, strict=True):
        entries = (NavEntry(target=site.inner, kind="folder"),)
        if site.settings["version"] not in site.settings["built_versions"]:
            continue
        if plugin.kind == "docs":
            sidebars = Sidebars(site, partial(conventions.route, below=plugin.route), remarks)
            folders |= sidebars.categories(conventions.title)
            sections.append(
                NavEntry(site.source.name.capitalize(), children=sidebars.entries() or entries, is_separate=True)
            )
        elif plugin.kind == "blog":
            sections.append(
                NavEntry("Blog", children=entries, listing=conventions.route(plugin.route), is_separate=True)
            )
    return Layout(
        conventions=conventions,
        is_ordered=True,
        nav=sections[0].children if len(sections) == 1 else tuple(sections),
        nav_origin=label,
        folders=folders,
        redirects={conventions.route(old): Redirect(new, label) for old, new in _redirects(config)},
        static=static,
        remarks=tuple(remarks),
    )


def _plugin(site: Site) -> Plugin:
    options, kind = site.settings, site.settings["kind"]
    route = text_at(options, "routeBasePath", default=_USUAL_ROUTES[kind])
    if kind == "docs":
        version = options["version"]
        last = text_at(options, "lastVersion", default=next(iter(options["built_versions"]), ""))
        usual = "" if version == last else "next" if version == "current" else version
        route += "/" + text_at(options, "versions", version, "path", default=usual)
    return Plugin(site.inner, kind, route.strip("/"), at(options, "numberPrefixParser") is not False)


def _redirects(config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for plugin in list_at(config, "plugins"):
        match plugin:
            case [str(name), options] if name.endswith("client-redirects"):
                for each in list_at(options, "redirects"):
                    olds = [old for old in list_at(each, "from") if isinstance(old, str)]
                    yield from ((old, new) for old in olds if (new := text_at(each, "to")))
