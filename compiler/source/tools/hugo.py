"""Reads what Hugo hides: ignored files, resources of leaf bundles, and pages by their front matter or a `cascade`.

Its settings stand in one file, or are spread over `config/`.
"""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from compiler.source.patterns import NotUnderstood, folders_above, hugo_glob, regex, with_folders
from compiler.source.tools.hugo_markup import markdown_options
from compiler.source.tools.settings_files import items, merged, read_data, read_table, read_text, table, text, texts
from compiler.source.tools.tool import (
    Cascade,
    Notes,
    Reader,
    Rules,
    Source,
    ToolFrontMatter,
    date_in_name,
    is_future,
    read_cascade,
)

ENVIRONMENT = "production"

_FORMATS = ("toml", "yaml", "yml", "json")
_FOLDERS = ("config/_default", f"config/{ENVIRONMENT}")

_FILES_OF_ONE_KEY = ("module", "languages", "cascade", "frontmatter", "markup", "params", "permalinks")
_OWN_FOLDERS = ("archetypes", "layouts", "config/_default", ".hugo_build.lock")
_SHARED_KEYS = r"(?im)^\s*(title|theme|baseurl)\s*="
_OWN_KEYS = (
    r"(?im)^\W*(languageCode|contentDir|ignoreFiles|cascade|module\.mounts|build(Drafts|Future|Expired)"
    r"|defaultContentLanguage|disableKinds|(?-i:baseURL|baseurl))\b"
)

_SWITCHES = frozenset({"draft", "headless", "build", "published", "cascade"})
_USUAL_DATES = {"publishdate": ("publishdate", "date"), "expirydate": ("expirydate",)}
_ALIASES = {
    "publishdate": ("publishdate", "pubdate", "published"),
    "expirydate": ("expirydate", "unpublishdate"),
    "lastmod": ("lastmod", "modified"),
}
_DATE_IN_NAME = ":filename"

_Values = dict[str, bool | str | None]


def _read(project: Path, file: Path) -> list[Source]:
    """Return each content folder. Its settings have keys in lower case, and the folder's own mount under `mount`."""
    if not _is_hugo_site(project, file):
        return []
    settings = _lowered(read_table(file)) if file.is_file() else {}
    for folder in _FOLDERS:
        for part in sorted((project / folder).glob("*.*")):
            settings = merged(settings, _read_part(part))
    mounts = _content_mounts(settings)
    sources = [Source(project / mount["source"], settings | {"mount": mount, "project": project}) for mount in mounts]
    usual = project / "content"
    inner = [source.folder.relative_to(usual) for source in sources if source.folder.is_relative_to(usual)]
    if inner and Path() not in inner:  # then whatever else is in content/ is no part of the site
        mount = {"source": "content", "target": "content", "includefiles": [f"{each.as_posix()}/**" for each in inner]}
        sources.append(Source(usual, {"mount": mount, "holds_mounts": True}))
    return sources


def _is_hugo_site(project: Path, file: Path) -> bool:
    """Return whether a settings file is Hugo's. Many programs have a `config.toml`, so that needs more evidence."""
    if file.stem == "hugo":
        return True
    if file.is_dir():
        return (project / _FOLDERS[0]).is_dir() or any(file.glob("hugo.*"))
    if any((project / name).exists() for name in _OWN_FOLDERS):
        return True
    try:
        lines = re.sub("[{,]", "\n", read_text(file))
    except NotUnderstood:
        return False
    is_like_hugos = file.suffix == ".toml" and re.search(_SHARED_KEYS, lines) and "base_url" not in lines  # Zola's key
    return bool(is_like_hugos or re.search(_OWN_KEYS, lines))


def _read_part(file: Path) -> dict[str, Any]:
    if file.suffix[1:] not in _FORMATS:
        return {}
    key = file.stem.lower()
    if key in ("hugo", "config"):
        return _lowered(read_table(file))
    name, _, language = key.partition(".")
    if name not in _FILES_OF_ONE_KEY:
        return {}
    value = read_data(file)
    if isinstance(value, dict):
        value = _lowered(value)
        value = value[name] if list(value) == [name] else value  # the file may repeat its own name as the only key
    if language:
        return {"languages": {language: value if name == "languages" else {name: value}}}
    return {name: value}


def _lowered(settings: dict[str, Any], depth: int = 3) -> dict[str, Any]:
    """Return the settings with their keys in lower case, as deep as a language's own settings lie."""
    return {
        str(key).lower(): _lowered(value, depth - 1) if isinstance(value, dict) and depth > 1 else value
        for key, value in settings.items()
    }


