"""What every template can read: the site's identity, a page's language and direction, and the way to its folder."""

import re
from pathlib import Path
from unicodedata import bidirectional
from urllib.parse import quote, urlsplit

from msgspec import Struct

from compiler.link.addresses import root_from
from compiler.link.navigation import Item
from compiler.settings import SiteSettings
from compiler.site.theme import Template

_EDIT_PAGES = {"gitlab.com": "-/edit", "codeberg.org": "_edit"}  # any other host is taken to work as GitHub does

_RIGHT_TO_LEFT_LANGUAGES = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}

# As UTF-8, where the first byte or two name the script. Patterns over ranges of characters are slow to compile.
_MAYBE_RIGHT_TO_LEFT = rb"[\xd6-\xde]"  # with the end of the Armenian alphabet
_SHARING_HAN = {"ja": rb"\xe3[\x81-\x83]", "ko": rb"[\xea-\xed]", "zh": rb"[\xe4-\xe9]"}


class Identity(Struct, frozen=True):
    """What the settings say about the site as a whole. Templates read it as `site`."""

    title: str
    description: str
    language: str
    direction: str
    url: str  # ends in a slash; empty if none is set

    @property
    def base_path(self) -> str:
        """Return the path of the site's root on its host."""
        return urlsplit(self.url).path or "/"


def identity_of(site: SiteSettings) -> Identity:
    """Return the site's settings in the form that templates and feeds use."""
    url = quote(site.url.rstrip("/"), safe=":/%[]@+") + "/" if site.url else ""
    direction = "rtl" if site.language.lower().partition("-")[0] in _RIGHT_TO_LEFT_LANGUAGES else "ltr"
    return Identity(site.title, site.description, site.language, direction, url)


def edit_url_pattern(site: SiteSettings, content: Path, repository_root: Path) -> str:
    """Return the URL at which a note is edited, with `{path}` for its path, or nothing if pages get no such link."""
    if site.edit_url or not site.repository:
        return site.edit_url or ""
    repository = site.repository.rstrip("/").removesuffix(".git")
    folders = content.relative_to(repository_root).parts if content.is_relative_to(repository_root) else ()
    action = _EDIT_PAGES.get(urlsplit(repository).netloc, "edit")
    return "/".join([repository, action, *map(quote, (site.branch, *folders)), "{path}"])


def direction_of(sample: str, otherwise: str) -> str:
    """Return which way most of a text's letters run. A browser goes by the first, which is often a product's name."""
    if re.search(_MAYBE_RIGHT_TO_LEFT, sample.encode()):
        kinds = list(map(bidirectional, sample))
        return "rtl" if 2 * (kinds.count("R") + kinds.count("AL")) > kinds.count("L") else "ltr"
    return "ltr" if otherwise == "ltr" or any(map(str.isalpha, sample)) else otherwise


def language_of(sample: str, otherwise: str) -> str:
    """Return whether a text is Chinese, Japanese or Korean, since each draws the same characters differently."""
    data = sample.encode()
    for language, script in _SHARING_HAN.items():
        if 8 * len(re.findall(script, data)) > len(sample):
            is_the_sites = otherwise.startswith(tuple(_SHARING_HAN) if language == "zh" else language)
            return otherwise if is_the_sites else language
    return otherwise


class Link(Struct, frozen=True, array_like=True, gc=False):
    """A title and the address that it leads to."""

    title: str
    address: str


class RenderContext(Struct, frozen=True):
    """A template together with what it is given on every page."""

    template: Template
    site: Identity

    def render(self, address: str, title: str, trail: tuple[Item, ...] = (), **variables: object) -> bytes:
        """Render the file at an address. `trail` has the folders or sections on the way to it."""
        from compiler.site.rendering import render

        common = {
            "site": self.site,
            "root": root_from(address),
            "address": address,
            "title": title,
            "breadcrumbs": trail,
            "open_folders": " ".join(item.folder_id for item in trail),
        }
        return render(self.template.name, self.template.code, common | variables)
