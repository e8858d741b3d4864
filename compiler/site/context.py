"""What every template can read: the site's identity and the way to a page's folder."""

from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlsplit

from msgspec import Struct

from compiler.link.addresses import root_from
from compiler.link.navigation import Item
from compiler.settings import SiteSettings
from compiler.site.labels import Labels
from compiler.site.theme import Template
from compiler.site.writing import Writing, direction_of_language
from compiler.source.github_wiki import repository_of_wiki

_EDIT_PAGES = {"gitlab.com": "-/edit", "codeberg.org": "_edit"}  # any other host is taken to work as GitHub does


class SiteImage(Struct, frozen=True):
    """An image that a setting names. Its size is zero if it states none."""

    address: str
    width: int
    height: int


class FooterLink(Struct, frozen=True):
    """A link under every page."""

    title: str
    url: str  # from the site's top, unless it leads outside
    is_outside: bool


class Identity(Struct, frozen=True):
    """What the settings say about the site as a whole. Templates read it as `site`."""

    title: str
    description: str
    language: str
    direction: str
    url: str  # ends in a slash; empty if none is set
    logo: SiteImage | None = None
    icon: SiteImage | None = None
    image: SiteImage | None = None
    footer_links: tuple[FooterLink, ...] = ()

    @property
    def base_path(self) -> str:
        """Return the path of the site's root on its host."""
        return urlsplit(self.url).path or "/"

    @property
    def writing(self) -> Writing:
        """Return the site's language and direction."""
        return Writing(self.language, self.direction)


def identity_of(site: SiteSettings) -> Identity:
    """Return the site's settings in the form that templates and feeds use."""
    url = quote(site.url.rstrip("/"), safe=":/%[]@+") + "/" if site.url else ""
    direction = direction_of_language(site.language)
    return Identity(site.title, site.description, site.language, direction, url)


def edit_url_pattern(site: SiteSettings, content: Path, repository_root: Path) -> str:
    """Return the URL at which a note is edited, for `edit_url_of` to fill in, or nothing if there is no such link."""
    if site.edit_url or not site.repository:
        return site.edit_url or ""
    if owner := repository_of_wiki(site.repository):
        return f"{owner}/wiki/{{name}}/_edit"
    repository = site.repository.rstrip("/").removesuffix(".git")
    folders = content.relative_to(repository_root).parts if content.is_relative_to(repository_root) else ()
    action = _EDIT_PAGES.get(urlsplit(repository).netloc, "edit")
    return "/".join([repository, action, *map(quote, (site.branch, *folders)), "{path}"])


def edit_url_of(pattern: str, path: str) -> str:
    """Fill a pattern's `{path}` with a note's path, and its `{name}` with the file's name without a suffix."""
    return pattern and pattern.replace("{path}", quote(path)).replace("{name}", quote(PurePosixPath(path).stem))


class Link(Struct, frozen=True, array_like=True, gc=False):
    """A title and the address that it leads to."""

    title: str
    address: str


class RenderContext(Struct, frozen=True):
    """A template together with what it is given on every page."""

    template: Template
    site: Identity
    label: Labels

    def render(self, address: str, title: str, trail: tuple[Item, ...] = (), **variables: object) -> bytes:
        """Render the file at an address. `trail` has the folders or sections on the way to it."""
        from compiler.site.rendering import render

        common = {
            "site": self.site,
            "label": self.label,
            "social_image": (self.site.url or root_from(address)) + self.site.image.address if self.site.image else "",
            "language": self.site.language,
            "direction": self.site.direction,
            "root": root_from(address),
            "address": address,
            "title": title,
            "breadcrumbs": trail,
            "open_folders": " ".join(item.folder_id for item in trail),
        }
        return render(self.template.name, self.template.code, common | variables)