def _content_mounts(settings: dict[str, Any]) -> list[dict[str, Any]]:
    listed = items(table(settings.get("module"), "module").get("mounts"), "module.mounts")
    mounts = []
    for mount in (_lowered(table(each, "a mount")) for each in listed):
        target = text(mount.get("target"), "a mount's target").strip("/")
        if target.partition("/")[0] == "content":
            mounts.append(mount | {"source": text(mount.get("source"), "a mount's source"), "target": target})
    if mounts:
        return mounts
    shared = text(settings.get("contentdir"), "contentDir", "content")
    languages = table(settings.get("languages"), "languages")
    own = {
        code: text(each.get("contentdir"), "contentDir") for code, each in languages.items() if isinstance(each, dict)
    }
    folders = {folder: code for code, folder in own.items() if folder}
    if not own or not all(own.values()):
        folders[shared] = ""
    return [{"source": folder, "target": "content", "lang": code} for folder, code in folders.items()]


class HugoRules(Rules, frozen=True):
    """What Hugo hides in one source folder."""

    has_themes: ClassVar[bool] = True

    folder: str  # from the project folder
    absolute_folder: str  # empty unless a pattern in ignoreFiles needs it
    target: str  # where the folder is mounted, below content/
    ignored: tuple[str, ...]
    mounted: tuple[str, ...]
    unmounted: tuple[str, ...]
    holds_mounts: bool  # the folder is not read itself, and its mounted parts have rules of their own
    language: str
    languages: dict[str, bool]  # whether each one is built
    cascades: dict[str, tuple[Cascade, ...]]  # by language, and "" for all
    start_keys: tuple[str, ...]  # the keys that may hold the date of publication, in order
    expiry_keys: tuple[str, ...]
    time_zone: str

    def hides_path(self, path: str, is_note: bool) -> str:
        entries = with_folders(path)
        if any(map(self._is_ignored, entries)):
            return "ignoreFiles matches it"
        if any(hugo_glob(pattern)(entry) for pattern in self.unmounted for entry in entries):
            return "its mount excludes it"
        if not is_note:
            return ""
        if self.mounted and not any(hugo_glob(pattern)(path) for pattern in self.mounted):
            return "no mount or contentDir includes it"
        if "/#" in f"/{path}" or "~/" in path:
            return "its name, or a folder's, starts with `#` or ends with `~`"
        return "" if self.languages.get(self._language_of(path), True) else "its language is disabled"

    def hides_by_place(self, path: str, notes: Notes) -> str:
        if self.holds_mounts:
            return ""
        # An index.md at the very top also makes a leaf bundle, but that is a slip, and Hugo warns of it.
        for folder in folders_above(path)[1:]:
            is_bundle = any(name.startswith("index.") for name in notes.index_files(folder))
            if is_bundle and not path[len(folder) :].lower().startswith("index."):
                return "it is a resource of a leaf bundle, not a page"
        return ""

    def hides_by_front_matter(self, path: str, notes: Notes) -> str:
        if self.holds_mounts:
            return ""
        own, language = notes.front_matter(path), self._language_of(path)
        above = dict(self._bundles_above(path, language, notes))
        if any(front_matter.is_unreadable for front_matter in (own, *above.values())):
            return "its front matter, or that of an index file above it, cannot be read"
        handed_down: _Values = {}
        cascades = [entry for front_matter in above.values() for entry in front_matter.cascade]
        for entry in (*cascades, *self.cascades.get(language, ()), *self.cascades[""]):
            if self._is_target(entry.target, path, language):
                handed_down = entry.values | handed_down
        if reason := self._objection(own.values, path, notes):
            return f"it has {reason}"
        if reason := self._objection(handed_down | own.values, path, notes):
            return f"a cascade gives it {reason}"
        # A front page that is a draft says nothing about the rest of the site.
        bundles = [front_matter for folder, front_matter in above.items() if folder or self.target]
        is_in_draft = any(front_matter.values.get("draft", False) is not False for front_matter in bundles)
        return "it is in a bundle that is a draft" if is_in_draft else ""

    def front_matter_keys(self) -> frozenset[str]:
        return frozenset() if self.holds_mounts else _SWITCHES.union(self.start_keys, self.expiry_keys)

    def _is_ignored(self, entry: str) -> bool:
        """Return whether ignoreFiles matches.

        Hugo matches absolute paths. Here only a pattern that spells one out does, so that every clone agrees.
        """
        path = f"{self.folder}/{entry}"
        return any(
            regex(pattern).search(spelling)
            for pattern in self.ignored
            for spelling in (path, f"/{path}", f"{self.absolute_folder}/{entry}" if _is_absolute(pattern) else path)
        )

    def _objection(self, values: _Values, path: str, notes: Notes) -> str:
        for key in ("draft", "headless"):
            if values.get(key, False) is not False:
                return f"`{key}: true`"
        if values.get("published") is False and "draft" not in values:
            return "`published: false`"
        if values.get("build") is False:
            return "a `build.render` other than `always`"
        dates = values | {_DATE_IN_NAME: date_in_name(re.sub(r"/index\.[^/]*$", "", path))}
        start = next((date for key in self.start_keys if isinstance(date := dates.get(key), str)), None)
        if start and is_future(start, self.time_zone, notes):
            return "a date that has not come"
        for date in (values[key] for key in self.expiry_keys if values.get(key, False) is not False):
            if not isinstance(date, str):
                return "an expiry date that is no date"
            return "" if is_future(date, self.time_zone, notes) else "an expiry date that has passed"
        return ""

    def _bundles_above(self, path: str, language: str, notes: Notes) -> Iterator[tuple[str, ToolFrontMatter]]:
        """Yield each bundle that holds the page, nearest first, with its header in the page's language."""
        for folder in reversed(folders_above(path)):
            by_language = {
                self._language_of(name): front_matter for name, front_matter in notes.index_files(folder).items()
            }
            if front_matter := by_language.get(language) or by_language.get(self.language):
                yield folder, front_matter

    def _language_of(self, path: str) -> str:
        suffix = posixpath.splitext(posixpath.splitext(path)[0])[1][1:].lower()
        return suffix if suffix in self.languages else self.language

    def _is_target(self, target: dict[str, str], path: str, language: str) -> bool:
        """Return whether a cascade's target matches a page. A condition that is not known here counts as met."""
        folder, name = posixpath.split(posixpath.splitext(f"/{self.target}{path}".lower())[0])
        name = name.removesuffix(f".{language}")
        page = folder if name in ("index", "_index") else posixpath.join(folder, name)
        kind = "section" if name == "_index" else "page"
        facts = {
            "path": (page, page.replace(" ", "-")),
            "kind": ("home" if page == "/" else kind,),
            "lang": (language,),
            "environment": (ENVIRONMENT,),
        }
        return all(any(map(hugo_glob(glob), facts[key])) for key, glob in target.items() if glob and key in facts)


