"""Draws a social card with Pillow: a page's title above the site's."""

import io
import re
import unicodedata
from importlib.metadata import distribution

import emoji
from PIL import Image, ImageDraw, ImageFont

from compiler.site.accent import readable_on_light

_WIDTH, _HEIGHT, _MARGIN, _STRIPE = 1200, 630, 84, 20
_TITLE_HEIGHT = 370
_TITLE_SIZES = (84, 68, 56, 46)
_SITE_TITLE_SIZE = 38
_LINE_HEIGHT = 1.25
_PAPER, _INK, _ACCENT = "#fefdfb", "#16181a", "#14666f"  # the light theme's
_LONGEST_TITLE = 400  # no more can fit
_NO_CHARACTER = "\U0010ffff"  # every font draws its box for this
# From Hebrew to Myanmar, Khmer and Mongolian, letters join or change places. Pillow does that only where the machine
# has a further library, so the same title would come out right on one machine and wrong on the next.
_NEEDS_SHAPING = "[\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]"


def is_font(location: str) -> bool:
    """Return whether a file is a font that can be drawn with."""
    try:
        _font(location, _SITE_TITLE_SIZE)
    except OSError:
        return False
    return True


def draw_card(title: str, site_title: str, accent: str | None, own_font: str) -> bytes | None:
    """Return a card as PNG, or None if neither the owner's font nor wikic's can draw one of its texts."""
    title, site_title = _plain(title), _plain(site_title)
    fonts = [*filter(None, [own_font]), str(distribution("ziafont").locate_file("ziafont/fonts/DejaVuSans.ttf"))]
    title_font, site_font = (next((file for file in fonts if _draws(file, text)), "") for text in (title, site_title))
    if not (title_font and site_font):
        return None
    colour = readable_on_light(accent or _ACCENT)
    card = Image.new("RGB", (_WIDTH, _HEIGHT), _PAPER)
    draw = ImageDraw.Draw(card)
    draw.rectangle((0, 0, _WIDTH, _STRIPE), accent or _ACCENT)
    for size in _TITLE_SIZES:
        font, room = _font(title_font, size), int(_TITLE_HEIGHT / (size * _LINE_HEIGHT))
        if len(lines := _wrapped(title, font)) <= room:
            break
    for number, line in enumerate(_cut(lines, room)):
        draw.text((_MARGIN, _MARGIN + size * (1 + number * _LINE_HEIGHT)), line, _INK, font, anchor="ls")
    font = _font(site_font, _SITE_TITLE_SIZE)
    draw.text((_MARGIN, _HEIGHT - _MARGIN), _cut(_wrapped(site_title, font), 1)[0], colour, font, anchor="ls")
    card.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _font(location: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.FreeTypeFont(location, size, layout_engine=ImageFont.Layout.BASIC)


def _plain(text: str) -> str:
    """Return a text on one line, and without its emoji, which the fonts lack."""
    return " ".join(unicodedata.normalize("NFC", emoji.replace_emoji(text[:_LONGEST_TITLE])).split())


def _draws(location: str, text: str) -> bool:
    font = _font(location, _SITE_TITLE_SIZE)
    box = list(font.getmask(_NO_CHARACTER))
    letters = set(text) - {" "}
    return not re.search(_NEEDS_SHAPING, text) and all(list(font.getmask(letter)) != box for letter in letters)


def _wrapped(text: str, font: ImageFont.FreeTypeFont) -> list[str]:
    """Break a text at spaces, or anywhere in a run that is longer than a line."""
    lines = [""]
    for character in text:
        line = lines[-1] + character
        if character != " " and font.getlength(line) > _WIDTH - 2 * _MARGIN:
            before, _, word = line.rpartition(" ")
            lines[-1:] = [before, word] if before else [line[:-1], character]
        else:
            lines[-1] = line
    return lines


def _cut(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], lines[most - 1] + "…"]
