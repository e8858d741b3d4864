"""`[[Note#Heading|label]]` and `![[embed]]`, and a GitHub wiki's `[[label|Page]]`."""

import re

from markdown_it.rules_inline import StateInline

from compiler.markdown.inlines import add_span
from compiler.markdown.media import medium
from compiler.markdown.page import Reference
from compiler.markdown.patterns import deferred
from compiler.markdown.rules.links import is_external, split_size
from compiler.markdown.tree import text_token

# A name may hold a pair of single brackets, as in "Notes [old]".
WIKILINK = re.compile(r"(!?)\[\[((?:[^\[\]\n]++|\[[^\[\]\n]*+\])++)\]\]")
_DESTINATION = deferred(r"\((?:[a-z]+:|[#./])[^\s()]*\)")
_EDITOR_SEARCHES = ("##", "^^")


def split_wikilink(inside: str) -> tuple[str, str]:
    """The target and the label. The bar is escaped in tables, and out of habit elsewhere."""
    target, _, label = inside.partition("|")
    return target.removesuffix("\\").strip(), label.strip()


def wiki_reference(target: str) -> Reference:
    name, _, anchor = target.partition("#")
    return Reference("link", name.strip(), anchor.strip(), wiki=True)


def wikilink(state: StateInline, silent: bool) -> bool:
    match = _match(state, silent)
    if not match:
        return False
    if not silent:
        target, label = split_wikilink(match[2])
        if match[1]:
            _push_embed(state, target, label)
        else:
            _push_link(state, target, label)
    state.pos = match.end()
    return True


def github_wikilink(state: StateInline, silent: bool) -> bool:
    match = _match(state, silent)
    if not match or match[1]:
        return False
    if not silent:
        first, second = split_wikilink(match[2])
        if medium(first) == "image":
            options = dict(option.strip().partition("=")[::2] for option in re.split("[|,]", second))
            size = "x".join(filter(None, (options.get(side, "").removesuffix("px") for side in ("width", "height"))))
            _push_embed(state, first, f"{options.get('alt', '')}|{size}" if size else options.get("alt", ""))
        elif first.startswith("include:"):
            _push_embed(state, first.removeprefix("include:"), "")
        elif not first.startswith("_TOC_"):  # every page has a table of contents already
            _push_link(state, second or first, first if second else "")
    state.pos = match.end()
    return True


def _match(state: StateInline, silent: bool) -> re.Match[str] | None:
    match = WIKILINK.match(state.src, state.pos, state.posMax)
    if not match or not match[2].strip("| \t") or match[2].startswith(_EDITOR_SEARCHES):
        return None
    # `[[1]](https://example.org)` is an ordinary link, as is one whose label holds double brackets.
    if not match[1] and (silent or state.linkLevel > 0 or _DESTINATION.match(state.src, match.end(), state.posMax)):
        return None
    return match


def _push_link(state: StateInline, target: str, label: str) -> None:
    opening = add_span(state, "link", "a", label or target.removeprefix("#"))
    if "://" in target and is_external(target) and state.md.validateLink(target):
        opening.attrs = {"href": state.md.normalizeLink(target)}
    else:
        opening.meta["reference"] = wiki_reference(target)


def _push_embed(state: StateInline, target: str, label: str) -> None:
    if target.startswith(("http://", "https://")):
        image = state.push("image", "img", 0)
        image.attrs, image.content = {"src": state.md.normalizeLink(target)}, label
        image.children = [text_token(label)]
        return
    reference = wiki_reference(target)
    reference.kind = "embed"
    reference.label, reference.size = split_size(label)
    state.push("embed", "", 0).meta["reference"] = reference
