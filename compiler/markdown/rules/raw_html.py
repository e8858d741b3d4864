"""Read raw HTML into `html_tag` and `text` tokens, keeping only the tags and attributes that are allowed.

What is removed and would have made a difference is named in a warning.
What is hidden has been cut out before, by `privacy.hidden_html`.
"""

import re
from collections import Counter

from markdown_it.common.normalize_url import GOOD_DATA_RE

from compiler.document import html_policy as policy
from compiler.document.html_policy import MARKUP, decode_entities, read_attributes
from compiler.document.media import medium
from compiler.document.tree import (
    MAX_ELEMENTS,
    MAX_HTML_NESTING,
    Token,
    Tree,
    is_lone_comment,
    lines_in,
    text_token,
    too_deep,
    too_many_elements,
)
from compiler.markdown.rules.links import complete_url, is_external, url_reference

_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]++$", re.MULTILINE)
_IGNORED_IN_URLS = re.compile("[\0-\x1f]")
_CANDIDATE = re.compile(r"([^\s,]\S*+(?<!,)|[^\s,]++)\s*+([\d.]++[wx](?![^\s,]))?")  # of a `srcset`
_END_TAG = re.compile(r"</([a-zA-Z]++)")
_STYLE_NAME = re.compile(r"[a-z][a-z-]{,40}")
# Attributes that a reader would miss. The others are hints to scripts and browsers, or the remains of pasting.
_MISSED = re.compile(r"on[a-z]{3,30}|srcdoc|autoplay|usemap|background|contenteditable")

_WITHIN_A_LINE = {*"big button input label meter progress time".split()}
_WITHIN_A_LINE |= {*"a abbr b code del em font i ins kbd mark q s small span strong sub sup u var".split()}
_CLOSED_BY_THE_NEXT = {"a", "p", "li", "dt", "dd", "tr", "td", "th"}


def tokenize_raw_html(tree: Tree) -> None:
    """Turn raw HTML into tokens, so that its links are resolved and its text is read like any other."""
    tree.tokens = [token for token in tree.tokens if token.type != "html_block" or not is_lone_comment(token)]
    reader = _Reader(set(map(str.lower, _END_TAG.findall("\n".join([block.content for block in tree.tokens])))))
    for block in tree.tokens:
        reader.line = block.map[0] if block.map else reader.line
        if block.type == "html_block":
            block.children, block.content = reader.block(block.content), ""
            tree.has_raw_html = True
        elif block.children and (tree.has_plugins or "<" in block.content) and _has_tags(block.children):
            block.children = reader.inline(block.children)
            tree.has_raw_html = True
    for name, line in reader.removed.items():
        tree.warn("removed-html", policy.REMOVAL.format(name), line)


def _has_tags(children: list[Token]) -> bool:
    return any(child.type == "html_inline" for child in children)


