"""Images get their size and smaller copies, which are made once."""

import io
import random
import re
import struct
import zlib

import pytest
from PIL import Image, ImageCms
from selectolax.lexbor import LexborHTMLParser

from compiler.attachments.pixels import smaller_copies
from tests.support.vault import Vault, files_in, write_marks

RED, BLUE = (200, 30, 30), (30, 30, 200)


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def noisy(size=(500, 400), seed=0):
    """Too heavy to go without copies. Its top left corner is red, and its top right one blue."""
    image = Image.frombytes("RGB", size, random.Random(seed).randbytes(size[0] * size[1] * 3))
    image.paste(RED, (0, 0, 60, 60))
    image.paste(BLUE, (size[0] - 60, 0, size[0], 60))
    return image


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png_of_size(width, height, data):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", data) + png_chunk(b"IEND", b"")


def swapped_profile():
    """sRGB with its red and its blue exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return re.sub(rb"[rb]XYZ", lambda tag: b"bXYZ" if tag[0] == b"rXYZ" else b"rXYZ", profile)


def is_near(colour, wanted):
    return all(abs(one - other) < 25 for one, other in zip(colour, wanted, strict=True))


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "Ada Photographer"})
    clear = noisy().convert("RGBA")
    clear.paste((0, 0, 0, 0), (0, 0, 60, 60))
    grey = Image.frombytes("I;16", (400, 300), random.Random(0).randbytes(240_000))
    grey.paste(Image.new("I;16", (60, 60), 0x8000))
    turned = saved(noisy(), "JPEG", quality=100, exif=exif)
    files = {
        "turned.jpg": turned,
        "twin.jpg": turned,
        "clear.png": saved(clear, "PNG"),
        "grey.png": saved(grey, "PNG"),
        "profile.jpg": saved(noisy(), "JPEG", quality=100, icc_profile=swapped_profile()),
        "moving.png": saved(noisy((200, 200)), "PNG", save_all=True, append_images=[noisy((200, 200), 1)]),
        "small.png": saved(Image.new("RGB", (40, 20)), "PNG"),
        "damaged.png": png_of_size(400, 400, random.Random(0).randbytes(250_000)),
        "download.png": b"<!doctype html><title>Sign in</title><p>You must sign in to see this file.</p>",
        "vast.png": png_of_size(10_000, 9_000, b""),
        "points.svg": "<svg xmlns='http://www.w3.org/2000/svg' stroke-width='9' width='72pt' viewBox='0 0 2 1'/>",
    }
    index = "\n\n".join(f"![[{name}]]" for name in files)
    other = (
        "---\ncover: turned.jpg\n---\n![[turned.jpg|100]] [![linked](turned.jpg)](https://example.org/)\n\n"
        '<img src="small.png" height="10"> <img src="small.png" width="50%"> `<img src="small.png">`\n\n![[index]]'
    )
    vault = Vault(tmp_path_factory.mktemp("album") / "wiki").write(files | {"index.md": index, "other.md": other})
    vault.report = vault.build()
    vault.images = {image.attributes["alt"]: image for image in LexborHTMLParser(vault.article("")).css("img")}
    return vault


def widest_copy(album, name):
    return Image.open(io.BytesIO((album.site / album.images[name].attributes["srcset"].split()[-2]).read_bytes()))


def test_each_image_has_the_size_that_a_browser_shows(album):
    sizes = {name: (tag.attributes.get("width"), tag.attributes.get("height")) for name, tag in album.images.items()}
    assert sizes["turned.jpg"] == ("400", "500")
    assert sizes["small.png"] == ("40", "20")
    assert sizes["points.svg"] == ("96", "48")
    assert sizes["moving.png"] == ("200", "200")


def test_copies_are_upright_and_true_in_colour_and_have_no_metadata(album):
    turned = widest_copy(album, "turned.jpg")
    assert turned.size == (400, 500) and is_near(turned.getpixel((380, 20)), RED)
    assert is_near(widest_copy(album, "profile.jpg").getpixel((20, 20)), BLUE)
    assert is_near(widest_copy(album, "grey.png").getpixel((20, 20)), (128, 128, 128))
    clear = widest_copy(album, "clear.png")
    assert (clear.getpixel((20, 20))[3], clear.getpixel((200, 200))[3]) == (0, 255)
    for data in files_in(album.site / "-/images").values():
        assert not {"exif", "icc_profile", "xmp"} & Image.open(io.BytesIO(data)).info.keys()


def test_only_heavy_still_images_get_copies_and_a_bad_one_costs_only_itself(album):
    copied = {name: tag.attributes["srcset"] for name, tag in album.images.items() if "srcset" in tag.attributes}
    assert copied.keys() == {"turned.jpg", "twin.jpg", "clear.png", "grey.png", "profile.jpg"}
    assert copied["turned.jpg"] == copied["twin.jpg"]
    found = {(problem.path, problem.code) for problem in album.report.problems}
    assert found == {("damaged.png", "bad-image"), ("download.png", "bad-image"), ("vast.png", "large-image")}


def test_the_authors_sizes_and_links_stay_and_the_original_is_a_click_away(album):
    page = LexborHTMLParser(album.html("other"))
    sized, linked, by_height, by_share = page.css("article img")[:4]
    assert (sized.attributes["width"], sized.attributes["height"]) == ("100", "125")
    assert sized.parent.attributes["href"] == sized.attributes["src"]
    assert linked.parent.attributes["href"] == "https://example.org/"
    assert (by_height.attributes["width"], by_height.attributes["loading"]) == ("20", "lazy")
    assert by_share.attributes["width"] == "50%" and "40/20" in by_share.attributes["style"]
    assert page.css_first("code").text() == '<img src="small.png">'
    assert page.css(".embed img[srcset]") and page.css(".page-cover[srcset][height]")
    assert "webp" not in (album.site / "other/index.md").read_text()


def test_copies_follow_the_content_and_go_with_their_page(vault):
    vault.write({"index.md": "Home", "a.md": "![[a.png]]", "a.png": saved(noisy(), "PNG")}).build()
    first = write_marks(vault.site / "-/images")
    vault.move("a.png", "b.png")
    assert vault.write({"a.md": "![[b.png]]"}).build().steps["image-copies"].ran == 0
    assert write_marks(vault.site / "-/images") == first
    vault.write({"b.png": saved(noisy(seed=1), "PNG")}).build()
    assert files_in(vault.site) == vault.clean_build()
    vault.write({"a.md": "---\ndraft: true\n---\n![[b.png]]"}).build()
    assert not (vault.site / "-/images").exists()


def test_the_last_row_of_a_thin_image_takes_no_more_than_its_share_of_a_copy():
    image = Image.new("L", (2000, 11), 255)
    image.paste(0, (0, 10, 2000, 11))
    copy = Image.open(io.BytesIO(smaller_copies(saved(image, "PNG"), [200])[200]))
    assert is_near(copy.getpixel((100, 0)), (232, 232, 232))
