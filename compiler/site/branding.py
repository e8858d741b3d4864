"""Finds and emits what the settings add to every page: the logo, the icon, the social image and the footer's links."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from compiler.document.media import medium
from compiler.engine.hashing import digest_file
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import Incomplete, Withheld
from compiler.link.addresses import RESERVED, as_url, is_web_url
from compiler.link.resolver import Resolver, Unresolved
from compiler.problems import Problem, Reporting
from compiler.settings import Settings
from compiler.site.context import FooterLink, SiteImage
from compiler.site.images import shape_of
from compiler.site.output import Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.source.stage import Sources

_IMAGE_KEYS = ("logo", "icon", "image")


class NamedFile(Struct, frozen=True):
    """The file that a setting names, or the reason for which it cannot be used."""

    name: str
    location: str = ""
    digest: str = ""
    fault: str = ""


class _Image(Reporting):
    image: SiteImage | None = None
    data: bytes = b""


class _Link(Reporting):
    link: FooterLink | None = None


SITE_IMAGE = Step("site-image", _Image)
SITE_IMAGE_FILE = emitting_step("site-image-file")
FOOTER_LINK = Step("footer-link", _Link)


def find_file(settings: Settings, sources: Sources, name: str) -> NamedFile:
    """Look for a file in the content folder, and then beside wikic.toml. A private one is not read."""
    content = settings.content_folder
    for folder in (content, settings.root.resolve()):
        file = Path(os.path.normpath(folder / name.lstrip("/")))
        if file.is_relative_to(content):
            path = unicodedata.normalize("NFC", file.relative_to(content).as_posix())
            known = sources.files.table.get(path)
            exists, is_public = known is not None or file.exists(), known is not None and known.kind == "attachment"
            file = sources.files.scan.location(path)
        else:
            exists, is_public = file.exists(), _is_public(settings, sources, file)
        if exists and not is_public:
            return NamedFile(name, fault="is private: it is excluded, hidden, ignored by git, or outside the project")
        if exists:
            with suppress(OSError):
                return NamedFile(name, str(file), digest_file(str(file)))
            return NamedFile(name, fault="cannot be read")
    return NamedFile(name, fault="is neither in the content folder nor beside wikic.toml")


def _is_public(settings: Settings, sources: Sources, file: Path) -> bool:
    """Return whether a file outside the content folder may be published."""
    root = settings.root.resolve()
    if file != file.resolve() or not file.is_relative_to(root):
        return False
    path = file.relative_to(root).as_posix()
    return not ("/." in f"/{path}" or sources.rules.hides_file(file) or sources.rules.excludes(path))


def bad_setting(key: str, message: str) -> Problem:
    """Return the warning about a key of [site] whose value is left out."""
    return Problem("unusable-setting", f"wikic.toml: site.{key}: {message}", path=".")


def emit_site_images(engine: Engine, output: Output, settings: Settings, sources: Sources) -> dict[str, SiteImage]:
    """Emit the images that the settings name, and return those that can be used, by key."""
    names = {key: name for key in _IMAGE_KEYS if (name := getattr(settings.site, key))}
    files = engine.input("site images", {key: find_file(settings, sources, name) for key, name in names.items()})
    images = engine.derive(SITE_IMAGE, sorted(names), lambda key: _read_image(key, files.get()[key]))
    output.emit(SITE_IMAGE_FILE, sorted(names), images.__getitem__, _image_file, settings=None)
    return {key: image for key in names if (image := images[key].image)}


def _read_image(key: str, file: NamedFile) -> _Image:
    from compiler.attachments.public import open_public
    from compiler.attachments.shapes import BadImage, Shape

    def left_out(fault: str) -> _Image:
        return _Image(problems=[bad_setting(key, f"{file.name} {fault}")])

    suffix = Path(file.name).suffix.lower()
    if file.fault:
        return left_out(file.fault)
    if medium(file.name) != "image" and suffix != ".ico":
        return left_out("is not an image")
    if key == "image" and suffix in (".svg", ".ico"):
        return left_out("would not be shown by other sites; use a PNG or a JPEG")
    try:
        with open_public(Path(file.location)) as opened:
            data = opened.read()
        shape = None if suffix == ".ico" else shape_of(file.name, data)
    except (BadImage, Incomplete, Withheld) as reason:
        return left_out(f"is not published: {reason}")
    width, height, _ = shape or Shape(0, 0)
    return _Image(SiteImage(f"{RESERVED}site/{key}{suffix}", width, height), data)


def _image_file(_: None, read: _Image) -> SiteFiles:
    return {read.image.address: read.data} if read.image else {}


def link_footer_links(engine: Engine, settings: Settings, resolver: Resolver) -> tuple[FooterLink, ...]:
    """Return the footer's links in their order, without those that lead to no public page."""
    targets = engine.input("footer links", settings.site.footer_links)
    titles = list(settings.site.footer_links)
    linked = engine.derive(FOOTER_LINK, sorted(titles), lambda title: _link(resolver, title, targets.get()[title]))
    return tuple(found for title in titles if (found := linked[title].link))


def _link(resolver: Resolver, title: str, typed: str) -> _Link:
    if is_web_url(typed):
        return _Link(FooterLink(title, typed, is_outside=True))
    try:
        target = resolver.resolve_setting(typed)
    except Unresolved as error:
        return _Link(problems=[bad_setting("footer_links", f"{typed} {error.reason}")])
    return _Link(FooterLink(title, as_url(target.address, target.anchor), is_outside=False))