class _Reader:
    """Reads the raw HTML of one whole page, since an element can open in one block and close in another."""

    def __init__(self, closed: set[str]) -> None:
        self._closed = closed  # the names that have an end tag somewhere
        self.line = 0
        self.removed: dict[str, int] = {}  # the line at which each thing was first removed, by its name
        self._tokens: list[Token] = []
        self._components: set[str] = set()
        self._open: Counter[str] = Counter()
        self._depth = self._count = 0

    def block(self, html: str) -> list[Token]:
        self._tokens = []
        html = html.removesuffix("\n") + "\n"  # the last line of a file may lack it
        self._read(html if "<pre" in html.lower() else _TRAILING_SPACE.sub("", html))
        return self._tokens

    def inline(self, children: list[Token]) -> list[Token]:
        self._tokens = []
        for token in children:
            if token.type == "html_inline":
                self._read(token.content)
            else:
                self._tokens.append(token)
                self.line += lines_in(token)
        return self._tokens

    def _read(self, html: str) -> None:
        position = 0
        for match in MARKUP.finditer(html):
            self._text(html[position : match.start()])
            position = match.end()
            name = (match["name"] or "").lower()
            if name and self._is_text(name, match["attributes"]):
                self._text(match[0])
                continue
            if match["slash"]:
                self._push(name, "/")
            elif name:
                self._start(name, read_attributes(match["attributes"]), match[0])
            self.line += match[0].count("\n")
        self._text(html[position:])

    def _is_text(self, name: str, attributes: str) -> bool:
        """Tell whether a tag is no element, as in `Vec<String>`. With values, it is some framework's component."""
        if name in policy.TAGS or name in policy.WRAPPERS or name in policy.DROPPED_WITH_CONTENT:
            return False
        if "=" in attributes or ":" in name or (name in policy.REMOVED and name in self._closed):
            self._components.add(name)
        return name not in self._components

    def _remove(self, names: list[str]) -> None:
        for name in names:
            self.removed.setdefault(name, self.line)

    def _text(self, html: str) -> None:
        if html:
            self.line += html.count("\n")
            self._tokens.append(text_token(decode_entities(html)))

    def _start(self, tag: str, attributes: dict[str, str], typed: str) -> None:
        is_field = tag == "input" and attributes.get("type", "").lower() not in ("checkbox", "radio")
        if is_field and not attributes:  # a placeholder, as in `cat <input>`
            self._tokens.append(text_token(typed))
        elif token := None if is_field else self._push(tag, ""):
            token.content = "\n" * typed.count("\n")  # so that later lines are counted right
            allowed = policy.allowed_attributes(tag)
            for name, value in attributes.items():
                if name in allowed:
                    self._remove(_set_attribute(token, allowed[name], value))
                elif _MISSED.fullmatch(name):
                    self._remove([f"`{name}`"])
            if tag == "iframe":
                _confine(token)
            elif tag == "input":
                token.attrs["disabled"] = ""
        elif tag not in policy.WRAPPERS and ":" not in tag:  # Word's <o:p> and the like show nothing
            self._remove([f"<{tag[:40]}>"])
        if typed.endswith("/>") and tag not in policy.VOID_TAGS:
            self._push(tag, "/")

    def _push(self, tag: str, slash: str) -> Token | None:
        if tag not in policy.TAGS:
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


def _set_attribute(token: Token, name: str, value: str) -> list[str]:
    """Give the tag what it may keep of an attribute, and return the names of what it may not."""
    if name == "style":
        token.attrs[name], removed = policy.split_style(value)
        return [f"the style `{each}`" for each in removed if _STYLE_NAME.fullmatch(each)]
    if name == "srcset":
        found = enumerate(_CANDIDATE.findall(value))
        candidates = [(_read_url(token, f"srcset {number}", url), size) for number, (url, size) in found]
        token.meta["srcset"] = [(url, size) for url, size in candidates if url and not url.startswith("data:")]
        return [] if len(token.meta["srcset"]) == len(candidates) else ["a URL in `srcset`"]
    if name not in policy.URL_ATTRIBUTES:
        token.attrs[name] = value
    elif not (url := _read_url(token, name, value)):
        return [f"the URL in `{name}`"]
    elif url != name:
        token.attrs[name] = url
    return []


def _read_url(token: Token, name: str, value: str) -> str:
    """Return an allowed URL of another site, or nothing. For one in the wiki, add a reference and return its name."""
    url = complete_url(_IGNORED_IN_URLS.sub("", value).strip())
    if is_external(url):
        return url if _is_allowed(token.tag, url) else ""
    token.meta.setdefault("references", {})[name] = url_reference("link" if name == "href" else "source", url)
    return name


def _is_allowed(tag: str, url: str) -> bool:
    if url.startswith(("https://", "//")) or (tag == "img" and GOOD_DATA_RE.match(url)):
        return True
    return tag != "iframe" and url.partition(":")[0].lower() in policy.URL_SCHEMES


def _confine(frame: Token) -> None:
    """Sandbox a frame. A file of the wiki gets no origin to run scripts in, but browsers draw no PDF in a sandbox."""
    local = frame.meta.get("references", {}).get("src")
    frame.attrs["sandbox"] = "allow-scripts" if local else policy.FRAME_SANDBOX
    if local and medium(local.name) == "pdf":
        del frame.attrs["sandbox"]
