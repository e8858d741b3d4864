"""Turns the values of a result into inline tokens, whose links lead only to what is public."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec.structs import replace

from compiler.document.html_policy import VOID_TAGS
from compiler.document.media import medium
from compiler.document.page import Note, Reference
from compiler.document.tree import MAX_ELEMENTS, Token, text_token
from compiler.link.resolver import NOT_AVAILABLE, Target
from compiler.markdown.parser import parse, parser
from compiler.markdown.rules.links import is_external
from compiler.markdown.rules.queries import STAND_IN
from compiler.markdown.stage import Pages
from compiler.query.parts import Part
from compiler.query.tracking import TrackedWiki
from compiler.query.values import Date, ExternalLink, Html, Image, Link, QueryError, Value

_PLAIN = re.compile(r"(?:[^\W_]|[ ,](?=[^\W_]))*+")  # reads the same as Markdown
_URL = re.compile(r"https?://[^\s<>]+")
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]++\]\(\S+\)")  # a base shows a text that is just one as a link
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff]")  # a formula can make these, and a NUL would forge a hole
_DEEPEST_LIST = 4
_TOKENS_PER_VALUE = 3
# Without one of its holders, each of these would end the row or the item that the value stands in.
_HOLDERS = dict.fromkeys("caption col colgroup thead tbody tfoot tr th td".split(), ("table",)) | {"li": ("ul", "ol")}


class Cells:
    """Lowers the values of one result, and collects the targets of their references.

    `origin` is the page that has the query. `to_text` writes a value as the query's language does. In Dataview's
    results, text is Markdown and a list has bullets.
    """

    def __init__(
        self, wiki: TrackedWiki, pages: Pages, origin: str, to_text: Callable[[Value], str], *, is_markdown: bool
    ) -> None:
        self.targets: list[Target] = []
        self.parts: dict[int, Part] = {}  # by reference
        self.has_raw_html = False
        self.bad_math: list[str] = []  # the warning of each formula that is not drawn
        self.missing_files: dict[str, None] = {}  # the names of the images and the like that are not public
        self._wiki, self._origin = wiki, origin
        self._syntax, self._preamble = pages.syntax.get(), pages.preamble
        self._to_text, self._is_markdown = to_text, is_markdown
        self._elements_left = MAX_ELEMENTS

    def keep_share(self, share: float) -> None:
        """Give up all but a share of the elements that a result may have."""
        self._elements_left = int(self._elements_left * share)

    def rows_of(self, part: Part, columns: int) -> Token:
        """Return the token that stands for the rows of a part, and count the least that those can hold."""
        self._add_to_count(_TOKENS_PER_VALUE * columns * len(part.paths))
        self.parts[len(self.targets)] = part
        self.targets.append(Target("rows"))
        return Token("embed", "", 0, meta={"reference": len(self.targets) - 1})

    def value(self, value: Value, *, bullets: int = _DEEPEST_LIST) -> list[Token]:
        """Return the tokens of a value. Lists get bullets down to that many levels, and commas below."""
        self._add_to_count(_TOKENS_PER_VALUE)
        match value:
            case None | str() | float() | Date():  # as most values are, which are spared the slow test for a mapping
                pass
            case Link():
                return self.link(value)
            case Image(Link() as link):
                return self.link(Link(link.path, embed=True))
            case Image(str(url)):
                return self._image(url) if is_external(url) else self.link(Link(url, embed=True))
            case ExternalLink(url, display):
                return self._external_link(url, display or url)
            case Html(html):
                return self.markdown(f"<div>{' '.join(html.split())}</div>")
            case list() | Mapping():
                return self._collection(value, bullets if self._is_markdown else 0)
        return self.text(self._to_text(value))

    def line(self, value: Value) -> list[Token]:
        """Return the tokens of a value that stands within a line of the page."""
        return [text_token(" ") if each.type.endswith("break") else each for each in self.value(value, bullets=0)]

    def text(self, text: str) -> list[Token]:
        """Return the tokens of a text, as the query's language shows it."""
        if self._is_markdown or ("](" in text and _MARKDOWN_LINK.fullmatch(text)):
            return self.markdown(text)
        return self._external_link(text, text) if "://" in text and _URL.fullmatch(text) else plain(text)

    def link(self, link: Link, label: str = "") -> list[Token]:
        """Return a link, or the image or player that it embeds. An embedded note is only linked to."""
        reference = Reference("link", link.path, link.subpath.removeprefix("#"), wiki=True)
        if link.embed and medium(link.path):
            size = link.display if link.display and re.fullmatch(r"\d{1,5}(x\d{1,5})?", link.display) else ""
            embed = replace(reference, kind="embed", size=size, label="" if size else _clean(link.display or ""))
            return [Token("embed", "", 0, meta={"reference": self._number(embed, self._origin)})]
        if link.embed and self._wiki.target(reference, self._origin).kind == "nothing":
            return plain(NOT_AVAILABLE)  # as on the page, whose author never saw the name
        name = link.path.rpartition("/")[2].removesuffix(".md")
        label = label or link.display or " > ".join(filter(None, (name, reference.anchor.removeprefix("^"))))
        opening = Token("link_open", "a", 1, meta={"reference": self._number(reference, self._origin)})
        return [opening, *plain(label), Token("link_close", "a", -1)]

    def markdown(self, text: str, origin: str = "") -> list[Token]:
        """Return some Markdown as a run of lines. It is parsed alone, so it hides and breaks nothing around it."""
        if _PLAIN.fullmatch(text):
            return [text_token(text)]
        tree = parse(self._syntax, Note(_clean(text), preamble=self._preamble.get() if "$" in text else ""))
        self.bad_math += [problem.message for problem in tree.problems if problem.code == "bad-math"]
        self.has_raw_html |= tree.has_raw_html
        tokens = joined(_lines(tree.tokens), Token("hardbreak", "br", 0))
        if tree.has_raw_html:
            tokens = list(_balanced(tokens))
        self._add_to_count(len(tokens))
        return [self._relinked(token, tree.references, origin or self._origin) for token in tokens]

    def _relinked(self, token: Token, references: list[Reference], origin: str) -> Token:
        if "reference" in token.meta:
            reference = replace(references[token.meta["reference"]], block=False)
            if reference.kind == "query":
                return text_token(STAND_IN)
            token.meta["reference"] = self._number(reference, origin)
        for name, number in token.meta.get("references", {}).items():
            token.meta["references"][name] = self._number(references[number], origin)
        return token

    def _number(self, reference: Reference, origin: str) -> int:
        target = self._wiki.target(reference, origin)
        if target.kind == "nothing" and reference.kind != "link":
            target.label = reference.label or NOT_AVAILABLE
            if medium(reference.name):
                self.missing_files[_clean(reference.name)] = None
        self.targets.append(target)
        return len(self.targets) - 1

    def _collection(self, value: list[Value] | Mapping[str, Value], bullets: int) -> list[Token]:
        pairs = (
            [(f"{key}: ", item) for key, item in value.items()]
            if isinstance(value, Mapping)
            else [("", item) for item in value]
        )
        items = [[*plain(key), *self.value(item, bullets=max(bullets - 1, 0))] for key, item in pairs]
        if not (bullets and items):
            return joined(items, text_token(", "))
        # A cell holds no blocks, so this is the HTML that people write there.
        listed = [token for item in items for token in (_tag("li"), *item, _tag("li", "/"))]
        return [_tag("ul"), *listed, _tag("ul", "/")]

    def _external_link(self, url: str, label: str) -> list[Token]:
        if not (href := self._safe_url(url)):
            return plain(label)
        return [Token("link_open", "a", 1, attrs={"href": href}), *plain(label), Token("link_close", "a", -1)]

    def _image(self, url: str) -> list[Token]:
        source = self._safe_url(url) if _URL.fullmatch(url.replace(" ", "%20")) else ""
        return [Token("image", "img", 0, attrs={"src": source, "alt": ""})] if source else []

    def _safe_url(self, url: str) -> str:
        markdown = parser(self._syntax.dialect.load())
        normal = markdown.normalizeLink(_clean(url).strip())
        is_safe = is_external(normal) and markdown.validateLink(normal) and not normal.lower().startswith("data:")
        return normal if is_safe else ""

    def _add_to_count(self, tokens: int) -> None:
        self._elements_left -= tokens
        if self._elements_left < 0:
            raise QueryError(f"its result has more than {MAX_ELEMENTS:,} elements; give it a limit")


