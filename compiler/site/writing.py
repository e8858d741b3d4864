"""Tells a text's language and direction from its letters, and marks them in HTML where they differ from around it."""

import re
from html import unescape
from unicodedata import bidirectional

from msgspec import Struct

_RIGHT_TO_LEFT_LANGUAGES = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}

# As UTF-8, where the first byte or two name the script. Patterns over ranges of characters are slow to compile.
_MAYBE_RIGHT_TO_LEFT = range(0xD6, 0xDF)  # with the end of the Armenian alphabet
_KANA = rb"\xe3[\x81-\x83]"
_HANGUL_HAN_ARABIC_HEBREW = b"\xea\xeb\xec\xed", b"\xe4\xe5\xe6\xe7\xe8\xe9", b"\xd8\xd9\xda\xdb", b"\xd7"
_URDU_LETTERS, _PERSIAN_LETTERS = "ٹڈڑںے", "پچژگکی"

_MOST_HAN_PER_KANA = 30  # Chinese text may quote a Japanese word
_LEAST_SHARE_OF_SCRIPT = 1 / 8
# How many Latin letters one right-to-left letter outweighs, by the direction around the text.
_WEIGHTS = {"ltr": 2, "rtl": 5}

_BLOCKS = set("p div li ul ol dl dt dd h1 h2 h3 h4 h5 h6 td th table blockquote summary details figcaption".split())
_TAG = r"<(/?)(\w+)([^<>]*)>"
_NAME = r"(?a)[A-Za-z][\w +/&-]{0,40}\w"  # with a letter at each end, it reads the same in both directions
_NOT_PROSE = {"code", "pre", "math", "svg"}


def direction_of_language(language: str) -> str:
    """Return which way a language, given as a tag such as `ar-EG`, is written."""
    return "rtl" if language.lower().partition("-")[0] in _RIGHT_TO_LEFT_LANGUAGES else "ltr"


def direction_of(sample: str, around: str) -> str:
    """Return which way most of a text's letters run. A browser goes by the first, which is often a product's name."""
    if _may_run_right_to_left(sample):
        kinds = list(map(bidirectional, sample))
        return "rtl" if _WEIGHTS[around] * (kinds.count("R") + kinds.count("AL")) > kinds.count("L") else "ltr"
    return "ltr" if around == "ltr" or any(map(str.isalpha, sample)) else around


def language_of(sample: str, around: str) -> str:
    """Return the language that a text's script tells, which decides its font and its voice, or else `around`."""
    return _told_by_script(sample, around) or around


def _told_by_script(sample: str, around: str) -> str:
    if sample.isascii():
        return ""
    data, least = sample.encode(), len(sample) * _LEAST_SHARE_OF_SCRIPT
    kana = len(re.findall(_KANA, data)) if 0xE3 in data else 0
    hangul, han, arabic, hebrew = [len(data) - len(data.translate(None, first)) for first in _HANGUL_HAN_ARABIC_HEBREW]
    fitting: tuple[str, ...]
    if hangul > least:
        fitting = ("ko",)
    elif kana + han > least:
        is_japanese = kana * _MOST_HAN_PER_KANA > han or _has_japanese_forms(sample)
        fitting = ("ja",) if is_japanese else ("zh", "ja", "ko")
    elif hebrew > least:
        fitting = ("he", "yi")
    elif arabic > least:
        urdu, persian = (sum(map(sample.count, letters)) for letters in (_URDU_LETTERS, _PERSIAN_LETTERS))
        likeliest = "ur" if urdu else "fa" if 20 * persian > arabic else "ar"
        fitting = (likeliest, *_RIGHT_TO_LEFT_LANGUAGES - {"he", "yi"})
    else:
        return ""
    return around if around.lower().partition("-")[0] in fitting else fitting[0]


def _has_japanese_forms(sample: str) -> bool:
    """Return whether Japan's character set has more of a text than either Chinese one, as it has of 図 and 駅."""
    japanese, *chinese = (
        len(sample.encode(name, "ignore").decode(name)) for name in ("shift_jis", "gb2312", "big5hkscs")
    )
    return japanese > max(chinese)


def _may_run_right_to_left(text: str) -> bool:
    return not text.isascii() and any(map(text.encode().__contains__, _MAYBE_RIGHT_TO_LEFT))


class Writing(Struct, frozen=True):
    """The language and the direction of some text."""

    language: str
    direction: str

    def of(self, sample: str) -> "Writing":
        """Return the writing of a text that stands within this one."""
        return Writing(language_of(sample, self.language), direction_of(sample, self.direction))

    def attributes(self, text: str, site_language: str) -> dict[str, str]:
        """Return what an element needs to show a short text, such as a title, that was found in this writing."""
        attributes = {}
        if (language := _told_by_script(text, self.language)) not in ("", site_language):
            attributes["lang"] = language
        if self.direction == "rtl" or _may_run_right_to_left(text):
            attributes["dir"] = direction_of(text, self.direction)
        return attributes


class _Block(Struct):
    name: str
    place: int  # in the HTML, where an attribute can be added
    stated: str  # the direction that its author gave it
    text: list[str] = []
    inner: "list[_Block]" = []


def mark_directions(html: str, direction: str) -> str:
    """Add `dir` to each paragraph, list, item or cell that runs the other way than what holds it."""
    if direction == "ltr" and not _may_run_right_to_left(html):
        return html
    parts, end = [], 0
    waiting = [(block, direction) for block in reversed(_blocks(html))]
    while waiting:
        block, around = waiting.pop()
        own = block.stated or _direction_of_block(block, around)
        if own != around and not block.stated:
            parts += [html[end : block.place], f' dir="{own}"']
            end = block.place
        if own != "auto":
            waiting += [(inner, own) for inner in reversed(block.inner)]
    return "".join(parts) + html[end:]


def _direction_of_block(block: _Block, around: str) -> str:
    """Return a block's direction. A list, table or callout turns around only if all the text in it does."""
    parts = [block] if block.name == "li" else block.inner or [block]
    texts = [text for part in parts if any(map(str.isalpha, text := unescape("".join(part.text)).strip()))]
    # Right-to-left pages are full of Latin names, which stay on the side of the text around them.
    directions = {around if re.fullmatch(_NAME, text) else direction_of(text, around) for text in texts}
    return directions.pop() if len(directions) == 1 else around


def _blocks(html: str) -> list[_Block]:
    """Return the outermost blocks. The HTML is wikic's own or sanitized, so each of them has its end tag."""
    opened, end, in_code = [_Block("", 0, "")], 0, 0
    for tag in re.finditer(_TAG, html):
        is_end, name, attributes = tag.groups()
        if not in_code:
            opened[-1].text.append(html[end : tag.start()])
        end = tag.end()
        if name in _NOT_PROSE:
            in_code += -1 if is_end else 1
        elif is_end and name == opened[-1].name:
            closed = opened.pop()
            opened[-1].text += closed.text
        elif not is_end and name in _BLOCKS:
            stated = re.search(r' dir="(ltr|rtl|auto)"', attributes)
            block = _Block(name, tag.end(2), stated[1] if stated else "")
            opened[-1].inner.append(block)
            opened.append(block)
    return opened[0].inner
