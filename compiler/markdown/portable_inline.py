"""Inline tokens as portable Markdown, in which text stays text whatever stands beside it."""

import re
from html import escape
from unicodedata import category

from markdown_it.token import Token

from compiler.markdown.escaping import guard_urls
from compiler.markdown.holes import Hole, hole
from compiler.markdown.media import remote_medium
from compiler.markdown.patterns import deferred

_SPECIAL = re.compile(r"[\\`*\[\]<$~&_!](?<!&(?=[^#\w]))(?<![^\W_]_(?=[^\W_]))(?<!!(?=.))")
_HOLES = r"(?:\0[a-z]\d+\0)*+"
# An unresolved link leaves only its label, so a hole before the text is no protection.
_STARTS_BLOCK = re.compile(
    rf"^{_HOLES}[ \t]*+(?:(?:\d{_HOLES})++(?=[.)](?![^\s\0]))"
    r"|(?=#++(?![^\s\0])|>|[-+](?![^\s\0])|[-=:| ]++(?![^\n\0])))",
    re.MULTILINE,
)
_ENDS_IN_BACKTICK = deferred(rf"`\$?{_HOLES}$")
_UNSAFE_IN_URL = deferred(r"[\s()<>\\|`]|&(?=#?\w+;)")
_BACKTICKS = deferred("`+")
_MARKS = {"em": "*", "strong": "**", "s": "~~"}
_NOTHING = "<span></span>"  # keeps apart what would otherwise be read as one


def escape_text(text: str) -> str:
    return guard_urls(_SPECIAL.sub(r"\\\g<0>", text)) if _SPECIAL.search(text) else text


def backticks_around(code: str, at_least: int = 1) -> str:
    if "`" not in code:
        return "`" * at_least
    return "`" * max([at_least, *(len(run) + 1 for run in _BACKTICKS.findall(code))])


def raw_tag(token: Token) -> str:
    values = {name: escape(" ".join(str(value).split())) for name, value in token.attrs.items()}
    values |= {name: hole(Hole.URL, number) for name, number in token.meta.get("references", {}).items()}
    return f"<{token.info}{token.tag}" + "".join(f' {name}="{value}"' for name, value in values.items()) + ">"


def lower_paragraph(tokens: list[Token], soft_break: str) -> str:
    text = _plain(tokens) or _Line(soft_break, "\\\n").lower(tokens)
    if "\n" in text or _STARTS_BLOCK.match(text):
        return _STARTS_BLOCK.sub(lambda start: f"{start[0]}\\", text)
    return text


def lower_inline(tokens: list[Token], line_break: str) -> str:
    """For a heading or a cell, which must stay on one line."""
    return _plain(tokens) or _Line(line_break, line_break).lower(tokens)


def _plain(tokens: list[Token]) -> str:
    """Empty if there is more than text."""
    is_plain = len(tokens) == 1 and tokens[0].type == "text"
    return escape_text(tokens[0].content).replace("\n", " ").strip() if is_plain else ""


