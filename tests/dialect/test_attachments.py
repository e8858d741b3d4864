"""An attachment is published without what its viewer hides, or not at all."""

import base64
import io
import json
import os
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from tests.dialect.photos import XMP, appearance, camera_exif, photo, picture, saved
from tests.dialect.reading import article, attachments, faults, header, links
from tests.support.vault import WEBSITE, codes, files_in

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


def segment(marker, content):
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2) + content


def box(kind, content):
    return (len(content) + 8).to_bytes(4) + kind + content


def video(*boxes):
    """The frames come first and are long, as in a camera's file."""
    return box(b"ftyp", b"isom\0\0\0\0") + box(b"mdat", bytes((1 << 20) - 50)) + box(b"moov", b"".join(boxes))


def notebook(**sources):
    return json.dumps({"cells": [{"cell_type": kind, "source": lines} for kind, lines in sources.items()]}).encode()


NOISE = random.Random(0).randbytes(50_000)
JPEG = photo("JPEG")
THUMBNAIL = segment(0xE0, b"JFXX\0\x10" + saved("JPEG", comment="SECRET"))
PHOTOS = {
    "camera.jpg": JPEG[:2] + THUMBNAIL + segment(0xED, b"Photoshop 3.0\0SECRET") + JPEG[2:],
    "motion.jpg": JPEG + box(b"ftyp", b"SECRET"),
    "progressive.jpg": photo("JPEG", progressive=True)[:-2] + segment(0xFE, b"SECRET") + b"\xff\xd9",
    "misnamed.dat": JPEG,
    "still.png": photo("PNG") + b"SECRET",
    "moving.png": photo("PNG", animated=True),
    "still.webp": photo("WEBP") + b"SECRET",
    "moving.webp": photo("WEBP", animated=True, lossless=True),
    "moving.gif": photo("GIF", animated=True) + b"SECRET",
}
WITHHELD = {
    **dict.fromkeys("a.mdx a.qmd a.Rmd a.mdown a.org a.rst a.adoc a.excalidraw a.bak".split(), "SECRET"),
    **dict.fromkeys("a.md.bak a.md.orig a.md~ a.md.1 a.md.txt a.org~ a.canvas.bak".split(), "SECRET"),
    "a.txt": header("draft: true") + "SECRET",
    "wide.txt": "+++\r\ndraft = true\r\n+++\r\nSECRET".encode("utf-16"),
    "scene.json": '{\n  "type": "excalidraw", "elements": ["SECRET"]}',
    "draft.ipynb": notebook(raw=["---\n", "draft: true\n", "---"], markdown="SECRET"),
    "remark.ipynb": notebook(markdown=["Text <!-- SECRET -->"]),
    "a.avif": photo("AVIF"),
    "a.tiff": saved("TIFF", exif=camera_exif()),
    "xmp.tiff": saved("TIFF", tiffinfo={700: b'<rdf:Description exif:GPSLatitude="48,51.4N"/>'}),
    "android.mp4": video(box(b"\xa9xyz", b"\0\x12\x15\xc7+48.8577+002.2950/")),
    "apple.mov": video(box(b"mdta", b"com.apple.quicktime.location.ISO6709")),
    "compressed.jxl": box(b"JXL ", b"\r\n\x87\n") + box(b"brob", b"Exif\x1b\0"),
    "cut.jpg": JPEG[:200],
    "cut.png": photo("PNG")[:-30],
    "cut.webp": photo("WEBP")[:-5],
    "headless.jpg": bytes(4) + saved("JPEG", xmp=XMP)[4:],
}
UNTOUCHED = {
    **{f"plain.{kind.lower()}": saved(kind) for kind in "JPEG PNG WEBP GIF AVIF TIFF BMP".split()},
    "noise.png": NOISE,
    "noise.jpg": b"\xff\xd8\xff" + NOISE,
    "zeros.png": bytes(16),
    "a.ipynb": notebook(markdown=["# Text"], code=["print('<!-- kept -->')"]),
    "avif.jpg": saved("AVIF", xmp=XMP),
    "a.md.png": saved("PNG"),
    "clip.mp4": video(),
    "a.svg": b'<?xml version="1.0"?>\n<svg><style><![CDATA[ /* <!-- x --> */ ]]></style><text>\xc3\xa9</text></svg>',
    "a.yaml": b"---\na: 1\n---\nb: 2\n",
    "example.org.csv": b"a,b\n",
    "tsconfig.base.json": b"{}",
    "sums.md5": b"0  a\n",
    "a.py": b"# A comment that readers are meant to see\nGPSLatitude='48'\n",
    "empty.csv": b"",
}


