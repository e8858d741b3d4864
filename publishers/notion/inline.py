"""Lowers inline tokens and raw HTML to Notion's blocks. Notion has no inline images, so each follows its line."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable

from markdown_it.token import Token
from msgspec.structs import replace

from compiler.document.kinds import UnknownKind
from compiler.document.media import remote_medium, youtube_id
from compiler.document.packing import unpack_tokens
from compiler.document.tree import token_text
from compiler.document.typesetting import formula_of
from compiler.link.embeds import ExpandedPage
from compiler.link.resolver import Target
from publishers.notion.document import Block, TextRun
from publishers.notion.limits import MAX_EQUATION, block_type, usable_url, utf16_length
from publishers.notion.toggles import MARKERS

_STYLES = {
    "bold": ("strong", "b", "summary", "dt", "th"),
    "code": ("code", "kbd", "samp", "tt", "pre"),
    "italic": ("em", "i", "var", "cite"),
    "strikethrough": ("s", "del", "strike"),
    "underline": ("u", "ins"),
}
_STYLE_TOKENS = {f"{style}_{end}" for style in ("em", "strong", "s", "mark") for end in ("open", "close")}
_HTML_BLOCKS = {"li": "bulleted_list_item", "blockquote": "quote"} | {f"h{n}": f"heading_{min(n, 4)}" for n in range(7)}
_HTML_MEDIA = {"img": "image", "audio": "audio", "video": "video", "source": "embed", "iframe": "embed"}
_FLATTENED = ("table", "sub", "sup", "svg")
_REMOTE_BLOCKS = {"youtube": "video", "post": "embed"}


def _watch_url(url: str) -> str:
    """Return a YouTube video's URL in the form that Notion takes, and any other URL as it is."""
    video, start = youtube_id(url), re.search(r"[?&](t=\w+)", url)
    if not video or "youtube.com/watch" in url:
        return url
    return f"https://www.youtube.com/watch?v={video}" + (f"&{start[1]}" if start else "")


def link_to(target: Target) -> TextRun:
    """Return a run without text that links to a page or a folder. For any other target it links to nothing."""
    if target.kind == "page":
        return TextRun("", page=target.path, anchor=target.anchor)
    return TextRun("", page=f"{target.path}/") if target.kind == "folder" else TextRun("")