class _Line:
    def __init__(self, soft_break: str, hard_break: str) -> None:
        self._breaks = {"softbreak": soft_break, "hardbreak": hard_break}
        self._parts: list[str] = []

    def lower(self, tokens: list[Token]) -> str:
        parts = self._parts
        closers: list[str] = []  # of the open links
        opened: list[int] = []
        pairs: list[tuple[int, int, str, bool]] = []
        for index, token in enumerate(tokens):
            kind = token.type
            if kind == "text":
                text = token.content
                is_simple = parts and text and parts[-1][-1] not in "\n]" and "\n" not in text
                if is_simple and not _SPECIAL.search(text):
                    parts.append(text)
                else:
                    self._add_text(text)
            elif kind == "link_open":
                number = token.meta.get("reference")
                parts.append("[" if number is None else hole(Hole.OPEN, number))
                closers.append(_destination(token, "href") if number is None else hole(Hole.CLOSE, number))
            elif kind == "link_close":
                parts.append(closers.pop())
            elif token.nesting > 0:
                opened.append(len(parts))
                parts.append(f"<{token.tag}>")
            elif token.nesting < 0:
                pairs.append((opened.pop(), len(parts), token.tag, bool(opened)))
                parts.append(f"</{token.tag}>")
            else:
                self._add_leaf(token, tokens[index + 1 : index + 2])
        while parts and (parts[-1] in self._breaks.values() or parts[-1].isspace()):
            parts.pop()
        for pair in pairs:
            self._use_marks(*pair)
        return "".join(parts).strip()

    def _add_text(self, text: str) -> None:
        text = escape_text(text).replace("\n", " ")
        if text[:1] in ("(", ":") and self._parts and self._parts[-1].startswith("[^"):
            text = f"\\{text}"
        if text := text.lstrip() if self._starts_line() else text:
            self._parts.append(text)

    def _starts_line(self) -> bool:
        return not self._parts or self._parts[-1][-1] == "\n"

    def _add_leaf(self, token: Token, following: list[Token]) -> None:
        if token.type in self._breaks:
            self._parts += [] if self._starts_line() else [self._breaks[token.type]]
            return
        text = _leaf(token)
        if token.type == "html_tag":
            is_alone = all(other.type in self._breaks or other.content.isspace() for other in following)
            would_join = self._starts_line() and (token.meta["separates"] or is_alone)  # it would open a block
        else:
            before = "".join(self._parts[-4:])[-80:] if text[0] in "`$" else ""
            would_join = before[-1:] in "`$\0" and bool(_ENDS_IN_BACKTICK.search(before))
        self._parts.append(_NOTHING + text if would_join else text)

    def _use_marks(self, start: int, end: int, tag: str, is_nested: bool) -> None:
        """Stars and tildes in place of tags, where they are sure to pair up again."""
        parts = self._parts
        before = parts[start - 1][-1] if start else " "
        after = parts[end + 1][0] if end + 1 < len(parts) else " "
        holds = _holds(before, parts[start + 1][0], is_nested) and _holds(after, parts[end - 1][-1], is_nested)
        if holds and tag in _MARKS and end > start + 1:
            parts[start] = parts[end] = _MARKS[tag]


def _holds(outside: str, inside: str, is_nested: bool) -> bool:
    """Whether a mark between these two characters can only open, or only close, as intended."""
    if inside.isspace() or inside in "*~" or outside in "*~<>":  # a tag beside it may yet become a mark
        return False
    if outside.isspace():
        return True
    is_in_word, is_by_punctuation = category(inside)[0] in "LMN", category(outside)[0] == "P"
    return is_in_word and is_by_punctuation if is_nested else is_in_word or is_by_punctuation


def _leaf(token: Token) -> str:
    match token.type:
        case "code_inline":
            code, ticks = token.content, backticks_around(token.content)
            space = " " if len(ticks) > 1 or (code[0] == " " == code[-1] and code.strip()) else ""
            return f"{ticks}{space}{code}{space}{ticks}"
        case "math_inline":
            # The backticks keep a renderer without math from reading the TeX as Markdown or HTML.
            return f"$`{' '.join(token.content.replace('`', ' ').split()) or ' '}`$"
        case "embed":
            return hole(Hole.EMBED, token.meta["reference"])
        case "image":
            url, label = str(token.attrs["src"]), str(token.attrs["alt"])
            is_image = remote_medium(url) == "image"
            return f"{'!' * is_image}[{escape_text(label if is_image else label or url)}{_destination(token, 'src')}"
        case "tag":
            return f"#{escape_text(token.content)}"
        case "footnote_ref":
            return f"[^{hole(Hole.ID)}{token.meta['id'] + 1}]"
    return raw_tag(token)


def _destination(token: Token, attribute: str) -> str:
    url = _UNSAFE_IN_URL.sub(lambda m: "&amp;" if m[0] == "&" else f"%{ord(m[0]):02X}", str(token.attrs[attribute]))
    title = escape_text(" ".join(str(token.attrs.get("title", "")).split())).replace('"', "&quot;")
    return f']({url} "{title}")' if title else f"]({url})"
