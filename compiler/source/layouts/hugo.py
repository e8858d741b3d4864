"""Reads how Hugo arranges a site: bundles, `slug`, `url`, `permalinks`, `aliases`, languages and `weight`."""

import posixpath
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from msgspec import Struct

from compiler.source.dates import moment
from compiler.source.layouts.layout import Conventions, Layout, Redirect, Sibling, by_order
from compiler.source.layouts.values import at, folder_files, list_at, table_at, text_at
from compiler.source.tools.hugo import HugoRules
from compiler.source.tools.sites import Site

_MONTHS = "january february march april may june july august september october november december".split()
_DATE_KEYS = ("date", "publishdate", "pubdate", "lastmod", "modified")  # the first that a page has is its date
_DAYS = "monday tuesday wednesday thursday friday saturday sunday".split()


class Mount(Struct, frozen=True):
    """One folder of pages, with its place in the site and its language."""

    inner: str
    target: str
    language: str


class HugoConventions(Conventions, frozen=True, kw_only=True):
    """A page's address is its path in lower case, unless front matter or a pattern in `permalinks` gives another."""

    keys: ClassVar[tuple[str, ...]] = ("title", "linktitle", "slug", "url", *_DATE_KEYS)
    label_key: ClassVar[str] = "linktitle"
    links_by_url: ClassVar[bool] = True

    mounts: tuple[Mount, ...]  # the deepest first
    languages: dict[str, str]  # with what each one's addresses begin, and the default one first
    permalinks: dict[str, dict[str, str]]  # by kind of page, and then by top section
    sections: tuple[str, ...]  # the folders that have an `_index.md`, if a pattern needs them
    has_ugly_urls: bool
    ugly_sections: tuple[str, ...]  # the top sections that have them, if not all do
    keeps_case: bool
    drops_accents: bool

    def address(self, path: str, fields: Mapping[str, str]) -> str | None:
        if (mount := self._mount(path)) is None:
            return None
        stem, language = posixpath.splitext(mount.target + path.removeprefix(mount.inner))[0], mount.language
        if (suffix := posixpath.splitext(stem)[1][1:].lower()) in self.languages:
            stem, language = posixpath.splitext(stem)[0], suffix
        top = self.languages.get(language, "")
        if url := fields.get("url"):
            return url if url.startswith("/") else top + url
        return top + self._urlized(self._in_language(stem.replace(" ", "-"), fields))

    def looked_up(self, source: str, name: str) -> list[str]:
        own, suffix = self._mount(source), posixpath.splitext(posixpath.splitext(source)[0])[1]
        stem = name.removesuffix(".md").rstrip("/")
        places = [] if name.startswith("/") else [f"./{stem}"]
        # A path also starts at the top of the page's own language, and a bare name may be that of a page anywhere.
        places += [posixpath.join("/", own.inner if own else "", stem.lstrip("/")), *([] if "/" in name else [stem])]
        languages = [suffix, ""] if suffix[1:].lower() in self.languages else ["", *(f".{c}" for c in self.languages)]
        endings = [f"{file}{language}.md" for language in languages for file in ("", "/index", "/_index")]
        return [place.rstrip("/") + ending for place in places for ending in endings]

    def is_index(self, path: str) -> bool:
        language, original = self.translation(path)
        return not language and posixpath.splitext(posixpath.basename(original))[0] in ("index", "_index")

    def is_section(self, folder: str) -> bool:
        mount = self._mount(f"{folder}/")
        return mount is None or "/" not in (mount.target + f"{folder}/".removeprefix(mount.inner)).rstrip("/")

    def translation(self, path: str) -> tuple[str, str]:
        stem, suffix = posixpath.splitext(path)
        original, code = posixpath.splitext(stem)
        if (language := code[1:].lower()) not in self.languages:
            return "", path
        return "" if language == next(iter(self.languages)) else language, original + suffix

    def _mount(self, path: str) -> Mount | None:
        return next((mount for mount in self.mounts if path.startswith(mount.inner)), None)

    def _in_language(self, stem: str, fields: Mapping[str, str]) -> str:
        *sections, name = stem.split("/")
        is_section = name == "_index" or stem == "index"
        if name.lower() in ("index", "_index"):
            name = sections.pop() if sections else ""
        if not name:
            return ""
        own = [*sections, name] if is_section else sections
        if pattern := self.permalinks["section" if is_section else "page"].get(own[0].lower() if own else "/"):
            real = [each for depth, each in enumerate(own, 1) if depth == 1 or "/".join(own[:depth]) in self.sections]
            address = _expanded(pattern, real, name, fields)
        else:
            address = "/".join([*sections, name if is_section else fields.get("slug") or name])
        address = address.strip("/")
        is_ugly = self.has_ugly_urls or (bool(own) and own[0].lower() in self.ugly_sections)
        return f"{address}.html" if is_ugly and not is_section else address

    def _urlized(self, address: str) -> str:
        if self.drops_accents:
            address = "".join(each for each in unicodedata.normalize("NFD", address) if not unicodedata.combining(each))
        kept = "".join(each for each in address if unicodedata.category(each)[0] in "LNMZ" or each in "./_#+~-@")
        hyphenated = re.sub(r"\s+", "-", re.sub(r"(?<=-)\s+|\s+(?=-)", "", kept.strip()))
        return hyphenated if self.keeps_case else hyphenated.lower()

    def alias(self, address: str, alias: str) -> str | None:
        old = posixpath.normpath(posixpath.join("/", posixpath.dirname(address.rstrip("/")), alias))
        # A path starts at the top of the page's language, unless it names that, as older versions of Hugo needed.
        top = next((each for each in self.languages.values() if each and address.lstrip("/").startswith(each)), "")
        return old if f"{old}/".startswith(f"/{top}") else f"/{top}{old[1:]}"

    def sort_date(self, created: str, updated: str) -> str:
        return created or updated

    def sort_key(self, sibling: Sibling, language: str) -> tuple[Any, ...]:
        from compiler.collation import sort_key

        seconds = moment(sibling.created).timestamp() if sibling.created else float("-inf")
        title = sort_key(sibling.title, language, numeric=False)
        return (*by_order(sibling.order or None), -seconds, title, sibling.name)


