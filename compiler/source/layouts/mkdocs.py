"""Reads how MkDocs and Zensical arrange a site, with the redirects, blog, literate-nav and awesome-nav plugins."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from compiler.source.layouts.layout import (
    Archive,
    Conventions,
    FolderSettings,
    Layout,
    NavEntry,
    Redirect,
    Sibling,
    by_order,
    nav_entries,
)
from compiler.source.layouts.values import at, data_in, folder_files, table_at, text_at
from compiler.source.tools.mkdocs import enabled_by_name
from compiler.source.tools.settings_files import read_text
from compiler.source.tools.sites import Site

_INDEX_NAMES = ("index", "README")
_POSTS = "Blog posts"
_FOLDER_FILES = {"awesome-pages": ".pages", "awesome-nav": ".nav.yml"}  # by plugin


class Blog(Struct, frozen=True):
    """Where Material's blog plugin finds its posts, and how it makes their addresses."""

    folder: str
    posts: str
    url_format: str
    date_format: str
    archive_format: str  # this and the next are empty if there are no such pages
    category_format: str
    archive_date_format: str
    page_format: str
    per_page: dict[str, int]  # by the kind of list, which is `blog`, `archive` or `categories`

    def stem(self, fields: Mapping[str, str], name: str) -> str | None:
        """Return a post's address without its ending, or None if it has no date."""
        if not (date := _date(fields, self.date_format)):
            return None
        values = {
            "date": date,
            "slug": fields.get("slug") or _slug(fields.get("title") or name),
            "categories": _slug(fields.get("categories", "").partition(",")[0]),
            "file": name,
        }
        return self._filled(self.url_format, values)

    def archives(self, fields: Mapping[str, str]) -> dict[str, tuple[str, str]]:
        """Return the title and the kind of a post's archive and categories, by their addresses without an ending."""
        names = filter(None, fields.get("categories", "").split(", ")) if self.category_format else ()
        found = {self._filled(self.category_format, {"slug": _slug(name)}): (name, "categories") for name in names}
        if self.archive_format and (date := _date(fields, self.archive_date_format)):
            found[self._filled(self.archive_format, {"date": date})] = date, "archive"
        return found

    def _filled(self, url_format: str, values: dict[str, str]) -> str:
        return posixpath.join(self.folder, re.sub(r"\{(\w+)\}", lambda key: values.get(key[1], ""), url_format))


def _date(fields: Mapping[str, str], date_format: str) -> str:
    date = re.search(r"(?P<yyyy>\d{4})-(?P<MM>\d\d)-(?P<dd>\d\d)", fields.get("date", "").rpartition("created")[2])
    return re.sub("yyyy|MM|dd", lambda part: date[part[0]], date_format) if date else ""


def _slug(title: str) -> str:
    return re.sub(r"[^\w\- ]", "", unicodedata.normalize("NFC", title).strip().lower()).replace(" ", "-")


class MkDocsConventions(Conventions, frozen=True, kw_only=True):
    """A page's address is its path, as it is spelt. Pages come before folders, and both are sorted by name."""

    keys: ClassVar[tuple[str, ...]] = ("title", "slug", "date", "categories", "rendermacros", "ignoremacros")
    links_by_url: ClassVar[bool] = True

    inner: str
    has_directory_urls: bool
    blog: Blog | None

    def address(self, path: str, fields: Mapping[str, str]) -> str | None:
        if not path.startswith(self.inner):
            return None
        stem = posixpath.splitext(path.removeprefix(self.inner))[0]
        folder, name = posixpath.split(stem)
        if self.blog and stem.startswith(self.blog.posts):
            stem = self.blog.stem(fields, name) or stem
        elif name in _INDEX_NAMES:
            return f"{folder}/"
        return self._ended(stem)

    def archives(self, path: str, fields: Mapping[str, str]) -> tuple[Archive, ...]:
        blog = self.blog
        if blog is None or not path.startswith(self.inner + blog.posts):
            return ()
        later = f"{blog.folder}/{blog.page_format}/"  # these are index pages, as the blog's first one is
        archives = [Archive(_POSTS, "", later, blog.per_page["blog"])]
        for stem, (title, kind) in blog.archives(fields).items():
            archives.append(
                Archive(title, self._ended(stem), self._ended(f"{stem}/{blog.page_format}"), blog.per_page[kind])
            )
        return tuple(archives)

    def _ended(self, stem: str) -> str:
        return f"{stem}/" if self.has_directory_urls else f"{stem}.html"

    def title(self, name: str) -> str:
        words = re.sub("[-_]", " ", name)
        return words.capitalize() if words.lower() == words else words

    def sort_key(self, sibling: Sibling, language: str) -> tuple[Any, ...]:
        is_post = self.blog and sibling.path.startswith(self.inner + self.blog.posts)
        return (*by_order(sibling.order), sibling.is_folder, sibling.created if is_post else "", sibling.name)