def using(files):
    return files | {"page.md": "\n\n".join(f"![[{name}]]" for name in files)}


def published(folder):
    return {path.rpartition("/")[2]: data for path, data in files_in(folder).items() if path.startswith("-/files/")}


def test_a_photo_keeps_its_looks_and_nothing_else(watched, vault):
    report = watched.publish(using(PHOTOS))
    assert (report.problems, watched.leaks(), attachments(vault.public)) == ([], [], sorted(PHOTOS))
    for name, data in published(vault.public).items():
        image = Image.open(io.BytesIO(data))
        assert appearance(data) == appearance(PHOTOS[name]), name
        assert set(image.getexif()) <= {ExifTags.Base.Orientation}, name
        assert not getattr(image, "text", None), name
    stripped = published(vault.public)
    vault.write(stripped).build()
    assert published(vault.site) == stripped


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
def test_exiftool_finds_only_orientation_and_colour(vault):
    vault.write(using(PHOTOS))
    adobe_rgb = ["-InteropIndex=R03", "-IPTC:City=SECRET", "-overwrite_original", vault.content / "camera.jpg"]
    subprocess.run(["exiftool", *adobe_rgb], check=True, capture_output=True)
    vault.build()
    command = ["exiftool", "-json", "-G", "-ee", "-r", "-ext", "*", vault.site / "-/files"]
    found = {tag for file in json.loads(subprocess.run(command, capture_output=True).stdout) for tag in file}
    structure = (
        "SourceFile",
        "ExifTool:ExifToolVersion",
        "File:",
        "JFIF:",
        "PNG:",
        "RIFF:",
        "GIF:",
        "ICC_",
        "Composite:",
    )
    expected = {"EXIF:Orientation", "EXIF:ColorSpace", "EXIF:InteropIndex"}
    assert {tag for tag in found if not tag.startswith(structure) or "Comment" in tag} == expected


def test_the_further_images_of_a_stereo_photo_are_dropped(vault):
    vault.write(using({"a.jpg": saved("MPO", save_all=True, append_images=[picture(1)])})).build()
    assert published(vault.site)["a.jpg"] == saved("JPEG")


def test_no_damage_lets_metadata_out(vault):
    draw, damaged = random.Random(1), {}
    for number in range(300):
        name = draw.choice([name for name in PHOTOS if not name.endswith(".dat")])
        data = bytearray(PHOTOS[name])
        start = draw.randrange(min(len(data), draw.choice([40, 400, 4000])))
        data[start : start + draw.choice([1, 1, 8, 9999])] = draw.randbytes(draw.choice([0, 1, 1, 8]))
        damaged[f"{number}{name}"] = bytes(data)
    vault.write(using(damaged)).build()
    assert 50 < len(published(vault.site)) < 250
    assert [name for name, data in published(vault.site).items() if b"SECRET" in data] == []


def test_what_cannot_be_stripped_is_withheld_with_a_warning(watched, vault):
    uses = [f"[label](<{name}>) ![[{name}|label]]" for name in WITHHELD]
    report = watched.publish(WITHHELD | {"page.md": "\n".join(uses)})
    assert faults(report) == [("withheld-attachment", "page.md", line + 1) for line in range(len(WITHHELD))]
    assert all(name in problem.message for name, problem in zip(WITHHELD, report.problems, strict=True))
    assert (attachments(vault.site), attachments(vault.public), set(links(vault, "page"))) == ([], [], {None})
    assert "-/files" not in (vault.site / "page/index.md").read_text()


def test_a_file_with_nothing_to_hide_keeps_its_bytes(vault):
    report = vault.write(using(UNTOUCHED)).build()
    assert published(vault.site) == UNTOUCHED
    assert all(problem.code.endswith("-image") and problem.path.startswith("noise.") for problem in report.problems)


