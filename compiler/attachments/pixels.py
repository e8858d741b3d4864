"""Measures an image, and makes smaller copies of it, with Pillow."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, ImageOps

from compiler.attachments.shapes import BadImage, Shape, TooManyPixels

MAX_PIXELS = 80_000_000

# What browsers show; no other decoder gets to see a file. For the last two, Pillow imports all its formats.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "AVIF")
_TURNED = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_CHANNELS = {"CMYK": "CMYK", "L": "L", "LA": "L", "1": "L"}  # of the colours in each mode, unless they are RGB
_USUAL_GAMMA = 1 / 2.2
_QUALITIES = (80, 65, 50, 35)
_BYTES_PER_PIXEL = 0.17  # a copy gets the best quality that stays below this
_EFFORT = 2  # of 6; more takes twice as long, and saves a few percent


def raster_shape(data: bytes) -> Shape:
    """Return an image's shape from its header. Raises `BadImage`."""
    with _opened(data) as image:
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))  # `getexif` would decode a whole PNG
        width, height = image.size[::-1] if exif.get(ExifTags.Base.Orientation) in _TURNED else image.size
        moves = image.format != "MPO" and getattr(image, "is_animated", False)  # a phone's JPEG may hold a second view
        has_own_gamma = abs(image.info.get("gamma", _USUAL_GAMMA) - _USUAL_GAMMA) > 0.01
        return Shape(width, height, not (moves or has_own_gamma))


def smaller_copies(data: bytes, widths: list[int]) -> dict[int, bytes]:
    """Return an image as WebP, upright and with no metadata, in each of some widths. Raises `BadImage`."""
    shape, copies = raster_shape(data), {}
    sizes = [(width, max(round(shape.height * width / shape.width), 1)) for width in sorted(widths, reverse=True)]
    image = _decoded(data, sizes[0])
    for size in sizes:
        image = image.resize(size, Image.Resampling.BICUBIC)
        copies[image.width] = _as_webp(image, min(len(data), image.width * image.height * _BYTES_PER_PIXEL))
    return copies


def _decoded(data: bytes, size: tuple[int, int]) -> Image.Image:
    """Return an image in this size, upright, in sRGB and with no metadata. It shrinks first, as all else is slower."""
    with _opened(data) as opened:
        opened.draft(None, (size[0], size[0]))  # a JPEG is decoded smaller
        image: Image.Image = opened
        ImageOps.exif_transpose(image, in_place=True)
        profile = image.info.get("icc_profile")
        if image.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip
            image = image.point(lambda value: value / 257).convert("L")
        channels = _CHANNELS.get(image.mode, "RGB")
        mode = f"{channels}A" if image.has_transparency_data else channels
        image = image if image.mode == mode else image.convert(mode)
        if mode != channels and image.getchannel("A").getextrema() == (255, 255):  # as in many screenshots
            image = image.convert(channels)
        factor = max(image.width // size[0], 1)
        box = 0, 0, image.width / factor, image.height / factor  # `reduce` makes a whole pixel of what is left over
        image = image.reduce(factor).resize(size, Image.Resampling.BICUBIC, box)
        colours = _in_srgb(image.convert(channels), profile) if profile else image.convert("RGB")
        if image.mode != channels:
            colours.putalpha(image.getchannel("A"))
        colours.info.clear()
        return colours


def _in_srgb(colours: Image.Image, profile: bytes) -> Image.Image:
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), colours.mode, "RGB")
    except ImageCms.PyCMSError:  # browsers, too, ignore a profile that is damaged or is for other channels
        return colours.convert("RGB")
    return transform.apply(colours)


def _as_webp(image: Image.Image, most_bytes: float) -> bytes:
    for quality in _QUALITIES:
        image.save(file := io.BytesIO(), "WEBP", quality=quality, alpha_quality=quality + 20, method=_EFFORT)
        if file.tell() <= most_bytes:
            break
    return file.getvalue()


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise TooManyPixels(f"it has more than {MAX_PIXELS // 1_000_000} million pixels") from None
    except MemoryError:
        raise
    except Exception:  # each decoder has errors of its own
        raise BadImage("it is damaged, or in a format that browsers do not show") from None