def plain(text: str) -> list[Token]:
    """Return the tokens of a text that is no Markdown."""
    if text.isprintable():
        return [text_token(text)] if text else []
    return joined(([text_token(line)] for line in _clean(text).split("\n") if line), Token("hardbreak", "br", 0))


def joined(runs: Iterable[list[Token]], separator: Token) -> list[Token]:
    """Return the runs of tokens as one, with a separator between them."""
    return [token for run in runs for token in (separator, *run)][1:]


def _clean(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def _tag(name: str, slash: str = "") -> Token:
    return Token("html_tag", name, 0, info=slash, meta={"separates": True, "references": {}})


def _balanced(tokens: list[Token]) -> Iterator[Token]:
    """Yield the tokens with each HTML element closed, and without the tags that would reach out of the value."""
    opened: list[str] = []
    for token in tokens:
        if token.type != "html_tag":
            yield token
        elif token.info:
            while token.tag in opened and opened[-1] != token.tag:
                yield _tag(opened.pop(), "/")
            if token.tag in opened:
                opened.pop()
                yield token
        elif token.tag not in _HOLDERS or any(name in opened for name in _HOLDERS[token.tag]):
            opened += [] if token.tag in VOID_TAGS else [token.tag]
            yield token
    yield from (_tag(name, "/") for name in reversed(opened))


def _lines(blocks: list[Token]) -> Iterator[list[Token]]:
    """Yield the inline tokens of each block that has text. Footnotes are left out."""
    marker = ""
    for block in blocks:
        match block.type:
            case "footnote_block_open":
                return
            case "list_item_open":
                marker = f"{block.info}{block.markup} "
            case "inline" | "html_block":
                children = [child for child in block.children or () if child.type != "footnote_ref"]
                for child in children:
                    child.content = child.content.replace("\n", " ")
                yield [*plain(marker), *children]
                marker = ""
            case "embed":
                yield [block]
            case "math_block":
                yield [Token("math_inline", "", 0, content=block.content, markup="$")]
            case "fence" | "code_block":
                lines = filter(str.strip, block.content.splitlines())
                yield from ([Token("code_inline", "code", 0, content=line)] for line in lines)
    if marker or (blocks and blocks[0].type == "hr"):  # such as a lone dash
        yield plain(marker.strip() or "—")