@pytest.mark.parametrize("kind", ["AVIF", "TIFF"])
def test_a_photo_of_another_format_loses_its_owner_and_serial_number(vault, kind):
    exif = Image.Exif()
    exif.load(camera_exif(degrees=0.0))  # zeros only mean that there was no signal
    exif[ExifTags.Base.Artist] = "Bob"  # short enough to stand in its entry
    xmp = b'<a aux:SerialNumber="SECRET"><dc:creator><rdf:Seq><rdf:li>SECRET</rdf:li></rdf:Seq></dc:creator></a>'
    exif[ExifTags.Base.XMLPacket] = xmp
    original = saved(kind, exif=exif.tobytes())
    assert (original.count(b"SECRET"), b"Bob" in original) == (3, True)
    report = vault.write(using({f"a.{kind}": original})).build()
    data = published(vault.site)[f"a.{kind}"]
    assert (report.problems, b"SECRET" in data, b"Bob" in data) == ([], False, False)
    assert appearance(data) == appearance(original)


def test_a_photo_comes_and_goes_with_its_position(vault):
    vault.configure(WEBSITE).write({"page.md": header("cover: a.avif") + "![[a.avif]]"})
    for data, expected in [(saved("AVIF"), ["a.avif"]), (photo("AVIF"), []), (saved("AVIF"), ["a.avif"])]:
        vault.write({"a.avif": data}).publish()
        assert (attachments(vault.public), "a.avif" in vault.html("page")) == (expected, bool(expected))
        assert files_in(vault.site) == vault.clean_build()


def test_an_unchanged_image_is_not_read_again(vault, monkeypatch):
    vault.write(using({"a.jpg": JPEG, "a.avif": photo("AVIF")})).build()
    time.sleep(0.05)  # a stamp is trusted only once the file system's clock has moved on
    vault.build()
    opened, path_open = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.append(path) or path_open(path, *a, **k))
    report = vault.write({"page.md": "New text.\n" + vault.read("page.md")}).build()
    assert faults(report) == [("withheld-attachment", "page.md", 4)]
    assert opened
    assert [path for path in opened if path.stem == "a"] == []


def test_a_drawing_or_web_page_loses_what_it_does_not_show(vault):
    inner = base64.encodebytes(JPEG).decode().replace("\n", "&#10;")
    drawing = """<?xml version="1.0"?><!-- SECRET --><svg sodipodi:docname="SECRET" content='&lt;SECRET>' width="9">
        <metadata id="m"><dc:creator>SECRET</dc:creator></metadata><metadata/><sodipodi:namedview id="SECRET"/>
        <!-- payload-start -->SECRET<!-- payload-end --><text inkscape:label="SECRET">content="kept"</text></svg>"""
    page = '<!-- SECRET --><a title="<!-- kept -->"><!--$--><script>"<!-- kept -->"</script>'
    files = {"a.svg": drawing, "a.xml": drawing.encode("utf-16"), "a.html": page}
    vault.write(using(files | {"b.svg": f'<svg><image href="data:image/jpeg;base64,{inner}"/></svg>'})).build()
    found = published(vault.site)
    bare = '<?xml version="1.0"?><svg width="9"> <text>content="kept"</text></svg>'
    assert found["a.svg"].decode().split() == found["a.xml"].decode("utf-16").split() == bare.split()
    assert found["a.html"].decode() == page.removeprefix("<!-- SECRET -->")
    inner = base64.b64decode(re.search(rb'base64,(.*)"', found["b.svg"])[1])
    assert (b"SECRET" in inner, appearance(inner)) == (False, appearance(JPEG))


def test_a_photo_that_is_pasted_into_a_note_is_stripped_or_withheld(show, vault):
    url, cut = (f"data:image/jpeg;base64,{base64.b64encode(data).decode()}" for data in (JPEG, JPEG[:200]))
    first, second, third = show(f'![]({url})\n\n<img src="{url}">\n\n![]({cut})').values("src")
    pasted = base64.b64decode(first.partition(",")[2])
    assert (b"SECRET" in pasted, appearance(pasted), second, third) == (False, appearance(JPEG), first, "data:,")
    assert faults(vault.report) == [("withheld-attachment", "page.md", 5)]
    assert url not in (vault.site / "page/index.md").read_text()


