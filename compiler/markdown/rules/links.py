"""Tells the Markdown links and images that lead into the wiki from those that lead out of it."""

import re
import unicodedata
from typing import Literal
from urllib.parse import unquote

from markdown_it.token import Token

from compiler.markdown.page import Reference, Syntax
from compiler.markdown.tree import Tree, visible_text

_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_SIZE = re.compile(r"(?:^|\|)\s*(\d{1,5}(?:x\d{1,5})?)\s*$")


def is_external(url: str) -> bool:
    return bool(_EXTERNAL.match(url))


def split_size(label: str) -> tuple[str, str]:
    """`alt|100x145` is a label and a size."""
    size = _SIZE.search(label)
    return (label[: size.start()].strip(), size[1]) if size else (label, "")


def url_reference(kind: Literal["link", "embed", "source"], url: str) -> Reference:
    name, _, anchor = url.partition("#")
    name, anchor = (unicodedata.normalize("NFC", unquote(part)).replace("\0", "\ufffd") for part in (name, anchor))
    return Reference(kind, name, anchor)


def find_references(tree: Tree, _: Syntax) -> None:
    for block in tree.tokens:
        for token in block.children or ():
            if token.type == "image":
                _image(token)
            elif token.type == "link_open" and "href" in token.attrs:
                _link(token)


def _link(token: Token) -> None:
    url = str(token.attrs["href"])
    if url.startswith("www."):  # no file is meant, though the scheme was forgotten
        token.attrs["href"] = f"https://{url}"
    elif not is_external(url):
        token.meta["reference"] = url_reference("link", url)
        del token.attrs["href"]


def _image(token: Token) -> None:
    url = str(token.attrs["src"])
    label, size = split_size(visible_text(token.children))
    token.children = None
    if is_external(url):
        token.attrs |= {"alt": label} | dict(zip(("width", "height"), size.split("x") if size else (), strict=False))
    else:
        reference = url_reference("embed", url)
        reference.label, reference.size = label, size
        token.type, token.attrs, token.meta = "embed", {}, {"reference": reference}