def _date(fields: Mapping[str, str]) -> str:
    return next((fields[key] for key in _DATE_KEYS if fields.get(key)), "")


def _expanded(pattern: str, sections: list[str], name: str, fields: Mapping[str, str]) -> str:
    """Return a pattern of `permalinks` with its tokens filled in."""
    day = date.min
    slug, title = (fields.get(key, "").replace("+", "") for key in ("slug", "title"))
    with suppress(ValueError):
        day = date.fromisoformat(_date(fields)[:10])
    tokens = {
        **dict.fromkeys(("year", "2006"), str(day.year)),
        **dict.fromkeys(("month", "01"), f"{day.month:02}"),
        **dict.fromkeys(("day", "02"), f"{day.day:02}"),
        **dict.fromkeys(("filename", "contentbasename"), name),
        **dict.fromkeys(("slugorfilename", "slugorcontentbasename"), slug or name),
        "06": f"{day.year % 100:02}",
        "1": str(day.month),
        "2": str(day.day),
        "monthname": _MONTHS[day.month - 1],
        "weekday": str(day.isoweekday() % 7),
        "weekdayname": _DAYS[day.weekday()],
        "yearday": str(day.timetuple().tm_yday),
        "section": "".join(sections[:1]),
        "title": title,
        "slug": slug or title,
    }

    def filled(token: re.Match[str]) -> str:
        return "/".join(_sliced(sections, token[2] or ":")) if token[1] == "sections" else tokens.get(token[1], "")

    return re.sub(r":(\w+)(?:\[((?:\d*|last)(?::(?:\d*|last))?)\])?", filled, pattern)


def _sliced(sections: list[str], bounds: str) -> list[str]:
    start, *end = (len(sections) - 1 if each == "last" else int(each) if each else None for each in bounds.split(":"))
    return sections[start : end[0] if end else (start or 0) + 1]


def identity(site: Site) -> dict[str, str]:
    """Return what the settings say of the site, by the keys of [site]."""
    assert isinstance(site.rules, HugoRules)
    code = site.rules.language
    settings = {**site.settings, **table_at(site.settings, "languages", code)}
    return {
        "title": text_at(settings, "title"),
        "description": text_at(settings, "params", "description"),
        "url": text_at(settings, "baseurl"),
        "language": text_at(settings, "locale") or text_at(settings, "languagecode") or code,
    }


def layout(sites: list[Site], content: Path) -> Layout:
    """Return how the site is arranged."""
    settings = sites[0].settings
    rules = {site.inner: site.rules for site in sites if isinstance(site.rules, HugoRules)}
    mounts = [Mount(inner, each.target, each.language) for inner, each in rules.items() if not each.holds_mounts]
    default = text_at(settings, "defaultcontentlanguage", default="en").lower()
    at_top = "" if at(settings, "defaultcontentlanguageinsubdir") is True else default
    permalinks = table_at(settings, "permalinks")
    for_both = {section: pattern for section, pattern in permalinks.items() if isinstance(pattern, str)}
    conventions = HugoConventions(
        base_path=urlsplit(text_at(settings, "baseurl")).path.rstrip("/") + "/",
        mounts=tuple(sorted(mounts, key=lambda mount: -len(mount.inner))),
        languages={code: "" if code == at_top else f"{code}/" for code in (default, *table_at(settings, "languages"))},
        permalinks={
            "page": for_both | {section: str(each) for section, each in table_at(permalinks, "page").items()},
            "section": {section: str(each) for section, each in table_at(permalinks, "section").items()},
        },
        sections=_sections(content, mounts) if ":sections" in str(permalinks) else (),
        has_ugly_urls=at(settings, "uglyurls") is True,
        ugly_sections=tuple(name for name, is_on in table_at(settings, "uglyurls").items() if is_on is True),
        keeps_case=at(settings, "disablepathtolower") is True,
        drops_accents=at(settings, "removepathaccents") is True,
    )
    mounted = [
        text_at(each, "source") for each in list_at(settings, "module", "mounts") if at(each, "target") == "static"
    ]
    static = mounted or list_at(settings, "staticdir") or ["static"]
    # The default language's front page is reached both with and without its code.
    old, new = (f"{default}/", "/") if at_top else ("index.html", f"/{default}/")
    has_both = len(conventions.languages) > 1 or not at_top
    return Layout(
        conventions=conventions,
        is_ordered=True,
        redirects={old: Redirect(new, sites[0].label)} if has_both else {},
        static=tuple(sites[0].project / str(each) for each in static),
    )


def _sections(content: Path, mounts: list[Mount]) -> tuple[str, ...]:
    folders = (each.target + path for each in mounts for path in folder_files(content / each.inner, ("_index.md",)))
    return tuple(sorted({folder.removesuffix("/").replace(" ", "-") for folder in folders}))