class InlineLowering:
    """Collects the blocks that one sequence of inline tokens turns into."""

    def __init__(self, page: ExpandedPage, soft_break: str, warn: Callable[[str], None]) -> None:
        self._targets, self._results, self._soft_break, self._warn = page.targets, page.embeds, soft_break, warn
        self._blocks: list[Block] = []
        self._type = "paragraph"
        self._runs: list[TextRun] = []
        self._media: list[Block] = []  # held back until the line ends
        self._open: Counter[str] = Counter()  # how many elements are open, by tag
        self._link = TextRun("")  # holds the target of the link that is open
        self._unusable_url = self._label = ""  # of an open link that Notion would refuse

    def lower(self, tokens: list[Token]) -> list[Block]:
        """Return the blocks for these tokens."""
        for token in tokens:
            self._take(token)
        self._end_block()
        return self._blocks

    def show_file(self, target: Target, caption: str = "") -> bool:
        """Add a block that shows an attachment. If Notion takes no such file, warn and return False."""
        name, kind = posixpath.basename(target.path), block_type(target.path)
        if kind is None:
            self._warn(f"Notion takes no file like {name}, so only its name is shown")
            return False
        options = {"name": name} if kind == "file" else {}
        self._media.append(Block(kind, self._caption(caption), options, file=target.path))
        return True

    def _take(self, token: Token) -> None:
        match token.type:
            case "softbreak" | "hardbreak":
                self._end_line(self._soft_break if token.type == "softbreak" else "\n")
            case "link_open":
                self._open_link(token.meta.get("reference"), str(token.attrs.get("href", "")))
            case "link_close":
                self._close_link()
            case "embed" if self._targets[token.meta["reference"]].kind == "query":
                self._result(self._results[token.meta["reference"]])
            case "embed":
                self._embed(self._targets[token.meta["reference"]])
            case "image":
                medium = remote_medium(source := str(token.attrs["src"]))
                self._external_media(_REMOTE_BLOCKS.get(medium, medium), source, str(token.attrs.get("alt", "")))
            case "math_inline":
                self._math(token)
            case "footnote_ref":
                self._write(f"[{token.meta['id'] + 1}]")
            case "html_tag":
                self._html(token)
            case "text" | "code_inline" | "tag":
                self._text(token)
            case kind if kind in _STYLE_TOKENS:
                self._open[token.tag] += token.nesting
            case kind:
                raise UnknownKind(kind)

    def _text(self, token: Token) -> None:
        text = token_text(token)
        if "\n" in text and not self._open["pre"]:  # in raw HTML, where a line's end is a space
            text = re.sub(r"[ \t\n]+", " ", text)
        self._write(text, is_code=token.type == "code_inline")

    def _write(self, text: str, *, is_code: bool = False) -> None:
        styles = tuple(
            style
            for style, tags in _STYLES.items()
            if (is_code and style == "code") or any(self._open[tag] > 0 for tag in tags)
        )
        color = "yellow_background" if self._open["mark"] > 0 else "default"
        if self._unusable_url:
            self._label += text
        self._runs.append(replace(self._link, text=text, styles=styles, color=color))

    def _math(self, token: Token) -> None:
        tex, is_equation = equation_of(token, self._warn)
        if not is_equation:
            self._write(tex, is_code=True)
        elif tex:
            self._runs.append(TextRun(tex, is_math=True))

    def _open_link(self, reference: int | None, url: str) -> None:
        if reference is not None:
            target = self._targets[reference]
            self._link = link_to(target)
            if target.kind == "file":  # an upload has no lasting URL to link to
                self.show_file(target)
        elif usable := usable_url(url):
            self._link = TextRun("", url=usable)
        elif url:
            self._warn(f"Notion cannot link to {url[:60]}, so the link is shown as text")
            self._unusable_url = url

    def _close_link(self) -> None:
        self._link = TextRun("")
        if self._unusable_url and self._unusable_url != self._label:
            self._write(f" ({self._unusable_url})")
        self._unusable_url = self._label = ""

    def _embed(self, target: Target) -> None:
        if not (target.kind == "file" and self.show_file(target, target.label)):
            around, self._link = self._link, link_to(target)
            self._write(target.label or posixpath.basename(target.path))
            self._link = around

    def _result(self, result: ExpandedPage) -> None:
        """Go on with the result of an inline query, whose references are its own."""
        around, self._targets = self._targets, result.targets
        for token in unpack_tokens(result.packed_tokens)[1].children or ():  # it is one paragraph
            self._take(token)
        self._targets = around

    def _external_media(self, kind: str, source: str, caption: str) -> None:
        url = usable_url(_watch_url(source) if kind == "video" else source, ("http", "https"))
        if url is None:
            self._warn(f"Notion cannot load {source[:60]}, so only its description is shown")
            self._write(caption or f"[{kind}]")
        elif kind == "embed":
            self._media.append(Block(kind, self._caption(caption or url), {"url": url}))
        else:
            self._media.append(Block(kind, self._caption(caption), {"external": {"url": url}}))

    def _caption(self, text: str) -> list[TextRun]:
        """Return the caption of a media block. An image cannot be a link, but its caption can."""
        text = text or self._link.url or posixpath.splitext(self._link.page)[0]
        return [replace(self._link, text=text)] if text else []

    def _html(self, token: Token) -> None:
        tag, closes = token.tag, bool(token.info)
        references = token.meta.get("references", {})
        if tag in _FLATTENED and not closes:
            self._warn(f"Notion has nothing like <{tag}>, so its content is shown as plain text")
        if tag == "a" and closes:
            self._close_link()
        elif tag == "a":
            self._open_link(references.get("href"), str(token.attrs.get("href", "")))
        elif tag == "input" and not closes:
            self._write("☑ " if "checked" in token.attrs else "☐ ")
        elif tag in _HTML_MEDIA:
            caption = str(token.attrs.get("alt", ""))
            if "src" in references:
                self._embed(replace(self._targets[references["src"]], label=caption))
            elif "src" in token.attrs:
                self._external_media(_HTML_MEDIA[tag], str(token.attrs["src"]), caption)
        elif token.meta.get("separates"):
            self._separate(tag, closes)
        self._open[tag] = max(0, self._open[tag] + (-1 if closes else 1))

    def _separate(self, tag: str, closes: bool) -> None:
        has_text = any(run.text.strip() for run in self._runs)
        if tag == "br":
            self._end_line("\n")
        elif tag in ("td", "th"):
            self._write(" | " if has_text and not closes else "")
        else:
            around = "paragraph" if closes or has_text else self._type
            self._end_block()
            self._type = around if closes else _HTML_BLOCKS.get(tag, around)
            if tag == "hr" and not closes:
                self._blocks.append(Block("divider"))
            elif marker := MARKERS.get((tag, closes)):
                self._blocks.append(Block(marker))

    def _end_line(self, separator: str) -> None:
        if self._media:
            self._end_block()
        else:
            self._write(separator)

    def _end_block(self) -> None:
        runs = self._runs
        shown = [index for index, run in enumerate(runs) if run.text.strip()]
        if shown:
            runs = runs[shown[0] : shown[-1] + 1]
            runs[0] = replace(runs[0], text=runs[0].text.lstrip())
            runs[-1] = replace(runs[-1], text=runs[-1].text.rstrip())
            self._blocks.append(Block(self._type, runs))
        self._blocks += self._media
        self._runs, self._media = [], []


def equation_of(token: Token, warn: Callable[[str], None]) -> tuple[str, bool]:
    """Return a formula's TeX, and whether Notion can draw it. If it cannot, the TeX is as it was typed."""
    formula = formula_of(token)
    tex = formula.for_katex()
    if utf16_length(tex) > MAX_EQUATION:
        warn(f"Notion holds equations of up to {MAX_EQUATION:,} characters, so this one is shown as code")
        return formula.tex, False
    return tex, formula.mathml is not None
