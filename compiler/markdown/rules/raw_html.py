"""Turns raw HTML into tokens, so that its links are resolved and its text is read like any other."""

import re
from html.parser import HTMLParser

from markdown_it.token import Token

from compiler.markdown import html_policy as policy
from compiler.markdown.page import Syntax
from compiler.markdown.rules.links import is_external, url_reference
from compiler.markdown.tree import Tree, text_token

_WITHIN_A_LINE = {*"a abbr b code del em font i ins kbd mark q s small span strong sub sup u var".split()}
_IGNORED_IN_URLS = re.compile("[\0-\x1f]")


def tokenize_raw_html(tree: Tree, _: Syntax) -> None:
    for block in tree.tokens:
        if block.type == "html_block":
            reader = _Reader()
            reader.feed(block.content)
            reader.close()
        elif block.children and "<" in block.content and any(child.type == "html_inline" for child in block.children):
            reader = _Reader()
            for child in block.children:
                reader.take(child)
        else:
            continue
        block.children, block.content = reader.tokens, ""
        tree.has_raw_html = True


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tokens: list[Token] = []
        self._hidden_by = ""

    def take(self, token: Token) -> None:
        if token.type == "html_inline":
            self.feed(token.content)
        elif not self._hidden_by or token.nesting:
            self.tokens.append(token)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in policy.DROPPED_WITH_CONTENT:
            self._hidden_by = self._hidden_by or tag
        elif token := self._push(tag, ""):
            allowed = policy.allowed_attributes(tag)
            for name, value in attrs:
                if name in policy.URL_ATTRIBUTES and name in allowed:
                    _set_url(token, name, _IGNORED_IN_URLS.sub("", value or "").strip())
                elif name in allowed:
                    token.attrs[allowed[name]] = value or ""
            if tag == "iframe":
                token.attrs["sandbox"] = policy.FRAME_SANDBOX

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag not in ("br", "hr", "img", "source", "track", "col", "wbr"):
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_by:
            self._hidden_by = ""
        else:
            self._push(tag, "/")

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self.tokens.append(text_token(data))

    def _push(self, tag: str, slash: str) -> Token | None:
        if self._hidden_by or tag not in policy.TAGS:
            return None
        self.tokens.append(Token("html_tag", tag, 0, info=slash, meta={"separates": tag not in _WITHIN_A_LINE}))
        return self.tokens[-1]


def _set_url(token: Token, name: str, url: str) -> None:
    if token.tag == "iframe":
        if url.startswith("https://"):
            token.attrs[name] = url
    elif not is_external(url):
        token.meta.setdefault("references", {})[name] = url_reference("link" if name == "href" else "source", url)
    elif url.startswith("//") or url.partition(":")[0].lower() in policy.URL_SCHEMES:
        token.attrs[name] = url
