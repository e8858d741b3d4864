"""The settings give a site its logo, icon, colour, footer links and social images."""

import io
import re

import pytest
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from compiler.errors import SettingsError
from compiler.site.assets import math_font_file
from tests.site.test_images import saved
from tests.support.system import CAN_LINK
from tests.support.vault import Vault, files_in

SETTINGS = """
[site]
url = "https://example.org/wiki/"
logo = "logo.svg"
icon = "art/icon.png"
image = "card.jpg"
accent = "#ff0"
cards = true
[site.footer_links]
"<b>Source" = 'https://example.org/?a="b"'
Imprint = "Привет.md#part"
Plans = "draft.md"
Script = "javascript:alert(1)"
"""


def social_image(vault, address):
    return LexborHTMLParser(vault.html(address)).css_first("[property='og:image']").attributes["content"]


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    exif = Image.Exif()
    exif[0x013B] = "Ada Photographer"
    files = {
        "index.md": "# Home 🏠",
        "Привет.md": "## Part",
        "japanese.md": "# 日本語の題",
        "arabic.md": "# مرحبا",
        "covered.md": "---\ncover: card.jpg\n---\nText",
        "draft.md": "---\ndraft: true\n---\nText",
        "card.jpg": saved(Image.new("RGB", (12, 6)), "JPEG", exif=exif),
        "../logo.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="10"><!-- Ada --></svg>',
        "art/icon.png": saved(Image.new("RGB", (8, 8)), "PNG"),
    }
    vault = Vault(tmp_path_factory.mktemp("branding") / "wiki").configure(SETTINGS).write(files)
    vault.report = vault.build()
    return vault


def test_the_logo_and_the_icon_are_published_without_metadata(wiki):
    page = LexborHTMLParser(wiki.html("japanese"))
    logo, icon = page.css_first(".site-brand img").attributes, page.css_first("[rel=icon]").attributes
    assert (logo["src"], logo["width"], icon["href"]) == ("../-/site/logo.svg", "30", "../-/site/icon.png")
    files = files_in(wiki.site / "-/site")
    assert list(files) == ["icon.png", "image.jpg", "logo.svg"] and b"Ada" not in b"".join(files.values())


def test_footer_links_stay_text_and_lead_only_to_what_is_public(wiki):
    links = [(a.text(), a.attributes["href"]) for a in LexborHTMLParser(wiki.html("japanese")).css(".site-links a")]
    assert [title for title, _ in links] == ["<b>Source", "Imprint"]
    assert links[0][1] == 'https://example.org/?a="b"' and re.fullmatch(r"\.\./%D0.*/#part", links[1][1])
    assert sum("site.footer_links" in problem.message for problem in wiki.report.problems) == 2


def test_the_accent_is_darkened_only_where_it_cannot_be_read(wiki, vault):
    light, dark = re.findall(r"--accent: light-dark\((.*), (.*)\)", (wiki.site / "-/assets/style.css").read_text())[-1]
    assert dark == "#ffff00" and re.fullmatch(r"#(6.)\1{1}00", light)
    with pytest.raises(SettingsError, match="accent must be a colour"):
        vault.configure('[site]\naccent = "red; } body { display: none"').build()


def test_a_page_has_its_cover_or_a_card_or_else_the_sites_image(wiki):
    top = "https://example.org/wiki/"
    card = (wiki.site / social_image(wiki, "").removeprefix(top)).read_bytes()
    assert Image.open(io.BytesIO(card)).size == (1200, 630)
    assert len(files_in(wiki.site / "-/images")) == 2
    assert social_image(wiki, "covered").startswith(f"{top}-/files/")
    assert social_image(wiki, "japanese") == social_image(wiki, "-/tags") == f"{top}-/site/image.jpg"
    assert [each.path for each in wiki.report.problems if each.code == "no-card"] == ["arabic.md", "japanese.md"]


def test_a_card_is_drawn_again_only_for_a_new_title_and_with_the_owners_font(vault):
    vault.configure("[site]\ncards = true").write({"a.md": "# One\n\nText", "b.md": "# ひらがな"}).build()
    assert vault.write({"a.md": "# One\n\nOther text"}).build().steps["social-card"].ran == 0
    vault.write({"font.ttf": math_font_file().read_bytes(), "b.md": "# 𝒜 ⨌ の"})
    assert not vault.configure('[site]\ncards = true\ncard_font = "font.ttf"').build().problems
    assert len(files_in(vault.site / "-/images")) == 2 and files_in(vault.site) == vault.clean_build()


def test_a_private_or_missing_file_is_named_and_left_out(vault):
    svg = "<svg>secret</svg>"
    vault.write({"index.md": "Home", "inner/a.svg": svg, "../.hidden/a.svg": svg, "../../outside.svg": svg})
    private = ["inner/a.svg", "content/inner/a.svg", ".hidden/a.svg", "../outside.svg"]
    if CAN_LINK:
        (vault.root / "link.svg").symlink_to(vault.content / "inner/a.svg")
        private.append("link.svg")
    for name, reason in (dict.fromkeys(private, "is private") | {"none.svg": "is neither"}).items():
        [problem] = vault.configure(f'[site]\nlogo = "{name}"\n[content]\nexclude = ["inner/"]').build().problems
        assert problem.message.startswith(f"wikic.toml: site.logo: {name} {reason}")
        assert not (vault.site / "-/site").exists()