def identity(site: Site) -> dict[str, str]:
    """Return what the settings say of the site, by the keys of [site]."""
    settings = site.settings
    return {
        "title": text_at(settings, "site_name"),
        "description": text_at(settings, "site_description"),
        "url": text_at(settings, "site_url"),
        "language": text_at(settings, "theme", "language") or text_at(settings, "theme", "locale"),
    }


def layout(sites: list[Site], content: Path) -> Layout:
    """Return how the site is arranged."""
    site, remarks = sites[0], list[str]()
    plugins = enabled_by_name(site.settings, "plugins")
    conventions = MkDocsConventions(
        base_path=urlsplit(identity(site)["url"]).path.rstrip("/") + "/",
        inner=site.inner,
        has_directory_urls=at(site.settings, "use_directory_urls") is not False,
        blog=_blog(plugins["blog"]) if "blog" in plugins else None,
    )
    redirects = {
        conventions.address(site.inner + old, {}) or old: Redirect(nav_entries(new, site.inner)[0].target, site.label)
        for old, new in table_at(plugins, "redirects", "redirect_maps").items()
        if isinstance(new, str)
    }
    nav = nav_entries(at(site.settings, "nav"), site.inner)
    summary = site.source / text_at(plugins, "literate-nav", "nav_file", default="SUMMARY.md")
    has_summary = "literate-nav" in plugins and not nav and summary.is_file()
    blog = conventions.blog
    if at(plugins, "blog", "authors_profiles") is True:
        remarks.append("wikic makes no pages for the blog's `authors_profiles`")
    if blog and nav:
        nav += (
            NavEntry(_POSTS, children=(NavEntry(target=site.inner + blog.posts, kind="folder"),), is_separate=True),
        )
    return Layout(
        conventions=conventions,
        is_ordered=True,
        nav=tuple(map(_with_rest, nav)),
        contents=read_text(summary) if has_summary else "",
        nav_origin=summary.name if has_summary else site.label,
        folders=_folders(site, plugins, remarks),
        redirects=redirects,
        remarks=tuple(remarks),
        filled_pages={posixpath.normpath(f"{site.inner}{blog.folder}/index.md"): "the blog's posts"} if blog else {},
    )


def _blog(options: object) -> Blog:
    folder = posixpath.normpath(text_at(options, "blog_dir", default="blog"))
    posts = posixpath.normpath(text_at(options, "post_dir", default="{blog}/posts").replace("{blog}", folder))
    url_format = text_at(options, "post_url_format", default="{date}/{slug}")
    archive, category = (
        "" if at(options, key) is False else text_at(options, f"{key}_url_format", default=usual)
        for key, usual in (("archive", "archive/{date}"), ("categories", "category/{slug}"))
    )
    date_format = text_at(options, "post_url_date_format", default="yyyy/MM/dd")
    archive_date_format = text_at(options, "archive_url_date_format", default="yyyy")
    page_format = text_at(options, "pagination_url_format", default="page/{page}").strip("/")
    per_page = {"blog": _per_page(options, "")} | {
        key: _per_page(options, f"{key}_") for key in ("archive", "categories")
    }
    return Blog(
        folder, f"{posts}/", url_format, date_format, archive, category, archive_date_format, page_format, per_page
    )


def _per_page(options: object, prefix: str) -> int:
    """Return how many posts a page of one kind of list has, or 0 for all. The blog's own options are the defaults."""
    is_on, count = (
        at(options, key) if at(options, prefix + key) is None else at(options, prefix + key)
        for key in ("pagination", "pagination_per_page")
    )
    if is_on is False:
        return 0
    return count if isinstance(count, int) and count > 0 else 10


def _folders(site: Site, plugins: dict[str, Any], remarks: list[str]) -> dict[str, FolderSettings]:
    """Return the title and the `nav` that a file in each folder gives it."""
    names = tuple(
        text_at(plugins, key, "filename", default=name) for key, name in _FOLDER_FILES.items() if key in plugins
    )
    folders = {}
    for folder, file in folder_files(site.source, names).items() if names else ():
        settings, prefix = data_in(file, remarks), site.inner + folder
        children = tuple(map(_with_rest, nav_entries(at(settings, "nav"), prefix)))
        entry = NavEntry(children=children) if children else None
        folders[prefix.removesuffix("/")] = FolderSettings(text_at(settings, "title"), entry=entry)
    return folders


def _with_rest(entry: NavEntry) -> NavEntry:
    """Let a plugin's `...` or `*` stand for the rest of its folder."""
    if rest := re.fullmatch(r"((?:[^*|]*/)?)(?:\.\.\.|\*+(?:\.md|/)?)(?: *\|.*)?", entry.target):
        return NavEntry(target=rest[1], kind="folder")
    return replace(entry, children=tuple(map(_with_rest, entry.children)))
