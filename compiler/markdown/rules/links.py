"""The rules for wikilinks and embeds, and the passes that tell links into the wiki from links out of it."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal
from urllib.parse import quote, unquote

from markdown_it.rules_inline import StateInline

from compiler.attachments.images import strip_data_urls
from compiler.document.anchors import letters_digest, without_tags
from compiler.document.media import medium, size_attributes
from compiler.document.page import Reference
from compiler.document.tree import Token, Tree, text_token, visible_text
from compiler.errors import Withheld
from compiler.markdown.tokenizer import add_span
from compiler.patterns import deferred
from compiler.source.github_wiki import repository_of_wiki

_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_SIZE = re.compile(r"(?:^|\|)\s*(\d{1,5}(?:x\d{1,5})?)\s*$")

# A name may hold a pair of single brackets, as in "Notes [old]".
WIKILINK = re.compile(r"(!?)\[\[((?:[^\[\]\n]++|\[[^\[\]\n]*+\])++)\]\]")
# Not an empty one, nor a search that was left in the editor. A Markdown link's destination may follow.
_IN_TEXT = re.compile(r"(?!!?\[\[(?:##|\^\^|[| \t]*+\]\]))" + WIKILINK.pattern + r"(\((?:[a-z]+:|[#./])[^\s()]*\))?")
_IN_REPOSITORY = deferred(
    r"(?:\.\./)++((?:issues|pulls?|blob|tree|raw|commits?|compare|releases|discussions|labels|actions)(?:[/?].*)?)"
)
# What follows a repository's URL in that of a wiki's page. `_new`, `Page/_history` and the like are GitHub's own.
_IN_WIKI = deferred(r"/(wiki(?:/(?!_)[^/?#]+)?)/?(#.*)?")
# A path to a file, which may hold pairs of round brackets, and perhaps a title.
_WITH_SPACES = deferred(
    r"(?P<image>!?)\[(?P<label>[^\[\]\n]*+)\]\( *+(?P<path>(?:[^()<>\"\n]|\([^()\n]*+\)){1,300}?\.[a-zA-Z]\w{1,4}"
    r"""(?:#[^()"\n]*?)?)(?: +"(?P<title>[^"\n]*+)")? *+\)"""
)


def is_external(url: str) -> bool:
    """Tell whether a URL leads out of the wiki."""
    return bool(_EXTERNAL.match(url))


def split_size(label: str) -> tuple[str, str]:
    """Split `alt|100x145` into a label and a size."""
    size = _SIZE.search(label)
    return (label[: size.start()].strip(), size[1]) if size else (label, "")


def url_reference(kind: Literal["link", "embed", "source"], url: str) -> Reference:
    """Return the reference for a URL that leads into the wiki."""
    name, _, anchor = url.partition("#")
    return Reference(kind, _decoded(name), _decoded(anchor))


@lru_cache(maxsize=4096)
def _decoded(part: str) -> str:
    return unicodedata.normalize("NFC", unquote(part)).replace("\0", "\ufffd")


def complete_url(url: str) -> str:
    """Add the scheme to a URL that starts with `www.`, by which no file is meant."""
    return f"https://{url}" if url.startswith("www.") else url


def find_references(tree: Tree) -> None:
    """Give a reference to each Markdown link and image that leads into the wiki."""
    for block in tree.tokens:
        if block.children and (tree.has_plugins or "[" in block.content):
            for token in block.children:
                if token.type == "image":
                    _image(token)
                elif token.type == "link_open" and token.attrs:
                    _link(token)


def follow_repository_links(tree: Tree, repository: str) -> None:
    """In a GitHub wiki, complete links such as `../issues/3`, and make the full URL of a page lead to that page."""
    root = repository_of_wiki(repository) or repository.rstrip("/").removesuffix(".git")
    for token in (child for block in tree.tokens for child in block.children or () if child.type == "link_open"):
        reference, url = token.meta.get("reference"), str(token.attrs.get("href", ""))
        if url.lower().startswith(root.lower()) and (page := _IN_WIKI.fullmatch(url[len(root) :])):
            token.meta["reference"] = url_reference("link", page[1] + (page[2] or ""))
            del token.attrs["href"]
        elif reference and (place := _IN_REPOSITORY.fullmatch(reference.name)):
            anchor = f"#{quote(reference.anchor)}" if reference.anchor else ""
            token.attrs["href"], token.meta = f"{root}/{quote(place[1], safe='/?=&+:')}{anchor}", {}


def _link(token: Token) -> None:
    url = token.attrs["href"] = complete_url(str(token.attrs["href"]))
    if not is_external(url):
        token.meta["reference"] = url_reference("link", url)
        del token.attrs["href"]