def _is_absolute(pattern: str) -> bool:
    return pattern.startswith(("^/", "/home/", "/Users/"))


def _rules(source: Source) -> Rules:
    settings, mount = source.settings, source.settings["mount"]
    languages = {code: each for code, each in table(settings.get("languages"), "languages").items() if code[:1] != "_"}
    languages = {code: table(each, f"languages.{code}") for code, each in languages.items()}
    disabled = [code.lower() for code in texts(settings.get("disablelanguages"), "disableLanguages")]
    default = text(settings.get("defaultcontentlanguage"), "defaultContentLanguage", "en")
    start_keys = () if settings.get("buildfuture") is True else _date_keys(settings.get("frontmatter"), "publishdate")
    expiry_keys = () if settings.get("buildexpired") is True else _date_keys(settings.get("frontmatter"), "expirydate")
    keys = _SWITCHES.union(start_keys, expiry_keys)
    ignored = texts(settings.get("ignorefiles"), "ignoreFiles")
    files = texts(mount.get("files"), "a mount's files")
    mounted = [*texts(mount.get("includefiles"), "includeFiles"), *(each for each in files if each[0] != "!")]
    unmounted = [*texts(mount.get("excludefiles"), "excludeFiles"), *(each[1:] for each in files if each[0] == "!")]
    return HugoRules(
        folder=posixpath.normpath(mount["source"]),
        absolute_folder=source.folder.as_posix() if any(map(_is_absolute, ignored)) else "",
        target=f"{mount['target']}/".removeprefix("content/"),
        ignored=ignored,
        mounted=_from_top(mounted),
        unmounted=_from_top(unmounted),
        holds_mounts="holds_mounts" in settings,
        language=(text(mount.get("lang"), "a mount's lang") or default).lower(),
        languages={code: not (each.get("disabled") or code in disabled) for code, each in languages.items()},
        cascades={code: read_cascade(each.get("cascade"), keys) for code, each in {"": settings, **languages}.items()},
        start_keys=start_keys,
        expiry_keys=expiry_keys,
        time_zone=text(settings.get("timezone"), "timeZone"),
    )


def _from_top(globs: list[str]) -> tuple[str, ...]:
    """Return a mount's globs as they match a path with no slash in front, where `**/` may also stand for no folder."""
    cleaned = [glob.strip().strip("/") for glob in globs]
    return tuple(dict.fromkeys([*cleaned, *(glob.removeprefix("**/") for glob in cleaned)]))


def _date_keys(frontmatter: Any, kind: str) -> tuple[str, ...]:
    """Return the keys from which a kind of date is taken, which the `frontmatter` table may change."""
    listed = [key.lower() for key in texts(table(frontmatter, "frontmatter").get(kind), kind)] or [":default"]
    keys = [each for key in listed for each in (_USUAL_DATES[kind] if key == ":default" else (key,))]
    return tuple(alias for key in keys for alias in _ALIASES.get(key, (key,)))


HUGO = Reader(_read, _rules, markdown_options)
