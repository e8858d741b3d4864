"""Measures an image, and makes smaller copies of it, with Pillow."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, ImageOps

from compiler.attachments.shapes import BadImage, Shape, TooManyPixels

MAX_PIXELS = 80_000_000

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")  # what browsers show; no other decoder gets to see a file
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
    image = decoded(data, max(widths))
    for width in sorted(widths, reverse=True):
        size = width, max(round(shape.height * width / shape.width), 1)
        image = image.resize(size, Image.Resampling.BICUBIC)
        copies[width] = _as_webp(image, min(len(data), image.width * image.height * _BYTES_PER_PIXEL))
    return copies


def decoded(data: bytes, least_width: int) -> Image.Image:
    """Return an image upright, in sRGB and with no metadata, and less than twice as wide as is needed."""
    with _opened(data) as opened:
        opened.draft(None, (least_width, least_width))  # a JPEG is decoded smaller
        image: Image.Image = opened
        ImageOps.exif_transpose(image, in_place=True)
        profile = image.info.get("icc_profile")
        if image.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip
            image = image.point(lambda value: value / 257).convert("L")
        channels = _CHANNELS.get(image.mode, "RGB")
        mode = f"{channels}A" if image.has_transparency_data else channels
        # All else costs in step with the number of pixels, so this comes first.
        image = (image if image.mode == mode else image.convert(mode)).reduce(max(image.width // least_width, 1))
        alpha = image.getchannel("A") if mode != channels else None
        image = _in_srgb(image.convert(channels), profile) if profile else image.convert("RGB")
        if alpha and alpha.getextrema() != (255, 255):  # many screenshots have an alpha channel that is all opaque
            image.putalpha(alpha)
        image.info.clear()
        return image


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
