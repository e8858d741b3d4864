"""The rules for line breaks, highlights and tags, and shortcuts for the plainest bold text, links and code.

A `plain_` rule gives the same tokens as markdown-it's own, but sooner.
"""

import re

from markdown_it.common.utils import unescapeAll
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

from compiler.document.page import Reference
from compiler.document.tree import Token, text_token
from compiler.markdown.spaceless import WIDE_PUNCTUATION
from compiler.markdown.tokenizer import MARK, add_span
from compiler.source.front_matter_values import MAX_TAG_CHARACTERS

_NEWLINE = re.compile(r"\n[ \t]*")

_EQUALS = ord("=")

# Anything but space and punctuation, so letters of every script and emoji count.
_PUNCTUATION = r"!-,.:-@\[-^`{-~\u00a1\u00ab\u00bb\u00bf\u060c\u061b\u061f\u06d4\u0964\u0965\u2010-\u2027\u2030-\u205e"
_TAG = re.compile(rf"(?<![^\s{WIDE_PUNCTUATION}])#([^\s{_PUNCTUATION}{WIDE_PUNCTUATION}]+)")

_STRONG = re.compile(r"(?<!\*)\*\*([^\W_][^*]*+)(?:(?<=[^\W_])\*\*(?!\*)|(?<!\s)\*\*(?!\S))")
_LINK = re.compile(r'(!?)\[([^\[\]]*+)\]\(([^\0- \x7f()\\<]++)(?: "([^"\\]*+)")?\)')
_CODE = re.compile(r"`([^` \n][^`\n]*+)`(?!`)")


def text_tokens(block: Token) -> list[Token]:
    """Return the tokens of a block's own prose, which leaves out code and bare URLs."""
    tokens = block.children or []
    is_url = [token.type == "link_open" and token.markup in ("autolink", "linkify") for token in tokens]
    return [token for index, token in enumerate(tokens) if token.type == "text" and not is_url[index - 1]]


def line_break(state: StateInline, silent: bool) -> bool:
    """Read the end of a line. Two spaces before it make a break, and other space there changes nothing."""
    match = _NEWLINE.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        before = state.pending
        state.pending = before.rstrip(" \t")
        state.push("hardbreak" if before.endswith("  ") else "softbreak", "br", 0)
    state.pos = match.end()
    return True


def highlight_marks(state: StateInline, silent: bool) -> bool:
    """Read the `==` at either end of a highlight, which pairs up as emphasis does."""
    if silent or not state.src.startswith("==", state.pos, state.posMax):
        return False
    run = state.scanDelims(state.pos, True)
    if run.length != 2:
        state.append_pending("=" * run.length)
    else:
        state.push("text", "", 0).content = "=="
        state.delimiters.append(Delimiter(_EQUALS, 0, len(state.tokens) - 1, -1, run.can_open, run.can_close))
    state.pos += run.length
    return True


def pair_highlights(state: StateInline) -> None:
    """Turn each pair of `==` marks into a highlight."""
    if "==" not in state.src:
        return
    for delimiters in (state.delimiters, *(meta["delimiters"] for meta in state.tokens_meta if meta)):
        for opener in delimiters:
            if opener.marker == _EQUALS and opener.end >= 0:
                state.tokens[opener.token] = Token("mark_open", "mark", 1)
                state.tokens[delimiters[opener.end].token] = Token("mark_close", "mark", -1)


def tag(state: StateInline, silent: bool) -> bool:
    """Read `#tag` or `#nested/tag`."""
    match = _TAG.match(state.src, state.pos, state.posMax)
    if not match or state.linkLevel > 0:
        return False
    name = match[1].rstrip("/_")
    if not name.strip("/-") or name.isdigit() or len(name) > MAX_TAG_CHARACTERS:
        return False
    if not silent:
        token = state.push("tag", "a", 0)
        token.content, token.meta = name, {"reference": Reference("tag", name.strip("/"))}
    state.pos += 1 + len(name)
    return True


def plain_strong(state: StateInline, silent: bool) -> bool:
    """Read bold plain text, unless an earlier mark waits for a partner, which these stars might be."""
    match = None if silent or state.delimiters else _STRONG.match(state.src, state.pos, state.posMax)
    if not match or MARK.search(match[1]):
        return False
    add_span(state, Token("strong_open", "strong", 1), match[1], "strong_close")
    state.pos = match.end()
    return True


def plain_link(state: StateInline, silent: bool) -> bool:
    """Read a link or an image that has a plain label, and its destination right after that."""
    match = None if silent else _LINK.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    is_image, label, destination, title = match.groups()
    if MARK.search(label) or not (label or is_image):
        return False
    url = state.md.normalizeLink(unescapeAll(destination))
    is_on_web = url.startswith(("https://", "http://"))
    if not (is_on_web or state.md.validateLink(url)):
        return False
    if is_image:
        token = state.push("image", "img", 0)
        token.attrs, token.content = {"src": url, "alt": ""}, label
        token.children = [text_token(label)] if label else None
    else:
        token = Token("link_open", "a", 1, attrs={"href": url})
        add_span(state, token, label, "link_close")
        if not is_on_web:  # only then have the passes over links anything to do
            state.env["tree"].kinds.add("link_open")
    if title:
        token.attrs["title"] = unescapeAll(title)
    state.pos = match.end()
    return True


def plain_code(state: StateInline, silent: bool) -> bool:
    """Read code between single backticks on one line."""
    match = None if silent else _CODE.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    state.push("code_inline", "code", 0).content = match[1]
    state.pos = match.end()
    return True