def _image(token: Token) -> None:
    url = token.attrs["src"] = complete_url(str(token.attrs["src"]))
    label, size = split_size(visible_text(token.children))
    token.children = None
    if is_external(url):
        token.attrs |= {"alt": label} | size_attributes(size)
    else:
        reference = url_reference("embed", url)
        reference.label, reference.size, reference.title = label, size, str(token.attrs.get("title", ""))
        token.type, token.attrs, token.meta = "embed", {}, {"reference": reference}


def split_wikilink(inside: str) -> tuple[str, str]:
    """Return the target and the label. The bar is escaped in tables, and out of habit elsewhere."""
    target, _, label = inside.partition("|")
    return target.removesuffix("\\").strip(), label.strip()


def link_text(target: str) -> str:
    """Return what a wikilink without a label shows, which is `Note > Heading` for `Note#Heading`."""
    if "#" not in target or "://" in target:
        return target
    return " > ".join(filter(None, map(str.strip, without_tags(target).split("#"))))


def wiki_reference(target: str) -> Reference:
    """Return the reference for a wikilink's target."""
    name, _, anchor = target.partition("#")
    return Reference("link", name.strip(), anchor.strip(), wiki=True)


def labelled_reference(target: str, label: str) -> Reference:
    """Return the reference for a wikilink that shows this label, or its target if the label is empty."""
    reference = wiki_reference(target)
    reference.is_spelled_out = label in ("", target) or letters_digest(label) == letters_digest(target)
    return reference


def wikilink(state: StateInline, silent: bool) -> bool:
    """Read `[[Note#Heading|label]]` or `![[embed]]`."""
    match = _match(state, silent)
    if not match:
        return False
    if not silent:
        target, label = split_wikilink(match[2])
        if match[1]:
            _push_embed(state, target, label)
        else:
            _push_link(state, target, label or link_text(target))
    state.pos = match.end(2) + 2
    return True


def github_wikilink(state: StateInline, silent: bool) -> bool:
    """Read a GitHub wiki's `[[label|Page]]`, `[[image.png|options]]` or `[[include:Page]]`."""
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
    state.pos = match.end(2) + 2
    return True


def link_with_spaces(state: StateInline, silent: bool) -> bool:
    """Read an image or a link whose file has spaces in its path. Many editors do not encode them."""
    match = None if silent else _WITH_SPACES.match(state.src, state.pos, state.posMax)
    if not match or " " not in match["path"] or (state.linkLevel and not match["image"]):
        return False
    if is_external(match["path"]) and not match["path"].startswith(("http://", "https://")):
        return False
    push_link_with_spaces(state, match, match["title"])
    state.pos = match.end()
    return True


def push_link_with_spaces(state: StateInline, match: re.Match[str], title: str | None = None) -> None:
    """Push the link or the image of a match that has the groups `image`, `label` and `path`."""
    url, titled = state.md.normalizeLink(match["path"]), {"title": title} if title else {}
    if match["image"]:
        image = state.push("image", "img", 0)
        image.attrs, image.content = {"src": url, **titled}, match["label"]
        image.children = [text_token(match["label"])]
    else:
        state.push("link_open", "a", 1).attrs = {"href": url, **titled}
        end, (state.pos, state.posMax) = state.posMax, match.span("label")
        state.linkLevel += 1
        state.md.inline.tokenize(state)
        state.linkLevel -= 1
        state.posMax = end
        state.push("link_close", "a", -1)


def _match(state: StateInline, silent: bool) -> re.Match[str] | None:
    match = _IN_TEXT.match(state.src, state.pos, state.posMax)
    # `[[1]](https://example.org)` is an ordinary link, as is one whose label holds double brackets.
    return match if match and (match[1] or not (silent or state.linkLevel or match[3])) else None


def _push_link(state: StateInline, target: str, label: str) -> None:
    if "://" in target and is_external(target) and state.md.validateLink(target):
        opening = Token("link_open", "a", 1, attrs={"href": state.md.normalizeLink(target)})
    else:
        opening = Token("link_open", "a", 1, meta={"reference": labelled_reference(target, label)})
    opening.markup = "wikilink"
    add_span(state, opening, label or target.removeprefix("#"), "link_close")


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


def strip_pasted_images(tree: Tree) -> None:
    """Remove the metadata of each image that is pasted as a `data:` URL, as is done for an attached one."""
    for block in tree.tokens:
        may_have_urls = block.type == "html_block" or tree.has_plugins or "[" in block.content or "<" in block.content
        if block.children and may_have_urls:
            for token in block.children:
                for name, value in token.attrs.items():
                    if isinstance(value, str) and value[:5].lower() == "data:":
                        token.attrs[name] = _stripped(value, block, tree)


def _stripped(url: str, block: Token, tree: Tree) -> str:
    try:
        return strip_data_urls(url)
    except Withheld as reason:
        tree.warn("withheld-attachment", f"a pasted image is not published: {reason}", block.map[0] if block.map else 0)
        return "data:,"
