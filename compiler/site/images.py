"""Measures the images that pages use, and emits smaller copies of the large ones."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from compiler.document.media import medium
from compiler.engine.database import IndexSpec, Table
from compiler.engine.hashing import digest, digest_bytes
from compiler.engine.runner import Engine
from compiler.engine.step import Step
from compiler.errors import Incomplete, Withheld
from compiler.link.addresses import MADE_IMAGES, as_url
from compiler.link.embeds import ExpandedPage
from compiler.link.stage import Links
from compiler.problems import Problem, Reporting
from compiler.site.output import Emitted, Output, emitting_step
from compiler.site.output_folder import SiteFiles
from compiler.source.files import Files, is_static

if TYPE_CHECKING:
    from compiler.attachments.shapes import Shape

_WIDTHS = (384, 768, 1408)  # a thumbnail, a phone and the theme's column, each at two pixels for one
_BYTES_WORTH_COPIES = 200_000
_BYTES_OF_PLACEHOLDER = 64  # a file that holds no more was never a picture
_TALLEST_WEBP = 16_383
# Destinations keep the copy that they have under a name. So raise this when copies should look different.
_RECIPE = 1


class Measured(Reporting, gc=False):
    """An image's size as a browser shows it, or zeros if that is unknown."""

    width: int = 0
    height: int = 0
    content: str = ""  # the digest that its copies are named after, if it gets any
    copy_widths: list[int] = []


class Picture(Struct, frozen=True, array_like=True, gc=False):
    """What a page needs to show an image."""

    width: int
    height: int
    copies: dict[int, str]  # addresses by width, the narrowest first


_BY_CONTENT: IndexSpec[Measured, list[int]] = IndexSpec(
    "content", list[int], lambda _, image: {image.content: image.copy_widths} if image.content else {}
)
MEASURE = Step("image-size", Measured, _BY_CONTENT)
COPIES = emitting_step("image-copies", seconds_each=0.1)
CHECK = Step("image-check", Reporting)


class Images(Struct, frozen=True):
    """The sizes of the attachments that are images, and the copies of each content."""

    _measured: Table[Measured]
    _copies: Table[Emitted]

    def used_by(self, page: ExpandedPage) -> dict[str, Picture]:
        """Return the images of a page, of its embeds and of its queries' results, by URL from the site's top."""
        return dict(self._pictures(page))

    def _pictures(self, page: ExpandedPage) -> Iterator[tuple[str, Picture]]:
        for target in page.targets:
            if target.kind == "file" and (image := self._measured.get(target.path)) and image.width:
                widths = image.copy_widths if image.content and self._copies[image.content].files else []
                copies = {width: _copy_address(image.content, width) for width in widths}
                yield as_url(target.address), Picture(image.width, image.height, copies)
        for embed in page.embeds.values():
            yield from self._pictures(embed)


def emit_images(engine: Engine, output: Output, files: Files, links: Links) -> Images:
    """Measure each image and make its copies. Pages wait for those, so that none names a copy that failed."""
    paths = [path for path in links.attachments if medium(path) == "image" and not is_static(path)]
    measured = engine.derive(MEASURE, paths, partial(_measure, engine, files), in_workers=True)
    by_content = measured.index(_BY_CONTENT)

    def gather(content: str) -> tuple[str, list[int], bytes]:
        path, widths = min(by_content[content].items())
        return content, widths, _public_bytes(engine, files, path)

    def check(content: str) -> Reporting:
        failed = () if copies[content].files else by_content[content]
        return Reporting(problems=[replace(_warning("bad-image", "it is damaged"), path=path) for path in failed])

    output.emit(COPIES, by_content.keys(), gather, _make_copies, settings=_RECIPE)
    copies = engine.finish(COPIES)
    engine.derive(CHECK, by_content.keys(), check)
    return Images(measured, copies)


def shape_of(name: str, data: bytes) -> "Shape | None":
    """Return an image's shape, if it states one. Raises `BadImage`."""
    if name.lower().endswith(".svg"):
        from compiler.attachments.shapes import svg_shape

        return svg_shape(data)
    from compiler.attachments.pixels import raster_shape

    return raster_shape(data)


def _public_bytes(engine: Engine, files: Files, path: str) -> bytes:
    from compiler.attachments.public import open_public

    with suppress(OSError, Incomplete, Withheld), open_public(files.locate(path)) as file:
        return file.read()
    engine.report_untracked_read()  # the step that copies the file reports the error
    return b""


def _measure(engine: Engine, files: Files, path: str) -> Measured:
    from compiler.attachments.shapes import BadImage, TooManyPixels

    data = _public_bytes(engine, files, path)
    try:
        shape = shape_of(path, data) if data else None
    except TooManyPixels as error:
        return Measured(problems=[_warning("large-image", error)])
    except BadImage as error:
        return Measured(problems=[_warning("bad-image", error)] if len(data) > _BYTES_OF_PLACEHOLDER else [])
    if shape is None:
        return Measured()
    widths = sorted({min(width, shape.width) for width in _WIDTHS})
    fits = shape.height * widths[-1] <= _TALLEST_WEBP * shape.width
    if shape.can_be_copied and fits and len(data) > _BYTES_WORTH_COPIES:
        return Measured(shape.width, shape.height, digest(_RECIPE, digest_bytes(data))[:20], widths)
    return Measured(shape.width, shape.height)


def _warning(code: str, reason: object) -> Problem:
    return Problem(code, f"this image is published as it is, with no smaller copy: {reason}")


def _copy_address(content: str, width: int) -> str:
    return f"{MADE_IMAGES}{content}-{width}.webp"


def _make_copies(_: int, image: tuple[str, list[int], bytes]) -> SiteFiles:
    from compiler.attachments.pixels import smaller_copies
    from compiler.attachments.shapes import BadImage

    content, widths, data = image
    try:
        return {_copy_address(content, width): copy for width, copy in smaller_copies(data, widths).items()}
    except BadImage:
        return {}