def test_a_photo_in_the_theme_is_stripped_too(vault):
    vault.write({"a.md": "a", "../templates/assets/logo.jpg": JPEG}).build()
    logo = (vault.site / "-/assets/logo.jpg").read_bytes()
    assert (b"SECRET" in logo, appearance(logo)) == (False, appearance(JPEG))


def test_no_drawing_keeps_a_script_wherever_it_is_used(vault):
    drawing = """<svg onload="run()" opacity="1"><!-- SECRET --><script>run()</script><h-1:script href="run.js"/>
        <a xlink:href=" Java&#83;cript:run()" aria-label="JavaScript: a book"><set to='javascript:run()'/></a>
        <foreignObject><iframe srcdoc="&lt;script>run()&lt;/script>"/></foreignObject>
        <a href="#a">onload="a"</a></svg>"""
    bare = """<svg opacity="1"> <a aria-label="JavaScript: a book"><set/></a>
        <foreignObject><iframe/></foreignObject> <a href="#a">onload="a"</a></svg>"""
    in_entity = '<!DOCTYPE svg [<!ENTITY a "&#60;script>run()&#60;/script>">]><svg data-名前="a">&a;</svg>'
    vault.configure('[site]\nlogo = "logo.svg"\nicon = "icon.ico"')
    vault.write(dict.fromkeys(["../logo.svg", "icon.ico", "../templates/assets/icon.svg"], drawing))
    assert faults(vault.write(using({"a.svg": drawing, "b.svg": in_entity})).build()) == [
        ("withheld-attachment", "page.md", 3)
    ]
    own = [(vault.site / "-" / path).read_bytes() for path in ("site/logo.svg", "site/icon.ico", "assets/icon.svg")]
    assert [data.decode().split() for data in (*published(vault.site).values(), *own)] == [bare.split()] * 4


@pytest.mark.parametrize("placeholder", [LFS_POINTER, b"", bytes(5000)], ids=["pointer", "empty", "zeros"])
def test_a_placeholder_does_not_replace_a_live_image(vault, placeholder):
    vault.configure(WEBSITE).write(
        {"page.md": "![[a.png]]", "f/a.png": saved("PNG"), "unused.png": placeholder}
    ).publish()
    live = files_in(vault.public)
    shutil.rmtree(vault.state / "cache")
    report = vault.write({"f/a.png": placeholder, "page.md": "New. ![[a.png]]"}).publish()
    assert codes(report) == ["live-page-unknown", "unreadable"]
    assert (files_in(vault.public), published(vault.site)) == (live, {"a.png": saved("PNG")})
    assert vault.write({"f/a.png": saved("PNG")}).publish().problems == []
    assert article(vault, "page").text == "New."


def test_no_output_names_an_attachments_folders(watched, vault):
    watched.publish({"page.md": "![[a.png]]", "Clients/Secret merger/a.png": saved("PNG")})
    assert (attachments(vault.public), watched.leaks()) == (["a.png"], [])


def test_a_list_of_files_that_names_folders_is_understood_and_rewritten(vault):
    vault.write(
        {"page.md": "![[a.png]] ![[b.png]] ![[c.png]]"} | {f"Secret/{n}.png": saved("PNG") for n in "abc"}
    ).build()
    listed = vault.site / ".wikic/files"
    owned = json.loads(listed.read_text())
    listed.write_text(json.dumps(owned | {path: f"Secret/{path[-5:]}" for path in owned if path.endswith(".png")}))
    shutil.rmtree(vault.state / "cache")
    vault.write({"page.md": "![[a.png]] ![[b.png]]", "Secret/b.png": LFS_POINTER}).build()
    assert (attachments(vault.site), "Secret" in listed.read_text()) == (["a.png", "b.png"], False)


def test_an_attachment_in_a_folder_that_cannot_be_listed_is_kept(vault, monkeypatch):
    vault.write({"page.md": "![[a.png]] ![[b.png]]", "f/g/a.png": saved("PNG"), "h/b.png": saved("PNG")}).build()
    shutil.rmtree(vault.state / "cache")
    scandir = os.scandir

    def refusing(folder):
        if str(folder).endswith("content/f"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    vault.write({"page.md": "![[a.png]]"}).build()
    assert attachments(vault.site) == ["a.png"]
