"""Reads raw HTML into `html_tag` and `text` tokens, keeping only the tags and attributes that are allowed."""

import re
from collections import Counter
from html import unescape

from markdown_it.common.normalize_url import GOOD_DATA_RE

from compiler.markdown import html_policy as policy
from compiler.markdown.limits import MAX_ELEMENTS, MAX_HTML_NESTING, too_deep, too_many_elements
from compiler.markdown.media import medium
from compiler.markdown.rules.links import complete_url, is_external, url_reference
from compiler.markdown.tokens import Token
from compiler.markdown.tree import text_token
from compiler.patterns import deferred

# Python's html.parser takes quadratic time over unclosed tags, and raises on some declarations. Nothing rests on
# these patterns being exact: what they take for text is escaped, and the page is sanitized afterwards.
MARKUP = deferred(
    r"""<(/?)([a-zA-Z][^\s/<>]*+)((?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>"""
    r"|<!--.*?(?:-->|\Z)|<[!?][^<>]*+>",
    re.DOTALL,
)
_ATTRIBUTE = deferred(r"""([^\s/=]+)(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S*)))?""")
_ENTITY = deferred(r"&#?\w{1,32};")
_TRAILING_SPACE = deferred(r"(?<![ \t])[ \t]++$", re.MULTILINE)
_IGNORED_IN_URLS = deferred("[\0-\x1f]")

_WITHIN_A_LINE = {*"a abbr b code del em font i ins kbd mark q s small span strong sub sup u var".split()}
_SWALLOWING = {*policy.DROPPED_WITH_CONTENT, "iframe", "audio", "video", "svg"}
_CLOSED_BY_THE_NEXT = {"a", "p", "li", "dt", "dd", "tr", "td", "th"}


class HtmlReader:
    """One for each page, since an element can open in one block and close in another."""

    def __init__(self, page: str) -> None:
        # Such a tag, bare and never closed, is being talked about. As markup it would swallow the text after it.
        self._mentioned = {f"<{tag}>" for tag in _SWALLOWING if f"</{tag}" not in page}
        self._tokens: list[Token] = []
        self.hidden_by = ""  # the open element whose content is being dropped
        self._open: Counter[str] = Counter()
        self._depth = self._count = 0

    def block(self, html: str) -> list[Token]:
        self._tokens, self.hidden_by = [], ""
        html = html.removesuffix("\n") + "\n"  # the last line of a file may lack it
        self._read(html if "<pre" in html.lower() else _TRAILING_SPACE.sub("", html))
        return self._finished()

    def inline(self, children: list[Token]) -> list[Token]:
        self._tokens, self.hidden_by = [], ""
        for token in children:
            if token.type == "html_inline" and token.content.lower() in self._mentioned:
                self._text(token.content)
            elif token.type == "html_inline":
                self._read(token.content)
            elif not self.hidden_by or token.nesting:
                self._tokens.append(token)
        return self._finished()

    def _finished(self) -> list[Token]:
        if self._open["iframe"]:  # or the rest of the page would lie inside it, unseen
            self._end("iframe")
        return self._tokens

    def _read(self, html: str) -> None:
        position = 0
        for match in MARKUP.finditer(html):
            self._text(html[position : match.start()])
            position = match.end()
            if match[1]:
                self._end(match[2].lower())
            elif match[2]:
                self._start(match[2].lower(), match[3])
        self._text(html[position:])

    def _text(self, html: str) -> None:
        if html and not self.hidden_by:
            self._tokens.append(text_token(_decoded(html)))

    def _start(self, tag: str, attributes: str) -> None:
        if tag in policy.DROPPED_WITH_CONTENT:
            self.hidden_by = self.hidden_by or tag
        elif token := self._push(tag, ""):
            token.content = "\n" * attributes.count("\n")  # so that later lines are counted right
            allowed = policy.allowed_attributes(tag)
            for name, value in read_attributes(attributes).items():
                if name in allowed:
                    _set_attribute(token, allowed[name], value)
            if tag == "iframe":
                _confine(token)
        if attributes.endswith("/") and tag not in policy.VOID_TAGS:
            self._end(tag)

    def _end(self, tag: str) -> None:
        if tag == self.hidden_by:
            self.hidden_by = ""
        else:
            self._push(tag, "/")

    def _push(self, tag: str, slash: str) -> Token | None:
        if self.hidden_by or tag not in policy.TAGS:
            return None
        if tag not in policy.VOID_TAGS and tag not in _CLOSED_BY_THE_NEXT and (self._open[tag] or not slash):
            self._open[tag] += -1 if slash else 1
            self._depth += -1 if slash else 1
        self._count += 2  # with the text that follows
        if self._depth > MAX_HTML_NESTING:
            raise too_deep("HTML elements", MAX_HTML_NESTING)
        if self._count > MAX_ELEMENTS:
            raise too_many_elements()
        self._tokens.append(Token("html_tag", tag, 0, info=slash, meta={"separates": tag not in _WITHIN_A_LINE}))
        return self._tokens[-1]


def read_attributes(html: str) -> dict[str, str]:
    """By their lower-case names. Of two with one name, the first counts."""
    attributes: dict[str, str] = {}
    for name, *quotings in _ATTRIBUTE.findall(html):
        attributes.setdefault(name.lower(), _decoded("".join(quotings)))
    return attributes


def _decoded(html: str) -> str:
    """Only entities with their semicolon, or the `&copy=1` of a URL would become a sign."""
    return _ENTITY.sub(lambda entity: unescape(entity[0]), html)


def _set_attribute(token: Token, name: str, value: str) -> None:
    if name not in policy.URL_ATTRIBUTES:
        token.attrs.setdefault(name, policy.allowed_style(value) if name == "style" else value)
        return
    url = complete_url(_IGNORED_IN_URLS.sub("", value).strip())
    if not is_external(url):
        token.meta.setdefault("references", {})[name] = url_reference("link" if name == "href" else "source", url)
    elif _is_allowed(token.tag, url):
        token.attrs[name] = url


def _is_allowed(tag: str, url: str) -> bool:
    if url.startswith(("https://", "//")) or (tag == "img" and GOOD_DATA_RE.match(url)):
        return True
    return tag != "iframe" and url.partition(":")[0].lower() in policy.URL_SCHEMES


def _confine(frame: Token) -> None:
    """A file of the wiki's own gets no origin to run scripts in. Browsers draw no PDF in a sandbox."""
    local = frame.meta.get("references", {}).get("src")
    frame.attrs["sandbox"] = "allow-scripts" if local else policy.FRAME_SANDBOX
    if local and medium(local.name) == "pdf":
        del frame.attrs["sandbox"]
